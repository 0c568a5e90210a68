//! The pass that keeps agents on the ground of maps with depth, after they have moved.

use bevy::prelude::*;

use super::{AgentHandle, NavMotion, Steering};
use crate::plugin::NavFloors;
use crate::plugin::navigation::{Navigation, entity_of};

pub(super) fn follow_ground(
    mut agents: Query<(
        &mut AgentHandle,
        &mut Transform,
        &mut NavMotion,
        Option<&Steering>,
    )>,
    (stacks, navigation, time): (Query<&NavFloors>, Res<Navigation>, Res<Time>),
    mut had_depth: Local<bool>,
) {
    let runtime = &navigation.runtime;
    // The pass runs once more after the last map has lost its depth, so that agents stop following the ground.
    let has_depth = runtime.world.has_depth();
    let was_needed = std::mem::replace(&mut *had_depth, has_depth);
    if !has_depth && !was_needed {
        return;
    }
    for (mut handle, mut transform, mut motion, steering) in &mut agents {
        let Some((id, (_, graph, _))) = handle
            .id
            .and_then(|id| Some((id, runtime.whereabouts(id)?)))
        else {
            continue;
        };
        let plane = graph.geometry.projection;
        motion
            .reborrow()
            .map_unchanged(|it| &mut it.normal)
            .set_if_neq(if plane.is_xy() {
                Vec3::ZERO
            } else {
                plane.normal()
            });
        if handle.anchor.elevation.is_some() != graph.owner.has_depth() {
            // The next plan reads the agent again.
            handle.set_changed();
        }
        let anchor = &mut handle.bypass_change_detection().anchor;
        let is_left_to_plugin =
            anchor.is_at(&transform) && steering.is_none_or(|it| it.moves_transform);
        let Some(elevation) = &mut anchor.elevation else {
            continue;
        };
        let glide = match runtime.crossing(id) {
            Some((_, _, None)) => continue,
            Some((link, far, Some(share))) => stacks
                .get(entity_of(link))
                .is_ok_and(NavFloors::is_smooth)
                .then_some((far, share)),
            None => {
                elevation.rest();
                None
            }
        };
        let has_moved =
            is_left_to_plugin && elevation.follow_ground(graph, glide, time.delta_secs());
        motion
            .map_unchanged(|it| &mut it.glide)
            .set_if_neq(elevation.glide());
        if has_moved {
            let point = elevation.point();
            anchor.write(point, &mut transform);
        }
    }
}
