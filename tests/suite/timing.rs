//! What happens within a frame: observers, waypoints and links, and what a sprite is told.

use bevy::prelude::*;
use bevy_tilenav::prelude::*;

use crate::support::game::{Game, MAP_TYPES, open_rows, rules, tile};

const FRAME_RATES: [f64; 5] = [6.0, 20.0, 60.0, 144.0, 165.0];

/// Each frame rate, with and without a body.
fn runs() -> impl Iterator<Item = (Game, f64, bool)> {
    let runs = FRAME_RATES
        .into_iter()
        .flat_map(|rate| [(rate, false), (rate, true)]);
    runs.map(|(rate, has_body)| {
        let mut game = Game::new();
        game.set_frame_rate(rate);
        (game, rate, has_body)
    })
}

impl Game {
    fn runner(&mut self, map: Entity, to: Destination, speed: f32, has_body: bool) -> Entity {
        let agent = self.agent(map, tile(0, 0), to);
        self.set_speed(agent, speed);
        if has_body {
            self.edit(agent).insert(NavBody::Yielding);
        }
        agent
    }

    /// The agent must arrive in the frame in which `seconds` have passed.
    #[track_caller]
    fn assert_takes(&mut self, agent: Entity, seconds: f64, rate: f64) {
        let (frames, due) = (self.until_arrived(agent) as f64, seconds * rate);
        let has_body = self.world().entity(agent).contains::<NavBody>();
        assert!(
            (due - 0.01..due + 1.01).contains(&frames),
            "{frames} frames and not {due}, body: {has_body}"
        );
    }
}

#[test]
fn an_agent_rests_on_the_tile_on_which_an_observer_takes_its_order_away() {
    for (mut game, rate, has_body) in runs() {
        let map = game.map("........");
        let agent = game.runner(map, Destination::tile(7, 0), 17.0, has_body);
        game.edit(agent)
            .observe(|on: On<TileEntered>, mut commands: Commands| {
                if on.tile == tile(3, 0) {
                    commands.entity(on.entity).remove::<Destination>();
                }
            });
        let track = game.track(agent, rate as usize, |_, _| ());
        assert_eq!(
            (track.displacement().x, track.reversals()),
            (3.0, 0),
            "{rate} {has_body}"
        );
        assert_eq!(game.entered(agent), [1, 2, 3].map(|x| tile(x, 0)));
    }
}

#[test]
fn an_order_from_an_observer_holds_the_agent_on_its_tile_until_it_is_answered() {
    for (mut game, rate, has_body) in runs() {
        let map = game.map(&format!("........{}", "/###.####".repeat(40)));
        let agent = game.runner(map, Destination::tile(7, 0), 17.0, has_body);
        game.edit(agent).insert(NavAlgorithm(Algorithm::Dijkstra));
        game.edit(agent)
            .observe(|on: On<TileEntered>, mut commands: Commands| {
                if on.tile == tile(3, 0) {
                    commands.entity(on.entity).insert(Destination::tile(3, 40));
                    commands.insert_resource(NavBudget {
                        work: 8,
                        searches: 1,
                    });
                }
            });
        let track = game.track_to_end(agent, |_, _| ());
        assert!(track.iter().all(|at| at.x <= 3.0), "{rate} {has_body}");
        assert!(track.frames_standing() > 2);
    }
}

#[test]
fn no_time_is_lost_at_a_waypoint() {
    for (mut game, rate, has_body) in runs() {
        let map = game.map(&".".repeat(22));
        let waypoints = Destination::waypoints((1..22).map(|x| tile(x, 0)));
        let agent = game.runner(map, waypoints, 7.0, has_body);
        game.assert_takes(agent, 3.0, rate);
    }
}

#[test]
fn no_time_is_lost_at_a_link() {
    for has_two_maps in [false, true] {
        for (mut game, rate, has_body) in runs() {
            let rows = "...#...#...#...#...#...";
            let near = game.map(rows);
            let maps = [near, if has_two_maps { game.map(rows) } else { near }];
            for nth in 0..5 {
                let (from, to) = (tile(4 * nth + 2, 0), tile(4 * nth + 4, 0));
                let [here, there] = [nth, nth + 1].map(|nth| maps[nth as usize % 2]);
                game.spawn(NavLink::between((here, from), (there, to)).cost(1.8));
            }
            let agent = game.runner(near, Destination::tile(22, 0).on(maps[1]), 7.0, has_body);
            game.assert_takes(agent, 3.0, rate);
        }
    }
}

#[test]
fn motion_gives_the_velocity_the_facing_and_the_distance_left() {
    for map_type in MAP_TYPES {
        for has_body in [false, true] {
            let mut game = Game::at_60();
            let map = game.map_of(map_type, &open_rows(6), rules());
            game.edit(map)
                .insert(Transform::from_rotation(Quat::from_rotation_z(0.5)));
            game.update();
            let steps = game.cost(map, tile(0, 0), tile(4, 3)).unwrap();
            let agent = game.runner(map, Destination::tile(4, 3), 4.0, has_body);
            let mut last = Vec2::ZERO;
            for frame in 1..=(15.0 * steps) as usize {
                let before = game.position(agent);
                game.update();
                let motion = *game.get::<NavMotion>(agent);
                last = (game.position(agent) - before) * 60.0;
                assert!(
                    motion.velocity.distance(last) < 0.01,
                    "{map_type:?} {frame}"
                );
                assert!(
                    motion.facing.dot(last.normalize()) > 0.999,
                    "{map_type:?} {frame}"
                );
                let left = steps - frame as f32 / 15.0;
                assert!(
                    (motion.distance_left - left).abs() < 0.001,
                    "{map_type:?} {frame}"
                );
            }
            game.frames(3);
            let motion = game.get::<NavMotion>(agent);
            assert_eq!((motion.velocity, motion.distance_left), (Vec2::ZERO, 0.0));
            assert!(motion.facing.dot(last.normalize()) > 0.999);
        }
    }
}

#[test]
fn an_agent_moves_alike_whether_or_not_its_tiles_are_observed() {
    let mut unobserved = Game(App::new());
    unobserved.add_plugins((MinimalPlugins, NavPlugin::default()));
    unobserved.set_frame_rate(60.0);
    unobserved.update();
    let [observed, unobserved] = [Game::at_60(), unobserved].map(|mut game| {
        let map = game.map("..3./.#../...2");
        let agent = game.runner(
            map,
            Destination::waypoints([tile(3, 2), tile(0, 1)]),
            7.0,
            false,
        );
        game.track_to_end(agent, |_, _| ())
    });
    assert_eq!(*observed, *unobserved);
}

#[test]
fn an_agent_that_stands_is_not_marked_as_changed() {
    let mut game = Game::at_60();
    let map = game.map("......");
    let [stunned, arrived] = [5, 1].map(|x| game.agent(map, tile(0, 0), tile(x, 0)));
    game.frames(20);
    game.set_speed(stunned, 0.0);
    game.frames(2);
    let ticks = |game: &Game| {
        [stunned, arrived].map(|agent| {
            let agent = game.world().entity(agent);
            (
                agent.get_ref::<Transform>().unwrap().last_changed(),
                agent.get_ref::<NavMotion>().unwrap().last_changed(),
            )
        })
    };
    let before = ticks(&game);
    game.frames(30);
    assert_eq!(ticks(&game), before);
    assert!((game.position(stunned).x - 16.0 * 20.0 / 15.0).abs() < 1e-3);
    assert_eq!(game.get::<NavMotion>(stunned).velocity, Vec2::ZERO);
}

#[test]
fn a_diagonal_adds_its_length_to_the_distance_left() {
    for map_type in MAP_TYPES.into_iter().take(3) {
        let mut game = Game::at_60();
        let map = game.map_of(
            map_type,
            &open_rows(8),
            rules().diagonals(Diagonals::AvoidCorners),
        );
        for to in [tile(1, 1), tile(7, 2), tile(5, 5)] {
            let length = game.cost(map, tile(0, 0), to).unwrap();
            let agent = game.runner(map, to.into(), 0.0, false);
            game.frames(2);
            assert!((game.get::<NavMotion>(agent).distance_left - length).abs() < 1e-3);
        }
    }
}

#[test]
fn a_jump_gives_no_velocity() {
    for has_body in [false, true] {
        let mut game = Game::at_60();
        let map = game.map("...######......");
        game.spawn(NavLink::new(map, tile(2, 0), tile(9, 0)).cost(0.7));
        let agent = game.runner(map, Destination::tile(14, 0), 4.0, has_body);
        game.track_to_end(agent, |game, frame| {
            let motion = game.get::<NavMotion>(agent);
            assert!(
                (0.0..67.0).contains(&motion.velocity.x) && motion.facing == Dir2::X,
                "{frame} {motion:?}"
            );
            if frame == 90 {
                game.teleport(agent, Vec2::new(160.0, 0.0));
            }
        });
    }
}

#[test]
fn an_agent_that_the_game_moves_has_its_motion_measured() {
    let mut game = Game::at_60();
    let map = game.map("./././.");
    let agent = game.agent(map, tile(0, 0), tile(0, 3));
    game.edit(agent).remove::<FollowPath>();
    game.update();
    game.track(agent, 8, |game, frame| {
        game.teleport(agent, Vec2::Y * (frame + 1) as f32)
    });
    let motion = game.get::<NavMotion>(agent);
    assert!(
        motion.velocity.distance(Vec2::Y * 60.0) < 0.01,
        "{motion:?}"
    );
    assert_eq!((motion.facing, motion.distance_left), (Dir2::Y, 2.5));
}

#[test]
fn a_smoothed_agent_is_on_each_tile_that_it_reports_and_can_be_stopped_on_its_centre() {
    for map_type in MAP_TYPES {
        let mut game = Game::at_60();
        let map = game.map_of(map_type, &open_rows(8), rules());
        let to = Destination::tile(6, 2).smoothed();
        let scout = game.agent(map, tile(0, 0), to.clone());
        game.until_arrived(scout);
        for trap in game.entered(scout) {
            let agent = game.agent(map, tile(0, 0), to.clone());
            game.set_speed(agent, 30.0);
            let spring = move |on: On<TileEntered>,
                               ask: Pathfinder,
                               transforms: Query<&Transform>,
                               mut commands: Commands| {
                let position = transforms.get(on.entity).unwrap().translation.xy();
                assert_eq!(ask.tile_at(map, position), Some(on.tile));
                if on.tile == trap {
                    commands.entity(on.entity).remove::<Destination>();
                }
            };
            game.edit(agent).observe(spring);
            game.frames(35);
            assert_eq!(
                game.position(agent),
                game.centre(map, trap),
                "{map_type:?} {trap:?}"
            );
            assert_eq!(game.entered(agent).last(), Some(&trap));
        }
    }
}

#[test]
fn the_tile_on_which_an_agent_comes_to_rest_is_reported_then_and_only_then() {
    for has_body in [false, true] {
        let mut game = Game::at_60();
        let map = game.map("....");
        let agent = game.runner(map, Destination::tile(3, 0), 4.0, has_body);
        game.frames(10);
        game.edit(agent).remove::<Destination>();
        game.frames(10);
        assert_eq!(game.entered(agent), [tile(1, 0)]);
        game.order(agent, tile(2, 0));
        game.until_arrived(agent);
        assert_eq!(game.entered(agent), [tile(1, 0), tile(2, 0)]);
    }
}
