//! The search for a route from one tile, over any maps that links join.
//!
//! Between maps it is Dijkstra's search over the links, with lazy edge costs: the way across a map
//! to a link is first queued at a lower bound, and is searched for only if that comes up before the
//! link's far end has been reached some other way. So each map's own indexes do the work.

use std::cmp::Reverse;
use std::collections::{BTreeSet, BinaryHeap};

use smallvec::{SmallVec, smallvec};

use super::{Method, Query};
use crate::grid::{Cost, Edge, Pos, cost_from_f64, cost_to_f64};
use crate::search::{Algorithm, Filter, Goal, NoPath, Searcher, Solution, Watch};
use crate::world::{GraphView, Id, Link, NavError, Place, World};

/// The part of a route that lies on one map.
#[derive(Clone, Debug)]
pub(crate) struct Section {
    pub map: Id,
    pub tiles: Vec<Pos>,
    pub cost: Cost,
    /// The link by which it leaves, and what that costs under the terms.
    pub exit: Option<(Link, Cost)>,
}

/// What a search found.
#[derive(Clone, Debug)]
pub(crate) struct Found {
    pub sections: SmallVec<[Section; 1]>,
    pub target: usize,
    /// Why it ends short of its goal.
    pub shortfall: Option<NoPath>,
}

impl Found {
    pub(super) fn on_one_map(map: Id, tiles: Vec<Pos>, cost: Cost) -> Self {
        Self {
            sections: smallvec![Section {
                map,
                tiles,
                cost,
                exit: None
            }],
            target: 0,
            shortfall: None,
        }
    }

    fn new(map: Id, solution: Solution) -> Result<Self, NoPath> {
        if solution.path.is_empty() {
            // A flood fill solves, and leads nowhere.
            return Err(solution.failure.unwrap_or(NoPath::NoGoal));
        }
        Ok(Self {
            target: solution.target,
            shortfall: solution.failure,
            ..Self::on_one_map(map, solution.path, cost_from_f64(solution.cost))
        })
    }

    pub fn cost(&self) -> Cost {
        let cost =
            |section: &Section| section.cost + section.exit.as_ref().map_or(0, |&(_, cost)| cost);
        self.sections.iter().map(cost).sum()
    }

    pub fn end(&self) -> Place {
        let last = &self.sections[self.sections.len() - 1];
        Place {
            map: last.map,
            tile: last.tiles[last.tiles.len() - 1],
        }
    }
}

/// A way across one map: from the start or a link's far end, to a link or to the goal.
#[derive(Debug)]
struct Traversal {
    from: Place,
    /// The traversal before it, and the cost so far.
    parent: Option<usize>,
    spent: Cost,
    exit: Option<(Link, Cost)>,
    found: Option<Found>,
}

/// It can pause. If a map changes meanwhile, its route must be checked.
#[derive(Debug)]
pub(crate) struct RouteSearch {
    start: Place,
    /// Whether the route may leave the map. If not, it takes one search and nothing below is used.
    may_leave_map: bool,
    traversals: Vec<Traversal>,
    /// By the least that the route could cost up to the traversal's end.
    open: BinaryHeap<Reverse<(Cost, usize)>>,
    reached: BTreeSet<Place>,
    /// Whether the searcher has been given the question that it is to work on.
    has_begun: bool,
    /// The terms and the limit, on the goal's map.
    filter: Filter,
    reason: NoPath,
    /// Once no route is left and the closest tile will do: the next traversal to look for it from,
    /// and the one that has come closest, with its squared distance and its cost.
    fallback: Option<usize>,
    closest: Option<(i64, Cost, usize)>,
}

/// What a search reads.
#[derive(Clone, Copy)]
struct Context<'a> {
    world: &'a World,
    profile: &'a str,
    query: &'a Query,
    algorithm: Algorithm,
}

impl RouteSearch {
    pub fn new(world: &World, start: Place, profile: &str, query: &Query) -> Self {
        // Only a solver that finds cheapest paths gains from a detour over another map.
        let may_detour = query.is_exact() && world.exits(start.map, profile).next().is_some();
        Self {
            start,
            may_leave_map: query.map != start.map || may_detour,
            traversals: Vec::new(),
            open: BinaryHeap::new(),
            reached: BTreeSet::new(),
            has_begun: false,
            filter: Filter::default(),
            reason: NoPath::Unreachable,
            fallback: None,
            closest: None,
        }
    }

    pub fn may_leave_map(&self) -> bool {
        self.may_leave_map
    }

    /// The map on which the searcher is paused, if it is.
    pub fn paused_on(&self, query: &Query) -> Option<Id> {
        let traversal = || Some(self.traversals[self.open.peek()?.0.1].from.map);
        match self.may_leave_map && self.fallback.is_none() {
            _ if !self.has_begun => None,
            true => traversal(),
            false => Some(query.map),
        }
    }

    /// Runs it to its end.
    pub fn finish(
        mut self,
        world: &World,
        profile: &str,
        query: &Query,
        searcher: &mut Searcher,
    ) -> Result<Found, NavError> {
        loop {
            if let Some(found) =
                self.resume(world, profile, query, searcher, &mut { u64::MAX }, &mut ())?
            {
                return Ok(found);
            }
        }
    }

    /// Goes on, taking the work from `budget`. `None` if that runs out first.
    pub fn resume(
        &mut self,
        world: &World,
        profile: &str,
        query: &Query,
        searcher: &mut Searcher,
        budget: &mut u64,
        watch: &mut impl Watch,
    ) -> Result<Option<Found>, NavError> {
        let Method::Search(algorithm) = query.method else {
            return Err(NavError::WrongField);
        };
        let context = Context {
            world,
            profile,
            query,
            algorithm,
        };
        if !self.may_leave_map {
            if !std::mem::replace(&mut self.has_begun, true) {
                searcher.begin_seeking(algorithm, self.start.tile, &query.goal);
            }
            let solution =
                searcher.resume(world.graph(query.map, profile)?.navigator, budget, watch);
            return Ok(solution
                .map(|solution| Found::new(query.map, solution))
                .transpose()?);
        }
        if self.reached.is_empty() {
            self.filter.reset(
                world.graph(query.map, profile)?.grid(),
                &query.goal.terms,
                query.goal.limit,
            )?;
            self.expand(context, self.start, None, 0)?;
        }
        while *budget > 0 {
            *budget -= 1;
            if let Some(last) = self.step(context, searcher, budget)? {
                return Ok(Some(self.trace(last)));
            }
        }
        Ok(None)
    }

    /// Does one piece of work. Returns the last traversal of the route, once that is known.
    fn step(
        &mut self,
        context: Context,
        searcher: &mut Searcher,
        budget: &mut u64,
    ) -> Result<Option<usize>, NavError> {
        if let Some(next) = self.fallback {
            return self.seek_closest(context, next, searcher, budget);
        }
        let head = self.open.peek().map(|&Reverse(head)| head);
        let Some((_, index)) = head.filter(|&(least, _)| least <= self.filter.limit) else {
            if head.is_some() {
                self.reason = NoPath::OverLimit;
            }
            self.fallback = context.query.goal.or_closest.then_some(0);
            return self.fallback.map(|_| None).ok_or(self.reason.into());
        };
        let traversal = &self.traversals[index];
        match (&traversal.exit, &traversal.found) {
            (Some((link, _)), _) if self.reached.contains(&link.to) => _ = self.open.pop(),
            (None, Some(_)) => return Ok(Some(index)),
            (Some((link, cost)), Some(found)) => {
                self.open.pop();
                let queued = self.expand(
                    context,
                    link.to,
                    Some(index),
                    traversal.spent + found.cost() + cost,
                )?;
                *budget = budget.saturating_sub(queued);
            }
            (_, None) => {
                let Some(found) = self.search(context, index, searcher, budget)? else {
                    return Ok(None);
                };
                self.open.pop();
                let traversal = &mut self.traversals[index];
                match found {
                    Ok(found) => {
                        let exit = traversal.exit.as_ref().map_or(0, |&(_, cost)| cost);
                        self.open
                            .push(Reverse((traversal.spent + found.cost() + exit, index)));
                        traversal.found = Some(found);
                    }
                    Err(reason) if traversal.exit.is_none() => self.reason = reason,
                    Err(_) => {}
                }
            }
        }
        Ok(None)
    }

    /// Queues the traversals from a tile that has been reached. Returns how many.
    fn expand(
        &mut self,
        context: Context,
        from: Place,
        parent: Option<usize>,
        spent: Cost,
    ) -> Result<u64, NavError> {
        let Context {
            world,
            profile,
            query,
            ..
        } = context;
        let graph = world.graph(from.map, profile)?;
        let node = graph.shape().node(from.tile).ok_or(NoPath::StartOffMap)?;
        self.reached.insert(from);
        let mut onward = Vec::new();
        for link in world.exits(from.map, profile) {
            let is_stopped =
                self.ends_move(context, graph, from) || self.ends_move(context, graph, link.from);
            if !is_stopped
                && !self.reached.contains(&link.to)
                && let Some(cost) = self.price(context, link)
                && let Some(least) = graph
                    .shape()
                    .node(link.from.tile)
                    .and_then(|exit| graph.navigator.lower_bound(node, exit))
            {
                onward.push((least + cost, Some((link.clone(), cost))));
            }
        }
        if from.map == query.map {
            onward.push((
                query
                    .lower_bound(graph, node, &query.goal.targets)
                    .unwrap_or(0),
                None,
            ));
        }
        let count = onward.len() as u64;
        for (least, exit) in onward {
            self.open
                .push(Reverse((spent + least, self.traversals.len())));
            self.traversals.push(Traversal {
                from,
                parent,
                spent,
                exit,
                found: None,
            });
        }
        Ok(count)
    }

    /// Whether the terms end a move on a tile of `graph`. The start may always be left.
    fn ends_move(&self, context: Context, graph: GraphView, place: Place) -> bool {
        let node = graph
            .shape()
            .node(place.tile)
            .filter(|_| place.map == context.query.map && place != self.start);
        node.is_some_and(|node| self.filter.ends_move(node))
    }

    /// What a link costs under the terms, or `None` if its far end cannot be entered.
    fn price(&mut self, context: Context, link: &Link) -> Option<Cost> {
        let far = context
            .world
            .graph(link.to.map, context.profile)
            .ok()?
            .grid();
        let to = far
            .shape()
            .node(link.to.tile)
            .filter(|&to| far.cell(to).is_open())?;
        if link.to.map != context.query.map {
            return Some(link.cost.units());
        }
        self.filter.start = to;
        self.filter.price(
            far,
            Edge {
                from: to,
                to,
                cost: link.cost.units(),
                dir: None,
            },
        )
    }

    /// Works on the path of one traversal. `None` if the budget runs out first.
    fn search(
        &mut self,
        context: Context,
        index: usize,
        searcher: &mut Searcher,
        budget: &mut u64,
    ) -> Result<Option<Result<Found, NoPath>>, NavError> {
        let (traversal, query) = (&self.traversals[index], context.query);
        let graph = context.world.graph(traversal.from.map, context.profile)?;
        let is_stopped = self.ends_move(context, graph, traversal.from);
        if !std::mem::replace(&mut self.has_begun, true) {
            let or_closest = self.fallback.is_some();
            let limit_left = query
                .goal
                .limit
                .map(|limit| (limit - cost_to_f64(traversal.spent) as f32).max(0.0));
            let goal = match &traversal.exit {
                Some((link, _)) => Goal {
                    terms: query.terms_on(graph.map).for_passing_through(),
                    ..Goal::any_of([link.from.tile])
                },
                None if is_stopped => Goal {
                    or_closest,
                    limit: Some(0.0),
                    ..query.goal.clone()
                },
                None => Goal {
                    or_closest,
                    limit: limit_left.filter(|_| or_closest),
                    ..query.goal.clone()
                },
            };
            searcher.begin_seeking(context.algorithm, traversal.from.tile, &goal);
        }
        let solution = searcher.resume(graph.navigator, budget, &mut ());
        self.has_begun = solution.is_none();
        Ok(
            solution.map(|solution| match Found::new(graph.map, solution) {
                Err(NoPath::OverLimit) if is_stopped => Err(NoPath::Unreachable),
                other => other,
            }),
        )
    }

    /// Looks for the closest tile from each tile at which the goal's map has been entered.
    fn seek_closest(
        &mut self,
        context: Context,
        next: usize,
        searcher: &mut Searcher,
        budget: &mut u64,
    ) -> Result<Option<usize>, NavError> {
        let Some(index) =
            (next..self.traversals.len()).find(|&index| self.traversals[index].exit.is_none())
        else {
            return self
                .closest
                .map(|(.., index)| Some(index))
                .ok_or(self.reason.into());
        };
        let Some(found) = self.search(context, index, searcher, budget)? else {
            return Ok(None);
        };
        self.fallback = Some(index + 1);
        if let Ok(mut found) = found {
            let shape = context
                .world
                .graph(context.query.map, context.profile)?
                .shape();
            let target = context
                .query
                .goal
                .targets
                .get(found.target)
                .copied()
                .unwrap_or_default();
            let distance = shape
                .layout()
                .length_squared(shape.shortest_line(found.end().tile, target));
            let rank = (distance, self.traversals[index].spent + found.cost(), index);
            self.closest = Some(self.closest.map_or(rank, |best| best.min(rank)));
            found.shortfall = found.shortfall.map(|_| self.reason);
            self.traversals[index].found = Some(found);
        }
        Ok(None)
    }

    /// The route that ends with a traversal.
    fn trace(&mut self, last: usize) -> Found {
        let mut route = Found {
            sections: SmallVec::new(),
            target: 0,
            shortfall: None,
        };
        let mut next = Some(last);
        while let Some(index) = next {
            let traversal = &mut self.traversals[index];
            if let Some(found) = traversal.found.take() {
                if index == last {
                    route.target = found.target;
                    route.shortfall = found.shortfall;
                }
                let leaving = |section| Section {
                    exit: traversal.exit.take(),
                    ..section
                };
                route
                    .sections
                    .extend(found.sections.into_iter().map(leaving));
            }
            next = traversal.parent;
        }
        route.sections.reverse();
        route
    }
}
