//! The cells of one map on which links to other maps may end, by block, so that a sweep finds them with one look-up.

use glam::{IVec2, ivec2};
use rustc_hash::FxHashMap;

use super::openings::Openings;
use crate::grid::{BLOCK_SIDE, CellIndex, CellSet, Footprint, Id, block_corner};

/// The floors that a map lies between.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Storey {
    pub below: Option<Id>,
    pub above: Option<Id>,
    /// The entity that stacks the floors. It stands for the link that an agent takes between them.
    pub stack: Id,
}

/// What decides which openings a profile can use.
#[derive(Clone, Copy, Debug)]
pub(super) struct Mobility {
    pub is_flying: bool,
    pub footprint: Footprint,
}

/// The ends of the links that openings make in one block, for a body of one tile.
#[derive(Clone, Copy, Debug)]
pub(super) struct BlockEnds {
    pub walked: CellSet,
    pub flown: CellSet,
    /// The ends that are the feet or the tops of ramps.
    pub ramps: CellSet,
}

impl BlockEnds {
    #[inline]
    fn of(&self, mobility: Mobility) -> CellSet {
        if mobility.is_flying {
            self.flown
        } else {
            self.walked
        }
    }
}

/// The cells of a map on which links may end. Some of them may have no link for a given profile. All positions are lattice
/// coordinates.
#[derive(Debug, Default)]
pub(super) struct LinkEnds {
    pub openings: Openings,
    pub storey: Storey,
    /// The ends of the links that the game has spawned.
    spawned: FxHashMap<IVec2, CellSet>,
    stacked: FxHashMap<IVec2, BlockEnds>,
    /// How many blocks in `stacked` have an end of a ramp.
    with_ramps: usize,
}

impl LinkEnds {
    /// Whether a route can leave or enter the map.
    #[inline]
    pub fn is_linked(&self) -> bool {
        !self.spawned.is_empty() || self.is_stacked()
    }

    #[inline]
    pub fn is_stacked(&self) -> bool {
        self.storey.below.is_some() || self.storey.above.is_some()
    }

    #[inline]
    pub fn has_ramps(&self) -> bool {
        self.with_ramps > 0
    }

    /// Whether this body may take a ramp from a cell that is not a link end for a one-tile body.
    #[inline]
    fn has_more_for(&self, mobility: Mobility) -> bool {
        self.has_ramps() && mobility.footprint != Footprint::ONE
    }

    #[inline]
    pub fn in_block(&self, corner: IVec2, mobility: Mobility) -> CellSet {
        let stacked = self.stacked.get(&corner).map(|it| it.of(mobility));
        let cells =
            stacked.unwrap_or_default() | self.spawned.get(&corner).copied().unwrap_or_default();
        if self.has_more_for(mobility) {
            cells | self.covering_ramps(corner, mobility.footprint)
        } else {
            cells
        }
    }

    /// The cells of a block on which a body may cover an end of a ramp.
    fn covering_ramps(&self, corner: IVec2, footprint: Footprint) -> CellSet {
        let ([least, most], last) = (footprint.bounds(), corner + (BLOCK_SIDE as i32 - 1));
        let mut cells = CellSet::default();
        for near in corners_between(corner + least, last + most) {
            for end in self
                .stacked
                .get(&near)
                .into_iter()
                .flat_map(|it| it.ramps)
                .map(|it| near + it.offset())
            {
                let (low, high) = ((end - most).max(corner), (end - least).min(last));
                for y in low.y..=high.y {
                    (low.x..=high.x).for_each(|x| cells.insert(CellIndex::at(ivec2(x, y))));
                }
            }
        }
        cells
    }

    #[inline]
    pub fn has_spawned(&self, at: IVec2) -> bool {
        self.spawned
            .get(&block_corner(at))
            .is_some_and(|it| it.contains(CellIndex::at(at)))
    }

    /// False if openings give a cell no link.
    #[inline]
    pub fn may_have_stacked(&self, at: IVec2, mobility: Mobility) -> bool {
        let block = self.stacked.get(&block_corner(at));
        self.has_more_for(mobility)
            || block.is_some_and(|it| it.of(mobility).contains(CellIndex::at(at)))
    }

    /// The corners of the blocks that may have link ends, sorted.
    pub fn corners(&self, mobility: Mobility) -> Vec<IVec2> {
        let (mut corners, [least, most]) = (
            Vec::from_iter(self.spawned.keys().copied()),
            mobility.footprint.bounds(),
        );
        for (&corner, ends) in self
            .stacked
            .iter()
            .filter(|it| !it.1.of(mobility).is_empty())
        {
            if ends.ramps.is_empty() {
                corners.push(corner);
            } else {
                corners.extend(corners_between(
                    corner - most,
                    corner + (BLOCK_SIDE as i32 - 1) - least,
                ));
            }
        }
        corners.sort_unstable_by_key(IVec2::to_array);
        corners.dedup();
        corners
    }

    /// Every cell, sorted by block.
    pub fn cells(&self, mobility: Mobility) -> impl Iterator<Item = IVec2> {
        let cells = move |corner| {
            self.in_block(corner, mobility)
                .map(move |it| corner + it.offset())
        };
        self.corners(mobility).into_iter().flat_map(cells)
    }

    /// The approximate number of link ends.
    pub fn len(&self, mobility: Mobility) -> usize {
        let stacked = self.stacked.values().map(|it| it.of(mobility));
        stacked
            .chain(self.spawned.values().copied())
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
        self.with_ramps = 0;
    }

    pub fn set_stacked(&mut self, corner: IVec2, ends: BlockEnds) {
        let old = if ends.flown.is_empty() {
            self.stacked.remove(&corner)
        } else {
            self.stacked.insert(corner, ends)
        };
        self.with_ramps += usize::from(!ends.ramps.is_empty());
        self.with_ramps -= usize::from(old.is_some_and(|it| !it.ramps.is_empty()));
    }
}

/// The corners of the blocks that hold the rectangle between two cells.
pub(super) fn corners_between(low: IVec2, high: IVec2) -> impl Iterator<Item = IVec2> {
    let low = block_corner(low);
    let row = move |y| {
        (low.x..=high.x)
            .step_by(BLOCK_SIDE)
            .map(move |x| ivec2(x, y))
    };
    (low.y..=high.y).step_by(BLOCK_SIDE).flat_map(row)
}
