//! How high a map's tiles lie, and what that does to the steps between them.

use glam::{IVec2, Vec2};
use rustc_hash::FxHashMap;

use crate::grid::{BLOCK_CELLS, CellIndex, Grid, Pos, Shape, TileCost, Toll, block_corner};

/// Heights that differ by less than this share count as equal, so that 0.3 is one step of 0.1 above 0.2.
const ROUNDING: f32 = 1e-4;

/// What a profile can do about a difference in height, in the units of the heights.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Climbing {
    pub step_up: f32,
    pub drop_down: f32,
    /// The extra cost for each unit of height that a step rises.
    pub cost: f32,
}

impl Default for Climbing {
    fn default() -> Self {
        Self {
            step_up: f32::INFINITY,
            drop_down: f32::INFINITY,
            cost: 0.0,
        }
    }
}

impl Climbing {
    /// Whether heights change any of the profile's steps.
    pub fn matters(self) -> bool {
        self != Self::default()
    }

    fn allows(self, rise: f32) -> bool {
        rise <= self.step_up * (1.0 + ROUNDING) && -rise <= self.drop_down * (1.0 + ROUNDING)
    }

    /// The toll on a step that rises by `rise`. A toll below the minimum tile cost is rounded to that minimum, or to no toll.
    pub fn toll(self, rise: f32) -> Toll {
        let extra = rise.max(0.0) * self.cost;
        if !self.allows(rise) {
            return Toll::Barred;
        } else if extra < TileCost::MIN / 2.0 {
            return Toll::Free;
        }
        TileCost::new(extra.clamp(TileCost::MIN, TileCost::MAX)).map_or(Toll::Barred, Toll::Extra)
    }
}

/// The heights of tiles, keyed by the corner of each block of the lattice. A tile that has never been set has height zero.
#[derive(Debug, Default)]
pub(super) struct Heights(FxHashMap<IVec2, Box<[f32; BLOCK_CELLS]>>);

impl Heights {
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    #[inline]
    pub fn of(&self, shape: &Shape, tile: Pos) -> f32 {
        let at = shape.layout().to_lattice(tile);
        self.0
            .get(&block_corner(at))
            .map_or(0.0, |it| it[CellIndex::at(at).0 as usize])
    }

    /// Sets a tile's height. Returns whether the height has changed.
    pub fn set(&mut self, shape: &Shape, tile: Pos, height: f32) -> bool {
        if self.of(shape, tile) == height {
            return false;
        }
        let at = shape.layout().to_lattice(tile);
        let block = self
            .0
            .entry(block_corner(at))
            .or_insert_with(|| Box::new([0.0; _]));
        block[CellIndex::at(at).0 as usize] = height;
        if height == 0.0 && block.iter().all(|&it| it == 0.0) {
            self.0.remove(&block_corner(at));
        }
        true
    }

    /// The tiles that have a neighbour at a different height, in no particular order and possibly with duplicates.
    pub fn slopes(&self, shape: &Shape) -> impl Iterator<Item = Pos> {
        let raised = self.0.iter().flat_map(move |(&corner, block)| {
            let cells = CellIndex::all().filter(|it| block[it.0 as usize] != 0.0);
            cells.map(move |it| Pos::from(shape.layout().to_offset(corner + it.offset())))
        });
        raised.flat_map(move |tile| {
            let own = self.of(shape, tile);
            let others = tiles_round(shape, tile).map(move |it| (it, self.of(shape, it)));
            let is_slope = others.clone().any(|it| it.1 != own);
            // A neighbour whose height is not zero is listed by its own iteration.
            others
                .filter(|it| it.1 == 0.0)
                .map(|it| it.0)
                .chain(is_slope.then_some(tile))
        })
    }

    /// The height of the ground at a point of the plane. It runs smoothly from each tile's centre to the next, but not over a
    /// wall, or a ledge that cannot be climbed both ways.
    pub fn ground_at(&self, grid: &Grid, point: Vec2, climbing: Climbing) -> f32 {
        let (shape, layout) = (grid.shape(), grid.layout());
        let tile = layout.tile_under(point, shape.origin());
        let (own, offset) = (self.of(shape, tile), point - shape.centre_of(tile));
        let weight = |by: Vec2| {
            if layout.is_hex() {
                (1.0 - by.length()).max(0.0)
            } else {
                (1.0 - by.abs()).max(Vec2::ZERO).element_product()
            }
        };
        let (mut rise, mut total) = (0.0, weight(offset));
        for dir in layout.dirs() {
            let share = weight(offset - layout.step_vector(dir));
            if share > 0.0
                && let Some(other) = shape
                    .shift(tile, layout.delta(dir))
                    .filter(|&it| grid.is_open(it))
            {
                let by = self.of(shape, other) - own;
                if climbing.allows(by) && climbing.allows(-by) {
                    rise += share * by;
                    total += share;
                }
            }
        }
        if total > 0.0 { own + rise / total } else { own }
    }
}

/// The tiles that touch a tile, loaded or not.
pub(super) fn tiles_round(shape: &Shape, tile: Pos) -> impl Iterator<Item = Pos> + Clone {
    let layout = shape.layout();
    (layout.dirs().into_iter())
        .filter_map(move |dir| shape.shift_in_bounds(tile, layout.delta(dir)))
}
