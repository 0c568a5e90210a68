//! Jump points and corridors against the oracle, with edits between queries and in mid-repair.

use bevy_tilenav::grid::{Diagonals, Dirs, Edit, Grid, Layout, Pos, TileCost};
use bevy_tilenav::maze::{Generator, MazePlan};
use bevy_tilenav::search::{Algorithm, Navigator, Searcher};
use proptest::prelude::*;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64;

use crate::exactness::check;
use crate::support::model::Model;
use crate::support::{LAYOUTS, seeded};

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
        assert!(works.all(|work| work <= 70));
        map.express_ready()
    };
    let (spot, mud) = (Pos::new(9, 9), TileCost::new(3.0).unwrap());
    assert_eq!(
        catch_up(&mut map, Edit::Cost(spot, TileCost::BLOCKED)),
        Some("jump points")
    );
    assert_eq!(catch_up(&mut map, Edit::Cost(spot, mud)), None);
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
    assert_eq!((found.solved(), found.visited), (true, 1));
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
            map.memory()
        };
        assert!(
            [15_000, 30_000, 70_000]
                .into_iter()
                .all(|cap| memory(cap) - memory(0) <= cap)
        );
        assert!(memory(usize::MAX) <= 100 * 52 * 52);
    }
}
