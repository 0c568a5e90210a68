//! What each walker guarantees, and where it is known to fail.

use std::collections::{BTreeMap, BTreeSet};

use bevy_tilenav::grid::{Diagonals, Dir, Edit, Layout, Pos, TileCost};
use bevy_tilenav::maze::Maze;
use bevy_tilenav::search::walk::{Move, Stride, View, Walk, Walker};
use bevy_tilenav::search::{Algorithm, Hand, Navigator, NoPath, Searcher, Step};
use proptest::prelude::*;
use rand::seq::IteratorRandom;
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64;

use crate::support::model::Model;
use crate::support::{LAYOUTS, picture, random_maze, seeded, solve, steps_of};

const LEFT: Algorithm = Algorithm::WallFollower(Hand::Left);
const RIGHT: Algorithm = Algorithm::WallFollower(Hand::Right);

/// A random map with an open start and an open goal that passes `test`.
fn random_question(
    rng: &mut Pcg64,
    layout: Layout,
    test: impl Fn(&Model, Pos) -> bool,
) -> (Model, Maze) {
    loop {
        let model = Model::random(rng, layout, 12);
        let open = || model.costs.keys().copied();
        let (start, goal) = (
            open().choose(rng),
            open().filter(|&pos| test(&model, pos)).choose(rng),
        );
        if let (Some(_), Some(goal)) = (start, goal) {
            let (grid, goals) = (model.grid(), vec![goal]);
            return (model, Maze { grid, start, goals });
        }
    }
}

fn passages(walk: &[Pos]) -> BTreeMap<[Pos; 2], usize> {
    let mut counts = BTreeMap::new();
    for &[a, b] in walk.array_windows() {
        *counts.entry([a.min(b), a.max(b)]).or_default() += 1;
    }
    counts
}

proptest! {
    #![proptest_config(seeded(40))]

    #[test]
    fn a_wall_follower_solves_any_perfect_maze_without_a_diagonal(seed: u64) {
        let rng = &mut Pcg64::seed_from_u64(seed);
        for layout in LAYOUTS {
            let mut maze = random_maze(rng, layout, 0.0);
            let model = Model::of(&maze.grid);
            let part = model.reachable(maze.start.unwrap());
            (maze.start, maze.goals[0]) = (part.iter().copied().choose(rng), *part.iter().choose(rng).unwrap());
            for algorithm in [LEFT, RIGHT] {
                let found = solve(&maze, algorithm);
                prop_assert!(found.solved());
                prop_assert!(found.walk.array_windows().all(|[a, b]| model.sides(*a).contains(b)));
            }
        }
    }

    #[test]
    fn pledge_reaches_any_exit_that_it_is_connected_to(seed: u64) {
        let rng = &mut Pcg64::seed_from_u64(seed);
        for layout in LAYOUTS {
            let on_the_rim = |model: &Model, pos| model.sides(pos).len() < layout.sides().len();
            let (mut model, maze) = random_question(rng, layout, on_the_rim);
            model.layout = match layout {
                Layout::Square(_) => Layout::SQUARE4,
                Layout::Staggered(_) => Layout::Staggered(Diagonals::Never),
                hex => hex,
            };
            let found = solve(&maze, Algorithm::Pledge);
            model.walk(&found.walk);
            let connected = model.reachable(maze.start.unwrap()).contains(&maze.goals[0]);
            prop_assert_eq!(found.failure, (!connected).then_some(NoPath::CameRound));
        }
    }

    #[test]
    fn tremaux_solves_any_maze_and_its_single_marks_are_the_route(seed: u64) {
        let rng = &mut Pcg64::seed_from_u64(seed);
        for layout in LAYOUTS {
            let (model, maze) = random_question(rng, layout, |_, _| true);
            let (found, reachable) = (solve(&maze, Algorithm::Tremaux), model.reachable(maze.start.unwrap()));
            prop_assert_eq!(found.solved(), reachable.contains(&maze.goals[0]));
            let mut walked = passages(&found.walk);
            let marked = steps_of(&maze, Algorithm::Tremaux).into_iter().filter_map(|step| match step {
                Step::Marked { from, to, marks } => Some(([from.min(to), from.max(to)], marks.into())),
                _ => None,
            });
            prop_assert_eq!(&marked.collect::<BTreeMap<_, _>>(), &walked);
            prop_assert!(walked.values().all(|&times| times <= 2));
            walked.retain(|_, times| *times == 1);
            prop_assert_eq!(walked, passages(&found.path));
            if !found.solved() {
                prop_assert_eq!(found.walk.last().copied(), maze.start);
                prop_assert_eq!(found.visited as usize, reachable.len());
            }
        }
    }

    #[test]
    fn the_micromouse_solves_any_maze_and_proves_the_fewest_steps(seed: u64) {
        let rng = &mut Pcg64::seed_from_u64(seed);
        for layout in LAYOUTS {
            let (model, mut maze) = random_question(rng, layout, |_, _| true);
            maze.goals.extend((0..rng.random_range(0..3)).map(|_| model.any_pos(rng)));
            let fewest = model.fewest_steps(maze.start.unwrap(), &maze.goals);
            let [hasty, proven] = [false, true].map(|prove| solve(&maze, Algorithm::Micromouse { prove }));
            prop_assert_eq!(hasty.solved(), fewest.is_some());
            prop_assert_eq!(proven.path.len().checked_sub(1), fewest);
            prop_assert!(proven.walk.starts_with(&hasty.walk));
        }
    }

    #[test]
    fn one_way_steps_keep_no_walker_going_for_ever(seed: u64) {
        let rng = &mut Pcg64::seed_from_u64(seed);
        for layout in LAYOUTS {
            let model = crate::support::model::Model::irregular(rng, layout, 6);
            let (map, start, goal) = (Navigator::new(model.grid()), model.any_pos(rng), model.any_pos(rng));
            let walkers = Algorithm::ALL.into_iter().filter(|it| it.is_walker() && !matches!(it, Algorithm::RandomMouse { .. }));
            for algorithm in walkers.chain([Algorithm::Micromouse { prove: true }]) {
                let mut searcher = Searcher::default();
                searcher.begin(algorithm, start, &[goal]);
                prop_assert!(searcher.resume(&map, &mut 1_000_000, &mut ()).is_some(), "{:?}", algorithm);
            }
        }
    }

    #[test]
    fn walkers_recover_from_edits_made_under_their_feet(seed: u64) {
        let rng = &mut Pcg64::seed_from_u64(seed);
        let mice = [false, true].map(|prove| Algorithm::Micromouse { prove });
        for (layout, algorithm) in LAYOUTS.into_iter().zip([Algorithm::Tremaux, mice[0], mice[1]].into_iter().cycle().skip(seed as usize % 3)) {
            let (mut model, mut maze) = random_question(rng, layout, |_, _| true);
            let mut walk = Walk::by(algorithm, &maze.grid, maze.start.unwrap(), &maze.goals).unwrap().unwrap();
            for turn in 0.. {
                prop_assert!(turn < 50_000);
                let here = walk.position();
                match walk.step(&maze.grid, &mut 50, &mut ()) {
                    Stride::Moved(to) => _ = model.walk(&[here, to]),
                    Stride::Thinking => {}
                    Stride::Solved => {
                        prop_assert_eq!(here, maze.goals[0]);
                        break;
                    }
                    Stride::Failed(_) => {
                        prop_assert_eq!(model.cheapest(here, &maze.goals), None);
                        break;
                    }
                }
                if turn < 40 {
                    maze.grid.apply(model.random_edit(rng)).unwrap();
                }
            }
        }
    }
}

#[test]
fn a_wall_follower_on_an_island_notices_that_it_has_come_round() {
    for layout in LAYOUTS {
        let maze = picture(
            "G....../......./......./..S#.../......./......./.......",
            layout,
        );
        let maze = Maze {
            start: maze.grid.beside(Pos::new(3, 3), Dir::new(0)),
            ..maze
        };
        for algorithm in [LEFT, RIGHT] {
            let found = solve(&maze, algorithm);
            assert_eq!(
                (found.failure, found.walk.last().copied()),
                (Some(NoPath::CameRound), maze.start)
            );
            assert_eq!(found.visited as usize, layout.dirs().len());
        }
        assert!(solve(&maze, Algorithm::Pledge).solved());
    }
}

#[test]
fn the_left_hand_is_on_the_left_as_the_map_is_drawn() {
    let maze = picture("##G##/S...#/##G##", Layout::SQUARE4);
    let end = |maze: &Maze, algorithm| solve(maze, algorithm).path.last().unwrap().y;
    assert_eq!((end(&maze, LEFT), end(&maze, RIGHT)), (0, 2));
    let grid = maze.grid.with_y_up();
    assert_eq!(end(&Maze { grid, ..maze }, LEFT), 2);
}

#[test]
fn pledge_escapes_a_g_shaped_trap() {
    let trap =
        "........./.#######./.#......./.#.#####./.#.S...#./.#.###.#./.#.....#./.#######./........G";
    let mirrored: Vec<&str> = trap.split('/').rev().collect();
    for rows in [trap, &mirrored.join("/")] {
        let maze = picture(rows, Layout::SQUARE4);
        assert!(solve(&maze, Algorithm::Pledge).solved());
    }
    let turns = steps_of(&picture(trap, Layout::SQUARE4), Algorithm::Pledge);
    assert!(
        turns.contains(&Step::Turns(-4)),
        "it faces ahead again, and must not let go"
    );
}

#[test]
fn pledge_counts_sixths_on_hexes_and_gives_up_after_a_lap() {
    for (layout, lap) in [(Layout::SQUARE4, 4), (Layout::OddR, 6)] {
        let maze = picture("...../.S.../..G../...../.....", layout);
        let maze = Maze {
            goals: vec![Pos::new(2, 2)],
            ..maze
        };
        assert_eq!(
            solve(&maze, Algorithm::Pledge).failure,
            Some(NoPath::CameRound)
        );
        let last = steps_of(&maze, Algorithm::Pledge)
            .into_iter()
            .rev()
            .find_map(|step| match step {
                Step::Turns(turns) => Some(turns),
                _ => None,
            });
        assert!((-2 * lap..=-lap).contains(&last.unwrap()), "{last:?}");
    }
}

#[test]
fn the_random_mouse_follows_its_seed_and_says_only_that_its_limit_ran_out() {
    let mouse = |seed| Algorithm::RandomMouse { seed, limit: 50 };
    let sealed = picture("S..#G/...##", Layout::OddR);
    let found = solve(&sealed, mouse(1));
    assert_eq!(
        (found.failure, found.walk.len()),
        (Some(NoPath::OutOfSteps), 51)
    );
    assert_eq!(found, solve(&sealed, mouse(1)));
    let walks: BTreeSet<_> = (0..5)
        .map(|seed| solve(&sealed, mouse(seed)).walk)
        .collect();
    assert_eq!(walks.len(), 5);
}

#[test]
fn an_edit_that_a_walker_has_not_seen_costs_it_no_memory() {
    let mut maze = picture("..S.G./######/......", Layout::SQUARE4);
    maze.goals = vec![Pos::new(0, 0)];
    let expected = solve(&maze, Algorithm::Tremaux).walk;
    let mut walk = Walk::by(Algorithm::Tremaux, &maze.grid, expected[0], &maze.goals)
        .unwrap()
        .unwrap();
    for (&next, cost) in expected[1..]
        .iter()
        .zip([TileCost::BLOCKED, TileCost::ONE].into_iter().cycle())
    {
        maze.grid.apply(Edit::Cost(Pos::new(3, 2), cost)).unwrap();
        assert_eq!(walk.step(&maze.grid, &mut 9, &mut ()), Stride::Moved(next));
    }
}

#[test]
fn a_walker_of_ones_own_cannot_cheat() {
    struct Stubborn(Move);
    impl Walker for Stubborn {
        fn step(&mut self, _: &mut View) -> Move {
            self.0
        }
        fn forget(&mut self, _: &[Pos]) {}
    }
    let maze = picture("S#G", Layout::SQUARE4);
    for (choice, reason) in [
        (Move::Go(Dir::new(0)), NoPath::IllegalStep),
        (Move::Stop, NoPath::Unreachable),
    ] {
        let mut walk = Walk::new(
            Box::new(Stubborn(choice)),
            &maze.grid,
            Pos::new(0, 0),
            &maze.goals,
        )
        .unwrap();
        assert_eq!(
            walk.step(&maze.grid, &mut 9, &mut ()),
            Stride::Failed(reason)
        );
    }
}
