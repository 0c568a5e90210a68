//! The tiles round some targets, ring by ring, as if the map were all open.

use super::goal::End;
use crate::grid::{Dirs, Grid};

#[derive(Clone, Debug)]
pub(super) struct Rings {
    dirs: Dirs,
    seen: Vec<u64>,
    ring: Vec<End>,
}

impl Rings {
    pub fn new(grid: &Grid, dirs: Dirs, centres: impl Iterator<Item = End>) -> Self {
        let mut rings = Self {
            dirs,
            seen: vec![0; grid.shape().len().div_ceil(64)],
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

    fn add(&mut self, end: End) {
        let (word, bit) = (&mut self.seen[end.0 as usize / 64], 1 << (end.0 % 64));
        if *word & bit == 0 {
            *word |= bit;
            self.ring.push(end);
        }
    }
}
