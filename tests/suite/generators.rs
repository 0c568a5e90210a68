//! Making, editing and grading mazes.

use std::collections::{BTreeMap, BTreeSet};

use bevy_tilenav::format::{draw_posts, read_map};
use bevy_tilenav::grid::{Dir, Dirs, Edit, GridError, Layout, Pos, TileCost};
use bevy_tilenav::maze::{Difficulty, Generator, Maze, MazePlan, PlanError};
use bevy_tilenav::search::{Algorithm, NoPath};
use pathfinding::prelude::connected_components;
use proptest::prelude::*;

use crate::support::model::Model;
use crate::support::{LAYOUTS, picture, seeded, solve};

/// The open tiles, the passages across their sides, and the parts that those make.
fn census(maze: &Maze) -> (usize, usize, usize) {
    let model = Model::of(&maze.grid);
    let passages = |&pos: &Pos| {
        let steps = model.steps(pos).into_iter().map(|step| step.0);
        steps
            .filter(|to| model.sides(pos).contains(to))
            .collect::<Vec<_>>()
    };
    let tiles: Vec<Pos> = model.costs.keys().copied().collect();
    let count = tiles.iter().map(|pos| passages(pos).len()).sum::<usize>() / 2;
    (
        tiles.len(),
        count,
        connected_components(&tiles, passages).len(),
    )
}

proptest! {
    #![proptest_config(seeded(12))]

    #[test]
    fn mazes_are_spanning_trees(seed: u64, width in 1..8_u32, height in 1..8_u32) {
        for (layout, generator) in LAYOUTS.into_iter().flat_map(|l| Generator::ALL.map(|g| (l, g))) {
            // A single staggered row has no sides in common.
            let height = height + u32::from(matches!(layout, Layout::Staggered(_)));
            let rooms = (width * height) as usize;
            let plan = MazePlan::new(layout, width, height).generator(generator).seed(seed);
            prop_assert_eq!(census(&plan.generate().unwrap()), (rooms, rooms - 1, 1));
            let maze = plan.wall_tiles().generate().unwrap();
            prop_assert_eq!(census(&maze), (2 * rooms - 1, 2 * rooms - 2, 1), "{:?}", layout);
            prop_assert!(solve(&maze, Algorithm::Pledge).solved());
        }
    }

    #[test]
    fn a_mask_shapes_the_maze(seed: u64, holes: u64) {
        let keep = move |pos: Pos| pos == Pos::new(0, 0) || (holes >> (pos.x + 8 * pos.y)) & 1 == 0;
        for (layout, generator) in LAYOUTS.into_iter().flat_map(|l| Generator::ALL.map(|g| (l, g))) {
            let plan = MazePlan::new(layout, 8, 8).generator(generator).seed(seed).mask(keep);
            let maze = plan.generate().unwrap();
            prop_assert!(maze.grid.positions().all(|pos| maze.grid.is_open(pos) == keep(pos)));
            let (tiles, passages, parts) = census(&maze);
            prop_assert_eq!(passages, tiles - parts);
            prop_assert_eq!(parts, census(&plan.loops(1.0).generate().unwrap()).2);
            prop_assert!(solve(&maze, Algorithm::Bfs).solved());
        }
    }
}

#[test]
fn loops_open_their_share_of_the_walls() {
    // 11x11 rooms have 220 walls between them, and a tree leaves 100.
    for (share, loops) in [(0.0, 0), (0.25, 25), (1.0, 100)] {
        let maze = MazePlan::new(Layout::SQUARE4, 11, 11)
            .loops(share)
            .generate()
            .unwrap();
        assert_eq!(census(&maze).1, 120 + loops);
    }
}

#[test]
fn wilson_draws_every_tree_equally_often() {
    // The 3x3 grid has 192 spanning trees. With 191 degrees of freedom, chi-squared stays under
    // 257 in 999 runs of 1,000.
    let chi_squared = |generator| {
        let mut counts = BTreeMap::<String, f64>::new();
        for seed in 0..192 * 40 {
            let plan = MazePlan::new(Layout::SQUARE4, 3, 3)
                .generator(generator)
                .seed(seed);
            *counts
                .entry(draw_posts(&plan.generate().unwrap().grid, |_| None))
                .or_default() += 1.0;
        }
        let unseen = (192 - counts.len()) as f64 * 40.0;
        unseen
            + counts
                .values()
                .map(|count| (count - 40.0).powi(2) / 40.0)
                .sum::<f64>()
    };
    assert!(chi_squared(Generator::Wilson) < 257.0);
    assert!(chi_squared(Generator::Prim) > 257.0, "the test can tell");
}

/// Pins what these seeds give, so that a platform or a dependency that changes it is noticed.
#[test]
fn a_seed_always_gives_the_same_maze() {
    let walls = |generator, seed| -> String {
        let plan = MazePlan::new(Layout::SQUARE4, 4, 4)
            .generator(generator)
            .seed(seed)
            .loops(0.2);
        let grid = plan.generate().unwrap().grid;
        let digit = |pos| {
            grid.walls(pos)
                .into_iter()
                .map(|side| 1 << (side.index() / 2))
                .sum()
        };
        grid.positions()
            .map(|pos| char::from_digit(digit(pos), 16).unwrap())
            .collect()
    };
    assert_eq!(
        Generator::ALL.map(|generator| walls(generator, 7)),
        [
            "dea96aa1c8a162a3",
            "ddc940017741ea37",
            "ca8b4a2969c3e22b",
            "e889c16143e36aab"
        ]
    );
    assert!(
        (0..20)
            .map(|seed| walls(Generator::Prim, seed))
            .collect::<BTreeSet<_>>()
            .len()
            > 15
    );
}

#[test]
fn a_huge_maze_needs_no_deep_stack() {
    let maze = MazePlan::new(Layout::SQUARE4, 2048, 2048)
        .generate()
        .unwrap();
    let route = solve(&maze, Algorithm::Bfs).path;
    assert!(route.len() > 100_000);
    assert_eq!(solve(&maze, Algorithm::Dfs).path, route);
}

#[test]
fn a_bad_plan_is_refused() {
    let plan = || MazePlan::new(Layout::OddQ, 4, 4);
    assert_eq!(plan().mask(|_| false).generate(), Err(PlanError::NoRooms));
    assert_eq!(plan().loops(-0.5).generate(), Err(PlanError::Loops(-0.5)));
    assert_eq!(
        MazePlan::new(Layout::OddQ, 0, 4).generate(),
        Err(GridError::Empty.into())
    );
    assert!(
        MazePlan::new(Layout::Axial, u32::MAX, u32::MAX)
            .wall_tiles()
            .generate()
            .is_err()
    );
}

#[test]
fn a_whole_cell_opens_and_closes() {
    for layout in LAYOUTS {
        let (mut grid, pos) = (
            MazePlan::new(layout, 5, 5).generate().unwrap().grid,
            Pos::new(2, 2),
        );
        grid.apply(Edit::Walls(pos, Dirs::NONE)).unwrap();
        assert_eq!(grid.exits(pos) & layout.sides(), layout.sides());
        grid.apply(Edit::Walls(pos, layout.sides())).unwrap();
        assert!(
            grid.positions()
                .all(|from| !grid.neighbours(from).contains(&pos))
        );
    }
}

#[test]
fn a_batch_of_edits_applies_whole_or_not_at_all() {
    let mut grid = picture("../..", Layout::SQUARE4).grid;
    let (before, pos) = (grid.clone(), Pos::new(0, 0));
    let good = [
        Edit::Cost(Pos::new(0, 1), TileCost::BLOCKED),
        Edit::AddWall(pos, Dir::new(0)),
    ];
    assert!(
        grid.apply_all(&[good[0], good[1], Edit::AddWall(pos, Dir::new(1))])
            .is_err()
    );
    assert!(grid == before && grid.revision() == before.revision());
    grid.apply_all(&good).unwrap();
    assert!(grid.neighbours(pos).is_empty());
}

#[test]
fn a_grade_counts_along_the_shortest_route() {
    let maze = read_map("S....G\n#.#.##\n#.#..#\n######\n..####", None).unwrap();
    let grade = maze.grade().unwrap();
    assert_eq!((grade.length, grade.decisions, grade.dead_ends), (5, 2, 2));
    assert_eq!(
        grade.to_string(),
        "easy: length 5, 2 decisions, 2 dead ends"
    );
    assert_eq!(
        picture("S#G", Layout::SQUARE4).grade(),
        Err(NoPath::Unreachable)
    );

    let label = |side| MazePlan::new(Layout::SQUARE4, side, side).generator(Generator::Kruskal);
    let labels =
        [5, 12, 30, 90].map(|side| label(side).generate().unwrap().grade().unwrap().difficulty);
    assert_eq!(
        labels,
        [
            Difficulty::Easy,
            Difficulty::Medium,
            Difficulty::Hard,
            Difficulty::Expert
        ]
    );
}
