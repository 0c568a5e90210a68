//! What a survey reads.

use smallvec::SmallVec;

use crate::grid::{Cost, Vertex};
use crate::planner::targets::Indexes;
use crate::planner::{Query, Targets, Terrain};
use crate::search::{Region, Regional};
use crate::world::{GraphView, Id};

#[derive(Clone, Copy)]
pub(in crate::planner) struct Scope<'a> {
    /// The agent's map.
    pub terrain: Terrain<'a>,
    /// The order's map. Targets are on this map, or on a map that is linked to it.
    pub graph: GraphView<'a>,
    pub query: &'a Query,
    /// The entity of the asking agent, if an agent asks.
    pub asker: Option<Id>,
    pub targets: &'a Targets,
    pub indexes: &'a Indexes,
}

impl<'a> Scope<'a> {
    /// Whether a target on a map may be chosen.
    pub fn covers(self, map: Id) -> bool {
        map == self.graph.map || !self.query.is_for_one_map
    }

    /// The terrain of each map whose targets may be chosen.
    pub fn terrains(self) -> impl Iterator<Item = Terrain<'a>> {
        let own = Terrain {
            graph: self.graph,
            ..self.terrain
        };
        own.graphs()
            .take_while(move |it| self.covers(it.map))
            .map(move |graph| Terrain { graph, ..own })
    }
}

/// Where a survey has set out from.
#[derive(Debug, Default)]
pub(super) struct Outset {
    /// The cells from which the regions can tell what is out of reach. The last is the agent's own.
    pub starts: SmallVec<[Vertex; 2]>,
    /// The most that a path may cost.
    pub limit: Cost,
}

impl Outset {
    /// Returns a test that is false for a cell if the regions show that no route can end there.
    pub fn may_reach(&self, terrain: Terrain) -> impl Fn(Vertex) -> bool {
        let regions = SmallVec::<[Region; 4]>::from_iter(
            self.starts.iter().flat_map(|&it| terrain.regions_from(it)),
        );
        move |end| terrain.region(end).is_some_and(|it| regions.contains(&it))
    }
}
