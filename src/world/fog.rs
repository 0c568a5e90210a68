//! Which tiles of a map have been explored.

use std::collections::{BTreeMap, BTreeSet};

use super::heights::tiles_round;
use crate::grid::{Pos, Shape};

/// A set of tiles, stored as one bit per tile in squares of 8x8. Saved worlds use this format.
#[derive(Clone, Debug, Default, PartialEq)]
#[cfg_attr(
    feature = "plugin",
    derive(bevy::reflect::Reflect),
    type_path = "bevy_tilenav"
)]
pub(crate) struct Explored(BTreeMap<u64, u64>);

#[inline]
fn locate(pos: Pos) -> (u64, u64) {
    let square = u64::from(pos.y / 8) << 32 | u64::from(pos.x / 8);
    (square, 1 << (pos.y % 8 * 8 + pos.x % 8))
}

impl Explored {
    pub const NONE: Self = Self(BTreeMap::new());

    #[inline]
    pub fn contains(&self, pos: Pos) -> bool {
        let (square, bit) = locate(pos);
        self.0.get(&square).is_some_and(|bits| bits & bit != 0)
    }

    /// Returns whether the tile is new.
    pub fn insert(&mut self, pos: Pos) -> bool {
        let (square, bit) = locate(pos);
        let bits = self.0.entry(square).or_default();
        std::mem::replace(bits, *bits | bit) & bit == 0
    }

    /// How many tiles of this set are not in `other`.
    pub fn count_beyond(&self, other: &Self) -> usize {
        let beyond = |(square, bits): (&u64, &u64)| bits & !other.0.get(square).unwrap_or(&0);
        self.0
            .iter()
            .map(|it| beyond(it).count_ones() as usize)
            .sum()
    }

    pub(super) fn reader(&self) -> ExploredReader<'_> {
        ExploredReader {
            explored: self,
            // No square has this number.
            square: u64::MAX,
            bits: 0,
        }
    }

    /// The explored tiles, without some of the tiles that are completely surrounded by explored tiles.
    fn outskirts(&self) -> impl Iterator<Item = Pos> {
        let is_full = |square: u64| self.0.get(&square) == Some(&u64::MAX);
        let is_inland = move |square: u64| {
            let rows = [square.wrapping_sub(1 << 32), square, square + (1 << 32)];
            (rows.into_iter()).all(|it| [it.wrapping_sub(1), it, it + 1].into_iter().all(is_full))
        };
        let squares = self
            .0
            .iter()
            .filter(move |&(&square, _)| !is_inland(square));
        squares.flat_map(|(&square, &bits)| tiles_of(square, bits))
    }

    /// The tiles of this set that are not in `other`.
    pub fn difference<'a>(&'a self, other: &'a Self) -> impl Iterator<Item = Pos> + 'a {
        let beyond = |(&square, bits): (&u64, &u64)| {
            tiles_of(square, bits & !other.0.get(&square).unwrap_or(&0))
        };
        self.0.iter().flat_map(beyond)
    }
}

fn tiles_of(square: u64, bits: u64) -> impl Iterator<Item = Pos> {
    let x = (square as u32).wrapping_mul(8);
    let y = ((square >> 32) as u32).wrapping_mul(8);
    let set = (bits.trailing_zeros()..64).filter(move |nth| bits >> nth & 1 == 1);
    set.map(move |nth| Pos::new(x + nth % 8, y + nth / 8))
}

/// Caches the last square, so reading neighbouring tiles needs few look-ups.
pub(super) struct ExploredReader<'a> {
    explored: &'a Explored,
    square: u64,
    bits: u64,
}

impl ExploredReader<'_> {
    #[inline]
    pub fn contains(&mut self, pos: Pos) -> bool {
        let (square, bit) = locate(pos);
        if square != self.square {
            self.square = square;
            self.bits = self.explored.0.get(&square).copied().unwrap_or(0);
        }
        self.bits & bit != 0
    }
}

#[derive(Debug, Default)]
pub(super) struct Fog {
    pub explored: Explored,
    /// The unexplored tiles that touch an explored tile. All agents under this fog share the set.
    pub edge: BTreeSet<Pos>,
}

impl Fog {
    pub fn new(shape: &Shape, explored: Explored) -> Self {
        let mut reader = explored.reader();
        let around = explored.outskirts().flat_map(|pos| tiles_round(shape, pos));
        let edge = around.filter(|&it| !reader.contains(it)).collect();
        Self { explored, edge }
    }

    /// Returns whether the tile is new.
    pub fn reveal(&mut self, shape: &Shape, pos: Pos) -> bool {
        let is_new = self.explored.insert(pos);
        if is_new {
            self.edge.remove(&pos);
            let mut explored = self.explored.reader();
            (self.edge).extend(tiles_round(shape, pos).filter(|&it| !explored.contains(it)));
        }
        is_new
    }
}
