//! Indexes that let a search cross many tiles in one move, and the choice between them.
//!
//! Jump points win on open ground and lose in mazes. Corridors are the reverse. Neither covers
//! tolls, links, wrapped edges or a question's terms, which get plain A* with landmarks.

mod corridors;
mod jumps;
mod ride;

pub(super) use ride::{Ride, Scratch};

use crate::grid::{Cell, CellChanges, Diagonals, Grid, Node};
use corridors::Corridors;
use jumps::Jumps;

/// In tiles, as the crow flies.
const SHORT: i64 = 24;

#[derive(Clone, Debug)]
enum Index {
    None,
    Jumps(Jumps),
    Corridors(Corridors),
}

#[derive(Clone, Debug)]
pub(crate) struct Express {
    index: Index,
    /// How many tiles are open, and how many of those have two exits at most.
    tally: [usize; 2],
    /// The memory that it may take.
    room: usize,
}

fn tally(cell: Cell) -> [usize; 2] {
    [cell.is_open(), cell.is_open() && cell.exits.len() <= 2].map(usize::from)
}

impl Express {
    pub fn new(grid: &Grid, room: usize) -> Self {
        let cells = grid.shape().nodes().map(|node| tally(grid.cell(node)));
        let mut express = Self {
            index: Index::None,
            tally: cells.fold([0, 0], |sum, one| [sum[0] + one[0], sum[1] + one[1]]),
            room,
        };
        express.choose(grid);
        express
    }

    /// The memory that the index now chosen may come to take.
    pub fn claim(&self, grid: &Grid) -> usize {
        match self.index {
            Index::None => 0,
            Index::Jumps(_) => Jumps::claim(grid),
            Index::Corridors(_) => Corridors::claim(grid),
        }
    }

    /// Limits whatever index is chosen later.
    pub fn confine(&mut self, room: usize) {
        self.room = room;
    }

    fn choose(&mut self, grid: &Grid) {
        let ([open, narrow], layout) = (self.tally, grid.layout());
        // The bar is lower for staying a maze, so that a map on the edge does not flap.
        let percent = if matches!(self.index, Index::Corridors(_)) {
            35
        } else {
            45
        };
        let is_maze = narrow as u64 * 100 >= open as u64 * percent;
        let is_even = grid
            .cost_range()
            .is_some_and(|(lowest, highest)| lowest == highest);
        let keeps_corners = matches!(
            layout.diagonals(),
            Diagonals::Never | Diagonals::AvoidCorners
        );
        if !grid.is_regular() {
            self.index = Index::None;
        } else if is_maze && Corridors::claim(grid) <= self.room {
            if !matches!(self.index, Index::Corridors(_)) {
                self.index = Index::Corridors(Corridors::default());
            }
        } else if is_even && keeps_corners && !layout.is_hex() && Jumps::claim(grid) <= self.room {
            if !matches!(self.index, Index::Jumps(_)) {
                self.index = Index::Jumps(Jumps::default());
            }
        } else {
            self.index = Index::None;
        }
    }

    pub fn absorb(&mut self, grid: &Grid, change: &CellChanges) {
        for (nth, touched) in change.iter().enumerate() {
            // The far end of a link may also be a neighbour.
            if change[..nth].iter().all(|other| other.node != touched.node) {
                let (before, after) = (tally(touched.before), tally(touched.after));
                self.tally = [0, 1].map(|kind| self.tally[kind] + after[kind] - before[kind]);
            }
        }
        self.choose(grid);
        match &mut self.index {
            Index::None => {}
            Index::Jumps(jumps) => jumps.absorb(grid, change),
            Index::Corridors(corridors) => corridors.discard(),
        }
    }

    /// Does about `budget` units of outstanding work, and returns how many it did.
    pub fn maintain(&mut self, grid: &Grid, budget: u64) -> u64 {
        match &mut self.index {
            Index::None => 0,
            Index::Jumps(jumps) => jumps.maintain(grid, budget),
            Index::Corridors(corridors) => corridors.maintain(grid, budget),
        }
    }

    /// The name of the index, if it is ready.
    pub fn ready(&self) -> Option<&'static str> {
        match &self.index {
            Index::Jumps(jumps) if jumps.is_ready() => Some("jump points"),
            Index::Corridors(corridors) if corridors.is_ready() => Some("corridors"),
            _ => None,
        }
    }

    /// Whether jumps will reach the goals so soon that landmarks would cost more than they save.
    pub fn makes_short_work(&self, grid: &Grid, start: Node, goals: &[Node]) -> bool {
        let (shape, layout) = (grid.shape(), grid.layout());
        let is_near = |&goal: &Node| {
            layout.length_squared(layout.difference(shape.pos(start), shape.pos(goal)))
                < SHORT * SHORT
        };
        matches!(&self.index, Index::Jumps(jumps) if jumps.is_ready()) && goals.iter().all(is_near)
    }

    /// Whether a search that uses it may be run from either end. Corridors price one direction.
    pub fn is_symmetric(&self) -> bool {
        !matches!(&self.index, Index::Corridors(corridors) if corridors.is_ready())
    }

    pub fn memory(&self) -> usize {
        match &self.index {
            Index::None => 0,
            Index::Jumps(jumps) => jumps.memory(),
            Index::Corridors(corridors) => corridors.memory(),
        }
    }
}
