//! Movement ranges.

use bevy::prelude::*;
use bevy_ecs_tilemap::prelude::*;

use super::NavPath;
use super::navigation::{pos_of, tile_of};
use crate::agent::PathReport;
use crate::search::Range;

/// The tiles that can be reached for a budget, from [`Pathfinder::range`](crate::Pathfinder::range).
///
/// It is a snapshot, and does not follow edits. The overlay draws any that is on an entity.
#[derive(Component, Clone, Debug, PartialEq, Reflect)]
#[reflect(Component)]
#[type_path = "bevy_tilenav"]
pub struct NavRange {
    #[entities]
    pub(super) map: Entity,
    pub(super) range: Range,
}

impl NavRange {
    /// Each tile on which a move may end, the start included, and its cost.
    pub fn tiles(&self) -> impl Iterator<Item = (TilePos, f32)> {
        self.range
            .tiles()
            .map(|(pos, cost)| (tile_of(pos), cost as f32))
    }

    /// The cost of a tile, if a move may end on it.
    pub fn cost(&self, tile: TilePos) -> Option<f32> {
        self.range.cost(pos_of(tile)).map(|cost| cost as f32)
    }

    /// A cheapest path to a tile, if a move may end on it.
    pub fn path(&self, tile: TilePos) -> Option<NavPath> {
        let (tiles, cost) = (self.range.path(pos_of(tile))?, self.cost(tile)?);
        Some(NavPath::new(
            PathReport {
                tiles,
                cost,
                ..default()
            },
            0,
        ))
    }
}
