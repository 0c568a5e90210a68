//! The cells on which one search may end.

use fixedbitset::FixedBitSet;

use crate::grid::{Node, Shape};

/// A cell on which a path may end, and the index of the target that it stands for.
pub(crate) type End = (Node, usize);

#[derive(Clone, Debug, Default)]
pub(crate) struct GoalSet {
    /// Sorted, so that the order in which goals were given changes nothing.
    nodes: Vec<Node>,
    bits: FixedBitSet,
}

impl GoalSet {
    pub fn reset(&mut self, shape: &Shape, nodes: impl IntoIterator<Item = Node>) {
        for node in self.nodes.drain(..) {
            self.bits.remove(node as usize);
        }
        self.bits.grow(shape.len());
        self.nodes.extend(nodes);
        self.nodes.sort_unstable();
        for &node in &self.nodes {
            self.bits.insert(node as usize);
        }
    }

    /// Stops a search from ending on this goal. It stays in [`nodes`](Self::nodes).
    pub fn skip_goal(&mut self, node: Node) {
        self.bits.remove(node as usize);
    }

    pub fn nodes(&self) -> &[Node] {
        &self.nodes
    }

    #[inline(always)]
    pub fn contains(&self, node: Node) -> bool {
        self.bits.contains(node as usize)
    }
}
