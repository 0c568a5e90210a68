//! One shared search for many agents that wait for a route to the same goal.
//!
//! Once the agents' own searches would cost more than a flow field, a field is grown backwards from the goal until it has
//! reached them all. Each agent then reads its path from the field. The field is not repaired after edits. After an edit, an
//! agent walks its path as far as the path is still valid, and looks for a cheaper path when there is time.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::{Method, Query, Request};
use crate::grid::{Pos, Revision, Vertex, cost_from_f32};
use crate::search::Found;
use crate::search::{Algorithm, Atlas, Goal, LinkedField, Near};
use crate::world::{Place, ProfileId, Terrain, World};

/// Each field takes over 4 bytes a tile while it lasts.
const MAX_FIELDS: usize = 4;

/// With more goals than this in one backlog, the count starts afresh.
const MAX_DEMANDS: usize = 1 << 14;

/// How much work a field does between checks of which starts it has reached.
const GROWTH: u64 = 512;

/// About what a search over linked maps takes for each step of its route.
const WORK_PER_LINKED_STEP: u64 = 4;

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
    starts: Vec<Vertex>,
}

#[derive(Debug)]
struct SharedSearch {
    query: Arc<Query>,
    /// The index of the search's graph on the goal's map, and the id of that graph on all maps.
    profile: usize,
    profile_id: ProfileId<'static>,
    field: LinkedField,
    /// The state of the maps when the search began.
    numbering: (Revision, Option<Revision>),
    revision: Revision,
    /// The starts that the field may not have reached yet.
    starts: Vec<Vertex>,
    /// The ticket of the newest request that this search serves.
    last_ticket: u64,
}

#[derive(Debug, Default)]
pub(super) struct SharedSearches {
    searches: Vec<SharedSearch>,
    /// Keyed by the map's generation, the profile and the first target.
    demands: FxHashMap<(Revision, usize, Option<Pos>), Demand>,
}

impl SharedSearch {
    /// `terrain` is the terrain of the goal's map.
    fn is_for(&self, terrain: Terrain, query: &Query) -> bool {
        let (own, goal) = (&self.query.goal, &query.goal);
        // Two profiles that share their graph on one map may not do so on the next.
        let is_same_profile = self.profile == terrain.graph.profile
            && (!terrain.is_linked() || self.profile_id == *terrain.profile);
        self.numbering == terrain.numbering()
            && is_same_profile
            && (self.query.map, own.near, &own.targets) == (query.map, goal.near, &goal.targets)
    }
}

/// The terrain of a shared search, if its field has the cells that the maps have now.
fn terrain_of<'a>(
    world: &'a World,
    query: &Query,
    profile: &'a ProfileId<'a>,
    numbering: (Revision, Option<Revision>),
) -> Option<Terrain<'a>> {
    let terrain = Terrain {
        world,
        graph: world.graph(query.map, profile).ok()?,
        profile,
    };
    (terrain.numbering() == numbering).then_some(terrain)
}

/// Whether a field gives what a question asks for, from a start on the terrain's map.
pub(super) fn can_share(terrain: Terrain, request: &Request) -> bool {
    let query = &request.query;
    query.method == Method::Search(Algorithm::Auto)
        && request.to_beat.is_none()
        && query.among.is_none()
        && query.others.is_empty()
        && query.goal.terms.is_empty()
        && query.terms_elsewhere.is_empty()
        && terrain.may_lead_to(query.map)
}

/// Whether the regions allow a route. For an unreachable start, a field would flood everything it can reach before it gave up.
fn may_succeed(terrain: Terrain, start: Vertex, query: &Query) -> bool {
    if !terrain.is_linked() {
        return query
            .lower_bound(terrain.graph, start.node, &query.goal.targets)
            .is_some();
    }
    let mut ends = query.goal.targets.iter().filter_map(|&tile| {
        terrain.vertex(Place {
            map: query.map,
            tile,
        })
    });
    query.goal.near != Near::On || ends.any(|end| terrain.may_reach(start, end))
}

impl SharedSearches {
    /// Counts a request that has to wait in line.
    pub fn note(&mut self, world: &World, request: &Request) {
        if let Ok(terrain) = request.terrain(world)
            && can_share(terrain, request)
            && !request.is_in_group
            && let Some(start) = terrain
                .graph
                .shape()
                .node_under(request.origin.point)
                .map(|it| terrain.graph.vertex(it))
            && terrain.is_open(start)
            && may_succeed(terrain, start, &request.query)
            && let Ok(terrain) = terrain.on(request.query.map)
        {
            self.add(terrain, request, start);
        }
    }

    /// `terrain` is the terrain of the goal's map.
    fn add(&mut self, terrain: Terrain, request: &Request, start: Vertex) {
        let (Request { query, ticket, .. }, Terrain { world, graph, .. }) = (request, terrain);
        let is_current =
            |it: &&mut SharedSearch| it.is_for(terrain, query) && it.revision == terrain.revision();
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
        demand.work += request.setup_work(world)
            + steps
                * if terrain.is_linked() {
                    WORK_PER_LINKED_STEP
                } else {
                    graph.navigator.work_per_step()
                };
        demand.most_steps = demand.most_steps.max(steps);
        demand.starts.push(start);
        let cells = if terrain.is_linked() {
            world.linked_maps().len()
        } else {
            1
        } * graph.shape().len();
        let field_work =
            (graph.navigator).work_for_field((2 * demand.most_steps + 1).pow(2).min(cells as u64));
        if demand.work > field_work + GROWTH && self.searches.len() < MAX_FIELDS {
            let goal = Goal {
                near: query.goal.near,
                ..Goal::any_of(query.goal.targets.iter().copied())
            };
            self.searches.push(SharedSearch {
                query: query.clone(),
                profile: graph.profile,
                profile_id: request.profile.clone(),
                field: LinkedField::new(&terrain, graph.map, goal),
                numbering: terrain.numbering(),
                revision: terrain.revision(),
                starts: std::mem::take(demand).starts,
                last_ticket: *ticket,
            });
        }
    }

    /// Drops the searches whose requests have all left the queue. `first_ticket` is the first ticket that is still queued, if
    /// any.
    pub fn retire(&mut self, world: &World, first_ticket: Option<u64>) {
        self.searches.retain(|it| {
            first_ticket.is_some_and(|first| first <= it.last_ticket)
                && terrain_of(world, &it.query, &it.profile_id, it.numbering).is_some()
        });
        if first_ticket.is_none() {
            self.demands = FxHashMap::default();
        }
    }

    /// Grows the fields that have yet to reach a start, oldest first. Returns the work done.
    pub fn grow(&mut self, world: &World, budget: u64) -> u64 {
        let mut work = 0;
        for SharedSearch {
            query,
            profile_id,
            numbering,
            field,
            starts,
            ..
        } in &mut self.searches
        {
            let Some(terrain) = terrain_of(world, query, profile_id, *numbering) else {
                continue;
            };
            while work < budget && !starts.is_empty() {
                work += field.update(&terrain, GROWTH.min(budget - work));
                while starts
                    .pop_if(|start| field.over(&terrain).has_settled(*start))
                    .is_some()
                {}
            }
        }
        work
    }

    /// Whether a field has come as far as a request's agent.
    pub fn has_reached(&self, world: &World, request: &Request) -> bool {
        let search = || {
            let terrain = request.terrain(world).ok()?;
            self.find(
                terrain,
                request,
                terrain
                    .graph
                    .vertex(terrain.graph.shape().node_under(request.origin.point)?),
            )
        };
        !self.searches.is_empty() && search().is_some()
    }

    fn find(&self, terrain: Terrain, request: &Request, start: Vertex) -> Option<&SharedSearch> {
        if self.searches.is_empty() || !can_share(terrain, request) {
            return None;
        }
        let terrain = terrain.on(request.query.map).ok()?;
        self.searches.iter().rev().find(|it| {
            // An agent that asks again because its path is broken must not be given that path again.
            let is_fresh = it.revision == terrain.revision() || request.ticket <= it.last_ticket;
            is_fresh
                && it.is_for(terrain, &request.query)
                && it.field.over(&terrain).has_settled(start)
        })
    }

    /// A route for a request from `start`, if a field has come that far.
    pub fn path(
        &self,
        terrain: Terrain,
        request: &Request,
        start: Vertex,
    ) -> Option<(Found, Soundness)> {
        let goal = &request.query.goal;
        let search = self.find(terrain, request, start)?;
        let traced = search.field.over(&terrain).trace(start)?;
        let soundness = if search.revision == terrain.revision() {
            Soundness::Cheapest
        } else if traced.is_intact && goal.near != Near::Beside {
            Soundness::Legal
        } else {
            Soundness::Unchecked
        };
        let is_within = |limit| traced.is_intact && traced.cost <= cost_from_f32(limit);
        let is_affordable = goal.limit.is_none_or(is_within);
        is_affordable.then_some((
            Found {
                target: traced.target,
                ..Found::new(traced.legs)
            },
            soundness,
        ))
    }
}
