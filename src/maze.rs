//! Mazes: making them, grading them, saving them, and watching them made and solved.
//!
//! ```
//! use bevy_tilenav::grid::Layout;
//! use bevy_tilenav::maze::{Generator, MazePlan};
//!
//! let plan = MazePlan::new(Layout::OddR, 20, 15).generator(Generator::Wilson);
//! let maze = plan.seed(7).loops(0.1).generate()?;
//! println!("{}", maze.grade()?);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod generate;
mod grade;
mod playback;
#[cfg(feature = "serde")]
mod save;

pub use generate::{Generator, MazePlan, PlanError};
pub use grade::{Difficulty, Grade};
pub use playback::{NotPlayable, Playback};

use crate::grid::{Grid, Pos};

/// A map with its start and goals. Edit it through [`Grid::apply`] and [`Grid::apply_all`].
///
/// With the feature `serde` it can be saved and loaded. `docs/files.md` gives the format.
#[derive(Clone, Debug, PartialEq)]
pub struct Maze {
    /// The tiles and walls.
    pub grid: Grid,
    /// The tile marked `S`.
    pub start: Option<Pos>,
    /// The tiles marked `G`.
    pub goals: Vec<Pos>,
}
