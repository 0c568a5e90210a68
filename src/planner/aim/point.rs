//! A world position, which may be an agent's place in a group.

use glam::Vec2;

use super::{Next, Pursuit};
use crate::grid::Pos;
use crate::planner::lookup::tile_at;
use crate::planner::{Asker, Options, Query};
use crate::search::Near;
use crate::world::NavError;

/// An agent leaves its group's route when this many steps of it are left, so that it need not stop for its own.
/// Any later, and the group has begun to close up on that route's end, and some are kept off their places.
const RALLY_STEPS: usize = 8;

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Point {
    pub position: Vec2,
    /// The position that a whole group is sent to, and how many steps from there each agent heads for its
    /// own. Until then they all ask the same question, and so can share a search.
    pub rally: Option<(Vec2, u32)>,
}

impl Pursuit for Point {
    fn targets(&self, options: &Options, asker: Asker) -> Result<Query, NavError> {
        let graph = asker.graph_of(options.map)?;
        let position = self.rally.map_or(self.position, |it| it.0);
        let mut query = options.query(graph.map, &[tile_at(graph, position, options)?]);
        if let Some((_, reach)) = self.rally {
            query.goal.near = Near::Within(reach);
        }
        Ok(query)
    }

    fn point(&self) -> Option<Vec2> {
        self.rally.is_none().then_some(self.position)
    }

    fn enter(&mut self, _: Pos, steps_left: Option<usize>) -> bool {
        steps_left.is_some_and(|it| it <= RALLY_STEPS) && self.rally.take().is_some()
    }

    fn finish(&mut self, _: bool) -> Next {
        self.rally.take().map_or(Next::Stop, |_| Next::Question)
    }
}
