//! Starting, timing and ending steps.
//!
//! A member holds the tile that it is stepping onto. Another may step onto the tile that it is
//! leaving, but starts no sooner and ends a little later, so the two are never on one tile.

use pathfinding::prelude::bfs_reach;
use smallvec::SmallVec;

use super::reservations::flanks;
use super::transit::Transit;
use super::{Crowd, Maps, Member, MemberId};
use crate::grid::{Edge, Grid, Node};
use crate::world::{EDGE, LEAST_ALLOWANCE, Path, Stride};

/// A follower ends its step later than its leader by this share of the step.
const LAG: f64 = 2.0 * EDGE as f64;

impl Crowd {
    /// Starts every booked step that has nothing left to wait for.
    pub(super) fn start_steps(&mut self, maps: &Maps) {
        while let Some(id) = self.startable.pop_front() {
            let Some(member) = self.members.get(id) else {
                continue;
            };
            let is_ready = member.motion.transit.is_none()
                && member.motion.ready_at <= self.clock
                && self.has_allowance(id);
            let Some(edge) = member
                .bookings
                .first()
                .filter(|_| is_ready)
                .map(|it| it.edge)
            else {
                continue;
            };
            let grid = maps[member.profile].grid();
            match legal_again(grid, &member.path, edge) {
                Some(edge) if grid.barrier_of(edge).is_some() => {
                    self.members[id].motion.has_met_barrier = true;
                    self.at_barriers.push(id);
                    self.note_change(id);
                }
                Some(edge) if self.can_start(grid, id, edge) => self.start(grid, id, edge),
                Some(_) => {}
                None => self.cancel_bookings(id),
            }
        }
    }

    #[inline]
    pub(super) fn has_allowance(&self, id: MemberId) -> bool {
        !self.is_rationed || self.members[id].motion.allowance >= LEAST_ALLOWANCE
    }

    /// Whether a move needs its tiles to itself from start to end: a wide member's diagonal step, one
    /// over a link, or one under an obstacle.
    fn goes_alone(&self, grid: &Grid, id: MemberId, edge: Edge) -> bool {
        let is_diagonal = |dir| !grid.layout().sides().contains(dir);
        edge.dir
            .is_none_or(|dir| self.members[id].is_wide() && is_diagonal(dir))
            || !grid.cell(edge.to).is_open()
    }

    fn can_start(&self, grid: &Grid, id: MemberId, edge: Edge) -> bool {
        let member = &self.members[id];
        // Round a corner, a wide member would be drawn over the other.
        let may_follow = |other: MemberId| {
            let other = &self.members[other];
            let is_in_line = other
                .motion
                .transit
                .is_some_and(|it| it.stride.dir == edge.dir);
            !self.goes_alone(grid, id, edge)
                && !other.is_stuck()
                && (is_in_line || !(member.is_wide() || other.is_wide()))
        };
        let is_clear = |&cell: &Node| {
            let there = &self.reservations[cell];
            self.next_in_line(cell) == Some(id)
                && there.holder.get().is_none()
                && there.leaver.get().is_none_or(may_follow)
        };
        member.bookings[0].cells.iter().all(is_clear) && self.crosser(edge).is_none()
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
            // One that is going back holds the tile that it was leaving.
            [there.leaver.get(), there.holder.get()]
                .into_iter()
                .flatten()
                .find(takes_it)
        })
    }

    fn start(&mut self, grid: &Grid, id: MemberId, edge: Edge) {
        let booking = self.members[id].bookings.remove(0);
        self.dequeue(&booking);
        self.hold(id, &booking.cells);
        if !self.goes_alone(grid, id, edge) {
            let (kept, member) = (self.covered(id, edge.to), &mut self.members[id]);
            member.leaving.extend(
                member
                    .held
                    .iter()
                    .copied()
                    .filter(|cell| !kept.contains(cell)),
            );
            member.held = kept;
            for nth in 0..member.leaving.len() {
                let cell = self.members[id].leaving[nth];
                self.reservations[cell].holder.clear(id);
                self.reservations[cell].leaver.set(id);
                self.startable.extend(self.next_in_line(cell));
            }
        }

        let since = (self.leaders(id)).fold(self.earliest_start, |since, it| since.max(it.since));
        let member = &mut self.members[id];
        let end = member.path.advance(grid, edge);
        debug_assert_eq!(member.path.at, edge.to);
        let since = since.max(member.motion.ready_at);
        let stride = Stride::over(grid, edge, self.shape.centre(edge.from), end);
        member.motion.allowance -= if self.is_rationed { stride.cost } else { 0.0 };
        member.motion.has_met_barrier = false;
        member.motion.transit = Some(Transit {
            stride,
            since,
            ends: since,
            is_backing: false,
        });
        member.contention.waits_for = None;
        member.motion.waited = 0.0;
        member.motion.moved_at = self.age;
        member.course.review_in = member.course.review_in.saturating_sub(1);
        let is_gain = member.struggle.note_step(member.path.left());
        member.note_passage(grid, edge, is_gain);
        self.advance_trail(id);
        self.time_step(id);
    }

    /// The steps of the members that are leaving the tiles onto which this one is stepping.
    fn leaders(&self, id: MemberId) -> impl Iterator<Item = &Transit> {
        let cells = self.members[id].held.iter();
        let leaders = cells.filter_map(move |&cell| self.reservations[cell].leaver.other_than(id));
        leaders.filter_map(|leader| self.members[leader].motion.transit.as_ref())
    }

    /// The members that are stepping onto the tiles that this one is leaving.
    pub(super) fn followers(&self, id: MemberId) -> impl Iterator<Item = MemberId> {
        let cells = self.members[id].leaving.iter();
        cells.filter_map(move |&cell| self.reservations[cell].holder.other_than(id))
    }

    /// Works out when a member's step ends, from its speed and its leader's.
    fn time_step(&mut self, id: MemberId) {
        let member = &self.members[id];
        let Some(mut transit) = member.motion.transit else {
            return;
        };
        let Stride { progress, cost, .. } = transit.stride;
        let seconds = match member.motion.speed {
            0.0 => f64::INFINITY,
            speed => f64::from(cost) / f64::from(speed),
        };
        let share = if transit.is_backing {
            progress
        } else {
            1.0 - progress
        };
        transit.ends = transit.since + seconds * f64::from(share.max(f32::MIN_POSITIVE));
        for leader in self.leaders(id).filter(|_| !transit.is_backing) {
            let lag = LAG * seconds.max(leader.ends - leader.since);
            transit.ends = transit.ends.max(leader.ends + lag);
        }
        self.members[id].motion.transit = Some(transit);
        self.note_change(id);
        if transit.ends.is_finite() {
            self.set_alarm(id, transit.due());
        } else {
            self.alarms[id.index()] = f64::INFINITY;
            self.wait_a_while(id);
        }
    }

    /// Times again from now the steps of those whose speed has changed or whose leader has gone, and
    /// of the lines behind them. Behind one that has stopped they turn back, unless they are across.
    pub(super) fn retime(&mut self, maps: &Maps) {
        let now = self.clock;
        while let Some(id) = self.retimed.pop() {
            let transit = self
                .members
                .get(id)
                .and_then(|member| member.motion.transit);
            let Some(transit) = transit.filter(|transit| transit.due() > now) else {
                continue;
            };
            let is_held_up = self.leaders(id).any(Transit::is_stuck);
            if is_held_up && !transit.is_across(now) && !transit.is_backing {
                self.turn_back(maps, id);
                continue;
            }
            self.members[id].motion.transit = Some(Transit {
                stride: transit.stride_at(now),
                since: now,
                ..transit
            });
            self.time_step(id);
            let member = &self.members[id];
            if member.is_stuck() {
                // The other diagonal of its corner leads onto one of the flanks.
                let mut cells = [&member.held[..], &member.leaving].concat();
                let Stride { from, dir, .. } = transit.stride;
                cells.extend(flanks(&self.shape, from, dir).into_iter().flatten());
                self.cancel_bookings(id);
                self.cancel_bookings_onto(&cells);
            }
            if self.members[id]
                .motion
                .transit
                .is_some_and(|it| it.ends != transit.ends)
            {
                self.retimed.extend(Vec::from_iter(self.followers(id)));
            }
        }
    }

    pub(super) fn finish_step(&mut self, id: MemberId) {
        let Some(transit) = self.members[id].motion.transit else {
            return;
        };
        self.vacate(id);
        let member = &mut self.members[id];
        member.motion.transit = None;
        member.news.stepped = !transit.is_backing;
        member.motion.came_from = transit.stride.from;
        member.motion.last_jump = transit.stride.jump;
        member.motion.ready_at = transit.ends.min(self.clock);
        let at = member.path.at;
        self.hold(id, &self.covered(id, at));
        self.note_change(id);
        self.wake(id);
        self.wake_waiters(id);
    }

    /// Releases a member's cells, and lists those who may have been waiting for its step to end.
    pub(super) fn vacate(&mut self, id: MemberId) {
        let member = &self.members[id];
        let mut waiting = SmallVec::<[_; 8]>::new();
        let cells = member.held.iter().chain(&member.leaving);
        waiting.extend(cells.filter_map(|&cell| self.next_in_line(cell)));
        if let Some(Transit { stride, .. }) = &member.motion.transit {
            // The other diagonal of its corner leads onto one of these.
            let flanks = flanks(&self.shape, stride.from, stride.dir);
            waiting.extend((flanks.into_iter().flatten()).filter_map(|it| self.next_in_line(it)));
        }
        self.startable.extend(waiting);
        self.release(id);
    }

    /// Turns back whoever has not yet crossed over on a step that an edit has taken away.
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
                    && !transit.is_across(self.clock)
            })
        };
        for id in self.members.ids_where(is_cut_off) {
            self.turn_back(maps, id);
        }
    }

    /// Turns a member back, and those who follow it, since it needs its old tile back.
    fn turn_back(&mut self, maps: &Maps, first: MemberId) {
        let is_going_on = |&id: &MemberId| {
            self.members[id]
                .motion
                .transit
                .is_some_and(|it| !it.is_backing)
        };
        let line = bfs_reach(first, |&id| self.followers(id)).filter(is_going_on);
        let line =
            Vec::from_iter(line.filter_map(|id| Some((id, self.members[id].motion.transit?))));
        for &(id, _) in &line {
            let cells = [&self.members[id].held[..], &self.members[id].leaving].concat();
            self.cancel_bookings(id);
            self.cancel_bookings_onto(&cells);
        }
        for (id, transit) in line {
            let Stride { from, to, .. } = transit.stride;
            self.plan_at(id, from);
            if !self.members[id].leaving.is_empty() {
                self.release(id);
                self.hold(id, &self.covered(id, from));
            }
            let member = &mut self.members[id];
            member.motion.transit = Some(Transit {
                stride: transit.stride_at(self.clock),
                since: self.clock,
                is_backing: true,
                ..transit
            });
            let tiles = [from, to].map(|node| self.shape.pos(node));
            member.path.splice(maps[member.profile].grid(), &tiles, 0);
            self.note_new_path(id);
            self.time_step(id);
        }
    }
}

/// A move as the map has it now, if it still does.
#[inline]
fn legal_again(grid: &Grid, path: &Path, edge: Edge) -> Option<Edge> {
    // A link between the same two tiles may be cheaper than the step.
    let is_same = |other: &Edge| (other.to, other.dir) == (edge.to, edge.dir);
    (path.edge(grid, edge.from, edge.to).filter(is_same))
        .or_else(|| grid.edges_from(edge.from).find(is_same))
}
