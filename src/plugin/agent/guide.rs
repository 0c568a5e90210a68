//! Agents that are told one step at a time, and have no whole path.

use std::fmt;
use std::sync::Arc;

use bevy::prelude::*;

use super::NavPath;
use super::state::JourneyItem;
use crate::grid::{Grid, Pos};
use crate::plugin::NavError;
use crate::plugin::map::{Live, pos_of, tile_of};
use crate::search::walk::{Stride, Walk, Walker};
use crate::search::{Algorithm, NoPath};

/// Steers an agent by a [`Walker`] of your own, whatever its [`NavAlgorithm`](crate::NavAlgorithm).
#[derive(Component, Clone)]
#[component(immutable)]
pub struct NavWalker(Arc<dyn Fn() -> Box<dyn Walker> + Send + Sync>);

impl NavWalker {
    /// Each new [`Destination`](crate::Destination) starts from a fresh copy of `walker`.
    pub fn new(walker: impl Walker + Clone) -> Self {
        Self(Arc::new(move || Box::new(walker.clone())))
    }
}

impl fmt::Debug for NavWalker {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("NavWalker")
    }
}

/// What tells an agent its next step.
#[derive(Debug)]
pub(super) struct Guide {
    walk: Walk,
    /// The map's layout and size, since a walker's memory is no good on any other.
    shape: crate::grid::Shape,
}

impl Guide {
    /// `None` for an agent that searches for whole paths.
    pub fn new(
        algorithm: Algorithm,
        own: Option<&NavWalker>,
        grid: &Grid,
        start: Pos,
        goals: &[Pos],
    ) -> Option<Result<Self, NoPath>> {
        let walk = match own {
            Some(own) => Walk::new(own.0(), grid, start, goals),
            None => Walk::by(algorithm, grid, start, goals)?,
        };
        let shape = *grid.shape();
        Some(walk.map(|walk| Self { walk, shape }))
    }

    pub fn suits(&self, grid: &Grid) -> bool {
        self.shape == *grid.shape()
    }
}

/// What comes after the end of an agent's path.
pub(super) enum Onward {
    /// The path has been replaced by one more step.
    Step,
    /// Nothing yet.
    Wait,
    Arrived,
    Failed(NavError),
}

impl JourneyItem<'_, '_> {
    /// For an agent that is moving and has reached the end of its path.
    pub fn onward(&mut self, map: Live, budget: &mut u64) -> Onward {
        let (Some(guide), Some(here)) = (&mut self.state.guide, self.path.goal()) else {
            return Onward::Arrived;
        };
        if *budget == 0 {
            return Onward::Wait;
        }
        guide.walk.relocate(pos_of(here));
        match guide.walk.step(map.grid(), budget, &mut ()) {
            Stride::Moved(to) => {
                let cost = map.grid().step_cost(pos_of(here), to).unwrap_or_default();
                *self.path = NavPath::of(vec![here, tile_of(to)], cost);
                self.state.adopt(&self.path);
                self.state.reported = 1;
                Onward::Step
            }
            Stride::Thinking => Onward::Wait,
            Stride::Solved => Onward::Arrived,
            Stride::Failed(reason) => Onward::Failed(reason.into()),
        }
    }
}
