//! Watching a solver work.

use crate::grid::Pos;

/// One thing that a solver did.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Step {
    /// It took up a tile and looked at its exits.
    Visited(Pos),
    /// It put a tile on its list of tiles to visit.
    Frontier(Pos),
}

/// Hears each [`Step`] of a solver. `()` hears nothing, and compiles to nothing.
pub trait Watch {
    /// Called for each step. `step` works out what it was, so a watcher that does not care pays
    /// nothing.
    fn see(&mut self, step: impl FnOnce() -> Step);
}

impl Watch for () {
    #[inline]
    fn see(&mut self, _: impl FnOnce() -> Step) {}
}

impl Watch for Vec<Step> {
    fn see(&mut self, step: impl FnOnce() -> Step) {
        self.push(step());
    }
}
