//! The crowd of each map, and agents' places in them.

use std::ops::{Index, IndexMut};

use crate::crowd::{Build, Crowd, Member, MemberId};
use crate::grid::{Node, Revision};
use crate::planner::AgentId;
use crate::world::{GraphView, Id, IdMap, ProfileId, World};

#[derive(Debug)]
pub(crate) struct MapCrowd {
    pub crowd: Crowd,
    /// By the member's index. Places that members have left hold stale names.
    agents: Vec<(AgentId, Id)>,
    generation: Revision,
}

impl MapCrowd {
    /// A member's agent, and the engine's name for that.
    pub(super) fn agent(&self, member: MemberId) -> (AgentId, Id) {
        self.agents[member.index()]
    }
}

/// An agent's place in a crowd.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Seat {
    pub map: Id,
    pub member: MemberId,
}

#[derive(Debug, Default)]
pub(crate) struct Crowds(pub IdMap<MapCrowd>);

impl Crowds {
    /// The crowd of a map, which is made if the map has none.
    pub(super) fn on(&mut self, graph: GraphView, clock: f64) -> &mut Crowd {
        let on_map = self.0.entry(graph.map).or_insert_with(|| MapCrowd {
            crowd: Crowd::for_agents(graph.grid(), clock),
            agents: Vec::new(),
            generation: graph.generation,
        });
        &mut on_map.crowd
    }

    /// Puts an agent on a tile that [`on`](Self::on) has shown to be free.
    pub(super) fn seat(
        &mut self,
        agent: (AgentId, Id),
        graph: GraphView,
        node: Node,
        immovable: bool,
    ) -> Seat {
        let MapCrowd { crowd, agents, .. } = &mut self.0[&graph.map];
        let member = crowd.join_on(
            graph.grid(),
            node,
            Build {
                profile: graph.profile,
                immovable,
            },
        );
        agents.resize(agents.len().max(member.index() + 1), agent);
        agents[member.index()] = agent;
        Seat {
            map: graph.map,
            member,
        }
    }

    #[inline]
    pub(super) fn of(&mut self, seat: Seat) -> &mut Crowd {
        &mut self.0[&seat.map].crowd
    }

    /// Frees a seat's tiles.
    pub(super) fn leave(&mut self, seat: &mut Option<Seat>) {
        if let Some(seat) = seat.take() {
            self.of(seat).leave(seat.member);
        }
    }

    /// Drops the crowds whose maps have gone, or have another shape. Their members must have left.
    pub(super) fn drop_outdated(&mut self, world: &World) {
        self.0.retain(|&map, crowd| {
            (world.placed(map, &ProfileId::default()))
                .is_ok_and(|graph| graph.generation == crowd.generation)
        });
    }
}

impl Index<Seat> for Crowds {
    type Output = Member;

    #[inline]
    fn index(&self, seat: Seat) -> &Member {
        self.0[&seat.map].crowd.member(seat.member)
    }
}

impl IndexMut<Seat> for Crowds {
    #[inline]
    fn index_mut(&mut self, seat: Seat) -> &mut Member {
        self.of(seat).member_mut(seat.member)
    }
}
