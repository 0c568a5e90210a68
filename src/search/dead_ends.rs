//! Dead-end filling.

use super::distance_table::DistanceTable;
use super::goal_set::GoalSet;
use super::{Step, Watch};
use crate::grid::{Cost, Grid, Node};

/// The distance given to a filled cell. The cell then counts as reached, so the search that follows stays out of it. No path
/// has this many steps, so no path is traced through it.
const FILLED: Cost = 1 << 40;

const CELLS_PER_UNIT: usize = 4;

/// A resumable scan of the map that fills each dead end back to its junction.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct DeadEndFiller {
    cursor: usize,
    /// The neighbour of the cell just filled, which may have become a dead end.
    recheck: Option<Node>,
    pub filled: u64,
}

impl DeadEndFiller {
    /// Fills dead ends within the budget, and returns whether the scan has ended. The start must
    /// already have a distance, which keeps it from being filled.
    pub fn run(
        &mut self,
        grid: &Grid,
        goals: &GoalSet,
        distances: &mut DistanceTable,
        budget: &mut u64,
        watch: &mut impl Watch,
    ) -> bool {
        let shape = grid.shape();
        while self.recheck.is_some() || self.cursor < shape.len() {
            if *budget == 0 {
                return false;
            }
            let node = self.recheck.take().unwrap_or_else(|| {
                self.cursor += 1;
                *budget -= u64::from(self.cursor.is_multiple_of(CELLS_PER_UNIT));
                self.cursor as Node - 1
            });
            let cell = grid.cell(node);
            if !cell.is_open() || distances.get(node).is_some() || goals.contains(node) {
                continue;
            }
            // The start counts even if it is blocked.
            let is_way = |&next: &Node| match distances.get(next) {
                Some(distance) => distance != FILLED,
                None => grid.cell(next).is_open(),
            };
            let around = (cell.exits | cell.entries).into_iter();
            let around = around.map(|dir| grid.next(node, dir));
            let mut ways = around
                .chain(grid.links_at(node).map(|(end, _)| end))
                .filter(is_way);
            if let (only, None) = (ways.next(), ways.next()) {
                distances.set(node, FILLED);
                watch.see(|| Step::Filled(shape.pos(node)));
                self.recheck = only;
                self.filled += 1;
                *budget = budget.saturating_sub(1);
            }
        }
        true
    }
}
