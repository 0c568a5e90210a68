//! The index that lets a search cross many tiles in one move: whichever of three suits the map.
//!
//! Jump points win on even ground, and corridors in mazes. Blocks do not care what the map is like,
//! and serve all the rest.

mod blocks;
mod census;
mod corridors;
mod expander;
mod jump_points;
mod long_moves;
mod marks;
mod query;
mod search;

pub(super) use query::{IndexedMap, IndexedQuery, Scratch};
pub(super) use search::IndexedSearch;

use crate::grid::{CellChanges, Grid, Node};
use crate::search::Filter;
use crate::search::landmarks::Landmarks;
use blocks::Blocks;
use census::{Census, Kind};
use corridors::Corridors;
use jump_points::JumpTable;
use marks::MAX_MARKS;

/// The straight-line distance, in tiles, under which a jump point search does without landmarks,
/// and blocks are not used.
const SHORT_DISTANCE: i64 = 24;

/// Every jump is checked against every goal, so many goals are left to the plain search.
const MAX_GOALS: usize = 8;

#[derive(Clone, Debug)]
enum IndexData {
    None,
    JumpPoints(JumpTable),
    Corridors(Corridors),
    Blocks(Box<Blocks>),
}

#[derive(Clone, Debug)]
pub(crate) struct Index {
    data: IndexData,
    kind: Option<Kind>,
    census: Census,
    /// The most bytes that it may take.
    memory_cap: usize,
}

impl Index {
    /// `memory_cap` is for the index and the landmarks together. Blocks are no use without those, so
    /// they are chosen only if both fit.
    pub fn new(grid: &Grid, memory_cap: usize) -> Self {
        let mut index = Self {
            data: IndexData::None,
            kind: None,
            census: Census::new(grid),
            memory_cap,
        };
        index.choose_kind(grid);
        if index.has_blocks() {
            index.memory_cap =
                memory_cap.saturating_sub(Landmarks::new(grid, usize::MAX).memory_needed());
            index.choose_kind(grid);
        }
        index
    }

    /// The memory that the index now chosen may come to take.
    pub fn memory_needed(&self, grid: &Grid) -> usize {
        self.kind.map_or(0, |kind| memory_needed(kind, grid))
    }

    /// Sets the memory limit for any index that is chosen from now on.
    pub fn set_memory_cap(&mut self, memory_cap: usize) {
        self.memory_cap = memory_cap;
    }

    /// Picks the best kind of index that fits in memory. An unchanged kind keeps its data.
    fn choose_kind(&mut self, grid: &Grid) {
        let mut suitable = self.census.suitable(grid, self.kind);
        let kind = suitable.find(|&kind| memory_needed(kind, grid) <= self.memory_cap);
        if std::mem::replace(&mut self.kind, kind) != kind {
            self.data = match kind {
                None => IndexData::None,
                Some(Kind::JumpPoints) => IndexData::JumpPoints(JumpTable::default()),
                Some(Kind::Corridors) => IndexData::Corridors(Corridors::default()),
                Some(Kind::Blocks) => IndexData::Blocks(Box::new(Blocks::new(grid))),
            };
        }
    }

    /// Whether it is made of blocks, which read the landmarks by their rims.
    pub fn has_blocks(&self) -> bool {
        self.kind == Some(Kind::Blocks)
    }

    pub fn has_corridors(&self) -> bool {
        self.kind == Some(Kind::Corridors)
    }

    /// Takes on the pages that the map has now, before it is told of their tiles.
    pub fn reshape(&mut self, grid: &Grid) {
        if let IndexData::Blocks(blocks) = &mut self.data {
            blocks.reshape(grid);
        }
    }

    /// Takes note of an edit, and leaves the repair to [`maintain`](Self::maintain).
    pub fn absorb(&mut self, grid: &Grid, changes: &CellChanges) {
        self.census.absorb(grid, changes);
        self.choose_kind(grid);
        match &mut self.data {
            IndexData::None => {}
            IndexData::JumpPoints(table) => table.absorb(grid, changes),
            IndexData::Corridors(corridors) => corridors.absorb(changes),
            IndexData::Blocks(blocks) => blocks.absorb(grid, changes),
        }
    }

    /// Does about `budget` units of outstanding work, and returns how many it did.
    pub fn maintain(&mut self, grid: &Grid, budget: u64) -> u64 {
        match &mut self.data {
            IndexData::None => 0,
            IndexData::JumpPoints(table) => table.maintain(grid, budget),
            IndexData::Corridors(corridors) => corridors.maintain(grid, budget),
            IndexData::Blocks(blocks) => blocks.maintain(grid, budget),
        }
    }

    /// The name of the index, if it is ready.
    pub fn ready(&self) -> Option<&'static str> {
        match &self.data {
            IndexData::JumpPoints(table) if table.is_ready() => Some("jump points"),
            IndexData::Corridors(corridors) if corridors.is_ready() => Some("corridors"),
            IndexData::Blocks(blocks) if blocks.is_ready() => Some("blocks"),
            _ => None,
        }
    }

    /// Whether it is ready, and worth using for a query with these goals and this filter.
    pub fn serves(&self, grid: &Grid, goals: &[Node], filter: &Filter) -> bool {
        let suits = match &self.data {
            IndexData::None => false,
            IndexData::JumpPoints(_) => {
                goals.len() <= MAX_GOALS && filter.marked().len() <= MAX_MARKS
            }
            IndexData::Corridors(_) => goals.len() == 1 && !filter.has_terms(),
            IndexData::Blocks(_) => !are_near(grid, filter.start, goals),
        };
        suits && self.ready().is_some()
    }

    /// Whether every term costs its searches time, however far off. With blocks only those near do.
    pub fn is_slowed_by_terms(&self) -> bool {
        !self.has_blocks()
    }

    /// Whether landmarks would cost a query that it serves more time than they save.
    pub fn does_without_landmarks(&self, grid: &Grid, start: Node, goals: &[Node]) -> bool {
        let is_cheapest = || {
            grid.cost_range()
                .is_some_and(|(low, _)| grid.cell(start).cost == low)
        };
        self.kind == Some(Kind::JumpPoints)
            && are_near(grid, start, goals)
            && !grid.has_shortcuts()
            && is_cheapest()
    }

    /// Whether a query that it serves may be run from the goal to the start. Jump points can follow
    /// edges backwards. Blocks cannot, so the way back must be the cheapest way there.
    pub fn may_turn_round(&self, grid: &Grid, filter: &Filter) -> bool {
        let is_reversible = || !grid.layout().has_diagonals() || grid.uniform_cost().is_some();
        match self.kind {
            Some(Kind::JumpPoints) => true,
            Some(Kind::Blocks) => filter.is_empty() && grid.is_regular() && is_reversible(),
            _ => false,
        }
    }

    pub fn memory(&self) -> usize {
        match &self.data {
            IndexData::None => 0,
            IndexData::JumpPoints(table) => table.memory(),
            IndexData::Corridors(corridors) => corridors.memory(),
            IndexData::Blocks(blocks) => blocks.memory(),
        }
    }
}

/// Whether a budget asks for all the work to be done now, with no waiting for edits to end.
pub(super) fn is_unlimited(budget: u64) -> bool {
    budget >= u64::from(u32::MAX)
}

fn memory_needed(kind: Kind, grid: &Grid) -> usize {
    match kind {
        Kind::JumpPoints => JumpTable::memory_needed(grid),
        Kind::Corridors => Corridors::memory_needed(grid),
        Kind::Blocks => Blocks::memory_needed(grid) + Landmarks::memory_for_rims(grid),
    }
}

fn are_near(grid: &Grid, start: Node, goals: &[Node]) -> bool {
    let (shape, layout) = (grid.shape(), grid.layout());
    goals.iter().all(|&goal| {
        layout.length_squared(layout.difference(shape.pos(start), shape.pos(goal)))
            < SHORT_DISTANCE * SHORT_DISTANCE
    })
}
