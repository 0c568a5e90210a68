//! Small maps on which other pathfinders have gone wrong.

use std::f64::consts::SQRT_2;

use bevy_tilenav::grid::{
    Diagonals, Dir, Dirs, Edit, Grid, GridError, Layout, MAX_SIDE, Pos, TileCost,
};
use bevy_tilenav::maze::Maze;
use bevy_tilenav::search::{Algorithm, Navigator, NoPath, Searcher, Solution};
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64;

use crate::support::{LAYOUTS, assert_close, picture};

/// The answers of every exact algorithm, before and after the indexes are built.
fn answers(maze: &Maze) -> Vec<Solution> {
    let mut map = Navigator::new(maze.grid.clone());
    let mut answers = Vec::new();
    for _ in 0..2 {
        for algorithm in Algorithm::ALL.into_iter().filter(|a| a.is_exact()) {
            answers.push(Searcher::default().solve(
                &map,
                algorithm,
                maze.start.unwrap(),
                &maze.goals,
            ));
        }
        map.prepare();
    }
    answers
}

#[track_caller]
fn assert_cost(maze: &Maze, cost: f64) {
    for found in answers(maze) {
        assert!(found.solved(), "{found:?}");
        assert_close(found.cost, cost);
        assert_close(maze.grid.path_cost(&found.path).unwrap(), cost);
    }
}

#[track_caller]
fn assert_fails(maze: &Maze, reason: NoPath) {
    for found in answers(maze) {
        assert_eq!(
            (found.failure, found.path.len(), found.visited),
            (Some(reason), 0, 0)
        );
    }
}

fn between(grid: Grid, start: (u32, u32), goal: (u32, u32)) -> Maze {
    Maze {
        grid,
        start: Some(Pos::new(start.0, start.1)),
        goals: vec![Pos::new(goal.0, goal.1)],
    }
}

fn turns(layout: Layout, path: &[Pos]) -> usize {
    let headings: Vec<_> = path
        .array_windows()
        .map(|&[a, b]| layout.direction(a, b))
        .collect();
    headings.array_windows().filter(|[a, b]| a != b).count()
}

#[test]
fn odd_sizes() {
    for (width, height, cost) in [(1, 1, 0.0), (1, 9, 8.0), (17, 5, 20.0)] {
        let grid = Grid::new(Layout::SQUARE4, width, height).unwrap();
        assert_cost(&between(grid, (0, 0), (width - 1, height - 1)), cost);
    }
    for layout in LAYOUTS {
        assert_cost(
            &between(Grid::new(layout, 1, 1).unwrap(), (0, 0), (0, 0)),
            0.0,
        );
        assert_cost(
            &between(Grid::new(layout, 1, 9).unwrap(), (0, 0), (0, 8)),
            8.0,
        );
    }
}

#[test]
fn corners_are_cut_only_when_asked() {
    let cutting = Layout::Square(Diagonals::CutOneCorner);
    assert_fails(&picture("S#/#G", Layout::SQUARE8), NoPath::Unreachable);
    assert_fails(&picture("S#/#G", cutting), NoPath::Unreachable);
    assert_cost(&picture("S#/#G", Layout::Square(Diagonals::Always)), SQRT_2);
    assert_cost(&picture("S#/.G", Layout::SQUARE8), 2.0);
    assert_cost(&picture("S#/.G", cutting), SQRT_2);
}

#[test]
fn the_estimate_is_never_too_high() {
    assert_cost(&picture("S9G/.9./...", Layout::SQUARE8), 2.0 + 2.0 * SQRT_2);
}

#[test]
fn cheap_roads_are_found() {
    let cost = |pos: Pos| {
        (
            TileCost::new([1.0, 0.25][pos.y as usize]).unwrap(),
            Dirs::NONE,
        )
    };
    for (layout, expected) in [(Layout::SQUARE4, 2.75), (Layout::OddR, 2.5)] {
        let grid = Grid::from_fn(layout, 7, 2, cost).unwrap();
        assert_cost(&between(grid, (0, 0), (6, 0)), expected);
    }
}

#[test]
fn the_start_tile_is_free() {
    assert_cost(&picture("S222G/.###./.....", Layout::SQUARE4), 7.0);
    assert_cost(&picture("S333G/.###./.....", Layout::SQUARE4), 8.0);
    assert_cost(
        &between(picture("9.", Layout::OddR).grid, (0, 0), (1, 0)),
        1.0,
    );
}

#[test]
fn nothing_slips_past_a_thin_wall() {
    let rules = [
        Diagonals::Never,
        Diagonals::AvoidCorners,
        Diagonals::CutOneCorner,
        Diagonals::Always,
    ];
    let squares = rules.map(|rule| (Layout::Square(rule), 3.0));
    for (layout, cost) in squares
        .into_iter()
        .chain([(Layout::OddR, 2.0), (Layout::EvenQ, 2.0)])
    {
        let mut maze = picture("SG/..", layout);
        let side = layout.direction(Pos::new(0, 0), Pos::new(1, 0)).unwrap();
        maze.grid
            .apply(Edit::AddWall(Pos::new(0, 0), side))
            .unwrap();
        assert_cost(&maze, cost);
    }
}

#[test]
fn hexes_go_round() {
    assert_cost(&picture("S#G/.../...", Layout::OddR), 3.0);
}

#[test]
fn open_ground_gives_no_zigzag() {
    let grid = Grid::new(Layout::SQUARE8, 5, 3).unwrap();
    for found in answers(&between(grid, (0, 1), (4, 1))) {
        assert!(found.path.iter().all(|pos| pos.y == 1));
    }
    assert_cost(&picture("S.../..../...G", Layout::SQUARE4), 5.0);
    for found in answers(&picture("S.../..../...G", Layout::SQUARE4)) {
        assert_eq!(turns(Layout::SQUARE4, &found.path), 1);
    }
    for layout in LAYOUTS {
        for goal in [(25, 17), (4, 22), (21, 5), (9, 3)] {
            let maze = between(
                Grid::new(layout, 48, 48).unwrap(),
                (20, 24),
                (goal.0 + 8, goal.1 + 12),
            );
            for found in answers(&maze) {
                assert!(turns(layout, &found.path) <= 1, "{layout:?} {found:?}");
            }
        }
    }
}

#[test]
fn a_way_over_many_open_blocks_turns_once_at_most() {
    let (rng, mut searcher) = (&mut Pcg64::seed_from_u64(1), Searcher::default());
    for layout in LAYOUTS {
        let mut map = Navigator::new(Grid::new(layout, 200, 200).unwrap());
        for nth in 0..200 {
            let mut inner = || Pos::new(rng.random_range(70..130), rng.random_range(70..130));
            let found = searcher.solve(&map, Algorithm::Auto, inner(), &[inner()]);
            assert!(turns(layout, &found.path) <= 1, "{layout:?} {found:?}");
            if nth == 100 {
                map.prepare();
            }
        }
    }
}

#[test]
fn the_nearest_goal_is_the_cheapest_to_reach() {
    for found in answers(&picture("G#S...G/.#.####/...####", Layout::SQUARE4)) {
        assert_eq!(
            (found.path.last(), found.cost),
            (Some(&Pos::new(6, 0)), 4.0)
        );
    }
}

#[test]
fn an_unreachable_goal_is_refused_with_no_search() {
    for layout in LAYOUTS
        .into_iter()
        .filter(|&l| l != Layout::Staggered(Diagonals::Never))
    {
        assert_fails(&picture("S.#.G", layout), NoPath::Unreachable);
    }
    let maze = picture("S.#.G", Layout::SQUARE4);
    let mut map = Navigator::new(maze.grid);
    let solve = |map: &Navigator| {
        Searcher::default().solve(map, Algorithm::Auto, Pos::new(0, 0), &maze.goals)
    };
    map.apply(Edit::Cost(Pos::new(2, 0), TileCost::ONE))
        .unwrap();
    assert_eq!(solve(&map).cost, 4.0);
    map.apply(Edit::Cost(Pos::new(1, 0), TileCost::BLOCKED))
        .unwrap();
    map.prepare();
    assert_eq!(
        (solve(&map).failure, solve(&map).visited),
        (Some(NoPath::Unreachable), 0)
    );
}

#[test]
fn each_bad_question_has_its_reason() {
    let grid = || picture(".#", Layout::SQUARE4).grid;
    assert_fails(&between(grid(), (2, 0), (0, 0)), NoPath::StartOffMap);
    assert_fails(&between(grid(), (0, 0), (0, u32::MAX)), NoPath::GoalOffMap);
    assert_fails(&between(grid(), (0, 0), (1, 0)), NoPath::GoalBlocked);
    assert_fails(&picture("S.", Layout::SQUARE4), NoPath::NoGoal);
}

#[test]
fn bad_costs_sizes_and_edits_are_refused() {
    for cost in [0.0, -1.0, f32::NAN, f32::INFINITY, 0.01, 1001.0] {
        let message = TileCost::new(cost).unwrap_err().to_string();
        assert_eq!(
            message,
            format!("a tile cost must be from 0.05 to 1000, not {cost}")
        );
    }
    assert_eq!(Grid::new(Layout::OddR, 0, 5), Err(GridError::Empty));
    assert!(matches!(
        Grid::new(Layout::OddR, 1, MAX_SIDE + 1),
        Err(GridError::TooLarge { .. })
    ));
    let (mut grid, pos) = (Grid::new(Layout::SQUARE8, 2, 2).unwrap(), Pos::new(0, 0));
    assert_eq!(
        grid.apply(Edit::AddWall(pos, Dir::new(1))),
        Err(GridError::NoSuchSide(pos))
    );
    let outside = Pos::new(2, 0);
    assert_eq!(
        grid.apply(Edit::Cost(outside, TileCost::ONE)),
        Err(GridError::OffMap(outside))
    );
}

#[test]
fn a_cost_reads_back_as_it_was_written() {
    for cost in [TileCost::MIN, 0.1, 0.3, 1.0, 2.7, 999.9, TileCost::MAX] {
        assert_eq!(TileCost::new(cost).unwrap().get(), Some(cost));
    }
}
