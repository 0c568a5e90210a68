//! The swarm of each map.

use std::ops::{Index, IndexMut};

use glam::Vec2;
use slotmap::SecondaryMap;

use super::crowds::Crowds;
use super::outbox::{Outbox, Pose};
use super::turns::{TurnScope, Turns};
use crate::places::Register;
use crate::planner::AgentId;
use crate::steering::{Detours, Mover, MoverId, Swarm};
use crate::world::{Change, Effect, Executor, Id, IdMap, World};

#[derive(Debug, Default)]
pub(crate) struct MapSwarm {
    pub swarm: Swarm,
    pub(super) places: Register<MoverId>,
    /// By the mover's index. Places that movers have left hold stale names.
    agents: Vec<AgentId>,
}

impl MapSwarm {
    /// Moves everything along with the whole plane.
    pub(super) fn reshape(&mut self, by: Vec2) {
        self.swarm.reshape(by);
        self.places.translate(by);
    }
}

/// An agent's place in a swarm.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Berth {
    pub(super) map: Id,
    pub(super) mover: MoverId,
}

#[derive(Debug, Default)]
pub(crate) struct Swarms {
    pub maps: IdMap<MapSwarm>,
    pub(super) detours: Detours,
}

impl Index<Berth> for Swarms {
    type Output = Mover;

    #[inline]
    fn index(&self, berth: Berth) -> &Mover {
        &self.maps[&berth.map].swarm[berth.mover]
    }
}

impl IndexMut<Berth> for Swarms {
    #[inline]
    fn index_mut(&mut self, berth: Berth) -> &mut Mover {
        &mut self.maps[&berth.map].swarm[berth.mover]
    }
}

impl Swarms {
    pub(super) fn join(&mut self, map: Id, agent: AgentId, mover: Mover) -> Berth {
        let MapSwarm { swarm, agents, .. } = self.maps.entry(map).or_default();
        let mover = swarm.join(mover);
        agents.resize(agents.len().max(mover.index() + 1), agent);
        agents[mover.index()] = agent;
        Berth { map, mover }
    }

    pub(super) fn leave(&mut self, berth: Berth) -> Option<Mover> {
        let swarm = &mut self.maps[&berth.map].swarm;
        let mover = swarm.leave(berth.mover);
        if swarm.is_empty() {
            self.maps.shift_remove(&berth.map);
        }
        mover
    }

    /// Tells each swarm of the tiles that edits have blocked.
    pub(super) fn note_changes(&mut self, world: &World, changes: &[Change]) {
        for (&map, MapSwarm { swarm, .. }) in &mut self.maps {
            let graphs = world.navigators(map);
            for it in changes
                .iter()
                .filter(|it| it.place.map == map && it.effect == Effect::Dearer)
            {
                if graphs
                    .get(it.profile)
                    .is_some_and(|graph| !graph.grid().is_open(it.place.tile))
                {
                    swarm.note_built(it.profile, it.node);
                }
            }
        }
    }

    /// Gives the searches for detours and places their work budget for a frame.
    pub(super) fn grant(&mut self, work: u64) {
        self.detours.work_left = self
            .detours
            .work_left
            .min(0)
            .saturating_add_unsigned(work.max(1));
    }

    /// Moves every swarm on by a frame.
    pub(super) fn run(
        &mut self,
        world: &World,
        (crowds, turns): (&mut Crowds, &Turns),
        (seconds, now): (f32, f64),
        executor: Executor,
    ) {
        for (&id, MapSwarm { swarm, agents, .. }) in &mut self.maps {
            let turn = turns.get(TurnScope::Map(id));
            let allowed = turn.map_or(seconds, |it| it.time_left.min(seconds));
            let (Ok(map), true) = (world.map(id), allowed > 0.0) else {
                swarm.pause(seconds > 0.0);
                continue;
            };
            let crowd = crowds.0.get(&id).into_iter();
            swarm.run(
                map,
                crowd.flat_map(|it| it.presences(map)),
                allowed,
                executor,
            );
            if let Some(crowd) = crowds.0.get_mut(&id) {
                let firm = swarm.presences().filter(|(_, it)| it.bars_bodies);
                let firm = firm.map(|(id, it)| ((agents[id.index()], swarm[id].name), it));
                crowd.stand_in_for(map, firm, now);
            }
        }
        for (&id, crowd) in crowds
            .0
            .iter_mut()
            .filter(|it| !self.maps.contains_key(it.0))
        {
            if let Ok(map) = world.map(id) {
                crowd.stand_in_for(map, std::iter::empty(), now);
            }
        }
    }

    /// Tells the engine which movers have changed, and sets the alarms of the agents that need to check their movers.
    pub(super) fn report(
        &mut self,
        world: &World,
        outbox: &mut Outbox,
        alarms: &mut SecondaryMap<AgentId, f64>,
    ) {
        for (&map, MapSwarm { swarm, agents, .. }) in &mut self.maps {
            for id in swarm.take_due() {
                alarms[agents[id.index()]] = 0.0;
            }
            let to_world = world.map(map).map(|map| map.geometry.to_world);
            for batch in swarm.take_shown() {
                let Ok(to_world) = to_world else { continue };
                outbox.poses.extend(batch.map(|it| {
                    let velocity = to_world.transform_vector2(it.velocity);
                    Pose {
                        agent: it.name,
                        position: it.point.map(|point| to_world.transform_point2(point)),
                        velocity,
                        facing: if it.is_turning { velocity } else { Vec2::ZERO },
                        distance_left: it.distance_left,
                        kind: Default::default(),
                        course: None,
                    }
                }));
            }
        }
    }
}
