//! The state that all parts of a crowd share: the members, the tile reservations, and the agenda of members to update.

use std::collections::VecDeque;

use super::member::Members;
use super::reservations::{Cells, Queues, Reservations, covered, flanks};
use super::{MemberId, Pace};
use crate::grid::{Edge, Grid, Node, Shape};
use crate::world::LEAST_ALLOWANCE;

/// In steps' time: how often a member that is held up tries again. Trying more often changes nothing, since a step takes
/// longer.
pub(super) const RETRY: f64 = 0.5;

/// In milliseconds: what a turn adds to the crowd's age. It is one step at a common walking pace.
pub(super) const TURN: u64 = 250;

#[derive(Debug, Default)]
pub(super) struct Clock {
    /// In seconds: the end and the start of this frame, and the earliest that a step may start.
    pub now: f64,
    pub frame_start: f64,
    pub earliest_start: f64,
    /// In milliseconds: how long the crowd has been moving. Priorities count from this.
    pub age: u64,
    pub pace: Pace,
    /// Whether a member may begin a step only while it has some allowance.
    pub is_rationed: bool,
}

/// The members that need an update, listed by reason.
#[derive(Debug, Default)]
pub(super) struct Agenda {
    /// For each member: the time at which its step ends, or at which it should stop waiting and try again.
    pub alarms: Vec<f64>,
    /// Members whose alarms are due.
    pub overdue: Vec<MemberId>,
    /// Members that must choose a step.
    pub woken: Vec<MemberId>,
    /// Members that may be able to start a booked step.
    pub startable: VecDeque<MemberId>,
    /// Members with changes that their agents have not read yet.
    pub changed: Vec<MemberId>,
    /// Members whose booked steps wait for a door. They try again on the next frame.
    pub at_barriers: Vec<MemberId>,
    /// Members whose steps must be timed again before the clock advances.
    pub retimed: Vec<MemberId>,
}

#[derive(Debug)]
pub(super) struct Floor {
    pub shape: Shape,
    pub reservations: Reservations,
    pub queues: Queues,
    pub members: Members,
    /// Counts the states of the plan that pushes have tried.
    pub plans: u64,
    pub clock: Clock,
    pub agenda: Agenda,
}

impl Floor {
    /// The steps from a tile that a member is allowed to take and that can be walked in both directions.
    pub(super) fn side_steps(
        &self,
        grid: &Grid,
        id: MemberId,
        from: Node,
    ) -> impl Iterator<Item = Edge> {
        let terms = &self.members[id].order.terms;
        grid.edges_from(from).filter(move |edge| {
            let back = edge.dir.map(|dir| grid.layout().opposite(dir));
            back.is_some_and(|back| grid.cell(edge.to).exits.contains(back))
                && (terms.is_empty() || !terms.block(self.shape.pos(edge.to)))
        })
    }

    /// Marks the tiles of a member's goal as its destination. With `is_bound` false, removes the marks.
    pub(super) fn mark_goal(&mut self, id: MemberId, is_bound: bool) {
        for cell in self.covered(id, self.members[id].order.goal) {
            let bound = &mut self.reservations[cell].bound;
            match is_bound {
                true if bound.get().is_none() => bound.set(id),
                true => {}
                false => bound.clear(id),
            }
        }
    }

    /// The member that `id` has found no way past, if that member is still on the same tile.
    pub(super) fn barred_by(&self, id: MemberId) -> Option<MemberId> {
        let (other, node) = self.members[id].contention.barred_by?;
        (self.members.get(other)?.planned_at == node).then_some(other)
    }

    /// The cells that a member would cover if it were placed on `node`.
    #[inline]
    pub(super) fn covered(&self, id: MemberId, node: Node) -> Cells {
        covered(&self.shape, self.members[id].footprint, node)
    }

    /// The other member, if any, that must move before `id` can plan to be on a tile.
    #[inline]
    pub(super) fn occupant(&self, node: Node, id: MemberId) -> Option<MemberId> {
        let there = &self.reservations[node];
        there.planned.other_than(id).or_else(|| {
            let passing = [there.holder, there.leaver].map(|it| it.other_than(id));
            (passing.into_iter().flatten()).find(|&other| self.members[other].is_stuck())
        })
    }

    /// Moves a member in the plan only. Its real position does not change.
    #[inline]
    pub(super) fn plan_at(&mut self, id: MemberId, node: Node) {
        for cell in self.covered(id, self.members[id].planned_at) {
            self.reservations[cell].planned.clear(id);
        }
        for cell in self.covered(id, node) {
            self.reservations[cell].planned.set(id);
        }
        self.members[id].planned_at = node;
        self.plans += 1;
    }

    #[inline]
    pub(super) fn hold(&mut self, id: MemberId, nodes: &[Node]) {
        for &node in nodes {
            self.reservations[node].holder.set(id);
            self.members[id].held.push(node);
        }
    }

    /// Gives up every cell that a member holds or is leaving.
    #[inline]
    pub(super) fn release(&mut self, id: MemberId) {
        let member = &mut self.members[id];
        for &node in &member.held {
            self.reservations[node].holder.clear(id);
        }
        member.held.clear();
        for &node in &member.leaving {
            self.reservations[node].leaver.clear(id);
        }
        member.leaving.clear();
    }

    /// Whether a member that is looking for a place must go round the occupant of a tile.
    pub(super) fn is_wall_to(&self, id: MemberId, cell: Node) -> bool {
        self.occupant(cell, id).is_some_and(|other| {
            let other = &self.members[other];
            other.is_fixed() || self.members[id].keeps_off(other, &self.shape)
        })
    }

    pub(super) fn owner_at(&self, id: MemberId, node: Node) -> Option<MemberId> {
        (self.covered(id, node).into_iter())
            .find_map(|node| self.reservations[node].owner.other_than(id))
    }

    /// Makes a member the owner of the cells at the end of its path, except cells that already have an owner.
    pub(super) fn claim(&mut self, id: MemberId) {
        let end = self.members[id].path.end();
        for cell in self.covered(id, end) {
            let owner = &mut self.reservations[cell].owner;
            if owner.get().is_none() {
                owner.set(id);
            }
        }
        self.members[id].place.claim = Some(end);
    }

    /// How many steps a member could have taken since the crowd's age was `age`.
    pub(super) fn steps_since(&self, id: MemberId, age: u64) -> f32 {
        match self.clock.pace {
            Pace::Free => (self.clock.age - age) as f32 / 1000.0 * self.members[id].motion.speed,
            _ => (self.clock.age - age) as f32 / TURN as f32,
        }
    }

    /// Sets the alarm of a member that has something to wait for, unless the alarm is already set.
    pub(super) fn wait_a_while(&mut self, id: MemberId) {
        let member = &self.members[id];
        let is_waiting = member.motion.transit.is_some() || !member.is_settled();
        if is_waiting
            && member.motion.speed > 0.0
            && self.agenda.alarms[id.index()] == f64::INFINITY
        {
            // The time is counted from the middle of the frame, so that it comes out right on average.
            let from = self.clock.now.midpoint(self.clock.frame_start);
            let time = from + RETRY / f64::from(member.motion.speed);
            self.set_alarm(id, time.max(self.clock.now.next_up()));
        }
    }

    #[inline]
    pub(super) fn set_alarm(&mut self, id: MemberId, time: f64) {
        self.agenda.alarms[id.index()] = time;
        if time <= self.clock.now {
            self.agenda.overdue.push(id);
        }
    }

    /// Lets a member choose in the next round.
    #[inline]
    pub(super) fn wake(&mut self, id: MemberId) {
        if let Some(member) = self.members.0.get_mut(id.index())
            && !std::mem::replace(&mut member.news.is_woken, true)
        {
            self.agenda.woken.push(id);
        }
    }

    #[inline]
    pub(super) fn wake_waiters(&mut self, id: MemberId) {
        while let Some(waiter) = self.members[id].contention.waiters.pop() {
            self.wake(waiter);
        }
    }

    /// Lists a member whose motion, path or state has changed since it was last read.
    #[inline]
    pub(super) fn note_change(&mut self, id: MemberId) {
        if !std::mem::replace(&mut self.members[id].news.is_changed, true) {
            self.agenda.changed.push(id);
        }
    }

    #[inline]
    pub(super) fn has_allowance(&self, id: MemberId) -> bool {
        !self.clock.is_rationed || self.members[id].motion.allowance >= LEAST_ALLOWANCE
    }

    /// The member that is stepping across a diagonal.
    #[inline]
    pub(super) fn crosser(&self, edge: Edge) -> Option<MemberId> {
        let [a, b] = flanks(&self.shape, edge.from, edge.dir)?;
        [(a, b), (b, a)].into_iter().find_map(|(from, to)| {
            let there = &self.reservations[from];
            let takes_it = |&other: &MemberId| {
                let transit = self.members[other].motion.transit.as_ref();
                transit.is_some_and(|it| (it.stride.from, it.stride.to) == (from, to))
            };
            // A member that is going back holds the tile that it was leaving.
            [there.leaver.get(), there.holder.get()]
                .into_iter()
                .flatten()
                .find(takes_it)
        })
    }
}
