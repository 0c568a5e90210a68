//! Measuring one lane with a sweep, which both builds it and repairs it.
//!
//! A build selects the landmarks, and sweeps the whole map from them. A repair sweeps from the blocks in which a step has
//! become cheaper. It starts from the lane's old distances, so it spreads only as far as distances become lower. The table is
//! written at the end.

use std::collections::BTreeSet;

use super::selection::Selection;
use super::table::{Coverage, Table};
use crate::grid::{CellSet, Grid, Id, IdMap, Rows, Vertex};
use crate::search::atlas::{Atlas, Regional};
use crate::search::linked_sweep::{Guides, LinkedSweep};
use crate::search::sweep::{GridSpace, Guide, Pricing, Space};

/// The index of a map's table, and a number on that map.
pub(super) type TableCursor = (usize, u32);

/// The work of reading or writing one lane of a block's rim. A whole block takes six times as long, as it is seldom in the cache.
const WORK_TO_COPY_RIM: u64 = 6;

/// The first lane touches the table's memory for the first time, which takes this many times as long.
const FIRST_TOUCH: u64 = 8;

/// The work of reading a block out of the grid, which the first lane does for all the others.
const WORK_TO_READ_BLOCK: u64 = 40;

/// The work of asking the grid for one uneven edge, and of sorting it into its block's list.
const WORK_TO_LIST_EDGE: u64 = 2;

#[derive(Clone, Debug)]
enum Stage {
    /// The blocks before the cursor have been scanned.
    Selecting(Selection, TableCursor),
    /// These blocks have yet to be queued.
    Seeding(BTreeSet<TableCursor>),
    Sweeping,
    /// The cursor counts the blocks written on the current map. All earlier maps are done.
    Storing(TableCursor),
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
    pub landmarks: Vec<Vertex>,
    is_repair: bool,
    stage: Stage,
    pub sweep: LinkedSweep,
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

/// The tables and the lane of a repair. A build has none.
struct OldLane<'a>(Option<(&'a IdMap<Table>, usize)>);

impl Guides for OldLane<'_> {
    fn on<'a>(&'a self, map: Id, grid: &'a Grid) -> impl Guide + 'a {
        self.0.and_then(|(tables, lane)| {
            Some(OldDistances {
                grid,
                table: tables.get(&map)?,
                lane,
            })
        })
    }
}

impl Measuring {
    /// `blocks` are the blocks to repair from, or `None` for a build. The memory of `sweep` is reused.
    pub fn new(
        shift: u32,
        lane: usize,
        blocks: Option<BTreeSet<TableCursor>>,
        mut sweep: LinkedSweep,
    ) -> Self {
        sweep.reset(Pricing::Symmetric, shift);
        Self {
            lane,
            landmarks: Vec::new(),
            is_repair: blocks.is_some(),
            stage: blocks.map_or(
                Stage::Selecting(Selection::default(), (0, 0)),
                Stage::Seeding,
            ),
            sweep,
        }
    }

    /// Works on one block. `built` are the lanes that have been filled. Returns the work done.
    pub fn step(
        &mut self,
        atlas: &impl Regional,
        tables: &mut IdMap<Table>,
        built: u32,
    ) -> (u64, Outcome) {
        let (coverage, is_first) = (tables[0].coverage, built == 0 && !self.is_repair);
        let mut copying = WORK_TO_COPY_RIM;
        if coverage == Coverage::Cells {
            copying *= 6;
        }
        if is_first {
            copying *= FIRST_TOUCH;
        }
        let old = OldLane(self.is_repair.then_some((tables, self.lane)));
        let work = match &mut self.stage {
            Stage::Selecting(selection, cursor) => {
                let Some((map, grid, block)) =
                    take_next(atlas, tables, cursor, |_, grid| grid.block_count())
                else {
                    self.landmarks = selection.landmarks(coverage);
                    self.sweep.expect_whole_maps();
                    (self.landmarks.iter()).for_each(|&it| self.sweep.seed(atlas, it, 0, &old));
                    self.stage = Stage::Sweeping;
                    return (1, Outcome::Unfinished);
                };
                selection.scan(atlas, (map, grid), &tables[cursor.0], built, block);
                // The scan reads every lane, and a table with all cells is far larger than the cache.
                if coverage == Coverage::Cells && !is_first {
                    2 * copying
                } else if is_first && grid.link_count() > 0 {
                    copying + list_edges(grid, block)
                } else {
                    copying + portals(grid, block)
                }
            }
            Stage::Seeding(blocks) => {
                match blocks
                    .pop_first()
                    .and_then(|(nth, block)| Some((*tables.get_index(nth)?.0, block)))
                {
                    Some(block) => self.sweep.revisit(atlas, block, (CellSet::ALL, 0), &old),
                    None => self.stage = Stage::Sweeping,
                }
                copying
            }
            Stage::Sweeping => {
                let known = self.sweep.sheet_count();
                let Some((.., work)) = self.sweep.advance_by(atlas, &old) else {
                    self.stage = Stage::Storing((0, 0));
                    return (0, Outcome::Unfinished);
                };
                let reached = self.sweep.sheet_count().saturating_sub(known) as u64;
                let loading = copying * u64::from(self.is_repair);
                work + reached * (loading + WORK_TO_READ_BLOCK * u64::from(is_first))
            }
            Stage::Storing(cursor) => {
                let sheets = |map| self.sweep.on(map).map_or(&[][..], |it| it.sheets());
                let count = |map, grid: &Grid| {
                    if self.is_repair {
                        sheets(map).len()
                    } else {
                        grid.block_count()
                    }
                };
                let Some((map, grid, nth)) = take_next(atlas, tables, cursor, count) else {
                    return (0, Outcome::Finished);
                };
                let block = if self.is_repair {
                    sheets(map)[nth as usize].block
                } else {
                    nth
                };
                let ends = atlas.link_ends(map, grid.block_corner(block));
                if !tables[cursor.0].store(
                    grid,
                    (block, ends),
                    self.lane,
                    self.sweep.sheet(map, block),
                ) {
                    return (copying, Outcome::Overflowed);
                }
                copying + u64::from(ends.len()) / 8 + portals(grid, block)
            }
        };
        (work, Outcome::Unfinished)
    }
}

/// About how many cells of a block have their distances stored because of links within the map.
fn portals(grid: &Grid, block: u32) -> u64 {
    if grid.link_count() == 0 {
        0
    } else {
        grid.block(block).uneven.len().into()
    }
}

/// Lists the uneven edges of a block in advance, because later sweeps are not charged for doing so. Returns the work done.
fn list_edges(grid: &Grid, number: u32) -> u64 {
    let block = grid.block(number);
    if block.uneven.is_empty() {
        return 0;
    }
    let pricings = [Pricing::Forward, Pricing::Backward, Pricing::Symmetric];
    pricings
        .into_iter()
        .map(|it| {
            GridSpace::new(grid, it).edge_list(block, number).len() as u64 * WORK_TO_LIST_EDGE
        })
        .sum()
}

/// Moves a cursor past the next number below a map's `count`, and gives that number with its map.
fn take_next<'a>(
    atlas: &'a impl Atlas,
    tables: &IdMap<Table>,
    cursor: &mut TableCursor,
    count: impl Fn(Id, &Grid) -> usize,
) -> Option<(Id, &'a Grid, u32)> {
    loop {
        let (&map, _) = tables.get_index(cursor.0)?;
        if let Some(grid) = atlas.grid(map)
            && (cursor.1 as usize) < count(map, grid)
        {
            cursor.1 += 1;
            return Some((map, grid, cursor.1 - 1));
        }
        *cursor = (cursor.0 + 1, 0);
    }
}
