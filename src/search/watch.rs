//! Watching a solver work.

use crate::grid::Pos;

/// One thing that a solver or a generator did.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Step {
    /// The solver visited (expanded) a tile, and looked at its exits.
    Visited(Pos),
    /// The solver put a tile on its open list.
    Frontier(Pos),
    /// A flood reached a tile in this many steps.
    Depth(Pos, u32),
    /// The solver filled in a dead end.
    Filled(Pos),
    /// A walker stepped onto a tile.
    Moved(Pos),
    /// Trémaux marked a passage.
    Marked {
        /// The tile that the walker leaves.
        from: Pos,
        /// The tile that the walker enters.
        to: Pos,
        /// How many marks the passage has now: 1 or 2.
        marks: u8,
    },
    /// Pledge's turn counter changed to this value. Left turns count up, in quarter turns on squares and in sixths on hexes.
    Turns(i64),
    /// A generator opened two tiles that share a side, and the way between them.
    Carved {
        /// The tile that the generator dug from.
        from: Pos,
        /// The tile that the generator dug to.
        to: Pos,
    },
}

/// Observes each [`Step`] of a solver. Pass `()` to observe nothing, which has no run-time cost.
pub trait Watch {
    /// Set this to false if the watcher never looks at a step.
    const LISTENS: bool = true;

    /// Called for each step. Call `step` to get the details. They are computed only then, so a watcher that ignores them pays
    /// nothing.
    fn see(&mut self, step: impl FnOnce() -> Step);
}

impl Watch for () {
    const LISTENS: bool = false;

    #[inline]
    fn see(&mut self, _: impl FnOnce() -> Step) {}
}

impl Watch for Vec<Step> {
    fn see(&mut self, step: impl FnOnce() -> Step) {
        self.push(step());
    }
}

/// Keeps the tiles that a search visits.
#[derive(Debug, Default)]
pub(crate) struct Visits(pub Vec<Pos>);

impl Watch for Visits {
    fn see(&mut self, step: impl FnOnce() -> Step) {
        if let Step::Visited(pos) = step() {
            self.0.push(pos);
        }
    }
}
