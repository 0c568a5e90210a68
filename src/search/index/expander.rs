//! What a search needs from an index: the successors of a cell.

use glam::IVec2;

use crate::grid::{Cost, Dir, Grid, Node};
use crate::search::Filter;

/// A cell, and the move by which a search reached it.
#[derive(Clone, Copy, Debug)]
pub(super) struct Successor {
    pub node: Node,
    /// The cell's lattice coordinates.
    pub coords: IVec2,
    /// The move that led here, as the expander encodes it. Zeros at the start, and after a link.
    pub via: [u32; 2],
    /// The index of the successor from which the move started. It is stored because a long move skips the cells through which a
    /// path could be traced back.
    pub parent: u32,
}

/// Generates the long moves out of a cell.
pub(super) trait Expander {
    /// Whether a cell has no long moves, so that each of its edges is to be searched.
    fn is_irregular(&self, at: &Successor) -> bool;

    /// The `via` of a plain step out of an irregular cell.
    #[inline(always)]
    fn via_step(&self, _dir: Dir) -> [u32; 2] {
        [0; 2]
    }

    /// Gives `hint` the cells that expanding a new successor may reach, so that their data is in
    /// the cache by then.
    #[inline(always)]
    fn prefetch_ahead(&self, _node: Node, _via: [u32; 2], _hint: impl FnMut(Node)) {}

    /// Gives `emit` each move out of `from`: its end, that end's coordinates, its cost and its
    /// `via`.
    fn expand(&self, from: &Successor, emit: impl FnMut(Node, IVec2, Cost, [u32; 2]));

    /// As [`expand`](Self::expand), for irregular cells too.
    #[inline(always)]
    fn expand_any(
        &self,
        (grid, filter, is_backwards): (&Grid, &Filter, bool),
        from: &Successor,
        mut emit: impl FnMut(Node, IVec2, Cost, [u32; 2]),
    ) {
        if !self.is_irregular(from) {
            return self.expand(from, emit);
        }
        let (cell, shape) = (grid.cell(from.node), grid.shape());
        if cell.is_plain() && !filter.has_terms() {
            // Every step of a plain cell can be taken in both directions.
            for dir in cell.exits {
                let next = shape.step(from.node, dir);
                let cost = grid.entry_cost(if is_backwards { from.node } else { next }, dir);
                let coords = from.coords + shape.layout().delta(dir);
                emit(next, coords, cost, self.via_step(dir));
            }
            return;
        }
        for (next, cost, dir) in filter.moves(grid, from.node, is_backwards) {
            let plain = dir.filter(|&dir| shape.step(from.node, dir) == next);
            let via = plain.map_or([0; 2], |dir| self.via_step(dir));
            emit(next, shape.lattice(next), cost, via);
        }
    }
}
