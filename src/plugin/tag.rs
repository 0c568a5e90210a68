//! Tags, which group targets into sets that can change. Also tells the core which targets have moved.

use std::borrow::Cow;

use bevy::ecs::world::DeferredWorld;
use bevy::prelude::*;

use super::bevy_version::{OnInsert, OnRemove};
use super::changed::{Watched, scan};
use super::navigation::{Navigation, id_of};

/// Puts an entity into one or more named sets, from which [`Destination::nearest_tagged`](crate::Destination::nearest_tagged)
/// chooses. The entity needs a `Transform`, or must be a tile of a tilemap.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_tilenav::prelude::*;
/// /// Every entity with this component is in both sets.
/// #[derive(Component)]
/// #[require(NavTag = NavTag::new("tree").and("fuel"))]
/// struct Tree;
/// ```
///
/// To take the entity out of a set, remove its `NavTag` or insert a different one. An agent that has chosen the entity then
/// chooses again.
#[derive(Component, Clone, Debug, PartialEq, Eq, Reflect)]
#[component(immutable)]
#[reflect(Component)]
#[type_path = "bevy_tilenav"]
#[must_use]
#[doc(alias("job", "marker", "group"))]
pub struct NavTag(Vec<Cow<'static, str>>);

impl NavTag {
    /// Puts the entity into the set of this name.
    pub fn new(name: impl Into<Cow<'static, str>>) -> Self {
        Self(vec![name.into()])
    }

    /// Puts the entity into another set too.
    pub fn and(mut self, name: impl Into<Cow<'static, str>>) -> Self {
        self.0.push(name.into());
        self
    }

    /// The names of its sets.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(|name| &**name)
    }
}

pub(super) fn register(app: &mut App) {
    app.register_type::<NavTag>()
        .add_observer(set_tags)
        .add_observer(clear_tags)
        .add_observer(
            |on: OnRemove<Transform>, mut navigation: ResMut<Navigation>| {
                navigation
                    .runtime
                    .shared
                    .targets
                    .note_moved(id_of(on.entity));
            },
        );
}

/// Reads the entity directly, because a query would skip a disabled entity.
fn set_tags(inserted: OnInsert<NavTag>, mut world: DeferredWorld) {
    let names = world
        .get::<NavTag>(inserted.entity)
        .into_iter()
        .flat_map(NavTag::names);
    let (id, names) = (id_of(inserted.entity), names.map(Into::into).collect());
    let targets = &mut world
        .resource_mut::<Navigation>()
        .into_inner()
        .runtime
        .shared
        .targets;
    targets.tags.set(id, names);
    targets.note_moved(id);
}

fn clear_tags(removed: OnRemove<NavTag>, mut navigation: ResMut<Navigation>) {
    let targets = &mut navigation.runtime.shared.targets;
    targets.tags.set(id_of(removed.entity), default());
}

/// Tells the core of the entities that have moved, if any agent is choosing between entities.
pub(super) fn note_moves(
    transforms: Watched<Transform, Transform>,
    parents: Watched<ChildOf, Transform>,
    mut navigation: ResMut<Navigation>,
    mut moved: Local<Vec<Entity>>,
) {
    let targets = &mut navigation.runtime.shared.targets;
    if !targets.indexes.is_empty() {
        scan(&transforms, None, &mut *moved);
        scan(&parents, None, &mut *moved);
        moved.drain(..).for_each(|it| targets.note_moved(id_of(it)));
    }
}
