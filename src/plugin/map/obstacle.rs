//! Entities that block the tiles under them.

use bevy::prelude::*;

use crate::grid::Footprint;

/// Blocks the tiles under an entity, such as a crate or a tower, until it moves or is despawned.
///
/// The entity's `Transform` gives the middle of the footprint. It also rotates the footprint, to the nearest 90° on squares or
/// 60° on hexes. An obstacle with a [`NavDoor`](crate::NavDoor) or a [`NavPenalty`](crate::NavPenalty) does not block.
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

    /// Blocks this many tiles along the obstacle's own x and y axes. [`Footprint`] describes which tiles are covered.
    pub fn size(mut self, width: u8, height: u8) -> Self {
        self.footprint = Footprint::new(width, height);
        self
    }

    /// The map that it stands on.
    pub fn map(&self) -> Entity {
        self.map
    }

    /// Lets a profile through, with no penalty. If a [`NavDoor`](crate::NavDoor) names any profiles, it is a wall to all other
    /// profiles.
    pub fn passable_by(mut self, profile: impl Into<String>) -> Self {
        self.passable_by.push(profile.into());
        self
    }
}

/// In its own space: the middle of an obstacle that was an editor's object, whose `Transform` may be
/// that of a corner.
#[derive(Component, Clone, Copy, Debug)]
pub(crate) struct ObstacleMiddle(pub Vec2);
