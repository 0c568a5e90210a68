//! Builds a [`Navigator`] from a grid a little at a time.

use super::Navigator;
use super::index::Census;
use crate::grid::{Grid, Node, Regions};

/// `BAND` cells are processed at a time. Labelling and counting `CELLS_PER_UNIT` cells takes one unit of work.
const BAND: usize = 4096;
const CELLS_PER_UNIT: u64 = 2;

#[derive(Debug)]
pub(crate) struct Assembly {
    grid: Grid,
    regions: Regions,
    census: Census,
    /// How many cells have been taken.
    done: usize,
}

impl Assembly {
    pub fn new(grid: Grid) -> Self {
        Self {
            regions: Regions::unlabelled(&grid),
            census: Census::default(),
            done: 0,
            grid,
        }
    }

    /// Processes the next band of cells. Returns the work done, or `None` once no cells are left.
    pub fn advance(&mut self) -> Option<u64> {
        let end = self.grid.shape().len().min(self.done + BAND);
        let band = std::mem::replace(&mut self.done, end) as Node..end as Node;
        self.regions.label(&self.grid, band.clone());
        self.census.add(&self.grid, band.clone());
        (!band.is_empty()).then(|| (band.len() as u64).div_ceil(CELLS_PER_UNIT))
    }

    pub fn finish(mut self, memory_cap: usize) -> Navigator {
        while self.advance().is_some() {}
        Navigator::from_parts(self.regions, self.census, self.grid, memory_cap)
    }
}
