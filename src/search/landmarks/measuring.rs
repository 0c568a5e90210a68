//! Measuring one lane with a sweep, which both builds it and repairs it.
//!
//! A build selects the landmarks, and sweeps the whole map from them. A repair sweeps from the blocks
//! in which a step has become cheaper. It starts from the lane's old distances, so it spreads only as
//! far as those fall. The table is written at the end.

use std::collections::BTreeSet;

use super::selection::Selection;
use super::table::{Coverage, Table};
use crate::grid::{CellSet, Grid, Node, Regions, Rows};
use crate::search::sweep::{GridSpace, Guide, Pricing, Sweep};

/// The work of reading or writing one lane of a block's rim. A whole block takes six times as long, as it is seldom in the cache.
const WORK_TO_COPY_RIM: u64 = 6;

/// The first lane touches the table's memory for the first time, which takes this many times as long.
const FIRST_TOUCH: u64 = 8;

/// The work of reading a block out of the grid, which the first lane does for all the others.
const WORK_TO_READ_BLOCK: u64 = 40;

#[derive(Clone, Debug)]
enum Stage {
    /// It has scanned the blocks before this one.
    Selecting(Selection, u32),
    /// These blocks have yet to be queued.
    Seeding(BTreeSet<u32>),
    Sweeping,
    /// It has written so many blocks.
    Storing(u32),
}

/// How a step of the work has ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Outcome {
    Unfinished,
    Finished,
    /// A distance did not fit in the table.
    Overflowed,
}

#[derive(Clone, Debug)]
pub(super) struct Measuring {
    pub lane: usize,
    /// The landmarks that a build has selected.
    pub landmarks: Vec<Node>,
    is_repair: bool,
    stage: Stage,
    pub sweep: Sweep,
}

/// Gives a repair the distances that its lane has.
struct OldDistances<'a> {
    grid: &'a Grid,
    table: &'a Table,
    lane: usize,
}

impl Guide for OldDistances<'_> {
    fn load(&self, block: u32, distances: &mut Rows) -> bool {
        self.table.load(self.grid, block, self.lane, distances);
        true
    }
}

impl Measuring {
    /// `blocks` are those to repair from, or `None` for a build. `sweep` lends its memory.
    pub fn new(
        grid: &Grid,
        table: &Table,
        lane: usize,
        blocks: Option<BTreeSet<u32>>,
        mut sweep: Sweep,
    ) -> Self {
        sweep.reset(&GridSpace::new(grid, Pricing::Symmetric), table.shift);
        Self {
            lane,
            landmarks: Vec::new(),
            is_repair: blocks.is_some(),
            stage: blocks.map_or(Stage::Selecting(Selection::default(), 0), Stage::Seeding),
            sweep,
        }
    }

    /// Works on one block. `built` are the lanes that have been filled. Returns the work done.
    pub fn step(
        &mut self,
        grid: &Grid,
        regions: &Regions,
        table: &mut Table,
        built: u32,
    ) -> (u64, Outcome) {
        let (space, lane) = (GridSpace::new(grid, Pricing::Symmetric), self.lane);
        self.sweep.grow(&space);
        let is_first = built == 0 && !self.is_repair;
        let mut copying = WORK_TO_COPY_RIM;
        if table.coverage == Coverage::Cells {
            copying *= 6;
        }
        if is_first {
            copying *= FIRST_TOUCH;
        }
        let old = OldDistances { grid, table, lane };
        let guide: &dyn Guide = if self.is_repair { &old } else { &() };
        let work = match &mut self.stage {
            Stage::Selecting(selection, block) if (*block as usize) < grid.block_count() => {
                selection.scan(grid, regions, table, built, *block);
                *block += 1;
                // The scan reads every lane, and a table with all cells is far larger than the cache.
                if table.coverage == Coverage::Cells && !is_first {
                    2 * copying
                } else {
                    copying
                }
            }
            Stage::Selecting(selection, _) => {
                self.landmarks = selection.landmarks(table.coverage);
                self.sweep.reserve_all();
                for &landmark in &self.landmarks {
                    self.sweep.seed(grid.block_cell(landmark), 0, guide);
                }
                self.stage = Stage::Sweeping;
                1
            }
            Stage::Seeding(blocks) => {
                match blocks.pop_first() {
                    Some(block) => self.sweep.revisit(block, CellSet::ALL, 0, guide),
                    None => self.stage = Stage::Sweeping,
                }
                copying
            }
            Stage::Sweeping => {
                let known = self.sweep.sheets().len();
                let Some((_, work)) = self.sweep.advance(&space, guide) else {
                    self.stage = Stage::Storing(0);
                    return (0, Outcome::Unfinished);
                };
                let reached = (self.sweep.sheets().len() - known) as u64;
                let loading = copying * u64::from(self.is_repair);
                work + reached * (loading + WORK_TO_READ_BLOCK * u64::from(is_first))
            }
            Stage::Storing(nth) => {
                let block = if self.is_repair {
                    self.sweep.sheets().get(*nth as usize).map(|it| it.block)
                } else {
                    ((*nth as usize) < grid.block_count()).then_some(*nth)
                };
                let Some(block) = block else {
                    return (0, Outcome::Finished);
                };
                *nth += 1;
                if !table.store(grid, block, lane, self.sweep.sheet(block)) {
                    return (copying, Outcome::Overflowed);
                }
                copying
            }
        };
        (work, Outcome::Unfinished)
    }
}
