//! The crowd of each map, and agents' places in them.

use std::ops::{Index, IndexMut};

use glam::Vec2;

use super::stand_ins::{Named, Roll, StandIns};
use crate::crowd::{Build, Crowd, Member, MemberId};
use crate::grid::{Footprint, Grid, Node, Pos, Revision};
use crate::planner::AgentId;
use crate::search::Navigator;
use crate::steering::{Layers, Presence};
use crate::world::{GraphView, Id, IdMap, Map, ProfileId, World};

#[derive(Debug)]
pub(crate) struct MapCrowd {
    pub crowd: Crowd,
    roll: Roll,
    stand_ins: StandIns,
    generation: Revision,
}

impl MapCrowd {
    /// A member's agent, and the engine's id for that agent.
    pub(super) fn agent(&self, member: MemberId) -> (AgentId, Id) {
        self.roll.agent(member)
    }

    /// The agent that a member moves. `None` for a stand-in.
    #[inline]
    pub(super) fn walker(&self, member: MemberId) -> Option<AgentId> {
        (!self.roll.is_stand_in(member)).then(|| self.roll.agent(member).0)
    }

    /// The bodies, as round agents see them.
    pub(super) fn presences<'a>(&'a self, map: &'a Map) -> impl Iterator<Item = Presence> {
        let bodies = self
            .crowd
            .discs()
            .filter(|it| !self.roll.is_stand_in(it.member));
        bodies.map(|it| {
            let layers = Layers::usual(map.spec.profiles[it.profile].flying);
            Presence::body(it.point, it.velocity, it.radius, layers)
        })
    }

    /// Keeps the bodies off the tiles of some discs.
    pub(super) fn stand_in_for<'a>(
        &mut self,
        map: &Map,
        discs: impl Iterator<Item = (Named, &'a Presence)>,
        now: f64,
    ) {
        let grids = map.navigators().map(Navigator::grid);
        if let Some(narrow) = grids.zip(0..).find(|it| it.0.footprint() == Footprint::ONE) {
            (self.stand_ins).update((&mut self.crowd, &mut self.roll), narrow, discs, now);
        }
    }

    /// Makes the idle bodies on `tiles` step aside for a round agent of this speed.
    pub(super) fn clear_way(
        &mut self,
        agent: Named,
        graph: (&Grid, usize),
        tiles: &[Pos],
        (speed, now): (f32, f64),
    ) {
        (self.stand_ins).usher(
            (&mut self.crowd, &mut self.roll),
            graph,
            (agent, speed),
            tiles,
            now,
        );
    }

    /// Updates the crowd after chunks have been loaded or unloaded.
    pub(super) fn reshape(&mut self, maps: &[&Navigator], by: Vec2) {
        self.stand_ins.clear(&mut self.crowd);
        self.crowd.reshape(maps, by);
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
            roll: Roll::default(),
            stand_ins: StandIns::default(),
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
        let MapCrowd { crowd, roll, .. } = &mut self.0[&graph.map];
        let member = crowd.join_on(
            graph.grid(),
            node,
            Build {
                profile: graph.profile,
                immovable,
            },
        );
        roll.enter(member, agent, false);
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

    /// Drops the crowds whose maps are gone or have changed shape. Their members must already have left.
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
