//! Planning the long way round members that will not move, when no short way has been found.
//!
//! A member that has run into one avoids the whole cluster. One search serves all who are waiting for
//! a detour, in turn and within the budget.

use std::collections::VecDeque;

use pathfinding::prelude::bfs_reach;

use super::member::PATIENCE;
use super::{Crowd, Maps, MemberId};
use crate::grid::{Cost, Node, Pos};
use crate::search::{Algorithm, Searcher};
use crate::world::Path;

/// After this many detours for one order, another no longer counts as progress.
const FREE_DETOURS: u32 = 16;

/// In steps: a stop that is shorter than this is waited out, unless the way round is no longer than this.
pub(super) const BRIEF_STOP: Cost = 4;

#[derive(Debug, Default)]
pub(super) struct Detours {
    queue: VecDeque<MemberId>,
    searcher: Searcher,
    /// The start and the end of the search that is under way for the first in the queue.
    between: Option<[Node; 2]>,
    pub leaves_links_to_agents: bool,
}

impl Detours {
    pub fn forget(&mut self, id: MemberId) {
        if self.queue.front() == Some(&id) {
            self.between = None;
        }
        self.queue.retain(|&other| other != id);
    }
}

impl Crowd {
    /// Whether a member that will not move has stood for so short a time that `id` should wait for it,
    /// and not go a long way round.
    pub(super) fn may_soon_leave(&self, other: MemberId, id: MemberId) -> bool {
        self.steps_since(id, self.members[other].motion.moved_at) < BRIEF_STOP as f32
    }

    /// `other` is on the member's path, and has not made way.
    pub(super) fn note_obstacle(&mut self, id: MemberId, other: MemberId) {
        let member = &self.members[id];
        let is_too_soon =
            member.struggle.stalled < member.struggle.retry_at || self.may_soon_leave(other, id);
        if is_too_soon || member.place.gathering.is_some() {
            return;
        }
        let (shape, first) = (&self.shape, self.members[other].held[0]);
        let is_in_cluster = |&node: &Node| {
            let reservation = &self.reservations[node];
            let there = reservation
                .holder
                .other_than(id)
                .or(reservation.leaver.other_than(id));
            there.is_some_and(|there| there == other || self.members[there].is_fixed())
        };
        let around = |&node: &Node| {
            (shape.layout().dirs().into_iter())
                .map(move |dir| shape.next(node, dir))
                .filter(is_in_cluster)
        };
        let cluster: Vec<_> = bfs_reach(first, around)
            .map(|node| shape.pos(node))
            .collect();
        self.spend(cluster.len() as u64);
        let mut avoided = self.still_avoided(id);
        avoided.extend(cluster);
        avoided.sort_unstable();
        avoided.dedup();
        self.members[id].course.avoided = avoided;
        self.ask_for_detour(id);
    }

    fn still_avoided(&self, id: MemberId) -> Vec<Pos> {
        let is_held = |tile: &Pos| {
            (self.holder(*tile)).is_some_and(|there| {
                self.members[there].is_fixed() || self.members[there].is_resting()
            })
        };
        self.members[id]
            .course
            .avoided
            .iter()
            .copied()
            .filter(is_held)
            .collect()
    }

    /// Asks for a way round those whom a member has met, if its new path leads into them.
    pub(super) fn recall_obstacles(&mut self, id: MemberId) {
        let (mut avoided, path) = (self.still_avoided(id), &self.members[id].path);
        let is_avoided = |node| avoided.binary_search(&self.shape.pos(node)).is_ok();
        if is_avoided(path.end()) {
            avoided.clear();
        } else if !avoided.is_empty() && path.ahead().any(is_avoided) {
            self.ask_for_detour(id);
        }
        self.members[id].course.avoided = avoided;
    }

    /// Gives a member another path from its tile.
    fn reroute(&mut self, id: MemberId, path: Path) {
        self.cancel_bookings(id);
        self.members[id].path = path;
        self.members[id].contention.barred_by = None;
        self.note_new_path(id);
        self.wake(id);
    }

    pub(super) fn ask_for_detour(&mut self, id: MemberId) {
        let member = &mut self.members[id];
        if member.struggle.stalled >= member.struggle.retry_at {
            member.struggle.retry_at = f32::INFINITY;
            self.detours.queue.push_back(id);
        }
    }

    /// Leaves half of the budget for traffic.
    pub(super) fn find_detours(&mut self, maps: &Maps) {
        let kept = self.allowance.max(0) / 2;
        while let Some(&id) = self.detours.queue.front().filter(|_| self.budget > kept) {
            let (member, detours) = (&self.members[id], &mut self.detours);
            let (map, ends) = (maps[member.profile], [member.path.at, member.path.end()]);
            if detours
                .between
                .take_if(|between| *between != ends)
                .is_some()
            {
                // It has been moved, and may be again, so the others go first.
                detours.queue.rotate_left(1);
                continue;
            }
            if detours.between.replace(ends).is_none() {
                let goal = member.goal_at(self.shape.pos(member.path.end()));
                (detours.searcher).begin_seeking(
                    Algorithm::Auto,
                    self.shape.pos(member.path.at),
                    &goal,
                );
            }
            // A member that misses a way which has opened meanwhile asks again.
            detours.searcher.absorb(map, std::iter::empty());
            let allowed = (self.budget - kept).unsigned_abs();
            let mut left = allowed;
            let found = detours.searcher.resume(map, &mut left, &mut ());
            self.spend(allowed - left + 16);
            let Some(found) = found else { return };
            self.detours.forget(id);
            self.note_change(id);

            let on_end = self.reservations[self.members[id].path.end()].holder.get();
            let will_be_free = on_end.is_some_and(|other| self.members[other].order.is_open);
            let member = &mut self.members[id];
            member.struggle.retry_at = 0.0;
            if found.solved() && found.path.last() == Some(&self.shape.pos(member.path.end())) {
                let path = Path::along(map.grid(), &found.path);
                if path.edges(map.grid()).any(|edge| edge.is_none()) {
                    continue;
                }
                if self.detours.leaves_links_to_agents
                    && path.edges(map.grid()).flatten().any(|it| it.dir.is_none())
                {
                    member.news.needs_route = true;
                    continue;
                }
                self.reroute(id, path);
                let member = &mut self.members[id];
                member.struggle.detours += 1;
                if member.struggle.detours <= FREE_DETOURS {
                    member.struggle.best = member.path.left();
                }
            } else if member.order.is_open {
                // It keeps its path, and so goes on as soon as that is clear. A way to its goal may leave out its next link.
                member.news.needs_route = member.order.exits && !member.is_blocked();
                member.struggle.stalled = member.struggle.stalled.max(PATIENCE);
                member.struggle.retry_at = member.struggle.stalled + PATIENCE / 4.0;
            } else if will_be_free {
                member.struggle.retry_at = member.struggle.stalled + PATIENCE / 4.0;
            } else {
                // It was only going back to its place, and can do without.
                self.give_up_place(id);
            }
        }
    }
}
