//! The cells of a block, and the steps between them.

use std::ops::{BitAnd, BitOr};

use glam::{IVec2, ivec2};

use super::{Dir, Dirs, Layout};

/// For each side of a block, the step that leaves the block through that side.
pub(crate) const SIDE_STEPS: [IVec2; 4] = [IVec2::NEG_Y, IVec2::Y, IVec2::NEG_X, IVec2::X];

/// The cells along one side of a block. A row of 32-bit values then fills one cache line.
pub(crate) const BLOCK_SIDE: usize = 16;
pub(crate) const BLOCK_CELLS: usize = BLOCK_SIDE * BLOCK_SIDE;
const LAST: i32 = BLOCK_SIDE as i32 - 1;

/// The lattice coordinates of the first cell of the block that holds a tile.
#[inline(always)]
pub(crate) fn block_corner(at: IVec2) -> IVec2 {
    at & !LAST
}

/// One value for each cell of a row.
pub(crate) type Row = [u32; BLOCK_SIDE];

/// One value for each cell of a block.
#[derive(Clone, Debug)]
#[repr(align(64))]
pub(crate) struct Rows(pub [Row; BLOCK_SIDE]);

/// A cell of a map, identified by its block and its index in that block.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct BlockCell {
    pub block: u32,
    pub index: CellIndex,
}

/// A place in a block: 16 times the row, plus the column.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct CellIndex(pub u8);

impl CellIndex {
    /// Only the low four bits of each coordinate count.
    #[inline(always)]
    pub const fn at(IVec2 { x, y }: IVec2) -> Self {
        Self(((y & LAST) << 4 | (x & LAST)) as u8)
    }

    /// The `nth` cell along a side. The sides are the first and the last row, and then the first and
    /// the last column.
    #[inline(always)]
    pub const fn on_side(side: usize, nth: usize) -> Self {
        let (along, across) = (nth as i32, LAST * (side % 2) as i32);
        if side < 2 {
            Self::at(ivec2(along, across))
        } else {
            Self::at(ivec2(across, along))
        }
    }

    #[inline(always)]
    pub const fn x(self) -> usize {
        self.0 as usize % BLOCK_SIDE
    }

    #[inline(always)]
    pub const fn y(self) -> usize {
        self.0 as usize / BLOCK_SIDE
    }

    #[inline(always)]
    pub const fn offset(self) -> IVec2 {
        ivec2(self.x() as i32, self.y() as i32)
    }

    pub fn all() -> impl Iterator<Item = Self> {
        (0..=u8::MAX).map(Self)
    }
}

/// A set of the cells of one block. Iterating over it removes the cells, in order.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct CellSet(pub [u64; 4]);

impl CellSet {
    pub const ALL: Self = Self([u64::MAX; 4]);

    #[inline(always)]
    pub fn insert(&mut self, CellIndex(index): CellIndex) {
        self.0[index as usize / 64] |= 1 << (index % 64);
    }

    #[inline(always)]
    pub fn remove(&mut self, CellIndex(index): CellIndex) {
        self.0[index as usize / 64] &= !(1 << (index % 64));
    }

    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.0 == [0; 4]
    }

    #[inline(always)]
    pub fn contains(&self, CellIndex(index): CellIndex) -> bool {
        self.0[index as usize / 64] >> (index % 64) & 1 == 1
    }

    #[inline(always)]
    pub fn len(&self) -> u32 {
        self.0.iter().map(|bits| bits.count_ones()).sum()
    }
}

impl BitOr for CellSet {
    type Output = Self;

    #[inline(always)]
    fn bitor(self, other: Self) -> Self {
        Self(std::array::from_fn(|word| self.0[word] | other.0[word]))
    }
}

impl BitAnd for CellSet {
    type Output = Self;

    #[inline(always)]
    fn bitand(self, other: Self) -> Self {
        Self(std::array::from_fn(|word| self.0[word] & other.0[word]))
    }
}

impl Iterator for CellSet {
    type Item = CellIndex;

    #[inline(always)]
    fn next(&mut self) -> Option<CellIndex> {
        let word = self.0.iter().position(|&bits| bits != 0)?;
        let bit = self.0[word].trailing_zeros() as usize;
        self.0[word] &= self.0[word] - 1;
        Some(CellIndex((word * 64 + bit) as u8))
    }
}

/// Tables for taking the steps of one lattice within a block.
pub(crate) struct Moves {
    /// For each direction: what a step adds to a cell's index, and the bit of the step back.
    offsets: [u8; 8],
    backs: [u8; 8],
    /// By cell: the directions that lead out of the block.
    leaving: [u8; BLOCK_CELLS],
}

impl Moves {
    const fn of(layout: Layout) -> Self {
        let (mut offsets, mut backs, mut leaving) = ([0; 8], [0; 8], [0; BLOCK_CELLS]);
        let mut nth = 0;
        while nth < layout.dirs().len() {
            let dir = Dir::new(nth as u8);
            let delta = layout.delta(dir);
            offsets[nth] = (delta.y * BLOCK_SIDE as i32 + delta.x) as u8;
            backs[nth] = 1 << layout.opposite(dir).index();
            let mut index = 0;
            while index < BLOCK_CELLS {
                let from = CellIndex(index as u8).offset();
                let to = ivec2(from.x + delta.x, from.y + delta.y);
                let is_outside = (to.x | to.y).cast_unsigned() >= BLOCK_SIDE as u32;
                leaving[index] |= (is_outside as u8) << nth;
                index += 1;
            }
            nth += 1;
        }
        Self {
            offsets,
            backs,
            leaving,
        }
    }

    #[inline(always)]
    pub fn on(layout: Layout) -> &'static Self {
        static SQUARE: Moves = Moves::of(Layout::SQUARE8);
        static HEX: Moves = Moves::of(Layout::Axial);
        if layout.is_hex() { &HEX } else { &SQUARE }
    }

    /// The directions that lead out of the block from a cell.
    #[inline(always)]
    pub fn leaving(&self, index: CellIndex) -> Dirs {
        Dirs::from_bits(self.leaving[index.0 as usize])
    }

    /// The step back.
    #[inline(always)]
    pub fn back(&self, dir: Dir) -> Dirs {
        Dirs::from_bits(self.backs[dir.index()])
    }

    /// The cell one step on, in a direction that stays in the block.
    #[inline(always)]
    pub fn next(&self, index: CellIndex, dir: Dir) -> CellIndex {
        CellIndex(index.0.wrapping_add(self.offsets[dir.index()]))
    }
}
