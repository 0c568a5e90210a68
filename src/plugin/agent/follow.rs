//! Running a frame of the core's agents.

use bevy::ecs::system::SystemState;
use bevy::prelude::*;

use super::inputs::Changes;
use super::outputs::{Outputs, publish};
use super::{NavBudget, NavCrowd};
use crate::plugin::navigation::Navigation;

/// It has the world to itself, so that observers run while an agent is on the tile that they hear of.
pub(super) fn follow(
    world: &mut World,
    changes: &mut SystemState<Changes>,
    outputs: &mut SystemState<Outputs>,
) {
    let (seconds, budget) = (
        world.resource::<Time>().delta_secs(),
        world.resource::<NavBudget>().to_core(),
    );
    if let Ok(mut changes) = changes.get_mut(world) {
        changes.copy_all();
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
