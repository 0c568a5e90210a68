//! Joining an agent to the route that was found for it, from wherever it has walked to meanwhile.

use super::round::Candidate;
use crate::grid::{Node, Pos};
use crate::planner::origin::Location;
use crate::planner::{Options, Origin, Query};
use crate::search::Found;
use crate::world::GraphView;

/// An agent that has left the path rejoins it this many tiles on, and further if it has strayed far.
/// That search is short, and the bend that it leaves is slight.
const REJOIN_AFTER: usize = 32;

#[derive(Debug, Default)]
pub(super) struct Rejoining {
    /// The query that leads back to the route, and the rest of the route from the meeting point.
    pending: Option<(Query, Found)>,
    /// Whether the job has searched again to save the agent from turning back. A job does this at most once.
    has_spared_turn: bool,
}

impl Rejoining {
    pub fn query(&self) -> Option<&Query> {
        self.pending.as_ref().map(|(query, _)| query)
    }

    /// Forgets the route. Returns false if there was none.
    pub fn give_up(&mut self) -> bool {
        self.pending.take().is_some()
    }

    /// The whole route, and the index of the first of its tiles that the agent touches. `None` if another round is needed. That
    /// round is for the new [`query`](Self::query) if there is one, and otherwise for the original query.
    pub fn join(
        &mut self,
        Candidate { start, mut found }: Candidate,
        graph: GraphView,
        (origin, location): (Origin, Location),
        was_ahead: Option<Node>,
        query: &Query,
    ) -> Option<(Found, usize)> {
        found.legs[0].tiles.splice(..0, start.escape);
        if let Some((_, mut rest)) = self.pending.take() {
            let mut lead = found.legs.pop()?.tiles;
            lead.pop();
            rest.legs[0].tiles.splice(..0, lead);
            rest.legs.insert_many(0, found.legs);
            found = rest;
        }
        let (shape, tiles) = (graph.shape(), &found.legs[0].tiles);
        if let Some(joins_at) = tiles
            .iter()
            .position(|&it| location.touches(shape.node_inside(it)))
        {
            // If the agent began a step after the search started, going on may be as cheap as turning back.
            let turns_back = origin.starts(graph, location).pop().is_some_and(|ahead| {
                ahead.escape.is_empty()
                    && was_ahead.is_some_and(|was| was != ahead.node)
                    && !tiles[joins_at..]
                        .iter()
                        .take(2)
                        .any(|&it| it == shape.pos(ahead.node))
            });
            if !turns_back || std::mem::replace(&mut self.has_spared_turn, true) {
                return Some((found, joins_at));
            }
        }
        self.lead_back(graph, shape.pos(location.node), found, query);
        None
    }

    /// Asks for a way from `here` onto `found`, unless starting over is as quick.
    fn lead_back(&mut self, graph: GraphView, here: Pos, mut found: Found, query: &Query) {
        let (shape, tiles) = (graph.shape(), &mut found.legs[0].tiles);
        let strayed = shape
            .layout()
            .length_squared(shape.shortest_line(here, tiles[0]));
        let meets_at = REJOIN_AFTER + 4 * strayed.isqrt() as usize;
        if meets_at < tiles.len() {
            tiles.drain(..meets_at);
            let mut back = Options::default().query(graph.map, &tiles[..1]);
            back.goal.terms = query.terms_on(graph.map).for_passing_through();
            self.pending = Some((back, found));
        }
    }
}
