//! The nearest tile under the fog, and then the next.

use super::{Next, Pursuit, Tracking};
use crate::planner::{Among, Asker, Options, Query, Route, User};
use crate::search::NoPath::{GoalBlocked, NoGoal, Unreachable};
use crate::world::{NavError, Place};

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Explore;

impl Pursuit for Explore {
    fn targets(&self, options: &Options, asker: Asker) -> Result<Query, NavError> {
        let graph = asker.graph_of(options.map)?;
        let frontier = asker.world.frontier(graph, asker.profile);
        if frontier.is_empty() {
            return Err(NavError::AllExplored);
        }
        Ok(options.query(graph.map, &frontier))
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
