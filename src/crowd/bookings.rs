//! Steps that have been agreed on and have yet to start: an action dependency graph (Hönig, Kiesel,
//! Tinka, Durham and Ayanian, 2019).
//!
//! A step is booked only if it leads onto free tiles in the plan, where every earlier booking counts
//! as taken. Each tile lets its bookings in in the order in which they were made. So the oldest
//! booking waits only for steps that are under way, and all are taken, whatever the speeds. Those
//! that rely on a member that stops, or on a step that an edit takes away, are cancelled.

use std::num::NonZeroU32;

use slab::Slab;
use smallvec::SmallVec;

use super::member::{Booking, Priority};
use super::reservations::swept;
use super::{Crowd, MemberId};
use crate::grid::{Edge, Grid, Node};

/// A member that leaves its path looks this many steps along it for a tile at which to rejoin.
const REJOIN: usize = 4;

/// For each tile that has any, the bookings that enter it, oldest first.
#[derive(Debug, Default)]
pub(super) struct Queues {
    lists: Slab<SmallVec<[(u64, MemberId); 2]>>,
    serial: u64,
}

impl Crowd {
    fn queue(&self, node: Node) -> &[(u64, MemberId)] {
        let key = self.reservations[node].queue;
        key.map_or(&[], |key| &self.queues.lists[key.get() as usize - 1])
    }

    /// The member whose booking is the next to enter a tile.
    #[inline]
    pub(super) fn next_in_line(&self, node: Node) -> Option<MemberId> {
        self.queue(node).first().map(|&(_, id)| id)
    }

    /// Books a move that has just been made in the plan, and leads the member's path over it.
    pub(super) fn book(&mut self, grid: &Grid, id: MemberId, edge: Edge, priority: Priority) {
        self.lead_path_over(grid, id, edge);
        let cells = swept(grid, self.members[id].footprint, edge);
        let Queues { lists, serial } = &mut self.queues;
        *serial += 1;
        for &cell in &cells {
            let key = self.reservations[cell].queue.get_or_insert_with(|| {
                NonZeroU32::MIN.saturating_add(lists.insert(SmallVec::new()) as u32)
            });
            lists[key.get() as usize - 1].push((*serial, id));
        }
        self.members[id].bookings.push(Booking {
            edge,
            cells,
            priority,
            serial: *serial,
        });
        self.wake_waiters(id);
    }

    fn lead_path_over(&mut self, grid: &Grid, id: MemberId, edge: Edge) {
        let member = &self.members[id];
        let (booked, path) = (member.bookings.len(), &member.path);
        if path.nth(booked) == Some(edge.to) {
            return;
        }
        let (replaced, onward) = if member.place.gathering.is_some() {
            // Any place is as good as the one that it leaves.
            (path.steps() - booked, self.way_on(id, edge.to))
        } else if let Some((first, steps)) = self.exchange(grid, id)
            && let Some(turn) = first.dir.filter(|_| first.to == edge.to)
        {
            let run = path.ahead().skip(booked).take(steps - 1);
            (
                steps,
                run.map(|node| grid.shape().neighbour(node, turn)).collect(),
            )
        } else {
            let is_step_away = |node| grid.edge(edge.to, node).is_some_and(|it| it.dir.is_some());
            let rejoins = (1..=REJOIN).rev().find_map(|replaced| {
                let node = path.node_after(booked + replaced)?;
                (node == edge.to || is_step_away(node)).then_some((replaced, node))
            });
            let (replaced, node) = rejoins.unwrap_or((0, edge.from));
            self.members[id].course.review_in = 0;
            self.members[id].course.is_lost = true;
            (replaced, Vec::from_iter((node != edge.to).then_some(node)))
        };
        let nodes = [&[edge.to], &onward[..]].concat();
        self.members[id]
            .path
            .replace(grid, booked, replaced, &nodes);
        self.note_new_path(id);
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

    /// `doomed` names members, each with the serial from which its bookings are to go.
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
                // Whoever is behind it in a queue may now be first.
                let next = booking.cells.iter().map(|&cell| self.next_in_line(cell));
                let next = SmallVec::<[_; 4]>::from_iter(next.flatten());
                self.startable.extend(next);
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

    /// Takes out of a member's path the steps by which it was to make way and come back.
    pub(super) fn drop_loop(&mut self, grid: &Grid, id: MemberId) {
        let member = &mut self.members[id];
        let (booked, at) = (member.bookings.len(), member.planned_at);
        let returns = member.path.ahead().skip(booked).take(4 * REJOIN);
        if let Some((nth, _)) = returns.enumerate().filter(|&(_, node)| node == at).last() {
            member.path.replace(grid, booked, nth + 1, &[]);
            self.note_new_path(id);
        }
    }
}
