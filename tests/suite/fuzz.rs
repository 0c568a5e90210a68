//! Damaged files give a map or an error, and never a panic.

use bevy_tilenav::format::{read_map, read_scenarios};
use bevy_tilenav::grid::Layout;
use bevy_tilenav::maze::Maze;
use bevy_tilenav::search::{Algorithm, Navigator, Searcher};
use proptest::prelude::*;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64;

use crate::support::{LAYOUTS, picture, seeded};

const MAPS: [&str; 3] = [
    "S.#9\n.3#G\n....\n",
    "+---+---+\n| S |   |\n+   +---+\n|     G |\n+---+---+\n",
    "type octile\nheight 2\nwidth 3\nmap\n.@T\n..G\n",
];

const PIECES: [&str; 24] = [
    "",
    " ",
    "\n",
    "\r\n",
    "\t",
    "\u{feff}",
    "é",
    "🙂",
    "\0",
    "+",
    "|",
    "-",
    "S",
    "#",
    "0",
    "7",
    "-1",
    "8193",
    "4294967296",
    "1e39",
    "NaN",
    "[",
    ",",
    "null",
];

fn damaged(rng: &mut Pcg64, text: &str) -> String {
    let mut pieces: Vec<&str> = text.split_inclusive(|_| true).collect();
    for _ in 0..rng.random_range(1..4) {
        let start = rng.random_range(0..=pieces.len());
        let end = pieces
            .len()
            .min(start + *[0, 1, 1, 1, 9].choose(rng).unwrap());
        let copy = pieces[start..end].repeat(2);
        pieces.splice(
            start..end,
            if rng.random_bool(0.2) {
                copy
            } else {
                vec![*PIECES.choose(rng).unwrap()]
            },
        );
    }
    pieces.concat()
}

/// Whatever was read must be a sound map.
fn assert_usable(maze: Maze) {
    assert!(
        maze.goals
            .iter()
            .chain(&maze.start)
            .all(|&mark| maze.grid.contains(mark))
    );
    let mut map = Navigator::new(maze.grid);
    map.prepare();
    let cost = |algorithm| {
        Searcher::default()
            .solve(&map, algorithm, maze.start.unwrap_or_default(), &maze.goals)
            .cost
    };
    assert_eq!(cost(Algorithm::Auto), cost(Algorithm::Dijkstra));
}

proptest! {
    #![proptest_config(seeded(3000))]

    #[test]
    fn map_files(seed: u64) {
        let rng = &mut Pcg64::seed_from_u64(seed);
        let sound = MAPS.choose(rng).unwrap();
        let text = damaged(rng, sound);
        match read_map(&text, rng.random::<bool>().then(|| *LAYOUTS.choose(rng).unwrap())) {
            Ok(maze) => assert_usable(maze),
            Err(error) => prop_assert!((1..=text.lines().count() + 1).contains(&error.line)),
        }
    }

    #[test]
    fn scenario_files(seed: u64) {
        let (rng, grid) = (&mut Pcg64::seed_from_u64(seed), picture(".../...", Layout::SQUARE8).grid);
        let text = damaged(rng, "version 1\n0\ta.map\t3\t2\t0\t0\t2\t1\t2.41\n1 a.map 3 2 1 1 0 0 1\n");
        for row in read_scenarios(&text, &grid).unwrap_or_default() {
            prop_assert!(grid.contains(row.start) && grid.contains(row.goal));
        }
    }

    #[cfg(feature = "serde")]
    #[test]
    fn saved_mazes(seed: u64) {
        let rng = &mut Pcg64::seed_from_u64(seed);
        let layout = *LAYOUTS.choose(rng).unwrap();
        let model = crate::support::model::Model::irregular(rng, layout, 4);
        let maze = Maze { grid: model.grid(), start: Some(model.any_pos(rng)), goals: vec![model.any_pos(rng)] };
        if let Ok(maze) = serde_json::from_str(&damaged(rng, &serde_json::to_string(&maze).unwrap())) {
            assert_usable(maze);
        }
    }
}
