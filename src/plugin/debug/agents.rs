//! The overlay's paths, goals and reasons for failure.

use bevy::prelude::*;

use super::view::View;
use super::{NavDebug, NavGizmos, colour_for};
use crate::plugin::agent::AgentHandle;
use crate::plugin::destination::Aim;
use crate::plugin::navigation::{Navigation, id_of, pos_of};
use crate::plugin::{Destination, NavAgent, NavPath, NavProfile, NavStatus};
use crate::world::{GraphView, NavError};

/// More than these would hide the map and slow the game.
const MAX_PATHS: usize = 500;
const MAX_LABELS: usize = 20;

const FAILED: Color = Color::srgb(0.95, 0.05, 0.1);

pub(super) fn draw_agents(
    debug: Res<NavDebug>,
    agents: Query<(
        Entity,
        (&NavAgent, Option<&NavProfile>),
        &AgentHandle,
        &Transform,
        &NavStatus,
        &NavPath,
        &Destination,
    )>,
    navigation: Res<Navigation>,
    view: View,
    mut gizmos: Gizmos<NavGizmos>,
) {
    let Some((seen, pixel)) = view.bounds().filter(|_| debug.enabled) else {
        return;
    };
    let (mut paths, mut labels) = (0, 0);
    for (entity, (agent, profile), handle, transform, status, path, destination) in &agents {
        let here = handle.world_position(transform);
        let map = navigation
            .runtime
            .world
            .placed(id_of(agent.0), &profile.map_or("", NavProfile::name).into());
        let on_field = matches!(destination.aim, Aim::Field { .. });
        let reason = match *status {
            NavStatus::Failed(reason) => reason,
            NavStatus::Waiting => NavError::MapNotReady,
            _ => {
                if let (Ok(map), true) = (map, debug.paths && paths < MAX_PATHS && !on_field) {
                    let colour = colour_for(entity.index_u32());
                    paths += usize::from(draw_path(&mut gizmos, map, seen, here, path, colour));
                }
                continue;
            }
        };
        if !debug.failures || labels == MAX_LABELS || !seen.contains(here) {
            continue;
        }
        labels += 1;
        let label = here + Vec2::Y * 16.0 * pixel;
        let anchor = Vec2::new(0.0, -0.5);
        gizmos.text_2d(label, &reason.to_string(), 15.0 * pixel, anchor, FAILED);
        let Ok(map) = map else { continue };
        for goal in destination.tiles().map(pos_of).take(MAX_LABELS) {
            let (goal, size) = (map.geometry.world(goal), radius(map));
            gizmos.line_2d(here, goal, FAILED.with_alpha(0.25));
            gizmos.cross_2d(Isometry2d::new(goal, Rot2::FRAC_PI_4), size, FAILED);
        }
    }
}

/// Returns whether any of it was in view.
fn draw_path(
    gizmos: &mut Gizmos<NavGizmos>,
    map: GraphView,
    seen: Rect,
    here: Vec2,
    path: &NavPath,
    colour: Color,
) -> bool {
    let points = path.corners().map(|tile| map.geometry.world(pos_of(tile)));
    let Some(goal) = points.clone().next_back() else {
        return false;
    };
    let in_view = points.clone().any(|point| seen.contains(point));
    if in_view {
        gizmos.linestrip_2d(std::iter::once(here).chain(points), colour);
        gizmos.circle_2d(goal, radius(map), colour);
    }
    in_view
}

/// Of a mark that fits in a tile.
fn radius(map: GraphView) -> f32 {
    0.3 * map.geometry.to_world.matrix2.determinant().abs().sqrt()
}
