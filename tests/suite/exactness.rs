//! The core against the `pathfinding` crate, on random maps under random edits.

use bevy_tilenav::grid::{Dirs, Edit, Grid, Layout, Pos, TileCost};
use bevy_tilenav::search::{Algorithm, Navigator, Searcher, Solution};
use proptest::prelude::*;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64;

use crate::support::model::Model;
use crate::support::{LAYOUTS, assert_close, seeded};

const SEARCHES: [Algorithm; 4] = [
    Algorithm::Auto,
    Algorithm::AStar,
    Algorithm::Dijkstra,
    Algorithm::Bfs,
];

#[track_caller]
pub fn check(model: &Model, start: Pos, goals: &[Pos], found: &Solution) {
    let Some(cheapest) = model.cheapest(start, goals) else {
        assert!(!found.solved() && found.path.is_empty());
        return;
    };
    assert_eq!(found.path.first(), Some(&start));
    assert!(goals.contains(found.path.last().unwrap()));
    assert_close(found.cost, model.walk(&found.path));
    if found.algorithm.is_exact() {
        assert_close(found.cost, cheapest);
    } else {
        assert_eq!(Some(found.path.len() - 1), model.fewest_steps(start, goals));
    }
}

fn question(model: &Model, rng: &mut Pcg64) -> (Pos, Vec<Pos>) {
    let goals = *[1, 1, 1, 2, 5, 30].choose(rng).unwrap();
    let start = model.any_pos(rng);
    (start, (0..goals).map(|_| model.any_pos(rng)).collect())
}

fn any_model(rng: &mut Pcg64, layout: Layout, longest_side: u32) -> Model {
    [Model::random, Model::irregular].choose(rng).unwrap()(rng, layout, longest_side)
}

/// Leaves the indexes untouched, half repaired or whole.
fn maintain_somewhat(map: &mut Navigator, rng: &mut Pcg64) {
    map.maintain(*[0, 3, 40, 500, u64::MAX].choose(rng).unwrap());
}

proptest! {
    #![proptest_config(seeded(40))]

    #[test]
    fn every_search_agrees_with_the_oracle_after_edits(seed: u64) {
        let rng = &mut Pcg64::seed_from_u64(seed);
        let mut searcher = Searcher::default();
        for layout in LAYOUTS {
            let mut model = any_model(rng, layout, 18);
            let cap = *[0, 4_000, usize::MAX, usize::MAX].choose(rng).unwrap();
            let mut map = Navigator::with_memory_cap(model.grid(), cap);
            for _ in 0..12 {
                for _ in 0..rng.random_range(0..6) {
                    maintain_somewhat(&mut map, rng);
                    map.apply(model.random_edit(rng)).unwrap();
                }
                maintain_somewhat(&mut map, rng);
                let (start, goals) = question(&model, rng);
                for algorithm in SEARCHES {
                    check(&model, start, &goals, &searcher.solve(&map, algorithm, start, &goals));
                }
            }
            prop_assert!(*map.grid() == model.grid());
        }
    }

    #[test]
    fn a_paused_search_answers_for_the_map_as_it_ends_up(seed: u64) {
        let rng = &mut Pcg64::seed_from_u64(seed);
        let mut searcher = Searcher::default();
        for layout in LAYOUTS {
            let mut model = any_model(rng, layout, 18);
            let mut map = Navigator::new(model.grid());
            map.prepare();
            for algorithm in SEARCHES {
                let (start, goals) = question(&model, rng);
                searcher.begin(algorithm, start, &goals);
                let found = loop {
                    if let Some(found) = searcher.resume(&map, &mut 12, &mut ()) {
                        break found;
                    }
                    while rng.random_bool(0.1) {
                        map.apply(model.random_edit(rng)).unwrap();
                    }
                    maintain_somewhat(&mut map, rng);
                };
                check(&model, start, &goals, &found);
            }
        }
    }

    #[test]
    fn regions_never_part_connected_tiles_and_settle_exactly(seed: u64) {
        let rng = &mut Pcg64::seed_from_u64(seed);
        for layout in LAYOUTS {
            let mut model = any_model(rng, layout, 12);
            let mut map = Navigator::with_memory_cap(model.grid(), 0);
            for round in 0..30 {
                for _ in 0..8 {
                    map.apply(model.random_edit(rng)).unwrap();
                    map.maintain(rng.random_range(0..12));
                }
                if round % 3 == 2 {
                    map.prepare();
                    prop_assert!(map.regions_settled());
                }
                let start = model.any_pos(rng);
                let reached = model.reachable(start);
                for &pos in model.costs.keys().filter(|_| model.costs.contains_key(&start)) {
                    let same = map.region(pos) == map.region(start);
                    let sure = map.regions_settled() && !map.grid().has_one_way_steps();
 prop_assert_eq!(map.look_up_reach(start, pos).is_some(), sure || !same);
                    if reached.contains(&pos) || sure {
                        prop_assert_eq!(same, reached.contains(&pos));
                    }
                }
            }
        }
    }
}

/// One corridor that winds over the whole map.
fn serpent(side: u32, cost: f32) -> Grid {
    Grid::from_fn(Layout::SQUARE8, side, side, |Pos { x, y }| {
        let gap = if y % 4 == 1 { side - 1 } else { 0 };
        let cost = TileCost::new(cost).unwrap();
        let open = y % 2 == 0 || x == gap;
        (if open { cost } else { TileCost::BLOCKED }, Dirs::NONE)
    })
    .unwrap()
}

#[test]
fn a_path_dearer_than_32_bits_hold_is_exact() {
    let mut map = Navigator::new(serpent(129, TileCost::MAX));
    map.prepare();
    assert_eq!(map.landmarks_ready(), 16);
    let goals = [Pos::new(128, 128)];
    let found = Searcher::default().solve(&map, Algorithm::Auto, Pos::new(0, 0), &goals);
    assert_eq!(found.cost, 1000.0 * f64::from(65 * 129 + 64 - 1));
}

#[test]
fn memory_stays_flat_under_endless_splits_and_joins() {
    let mut map = Navigator::new(Grid::new(Layout::SQUARE4, 64, 1).unwrap());
    let churn = |map: &mut Navigator| {
        for round in 0..2000 {
            let cost = [TileCost::BLOCKED, TileCost::ONE][round % 2];
            map.apply(Edit::Cost(Pos::new(30, 0), cost)).unwrap();
            map.prepare();
        }
        map.memory()
    };
    assert_eq!(churn(&mut map), churn(&mut map));
}

#[test]
fn a_warm_search_allocates_only_its_path() {
    let mut map = Navigator::new(serpent(33, 2.0));
    map.prepare();
    let (mut searcher, goals) = (Searcher::default(), [Pos::new(32, 32), Pos::new(5, 30)]);
    for algorithm in SEARCHES {
        let mut solve = || {
            assert!(
                searcher
                    .solve(&map, algorithm, Pos::new(0, 0), &goals)
                    .solved()
            );
        };
        solve();
        assert_eq!(allocation_counter::measure(solve).count_total, 1);
    }
}
