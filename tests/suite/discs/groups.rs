//! Group orders, for round agents and for tile bodies.

use bevy::diagnostic::DiagnosticsStore;
use bevy::prelude::*;
use bevy_tilenav::prelude::*;

use crate::support::arena::{Arena, Arrivals, SPEED};

/// A block of 8x6, which is sent across the map.
fn march(is_wall: impl Fn(UVec2) -> bool, are_bodies: bool) -> (Arena, Vec<Entity>, Vec2) {
    let (mut arena, goal) = (
        Arena::new(false, uvec2(90, 40), (0, 60.0), is_wall),
        vec2(75.5, 25.5),
    );
    let group = Vec::from_iter((0..48).map(|nth| arena.spawn(ivec2(5 + nth % 8, 10 + nth / 8))));
    for &agent in group.iter().filter(|_| are_bodies) {
        let body = (NavBody::Yielding, FollowPath::tiles_per_second(SPEED));
        arena.edit(agent).remove::<Steering>().insert(body);
        arena.agents.clear();
    }
    arena.step();
    arena
        .app
        .world_mut()
        .commands()
        .send_group(group.clone(), goal);
    let is_at_rest = |arena: &Arena| {
        let is_still = |&it: &Entity| arena.get::<NavMotion>(it).velocity == Vec2::ZERO;
        group
            .iter()
            .all(|it| arena.get::<Arrivals>(*it).0 > 0 && is_still(it))
    };
    let time = arena.until(45.0, is_at_rest);
    assert!(time.is_finite() && arena.has_kept_its_distances());
    let places = Vec::from_iter(group.iter().map(|&it| arena.position(it)));
    arena.until(3.0, |_| false);
    for (&agent, place) in group.iter().zip(places) {
        // One that is kept off its place may still lean on its neighbours.
        let drift = arena.position(agent).distance(place);
        assert!(drift < 0.001, "{drift}");
        assert_eq!(arena.get::<Arrivals>(agent).0, 1);
        assert!(place.distance(goal) < 8.0);
    }
    (arena, group, goal)
}

/// The mean distance of a block from where it would be if it had only been moved.
fn disorder((arena, group, goal): &(Arena, Vec<Entity>, Vec2)) -> f32 {
    let place = |nth: usize| goal + vec2((nth % 8) as f32 - 3.5, (nth / 8) as f32 - 2.5);
    let off = group
        .iter()
        .enumerate()
        .map(|(nth, &it)| arena.position(it).distance(place(nth)));
    off.sum::<f32>() / group.len() as f32
}

#[test]
fn a_group_keeps_its_arrangement_in_the_open() {
    for are_bodies in [false, true] {
        let disorder = disorder(&march(|_| false, are_bodies));
        assert!(disorder < 0.3, "{disorder}");
    }
}

#[test]
fn a_group_closes_up_for_a_gap_and_forms_again() {
    for are_bodies in [false, true] {
        let disorder = disorder(&march(
            |pos| pos.x == 40 && !(19..21).contains(&pos.y),
            are_bodies,
        ));
        assert!(disorder < 1.0, "{disorder}");
    }
}

#[test]
fn a_scattered_group_gathers_on_open_ground_that_the_point_is_on() {
    let mut arena = Arena::new(false, uvec2(60, 60), (0, 60.0), |pos| {
        pos.x == 32 && pos.y > 5
    });
    (0..36).for_each(|nth| _ = arena.spawn(ivec2(2 + nth % 6 * 5, 5 + nth / 6 * 10)));
    arena.step();
    arena
        .app
        .world_mut()
        .commands()
        .send_group(arena.agents.clone(), vec2(31.0, 30.0));
    assert!(arena.until(20.0, Arena::is_at_rest).is_finite());
    let places = arena.agents.iter().map(|&agent| arena.position(agent));
    assert!(
        places
            .clone()
            .all(|it| it.x < 32.0 && it.distance(vec2(31.0, 30.0)) < 8.0)
    );
}

#[test]
fn a_large_group_shares_its_search() {
    let work = |is_group: bool| {
        let is_wall = |pos: UVec2| pos.x % 16 == 8 && pos.x > 40 && (pos.y + pos.x * 7) % 40 > 4;
        let mut arena = Arena::new(false, uvec2(160, 120), (0, 60.0), is_wall);
        let map = arena.map;
        arena
            .edit(map)
            .insert(NavMap::default().block(0).memory_cap(0));
        let group =
            Vec::from_iter((0..400).map(|nth| arena.spawn(ivec2(5 + nth % 20, 10 + nth / 20))));
        arena.step();
        match is_group {
            true => arena
                .app
                .world_mut()
                .commands()
                .send_group(group.clone(), vec2(140.0, 100.0)),
            false => (0..).zip(&group).for_each(|(nth, &it)| {
                _ = arena
                    .edit(it)
                    .insert(Destination::tile(121 + nth % 15, 90 + nth / 15))
            }),
        }
        let mut work = 0.0;
        while group
            .iter()
            .any(|&it| *arena.get::<NavStatus>(it) != NavStatus::Moving)
        {
            arena.step();
            let store = arena.app.world().resource::<DiagnosticsStore>();
            work += store.get_measurement(&NavDiagnostics::WORK).unwrap().value;
            assert!(arena.time < 10.0);
        }
        work
    };
    let (shared, apart) = (work(true), work(false));
    assert!(3.0 * shared < apart, "{shared} against {apart}");
}

#[test]
fn a_group_that_fits_in_a_room_is_not_split_by_its_walls() {
    let is_wall = |pos: UVec2| {
        (pos.as_ivec2() - ivec2(30, 15)).abs().max_element() == 4 && pos != uvec2(26, 12)
    };
    let mut arena = Arena::new(false, uvec2(40, 30), (0, 60.0), is_wall);
    (0..24).for_each(|nth| _ = arena.spawn(ivec2(2 + nth % 2, 9 + nth / 2)));
    arena.step();
    let group = arena.agents.clone();
    (arena.app.world_mut().commands()).send_group(group, vec2(30.0, 15.0));
    assert!(arena.until(30.0, Arena::is_at_rest).is_finite());
    let is_inside =
        |&it: &Entity| (arena.position(it) - vec2(30.0, 15.0)).abs().max_element() < 4.5;
    assert!(arena.agents.iter().all(is_inside));
}
