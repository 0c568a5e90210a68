//! Choosing the search for a route: the search of one map, or the search over all the linked maps.
//!
//! Jump points and corridors are far quicker than a sweep, so they are tried first for a goal on the start's own map. The
//! search over the linked maps then only has to beat that path, and the landmarks usually show at once that it cannot.

use super::{Method, Query, Terrain};
use crate::grid::Vertex;
use crate::search::{
    Algorithm, Atlas, Charted, Direction, Filter, Found, Goal, NoPath, Searcher, Watch,
};
use crate::world::{Id, NavError, Place};

/// A map with more link ends than this goes straight to the linked search. Ruling each of them out would take as long.
const MAX_LINK_ENDS: usize = 256;

/// The work of beginning a linked search, besides that of resolving its goal.
const WORK_TO_BEGIN: u64 = 8;

#[derive(Debug, Default)]
enum Stage {
    #[default]
    NotBegun,
    /// The searcher is looking for a path that stays on the start's map.
    OnOwnMap,
    /// The search over the linked maps is running. Holds the path on the start's own map, if there is one.
    Linked(Option<Found>),
    /// The searcher is looking for the path of this leg, with a solver that is not exact.
    Solving(Found, usize),
    Done(Found),
}

/// The search for one route. It can pause, and if a map changes during a pause, the resulting route must be checked.
#[derive(Debug)]
pub(crate) struct RouteSearch {
    start: Place,
    stage: Stage,
}

/// What a search reads. `terrain` is the terrain of the start's map.
#[derive(Clone, Copy)]
struct Context<'a> {
    terrain: Terrain<'a>,
    query: &'a Query,
    algorithm: Algorithm,
}

impl RouteSearch {
    pub fn new(start: Place) -> Self {
        Self {
            start,
            stage: Stage::NotBegun,
        }
    }

    /// Tells a paused search of the cells onto which a step or a link is new or cheaper. Returns the work done, and whether
    /// the indexes that it reads have changed.
    pub fn absorb(
        &self,
        terrain: Terrain,
        searcher: &mut Searcher,
        eased: impl Iterator<Item = Vertex>,
    ) -> (u64, bool) {
        let map = match &self.stage {
            Stage::OnOwnMap => self.start.map,
            Stage::Solving(found, nth) => found.legs[*nth].map,
            Stage::Linked(_) => return (searcher.linked.absorb(&terrain, eased), false),
            Stage::NotBegun | Stage::Done(_) => return (0, false),
        };
        let Ok(graph) = terrain.graph_of(map) else {
            return (0, true);
        };
        let is_stale = searcher.is_stale(graph.navigator);
        (
            searcher.absorb(
                graph.navigator,
                eased.filter(|it| it.map == map).map(|it| it.node),
            ),
            is_stale,
        )
    }

    /// Runs the search to its end.
    pub fn finish(
        mut self,
        terrain: Terrain,
        query: &Query,
        searcher: &mut Searcher,
    ) -> Result<Found, NavError> {
        loop {
            if let Some(found) =
                self.resume(terrain, query, searcher, &mut { u64::MAX }, &mut ())?
            {
                return Ok(found);
            }
        }
    }

    /// Continues the search, and subtracts the work from `budget`. Returns `None` if the budget runs out first. `watch` is told
    /// only about the start's map.
    pub fn resume(
        &mut self,
        terrain: Terrain,
        query: &Query,
        searcher: &mut Searcher,
        budget: &mut u64,
        watch: &mut impl Watch,
    ) -> Result<Option<Found>, NavError> {
        let Method::Search(algorithm) = query.method else {
            return Err(NavError::WrongField);
        };
        let cx = Context {
            terrain: terrain.on(self.start.map)?,
            query,
            algorithm,
        };
        loop {
            self.stage = match std::mem::take(&mut self.stage) {
                Stage::NotBegun => self.begin(cx, searcher, budget)?,
                Stage::OnOwnMap => match searcher.resume(cx.terrain.graph.navigator, budget, watch)
                {
                    Some(path) => self.leave_own_map(
                        cx,
                        Found::from_solution(self.start.map, path),
                        searcher,
                        budget,
                    )?,
                    None => return Ok(self.pause(Stage::OnOwnMap)),
                },
                Stage::Linked(own) => match (
                    searcher.linked.resume(&cx.terrain, query, budget, watch),
                    own,
                ) {
                    (Ok(None), own) => return Ok(self.pause(Stage::Linked(own))),
                    (Ok(Some(found)), _) => solve_from(cx, searcher, found, 0),
                    (Err(reason), own) => Stage::Done(own.ok_or(reason)?),
                },
                Stage::Solving(found, nth) => {
                    let navigator = cx.terrain.graph_of(found.legs[nth].map)?.navigator;
                    match searcher.resume(navigator, budget, &mut ()) {
                        Some(path) => take_leg(
                            cx,
                            searcher,
                            (found, nth),
                            Found::from_solution(Id::default(), path)?,
                        )?,
                        None => return Ok(self.pause(Stage::Solving(found, nth))),
                    }
                }
                Stage::Done(found) => return Ok(Some(found)),
            };
        }
    }

    fn pause(&mut self, stage: Stage) -> Option<Found> {
        self.stage = stage;
        None
    }

    fn begin(
        &self,
        cx: Context,
        searcher: &mut Searcher,
        budget: &mut u64,
    ) -> Result<Stage, NavError> {
        let Context {
            terrain,
            query,
            algorithm,
        } = cx;
        if !query.may_leave(terrain) {
            searcher.begin_seeking(algorithm, self.start.tile, &query.goal);
            return Ok(Stage::OnOwnMap);
        }
        let is_quicker = || {
            terrain.graph.navigator.has_long_moves() && terrain.link_end_count() <= MAX_LINK_ENDS
        };
        if query.map == self.start.map
            && query.others.is_empty()
            && (algorithm != Algorithm::Auto || is_quicker())
        {
            searcher.begin_seeking(
                algorithm,
                self.start.tile,
                &Goal {
                    or_closest: false,
                    ..query.goal.clone()
                },
            );
            return Ok(Stage::OnOwnMap);
        }
        self.begin_linked(cx, None, searcher, budget)
    }

    /// Decides what follows once the search of the start's own map has ended.
    fn leave_own_map(
        &self,
        cx: Context,
        own: Result<Found, NoPath>,
        searcher: &mut Searcher,
        budget: &mut u64,
    ) -> Result<Stage, NavError> {
        // Only a solver that finds cheapest paths gains from a detour over another map.
        let is_final = match &own {
            Ok(_) => !cx.algorithm.is_exact(),
            Err(_) => cx.algorithm.is_walker(),
        };
        if is_final || !cx.query.may_leave(cx.terrain) {
            return Ok(Stage::Done(own?));
        }
        self.begin_linked(cx, own.ok(), searcher, budget)
    }

    fn begin_linked(
        &self,
        cx: Context,
        own: Option<Found>,
        searcher: &mut Searcher,
        budget: &mut u64,
    ) -> Result<Stage, NavError> {
        let terrain = cx.terrain;
        let start = terrain.vertex(self.start).ok_or(NoPath::StartOffMap)?;
        let to_beat = own.as_ref().map(Found::cost);
        searcher.linked.begin(
            &terrain,
            (start, cx.query),
            cx.algorithm != Algorithm::Dijkstra,
            to_beat,
        )?;
        *budget = budget.saturating_sub(WORK_TO_BEGIN);
        let (Some(to_beat), count @ ..=MAX_LINK_ENDS) = (to_beat, terrain.link_end_count()) else {
            return Ok(Stage::Linked(own));
        };
        *budget = budget.saturating_sub(count as u64);
        let rest = searcher.linked.bound_from(&terrain);
        let may_help = |exit| {
            let links = terrain.links(start.with(exit), Direction::Outward);
            let onward = links.into_iter().map(|(far, cost)| cost + rest(far)).min();
            let lead = if exit == start.node {
                Some(0)
            } else {
                terrain.graph.navigator.lower_bound(start.node, exit)
            };
            lead.zip(onward)
                .is_some_and(|(lead, onward)| lead + onward < to_beat)
        };
        Ok(match own {
            Some(own) if !terrain.landings(start.map).any(may_help) => Stage::Done(own),
            own => Stage::Linked(own),
        })
    }
}

/// A solver that is not exact finds its own path between the ends of each leg. This starts the solver on the first leg, from
/// index `first` on, that has a step.
fn solve_from(cx: Context, searcher: &mut Searcher, found: Found, first: usize) -> Stage {
    let next = found
        .legs
        .iter()
        .enumerate()
        .skip(first)
        .find(|(_, leg)| leg.tiles.len() > 1);
    let (Some((nth, leg)), false) = (next, cx.algorithm.is_exact()) else {
        return Stage::Done(found);
    };
    let goal = Goal {
        terms: cx.query.terms_on(leg.map).for_passing_through(),
        ..Goal::any_of([leg.end().tile])
    };
    searcher.begin_seeking(cx.algorithm, leg.tiles[0], &goal);
    Stage::Solving(found, nth)
}

/// Replaces a leg with the inexact solver's path, if the route then stays within its limit.
fn take_leg(
    cx: Context,
    searcher: &mut Searcher,
    (mut found, nth): (Found, usize),
    mut path: Found,
) -> Result<Stage, NavError> {
    let path = path.legs.swap_remove(0);
    if found.cost() - found.legs[nth].cost + path.cost <= Filter::limit_for(cx.query.goal.limit)? {
        found.legs[nth].tiles = path.tiles;
        found.legs[nth].cost = path.cost;
    } else if !cx.query.goal.or_closest {
        return Err(NoPath::OverLimit.into());
    }
    Ok(solve_from(cx, searcher, found, nth + 1))
}
