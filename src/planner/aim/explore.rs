//! The nearest tile under the fog, and then the next.

use std::sync::Arc;

use super::{Next, Pursuit, Tracking};
use crate::planner::{Asker, Claims, Options, Query, Route, User};
use crate::search::NoPath::{GoalBlocked, NoGoal, Unreachable};
use crate::world::{GraphView, NavError, Place};

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Explore;

impl Pursuit for Explore {
    fn targets(&self, options: &Options, asker: Asker) -> Result<Query, NavError> {
        let graph = asker.graph_of(options.map)?;
        let mut query = options.query(graph.map, &graph.frontier());
        let exits = asker.world.exits(asker.graph.map, asker.profile);
        let landings = exits.filter(|it| it.to.map == graph.map && graph.is_in_fog(it.to.tile));
        query.goal.targets.extend(landings.map(|it| it.to.tile));
        (!query.goal.targets.is_empty())
            .then_some(query)
            .ok_or(NavError::AllExplored)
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

    fn revise(
        &self,
        query: &mut Arc<Query>,
        _: Option<&Claims>,
        graph: GraphView,
    ) -> Result<(), NavError> {
        if !query.goal.targets.iter().all(|&tile| graph.is_in_fog(tile)) {
            Arc::make_mut(query).goal.targets = graph.frontier().into();
        }
        Ok(())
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
