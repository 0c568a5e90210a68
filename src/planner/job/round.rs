//! Searching from each tile that an agent could head for, and keeping the best route.

use smallvec::SmallVec;

use crate::grid::{Cost, Node, cost_from_f64};
use crate::planner::origin::{Location, Start};
use crate::planner::sharing::{SharedSearches, Soundness};
use crate::planner::survey::Survey;
use crate::planner::{Fields, Method, Query, Request, RouteSearch, Targets, Terrain};
use crate::search::Found;
use crate::search::{
    Filter, NoPath, Searcher, Watch, bring_forward, step_after_diagonals, step_along,
};
use crate::world::{NavError, Place, World};

/// Reading a path off a shared search is about four times as quick as visiting its tiles.
const STEPS_PER_UNIT: u64 = 4;

/// What a job reads.
#[derive(Clone, Copy)]
pub(in crate::planner) struct Inputs<'a> {
    pub world: &'a World,
    pub fields: &'a Fields,
    pub shared: &'a SharedSearches,
    pub targets: &'a Targets,
}

/// The memory that a worker lends to each of its jobs.
#[derive(Debug, Default)]
pub(in crate::planner) struct Scratch {
    pub(super) searcher: Searcher,
    pub(super) survey: Survey,
    /// The terms that hold on the agent's own map.
    filter: Filter,
}

/// What a round searches for.
#[derive(Clone, Copy)]
pub(super) struct Question<'a> {
    pub inputs: Inputs<'a>,
    pub terrain: Terrain<'a>,
    pub request: &'a Request,
    pub query: &'a Query,
    /// Whether `query` is the request's own query.
    pub is_own: bool,
    /// Whether the query only leads back to a path.
    pub is_rejoining: bool,
}

/// A route from one of the starts.
#[derive(Debug)]
pub(super) struct Candidate {
    pub start: Start,
    pub found: Found,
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
pub(super) struct Round {
    /// The starts that are still to be tried, last first.
    starts: SmallVec<[Start; 2]>,
    search: Option<(Start, RouteSearch)>,
    best: Option<Candidate>,
    failure: Option<NavError>,
    /// The tile for which the agent was heading when the round began.
    pub tile_ahead: Option<Node>,
    /// The lowest soundness among the paths that this round has read from shared searches.
    pub soundness: Soundness,
}

impl Round {
    pub fn new(
        question: Question,
        location: Location,
        scratch: &mut Scratch,
    ) -> Result<Self, NavError> {
        let (Question { request, query, .. }, graph) = (question, question.terrain.graph);
        let filter = &mut scratch.filter;
        filter.reset(graph.grid(), query.terms_on(graph.map), None)?;
        let mut starts = request.origin.starts(graph, location);
        let tile_ahead = starts.last().map(|start| start.node);
        // Skip another start that the terms affect. The search from the agent's own tile takes those terms into account.
        starts.retain(|it| {
            it.node == location.node || !it.escape.is_empty() || !filter.is_marked(it.node)
        });
        if let Method::Given(path) = &query.method {
            // A start that comes much later on the path would be cheaper, and skip a loop of it.
            let steps = |start: &Start| path.steps_to(graph.place(start.node), request.progress);
            let least = starts.iter().filter_map(steps).min().unwrap_or(0);
            starts.retain(|start| steps(start).is_none_or(|it| it <= least + 1));
        }
        if matches!(
            query.method,
            Method::Walker | Method::Field { flee: true, .. }
        ) {
            // There are no costs to compare, so the agent continues in its current direction.
            starts.drain(..starts.len() - 1);
        } else if request.to_beat.is_none() {
            // Try the tile behind first. Its path usually leads over the tile ahead, which makes a second search unnecessary.
            starts.reverse();
        }
        Ok(Self {
            starts,
            search: None,
            best: None,
            failure: None,
            tile_ahead,
            soundness: Soundness::Cheapest,
        })
    }

    /// The search that is paused.
    pub fn search(&self) -> Option<&RouteSearch> {
        self.search.as_ref().map(|(_, search)| search)
    }

    /// Continues the round. Returns `None` if `budget` runs out. The final result is the best route, no route if there is no
    /// shortcut, or the error from the first start.
    pub fn resume(
        &mut self,
        question: Question,
        Scratch {
            searcher, filter, ..
        }: &mut Scratch,
        budget: &mut u64,
        watch: &mut impl Watch,
    ) -> Option<Result<Option<Candidate>, NavError>> {
        loop {
            let (start, found) = if let Some((_, search)) = &mut self.search {
                let found =
                    search.resume(question.terrain, question.query, searcher, budget, watch);
                let found = found.transpose()?;
                (self.search.take()?.0, found)
            } else if let Some(start) = self.starts.pop() {
                let Some(found) = self.begin(question, &start, budget) else {
                    continue;
                };
                (start, found)
            } else {
                let reason = self.failure.unwrap_or(NoPath::Unreachable.into());
                return Some(self.best.take().ok_or(reason).map(Some));
            };
            match found {
                Ok(found) if self.is_no_shortcut(question, &start, &found) => {
                    return Some(Ok(None));
                }
                Ok(found) => self.weigh(question, Candidate { start, found }, filter),
                Err(reason) => _ = self.failure.get_or_insert(reason),
            }
        }
    }

    /// Returns the route from a start if it needs no search. Otherwise begins a search, unless this start cannot give the best
    /// route.
    fn begin(
        &mut self,
        question: Question,
        start: &Start,
        budget: &mut u64,
    ) -> Option<Result<Found, NavError>> {
        let Question {
            inputs,
            request,
            query,
            ..
        } = question;
        let (world, graph) = (inputs.world, question.terrain.graph);
        let place = graph.place(start.node);
        let (terrain, cell) = (question.terrain, graph.vertex(start.node));
        Some(match query.method {
            Method::Walker => Ok(Found::on_one_map(graph.map, vec![place.tile], 0)),
            Method::Given(ref path) => path.rest(terrain, cell, request.progress, query),
            Method::Field { field, flee, whole } => {
                inputs.fields.get(field, world).and_then(|field| {
                    let steps = if whole { usize::MAX } else { 1 };
                    let places =
                        field.path_so_far(terrain, place, flee, query.goal.limit, steps)?;
                    let link_cost = |from: Place, to: Place| {
                        (from.map != to.map)
                            .then(|| terrain.link(from, to))
                            .flatten()
                    };
                    let price =
                        |from, to| Some(link_cost(from, to).map_or(0, |it| it.cost.units()));
                    let mut found = Found::over(places, price).ok_or(NoPath::NoGoal)?;
                    // Starts are compared by their whole remaining cost, so the first leg's cost is adjusted to make the route
                    // add up to that.
                    let left = if flee {
                        0.0
                    } else {
                        field.rough_distance(place)?
                    };
                    found.legs[0].cost = cost_from_f64(left).saturating_sub(found.cost());
                    Ok(found)
                })
            }
            Method::Search(_) => {
                if question.is_own
                    && let Some((found, soundness)) = inputs.shared.path(terrain, request, cell)
                {
                    *budget = budget.saturating_sub(found.len() as u64 / STEPS_PER_UNIT);
                    self.soundness = self.soundness.max(soundness);
                    return Some(Ok(found));
                }
                let search = RouteSearch::new(place);
                let can_win = |best: &Candidate| {
                    let least = (!query.may_leave(terrain))
                        .then(|| query.lower_bound(graph, start.node, &query.goal.targets));
                    (false, start.lead + least.flatten().unwrap_or(0)) < best.rank()
                };
                if self.best.as_ref().is_none_or(can_win) {
                    self.search = Some((start.clone(), search));
                }
                return None;
            }
        })
    }

    fn is_first(&self, question: Question) -> bool {
        self.best.is_none() && self.failure.is_none() && !question.is_rejoining
    }

    /// Whether a search for a shortcut can stop. Its first start lies on the present route, so that start's cost decides.
    fn is_no_shortcut(&self, question: Question, start: &Start, found: &Found) -> bool {
        let is_comparable =
            self.is_first(question) && !question.query.smooth && found.shortfall.is_none();
        is_comparable
            && question
                .request
                .to_beat
                .is_some_and(|it| start.lead + found.cost() >= it)
    }

    /// Keeps a route if it is the best so far.
    fn weigh(&mut self, question: Question, mut candidate: Candidate, filter: &mut Filter) {
        let (grid, origin) = (question.terrain.graph.grid(), question.request.origin);
        let tiles = &mut candidate.found.legs[0].tiles;
        if question.query.is_exact() {
            filter.start = candidate.start.node;
            // An agent that constantly gets new orders only takes the first steps of each path. So those steps should go
            // straight on, or else through a side of the tile, which also suits the next path. A smoothed path has no such
            // steps.
            let side = || (!question.query.smooth).then(|| step_after_diagonals(grid, tiles))?;
            if let Some(ahead) = step_along(grid, tiles, origin.facing).or_else(side) {
                bring_forward(grid, filter, tiles, ahead);
            }
            if self.is_first(question) && !question.query.smooth {
                let onward = origin.instead_of_turning_back(grid, tiles);
                self.starts
                    .extend(onward.filter(|it| !filter.is_marked(it.node)));
            }
        }
        // If a cheapest path leads over another start, a search from that start cannot beat the rest of this path.
        self.starts
            .retain(|other| tiles.get(1) != Some(&grid.shape().pos(other.node)));
        if let Some(best) = &self.best {
            let is_as_close =
                candidate.found.shortfall.is_none() || candidate.found.end() == best.found.end();
            if !is_as_close || candidate.rank() >= best.rank() {
                return;
            }
            // If the route is also a cheapest path from the other start, it is shown as starting there.
            if let Some(step) = grid.edge(best.start.node, candidate.start.node)
                && step.dir.is_some()
                && best.start.escape.is_empty()
                && step.cost + candidate.found.cost() <= best.found.cost()
            {
                let first = &mut candidate.found.legs[0];
                first.tiles.insert(0, grid.shape().pos(step.from));
                first.cost += step.cost;
            }
        }
        self.best = Some(candidate);
    }
}
