//! A quick test of whether a tile may be near one of a few others: a Bloom filter with one hash.

use crate::grid::Pos;

const ROWS: usize = 128;

/// A bitmap that repeats over the map, and is small enough to stay in the cache.
#[derive(Clone, Debug, Default)]
pub(super) struct BloomFilter(Vec<u64>);

impl BloomFilter {
    /// Makes the filter contain every tile, or no tile.
    pub fn fill(&mut self, holds_all: bool) {
        self.0.clear();
        self.0.resize(ROWS, if holds_all { u64::MAX } else { 0 });
    }

    #[inline]
    pub fn insert(&mut self, pos: Pos) {
        self.0[pos.y as usize % ROWS] |= 1_u64.rotate_left(pos.x);
    }

    /// Adds the three columns and rows round a tile. On every layout, those hold the tiles that share a side with it.
    #[inline]
    pub fn insert_around(&mut self, pos: Pos) {
        for y in [pos.y.wrapping_sub(1), pos.y, pos.y.wrapping_add(1)] {
            self.0[y as usize % ROWS] |= 0b111_u64.rotate_left(pos.x.wrapping_sub(1));
        }
    }

    /// The indices of the `tiles` that the filter may contain. The filter must have been [filled](Self::fill).
    #[inline]
    pub fn candidates(&self, tiles: &[Pos]) -> impl Iterator<Item = usize> {
        let rows = &self.0[..ROWS];
        let holds = move |Pos { x, y }| rows[y as usize % ROWS].rotate_right(x) & 1 == 1;
        (tiles.iter().enumerate()).filter_map(move |(nth, &pos)| holds(pos).then_some(nth))
    }
}
