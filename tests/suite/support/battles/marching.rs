//! Group orders.

use bevy::prelude::*;
use bevy_ecs_tilemap::prelude::*;
use bevy_tilenav::prelude::*;

use super::{Arena, Run, SPEED, Scene, open, walled};

pub const SCENES: &[Scene] = &[
    ("the same order again", "tiles walked", again),
    (
        "into a fort, or onto a bridge",
        "furthest from the point",
        fill,
    ),
    ("300 through a gate of 7", "share in the middle 3", gate),
    ("60 on the same waypoints", "s", waypoints),
    ("queued orders", "s", queued),
    ("at the slowest speed", "length of the column", together),
];

/// Beside a wall with an even seed, and in a wood with an odd one.
fn again(run @ (_, (seed, _)): Run) -> Arena {
    let is_tree = |it: IVec2| it.x > 18 && it.x % 3 == 0 && (it.y + it.x / 3) % 3 == 0;
    let mut arena = walled(run, (40, 24), |it| {
        if seed % 2 == 0 {
            it.x == 30
        } else {
            is_tree(it)
        }
    });
    let (group, point) = (arena.block((3, 8), (6, 6)), arena.at(29, 12));
    arena.step();
    arena.send(&group, point);
    arena.settle(&group, 17.0);
    arena.send(&group, point + 0.1);
    let walked = arena.walked(&group, 2.0);
    arena.expect(
        walked < 0.01 && arena.have_stopped(&group),
        format!("they walked {walked}"),
    );
    arena.scoring(walked)
}

/// A fort with an even seed, and a bridge with an odd one. The group starts as a long file.
fn fill(run @ (_, (seed, _)): Run) -> Arena {
    let is_rampart =
        |it: IVec2| (it - ivec2(28, 15)).abs().max_element() == 5 && (it.y - 15).abs() > 1;
    let is_river = |it: IVec2| (it.x - 28).abs() < 4 && (it.y - 15).abs() > 1;
    let mut arena = walled(run, (44, 31), |it| {
        if seed % 2 == 0 {
            is_rampart(it)
        } else {
            is_river(it)
        }
    });
    let (group, point) = (arena.block((2, 14), (16, 3)), arena.at(28, 15));
    arena.step();
    arena.send(&group, point);
    arena.settle(&group, 14.0);
    let distances = group.iter().map(|&it| arena.position(it).distance(point));
    let (nearest, furthest) = (
        distances.clone().fold(f32::MAX, f32::min),
        distances.fold(0.0, f32::max),
    );
    arena.expect(nearest < 0.1, "the point is empty");
    arena.expect(
        furthest < [4.3, 6.5][seed as usize % 2],
        format!("one is {furthest} off"),
    );
    arena.scoring(furthest)
}

/// The army is far wider than the gate, and comes from its two sides.
fn gate(run: Run) -> Arena {
    let mut arena = walled(run, (70, 61), |it| it.x == 30 && (it.y - 30).abs() > 3);
    let army = [4, 37].map(|y| arena.block((10, y), (8, 20))).concat();
    arena.step();
    arena.send(&army, arena.at(55, 30));
    let (gate, mut outside, mut in_middle) = (arena.at(30, 30), army.clone(), 0);
    while !outside.is_empty() && arena.time < 40.0 {
        arena.step();
        for unit in outside.extract_if(.., |it| arena.position(*it).x > gate.x) {
            in_middle +=
                usize::from((arena.position(unit).y - gate.y).abs() < 1.5 * arena.at(0, 1).y);
        }
    }
    let share = in_middle as f32 / army.len() as f32;
    arena.expect(share >= 0.25, format!("{share} passed through the middle"));
    arena.settle(&army, 36.0);
    arena.scoring(share)
}

/// With an odd seed they are sent as a group. On squares, the last of them would take 17.8 s alone.
fn waypoints(run @ (_, (seed, _)): Run) -> Arena {
    let mut arena = open(run, (44, 40));
    let group = arena.block((3, 5), (10, 6));
    let order =
        Destination::waypoints([(32, 8), (32, 28), (10, 28)].map(|(x, y)| TilePos::new(x, y)));
    arena.step();
    if seed % 2 == 0 {
        arena.order(&group, order);
    } else {
        arena.send(&group, order);
    }
    let time = arena.until(40.0, |it| {
        group
            .iter()
            .all(|&unit| it.status(unit) == NavStatus::Arrived)
    });
    arena.expect(time <= 21.5, format!("{time} s"));
    arena.scoring(time)
}

/// A group is sent to a point, then at a foe, and then home. The later orders are given under way.
fn queued(run: Run) -> Arena {
    let mut arena = open(run, (40, 30));
    let (group, foe) = (
        arena.block((3, 3), (2, 3)),
        arena.stander(arena.at(30, 24), 0.6),
    );
    let [corner, home] = [arena.at(30, 4), arena.at(8, 24)];
    arena.step();
    arena.send(&group, corner);
    arena.until(1.0, |_| false);
    for order in [Destination::entity(foe).reach(0.1), home.into()] {
        arena
            .app
            .world_mut()
            .commands()
            .queue_group(group.clone(), order);
    }
    let mut nearest = f32::MAX;
    while arena.time < 9.0 {
        arena.step();
        nearest = nearest.min(arena.position(group[0]).distance(corner));
        let is_moving = |&it: &Entity| arena.get::<NavVelocity>(it).length() > 0.5;
        arena.expect(
            group.iter().all(is_moving),
            format!("one stops at {}", arena.time),
        );
    }
    arena.expect(nearest < 2.5, "they have cut the corner");
    arena.settle(&group, 14.0);
    arena.until(1.0, |_| false);
    arena.expect(
        arena.count(&group, |it| it.distance(arena.position(foe)) < 1.1) == 6,
        "they are not at the foe",
    );
    arena.agents.retain(|&it| it != foe);
    arena.edit(foe).despawn();
    arena.until(0.2, |_| false);
    let time = arena.settle(&group, 22.0);
    arena.expect(
        arena.count(&group, |it| it.distance(home) < 2.5) == 6,
        "they are not at home",
    );
    arena.scoring(time)
}

/// The group has a slow disc, and a body.
fn together(run: Run) -> Arena {
    let mut arena = open(run, (50, 14));
    let mut group = arena.block((3, 4), (3, 4));
    arena.tune(&group[..1], |it| Steering::new(it.radius, 2.0));
    group.push(arena.body(arena.at(4, 8), NavBody::Yielding));
    arena.step();
    arena.send(&group, Destination::point(arena.at(44, 6)).together());
    arena.until(15.0, |_| false);
    let xs = group.iter().map(|&it| arena.position(it).x);
    let length = xs.clone().fold(0.0, f32::max) - xs.fold(f32::MAX, f32::min);
    arena.expect(length < 5.0, format!("the column is {length} long"));
    arena.order(&group[2..3], arena.position(group[2]) + vec2(12.0, -3.0));
    arena.until(1.5, |_| false);
    arena.expect(
        arena.get::<NavVelocity>(group[2]).length() > 0.99 * SPEED,
        "it keeps the group's speed",
    );
    arena.scoring(length)
}
