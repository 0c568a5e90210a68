//! What a search needs from an index: the successors of a cell.

use glam::IVec2;

use crate::grid::{Cost, Node};

/// A cell, and the move by which a search reached it.
#[derive(Clone, Copy, Debug)]
pub(super) struct Successor {
    pub node: Node,
    /// The cell's lattice coordinates.
    pub coords: IVec2,
    /// The move that led here, as the expander encodes it. Zeros at the start.
    pub via: [u32; 2],
    /// The index of the successor that the move left. It is stored because a long move skips the
    /// cells through which a path could be traced back.
    pub parent: u32,
}

/// Generates the long moves out of a cell.
pub(super) trait Expander {
    /// Gives `hint` the cells that expanding a new successor may reach, so that their data is in
    /// the cache by then.
    #[inline(always)]
    fn prefetch_ahead(&self, _node: Node, _via: [u32; 2], _hint: impl FnMut(Node)) {}

    /// Gives `emit` each move out of `from`: its end, that end's coordinates, its cost and its
    /// `via`.
    fn expand(&self, from: &Successor, emit: impl FnMut(Node, IVec2, Cost, [u32; 2]));
}
