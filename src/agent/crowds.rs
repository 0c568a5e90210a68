//! The crowd of each map.

use std::collections::BTreeMap;

use crate::crowd::{Crowd, MemberId};
use crate::grid::Revision;
use crate::planner::AgentId;
use crate::world::{GraphView, Id, World};

#[derive(Debug)]
pub(crate) struct MapCrowd {
    pub crowd: Crowd,
    /// By the member's index. Places that members have left hold stale names.
    agents: Vec<AgentId>,
    generation: Revision,
}

impl MapCrowd {
    pub(super) fn agent(&self, member: MemberId) -> AgentId {
        self.agents[member.index()]
    }

    pub(super) fn enrol(&mut self, member: MemberId, agent: AgentId) {
        self.agents
            .resize(self.agents.len().max(member.index() + 1), agent);
        self.agents[member.index()] = agent;
    }
}

#[derive(Debug, Default)]
pub(crate) struct Crowds(pub BTreeMap<Id, MapCrowd>);

impl Crowds {
    /// The crowd of a map, which is made if it has none.
    pub(super) fn on(&mut self, graph: GraphView, clock: f64) -> &mut MapCrowd {
        self.0.entry(graph.map).or_insert_with(|| MapCrowd {
            crowd: Crowd::new(graph.grid()).at_time(clock),
            agents: Vec::new(),
            generation: graph.generation,
        })
    }

    /// Drops the crowds whose maps have gone, or have another shape.
    pub(super) fn drop_outdated(&mut self, world: &World) {
        self.0.retain(|&map, crowd| {
            world
                .placed(map, "")
                .is_ok_and(|graph| graph.generation == crowd.generation)
        });
    }
}
