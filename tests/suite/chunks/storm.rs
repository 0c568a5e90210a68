//! Minutes of agents of every kind on errands, while chunks come and go under them.

use std::collections::{BTreeMap, BTreeSet};

use bevy::prelude::*;
use bevy_tilenav::prelude::*;
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64;

use crate::support::chunks::{Source, at};
use crate::support::game::{Game, WALL, rules};

const SIDE: i32 = 24;
const CHUNKS: i32 = 2;

/// Single rocks in a fixed pattern that leaves room for wide agents, and bands of mud.
fn terrain(tile: IVec2) -> u32 {
    match (
        tile.x.rem_euclid(5),
        tile.y.rem_euclid(7),
        (tile.x + tile.y).rem_euclid(19),
    ) {
        (2, 3, _) => WALL,
        (_, _, 0..3) => 3,
        _ => 1,
    }
}

/// A tile on which a wide agent fits too.
fn anywhere(rng: &mut Pcg64) -> IVec2 {
    let mut along = || rng.random_range(-SIDE * CHUNKS..SIDE * CHUNKS - 1);
    let mut tiles = std::iter::repeat_with(|| ivec2(along(), along()));
    tiles
        .find(|tile| ![1, 2].contains(&tile.x.rem_euclid(5)))
        .unwrap()
}

fn storm(seed: u64, diagonals: Diagonals) {
    let (rng, mut game) = (&mut Pcg64::seed_from_u64(seed), Game::at_60());
    let map = game.spawn(
        rules()
            .diagonals(diagonals)
            .profile("wide", Profile::default().size(2)),
    );
    let places =
        Vec::from_iter((-CHUNKS..CHUNKS).flat_map(|y| (-CHUNKS..CHUNKS).map(move |x| [x, y])));
    let load = |game: &mut Game, nth: [i32; 2]| {
        game.chunk((Source::Array, map), (SIDE, nth.into()), terrain)
    };
    let mut chunks = BTreeMap::from_iter(places.iter().map(|&nth| (nth, load(&mut game, nth))));
    game.update();
    let field = game.spawn(NavField::new(map, ivec2(0, 0)));
    let order = |rng: &mut Pcg64, nth: usize| match (nth % 8, Destination::from(anywhere(rng))) {
        (0, to) => to.or_closest(),
        (2, to) => to.smoothed(),
        (4, _) => Destination::field(field),
        (6, to) => to
            .within(10)
            .under(Terms::default().dearer([anywhere(rng)], 5.0)),
        (_, to) => to,
    };
    let agents = Vec::from_iter((0..64).map(|nth| {
        let IVec2 { x, y } = anywhere(rng);
        let agent = game.agent(map, at(x, y), order(rng, nth));
        if nth % 2 == 1 {
            game.edit(agent).insert(NavBody::Yielding);
        }
        if nth % 16 == 15 {
            game.edit(agent).insert(NavProfile::new("wide"));
        }
        agent
    }));
    game.frames(30);
    let (mut island, mut arrivals) = (None, 0);
    for frame in 0..7200 {
        if frame % 20 == 0 {
            let nth = places[rng.random_range(0..places.len())];
            match chunks.remove(&nth) {
                Some(chunk) if rng.random_bool(0.4) && chunks.len() > 4 => game.despawn(chunk),
                Some(chunk) => _ = chunks.insert(nth, chunk),
                None => _ = chunks.insert(nth, load(&mut game, nth)),
            }
            // Far pages take the slots of those that have gone.
            let old = island.replace(load(&mut game, [100 + frame % 1000, 0]));
            old.into_iter().for_each(|old| game.despawn(old));
        }
        let before = Vec::from_iter(agents.iter().map(|&agent| game.position(agent) / 16.0));
        game.update();
        let mut taken = BTreeSet::new();
        for (nth, (&agent, before)) in agents.iter().zip(before).enumerate() {
            let now = game.position(agent) / 16.0;
            let tile = now.round().as_ivec2();
            let is_loaded = chunks.contains_key(&tile.div_euclid(IVec2::splat(SIDE)).to_array());
            if nth % 2 == 0 {
                assert!(
                    now.distance(before) < 0.08,
                    "agent {nth} jumped in frame {frame}"
                );
                assert!(
                    is_loaded || now.distance(before) < 1e-4,
                    "agent {nth} walks on nothing from {before} to {now} in frame {frame}"
                );
                let is_inside = (now - tile.as_vec2()).abs().max_element() < 0.49;
                assert!(
                    terrain(tile) != WALL || !is_inside,
                    "agent {nth} is in a rock"
                );
            } else if is_loaded && nth % 16 != 15 {
                assert!(
                    taken.insert(tile.to_array()),
                    "two bodies are on {tile} in frame {frame}"
                );
            }
            if game.status(agent) == NavStatus::Arrived && nth % 8 != 4 {
                arrivals += 1;
                game.order(agent, order(rng, nth));
            }
        }
    }
    assert!(arrivals > 40, "{arrivals}");
    for &nth in places.iter().filter(|nth| !chunks.contains_key(*nth)) {
        load(&mut game, nth);
    }
    let have_arrived = |game: &Game| {
        agents
            .iter()
            .all(|&it| game.status(it) == NavStatus::Arrived)
    };
    let is_over = (0..120).any(|_| {
        game.frames(60);
        have_arrived(&game)
    });
    let statuses = Vec::from_iter(agents.iter().map(|&agent| game.status(agent)));
    assert!(is_over, "{statuses:?}");
}

#[test]
fn agents_outlast_a_storm_of_chunks_with_four_directions() {
    storm(1, Diagonals::Never);
}

#[test]
#[ignore = "soak"]
fn soak_agents_outlast_a_storm_of_chunks_with_eight_directions() {
    storm(2, Diagonals::AvoidCorners);
}
