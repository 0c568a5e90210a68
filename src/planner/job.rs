//! Answering one request, for an agent that may walk on while its search is paused.
//!
//! An agent between two tiles can go on or turn back, so there is a search from each, unless the
//! first rules the second out. If the agent has left the path by the time that is found, a short
//! search joins the two, and the route is marked as one that may be bettered. So is one whose
//! search has met edits, and it is cut short where those have broken it.

mod finish;
mod starts;

use smallvec::SmallVec;

use super::origin::Start;
use super::route_search::Found;
use super::sharing::{SharedSearches, Soundness};
use super::{Fields, Method, Outcome, Query, Request, Route, RouteSearch};
use crate::grid::{Cost, Node};
use crate::search::{Filter, NoPath, Searcher, Watch};
use crate::world::{Change, Cursor, Effect, NavError, Place, World};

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
    has_passed_over_door: bool,
    is_second_try: bool,
    /// The question with the doors that cannot be trusted blocked, once a route has led through one.
    round_doors: Option<Query>,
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
            has_passed_over_door: false,
            is_second_try: false,
            round_doors: None,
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
        // A search over several maps cannot tell which of its cells have been unloaded.
        let is_unloaded = |Place { map, tile }| {
            (world.graph(map, &request.profile)).is_ok_and(|it| !it.grid().contains(tile))
        };
        let ends_search = |change: &Change| {
            change.effect == Effect::Rebuilt || (may_leave_map && is_unloaded(change.place))
        };
        if changes.iter().filter(matters).any(ends_search) {
            return None;
        }
        self.has_met_edits |= changes.iter().any(|change| matters(&change));
        let Some((_, search)) = &mut self.search else {
            return Some(0);
        };
        let paused_on = search.paused_on();
        let is_searched = |change: &&Change| {
            let map = change.place.map;
            paused_on.is_none_or(|paused_on| paused_on == map)
                && (world.graph(map, &request.profile)).is_ok_and(|it| it.profile == change.profile)
        };
        // A search that has found a flapping door shut goes on round it. Otherwise every long one
        // would lead through it.
        let eased = (changes.iter())
            .filter(|change| change.effect == Effect::Cheaper)
            .filter(is_searched)
            .map(|change| change.place)
            .filter(|&place| {
                let flaps = !self.is_second_try && world.log.may_shut_within(place, f64::INFINITY);
                self.has_passed_over_door |= flaps;
                !flaps
            });
        let Some(map) = paused_on else {
            return Some(search.absorb(world, &request.profile, eased));
        };
        let graph = world.graph(map, &request.profile).ok()?;
        self.has_met_edits |= scratch.searcher.is_stale(graph.navigator);
        let eased = eased.filter_map(|place| graph.shape().node(place.tile));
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
            Outcome::Found(route, _) if let Some(query) = self.query_round_doors(world, &route) => {
                *self = Self {
                    round_doors: Some(query),
                    has_passed_over_door: true,
                    is_outdated: self.is_outdated,
                    ..Self::new(self.request.clone(), world)
                };
                return None;
            }
            Outcome::Found(mut route, stride) => {
                route.may_improve |= self.round_doors.is_some() && self.request.query.is_exact();
                if self.has_met_edits {
                    route.verify(world, self.request.origin.map, &self.request.profile);
                }
                route.is_spoilt |= self.is_outdated;
                route.leads_on &= !self.is_outdated;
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

    /// For a first try that leads through a door which flickers, or which its agent distrusts: the
    /// question that goes round. The door would shut, and the agent would ask again, maybe for ever.
    fn query_round_doors(&self, world: &World, route: &Route) -> Option<Query> {
        let Request {
            origin,
            profile,
            query,
            to_beat,
            ..
        } = &self.request;
        let is_first_try = self.round_doors.is_none() && !self.is_second_try && to_beat.is_none();
        let applies =
            is_first_try && query.map == origin.map && matches!(query.method, Method::Search(_));
        let graph = world.graph(origin.map, profile).ok().filter(|_| applies)?;
        let shape = graph.shape();
        let distrusted = &self.request.distrusted_doors;
        let tiles =
            || (world.log.flickering(graph.map, graph.profile)).chain(distrusted.iter().copied());
        let is_entered = |tile| shape.node(tile).is_some_and(|node| route.path.enters(node));
        tiles().any(is_entered).then(|| {
            let mut query = Query::clone(query);
            query.goal.terms = query.goal.terms.blocked(tiles());
            query.goal.or_closest = false;
            query
        })
    }

    /// Whether edits may have made it fail though there was a way at every moment.
    fn may_be_wrong(&self, reason: NavError) -> bool {
        self.has_passed_over_door || (self.has_met_edits && reason == NoPath::OverLimit.into())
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
                let shared = (self.rejoining.is_none() && self.round_doors.is_none())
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
        let rejoining = self.rejoining.as_ref().map(|(query, _)| query);
        (rejoining.or(self.round_doors.as_ref())).unwrap_or(&self.request.query)
    }
}
