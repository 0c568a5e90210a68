//! Movers that meet discs and bodies which will not move.

use bevy::prelude::*;
use bevy_tilenav::prelude::*;

use super::{Arena, Run, SPEED, Scene, open, walled};

pub const SCENES: &[Scene] = &[
    ("a line of 2 to 25", "time over the shortest", line),
    ("40 cross a line of 19", "s", forty),
    ("a line of 90", "s", long_line),
    ("round the player at a building", "s", player_at_building),
    ("a goal that standers cover", "s", covered_goal),
    ("enemies hold a ramp", "tiles that they gave", ramp),
    ("a held ramp and a free one", "s", two_ramps),
    ("fliers and workers pass through", "s", layers),
    ("an idle body in a doorway", "s", doorway),
    (
        "a body meets the player",
        "least distance",
        body_meets_player,
    ),
];

/// The seed picks the length of the line, and what it is made of.
fn line(run @ (_, (seed, _)): Run) -> Arena {
    let mut arena = open(run, (26, 44));
    let count = [2, 25, 3, 8, 13][seed as usize % 5];
    let tiles = Vec::from_iter((0..count).map(|nth| arena.at(12, 22 - count / 2 + nth)));
    for &at in &tiles {
        match seed % 3 {
            0 => _ = arena.stander(at, 0.4),
            1 => {
                let player = arena.spawn_sized(at, 0.4);
                arena.edit(player).insert(Steering::obstacle(0.4));
            }
            _ => _ = arena.body(at, NavBody::Immovable),
        }
    }
    let y = tiles[count as usize / 2].y - 0.6;
    let mover = arena.spawn_sized(vec2(8.0, y), 0.35);
    arena.order(&[mover], vec2(16.0, y));
    let aside = (y - tiles[0].y).min(tiles[tiles.len() - 1].y - y) + 0.8;
    let shortest = 2.0 * vec2(4.0, aside).length() / SPEED;
    let time = arena.settle(&[mover], 1.15 * shortest + 0.6);
    arena.expect(
        arena.position(mover).distance(vec2(16.0, y)) < 0.01,
        "it is not on its goal",
    );
    arena.scoring(time / shortest)
}

fn forty(run: Run) -> Arena {
    let mut arena = open(run, (44, 36));
    (9..28).for_each(|y| _ = arena.stander(arena.at(22, y), 0.4));
    let movers = arena.block((8, 14), (5, 8));
    for &mover in &movers {
        arena.order(&[mover], arena.position(mover) + vec2(26.0, 0.0));
    }
    let time = arena.settle(&movers, 16.0);
    arena.scoring(time)
}

/// It is too long for a detour, so the agent needs another route.
fn long_line(run: Run) -> Arena {
    let mut arena = open(run, (30, 130));
    (0..90).for_each(|y| _ = arena.stander(arena.at(15, y), 0.4));
    let mover = arena.spawn(ivec2(5, 10));
    arena.order(&[mover], arena.at(25, 10));
    let time = arena.settle(&[mover], 50.0);
    arena.scoring(time)
}

fn player_at_building(run: Run) -> Arena {
    let mut arena = walled(run, (14, 9), |it| (4..8).contains(&it.x) && it.y < 3);
    let player = arena.spawn_sized(arena.at(6, 3) + vec2(0.0, 0.3), 0.4);
    arena.edit(player).insert(Steering::obstacle(0.4));
    let mover = arena.spawn(ivec2(1, 1));
    arena.order(&[mover], arena.at(10, 1));
    let time = arena.settle(&[mover], 3.8);
    arena.scoring(time)
}

fn covered_goal(run: Run) -> Arena {
    let mut arena = open(run, (30, 15));
    let standers = arena.block((18, 5), (5, 5));
    arena.tune(&standers, |_| Steering::new(0.38, 0.0));
    let (mover, goal) = (arena.spawn(ivec2(2, 7)), arena.at(20, 7));
    arena.order(&[mover], goal);
    let time = arena.settle(&[mover], 7.0);
    arena.expect(
        arena.position(mover).distance(goal) < 3.6,
        "it has stopped far off",
    );
    arena.expect(arena.crowded_out == [mover], "it is not crowded out");
    arena.scoring(time)
}

/// Three large idle enemies stand across the ramp on rows 6 to 10. Returns those and twelve small attackers.
fn held_ramp(arena: &mut Arena) -> (Vec<Entity>, Vec<Entity>) {
    let (middle, pitch) = (
        arena.at(16, 8),
        (arena.at(16, 10).y - arena.at(16, 6).y + 1.0) / 3.0,
    );
    let enemies =
        [-1.0, 0.0, 1.0].map(|nth| arena.spawn_sized(middle + Vec2::Y * nth * pitch, 0.43 * pitch));
    arena.tune(&enemies, |it| it.team(1));
    let attackers = arena.block((3, 6), (3, 4));
    arena.tune(&attackers, |it| it.team(2));
    arena.step();
    arena.send(&attackers, arena.at(27, 8));
    (enemies.to_vec(), attackers)
}

fn ramp(run: Run) -> Arena {
    let mut arena = walled(run, (32, 17), |it| {
        (13..20).contains(&it.x) && !(6..11).contains(&it.y)
    });
    let (enemies, attackers) = held_ramp(&mut arena);
    let given = arena.walked(&enemies, 15.0);
    arena.expect(
        given == 0.0 && arena.count(&attackers, |it| it.x > 16.0) == 0,
        "the ramp is not held",
    );
    let is_blocked = |&it: &Entity| arena.status(it) == NavStatus::Blocked;
    arena.expect(attackers.iter().all(is_blocked), "not all are blocked");
    arena.tune(&enemies, |it| it.team(2));
    arena.settle(&attackers, 32.0);
    arena.scoring(given)
}

fn two_ramps(run: Run) -> Arena {
    let is_ramp = |y| (6..11).contains(&y) || (60..64).contains(&y);
    let mut arena = walled(run, (32, 66), |it| {
        (13..20).contains(&it.x) && !is_ramp(it.y)
    });
    let (_, attackers) = held_ramp(&mut arena);
    let time = arena.settle(&attackers, 42.0);
    arena.scoring(time)
}

fn layers(run: Run) -> Arena {
    let mut arena = walled(run, (20, 5), |it| it.y != 2);
    let (map, radius) = (arena.map, arena.radius());
    let flier = Profile::default().block(0).flying();
    arena
        .edit(map)
        .insert(NavMap::default().block(0).profile("flier", flier));
    let standers = [9, 10].map(|x| arena.stander(arena.at(x, 2), radius));
    arena.tune(&standers, |it| it.layers(2, !0));
    let movers = [1, 2].map(|x| arena.spawn(ivec2(x, 2)));
    arena.edit(movers[0]).insert(NavProfile::new("flier"));
    arena.tune(&movers[1..], |it| it.layers(2, !2));
    arena.agents.retain(|it| !movers.contains(it));
    arena.order(&movers, arena.at(18, 2));
    let time = arena.settle(&movers, 4.7);
    let goal = arena.at(18, 2);
    arena.expect(
        arena.count(&movers, |it| it.distance(goal) < 0.01) == 2,
        "they keep each other off the goal",
    );
    arena.scoring(time)
}

/// With an odd seed, the body has been sent to the doorway, and so goes back there.
fn doorway(run @ (_, (seed, _)): Run) -> Arena {
    let mut arena = walled(run, (20, 9), |it| it.x == 10 && it.y != 4);
    let (door, mover) = (arena.at(10, 4), arena.spawn(ivec2(3, 2 + seed as i32 % 5)));
    let body = arena.body(door, NavBody::Yielding);
    arena.order(&[body][..seed as usize % 2], door);
    arena.order(&[mover], arena.at(17, 4));
    let mut nearest = f32::INFINITY;
    while arena.time < 9.0 && !arena.have_stopped(&[mover]) {
        arena.step();
        nearest = nearest.min(arena.position(mover).distance(arena.position(body)));
    }
    let time = arena.settle(&[mover], 6.0);
    arena.expect(
        nearest > 0.75 * (arena.radius() + 0.45),
        format!("they came within {nearest}"),
    );
    arena.until(3.0, |_| false);
    arena.expect(
        seed % 2 == 0 || arena.position(body).distance(door) < 1e-4,
        "the body has not gone back",
    );
    arena.scoring(time)
}

/// With an odd seed, the player bars a corridor for three seconds.
fn body_meets_player(run @ (_, (seed, _)): Run) -> Arena {
    let mut arena = walled(run, (20, 9), |it| seed % 2 == 1 && it.x == 10 && it.y != 4);
    let player = arena.spawn(ivec2(10, 4));
    arena.edit(player).insert(Steering::obstacle(0.25));
    let body = arena.body(arena.at(3, 4), NavBody::Yielding);
    arena.order(&[body], arena.at(17, 4));
    let mut nearest = f32::INFINITY;
    while arena.time < 3.0 {
        arena.step();
        nearest = nearest.min(arena.position(player).distance(arena.position(body)));
    }
    arena.expect(nearest > 0.65, format!("they came within {nearest}"));
    arena.expect(
        seed % 2 == 1 || arena.position(body).x > 11.0,
        "it has not gone round",
    );
    arena
        .edit(player)
        .insert(Transform::from_xyz(2.0, 1.0, 0.0));
    arena.settle(&[body], 6.0);
    arena.scoring(nearest)
}
