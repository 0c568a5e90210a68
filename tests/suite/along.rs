//! Agents that walk exactly the path that they are given.

use bevy::prelude::*;
use bevy_ecs_tilemap::prelude::*;
use bevy_tilenav::prelude::*;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64;

use crate::support::chunks::at;
use crate::support::game::{Game, Heard, KINDS, Kind, MAP_TYPES, WALL, open_rows, rules, tile};
use crate::warnings::logged;

const CUT: NavError = NavError::NoPath(NoPath::IllegalStep);

impl Game {
    /// A path from the first of some tiles by way of the others, which is seldom a cheapest one.
    pub fn tour(&mut self, map: Entity, tiles: &[TilePos]) -> NavPath {
        let stops = Destination::waypoints(tiles[1..].iter().copied());
        self.ask(|ask| ask.path(map, tiles[0], stops.clone()))
            .unwrap()
    }

    #[track_caller]
    fn assert_has_walked(&self, agent: Entity, path: &NavPath) {
        let mut expected = vec![Heard::Found];
        expected.extend(path.tiles()[1..].iter().map(|&it| Heard::Entered(it)));
        expected.extend(path.goal().map(Heard::Arrived));
        assert_eq!(self.heard(agent), expected);
    }
}

#[test]
fn every_kind_of_agent_enters_the_tiles_of_its_path_and_no_others() {
    let rng = &mut Pcg64::seed_from_u64(1);
    for (map_type, kind) in MAP_TYPES
        .into_iter()
        .flat_map(|it| KINDS.map(|kind| (it, kind)))
    {
        let mut game = Game::at_60().with_own_movement();
        let mut row = || String::from_iter((0..8).map(|_| *['.', '.', '2'].choose(rng).unwrap()));
        let rows = Vec::from_iter((0..8).map(|_| row())).join("/");
        let map = game.map_of(map_type, &rows, rules());
        let mut stops = [(); 4].map(|()| tile(rng.random_range(0..8), rng.random_range(0..8)));
        // It comes back to where it began, so the path crosses itself.
        stops[3] = stops[0];
        let path = game.tour(map, &stops);
        let agent = game.agent_of(kind, map, stops[0], Destination::along(&path));
        game.until_arrived(agent);
        println!("{map_type:?} {kind:?}");
        game.assert_has_walked(agent, &path);
    }
}

#[test]
fn a_path_leads_over_seams_links_and_doors() {
    for kind in KINDS {
        let mut game = Game::at_60().with_own_movement();
        let map = game.chunked_world();
        for x in [-1, 0, 2] {
            game.open_chunk(map, x, 0);
        }
        game.spawn(NavLink::new(map, at(3, 3), at(17, 3)));
        let place = Transform::from_xyz(18.0 * 16.0, 48.0, 0.0);
        game.spawn((NavObstacle::new(map), NavDoor::Closed, place));
        game.add_observer(|on: On<DoorReached>, mut commands: Commands| {
            commands.entity(on.door).insert(NavDoor::Open);
        });
        game.update();
        let path = game.tour(map, &[at(-3, 0), at(-1, 5), at(20, 3)]);
        let agent = game.agent_of(kind, map, at(-3, 0), Destination::along(&path));
        game.until_arrived(agent);
        assert_eq!(game.entered(agent), path.tiles()[1..], "{kind:?}");
        assert!(
            game.heard(agent)
                .iter()
                .any(|it| matches!(it, Heard::Door(_)))
        );
    }
}

#[test]
fn an_agent_takes_no_shortcut_and_no_detour_and_fails_when_its_path_is_cut() {
    for kind in KINDS {
        let mut game = Game::at_60().with_own_movement();
        let map = game.map(".#../.#../....");
        let path = game.tour(map, &[tile(0, 0), tile(2, 0)]);
        let agent = game.agent_of(kind, map, tile(0, 0), Destination::along(&path));
        game.frames(5);
        game.paint(map, tile(1, 0), 1);
        game.paint(map, tile(0, 2), 3);
        game.frames(6);
        game.paint(map, tile(2, 1), WALL);
        game.frames(3);
        assert_eq!(game.status(agent), NavStatus::Failed(CUT), "{kind:?}");
        game.frames(60);
        assert_eq!(game.count(agent, Heard::Failed(CUT)), 1);
        assert_eq!(game.standing_on(agent), Some(tile(0, 1)), "{kind:?}");

        game.paint(map, tile(2, 1), 1);
        game.until_arrived(agent);
        let mut entered = game.entered(agent);
        entered.retain(|&it| it != tile(0, 1));
        assert_eq!(entered, path.tiles()[2..], "{kind:?}");
    }
}

#[test]
fn an_agent_joins_a_path_where_it_stands_or_fails_with_a_reason() {
    let mut game = Game::at_60();
    let map = game.map("....#./....#./....#.");
    let path = game.tour(map, &[tile(0, 0), tile(3, 0)]);
    let partial = game.ask(|ask| ask.path(map, tile(0, 0), Destination::tile(5, 0).or_closest()));
    let along = || Destination::along(&path);
    let blocked = Terms::default().blocked([tile(2, 0)]);
    let elsewhere = game.map("....");
    for (from, order, expected) in [
        (tile(2, 0), along(), Ok(())),
        (tile(3, 0), along(), Ok(())),
        (tile(0, 1), along(), Err(NavError::OffPath)),
        (tile(0, 0), along().limit(3.0), Ok(())),
        (
            tile(0, 0),
            along().limit(2.5),
            Err(NoPath::OverLimit.into()),
        ),
        (tile(0, 0), along().under(blocked), Err(CUT)),
        (
            tile(0, 0),
            along().on(elsewhere),
            Err(NoPath::GoalOffMap.into()),
        ),
        (
            tile(0, 0),
            Destination::along(&NavPath::default()),
            Err(NoPath::NoGoal.into()),
        ),
    ] {
        let asked = game.ask(|ask| ask.path(map, from, order.clone()).map(|it| it.goal()));
        assert_eq!(asked, expected.map(|()| path.goal()));
        let agent = game.agent(map, from, order);
        game.frames(60);
        assert_eq!(
            game.status(agent),
            expected.map_or_else(NavStatus::Failed, |()| NavStatus::Arrived)
        );
    }

    let agent = game.agent(map, tile(0, 0), Destination::along(&partial.unwrap()));
    game.frames(60);
    assert_eq!(
        game.status(agent),
        NavStatus::Failed(NoPath::Unreachable.into())
    );
    assert_eq!(game.standing_on(agent), Some(tile(3, 0)));

    let log = logged(|| {
        let agent = game.agent(map, tile(0, 0), along().within(2));
        game.until_arrived(agent);
        game.assert_has_walked(agent, &path);
    });
    assert!(log.contains("`along`"), "{log}");
}

#[test]
fn a_smoothed_path_is_walked_by_its_own_runs() {
    let mut game = Game::at_60();
    let map = game.map(&open_rows(9));
    // A fresh smoothing would go straight to the end.
    let stops = Destination::waypoints([tile(7, 3), tile(2, 8)]).smoothed();
    let path = game
        .ask(|ask| ask.path(map, tile(0, 0), stops.clone()))
        .unwrap();
    assert_eq!(
        game.ask(|ask| ask.path(map, tile(0, 0), Destination::along(&path)))
            .unwrap()
            .tiles(),
        path.tiles()
    );
    let agent = game.agent(map, tile(0, 0), Destination::along(&path));
    game.update();
    assert!(game.get::<NavPath>(agent).corners().eq(path.corners()));
    let frames = game.until_arrived(agent) as f32;
    assert!((frames - 15.0 * path.cost()).abs() < 2.0, "{frames}");
    game.assert_has_walked(agent, &path);
}

#[test]
fn the_same_path_may_be_given_on_every_frame() {
    for kind in [Kind::Stepped, Kind::Body, Kind::Round] {
        let mut game = Game::at_60();
        let map = game.map(&open_rows(5));
        let path = game.tour(map, &[tile(0, 0), tile(4, 0), tile(4, 4), tile(0, 4)]);
        let agent = game.agent_of(kind, map, tile(0, 0), Destination::along(&path));
        for _ in 0..200 {
            game.order(agent, Destination::along(&path));
            game.update();
        }
        assert_eq!(game.entered(agent), path.tiles()[1..], "{kind:?}");
    }
}

#[test]
fn a_body_keeps_to_its_path_in_a_crowd() {
    let (mut game, rng) = (Game::at_60(), &mut Pcg64::seed_from_u64(2));
    let map = game.map(&open_rows(12));
    let path = game.tour(map, &[tile(0, 0), tile(11, 5), tile(0, 7), tile(6, 6)]);
    let agent = game.body(map, tile(0, 0), Destination::along(&path));
    let mut anywhere = || tile(rng.random_range(1..12), rng.random_range(0..12));
    let squatter = game.body(map, tile(6, 6), tile(6, 6));
    let others = Vec::from_iter((0..40).map(|_| game.body(map, anywhere(), anywhere())));
    for frame in 0..3000 {
        game.order(others[frame % 40], anywhere());
        game.frames(2);
        if game.status(agent) == NavStatus::Arrived {
            break;
        }
    }
    game.assert_has_walked(agent, &path);
    others.into_iter().for_each(|it| game.despawn(it));
    game.frames(300);
    assert_eq!(game.standing_on(agent), path.goal());
    assert_eq!(game.status(squatter), NavStatus::Arrived);
}

#[test]
fn a_body_waits_behind_one_that_will_not_move() {
    let mut game = Game::at_60();
    let map = game.map(&open_rows(5));
    let path = game.tour(map, &[tile(0, 2), tile(4, 2)]);
    let agent = game.body(map, tile(0, 2), Destination::along(&path));
    let statue = game.body(map, tile(2, 2), tile(2, 2));
    game.edit(statue).insert(NavBody::Immovable);
    game.frames(700);
    assert_eq!(game.status(agent), NavStatus::Blocked);
    game.despawn(statue);
    game.until_arrived(agent);
    assert_eq!(game.entered(agent), path.tiles()[1..]);
}

#[test]
fn of_two_bodies_that_meet_head_on_one_fails_and_lets_the_other_pass() {
    let mut game = Game::at_60();
    let map = game.map(&open_rows(7));
    let ends = [tile(0, 3), tile(6, 3)];
    let walks = [ends, [ends[1], ends[0]]].map(|ends| {
        let path = game.tour(map, &ends);
        (game.body(map, ends[0], Destination::along(&path)), path)
    });
    game.frames(1500);
    let has_failed = |agent| game.heard(agent).contains(&Heard::Failed(CUT));
    let passed = Vec::from_iter(walks.iter().filter(|(agent, _)| !has_failed(*agent)));
    let [(agent, path)] = passed[..] else {
        panic!("{} have not failed", passed.len());
    };
    assert_eq!(game.status(*agent), NavStatus::Arrived);
    assert_eq!(game.entered(*agent), path.tiles()[1..]);
}

#[test]
fn an_agent_that_leans_towards_the_end_of_a_lap_walks_all_of_it() {
    for kind in [Kind::Stepped, Kind::Round] {
        let mut game = Game::at_60();
        let map = game.map(&open_rows(3));
        let corners = [tile(0, 0), tile(2, 0), tile(2, 2), tile(0, 2), tile(0, 0)];
        let path = game.tour(map, &corners);
        let agent = game.agent_of(kind, map, tile(0, 0), Destination::along(&path));
        let place = (game.centre(map, tile(0, 0))).lerp(game.centre(map, tile(0, 1)), 0.3);
        game.edit(agent)
            .insert(Transform::from_translation(place.extend(0.0)));
        game.until_arrived(agent);
        assert!(
            game.entered(agent).ends_with(&path.tiles()[1..]),
            "{kind:?}"
        );
    }
}

#[test]
fn an_agent_that_has_set_out_rejoins_its_path_from_one_step_away() {
    let mut game = Game::at_60();
    let map = game.map(&open_rows(7));
    let path = game.tour(map, &[tile(0, 3), tile(6, 3)]);
    let agent = game.body(map, tile(0, 3), Destination::along(&path));
    while game.entered(agent).len() < 2 {
        game.update();
    }
    let aside = game.centre(map, tile(2, 4));
    game.edit(agent)
        .insert(Transform::from_translation(aside.extend(0.0)));
    game.until_arrived(agent);
    assert!(game.entered(agent).ends_with(&path.tiles()[3..]));
}

#[test]
fn a_path_is_walked_turn_by_turn() {
    for kind in [Kind::Stepped, Kind::Body] {
        let mut game = Game::at_60();
        let map = game.map(&open_rows(3));
        let path = game.tour(map, &[tile(0, 0), tile(2, 0), tile(0, 0), tile(0, 2)]);
        game.edit(map).insert(NavTurns::at_speed(4.0));
        let agent = game.agent_of(kind, map, tile(0, 0), Destination::along(&path));
        for &next in &path.tiles()[1..] {
            game.edit(map).get_mut::<NavTurns>().unwrap().step();
            game.frames(25);
            assert_eq!(game.standing_on(agent), Some(next), "{kind:?}");
        }
    }
}
