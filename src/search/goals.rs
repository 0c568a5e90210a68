//! The cells on which one search may end.

use crate::grid::{Node, Shape};

#[derive(Clone, Debug, Default)]
pub(crate) struct Goals {
    /// Sorted, so that the order in which goals were given changes nothing.
    nodes: Vec<Node>,
    bits: Vec<u64>,
}

impl Goals {
    pub fn reset(&mut self, shape: &Shape, nodes: impl IntoIterator<Item = Node>) {
        for node in self.nodes.drain(..) {
            self.bits[node as usize / 64] = 0;
        }
        if self.bits.len() * 64 < shape.len() {
            self.bits = vec![0; shape.len().div_ceil(64)];
        }
        self.nodes.extend(nodes);
        self.nodes.sort_unstable();
        for &node in &self.nodes {
            self.bits[node as usize / 64] |= 1 << (node % 64);
        }
    }

    /// Lets the search pass a goal. It stays in [`nodes`](Self::nodes).
    pub fn pass_over(&mut self, node: Node) {
        self.bits[node as usize / 64] &= !(1 << (node % 64));
    }

    pub fn nodes(&self) -> &[Node] {
        &self.nodes
    }

    #[inline(always)]
    pub fn contains(&self, node: Node) -> bool {
        self.bits[node as usize / 64] & (1 << (node % 64)) != 0
    }
}
