//! How a map's lattice is cut into blocks.
//!
//! A block is 16 steps across, and shares its *rim* with its neighbours, so that every step lies
//! inside one. Blocks start on multiples of 16, whatever the size of the map. The 64 cells of a rim
//! are numbered by *slots*, clockwise from the block's first cell.

use std::sync::Arc;

use fearless_simd::{Simd, prelude::*, u32x16};
use glam::{IVec2, ivec2};
use smallvec::SmallVec;

use crate::grid::{Node, PAGE_SIDE, Pages, Pos, Shape};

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

/// Blocks along one side of a page, and in all of it.
const ACROSS_PAGE: i32 = PAGE_SIDE / SIDE;
const IN_PAGE: usize = (ACROSS_PAGE * ACROSS_PAGE) as usize;

/// The blocks that cover a map, and their numbers.
#[derive(Clone, Debug)]
pub(super) enum BlockGrid {
    /// Row by row, with a ring of empty ones round them.
    Dense {
        /// The lattice coordinates of the first block's first cell.
        origin: IVec2,
        columns: i32,
        rows: i32,
    },
    /// Page by page, after one that stands for all those on no page.
    Paged(Arc<Pages>),
}

impl BlockGrid {
    pub fn new(shape: &Shape) -> Self {
        if let Some(pages) = shape.pages() {
            return Self::Paged(pages.clone());
        }
        let (right, bottom) = (shape.width() - 1, shape.height() - 1);
        let corners = [(0, 0), (right, 0), (0, bottom), (right, bottom)]
            .map(|(x, y)| shape.layout().to_lattice(Pos::new(x, y)));
        let block_of = |at: IVec2| at.div_euclid(IVec2::splat(SIDE));
        let first = block_of(corners.into_iter().fold(IVec2::MAX, IVec2::min)) - 1;
        let last = block_of(corners.into_iter().fold(IVec2::MIN, IVec2::max)) + 1;
        Self::Dense {
            origin: first * SIDE,
            columns: last.x - first.x + 1,
            rows: last.y - first.y + 1,
        }
    }

    pub fn len(&self) -> usize {
        match self {
            Self::Dense { columns, rows, .. } => (columns * rows) as usize,
            Self::Paged(pages) => 1 + IN_PAGE * pages.slots(),
        }
    }

    /// Takes on the pages that a map has now. Returns the blocks that have come, gone or moved.
    pub fn reshape(&mut self, shape: &Shape) -> Vec<usize> {
        let (Self::Paged(old), Some(new)) = (self, shape.pages()) else {
            return Vec::new();
        };
        let old = std::mem::replace(old, new.clone());
        let slots = new.slots_unlike(&old);
        Vec::from_iter(slots.flat_map(|slot| (1 + slot * IN_PAGE..).take(IN_PAGE)))
    }

    /// False for a block that is on no page.
    #[inline(always)]
    pub fn is_in_use(&self, block: usize) -> bool {
        match self {
            Self::Dense { .. } => true,
            Self::Paged(pages) => block > 0 && pages.corner_in_use(split(block).0).is_some(),
        }
    }

    /// The lattice coordinates of the first cell of a block that is in use.
    #[inline(always)]
    pub fn corner(&self, block: usize) -> IVec2 {
        match self {
            Self::Dense {
                origin, columns, ..
            } => {
                let (block, columns) = (block as u32, columns.cast_unsigned());
                origin + ivec2((block % columns) as i32, (block / columns) as i32) * SIDE
            }
            Self::Paged(pages) => {
                let (slot, within) = split(block);
                pages.corner(slot) + within * SIDE
            }
        }
    }

    /// The block that touches one that is in use.
    #[inline(always)]
    pub fn beside(&self, block: usize, by: IVec2) -> usize {
        match self {
            Self::Dense { columns, .. } => {
                block.wrapping_add_signed((by.y * columns + by.x) as isize)
            }
            Self::Paged(pages) => {
                let (slot, within) = split(block);
                let page = pages.beside(slot, (within + by) >> ACROSS_PAGE.ilog2());
                join(page, within + by)
            }
        }
    }

    /// The one, two or four blocks that hold a tile, each with the tile's offset in it.
    #[inline(always)]
    pub fn blocks_at(&self, at: IVec2) -> SmallVec<[(usize, IVec2); 4]> {
        let (offset, mut blocks) = (at & (SIDE - 1), SmallVec::new());
        for y in 0..=i32::from(offset.y == 0) {
            for x in 0..=i32::from(offset.x == 0) {
                let offset = offset + ivec2(x, y) * SIDE;
                blocks.push((self.with_corner(at - offset), offset));
            }
        }
        blocks
    }

    #[inline(always)]
    fn with_corner(&self, corner: IVec2) -> usize {
        match self {
            Self::Dense {
                origin, columns, ..
            } => {
                let at = (corner - origin) >> SIDE.ilog2();
                (at.y * columns + at.x) as usize
            }
            Self::Paged(pages) => join(pages.slot_at(corner), corner >> SIDE.ilog2()),
        }
    }
}

/// The slot of a block's page, and which block of that it is.
#[inline(always)]
fn split(block: usize) -> (usize, IVec2) {
    let nth = ((block - 1) % IN_PAGE) as i32;
    let within = ivec2(nth % ACROSS_PAGE, nth / ACROSS_PAGE);
    ((block - 1) / IN_PAGE, within)
}

/// The inverse of [`split`]. Only the low bits of `within` count.
#[inline(always)]
fn join(slot: Option<u32>, within: IVec2) -> usize {
    let within = within & (ACROSS_PAGE - 1);
    let nth = (within.y * ACROSS_PAGE + within.x) as usize;
    slot.map_or(0, |slot| 1 + slot as usize * IN_PAGE + nth)
}

/// The cell at lattice coordinates, if that is a tile of the map.
#[inline(always)]
pub(super) fn node_at(shape: &Shape, at: IVec2) -> Option<Node> {
    shape.node(shape.layout().to_offset(at).into())
}
