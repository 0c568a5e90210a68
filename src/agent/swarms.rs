//! The swarm of each map.

use std::ops::{Index, IndexMut};

use glam::Vec2;
use slotmap::SecondaryMap;

use super::crowds::Crowds;
use super::outbox::{Outbox, Pose};
use super::turns::{TurnScope, Turns};
use crate::planner::AgentId;
use crate::steering::{Mover, MoverId, Swarm};
use crate::world::{Id, IdMap, World};

#[derive(Debug, Default)]
pub(crate) struct MapSwarm {
    pub swarm: Swarm,
    /// By the mover's index. Places that movers have left hold stale names.
    agents: Vec<AgentId>,
}

/// An agent's place in a swarm.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Berth {
    map: Id,
    mover: MoverId,
}

#[derive(Debug, Default)]
pub(crate) struct Swarms(pub IdMap<MapSwarm>);

impl Index<Berth> for Swarms {
    type Output = Mover;

    #[inline]
    fn index(&self, berth: Berth) -> &Mover {
        &self.0[&berth.map].swarm[berth.mover]
    }
}

impl IndexMut<Berth> for Swarms {
    #[inline]
    fn index_mut(&mut self, berth: Berth) -> &mut Mover {
        &mut self.0[&berth.map].swarm[berth.mover]
    }
}

impl Swarms {
    pub(super) fn join(&mut self, map: Id, agent: AgentId, mover: Mover) -> Berth {
        let MapSwarm { swarm, agents } = self.0.entry(map).or_default();
        let mover = swarm.join(mover);
        agents.resize(agents.len().max(mover.index() + 1), agent);
        agents[mover.index()] = agent;
        Berth { map, mover }
    }

    pub(super) fn leave(&mut self, berth: Berth) -> Mover {
        let swarm = &mut self.0[&berth.map].swarm;
        let mover = swarm.leave(berth.mover);
        if swarm.is_empty() {
            self.0.shift_remove(&berth.map);
        }
        mover
    }

    /// Moves every swarm on by a frame, and sets the alarms of the agents that are to look at their movers.
    pub(super) fn run(
        &mut self,
        world: &World,
        (crowds, turns): (&Crowds, &Turns),
        seconds: f32,
        alarms: &mut SecondaryMap<AgentId, f64>,
    ) {
        for (map, MapSwarm { swarm, agents }) in &mut self.0 {
            let crowd = crowds.0.get(map).into_iter();
            swarm.set_obstacles(crowd.flat_map(|on_map| on_map.crowd.discs()));
            let turn = turns.get(TurnScope::Map(*map));
            let seconds = turn.map_or(seconds, |it| it.time_left.min(seconds));
            if seconds > 0.0 {
                swarm.run(&world.navigators(*map), seconds);
            } else {
                swarm.halt();
            }
            for (id, mover) in swarm.movers_mut() {
                if std::mem::take(&mut mover.is_due) {
                    alarms[agents[id.index()]] = 0.0;
                }
            }
        }
    }

    /// Tells the engine of the movers that have changed.
    pub(super) fn pose(&mut self, world: &World, outbox: &mut Outbox) {
        for (&map, MapSwarm { swarm, .. }) in &mut self.0 {
            let Ok(to_world) = world.map(map).map(|map| map.geometry.to_world) else {
                continue;
            };
            for (_, mover) in swarm.movers_mut() {
                if std::mem::take(&mut mover.has_changed) {
                    let velocity = to_world.transform_vector2(mover.velocity);
                    // A mover that is only nudged does not turn round.
                    let is_turning = mover.velocity.length() > 0.25 * mover.disc.speed.min(1.0);
                    outbox.poses.push(Pose {
                        agent: mover.name,
                        position: (mover.disc.is_driven)
                            .then(|| to_world.transform_point2(mover.point)),
                        velocity,
                        facing: if is_turning { velocity } else { Vec2::ZERO },
                        distance_left: mover.distance_left(),
                        course: None,
                    });
                }
            }
        }
    }
}
