//! The goals of one search.

use super::{Navigator, NoPath};
use crate::grid::{Node, Pos, Shape};

#[derive(Clone, Debug, Default)]
pub(crate) struct Goals {
    /// Sorted, so that the order in which goals were given changes nothing.
    nodes: Vec<Node>,
    bits: Vec<u64>,
}

impl Goals {
    pub fn clear(&mut self, shape: &Shape) {
        for node in self.nodes.drain(..) {
            self.bits[node as usize / 64] = 0;
        }
        if self.bits.len() * 64 < shape.len() {
            self.bits = vec![0; shape.len().div_ceil(64)];
        }
    }

    /// Keeps those of `goals` that the regions do not rule out.
    pub fn reset(&mut self, map: &Navigator, start: Node, goals: &[Pos]) -> Result<(), NoPath> {
        let shape = map.grid().shape();
        self.clear(shape);
        let on_map = || goals.iter().filter_map(|&goal| shape.node(goal));
        let hopeful = on_map().filter(|&goal| map.may_reach(start, goal));
        self.nodes.extend(hopeful);
        self.nodes.sort_unstable();
        for &node in &self.nodes {
            self.bits[node as usize / 64] |= 1 << (node % 64);
        }
        if !self.nodes.is_empty() {
            Ok(())
        } else if on_map().any(|goal| map.grid().cell(goal).is_open()) {
            Err(NoPath::Unreachable)
        } else if on_map().next().is_some() {
            Err(NoPath::GoalBlocked)
        } else if goals.is_empty() {
            Err(NoPath::NoGoal)
        } else {
            Err(NoPath::GoalOffMap)
        }
    }

    pub fn nodes(&self) -> &[Node] {
        &self.nodes
    }

    #[inline(always)]
    pub fn contains(&self, node: Node) -> bool {
        self.bits[node as usize / 64] & (1 << (node % 64)) != 0
    }
}
