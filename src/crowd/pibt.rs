//! Pushing, by PIBT: priority inheritance with backtracking (Okumura, Machida, Défago and Tamura,
//! 2019).
//!
//! A member that wants a tile on which another stands lends it its priority, and the other must find
//! a step in turn. If it cannot, whoever asked it tries another way. All this happens in the plan,
//! where a member in mid-step is already on its next tile, so priority passes through those too.

use smallvec::SmallVec;

use super::aside::Walk;
use super::member::Priority;
use super::reservations::swept;
use super::{Crowd, Maps, MemberId};
use crate::grid::Edge;

/// The longest chain of members asking each other to make way, and the most that one push asks.
const MAX_DEPTH: usize = 200;
const MAX_ASKED: u32 = 2000;

/// The most that one push asks once the pushes of a frame have used up their share. The oldest go first.
const MAX_ASKED_LATE: u32 = 16;

/// In steps' time: how long one in a formation looks for a way round those of it who have arrived, and
/// how long one that waits for a link is left in peace.
const SPARE_FOR: f32 = 4.0;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Outcome {
    Goes,
    /// It stays, but might not once someone else has moved.
    Later,
    Stays,
}

/// How far a push goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Force {
    /// Others only take the steps that they want to.
    Asks,
    /// They also step aside, unless they are only waiting their turn.
    Displaces,
    /// They step aside even then, and are asked even in mid-step.
    Insists,
}

/// One member's attempt to move, with all the moves of others that it needs.
#[derive(Debug)]
pub(super) struct Push {
    priority: Priority,
    force: Force,
    /// Those whom it does not ask to make way.
    pub exempt: SmallVec<[MemberId; 4]>,
    asked: u32,
    /// Made in the plan and not yet booked, in the order in which they can be taken.
    moves: SmallVec<[(MemberId, Edge); 4]>,
    /// Whether it has come to one who is waiting to enter a passage.
    is_in_line: bool,
    /// The first member that it found itself waiting for.
    pub awaited: Option<MemberId>,
}

impl Crowd {
    #[inline]
    pub(super) fn begin_push(&mut self, id: MemberId, force: Force) -> Push {
        self.plans += 1;
        Push {
            priority: self.members[id].priority(id),
            force,
            exempt: SmallVec::from_buf_and_len([id; 4], 1),
            asked: 0,
            moves: SmallVec::new(),
            is_in_line: false,
            awaited: None,
        }
    }

    /// Books the moves of a push.
    pub(super) fn commit(&mut self, maps: &Maps, push: Push) {
        for &(id, edge) in &push.moves {
            let grid = maps[self.members[id].profile].grid();
            self.book(grid, id, edge, push.priority);
            self.startable.push_back(id);
            self.wait_a_while(id);
        }
    }

    /// Undoes all but the first `kept` moves of a push.
    pub(super) fn roll_back(&mut self, push: &mut Push, kept: usize) {
        while push.moves.len() > kept
            && let Some((id, edge)) = push.moves.pop()
        {
            self.plan_at(id, edge.from);
        }
    }

    /// Moves a member in the plan, if all who are in the way can be moved first. `depth` is how many
    /// members are waiting on this one.
    pub(super) fn try_step(
        &mut self,
        maps: &Maps,
        push: &mut Push,
        id: MemberId,
        edge: Edge,
        depth: usize,
    ) -> Outcome {
        if let Some(crosser) = self.crosser(edge) {
            if self.members[crosser].is_stuck() {
                return Outcome::Stays;
            } else if push.force != Force::Insists {
                push.awaited.get_or_insert(crosser);
                return Outcome::Later;
            }
        }
        let member = &self.members[id];
        let cells = swept(maps[member.profile].grid(), member.footprint, edge);
        let (kept, mut outcome) = (push.moves.len(), Outcome::Goes);
        (cells.iter()).for_each(|&cell| self.reservations[cell].wanted += 1);
        for &cell in &cells {
            while outcome == Outcome::Goes
                && let Some(other) = self.occupant(cell, id)
            {
                outcome = self.ask_to_make_way(maps, push, other, id, depth + 1);
            }
        }
        (cells.iter()).for_each(|&cell| self.reservations[cell].wanted -= 1);
        if outcome == Outcome::Goes {
            self.plan_at(id, edge.to);
            push.moves.push((id, edge));
        } else {
            self.roll_back(push, kept);
        }
        outcome
    }

    /// The member that this one has found no way past, if that is still where it was.
    pub(super) fn barred_by(&self, id: MemberId) -> Option<MemberId> {
        let (other, node) = self.members[id].contention.barred_by?;
        (self.members.get(other)?.planned_at == node).then_some(other)
    }

    /// Whether a member with this priority may move another.
    pub(super) fn outranks(&self, priority: Priority, id: MemberId) -> bool {
        let member = &self.members[id];
        // One that can get no further for now must not hold up those who can.
        let is_striving = (member.wish().is_some() || member.is_arriving())
            && !member.course.is_at_mouth
            && !self.is_on_place(id)
            && self.barred_by(id).is_none_or(|it| it == priority.member);
        // Those who gather can do with any tile, so they give way to one who goes back to its goal.
        let first = &self.members[priority.member];
        let is_ahead = match (first.place.gathering, member.place.gathering) {
            (Some(_), None) if member.is_going_back() => false,
            (None, Some(_)) if first.is_going_back() => true,
            _ => !is_striving || priority < member.priority(id),
        };
        let mut booked = member.bookings.iter().map(|booking| booking.priority);
        member.makes_way() && is_ahead && booked.all(|other| priority <= other)
    }

    fn ask_to_make_way(
        &mut self,
        maps: &Maps,
        push: &mut Push,
        id: MemberId,
        pusher: MemberId,
        depth: usize,
    ) -> Outcome {
        let (member, first) = (&self.members[id], &self.members[push.priority.member]);
        if member.contention.failed_in == self.plans && member.contention.is_delayed {
            return Outcome::Later;
        }
        // A member that is returning to its place may push settled ones. In a packed formation it
        // may do so only if they have a free, unowned tile beside them.
        let has_room = || {
            let mut beside = maps[member.profile].grid().adjacent(member.planned_at);
            beside.any(|node| {
                self.reservations[node].owner.get().is_none() && self.occupant(node, id).is_none()
            })
        };
        let is_returning = !first.order.is_open && first.place.gathering.is_none();
        let is_kept_off = first.keeps_off(member, &self.shape)
            && (!is_returning || (first.is_packed() && !has_room()));
        // One that was only idling has no better right than one who was sent, or they might trade pushes for ever.
        let is_outranked =
            is_returning && !first.order.has_goal && member.order.has_goal && !member.order.is_open;
        if member.contention.failed_in == self.plans
            || is_outranked
            || member.contention.is_making_way
            || push.exempt.contains(&id)
            || member.is_fixed()
            || is_kept_off
            || depth > MAX_DEPTH
            || push.asked
                > if self.asks_left > 0 {
                    MAX_ASKED
                } else {
                    MAX_ASKED_LATE
                }
        {
            return Outcome::Stays;
        }
        // One in mid-step is about to choose for itself, or to arrive.
        let is_busy = !member.is_standing()
            && match push.force {
                Force::Asks => true,
                Force::Displaces => depth == 1 || member.is_arriving(),
                Force::Insists => member.is_arriving(),
            };
        let is_spared = member.is_settled()
            && first.is_in_formation()
            && member.set_out_with(first)
            && first.struggle.stalled < SPARE_FOR;
        // One that is about to take a link frees its tile soonest if it is left to do so.
        let link = member.path.next_edge(maps[member.profile].grid());
        let is_leaving =
            link.is_some_and(|it| it.dir.is_none()) && member.motion.waited < SPARE_FOR;
        if is_busy || is_leaving || is_spared || !self.outranks(push.priority, id) {
            push.awaited.get_or_insert(id);
            return Outcome::Later;
        }
        push.asked += 1;
        self.asks_left = self.asks_left.saturating_sub(1);
        self.members[id].contention.is_making_way = true;
        let outcome = self.make_way(maps, push, id, pusher, depth);
        let member = &mut self.members[id];
        member.contention.is_making_way = false;
        if outcome != Outcome::Goes {
            member.contention.failed_in = self.plans;
            member.contention.is_delayed = outcome == Outcome::Later;
        }
        outcome
    }

    /// Moves a member off the tiles that are wanted: along its path if it can, and otherwise aside.
    fn make_way(
        &mut self,
        maps: &Maps,
        push: &mut Push,
        id: MemberId,
        pusher: MemberId,
        depth: usize,
    ) -> Outcome {
        let map = maps[self.members[id].profile];
        let own_way = (self.own_way_out(map.grid(), id))
            .filter(|walk| !self.leads_into_trap(map.grid(), id, walk[0], pusher));
        let mut outcome = Outcome::Stays;
        if let Some(walk) = own_way {
            let behind = &self.members[pusher];
            let is_head_on = walk[0].to == behind.planned_at;
            let is_followed = behind.path.nth(behind.bookings.len() + 1) == Some(walk[0].to);
            if is_head_on || !self.must_wait_at_mouth(map.grid(), id) {
                outcome = self.try_own_way(maps, push, id, &walk, depth);
            } else if is_followed && self.members[push.priority.member].course.right_of_way == 0 {
                push.is_in_line = true;
                outcome = Outcome::Later;
            }
        }
        let is_queueing = push.force == Force::Displaces || push.is_in_line;
        match outcome {
            Outcome::Goes => return outcome,
            Outcome::Later if is_queueing => return outcome,
            _ if push.force == Force::Asks => return outcome,
            _ => {}
        }
        let is_spared = push.force != Force::Insists;
        for walk in self.ways_aside(map, id, pusher, &push.exempt, is_spared) {
            match self.try_walk(maps, push, id, &walk, depth) {
                Outcome::Goes => return Outcome::Goes,
                Outcome::Later => outcome = Outcome::Later,
                Outcome::Stays => {}
            }
        }
        outcome
    }

    /// Tries the next steps of a member's path, and then the step that is as good.
    fn try_own_way(
        &mut self,
        maps: &Maps,
        push: &mut Push,
        id: MemberId,
        walk: &Walk,
        depth: usize,
    ) -> Outcome {
        let outcome = self.try_walk(maps, push, id, walk, depth);
        if outcome != Outcome::Goes
            && let Some((edge, _)) = self.exchange(maps[self.members[id].profile].grid(), id)
            && self.is_clear_at(id, edge.to)
            && self.try_step(maps, push, id, edge, depth) == Outcome::Goes
        {
            return Outcome::Goes;
        }
        outcome
    }

    fn try_walk(
        &mut self,
        maps: &Maps,
        push: &mut Push,
        id: MemberId,
        walk: &Walk,
        depth: usize,
    ) -> Outcome {
        let kept = push.moves.len();
        for &edge in walk {
            let outcome = self.try_step(maps, push, id, edge, depth);
            if outcome != Outcome::Goes {
                self.roll_back(push, kept);
                return outcome;
            }
        }
        Outcome::Goes
    }
}
