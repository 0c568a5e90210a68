//! The reservation table: who has each tile.

use std::num::NonZeroU32;
use std::ops::{Index, IndexMut};

use prefetch_index::prefetch_index;
use slab::Slab;
use smallvec::SmallVec;

use super::MemberId;
use crate::grid::{Dir, Edge, Footprint, Grid, Node, Shape};

pub(super) type Cells = SmallVec<[Node; 4]>;

/// An optional member id in four bytes. All zeros means no member.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Occupant(u32);

impl Occupant {
    #[inline]
    pub fn get(self) -> Option<MemberId> {
        self.0.checked_sub(1).map(MemberId)
    }

    #[inline]
    pub fn set(&mut self, id: MemberId) {
        self.0 = id.0 + 1;
    }

    /// Empties the slot if it holds this member.
    #[inline]
    pub fn clear(&mut self, id: MemberId) {
        if self.get() == Some(id) {
            self.0 = 0;
        }
    }

    /// The member in the slot, unless that member is `id`.
    #[inline]
    pub fn other_than(self, id: MemberId) -> Option<MemberId> {
        self.get().filter(|&other| other != id)
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Reservation {
    /// The member that stands on the tile, or is stepping onto it.
    pub holder: Occupant,
    /// The member that is stepping off the tile. The holder may follow it, but no faster.
    pub leaver: Occupant,
    /// The member that will stand on the tile once every booked step has been taken.
    pub planned: Occupant,
    /// The member that rests on the tile, or is on its way to rest there.
    pub owner: Occupant,
    /// The member that has been sent to the tile. If several have, this is the first.
    pub bound: Occupant,
    /// Which queue holds the steps that are booked onto it.
    pub queue: Option<NonZeroU32>,
    /// By direction: how many members will soon step onto it.
    pub flows: [u16; 8],
    /// How many whole routes lead over the tile, and the sum of their headings there.
    pub routes: u16,
    pub drift: [i16; 2],
    /// How many moves of the push under way need it.
    pub wanted: u16,
}

impl Reservation {
    /// How many members will soon step onto it.
    #[inline]
    pub fn load(&self) -> u16 {
        self.flows
            .iter()
            .fold(0, |sum, &flow| sum.wrapping_add(flow))
    }

    pub fn is_free(&self) -> bool {
        [self.holder, self.leaver] == [Occupant::default(); 2]
    }
}

#[derive(Debug)]
pub(super) struct Reservations(Vec<Reservation>);

impl Reservations {
    pub fn new(shape: &Shape) -> Self {
        Self(vec![Reservation::default(); shape.len()])
    }

    pub fn grow(&mut self, shape: &Shape) {
        self.0.resize(shape.len(), Reservation::default());
    }

    #[inline]
    pub fn prefetch(&self, node: Node) {
        prefetch_index(&self.0, node as usize);
    }
}

impl Index<Node> for Reservations {
    type Output = Reservation;
    #[inline]
    fn index(&self, node: Node) -> &Reservation {
        &self.0[node as usize]
    }
}

impl IndexMut<Node> for Reservations {
    #[inline]
    fn index_mut(&mut self, node: Node) -> &mut Reservation {
        &mut self.0[node as usize]
    }
}

/// The cells that a footprint covers when it is placed on `node`.
#[inline]
pub(super) fn covered(shape: &Shape, footprint: Footprint, node: Node) -> Cells {
    match footprint {
        Footprint::ONE => Cells::from_buf_and_len([node; 4], 1),
        wide => (wide.tiles(shape, shape.pos(node)))
            .map(|tile| shape.node_inside(tile))
            .collect(),
    }
}

/// The cells that a footprint needs for a move, besides those that it starts on.
#[inline]
pub(super) fn swept(grid: &Grid, footprint: Footprint, edge: Edge) -> Cells {
    let shape = grid.shape();
    let mut cells = covered(shape, footprint, edge.to);
    if footprint != Footprint::ONE {
        let flanks = flanks(shape, edge.from, edge.dir).into_iter().flatten();
        for flank in flanks.filter(|&flank| grid.cell(flank).is_inside()) {
            cells.extend(covered(shape, footprint, flank));
        }
        let own = covered(shape, footprint, edge.from);
        cells.retain(|cell| !own.contains(cell));
        cells.sort_unstable();
        cells.dedup();
    }
    cells
}

/// The two cells beside a diagonal step.
#[inline]
pub(super) fn flanks(shape: &Shape, from: Node, dir: Option<Dir>) -> Option<[Node; 2]> {
    let dir = dir.filter(|&dir| !shape.layout().sides().contains(dir))?;
    Some([1, -1].map(|turn| shape.next(from, shape.layout().turn(dir, turn))))
}

/// For each tile that has any, the bookings that enter it, oldest first.
#[derive(Debug, Default)]
pub(super) struct Queues {
    pub lists: Slab<SmallVec<[(u64, MemberId); 2]>>,
    pub serial: u64,
}
