//! The change log: where the world has changed, and whether moving there became dearer or cheaper.
//!
//! Each reader keeps a [`Cursor`], and reads the changes after that cursor whenever it is ready to.

use super::terrain::CHUNK_SIDE;
use super::{Flapping, Id, Place};
use crate::grid::{Node, Pos};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Effect {
    /// A step onto the tile is gone or dearer.
    Dearer,
    /// A step onto the tile is new or cheaper.
    Cheaper,
    /// Anything on the map may have changed, for any profile.
    Rebuilt,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Change {
    pub place: Place,
    /// The tile's cell. It is stored because it cannot be found from the position once the tile is unloaded.
    pub node: Node,
    /// The index of the profile whose graph has changed.
    pub profile: usize,
    pub effect: Effect,
    /// False if the change is known not to have connected two open tiles that were disconnected.
    pub may_join: bool,
}

impl Change {
    pub fn rebuilt(map: Id) -> Self {
        let place = Place {
            map,
            tile: Pos::default(),
        };
        Self {
            place,
            node: 0,
            profile: 0,
            effect: Effect::Rebuilt,
            may_join: true,
        }
    }

    /// Whether it is a change to one profile's graph of one map.
    #[inline]
    pub fn concerns(&self, map: Id, profile: usize) -> bool {
        self.place.map == map && (self.profile == profile || self.effect == Effect::Rebuilt)
    }
}

/// How many changes a reader has seen.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Cursor(u64);

#[derive(Debug, Default)]
pub(crate) struct ChangeLog {
    changes: Vec<Change>,
    /// The cursor just before the first entry of `changes`.
    start: Cursor,
    pub flapping: Flapping,
}

impl ChangeLog {
    /// The cursor of a reader who has seen everything.
    #[inline]
    pub fn head(&self) -> Cursor {
        Cursor(self.start.0 + self.changes.len() as u64)
    }

    #[inline]
    pub fn since(&self, cursor: Cursor) -> &[Change] {
        debug_assert!(cursor >= self.start, "the log was trimmed past a reader");
        &self.changes[cursor.0.saturating_sub(self.start.0) as usize..]
    }

    /// Drops the changes before `cursor`, which every reader must have passed.
    pub fn trim(&mut self, cursor: Cursor) {
        if cursor > self.start {
            self.changes = self.since(cursor).to_vec();
            self.start = cursor;
        }
    }

    /// Whether every reader has passed a cursor.
    pub(super) fn is_read_up_to(&self, cursor: Cursor) -> bool {
        self.start >= cursor
    }

    pub(super) fn record(&mut self, change: Change) {
        self.changes.push(change);
    }
}

/// A Bloom filter of tiles, with one bit for each chunk. It repeats every 16 chunks along x and y.
/// Areas that do not overlap share no tile.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Area([u64; 4]);

impl Area {
    pub const ALL: Self = Self([u64::MAX; 4]);

    #[inline]
    fn bit(tile: Pos) -> (usize, u64) {
        let [x, y] = [tile.x, tile.y].map(|along| along / CHUNK_SIDE as u32 % 16);
        (y as usize / 4, 1 << (y % 4 * 16 + x))
    }

    /// The tiles of some changes, whichever maps they are on.
    pub fn of(changes: &[Change]) -> Self {
        changes.iter().fold(Self::default(), |mut area, change| {
            area.add(change.place.tile);
            if change.effect == Effect::Rebuilt {
                Self::ALL
            } else {
                area
            }
        })
    }

    #[inline]
    pub fn add(&mut self, tile: Pos) {
        let (word, bit) = Self::bit(tile);
        self.0[word] |= bit;
    }

    pub fn add_all(&mut self, other: &Self) {
        self.0.iter_mut().zip(other.0).for_each(|(a, b)| *a |= b);
    }

    #[inline]
    pub fn may_contain(&self, tile: Pos) -> bool {
        let (word, bit) = Self::bit(tile);
        self.0[word] & bit != 0
    }

    #[inline]
    pub fn overlaps(&self, other: &Self) -> bool {
        self.0.iter().zip(other.0).any(|(a, b)| a & b != 0)
    }
}
