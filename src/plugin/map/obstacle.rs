//! Entities that block the tiles under them.

use bevy::prelude::*;

use crate::grid::Footprint;

/// Blocks the tiles under an entity, such as a crate or a tower, until it moves or is despawned.
///
/// Its `Transform` is the middle of its footprint, and turns that by the nearest quarter of a turn
/// on squares, or sixth on hexes. With a [`NavDoor`](crate::NavDoor) or a [`NavPenalty`](crate::NavPenalty) it does not block.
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
    pub(super) footprint: Footprint,
    pub(super) passable_by: Vec<String>,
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

    /// Lets a profile through, with no penalty. A [`NavDoor`](crate::NavDoor) that names any profiles is a wall to the others.
    pub fn passable_by(mut self, profile: impl Into<String>) -> Self {
        self.passable_by.push(profile.into());
        self
    }
}

/// In its own space: the middle of an obstacle that was an editor's object, whose `Transform` may be
/// that of a corner.
#[derive(Component, Clone, Copy, Debug)]
pub(crate) struct ObstacleMiddle(pub Vec2);
