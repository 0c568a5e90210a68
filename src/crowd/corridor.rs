//! Getting two members past each other where there is no room.
//!
//! Pushing a member down a corridor is useless if the corridor is a dead end, or if the pusher will stop in it. In those cases
//! the pusher backs out to the last junction, and the other member follows it.

use super::member::Rank;

use super::floor::Floor;
use super::gather::is_on_place;
use super::{Crowd, MemberId};
use crate::grid::{Edge, Grid, Node};

/// How far along a corridor a member looks.
const MAX_CORRIDOR: usize = 512;

enum WayOn {
    DeadEnd,
    Only(Node),
    Junction,
}

/// The member that this one must lead out of its way, by backing off, before it goes to `next`.
pub(super) fn must_lead_out(
    crowd: &Crowd,
    grid: &Grid,
    id: MemberId,
    next: Node,
) -> Option<MemberId> {
    let member = &crowd.floor.members[id];
    if grid.cell(next).exits.len() > 4 || member.is_wide() {
        return None;
    }
    let (here, priority) = (member.planned_at, member.priority(id));
    let standing_on = |node| {
        let other = crowd.floor.reservations[node].planned.other_than(id)?;
        let there = &crowd.floor.members[other];
        (there.makes_way() && !there.is_wide() && !there.gathers_with(member)).then_some(other)
    };
    let ahead = standing_on(next).filter(|&other| {
        outranks(crowd, priority, other)
            && would_trap(&crowd.floor, grid, [(id, 0), (other, 0)], here, next)
    });
    // The member also backs off if a follower, which can take its tile, would trap it further on.
    let behind = || {
        let around = grid.adjacent(here).filter(|&node| node != next);
        around.filter_map(standing_on).find(|&other| {
            crowd.floor.members[other].wish() == Some(here)
                && would_trap(&crowd.floor, grid, [(other, 1), (id, 1)], here, next)
        })
    };
    let other = ahead.or_else(behind)?;
    leads_to_junction(&crowd.floor, grid, next, here).then_some(other)
}

/// Whether a step would take a member into a corridor where its pusher would later have to get past it.
pub(super) fn leads_into_trap(
    floor: &Floor,
    grid: &Grid,
    id: MemberId,
    step: Edge,
    pusher: MemberId,
) -> bool {
    let (member, behind) = (&floor.members[id], &floor.members[pusher]);
    behind.wish() == Some(step.from)
        && !member.is_wide()
        && !behind.is_wide()
        && !member.gathers_with(behind)
        && matches!(
            onward(floor, grid, behind.planned_at, step.from),
            WayOn::Junction
        )
        && would_trap(floor, grid, [(pusher, 1), (id, 1)], step.from, step.to)
}

/// Whether the first member, on `back`, would push the second member, on `front`, to a place from which the second has to get
/// past the first. Each member comes with the number of steps along its path at which it is on its tile.
fn would_trap(
    floor: &Floor,
    grid: &Grid,
    members: [(MemberId, usize); 2],
    mut back: Node,
    mut front: Node,
) -> bool {
    let [(pusher, taken), (pushed, pushed_taken)] = members.map(|(id, taken)| {
        let member = &floor.members[id];
        (&member.path, taken + member.bookings.len())
    });
    for steps in 0..MAX_CORRIDOR {
        // The member in front does not mind being pushed if its own path comes this way.
        let is_content = || match members[1].1 + steps {
            0 => pushed.nth(pushed_taken) != Some(back),
            _ => pushed.node_after(pushed_taken + steps) == Some(front),
        };
        match pusher.nth(taken + steps) {
            None => return steps > 0 && !is_content(),
            Some(wanted) if wanted != front => return false,
            Some(_) => {}
        }
        match onward(floor, grid, back, front) {
            WayOn::Junction => return false,
            WayOn::DeadEnd => return !is_content(),
            WayOn::Only(next) => (back, front) = (front, next),
        }
    }
    false
}

fn leads_to_junction(floor: &Floor, grid: &Grid, mut back: Node, mut front: Node) -> bool {
    for _ in 0..MAX_CORRIDOR {
        match onward(floor, grid, back, front) {
            WayOn::Junction => return true,
            WayOn::DeadEnd => return false,
            WayOn::Only(next) => (back, front) = (front, next),
        }
    }
    false
}

/// Counts the ways on from `node`. A side pocket cannot be used for passing while a member rests
/// in it, and neither can the tile of a resting member who will not move.
fn onward(floor: &Floor, grid: &Grid, back: Node, node: Node) -> WayOn {
    let is_plugged = |way: Node| {
        let resting = floor.reservations[way]
            .planned
            .get()
            .map(|id| &floor.members[id])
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

/// Whether a member with this priority may move another.
pub(super) fn outranks(crowd: &Crowd, priority: Rank, id: MemberId) -> bool {
    let member = &crowd.floor.members[id];
    // A member that can get no further for now must not hold up the members that can.
    let is_striving = (member.wish().is_some() || member.is_arriving())
        && !member.course.is_at_mouth
        && !is_on_place(crowd, id)
        && crowd
            .floor
            .barred_by(id)
            .is_none_or(|it| it == priority.member);
    // A gathering member accepts any tile, so it gives way to a member that is returning to its own goal.
    let first = &crowd.floor.members[priority.member];
    let is_ahead = match (first.place.gathering, member.place.gathering) {
        (Some(_), None) if member.is_going_back() => false,
        (None, Some(_)) if first.is_going_back() => true,
        _ => !is_striving || priority < member.priority(id),
    };
    let mut booked = member.bookings.iter().map(|booking| booking.priority);
    member.makes_way() && is_ahead && booked.all(|other| priority <= other)
}
