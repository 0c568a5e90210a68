//! Searches, fields and ranges on maps of many blocks, against the plain search and the oracle.

use bevy_tilenav::grid::{Dirs, Edit, Grid, Layout, Pos, TileCost, Toll, Wrap};
use bevy_tilenav::search::{Algorithm, Field, Goal, Navigator, Searcher, Terms};
use proptest::prelude::*;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64;

use crate::exactness::check;
use crate::questions::Case;
use crate::support::model::Model;
use crate::support::{LAYOUTS, assert_close, seeded};

/// Whole costs, the lowest, the highest, and fractions whose distances outgrow 32 bits in one block.
const PALETTES: [&[f32]; 6] = [
    &[1.0, 2.0, 7.0],
    &[0.3, 1.0, 2.7],
    &[0.05, 0.07],
    &[1000.0, 999.0, 700.0],
    &[0.05, 1.0, 1000.0],
    &[0.3, 9.7, 40.1],
];

/// Weighted ground with rocks and long walls. It may wrap, and have thin walls, tolls and links.
fn rough_ground(rng: &mut Pcg64, layout: Layout) -> Model {
    let size = *[(64, 64), (98, 50), (30, 130)].choose(rng).unwrap();
    let mut model = Model::patchy(rng, layout, size, 0);
    model.palette = PALETTES.choose(rng).unwrap();
    for cost in model.costs.values_mut() {
        *cost = *model.palette.choose(rng).unwrap();
    }
    model.wrap = *[Wrap::None, Wrap::None, Wrap::Y, Wrap::Both]
        .choose(rng)
        .unwrap();
    // Those that `patchy` has made may lie on an edge that no longer wraps.
    model.walls.clear();
    model.tolls.clear();
    model.odd_share = *[0.0, 0.05, 0.7].choose(rng).unwrap();
    for _ in 0..*[0, 30, 400].choose(rng).unwrap() {
        model.random_edit(rng);
    }
    model
}

proptest! {
    #![proptest_config(seeded(5))]

    #[test]
    fn searches_over_blocks_cost_what_the_plain_search_does_between_edits(seed: u64) {
        let (rng, mut searcher, mut guided) = (&mut Pcg64::seed_from_u64(seed), Searcher::default(), 0);
        for layout in LAYOUTS {
            let mut model = rough_ground(rng, layout);
            let mut map = Navigator::new(model.grid());
            map.prepare();
            for _ in 0..60 {
                let start = model.any_pos(rng);
                let tiles = [(); 12].map(|()| model.any_pos(rng));
                let way = searcher.solve(&map, Algorithm::Auto, start, &tiles[..1]).path;
                let case = Case::on(rng, &model, &[&way[..], &[start]].concat());
                let count = *[1, 1, 1, 2, 12].choose(rng).unwrap();
                let goal = Goal { terms: case.terms, ..Goal::any_of(tiles[..count].iter().copied()) };
                let [fast, plain] = [Algorithm::Auto, Algorithm::Dijkstra].map(|it| searcher.seek(&map, it, start, &goal));
                prop_assert_eq!((fast.failure, fast.cost), (plain.failure, plain.cost));
                if fast.solved() {
                    prop_assert_eq!([fast.path[0], fast.path[fast.path.len() - 1]], [start, tiles[fast.target]]);
                    assert_close(case.model.walk(&fast.path), plain.cost);
                }
                guided += usize::from(map.express_ready() == Some("blocks") && map.landmarks_ready() == 16);
                for _ in 0..rng.random_range(0..3) {
                    map.apply(model.random_edit(rng)).unwrap();
                }
                map.maintain(*[0, 50, 2000, u64::MAX].choose(rng).unwrap());
            }
            let (start, goals) = (model.any_pos(rng), [model.any_pos(rng)]);
            check(&model, start, &goals, &searcher.solve(&map, Algorithm::Auto, start, &goals));
        }
        prop_assert!(guided > 100, "{guided}");
    }

    #[test]
    fn a_field_of_many_blocks_is_exact_wherever_it_is_settled(seed: u64) {
        let (rng, mut searcher, mut answers) = (&mut Pcg64::seed_from_u64(seed), Searcher::default(), 0);
        for layout in LAYOUTS {
            let mut model = rough_ground(rng, layout);
            let (mut map, targets) = (Navigator::new(model.grid()), [model.any_pos(rng), model.any_pos(rng)]);
            let mut field = Field::new(map.grid(), Goal::any_of(targets));
            for round in 0..24 {
                let mut edits = Vec::from_iter((0..rng.random_range(0..4)).map(|_| model.random_edit(rng)));
                // Blocking a goal spoils half of the field, and a new fraction makes its unit too coarse.
                if round % 8 == 7 {
                    let cost = *[None, Some(1.1)].choose(rng).unwrap();
                    model.costs.remove(&targets[0]);
                    model.costs.extend(cost.map(|cost| (targets[0], cost)));
                    edits.push(Edit::Cost(targets[0], cost.map_or(TileCost::BLOCKED, |it| TileCost::new(it).unwrap())));
                }
                for edit in edits {
                    map.apply(edit).unwrap();
                    field.note(map.grid(), edit);
                }
                let budget = *[0, 20, 200, 1000, u64::MAX].choose(rng).unwrap();
                prop_assert!(field.update(map.grid(), budget) <= budget);
                for pos in [(); 4].map(|()| model.any_pos(rng)) {
                    let Ok(distance) = field.distance(map.grid(), pos) else { continue };
                    let plain = searcher.solve(&map, Algorithm::Dijkstra, pos, &targets);
                    prop_assert_eq!(distance, plain.solved().then_some(plain.cost));
                    answers += 1;
                }
            }
        }
        prop_assert!(answers > 200, "{answers}");
    }

    #[test]
    fn a_range_of_many_blocks_is_the_oracles(seed: u64) {
        let (rng, mut searcher) = (&mut Pcg64::seed_from_u64(seed), Searcher::default());
        for layout in LAYOUTS {
            let model = rough_ground(rng, layout);
            let (map, start) = (Navigator::new(model.grid()), model.any_pos(rng));
            let near = Vec::from_iter(model.within(start, 20).into_iter().map(|it| it.0));
            let case = Case::on(rng, &model, &near);
            let budget = 17.3137 * model.palette.iter().sum::<f32>() / model.palette.len() as f32;
            let range = searcher.range(&map, start, budget, &case.terms).unwrap();
            let stops = case.stops(start, Some(budget));
            for (&pos, &cost) in &stops {
                assert_close(range.cost(pos).unwrap(), cost);
                assert_close(case.model.walk(&range.path(pos).unwrap()), cost);
            }
            prop_assert!(range.tiles().all(|(pos, _)| pos == start || stops.contains_key(&pos)));
        }
    }
}

fn hills(side: u32) -> Navigator {
    let tile = |Pos { x, y }| {
        let cost = 1 + (x / 3 * 7 + y / 2 * 5) % 4;
        (TileCost::new(cost as f32).unwrap(), Dirs::NONE)
    };
    let mut map = Navigator::new(Grid::from_fn(Layout::SQUARE8, side, side, tile).unwrap());
    map.prepare();
    map
}

#[test]
fn weighted_ground_takes_36_bytes_a_tile_with_all_its_landmarks() {
    let map = hills(256);
    assert_eq!(
        (map.express_ready(), map.landmarks_ready()),
        (Some("blocks"), 16)
    );
    assert!(map.memory() <= 36 * 256 * 256, "{}", map.memory());
}

#[test]
fn terms_off_the_path_add_no_work() {
    let (map, mut searcher) = (hills(256), Searcher::default());
    let (start, target) = (Pos::new(5, 9), Pos::new(250, 20));
    let terms = Terms::NONE
        .blocked([Pos::new(9, 200)])
        .dearer([Pos::new(200, 240)], 3.0);
    let goal = Goal {
        terms,
        ..Goal::any_of([target])
    };
    let plain = searcher.solve(&map, Algorithm::Auto, start, &[target]);
    assert_eq!(searcher.seek(&map, Algorithm::Auto, start, &goal), plain);
}

#[test]
fn jump_points_give_way_to_blocks_where_sample_searches_favour_those() {
    let index_with_puddles = |spacing: u32| {
        let rng = &mut Pcg64::seed_from_u64(1);
        let mut grid = Grid::new(Layout::SQUARE8, 300, 300).unwrap();
        for _ in 0..300 * 300 / (spacing * spacing) {
            let pos = Pos::new(rng.random_range(0..300), rng.random_range(0..300));
            grid.apply(Edit::Cost(pos, TileCost::new(3.0).unwrap()))
                .unwrap();
        }
        let mut map = Navigator::new(grid);
        // Either map has few enough rough tiles for jump points to be tried.
        while map.express_ready().is_none() {
            map.maintain(1000);
        }
        assert_eq!(map.express_ready(), Some("jump points"));
        while map.maintain(1000) > 0 {}
        assert_eq!(map.landmarks_ready(), 16);
        map.express_ready()
    };
    assert_eq!(index_with_puddles(100), Some("jump points"));
    assert_eq!(index_with_puddles(6), Some("blocks"));
}

#[test]
fn a_field_goes_round_sides_that_are_barred_both_ways() {
    let hook = [(2, 4), (2, 3), (3, 2), (3, 3)].map(|(x, y)| Pos::new(x, y));
    // The open ground beside the hook has the block relaxed with vectors.
    let tile = |pos: Pos| {
        if pos.x > 5 || hook.contains(&pos) {
            (TileCost::ONE, Dirs::NONE)
        } else {
            (TileCost::BLOCKED, Dirs::NONE)
        }
    };
    let mut grid = Grid::from_fn(Layout::Axial, 16, 16, tile).unwrap();
    let (goal, tip) = (hook[0], hook[3]);
    for (from, to) in [(goal, tip), (tip, goal), (hook[1], tip), (tip, hook[1])] {
        let side = Layout::Axial.direction(from, to).unwrap();
        grid.apply(Edit::Toll(from, side, Toll::Barred)).unwrap();
    }
    let mut field = Field::new(&grid, Goal::any_of([goal]));
    field.update(&grid, u64::MAX);
    assert_eq!(field.distance(&grid, tip), Ok(Some(3.0)));
}
