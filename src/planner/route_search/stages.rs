//! The stages of a search whose route may leave its map.
//!
//! A goal on the start's map is first searched for over that map's indexes. The search over all the maps
//! then has only to beat that path, and mostly sees at once that it cannot.
//!
//! If there is no route and the closest tile will do, rings grow round the targets until one holds a
//! tile that the regions allow, and that ring becomes the goal. If that fails too, all that can be
//! reached is flooded, and the rings grow on until they meet the flood.

use rustc_hash::FxHashSet;

use super::Context;
use super::found::Found;
use super::linked::{LinkedSearch, Progress};
use crate::search::{AnyRings, ClosestSearch, End, Filter, Goal, NoPath, Searcher, Watch};
use crate::world::{Id, NavError, Place};

/// How many links' landings are looked up for one unit of work.
const LINKS_PER_UNIT: usize = 8;

#[derive(Debug, Default)]
enum Stage {
    #[default]
    Beginning,
    /// The searcher is looking for a path that stays on the start's map.
    OnOwnMap,
    /// With that path, or with the reason why there is none.
    OverLinks(LinkedSearch, Result<Found, NoPath>),
    GrowingRings,
    Flooding(LinkedSearch),
    MatchingFlood(LinkedSearch),
    /// The searcher is looking for the path of this section, with a solver that is not exact.
    Solving(Found, usize),
    Done(Found),
}

/// The search for the closest tile.
#[derive(Debug)]
struct Fallback {
    /// Why the goal itself was not reached.
    reason: NoPath,
    rings: AnyRings,
    filter: Filter,
    /// The tiles of the present ring that are searched for, as a goal and with their targets.
    goal: Goal,
    ends: Vec<End>,
}

#[derive(Debug, Default)]
pub(super) struct Stages {
    stage: Stage,
    fallback: Option<Fallback>,
}

impl Stages {
    /// The map on which the searcher is paused, if it is.
    pub fn paused_on(&self, start: Place) -> Option<Id> {
        match &self.stage {
            Stage::OnOwnMap => Some(start.map),
            Stage::Solving(found, nth) => Some(found.sections[*nth].map),
            _ => None,
        }
    }

    /// The search over all the maps, if that is under way.
    pub fn linked_search(&mut self) -> Option<&mut LinkedSearch> {
        match &mut self.stage {
            Stage::OverLinks(search, _) | Stage::Flooding(search) => Some(search),
            _ => None,
        }
    }

    /// Goes on, taking the work from `budget`. `None` if that runs out first.
    pub fn resume(
        &mut self,
        context: Context,
        searcher: &mut Searcher,
        budget: &mut u64,
        watch: &mut impl Watch,
    ) -> Result<Option<Found>, NavError> {
        while *budget > 0 {
            let stage = std::mem::take(&mut self.stage);
            match self.advance(stage, context, searcher, budget, watch)? {
                Stage::Done(found) => return Ok(Some(found)),
                stage => self.stage = stage,
            }
        }
        Ok(None)
    }

    /// Works on a stage, and returns the next, or the same if it has paused.
    fn advance(
        &mut self,
        stage: Stage,
        context: Context,
        searcher: &mut Searcher,
        budget: &mut u64,
        watch: &mut impl Watch,
    ) -> Result<Stage, NavError> {
        let start = context.start;
        Ok(match stage {
            Stage::Beginning if context.query.map == start.map => {
                let goal = Goal {
                    or_closest: false,
                    ..self.goal(context).clone()
                };
                searcher.begin_seeking(context.algorithm, start.tile, &goal);
                Stage::OnOwnMap
            }
            Stage::Beginning => self.look_over_links(context, Err(NoPath::Unreachable))?,
            Stage::OnOwnMap => {
                match searcher.resume(context.graph(start.map)?.navigator, budget, watch) {
                    Some(path) => self.look_over_links(context, Found::new(start.map, path))?,
                    None => Stage::OnOwnMap,
                }
            }
            Stage::OverLinks(mut search, own) => match (search.run(context, budget, watch)?, own) {
                (Progress::Paused, own) => Stage::OverLinks(search, own),
                // A route that only ties has won by the head start of the start's own links.
                (Progress::Found(found), Ok(own)) if found.cost() >= own.cost() => {
                    self.accept(context, searcher, own)
                }
                (Progress::Found(found), _) | (Progress::Exhausted(_), Ok(found)) => {
                    self.accept(context, searcher, found)
                }
                (Progress::Exhausted(NoPath::Unreachable), Err(reason))
                | (Progress::Exhausted(reason), _) => self.fall_back(context, reason)?,
            },
            Stage::GrowingRings => self.grow_rings(context, budget)?,
            Stage::Flooding(mut search) => match search.run(context, budget, watch)? {
                Progress::Paused => Stage::Flooding(search),
                _ => Stage::MatchingFlood(search),
            },
            Stage::MatchingFlood(search) => self.match_flood(context, searcher, search, budget)?,
            Stage::Solving(mut found, nth) => {
                let map = found.sections[nth].map;
                let Some(path) = searcher.resume(context.graph(map)?.navigator, budget, &mut ())
                else {
                    return Ok(Stage::Solving(found, nth));
                };
                let mut path = Found::new(map, path)?.sections.swap_remove(0);
                let cost = found.cost() - found.sections[nth].cost + path.cost;
                if cost <= Filter::limit_for(context.query.goal.limit)? {
                    path.exit = found.sections[nth].exit.take();
                    found.sections[nth] = path;
                } else if !context.query.goal.or_closest {
                    return Err(NoPath::OverLimit.into());
                }
                solve_from(context, searcher, found, nth + 1)
            }
            done @ Stage::Done(_) => done,
        })
    }

    /// What is being searched for.
    fn goal<'a>(&'a self, context: Context<'a>) -> &'a Goal {
        (self.fallback.as_ref()).map_or(&context.query.goal, |fallback| &fallback.goal)
    }

    /// Starts the search over all the maps, given what was found on the start's own.
    fn look_over_links(
        &mut self,
        context: Context,
        own: Result<Found, NoPath>,
    ) -> Result<Stage, NavError> {
        let to_beat = own.as_ref().ok().map(Found::cost);
        match LinkedSearch::to_goal(context, self.goal(context), to_beat) {
            Ok(search) => Ok(Stage::OverLinks(search, own)),
            Err(NavError::NoPath(reason)) => self.fall_back(context, reason),
            Err(other) => Err(other),
        }
    }

    /// Takes a route to what was searched for.
    fn accept(&self, context: Context, searcher: &mut Searcher, mut found: Found) -> Stage {
        if let Some(fallback) = &self.fallback {
            found.target = fallback.ends[found.target].1;
            found.shortfall = Some(fallback.reason);
        }
        solve_from(context, searcher, found, 0)
    }

    /// For when there is no route to what was searched for.
    fn fall_back(&mut self, context: Context, reason: NoPath) -> Result<Stage, NavError> {
        let goal = &context.query.goal;
        if !goal.or_closest || reason == NoPath::StartOffMap {
            return Err(reason.into());
        }
        if self.fallback.is_some() {
            return Ok(Stage::Flooding(LinkedSearch::flood(context, goal)?));
        }
        let (grid, mut filter) = (context.graph(context.query.map)?.grid(), Filter::default());
        filter.reset(grid, &goal.terms, goal.limit)?;
        self.fallback = Some(Fallback {
            reason,
            rings: ClosestSearch::new(grid, goal, reason).into_rings(),
            filter,
            goal: Goal {
                terms: goal.terms.clone(),
                limit: goal.limit,
                ..Goal::default()
            },
            ends: Vec::new(),
        });
        Ok(Stage::GrowingRings)
    }

    /// Looks for a ring with a tile in the start's region, or in one where a link lands.
    fn grow_rings(&mut self, context: Context, budget: &mut u64) -> Result<Stage, NavError> {
        let fallback = self.fallback.as_mut().ok_or(NoPath::Unreachable)?;
        let graph = context.graph(context.query.map)?;
        let (map, shape) = (graph.navigator, graph.shape());
        let start = (shape.node(context.start.tile)).filter(|_| context.start.map == graph.map);
        let arrivals = context.world.arrivals(graph.map);
        let usable = arrivals
            .iter()
            .filter(|link| link.admits(&context.profile.name));
        let regions = FxHashSet::from_iter(usable.filter_map(|link| map.region(link.to.tile)));
        if start.is_none() && regions.is_empty() {
            return Err(fallback.reason.into());
        }
        *budget = budget.saturating_sub((arrivals.len() / LINKS_PER_UNIT) as u64);
        loop {
            fallback.take_ring(|&(node, _)| {
                map.region_of(node).is_some_and(|it| regions.contains(&it))
                    || start.is_some_and(|start| map.may_reach(start, node))
            });
            if !fallback.ends.is_empty() {
                let tiles = fallback.ends.iter().map(|&(node, _)| shape.pos(node));
                fallback.goal.targets = tiles.collect();
                return Ok(Stage::Beginning);
            }
            fallback.next_ring(context, budget)?;
            if *budget == 0 {
                return Ok(Stage::GrowingRings);
            }
        }
    }

    /// Looks in one ring for a tile that the flood has reached.
    fn match_flood(
        &mut self,
        context: Context,
        searcher: &mut Searcher,
        flood: LinkedSearch,
        budget: &mut u64,
    ) -> Result<Stage, NavError> {
        let fallback = self.fallback.as_mut().ok_or(NoPath::Unreachable)?;
        let grid = context.graph(context.query.map)?.grid();
        fallback.take_ring(|&(node, _)| grid.cell(node).is_open());
        let Some(mut found) = flood.cheapest_of(context, &fallback.ends)? else {
            fallback.next_ring(context, budget)?;
            return Ok(Stage::MatchingFlood(flood));
        };
        found.shortfall = Some(fallback.reason);
        Ok(solve_from(context, searcher, found, 0))
    }
}

impl Fallback {
    /// Sets `ends` to the tiles of the present ring that pass a test, and on which a move may end.
    fn take_ring(&mut self, test: impl Fn(&End) -> bool) {
        let ring = self.rings.ring().iter().copied();
        self.ends.clear();
        (self.ends).extend(ring.filter(|end| self.filter.may_stop(end.0) && test(end)));
    }

    /// Fails if there is none.
    fn next_ring(&mut self, context: Context, budget: &mut u64) -> Result<(), NavError> {
        let work = self.rings.grow(context.graph(context.query.map)?.grid());
        *budget = budget.saturating_sub(work.ok_or(self.reason)?);
        Ok(())
    }
}

/// A solver that is not exact finds its own path between the ends of each section. This starts it on
/// the next from `first` on that has a step.
fn solve_from(context: Context, searcher: &mut Searcher, found: Found, first: usize) -> Stage {
    let mut sections = found.sections.iter().enumerate().skip(first);
    let next = sections.find(|(_, section)| section.tiles.len() > 1);
    let Some((nth, section)) = next.filter(|_| !context.algorithm.is_exact()) else {
        return Stage::Done(found);
    };
    let goal = Goal {
        terms: context.query.terms_on(section.map).for_passing_through(),
        ..Goal::any_of(section.tiles.last().copied())
    };
    searcher.begin_seeking(context.algorithm, section.tiles[0], &goal);
    Stage::Solving(found, nth)
}
