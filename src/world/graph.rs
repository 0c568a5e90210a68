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
}

#[derive(Clone, Debug)]
pub(crate) struct ProfileGraph {
    pub name: String,
    pub navigator: Navigator,
}
