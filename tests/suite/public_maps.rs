//! Public maps with known answers. `docs/development.md` says how to run these.

use std::fs::{read_dir, read_to_string};
use std::path::{Path, PathBuf};

use bevy_tilenav::format::{read_map, read_scenarios};
use bevy_tilenav::grid::Layout;
use bevy_tilenav::maze::Maze;
use bevy_tilenav::search::{Algorithm, Navigator, Searcher};

use crate::support::{assert_close, solve};

pub fn folder(name: &str) -> PathBuf {
    let root = std::env::var_os("TILENAV_MAPS").expect("TILENAV_MAPS names the folder of maps");
    Path::new(&root).join(name)
}

pub fn load(path: &Path, layout: Option<Layout>) -> Maze {
    read_map(&read_to_string(path).unwrap(), layout).unwrap()
}

/// `NAME.map.scen` is for `NAME.map`, and `NAME.LAYOUT.scen` for `NAME.txt` or `NAME.maze`.
fn map_for(scenarios: &Path) -> Maze {
    let stem = scenarios.with_extension("");
    let layout = Layout::from_name(stem.extension().unwrap().to_str().unwrap());
    let mut maps = ["map", "txt", "maze"]
        .into_iter()
        .map(|end| stem.with_extension(end));
    load(&maps.find(|map| map.exists()).unwrap(), layout)
}

fn check_folder(name: &str) {
    let sample = std::env::var("TILENAV_SAMPLE").map_or(usize::MAX, |rows| rows.parse().unwrap());
    let files = read_dir(folder(name))
        .unwrap()
        .map(|entry| entry.unwrap().path());
    let files: Vec<_> = files
        .filter(|path| path.extension() == Some("scen".as_ref()))
        .collect();
    assert!(!files.is_empty(), "{name} has no scenario files");
    let mut searcher = Searcher::default();
    for file in files {
        let mut map = Navigator::new(map_for(&file).grid);
        map.prepare();
        let rows = read_scenarios(&read_to_string(&file).unwrap(), map.grid()).unwrap();
        for row in rows.iter().step_by(rows.len().div_ceil(sample)) {
            for algorithm in Algorithm::ALL.into_iter().filter(|a| a.is_exact()) {
                let found = searcher.solve(&map, algorithm, row.start, &[row.goal]);
                let ends = (found.path.first(), found.path.last());
                assert_eq!(
                    ends,
                    (Some(&row.start), Some(&row.goal)),
                    "{file:?} {row:?}"
                );
                assert!(
                    row.agrees_with(found.cost),
                    "{file:?} {row:?}: {algorithm} {}",
                    found.cost
                );
                assert_close(map.grid().path_cost(&found.path).unwrap(), found.cost);
            }
        }
    }
}

#[test]
#[ignore = "needs TILENAV_MAPS"]
fn moving_ai() {
    check_folder("movingai");
}

#[test]
#[ignore = "needs TILENAV_MAPS"]
fn generated() {
    check_folder("generated");
}

#[test]
#[ignore = "needs TILENAV_MAPS"]
fn weighted() {
    check_folder("weighted");
}

#[test]
#[ignore = "needs TILENAV_MAPS"]
fn wesnoth() {
    check_folder("wesnoth");
}

/// Each contest maze, with the moves to its nearest goal and the number of reachable cells.
pub fn contest_mazes() -> Vec<(Maze, usize, u64)> {
    let table = read_to_string(folder("micromouse/moves.tsv")).unwrap();
    let rows = table.lines().skip(1).map(|row| {
        let fields: Vec<&str> = row.split_whitespace().collect();
        let maze = load(&folder("micromouse").join(fields[0]), None);
        (maze, fields[1].parse().unwrap(), fields[2].parse().unwrap())
    });
    let mazes: Vec<_> = rows.collect();
    assert_eq!(mazes.len(), 24);
    mazes
}

#[test]
#[ignore = "needs TILENAV_MAPS"]
fn micromouse() {
    for (maze, moves, _) in contest_mazes() {
        let mut map = Navigator::new(maze.grid);
        map.prepare();
        for algorithm in [
            Algorithm::Auto,
            Algorithm::AStar,
            Algorithm::Dijkstra,
            Algorithm::Bfs,
        ] {
            let found =
                Searcher::default().solve(&map, algorithm, maze.start.unwrap(), &maze.goals);
            assert_eq!(map.grid().path_cost(&found.path), Some(moves as f64));
            assert!(maze.goals.contains(&found.path[moves]));
        }
    }
}

#[test]
#[ignore = "needs TILENAV_MAPS"]
fn walkers_and_floods_on_the_contest_mazes() {
    for (maze, moves, reachable) in contest_mazes() {
        let proven = solve(&maze, Algorithm::Micromouse { prove: true });
        assert_eq!(maze.grid.path_cost(&proven.path), Some(moves as f64));
        assert!(solve(&maze, Algorithm::Tremaux).solved());
        assert_eq!(solve(&maze, Algorithm::Flood).visited, reachable);
    }
}
