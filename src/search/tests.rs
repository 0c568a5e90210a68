//! Tests of a sweep that the public API cannot express: other instruction sets, and the blocks of several maps.

use fearless_simd::Level;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg32;

use super::sweep::{GridSpace, Pricing, Space, Sweep};
use super::{Algorithm, Navigator, Searcher};
use crate::grid::{
    Block, BlockCell, Cost, Diagonals, Dir, Dirs, Edit, Grid, Layout, Pos, TileCost, cost_to_f64,
};

const LAYOUTS: [Layout; 9] = [
    Layout::SQUARE4,
    Layout::SQUARE8,
    Layout::Square(Diagonals::Always),
    Layout::Staggered(Diagonals::CutOneCorner),
    Layout::Axial,
    Layout::OddR,
    Layout::EvenR,
    Layout::OddQ,
    Layout::EvenQ,
];

/// Whole costs, the lowest, the highest, and fractions whose distances outgrow 32 bits in one block.
const PALETTES: [&[f32]; 5] = [
    &[1.0, 2.0, 7.0],
    &[0.05, 0.07, 0.3],
    &[1000.0, 999.0, 700.0],
    &[0.05, 1.0, 1000.0],
    &[0.3, 9.7, 40.1],
];

const SIDE: u32 = 70;

fn terrain(rng: &mut Pcg32, layout: Layout, palette: &[f32]) -> Grid {
    let tile = |_| {
        let cost = TileCost::new(*palette.choose(rng).unwrap()).unwrap();
        let walls = layout
            .sides()
            .into_iter()
            .filter(|_| rng.random_bool(0.002))
            .collect();
        (
            if rng.random_bool(0.1) {
                TileCost::BLOCKED
            } else {
                cost
            },
            walls,
        )
    };
    Grid::from_fn(layout, SIDE, SIDE, tile).unwrap()
}

fn open_tile(rng: &mut Pcg32, grid: &Grid) -> Pos {
    let mut tiles =
        std::iter::repeat_with(|| Pos::new(rng.random_range(0..SIDE), rng.random_range(0..SIDE)));
    tiles.find(|&pos| grid.is_open(pos)).unwrap()
}

/// Every instruction set that this machine has.
fn levels() -> Vec<Level> {
    let best = Level::new();
    let mut levels = vec![best, Level::baseline()];
    #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
    levels.extend(
        [
            best.as_avx2().map(Level::Avx2),
            best.as_sse4_2().map(Level::Sse4_2),
        ]
        .into_iter()
        .flatten(),
    );
    levels
}

#[test]
fn every_instruction_set_gives_the_same_path_as_the_others_and_the_cost_of_the_plain_search() {
    let (rng, mut searcher) = (&mut Pcg32::seed_from_u64(1), Searcher::default());
    for (layout, palette) in LAYOUTS
        .into_iter()
        .flat_map(|layout| PALETTES.map(|it| (layout, it)))
    {
        let mut map = Navigator::new(terrain(rng, layout, palette));
        map.prepare();
        assert_eq!(
            (map.express_ready(), map.landmarks_ready()),
            (Some("blocks"), 16)
        );
        for _ in 0..8 {
            let (start, goals) = (open_tile(rng, map.grid()), [open_tile(rng, map.grid())]);
            let plain = searcher.solve(&map, Algorithm::Dijkstra, start, &goals);
            let found = Vec::from_iter(levels().into_iter().map(|level| {
                searcher.state.blocks.set_level(level);
                searcher.solve(&map, Algorithm::Auto, start, &goals)
            }));
            assert_eq!(
                (found[0].failure, found[0].cost),
                (plain.failure, plain.cost)
            );
            assert!(
                found.iter().all(|it| *it == found[0]),
                "{layout:?} {palette:?}"
            );
        }
    }
}

#[test]
fn every_instruction_set_sweeps_the_same_distances_under_each_pricing() {
    let rng = &mut Pcg32::seed_from_u64(2);
    for (layout, palette) in LAYOUTS
        .into_iter()
        .flat_map(|layout| PALETTES.map(|it| (layout, it)))
    {
        let grid = terrain(rng, layout, palette);
        let cell_at = |pos| grid.block_cell(grid.shape().node_inside(pos));
        let seed = cell_at(open_tile(rng, &grid));
        for pricing in [Pricing::Forward, Pricing::Backward, Pricing::Symmetric] {
            let sweep_with = |level| {
                let (mut sweep, space) = (Sweep::default(), GridSpace::new(&grid, pricing));
                sweep.level = level;
                sweep.reset(&space, grid.grain(0));
                sweep.seed(seed, 0, &());
                let work: u64 = std::iter::from_fn(|| sweep.advance(&space, &()))
                    .map(|it| it.1)
                    .sum();
                (
                    work,
                    Vec::from_iter(grid.positions().map(|pos| sweep.get(cell_at(pos)))),
                )
            };
            let sweeps = Vec::from_iter(levels().into_iter().map(sweep_with));
            assert!(
                sweeps.iter().all(|it| *it == sweeps[0]),
                "{layout:?} {palette:?} {pricing:?}"
            );
        }
    }
}

/// Two maps, with the blocks of the second numbered after those of the first, and one link between them.
struct TwoMaps<'a> {
    maps: [GridSpace<'a>; 2],
    link: [BlockCell; 2],
}

impl TwoMaps<'_> {
    /// The map that has a block, and the number of that map's first block.
    fn owner(&self, block: u32) -> (&GridSpace<'_>, u32) {
        let count = self.maps[0].block_count() as u32;
        if block < count {
            (&self.maps[0], 0)
        } else {
            (&self.maps[1], count)
        }
    }
}

impl Space for TwoMaps<'_> {
    fn pricing(&self) -> Pricing {
        Pricing::Forward
    }

    fn block_count(&self) -> usize {
        self.maps.iter().map(Space::block_count).sum()
    }

    fn block(&self, number: u32) -> &Block {
        let (map, first) = self.owner(number);
        map.block(number - first)
    }

    fn edges(
        &self,
        at: BlockCell,
        even: Dirs,
        is_tracing: bool,
        mut emit: impl FnMut(BlockCell, Cost),
    ) {
        if at == self.link[usize::from(is_tracing)] {
            emit(self.link[usize::from(!is_tracing)], TileCost::ONE.units());
        }
        let (map, first) = self.owner(at.block);
        let own = BlockCell {
            block: at.block - first,
            ..at
        };
        map.edges(own, even, is_tracing, |next, cost| {
            emit(
                BlockCell {
                    block: next.block + first,
                    ..next
                },
                cost,
            )
        });
    }

    fn across_lost_step(&self, _: BlockCell, _: Dir) -> Option<BlockCell> {
        None
    }
}

#[test]
fn one_sweep_crosses_maps_of_different_layouts() {
    let rng = &mut Pcg32::seed_from_u64(3);
    let mut grids = [Layout::SQUARE8, Layout::OddQ].map(|layout| terrain(rng, layout, PALETTES[0]));
    let [start, stairs] = [(); 2].map(|()| open_tile(rng, &grids[0]));
    let [landing, goal] = [(); 2].map(|()| open_tile(rng, &grids[1]));
    // A link of the map's own makes the stairs an uneven cell, whose edges the sweep asks for.
    let cost = TileCost::new(TileCost::MAX).unwrap();
    grids[0].apply(Edit::Link(stairs, start, cost)).unwrap();
    let cell_at = |map: usize, pos| {
        let at = grids[map].block_cell(grids[map].shape().node_inside(pos));
        BlockCell {
            block: at.block + (map * grids[0].block_count()) as u32,
            ..at
        }
    };
    let space = TwoMaps {
        maps: grids
            .each_ref()
            .map(|grid| GridSpace::new(grid, Pricing::Forward)),
        link: [cell_at(0, stairs), cell_at(1, landing)],
    };
    let mut sweep = Sweep::default();
    sweep.reset(&space, grids[0].grain(0).min(grids[1].grain(0)));
    sweep.seed(cell_at(0, start), 0, &());
    while sweep.advance(&space, &()).is_some() {}

    let leg = |map: usize, from, to| {
        let map = Navigator::new(grids[map].clone());
        Searcher::default()
            .solve(&map, Algorithm::Dijkstra, from, &[to])
            .cost
    };
    let expected = leg(0, start, stairs) + 1.0 + leg(1, landing, goal);
    assert_eq!(sweep.get(cell_at(1, goal)).map(cost_to_f64), Some(expected));
}
