//! Getting two members past each other where there is no room.
//!
//! Pushing someone down a corridor is no use if it leads to a dead end, or if the pusher will stop
//! in it. Then the pusher backs out instead, and draws the other after it to the last junction.

use super::{Crowd, MemberId};
use crate::grid::{Grid, Node};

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
        let here = self.members[id].path.at;
        if grid.cell(next).exits.len() > 4 {
            return None;
        }
        let standing_on = |node| {
            let other = self.reservations[node].holder.other_than(id)?;
            (self.members[other].transit.is_none() && self.members[other].makes_way())
                .then_some(other)
        };
        let ahead = standing_on(next).filter(|&other| {
            self.members[other].choice.is_none()
                && self.would_trap(grid, [(id, 0), (other, 0)], here, next)
        });
        // Or it would itself be trapped by one who is coming after it, and can take its place.
        let behind = || {
            let mut around = grid
                .adjacent(here)
                .filter(|&node| node != next)
                .filter_map(standing_on);
            around.find(|&other| {
                self.members[other].path.next() == Some(here)
                    && self.reservations[here].booker.other_than(other).is_none()
                    && self.would_trap(grid, [(other, 1), (id, 1)], here, next)
            })
        };
        ahead
            .or_else(behind)
            .filter(|_| self.leads_to_junction(grid, next, here))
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
        let [(pusher, taken), (pushed, pushed_taken)] =
            members.map(|(id, taken)| (&self.members[id].path, taken));
        for steps in 0..LOOK_AHEAD {
            // The one in front is content if its own path has come this way.
            let is_content = || match (pushed_taken + steps).checked_sub(1) {
                Some(nth) => pushed.nth(nth) == Some(front),
                None => pushed.next() != Some(back),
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
                .holder
                .get()
                .map(|id| &self.members[id])
                .filter(|member| member.is_resting());
            resting.is_some_and(|member| member.immovable || grid.cell(way).exits.len() == 1)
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
