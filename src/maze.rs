//! Mazes: a grid with a start and goals.

use crate::grid::{Grid, Pos};

/// A map with its marks, as a map file holds it. Row 0 is the top one.
#[derive(Clone, Debug, PartialEq)]
pub struct Maze {
    /// The tiles and walls.
    pub grid: Grid,
    /// The tile marked `S`.
    pub start: Option<Pos>,
    /// The tiles marked `G`.
    pub goals: Vec<Pos>,
}
