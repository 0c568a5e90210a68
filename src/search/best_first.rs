//! The best-first search loop. Its frontier (open list), policy and heuristic make it A* (Hart,
//! Nilsson and Raphael, 1968), Dijkstra's search (1959), BFS, DFS or greedy search.

use super::distance_table::DistanceTable;
use super::filter::Filter;
use super::frontier::Frontier;
use super::goal_set::GoalSet;
use super::heuristic::Heuristic;
use super::{Step, Watch};
use crate::grid::{Cost, Dir, Edge, Grid, Node};

/// How a search measures paths, and when it replaces the known path to a cell. The defaults count
/// steps and keep the first path found.
pub(crate) trait Policy: Copy {
    /// Whether distances are costs, and not counts of steps.
    const WEIGHTED: bool = false;
    /// Whether the search runs from the goal to the start. Every cell must then be plain.
    const BACKWARDS: bool = false;

    /// What a step of this cost adds to a distance.
    #[inline(always)]
    fn weight(self, cost: Cost) -> Cost {
        if Self::WEIGHTED { cost } else { 1 }
    }

    /// Whether a new path to `node` replaces the known one.
    #[inline(always)]
    fn should_relax(self, distances: &DistanceTable, node: Node, _distance: Cost) -> bool {
        distances.get(node).is_none()
    }

    /// A cell's priority in the frontier, from its distance (g) and its heuristic (h).
    #[inline(always)]
    fn key(self, distance: Cost, remaining: Cost) -> Cost {
        distance + remaining
    }

    /// The distance of a cell, if the path may be traced back through it.
    #[inline(always)]
    fn traceable_distance(self, distances: &DistanceTable, node: Node) -> Option<Cost> {
        distances.get_visited(node)
    }
}

/// A* and Dijkstra's search.
#[derive(Clone, Copy)]
pub(crate) struct Cheapest<const BACKWARDS: bool = false>;

impl<const BACKWARDS: bool> Policy for Cheapest<BACKWARDS> {
    const BACKWARDS: bool = BACKWARDS;
    const WEIGHTED: bool = true;

    #[inline(always)]
    fn should_relax(self, distances: &DistanceTable, node: Node, distance: Cost) -> bool {
        distances.would_improve(node, distance)
    }

    /// Accepts any reached cell, visited or not. A cell whose distance fits exactly into a cheapest path is on a cheapest path.
    #[inline(always)]
    fn traceable_distance(self, distances: &DistanceTable, node: Node) -> Option<Cost> {
        distances.get(node)
    }
}

/// BFS: a cell keeps the first path that reached it.
#[derive(Clone, Copy)]
pub(crate) struct BreadthFirst;

impl Policy for BreadthFirst {}

/// Greedy best-first search: cells are ordered by the heuristic alone.
#[derive(Clone, Copy)]
pub(crate) struct Greedy;

impl Policy for Greedy {
    fn key(self, _: Cost, remaining: Cost) -> Cost {
        remaining
    }
}

/// DFS: until a cell is visited, it takes the latest path that reached it.
#[derive(Clone, Copy)]
pub(crate) struct DepthFirst;

impl Policy for DepthFirst {
    fn should_relax(self, distances: &DistanceTable, node: Node, _: Cost) -> bool {
        distances.get_visited(node).is_none()
    }
}

/// How a slice of a search ended.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Progress {
    Found(Node),
    Exhausted,
    Paused,
}

/// One slice of a search: the state that it borrows, and its budget.
pub(crate) struct SearchSlice<'a, W> {
    pub grid: &'a Grid,
    pub goals: &'a GoalSet,
    pub filter: &'a Filter,
    pub distances: &'a mut DistanceTable,
    /// Set when the cost limit keeps the search from a cell.
    pub hit_limit: &'a mut bool,
    pub watch: &'a mut W,
    /// How many cells this slice may visit.
    pub budget: u64,
}

impl<W: Watch> SearchSlice<'_, W> {
    /// Visits cells until it finds a goal, or runs out of cells or budget. Returns which happened,
    /// and how many cells it visited.
    ///
    /// Always inlined, so that it is compiled with the vector instructions of its caller.
    #[inline(always)]
    pub fn run<P: Policy>(
        mut self,
        frontier: &mut impl Frontier,
        policy: P,
        heuristic: &impl Heuristic,
    ) -> (Progress, u64) {
        let (grid, shape) = (self.grid, self.grid.shape());
        let (mut visited, unfiltered) = (0, self.filter.is_empty());
        while visited < self.budget {
            let Some(node) = frontier.pop() else {
                return (Progress::Exhausted, visited);
            };
            let Some(distance) = self.distances.visit(node) else {
                continue;
            };
            visited += 1;
            self.watch.see(|| Step::Visited(shape.pos(node)));
            if self.goals.contains(node) {
                return (Progress::Found(node), visited);
            }
            let cell = grid.cell(node);
            if !(unfiltered && cell.is_plain()) {
                self.relax_edges(node, distance, frontier, policy, heuristic);
                continue;
            }
            let origin = heuristic.coords(node);
            for dir in cell.exits {
                let next = shape.step(node, dir);
                let distance = distance
                    + policy.weight(grid.entry_cost(if P::BACKWARDS { node } else { next }, dir));
                if policy.should_relax(self.distances, next, distance) {
                    self.distances.set(next, distance);
                    // Prefetch straight on: searches tend that way, and cache misses dominate.
                    let ahead = shape.step(next, dir);
                    let beyond = shape.step(ahead, dir);
                    heuristic.prefetch(ahead);
                    heuristic.prefetch(beyond);
                    grid.prefetch(beyond);
                    self.distances.prefetch(beyond);
                    let remaining = heuristic.estimate(heuristic.step(origin, dir), next);
                    frontier.push(policy.key(distance, remaining), next);
                    self.watch.see(|| Step::Frontier(shape.pos(next)));
                }
            }
        }
        (Progress::Paused, visited)
    }

    /// Relaxes every edge out of `node`. This is the slow path, for cells that are not plain and
    /// for queries with a filter.
    #[inline(always)]
    fn relax_edges<P: Policy>(
        &mut self,
        node: Node,
        distance: Cost,
        frontier: &mut impl Frontier,
        policy: P,
        heuristic: &impl Heuristic,
    ) {
        for edge in self.grid.edges_from(node) {
            let Some(cost) = self.filter.price(self.grid, edge) else {
                continue;
            };
            let (next, distance) = (edge.to, distance + policy.weight(cost));
            if !policy.should_relax(self.distances, next, distance) {
                continue;
            }
            let key = policy.key(distance, heuristic.estimate(heuristic.coords(next), next));
            if P::WEIGHTED && key > self.filter.limit {
                *self.hit_limit = true;
                continue;
            }
            self.distances.set(next, distance);
            frontier.push(key, next);
            self.watch
                .see(|| Step::Frontier(self.grid.shape().pos(next)));
        }
    }
}

/// Reconstructs a path by following a search's distances backwards.
///
/// No parents are stored. The predecessor is any neighbour whose distance is lower by exactly the cost of the step. Trying
/// straight on first keeps equally cheap paths from zigzagging.
pub(crate) struct StepTracer<'a, P> {
    pub grid: &'a Grid,
    pub filter: &'a Filter,
    pub distances: &'a DistanceTable,
    pub policy: P,
}

impl<P: Policy> StepTracer<'_, P> {
    /// Fills `path` with the cells from `goal` back to the start, and returns their cost.
    pub fn trace(&self, goal: Node, path: &mut Vec<Node>) -> Cost {
        let (mut node, mut back, mut cost) = (goal, Dir::new(0), 0);
        path.clear();
        path.push(goal);
        while let Some((before, step)) = self.predecessor(node, &mut back) {
            path.push(before);
            node = before;
            cost += step;
        }
        cost
    }

    /// The cell before `node` on its path, and the cost of the step from it. `back` is the
    /// direction to try first, and is set to the direction of that cell.
    #[inline]
    pub fn predecessor(&self, node: Node, back: &mut Dir) -> Option<(Node, Cost)> {
        let (grid, cell, distance) = (self.grid, self.grid.cell(node), self.distances.get(node)?);
        let fits = |&(from, cost): &(Node, Cost)| {
            let before = self.policy.traceable_distance(self.distances, from);
            before.is_some_and(|before| before + self.policy.weight(cost) == distance)
        };
        if cell.is_plain() && self.filter.is_empty() {
            // Opposite directions are equally long, so the step can be priced with the direction back.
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
            .filter(|(_, step)| fits(step));
        let (way, step) = fitting.min_by_key(|&(way, (_, cost))| {
            (if P::WEIGHTED { 0 } else { cost }, way != Some(*back))
        })?;
        *back = way.unwrap_or(*back);
        Some(step)
    }
}
