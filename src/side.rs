//! Maps that are seen from the side: where a body can stand, and how it jumps and falls.
//!
//! A side-view profile has an ordinary grid, whose open cells are those on which its body can stand. Walking and
//! climbing are that grid's steps, and jumps and falls are its links. So no search knows of gravity.
//!
//! Positions here are in tiles. A body at a whole position has its feet on the bottom of that tile.

mod falling;
mod leaps;
mod moveset;
mod trajectory;
mod view;
mod window;

pub(crate) use falling::Surroundings;
pub(crate) use leaps::{Leap, Leaps};
pub(crate) use moveset::TrajectoryId;
pub use trajectory::MoveKind;
pub(crate) use trajectory::Trajectory;
pub(crate) use view::MAX_FALL;
pub use view::SideView;
pub(crate) use window::{Hold, Matter, SideTile, TileSource, keep_standing_cells};
