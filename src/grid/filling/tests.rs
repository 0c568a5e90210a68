//! Filling a grid at once gives the same grid and regions as single edits do.

use std::collections::BTreeMap;

use glam::{UVec2, ivec2};
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64;

use crate::grid::cell::CellKind;
use crate::grid::{
    Diagonals, Dirs, Edit, Grid, Layout, Pos, Regions, Shape, TileCost, TileData, Toll, Wrap,
};

fn layouts() -> impl Iterator<Item = Layout> {
    use Diagonals::{Always, AvoidCorners, CutOneCorner, Never};
    use Layout::{Axial, EvenQ, EvenR, OddQ, OddR, Square, Staggered};
    let rules = [Never, AvoidCorners, CutOneCorner, Always].into_iter();
    let squares = rules.flat_map(|rule| [Square(rule), Staggered(rule)]);
    squares.chain([Axial, OddR, EvenR, OddQ, EvenQ])
}

fn random_shape(layout: Layout, rng: &mut Pcg64) -> Shape {
    if rng.random_bool(0.75) {
        let shape = Shape::new(layout, rng.random_range(1..20), rng.random_range(1..20)).unwrap();
        let wrap = [Wrap::None, Wrap::X, Wrap::Y, Wrap::Both].choose(rng);
        return shape.clone().wrapped(*wrap.unwrap()).unwrap_or(shape);
    }
    // Four pages meet at the origin.
    let mut shape = Shape::paged(layout, UVec2::ZERO).unwrap();
    let pages = shape.pages_mut().unwrap();
    for at in (-8..8).flat_map(|y| (-8..8).map(move |x| ivec2(x, y))) {
        pages.set_loaded(at, rng.random_bool(0.95));
    }
    pages.settle();
    shape
}

fn random_tiles(shape: &Shape, rng: &mut Pcg64) -> BTreeMap<Pos, TileData> {
    let [blocks, walls, tolls] = [0.4, 0.1, 0.02].map(|most| most * rng.random_range(0..3) as f64);
    let tile = |pos| {
        let cost = TileCost::new(rng.random_range(1..400) as f32 / 8.0).unwrap();
        let mut tile = TileData::from((cost, Dirs::NONE));
        if rng.random_bool(blocks / 2.0) {
            tile.cost = TileCost::BLOCKED;
        }
        for side in shape.layout().sides() {
            tile.walls.set(side, rng.random_bool(walls));
            if rng.random_bool(tolls) {
                tile.charge(
                    side,
                    *[Toll::Barred, Toll::Extra(cost)].choose(rng).unwrap(),
                );
            }
        }
        (pos, tile)
    };
    shape.positions().map(tile).collect()
}

/// Starts with every tile blocked.
fn by_edits(shape: &Shape, tiles: &BTreeMap<Pos, TileData>) -> (Grid, Regions) {
    let mut grid = Grid::unfilled(shape.clone());
    grid.cells.resize(shape.len(), crate::grid::Cell::OUTSIDE);
    (shape.nodes()).for_each(|node| grid.cells[node as usize].kind = CellKind::Plain);
    shape.nodes().for_each(|node| grid.update_steps(node));
    let mut regions = Regions::new(&grid);
    for (&pos, tile) in tiles {
        let walls = tile.walls.into_iter().map(|side| Edit::AddWall(pos, side));
        let tolls = (tile.tolls.iter()).map(|&(side, toll)| Edit::Toll(pos, side, toll));
        for edit in walls.chain(tolls).chain([Edit::Cost(pos, tile.cost)]) {
            let changes = grid.apply_tracked(edit).unwrap();
            regions.absorb(&grid, &changes);
        }
    }
    regions.maintain(&grid, u64::MAX);
    (grid, regions)
}

/// For each tile: the first tile of its region.
fn partition(shape: &Shape, regions: &Regions) -> Vec<Option<u32>> {
    let mut firsts = BTreeMap::new();
    let first = |node| Some(*firsts.entry(regions.of(node)?).or_insert(node));
    shape.nodes().map(first).collect()
}

#[test]
fn a_grid_that_is_filled_at_once_equals_one_made_by_edits() {
    let rng = &mut Pcg64::seed_from_u64(1);
    for (layout, round) in layouts().flat_map(|it| (0..60).map(move |round| (it, round))) {
        let shape = random_shape(layout, rng);
        let tiles = random_tiles(&shape, rng);
        let filled = Grid::with_shape(shape.clone(), |pos| tiles[&pos].clone());
        let (edited, regions) = by_edits(&shape, &tiles);
        assert!(filled == edited, "{layout:?}, round {round}");
        assert_eq!(filled.cost_counts, edited.cost_counts);
        assert_eq!(filled.cost_bits, edited.cost_bits);
        assert_eq!(
            partition(&shape, &Regions::new(&filled)),
            partition(&shape, &regions),
            "{layout:?}, round {round}"
        );
    }
}

#[test]
fn a_chunked_world_may_have_no_tiles() {
    let shape = Shape::paged(Layout::SQUARE8, UVec2::ZERO).unwrap();
    let grid = Grid::with_shape(shape, |_| (TileCost::ONE, Dirs::NONE).into());
    assert_eq!(grid.cost_range(), None);
}
