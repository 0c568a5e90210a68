//! What a member that is standing tries, gentlest first, in order to take the next step of its path.

use super::pibt::{Force, Outcome};
use super::reservations::swept;
use super::{Crowd, Maps, MemberId};
use crate::grid::Edge;

/// In steps' time: how long a member waits for a queue to move before it pushes through.
const INSIST_AFTER: f32 = 2.0;

/// A push that nobody could make way for counts as this many futile ones.
const STANDSTILL: u32 = 4;

/// A member lets others go first once this many searches of its knot have not helped.
const HOPELESS: u32 = 4;

impl Crowd {
    pub(super) fn choose(&mut self, maps: &Maps, id: MemberId) {
        let (member, grid) = (&self.members[id], maps[self.members[id].profile].grid());
        if !member.is_standing() || member.wish().is_none() {
            return;
        }
        if member.order.keeps_to_path {
            if let Some(edge) = member.path.next_edge(grid) {
                self.try_push(maps, id, edge, self.force_of(id));
            }
            return;
        }
        let Some(edge) = member.path.next_edge(grid) else {
            return self.ask_for_detour(id);
        };
        self.members[id].course.is_at_mouth = self.must_wait_at_mouth(grid, id);
        if self.members[id].course.is_at_mouth {
            if self.review_when_held_up(maps, id) {
                self.wake(id);
            }
            return;
        }
        let partner = self.must_lead_out(grid, id, edge.to);
        if partner.is_some_and(|partner| self.lead_out(maps, id, partner)) {
            return self.count_futile(maps, id, 1);
        }
        if self.try_push(maps, id, edge, Force::Asks) == Outcome::Goes || self.is_on_place(id) {
            return;
        }
        // A step back would undo whatever led it here, and it could go to and fro.
        if let Some((other_way, _)) = self.exchange(grid, id)
            && other_way.to != self.members[id].motion.came_from
            && self.try_push(maps, id, other_way, Force::Asks) == Outcome::Goes
        {
            return;
        }
        self.review_when_held_up(maps, id);
        if let Some(edge) = self.members[id].path.next_edge(grid) {
            self.push_through(maps, id, edge);
        }
    }

    /// For a member that has found no way past those who are in its way.
    fn push_through(&mut self, maps: &Maps, id: MemberId, edge: Edge) {
        let member = &self.members[id];
        let is_gain = member.path.left().saturating_sub(edge.cost) < member.struggle.best;
        // A knot with one who rests is best untied before that one has been pushed off its place.
        let in_the_way = member
            .contention
            .waits_for
            .and_then(|other| self.members.get(other));
        if !is_gain && in_the_way.is_some_and(|other| other.is_settled() && other.makes_way()) {
            self.count_futile(maps, id, STANDSTILL);
            if !self.members[id].is_standing() {
                return;
            }
        }
        let obstacle = self.barred_by(id).filter(|&it| self.members[it].is_fixed());
        let force = match obstacle {
            // Pushing would only win it a better place in a queue that does not move.
            Some(_) => Force::Asks,
            None => self.force_of(id),
        };
        match (self.try_push(maps, id, edge, force), obstacle) {
            (Outcome::Goes, _) => self.count_futile(maps, id, u32::from(!is_gain)),
            (_, Some(obstacle)) => self.note_obstacle(id, obstacle),
            (Outcome::Stays, None) => self.note_standstill(maps, id, force),
            (Outcome::Later, None) => {}
        }
    }

    /// How hard a member pushes, by how long it has waited.
    fn force_of(&self, id: MemberId) -> Force {
        if self.members[id].motion.waited >= INSIST_AFTER {
            Force::Insists
        } else {
            Force::Displaces
        }
    }

    /// For a member that nobody could make way for.
    fn note_standstill(&mut self, maps: &Maps, id: MemberId, force: Force) {
        let Some(other) = self.members[id].contention.waits_for else {
            return;
        };
        let there = &self.members[other];
        let (is_fixed, rests, node) = (there.is_fixed(), there.is_resting(), there.planned_at);
        if !is_fixed && force == Force::Insists {
            self.count_futile(maps, id, STANDSTILL);
        }
        let member = &mut self.members[id];
        if !member.is_standing() {
            return;
        }
        if is_fixed || (member.is_blocked() && member.struggle.knots >= HOPELESS) {
            member.contention.barred_by = Some((other, node));
        }
        if is_fixed || (rests && member.struggle.knots > 0) {
            self.note_obstacle(id, other);
        }
    }

    /// Books a step with all that it needs, or notes whom the member waits for.
    fn try_push(&mut self, maps: &Maps, id: MemberId, edge: Edge, force: Force) -> Outcome {
        let mut push = self.begin_push(id, force);
        let outcome = self.try_step(maps, &mut push, id, edge, 0);
        if outcome == Outcome::Goes {
            self.commit(maps, push);
            return outcome;
        }
        let member = &self.members[id];
        let cells = swept(maps[member.profile].grid(), member.footprint, edge);
        let in_the_way = cells.iter().filter_map(|&cell| self.occupant(cell, id));
        let in_the_way = in_the_way.max_by_key(|&other| self.members[other].is_fixed());
        self.members[id].contention.waits_for = in_the_way.or(push.awaited);
        for other in [in_the_way, push.awaited].into_iter().flatten() {
            let waiters = &mut self.members[other].contention.waiters;
            if !waiters.contains(&id) {
                waiters.push(id);
            }
        }
        outcome
    }
}
