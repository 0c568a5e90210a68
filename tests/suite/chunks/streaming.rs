//! What agents do while chunks come and go, at 60 frames a second.

use std::collections::BTreeMap;

use bevy::prelude::*;
use bevy_tilenav::prelude::*;

use super::translate;
use crate::support::chunks::{Source, at};
use crate::support::game::{Game, Heard};

/// Open chunks of 8x8 in rows 0 and 1, by column and row.
fn strip(game: &mut Game, columns: std::ops::Range<i32>) -> (Entity, BTreeMap<(i32, i32), Entity>) {
    let map = game.chunked_world();
    let places = columns.flat_map(|x| [(x, 0), (x, 1)]);
    let chunks = places
        .map(|(x, y)| ((x, y), game.open_chunk(map, x, y)))
        .collect();
    game.update();
    (map, chunks)
}

/// An agent of each kind that the plugin moves.
fn for_each_kind(test: impl Fn(&mut Game, &dyn Fn(&mut Game, Entity))) {
    test(&mut Game::at_60(), &|_, _| {});
    test(&mut Game::at_60(), &|game, agent| {
        _ = game.edit(agent).insert(NavBody::Yielding)
    });
}

#[test]
fn nobody_stops_at_a_seam() {
    for_each_kind(|game, dress| {
        let (map, _) = strip(game, -5..5);
        let agent = game.agent(map, at(-40, 3), ivec2(39, 3));
        dress(game, agent);
        game.frames(3);
        let track = game.track_to_end(agent, |_, _| {});
        let steady = track
            .moves()
            .filter(|by| (by.x - 4.0 / 60.0).abs() < 0.005 && by.y == 0.0);
        assert!(steady.count() + 1 >= track.moves().count());
        assert_eq!(
            game.entered(agent),
            Vec::from_iter((-39..=39).map(|x| at(x, 3)))
        );
        assert_eq!(game.count(agent, Heard::Found), 1);
    });
}

#[test]
fn a_smoothed_path_runs_straight_over_seams() {
    let mut game = Game::at_60();
    let (map, _) = strip(&mut game, -5..5);
    let agent = game.agent(map, at(-40, 0), Destination::from(ivec2(39, 15)).smoothed());
    let track = game.track_to_end(agent, |_, _| {});
    assert!(
        track.length() < track.displacement().length() + 0.05,
        "{}",
        track.length()
    );
}

#[test]
fn an_agent_whose_route_is_unloaded_walks_on_and_goes_round() {
    for_each_kind(|game, dress| {
        let (map, chunks) = strip(game, -4..4);
        let agent = game.agent(map, at(-30, 2), ivec2(30, 2));
        dress(game, agent);
        game.frames(10);
        game.despawn(chunks[&(0, 0)]);
        let track = game.track_to_end(agent, |_, _| {});
        assert_eq!((track.frames_standing(), track.reversals()), (0, 0));
        assert_eq!(game.entered(agent).len(), 60 + 2 * 6);
    });
}

#[test]
fn an_agent_whose_own_chunk_goes_waits_for_it() {
    for_each_kind(|game, dress| {
        let (map, chunks) = strip(game, -8..8);
        let agent = game.agent(map, at(-60, 2), ivec2(30, 2));
        dress(game, agent);
        game.frames(20);
        // Its page goes too, and others take the place of that.
        (chunks.iter().filter(|it| it.0.0 < -4)).for_each(|(_, &chunk)| game.despawn(chunk));
        let track = game.track(agent, 120, |game, frame| {
            _ = game.open_chunk(map, 8 + frame as i32, 0)
        });
        assert_eq!(
            (track.length(), game.status(agent)),
            (0.0, NavStatus::Waiting)
        );
        (-8..-4).for_each(|x| _ = game.open_chunk(map, x, 0));
        let track = game.track_to_end(agent, |_, _| {});
        assert!(track.frames_standing() <= 2 && track.moves().all(|by| by.length() < 0.5));
        assert!(
            !game
                .heard(agent)
                .iter()
                .any(|it| matches!(it, Heard::Failed(_)))
        );
    });
}

#[test]
fn an_agent_that_is_spawned_before_its_chunk_waits() {
    for_each_kind(|game, dress| {
        let (map, _) = strip(game, 0..1);
        let agent = game.agent(map, at(-3, 0), ivec2(3, 0));
        dress(game, agent);
        game.frames(30);
        assert_eq!(game.status(agent), NavStatus::Waiting);
        game.open_chunk(map, -1, 0);
        assert!(game.until_arrived(agent) <= 6 * 15 + 2);
    });
}

#[test]
fn an_agent_sent_into_unloaded_land_goes_to_the_edge_and_on_as_chunks_arrive() {
    for_each_kind(|game, dress| {
        let (map, _) = strip(game, -1..1);
        // This island is nearer to the goal, and cannot be reached yet.
        game.open_chunk(map, -20, 0);
        let agent = game.agent(
            map,
            at(0, 12),
            Destination::from(ivec2(-200, 3)).or_closest(),
        );
        dress(game, agent);
        game.frames(400);
        assert_eq!(game.standing_on(agent), Some(at(-8, 3)));
        assert_eq!(
            game.status(agent),
            NavStatus::Failed(NoPath::GoalOffMap.into())
        );
        let mut columns = (-25..-1).rev().filter(|&x| x != -20);
        let track = game.track_to_end(agent, |game, frame| {
            if let Some(x) = (frame % 100 == 0).then(|| columns.next()).flatten() {
                game.open_chunk(map, x, 0);
            }
        });
        assert!(track.frames_standing() <= 2, "{}", track.frames_standing());
        assert_eq!(game.standing_on(agent), Some(at(-200, 3)));
    });
}

#[test]
fn a_field_leads_to_goals_as_their_chunks_arrive() {
    let mut game = Game::at_60();
    let (map, _) = strip(&mut game, 0..4);
    let field = game.spawn(NavField::new(
        map,
        Destination::nearest([at(31, 0), at(-2, 0)]),
    ));
    for _ in 0..2 {
        game.frames(3);
        assert_eq!(game.ask(|it| it.distance(field, at(1, 0))), Ok(30.0));
        let chunk = game.open_chunk(map, -1, 0);
        game.frames(3);
        assert_eq!(game.ask(|it| it.distance(field, at(1, 0))), Ok(3.0));
        game.despawn(chunk);
    }
}

#[test]
fn tiles_keep_their_coordinates_and_agents_their_pace_when_the_origin_is_shifted() {
    const FAR: i32 = 100_000;
    for (moves_map, smoothed) in [(true, false), (false, false), (false, true)] {
        for_each_kind(|game, dress| {
            let (map, chunks) = strip(game, FAR - 4..FAR + 4);
            let shift = |game: &mut Game, agents: &[Entity], by: Vec2| {
                let moved = if moves_map {
                    vec![map]
                } else {
                    chunks.values().copied().collect()
                };
                (moved.iter().chain(agents)).for_each(|&entity| translate(game, entity, by));
            };
            shift(game, &[], vec2(-128.0 * FAR as f32, 0.0));
            game.update();
            assert_eq!(game.centre(map, at(8 * FAR, 3)), vec2(0.0, 48.0));
            let to = Destination::from(ivec2(8 * FAR + 30, 3));
            let agent = game.agent(
                map,
                at(8 * FAR - 30, 3),
                if smoothed { to.smoothed() } else { to },
            );
            dress(game, agent);
            game.frames(3);
            let mut total = 0.0;
            for by in [128.0, -40_000.0, 39_872.0] {
                let before = game.position(agent);
                shift(game, &[agent], vec2(by, 0.0));
                let track = game.track(agent, 100, |game, _| {
                    let speed = game.get::<NavMotion>(agent).velocity.length() / 16.0;
                    assert!((speed - 4.0).abs() < 0.3, "{speed}");
                });
                assert!(
                    track.moves().all(|it| (it.x - 4.0 / 60.0).abs() < 0.005),
                    "{track:?}"
                );
                total += game.position(agent).x - before.x - by;
            }
            assert!((total / 16.0 - 20.0).abs() < 0.01);
            game.until_arrived(agent);
            assert_eq!(
                game.entered(agent),
                Vec::from_iter((-29..=30).map(|x| at(8 * FAR + x, 3)))
            );
            assert_eq!(game.count(agent, Heard::Found), 1);
        });
    }
}

/// The bytes that some work leaves allocated on this thread.
fn bytes(work: impl FnOnce()) -> i64 {
    allocation_counter::measure(work).bytes_current
}

#[test]
fn memory_follows_the_chunks_that_are_loaded() {
    let load = |spacing: i32| {
        let mut game = Game::at_60();
        let map = game.chunked_world();
        let mut chunks = Vec::new();
        let loaded = bytes(|| {
            let places = (0..100).map(|nth| ivec2(nth % 10, nth / 10) * spacing);
            chunks.extend(places.map(|nth| game.chunk((Source::Array, map), (32, nth), |_| 1)));
            game.frames(150);
        });
        let freed = bytes(|| {
            chunks.drain(4..).for_each(|chunk| game.despawn(chunk));
            game.frames(30);
        });
        assert_eq!(game.cost(map, at(0, 0), at(31, 0)), Ok(31.0));
        (loaded, loaded + freed)
    };
    let ((together, left), (apart, _)) = (load(1), load(3000));
    assert!(apart < together * 5 / 4, "{apart} against {together}");
    assert!(left < together / 8, "{left} of {together}");
}

#[test]
fn within_reaches_over_unloaded_land() {
    let mut game = Game::new();
    let map = game.chunked_world();
    game.open_chunk(map, 0, 0);
    game.open_chunk(map, 2, 0);
    game.open_chunk(map, 60, 0);
    game.frames(2);
    let results = [(16, 9), (16, 12), (16, 30), (480, 476), (480, 1000)].map(|(x, reach)| {
        let to = Destination::from(ivec2(x, 0)).within(reach);
        let agent = game.agent(map, at(0, 0), to);
        game.frames(80);
        game.status(agent)
    });
    assert_eq!(results, [NavStatus::Arrived; 5]);
}

#[test]
fn searches_and_fields_agree_on_a_reach_over_a_gap() {
    let mut game = Game::new();
    let map = game.chunked_world();
    for x in [0, 2] {
        game.chunk((Source::Array, map), (4, ivec2(x, 0)), |_| 1);
    }
    let to = |reach| Destination::from(ivec2(8, 0)).within(reach);
    let field = game.spawn(NavField::new(map, to(8)));
    game.frames(5);
    let [near, far] =
        [7, 8].map(|reach| game.ask(|it| it.path(map, at(0, 3), to(reach)).map(|it| it.cost())));
    let by_field = game.ask(|it| it.distance(field, at(0, 3)));
    assert_eq!((near, far, by_field), (Ok(4.0), Ok(3.0), Ok(3.0)));
}

#[test]
fn no_tile_goes_unreported_when_an_agents_chunk_goes_and_comes_back() {
    for frames in 16..32 {
        for_each_kind(|game, dress| {
            let (map, chunks) = strip(game, 0..2);
            let agent = game.agent(map, at(0, 2), ivec2(10, 2));
            dress(game, agent);
            game.frames(frames);
            game.despawn(chunks[&(0, 0)]);
            game.frames(5);
            game.open_chunk(map, 0, 0);
            game.until_arrived(agent);
            assert_eq!(
                game.entered(agent),
                Vec::from_iter((1..=10).map(|x| at(x, 2))),
                "{frames}"
            );
        });
    }
}
