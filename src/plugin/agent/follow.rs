//! Running a frame of the core's agents.

use bevy::ecs::system::{SystemChangeTick, SystemParam, SystemState};
use bevy::prelude::*;

use super::inputs::Changes;
use super::outputs::{Outputs, OwnWrites, publish};
use super::{AgentHandle, FollowPath, NavAgent, NavBudget, NavCrowd, NavMotion};
use crate::plugin::NavPath;
use crate::plugin::changed::{Watched, scan};
use crate::plugin::navigation::Navigation;

/// The one pass of a frame over all agents.
#[derive(SystemParam)]
pub(super) struct Coasting<'w, 's> {
    agents: Query<
        'w,
        's,
        (
            Entity,
            &'static mut AgentHandle,
            &'static mut Transform,
            &'static mut NavMotion,
        ),
    >,
    speeds: Watched<'w, 's, FollowPath, NavAgent>,
    paths: Watched<'w, 's, NavPath, NavAgent>,
    navigation: Res<'w, Navigation>,
    own_writes: ResMut<'w, OwnWrites>,
    ticks: SystemChangeTick,
}

impl Coasting<'_, '_> {
    /// Moves agents along their courses for a frame of this length, and lists those that the game
    /// may have changed. The core then has the last word on those.
    fn run(&mut self, seconds: f32) -> Vec<Entity> {
        let (clock, mut changed) = (self.navigation.runtime.clock_after(seconds), Vec::new());
        scan(&self.speeds, None, &mut changed);
        scan(&self.paths, None, &mut changed);
        self.own_writes.0 = self.ticks.this_run();
        self.agents
            .iter_mut()
            .for_each(|(entity, mut handle, mut transform, mut motion)| {
                let handle = handle.bypass_change_detection();
                if transform.translation.xy() != handle.translation {
                    changed.push(entity);
                } else if seconds > 0.0 {
                    handle.coast(clock, &mut transform, &mut motion);
                }
            });
        changed
    }
}

/// It has the world to itself, so that observers run while an agent is on the tile that they hear of.
pub(super) fn follow(
    world: &mut World,
    coasting: &mut SystemState<Coasting>,
    changes: &mut SystemState<Changes>,
    outputs: &mut SystemState<Outputs>,
) {
    let (seconds, budget) = (
        world.resource::<Time>().delta_secs(),
        world.resource::<NavBudget>().to_core(),
    );
    if let Ok(changed) = coasting
        .get_mut(world)
        .map(|mut coasting| coasting.run(seconds))
        && let Ok(mut changes) = changes.get_mut(world)
    {
        changes.copy(changed);
    }
    // A game that has moved an agent itself hears of the tiles before it hears of an arrival.
    publish(world, outputs);
    world
        .resource_mut::<Navigation>()
        .runtime
        .start_frame(seconds, budget);
    loop {
        let mut turns = world.resource::<NavCrowd>().to_core();
        let goes_on = world
            .resource_mut::<Navigation>()
            .runtime
            .resume(&mut turns);
        world
            .resource_mut::<NavCrowd>()
            .set_if_neq(NavCrowd::from_core(turns));
        publish(world, outputs);
        if !goes_on {
            return;
        }
        if let Ok(mut changes) = changes.get_mut(world) {
            changes.copy_paused();
        }
    }
}
