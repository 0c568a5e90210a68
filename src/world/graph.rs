//! The graph of one map for one profile.

use std::borrow::Cow;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use super::Climbing;
use super::link_ends::Mobility;
use crate::grid::Footprint;
use crate::search::Navigator;
use crate::side::{Leaps, SideView};

/// In tiles: the widest that a profile may be. One edit changes as many cells of the profile's graph as the profile covers, and
/// that work cannot pause.
pub(crate) const MAX_SIZE: usize = 64;

/// What sets a profile apart, besides what its tiles cost.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct ProfileSpec {
    /// Empty for the map's own rules.
    pub name: String,
    pub footprint: Footprint,
    /// Whether the profile ignores thin walls, tolls and obstacles.
    pub flying: bool,
    /// The index of the game's profile whose tiles this profile uses. This is its own index, unless it is a derived profile.
    pub base: usize,
    /// Whether the profile never steps diagonally between two blocked tiles, even if the map allows that.
    pub is_round: bool,
    /// The name of the profile's fog, and how far its agents see. The profile assumes that all tiles under the fog are open.
    pub fog: Option<(String, u8)>,
    pub climbing: Climbing,
    /// The profile's body, if it moves under gravity. `footprint` is then the footprint of that body.
    pub side: Option<SideView>,
}

impl ProfileSpec {
    /// Whether each cell of the profile's graph simply mirrors the tile at the same position.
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
    /// Whether the game has asked a question that searches this graph.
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
    /// A round agent uses a graph derived from the named profile's graph, with only the gaps that the agent fits through.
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
