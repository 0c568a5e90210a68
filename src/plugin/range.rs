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
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_ecs_tilemap::prelude::*;
/// # use bevy_tilenav::prelude::*;
/// fn highlight(range: Single<&NavRange>, tiles: Query<(&TilePos, &mut TileColor)>) {
///     for (&tile, mut color) in tiles {
///         color.0 = range.cost(tile).map_or(Color::WHITE, |_| Color::srgb(0.6, 0.8, 1.0));
///     }
/// }
/// ```
#[derive(Component, Clone, Debug, PartialEq, Reflect)]
#[reflect(Component)]
#[type_path = "bevy_tilenav"]
#[doc(alias("movement_range", "reachable_tiles"))]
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
