//! The graph of one map for one profile.

use crate::grid::Footprint;
use crate::search::Navigator;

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
}

#[derive(Clone, Debug)]
pub(crate) struct ProfileGraph {
    pub name: String,
    pub navigator: Navigator,
}

/// It is in no name that a game gives.
const SEPARATOR: char = '\0';

/// In steps: the width of a row of hexes at its narrowest.
const HEX_CORRIDOR: f32 = 0.577_350_3;

/// The round name for a profile and a radius in steps.
pub(crate) fn round_name(profile: &str, radius: f32) -> String {
    let size = |width: f32| char::from(((2.0 * radius / width + 1e-4).ceil() as u8).clamp(1, 127));
    format!("{profile}{SEPARATOR}{}{}", size(1.0), size(HEX_CORRIDOR))
}

/// The game's name for a profile that may have a round name.
#[inline]
pub(crate) fn base_name(name: &str) -> &str {
    split_round_name(name).map_or(name, |(base, _)| base)
}

#[inline]
pub(super) fn split_round_name(name: &str) -> Option<(&str, [u8; 2])> {
    match *name.as_bytes() {
        [.., 0, on_squares, on_hexes] => {
            Some((name.get(..name.len() - 3)?, [on_squares, on_hexes]))
        }
        _ => None,
    }
}
