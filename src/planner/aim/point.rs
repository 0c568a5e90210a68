//! A world position, which may be an agent's place in a group.

use glam::{Vec2, Vec3};

use super::{Next, Pursuit};
use crate::planner::lookup::tile_at;
use crate::planner::{Asker, Options, Query};
use crate::world::{NavError, Place, Projection};

/// An agent leaves its group's route this many steps before the edge of the formation, so that it can turn in good time.
const RALLY_STEPS: usize = 6;

/// A position as the game has given it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum WorldPoint {
    Flat(Vec2),
    Solid(Vec3),
}

impl WorldPoint {
    fn flatten(self, plane: Projection) -> Vec2 {
        match self {
            Self::Flat(point) => point,
            Self::Solid(point) => plane.flatten(point).truncate(),
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Point {
    pub position: WorldPoint,
    /// The middle of a group's formation, and the formation's radius in steps. Until the agents are near the formation they all
    /// ask for a route to its middle, so they stay together and can share a search.
    pub rally: Option<(Vec2, u32)>,
}

impl Pursuit for Point {
    fn targets(&self, options: &Options, asker: Asker) -> Result<Query, NavError> {
        let graph = asker.graph_of(options.map)?;
        let position = self
            .rally
            .map_or(self.position.flatten(graph.geometry.projection), |it| it.0);
        Ok(options.query(graph.map, &[tile_at(graph, position, options)?]))
    }

    fn point(&self, plane: Projection) -> Option<Vec2> {
        self.rally.is_none().then(|| self.position.flatten(plane))
    }

    fn enter(&mut self, _: Place, steps_left: Option<usize>) -> bool {
        let is_near = |&mut (_, reach): &mut (Vec2, u32)| {
            steps_left.is_some_and(|it| it <= reach as usize + RALLY_STEPS)
        };
        self.rally.take_if(is_near).is_some()
    }

    fn finish(&mut self, _: bool) -> Next {
        self.rally.take().map_or(Next::Stop, |_| Next::Question)
    }
}
