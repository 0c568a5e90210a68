//! Flow fields that any number of agents share.

use bevy::prelude::*;

use super::navigation::{Navigation, entity_of, id_of};
use super::{Destination, NavProfile};
use crate::agent::unused_option;
use crate::planner::FieldSpec;

/// The exact cost from every tile of a map to a destination. Put it on any entity, and send agents
/// along it with [`Destination::field`] or away with [`Destination::flee`].
///
/// It is built and repaired within the frame budget, nearest tiles first. An agent waits while its
/// tile is not up to date. A [`NavProfile`] on the same entity makes it a field for that profile.
#[derive(Component, Clone, Debug, PartialEq, Reflect)]
#[reflect(Component)]
#[type_path = "bevy_tilenav"]
pub struct NavField {
    #[entities]
    map: Entity,
    #[entities]
    pub(super) to: Destination,
}

impl NavField {
    /// A field that leads to tiles, a point or an entity, or beside or within reach of them.
    /// The destination's other options do not count, and get a warning.
    ///
    /// If an entity moves, agents keep to the old field until the new one is whole.
    pub fn new(map: Entity, to: impl Into<Destination>) -> Self {
        Self { map, to: to.into() }
    }

    /// The map that it lies on.
    pub fn map(&self) -> Entity {
        self.map
    }
}

/// Tells the core which fields there are.
pub(super) fn copy_fields(
    fields: Query<(Entity, &NavField, Option<&NavProfile>)>,
    mut navigation: ResMut<Navigation>,
) {
    navigation
        .runtime
        .fields
        .retain(|field| fields.contains(entity_of(field)));
    for (entity, field, profile) in &fields {
        let order = field.to.to_order();
        for option in order
            .options()
            .filter(|option| !["beside", "within"].contains(option))
        {
            navigation.warn(unused_option(option, "a NavField"));
        }
        let profile = profile.map(NavProfile::to_name).unwrap_or_default();
        navigation.runtime.fields.set(
            id_of(entity),
            FieldSpec {
                map: id_of(field.map),
                profile,
                order,
            },
        );
    }
}
