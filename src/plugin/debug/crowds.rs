//! The overlay's reservations, and who waits for whom.

use bevy::prelude::*;

use super::view::View;
use super::{NavDebug, NavGizmos};
use crate::plugin::navigation::Navigation;

/// More than these in view would slow the game.
const MAX_MEMBERS: usize = 4000;

const HELD: Color = Color::srgba(0.1, 0.45, 0.9, 0.7);
const WAITING: Color = Color::srgb(1.0, 0.55, 0.0);
const BLOCKED: Color = Color::srgb(0.95, 0.05, 0.1);

pub(super) fn draw_crowds(
    debug: Res<NavDebug>,
    navigation: Res<Navigation>,
    view: View,
    mut gizmos: Gizmos<NavGizmos>,
) {
    if !(debug.enabled && debug.crowds) {
        return;
    }
    for (&map, on_map) in &navigation.runtime.shared.crowds.0 {
        let (Ok(map), crowd) = (
            navigation.runtime.world.placed(map, &default()),
            &on_map.crowd,
        ) else {
            continue;
        };
        let Some(sight) = view.of(map) else { continue };
        let place = |node| map.geometry.world(crowd.shape().pos(node));
        for (id, member) in crowd
            .members()
            .filter(|(_, member)| sight.seen.contains(place(member.path.at)))
            .take(MAX_MEMBERS)
        {
            for &node in &member.held {
                let centre = map.geometry.centre(crowd.shape().pos(node));
                let corners =
                    [Vec2::X, Vec2::Y, Vec2::NEG_X, Vec2::NEG_Y].map(|out| centre + out * 0.45);
                gizmos.lineloop(
                    corners
                        .map(|corner| sight.lift(map.geometry.to_world.transform_point2(corner))),
                    HELD,
                );
            }
            if let Some(other) = crowd.awaited_by(id).map(|other| crowd.member(other)) {
                let (from, to) = (place(member.path.at), place(other.path.at));
                let colour = if member.is_blocked() {
                    BLOCKED
                } else {
                    WAITING
                };
                gizmos
                    .arrow(sight.lift(from), sight.lift(from.lerp(to, 0.8)), colour)
                    .with_tip_length(0.3 * from.distance(to));
            }
        }
    }
}
