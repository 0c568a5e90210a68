//! The landmark distances, with the lanes of each cell side by side.

use super::LANES;
use super::rims::Rims;
use crate::grid::{Cost, Grid, Node, Shape};

/// The distance of a cell that no landmark has reached, and the cap on all the others. Capping
/// keeps a lane valid.
pub(super) const UNREACHED: u32 = u32::MAX;

#[derive(Clone, Debug)]
pub(super) struct Table {
    /// Distances with their bits inverted, so that fresh zeroed memory reads as [`UNREACHED`].
    values: Vec<u32>,
    /// Where the first row starts: on a cache line.
    start: usize,
    cells: usize,
    lanes: usize,
    /// Low bits dropped from the price of each step, so that distances fit in 32 bits.
    shift: u32,
    overflowed: bool,
    /// Kept in step with `values`, while the map has blocks.
    pub rims: Option<Rims>,
}

impl Table {
    pub fn new(grid: &Grid, memory_cap: usize) -> Self {
        let cells = grid.shape().len();
        let values = (memory_cap / size_of::<u32>()).saturating_sub(2 * LANES);
        Self {
            values: Vec::new(),
            start: 0,
            cells,
            lanes: (values / cells).min(LANES),
            // Steps on whole-numbered costs lose nothing to these.
            shift: if grid.layout().has_diagonals() { 7 } else { 13 },
            overflowed: false,
            rims: None,
        }
    }

    pub fn allocate(&mut self) {
        if self.values.is_empty() {
            self.values = vec![0; self.cells * self.lanes + 2 * LANES];
            self.start = line_offset(&self.values);
        }
    }

    /// Takes on the pages that the map has now. `tiles` are the cells that have changed with them.
    pub fn reshape(&mut self, shape: &Shape, tiles: impl Iterator<Item = Node>) {
        let rows = self.cells * self.lanes;
        self.cells = shape.len();
        if !self.values.is_empty() {
            self.values.resize(self.cells * self.lanes + 2 * LANES, 0);
            let old = std::mem::replace(&mut self.start, line_offset(&self.values));
            if old != self.start {
                self.values.copy_within(old..old + rows, self.start);
                self.values[self.start + rows..][..LANES].fill(0);
            }
        }
        let Some(rims) = &mut self.rims else {
            return;
        };
        let on_new_rims = rims.reshape(shape);
        tiles.for_each(|node| rims.note_tile(node));
        for node in on_new_rims {
            for lane in 0..self.lanes * usize::from(!self.values.is_empty()) {
                self.set(node, lane, self.get(node, lane));
            }
        }
    }

    pub fn cells(&self) -> usize {
        self.cells
    }

    pub fn lanes(&self) -> usize {
        self.lanes
    }

    #[inline(always)]
    pub fn shift(&self) -> u32 {
        self.shift
    }

    /// The bytes that it takes once it is allocated.
    pub fn memory_needed(&self) -> usize {
        size_of::<u32>() * (self.cells * self.lanes + self.lanes.min(1) * 2 * LANES)
    }

    pub fn memory(&self) -> usize {
        size_of_val(self.values.as_slice())
    }

    #[inline(always)]
    fn index(&self, node: Node, lane: usize) -> usize {
        self.start + node as usize * self.lanes + lane
    }

    /// A whole vector of inverted distances. With fewer lanes, it runs on into the next cells.
    #[inline(always)]
    pub fn row(&self, node: Node) -> &[u32] {
        &self.values[self.index(node, 0)..][..LANES]
    }

    #[inline(always)]
    pub fn prefetch(&self, node: Node) {
        prefetch_index::prefetch_index(
            &self.values,
            (node as usize)
                .wrapping_mul(self.lanes)
                .wrapping_add(self.start),
        );
    }

    #[inline]
    pub fn get(&self, node: Node, lane: usize) -> u32 {
        !self.values[self.index(node, lane)]
    }

    pub fn clear(&mut self, node: Node, lane: usize) {
        self.set(node, lane, UNREACHED);
    }

    #[inline]
    pub fn set(&mut self, node: Node, lane: usize, distance: u32) {
        let index = self.index(node, lane);
        self.values[index] = !distance;
        if let Some(rims) = &mut self.rims {
            rims.write(node, lane, !distance);
        }
    }

    /// Records `distance` if it is less than the cell's, and returns whether it was.
    #[inline]
    pub fn lower(&mut self, node: Node, lane: usize, distance: Cost) -> bool {
        let known = self.get(node, lane);
        let lower = distance < Cost::from(known);
        if lower {
            self.set(node, lane, distance as u32);
        } else {
            self.overflowed |= known == UNREACHED;
        }
        lower
    }

    /// If a distance did not fit, drops more bits from now on. Every lane must then be rebuilt.
    pub fn coarsen_if_overflowed(&mut self) -> bool {
        let overflowed = std::mem::take(&mut self.overflowed);
        if overflowed {
            self.shift += 4;
        }
        overflowed
    }
}

/// How many of the values come before the first cache line that starts among them.
fn line_offset(values: &[u32]) -> usize {
    values.as_ptr().align_offset(64).min(LANES)
}
