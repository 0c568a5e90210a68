//! Steps that have been agreed on and have yet to start: an action dependency graph (Hönig, Kiesel,
//! Tinka, Durham and Ayanian, 2019).
//!
//! A step is booked only if it leads onto tiles that are free in the plan. The plan is the state after every earlier booking
//! has been carried out. Each tile admits its bookings in the order in which they were made. So the oldest booking waits only
//! for steps that have already started, and every booked step is taken, whatever the members' speeds. A booking is cancelled if
//! it relies on a member that stops, or on a step that a map edit removes.

use smallvec::SmallVec;

use super::MemberId;
use super::floor::Floor;
use super::member::Booking;
use crate::grid::Node;

impl Floor {
    fn queue(&self, node: Node) -> &[(u64, MemberId)] {
        let key = self.reservations[node].queue;
        key.map_or(&[], |key| &self.queues.lists[key.get() as usize - 1])
    }

    /// The member whose booking is the next to enter a tile.
    #[inline]
    pub(super) fn next_in_line(&self, node: Node) -> Option<MemberId> {
        self.queue(node).first().map(|&(_, id)| id)
    }

    /// Takes a booking out of its tiles' queues.
    pub(super) fn dequeue(&mut self, booking: &Booking) {
        for &cell in &booking.cells {
            let queue = &mut self.reservations[cell].queue;
            let Some(key) = queue.map(|key| key.get() as usize - 1) else {
                continue;
            };
            self.queues.lists[key].retain(|(serial, _)| *serial != booking.serial);
            if self.queues.lists[key].is_empty() {
                self.queues.lists.remove(key);
                *queue = None;
            }
        }
    }

    /// Cancels a member's bookings, and all that rely on them.
    pub(super) fn cancel_bookings(&mut self, id: MemberId) {
        if !self.members[id].bookings.is_empty() {
            self.cancel(vec![(0, id)]);
        }
    }

    /// Cancels the bookings onto some cells, and all that rely on them.
    pub(super) fn cancel_bookings_onto(&mut self, cells: &[Node]) {
        let queued = cells.iter().flat_map(|&cell| self.queue(cell));
        self.cancel(queued.copied().collect());
    }

    /// Each entry of `doomed` is a serial number and a member. That member's bookings from that serial onwards are cancelled.
    fn cancel(&mut self, mut doomed: Vec<(u64, MemberId)>) {
        let mut undone = Vec::new();
        while let Some((first, id)) = doomed.pop() {
            while (self.members[id].bookings.last()).is_some_and(|last| last.serial >= first)
                && let Some(booking) = self.members[id].bookings.pop()
            {
                self.dequeue(&booking);
                for cell in self.covered(id, booking.edge.from) {
                    let later = self.queue(cell).iter();
                    doomed.extend(later.filter(|&&(serial, _)| serial > booking.serial));
                }
                // The booking behind the cancelled one may now be first in its queue.
                let next = booking.cells.iter().map(|&cell| self.next_in_line(cell));
                let next = SmallVec::<[_; 4]>::from_iter(next.flatten());
                self.agenda.startable.extend(next);
                undone.push((booking.serial, id, booking.edge.from));
            }
        }
        undone.sort_unstable();
        for &(_, id, from) in undone.iter().rev() {
            self.plan_at(id, from);
        }
        for &(_, id, _) in &undone {
            self.members[id].course.is_lost = true;
            self.wake(id);
        }
    }
}
