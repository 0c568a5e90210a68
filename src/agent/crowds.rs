//! The crowd of each map, and the clock that they share.

use std::collections::BTreeMap;

use crate::crowd::{Crowd, MemberId};
use crate::grid::Revision;
use crate::planner::AgentId;
use crate::world::{GraphView, Id, World};

/// A frame is cut into rounds so that nobody is due more than a step in one, but into no more than this.
const MAX_ROUNDS: f32 = 16.0;

/// Whether crowds move freely or a step at a time, and how the present turn stands.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Turns {
    pub turn_based: bool,
    pub steps_due: u32,
    pub in_motion: bool,
}

impl Turns {
    /// Whether the next round starts a turn.
    pub fn is_due(&self) -> bool {
        self.steps_due > 0 && !self.in_motion
    }
}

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
    pub(super) fn on(&mut self, graph: GraphView) -> &mut MapCrowd {
        self.0.entry(graph.map).or_insert_with(|| MapCrowd {
            crowd: Crowd::new(graph.grid()),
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

    /// How many rounds a frame of this length needs.
    pub(super) fn rounds(&self, world: &World, seconds: f32) -> u32 {
        let navigators = self.0.keys().flat_map(|&map| world.navigators(map));
        let cheapest = navigators.filter_map(|navigator| navigator.grid().cost_range()?.0.get());
        let members = self.0.values().flat_map(|on_map| on_map.crowd.members());
        let fastest = members.fold(0.0_f32, |fastest, (_, member)| fastest.max(member.speed));
        let steps = fastest * seconds / cheapest.fold(f32::INFINITY, f32::min);
        (steps.ceil().clamp(0.0, MAX_ROUNDS) as u32).max(u32::from(seconds > 0.0))
    }
}
