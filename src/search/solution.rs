//! What a solver answers.

use super::Algorithm;
use crate::grid::Pos;

/// Why there is no path.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, thiserror::Error)]
#[cfg_attr(feature = "plugin", derive(bevy::reflect::Reflect))]
#[non_exhaustive]
pub enum NoPath {
    /// The start lies outside the map.
    #[error("the start is off the map")]
    StartOffMap,
    /// The list of goals is empty.
    #[error("no goal was given")]
    NoGoal,
    /// Every goal lies outside the map.
    #[error("the goal is off the map")]
    GoalOffMap,
    /// Every goal on the map is a blocked tile.
    #[error("the goal is blocked")]
    GoalBlocked,
    /// No steps lead from the start to a goal.
    #[error("no way leads to the goal")]
    Unreachable,
    /// No path is within the cost limit. A more expensive path may exist.
    #[error("no way is within the cost limit")]
    OverLimit,
    /// The limit is negative or NaN, or a term's extra cost is not from 0 to 1000.
    #[error("the question has a cost that is out of range")]
    BadCost,
    /// A walker has gone all the way round a wall, or one-way steps keep it going in circles. A path may still exist.
    #[error("the walker has come round without meeting the goal")]
    CameRound,
    /// A walker has reached its limit on steps. A path may still exist.
    #[error("the walker's steps ran out")]
    OutOfSteps,
    /// A path that you supplied has a step that cannot be taken, or your own walker chose a direction that is not an exit.
    #[error("a step cannot be taken")]
    IllegalStep,
}

/// The outcome of one search.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
#[must_use]
pub struct Solution {
    /// The solver that ran.
    pub algorithm: Algorithm,
    /// Why the search failed, or `None` if it succeeded.
    pub failure: Option<NoPath>,
    /// Every tile from the start to the goal, both included. Empty if the search failed, unless the query asked for the closest
    /// tile.
    pub path: Vec<Pos>,
    /// The index of the target that the path leads to. Zero for a walker.
    pub target: usize,
    /// What walking the path costs. The start tile is free.
    pub cost: f64,
    /// How many tiles the solver visited, whether or not it succeeded. When [`Algorithm::Auto`] sweeps whole blocks, this is
    /// the number of tile visits that would have taken the same time.
    pub visited: u64,
    /// From a walker: every tile that it stood on, in order.
    pub walk: Vec<Pos>,
    /// From a flood fill: every reachable tile with the fewest steps needed to reach it, nearest first.
    pub depths: Vec<(Pos, u32)>,
}

impl Solution {
    /// Whether a goal was reached.
    pub fn solved(&self) -> bool {
        self.failure.is_none()
    }

    /// Whether the path ends short of the goal, on the closest tile that can be reached.
    pub fn is_partial(&self) -> bool {
        !self.solved() && !self.path.is_empty()
    }

    /// A solution with no path yet.
    pub(crate) fn new(algorithm: Algorithm, failure: Option<NoPath>, visited: u64) -> Self {
        Self {
            algorithm,
            failure,
            path: Vec::new(),
            target: 0,
            cost: 0.0,
            visited,
            walk: Vec::new(),
            depths: Vec::new(),
        }
    }
}
