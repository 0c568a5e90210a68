//! The change log: where the world has changed, and whether for the dearer or the cheaper.
//!
//! Each reader keeps a [`Cursor`], and reads what lies after it when it gets round to it.

use std::collections::{BTreeMap, HashMap};

use super::chunks::CHUNK_SIDE;
use super::{Id, Place};
use crate::grid::{Node, Pos};

/// In seconds: a tile that has not changed for this long is no longer thought to flap.
const FLAP_MEMORY: f64 = 30.0;

/// In seconds: about the time of one step.
const FLICKER: f64 = 0.25;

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
    /// The tile's cell, which its position cannot give once it is unloaded.
    pub node: Node,
    /// The index of the profile for whose graph it holds.
    pub profile: usize,
    pub effect: Effect,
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

/// The recent past of a tile that has been made cheaper. Times are in seconds.
#[derive(Clone, Copy, Debug)]
struct Openings {
    is_open: bool,
    changed_at: f64,
    /// The shortest and the longest that it has stayed cheap before it was made dearer again.
    spans: Option<(f64, f64)>,
    /// Whether it has just been made dearer within [`FLICKER`], and not for the first time.
    is_flicker: bool,
}

#[derive(Debug, Default)]
pub(crate) struct ChangeLog {
    changes: Vec<Change>,
    /// The cursor before the first of them.
    start: Cursor,
    now: f64,
    openings: HashMap<Place, Openings>,
    pruned_at: f64,
    /// The tiles that keep shutting within [`FLICKER`] of opening, each with a profile, and when last.
    flickering: BTreeMap<(Place, usize), f64>,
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

    /// The game's time in seconds.
    pub fn now(&self) -> f64 {
        self.now
    }

    pub fn set_time(&mut self, now: f64) {
        self.now = now;
        self.flickering
            .retain(|_, shut_at| now - *shut_at < 2.0 * FLICKER);
        if now - self.pruned_at > FLAP_MEMORY {
            self.pruned_at = now;
            self.openings
                .retain(|_, tile| now - tile.changed_at < FLAP_MEMORY);
        }
    }

    /// As [`record`](Self::record), for a tile that has come or gone with its chunk, and so is no door.
    pub(super) fn record_reshaping(&mut self, change: Change) {
        self.changes.push(change);
    }

    pub(super) fn record(&mut self, change: Change) {
        self.changes.push(change);
        let now = self.now;
        let known = self.openings.get(&change.place);
        let known = known
            .copied()
            .filter(|tile| now - tile.changed_at < FLAP_MEMORY);
        let mut is_flicker = false;
        let spans = match (change.effect, known) {
            (Effect::Cheaper, None) => None,
            (Effect::Cheaper, Some(tile)) if !tile.is_open => tile.spans,
            (Effect::Dearer, Some(tile)) if tile.is_open => {
                let span = now - tile.changed_at;
                is_flicker = span < FLICKER && tile.spans.is_some_and(|(least, _)| least < FLICKER);
                let (shortest, longest) = tile.spans.unwrap_or((span, span));
                Some((shortest.min(span), longest.max(span)))
            }
            _ => return,
        };
        let is_open = change.effect == Effect::Cheaper;
        self.openings.insert(
            change.place,
            Openings {
                is_open,
                changed_at: now,
                spans,
                is_flicker,
            },
        );
    }

    /// Notes that the change just recorded for a tile was to shut it, and not only to raise its cost.
    pub(super) fn note_shut(&mut self, place: Place, profile: usize) {
        if self
            .openings
            .get(&place)
            .is_some_and(|it| it.is_flicker && it.changed_at == self.now)
        {
            self.flickering.insert((place, profile), self.now);
        }
    }

    /// When a tile that has been opened before was made dearer again, if that was in the last second.
    pub fn just_shut_at(&self, place: Place) -> Option<f64> {
        let tile = self.openings.get(&place)?;
        (!tile.is_open && self.now - tile.changed_at < 1.0).then_some(tile.changed_at)
    }

    /// The tiles of a profile's graph that keep shutting again too soon for anybody to get through.
    pub fn flickering(&self, map: Id, profile: usize) -> impl Iterator<Item = Pos> {
        let own = (self.flickering.keys()).filter(move |it| (it.0.map, it.1) == (map, profile));
        own.map(|(place, _)| place.tile)
    }

    /// Whether a tile that has been made cheaper may be made dearer again within `seconds`, to judge
    /// by its recent past. It is trusted once it has stayed cheap for clearly longer than it did before.
    pub fn may_shut_within(&self, place: Place, seconds: f64) -> bool {
        let tile = self.openings.get(&place).filter(|tile| tile.is_open);
        tile.is_some_and(|tile| {
            let open_for = self.now - tile.changed_at;
            tile.spans.is_some_and(|(shortest, longest)| {
                open_for + seconds > shortest && open_for < (1.25 * longest + 0.25).min(FLAP_MEMORY)
            })
        })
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
