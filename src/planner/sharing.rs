//! One search for the many who wait for a way to one goal.
//!
//! Once their own searches would come to more, a field is grown backwards from the goal until it
//! has reached them all, and each reads its path off that. The field is not told of edits. After one, an
//! agent walks its path as far as that holds, and looks for a cheaper one when there is time.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::route_search::Found;
use super::{Method, Query, Request};
use crate::grid::{Node, Pages, Pos, Revision, cost_from_f32};
use crate::search::{Algorithm, Field, Goal, Near};
use crate::world::{GraphView, ProfileId, World};

/// Each field takes over 4 bytes a tile while it lasts.
const MAX_FIELDS: usize = 4;

/// With more goals than this in one backlog, the count starts afresh.
const MAX_DEMANDS: usize = 1 << 14;

/// How much work a field does between checks of which starts it has reached.
const GROWTH: u64 = 512;

/// What is known of a path, given the edits since its field was begun.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Soundness {
    Cheapest,
    Legal,
    Unchecked,
}

/// What the agents that wait for one goal would spend on searches of their own.
#[derive(Debug, Default)]
struct Demand {
    work: u64,
    most_steps: u64,
    starts: Vec<Node>,
}

#[derive(Debug)]
struct SharedSearch {
    query: Arc<Query>,
    profile: usize,
    profile_id: ProfileId<'static>,
    field: Field,
    /// The states of the map and of its grid when it began.
    generation: Revision,
    revision: Revision,
    pages: Option<Arc<Pages>>,
    /// The starts that it may have yet to reach.
    starts: Vec<Node>,
    /// The ticket of the newest request that it serves.
    last_ticket: u64,
}

#[derive(Debug, Default)]
pub(super) struct SharedSearches {
    searches: Vec<SharedSearch>,
    /// By the map's generation, the profile and the first target.
    demands: FxHashMap<(Revision, usize, Option<Pos>), Demand>,
}

impl SharedSearch {
    fn is_for(&self, graph: GraphView, query: &Query) -> bool {
        let (own, goal) = (&self.query.goal, &query.goal);
        self.fits(graph)
            && self.profile == graph.profile
            && (own.near, &own.targets) == (goal.near, &goal.targets)
    }

    fn graph<'a>(&self, world: &'a World) -> Option<GraphView<'a>> {
        let graph = world.graph(self.query.map, &self.profile_id);
        graph.ok().filter(|&it| self.fits(it))
    }

    /// Whether its field has the cells that a graph has now.
    fn fits(&self, graph: GraphView) -> bool {
        self.generation == graph.generation && self.pages.as_ref() == graph.shape().pages()
    }
}

/// Whether a field gives what a question asks for, from a start on `graph`.
pub(super) fn can_share(world: &World, graph: GraphView, request: &Request) -> bool {
    let query = &request.query;
    query.method == Method::Search(Algorithm::Auto)
        && request.to_beat.is_none()
        && query.among.is_none()
        && query.map == graph.map
        && query.goal.terms.is_empty()
        && world.exits(graph.map, &request.profile).next().is_none()
}

impl SharedSearches {
    /// Counts a request that has to wait in line.
    pub fn note(&mut self, world: &World, request: &Request) {
        if let Ok(graph) = world.graph(request.origin.map, &request.profile)
            && can_share(world, graph, request)
            && !request.is_in_group
            && let Some(start) = graph.shape().node_under(request.origin.point)
            && graph.grid().cell(start).is_open()
            // A field would flood all that it can before it gave such a start up.
            && (request.query.lower_bound(graph, start, &request.query.goal.targets)).is_some()
        {
            self.add(world, graph, request, start);
        }
    }

    fn add(&mut self, world: &World, graph: GraphView, request: &Request, start: Node) {
        let Request { query, ticket, .. } = request;
        let is_current = |it: &&mut SharedSearch| {
            it.is_for(graph, query) && it.revision == graph.grid().revision()
        };
        if let Some(search) = self.searches.iter_mut().find(is_current) {
            search.starts.push(start);
            search.last_ticket = *ticket;
            return;
        }
        if self.demands.len() > MAX_DEMANDS {
            self.demands.clear();
        }
        let key = (
            graph.generation,
            graph.profile,
            query.goal.targets.first().copied(),
        );
        let demand = self.demands.entry(key).or_default();
        let steps = request.least_steps(world);
        demand.work += request.setup_work(world) + steps * graph.navigator.work_per_step();
        demand.most_steps = demand.most_steps.max(steps);
        demand.starts.push(start);
        let area = (2 * demand.most_steps + 1).pow(2);
        let field_work = (graph.navigator).work_for_field(area.min(graph.shape().len() as u64));
        if demand.work > field_work + GROWTH && self.searches.len() < MAX_FIELDS {
            let goal = Goal {
                near: query.goal.near,
                ..Goal::any_of(query.goal.targets.iter().copied())
            };
            self.searches.push(SharedSearch {
                query: query.clone(),
                profile: graph.profile,
                profile_id: request.profile.clone(),
                field: Field::new(graph.grid(), goal),
                generation: graph.generation,
                revision: graph.grid().revision(),
                pages: graph.shape().pages().cloned(),
                starts: std::mem::take(demand).starts,
                last_ticket: *ticket,
            });
        }
    }

    /// Drops the searches whose requests have all been taken up. `first_ticket` is the first that is
    /// still in line, if any is.
    pub fn retire(&mut self, world: &World, first_ticket: Option<u64>) {
        self.searches.retain(|search| {
            first_ticket.is_some_and(|first| first <= search.last_ticket)
                && search.graph(world).is_some()
        });
        if first_ticket.is_none() {
            self.demands = FxHashMap::default();
        }
    }

    /// Grows the fields that have yet to reach a start, oldest first. Returns the work done.
    pub fn grow(&mut self, world: &World, budget: u64) -> u64 {
        let mut work = 0;
        for search in &mut self.searches {
            let Some(graph) = search.graph(world) else {
                continue;
            };
            let SharedSearch { field, starts, .. } = search;
            while work < budget && !starts.is_empty() {
                work += field.update(graph.grid(), GROWTH.min(budget - work));
                while starts
                    .pop_if(|start| field.has_settled(graph.grid(), *start))
                    .is_some()
                {}
            }
        }
        work
    }

    /// Whether a field has come as far as a request's agent.
    pub fn has_reached(&self, world: &World, request: &Request) -> bool {
        let search = || {
            let graph = world.graph(request.origin.map, &request.profile).ok()?;
            self.find(
                world,
                graph,
                request,
                graph.shape().node_under(request.origin.point)?,
            )
        };
        !self.searches.is_empty() && search().is_some()
    }

    fn find(
        &self,
        world: &World,
        graph: GraphView,
        request: &Request,
        start: Node,
    ) -> Option<&SharedSearch> {
        let search = self.searches.iter().rev().find(|it| {
            // An agent that asks again because its path is broken must not be given that path again.
            let is_fresh =
                it.revision == graph.grid().revision() || request.ticket <= it.last_ticket;
            is_fresh
                && it.is_for(graph, &request.query)
                && it.field.has_settled(graph.grid(), start)
        });
        can_share(world, graph, request).then_some(search?)
    }

    /// A path for a request from `start`, if a field has come that far.
    pub fn path(
        &self,
        world: &World,
        graph: GraphView,
        request: &Request,
        start: Node,
    ) -> Option<(Found, Soundness)> {
        let goal = &request.query.goal;
        let search = self.find(world, graph, request, start)?;
        let traced = search.field.trace(graph.grid(), start)?;
        let soundness = if search.revision == graph.grid().revision() {
            Soundness::Cheapest
        } else if traced.is_intact && goal.near != Near::Beside {
            Soundness::Legal
        } else {
            Soundness::Unchecked
        };
        let is_within = |limit| traced.is_intact && traced.cost <= cost_from_f32(limit);
        let is_affordable = goal.limit.is_none_or(is_within);
        let found = Found {
            target: traced.target,
            ..Found::on_one_map(graph.map, traced.tiles, traced.cost)
        };
        is_affordable.then_some((found, soundness))
    }
}
