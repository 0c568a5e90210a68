//! A picture of an arena: its walls, its agents' tracks and where they have ended.

use std::fmt::Write;

use bevy::prelude::*;
use bevy_tilenav::prelude::*;

use crate::support::arena::Arena;

/// In pixels.
const SIDE: f32 = 900.0;

/// As SVG, with y up.
pub fn draw(arena: &Arena) -> String {
    let size = arena.centre(arena.size.as_ivec2()) + 1.0;
    let scale = SIDE / size.max_element();
    let to_picture = |it: Vec2| vec2(it.x + 1.0, size.y - it.y - 1.0) * scale;
    let Vec2 { x, y } = size * scale;
    let mut svg =
        format!("<svg xmlns='http://www.w3.org/2000/svg' width='{x:.0}' height='{y:.0}'>");
    _ = write!(svg, "<rect width='{x:.0}' height='{y:.0}' fill='white'/>");
    let points = |points: &mut dyn Iterator<Item = Vec2>| {
        String::from_iter(
            points
                .map(to_picture)
                .map(|it| format!("{:.1},{:.1} ", it.x, it.y)),
        )
    };
    let (corners, radius) = if arena.is_hex { (6, 0.577) } else { (4, 0.707) };
    for &tile in &arena.walls {
        let angle = |nth: u8| std::f32::consts::PI * f32::from(2 * nth + 1) / f32::from(corners);
        let mut outline =
            (0..corners).map(|it| arena.centre(tile.into()) + Vec2::from_angle(angle(it)) * radius);
        _ = write!(
            svg,
            "<polygon points='{}' fill='#555555'/>",
            points(&mut outline)
        );
    }
    for track in arena.tracks.values() {
        let track = points(&mut track.iter().copied());
        _ = write!(
            svg,
            "<polyline points='{track}' fill='none' stroke='#9db8d9' stroke-width='0.7'/>"
        );
    }
    for &agent in arena.tracks.keys() {
        let Ok(it) = arena.app.world().get_entity(agent) else {
            continue;
        };
        let steering = it.get::<Steering>();
        let colour = match it.get() {
            _ if steering.is_some_and(|it| it.speed == 0.0) => "#888888",
            Some(NavStatus::Arrived) if arena.crowded_out.contains(&agent) => "#e0c040",
            Some(NavStatus::Arrived) => "#40a050",
            Some(NavStatus::Blocked | NavStatus::Failed(_)) => "#d03030",
            _ => "#4070d0",
        };
        let rim = ["none", "black", "#ff00ff"][steering.map_or(0, |it| usize::from(it.team) % 3)];
        let (Vec2 { x, y }, radius) = (
            to_picture(arena.position(agent)),
            steering.map_or(0.45, |it| it.radius) * scale,
        );
        _ = write!(
            svg,
            "<circle cx='{x:.1}' cy='{y:.1}' r='{radius:.1}' fill='{colour}' stroke='{rim}'/>"
        );
    }
    svg + "</svg>"
}
