//! What the tests share.

pub mod arena;
pub mod battles;
#[path = "../../src/plugin/bevy_version.rs"]
#[allow(dead_code, reason = "the tests observe few kinds of event")]
pub mod bevy_version;
pub mod chunks;
pub mod game;
pub mod indexed;
pub mod model;
pub mod scenes;
pub mod town;
pub mod track;
pub mod trial;

use std::path::Path;

use bevy_tilenav::format::read_map;
use bevy_tilenav::grid::{Diagonals, Layout, Pos};
use bevy_tilenav::maze::{Generator, Maze, MazePlan, Playback};
use bevy_tilenav::search::{Algorithm, Navigator, Searcher, Solution, Step};
use proptest::test_runner::{Config, RngSeed};
use rand::RngExt;
use rand::seq::IndexedRandom;
use rand_pcg::Pcg64;

pub const LAYOUTS: [Layout; 11] = [
    Layout::SQUARE4,
    Layout::SQUARE8,
    Layout::Square(Diagonals::CutOneCorner),
    Layout::Square(Diagonals::Always),
    Layout::Staggered(Diagonals::Never),
    Layout::Staggered(Diagonals::AvoidCorners),
    Layout::Axial,
    Layout::OddR,
    Layout::EvenR,
    Layout::OddQ,
    Layout::EvenQ,
];

/// The top folder of the repository. The second manifest is one folder below it.
pub fn repository() -> &'static Path {
    let mut folders = Path::new(env!("CARGO_MANIFEST_DIR")).ancestors();
    folders.find(|it| it.join("src/lib.rs").exists()).unwrap()
}

/// Tile text with `/` between the rows.
pub fn picture(rows: &str, layout: Layout) -> Maze {
    read_map(&rows.replace('/', "\n"), Some(layout)).unwrap()
}

/// The same cases on every run, unless `PROPTEST_CASES` asks for more.
pub fn seeded(cases: u32) -> Config {
    let more = std::env::var("PROPTEST_CASES").map(|cases| cases.parse().unwrap());
    Config {
        cases: more.unwrap_or(cases),
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        max_shrink_iters: 0,
        ..Config::default()
    }
}

pub fn random_pos(rng: &mut Pcg64, width: u32, height: u32) -> Pos {
    Pos::new(rng.random_range(0..width), rng.random_range(0..height))
}

/// Equal to one part in 100,000.
#[track_caller]
pub fn assert_close(found: impl Into<f64>, expected: f64) {
    let found = found.into();
    assert!(
        (found - expected).abs() <= 1e-5 * expected,
        "{found} is not {expected}"
    );
}

/// A generated maze of any style, with its start and its goal.
pub fn random_maze(rng: &mut Pcg64, layout: Layout, loops: f64) -> Maze {
    let plan = MazePlan::new(layout, rng.random_range(2..9), rng.random_range(2..9));
    let plan = plan.generator(*Generator::ALL.choose(rng).unwrap());
    let plan = if rng.random() {
        plan.wall_tiles()
    } else {
        plan
    };
    plan.seed(rng.random()).loops(loops).generate().unwrap()
}

pub fn solve(maze: &Maze, algorithm: Algorithm) -> Solution {
    let map = Navigator::new(maze.grid.clone());
    Searcher::default().solve(&map, algorithm, maze.start.unwrap(), &maze.goals)
}

pub fn steps_of(maze: &Maze, algorithm: Algorithm) -> Vec<Step> {
    let (grid, start) = (&maze.grid, maze.start.unwrap());
    let mut playback = Playback::solver(grid, algorithm, start, &maze.goals).unwrap();
    playback.finish(grid);
    playback.played().to_vec()
}
