//! What a standing member tries in order to take the next step of its path. The gentlest options come first.

use super::corridor::must_lead_out;
use super::detour::{ask_for_detour, note_obstacle};
use super::exchange::exchange;
use super::floor::Floor;
use super::gather::is_on_place;
use super::guide::review_when_held_up;
use super::knots::count_futile;
use super::passages::must_wait_at_mouth;
use super::pibt::{Force, Reply};
use super::pibt::{begin_push, commit, roll_back, try_step};
use super::reservations::swept;
use super::{Crowd, Maps, MemberId};
use crate::grid::Edge;
use smallvec::SmallVec;

/// In steps' time: how long a member waits for a queue to move before it pushes through.
const INSIST_AFTER: f32 = 2.0;

/// A push for which no member could make way counts as this many futile pushes.
const STANDSTILL: u32 = 4;

/// A member lets others go first once this many searches of its knot have not helped.
const HOPELESS: u32 = 4;

pub(super) fn choose(crowd: &mut Crowd, maps: &Maps, id: MemberId) {
    let member = &crowd.floor.members[id];
    let grid = maps[crowd.floor.members[id].profile].grid();
    if !member.is_standing() || member.wish().is_none() {
        return;
    }
    if member.order.keeps_to_path {
        if let Some(edge) = member.path.next_edge(grid) {
            try_push(crowd, maps, id, edge, force_of(&crowd.floor, id));
        }
        return;
    }
    let Some(edge) = member.path.next_edge(grid) else {
        return ask_for_detour(crowd, id);
    };
    crowd.floor.members[id].course.is_at_mouth = must_wait_at_mouth(crowd, grid, id);
    if crowd.floor.members[id].course.is_at_mouth {
        if review_when_held_up(crowd, maps, id) {
            crowd.floor.wake(id);
        }
        return;
    }
    let partner = must_lead_out(crowd, grid, id, edge.to);
    if partner.is_some_and(|partner| lead_out(crowd, maps, id, partner)) {
        return count_futile(crowd, maps, id, 1);
    }
    if try_push(crowd, maps, id, edge, Force::Asks) == Reply::Goes || is_on_place(crowd, id) {
        return;
    }
    // Never step back: that would undo the move that led here, and the member could oscillate.
    if let Some((other_way, _)) = exchange(&crowd.floor, grid, id)
        && other_way.to != crowd.floor.members[id].motion.came_from
        && try_push(crowd, maps, id, other_way, Force::Asks) == Reply::Goes
    {
        return;
    }
    review_when_held_up(crowd, maps, id);
    if let Some(edge) = crowd.floor.members[id].path.next_edge(grid) {
        push_through(crowd, maps, id, edge);
    }
}

/// For a member that has found no way past the members that are in its way.
fn push_through(crowd: &mut Crowd, maps: &Maps, id: MemberId, edge: Edge) {
    let member = &crowd.floor.members[id];
    let is_gain = member.path.left().saturating_sub(edge.cost) < member.struggle.best;
    // If a resting member is in the way, try to untie the knot before that member is pushed off its place.
    let in_the_way = member
        .contention
        .waits_for
        .and_then(|other| crowd.floor.members.get(other));
    if !is_gain && in_the_way.is_some_and(|other| other.is_settled() && other.makes_way()) {
        count_futile(crowd, maps, id, STANDSTILL);
        if !crowd.floor.members[id].is_standing() {
            return;
        }
    }
    let obstacle = crowd
        .floor
        .barred_by(id)
        .filter(|&it| crowd.floor.members[it].is_fixed());
    let force = match obstacle {
        // Pushing would only move the member up a queue that is not moving.
        Some(_) => Force::Asks,
        None => force_of(&crowd.floor, id),
    };
    match (try_push(crowd, maps, id, edge, force), obstacle) {
        (Reply::Goes, _) => count_futile(crowd, maps, id, u32::from(!is_gain)),
        (_, Some(obstacle)) => note_obstacle(crowd, id, obstacle),
        (Reply::Stays, None) => note_standstill(crowd, maps, id, force),
        (Reply::Later, None) => {}
    }
}

/// How hard a member pushes, by how long it has waited.
fn force_of(floor: &Floor, id: MemberId) -> Force {
    if floor.members[id].motion.waited >= INSIST_AFTER {
        Force::Insists
    } else {
        Force::Displaces
    }
}

/// For a member that nobody could make way for.
fn note_standstill(crowd: &mut Crowd, maps: &Maps, id: MemberId, force: Force) {
    let Some(other) = crowd.floor.members[id].contention.waits_for else {
        return;
    };
    let there = &crowd.floor.members[other];
    let (is_fixed, rests, node) = (there.is_fixed(), there.is_resting(), there.planned_at);
    if !is_fixed && force == Force::Insists {
        count_futile(crowd, maps, id, STANDSTILL);
    }
    let member = &mut crowd.floor.members[id];
    if !member.is_standing() {
        return;
    }
    if is_fixed || (member.is_blocked() && member.struggle.knots >= HOPELESS) {
        member.contention.barred_by = Some((other, node));
    }
    if is_fixed || (rests && member.struggle.knots > 0) {
        note_obstacle(crowd, id, other);
    }
}

/// Books a step and all the moves of others that it needs. On failure, records which member this member waits for.
fn try_push(crowd: &mut Crowd, maps: &Maps, id: MemberId, edge: Edge, force: Force) -> Reply {
    let mut push = begin_push(&mut crowd.floor, id, force);
    let outcome = try_step(crowd, maps, &mut push, id, edge, 0);
    if outcome == Reply::Goes {
        commit(crowd, maps, push);
        return outcome;
    }
    let member = &crowd.floor.members[id];
    let cells = swept(maps[member.profile].grid(), member.footprint, edge);
    let in_the_way = cells
        .iter()
        .filter_map(|&cell| crowd.floor.occupant(cell, id));
    let in_the_way = in_the_way.max_by_key(|&other| crowd.floor.members[other].is_fixed());
    crowd.floor.members[id].contention.waits_for = in_the_way.or(push.awaited);
    for other in [in_the_way, push.awaited].into_iter().flatten() {
        let waiters = &mut crowd.floor.members[other].contention.waiters;
        if !waiters.contains(&id) {
            waiters.push(id);
        }
    }
    outcome
}

/// Backs a member off by a step, and draws `partner` after it. Returns whether it could.
fn lead_out(crowd: &mut Crowd, maps: &Maps, id: MemberId, partner: MemberId) -> bool {
    let (member, other) = (&crowd.floor.members[id], &crowd.floor.members[partner]);
    let (grid, here) = (maps[member.profile].grid(), member.planned_at);
    let Some(drawn) =
        (crowd
            .floor
            .side_steps(maps[other.profile].grid(), partner, other.planned_at))
        .find(|edge| edge.to == here)
    else {
        return false;
    };
    let mut steps: SmallVec<[Edge; 8]> = (crowd.floor.side_steps(grid, id, here))
        .filter(|edge| edge.to != other.planned_at && Some(edge.to) != member.wish())
        .collect();
    let partners_way = other.path.nth(other.bookings.len() + 1);
    steps.sort_by_key(|edge| {
        (
            Some(edge.to) == partners_way,
            crowd.floor.occupant(edge.to, id).is_some(),
        )
    });
    for edge in steps {
        let mut push = begin_push(&mut crowd.floor, id, Force::Insists);
        push.exempt.push(partner);
        let is_done = [(id, edge), (partner, drawn)]
            .into_iter()
            .all(|(id, edge)| try_step(crowd, maps, &mut push, id, edge, 0) == Reply::Goes);
        if is_done {
            commit(crowd, maps, push);
            return true;
        }
        roll_back(&mut crowd.floor, &mut push, 0);
    }
    false
}
