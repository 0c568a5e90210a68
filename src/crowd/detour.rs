//! Planning the long way round members that will not move, when no short way has been found.
//!
//! A member that runs into an immovable member avoids the whole cluster of them. Members that need a detour share one searcher,
//! and take turns within the budget.

use std::collections::VecDeque;

use pathfinding::prelude::bfs_reach;

use super::floor::Floor;
use super::member::PATIENCE;
use super::{Crowd, Maps, MemberId};
use crate::grid::{Cost, Node, Pos};
use crate::search::{Algorithm, Searcher};
use crate::world::Path;

/// After this many detours for one order, a further detour no longer counts as progress.
const FREE_DETOURS: u32 = 16;

/// In steps. A member waits for an obstacle that has stood for less than this, unless the way round is no longer than this.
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

/// Whether a member that will not move has stood for so short a time that `id` should wait for it,
/// and not go a long way round.
pub(super) fn may_soon_leave(floor: &Floor, other: MemberId, id: MemberId) -> bool {
    floor.steps_since(id, floor.members[other].motion.moved_at) < BRIEF_STOP as f32
}

/// Records that `other` is on the member's path and has not made way, and asks for a detour unless it is too soon.
pub(super) fn note_obstacle(crowd: &mut Crowd, id: MemberId, other: MemberId) {
    let member = &crowd.floor.members[id];
    let is_too_soon = member.struggle.stalled < member.struggle.retry_at
        || may_soon_leave(&crowd.floor, other, id);
    if is_too_soon || member.place.gathering.is_some() {
        return;
    }
    let (shape, first) = (&crowd.floor.shape, crowd.floor.members[other].held[0]);
    let is_in_cluster = |&node: &Node| {
        let reservation = &crowd.floor.reservations[node];
        let there = reservation
            .holder
            .other_than(id)
            .or(reservation.leaver.other_than(id));
        there.is_some_and(|there| there == other || crowd.floor.members[there].is_fixed())
    };
    let around = |&node: &Node| {
        (shape.layout().dirs().into_iter())
            .map(move |dir| shape.next(node, dir))
            .filter(is_in_cluster)
    };
    let cluster: Vec<_> = bfs_reach(first, around)
        .map(|node| shape.pos(node))
        .collect();
    crowd.budget.spend(cluster.len() as u64);
    let mut avoided = still_avoided(crowd, id);
    avoided.extend(cluster);
    avoided.sort_unstable();
    avoided.dedup();
    crowd.floor.members[id].course.avoided = avoided;
    ask_for_detour(crowd, id);
}

fn still_avoided(crowd: &Crowd, id: MemberId) -> Vec<Pos> {
    let is_held = |tile: &Pos| {
        (crowd.holder(*tile)).is_some_and(|there| {
            crowd.floor.members[there].is_fixed() || crowd.floor.members[there].is_resting()
        })
    };
    crowd.floor.members[id]
        .course
        .avoided
        .iter()
        .copied()
        .filter(is_held)
        .collect()
}

/// Asks for a way round the members that a member has met, if its new path leads into them.
pub(super) fn recall_obstacles(crowd: &mut Crowd, id: MemberId) {
    let (mut avoided, path) = (still_avoided(crowd, id), &crowd.floor.members[id].path);
    let is_avoided = |node| avoided.binary_search(&crowd.floor.shape.pos(node)).is_ok();
    if is_avoided(path.end()) {
        avoided.clear();
    } else if !avoided.is_empty() && path.ahead().any(is_avoided) {
        ask_for_detour(crowd, id);
    }
    crowd.floor.members[id].course.avoided = avoided;
}

/// Gives a member another path from its tile.
fn reroute(floor: &mut Floor, id: MemberId, path: Path) {
    floor.cancel_bookings(id);
    floor.members[id].path = path;
    floor.members[id].contention.barred_by = None;
    floor.note_new_path(id);
    floor.wake(id);
}

pub(super) fn ask_for_detour(crowd: &mut Crowd, id: MemberId) {
    let member = &mut crowd.floor.members[id];
    if member.struggle.stalled >= member.struggle.retry_at {
        member.struggle.retry_at = f32::INFINITY;
        crowd.detours.queue.push_back(id);
    }
}

/// Runs the queued detour searches. Leaves half of the budget for searches through traffic.
pub(super) fn find_detours(crowd: &mut Crowd, maps: &Maps) {
    let kept = crowd.budget.granted.max(0) / 2;
    while crowd.budget.left > kept
        && let Some(&id) = crowd.detours.queue.front()
    {
        let (member, detours) = (&crowd.floor.members[id], &mut crowd.detours);
        let (map, ends) = (maps[member.profile], [member.path.at, member.path.end()]);
        if detours
            .between
            .take_if(|between| *between != ends)
            .is_some()
        {
            // The member was moved during its search and may be moved again, so the other members go first.
            detours.queue.rotate_left(1);
            continue;
        }
        if detours.between.replace(ends).is_none() {
            let goal = member.goal_at(crowd.floor.shape.pos(member.path.end()));
            (detours.searcher).begin_seeking(
                Algorithm::Auto,
                crowd.floor.shape.pos(member.path.at),
                &goal,
            );
        }
        // The search ignores map edits. If it misses a way that has just opened, the member asks again.
        detours.searcher.absorb(map, std::iter::empty());
        let allowed = (crowd.budget.left - kept).unsigned_abs();
        let mut left = allowed;
        let found = detours.searcher.resume(map, &mut left, &mut ());
        crowd.budget.spend(allowed - left + 16);
        let Some(found) = found else { return };
        crowd.detours.forget(id);
        crowd.floor.note_change(id);

        let on_end = crowd.floor.reservations[crowd.floor.members[id].path.end()]
            .holder
            .get();
        let will_be_free = on_end.is_some_and(|other| crowd.floor.members[other].order.is_open);
        let member = &mut crowd.floor.members[id];
        member.struggle.retry_at = 0.0;
        if found.solved() && found.path.last() == Some(&crowd.floor.shape.pos(member.path.end())) {
            let path = Path::along(map.grid(), &found.path);
            if path.edges(map.grid()).any(|edge| edge.is_none()) {
                continue;
            }
            if crowd.detours.leaves_links_to_agents
                && path.edges(map.grid()).flatten().any(|it| it.dir.is_none())
            {
                member.news.needs_route = true;
                continue;
            }
            reroute(&mut crowd.floor, id, path);
            let member = &mut crowd.floor.members[id];
            member.struggle.detours += 1;
            if member.struggle.detours <= FREE_DETOURS {
                member.struggle.best = member.path.left();
            }
        } else if member.order.is_open {
            // The member keeps its path, so it moves on as soon as the path is clear. A new route to its goal might avoid its
            // next link.
            member.news.needs_route = member.order.exits && !member.is_blocked();
            member.struggle.stalled = member.struggle.stalled.max(PATIENCE);
            member.struggle.retry_at = member.struggle.stalled + PATIENCE / 4.0;
        } else if will_be_free {
            member.struggle.retry_at = member.struggle.stalled + PATIENCE / 4.0;
        } else {
            // The member was only returning to its place, so it can stay where it is.
            crowd.give_up_place(id);
        }
    }
}
