//! Agents that are told one step at a time, and have no whole path.

use std::fmt;
use std::sync::Arc;

use bevy::prelude::*;

use super::Destination;
use super::destination::Aim;
use super::state::JourneyItem;
use crate::grid::{Grid, Pos, Shape};
use crate::plugin::NavError;
use crate::plugin::field::Fields;
use crate::plugin::map::{Live, Zones, pos_of, tile_of};
use crate::search::walk::{Stride, Walk, Walker};
use crate::search::{Algorithm, Goal, NoPath};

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
pub(super) enum Guide {
    /// With the map's layout and size, since a walker's memory is no good on any other.
    Walker(Box<(Walk, Shape)>),
    Field {
        field: Entity,
        flee: bool,
        limit: Option<f32>,
    },
}

impl Guide {
    pub fn field(destination: &Destination) -> Option<Self> {
        let Aim::Field { field, flee } = destination.aim else {
            return None;
        };
        let limit = destination.goal.limit;
        Some(Self::Field { field, flee, limit })
    }

    /// `None` for an agent that searches for whole paths.
    pub fn walker(
        algorithm: Algorithm,
        own: Option<&NavWalker>,
        grid: &Grid,
        start: Pos,
        goal: &Goal,
    ) -> Result<Option<Self>, NoPath> {
        let walk = match own {
            Some(own) => Some(Walk::new(own.0(), grid, start, &goal.tiles(grid)?)),
            None if algorithm.is_walker() => Walk::by(algorithm, grid, start, &goal.tiles(grid)?),
            None => None,
        };
        Ok(walk
            .transpose()?
            .map(|walk| Self::Walker(Box::new((walk, *grid.shape())))))
    }

    pub fn suits(&self, grid: &Grid) -> bool {
        matches!(self, Self::Walker(walker) if walker.1 == *grid.shape())
    }

    pub fn next(&mut self, map: Live, here: Pos, fields: &Fields, budget: &mut u64) -> Onward {
        match *self {
            Self::Field { field, flee, limit } => {
                match fields.step(field, map, here, flee, limit) {
                    Ok(Some(to)) => Onward::Step(to),
                    Ok(None) => Onward::Arrived,
                    Err(NavError::FieldNotReady) => Onward::Wait,
                    Err(reason) => Onward::Failed(reason),
                }
            }
            Self::Walker(_) if *budget == 0 => Onward::Wait,
            Self::Walker(ref mut walker) => {
                walker.0.relocate(here);
                match walker.0.step(map.grid(), budget, &mut ()) {
                    Stride::Moved(to) => Onward::Step(to),
                    Stride::Thinking => Onward::Wait,
                    Stride::Solved => Onward::Arrived,
                    Stride::Failed(reason) => Onward::Failed(reason.into()),
                }
            }
        }
    }
}

/// What comes after the end of an agent's path.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Onward {
    Step(Pos),
    /// Nothing yet.
    Wait,
    Arrived,
    Failed(NavError),
}

impl JourneyItem<'_, '_> {
    /// For an agent that is moving and has reached the end of its path. If there is a step, it
    /// becomes the path.
    pub fn onward(&mut self, map: Live, fields: &Fields, budget: &mut u64) -> Onward {
        let (Some(guide), Some(here)) = (&mut self.state.guide, self.path.goal()) else {
            return (self.path.shortfall())
                .map_or(Onward::Arrived, |reason| Onward::Failed(reason.into()));
        };
        let onward = guide.next(map, pos_of(here), fields, budget);
        if let Onward::Step(to) = onward {
            let cost = map.grid().step_cost(pos_of(here), to).unwrap_or_default();
            self.path.set_step(here, tile_of(to), cost);
            self.state.adopt(Zones::default());
        }
        onward
    }
}
