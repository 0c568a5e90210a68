//! How a map's lattice is cut into blocks.
//!
//! A block is 16 steps across, and shares its *rim* with its neighbours, so that every step lies
//! inside one. Blocks start on multiples of 16, whatever the size of the map. The 64 cells of a rim
//! are numbered by *slots*, clockwise from the block's first cell.

use fearless_simd::{Simd, prelude::*, u32x16};
use glam::{IVec2, ivec2};
use smallvec::SmallVec;

use crate::grid::{Node, Pos, Shape};

/// The steps along one side of a block.
pub(super) const SIDE: i32 = 16;

/// The cells on a rim.
pub(super) const RIM: usize = 4 * SIDE as usize;

/// A value for each slot of a rim, on whole cache lines.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(align(64))]
pub(super) struct RimValues(pub [u32; RIM]);

impl RimValues {
    /// A vector for each side.
    #[inline(always)]
    pub fn load<S: Simd>(&self, simd: S) -> [u32x16<S>; 4] {
        let mut sides = [u32x16::splat(simd, 0); 4];
        for (side, values) in sides.iter_mut().zip(self.0.chunks_exact(16)) {
            *side = u32x16::from_slice(simd, values);
        }
        sides
    }

    #[inline(always)]
    pub fn store<S: Simd>(&mut self, sides: [u32x16<S>; 4]) {
        for (side, values) in sides.iter().zip(self.0.chunks_exact_mut(16)) {
            side.store_slice(values);
        }
    }

    #[inline(always)]
    pub fn prefetch(&self) {
        for side in 0..4 {
            prefetch_index::prefetch_index(self.0.as_slice(), 16 * side);
        }
    }
}

/// The slots whose bits are set, lowest first.
#[inline(always)]
pub(super) fn slots_in(mut bits: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let slot = (bits != 0).then(|| bits.trailing_zeros() as usize % RIM)?;
        bits &= bits - 1;
        Some(slot)
    })
}

/// By slot: a cell's offset from its block's first cell.
pub(super) const RIM_OFFSETS: [IVec2; RIM] = {
    let mut offsets = [IVec2::ZERO; RIM];
    let mut slot = 0;
    while slot < RIM {
        let along = slot as i32 % SIDE;
        offsets[slot] = match slot as i32 / SIDE {
            0 => ivec2(along, 0),
            1 => ivec2(SIDE, along),
            2 => ivec2(SIDE - along, SIDE),
            _ => ivec2(0, SIDE - along),
        };
        slot += 1;
    }
    offsets
};

/// The slot of the cell at an offset from a block's first cell, if that is on the rim.
#[inline(always)]
pub(super) const fn slot_at(IVec2 { x, y }: IVec2) -> Option<usize> {
    match (x, y) {
        (0..=SIDE, 0) | (SIDE, 0..=SIDE) => Some((x + y) as usize),
        (0..=SIDE, SIDE) | (0, 0..=SIDE) => Some(RIM - (x + y) as usize),
        _ => None,
    }
}

/// Whether a cell is on any rim.
#[inline(always)]
pub(super) fn is_on_rim(at: IVec2) -> bool {
    (at.x % SIDE == 0) | (at.y % SIDE == 0)
}

/// The blocks that cover a map, with a ring of empty ones round them, numbered row by row.
#[derive(Clone, Copy, Debug)]
pub(super) struct BlockGrid {
    /// The lattice coordinates of the first block's first cell.
    origin: IVec2,
    columns: i32,
    rows: i32,
}

impl BlockGrid {
    pub fn new(shape: &Shape) -> Self {
        let (right, bottom) = (shape.width() - 1, shape.height() - 1);
        let corners = [(0, 0), (right, 0), (0, bottom), (right, bottom)]
            .map(|(x, y)| shape.layout().to_lattice(Pos::new(x, y)));
        let block_of = |at: IVec2| at.div_euclid(IVec2::splat(SIDE));
        let first = block_of(corners.into_iter().fold(IVec2::MAX, IVec2::min)) - 1;
        let last = block_of(corners.into_iter().fold(IVec2::MIN, IVec2::max)) + 1;
        Self {
            origin: first * SIDE,
            columns: last.x - first.x + 1,
            rows: last.y - first.y + 1,
        }
    }

    pub fn len(&self) -> usize {
        (self.columns * self.rows) as usize
    }

    /// The lattice coordinates of a block's first cell.
    #[inline(always)]
    pub fn corner(&self, block: usize) -> IVec2 {
        let (block, columns) = (block as u32, self.columns.cast_unsigned());
        let at = ivec2((block % columns) as i32, (block / columns) as i32);
        self.origin + at * SIDE
    }

    /// The block that lies so many blocks from another.
    #[inline(always)]
    pub fn beside(&self, block: usize, by: IVec2) -> usize {
        block.wrapping_add_signed((by.y * self.columns + by.x) as isize)
    }

    /// The one, two or four blocks that hold a tile, each with the tile's offset in it.
    #[inline(always)]
    pub fn blocks_at(&self, at: IVec2) -> SmallVec<[(usize, IVec2); 4]> {
        let at = (at - self.origin).as_uvec2();
        let (own, offset) = ((at / SIDE as u32).as_ivec2(), (at % SIDE as u32).as_ivec2());
        let (own, mut blocks) = ((own.y * self.columns + own.x) as usize, SmallVec::new());
        for y in 0..=i32::from(offset.y == 0) {
            for x in 0..=i32::from(offset.x == 0) {
                let back = ivec2(x, y);
                blocks.push((self.beside(own, -back), offset + back * SIDE));
            }
        }
        blocks
    }
}

/// The cell at lattice coordinates, if that is a tile of the map.
#[inline(always)]
pub(super) fn node_at(shape: &Shape, at: IVec2) -> Option<Node> {
    let at = shape.layout().to_offset(at).as_uvec2();
    shape.node(Pos::new(at.x, at.y))
}
