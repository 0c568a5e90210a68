//! A* over the tiles of all the maps that links join, with each link between maps as one more edge.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::Context;
use super::found::{Found, Section};
use super::heuristic::LinkHeuristic;
use super::states::{Record, State, States};
use crate::grid::{Cost, Dir, Edge, Node};
use crate::search::{Algorithm, End, Filter, Goal, Near, NoPath, RadixHeap, Step, Watch};
use crate::world::{GraphView, Id, Link, NavError, Place, ProfileId, World};

/// How many links are looked through for one unit of work.
const LINKS_PER_UNIT: usize = 16;

/// How a slice of the search ended.
pub(super) enum Progress {
    Found(Found),
    Exhausted(NoPath),
    Paused,
}

/// It goes on past edits. It visits again the tiles beside those that make a step cheaper, and
/// ignores the others, so its route may then take a step that is gone or not be the cheapest.
#[derive(Debug)]
pub(super) struct LinkedSearch {
    /// The limit, and the terms of the goal's map.
    filter: Filter,
    filters_elsewhere: FxHashMap<Id, Filter>,
    /// Sorted cells of the goal's map.
    ends: Vec<End>,
    /// With none it is Dijkstra's search.
    heuristic: Option<LinkHeuristic>,
    /// The cost of the cheapest path that stays on the start's map, if there is one.
    to_beat: Option<Cost>,
    start: (Id, Node),
    states: States,
    open: RadixHeap,
    /// For each tile that was reached by a link between maps: the link, and its cost under the terms.
    crossings: FxHashMap<State, (Link, Cost)>,
    hit_limit: bool,
    /// Whether the heuristic has ruled a tile out, and whether an edit may have made that wrong.
    has_ruled_out: bool,
    has_met_openings: bool,
}

/// One edge, as the search relaxes it.
struct Arrival {
    map: Id,
    node: Node,
    record: Record,
}

impl LinkedSearch {
    /// A search for the cheapest route to a goal, if that costs less than `to_beat`.
    pub fn to_goal(context: Context, goal: &Goal, to_beat: Option<Cost>) -> Result<Self, NavError> {
        let mut search = Self::flood(context, goal)?;
        let graph = context.graph(context.query.map)?;
        let (grid, filter) = (graph.grid(), &search.filter);
        let start = (context.start.map == graph.map).then_some(filter.start);
        let landings = context.world.arrivals(graph.map).iter();
        let landings = landings.filter_map(|link| grid.shape().node(link.to.tile));
        goal.resolve_from(grid, filter, start, landings, &mut search.ends);
        search.ends.retain(|&(node, _)| filter.may_stop(node));
        let ends = search.ends.iter().map(|&(node, _)| node);
        let ends = Vec::from_iter(ends.filter(|&node| grid.cell(node).is_open()));
        if ends.is_empty() {
            goal.check(grid)?;
            return Err(match goal.near {
                Near::On => NoPath::GoalBlocked.into(),
                _ => NoPath::Unreachable.into(),
            });
        }
        let horizon = to_beat.unwrap_or(filter.limit.saturating_add(1));
        search.heuristic = (context.algorithm != Algorithm::Dijkstra)
            .then(|| LinkHeuristic::new(context, graph, ends, horizon));
        search.to_beat = to_beat;
        Ok(search)
    }

    /// A search for every tile that can be reached under a goal's terms and within its limit.
    pub fn flood(context: Context, goal: &Goal) -> Result<Self, NavError> {
        let Place { map, tile } = context.start;
        let node = (context.graph(map)?.shape().node(tile)).ok_or(NoPath::StartOffMap)?;
        let (mut filter, graph) = (Filter::default(), context.graph(context.query.map)?);
        filter.reset(graph.grid(), &goal.terms, goal.limit)?;
        // No tile is on node 0.
        filter.start = if map == graph.map { node } else { 0 };
        let mut filters_elsewhere = FxHashMap::<Id, Filter>::default();
        for (map, terms) in &context.query.terms_elsewhere {
            let filter = filters_elsewhere.entry(*map).or_default();
            filter.reset(context.graph(*map)?.grid(), terms, None)?;
        }
        let mut search = Self {
            filter,
            filters_elsewhere,
            ends: Vec::new(),
            heuristic: None,
            to_beat: None,
            start: (map, node),
            states: States::default(),
            open: RadixHeap::default(),
            crossings: FxHashMap::default(),
            hit_limit: false,
            has_ruled_out: false,
            has_met_openings: false,
        };
        search.restart();
        Ok(search)
    }

    fn restart(&mut self) {
        self.states = States::default();
        self.crossings.clear();
        self.open.reset(0);
        self.has_ruled_out = false;
        let start = self.states.find_or_add(self.start.0, self.start.1);
        self.states[start] = Record {
            distance: 0,
            parent: start,
            is_open: true,
            has_crossed: false,
        };
        self.open.push_any(0, start);
    }

    /// Takes in the tiles onto which a step or a link is new or cheaper. Returns the work done.
    pub fn absorb(
        &mut self,
        world: &World,
        profile: &ProfileId,
        eased: impl Iterator<Item = Place>,
    ) -> u64 {
        let locate = |place: Place| {
            let grid = world.graph(place.map, profile).ok()?.grid();
            Some((grid, grid.shape().node(place.tile)?))
        };
        let mut work = 0;
        for (place, (grid, node)) in eased.filter_map(|place| Some((place, locate(place)?))) {
            self.has_met_openings = true;
            let arrivals = world.arrivals(place.map);
            work += 1 + (arrivals.len() / LINKS_PER_UNIT) as u64;
            let far = (arrivals.iter().filter(|link| link.to == place))
                .filter_map(|link| Some((link.from.map, locate(link.from)?.1)));
            let near = grid.edges_to(node).map(|edge| edge.from).chain([node]);
            for (map, node) in near.map(|node| (place.map, node)).chain(far) {
                if let Some(state) = self.states.find(map, node) {
                    self.states[state].is_open = true;
                    self.open.push_any(0, state);
                }
            }
        }
        work
    }

    /// Goes on, taking the work from `budget`.
    pub fn run(
        &mut self,
        context: Context,
        budget: &mut u64,
        watch: &mut impl Watch,
    ) -> Result<Progress, NavError> {
        if (self.heuristic.as_mut()).is_some_and(|it| !it.prepare(context, budget)) {
            return Ok(Progress::Paused);
        }
        let mut graph = context.graph(self.start.0)?;
        while *budget > 0 {
            let Some(state) = self.open.pop_any() else {
                if self.has_ruled_out && self.has_met_openings && self.to_beat.is_none() {
                    // Edits cannot mislead a search with no heuristic, so this happens once.
                    self.heuristic = None;
                    self.restart();
                    continue;
                }
                return Ok(Progress::Exhausted(if self.hit_limit {
                    NoPath::OverLimit
                } else {
                    NoPath::Unreachable
                }));
            };
            if !std::mem::take(&mut self.states[state].is_open) {
                continue;
            }
            let (map, node) = self.states.cell(state);
            if map != graph.map {
                graph = context.graph(map)?;
            }
            let extra = (self.heuristic.as_ref()).map_or(0, |it| it.work_per_visit(map));
            *budget = budget.saturating_sub(1 + extra);
            if map == self.start.0 {
                watch.see(|| Step::Visited(graph.shape().pos(node)));
            }
            // Only the start may be left if it is blocked.
            let is_open = graph.grid().cell(node).is_open();
            if is_open
                && map == context.query.map
                && let Ok(end) = self.ends.binary_search_by_key(&node, |&(end, _)| end)
            {
                let found = self.trace(context, state, self.ends[end].1)?;
                return Ok(Progress::Found(found));
            }
            if is_open || (map, node) == self.start {
                *budget = budget.saturating_sub(self.expand(context, graph, state, node));
            }
        }
        Ok(Progress::Paused)
    }

    /// After a flood: the route to the cheapest of some cells of the goal's map that it has reached.
    pub fn cheapest_of(&self, context: Context, ends: &[End]) -> Result<Option<Found>, NavError> {
        let reached = ends.iter().filter_map(|&(node, target)| {
            let state = self.states.find(context.query.map, node)?;
            Some((self.states[state].distance, state, target))
        });
        let trace = |(_, state, target)| self.trace(context, state, target);
        reached.min().map(trace).transpose()
    }

    /// What an edge of a map costs under the terms, or `None` if it may not be taken.
    #[inline]
    fn price(&self, context: Context, graph: GraphView, edge: Edge) -> Option<Cost> {
        if graph.map == context.query.map {
            self.filter.price(graph.grid(), edge)
        } else if let Some(filter) = self.filters_elsewhere.get(&graph.map) {
            filter.price(graph.grid(), edge)
        } else {
            Some(edge.cost)
        }
    }

    /// Relaxes the edges out of a cell. Returns the work beyond that of a visit.
    fn expand(&mut self, context: Context, graph: GraphView, state: State, node: Node) -> u64 {
        let from = self.states[state];
        let arrival = |map, node, cost| Arrival {
            map,
            node,
            record: Record {
                distance: from.distance + cost,
                parent: state,
                is_open: true,
                has_crossed: from.has_crossed || map != graph.map,
            },
        };
        let heuristic = self.heuristic.take();
        let estimate = heuristic.as_ref().map(|it| it.on(graph));
        for edge in graph.grid().edges_from(node) {
            if let Some(cost) = self.price(context, graph, edge) {
                self.relax(arrival(graph.map, edge.to, cost), estimate.as_ref());
            }
        }
        drop(estimate);

        let is_start = (graph.map, node) == self.start;
        let is_stopped = graph.map == context.query.map && self.filter.ends_move(node) && !is_start;
        let exits = context.world.exits_at(graph.place(node));
        let usable = |link: &&Link| !is_stopped && link.admits(&context.profile.name);
        for link in exits.iter().filter(usable) {
            let Some((far, to, cost)) = self.landing(context, link) else {
                continue;
            };
            // A link from the start wins ties, since the agent may be halfway through its wait there.
            let arrival = arrival(far.map, to, cost - Cost::from(is_start));
            let estimate = heuristic.as_ref().map(|it| it.on(far));
            if let Some(reached) = self.relax(arrival, estimate.as_ref()) {
                self.crossings.insert(reached, (link.clone(), cost));
            }
        }
        self.heuristic = heuristic;
        exits.len() as u64 / 4
    }

    /// Where a link lands and what it costs under the terms, or `None` if it cannot land.
    fn landing<'a>(
        &self,
        context: Context<'a>,
        link: &Link,
    ) -> Option<(GraphView<'a>, Node, Cost)> {
        let far = context.graph(link.to.map).ok()?;
        let to = (far.shape().node(link.to.tile)).filter(|&to| far.grid().cell(to).is_open())?;
        // The terms never keep a move from leaving the filter's start.
        let edge = Edge {
            from: self.filter.start,
            to,
            cost: link.cost.units(),
            dir: None,
        };
        Some((far, to, self.price(context, far, edge)?))
    }

    /// Queues a cell if this is the best way to it so far and could lead to a route. Returns its state.
    #[inline]
    fn relax(
        &mut self,
        Arrival { map, node, record }: Arrival,
        estimate: Option<&impl Fn(Node, bool) -> Cost>,
    ) -> Option<State> {
        let state = self.states.find_or_add(map, node);
        if record.distance >= self.states[state].distance {
            return None;
        }
        let must_cross = self.to_beat.is_some() && !record.has_crossed;
        let remaining = estimate.map_or(0, |estimate| estimate(node, must_cross));
        if remaining == Cost::MAX {
            self.has_ruled_out = true;
            return None;
        }
        let key = record.distance + remaining;
        self.hit_limit |= key > self.filter.limit;
        if key > self.filter.limit || self.to_beat.is_some_and(|to_beat| key >= to_beat) {
            return None;
        }
        self.states[state] = record;
        self.open.push_any(key, state);
        Some(state)
    }

    /// The route to a tile that has been reached.
    fn trace(&self, context: Context, end: State, target: usize) -> Result<Found, NavError> {
        let (mut sections, mut next) = (SmallVec::new(), Some((end, None)));
        while let Some((last, exit)) = next {
            let graph = context.graph(self.states.cell(last).0)?;
            let (mut first, mut heading) = (last, None);
            let mut tiles = vec![graph.shape().pos(self.states.cell(last).1)];
            while let Some(before) = self.step_back(context, graph, first, &mut heading) {
                tiles.push(graph.shape().pos(self.states.cell(before).1));
                first = before;
            }
            tiles.reverse();
            sections.push(Section {
                map: graph.map,
                tiles,
                cost: self.states[last].distance - self.states[first].distance,
                exit,
            });
            let crossing = self.crossings.get(&first).cloned();
            next = crossing.map(|it| (self.states[first].parent, Some(it)));
        }
        sections.reverse();
        Ok(Found {
            sections,
            target,
            shortfall: None,
        })
    }

    /// The tile before one on its map, if any. `heading` is the direction of the step after. Going
    /// straight on wherever that is as cheap keeps a path from zigzagging.
    fn step_back(
        &self,
        context: Context,
        graph: GraphView,
        state: State,
        heading: &mut Option<Dir>,
    ) -> Option<State> {
        let (record, (_, node)) = (self.states[state], self.states.cell(state));
        let (map, parent) = self.states.cell(record.parent);
        if record.parent == state || map != graph.map {
            return None;
        }
        let edges = || graph.grid().edges_to(node);
        let straight = edges().find(|edge| edge.dir.is_some() && edge.dir == *heading);
        let fitting = straight.and_then(|edge| {
            let before = self.states.find(map, edge.from)?;
            let distance = self.states[before].distance + self.price(context, graph, edge)?;
            (distance == record.distance).then_some(before)
        });
        if fitting.is_none() {
            *heading = edges().find(|it| it.from == parent).and_then(|it| it.dir);
        }
        fitting.or(Some(record.parent))
    }
}
