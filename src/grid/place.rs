//! Names for things and for places.

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

use super::{Node, Pos};

/// The engine's name for a map, an agent, a link, an obstacle or a field.
///
/// Ids have no order, because two peers of a networked game give the same thing different ids.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Id(pub u64);

/// A map that is iterated in the order of insertion, which is the same on every peer.
pub(crate) type IdMap<T> = IndexMap<Id, T, FxBuildHasher>;

/// A tile of one of the world's maps.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Place {
    pub map: Id,
    pub tile: Pos,
}

/// A cell of one of the world's maps. Unlike a [`Place`], it is valid only until that map is rebuilt.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Vertex {
    pub map: Id,
    pub node: Node,
}

impl Vertex {
    #[inline(always)]
    pub fn new(map: Id, node: Node) -> Self {
        Self { map, node }
    }

    /// Another cell of the same map.
    #[inline(always)]
    pub fn with(self, node: Node) -> Self {
        Self { node, ..self }
    }
}
