//! Names for things and for places.

use crate::grid::Pos;

/// The engine's name for a map, an agent, a link, an obstacle or a field.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Id(pub u64);

/// A tile of one of the world's maps.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Place {
    pub map: Id,
    pub tile: Pos,
}
