//! Filling goals that lie side by side from the inside out, so that nobody is shut out of its own.
//!
//! The depth of a goal is how far it lies from the nearest tile that is nobody's. A member does not come
//! to rest while a deeper goal near its own has yet to be filled, and meanwhile lets itself be pushed
//! about. So every empty goal can be reached without moving anybody who has arrived.

use pathfinding::prelude::bfs_reach;
use rustc_hash::FxHashSet;

use super::rings::Rings;
use super::{Crowd, MemberId};
use crate::grid::{Grid, Node};

/// The fewest goals side by side that make a formation, and one that is too large to put back in
/// order once it has been pushed about.
const LEAST_MEMBERS: usize = 5;
const LEAST_PACKED: usize = 16;

/// A member waits only for those who are within this many steps of their goals, and for no more than
/// this many steps' time.
const NEAR: usize = 64;
const MAX_WAIT: f32 = 120.0;

/// A goal that has no way out within this many tiles is as deep as can be told.
const MAX_TILES: usize = 2000;

/// Fewer free tiles than this are a gap between goals, and no way out.
const OUTSIDE: usize = 128;

impl Crowd {
    /// Notes where a member has been sent, or with `is_bound` false takes that back.
    pub(super) fn mark_goal(&mut self, id: MemberId, is_bound: bool) {
        for cell in self.covered(id, self.members[id].goal) {
            let bound = &mut self.reservations[cell].bound;
            match is_bound {
                true if bound.get().is_none() => bound.set(id),
                true => {}
                false => bound.clear(id),
            }
        }
    }

    /// Decides whether a member that is on its goal, or has been, must wait for another.
    pub(super) fn let_deeper_go_first(&mut self, grid: &Grid, id: MemberId) {
        let member = &self.members[id];
        if !member.ordered || member.claim.is_some() || member.gathering.is_some() {
            return;
        }
        let steps = member.path.steps();
        let is_due = steps == 0 || (member.review_in == 0 && !member.is_in_formation);
        if is_due && steps <= NEAR && member.struggle.reached_at.is_none() {
            let cluster = bfs_reach(id, |&id| self.companions(grid, id, 1));
            let size = cluster.take(LEAST_PACKED).count();
            self.members[id].is_in_formation = size >= LEAST_MEMBERS;
            self.members[id].is_packed = size >= LEAST_PACKED;
        }
        let member = &mut self.members[id];
        if !member.is_in_formation || (steps > 0 && member.gives_way_to.is_none()) {
            return;
        }
        let (awaited, since) = (
            member.gives_way_to,
            *member.struggle.reached_at.get_or_insert(self.age),
        );
        self.members[id].gives_way_to = match awaited {
            _ if self.steps_since(id, since) >= MAX_WAIT => None,
            Some(other) if self.is_worth_waiting_for(id, other) => awaited,
            _ => self.deeper_nearby(grid, id),
        };
    }

    /// Those who set out with a member, and whose goals are within so many steps of its own.
    fn companions(&self, grid: &Grid, id: MemberId, steps: usize) -> Vec<MemberId> {
        let member = &self.members[id];
        let mut cells = self.covered(id, member.goal).into_vec();
        for _ in 0..steps {
            cells = cells
                .iter()
                .flat_map(|&cell| grid.adjacent(cell).chain([cell]))
                .collect();
        }
        let others = cells
            .iter()
            .filter_map(|&cell| self.reservations[cell].bound.other_than(id));
        let mut others =
            Vec::from_iter(others.filter(|&other| self.members[other].set_out_with(member)));
        others.sort_unstable();
        others.dedup();
        others
    }

    fn is_worth_waiting_for(&self, id: MemberId, other: MemberId) -> bool {
        let member = &self.members[id];
        self.members.get(other).is_some_and(|other| {
            other.ordered
                && other.set_out_with(member)
                && other.speed > 0.0
                && other.goal != member.goal
                && other.path.end() == other.goal
                && other.path.steps() <= NEAR
                && !other.is_blocked()
        })
    }

    fn deeper_nearby(&mut self, grid: &Grid, id: MemberId) -> Option<MemberId> {
        let mut others = self.companions(grid, id, 2);
        others.retain(|&other| self.is_worth_waiting_for(id, other));
        let own = (!others.is_empty()).then(|| self.depth(grid, id))?;
        others
            .into_iter()
            .find(|&other| self.depth(grid, other) > own)
    }

    /// A member's depth is worked out once, when all the goals round it are known.
    fn depth(&mut self, grid: &Grid, id: MemberId) -> u32 {
        if let Some(depth) = self.members[id].struggle.depth {
            return depth;
        }
        let is_free = |&node: &Node| {
            let there = &self.reservations[node];
            there.bound.get().or(there.owner.get()).is_none()
        };
        let (mut rings, mut gaps) = (Rings::new([self.members[id].goal]), FxHashSet::default());
        let (mut depth, mut nth) = (None, 0);
        while nth < MAX_TILES
            && let Some((node, steps)) = rings.get(nth, |node| grid.adjacent(node))
        {
            nth += 1;
            if is_free(&node) && !gaps.contains(&node) {
                let room = bfs_reach(node, |&node| grid.adjacent(node).filter(is_free));
                let known = gaps.len();
                gaps.extend(room.take(OUTSIDE));
                if gaps.len() - known == OUTSIDE {
                    depth = Some(steps);
                    break;
                }
                // On a small map, the nearest gap is all the outside that there is.
                depth.get_or_insert(steps);
            }
        }
        self.spend((nth + gaps.len()) as u64);
        *self.members[id]
            .struggle
            .depth
            .insert(depth.unwrap_or(u32::MAX))
    }
}
