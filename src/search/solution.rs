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
}

/// The outcome of one search.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
#[must_use]
pub struct Solution {
    /// The solver that ran.
    pub algorithm: Algorithm,
    /// Why it did not solve, or `None` if it did.
    pub failure: Option<NoPath>,
    /// Every tile from the start to the goal, both included. Empty if unsolved.
    pub path: Vec<Pos>,
    /// What walking the path costs. The start tile is free.
    pub cost: f64,
    /// How many tiles the solver visited, whether or not it solved.
    pub visited: u64,
}

impl Solution {
    /// Whether a goal was reached.
    pub fn solved(&self) -> bool {
        self.failure.is_none()
    }

    pub(crate) fn failed(algorithm: Algorithm, failure: NoPath, visited: u64) -> Self {
        Self {
            algorithm,
            failure: Some(failure),
            path: Vec::new(),
            cost: 0.0,
            visited,
        }
    }
}
