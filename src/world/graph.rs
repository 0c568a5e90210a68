//! The graph of one map for one profile.

use std::borrow::Cow;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use super::Climbing;
use super::link_ends::Mobility;
use crate::grid::Footprint;
use crate::search::Navigator;
use crate::side::{Leaps, SideView};

/// In tiles: the widest that a profile may be. One edit changes as many tiles of its graph as it covers, and that cannot pause.
pub(crate) const MAX_SIZE: usize = 64;

/// What sets a profile apart, besides what its tiles cost.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct ProfileSpec {
    /// Empty for the map's own rules.
    pub name: String,
    pub footprint: Footprint,
    /// Whether thin walls, tolls and obstacles leave it alone.
    pub flying: bool,
    /// The index of the game's profile whose tiles it has. That is its own, unless it is derived.
    pub base: usize,
    /// Whether it takes no diagonal between two blocked tiles, even if the map allows those.
    pub is_round: bool,
    /// The name of the fog under which it takes all tiles to be open, and how far its agents see.
    pub fog: Option<(String, u8)>,
    pub climbing: Climbing,
    /// Its body, if it lives under gravity. The footprint is then that body's.
    pub side: Option<SideView>,
}

impl ProfileSpec {
    /// Whether each cell of its graph is just what the tile on that place is.
    pub(super) fn is_plain(&self) -> bool {
        self.footprint == Footprint::ONE && self.side.is_none()
    }

    #[inline]
    pub(super) fn mobility(&self) -> Mobility {
        Mobility {
            is_flying: self.flying,
            footprint: self.footprint,
        }
    }
}

#[derive(Clone, Debug)]
pub(crate) struct ProfileGraph {
    pub name: String,
    pub navigator: Navigator,
    /// For a side view: the jumps and falls, each of which is also a link of the grid.
    pub leaps: Option<Leaps>,
    /// Whether the game has asked a question that searches it.
    is_asked: Arc<AtomicBool>,
}

impl ProfileGraph {
    pub(super) fn new(name: String, navigator: Navigator, leaps: Option<Leaps>) -> Self {
        let is_asked = Arc::default();
        Self {
            name,
            navigator,
            leaps,
            is_asked,
        }
    }

    pub fn note_question(&self) {
        self.is_asked.store(true, Ordering::Relaxed);
    }

    pub(super) fn is_asked(&self) -> bool {
        self.is_asked.load(Ordering::Relaxed)
    }
}

/// What agents use a profile's graph for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Use {
    #[default]
    Nothing,
    /// Round agents slide along its walls.
    Walls,
    Routes,
}

/// In steps: the width of a row of hexes at its narrowest.
const HEX_CORRIDOR: f32 = 0.577_350_3;

/// The side of the smallest footprint that holds a disc, in tiles.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct DiscSize {
    pub(super) on_squares: u8,
    pub(super) on_hexes: u8,
}

impl DiscSize {
    /// `radius` is in steps.
    pub fn new(radius: f32) -> Self {
        let side = |width: f32| ((2.0 * radius / width + 1e-4).ceil() as u8).clamp(1, 127);
        Self {
            on_squares: side(1.0),
            on_hexes: side(HEX_CORRIDOR),
        }
    }
}

/// Picks one of the graphs of any map. The default picks the map's own.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct ProfileId<'a> {
    /// The game's name for the profile.
    pub name: Cow<'a, str>,
    /// A round agent has a graph that is derived from that profile's, with only the gaps that it fits.
    pub disc: Option<DiscSize>,
}

impl ProfileId<'_> {
    pub fn into_owned(self) -> ProfileId<'static> {
        ProfileId {
            name: self.name.into_owned().into(),
            disc: self.disc,
        }
    }
}

impl<'a> From<&'a str> for ProfileId<'a> {
    #[inline]
    fn from(name: &'a str) -> Self {
        Self {
            name: name.into(),
            disc: None,
        }
    }
}
