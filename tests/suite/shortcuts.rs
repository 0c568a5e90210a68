//! Agents take a way that opens while they walk, and are not fooled by one that keeps shutting.

use bevy::prelude::*;
use bevy_tilenav::prelude::*;

use crate::support::game::{Game, Heard, MAP_TYPES, WALL, rules, tile};

/// Seven tiles wide, and walled along x = 3 but for the last two rows.
fn hairpin(length: usize) -> String {
    format!("{}......./.......", "...#.../".repeat(length - 1))
}

#[test]
fn a_door_that_opens_beside_an_agent_is_taken() {
    for map_type in MAP_TYPES {
        for has_body in [false, true] {
            let mut game = Game::at_60();
            let map = game.map_of(map_type, &hairpin(40), rules());
            let agent = game.agent(map, tile(0, 0), tile(6, 0));
            if has_body {
                game.edit(agent).insert(NavBody::Yielding);
            }
            game.frames(30);
            // Two tiles, because a staggered map has no step along a row.
            (0..2).for_each(|y| game.paint(map, tile(3, y), 1));
            let short = game.cost(map, tile(0, 0), tile(6, 0)).unwrap();
            let track = game.track_to_end(agent, |_, _| ());
            assert!(
                track.len() as f32 <= 15.0 * (short + 3.0),
                "{map_type:?} {}",
                track.len()
            );
            assert_eq!(track.frames_standing(), 0);
        }
    }
}

#[test]
fn a_link_or_a_cheaper_tile_is_a_shortcut_too() {
    let opens: [fn(&mut Game, Entity); 3] = [
        |game, map| game.paint(map, tile(3, 0), 1),
        |game, map| _ = game.spawn(NavLink::new(map, tile(2, 0), tile(4, 0))),
        |game, map| {
            let cellar = game.map("..");
            game.spawn(NavLink::between((map, tile(2, 0)), (cellar, tile(0, 0))));
            game.spawn(NavLink::between((map, tile(4, 0)), (cellar, tile(1, 0))));
        },
    ];
    for open in opens {
        let mut game = Game::at_60();
        let rows = hairpin(40).replacen('#', "9", 1);
        let map = game.map_of(MAP_TYPES[0], &rows, rules().cost(9, 500.0));
        let agent = game.agent(map, tile(0, 0), tile(6, 0));
        game.frames(30);
        open(&mut game, map);
        assert!(game.until_arrived(agent) < 140);
    }
}

#[test]
fn a_bridge_that_is_blocked_for_a_moment_is_still_taken() {
    for map_type in MAP_TYPES {
        let mut game = Game::at_60();
        let rows = format!("...../...../{}.....", "..#../".repeat(18));
        let map = game.map_of(map_type, &rows, rules());
        let direct = game.cost(map, tile(0, 0), tile(4, 0)).unwrap() as usize;
        let agent = game.agent(map, tile(0, 0), tile(4, 0));
        game.track_to_end(agent, |game, frame| match frame {
            5 => (0..2).for_each(|y| game.paint(map, tile(2, y), WALL)),
            20 => (0..2).for_each(|y| game.paint(map, tile(2, y), 1)),
            _ => {}
        });
        assert!(game.entered(agent).len() <= direct + 2, "{map_type:?}");
    }
}

#[test]
fn a_door_that_flaps_does_not_make_an_agent_dither() {
    for half_period in [1, 7, 30, 120] {
        let mut game = Game::at_60();
        let map = game.map(&hairpin(60));
        let agent = game.agent(map, tile(2, 20), tile(4, 0));
        let track = game.track_to_end(agent, |game, frame| {
            if frame % half_period == 0 {
                game.paint(map, tile(3, 0), [WALL, 1][frame / half_period % 2]);
            }
        });
        // The long way round is 100 steps. It may be lured once.
        assert!(
            track.reversals() <= 2,
            "{} at {half_period}",
            track.reversals()
        );
        assert!(
            track.len() <= 1510 + 2 * half_period,
            "{} at {half_period}",
            track.len()
        );
    }
}

#[test]
fn a_door_that_has_flapped_is_taken_once_it_stays_open() {
    let mut game = Game::at_60();
    let map = game.map(&hairpin(60));
    let agent = game.agent(map, tile(2, 10), tile(4, 0));
    game.track_to_end(agent, |game, frame| {
        if frame % 20 == 0 && frame < 120 {
            game.paint(map, tile(3, 0), [WALL, 1][frame / 20 % 2]);
        }
    });
    assert!(game.entered(agent).contains(&tile(3, 0)));
}

#[test]
fn a_door_that_flaps_slowly_is_taken_by_one_who_can_get_there_in_time() {
    let mut game = Game::at_60();
    let map = game.map(&hairpin(60));
    let agent = game.agent(map, tile(2, 30), tile(4, 0));
    // It is lured 28 tiles, and turned away for one. Then it has 7 seconds for the last three.
    let track = game.track_to_end(agent, |game, frame| match frame {
        1 | 436 => game.paint(map, tile(3, 0), 1),
        421 => game.paint(map, tile(3, 0), WALL),
        _ => {}
    });
    assert!(track.len() < 540, "{}", track.len());
}

#[test]
fn a_shortcut_never_changes_which_target_was_chosen() {
    let mut game = Game::at_60();
    let map = game.map(&hairpin(40));
    let agent = game.agent(
        map,
        tile(0, 0),
        Destination::nearest([tile(6, 0), tile(0, 30)]),
    );
    game.frames(10);
    game.paint(map, tile(3, 0), 1);
    game.until_arrived(agent);
    assert_eq!(game.count(agent, Heard::Arrived(tile(0, 30))), 1);

    // Nor does a shortcut to the chosen one.
    game.paint(map, tile(3, 0), WALL);
    game.order(agent, Destination::nearest([tile(6, 28), tile(6, 34)]));
    game.frames(10);
    game.paint(map, tile(3, 30), 1);
    game.until_arrived(agent);
    assert_eq!(game.get::<NavPath>(agent).target(), 1);
    assert_eq!(game.standing_on(agent), Some(tile(6, 34)));
    assert!(game.entered(agent).contains(&tile(3, 30)));
}

#[test]
fn only_those_whom_a_shortcut_could_help_search_again() {
    let mut game = Game::at_60();
    let map = game.map(&hairpin(100));
    game.frames(30);
    let helped = game.agent(map, tile(0, 0), tile(6, 0));
    let others = Vec::from_iter((20..70).map(|y| game.agent(map, tile(0, y), tile(2, 99))));
    game.frames(30);
    game.paint(map, tile(3, 0), 1);
    let mut searches = 0.0;
    for _ in 0..60 {
        game.update();
        searches += game.measured(&NavDiagnostics::SEARCHES);
    }
    assert_eq!((searches, game.count(helped, Heard::Found)), (1.0, 2));
    assert!(
        others
            .iter()
            .all(|&agent| game.count(agent, Heard::Found) == 1)
    );
}

#[test]
fn a_way_that_is_only_as_cheap_is_passed_by() {
    let mut game = Game::at_60();
    let map = game.map("...../.###./..#..");
    let agent = game.agent(map, tile(0, 1), tile(4, 1));
    game.set_speed(agent, 0.0);
    game.frames(2);
    game.paint(map, tile(2, 2), 1);
    game.frames(30);
    game.set_speed(agent, 4.0);
    game.until_arrived(agent);
    assert_eq!(game.count(agent, Heard::Found), 1);
    assert!(game.entered(agent).contains(&tile(2, 0)));
}

#[test]
fn an_agent_that_the_game_moves_does_not_take_its_own_route_for_a_shortcut() {
    let mut game = Game::at_60();
    let map = game.map_of(MAP_TYPES[0], "..9./.##./....", rules().memory_cap(0));
    let agent = game.agent(map, tile(0, 0), tile(3, 0));
    game.edit(agent).remove::<FollowPath>();
    game.update();
    game.teleport(agent, Vec2::Y * 7.0);
    game.paint(map, tile(2, 0), 8);
    game.update();
    assert_eq!(game.measured(&NavDiagnostics::SEARCHES), 1.0);
    game.frames(30);
    assert_eq!(game.count(agent, Heard::Found), 1);
}
