//! The one rule by which stacked floors are joined. The links that it makes are never stored.
//!
//! Stairs join the stairs straight above and below them. A ramp joins the tiles that lie beside it on the floor above.
//! Open air joins the tile below it, for a flying profile only. Each of these links goes both ways, and costs what a
//! step onto its far tile does.

use glam::{IVec2, ivec2};
use smallvec::SmallVec;

use super::openings::Opening;
use super::{Map, Maps};
use crate::grid::{BLOCK_SIDE, CellIndex, CellSet, Id, block_corner};

/// A map and the lattice coordinates of a tile.
pub(super) type Spot = (Id, IVec2);

/// A map with the floors that it lies between.
#[derive(Clone, Copy)]
pub(super) struct Floor<'a> {
    own: &'a Map,
    below: Option<&'a Map>,
    above: Option<&'a Map>,
}

impl<'a> Floor<'a> {
    /// Floors whose tiles are arranged differently have no tile above another.
    #[inline]
    pub fn new(maps: &'a Maps, own: &'a Map) -> Self {
        let find = |id: Option<Id>| {
            maps.get(&id?)?
                .as_ref()
                .ok()
                .filter(|it| it.is_aligned_with(own))
        };
        Self {
            own,
            below: find(own.ends.storey.below),
            above: find(own.ends.storey.above),
        }
    }

    fn beside(self, at: IVec2) -> impl Iterator<Item = IVec2> {
        let layout = self.own.spec.shape.layout();
        layout
            .sides()
            .into_iter()
            .map(move |side| at + layout.delta(side))
    }

    /// The tiles of other floors that the rule joins to a tile, whether or not those are open.
    #[inline]
    pub fn partners(self, at: IVec2, is_flying: bool) -> SmallVec<[Spot; 4]> {
        let (own, mut partners) = (self.own.ends.openings.get(at), SmallVec::new());
        let are_joined = |lower, upper| {
            (lower == Some(Opening::Stairs) && upper == lower)
                || (is_flying && upper == Some(Opening::Air))
        };
        if let Some(above) = self.above {
            if are_joined(own, above.ends.openings.get(at)) {
                partners.push((above.id, at));
            }
            if own == Some(Opening::Ramp) {
                partners.extend(self.beside(at).map(|it| (above.id, it)));
            }
        }
        if let Some(below) = self.below {
            if are_joined(below.ends.openings.get(at), own) {
                partners.push((below.id, at));
            }
            let ramps = self
                .beside(at)
                .filter(|&it| below.ends.openings.get(it) == Some(Opening::Ramp));
            partners.extend(ramps.map(|it| (below.id, it)));
        }
        partners
    }

    /// The ends of all the links that an opening of this kind can make on a tile.
    pub fn ends_of(self, at: IVec2, kind: Opening) -> SmallVec<[Spot; 8]> {
        let (below, above) = (
            self.below.map(|it| (it.id, at)),
            self.above.map(|it| (it.id, at)),
        );
        let mut ends = SmallVec::from_iter([(self.own.id, at)]);
        match kind {
            Opening::Air => ends.extend(below),
            Opening::Stairs => ends.extend(below.into_iter().chain(above)),
            Opening::Ramp => ends.extend(
                above
                    .into_iter()
                    .flat_map(|(map, _)| self.beside(at).map(move |it| (map, it))),
            ),
        }
        ends
    }

    /// The cells of a block that have [partners](Self::partners): for a profile that walks, and for a profile that flies.
    pub fn link_ends(self, corner: IVec2) -> [CellSet; 2] {
        let cells = |map: Option<&Map>, kind| {
            map.map_or_else(CellSet::default, |it| {
                it.ends.openings.in_block(corner, kind)
            })
        };
        let own_if = |other: Option<&Map>, kind| cells(other.and(Some(self.own)), kind);
        let stairs = cells(Some(self.own), Opening::Stairs)
            & (cells(self.below, Opening::Stairs) | cells(self.above, Opening::Stairs));
        let mut walked = stairs | own_if(self.above, Opening::Ramp);
        for (below, near) in self
            .below
            .into_iter()
            .flat_map(|map| blocks_round(corner).map(move |it| (map, it)))
        {
            let ramps = below.ends.openings.in_block(near, Opening::Ramp);
            let tops = ramps.flat_map(|it| self.beside(near + it.offset()));
            tops.filter(|&it| block_corner(it) == corner)
                .for_each(|it| walked.insert(CellIndex::at(it)));
        }
        [
            walked,
            walked | own_if(self.below, Opening::Air) | cells(self.above, Opening::Air),
        ]
    }

    /// The corners of the blocks that may have link ends, in no set order and with some twice.
    pub fn corners(self) -> impl Iterator<Item = IVec2> {
        let corners =
            |map: Option<&'a Map>| map.into_iter().flat_map(|it| it.ends.openings.corners());
        corners(Some(self.own))
            .chain(corners(self.above))
            .chain(corners(self.below).flat_map(blocks_round))
    }
}

/// The corners of a block and of the eight round it.
fn blocks_round(corner: IVec2) -> impl Iterator<Item = IVec2> {
    (0..9).map(move |nth| corner + (ivec2(nth % 3, nth / 3) - 1) * BLOCK_SIDE as i32)
}
