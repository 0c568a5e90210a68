//! How agents move when their orders change under way, at 60 frames a second.

use bevy::prelude::*;
use bevy_tilenav::prelude::*;
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64;

use crate::support::game::{Game, Heard, MAP_TYPES, WALL, open_rows, rules, tile};

/// So little work that a search across one of these maps takes many frames.
const SLOW: NavBudget = NavBudget {
    work: 8,
    searches: 1,
};

#[test]
fn a_goal_that_flips_between_two_tiles_costs_no_time() {
    // On the others, a step towards one of these goals can lead away from the other.
    for map_type in MAP_TYPES.into_iter().take(6) {
        let mut game = Game::at_60();
        let map = game.map_of(map_type, &open_rows(16), rules());
        let agent = game.agent(map, tile(0, 0), tile(15, 0));
        let track = game.track(agent, 181, |game, frame| {
            if frame % 6 == 0 {
                game.order(agent, tile(15, frame as u32 / 6 % 2));
            }
        });
        assert_eq!(
            (
                game.entered(agent).len(),
                track.reversals(),
                track.frames_standing()
            ),
            (12, 0, 0),
            "{map_type:?}"
        );
    }
}

#[test]
fn of_equally_cheap_routes_the_one_straight_on_is_taken() {
    for map_type in MAP_TYPES {
        for frames in [92, 96, 101] {
            let mut game = Game::at_60();
            let map = game.map_of(map_type, &open_rows(16), rules());
            let agent = game.agent(map, tile(0, 5), tile(11, 5));
            let before = game.track(agent, frames, |_, _| ()).moves().last().unwrap();
            game.order(agent, tile(14, 8));
            let track = game.track_to_end(agent, |_, _| ());
            let after = track.moves().next().unwrap();
            assert!(
                after.distance(before) < 1e-3,
                "{map_type:?}: {before} and then {after}"
            );
            assert_eq!(track.reversals(), 0);
        }
    }
}

#[test]
fn an_agent_on_a_centre_goes_on_round_a_ring_if_that_is_no_dearer() {
    for (from, to) in [(0, 4), (4, 0)] {
        let mut game = Game::at_60();
        let map = game.map("...../.###./.....");
        let agent = game.agent(map, tile(from, 0), tile(to, 0));
        game.frames(30);
        game.order(agent, tile(2, 2));
        game.until_arrived(agent);
        assert!(game.entered(agent).contains(&tile(to, 1)));
    }
}

#[test]
fn an_agent_turns_back_at_once_when_that_is_cheaper() {
    let mut game = Game::at_60();
    let map = game.map(".........");
    let agent = game.agent(map, tile(0, 0), tile(8, 0));
    game.frames(39);
    game.order(agent, tile(0, 0));
    assert_eq!(game.until_arrived(agent), 39);
}

#[test]
fn a_smoothed_agent_heads_for_a_point_that_moves_with_it() {
    for map_type in MAP_TYPES {
        let mut game = Game::at_60();
        let map = game.map_of(map_type, &open_rows(48), rules());
        let [start, far] = [tile(8, 8), tile(22, 13)].map(|at| game.centre(map, at));
        let (agent, lead) = (game.agent(map, tile(8, 8), tile(8, 8)), (far - start) / 2.0);
        let track = game.track(agent, 240, |game, _| {
            let ahead = game.position(agent) + lead;
            game.order(agent, Destination::point(ahead).smoothed());
        });
        let error = track.displacement().angle_to(lead).to_degrees();
        assert!(error.abs() < 3.0, "{map_type:?} is {error} degrees off");
        assert_eq!(track.frames_standing(), 0);
    }
}

#[test]
fn a_smoothed_route_is_the_same_line_however_often_it_is_asked_for() {
    for map_type in MAP_TYPES {
        let goal = Destination::tile(22, 9).smoothed();
        let [once, always, anew] = [0, 1, 2].map(|how| {
            let mut game = Game::at_60();
            let map = game.map_of(map_type, &open_rows(24), rules());
            let agent = game.agent(map, tile(1, 1), goal.clone());
            game.track_to_end(agent, |game, frame| match how {
                0 => {}
                1 => game.order(agent, goal.clone()),
                // Another limit makes it another question, which must be searched for.
                _ => game.order(agent, goal.clone().limit(100.0 + frame as f32)),
            })
        });
        for other in [always, anew] {
            let apart = once.iter().zip(other.iter()).map(|(a, b)| a.distance(*b));
            let apart = apart.fold(0.0, f32::max);
            assert!(apart < 0.02, "{map_type:?}: {apart} tiles apart");
        }
    }
}

#[test]
fn a_chaser_never_turns_back_from_a_target_that_walks_straight() {
    for map_type in MAP_TYPES {
        let mut game = Game::at_60();
        let map = game.map_of(map_type, &open_rows(48), rules());
        let target = game.agent(map, tile(14, 9), tile(47, 9));
        let chaser = game.agent(map, tile(0, 2), Destination::entity(target));
        let gap = game.cost(map, tile(0, 2), tile(14, 9)).unwrap();
        game.set_speed(target, 3.0);
        game.set_speed(chaser, 5.0);
        let track = game.track(chaser, 600, |_, _| ());
        assert_eq!(track.reversals(), 0, "{map_type:?}");
        let [from, to] = [chaser, target].map(|agent| game.standing_on(agent).unwrap());
        assert!(
            game.cost(map, from, to).unwrap() <= (gap - 16.0).max(2.0),
            "{map_type:?}"
        );
    }
}

#[test]
fn nobody_stops_when_hundreds_are_given_orders_again_and_again() {
    const SIDE: u32 = 250;
    let rng = &mut Pcg64::seed_from_u64(1);
    let mut row =
        || String::from_iter((0..SIDE).map(|_| ['.', '.', '2', '5'][rng.random_range(0..4)]));
    let rows = Vec::from_iter((0..SIDE).map(|_| row())).join("/");
    let mut game = Game::at_60();
    let map = game.map(&rows);
    let goal = |nth: usize, shift: usize| tile(SIDE - 1 - shift as u32, (nth as u32 * 7) % SIDE);
    let agents =
        Vec::from_iter((0..200).map(|nth| game.agent(map, tile(0, nth as u32), goal(nth, 0))));
    while agents
        .iter()
        .any(|&agent| game.status(agent) != NavStatus::Moving)
    {
        game.update();
    }

    let mut frames_behind = 0;
    for frame in 0..400 {
        if frame % 20 == 0 {
            // The same goal at first, and then another each time.
            let shift = if frame < 100 { 0 } else { frame / 20 % 2 };
            (0..200).for_each(|nth| game.order(agents[nth], goal(nth, shift)));
        }
        let before = Vec::from_iter(agents.iter().map(|&agent| game.position(agent)));
        game.update();
        for (&agent, before) in agents.iter().zip(before) {
            assert_ne!(game.position(agent), before, "frame {frame}");
        }
        frames_behind += usize::from(game.measured(&NavDiagnostics::QUEUE_LENGTH) > 0.0);
    }
    assert!(
        frames_behind > 20,
        "the planner was behind on {frames_behind} frames"
    );
}

#[test]
fn an_agent_walks_on_and_turns_off_when_a_far_door_shuts() {
    let hall = ".".repeat(60);
    let wall = format!("{}.{}.", "#".repeat(40), "#".repeat(18));
    for map_type in MAP_TYPES {
        for budget in [NavBudget::default(), SLOW] {
            let mut game = Game::at_60();
            let map = game.map_of(
                map_type,
                &[&hall[..], &wall, &wall, &hall].join("/"),
                rules(),
            );
            // On a staggered map a row is no corridor.
            if game.cost(map, tile(0, 0), tile(59, 0)) != Ok(59.0) {
                continue;
            }
            let agent = game.agent(map, tile(0, 0), tile(59, 0));
            game.frames(20);
            game.insert_resource(budget);
            game.paint(map, tile(50, 0), WALL);
            let track = game.track_to_end(agent, |_, _| ());
            assert_eq!(
                (track.frames_standing(), track.reversals()),
                (0, 0),
                "{map_type:?}"
            );
            assert!(game.entered(agent).contains(&tile(50, 3)));
        }
    }
}

#[test]
fn a_superseded_route_leads_to_no_arrival_and_no_waypoint() {
    let mut game = Game::at_60();
    let map = game.map(&".".repeat(400));
    let agent = game.agent(
        map,
        tile(0, 0),
        Destination::waypoints([tile(1, 0), tile(2, 0)]),
    );
    game.edit(agent).insert(NavAlgorithm(Algorithm::Dijkstra));
    game.edit(agent)
        .observe(|_: On<WaypointReached>| panic!("that order was replaced"));
    game.frames(3);
    game.insert_resource(SLOW);
    game.order(agent, tile(399, 0));
    assert_eq!(game.track(agent, 12, |_, _| ()).frames_standing(), 0);

    // It has come to the end of the old route, and stands.
    game.frames(2);
    assert_eq!(game.status(agent), NavStatus::Planning);
    assert_eq!(game.track(agent, 5, |_, _| ()).length(), 0.0);
    game.frames(300);
    assert_eq!(
        (game.status(agent), game.arrivals(agent)),
        (NavStatus::Moving, 0)
    );
}

#[test]
fn a_superseded_route_enters_no_link() {
    for has_two_maps in [false, true] {
        let mut game = Game::at_60();
        let near = game.map(&format!("{}#..", ".".repeat(400)));
        let far = if has_two_maps {
            game.map(&".".repeat(403))
        } else {
            near
        };
        game.spawn(NavLink::between((near, tile(399, 0)), (far, tile(401, 0))).one_way());
        let agent = game.agent(near, tile(398, 0), Destination::tile(402, 0).on(far));
        game.edit(agent)
            .observe(|_: On<LinkEntered>| panic!("that order was replaced"));
        game.frames(3);
        game.insert_resource(SLOW);
        game.edit(agent)
            .insert((Destination::tile(0, 0), NavAlgorithm(Algorithm::Dijkstra)));
        game.frames(400);
        assert_eq!(game.count(agent, Heard::Entered(tile(399, 0))), 1);
        assert_eq!(game.get::<NavPath>(agent).goal(), Some(tile(0, 0)));
    }
}

#[test]
fn an_agent_that_the_game_moves_plans_again_when_it_is_off_its_route() {
    for shoves in [1, 40] {
        let mut game = Game::at_60();
        let map = game.map("....../#####./......");
        let agent = game.agent(map, tile(0, 0), tile(5, 0));
        game.edit(agent).remove::<FollowPath>();
        game.update();
        for shove in 1..=shoves {
            game.teleport(agent, Vec2::new(0.0, 32.0 * shove as f32 / shoves as f32));
            game.update();
        }
        let path = game.get::<NavPath>(agent);
        let ahead = path.remaining().iter().filter(|&&at| at != tile(0, 2));
        let expected = (1..6).map(|x| tile(x, 2)).chain([tile(5, 1), tile(5, 0)]);
        assert!(ahead.copied().eq(expected), "{path:?}");
    }
}
