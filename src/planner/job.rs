//! Answering one request, for an agent that may walk on while its search is paused.
//!
//! An agent between two tiles can go on or turn back, so there is a search from each, unless the
//! first rules the second out. If the agent has left the path by the time that is found, a short
//! search joins the two, and the route is marked as one that may be bettered. So is one whose
//! search has met edits, and it is cut short where those have broken it.

use smallvec::SmallVec;

use super::heading::keep_heading;
use super::origin::{Location, Start};
use super::route_search::Found;
use super::sharing::{SharedSearches, Soundness};
use super::{Fields, Method, Outcome, Query, Request, Route, RouteSearch};
use crate::grid::{Cost, Node, Pos, cost_from_f32, cost_from_f64};
use crate::search::{Algorithm, Filter, Goal, NoPath, Searcher, Watch};
use crate::world::{Change, Cursor, Effect, GraphView, NavError, World};

/// An agent that has left the path rejoins it this many tiles on, and further if it has strayed far.
const REJOIN_AFTER: usize = 32;

/// How many steps of a path are read off a shared search for one unit of work.
const STEPS_PER_UNIT: u64 = 4;

/// What a job reads.
#[derive(Clone, Copy)]
pub(super) struct Inputs<'a> {
    pub world: &'a World,
    pub fields: &'a Fields,
    pub shared: &'a SharedSearches,
}

/// The memory that a worker lends to each of its jobs.
#[derive(Debug, Default)]
pub(super) struct Scratch {
    searcher: Searcher,
    /// The terms that hold on the agent's own map.
    filter: Filter,
}

/// A route from one of the starts.
#[derive(Debug)]
struct Candidate {
    start: Start,
    found: Found,
}

impl Candidate {
    /// Lower is better.
    fn rank(&self) -> (bool, Cost) {
        (
            self.found.shortfall.is_some(),
            self.start.lead + self.found.cost(),
        )
    }
}

#[derive(Debug)]
pub(super) struct Job {
    pub request: Request,
    /// The changes that it has seen.
    read: Cursor,
    /// The starts that are still to be tried, last first. `None` before the job has begun.
    starts: Option<SmallVec<[Start; 2]>>,
    search: Option<(Start, RouteSearch)>,
    best: Option<Candidate>,
    failure: Option<NavError>,
    /// For an agent that has left the path: the question that leads back, and the route from there.
    rejoining: Option<(Query, Found)>,
    has_rejoined: bool,
    /// Whether it has read a path off a shared search that edits may have left behind.
    may_improve: bool,
    /// The tile for which the agent was heading when the search began, and whether the job has already
    /// searched again because that had changed.
    tile_ahead: Option<Node>,
    has_retried: bool,
    /// Whether a map has changed while it was paused, and whether its agent has asked something else.
    has_met_edits: bool,
    pub is_outdated: bool,
    /// Whether it has passed over a door that keeps flapping, and whether it is a second try, which
    /// passes over none.
    has_shunned: bool,
    is_second_try: bool,
}

impl Job {
    pub fn new(request: Request, world: &World) -> Self {
        Self {
            request,
            read: world.log.head(),
            starts: None,
            search: None,
            best: None,
            failure: None,
            rejoining: None,
            has_rejoined: false,
            may_improve: false,
            tile_ahead: None,
            has_retried: false,
            has_met_edits: false,
            is_outdated: false,
            has_shunned: false,
            is_second_try: false,
        }
    }

    /// Takes in the agent's new position and the edits. Returns the work done, or `None` if the job
    /// must start over.
    pub fn catch_up(
        &mut self,
        request: &Request,
        world: &World,
        scratch: &mut Scratch,
    ) -> Option<u64> {
        let changes = (world.log).since(std::mem::replace(&mut self.read, world.log.head()));
        let old = &self.request;
        let is_alike = (old.origin.map, &old.profile) == (request.origin.map, &request.profile)
            && old.to_beat.is_some() == request.to_beat.is_some();
        let own = world
            .graph(old.origin.map, &old.profile)
            .ok()
            .filter(|_| is_alike)?;
        self.request.origin = request.origin;

        let search = self.search.as_ref().map(|(_, search)| search);
        let may_leave_map =
            search.is_some_and(RouteSearch::may_leave_map) || self.request.query.map != own.map;
        let matters = |change: &&Change| may_leave_map || change.concerns(own.map, own.profile);
        if changes
            .iter()
            .filter(matters)
            .any(|change| change.effect == Effect::Rebuilt)
        {
            return None;
        }
        self.has_met_edits |= changes.iter().any(|change| matters(&change));
        let Some(map) = search.and_then(|search| search.paused_on(self.query())) else {
            return Some(0);
        };
        let graph = world.graph(map, &request.profile).ok()?;
        self.has_met_edits |= scratch.searcher.is_stale(graph.navigator);
        // A search that has found a flapping door shut goes on round it. Otherwise every long one
        // would lead through it.
        let eased = (changes.iter())
            .filter(|change| {
                change.effect == Effect::Cheaper && change.concerns(map, graph.profile)
            })
            .filter(|change| {
                let shuns =
                    !self.is_second_try && world.log.may_shut_within(change.place, f64::INFINITY);
                self.has_shunned |= shuns;
                !shuns
            })
            .filter_map(|change| graph.shape().node(change.place.tile));
        Some(scratch.searcher.absorb(graph.navigator, eased))
    }

    /// The work of writing its route out.
    pub fn overhead(&self, outcome: &Outcome) -> u64 {
        let query = &self.request.query;
        let steps = match outcome {
            Outcome::Found(route, _) => (route.path.steps() + route.steps_beyond()) as u64,
            _ => 0,
        };
        let writing = match query.method {
            // Smoothing goes over each tile several times.
            _ if query.smooth => 8 * steps,
            Method::Field { .. } => 2 * steps,
            _ => steps / 16,
        };
        writing + if self.has_met_edits { steps } else { 0 }
    }

    /// Goes on, taking the work from `budget`. `None` if that runs out first.
    pub fn resume(
        &mut self,
        inputs: Inputs,
        scratch: &mut Scratch,
        budget: &mut u64,
        watch: &mut impl Watch,
    ) -> Option<Outcome> {
        let world = inputs.world;
        let outcome = (self.try_resume(inputs, scratch, budget, watch))
            .unwrap_or_else(|reason| Some(Outcome::Failed(reason)))?;
        Some(match outcome {
            Outcome::Found(mut route, stride) => {
                if self.has_met_edits {
                    route.verify(world, self.request.origin.map, &self.request.profile);
                }
                route.is_spoilt |= self.is_outdated;
                Outcome::Found(route, stride)
            }
            _ if self.is_outdated => Outcome::Unsure(None),
            Outcome::Failed(reason) if self.may_be_wrong(reason) && !self.is_second_try => {
                *self = Self {
                    is_second_try: true,
                    ..Self::new(self.request.clone(), world)
                };
                return None;
            }
            Outcome::Failed(reason) if self.has_met_edits => Outcome::Unsure(Some(reason)),
            Outcome::NoBetter if self.has_met_edits => Outcome::Unsure(None),
            sure => sure,
        })
    }

    /// Whether edits may have made it fail though there was a way at every moment.
    fn may_be_wrong(&self, reason: NavError) -> bool {
        self.has_shunned || (self.has_met_edits && reason == NoPath::OverLimit.into())
    }

    fn try_resume(
        &mut self,
        inputs: Inputs,
        scratch: &mut Scratch,
        budget: &mut u64,
        watch: &mut impl Watch,
    ) -> Result<Option<Outcome>, NavError> {
        let Inputs { world, fields, .. } = inputs;
        let (origin, profile) = (self.request.origin, self.request.profile.clone());
        let graph = world.placed(origin.map, &profile)?;
        let location = origin.locate(graph.grid()).ok_or(NoPath::StartOffMap)?;
        loop {
            if self.starts.is_none() {
                self.begin(graph, location, &mut scratch.filter)?;
            }
            if let Some((start, mut search)) = self.search.take() {
                let found = search.resume(
                    world,
                    &profile,
                    self.query(),
                    &mut scratch.searcher,
                    budget,
                    watch,
                );
                let Some(found) = found.transpose() else {
                    self.search = Some((start, search));
                    return Ok(None);
                };
                if !self.consider(graph, start, found, &mut scratch.filter) {
                    return Ok(Some(Outcome::NoBetter));
                }
            } else if let Some(start) = self.starts.as_mut().and_then(SmallVec::pop) {
                let shared = (self.rejoining.is_none())
                    .then(|| (inputs.shared).path(world, graph, &self.request, start.node));
                let Some((found, soundness)) = shared.flatten() else {
                    self.try_start(world, fields, graph, start, &mut scratch.filter);
                    continue;
                };
                let steps = found.sections[0].tiles.len() as u64;
                *budget = budget.saturating_sub(steps / STEPS_PER_UNIT);
                self.has_met_edits |= soundness == Soundness::Unchecked;
                self.may_improve |= soundness == Soundness::Legal;
                self.consider(graph, start, Ok(found), &mut scratch.filter);
            } else if let Some(outcome) = self.finish(world, fields, graph, location)? {
                return Ok(Some(outcome));
            } else if *budget == 0 {
                return Ok(None);
            }
        }
    }

    /// The question that is being searched for.
    fn query(&self) -> &Query {
        self.rejoining
            .as_ref()
            .map_or(&self.request.query, |(query, _)| query)
    }

    fn begin(
        &mut self,
        graph: GraphView,
        location: Location,
        filter: &mut Filter,
    ) -> Result<(), NavError> {
        let query = self.query();
        filter.reset(graph.grid(), query.terms_on(graph.map), None)?;
        let mut starts = self.request.origin.starts(graph, location);
        let tile_ahead = starts.last().map(|start| start.node);
        // The search from its own tile weighs the terms on the other.
        starts.retain(|start| {
            start.node == location.node || !start.escape.is_empty() || !filter.is_marked(start.node)
        });
        let is_blind = matches!(
            query.method,
            Method::Walker | Method::Field { flee: true, .. }
        );
        if is_blind {
            // With no costs to compare, the agent goes on the way that it is going.
            starts.drain(..starts.len() - 1);
        } else if self.request.to_beat.is_none() {
            // A path from the tile behind mostly leads over the tile ahead, which settles it.
            starts.reverse();
        }
        self.starts = Some(starts);
        self.tile_ahead = tile_ahead;
        Ok(())
    }

    fn try_start(
        &mut self,
        world: &World,
        fields: &Fields,
        graph: GraphView,
        start: Start,
        filter: &mut Filter,
    ) {
        let (query, place) = (self.query(), graph.place(start.node));
        let found = match query.method {
            Method::Walker => Ok(Found::on_one_map(graph.map, vec![place.tile], 0)),
            Method::Field { field, flee, whole } => fields.get(field, world).and_then(|field| {
                let tiles = field.path_so_far(
                    graph,
                    place.tile,
                    flee,
                    query.goal.limit,
                    if whole { usize::MAX } else { 1 },
                )?;
                let left = if flee {
                    0.0
                } else {
                    field.rough_distance(place.tile)?
                };
                Ok(Found::on_one_map(graph.map, tiles, cost_from_f64(left)))
            }),
            Method::Search(_) => {
                let search = RouteSearch::new(world, place, &self.request.profile, query);
                let least = || {
                    query
                        .lower_bound(graph, start.node, &query.goal.targets)
                        .filter(|_| !search.may_leave_map())
                        .unwrap_or(0)
                };
                let can_win = |best: &Candidate| (false, start.lead + least()) < best.rank();
                if self.best.as_ref().is_none_or(can_win) {
                    self.search = Some((start, search));
                }
                return;
            }
        };
        self.consider(graph, start, found, filter);
    }

    /// Weighs what was found from one start. Returns false if that shows that there is no shortcut.
    fn consider(
        &mut self,
        graph: GraphView,
        start: Start,
        found: Result<Found, NavError>,
        filter: &mut Filter,
    ) -> bool {
        let is_first = self.best.is_none() && self.failure.is_none() && !self.has_rejoined;
        let mut found = match found {
            Ok(found) => found,
            Err(reason) => {
                self.failure.get_or_insert(reason);
                return true;
            }
        };
        let to_beat = self
            .request
            .to_beat
            .filter(|_| is_first && !self.query().smooth && found.shortfall.is_none());
        if to_beat.is_some_and(|to_beat| start.lead + found.cost() >= to_beat) {
            return false;
        }
        let tiles = &mut found.sections[0].tiles;
        if self.query().is_exact() {
            filter.start = start.node;
            let origin = self.request.origin;
            keep_heading(graph.grid(), filter, tiles, origin.facing);
            let onward = origin.instead_of_turning_back(graph.grid(), tiles);
            let onward = onward.filter(|onward| {
                is_first && !filter.is_marked(onward.node) && !self.query().smooth
            });
            self.starts.get_or_insert_default().extend(onward);
        }
        if let Some(starts) = &mut self.starts {
            // No path from another start is cheaper than the rest of a cheapest path over it.
            starts.retain(|other| tiles.get(1) != Some(&graph.shape().pos(other.node)));
        }
        let mut candidate = Candidate { start, found };
        if let Some(best) = &self.best {
            let is_as_close =
                candidate.found.shortfall.is_none() || candidate.found.end() == best.found.end();
            if !is_as_close || candidate.rank() >= best.rank() {
                return true;
            }
            // If it is a cheapest path from the other start too, it is shown as starting there.
            let step = graph
                .grid()
                .edge(best.start.node, candidate.start.node)
                .filter(|step| step.dir.is_some());
            if let Some(step) = step.filter(|step| {
                best.start.escape.is_empty()
                    && step.cost + candidate.found.cost() <= best.found.cost()
            }) {
                let first = &mut candidate.found.sections[0];
                first.tiles.insert(0, graph.shape().pos(step.from));
                first.cost += step.cost;
            }
        }
        self.best = Some(candidate);
        true
    }

    /// Makes the best that was found into a route. `None` if the agent must first rejoin it.
    fn finish(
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
