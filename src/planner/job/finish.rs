//! Making what a job has found into a route, from wherever its agent has walked to meanwhile.

use super::{Candidate, Job};
use crate::grid::{Pos, cost_from_f32};
use crate::planner::origin::Location;
use crate::planner::route_search::Found;
use crate::planner::{Fields, Method, Outcome, Query, Request, Route};
use crate::search::{Algorithm, Goal, NoPath};
use crate::world::{GraphView, NavError, World};

/// An agent that has left the path rejoins it this many tiles on, and further if it has strayed far.
const REJOIN_AFTER: usize = 32;

impl Job {
    /// Makes the best that was found into a route. `None` if the agent must first rejoin it.
    pub(super) fn finish(
        &mut self,
        world: &World,
        fields: &Fields,
        graph: GraphView,
        location: Location,
    ) -> Result<Option<Outcome>, NavError> {
        let (failure, rejoining) = (self.failure.take(), self.rejoining.take());
        self.starts = None;
        let Some(Candidate { start, mut found }) = self.best.take() else {
            // With no way back to the path, the whole question is asked from here.
            return rejoining
                .map(|_| None)
                .ok_or(failure.unwrap_or(NoPath::Unreachable.into()));
        };
        let is_priced = start.escape.is_empty()
            && rejoining.is_none()
            && !self.has_met_edits
            && matches!(self.request.query.method, Method::Search(_));
        found.sections[0].tiles.splice(..0, start.escape);
        if let Some((_, mut rest)) = rejoining {
            let last = found.sections.len() - 1;
            let mut lead = found.sections.swap_remove(last).tiles;
            lead.pop();
            rest.sections[0].tiles.splice(..0, lead);
            rest.sections.insert_many(0, found.sections);
            found = rest;
        }
        let shape = graph.shape();
        let tiles = &found.sections[0].tiles;
        let joins_at = tiles
            .iter()
            .position(|&tile| location.touches(shape.node_inside(tile)));
        // A step that the agent has begun since the search did may be as good as the way back.
        let ahead = self
            .request
            .origin
            .starts(graph, location)
            .pop()
            .filter(|ahead| ahead.escape.is_empty());
        let untried = ahead
            .map(|ahead| ahead.node)
            .filter(|&ahead| self.tile_ahead.is_some_and(|was| was != ahead));
        let turns_back = |at: usize| {
            untried.is_some_and(|ahead| {
                !tiles[at..]
                    .iter()
                    .take(2)
                    .any(|&tile| tile == shape.pos(ahead))
            })
        };
        let Some(joins_at) = joins_at.filter(|&at| self.has_retried || !turns_back(at)) else {
            self.has_retried |= joins_at.is_some();
            self.rejoin(graph, shape.pos(location.node), found);
            return Ok(None);
        };
        let Request {
            origin,
            profile,
            query,
            ..
        } = &self.request;
        let (mut route, stride) = Route::new(
            (world, graph, profile),
            (*origin, location),
            query.clone(),
            found,
            joins_at,
            is_priced,
        )?;
        route.may_improve = (self.has_rejoined || self.may_improve) && query.is_exact();
        if let Method::Field { field, .. } = query.method {
            route.field_revision = Some(fields.get(field, world)?.revision);
        }
        Ok(Some(Outcome::Found(Box::new(route), stride)))
    }

    /// Sets the job to find a way from `here` onto `found`, or to start over if that is as quick.
    fn rejoin(&mut self, graph: GraphView, here: Pos, mut found: Found) {
        let (shape, tiles) = (graph.shape(), &mut found.sections[0].tiles);
        let strayed = shape
            .layout()
            .length_squared(shape.shortest_line(here, tiles[0]))
            .isqrt() as usize;
        let meets_at = REJOIN_AFTER + 4 * strayed;
        self.has_rejoined = meets_at < tiles.len();
        if self.has_rejoined {
            tiles.drain(..meets_at);
            let terms = self.request.query.terms_on(graph.map).for_passing_through();
            let query = Query {
                map: graph.map,
                goal: Goal {
                    terms,
                    ..Goal::any_of([tiles[0]])
                },
                has_choice: false,
                owners: Vec::new(),
                anchor: None,
                smooth: false,
                method: Method::Search(Algorithm::Auto),
            };
            self.rejoining = Some((query, found));
        } else {
            // The cost to beat was counted from where the agent was.
            self.request.to_beat = self.request.to_beat.map(|_| cost_from_f32(f32::INFINITY));
        }
    }
}
