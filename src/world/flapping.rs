//! Tiles that keep opening and closing.
//!
//! The world remembers how long each such tile has stayed open, and expects it to close again after the same time. See
//! `Attempt` in the planner for how a search uses that history.

use std::time::Duration;

use rustc_hash::FxHashMap;

use super::{Id, Place};
use crate::grid::Pos;

/// A tile that has not changed for this long loses its history. This is long enough for the cycle of a slow gate or a patrol.
const MEMORY: Duration = Duration::from_secs(30);

/// What an edit has done to a tile.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Swing {
    Opened,
    /// The tile costs more, but can still be entered.
    Raised,
    Blocked,
}

/// The last time that a flapping tile opened or closed.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Flap {
    pub place: Place,
    pub at: Duration,
    pub is_open: bool,
}

#[derive(Clone, Copy, Debug)]
struct History {
    is_open: bool,
    changed_at: Duration,
    /// In seconds: the shortest and the longest time that the tile has stayed open. `None` until it has closed again.
    spans: Option<(f32, f32)>,
    /// Whether the tile has been blocked, rather than only made more expensive.
    blocks: bool,
}

/// The recent history of every tile that has been opened or made cheaper, by place and profile.
///
/// Times are whole nanoseconds, so that their differences do not depend on how long the app has run.
#[derive(Debug, Default)]
pub(crate) struct Flapping {
    tiles: FxHashMap<(Place, usize), History>,
    now: Duration,
    pruned_at: Duration,
}

impl History {
    /// The seconds for which the tile is expected to stay open. `None` if there is no reason to expect it to close.
    fn stays_open_for(&self, now: Duration) -> Option<f32> {
        let (shortest, longest) = self.spans?;
        let age = now.saturating_sub(self.changed_at);
        // The margin allows for a game's timer that is a little irregular.
        let has_stayed_open = self.is_open && age.as_secs_f32() >= 1.25 * longest + 0.25;
        if has_stayed_open || age >= MEMORY {
            return None;
        }
        Some(if self.is_open {
            shortest - age.as_secs_f32()
        } else {
            0.0
        })
    }
}

impl Flapping {
    /// Advances the clock. Only the time for which the plugin runs counts, since peers may pause for different lengths of time.
    pub fn pass(&mut self, time: Duration) {
        self.now += time;
        let now = self.now;
        if now.saturating_sub(self.pruned_at) > MEMORY {
            self.pruned_at = now;
            (self.tiles).retain(|_, tile| now.saturating_sub(tile.changed_at) < MEMORY);
        }
    }

    pub(super) fn record(&mut self, place: Place, profile: usize, swing: Swing) {
        let age = |tile: &History| self.now.saturating_sub(tile.changed_at);
        let known = self
            .tiles
            .get(&(place, profile))
            .filter(|it| age(it) < MEMORY);
        let is_open = swing == Swing::Opened;
        if known.is_some_and(|it| it.is_open) == is_open {
            return;
        }
        let mut spans = known.and_then(|it| it.spans);
        if let Some(span) = known
            .filter(|it| it.is_open)
            .map(|it| age(it).as_secs_f32())
        {
            let (shortest, longest) = spans.unwrap_or((span, span));
            spans = Some((shortest.min(span), longest.max(span)));
        }
        let history = History {
            is_open,
            changed_at: self.now,
            spans,
            blocks: swing == Swing::Blocked || known.is_some_and(|it| it.blocks),
        };
        self.tiles.insert((place, profile), history);
    }

    /// Whether a tile is expected to close within `seconds`.
    pub fn closes_within(&self, place: Place, profile: usize, seconds: f32) -> bool {
        let tile = self.tiles.get(&(place, profile));
        tile.and_then(|it| it.stays_open_for(self.now))
            .is_some_and(|left| left < seconds)
    }

    /// `None` if the tile does not flap.
    pub fn last_flap(&self, place: Place, profile: usize) -> Option<Flap> {
        let tile = self.tiles.get(&(place, profile))?;
        tile.stays_open_for(self.now).map(|_| Flap {
            place,
            at: tile.changed_at,
            is_open: tile.is_open,
        })
    }

    /// The tiles of one graph that are expected to be blocked again, sorted.
    pub fn doubted_doors(&self, map: Id, profile: usize) -> Vec<Pos> {
        let doubted = self.tiles.iter().filter(|&(key, tile)| {
            (key.0.map, key.1) == (map, profile)
                && tile.blocks
                && tile.stays_open_for(self.now).is_some()
        });
        let mut tiles = Vec::from_iter(doubted.map(|(key, _)| key.0.tile));
        tiles.sort_unstable();
        tiles
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const DOOR: Place = Place {
        map: Id(1),
        tile: Pos::new(3, 0),
    };

    /// A door that opens at the first of these seconds, closes at the second, and so on.
    fn door(swings: &[u64], now: u64) -> Flapping {
        let mut flapping = Flapping::default();
        for (&second, &swing) in swings
            .iter()
            .zip([Swing::Opened, Swing::Blocked].iter().cycle())
        {
            flapping.pass(Duration::from_secs(second) - flapping.now);
            flapping.record(DOOR, 0, swing);
        }
        flapping.pass(Duration::from_secs(now) - flapping.now);
        flapping
    }

    #[test]
    fn a_tile_that_has_opened_once_is_trusted() {
        assert!(!door(&[0], 1).closes_within(DOOR, 0, f32::INFINITY));
    }

    #[test]
    fn a_tile_is_expected_to_stay_open_as_long_as_it_did() {
        let flapping = door(&[0, 4, 10], 11);
        assert!(!flapping.closes_within(DOOR, 0, 2.9) && flapping.closes_within(DOOR, 0, 3.1));
        assert_eq!(flapping.doubted_doors(DOOR.map, 0), [DOOR.tile]);
        assert_eq!(flapping.doubted_doors(DOOR.map, 1), []);
    }

    #[test]
    fn a_tile_is_trusted_again_once_it_stays_open_or_has_long_been_quiet() {
        assert!(!door(&[0, 4, 10], 16).closes_within(DOOR, 0, f32::INFINITY));
        assert!(!door(&[0, 4, 40], 40).closes_within(DOOR, 0, f32::INFINITY));
    }
}
