//! Running a frame of the core's agents.

use bevy::ecs::system::{SystemChangeTick, SystemParam, SystemState};
use bevy::prelude::*;

use super::inputs::Inputs;
use super::outputs::{Outputs, OwnWrites, publish};
use super::plan::run_tasks;
use super::{AgentHandle, FollowPath, NavAgent, NavBudget, NavMotion};
use crate::agent::{self, Engine, Runtime};
use crate::plugin::NavPath;
use crate::plugin::changed::{Watched, scan};
use crate::plugin::navigation::{Navigation, entity_of};

/// The only pass in a frame that visits every agent.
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
    /// Moves agents along their courses for `seconds`, and returns the agents that the game may have changed. The core decides
    /// where those agents end up.
    fn run(&mut self, seconds: f32) -> Vec<Entity> {
        let clock = self.navigation.runtime.shared.clock.after(seconds);
        let mut changed = Vec::new();
        scan(&self.speeds, None, &mut changed);
        scan(&self.paths, None, &mut changed);
        self.own_writes.0 = self.ticks.this_run();
        self.agents
            .iter_mut()
            .for_each(|(entity, mut handle, mut transform, mut motion)| {
                let handle = handle.bypass_change_detection();
                if !handle.anchor.is_at(&transform) {
                    changed.push(entity);
                } else if seconds > 0.0 {
                    handle.coast(clock, &mut transform, &mut motion);
                }
            });
        changed
    }
}

/// Bevy, as the core's frame sees it.
struct Game<'a> {
    world: &'a mut World,
    inputs: &'a mut SystemState<Inputs<'static, 'static>>,
    outputs: &'a mut SystemState<Outputs<'static, 'static>>,
}

impl Engine for Game<'_> {
    #[inline]
    fn runtime(&mut self) -> &mut Runtime {
        &mut self.world.resource_mut::<Navigation>().into_inner().runtime
    }

    fn exchange(&mut self) {
        if publish(self.world, self.outputs)
            && let Ok(mut inputs) = self.inputs.get_mut(self.world)
        {
            let mut agents = Vec::from_iter(inputs.navigation.runtime.paused().map(entity_of));
            inputs.note_discs(&agents);
            agents.extend(inputs.take_notices());
            inputs.copy(agents, false);
        }
    }
}

/// An exclusive system, so that observers run while the agent is still on the tile that the event reports.
pub(super) fn follow(
    world: &mut World,
    coasting: &mut SystemState<Coasting>,
    inputs: &mut SystemState<Inputs<'static, 'static>>,
    outputs: &mut SystemState<Outputs<'static, 'static>>,
) {
    let seconds = world.resource::<Time>().delta_secs();
    let budget = world.resource::<NavBudget>().to_core();
    let mut changed = inputs
        .get_mut(world)
        .map(|mut it| it.take_notices())
        .unwrap_or_default();
    changed.extend(
        coasting
            .get_mut(world)
            .map(|mut it| it.run(seconds))
            .unwrap_or_default(),
    );
    if let Ok(mut inputs) = inputs.get_mut(world) {
        inputs.copy(changed, false);
    }
    let mut game = Game {
        world,
        inputs,
        outputs,
    };
    // If the game has moved an agent itself, send the tile events before the arrival event.
    game.exchange();
    agent::follow(&mut game, seconds, budget, run_tasks);
    publish(game.world, game.outputs);
}
