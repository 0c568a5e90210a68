//! The swarm of each map.

use std::collections::BTreeMap;

use glam::Vec2;

use super::crowds::Crowds;
use super::outbox::{Outbox, Pose};
use super::turns::TurnBasedMaps;
use crate::planner::AgentId;
use crate::steering::{Mover, MoverId, Swarm};
use crate::world::{Id, World};

#[derive(Debug, Default)]
pub(crate) struct MapSwarm {
    pub swarm: Swarm,
    /// By the mover's index. Places that movers have left hold stale names.
    agents: Vec<AgentId>,
}

#[derive(Debug, Default)]
pub(crate) struct Swarms(pub BTreeMap<Id, MapSwarm>);

impl Swarms {
    pub(super) fn join(&mut self, map: Id, agent: AgentId, mover: Mover) -> MoverId {
        let MapSwarm { swarm, agents } = self.0.entry(map).or_default();
        let id = swarm.join(mover);
        agents.resize(agents.len().max(id.index() + 1), agent);
        agents[id.index()] = agent;
        id
    }

    pub(super) fn leave(&mut self, map: Id, id: MoverId) -> Option<Mover> {
        let swarm = &mut self.0.get_mut(&map)?.swarm;
        let mover = swarm.leave(id);
        if swarm.is_empty() {
            self.0.remove(&map);
        }
        Some(mover)
    }

    /// Moves every swarm on by a frame, and lists the agents that are to look at their movers.
    pub(super) fn run(
        &mut self,
        world: &World,
        (crowds, turns): (&Crowds, &TurnBasedMaps),
        seconds: f32,
        due: &mut Vec<AgentId>,
    ) {
        for (map, MapSwarm { swarm, agents }) in &mut self.0 {
            let crowd = crowds.0.get(map).into_iter();
            swarm.set_obstacles(crowd.flat_map(|on_map| on_map.crowd.discs()));
            let seconds = turns
                .0
                .get(map)
                .map_or(seconds, |it| it.swarm_time.min(seconds));
            match seconds > 0.0 {
                true => swarm.run(&world.navigators(*map), seconds),
                false => swarm.halt(),
            }
            for (id, mover) in swarm.movers_mut() {
                due.extend(std::mem::take(&mut mover.is_due).then_some(agents[id.index()]));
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
                    // One that is only nudged does not turn round.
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
