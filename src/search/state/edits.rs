//! Going on with a search whose map has been edited while it was paused.
//!
//! The cells beside each step that has become cheaper are visited again, so that the search sees the change. But the search has
//! also seen steps that no longer exist, so its path may take such a step, or may not be the cheapest.

use super::{Moves, SearchState};
use crate::grid::{Cost, Edge, Grid, Node};
use crate::search::frontier::Frontier;
use crate::search::heuristic::GoalBounds;
use crate::search::{Algorithm, Navigator};

impl SearchState {
    /// `eased` are the cells onto which a step is new or cheaper. Returns the work done, or `None`
    /// if the search cannot go on.
    pub fn absorb(&mut self, map: &Navigator, eased: impl Iterator<Item = Node>) -> Option<u64> {
        let (grid, goals) = (map.grid(), self.goals.nodes());
        let has_goal = match self.backwards_from {
            Some(goal) => {
                (self.moves == Moves::Blocks || grid.is_regular())
                    && grid.cell(self.filter.start).is_open()
                    && map.may_reach(self.filter.start, goal)
            }
            None => {
                goals.is_empty()
                    || goals
                        .iter()
                        .any(|&goal| map.may_reach(self.filter.start, goal))
            }
        };
        if self.moves == Moves::Long || self.algorithm == Algorithm::DeadEndFilling || !has_goal {
            return None;
        }
        if self.moves == Moves::Blocks {
            return self.blocks.absorb(map.indexed(), &self.filter, eased);
        }
        self.has_met_edits = true;
        self.lane_mask = self.lanes_for_steps(map);
        // A blocked cell's row of the landmarks means nothing.
        let open = Vec::from_iter(
            goals
                .iter()
                .copied()
                .filter(|&goal| grid.cell(goal).is_open()),
        );
        let landmarks = map.landmarks().bounds(grid, self.lane_mask);
        GoalBounds::group(&mut self.goal_bounds, grid, &open, landmarks);

        let mut work = goals.len() as u64 / 4;
        for node in eased {
            work += 1;
            for from in grid.edges_to(node).map(|edge| edge.from).chain([node]) {
                if let Some(distance) = self.distances.get(from) {
                    self.distances.set(from, distance);
                    self.push_first(from);
                }
            }
        }
        Some(work)
    }

    fn push_first(&mut self, node: Node) {
        match self.algorithm {
            Algorithm::Dfs => self.stack.push(node),
            Algorithm::BestFirst => Frontier::push(&mut self.greedy, 0, node),
            exact if exact.is_exact() => self.heap.push_any(0, node),
            _ => self.queue.push_front(node),
        }
    }

    /// Like [`StepTracer::trace`](crate::search::best_first::StepTracer::trace), but through any cells with lower distances. It
    /// takes an illegal step only where no legal step leads on, and counts that step as free. The path is empty if it cannot be
    /// traced, for example when a link on it has been removed.
    pub(super) fn trace_past_edits(&self, grid: &Grid, end: Node, path: &mut Vec<Node>) -> Cost {
        let is_backwards = self.backwards_from.is_some();
        let (mut node, mut total) = (if is_backwards { self.filter.start } else { end }, 0);
        path.clear();
        path.push(node);
        while let Some(distance @ 1..) = self.distances.get(node) {
            let lower = |other: Node| self.distances.get(other).filter(|&it| it < distance);
            let priced = |edge: Edge, other: Node| {
                let cost = self.filter.price(grid, edge)?;
                let weight = if self.algorithm.is_exact() { cost } else { 1 };
                Some((lower(other)? + weight, other, cost))
            };
            let legal = match is_backwards {
                true => grid
                    .edges_from(node)
                    .filter_map(|it| priced(it, it.to))
                    .min(),
                false => grid
                    .edges_to(node)
                    .filter_map(|it| priced(it, it.from))
                    .min(),
            };
            let any = || {
                let around = grid
                    .layout()
                    .steps()
                    .into_iter()
                    .map(|dir| grid.next(node, dir));
                // A step that still exists but is not legal is a step that the terms forbid.
                around
                    .filter(|&other| is_backwards || grid.edge(other, node).is_none())
                    .filter_map(|other| Some((lower(other)?, other, 0)))
                    .min()
            };
            let Some((_, other, cost)) = legal.or_else(any) else {
                path.clear();
                break;
            };
            (node, total) = (other, total + cost);
            path.push(node);
        }
        total
    }
}
