//! What a search over an index is given.

use super::Index;
use crate::grid::{Grid, Node};
use crate::search::Filter;
use crate::search::distance_table::DistanceTable;
use crate::search::frontier::RadixHeap;
use crate::search::landmarks::Landmarks;

/// What an indexed search reads.
#[derive(Clone, Copy)]
pub(crate) struct IndexedMap<'a> {
    pub grid: &'a Grid,
    pub index: &'a Index,
    pub landmarks: &'a Landmarks,
}

/// The memory that a search over long moves borrows from the plain search.
pub(crate) struct Scratch<'a> {
    pub distances: &'a mut DistanceTable,
    pub heap: &'a mut RadixHeap,
    pub filter: &'a Filter,
    pub hit_limit: &'a mut bool,
}

/// A query, as the search is to run it.
#[derive(Clone, Copy)]
pub(crate) struct IndexedQuery<'a> {
    pub start: Node,
    pub goals: &'a [Node],
    /// The landmarks to use.
    pub lane_mask: u32,
    /// Whether `start` is the query's goal, so that edges are followed against their direction.
    pub is_backwards: bool,
}
