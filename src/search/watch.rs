//! Watching a solver work.

use crate::grid::Pos;

/// One thing that a solver or a generator did.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Step {
    /// It took up a tile and looked at its exits.
    Visited(Pos),
    /// It put a tile on its list of tiles to visit.
    Frontier(Pos),
    /// A flood reached a tile in this many steps.
    Depth(Pos, u32),
    /// It filled in a dead end.
    Filled(Pos),
    /// A walker stepped onto a tile.
    Moved(Pos),
    /// Trémaux marked a passage.
    Marked {
        /// The tile that it leaves.
        from: Pos,
        /// The tile that it enters.
        to: Pos,
        /// How many marks the passage has now: 1 or 2.
        marks: u8,
    },
    /// Pledge's counter changed to this. Left turns count up, in quarters or, on hexes, sixths.
    Turns(i64),
    /// A generator opened the way between two tiles that share a side, and both tiles.
    Carved {
        /// The tile that it dug from.
        from: Pos,
        /// The tile that it dug to.
        to: Pos,
    },
}

/// Hears each [`Step`] of a solver. `()` hears nothing, and compiles to nothing.
pub trait Watch {
    /// False if it never looks at a step.
    const LISTENS: bool = true;

    /// Called for each step. `step` works out what it was, so a watcher that does not care pays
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
