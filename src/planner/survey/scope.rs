//! What a survey reads.

use crate::grid::{Cost, Node};
use crate::planner::targets::Indexes;
use crate::planner::{Query, Targets, Terrain};
use crate::world::{GraphView, Id};

#[derive(Clone, Copy)]
pub(in crate::planner) struct Scope<'a> {
    /// The agent's map.
    pub terrain: Terrain<'a>,
    /// The map that the targets are on.
    pub graph: GraphView<'a>,
    pub query: &'a Query,
    /// The entity of the agent that asks, if one does.
    pub asker: Option<Id>,
    pub targets: &'a Targets,
    pub indexes: &'a Indexes,
}

/// Where a survey has set out from.
#[derive(Debug, Default)]
pub(super) struct Outset {
    /// The cells from which the regions can tell what is out of reach. There are none if a route may leave the map.
    pub starts: Vec<Node>,
    /// The most that a path may cost.
    pub limit: Cost,
}

impl Outset {
    /// False if the regions show that no path ends on a cell of the targets' map.
    pub fn may_reach(&self, graph: GraphView, end: Node) -> bool {
        let mut starts = self.starts.iter();
        if self.starts.is_empty() {
            return graph.grid().cell(end).is_open();
        }
        starts.any(|&start| graph.navigator.may_reach(start, end))
    }
}
