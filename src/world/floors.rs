//! The rule by which stacked floors are joined. Its links are computed on demand and never stored.
//!
//! Stairs join the stairs straight above and below them. A ramp joins the tiles that lie beside it on the floor above.
//! Open air joins the tile below it, for a flying profile only. Each of these links goes both ways, and costs what a
//! step onto its far tile does.
//!
//! A wide body needs stairs or open air at least as wide as itself. It can take a ramp if its whole leading edge is on ramps,
//! and it lands completely beyond them.

use glam::IVec2;
use smallvec::SmallVec;

use super::link_ends::{BlockEnds, Mobility, corners_between};
use super::openings::Opening;
use super::{Map, Maps};
use crate::grid::{BLOCK_SIDE, CellIndex, CellSet, Footprint, Id, block_corner};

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
    /// A neighbouring floor whose tiles are arranged differently is ignored, because no tile of it lies straight above or
    /// below.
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

    /// The lattice offsets of the tiles that share a side with a tile.
    fn sides(self) -> impl Iterator<Item = IVec2> {
        let layout = self.own.spec.shape.layout();
        layout
            .sides()
            .into_iter()
            .map(move |side| layout.delta(side))
    }

    /// The tiles of other floors that the rule joins to a tile, whether or not those are open.
    #[inline]
    pub fn partners(
        self,
        at: IVec2,
        Mobility {
            is_flying,
            footprint,
        }: Mobility,
    ) -> SmallVec<[Spot; 4]> {
        let (covered, span) = (
            footprint.offsets(self.own.spec.shape.layout()),
            footprint.span() as i32,
        );
        let is_shaft = |lower: &Map, upper: &Map| {
            covered
                .clone()
                .all(|by| match upper.ends.openings.get(at + by) {
                    Some(Opening::Stairs) => {
                        lower.ends.openings.get(at + by) == Some(Opening::Stairs)
                    }
                    opening => is_flying && opening == Some(Opening::Air),
                })
        };
        let is_ramp = |lower: &Map, foot: IVec2, side: IVec2| {
            let is_on_ramp = |by| lower.ends.openings.get(foot + by) == Some(Opening::Ramp);
            covered
                .clone()
                .all(|by| is_on_ramp(by) || covered.clone().any(|it| it == by + side))
        };
        let mut partners = SmallVec::new();
        if let Some(above) = self.above {
            partners.extend(is_shaft(self.own, above).then_some((above.id, at)));
            if self.own.ends.has_ramps() {
                let ways_up = self.sides().filter(|&side| is_ramp(self.own, at, side));
                partners.extend(ways_up.map(|side| (above.id, at + side * span)));
            }
        }
        if let Some(below) = self.below {
            partners.extend(is_shaft(below, self.own).then_some((below.id, at)));
            if self.own.ends.has_ramps() {
                let ways_up = self
                    .sides()
                    .filter(|&side| is_ramp(below, at - side * span, side));
                partners.extend(ways_up.map(|side| (below.id, at - side * span)));
            }
        }
        partners
    }

    /// The ends of every link that an opening of this kind on `tile` can be part of, for a body with this footprint.
    pub fn ends_of(self, tile: IVec2, kind: Opening, footprint: Footprint) -> SmallVec<[Spot; 8]> {
        let mut ends = SmallVec::new();
        for at in footprint
            .offsets(self.own.spec.shape.layout())
            .map(|by| tile - by)
        {
            let [below, above] = [self.below, self.above].map(|map| Some((map?.id, at)));
            ends.push((self.own.id, at));
            match (kind, above) {
                (Opening::Air, _) => ends.extend(below),
                (Opening::Stairs, _) => ends.extend(below.into_iter().chain(above)),
                (Opening::Ramp, Some((map, _))) => ends.extend(
                    self.sides()
                        .map(|side| (map, at + side * footprint.span() as i32)),
                ),
                (Opening::Ramp, None) => {}
            }
        }
        ends
    }

    /// The cells of a block that have [partners](Self::partners) for a body of one tile.
    pub fn link_ends(self, corner: IVec2) -> BlockEnds {
        let cells = |map: Option<&Map>, kind| {
            map.map_or_else(CellSet::default, |it| {
                it.ends.openings.in_block(corner, kind)
            })
        };
        let own_if = |other: Option<&Map>, kind| cells(other.and(Some(self.own)), kind);
        let stairs = cells(Some(self.own), Opening::Stairs)
            & (cells(self.below, Opening::Stairs) | cells(self.above, Opening::Stairs));
        let mut ramps = own_if(self.above, Opening::Ramp);
        for (below, near) in self
            .below
            .into_iter()
            .flat_map(|map| blocks_round(corner).map(move |it| (map, it)))
        {
            let feet = below.ends.openings.in_block(near, Opening::Ramp);
            let tops = feet.flat_map(|it| self.sides().map(move |side| near + it.offset() + side));
            tops.filter(|&it| block_corner(it) == corner)
                .for_each(|it| ramps.insert(CellIndex::at(it)));
        }
        BlockEnds {
            walked: stairs | ramps,
            flown: stairs
                | ramps
                | own_if(self.below, Opening::Air)
                | cells(self.above, Opening::Air),
            ramps,
        }
    }

    /// The corners of the blocks that may have link ends, in no particular order and possibly with duplicates.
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
    corners_between(corner - 1, corner + BLOCK_SIDE as i32)
}
