//! The solvers that see the map.

use std::collections::BTreeSet;

use bevy_tilenav::grid::{Layout, Pos};
use bevy_tilenav::maze::Maze;
use bevy_tilenav::search::{Algorithm, Navigator, Searcher, Step};
use pathfinding::prelude::yen;
use proptest::prelude::*;
use rand::SeedableRng;
use rand_pcg::Pcg64;

use crate::support::model::Model;
use crate::support::{LAYOUTS, assert_close, random_maze, seeded, solve, steps_of};

fn survivors(maze: &Maze) -> BTreeSet<Pos> {
    let mut open: BTreeSet<Pos> = Model::of(&maze.grid).costs.into_keys().collect();
    for step in steps_of(maze, Algorithm::DeadEndFilling) {
        if let Step::Filled(pos) = step {
            assert!(open.remove(&pos));
        }
    }
    open
}

proptest! {
    #![proptest_config(seeded(12))]

    #[test]
    fn every_answer_is_a_legal_path_to_a_goal_or_an_empty_one(seed: u64) {
        let rng = &mut Pcg64::seed_from_u64(seed);
        for layout in LAYOUTS.repeat(3) {
            let model = Model::random(rng, layout, 9);
            let (start, goals) = (model.any_pos(rng), vec![model.any_pos(rng), model.any_pos(rng)]);
            let (map, mut searcher) = (Navigator::new(model.grid()), Searcher::default());
            let solvable = model.cheapest(start, &goals).is_some();
            for algorithm in Algorithm::ALL.into_iter().filter(|&a| a != Algorithm::Flood) {
                let algorithm = match algorithm {
                    Algorithm::RandomMouse { .. } => Algorithm::RandomMouse { seed, limit: 300 },
                    other => other,
                };
                let found = searcher.solve(&map, algorithm, start, &goals);
                model.walk(&found.walk);
                assert_close(found.cost, model.walk(&found.path));
                prop_assert_eq!(found.solved(), !found.path.is_empty());
                prop_assert!(found.solved() == solvable || (solvable && algorithm.is_walker()));
                if let Some(end) = found.path.last() {
                    prop_assert!(found.path[0] == start && goals.contains(end) && model.costs.contains_key(end));
                    prop_assert!(found.walk.last().is_none_or(|last| last == end));
                    prop_assert_eq!(found.path.iter().collect::<BTreeSet<_>>().len(), found.path.len());
                }

                searcher.begin(algorithm, start, &goals);
                let paused = std::iter::repeat_with(|| searcher.resume(&map, &mut 2, &mut ())).flatten().next();
                prop_assert_eq!(paused, Some(found));
            }
        }
    }

    #[test]
    fn a_flood_gives_the_depth_of_every_reachable_tile(seed: u64) {
        let rng = &mut Pcg64::seed_from_u64(seed);
        for layout in LAYOUTS {
            let model = Model::random(rng, layout, 8);
            let start = model.any_pos(rng);
            let maze = Maze { grid: model.grid(), start: Some(start), goals: Vec::new() };
            let flood = solve(&maze, Algorithm::Flood);
            prop_assert!(flood.solved() && flood.path.is_empty());
            prop_assert_eq!(flood.visited as usize, flood.depths.len());
            let tiles: BTreeSet<Pos> = flood.depths.iter().map(|tile| tile.0).collect();
            prop_assert_eq!(tiles, model.reachable(start));
            for &(pos, depth) in &flood.depths[1..] {
                prop_assert_eq!(Some(depth as usize), model.fewest_steps(start, &[pos]));
            }
        }
    }

    #[test]
    fn filling_leaves_the_one_solution_or_every_solution(seed: u64) {
        let rng = &mut Pcg64::seed_from_u64(seed);
        for layout in LAYOUTS {
            // A diagonal that cuts a corner makes a loop.
            if [Layout::SQUARE4, Layout::SQUARE8].contains(&layout) || layout.steps() == layout.sides() {
                let perfect = random_maze(rng, layout, 0.0);
                prop_assert_eq!(survivors(&perfect), solve(&perfect, Algorithm::Bfs).path.into_iter().collect());
            }
            let maze = random_maze(rng, layout, 0.1);
            let (model, left) = (Model::of(&maze.grid), survivors(&maze));
            let routes = yen(&maze.start.unwrap(), |&pos| model.whole_steps(pos), |pos| maze.goals.contains(pos), 8);
            prop_assert!(!routes.is_empty());
            prop_assert!(routes.iter().flat_map(|route| &route.0).all(|pos| left.contains(pos)));
        }
    }
}

#[test]
fn depth_first_and_greedy_search_take_long_ways_round_loops() {
    let steps = |maze: &Maze, algorithm| solve(maze, algorithm).path.len() - 1;
    let rng = &mut Pcg64::seed_from_u64(1);
    for layout in LAYOUTS {
        let mazes: Vec<Maze> = (0..40).map(|_| random_maze(rng, layout, 0.3)).collect();
        for algorithm in [Algorithm::Dfs, Algorithm::BestFirst] {
            let longer = |maze: &Maze| steps(maze, algorithm) > steps(maze, Algorithm::Bfs);
            assert!(mazes.iter().any(longer), "{algorithm} on {layout:?}");
        }
    }
}
