//! Looking up the position, map and profile of an entity that is the target of a destination.

use bevy::ecs::entity_disabling::Disabled;
use bevy::ecs::system::SystemParam;
use bevy::prelude::*;

use super::NavAgent;
use crate::planner::Sighting;
use crate::plugin::map::TilePlaces;
use crate::plugin::navigation::{Warnings, id_of};
use crate::plugin::{NavMap, NavProfile, OnFloor};
use crate::world::World as NavWorld;

#[derive(SystemParam)]
pub(in crate::plugin) struct Sightings<'w, 's> {
    agents: Query<'w, 's, (&'static NavAgent, Option<&'static NavProfile>)>,
    homes: Query<
        'w,
        's,
        (
            Option<&'static OnFloor>,
            Has<NavMap>,
            Option<&'static ChildOf>,
        ),
        Allow<Disabled>,
    >,
    tiles: TilePlaces<'w>,
    warnings: Res<'w, Warnings>,
}

impl Sightings<'_, '_> {
    /// `position` is where the entity's `Transform` puts it, if it has one. A tile needs none.
    pub fn of(
        &self,
        entity: Entity,
        position: Option<Vec3>,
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
            (
                geometry
                    .projection
                    .raise(geometry.world(place.tile), geometry.top),
                Some(place.map),
                None,
            )
        } else {
            (position?, self.map_of(entity).map(id_of), None)
        };
        Some(Sighting {
            position,
            map,
            profile,
            radius: 0.0,
        })
    }

    /// The map of the agent that carries `entity`. If no agent does, the nearest map that the entity names or descends from.
    fn map_of(&self, entity: Entity) -> Option<Entity> {
        let (mut next, mut nearest) = (Some(entity), None);
        while let Some(entity) = next
            && let Ok((floor, is_map, child_of)) = self.homes.get(entity)
        {
            if let Ok((agent, _)) = self.agents.get(entity) {
                return Some(agent.0);
            }
            nearest = nearest
                .or(floor.map(|it| it.0))
                .or(is_map.then_some(entity));
            next = child_of.map(ChildOf::parent).filter(|_| !is_map);
        }
        nearest
    }

    pub fn warn_of_unknown_floor(&self) {
        self.warnings.warn(
            "a target lies on several linked maps and names none, so each agent takes it to be on its own: \
             make it a child of its map, or give it `OnFloor`",
        );
    }
}
