//! The tiles of a map that lead to the floor above or below.

use glam::IVec2;
use rustc_hash::FxHashMap;

use crate::grid::{CellIndex, CellSet, block_corner};

/// If the layers give a tile several kinds of opening, the greatest kind counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Opening {
    /// A flying profile can move between this tile and the tile below.
    Air,
    /// The tile is joined to the tiles beside it on the floor above.
    Ramp,
    /// The tile is joined to the stairs straight above and below it.
    Stairs,
}

impl Opening {
    const ALL: [Self; 3] = [Self::Air, Self::Ramp, Self::Stairs];
}

/// All positions are lattice coordinates.
#[derive(Debug, Default)]
pub(super) struct Openings {
    /// By the corner of a block, and then by kind.
    blocks: FxHashMap<IVec2, [CellSet; 3]>,
    /// The tiles that have ceased to be an opening of some kind or, with `true`, have become one.
    pub changes: Vec<(IVec2, Opening, bool)>,
}

impl Openings {
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.blocks.is_empty()
    }

    #[inline]
    pub fn in_block(&self, corner: IVec2, kind: Opening) -> CellSet {
        self.blocks
            .get(&corner)
            .map_or_else(CellSet::default, |it| it[kind as usize])
    }

    #[inline]
    pub fn get(&self, at: IVec2) -> Option<Opening> {
        let block = self.blocks.get(&block_corner(at))?;
        Opening::ALL
            .into_iter()
            .find(|&kind| block[kind as usize].contains(CellIndex::at(at)))
    }

    /// The corners of the blocks that have openings, in no particular order.
    pub fn corners(&self) -> impl Iterator<Item = IVec2> {
        self.blocks.keys().copied()
    }

    pub fn set(&mut self, at: IVec2, new: Option<Opening>) {
        let old = self.get(at);
        if old == new {
            return;
        }
        let block = self.blocks.entry(block_corner(at)).or_default();
        if let Some(old) = old {
            block[old as usize].remove(CellIndex::at(at));
            self.changes.push((at, old, false));
        }
        if let Some(new) = new {
            block[new as usize].insert(CellIndex::at(at));
            self.changes.push((at, new, true));
        }
        if block.iter().all(CellSet::is_empty) {
            self.blocks.remove(&block_corner(at));
        }
    }
}
