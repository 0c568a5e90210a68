//! The one search loop. A frontier, a policy and an estimate make it A*, Dijkstra's search, BFS,
//! DFS or greedy search.

use super::estimate::Estimate;
use super::filter::Filter;
use super::frontier::Frontier;
use super::goals::Goals;
use super::labels::Labels;
use super::{Step, Watch};
use crate::grid::{Cost, Dir, Edge, Grid, Node};

/// What a search adds up along a path, and when it takes a new way to a cell. The defaults count
/// steps and keep the first way.
pub(crate) trait Policy: Copy {
    /// Whether distances are costs, and not counts of steps.
    const PRICED: bool = false;
    /// Whether it runs from the goal to the start. Every cell must then be plain.
    const BACKWARDS: bool = false;

    #[inline(always)]
    fn step(self, cost: Cost) -> Cost {
        if Self::PRICED { cost } else { 1 }
    }

    #[inline(always)]
    fn admits(self, labels: &Labels, node: Node, _distance: Cost) -> bool {
        labels.get(node).is_none()
    }

    #[inline(always)]
    fn key(self, distance: Cost, estimate: Cost) -> Cost {
        distance + estimate
    }

    /// The distance of a cell through which the path may be traced.
    #[inline(always)]
    fn settled(self, labels: &Labels, node: Node) -> Option<Cost> {
        labels.get_visited(node)
    }
}

/// A* and Dijkstra's search.
#[derive(Clone, Copy)]
pub(crate) struct Cheapest<const BACKWARDS: bool = false>;

impl<const BACKWARDS: bool> Policy for Cheapest<BACKWARDS> {
    const BACKWARDS: bool = BACKWARDS;
    const PRICED: bool = true;

    #[inline(always)]
    fn admits(self, labels: &Labels, node: Node, distance: Cost) -> bool {
        labels.would_improve(node, distance)
    }

    /// A cell that fits exactly into a cheapest path is on one, visited or not.
    #[inline(always)]
    fn settled(self, labels: &Labels, node: Node) -> Option<Cost> {
        labels.get(node)
    }
}

/// BFS.
#[derive(Clone, Copy)]
pub(crate) struct FirstCome;

impl Policy for FirstCome {}

#[derive(Clone, Copy)]
pub(crate) struct Greedy;

impl Policy for Greedy {
    fn key(self, _: Cost, estimate: Cost) -> Cost {
        estimate
    }
}

/// DFS: a cell belongs to whichever visit offered it last.
#[derive(Clone, Copy)]
pub(crate) struct LastCome;

impl Policy for LastCome {
    fn admits(self, labels: &Labels, node: Node, _: Cost) -> bool {
        labels.get_visited(node).is_none()
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Progress {
    Found(Node),
    Exhausted,
    Paused,
}

/// One stretch of a search.
pub(crate) struct Run<'a, W> {
    pub grid: &'a Grid,
    pub goals: &'a Goals,
    pub filter: &'a Filter,
    pub labels: &'a mut Labels,
    /// Set when the cost limit keeps the search from a cell.
    pub cut_short: &'a mut bool,
    pub watch: &'a mut W,
    /// How many cells it may visit.
    pub budget: u64,
}

impl<W: Watch> Run<'_, W> {
    /// Returns how the stretch ended and how many cells it visited.
    ///
    /// Always inlined, so that it is compiled with the vector instructions of its caller.
    #[inline(always)]
    pub fn go<P: Policy>(
        mut self,
        frontier: &mut impl Frontier,
        policy: P,
        estimate: &impl Estimate,
    ) -> (Progress, u64) {
        let (grid, shape) = (self.grid, self.grid.shape());
        let (mut visited, unmarked) = (0, self.filter.is_empty());
        while visited < self.budget {
            let Some(node) = frontier.pop() else {
                return (Progress::Exhausted, visited);
            };
            let Some(distance) = self.labels.visit(node) else {
                continue;
            };
            visited += 1;
            self.watch.see(|| Step::Visited(shape.pos(node)));
            if self.goals.contains(node) {
                return (Progress::Found(node), visited);
            }
            let cell = grid.cell(node);
            if !(unmarked && cell.is_plain()) {
                self.offer_edges(node, distance, frontier, policy, estimate);
                continue;
            }
            let origin = estimate.place(node);
            for dir in cell.exits {
                let next = shape.step(node, dir);
                let distance = distance
                    + policy.step(grid.entry_cost(if P::BACKWARDS { node } else { next }, dir));
                if policy.admits(self.labels, next, distance) {
                    self.labels.set(next, distance);
                    // A search waits mostly on memory, and mostly goes straight on.
                    let ahead = shape.step(next, dir);
                    let beyond = shape.step(ahead, dir);
                    estimate.prefetch(ahead);
                    estimate.prefetch(beyond);
                    grid.prefetch(beyond);
                    self.labels.prefetch(beyond);
                    let left = estimate.at(estimate.step(origin, dir), next);
                    frontier.push(policy.key(distance, left), next);
                    self.watch.see(|| Step::Frontier(shape.pos(next)));
                }
            }
        }
        (Progress::Paused, visited)
    }

    /// The general form of a visit, for cells that are not plain and questions that have terms.
    #[inline(always)]
    fn offer_edges<P: Policy>(
        &mut self,
        node: Node,
        distance: Cost,
        frontier: &mut impl Frontier,
        policy: P,
        estimate: &impl Estimate,
    ) {
        for edge in self.grid.edges_from(node) {
            let Some(cost) = self.filter.price(self.grid, edge) else {
                continue;
            };
            let (next, distance) = (edge.to, distance + policy.step(cost));
            if !policy.admits(self.labels, next, distance) {
                continue;
            }
            let key = policy.key(distance, estimate.at(estimate.place(next), next));
            if P::PRICED && key > self.filter.limit {
                *self.cut_short = true;
                continue;
            }
            self.labels.set(next, distance);
            frontier.push(key, next);
            self.watch
                .see(|| Step::Frontier(self.grid.shape().pos(next)));
        }
    }
}

/// Follows a search's distances backwards.
///
/// No parents are stored. Any neighbour whose distance is less by exactly the step will do, and
/// trying straight on first keeps equally cheap paths from zigzagging.
pub(crate) struct Tracer<'a, P> {
    pub grid: &'a Grid,
    pub filter: &'a Filter,
    pub labels: &'a Labels,
    pub policy: P,
}

impl<P: Policy> Tracer<'_, P> {
    /// Fills `trail` with the cells from `goal` back to the start, and returns their cost.
    pub fn trace(&self, goal: Node, trail: &mut Vec<Node>) -> Cost {
        let (mut node, mut back, mut cost) = (goal, Dir::new(0), 0);
        trail.clear();
        trail.push(goal);
        while let Some((before, step)) = self.before(node, &mut back) {
            trail.push(before);
            (node, cost) = (before, cost + step);
        }
        cost
    }

    /// The cell before `node`, and the cost of the step from it. `back` is the way to look first,
    /// and becomes the way that it lies.
    #[inline]
    pub fn before(&self, node: Node, back: &mut Dir) -> Option<(Node, Cost)> {
        let (grid, cell, distance) = (self.grid, self.grid.cell(node), self.labels.get(node)?);
        let fits = |&(from, cost): &(Node, Cost)| {
            let before = self.policy.settled(self.labels, from);
            before.is_some_and(|before| before + self.policy.step(cost) == distance)
        };
        if cell.is_plain() && self.filter.is_empty() {
            // Opposite directions are equally long, so the way back prices the step.
            let step = |back| {
                let before = grid.shape().step(node, back);
                (
                    before,
                    grid.entry_cost(if P::BACKWARDS { before } else { node }, back),
                )
            };
            if !(cell.entries.contains(*back) && fits(&step(*back))) {
                *back = cell.entries.into_iter().find(|&back| fits(&step(back)))?;
            }
            return Some(step(*back));
        }
        let way_back = |edge: Edge| edge.dir.map(|dir| grid.layout().opposite(dir));
        let priced =
            |edge: Edge| Some((way_back(edge), (edge.from, self.filter.price(grid, edge)?)));
        let fitting = grid
            .edges_to(node)
            .filter_map(priced)
            .filter(|way| fits(&way.1));
        let (way, step) = fitting.min_by_key(|&(way, (_, cost))| {
            (if P::PRICED { 0 } else { cost }, way != Some(*back))
        })?;
        *back = way.unwrap_or(*back);
        Some(step)
    }
}
