//! The cells of one map on which links to other maps may end, by block, so that a sweep finds them with one look-up.

use glam::IVec2;
use rustc_hash::FxHashMap;

use super::openings::Openings;
use crate::grid::{CellIndex, CellSet, Id, block_corner};

/// The floors that a map lies between.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Storey {
    pub below: Option<Id>,
    pub above: Option<Id>,
    /// What has stacked them. It stands for the link that an agent takes between them.
    pub stack: Id,
}

/// It may list cells that have no link for some profile. All positions are lattice coordinates.
#[derive(Debug, Default)]
pub(super) struct LinkEnds {
    pub openings: Openings,
    pub storey: Storey,
    /// The ends of the links that the game has spawned.
    spawned: FxHashMap<IVec2, CellSet>,
    /// The ends of the links that openings make: for a profile that walks, and for a profile that flies.
    stacked: FxHashMap<IVec2, [CellSet; 2]>,
}

impl LinkEnds {
    /// Whether a route may leave the map or come to it.
    #[inline]
    pub fn is_linked(&self) -> bool {
        !self.spawned.is_empty() || self.is_stacked()
    }

    #[inline]
    pub fn is_stacked(&self) -> bool {
        self.storey.below.is_some() || self.storey.above.is_some()
    }

    #[inline]
    pub fn in_block(&self, corner: IVec2, is_flying: bool) -> CellSet {
        let stacked = self
            .stacked
            .get(&corner)
            .map(|it| it[usize::from(is_flying)]);
        stacked.unwrap_or_default() | self.spawned.get(&corner).copied().unwrap_or_default()
    }

    #[inline]
    pub fn has_spawned(&self, at: IVec2) -> bool {
        self.spawned
            .get(&block_corner(at))
            .is_some_and(|it| it.contains(CellIndex::at(at)))
    }

    #[inline]
    pub fn has_stacked(&self, at: IVec2, is_flying: bool) -> bool {
        let block = self.stacked.get(&block_corner(at));
        block.is_some_and(|it| it[usize::from(is_flying)].contains(CellIndex::at(at)))
    }

    /// The corners of the blocks that have any, sorted.
    pub fn corners(&self, is_flying: bool) -> Vec<IVec2> {
        let stacked = self
            .stacked
            .iter()
            .filter(|it| !it.1[usize::from(is_flying)].is_empty());
        let mut corners =
            Vec::from_iter(stacked.map(|it| *it.0).chain(self.spawned.keys().copied()));
        corners.sort_unstable_by_key(IVec2::to_array);
        corners.dedup();
        corners
    }

    /// Every cell, sorted by block.
    pub fn cells(&self, is_flying: bool) -> impl Iterator<Item = IVec2> {
        let cells = move |corner| {
            self.in_block(corner, is_flying)
                .map(move |it| corner + it.offset())
        };
        self.corners(is_flying).into_iter().flat_map(cells)
    }

    /// About how many cells it has.
    pub fn len(&self, is_flying: bool) -> usize {
        let stacked = self.stacked.values().map(|it| &it[usize::from(is_flying)]);
        stacked
            .chain(self.spawned.values())
            .map(|it| it.len() as usize)
            .sum()
    }

    pub fn set_spawned(&mut self, cells: impl Iterator<Item = IVec2>) {
        self.spawned.clear();
        cells.for_each(|at| {
            self.spawned
                .entry(block_corner(at))
                .or_default()
                .insert(CellIndex::at(at))
        });
    }

    pub fn clear_stacked(&mut self) {
        self.stacked.clear();
    }

    pub fn set_stacked(&mut self, corner: IVec2, cells: [CellSet; 2]) {
        if cells.iter().all(CellSet::is_empty) {
            self.stacked.remove(&corner);
        } else {
            self.stacked.insert(corner, cells);
        }
    }
}
