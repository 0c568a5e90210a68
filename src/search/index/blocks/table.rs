//! The cheapest ways across one block, between all the open cells of its rim.

use fearless_simd::{Simd, i16x16, prelude::*, u32x16};
use glam::IVec2;
use prefetch_index::prefetch_index;

use crate::grid::{Cost, Dir};
use crate::search::block_grid::{RIM, RimValues, SIDE};

/// The cells along one side of a block, and in all of it.
pub(super) const WIDTH: usize = SIDE as usize + 1;
pub(super) const CELLS: usize = WIDTH * WIDTH;

/// The distance of a cell that cannot be reached inside the block. Only its top bit counts.
pub(super) const UNREACHED: u32 = 1 << 31;

/// Every other distance is less than this, which leaves a search room to add to it.
pub(super) const DISTANCE_LIMIT: Cost = 1 << 30;

pub(super) const DIR_BITS: usize = 3;
pub(super) const DIRS_PER_WORD: usize = u32::BITS as usize / DIR_BITS;

/// For one source and each cell: the direction of the cell before it on its path.
pub(super) type Tree = [u32; CELLS.div_ceil(DIRS_PER_WORD)];

/// A negative distance is [`UNREACHED`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(align(64))]
pub(super) struct NarrowRow([i16; RIM]);

/// For each source, its distance to each slot. Whole-numbered costs with no diagonals fit in 16 bits.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Rows {
    Narrow(Box<[NarrowRow]>),
    Wide(Box<[RimValues]>),
}

impl Rows {
    pub fn new(rows: impl Iterator<Item = [u32; RIM]>, farthest: u32) -> Self {
        let narrow = |row: [u32; RIM]| NarrowRow(row.map(|it| i16::try_from(it).unwrap_or(-1)));
        match i16::try_from(farthest) {
            Ok(_) => Self::Narrow(rows.map(narrow).collect()),
            Err(_) => Self::Wide(rows.map(RimValues).collect()),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct BlockTable {
    /// A bit for each open slot. Only those have a row and a tree.
    pub sources: u64,
    pub rows: Rows,
    pub trees: Box<[Tree]>,
    /// How many low bits have been dropped from the distances. They were all zero.
    pub grain: u32,
    /// No distance is greater, and nor is four times any tile's cost.
    pub largest: Cost,
    /// The [`potential`](crate::search::landmarks::potential) of each slot.
    pub potentials: RimValues,
}

impl BlockTable {
    /// The most bytes that one takes.
    pub const MAX_MEMORY: usize =
        size_of::<Self>() + RIM * (size_of::<RimValues>() + size_of::<Tree>());

    pub fn memory(&self) -> usize {
        let rows = match &self.rows {
            Rows::Narrow(rows) => size_of_val(&**rows),
            Rows::Wide(rows) => size_of_val(&**rows),
        };
        size_of::<Self>() + rows + size_of_val(&*self.trees)
    }

    /// Where an open slot has its row and its tree.
    #[inline(always)]
    fn rank(&self, source: usize) -> usize {
        (self.sources & ((1 << source) - 1)).count_ones() as usize
    }

    /// The distances from an open slot, a vector for each side.
    #[inline(always)]
    pub fn row<S: Simd>(&self, simd: S, source: usize) -> [u32x16<S>; 4] {
        let mut sides = [u32x16::splat(simd, 0); 4];
        match &self.rows {
            Rows::Narrow(rows) => {
                for (side, values) in sides
                    .iter_mut()
                    .zip(rows[self.rank(source)].0.chunks_exact(16))
                {
                    let (low, high) = i16x16::from_slice(simd, values).widen();
                    *side = low.combine(high).bitcast();
                }
            }
            Rows::Wide(rows) => sides = rows[self.rank(source)].load(simd),
        }
        sides
    }

    /// The cost from one open slot to another, if a way inside the block joins them.
    #[inline]
    pub fn distance(&self, source: usize, end: usize) -> Option<Cost> {
        let distance = match &self.rows {
            Rows::Narrow(rows) => rows[self.rank(source)].0[end].into(),
            Rows::Wide(rows) => rows[self.rank(source)].0[end].cast_signed(),
        };
        Some(Cost::try_from(distance).ok()? << self.grain)
    }

    #[inline(always)]
    pub fn prefetch_row(&self, source: usize) {
        match &self.rows {
            Rows::Narrow(rows) => {
                let row = rows[self.rank(source)].0.as_slice();
                prefetch_index(row, 0);
                prefetch_index(row, RIM / 2);
            }
            Rows::Wide(rows) => rows[self.rank(source)].prefetch(),
        }
    }

    #[inline(always)]
    pub fn tree(&self, source: usize) -> &Tree {
        &self.trees[self.rank(source)]
    }
}

pub(super) fn index_of(offset: IVec2) -> usize {
    offset.y as usize * WIDTH + offset.x as usize
}

/// The direction from the cell at `offset` to the one before it, on the path from a source.
#[inline(always)]
pub(super) fn way_back(tree: &Tree, offset: IVec2) -> Dir {
    let cell = index_of(offset);
    Dir::new((tree[cell / DIRS_PER_WORD] >> (cell % DIRS_PER_WORD * DIR_BITS)) as u8)
}
