//! The tiles round some targets, ring by ring, as if the map were all open.

use fixedbitset::FixedBitSet;

use super::goal_set::End;
use crate::grid::{Dirs, Grid};

#[derive(Clone, Debug)]
pub(crate) struct Rings {
    dirs: Dirs,
    seen: FixedBitSet,
    ring: Vec<End>,
}

impl Rings {
    pub fn new(grid: &Grid, dirs: Dirs, centres: impl Iterator<Item = End>) -> Self {
        let mut rings = Self {
            dirs,
            seen: FixedBitSet::with_capacity(grid.shape().len()),
            ring: Vec::new(),
        };
        centres.for_each(|centre| rings.add(centre));
        rings
    }

    pub fn ring(&self) -> &[End] {
        &self.ring
    }

    /// Moves on to the next ring, and returns whether it holds any cell.
    pub fn grow(&mut self, grid: &Grid) -> bool {
        for (node, target) in std::mem::take(&mut self.ring) {
            for next in self.dirs.into_iter().map(|dir| grid.next(node, dir)) {
                if grid.cell(next).is_inside() {
                    self.add((next, target));
                }
            }
        }
        !self.ring.is_empty()
    }

    fn add(&mut self, (node, target): End) {
        if !self.seen.put(node as usize) {
            self.ring.push((node, target));
        }
    }
}
