//! Answering one request, for an agent that may walk on while its search is paused.
//!
//! If the targets are too many to list, `narrowing` first picks the nearest. The job then runs a `round` of searches, one from
//! each tile that the agent could head for. If the agent has left the path by the time the path is found, `rejoining` runs a
//! short search that leads back to it. A rejoined route is marked as open to improvement. A route is also marked if the map was
//! edited during its search, and it is cut short where the edits have broken it.

mod narrowing;
mod rejoining;
mod round;

use std::sync::Arc;

use narrowing::Narrowing;
use rejoining::Rejoining;
pub(super) use round::{Inputs, Scratch};
use round::{Question, Round};
use rustc_hash::FxHashSet;

use super::sharing::Soundness;
use super::{Among, Method, Outcome, Query, Request, Way};
use crate::grid::{cost_from_f32, cost_to_f64};
use crate::search::{Atlas, NoPath, Watch};
use crate::world::{Change, Cursor, Effect, NavError, Place, World};

/// The work of tracing a route over one link within a map, and of making and showing the path after it. That reads the links
/// of several cells, which are seldom in the cache.
const WORK_PER_LINK: u64 = 24;

/// The one policy for searching again. A job only ever moves down this list, so it always ends.
#[derive(Debug)]
enum Attempt {
    First,
    /// The first route led over tiles that keep opening and closing, or into standing bodies. This query blocks those tiles.
    Avoiding(Box<Query>),
    /// There was no way round those tiles, or edits may have made the search fail. The result of this attempt is final.
    Last,
}

#[derive(Debug)]
pub(super) struct Job {
    pub request: Request,
    /// Whether the agent has made a different request since the job began.
    pub is_outdated: bool,
    attempt: Attempt,
    /// How far the job has read the change log, and how far its result can still be trusted after those changes.
    read: Cursor,
    soundness: Soundness,
    /// Whether the map was edited. Unlike `soundness`, this also counts edits during a survey that could not open a new way.
    has_seen_edits: bool,
    narrowing: Narrowing,
    /// `None` until the searches from the agent's present position have begun.
    round: Option<Round>,
    rejoining: Rejoining,
}

impl Job {
    pub fn new(request: Request, world: &World) -> Self {
        Self {
            request,
            is_outdated: false,
            attempt: Attempt::First,
            read: world.log.head(),
            soundness: Soundness::Cheapest,
            has_seen_edits: false,
            narrowing: Narrowing::default(),
            round: None,
            rejoining: Rejoining::default(),
        }
    }

    /// Drops everything that the job has found, and searches from the start.
    pub fn restart(&mut self, world: &World) {
        self.read = world.log.head();
        self.soundness = Soundness::Cheapest;
        self.has_seen_edits = false;
        self.narrowing = Narrowing::default();
        self.round = None;
        self.rejoining = Rejoining::default();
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
        if !is_alike {
            return None;
        }
        let own = world.graph(old.origin.map, &old.profile).ok()?;
        self.request.origin = request.origin;
        let terrain = request.terrain(world).ok()?;
        let is_surveying = matches!(self.narrowing, Narrowing::Surveying);
        let may_leave_map = self.request.query.may_leave(terrain);
        let is_reachable = |change: &Change| {
            change.effect == Effect::Rebuilt
                || terrain.may_lead_to(change.place.map)
                || change.place.map == self.request.query.map
        };
        let matters = |change: &&Change| {
            change.concerns(own.map, own.profile) || (may_leave_map && is_reachable(change))
        };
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
        let is_edited = changes.iter().any(|change| matters(&change));
        self.has_seen_edits |= is_edited;
        if is_surveying {
            scratch.survey.catch_up(&terrain);
            // No route has been begun, so the route that follows is sound. But the survey may miss a way that has opened.
            if changes.iter().filter(matters).any(|it| it.may_join) {
                self.soundness = Soundness::Unchecked;
            }
        } else if is_edited {
            self.soundness = Soundness::Unchecked;
        }
        let Some(search) = self.round.as_ref().and_then(Round::search) else {
            return Some(0);
        };
        let is_eased = |it: &&Change| {
            it.effect == Effect::Cheaper
                && terrain
                    .graph_of(it.place.map)
                    .is_ok_and(|graph| graph.profile == it.profile)
        };
        let eased = changes
            .iter()
            .filter(is_eased)
            .filter_map(|it| terrain.vertex(it.place));
        let (work, is_stale) = search.absorb(terrain, &mut scratch.searcher, eased);
        if is_stale {
            self.soundness = Soundness::Unchecked;
        }
        Some(work)
    }

    /// The work of writing out the job's route.
    pub fn overhead(&self, outcome: &Outcome) -> u64 {
        let query = &self.request.query;
        let Outcome::Found(way) = outcome else {
            return 0;
        };
        let steps = (way.path.steps() + way.route.steps_beyond()) as u64;
        let writing = match query.method {
            // Smoothing goes over each tile several times.
            _ if query.smooth => 8 * steps,
            Method::Field { .. } => 2 * steps,
            _ => steps / 16,
        };
        writing
            + WORK_PER_LINK
                * way
                    .route
                    .beyond
                    .iter()
                    .filter(|it| !it.link.leaves_map())
                    .count() as u64
            + if self.soundness == Soundness::Unchecked {
                steps
            } else {
                0
            }
    }

    /// Continues the job, and subtracts the work from `budget`. Returns `None` if the budget runs out first.
    pub fn resume(
        &mut self,
        inputs: Inputs,
        scratch: &mut Scratch,
        budget: &mut u64,
        watch: &mut impl Watch,
    ) -> Option<Outcome> {
        let world = inputs.world;
        let outcome = (self.search(inputs, scratch, budget, watch))
            .unwrap_or_else(|reason| Some(Outcome::Failed(reason)))?;
        let is_shortcut = self.request.to_beat.is_some();
        let has_met_edits = self.soundness == Soundness::Unchecked;
        let falls_short = match &outcome {
            Outcome::Found(way) => way.route.shortfall.is_some(),
            other => matches!(other, Outcome::Failed(_)),
        };
        // An edit has cut off the target that the survey reached. Another target may still be reachable.
        if falls_short && self.has_seen_edits && self.narrowing.has_reached_target() {
            return Some(Outcome::Unsure(None));
        }
        self.attempt = match (outcome, &self.attempt) {
            (Outcome::Found(way), Attempt::First) if self.is_doubtful(world, &way) => {
                if is_shortcut {
                    return Some(Outcome::Unsure(None));
                }
                let query = self.query_round_doubts(world, &way);
                let elsewhere = query.terms_elsewhere.iter().map(|it| it.1.len());
                let blocked = query.goal.terms.len() + elsewhere.sum::<usize>();
                *budget = budget.saturating_sub(blocked as u64);
                Attempt::Avoiding(Box::new(query))
            }
            (Outcome::Found(way), _) => return Some(Outcome::Found(self.checked(world, way))),
            // The tiles on the fog's edge have turned out to be walls.
            (Outcome::Failed(_), _) if has_met_edits && self.is_narrowed_to_fog() => {
                return Some(Outcome::Unsure(None));
            }
            _ if self.is_outdated => return Some(Outcome::Unsure(None)),
            (Outcome::Failed(_), Attempt::Avoiding(_)) => Attempt::Last,
            (Outcome::Failed(NavError::NoPath(NoPath::OverLimit)), Attempt::First)
                if has_met_edits =>
            {
                Attempt::Last
            }
            (Outcome::Failed(reason), _) if has_met_edits => {
                return Some(Outcome::Unsure(Some(reason)));
            }
            (Outcome::NoBetter, _) if has_met_edits => return Some(Outcome::Unsure(None)),
            (sure, _) => return Some(sure),
        };
        self.restart(world);
        None
    }

    fn is_narrowed_to_fog(&self) -> bool {
        let has_target = |it: &Arc<Query>| !it.goal.targets.is_empty();
        self.request.query.among == Some(Among::Fog)
            && self.narrowing.query().is_some_and(has_target)
    }

    /// Marks a way that may be improved, and cuts it short where edits have broken it.
    fn checked(&self, world: &World, mut way: Box<Way>) -> Box<Way> {
        let (Way { path, route, .. }, request) = (&mut *way, &self.request);
        // The map does not show standing bodies, so a shortcut would lead back into them.
        let goes_round =
            matches!(self.attempt, Attempt::Avoiding(_)) && request.obstructions.is_empty();
        route.may_improve =
            (goes_round || self.soundness == Soundness::Legal) && request.query.is_exact();
        if let (Soundness::Unchecked, Ok(terrain)) = (self.soundness, request.terrain(world)) {
            route.verify(path, terrain);
        }
        if self.is_outdated {
            route.stop_before_unsafe_links();
            route.is_spoilt = true;
        }
        way
    }

    /// Whether a way leads into standing bodies, or over a tile that is expected to close before a wary agent has crossed it.
    /// The agent would only be turned back and ask again, perhaps for ever.
    fn is_doubtful(&self, world: &World, way: &Way) -> bool {
        let request = &self.request;
        let is_searched = matches!(request.query.method, Method::Search(_));
        if !is_searched || (request.wary_at.is_none() && request.obstructions.is_empty()) {
            return false;
        }
        let beyond = way
            .route
            .beyond
            .iter()
            .rev()
            .map(|it| (it.link.to.map, it.cost, &it.path));
        let mut cost = 0;
        let mut paths = std::iter::once((request.origin.map, 0, &way.path)).chain(beyond);
        paths.any(|(map, link_cost, path)| {
            let Ok(graph) = world.graph(map, &request.profile) else {
                return false;
            };
            let landing = (link_cost > 0).then_some((path.at, link_cost));
            let steps = path
                .edges(graph.grid())
                .flatten()
                .map(|it| (it.to, it.cost));
            landing.into_iter().chain(steps).any(|(node, step_cost)| {
                cost += step_cost;
                // The step under way, and the step off the tile, take time too.
                let (place, steps) = (graph.place(node), cost_to_f64(cost) as f32 + 2.0);
                let closes = |speed| {
                    world
                        .log
                        .flapping
                        .closes_within(place, graph.profile, steps / speed)
                };
                request.wary_at.is_some_and(closes)
                    || (map == request.origin.map
                        && request.obstructions.binary_search(&place.tile).is_ok())
            })
        })
    }

    /// The request's query with extra tiles blocked: the standing bodies, and the tiles that are expected to close again on the
    /// maps that `way` crosses.
    fn query_round_doubts(&self, world: &World, way: &Way) -> Query {
        let (request, mut query) = (&self.request, Query::clone(&self.request.query));
        query.block(request.origin.map, request.obstructions.clone());
        if request.wary_at.is_some() {
            let beyond = way.route.beyond.iter().map(|it| it.link.to.map);
            for map in FxHashSet::from_iter(beyond.chain([request.origin.map])) {
                if let Ok(graph) = world.graph(map, &request.profile) {
                    query.block(map, world.log.flapping.doubted_doors(map, graph.profile));
                }
            }
        }
        query.goal.or_closest = false;
        query
    }

    /// Runs rounds of searches until a round gives a way that the agent is still on.
    fn search(
        &mut self,
        inputs: Inputs,
        scratch: &mut Scratch,
        budget: &mut u64,
        watch: &mut impl Watch,
    ) -> Result<Option<Outcome>, NavError> {
        loop {
            let (request, terrain) = (&self.request, self.request.terrain(inputs.world)?);
            let detour = match &self.attempt {
                Attempt::Avoiding(query) => Some(&**query),
                _ => None,
            };
            let asked = detour.unwrap_or(&request.query);
            if !self
                .narrowing
                .resume((request, asked), inputs, scratch, budget)?
            {
                return Ok(None);
            }
            let narrowed = self.narrowing.query();
            let location =
                (request.origin.locate(terrain.graph.grid())).ok_or(NoPath::StartOffMap)?;
            let detour = narrowed.map(|it| &**it).or(detour);
            let rejoining = self.rejoining.query();
            let question = Question {
                inputs,
                terrain,
                request,
                query: rejoining.or(detour).unwrap_or(&request.query),
                is_own: rejoining.or(detour).is_none(),
                is_rejoining: rejoining.is_some(),
            };
            let round = match &mut self.round {
                Some(round) => round,
                none => none.insert(Round::new(question, location, scratch)?),
            };
            let Some(best) = round.resume(question, scratch, budget, watch) else {
                return Ok(None);
            };
            self.soundness = self.soundness.max(round.soundness);
            let tile_ahead = round.tile_ahead;
            self.round = None;
            let best = match best {
                Ok(Some(best)) => best,
                Ok(None) => return Ok(Some(Outcome::NoBetter)),
                // There is no way back to the path, so search for the whole query from here.
                Err(_) if self.rejoining.give_up() => continue,
                Err(reason) => return Err(reason),
            };
            let is_priced = best.start.escape.is_empty()
                && self.soundness == Soundness::Cheapest
                && matches!(request.query.method, Method::Search(_));
            let here = (request.origin, location);
            if let Some((found, joins_at)) = self.rejoining.join(
                best,
                terrain.graph,
                here,
                tile_ahead,
                detour.unwrap_or(&request.query),
            ) {
                // Smoothing must keep off the tiles that the search has gone round.
                let part = |query: &Query| query.part_on(found.end().map).map(Arc::new);
                let whole = narrowed.unwrap_or(&request.query);
                let asked = if whole.others.is_empty() {
                    None
                } else {
                    part(whole)
                }
                .unwrap_or_else(|| whole.clone());
                let laid_for = detour.and_then(part).unwrap_or_else(|| asked.clone());
                let mut way = Way::new(terrain, here, laid_for, found, joins_at, is_priced)?;
                way.route.query = asked;
                if let Method::Field { field, .. } = request.query.method {
                    way.route.field_revision =
                        Some(inputs.fields.get(field, inputs.world)?.revision);
                }
                return Ok(Some(Outcome::Found(Box::new(way))));
            }
            if self.rejoining.query().is_some() {
                self.soundness = self.soundness.max(Soundness::Legal);
            } else if let Some(to_beat) = &mut self.request.to_beat {
                // The cost to beat was counted from where the agent was.
                *to_beat = cost_from_f32(f32::INFINITY);
            }
            if *budget == 0 {
                return Ok(None);
            }
        }
    }
}
