//! Fills goals that lie side by side from the inside out, so that no member is shut out of its own goal.
//!
//! The depth of a goal is its distance from the nearest tile that belongs to no member. A member does not come to rest while a
//! deeper goal of its formation is still empty, and until then it can be pushed about. So every empty goal can be reached
//! without moving a member that has arrived.

use pathfinding::prelude::bfs_reach;
use rustc_hash::FxHashSet;

use super::floor::Floor;
use super::member::Formation;
use super::{Crowd, MemberId};
use crate::grid::{Grid, Node};
use crate::places::Rings;

/// The fewest adjacent goals that make a formation, and the fewest that make a packed formation. A packed formation is too
/// large to put back in order once it has been pushed about.
const LEAST_MEMBERS: usize = 5;
const LEAST_PACKED: usize = 16;

/// A member waits only for members within `NEAR` steps of their goals. It waits at most `MAX_WAIT` steps' time for a member
/// that is not itself waiting.
const NEAR: usize = 64;
const MAX_WAIT: f32 = 120.0;

/// How many of the nearest goals a member compares with its own goal.
const MAX_COMPARED: usize = 256;

/// The search for a goal's depth gives up after this many tiles.
const MAX_TILES: usize = 2000;

/// An area with fewer free tiles than this is a gap between goals, and does not count as the outside.
const OUTSIDE: usize = 128;

/// Decides whether a member that is on its goal, or has been, must wait for another.
pub(super) fn let_deeper_go_first(crowd: &mut Crowd, grid: &Grid, id: MemberId) {
    let member = &crowd.floor.members[id];
    if !member.order.is_open || member.place.claim.is_some() || member.place.gathering.is_some() {
        return;
    }
    let steps = member.path.steps();
    let is_due = steps == 0 || (member.course.review_in == 0 && !member.is_in_formation());
    if is_due && steps <= NEAR && member.struggle.waiting_since.is_none() {
        crowd.floor.members[id].place.formation =
            match formation(&crowd.floor, grid, id).take(LEAST_PACKED).count() {
                ..LEAST_MEMBERS => Formation::None,
                LEAST_MEMBERS..LEAST_PACKED => Formation::Small,
                _ => Formation::Packed,
            };
    }
    let member = &mut crowd.floor.members[id];
    if !member.is_in_formation() || (steps > 0 && member.place.gives_way_to.is_none()) {
        return;
    }
    let since = *member
        .struggle
        .waiting_since
        .get_or_insert(crowd.floor.clock.age);
    let awaited = match crowd.floor.members[id].place.gives_way_to {
        _ if crowd.floor.steps_since(id, since) >= MAX_WAIT => None,
        Some(other) if is_worth_waiting_for(&crowd.floor, id, other) => Some(other),
        _ => nearest_deeper(crowd, grid, id),
    };
    // Each member waits for a member with a deeper goal, so the last member of a chain is either travelling or times out.
    if awaited.is_some_and(|other| crowd.floor.members[other].place.gives_way_to.is_some()) {
        crowd.floor.members[id].struggle.waiting_since = Some(crowd.floor.clock.age);
    }
    crowd.floor.members[id].place.gives_way_to = awaited;
}

/// The members of a formation, nearest first: `id`, and the members that set out with it and whose goals connect to its goal.
fn formation(floor: &Floor, grid: &Grid, id: MemberId) -> impl Iterator<Item = MemberId> {
    bfs_reach(id, move |&id| {
        let member = &floor.members[id];
        let cells = floor.covered(id, member.order.goal).into_iter();
        (cells.flat_map(|cell| grid.adjacent(cell)))
            .filter_map(move |cell| floor.reservations[cell].bound.other_than(id))
            .filter(move |&other| floor.members[other].set_out_with(member))
    })
}

fn is_worth_waiting_for(floor: &Floor, id: MemberId, other: MemberId) -> bool {
    let member = &floor.members[id];
    floor.members.get(other).is_some_and(|other| {
        other.order.is_open
            && other.set_out_with(member)
            && other.motion.speed > 0.0
            && other.order.goal != member.order.goal
            && other.path.end() == other.order.goal
            && other.path.steps() <= NEAR
            && !other.is_blocked()
    })
}

fn nearest_deeper(crowd: &mut Crowd, grid: &Grid, id: MemberId) -> Option<MemberId> {
    let mut others = Vec::from_iter(formation(&crowd.floor, grid, id).take(MAX_COMPARED));
    crowd.budget.spend(others.len() as u64);
    others.retain(|&other| is_worth_waiting_for(&crowd.floor, id, other));
    let own = (!others.is_empty()).then(|| depth(crowd, grid, id))?;
    others
        .into_iter()
        .find(|&other| depth(crowd, grid, other) > own)
}

/// A member's depth is worked out once, when all the goals round it are known.
fn depth(crowd: &mut Crowd, grid: &Grid, id: MemberId) -> u32 {
    if let Some(depth) = crowd.floor.members[id].struggle.depth {
        return depth;
    }
    let is_free = |&node: &Node| {
        let there = &crowd.floor.reservations[node];
        there.bound.get().or(there.owner.get()).is_none()
    };
    let mut rings = Rings::new([crowd.floor.members[id].order.goal]);
    let mut gaps = FxHashSet::default();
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
            // On a small map there may be no large free area, so the nearest gap counts as the outside.
            depth.get_or_insert(steps);
        }
    }
    crowd.budget.spend((nth + gaps.len()) as u64);
    *crowd.floor.members[id]
        .struggle
        .depth
        .insert(depth.unwrap_or(u32::MAX))
}
