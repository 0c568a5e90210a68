//! Agents that are built over, thrown, or steered by the game.

use bevy::prelude::*;
use bevy_tilenav::prelude::*;

use super::{Arena, Run, SPEED, Scene, open, walled};

pub const SCENES: &[Scene] = &[
    ("its own obstacle", "tiles walked", own_obstacle),
    ("built over beside a wall", "x", built_beside_wall),
    (
        "built over at speed zero",
        "deepest overlap",
        built_on_standers,
    ),
    ("wedged at the map's edge", "s", wedged),
    ("a knock-back of 40", "tiles", knock_back),
    ("a knock-back in a pack", "tiles", knock_back_in_pack),
    ("a guard turns", "degrees a second", guard),
    ("steered by NavVelocity", "share of the speed", written),
    ("steered by NavDrive", "share of the speed", driven),
];

fn own_obstacle(run: Run) -> Arena {
    let mut arena = open(run, (16, 9));
    let (guard, mover, map) = (
        arena.spawn(ivec2(8, 4)),
        arena.spawn(ivec2(2, 4)),
        arena.map,
    );
    arena.edit(guard).insert(NavObstacle::new(map));
    arena.order(&[mover], arena.at(14, 4));
    let walked = arena.walked(&[guard], 4.0);
    arena.expect(
        walked < 1e-4 && arena.have_stopped(&[mover]),
        format!("it walked {walked}"),
    );
    arena.edit(guard).remove::<NavObstacle>();
    arena.order(&[guard], arena.at(2, 4));
    arena.settle(&[guard], 6.0);
    arena.scoring(walked)
}

/// An obstacle with an even seed, and terrain with an odd one.
fn built_beside_wall(run @ (_, (seed, _)): Run) -> Arena {
    let mut arena = walled(run, (20, 18), |it| it.x == 12 && it.y > 1);
    let agent = arena.spawn(ivec2(11, 8));
    arena.step();
    arena.excuse();
    if seed % 2 == 0 {
        arena.build(arena.at(9, 8) + vec2(0.5, 0.4), 4);
    } else {
        (0..16).for_each(|nth| arena.set_wall(ivec2(8 + nth % 4, 7 + nth / 4), true));
    }
    arena.until(2.0, |_| false);
    let at = arena.position(agent);
    arena.expect(at.x < 12.0, format!("it is at {at}"));
    arena.scoring(at.x)
}

fn built_on_standers(run: Run) -> Arena {
    let mut arena = open(run, (20, 18));
    let agents = [arena.block((8, 7), (4, 4)), arena.block((15, 14), (1, 1))].concat();
    arena.tune(&agents, |it| Steering::new(it.radius, 0.0));
    arena.step();
    arena.excuse();
    arena.build(arena.at(9, 8) + 0.4, 4);
    arena.build(arena.at(15, 14), 5);
    arena.until(1.0, |_| false);
    let walked = arena.walked(&agents, 1.0);
    arena.expect(walked == 0.0, format!("they went on for {walked}"));
    let overlap = arena.deepest_overlap;
    arena.scoring(overlap)
}

fn wedged(run: Run) -> Arena {
    let mut arena = walled(run, (16, 12), |it| it == ivec2(5, 1));
    let agent = arena.spawn_sized(arena.at(5, 0), 0.7);
    arena.order(&[agent], arena.at(12, 7));
    arena.excuse();
    let time = arena.settle(&[agent], 4.0);
    arena.scoring(time)
}

/// At an acceleration of 40, that carries 20 tiles.
fn knock_back(run: Run) -> Arena {
    let mut arena = open(run, (40, 9));
    let agent = arena.spawn(ivec2(3, 4));
    arena.step();
    arena.edit(agent).insert(NavVelocity(vec2(40.0, 0.0)));
    let length = arena.walked(&[agent], 3.0);
    arena.expect((length - 20.0).abs() < 0.8, format!("it flew {length}"));
    arena.scoring(length)
}

/// Alone, it would fly 1.8 tiles. Then the whole pack is thrown at a wall.
fn knock_back_in_pack(run: Run) -> Arena {
    let mut arena = walled(run, (24, 15), |it| it.x == 16);
    let radius = arena.radius();
    let place = |nth: i32| vec2(8.0, 4.0) + ivec2(nth % 7, nth / 7).as_vec2() * 2.05 * radius;
    let pack = Vec::from_iter((0..49).map(|nth| arena.spawn_sized(place(nth), radius)));
    arena.step();
    arena.edit(pack[22]).insert(NavVelocity(vec2(12.0, 0.0)));
    arena.until(1.5, |_| false);
    let length = arena.position(pack[22]).x - place(22).x;
    arena.expect(length > 0.6, format!("it flew {length}"));
    for &agent in &pack {
        arena.edit(agent).insert(NavVelocity(vec2(60.0, 0.0)));
    }
    arena.until(3.0, |_| false);
    arena.expect(
        arena.count(&pack, |it| it.x > 16.0) == 0,
        "one is through the wall",
    );
    arena.scoring(length)
}

fn guard(run: Run) -> Arena {
    let mut arena = open(run, (16, 9));
    let guard = arena.spawn(ivec2(3, 4));
    arena.tune(&[guard], |it| it.turn_rate(6.0));
    arena.order(
        &[guard],
        Destination::patrol([uvec2(12, 4).into(), uvec2(3, 4).into()]),
    );
    let mut fastest = 0.0_f32;
    while arena.time < 3.5 {
        let (facing, time) = (arena.get::<NavMotion>(guard).facing, arena.time);
        arena.step();
        fastest = fastest.max(
            facing.angle_to(*arena.get::<NavMotion>(guard).facing).abs() / (arena.time - time),
        );
    }
    arena.expect(
        (fastest - 6.0).abs() < 0.1,
        format!("it turned at {fastest}"),
    );
    arena.expect(
        arena.get::<NavMotion>(guard).facing.x < -0.99,
        "it has not turned round",
    );
    arena.scoring(fastest.to_degrees())
}

fn written(run: Run) -> Arena {
    let mut arena = open(run, (30, 9));
    let player = arena.spawn(ivec2(3, 4));
    arena.step();
    let (start, began) = (arena.position(player), arena.time);
    while arena.time < 4.0 {
        arena.edit(player).get_mut::<NavVelocity>().unwrap().0 = vec2(SPEED, 0.0);
        arena.step();
    }
    let share = arena.position(player).distance(start) / (SPEED * (arena.time - began));
    arena.expect(share > 0.995, format!("it has {share} of its speed"));
    let slid = arena.walked(&[player], 1.0);
    arena.expect(slid < 0.3, format!("it slid on for {slid}"));
    arena.scoring(share)
}

/// The player presses into a wall at 45 degrees, and then walks through some idle friends.
fn driven(run: Run) -> Arena {
    let mut arena = walled(run, (50, 9), |it| it.y == 6);
    let player = arena.spawn(ivec2(3, 4));
    arena.block((24, 0), (2, 6));
    arena.edit(player).insert(NavDrive(vec2(10.0, 10.0)));
    arena.until(1.0, |_| false);
    let began = arena.time;
    let share = arena.walked(&[player], 2.0) / (SPEED * (arena.time - began));
    // A wall of hexes is a row of teeth.
    arena.expect(
        arena.is_hex || share > 0.99,
        format!("it has {share} of its speed"),
    );
    arena.edit(player).insert(NavDrive(vec2(10.0, -1.0)));
    let time = arena.until(12.0, |it| it.position(player).x > 30.0);
    arena.expect(time.is_finite(), "its friends have stopped it");
    arena.edit(player).remove::<NavDrive>();
    let slid = arena.walked(&[player], 1.0);
    arena.expect(slid < 0.3, format!("it slid on for {slid}"));
    arena.scoring(share)
}
