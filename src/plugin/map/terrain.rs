//! What a tile makes of the place that it lies on.

use crate::grid::TileCost;

/// What one tile says about its place. Where tiles are stacked the greatest counts, so the order
/// of layers and of spawning changes nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Terrain {
    Absent,
    Ground,
    Cost(TileCost),
    Blocked,
    Bridge(TileCost),
    /// From a `NavCost`.
    Priced(TileCost),
    /// From a `NavBlocked`.
    Solid,
}
