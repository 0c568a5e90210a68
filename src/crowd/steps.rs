//! Starting, timing and ending steps.
//!
//! A member holds the tile that it is stepping onto. A follower may step onto the tile that the member is leaving. The follower
//! starts no sooner and ends a little later, so the two are never on the same tile.

use pathfinding::prelude::bfs_reach;
use smallvec::SmallVec;

use super::floor::Floor;
use super::reservations::flanks;
use super::transit::Transit;
use super::{Maps, MemberId};
use crate::grid::{Edge, Grid, Node};
use crate::world::{EDGE, Path, Stride};

/// A follower ends its step later than its leader by this share of the step.
const LAG: f64 = 2.0 * EDGE as f64;

/// Starts every booked step that has nothing left to wait for.
pub(super) fn start_steps(floor: &mut Floor, maps: &Maps) {
    while let Some(id) = floor.agenda.startable.pop_front() {
        let Some(member) = floor.members.get(id) else {
            continue;
        };
        let is_ready = member.motion.transit.is_none()
            && member.motion.ready_at <= floor.clock.now
            && floor.has_allowance(id);
        let (Some(edge), true) = (member.bookings.first().map(|it| it.edge), is_ready) else {
            continue;
        };
        let grid = maps[member.profile].grid();
        match legal_again(grid, &member.path, edge) {
            Some(edge) if grid.barrier_of(edge).is_some() => {
                floor.members[id].motion.has_met_barrier = true;
                floor.agenda.at_barriers.push(id);
                floor.note_change(id);
            }
            Some(edge) if can_start(floor, grid, id, edge) => start(floor, grid, id, edge),
            Some(_) => {}
            None => floor.cancel_bookings(id),
        }
    }
}

/// Whether a move needs its tiles to itself from start to end. This is true of a wide member's diagonal step, a move over a
/// link, and a step under an obstacle.
fn goes_alone(floor: &Floor, grid: &Grid, id: MemberId, edge: Edge) -> bool {
    let is_diagonal = |dir| !grid.layout().sides().contains(dir);
    edge.dir
        .is_none_or(|dir| floor.members[id].is_wide() && is_diagonal(dir))
        || !grid.cell(edge.to).is_open()
}

fn can_start(floor: &Floor, grid: &Grid, id: MemberId, edge: Edge) -> bool {
    let member = &floor.members[id];
    // If either member is wide, following round a corner would draw them on top of each other.
    let may_follow = |other: MemberId| {
        let other = &floor.members[other];
        let is_in_line = other
            .motion
            .transit
            .is_some_and(|it| it.stride.dir == edge.dir);
        !goes_alone(floor, grid, id, edge)
            && !other.is_stuck()
            && (is_in_line || !(member.is_wide() || other.is_wide()))
    };
    let is_clear = |&cell: &Node| {
        let there = &floor.reservations[cell];
        floor.next_in_line(cell) == Some(id)
            && there.holder.get().is_none()
            && there.leaver.get().is_none_or(may_follow)
    };
    member.bookings[0].cells.iter().all(is_clear) && floor.crosser(edge).is_none()
}

fn start(floor: &mut Floor, grid: &Grid, id: MemberId, edge: Edge) {
    let booking = floor.members[id].bookings.remove(0);
    floor.dequeue(&booking);
    floor.hold(id, &booking.cells);
    if !goes_alone(floor, grid, id, edge) {
        let (kept, member) = (floor.covered(id, edge.to), &mut floor.members[id]);
        member.leaving.extend(
            member
                .held
                .iter()
                .copied()
                .filter(|cell| !kept.contains(cell)),
        );
        member.held = kept;
        for nth in 0..member.leaving.len() {
            let cell = floor.members[id].leaving[nth];
            floor.reservations[cell].holder.clear(id);
            floor.reservations[cell].leaver.set(id);
            floor.agenda.startable.extend(floor.next_in_line(cell));
        }
    }

    let since =
        (leaders(floor, id)).fold(floor.clock.earliest_start, |since, it| since.max(it.since));
    let member = &mut floor.members[id];
    let end = member.path.advance(grid, edge);
    debug_assert_eq!(member.path.at, edge.to);
    let since = since.max(member.motion.ready_at);
    let stride = Stride::over(grid, edge, floor.shape.centre(edge.from), end);
    member.motion.allowance -= if floor.clock.is_rationed {
        stride.cost
    } else {
        0.0
    };
    member.motion.has_met_barrier = false;
    member.motion.transit = Some(Transit {
        stride,
        since,
        ends: since,
        is_backing: false,
    });
    member.contention.waits_for = None;
    member.motion.waited = 0.0;
    member.motion.moved_at = floor.clock.age;
    member.course.review_in = member.course.review_in.saturating_sub(1);
    let is_gain = member.struggle.note_step(member.path.left());
    member.note_passage(grid, edge, is_gain);
    floor.advance_trail(id);
    time_step(floor, id);
}

/// The steps of the members that are leaving the tiles onto which this one is stepping.
fn leaders(floor: &Floor, id: MemberId) -> impl Iterator<Item = &Transit> {
    let cells = floor.members[id].held.iter();
    let leaders = cells.filter_map(move |&cell| floor.reservations[cell].leaver.other_than(id));
    leaders.filter_map(|leader| floor.members[leader].motion.transit.as_ref())
}

/// The members that are stepping onto the tiles that this one is leaving.
pub(super) fn followers(floor: &Floor, id: MemberId) -> impl Iterator<Item = MemberId> {
    let cells = floor.members[id].leaving.iter();
    cells.filter_map(move |&cell| floor.reservations[cell].holder.other_than(id))
}

/// Works out when a member's step ends, from its speed and its leader's.
fn time_step(floor: &mut Floor, id: MemberId) {
    let member = &floor.members[id];
    let Some(mut transit) = member.motion.transit else {
        return;
    };
    let Stride { progress, cost, .. } = transit.stride;
    let seconds = match member.motion.speed {
        0.0 => f64::INFINITY,
        speed => f64::from(cost) / f64::from(speed),
    };
    let share = if transit.is_backing {
        progress
    } else {
        1.0 - progress
    };
    transit.ends = transit.since + seconds * f64::from(share.max(f32::MIN_POSITIVE));
    for leader in leaders(floor, id).filter(|_| !transit.is_backing) {
        let lag = LAG * seconds.max(leader.ends - leader.since);
        transit.ends = transit.ends.max(leader.ends + lag);
    }
    floor.members[id].motion.transit = Some(transit);
    floor.note_change(id);
    if transit.ends.is_finite() {
        floor.set_alarm(id, transit.due());
    } else {
        floor.agenda.alarms[id.index()] = f64::INFINITY;
        floor.wait_a_while(id);
    }
}

/// Recomputes the timing, from now, for members whose speed has changed or whose leader has gone, and for the lines behind
/// them. Followers of a member that has stopped turn back, unless they have already crossed onto the next tile.
pub(super) fn retime(floor: &mut Floor, maps: &Maps) {
    let now = floor.clock.now;
    while let Some(id) = floor.agenda.retimed.pop() {
        let transit = floor
            .members
            .get(id)
            .and_then(|member| member.motion.transit);
        let Some(transit) = transit.filter(|transit| transit.due() > now) else {
            continue;
        };
        let is_held_up = leaders(floor, id).any(Transit::is_stuck);
        if is_held_up && !transit.is_across(now) && !transit.is_backing {
            turn_back(floor, maps, id);
            continue;
        }
        floor.members[id].motion.transit = Some(Transit {
            stride: transit.stride_at(now),
            since: now,
            ..transit
        });
        time_step(floor, id);
        let member = &floor.members[id];
        if member.is_stuck() {
            // A step along the crossing diagonal ends on one of this step's flanks.
            let mut cells = [&member.held[..], &member.leaving].concat();
            let Stride { from, dir, .. } = transit.stride;
            cells.extend(flanks(&floor.shape, from, dir).into_iter().flatten());
            floor.cancel_bookings(id);
            floor.cancel_bookings_onto(&cells);
        }
        if floor.members[id]
            .motion
            .transit
            .is_some_and(|it| it.ends != transit.ends)
        {
            floor
                .agenda
                .retimed
                .extend(Vec::from_iter(followers(floor, id)));
        }
    }
}

pub(super) fn finish_step(floor: &mut Floor, id: MemberId) {
    let Some(transit) = floor.members[id].motion.transit else {
        return;
    };
    vacate(floor, id);
    let member = &mut floor.members[id];
    member.motion.transit = None;
    member.news.stepped = !transit.is_backing;
    member.motion.came_from = transit.stride.from;
    member.motion.last_jump = transit.stride.jump;
    member.motion.ready_at = transit.ends.min(floor.clock.now);
    let at = member.path.at;
    floor.hold(id, &floor.covered(id, at));
    floor.note_change(id);
    floor.wake(id);
    floor.wake_waiters(id);
}

/// Releases a member's cells, and lists the members that may have been waiting for its step to end.
pub(super) fn vacate(floor: &mut Floor, id: MemberId) {
    let member = &floor.members[id];
    let mut waiting = SmallVec::<[_; 8]>::new();
    let cells = member.held.iter().chain(&member.leaving);
    waiting.extend(cells.filter_map(|&cell| floor.next_in_line(cell)));
    if let Some(Transit { stride, .. }) = &member.motion.transit {
        // A step along the crossing diagonal ends on one of these flanks.
        let flanks = flanks(&floor.shape, stride.from, stride.dir);
        waiting.extend((flanks.into_iter().flatten()).filter_map(|it| floor.next_in_line(it)));
    }
    floor.agenda.startable.extend(waiting);
    floor.release(id);
}

/// Turns a member back, and the members that follow it, since it needs its old tile back.
pub(super) fn turn_back(floor: &mut Floor, maps: &Maps, first: MemberId) {
    let is_going_on = |&id: &MemberId| {
        floor.members[id]
            .motion
            .transit
            .is_some_and(|it| !it.is_backing)
    };
    let line = bfs_reach(first, |&id| followers(floor, id)).filter(is_going_on);
    let line = Vec::from_iter(line.filter_map(|id| Some((id, floor.members[id].motion.transit?))));
    for &(id, _) in &line {
        let cells = [&floor.members[id].held[..], &floor.members[id].leaving].concat();
        floor.cancel_bookings(id);
        floor.cancel_bookings_onto(&cells);
    }
    for (id, transit) in line {
        let Stride { from, to, .. } = transit.stride;
        floor.plan_at(id, from);
        if !floor.members[id].leaving.is_empty() {
            floor.release(id);
            floor.hold(id, &floor.covered(id, from));
        }
        let member = &mut floor.members[id];
        member.motion.transit = Some(Transit {
            stride: transit.stride_at(floor.clock.now),
            since: floor.clock.now,
            is_backing: true,
            ..transit
        });
        let tiles = [from, to].map(|node| floor.shape.pos(node));
        member.path.splice(maps[member.profile].grid(), &tiles, 0);
        floor.note_new_path(id);
        time_step(floor, id);
    }
}

/// The move as it is on the current map, or `None` if the map no longer allows it.
#[inline]
pub(super) fn legal_again(grid: &Grid, path: &Path, edge: Edge) -> Option<Edge> {
    // A link between the same two tiles may be cheaper than the step.
    let is_same = |other: &Edge| (other.to, other.dir) == (edge.to, edge.dir);
    (path.edge(grid, edge.from, edge.to).filter(is_same))
        .or_else(|| grid.edges_from(edge.from).find(is_same))
}
