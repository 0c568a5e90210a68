//! Agents with goals other than one fixed tile.

use bevy::prelude::*;
use bevy_tilenav::prelude::*;

use crate::support::game::{Game, Heard, MAP_TYPES, rules, tile};

#[derive(Resource, Default)]
struct Targets(Vec<usize>);

#[test]
fn a_world_point_is_the_tile_under_it_on_every_layout() {
    for map_type in MAP_TYPES {
        let mut game = Game::new();
        let map = game.map_of(map_type, "..../..../....", rules());
        let point = game.centre(map, tile(3, 1)) + 1.5;
        let agent = game.agent(map, tile(0, 0), Destination::point(point));
        game.until_arrived(agent);
        assert_eq!(game.standing_on(agent), Some(tile(3, 1)));
    }
}

#[test]
fn a_point_off_the_map_fails_unless_the_closest_will_do() {
    let mut game = Game::new();
    let map = game.map("..../....");
    let mut end =
        |to: Destination| game.ask(|ask| Ok(ask.path(map, tile(2, 0), to.clone())?.goal()));
    assert_eq!(
        end(Destination::point(vec2(-90.0, 16.0))),
        Err(NavError::from(NoPath::GoalOffMap))
    );
    assert_eq!(
        end(Destination::point(vec2(-90.0, 16.0)).or_closest()),
        Ok(Some(tile(0, 1)))
    );
    assert_eq!(
        end(Destination::point(Vec2::NAN).or_closest()),
        Err(NoPath::GoalOffMap.into())
    );
}

#[test]
fn an_arrival_says_which_target_it_is() {
    let mut game = Game::new();
    let map = game.map("#S....#/.......");
    game.init_resource::<Targets>()
        .add_observer(|on: On<Arrived>, mut seen: ResMut<Targets>| seen.0.push(on.target));
    let agent = game.agent(
        map,
        tile(4, 0),
        Destination::nearest([tile(0, 0), tile(6, 0)]).beside(),
    );
    game.until_arrived(agent);
    assert_eq!(
        (
            game.standing_on(agent),
            &game.world().resource::<Targets>().0
        ),
        (Some(tile(5, 0)), &vec![1])
    );
}

#[test]
fn a_partial_walk_never_arrives_and_goes_on_when_it_can() {
    let mut game = Game::new();
    let map = game.map("S..#.G/######");
    let agent = game.agent(map, tile(0, 0), Destination::tile(5, 0).or_closest());
    game.frames(20);
    game.paint(map, tile(5, 1), 1);
    game.frames(5);
    let failed = Heard::Failed(NoPath::Unreachable.into());
    assert_eq!(
        game.heard(agent),
        [
            Heard::Found,
            Heard::Entered(tile(1, 0)),
            Heard::Entered(tile(2, 0)),
            failed
        ]
    );
    game.paint(map, tile(3, 0), 1);
    game.until_arrived(agent);
}

#[test]
fn a_chaser_catches_a_runner_with_few_searches() {
    let mut game = Game::new();
    let map = game.map(&[".".repeat(60).as_str(); 3].join("/"));
    let prey = game.agent(map, tile(30, 1), tile(59, 1));
    let hunter = game.agent(map, tile(0, 1), Destination::entity(prey).beside());
    assert!(game.until_arrived(hunter).abs_diff(58 * 5) <= 1);
    assert_eq!(game.standing_on(hunter), Some(tile(58, 1)));
    assert!(game.count(hunter, Heard::Found) <= 6);

    game.edit(prey).insert(Destination::tile(50, 0));
    game.frames(80);
    let (at, status) = (game.standing_on(hunter).unwrap(), game.status(hunter));
    assert_eq!((at.x.abs_diff(50) + at.y, status), (1, NavStatus::Arrived));
    game.edit(prey).despawn();
    game.frames(5);
    assert_eq!(game.count(hunter, Heard::Failed(NavError::TargetGone)), 1);
}

#[test]
fn waypoints_are_walked_in_order_at_any_frame_rate() {
    for rate in [7.0, 60.0] {
        let mut game = Game::new();
        let (map, stops) = (game.map("......"), [tile(5, 0), tile(1, 0), tile(4, 0)]);
        game.set_frame_rate(rate);
        game.init_resource::<Targets>();
        game.add_observer(|on: On<WaypointReached>, mut seen: ResMut<Targets>| {
            seen.0.push(on.target)
        });
        let agent = game.agent(map, tile(0, 0), Destination::waypoints(stops));
        assert!(game.until_arrived(agent).abs_diff(3 * rate as usize) <= 1);
        assert_eq!(game.entered(agent).len(), 12);

        game.edit(agent).insert(Destination::patrol(stops));
        game.frames(4 * rate as usize);
        assert_eq!(
            game.world().resource::<Targets>().0[..8],
            [0, 1, 2, 0, 1, 2, 0, 1]
        );
        let mut cost = |to: Destination| {
            game.ask(|ask| ask.path(map, tile(0, 0), to.clone()))
                .map(|path| (path.cost(), path.tiles().len()))
        };
        assert_eq!(cost(Destination::waypoints(stops)), Ok((12.0, 13)));
        assert_eq!(cost(Destination::patrol(stops)), Ok((13.0, 14)));
        assert_eq!(
            cost(Destination::patrol(stops).limit(4.0)),
            Err(NoPath::OverLimit.into())
        );
        assert_eq!(cost(Destination::patrol([])), Err(NoPath::NoGoal.into()));
    }
}

#[test]
fn an_agent_keeps_to_its_terms() {
    let mut game = Game::new();
    let map = game.map("S.G/...");
    let agent = game.agent(
        map,
        tile(0, 0),
        Destination::tile(2, 0).under(Terms::default().dearer([tile(1, 0)], 5.0)),
    );
    game.until_arrived(agent);
    assert!(!game.entered(agent).contains(&tile(1, 0)));
}
