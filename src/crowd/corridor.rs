//! Getting two members past each other where there is no room.
//!
//! Pushing someone down a corridor is no use if it leads to a dead end, or if the pusher will stop
//! in it. Then the pusher backs out instead, and draws the other after it to the last junction.

use smallvec::SmallVec;

use super::pibt::{Force, Outcome};
use super::{Crowd, Maps, MemberId};
use crate::grid::{Edge, Grid, Node};

/// How far along a corridor a member looks.
const LOOK_AHEAD: usize = 512;

enum WayOn {
    DeadEnd,
    Only(Node),
    Junction,
}

impl Crowd {
    /// The member that this one must lead out of its way, by backing off, before it goes to `next`.
    pub(super) fn must_lead_out(&self, grid: &Grid, id: MemberId, next: Node) -> Option<MemberId> {
        let member = &self.members[id];
        if grid.cell(next).exits.len() > 4 || member.is_wide() {
            return None;
        }
        let (here, priority) = (member.planned_at, member.priority(id));
        let standing_on = |node| {
            let other = self.reservations[node].planned.other_than(id)?;
            let there = &self.members[other];
            (there.makes_way() && !there.is_wide() && !there.gathers_with(member)).then_some(other)
        };
        let ahead = standing_on(next).filter(|&other| {
            self.outranks(priority, other)
                && self.would_trap(grid, [(id, 0), (other, 0)], here, next)
        });
        // Or it would itself be trapped by one who is coming after it, and can take its place.
        let behind = || {
            let around = grid.adjacent(here).filter(|&node| node != next);
            around.filter_map(standing_on).find(|&other| {
                self.members[other].wish() == Some(here)
                    && self.would_trap(grid, [(other, 1), (id, 1)], here, next)
            })
        };
        ahead
            .or_else(behind)
            .filter(|_| self.leads_to_junction(grid, next, here))
    }

    /// Whether a step would take a member to where the one who pushes it has to get past it.
    pub(super) fn leads_into_trap(
        &self,
        grid: &Grid,
        id: MemberId,
        step: Edge,
        pusher: MemberId,
    ) -> bool {
        let (member, behind) = (&self.members[id], &self.members[pusher]);
        behind.wish() == Some(step.from)
            && !member.is_wide()
            && !behind.is_wide()
            && !member.gathers_with(behind)
            && matches!(
                self.onward(grid, behind.planned_at, step.from),
                WayOn::Junction
            )
            && self.would_trap(grid, [(pusher, 1), (id, 1)], step.from, step.to)
    }

    /// Backs a member off by a step, and draws `partner` after it. Returns whether it could.
    pub(super) fn lead_out(&mut self, maps: &Maps, id: MemberId, partner: MemberId) -> bool {
        let (member, other) = (&self.members[id], &self.members[partner]);
        let (grid, here) = (maps[member.profile].grid(), member.planned_at);
        let Some(drawn) = (self.side_steps(maps[other.profile].grid(), partner, other.planned_at))
            .find(|edge| edge.to == here)
        else {
            return false;
        };
        let mut steps: SmallVec<[Edge; 8]> = (self.side_steps(grid, id, here))
            .filter(|edge| edge.to != other.planned_at && Some(edge.to) != member.wish())
            .collect();
        let partners_way = other.path.nth(other.bookings.len() + 1);
        steps.sort_by_key(|edge| {
            (
                Some(edge.to) == partners_way,
                self.occupant(edge.to, id).is_some(),
            )
        });
        for edge in steps {
            let mut push = self.begin_push(id, Force::Insists);
            push.exempt.push(partner);
            let is_done = [(id, edge), (partner, drawn)]
                .into_iter()
                .all(|(id, edge)| self.try_step(maps, &mut push, id, edge, 0) == Outcome::Goes);
            if is_done {
                self.commit(maps, push);
                return true;
            }
            self.roll_back(&mut push, 0);
        }
        false
    }

    /// Whether the first member, on `back`, would push the second, on `front`, to where that has to
    /// get past it. Each is given with how many steps of its path it takes to be on that tile.
    fn would_trap(
        &self,
        grid: &Grid,
        members: [(MemberId, usize); 2],
        mut back: Node,
        mut front: Node,
    ) -> bool {
        let [(pusher, taken), (pushed, pushed_taken)] = members.map(|(id, taken)| {
            let member = &self.members[id];
            (&member.path, taken + member.bookings.len())
        });
        for steps in 0..LOOK_AHEAD {
            // The one in front is content if its own path has come this way.
            let is_content = || match members[1].1 + steps {
                0 => pushed.nth(pushed_taken) != Some(back),
                _ => pushed.node_after(pushed_taken + steps) == Some(front),
            };
            match pusher.nth(taken + steps) {
                None => return steps > 0 && !is_content(),
                Some(wanted) if wanted != front => return false,
                Some(_) => {}
            }
            match self.onward(grid, back, front) {
                WayOn::Junction => return false,
                WayOn::DeadEnd => return !is_content(),
                WayOn::Only(next) => (back, front) = (front, next),
            }
        }
        false
    }

    fn leads_to_junction(&self, grid: &Grid, mut back: Node, mut front: Node) -> bool {
        for _ in 0..LOOK_AHEAD {
            match self.onward(grid, back, front) {
                WayOn::Junction => return true,
                WayOn::DeadEnd => return false,
                WayOn::Only(next) => (back, front) = (front, next),
            }
        }
        false
    }

    /// Counts the ways on from `node`. A side pocket cannot be used for passing while a member rests
    /// in it, and neither can the tile of a resting member who will not move.
    fn onward(&self, grid: &Grid, back: Node, node: Node) -> WayOn {
        let is_plugged = |way: Node| {
            let resting = self.reservations[way]
                .planned
                .get()
                .map(|id| &self.members[id])
                .filter(|member| member.wish().is_none());
            resting.is_some_and(|member| member.is_immovable() || grid.cell(way).exits.len() == 1)
        };
        let around = grid
            .cell(node)
            .exits
            .into_iter()
            .map(|dir| grid.next(node, dir));
        let mut ways = around.filter(|&way| way != back && !is_plugged(way));
        match (ways.next(), ways.next()) {
            (None, _) => WayOn::DeadEnd,
            (Some(way), None) => WayOn::Only(way),
            _ => WayOn::Junction,
        }
    }
}
