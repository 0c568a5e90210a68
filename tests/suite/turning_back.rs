//! Agents whose goals or maps keep changing get on, and do not go to and fro.

use std::collections::BTreeMap;

use bevy::prelude::*;
use bevy_ecs_tilemap::prelude::*;
use bevy_tilenav::prelude::*;

use crate::support::chunks::Source;
use crate::support::game::{ALL_KINDS, Game, KINDS, Kind, MAP_TYPES, WALL, open_rows, rules, tile};

fn eight_directions(game: &mut Game, rows: &str) -> Entity {
    game.map_of(
        TilemapType::Square,
        rows,
        rules().diagonals(Diagonals::AvoidCorners),
    )
}

#[test]
fn a_goal_that_flips_between_two_tiles_does_not_hold_an_agent_back() {
    for kind in ALL_KINDS {
        let mut game = Game::at_60().with_own_movement();
        let map = eight_directions(&mut game, &open_rows(16));
        let agent = game.agent_of(kind, map, tile(0, 7), tile(15, 6));
        // A disc takes a moment to reach its speed, and the game's own movement loses a frame on each tile.
        let is_steady = matches!(kind, Kind::Stepped | Kind::Body);
        let track = game.track(agent, 180, |game, frame| {
            if frame % 6 == 0 {
                game.order(agent, tile(15, [6, 8][frame / 6 % 2]));
            }
        });
        assert!(
            track.displacement().x > if is_steady { 11.9 } else { 11.2 } && track.reversals() == 0,
            "{kind:?}: {}",
            track.displacement()
        );
    }
}

#[test]
fn a_chaser_follows_a_patrol_round_a_square_with_no_about_turn() {
    for kind in [Kind::Stepped, Kind::Body] {
        for (side, start) in [4, 7, 12]
            .into_iter()
            .flat_map(|it| [(it, tile(0, 0)), (it, tile(19, 3)), (it, tile(8, 19))])
        {
            let mut game = Game::at_60();
            let map = eight_directions(&mut game, &open_rows(20));
            let corners =
                [(1, 0), (1, 1), (0, 1), (0, 0)].map(|(x, y)| tile(4 + x * side, 4 + y * side));
            let guard = game.agent(map, tile(4, 4), Destination::patrol(corners));
            let chaser = game.agent_of(kind, map, start, Destination::entity(guard));
            game.set_speed(guard, 3.9);
            game.set_speed(chaser, 3.7);
            let track = game.track(chaser, 1800, |_, _| {});
            assert_eq!(track.reversals(), 0, "{kind:?} from {start:?} round {side}");
            assert!(game.position(chaser).distance(game.position(guard)) < 4.0 * 16.0);
        }
    }
}

#[test]
fn a_body_waits_for_a_sentry_that_has_only_just_stopped_on_its_bridge() {
    for map_type in [0, 1, 4, 7].map(|nth| MAP_TYPES[nth]) {
        let mut game = Game::at_60();
        let map = game.map_of(
            map_type,
            &format!("...../{}.....", "..#../".repeat(18)),
            rules(),
        );
        let direct = game.cost(map, tile(0, 0), tile(4, 0)).unwrap();
        let sentry = game.idler(map, tile(2, 0), NavBody::Immovable);
        let body = game.body(map, tile(0, 0), tile(4, 0));
        game.track_to_end(body, |game, frame| {
            if frame == 30 {
                game.despawn(sentry);
            }
        });
        assert!(
            game.entered(body).len() as f32 <= direct + 2.0,
            "{map_type:?}: {}",
            game.entered(body).len()
        );
    }
}

/// Chunks load within 2 chunks of the agent, and unload beyond 3.
fn stream(
    game: &mut Game,
    map: Entity,
    agent: Entity,
    loaded: &mut BTreeMap<[i32; 2], Entity>,
    side: i32,
    index: impl Fn(IVec2) -> u32,
) {
    let own = (game.position(agent) / 16.0)
        .round()
        .as_ivec2()
        .div_euclid(IVec2::splat(side));
    for (_, chunk) in
        loaded.extract_if(.., |&at, _| (IVec2::from(at) - own).abs().max_element() > 3)
    {
        game.despawn(chunk);
    }
    for at in (0..25).map(|nth| own + ivec2(nth % 5 - 2, nth / 5 - 2)) {
        loaded
            .entry(at.into())
            .or_insert_with(|| game.chunk((Source::Array, map), (side, at), &index));
    }
}

#[test]
fn an_agent_that_loads_its_own_chunks_does_not_pace_for_ever_in_a_bay() {
    for (kind, side, half_width) in KINDS
        .into_iter()
        .flat_map(|it| [(it, 8, 3), (it, 8, 20), (it, 16, 6)])
    {
        let mut game = Game::new().with_own_movement();
        game.use_one_thread();
        let (map, mut loaded) = (game.chunked_world(), BTreeMap::new());
        let is_shore = |at: IVec2| {
            (10..=70).contains(&at.x)
                && at.y.abs() <= half_width
                && (at.x == 70 || at.y.abs() == half_width)
        };
        let agent = game.spawn((NavAgent(map), Destination::from(ivec2(100, 0)).or_closest()));
        game.set_kind(agent, kind);
        let mut still_for = 0;
        for _ in 0..6000 {
            stream(&mut game, map, agent, &mut loaded, side, |at| {
                if is_shore(at) { WALL } else { 1 }
            });
            game.update();
            let has_ended = matches!(
                game.status(agent),
                NavStatus::Arrived | NavStatus::Failed(_)
            );
            still_for = if has_ended { still_for + 1 } else { 0 };
            if still_for == 100 {
                break;
            }
        }
        assert_eq!(
            still_for,
            100,
            "{kind:?}, {side}, {half_width}: at {}",
            game.position(agent) / 16.0
        );
    }
}

#[test]
fn a_goal_that_moves_with_the_agent_and_lies_in_a_rock_does_not_shake_it() {
    let mut shaken = Vec::new();
    for ((size, offset), row) in [
        (ivec2(3, 3), 3.0),
        (ivec2(2, 7), 2.4),
        (ivec2(5, 5), 4.2),
        (ivec2(4, 9), 3.3),
        (ivec2(7, 3), 5.0),
    ]
    .into_iter()
    .flat_map(|it| [0.0, 0.4, 1.0, 2.2].map(|row| (it, row)))
    {
        let mut game = Game::at_60();
        let is_rock = |x, y| {
            (12..12 + size.x).contains(&x)
                && (16 - size.y / 2..16 - size.y / 2 + size.y).contains(&y)
        };
        let rows = (0..32)
            .map(|y| String::from_iter((0..48).map(|x| if is_rock(x, y) { '#' } else { '.' })));
        let map = eight_directions(&mut game, &Vec::from_iter(rows).join("/"));
        let agent = game.agent(map, tile(4, 16), tile(4, 16));
        let track = game.track(agent, 360, |game, _| {
            let cursor = game.position(agent) + vec2(offset, row) * 16.0;
            game.order(agent, Destination::point(cursor).or_closest());
        });
        if track.reversals() > 2 {
            shaken.push((size, offset, row, track.reversals(), track[360]));
        }
    }
    assert!(shaken.is_empty(), "{shaken:?}");
}
