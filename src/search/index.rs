//! The index that lets a search cross many tiles in one move: jump points or corridors, whichever
//! suits the map.
//!
//! Jump points win on open ground and lose in mazes. Corridors are the reverse. Neither covers
//! tolls, links, wrapped edges or a query's filter, which get plain A* with landmarks.

mod corridors;
mod expander;
mod jump_points;
mod marks;
mod search;

pub(super) use search::{IndexedMap, IndexedQuery, IndexedSearch, Scratch};

use crate::grid::{Cell, CellChanges, Diagonals, Grid, Node};
use crate::search::Filter;
use corridors::Corridors;
use jump_points::JumpTable;
use marks::MAX_MARKS;

/// The straight-line distance, in tiles, under which a jump point search does without landmarks.
const SHORT_DISTANCE: i64 = 24;

/// Every jump is checked against every goal, so many goals are left to the plain search.
const MAX_GOALS: usize = 8;

#[derive(Clone, Debug)]
enum IndexKind {
    None,
    JumpPoints(JumpTable),
    Corridors(Corridors),
}

#[derive(Clone, Debug)]
pub(crate) struct Index {
    kind: IndexKind,
    counts: TileCounts,
    /// The most bytes that it may take.
    memory_cap: usize,
}

/// The counts that tell a maze from open ground.
#[derive(Clone, Copy, Debug, Default)]
struct TileCounts {
    open: usize,
    /// Open tiles with two exits at most.
    narrow: usize,
}

impl TileCounts {
    fn add(&mut self, cell: Cell) {
        self.open += usize::from(cell.is_open());
        self.narrow += usize::from(is_narrow(cell));
    }

    fn remove(&mut self, cell: Cell) {
        self.open -= usize::from(cell.is_open());
        self.narrow -= usize::from(is_narrow(cell));
    }
}

fn is_narrow(cell: Cell) -> bool {
    cell.is_open() && cell.exits.len() <= 2
}

impl Index {
    pub fn new(grid: &Grid, memory_cap: usize) -> Self {
        let mut counts = TileCounts::default();
        grid.shape()
            .nodes()
            .for_each(|node| counts.add(grid.cell(node)));
        let mut index = Self {
            kind: IndexKind::None,
            counts,
            memory_cap,
        };
        index.choose_kind(grid);
        index
    }

    /// The memory that the index now chosen may come to take.
    pub fn memory_needed(&self, grid: &Grid) -> usize {
        match self.kind {
            IndexKind::None => 0,
            IndexKind::JumpPoints(_) => JumpTable::memory_needed(grid),
            IndexKind::Corridors(_) => Corridors::memory_needed(grid),
        }
    }

    /// Sets the memory limit for any index that is chosen from now on.
    pub fn set_memory_cap(&mut self, memory_cap: usize) {
        self.memory_cap = memory_cap;
    }

    /// Picks the kind of index that suits the map and fits in memory. An unchanged kind keeps its
    /// data.
    fn choose_kind(&mut self, grid: &Grid) {
        let TileCounts { open, narrow } = self.counts;
        let layout = grid.layout();
        // Hysteresis keeps a map near the threshold from switching to and fro.
        let percent = if matches!(self.kind, IndexKind::Corridors(_)) {
            35
        } else {
            45
        };
        let is_maze = narrow as u64 * 100 >= open as u64 * percent;
        let is_uniform = true;
        let avoids_corners = matches!(
            layout.diagonals(),
            Diagonals::Never | Diagonals::AvoidCorners
        );
        if is_maze && Corridors::memory_needed(grid) <= self.memory_cap {
            if !matches!(self.kind, IndexKind::Corridors(_)) {
                self.kind = IndexKind::Corridors(Corridors::default());
            }
        } else if is_uniform
            && avoids_corners
            && !layout.is_hex()
            && JumpTable::memory_needed(grid) <= self.memory_cap
        {
            if !matches!(self.kind, IndexKind::JumpPoints(_)) {
                self.kind = IndexKind::JumpPoints(JumpTable::default());
            }
        } else {
            self.kind = IndexKind::None;
        }
    }

    /// Takes note of an edit, and leaves the repair to [`maintain`](Self::maintain).
    pub fn absorb(&mut self, grid: &Grid, changes: &CellChanges) {
        for (nth, change) in changes.iter().enumerate() {
            // A cell is listed twice if it is both a neighbour and the far end of a link.
            if changes[..nth].iter().all(|other| other.node != change.node) {
                self.counts.add(change.after);
                self.counts.remove(change.before);
            }
        }
        self.choose_kind(grid);
        match &mut self.kind {
            IndexKind::None => {}
            IndexKind::JumpPoints(table) => table.absorb(grid, changes),
            IndexKind::Corridors(corridors) => corridors.discard(),
        }
    }

    /// Does about `budget` units of outstanding work, and returns how many it did.
    pub fn maintain(&mut self, grid: &Grid, budget: u64) -> u64 {
        match &mut self.kind {
            IndexKind::None => 0,
            IndexKind::JumpPoints(table) => table.maintain(grid, budget),
            IndexKind::Corridors(corridors) => corridors.maintain(grid, budget),
        }
    }

    /// The name of the index, if it is ready.
    pub fn ready(&self) -> Option<&'static str> {
        match &self.kind {
            IndexKind::JumpPoints(table) if table.is_ready() => Some("jump points"),
            IndexKind::Corridors(corridors) if corridors.is_ready() => Some("corridors"),
            _ => None,
        }
    }

    /// Whether it is ready, and can answer a query with these goals and this filter.
    pub fn serves(&self, goals: &[Node], filter: &Filter) -> bool {
        match &self.kind {
            IndexKind::None => false,
            IndexKind::JumpPoints(table) => {
                table.is_ready() && goals.len() <= MAX_GOALS && filter.marked().len() <= MAX_MARKS
            }
            IndexKind::Corridors(corridors) => {
                corridors.is_ready() && goals.len() == 1 && !filter.has_terms()
            }
        }
    }

    /// Whether jump points are ready and every goal is near, in which case landmarks would cost
    /// more time than they save.
    pub fn is_short_jump_search(&self, grid: &Grid, start: Node, goals: &[Node]) -> bool {
        let (shape, layout) = (grid.shape(), grid.layout());
        let is_near = |&goal: &Node| {
            layout.length_squared(layout.difference(shape.pos(start), shape.pos(goal)))
                < SHORT_DISTANCE * SHORT_DISTANCE
        };
        matches!(&self.kind, IndexKind::JumpPoints(table) if table.is_ready())
            && goals.iter().all(is_near)
    }

    /// Whether a search that uses it may be run from either end. Corridor costs hold in one
    /// direction only.
    pub fn is_symmetric(&self) -> bool {
        !matches!(&self.kind, IndexKind::Corridors(corridors) if corridors.is_ready())
    }

    pub fn memory(&self) -> usize {
        match &self.kind {
            IndexKind::None => 0,
            IndexKind::JumpPoints(table) => table.memory(),
            IndexKind::Corridors(corridors) => corridors.memory(),
        }
    }
}
