//! Entities that block the tiles under them.

use bevy::ecs::system::SystemParam;
use bevy::math::Affine2;
use bevy::prelude::*;
use smallvec::smallvec;

use super::profile::warn_of_unknown;
use super::{NavDoor, NavOpaque, NavPenalty, TilePlaces};
use crate::grid::{Footprint, TileCost};
use crate::plugin::navigation::{Navigation, entity_of, id_of};
use crate::plugin::placements::Placements;
use crate::world::{Id, Obstacle};

/// Blocks the tiles under an entity, such as a crate or a tower, until it moves or is despawned.
///
/// Its `Transform` is the middle of its footprint, and turns that by the nearest quarter of a turn
/// on squares, or sixth on hexes. With a [`NavDoor`] or a [`NavPenalty`] it does not block.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_tilenav::prelude::*;
/// # fn example(mut commands: Commands, map: Entity, place: Transform) {
/// commands.spawn((place, NavObstacle::new(map).size(2, 1)));
/// # }
/// ```
#[derive(Component, Clone, Debug, PartialEq, Reflect)]
#[reflect(Component)]
#[type_path = "bevy_tilenav"]
#[require(Transform)]
#[must_use]
#[doc(alias("blocker", "dynamic_obstacle", "building"))]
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

    /// Lets a profile through, with no penalty. A [`NavDoor`] that names any profiles is a wall to the others.
    pub fn passable_by(mut self, profile: impl Into<String>) -> Self {
        self.passable_by.push(profile.into());
        self
    }
}

/// In its own space: the middle of an obstacle that was an editor's object, whose `Transform` may be
/// that of a corner.
#[derive(Component, Clone, Copy, Debug)]
pub(crate) struct ObstacleMiddle(pub Vec2);

/// Finds the doors that are tiles.
#[derive(SystemParam)]
pub(super) struct TileDoors<'w, 's> {
    doors:
        Query<'w, 's, (Entity, &'static NavDoor, Option<&'static NavOpaque>), Without<NavObstacle>>,
    places: TilePlaces<'w>,
}

impl TileDoors<'_, '_> {
    /// The map that a door is on, and the obstacle that stands for the door.
    fn get(&self, entity: Entity) -> Option<(Entity, Obstacle)> {
        let (_, &door, opaque) = self.doors.get(entity).ok()?;
        let place = self.places.of(entity)?;
        let obstacle = Obstacle {
            tiles: smallvec![place.tile],
            passable_by: Vec::new(),
            door: Some(door == NavDoor::Open),
            penalty: None,
            is_opaque: opaque.map(|it| it.0),
        };
        Some((entity_of(place.map), obstacle))
    }
}

/// Tells the core of each obstacle and door that has come, gone or changed.
pub(super) fn place_obstacles(
    obstacles: Query<(
        Entity,
        &NavObstacle,
        Option<&ObstacleMiddle>,
        (Option<&NavDoor>, Option<&NavPenalty>, Option<&NavOpaque>),
    )>,
    tile_doors: TileDoors,
    placements: Placements,
    mut navigation: ResMut<Navigation>,
) {
    let map_of = |id: Id| match obstacles.get(entity_of(id)) {
        Ok((_, obstacle, ..)) => Some(id_of(obstacle.map)),
        Err(_) => tile_doors.get(entity_of(id)).map(|(map, _)| id_of(map)),
    };
    for (id, map) in navigation.runtime.world.maps_mut() {
        for gone in Vec::from_iter(map.obstacle_ids().filter(|&it| map_of(it) != Some(id))) {
            map.set_obstacle(gone, None);
        }
    }
    for (entity, obstacle, middle, (door, penalty, opaque)) in &obstacles {
        let Ok(map) = navigation.runtime.world.map(id_of(obstacle.map)) else {
            continue;
        };
        let middle = Affine2::from_translation(middle.map_or(Vec2::ZERO, |middle| middle.0));
        let placement = placements.of(entity).0 * middle;
        let penalty = penalty.map(|it| TileCost::penalty(it.0)).transpose();
        if let Err(error) = penalty {
            navigation.warn(format!(
                "an obstacle with a NavPenalty blocks, because {error}"
            ));
        }
        let new = Obstacle {
            tiles: Obstacle::tiles_under(
                obstacle.footprint,
                placement,
                &map.spec.shape,
                &map.geometry,
            ),
            passable_by: obstacle.passable_by.clone(),
            door: door
                .filter(|_| penalty.is_ok())
                .map(|&it| it == NavDoor::Open),
            penalty: penalty.unwrap_or_default(),
            is_opaque: opaque.map(|it| it.0),
        };
        put(&mut navigation, entity, obstacle.map, new);
    }
    for (entity, ..) in &tile_doors.doors {
        if let Some((map, new)) = tile_doors.get(entity) {
            put(&mut navigation, entity, map, new);
        }
    }
}

fn put(navigation: &mut Navigation, entity: Entity, map: Entity, new: Obstacle) {
    let known = navigation.runtime.world.map(id_of(map)).ok();
    if let Some(known) = known.filter(|it| it.obstacle(id_of(entity)) != Some(&new)) {
        warn_of_unknown(navigation, known, &new.passable_by);
        if let Some(map) = navigation.runtime.world.map_mut(id_of(map)) {
            map.set_obstacle(id_of(entity), Some(new));
        }
    }
}
