//! Entities that block the tiles under them.

use bevy::math::Affine2;
use bevy::prelude::*;

use super::profile::warn_of_unknown;
use crate::grid::Footprint;
use crate::plugin::navigation::{Navigation, entity_of, id_of};
use crate::plugin::placements::Placements;
use crate::world::Obstacle;

/// Blocks the tiles under an entity, such as a crate or a tower, until it moves or is despawned.
///
/// Its `Transform` is the middle of its footprint, and turns that by the nearest quarter of a turn
/// on squares, or sixth on hexes.
#[derive(Component, Clone, Debug, PartialEq, Reflect)]
#[reflect(Component)]
#[type_path = "bevy_tilenav"]
#[require(Transform)]
#[must_use]
pub struct NavObstacle {
    #[entities]
    map: Entity,
    footprint: Footprint,
    passable_by: Vec<String>,
}

impl NavObstacle {
    /// Blocks one tile of the map whose [`NavMap`](crate::NavMap) is on `map`.
    pub fn new(map: Entity) -> Self {
        Self {
            map,
            footprint: Footprint::ONE,
            passable_by: Vec::new(),
        }
    }

    /// Blocks this many tiles along its own x and y. [`Footprint`] says which those are.
    pub fn size(mut self, width: u8, height: u8) -> Self {
        self.footprint = Footprint::new(width, height);
        self
    }

    /// The map that it stands on.
    pub fn map(&self) -> Entity {
        self.map
    }

    /// Lets a profile through, as a door does for those who have its key.
    pub fn passable_by(mut self, profile: impl Into<String>) -> Self {
        self.passable_by.push(profile.into());
        self
    }
}

/// In its own space: the middle of an obstacle that was an editor's object, whose `Transform` may be
/// that of a corner.
#[derive(Component, Clone, Copy, Debug)]
pub(crate) struct ObstacleMiddle(pub Vec2);

/// Tells the core of each obstacle that has come, gone or moved onto other tiles.
pub(super) fn place_obstacles(
    obstacles: Query<(Entity, &NavObstacle, Option<&ObstacleMiddle>)>,
    placements: Placements,
    mut navigation: ResMut<Navigation>,
) {
    for (id, map) in navigation.runtime.world.maps_mut() {
        let is_gone = |&obstacle: &_| {
            !obstacles
                .get(entity_of(obstacle))
                .is_ok_and(|(_, obstacle, _)| id_of(obstacle.map) == id)
        };
        for gone in Vec::from_iter(map.obstacle_ids().filter(is_gone)) {
            map.set_obstacle(gone, None);
        }
    }
    for (entity, obstacle, middle) in &obstacles {
        let Ok(map) = navigation.runtime.world.map(id_of(obstacle.map)) else {
            continue;
        };
        let middle = Affine2::from_translation(middle.map_or(Vec2::ZERO, |middle| middle.0));
        let placement = placements.of(entity).0 * middle;
        let tiles = Obstacle::tiles_under(
            obstacle.footprint,
            placement,
            &map.spec.shape,
            &map.geometry,
        );
        if map
            .obstacle(id_of(entity))
            .is_some_and(|known| known.tiles == tiles && known.passable_by == obstacle.passable_by)
        {
            continue;
        }
        warn_of_unknown(&navigation, map, &obstacle.passable_by);
        if let Some(map) = navigation.runtime.world.map_mut(id_of(obstacle.map)) {
            map.set_obstacle(
                id_of(entity),
                Some(Obstacle {
                    tiles,
                    passable_by: obstacle.passable_by.clone(),
                }),
            );
        }
    }
}
