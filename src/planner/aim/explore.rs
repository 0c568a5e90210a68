//! Exploring: go to the nearest tile under the fog, and then to the next nearest.

use super::{Next, Pursuit, Tracking};
use crate::planner::{Among, Asker, Options, Query, Route, User};
use crate::search::NoPath::{GoalBlocked, NoGoal, Unreachable};
use crate::world::{NavError, Place};

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Explore;

impl Explore {
    /// Whether an order explores only its own map. The tiles named in its terms would be meaningless on another map.
    pub fn keeps_to_map(options: &Options) -> bool {
        options.map.is_some() || !options.goal.terms.is_empty()
    }
}

impl Pursuit for Explore {
    fn targets(&self, options: &Options, asker: Asker) -> Result<Query, NavError> {
        let terrain = asker.terrain().on(asker.graph_of(options.map)?.map)?;
        let maps = terrain.graphs().take(if Self::keeps_to_map(options) {
            1
        } else {
            usize::MAX
        });
        let query =
            Query::join(maps.map(|it| Ok(options.query(it.map, &terrain.on(it.map)?.frontier()))))?;
        (!query.goal.targets.is_empty())
            .then_some(query)
            .ok_or(NavError::AllExplored)
    }

    fn among(&self, _: &Options) -> Option<Among> {
        Some(Among::Fog)
    }

    fn user(&self) -> User {
        User::Explorer
    }

    fn tracking(&self) -> Tracking {
        Tracking::Survey
    }

    /// The agent heads for another tile once it has seen the tile that it was bound for.
    fn has_expired(&mut self, route: Option<&Route>, asker: Asker) -> bool {
        let is_seen =
            |end: Place| (asker.graph_of(Some(end.map))).is_ok_and(|it| !it.is_in_fog(end.tile));
        route.is_some_and(|it| it.shortfall.is_none() && is_seen(it.end))
    }

    fn finish(&mut self, _: bool) -> Next {
        Next::Question
    }

    fn recover(&mut self, reason: NavError) -> Result<(), NavError> {
        match reason {
            NavError::NoPath(Unreachable | NoGoal | GoalBlocked) => Err(NavError::AllExplored),
            other => Err(other),
        }
    }
}
