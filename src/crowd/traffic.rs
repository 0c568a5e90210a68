//! Where the members are about to go, and what that makes a step cost for one of them.
//!
//! Only the next steps of each path, its *trail*, are counted here. They say who will meet whom, and so they are kept exact.
//! `congestion` counts the whole routes.

use super::floor::Floor;
use super::reservations::{Reservation, covered, swept};
use super::{Member, MemberId, Pace};
use crate::grid::{Cost, Dir, Edge, Grid, Node};

/// How many steps a trail has.
pub(super) const HORIZON: usize = 32;

/// In steps: the price of a tile for each trail that enters it the same way, from the side, and
/// against the step.
const ALONG: f32 = 0.02;
const ACROSS: f32 = 0.3;
const AGAINST: f32 = 1.0;

/// In steps' time: how long each trail over a tile is taken to keep it busy.
const BUSY: f32 = 0.5;

/// In steps: the price of moving a member that waits for its goal, a member that rests or will by then, and a member
/// that has come to rest in the member's own formation.
const WAITING: f32 = 1.0;
const RESTING: f32 = 5.0;
const IN_FORMATION: f32 = 100.0;

/// A member that is slower than this share of a member's speed is worth overtaking.
const SLOWER: f32 = 0.85;

impl Floor {
    /// Gives a member that is standing a path to another end.
    pub(super) fn lead_along(&mut self, grid: &Grid, id: MemberId, way: &[Node]) {
        let member = &mut self.members[id];
        if member.path.ahead().eq(way.iter().copied()) {
            return;
        }
        member.path.replace(grid, 0, member.path.steps(), way);
        member.struggle.best = member.path.left();
        member.contention.barred_by = None;
        self.note_new_path(id);
    }

    /// For a member whose path the crowd has changed.
    pub(super) fn note_new_path(&mut self, id: MemberId) {
        self.members[id].news.rerouted = true;
        self.lay_trail(id);
        self.note_change(id);
    }

    /// Counts a member's next steps, in place of those that it was down for.
    pub(super) fn lay_trail(&mut self, id: MemberId) {
        self.lift_trail(id);
        for _ in 0..HORIZON.min(self.members[id].path.steps()) {
            self.extend_trail(id);
        }
    }

    pub(super) fn lift_trail(&mut self, id: MemberId) {
        while let Some(step) = self.members[id].course.trail.pop_front() {
            self.count(id, step, -1);
        }
    }

    /// For a member that has begun a step.
    pub(super) fn advance_trail(&mut self, id: MemberId) {
        if let Some(step) = self.members[id].course.trail.pop_front() {
            self.count(id, step, -1);
        }
        self.extend_trail(id);
    }

    #[inline]
    fn extend_trail(&mut self, id: MemberId) {
        let member = &mut self.members[id];
        let [from, to] = [0, 1].map(|nth| member.path.node_after(member.course.trail.len() + nth));
        if let Some((from, to)) = from.zip(to) {
            let mut dirs = self.shape.layout().steps().into_iter();
            let step = (to, dirs.find(|&dir| self.shape.neighbour(from, dir) == to));
            member.course.trail.push_back(step);
            self.count(id, step, 1);
        }
    }

    #[inline]
    fn count(&mut self, id: MemberId, (node, dir): (Node, Option<Dir>), by: i16) {
        let Some(dir) = dir else { return };
        for &cell in &covered(&self.shape, self.members[id].footprint, node) {
            let flow = &mut self.reservations[cell].flows[dir.index()];
            *flow = flow.wrapping_add_signed(by);
        }
    }

    /// The member on a member's next tiles that would hold it up by being slow.
    pub(super) fn slower_ahead(&self, id: MemberId) -> Option<MemberId> {
        let member = &self.members[id];
        let is_slower = |&other: &MemberId| {
            let other = &self.members[other];
            other.path.next().is_some()
                && other.motion.speed > 0.0
                && other.motion.speed < SLOWER * member.motion.speed
        };
        let ahead = member.path.ahead().take(member.footprint.span() + 1);
        let there = ahead
            .flat_map(|node| self.covered(id, node))
            .map(|it| &self.reservations[it]);
        let mut others =
            there.filter_map(|it| it.holder.other_than(id).or(it.leaver.other_than(id)));
        (self.clock.pace == Pace::Free).then(|| others.find(is_slower))?
    }
}

/// The prices that one member finds.
pub(super) struct Prices<'a> {
    floor: &'a Floor,
    grid: &'a Grid,
    id: MemberId,
    member: &'a Member,
    /// What one step's time costs.
    pub step: Cost,
    /// Sorted: the cells of the way of a slower member just ahead, and the steps lost on each.
    slow_lane: Vec<Node>,
    slow_price: f32,
}

impl<'a> Prices<'a> {
    pub fn new(floor: &'a Floor, grid: &'a Grid, id: MemberId) -> Self {
        let member = &floor.members[id];
        let mut prices = Self {
            floor,
            grid,
            id,
            member,
            step: member.step_cost(grid),
            slow_lane: Vec::new(),
            slow_price: 0.0,
        };
        if let Some(slow) = floor.slower_ahead(id) {
            let ahead = &floor.members[slow];
            let way = std::iter::once(ahead.path.at).chain(ahead.path.ahead().take(HORIZON));
            prices.slow_lane = way.flat_map(|node| floor.covered(slow, node)).collect();
            prices.slow_lane.sort_unstable();
            prices.slow_price = (member.motion.speed / ahead.motion.speed - 1.0).min(RESTING);
        }
        prices
    }

    /// What a way costs that has cost `before` up to `edge`, whose own price is `cost`. `None` if it
    /// leads onto a member that will not make way. The member's own trail must have been lifted.
    #[inline]
    pub fn after(&self, before: Cost, edge: Edge, cost: Cost) -> Option<Cost> {
        let steps_away = before as f32 / self.step as f32;
        let (mut dearest, mut earliest) = (0.0_f32, 0.0_f32);
        for &cell in &swept(self.grid, self.member.footprint, edge) {
            let there = &self.floor.reservations[cell];
            let mut price = match self.floor.occupant(cell, self.id) {
                Some(other) => self.price_of_meeting(&self.floor.members[other], steps_away)?,
                None => self.price_of_goal(there, steps_away),
            };
            if let (Some(dir), load @ 1..) = (edge.dir, there.load()) {
                price += self.price_of_trails(there, dir);
                // A queue holds it up only by as many as can be ahead of it.
                let busy = BUSY * f32::from(load).min(steps_away * steps_away);
                if busy > steps_away && !self.is_near_end(cell) {
                    earliest = earliest.max(busy);
                }
            }
            if self.slow_lane.binary_search(&cell).is_ok() {
                price += self.slow_price;
            }
            dearest = dearest.max(price);
        }
        let to_cost = |steps: f32| (steps * self.step as f32) as Cost;
        Some((before + cost + to_cost(dearest)).max(to_cost(earliest)))
    }

    #[inline]
    fn price_of_trails(&self, there: &Reservation, dir: Dir) -> f32 {
        let (layout, back) = (self.grid.layout(), self.grid.layout().opposite(dir));
        let flow = |dir: Dir| f32::from(there.flows[dir.index()]);
        let against = flow(back) + flow(layout.turn(back, 1)) + flow(layout.turn(back, -1));
        let across = f32::from(there.load()) - flow(dir) - against;
        ALONG * flow(dir) + ACROSS * across + AGAINST * against
    }

    /// Whether a tile is among those over which all who share the member's goal will spread out.
    fn is_near_end(&self, node: Node) -> bool {
        let (shape, end) = (self.grid.shape(), self.member.path.end());
        let line = shape.lattice(end) - shape.lattice(node);
        shape.layout().length_squared(line) <= i64::from(self.floor.reservations[end].load())
    }

    /// In steps: what a free tile costs if another will rest on it by the time that the member is there.
    #[inline]
    fn price_of_goal(&self, there: &Reservation, steps_away: f32) -> f32 {
        let other = there
            .bound
            .other_than(self.id)
            .or(there.owner.other_than(self.id));
        let is_first = other
            .map(|other| &self.floor.members[other])
            .is_some_and(|other| {
                other.order.goal != self.member.order.goal
                    && (other.path.steps() as f32) < steps_away + 2.0
            });
        if is_first { RESTING } else { 0.0 }
    }

    /// In steps: what it costs to find another member on a tile that is so far away.
    #[inline]
    fn price_of_meeting(&self, other: &Member, steps_away: f32) -> Option<f32> {
        let member = self.member;
        let is_fellow = other.gathers_with(member);
        // A member whose goal is taken heads for the others, since it is to gather with them.
        let has_place = || {
            member.place.claim.is_some()
                || self.floor.owner_at(self.id, member.path.end()).is_none()
        };
        if other.is_fixed() || (member.keeps_off(other, &self.floor.shape) && has_place()) {
            return None;
        }
        let delay = match other.wish() {
            _ if is_fellow => return Some(0.0),
            None if other.order.exits => 0.0,
            None if other.order.is_open => WAITING,
            None if member.is_in_formation() && other.set_out_with(member) => IN_FORMATION,
            None => RESTING,
            // A member that is near and stands is taken to stand for as long again.
            Some(_) if steps_away < 1.0 => {
                WAITING + other.motion.waited.max(member.motion.waited).min(4.0)
            }
            Some(_) if steps_away < 8.0 => other.motion.waited.min(2.0),
            Some(_) => 0.0,
        };
        // So is a jam.
        Some(delay + other.struggle.stalled.min(IN_FORMATION))
    }
}
