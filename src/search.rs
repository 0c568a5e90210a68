//! Finding paths: the search loop, its memory, its heuristics and the indexes behind them.
//!
//! A [`Navigator`] owns a grid and its indexes. A [`Searcher`] owns the memory of one search. Any number of searchers can read
//! the same navigator at the same time.
//!
//! ```
//! use bevy_tilenav::grid::{Grid, Layout, Pos};
//! use bevy_tilenav::search::{Algorithm, Navigator, Searcher};
//!
//! let mut map = Navigator::new(Grid::new(Layout::SQUARE4, 17, 5)?);
//! map.prepare();
//! let mut searcher = Searcher::default();
//! let found = searcher.solve(&map, Algorithm::Auto, Pos::new(0, 0), &[Pos::new(16, 4)]);
//! assert_eq!(found.cost, 20.0);
//! # Ok::<(), bevy_tilenav::grid::GridError>(())
//! ```

mod algorithm;
mod assembly;
mod atlas;
mod best_first;
mod bloom_filter;
mod closest;
mod dead_ends;
mod distance_table;
mod field;
mod filter;
mod filters;
mod found;
mod frontier;
mod goal;
mod goal_set;
mod heuristic;
mod index;
mod instalments;
mod landmarks;
mod linked_regions;
mod linked_search;
mod linked_sweep;
mod march;
mod navigator;
mod quest;
mod range;
mod reach;
mod reordering;
mod rings;
mod seals;
mod searcher;
mod smoothing;
mod solution;
mod squad;
mod state;
mod surcharged;
mod sweep;
mod terms;
#[cfg(test)]
mod tests;
mod turns;
pub mod walk;
mod watch;

pub use algorithm::{Algorithm, Hand};
pub(crate) use assembly::Assembly;
pub(crate) use atlas::{Atlas, Direction, FarEnds, Region, Regional};
pub(crate) use field::{Danger, LinkedField, Threat};
pub use field::{Field, Unsettled};
pub(crate) use filter::Filter;
pub(crate) use filters::Filters;
pub(crate) use found::Found;
use frontier::RadixHeap;
pub(crate) use goal::steps_over;
pub use goal::{Goal, Near};
pub(crate) use goal_set::End;
pub(crate) use landmarks::Landmarks;
pub(crate) use linked_regions::LinkedRegions;
pub(crate) use linked_search::Charted;
pub(crate) use linked_sweep::LinkedSweep;
pub use navigator::Navigator;
pub(crate) use navigator::QUIET_CALLS;
pub(crate) use quest::Quest;
pub(crate) use range::LinkedRange;
pub use range::Range;
pub(crate) use reordering::{bring_forward, step_after_diagonals, step_along};
pub use searcher::Searcher;
pub(crate) use smoothing::Run;
pub use smoothing::Smoothed;
pub use solution::{NoPath, Solution};
pub(crate) use surcharged::{SurchargedBlocks, SurchargedQuery, SurchargedSearch};
pub use terms::Terms;
pub(crate) use watch::Visits;
pub use watch::{Step, Watch};
