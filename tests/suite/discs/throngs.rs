//! Many round agents in each other's way. The benchmark runs the same trials over 20 seeds.

use bevy::prelude::*;
use bevy_tilenav::prelude::*;
use rand::RngExt;

use crate::support::arena::{Arena, Arrivals, TRIALS, gap};

fn pass(nth: usize) {
    let (name, limit, trial) = TRIALS[nth];
    for (seed, (is_hex, rate)) in
        (0..).zip([(false, 30.0), (false, 60.0), (true, 60.0), (false, 144.0)])
    {
        let (arena, time) = trial(is_hex, (seed, rate));
        let (wall, overlap) = (arena.nearest_wall, arena.deepest_overlap);
        assert!(
            time <= limit && arena.has_kept_its_distances(),
            "{name}, hexes {is_hex}, {rate}: {time} s, {wall}, {overlap}"
        );
    }
}

#[test]
fn a_hundred_pass_a_wide_gap() {
    pass(0);
}

#[test]
fn a_hundred_pass_a_narrow_gap() {
    pass(1);
}

#[test]
fn opposed_hundreds_pass_one_gap() {
    pass(2);
}

#[test]
fn three_hundred_come_to_rest_round_one_point() {
    pass(3);
}

#[test]
fn opposed_hundreds_take_turns_at_a_door() {
    let (arena, time) = gap(false, (1, 60.0), 1, true);
    assert!(time.is_finite() && arena.has_kept_its_distances());
}

#[test]
fn two_that_meet_head_on_and_a_ring_that_crosses_all_get_past() {
    for count in [2, 4, 24] {
        let mut arena = Arena::new(false, uvec2(31, 31), (0, 60.0), |_| false);
        let places = (0..count)
            .map(|nth| Vec2::from_angle(std::f32::consts::TAU * nth as f32 / count as f32) * 10.0);
        for out in places {
            let agent = arena.spawn_sized(15.0 + out, 0.35);
            arena.edit(agent).insert(Destination::point(15.0 - out));
        }
        let time = arena.until(20.0, Arena::is_at_rest);
        assert!(
            time < 5.5 + 0.2 * count as f32 && arena.has_kept_its_distances(),
            "{count}: {time}"
        );
    }
}

#[test]
fn idle_ones_make_room_and_small_ones_give_way_to_large() {
    let mut arena = Arena::new(false, uvec2(40, 11), (0, 60.0), |_| false);
    for nth in 0..55 {
        let agent = arena.spawn(ivec2(15 + nth % 5, nth / 5));
        if nth % 2 == 0 {
            arena
                .edit(agent)
                .insert(Destination::tile(2 + nth as u32 % 3, nth as u32 / 5));
        }
    }
    let large = arena.spawn_sized(vec2(8.0, 5.0), 0.9);
    arena
        .edit(large)
        .insert(Destination::point(vec2(32.0, 5.0)));
    let time = arena.until(20.0, |arena| {
        *arena.get::<NavStatus>(large) == NavStatus::Arrived
    });
    assert!(
        time < 24.0 / 4.0 * 1.4 && arena.has_kept_its_distances(),
        "{time}"
    );
}

#[test]
fn they_go_round_the_games_own_movers_and_tile_bodies() {
    let mut arena = Arena::new(false, uvec2(30, 9), (0, 60.0), |_| false);
    let (map, player) = (arena.map, arena.spawn_sized(vec2(20.0, 4.0), 0.5));
    arena.edit(player).insert(Steering::obstacle(0.5));
    let body = (
        NavAgent(map),
        NavBody::Immovable,
        Transform::from_xyz(8.0, 4.0, 0.0),
    );
    arena.app.world_mut().spawn(body);
    let agent = arena.spawn_sized(vec2(2.0, 4.0), 0.35);
    arena.edit(agent).insert(Destination::tile(28, 4));
    while *arena.get::<NavStatus>(agent) != NavStatus::Arrived {
        let there = vec3(20.0 - arena.time, 4.0, 0.0);
        arena
            .edit(player)
            .insert(Transform::from_translation(there));
        arena.step();
        assert_eq!(arena.position(player), there.xy());
        assert!(arena.position(agent).distance(vec2(8.0, 4.0)) > 0.75 && arena.time < 7.5);
    }
    assert!(arena.has_kept_its_distances());
}

#[test]
fn a_heap_on_one_spot_parts_within_half_a_second() {
    let mut arena = Arena::new(false, uvec2(20, 20), (0, 60.0), |_| false);
    (0..30).for_each(|_| _ = arena.spawn_sized(vec2(10.0, 10.0), 0.35));
    arena.excuse();
    arena.until(3.0, |_| false);
    assert!(arena.has_kept_its_distances(), "{}", arena.deepest_overlap);
    assert!(
        arena
            .agents
            .iter()
            .all(|&it| arena.get::<NavVelocity>(it).0 == Vec2::ZERO)
    );
}

/// Returns where they all are in the end.
fn errands(is_hex: bool, seed: u64) -> Vec<Vec2> {
    let is_wall =
        |pos: UVec2| (pos.x % 12 == 6 && pos.y % 9 > 2) || (pos.y == 20 && pos.x % 10 > 3);
    let mut arena = Arena::new(is_hex, uvec2(48, 40), (seed, 60.0), is_wall);
    let anywhere =
        |arena: &mut Arena| ivec2(arena.rng.random_range(0..48), arena.rng.random_range(0..40));
    for nth in 0..120 {
        let (tile, radius) = (
            anywhere(&mut arena),
            arena.radius() * if nth % 15 == 0 { 2.0 } else { 1.0 },
        );
        arena.spawn_sized(arena.centre(tile), radius);
    }
    arena.excuse();
    let (mut built, mut orders) = (std::collections::VecDeque::new(), vec![0; 120]);
    for frame in 0..7200 {
        for (nth, agent) in arena.agents.clone().into_iter().enumerate() {
            if matches!(
                arena.get(agent),
                NavStatus::Idle | NavStatus::Arrived | NavStatus::Failed(_)
            ) {
                let goal = anywhere(&mut arena);
                arena.edit(agent).insert(Destination::from(goal));
                orders[nth] += usize::from(frame > 3600);
            }
        }
        let tile = anywhere(&mut arena);
        if frame % 20 == 0 && !is_wall(tile.as_uvec2()) {
            let is_hit = |&it: &Entity| {
                arena.distance_to_tile(arena.position(it), tile) < arena.get::<Steering>(it).radius
            };
            if arena.agents.iter().any(is_hit) {
                arena.excuse();
            }
            arena.set_wall(tile, true);
            built.push_back(tile);
            if let Some(old) = (built.len() > 15).then(|| built.pop_front()).flatten() {
                arena.set_wall(old, false);
            }
        }
        arena.step();
        assert!(
            arena.has_kept_its_distances(),
            "frame {frame}: {} {}",
            arena.nearest_wall,
            arena.deepest_overlap
        );
    }
    assert!(orders.iter().all(|&count| count >= 2), "{orders:?}");
    arena
        .agents
        .iter()
        .map(|&agent| arena.position(agent))
        .collect()
}

#[test]
fn errands_go_on_under_random_edits_and_are_the_same_every_time() {
    assert_eq!(errands(false, 1), errands(false, 1));
}

#[test]
fn errands_go_on_under_random_edits_on_hexes() {
    errands(true, 2);
}

#[test]
fn those_who_have_arrived_go_back_to_their_places_after_making_room() {
    let mut arena = Arena::new(false, uvec2(30, 11), (0, 60.0), |_| false);
    let places = Vec::from_iter((0..25).map(|nth| ivec2(12 + nth % 5, 3 + nth / 5).as_vec2()));
    for &place in &places {
        let agent = arena.spawn_sized(place - Vec2::X, 0.35);
        arena.edit(agent).insert(Destination::point(place));
    }
    let large = arena.spawn_sized(vec2(3.0, 5.0), 0.9);
    arena
        .edit(large)
        .insert(Destination::point(vec2(26.0, 5.0)));
    assert!(arena.until(14.0, Arena::is_at_rest).is_finite() && arena.has_kept_its_distances());
    let is_back = |&(&agent, place): &(&Entity, Vec2)| arena.position(agent).distance(place) < 0.1;
    let back = arena.agents.iter().zip(places).filter(is_back).count();
    assert!(back >= 22, "{back}");
    assert!(
        arena
            .agents
            .iter()
            .all(|&it| arena.get::<Arrivals>(it).0 == 1)
    );
}

#[test]
fn a_push_is_passed_along_a_row_that_is_packed_tight() {
    let is_wall = |pos: UVec2| pos.x < 12 && pos.y != 3;
    let mut arena = Arena::new(false, uvec2(24, 7), (0, 60.0), is_wall);
    // They are as deep in each other as a push can make them.
    let row =
        [0.0, 1.0, 2.0, 3.0, 4.0].map(|nth| arena.spawn_sized(vec2(5.0 + 0.925 * nth, 3.0), 0.499));
    arena.edit(row[0]).insert(Destination::tile(20, 3));
    let time = arena.until(12.0, |it| {
        *it.get::<NavStatus>(row[0]) == NavStatus::Arrived
    });
    assert!(
        time.is_finite() && arena.has_kept_its_distances(),
        "{}",
        arena.position(row[0])
    );
}
