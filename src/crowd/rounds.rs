//! Who is looked at when. A member costs nothing until its step ends, it is woken by one whom it
//! waits for, or it has waited a while.

use super::traffic::HORIZON;
use super::{Crowd, Maps, MemberId, Pace};

/// In steps' time: how often a member that is held up tries again.
const RETRY: f64 = 0.5;

/// How often in one round those who have been woken by others' choices get to choose.
const PASSES: usize = 8;

/// In milliseconds: what a turn adds to the crowd's age.
const TURN: u64 = 250;

/// How many members ahead of the one that is looked at are fetched into the cache.
const PREFETCH_AHEAD: usize = 4;

impl Crowd {
    /// Moves the clock on by `seconds`, to `clock`, and allows `work` more for searches.
    pub(crate) fn start_frame(&mut self, maps: &Maps, clock: f64, seconds: f32, work: u64) {
        self.retime(maps);
        self.clock = clock;
        self.frame_start = clock - f64::from(seconds);
        if self.pace == Pace::Free {
            self.age +=
                ((clock * 1000.0) as u64).saturating_sub((self.frame_start * 1000.0) as u64);
        }
        self.grant(work);
        while let Some(id) = self.at_barriers.pop() {
            self.wake(id);
        }
        self.overdue.clear();
        let alarms = (0..).map(MemberId).zip(&self.alarms);
        (self.overdue).extend(alarms.filter(|&(_, &at)| at <= clock).map(|(id, _)| id));
    }

    /// Says whether members may step only on their allowances.
    pub(crate) fn set_rationed(&mut self, is_rationed: bool) {
        if std::mem::replace(&mut self.is_rationed, is_rationed) && !is_rationed {
            self.begin_turn();
        }
    }

    /// Has all who are under way choose again, because they have new allowances.
    pub(crate) fn begin_turn(&mut self) {
        self.pace = Pace::BetweenTurns;
    }

    /// Work that was not used is lost, and work that was overspent is paid off.
    pub(super) fn grant(&mut self, work: u64) {
        self.budget = self.budget.min(0) + work.min(1 << 62) as i64;
        self.allowance = work.min(1 << 62) as i64;
        self.asks_left = work;
        self.entrances.clear();
    }

    /// How many steps a member could have taken since the crowd had some age.
    pub(super) fn steps_since(&self, id: MemberId, age: u64) -> f32 {
        match self.pace {
            Pace::Free => (self.age - age) as f32 / 1000.0 * self.members[id].motion.speed,
            _ => (self.age - age) as f32 / TURN as f32,
        }
    }

    #[inline]
    pub(super) fn spend(&mut self, work: u64) {
        self.budget = self.budget.saturating_sub_unsigned(work);
    }

    /// Whether another round in this frame would do anything.
    pub(crate) fn has_work(&self) -> bool {
        !self.overdue.is_empty() || !self.woken.is_empty()
    }

    /// Ends the steps that are due. Returns the members that have ended one, each with
    /// the seconds of this frame that it has yet to spend.
    pub(crate) fn end_steps(&mut self) -> Vec<(MemberId, f32)> {
        let mut ended = Vec::with_capacity(self.overdue.len());
        let overdue = std::mem::take(&mut self.overdue);
        for (nth, &id) in overdue.iter().enumerate() {
            self.prefetch(&overdue[nth..]);
            if self.alarms[id.index()] > self.clock {
                continue;
            }
            self.alarms[id.index()] = f64::INFINITY;
            match self.members[id].motion.transit {
                Some(transit) if transit.due() <= self.clock => self.finish_step(id),
                _ => {
                    self.time_out(id);
                    continue;
                }
            }
            let member = &self.members[id];
            ended.push((
                id,
                (self.clock - member.motion.ready_at.max(self.frame_start)) as f32,
            ));
        }
        ended
    }

    /// For a member that has been held up for a while.
    fn time_out(&mut self, id: MemberId) {
        if self.pace == Pace::Free {
            let frame = (self.clock - self.frame_start) * f64::from(self.members[id].motion.speed);
            self.count_wait(id, frame.clamp(RETRY, 16.0) as f32);
        }
        self.wake(id);
    }

    fn count_wait(&mut self, id: MemberId, steps: f32) {
        let member = &mut self.members[id];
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
            self.note_change(id);
        }
    }

    /// Lets those who have been woken choose, in order of priority, and starts the steps that can start.
    pub(crate) fn decide(&mut self, maps: &Maps, pace: Pace) {
        self.age += if pace == Pace::Turn { TURN } else { 0 };
        let is_set_free = std::mem::replace(&mut self.pace, pace) != pace && pace == Pace::Free;
        self.earliest_start = match pace {
            Pace::Free => self.frame_start,
            _ => self.clock,
        };
        self.retime(maps);
        self.find_detours(maps);
        let mut under_way = Vec::new();
        if pace == Pace::Turn || is_set_free {
            under_way = self.members.ids_where(|member| !member.is_settled());
            under_way.iter().for_each(|&id| self.wake(id));
        }
        let mut order = Vec::new();
        for _ in 0..PASSES {
            // Coming to rest wakes others, who choose in the same pass.
            let mut nth = 0;
            while let Some(&id) = self.woken.get(nth) {
                nth += 1;
                if self.members.get(id).is_some() && self.prepare(maps, id) {
                    order.push(self.members[id].priority(id));
                }
            }
            for id in self.woken.drain(..) {
                if let Some(member) = self.members.0.get_mut(id.index()) {
                    member.news.is_woken = false;
                }
            }
            if pace == Pace::BetweenTurns {
                self.startable.clear();
                return;
            }
            order.sort_unstable();
            self.start_steps(maps);
            for priority in order.drain(..) {
                self.choose(maps, priority.member);
                self.start_steps(maps);
                self.wait_a_while(priority.member);
            }
        }
        for id in under_way.into_iter().filter(|_| !is_set_free) {
            if (self.members[id].motion.transit).is_none_or(|transit| transit.is_stuck()) {
                self.count_wait(id, 1.0);
            }
        }
    }

    /// Brings a member's path up to date. Returns whether it wants to take a step.
    fn prepare(&mut self, maps: &Maps, id: MemberId) -> bool {
        let member = &self.members[id];
        if !member.is_standing() {
            self.startable.push_back(id);
            self.wait_a_while(id);
            return false;
        }
        if member.course.is_lost && !member.order.keeps_to_path {
            self.drop_loop(maps[member.profile].grid(), id);
        }
        self.find_resting_place(maps, id);
        let has_allowance = self.has_allowance(id);
        let member = &mut self.members[id];
        if member.wish().is_none() || member.motion.speed <= 0.0 || !has_allowance {
            self.wait_a_while(id);
        } else if self.pace != Pace::BetweenTurns {
            member.order.since.get_or_insert(self.age);
            self.review_if_due(maps, id);
            return true;
        }
        false
    }

    /// Sets the alarm of a member that has something to wait for, unless it is set.
    pub(super) fn wait_a_while(&mut self, id: MemberId) {
        let member = &self.members[id];
        let is_waiting = member.motion.transit.is_some() || !member.is_settled();
        if is_waiting && member.motion.speed > 0.0 && self.alarms[id.index()] == f64::INFINITY {
            // The time is counted from the middle of the frame, so that it comes out right on average.
            let from = self.clock.midpoint(self.frame_start);
            let time = from + RETRY / f64::from(member.motion.speed);
            self.set_alarm(id, time.max(self.clock.next_up()));
        }
    }

    #[inline]
    pub(super) fn set_alarm(&mut self, id: MemberId, time: f64) {
        self.alarms[id.index()] = time;
        if time <= self.clock {
            self.overdue.push(id);
        }
    }

    /// Lets a member choose in the next round.
    #[inline]
    pub(super) fn wake(&mut self, id: MemberId) {
        if let Some(member) = self.members.0.get_mut(id.index())
            && !std::mem::replace(&mut member.news.is_woken, true)
        {
            self.woken.push(id);
        }
    }

    #[inline]
    pub(super) fn wake_waiters(&mut self, id: MemberId) {
        while let Some(waiter) = self.members[id].contention.waiters.pop() {
            self.wake(waiter);
        }
    }

    /// Lists a member whose motion, path or state is no longer what was last read.
    #[inline]
    pub(super) fn note_change(&mut self, id: MemberId) {
        if !std::mem::replace(&mut self.members[id].news.is_changed, true) {
            self.changed.push(id);
        }
    }

    /// For a member whose path the crowd has changed.
    pub(super) fn note_new_path(&mut self, id: MemberId) {
        self.members[id].news.rerouted = true;
        self.lay_trail(id);
        self.note_change(id);
    }

    /// The members that have changed since this was last called.
    pub(crate) fn take_changed(&mut self) -> Vec<MemberId> {
        let mut changed = std::mem::take(&mut self.changed);
        changed.retain(|id| {
            let member = self.members.0.get_mut(id.index());
            member.is_some_and(|member| std::mem::take(&mut member.news.is_changed))
        });
        changed
    }

    /// Hints that these members are about to be looked at, in this order. Each hint asks for the memory
    /// that the next one reads.
    #[inline]
    fn prefetch(&self, ids: &[MemberId]) {
        let member = |nth: usize| self.members.get(*ids.get(nth)?);
        member(2 * PREFETCH_AHEAD).inspect(|member| member.prefetch());
        if let Some(member) = member(PREFETCH_AHEAD) {
            member.prefetch_lists();
            self.reservations.prefetch(member.path.at);
            member
                .leaving
                .iter()
                .for_each(|&cell| self.reservations.prefetch(cell));
        }
        if let Some(member) = member(PREFETCH_AHEAD / 2) {
            let ahead = [0, 1, 2, HORIZON].map(|nth| member.path.nth(nth));
            ahead
                .into_iter()
                .flatten()
                .for_each(|node| self.reservations.prefetch(node));
        }
    }
}
