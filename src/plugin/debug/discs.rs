//! The overlay's radii and velocities of round agents.

use std::f32::consts::TAU;

use bevy::prelude::*;

use super::view::View;
use super::{NavDebug, NavGizmos};
use crate::plugin::navigation::Navigation;

/// More than these in view would slow the game.
const MAX_DISCS: usize = 2000;

const CORNERS: u8 = 20;

/// In seconds: an arrow shows how far its agent gets in this time.
const ARROW_TIME: f32 = 0.3;

const RIM: Color = Color::srgba(0.1, 0.45, 0.9, 0.7);
const VELOCITY: Color = Color::srgb(1.0, 0.55, 0.0);

pub(super) fn draw_discs(
    debug: Res<NavDebug>,
    navigation: Res<Navigation>,
    view: View,
    mut gizmos: Gizmos<NavGizmos>,
) {
    if !(debug.enabled && debug.crowds) {
        return;
    }
    for (&map, on_map) in &navigation.runtime.shared.swarms.maps {
        let Some(sight) = navigation
            .runtime
            .world
            .placed(map, &default())
            .ok()
            .and_then(|it| view.of(it))
        else {
            continue;
        };
        let flat = |point| sight.graph.owner.geometry.to_world.transform_point2(point);
        let to_world = |point| sight.lift(flat(point));
        let movers = on_map.swarm.movers();
        for mover in movers
            .filter(|it| sight.seen.contains(flat(it.point)))
            .take(MAX_DISCS)
        {
            // On an isometric map that is an ellipse.
            let rim =
                (0..CORNERS).map(|nth| Vec2::from_angle(TAU * f32::from(nth) / f32::from(CORNERS)));
            gizmos.lineloop(
                rim.map(|out| to_world(mover.point + out * mover.disc.radius)),
                RIM,
            );
            if mover.velocity != Vec2::ZERO {
                let ahead = mover.point + mover.velocity * ARROW_TIME;
                gizmos.line(to_world(mover.point), to_world(ahead), VELOCITY);
            }
        }
    }
}
