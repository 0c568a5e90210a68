//! Directions and sets of them.

use std::ops::{BitAnd, BitOr, Sub};

/// A direction, numbered from +x towards +y. Squares have directions 0 to 7, and the odd numbers are diagonals. Hexes have
/// directions 0 to 5. [`Layout::direction`](super::Layout::direction) finds the direction between two tiles.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Dir(u8);

impl Dir {
    /// The direction with this number, modulo 8.
    pub const fn new(index: u8) -> Self {
        Self(index % 8)
    }

    /// The direction's number.
    #[inline]
    pub const fn index(self) -> usize {
        (self.0 % 8) as usize
    }
}

/// A set of directions.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Dirs(u8);

impl Dirs {
    /// The empty set.
    pub const NONE: Self = Self(0);

    #[inline]
    pub(crate) const fn from_bits(bits: u8) -> Self {
        Self(bits)
    }

    pub(crate) const fn bits(self) -> u8 {
        self.0
    }

    /// Whether `dir` is in the set.
    #[inline]
    pub const fn contains(self, dir: Dir) -> bool {
        self.0 & (1 << dir.index()) != 0
    }

    /// Adds or removes `dir`.
    #[inline]
    pub const fn set(&mut self, dir: Dir, present: bool) {
        self.0 = self.0 & !(1 << dir.index()) | ((present as u8) << dir.index());
    }

    /// How many directions the set holds.
    pub const fn len(self) -> usize {
        self.0.count_ones() as usize
    }

    /// Whether the set is empty.
    pub const fn is_empty(self) -> bool {
        self.0 == 0
    }
}

impl From<Dir> for Dirs {
    fn from(dir: Dir) -> Self {
        Self(1 << dir.index())
    }
}

impl BitOr for Dirs {
    type Output = Self;
    #[inline]
    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl BitAnd for Dirs {
    type Output = Self;
    #[inline]
    fn bitand(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }
}

impl Sub for Dirs {
    type Output = Self;
    #[inline]
    fn sub(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }
}

impl FromIterator<Dir> for Dirs {
    fn from_iter<I: IntoIterator<Item = Dir>>(dirs: I) -> Self {
        Self(dirs.into_iter().fold(0, |bits, dir| bits | (1 << dir.0)))
    }
}

impl IntoIterator for Dirs {
    type Item = Dir;
    type IntoIter = DirsIter;
    #[inline]
    fn into_iter(self) -> DirsIter {
        DirsIter(self.0)
    }
}

/// The members of a [`Dirs`], lowest number first.
#[derive(Clone, Debug)]
pub struct DirsIter(u8);

impl Iterator for DirsIter {
    type Item = Dir;
    #[inline]
    fn next(&mut self) -> Option<Dir> {
        (self.0 != 0).then(|| {
            let dir = Dir(self.0.trailing_zeros() as u8);
            self.0 &= self.0 - 1;
            dir
        })
    }
}
