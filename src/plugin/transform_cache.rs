//! Where entities are, for a system that may not read their `Transform`s.
//!
//! A game's system may move entities while it holds a [`Pathfinder`](crate::Pathfinder), so the pathfinder reads
//! `GlobalTransform`. But `GlobalTransform` is not set until the end of an entity's first frame, and is never set without
//! `TransformPlugin`. For those entities, a copy of the `Transform` is kept here. An app that has no `Pathfinder` keeps no
//! copies.

use bevy::ecs::entity::EntityHashMap;
use bevy::ecs::entity_disabling::Disabled;
use bevy::ecs::system::SystemParam;
use bevy::prelude::*;
use bevy::transform::systems::StaticTransformOptimizations;

use super::placements::Foot;
use crate::plugin::bevy_version::{OnInsert, OnRemove};

#[derive(Resource, Debug, Default)]
pub(super) struct TransformCache(Option<EntityHashMap<Transform>>);

/// Starts the cache when the first system that needs it is set up.
pub(super) struct Subscription;

impl FromWorld for Subscription {
    fn from_world(world: &mut World) -> Self {
        if world.get_resource_or_init::<TransformCache>().0.is_none() {
            let mut transforms = world.query_filtered::<(Entity, &Transform), Allow<Disabled>>();
            let copies = transforms
                .iter(world)
                .map(|(entity, transform)| (entity, *transform))
                .collect();
            world.insert_resource(TransformCache(Some(copies)));
        }
        Self
    }
}

#[derive(SystemParam)]
pub(super) struct CachedPositions<'w, 's> {
    _subscription: Local<'s, Subscription>,
    cache: Res<'w, TransformCache>,
    globals: Query<'w, 's, (&'static GlobalTransform, Has<Disabled>)>,
    feet: Query<'w, 's, &'static Foot>,
    parents: Query<'w, 's, &'static ChildOf, Allow<Disabled>>,
}

impl CachedPositions<'_, '_> {
    /// An entity's world position at the end of the last frame, or when it was spawned if that is later.
    pub fn locate(&self, entity: Entity) -> Option<Vec3> {
        self.globals
            .get(entity)
            .ok()
            .filter(|(_, is_disabled)| !is_disabled)?;
        let foot = self.feet.get(entity).map_or(Vec2::ZERO, |foot| foot.offset);
        let mut point = foot.extend(0.0);
        for entity in std::iter::once(entity).chain(self.parents.iter_ancestors(entity)) {
            if let Some(transform) = self.cache.0.as_ref()?.get(&entity) {
                point = transform.transform_point(point);
            } else if let Ok((global, _)) = self.globals.get(entity) {
                return Some(global.transform_point(point));
            }
        }
        Some(point)
    }
}

pub(super) fn register(app: &mut App) {
    app.init_resource::<TransformCache>()
        .add_observer(note_insertion)
        .add_observer(note_removal)
        .add_systems(PostUpdate, refresh.after(TransformSystems::Propagate));
}

fn note_insertion(
    on: OnInsert<Transform>,
    transforms: Query<&Transform, Allow<Disabled>>,
    mut cache: ResMut<TransformCache>,
) {
    if let (Some(copies), Ok(&transform)) = (&mut cache.0, transforms.get(on.entity)) {
        copies.insert(on.entity, transform);
    }
}

fn note_removal(on: OnRemove<Transform>, mut cache: ResMut<TransformCache>) {
    if let Some(copies) = &mut cache.0 {
        copies.remove(&on.entity);
    }
}

fn refresh(
    moved: Query<(Entity, &Transform), (Changed<Transform>, Allow<Disabled>)>,
    // `TransformPlugin` adds this.
    propagation: Option<Res<StaticTransformOptimizations>>,
    mut cache: ResMut<TransformCache>,
) {
    match &mut cache.0 {
        Some(copies) if propagation.is_some() => *copies = EntityHashMap::default(),
        Some(copies) => copies.extend(moved.iter().map(|(entity, transform)| (entity, *transform))),
        None => {}
    }
}
