//! Round agents that are built over, thrown, walked into or left without a map.

use bevy::prelude::*;
use bevy_ecs_tilemap::prelude::*;
use bevy_tilenav::prelude::*;

use crate::support::arena::{Arena, SPEED};
use crate::support::game::{Game, Kind, tile};

fn field() -> Arena {
    Arena::new(false, uvec2(30, 15), (0, 60.0), |_| false)
}

#[test]
fn one_that_is_built_over_gets_out_and_goes_on() {
    for radius in [0.35, 1.2] {
        let mut arena = field();
        let agent = arena.spawn_sized(vec2(5.0, 7.0), radius);
        arena.edit(agent).insert(Destination::tile(25, 7));
        arena.until(5.0, |arena| arena.position(agent).x >= 10.0);
        (0..9).for_each(|nth| arena.set_wall(ivec2(9 + nth % 3, 6 + nth / 3), true));
        arena.excuse();
        assert!(arena.until(10.0, Arena::is_at_rest).is_finite() && arena.has_kept_its_distances());
    }
}

#[test]
fn a_door_that_shuts_moves_it_only_out_of_the_way() {
    for x in [11.4, 11.8] {
        let mut arena = field();
        let agent = arena.spawn_sized(vec2(x, 6.0), 0.35);
        arena.step();
        arena.set_wall(ivec2(12, 6), true);
        arena.until(1.0, |_| false);
        assert!(
            (arena.position(agent).x - 11.15).abs() < 0.05,
            "{}",
            arena.position(agent)
        );
    }
}

#[test]
fn no_blow_throws_it_off_the_map() {
    for nth in 0..10 {
        let mut arena = field();
        let agent = arena.spawn_sized(vec2(3.0 + 0.1 * nth as f32, 6.0), 0.35);
        arena.step();
        arena.edit(agent).insert(NavVelocity(vec2(-100.0, 0.0)));
        arena.until(1.0, |_| false);
        assert!(arena.has_kept_its_distances());
    }
}

#[test]
fn a_large_one_reaches_a_point_by_any_wall_and_the_goal_of_a_field() {
    for radius in [0.6, 1.2] {
        let mut arena = field();
        let (agent, map) = (arena.spawn_sized(vec2(15.0, 7.0), radius), arena.map);
        let flow = (arena.app.world_mut())
            .spawn(NavField::new(map, TilePos::new(29, 2)))
            .id();
        let points = [
            vec2(29.0, 7.0),
            vec2(15.0, 14.0),
            vec2(0.0, 7.0),
            vec2(15.0, 0.0),
        ];
        let orders = points.map(|it| (Destination::point(it), it));
        for (order, goal) in orders
            .into_iter()
            .chain([(Destination::field(flow), vec2(29.0, 2.0))])
        {
            arena.edit(agent).insert(order);
            assert!(
                arena.until(10.0, Arena::is_at_rest).is_finite(),
                "{radius} to {goal}"
            );
            assert!(
                arena.position(agent).distance(goal) < radius + 0.4,
                "{radius} to {goal}"
            );
        }
        assert!(arena.has_kept_its_distances());
    }
}

#[test]
fn a_long_way_round_and_deep_mud_do_not_count_as_being_held_up() {
    let mut arena = Arena::new(false, uvec2(9, 60), (0, 60.0), |pos| {
        pos.x == 5 && (1..59).contains(&pos.y)
    });
    let (agent, map) = (arena.spawn_sized(vec2(0.0, 0.0), 0.35), arena.map);
    arena
        .edit(map)
        .insert(NavMap::default().block(0).cost(1, 1.0).cost(2, 15.0));
    for x in [7, 8] {
        arena
            .edit(map)
            .get_mut::<NavTiles>()
            .unwrap()
            .set(TilePos::new(x, 0), 2);
    }
    arena.edit(agent).insert(Destination::tile(8, 0));
    arena.until(0.5, |_| false);
    arena.set_wall(ivec2(5, 0), true);
    while !arena.is_at_rest() {
        arena.step();
        assert!(*arena.get::<NavStatus>(agent) != NavStatus::Blocked && arena.time < 45.0);
    }
    assert!(arena.position(agent).distance(vec2(8.0, 0.0)) < 0.01);
}

#[test]
fn one_at_rest_makes_room_for_a_tile_body() {
    let mut arena = field();
    let agent = arena.spawn_sized(vec2(10.0, 7.0), 0.35);
    let walker = (
        NavBody::Yielding,
        FollowPath::tiles_per_second(SPEED),
        Destination::tile(20, 7),
    );
    let body = (
        NavAgent(arena.map),
        Transform::from_xyz(2.0, 7.0, 0.0),
        walker,
    );
    let body = arena.app.world_mut().spawn(body).id();
    while arena.time < 5.0 {
        arena.step();
        assert!(arena.position(agent).distance(arena.position(body)) > 0.7);
    }
}

#[test]
fn its_velocity_is_zero_once_it_has_no_map() {
    for despawns_map in [false, true] {
        let mut arena = field();
        let (agent, map) = (arena.spawn_sized(vec2(2.0, 7.0), 0.35), arena.map);
        arena.edit(agent).insert(Destination::tile(25, 7));
        arena.until(0.5, |_| false);
        match despawns_map {
            true => arena.edit(map).despawn(),
            false => _ = arena.edit(agent).remove::<NavAgent>(),
        }
        arena.until(0.05, |_| false);
        assert_eq!(arena.get::<NavVelocity>(agent).0, Vec2::ZERO);
    }
}

#[test]
fn an_order_that_comes_as_it_is_stopping_is_carried_out() {
    for frames in 25..45 {
        let mut game = Game::at_60();
        let map = game.map("......");
        let agent = game.agent_of(Kind::Round, map, tile(0, 0), tile(2, 0));
        game.frames(frames);
        game.order(agent, tile(5, 0));
        game.frames(90);
        assert_eq!(game.standing_on(agent), Some(tile(5, 0)), "{frames}");
    }
}
