//! Decides which members are updated when. A member chooses no step until its step ends, a member that it waits for wakes it,
//! or its wait times out.

use super::Member;
use super::choice::choose;
use super::congestion::relieve_congestion;
use super::detour::find_detours;
use super::floor::{RETRY, TURN};
use super::guide::review_if_due;
use super::pibt::REJOIN;
use super::rest::find_resting_place;
use super::steps::legal_again;
use super::steps::{finish_step, retime, start_steps, turn_back};
use super::traffic::HORIZON;
use super::{Crowd, Maps, MemberId, Pace};
use crate::grid::{Edge, Grid};
use crate::world::Stride;

/// The most passes in one round. In each pass, the members that were woken by others' choices get to choose.
const PASSES: usize = 8;

/// How many members ahead of the current member are prefetched into the cache.
const PREFETCH_AHEAD: usize = 4;

impl Crowd {
    /// Takes out of a member's path the steps by which it was to make way and come back.
    pub(super) fn drop_loop(&mut self, grid: &Grid, id: MemberId) {
        let member = &mut self.floor.members[id];
        let (booked, at) = (member.bookings.len(), member.planned_at);
        let returns = member.path.ahead().skip(booked).take(4 * REJOIN);
        if let Some((nth, _)) = returns.enumerate().filter(|&(_, node)| node == at).last() {
            member.path.replace(grid, booked, nth + 1, &[]);
            self.floor.note_new_path(id);
        }
    }

    /// For a member at the end of its path: lets it claim the tile. Returns whether it has come to rest for good.
    pub(crate) fn settle(&mut self, maps: &Maps, id: MemberId) -> bool {
        find_resting_place(self, maps, id);
        self.floor.members[id].is_settled()
    }

    /// Moves the clock on by `seconds`, to `clock`, and allows `work` more for searches.
    pub(crate) fn start_frame(&mut self, maps: &Maps, clock: f64, seconds: f32, work: u64) {
        retime(&mut self.floor, maps);
        self.floor.clock.now = clock;
        self.floor.clock.frame_start = clock - f64::from(seconds);
        if self.floor.clock.pace == Pace::Free {
            self.floor.clock.age += ((clock * 1000.0) as u64)
                .saturating_sub((self.floor.clock.frame_start * 1000.0) as u64);
        }
        self.grant(work);
        while let Some(id) = self.floor.agenda.at_barriers.pop() {
            self.floor.wake(id);
        }
        self.floor.agenda.overdue.clear();
        let alarms = (0..).map(MemberId).zip(&self.floor.agenda.alarms);
        (self.floor.agenda.overdue)
            .extend(alarms.filter(|&(_, &at)| at <= clock).map(|(id, _)| id));
    }

    /// Says whether members may step only on their allowances.
    pub(crate) fn set_rationed(&mut self, is_rationed: bool) {
        if std::mem::replace(&mut self.floor.clock.is_rationed, is_rationed) && !is_rationed {
            self.begin_turn();
        }
    }

    /// Makes every travelling member choose again, because the members have new allowances.
    pub(crate) fn begin_turn(&mut self) {
        self.floor.clock.pace = Pace::BetweenTurns;
    }

    /// Grants a new budget. Unused work is lost, and overspent work is deducted.
    pub(super) fn grant(&mut self, work: u64) {
        self.budget.left = self.budget.left.min(0) + work.min(1 << 62) as i64;
        self.budget.granted = work.min(1 << 62) as i64;
        self.budget.asks_left = work;
        self.congestion.grant(self.budget.granted);
        self.entrances.clear();
    }

    /// Whether another round in this frame would do anything.
    pub(crate) fn has_work(&self) -> bool {
        !self.floor.agenda.overdue.is_empty() || !self.floor.agenda.woken.is_empty()
    }

    /// Ends the steps that are due. Returns the members that have ended one, each with
    /// the seconds of this frame that it has yet to spend.
    pub(crate) fn end_steps(&mut self) -> Vec<(MemberId, f32)> {
        let mut ended = Vec::with_capacity(self.floor.agenda.overdue.len());
        let overdue = std::mem::take(&mut self.floor.agenda.overdue);
        for (nth, &id) in overdue.iter().enumerate() {
            self.prefetch(&overdue[nth..]);
            if self.floor.agenda.alarms[id.index()] > self.floor.clock.now {
                continue;
            }
            self.floor.agenda.alarms[id.index()] = f64::INFINITY;
            match self.floor.members[id].motion.transit {
                Some(transit) if transit.due() <= self.floor.clock.now => {
                    finish_step(&mut self.floor, id)
                }
                _ => {
                    self.time_out(id);
                    continue;
                }
            }
            let member = &self.floor.members[id];
            ended.push((
                id,
                (self.floor.clock.now - member.motion.ready_at.max(self.floor.clock.frame_start))
                    as f32,
            ));
        }
        ended
    }

    /// For a member that has been held up for a while.
    fn time_out(&mut self, id: MemberId) {
        if self.floor.clock.pace == Pace::Free {
            let frame = (self.floor.clock.now - self.floor.clock.frame_start)
                * f64::from(self.floor.members[id].motion.speed);
            self.count_wait(id, frame.clamp(RETRY, 16.0) as f32);
        }
        self.floor.wake(id);
    }

    fn count_wait(&mut self, id: MemberId, steps: f32) {
        let member = &mut self.floor.members[id];
        let was_blocked = member.is_blocked();
        member.motion.waited += steps;
        member.struggle.courtesy += if member.course.is_at_mouth {
            steps
        } else {
            0.0
        };
        if member.wish().is_some() || !member.is_standing() {
            member.struggle.stalled += steps;
        }
        if member.is_blocked() != was_blocked {
            self.floor.note_change(id);
        }
    }

    /// Lets the members that have been woken choose, in order of priority, and starts the steps that can start.
    pub(crate) fn decide(&mut self, maps: &Maps, pace: Pace) {
        self.floor.clock.age += if pace == Pace::Turn { TURN } else { 0 };
        let is_set_free =
            std::mem::replace(&mut self.floor.clock.pace, pace) != pace && pace == Pace::Free;
        self.floor.clock.earliest_start = match pace {
            Pace::Free => self.floor.clock.frame_start,
            _ => self.floor.clock.now,
        };
        retime(&mut self.floor, maps);
        find_detours(self, maps);
        relieve_congestion(self, maps);
        let mut under_way = Vec::new();
        if pace == Pace::Turn || is_set_free {
            under_way = self.floor.members.ids_where(|member| !member.is_settled());
            under_way.iter().for_each(|&id| self.floor.wake(id));
        }
        let mut order = Vec::new();
        for _ in 0..PASSES {
            // Coming to rest wakes others, who choose in the same pass.
            let mut nth = 0;
            while let Some(&id) = self.floor.agenda.woken.get(nth) {
                nth += 1;
                if self.floor.members.get(id).is_some() && self.prepare(maps, id) {
                    order.push(self.floor.members[id].priority(id));
                }
            }
            for id in self.floor.agenda.woken.drain(..) {
                if let Some(member) = self.floor.members.0.get_mut(id.index()) {
                    member.news.is_woken = false;
                }
            }
            if pace == Pace::BetweenTurns {
                self.floor.agenda.startable.clear();
                return;
            }
            order.sort_unstable();
            start_steps(&mut self.floor, maps);
            for priority in order.drain(..) {
                choose(self, maps, priority.member);
                start_steps(&mut self.floor, maps);
                self.floor.wait_a_while(priority.member);
            }
        }
        if is_set_free {
            return;
        }
        for id in under_way {
            if (self.floor.members[id].motion.transit).is_none_or(|transit| transit.is_stuck()) {
                self.count_wait(id, 1.0);
            }
        }
    }

    /// Brings a member's path up to date. Returns whether it wants to take a step.
    fn prepare(&mut self, maps: &Maps, id: MemberId) -> bool {
        let member = &self.floor.members[id];
        if !member.is_standing() {
            self.floor.agenda.startable.push_back(id);
            self.floor.wait_a_while(id);
            return false;
        }
        if member.course.is_lost && !member.order.keeps_to_path {
            self.drop_loop(maps[member.profile].grid(), id);
        }
        find_resting_place(self, maps, id);
        let has_allowance = self.floor.has_allowance(id);
        let member = &mut self.floor.members[id];
        if member.wish().is_none() || member.motion.speed <= 0.0 || !has_allowance {
            self.floor.wait_a_while(id);
        } else if self.floor.clock.pace != Pace::BetweenTurns {
            member.order.since.get_or_insert(self.floor.clock.age);
            review_if_due(self, maps, id);
            return true;
        }
        false
    }

    /// The members that have changed since this was last called.
    pub(crate) fn take_changed(&mut self) -> Vec<MemberId> {
        let mut changed = std::mem::take(&mut self.floor.agenda.changed);
        changed.retain(|id| {
            let member = self.floor.members.0.get_mut(id.index());
            member.is_some_and(|member| std::mem::take(&mut member.news.is_changed))
        });
        changed
    }

    /// Hints that these members are about to be looked at, in this order. Each hint asks for the memory
    /// that the next one reads.
    #[inline]
    fn prefetch(&self, ids: &[MemberId]) {
        let member = |nth: usize| self.floor.members.get(*ids.get(nth)?);
        member(2 * PREFETCH_AHEAD).inspect(|member| member.prefetch());
        if let Some(member) = member(PREFETCH_AHEAD) {
            member.prefetch_lists();
            self.floor.reservations.prefetch(member.path.at);
            member
                .leaving
                .iter()
                .for_each(|&cell| self.floor.reservations.prefetch(cell));
        }
        if let Some(member) = member(PREFETCH_AHEAD / 2) {
            let ahead = [0, 1, 2, HORIZON].map(|nth| member.path.nth(nth));
            ahead
                .into_iter()
                .flatten()
                .for_each(|node| self.floor.reservations.prefetch(node));
        }
    }

    /// Turns back each member whose step a map edit has removed, unless the member has already crossed onto the next tile.
    pub(crate) fn turn_back_from_walls(&mut self, maps: &Maps) {
        let is_cut_off = |member: &Member| {
            member.motion.transit.as_ref().is_some_and(|transit| {
                let Stride { from, to, dir, .. } = transit.stride;
                let edge = Edge {
                    from,
                    to,
                    cost: 0,
                    dir,
                };
                !transit.is_backing
                    && legal_again(maps[member.profile].grid(), &member.path, edge).is_none()
                    && !transit.is_across(self.floor.clock.now)
            })
        };
        for id in self.floor.members.ids_where(is_cut_off) {
            turn_back(&mut self.floor, maps, id);
        }
    }
}
