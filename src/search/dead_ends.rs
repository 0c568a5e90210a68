//! Dead-end filling.

use super::goals::Goals;
use super::labels::Labels;
use super::{Step, Watch};
use crate::grid::{Cost, Grid, Node};

/// A filled cell is labelled as reached, so that the search which follows stays out of it. No
/// path has this many steps, so none is traced through it.
const FILLED: Cost = 1 << 40;

const CELLS_PER_UNIT: usize = 4;

/// One pass over the map, able to pause, that fills each dead end back to its junction.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Filling {
    cursor: usize,
    /// The neighbour of the cell just filled, which may have become a dead end.
    behind: Option<Node>,
    pub filled: u64,
}

impl Filling {
    /// Returns whether the pass has ended. The start is already labelled.
    pub fn run(
        &mut self,
        grid: &Grid,
        goals: &Goals,
        labels: &mut Labels,
        budget: &mut u64,
        watch: &mut impl Watch,
    ) -> bool {
        let shape = grid.shape();
        while self.behind.is_some() || self.cursor < shape.len() {
            if *budget == 0 {
                return false;
            }
            let node = self.behind.take().unwrap_or_else(|| {
                self.cursor += 1;
                *budget -= u64::from(self.cursor.is_multiple_of(CELLS_PER_UNIT));
                self.cursor as Node - 1
            });
            let cell = grid.cell(node);
            if !cell.is_open() || labels.get(node).is_some() || goals.contains(node) {
                continue;
            }
            // The start counts even if it is blocked.
            let is_way = |&next: &Node| match labels.get(next) {
                Some(label) => label != FILLED,
                None => grid.cell(next).is_open(),
            };
            let around = (cell.exits | cell.entries).into_iter();
            let around = around.map(|dir| grid.next(node, dir));
            let mut ways = around
                .chain(grid.links_at(node).map(|link| link.0))
                .filter(is_way);
            if let (only, None) = (ways.next(), ways.next()) {
                labels.set(node, FILLED);
                watch.see(|| Step::Filled(shape.pos(node)));
                (self.behind, self.filled) = (only, self.filled + 1);
                *budget = budget.saturating_sub(1);
            }
        }
        true
    }
}
