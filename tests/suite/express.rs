//! Jump points, corridors and blocks against the oracle, with edits between queries and in mid-repair.

use bevy_tilenav::grid::{Diagonals, Dirs, Edit, Grid, Layout, Pos, TileCost};
use bevy_tilenav::maze::{Generator, MazePlan};
use bevy_tilenav::search::{Algorithm, Field, Goal, Navigator, Searcher, Terms};
use proptest::prelude::*;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64;

use crate::exactness::check;
use crate::questions::Case;
use crate::support::model::Model;
use crate::support::{LAYOUTS, assert_close, seeded};

const JUMP_LAYOUTS: [Layout; 4] = [
    Layout::SQUARE4,
    Layout::SQUARE8,
    Layout::Staggered(Diagonals::Never),
    Layout::Staggered(Diagonals::AvoidCorners),
];

/// Returns how many queries `index` answered.
fn storm(rng: &mut Pcg64, mut model: Model, index: &str) -> usize {
    let (mut map, mut searcher, mut answered) =
        (Navigator::new(model.grid()), Searcher::default(), 0);
    for _ in 0..8 {
        for _ in 0..rng.random_range(0..4) {
            map.maintain(*[0, 2, 30, 400].choose(rng).unwrap());
            map.apply(model.random_edit(rng)).unwrap();
        }
        for budget in [5, u64::MAX, 0, 0] {
            map.maintain(budget);
            let goals = (0..*[1, 1, 1, 4].choose(rng).unwrap()).map(|_| model.any_pos(rng));
            let (goals, start) = (Vec::from_iter(goals), model.any_pos(rng));
            searcher.begin(Algorithm::Auto, start, &goals);
            let mut stretches =
                std::iter::repeat_with(|| searcher.resume(&map, &mut 7, &mut ())).flatten();
            check(&model, start, &goals, &stretches.next().unwrap());
            answered += usize::from(map.express_ready() == Some(index));
        }
    }
    answered
}

/// Asks long questions between edits, with terms beside their paths and with limits. Returns how many
/// `index` answered in a third of the visits that A* takes.
fn interrogate(rng: &mut Pcg64, mut model: Model, index: &str) -> usize {
    let (mut map, mut searcher, mut quick) = (Navigator::new(model.grid()), Searcher::default(), 0);
    map.prepare();
    for _ in 0..8 {
        let (start, target) = (model.any_pos(rng), model.any_pos(rng));
        let plain = searcher.solve(&map, Algorithm::AStar, start, &[target]);
        let near = plain.path.iter().flat_map(|&pos| model.sides(pos));
        let near = Vec::from_iter(near.chain([start, target]));
        let case = Case::on(rng, &model, &near);
        let goal = Goal {
            terms: case.terms.clone(),
            limit: *[None, None, Some(plain.cost as f32 + 1.013)]
                .choose(rng)
                .unwrap(),
            ..Goal::any_of(
                [target, model.any_pos(rng)]
                    .into_iter()
                    .take(rng.random_range(1..3)),
            )
        };
        searcher.begin_seeking(Algorithm::Auto, start, &goal);
        let slices = std::iter::repeat_with(|| searcher.resume(&map, &mut 30, &mut ()));
        let found = slices.flatten().next().unwrap();
        let stops = case.stops(start, goal.limit);
        let costs = goal
            .targets
            .iter()
            .filter_map(|end| stops.get(end).copied());
        let cheapest = costs.reduce(f64::min);
        assert_eq!(found.solved(), cheapest.is_some());
        if let Some(cheapest) = cheapest {
            assert_eq!(found.path.first(), Some(&start));
            assert_eq!(found.path.last(), Some(&goal.targets[found.target]));
            assert_close(found.cost, cheapest);
            assert_close(case.model.walk(&found.path), cheapest);
        }
        quick +=
            usize::from(map.express_ready() == Some(index) && 3 * found.visited < plain.visited);
        for _ in 0..rng.random_range(0..4) {
            map.apply(model.random_edit(rng)).unwrap();
            map.maintain(*[0, 300, 20_000, u64::MAX].choose(rng).unwrap());
        }
    }
    quick
}

proptest! {
    #![proptest_config(seeded(6))]

    #[test]
    fn blocks_are_exact(seed: u64) {
        let (rng, mut quick) = (&mut Pcg64::seed_from_u64(seed), 0);
        for layout in LAYOUTS {
            let size = *[(64, 64), (97, 49), (30, 130)].choose(rng).unwrap();
            let model = Model::patchy(rng, layout, size, 300);
            quick += interrogate(rng, model, "blocks");
        }
        prop_assert!(quick > 8, "{quick}");
    }

    #[test]
    fn jump_points_are_exact_past_irregular_tiles(seed: u64) {
        let (rng, mut quick) = (&mut Pcg64::seed_from_u64(seed), 0);
        for layout in [JUMP_LAYOUTS; 3].concat() {
            let size = *[(48, 48), (180, 14), (14, 180)].choose(rng).unwrap();
            let model = Model::patchy(rng, layout, size, 4);
            quick += interrogate(rng, model, "jump points");
        }
        prop_assert!(quick > 8, "{quick}");
    }

    #[test]
    fn every_index_is_exact_with_equal_diagonals(seed: u64) {
        let (rng, mut quick) = (&mut Pcg64::seed_from_u64(seed), [0; 3]);
        for layout in LAYOUTS.into_iter().filter(|it| it.diagonals() != Diagonals::Never) {
            let maze = MazePlan::new(layout, 30, 30).seed(rng.random()).loops(0.01);
            let mut cases = vec![
                (0, Model::patchy(rng, layout, (64, 64), 300), "blocks"),
                (1, Model::of(&maze.generate().unwrap().grid), "corridors"),
            ];
            for size in [(48, 48), (180, 14), (14, 180)].into_iter().filter(|_| JUMP_LAYOUTS.contains(&layout)) {
                cases.push((2, Model::patchy(rng, layout, size, 4), "jump points"));
            }
            for (nth, mut model, index) in cases {
                model.has_equal_diagonals = true;
                quick[nth] += interrogate(rng, model, index);
            }
        }
        prop_assert!(quick.iter().all(|&it| it > 2), "{quick:?}");
    }

    #[test]
    fn corridors_are_exact_past_tolls_and_links(seed: u64) {
        let (rng, mut quick) = (&mut Pcg64::seed_from_u64(seed), 0);
        for layout in LAYOUTS {
            let plan = MazePlan::new(layout, 30, 30).seed(rng.random());
            let mut model = Model::of(&plan.loops(0.01).generate().unwrap().grid);
            model.odd_share = 0.6;
            quick += interrogate(rng, model, "corridors");
        }
        prop_assert!(quick > 8, "{quick}");
    }
}

#[test]
fn a_term_on_the_path_is_mostly_sidestepped_with_no_second_search() {
    let terms: [fn(Pos) -> Terms; 3] = [
        |tile| Terms::NONE.blocked([tile]),
        |tile| Terms::NONE.dearer([tile], 0.5),
        |tile| Terms::NONE.ends_move([tile]),
    ];
    let (start, target) = (Pos::new(18, 26), Pos::new(42, 34));
    for layout in JUMP_LAYOUTS {
        let mut map = Navigator::new(Grid::new(layout, 60, 60).unwrap());
        map.prepare();
        let (mut searcher, mut model) = (Searcher::default(), Model::of(map.grid()));
        let plain = searcher.solve(&map, Algorithm::Auto, start, &[target]);
        let (tiles, mut sidestepped) = (&plain.path[3..plain.path.len() - 3], 0);
        for &tile in tiles {
            for (nth, terms) in terms.into_iter().enumerate() {
                let goal = Goal {
                    terms: terms(tile),
                    ..Goal::any_of([target])
                };
                let found = searcher.seek(&map, Algorithm::Auto, start, &goal);
                let blocked = (nth == 0)
                    .then(|| model.costs.remove_entry(&tile))
                    .flatten();
                assert!(!found.path.contains(&tile));
                assert_eq!(
                    [found.path[0], found.path[found.path.len() - 1]],
                    [start, target]
                );
                assert_close(model.walk(&found.path), plain.cost);
                model.costs.extend(blocked);
                sidestepped += usize::from(found.visited == plain.visited);
            }
        }
        assert!(
            10 * sidestepped > 9 * terms.len() * tiles.len(),
            "{layout:?}: {sidestepped} of {}",
            3 * tiles.len()
        );
    }
}

/// The fractions leave 32 bits too few for these costs, and the detour is dearer still.
#[test]
fn blocks_are_exact_where_one_is_entered_early_and_again_much_later() {
    let costs = [0.3, 2.7, 5.1].map(|cost| TileCost::new(cost).unwrap());
    for (layout, maintenance) in [(Layout::OddR, u64::MAX), (Layout::SQUARE8, 400_000)] {
        let rng = &mut Pcg64::seed_from_u64(1);
        let tile = |Pos { x, y }| match y % 20 == 10 && x != [3, 296][y as usize / 20 % 2] {
            true => (TileCost::BLOCKED, Dirs::NONE),
            false => (*costs.choose(rng).unwrap(), Dirs::NONE),
        };
        let grid = Grid::from_fn(layout, 300, 120, tile).unwrap();
        let (model, mut map) = (Model::of(&grid), Navigator::new(grid));
        map.maintain(maintenance);
        assert_eq!(map.express_ready(), Some("blocks"));
        // An opening sets the landmarks aside.
        for _ in 0..2 {
            let (start, goals) = (Pos::new(150, 2), [Pos::new(150, 118)]);
            let found = Searcher::default().solve(&map, Algorithm::Auto, start, &goals);
            check(&model, start, &goals, &found);
            assert!(found.cost > 1024.0 && found.visited < 12_000, "{found:?}");
            for cost in [TileCost::BLOCKED, map.grid().cost(start)] {
                map.apply(Edit::Cost(start, cost)).unwrap();
            }
        }
    }
}

#[test]
fn a_paused_block_search_outlasts_landmarks_that_outgrow_their_bits() {
    let (rng, dear) = (&mut Pcg64::seed_from_u64(1), TileCost::new(1000.0).unwrap());
    let tile = |pos: Pos| match pos.y {
        0 | 1 => (TileCost::BLOCKED, Dirs::NONE),
        _ => (
            TileCost::new(*[1.3, 1.7, 2.9].choose(rng).unwrap()).unwrap(),
            Dirs::NONE,
        ),
    };
    let mut map = Navigator::new(Grid::from_fn(Layout::SQUARE8, 200, 64, tile).unwrap());
    map.prepare();
    for pos in (0..200).map(|x| Pos::new(x, 0)).chain([Pos::new(0, 1)]) {
        map.apply(Edit::Cost(pos, dear)).unwrap();
    }
    let (mut searcher, start, goals) = (Searcher::default(), Pos::new(5, 40), [Pos::new(195, 45)]);
    searcher.begin(Algorithm::Auto, start, &goals);
    assert_eq!(searcher.resume(&map, &mut 500, &mut ()), None);
    map.prepare();
    check(
        &Model::of(map.grid()),
        start,
        &goals,
        &searcher.finish(&map, &mut ()),
    );
}

proptest! {
    #![proptest_config(seeded(24))]

    #[test]
    fn jump_points_are_exact(seed: u64) {
        let (rng, mut answered) = (&mut Pcg64::seed_from_u64(seed), 0);
        for layout in JUMP_LAYOUTS {
            let (width, height) = *[(24, 24), (24, 24), (300, 5), (5, 300)].choose(rng).unwrap();
            let (rocks, walls) = *[(0.0, 0.0), (0.002, 0.0), (0.05, 0.03), (0.2, 0.0)].choose(rng).unwrap();
            let tile = |_| {
                let sides = layout.sides().into_iter().filter(|_| rng.random_bool(walls)).collect();
                ([TileCost::ONE, TileCost::BLOCKED][usize::from(rng.random_bool(rocks))], sides)
            };
            let model = Model::of(&Grid::from_fn(layout, width, height, tile).unwrap());
            answered += storm(rng, model, "jump points");
        }
        prop_assert!(answered > 40);
    }

    #[test]
    fn corridors_are_exact(seed: u64) {
        let (rng, mut answered) = (&mut Pcg64::seed_from_u64(seed), 0);
        for layout in LAYOUTS {
            let plan = MazePlan::new(layout, rng.random_range(2..13), rng.random_range(2..13));
            let plan = plan.generator(*Generator::ALL.choose(rng).unwrap()).seed(rng.random());
            let plan = plan.loops(*[0.0, 0.01, 0.05, 0.2].choose(rng).unwrap());
            let plan = if rng.random_bool(0.3) { plan.wall_tiles() } else { plan };
            let mut model = Model::of(&plan.generate().unwrap().grid);
            model.palette = *[&[1.0][..], &[0.3, 1.0, 7.0]].choose(rng).unwrap();
            (model.costs.values_mut()).for_each(|cost| *cost = *model.palette.choose(rng).unwrap());
            answered += storm(rng, model, "corridors");
        }
        prop_assert!(answered > 100);
    }
}

#[test]
fn the_index_follows_the_map_within_the_budget() {
    let mut map = Navigator::new(Grid::new(Layout::SQUARE8, 60, 60).unwrap());
    let catch_up = |map: &mut Navigator, edit| {
        map.apply(edit).unwrap();
        let mut works = std::iter::repeat_with(|| map.maintain(50)).take_while(|&work| work > 0);
        assert_eq!(works.find(|&work| work > 70), None, "{edit:?}");
        map.express_ready()
    };
    let (spot, mud) = (Pos::new(9, 9), TileCost::new(3.0).unwrap());
    assert_eq!(
        catch_up(&mut map, Edit::Cost(spot, TileCost::BLOCKED)),
        Some("jump points")
    );
    assert_eq!(
        catch_up(&mut map, Edit::Cost(spot, mud)),
        Some("jump points")
    );
    let stripes = map.grid().positions().filter(|pos| pos.x % 4 == 0);
    let stripes = Vec::from_iter(stripes);
    map.apply_all(&Vec::from_iter(
        stripes.iter().map(|&pos| Edit::Cost(pos, mud)),
    ))
    .unwrap();
    assert_eq!(catch_up(&mut map, Edit::Cost(spot, mud)), Some("blocks"));
    map.apply_all(&Vec::from_iter(
        stripes.iter().map(|&pos| Edit::Cost(pos, TileCost::ONE)),
    ))
    .unwrap();
    assert_eq!(
        catch_up(&mut map, Edit::Cost(spot, TileCost::ONE)),
        Some("jump points")
    );

    let maze = MazePlan::new(Layout::SQUARE8, 60, 60).generate().unwrap();
    let walls = maze
        .grid
        .positions()
        .map(|pos| Edit::Walls(pos, maze.grid.walls(pos)));
    map.apply_all(&walls.collect::<Vec<_>>()).unwrap();
    map.prepare();
    assert_eq!(catch_up(&mut map, Edit::Cost(spot, mud)), Some("corridors"));
    let found = Searcher::default().solve(&map, Algorithm::Auto, Pos::new(0, 0), &maze.goals);
    assert!(found.solved() && found.visited < 50);
}

#[test]
fn all_indexes_together_keep_to_the_memory_cap() {
    let open = Grid::from_fn(Layout::SQUARE4, 50, 50, |_| (TileCost::ONE, Dirs::NONE)).unwrap();
    let maze = |generator| {
        MazePlan::new(Layout::SQUARE4, 50, 50)
            .generator(generator)
            .loops(0.1)
            .generate()
            .unwrap()
            .grid
    };
    for grid in Generator::ALL.map(maze).into_iter().chain([open]) {
        let memory = |cap| {
            let mut map = Navigator::with_memory_cap(grid.clone(), cap);
            map.prepare();
            // Blocks count as part of the grid, and a field reads them all.
            let open = grid.positions().filter(|&it| !grid.cost(it).is_blocked());
            Field::new(&grid, Goal::any_of(open)).update(map.grid(), u64::MAX);
            map.memory()
        };
        assert!(
            [15_000, 30_000, 70_000]
                .into_iter()
                .all(|cap| memory(cap) - memory(0) <= cap)
        );
        let mut uncapped = Navigator::new(grid);
        uncapped.prepare();
        assert!(uncapped.memory() <= 100 * 52 * 52);
    }
}
