//! The reservation table: who has each tile.

use std::ops::{Index, IndexMut};

use smallvec::SmallVec;

use super::{Crowd, MemberId};
use crate::grid::{Footprint, Node, Shape};

/// A member or nobody, in four bytes that start as zeros.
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

    /// Empties it if it has this member.
    #[inline]
    pub fn clear(&mut self, id: MemberId) {
        if self.get() == Some(id) {
            self.0 = 0;
        }
    }

    /// Whoever it has, unless that is this member.
    #[inline]
    pub fn other_than(self, id: MemberId) -> Option<MemberId> {
        self.get().filter(|&other| other != id)
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Reservation {
    /// Stands on it, or is stepping onto it.
    pub holder: Occupant,
    /// Is stepping off it. The holder may follow, but no faster.
    pub leaver: Occupant,
    /// Has chosen it in the round under way.
    pub booker: Occupant,
    /// Rests on it, or is on its way to rest there.
    pub owner: Occupant,
}

impl Reservation {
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

impl Crowd {
    /// The cells that a member would cover if it were placed on `node`.
    pub(super) fn covered(&self, id: MemberId, node: Node) -> SmallVec<[Node; 4]> {
        match self.members[id].footprint {
            Footprint::ONE => smallvec::smallvec![node],
            wide => (wide.tiles(&self.shape, self.shape.pos(node)))
                .map(|tile| self.shape.node_inside(tile))
                .collect(),
        }
    }

    pub(super) fn hold(&mut self, id: MemberId, nodes: impl IntoIterator<Item = Node>) {
        for node in nodes {
            self.reservations[node].holder.set(id);
            self.members[id].held.push(node);
        }
    }

    pub(super) fn hold_footprint(&mut self, id: MemberId) {
        self.hold(id, self.covered(id, self.members[id].path.at));
    }

    /// Gives up every cell that a member holds or is leaving.
    pub(super) fn release(&mut self, id: MemberId) {
        let member = &mut self.members[id];
        for node in member.held.drain(..) {
            self.reservations[node].holder.clear(id);
        }
        if let Some(transit) = member.transit {
            self.reservations[transit.stride.from].leaver.clear(id);
        }
    }
}
