//! How `FollowPath` moves an agent.

use bevy::prelude::*;
use bevy_tilenav::prelude::*;

use crate::support::game::{Game, Heard, MAP_TYPES, rules, tile};

#[test]
fn the_frame_rate_changes_neither_time_nor_events() {
    for rate in [5.0, 30.0, 144.0] {
        let mut game = Game::new();
        for map_type in MAP_TYPES {
            let map = game.map_of(map_type, &["."; 11].join("/"), rules());
            game.set_frame_rate(rate);
            let agent = game.agent(map, tile(0, 0), tile(0, 10));
            let frames = game.until_arrived(agent) as f64;
            assert!(
                (frames - 2.5 * rate).abs() <= 1.0,
                "{frames} frames at {rate}"
            );
            assert_eq!(
                game.entered(agent),
                (1..=10).map(|y| tile(0, y)).collect::<Vec<_>>()
            );
            let end = game.centre(map, tile(0, 10)).extend(7.0);
            assert_eq!(game.get::<Transform>(agent).translation, end);
        }
    }
}

#[test]
fn a_long_frame_skips_no_tile() {
    let mut game = Game::new();
    let map = game.map("..../###./....");
    let agent = game.agent(map, tile(0, 0), tile(0, 2));
    game.edit(agent)
        .insert(FollowPath::tiles_per_second(f32::INFINITY));
    assert_eq!(game.until_arrived(agent), 1);
    assert_eq!(game.entered(agent).len(), 8);
}

#[test]
fn dear_terrain_is_slow() {
    let mut game = Game::new();
    let map = game.map(".3.");
    let agent = game.agent(map, tile(0, 0), tile(2, 0));
    assert!(game.until_arrived(agent).abs_diff(20) <= 1);
}

#[test]
fn a_speed_that_is_no_speed_stands_still() {
    let mut game = Game::new();
    let map = game.map("...");
    for speed in [0.0, -3.0, f32::NAN] {
        let agent = game.agent(map, tile(1, 0), tile(2, 0));
        game.edit(agent).insert(FollowPath::tiles_per_second(speed));
        game.frames(3);
        assert_eq!(game.position(agent), vec2(16.0, 0.0));
    }
}

#[test]
fn an_agent_under_a_parent_ends_on_its_tile() {
    let mut game = Game::new();
    let map = game.map("..../....");
    let placed = Transform::from_xyz(40.0, -9.0, 3.0)
        .with_rotation(Quat::from_rotation_z(1.0))
        .with_scale(vec3(2.0, 3.0, 1.0));
    let parent = game.spawn(placed);
    let start = placed
        .compute_affine()
        .inverse()
        .transform_point3(Vec3::ZERO)
        .with_z(5.0);
    let agent = game.agent(map, tile(0, 0), tile(3, 1));
    game.edit(agent)
        .insert((ChildOf(parent), Transform::from_translation(start)));
    assert!(game.until_arrived(agent).abs_diff(20) <= 1);
    let end = game.get::<Transform>(agent).translation;
    assert!(placed.transform_point(end).xy().distance(vec2(48.0, 16.0)) < 0.01);
    assert_eq!(end.z, 5.0);
}

#[test]
fn a_walking_agent_rides_a_moving_map() {
    let mut game = Game::new();
    let map = game.map("....");
    let (free, child) = (
        game.agent(map, tile(0, 0), tile(3, 0)),
        game.agent(map, tile(0, 0), tile(3, 0)),
    );
    game.edit(child).insert(ChildOf(map));
    game.frames(3);
    game.edit(map).insert(Transform::from_xyz(0.0, 200.0, 0.0));
    game.until_arrived(free);
    assert_eq!(
        (game.position(free), game.position(child)),
        (vec2(48.0, 200.0), vec2(48.0, 0.0))
    );
    assert_eq!(game.count(free, Heard::Found), 1);
}

#[test]
fn a_teleported_agent_goes_on_from_where_it_lands() {
    let mut game = Game::new();
    let map = game.map("...../####./.....");
    let agent = game.agent(map, tile(0, 0), tile(4, 0));
    game.frames(7);
    game.teleport(agent, vec2(32.0, 32.0));
    game.until_arrived(agent);
    assert_eq!(
        game.entered(agent),
        [
            tile(1, 0),
            tile(2, 2),
            tile(3, 2),
            tile(4, 2),
            tile(4, 1),
            tile(4, 0)
        ]
    );
}

#[test]
fn an_agent_that_the_game_nudges_every_frame_still_arrives() {
    let mut game = Game::new();
    let map = game.map("......");
    let agent = game.agent(map, tile(0, 0), tile(5, 0));
    game.add_systems(
        PostUpdate,
        |mut agent: Single<&mut Transform, With<NavAgent>>| {
            agent.translation += vec3(0.0, 0.3, 1.0);
        },
    );
    assert!(game.until_arrived(agent) < 35);
    assert_eq!(game.count(agent, Heard::Found), 1);
}

#[test]
fn a_new_goal_in_mid_step_never_jumps_or_leaves_the_lines() {
    for frames in 1..10 {
        for (goal, most) in [
            (tile(0, 0), frames),
            (tile(3, 0), 15 - frames),
            (tile(1, 1), 10),
        ] {
            let mut game = Game::new();
            let map = game.map("..../#.##");
            let agent = game.agent(map, tile(0, 0), tile(2, 0));
            game.frames(frames);
            game.edit(agent).insert(Destination::from(goal));
            for _ in 0..=most {
                let before = game.position(agent);
                game.update();
                let now = game.position(agent);
                assert!(now.distance(before) < 3.21 && (now.y == 0.0 || now.x == 16.0));
            }
            assert_eq!(
                game.status(agent),
                NavStatus::Arrived,
                "{frames} frames, to {goal:?}"
            );
            let walk: Vec<_> = [tile(0, 0)]
                .into_iter()
                .chain(game.entered(agent))
                .collect();
            assert!(
                walk.array_windows()
                    .all(|[a, b]| a.x.abs_diff(b.x) + a.y.abs_diff(b.y) == 1)
            );
        }
    }
}
