//! Looking up the position, map and profile of an entity that is the target of a destination.

use bevy::ecs::system::SystemParam;
use bevy::prelude::*;

use super::NavAgent;
use crate::planner::Sighting;
use crate::plugin::NavProfile;
use crate::plugin::map::TilePlaces;
use crate::plugin::navigation::id_of;
use crate::world::World as NavWorld;

#[derive(SystemParam)]
pub(in crate::plugin) struct Sightings<'w, 's> {
    agents: Query<'w, 's, (&'static NavAgent, Option<&'static NavProfile>)>,
    tiles: TilePlaces<'w>,
}

impl Sightings<'_, '_> {
    /// `position` is where the entity's `Transform` puts it, if it has one. A tile needs none.
    pub fn of(
        &self,
        entity: Entity,
        position: Option<Vec2>,
        world: &NavWorld,
    ) -> Option<Sighting<'_>> {
        let (position, map, profile) = if let Ok((agent, profile)) = self.agents.get(entity) {
            (
                position?,
                Some(id_of(agent.0)),
                Some(profile.map_or("", NavProfile::name)),
            )
        } else if let Some(place) = self.tiles.of(entity) {
            let geometry = &world.map(place.map).ok()?.geometry;
            (geometry.world(place.tile), Some(place.map), None)
        } else {
            (position?, None, None)
        };
        Some(Sighting {
            position,
            map,
            profile,
            radius: 0.0,
        })
    }
}
