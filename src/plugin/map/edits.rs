//! What the latest batch of edits did to a graph, for those who must keep up with it.

use bevy_ecs_tilemap::prelude::*;

use crate::grid::{Edit, Grid, Pos, Revision};
use crate::search::Navigator;

/// A coarse picture of a set of tiles. Sets whose pictures do not overlap share no tile.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Zones([u64; 4]);

impl Zones {
    pub fn of(tiles: &[TilePos]) -> Self {
        let mut zones = Self::default();
        tiles.iter().for_each(|&tile| zones.add(tile.into()));
        zones
    }

    /// Zones are 16 tiles square, and repeat every 16 zones.
    fn add(&mut self, pos: Pos) {
        let zone = (pos.x / 16 % 16) * 16 + pos.y / 16 % 16;
        self.0[zone as usize / 64] |= 1 << (zone % 64);
    }

    pub fn overlap(&self, other: &Self) -> bool {
        self.0.iter().zip(other.0).any(|(a, b)| a & b != 0)
    }
}

#[derive(Debug, Default)]
pub(crate) struct Edits {
    /// The grid's revision before them. `None` on a new grid.
    pub since: Option<Revision>,
    pub list: Vec<Edit>,
    /// Whether a step became possible or cheaper.
    pub eased: bool,
    /// Sorted: the tiles onto which a step was lost or became dearer, and whether it is dearer.
    worse: Vec<(Pos, bool)>,
    pub worse_zones: Zones,
}

impl Edits {
    pub(super) fn after(grid: &Grid) -> Self {
        Self {
            since: Some(grid.revision()),
            ..Self::default()
        }
    }

    pub(super) fn apply(&mut self, navigator: &mut Navigator, edit: Edit) {
        let change = navigator.apply_tracked(edit).unwrap_or_default();
        self.list.extend((!change.is_empty()).then_some(edit));
        for touched in change {
            self.eased |= touched.eased();
            if touched.worsened() {
                let pos = navigator.grid().shape().pos(touched.node);
                let dearer = touched.lost || touched.after.cost != touched.before.cost;
                self.worse.push((pos, dearer));
                self.worse_zones.add(pos);
            }
        }
    }

    /// Replaces `latest`, if anything has changed. Returns whether it has.
    pub(super) fn publish(mut self, grid: &Grid, latest: &mut Self) -> bool {
        let changed = self.since != Some(grid.revision());
        if changed {
            self.worse.sort_unstable();
            *latest = self;
        }
        changed
    }

    /// Whether they took away a step or made it dearer.
    pub fn spoil(&self, grid: &Grid, from: Pos, to: Pos) -> bool {
        let has = |dearer| self.worse.binary_search(&(to, dearer)).is_ok();
        has(true) || (from != to && has(false) && grid.step_cost(from, to).is_none())
    }
}
