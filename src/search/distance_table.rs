//! The best known distance (g value) of each cell, in memory that a new search need not clear.

use crate::grid::{Cost, Node};

/// A cell holds `base + 2 * distance`, plus one while it is still to be visited.
///
/// Each search starts its base above everything that the last one wrote. Subtracting the base
/// from an older value then wraps round to a huge number, which reads as "not reached".
#[derive(Clone, Debug, Default)]
pub(crate) struct DistanceTable {
    values: Vec<u64>,
    base: u64,
    /// The bitwise or of every relative value written in this search, and so a bound on them all.
    written: u64,
}

/// Relative values from here up are left over from other searches.
const STALE: u64 = 1 << 62;

impl DistanceTable {
    /// Forgets every distance, and makes room for `cells` cells.
    pub fn reset(&mut self, cells: usize) {
        self.base += (std::mem::take(&mut self.written) | 1) + 1;
        if self.values.len() < cells || self.base >= STALE {
            // Zeroed memory is mapped as it is touched, so a short search on a huge map is cheap.
            self.values = vec![0; cells];
            self.base = 2;
        }
    }

    #[inline(always)]
    fn relative(&self, node: Node) -> u64 {
        self.values[node as usize].wrapping_sub(self.base)
    }

    #[inline(always)]
    pub fn prefetch(&self, node: Node) {
        prefetch_index::prefetch_index(&self.values, node as usize);
    }

    #[inline(always)]
    pub fn get(&self, node: Node) -> Option<Cost> {
        let value = self.relative(node);
        (value < STALE).then_some(value >> 1)
    }

    /// As [`get`](Self::get), for a cell that has also been visited.
    #[inline(always)]
    pub fn get_visited(&self, node: Node) -> Option<Cost> {
        self.get(node).filter(|_| self.relative(node) & 1 == 0)
    }

    #[inline(always)]
    pub fn would_improve(&self, node: Node, distance: Cost) -> bool {
        2 * distance + 1 < self.relative(node)
    }

    /// Records `distance`, and marks the cell to be visited.
    #[inline(always)]
    pub fn set(&mut self, node: Node, distance: Cost) {
        let value = 2 * distance + 1;
        self.values[node as usize] = self.base + value;
        self.written |= value;
    }

    /// Marks a reached cell as visited (closed), and returns its distance. Returns `None` if it has
    /// already been visited at that distance.
    #[inline(always)]
    pub fn visit(&mut self, node: Node) -> Option<Cost> {
        let value = self.relative(node);
        self.values[node as usize] &= !1;
        (value & 1 == 1).then_some(value >> 1)
    }
}
