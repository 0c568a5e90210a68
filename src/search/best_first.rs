//! The one search loop. A frontier, a policy and an estimate make it A*, Dijkstra's search, BFS,
//! DFS or greedy search.

use super::estimate::Estimate;
use super::frontier::Frontier;
use super::goals::Goals;
use super::labels::Labels;
use super::{Step, Watch};
use crate::grid::{Cost, Dir, Grid, Node};

/// What a search adds up along a path, and when it takes a new way to a cell. The defaults count
/// steps and keep the first way.
pub(crate) trait Policy: Copy {
    #[inline(always)]
    fn step(self, _grid: &Grid, _dir: Dir, _to: Node) -> Cost {
        1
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
pub(crate) struct Cheapest;

impl Policy for Cheapest {
    #[inline(always)]
    fn step(self, grid: &Grid, dir: Dir, to: Node) -> Cost {
        grid.entry_cost(to, dir)
    }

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
    pub labels: &'a mut Labels,
    pub watch: &'a mut W,
    /// How many cells it may visit.
    pub budget: u64,
}

impl<W: Watch> Run<'_, W> {
    /// Returns how the stretch ended and how many cells it visited.
    ///
    /// Always inlined, so that it is compiled with the vector instructions of its caller.
    #[inline(always)]
    pub fn go(
        self,
        frontier: &mut impl Frontier,
        policy: impl Policy,
        estimate: &impl Estimate,
    ) -> (Progress, u64) {
        let (grid, shape) = (self.grid, self.grid.shape());
        let mut visited = 0;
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
            let origin = estimate.origin(node);
            for dir in grid.cell(node).exits {
                let next = shape.step(node, dir);
                let distance = distance + policy.step(grid, dir, next);
                if policy.admits(self.labels, next, distance) {
                    self.labels.set(next, distance);
                    // A search waits mostly on memory, and mostly goes straight on.
                    let ahead = shape.step(next, dir);
                    let beyond = shape.step(ahead, dir);
                    estimate.prefetch(ahead);
                    estimate.prefetch(beyond);
                    grid.prefetch(beyond);
                    self.labels.prefetch(beyond);
                    frontier.push(policy.key(distance, estimate.at(origin, dir, next)), next);
                    self.watch.see(|| Step::Frontier(shape.pos(next)));
                }
            }
        }
        (Progress::Paused, visited)
    }
}

/// Fills `trail` with the cells from `goal` back to the start, and returns their cost.
///
/// No parents are stored. Any neighbour whose distance is less by exactly the step will do, and
/// trying straight on first keeps equally cheap paths from zigzagging.
pub(crate) fn trace(
    grid: &Grid,
    labels: &Labels,
    policy: impl Policy,
    goal: Node,
    trail: &mut Vec<Node>,
) -> Cost {
    let shape = grid.shape();
    let (mut node, mut heading, mut cost) = (goal, Dir::new(0), 0);
    trail.clear();
    loop {
        trail.push(node);
        let distance = labels.get(node);
        // Opposite directions are equally long, so the way back prices the step.
        let leads_here = |&back: &Dir| {
            let before = policy.settled(labels, shape.step(node, back));
            before.map(|before| before + policy.step(grid, back, node)) == distance
        };
        let entries = grid.cell(node).entries;
        if !(entries.contains(heading) && leads_here(&heading)) {
            match entries.into_iter().find(leads_here) {
                Some(back) => heading = back,
                None => return cost,
            }
        }
        cost += grid.entry_cost(node, heading);
        node = shape.step(node, heading);
    }
}
