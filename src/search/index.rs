//! The indexes that let a search cross many tiles in one move, and the choice of the index that suits the map.
//!
//! Jump points are fastest on even ground, and corridors are fastest in mazes. Each of them needs a table. A sweep over blocks
//! needs no table and works on any kind of map, so it is used for everything else.

mod audition;
mod blocks;
mod census;
mod corridor_moves;
mod corridors;
mod expander;
mod jump_points;
mod long_moves;
mod marks;
mod query;

pub(super) use audition::Audition;
pub(super) use blocks::{BlockSearch, Estimate, MAX_GOAL_BLOCKS, WORK_TO_BOUND};
pub(super) use long_moves::LongMoveSearch;
pub(super) use query::{IndexedMap, IndexedQuery, Scratch};

use crate::grid::{CellChanges, Grid, Node};
use crate::search::Filter;
use crate::search::landmarks::Coverage;
pub(super) use census::Census;
use census::Kind;
use corridors::Corridors;
use jump_points::JumpTable;
use marks::MAX_MARKS;

/// The straight-line distance, in tiles, under which a search sets out without landmarks.
const SHORT_DISTANCE: i64 = 24;

/// Every jump is checked against every goal, so a query with more goals than this uses blocks instead.
const MAX_GOALS: usize = 8;

#[derive(Clone, Debug)]
enum IndexData {
    None,
    JumpPoints(JumpTable),
    Corridors(Corridors),
}

#[derive(Clone, Debug)]
pub(crate) struct Index {
    data: IndexData,
    kind: Option<Kind>,
    census: Census,
    /// The most bytes that the index may use.
    memory_cap: usize,
}

impl Index {
    pub(super) fn new(grid: &Grid, census: Census, memory_cap: usize) -> Self {
        let mut index = Self {
            data: IndexData::None,
            kind: None,
            census,
            memory_cap,
        };
        index.choose_kind(grid);
        index
    }

    /// The index's tile counts for the map, with which a new index can start afresh.
    pub(super) fn census(&self) -> Census {
        let mut census = self.census;
        census.forget_audition();
        census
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
                None | Some(Kind::Blocks) => IndexData::None,
                Some(Kind::JumpPoints) => IndexData::JumpPoints(JumpTable::default()),
                Some(Kind::Corridors) => IndexData::Corridors(Corridors::default()),
            };
        }
    }

    /// The cells at which this index's searches read the landmarks.
    pub(super) fn coverage(&self) -> Coverage {
        if self.kind == Some(Kind::Blocks) {
            Coverage::Rims
        } else {
            Coverage::Cells
        }
    }

    /// Whether a sweep over blocks beats a plain search, for the queries that no table serves.
    pub fn suits_blocks(&self) -> bool {
        self.kind == Some(Kind::Blocks) || (self.census.is_large(false) && !self.has_corridors())
    }

    /// Whether the jump points are ready, but have not yet been tested against blocks on this map.
    pub fn awaits_audition(&self) -> bool {
        matches!(&self.data, IndexData::JumpPoints(table) if table.is_ready())
            && self.census.awaits_audition()
    }

    pub fn note_audition(&mut self, grid: &Grid, have_jump_points_won: bool) {
        self.census.note_audition(have_jump_points_won);
        self.choose_kind(grid);
    }

    pub fn has_corridors(&self) -> bool {
        self.kind == Some(Kind::Corridors)
    }

    /// Takes note of an edit, and leaves the repair to [`maintain`](Self::maintain).
    pub fn absorb(&mut self, grid: &Grid, changes: &CellChanges) {
        self.census.absorb(grid, changes);
        self.choose_kind(grid);
        match &mut self.data {
            IndexData::None => {}
            IndexData::JumpPoints(table) => table.absorb(grid, changes),
            IndexData::Corridors(corridors) => corridors.absorb(changes),
        }
    }

    /// Does about `budget` units of outstanding work, and returns the work done.
    pub fn maintain(&mut self, grid: &Grid, budget: u64) -> u64 {
        match &mut self.data {
            IndexData::None => 0,
            IndexData::JumpPoints(table) => table.maintain(grid, budget),
            IndexData::Corridors(corridors) => corridors.maintain(grid, budget),
        }
    }

    /// The name of the index, if it is ready.
    pub fn ready(&self) -> Option<&'static str> {
        match &self.data {
            IndexData::JumpPoints(table) if table.is_ready() => Some("jump points"),
            IndexData::Corridors(corridors) if corridors.is_ready() => Some("corridors"),
            IndexData::None if self.kind == Some(Kind::Blocks) => Some("blocks"),
            _ => None,
        }
    }

    /// Whether the index has a table that is ready, and worth using for a query with these goals and this filter.
    pub fn serves(&self, goals: &[Node], filter: &Filter) -> bool {
        match &self.data {
            IndexData::None => false,
            IndexData::JumpPoints(table) => {
                goals.len() <= MAX_GOALS && filter.marked().len() <= MAX_MARKS && table.is_ready()
            }
            IndexData::Corridors(corridors) => goals.len() == 1 && corridors.is_ready(),
        }
    }

    pub fn has_jump_points(&self) -> bool {
        self.kind == Some(Kind::JumpPoints)
    }

    /// Whether landmarks would cost more time than they save, for a query that this index serves.
    pub fn does_without_landmarks(&self, grid: &Grid, start: Node, goals: &[Node]) -> bool {
        let is_cheapest = || {
            grid.cost_range()
                .is_some_and(|(low, _)| grid.cell(start).cost == low)
        };
        self.has_jump_points()
            && are_near(grid, start, goals)
            && !grid.has_shortcuts()
            && is_cheapest()
    }

    pub fn memory(&self) -> usize {
        match &self.data {
            IndexData::None => 0,
            IndexData::JumpPoints(table) => table.memory(),
            IndexData::Corridors(corridors) => corridors.memory(),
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
        Kind::Blocks => 0,
    }
}

/// Whether every goal is a short way from the start.
pub(super) fn are_near(grid: &Grid, start: Node, goals: &[Node]) -> bool {
    let (shape, layout) = (grid.shape(), grid.layout());
    goals.iter().all(|&goal| {
        layout.length_squared(layout.difference(shape.pos(start), shape.pos(goal)))
            < SHORT_DISTANCE * SHORT_DISTANCE
    })
}
