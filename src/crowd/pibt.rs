//! Pushing, by PIBT: priority inheritance with backtracking (Okumura, Machida, Défago and Tamura,
//! 2019).
//!
//! A member that wants an occupied tile lends its priority to the occupant, which must then find a step of its own. If the
//! occupant cannot, the asking member tries another way. All this happens in the plan, where a member in mid-step is already on
//! its next tile, so priority also passes through moving members.

use std::num::NonZeroU32;

use smallvec::SmallVec;

use super::aside::Walk;
use super::aside::{is_clear_at, own_way_out, ways_aside};
use super::corridor::{leads_into_trap, outranks};
use super::exchange::exchange;
use super::floor::Floor;
use super::gather::way_on;
use super::member::{Booking, Rank};
use super::passages::must_wait_at_mouth;
use super::reservations::{Queues, swept};
use super::{Crowd, Maps, MemberId};
use crate::grid::{Edge, Grid};

/// The longest chain of members asking each other to make way, and the most members that one push may ask.
const MAX_DEPTH: usize = 200;
const MAX_ASKED: u32 = 2000;

/// The most members that one push may ask once the frame's share is used up. The members that set out first push first.
const MAX_ASKED_LATE: u32 = 16;

/// In steps' time: how long a member of a formation looks for a way round the members that have arrived, and how long a member
/// that waits for a link is not pushed.
const SPARE_FOR: f32 = 4.0;

/// A member that leaves its path looks this many steps along it for a tile at which to rejoin.
pub(super) const REJOIN: usize = 4;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Reply {
    Goes,
    /// The member stays for now, but may be able to go once another member has moved.
    Later,
    Stays,
}

/// How forceful a push is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Force {
    /// Other members only take steps that they already want to take.
    Asks,
    /// Other members also step aside, unless they are only waiting their turn.
    Displaces,
    /// Other members step aside even if they are waiting their turn, and are asked even in mid-step.
    Insists,
}

/// One member's attempt to move, with all the moves of others that it needs.
#[derive(Debug)]
pub(super) struct Push {
    priority: Rank,
    force: Force,
    /// The members that this push does not ask to make way.
    pub exempt: SmallVec<[MemberId; 4]>,
    asked: u32,
    /// Moves that are made in the plan but not yet booked, in the order in which they can be taken.
    moves: SmallVec<[(MemberId, Edge); 4]>,
    /// Whether the push has reached a member that is waiting to enter a passage.
    is_in_line: bool,
    /// The first member that the push had to wait for.
    pub awaited: Option<MemberId>,
}

/// Books a move that has just been made in the plan, and leads the member's path over it.
fn book(crowd: &mut Crowd, grid: &Grid, id: MemberId, edge: Edge, priority: Rank) {
    lead_path_over(crowd, grid, id, edge);
    let cells = swept(grid, crowd.floor.members[id].footprint, edge);
    let Queues { lists, serial } = &mut crowd.floor.queues;
    *serial += 1;
    for &cell in &cells {
        let key = crowd.floor.reservations[cell].queue.get_or_insert_with(|| {
            NonZeroU32::MIN.saturating_add(lists.insert(SmallVec::new()) as u32)
        });
        lists[key.get() as usize - 1].push((*serial, id));
    }
    crowd.floor.members[id].bookings.push(Booking {
        edge,
        cells,
        priority,
        serial: *serial,
    });
    crowd.floor.wake_waiters(id);
}

fn lead_path_over(crowd: &mut Crowd, grid: &Grid, id: MemberId, edge: Edge) {
    let member = &crowd.floor.members[id];
    let (booked, path) = (member.bookings.len(), &member.path);
    if path.nth(booked) == Some(edge.to) {
        return;
    }
    let (replaced, onward) = if member.place.gathering.is_some() {
        // Any place is as good as the member's present place.
        (path.steps() - booked, way_on(crowd, id, edge.to))
    } else if let Some((first, steps)) = exchange(&crowd.floor, grid, id)
        && first.to == edge.to
        && let Some(turn) = first.dir
    {
        let run = path.ahead().skip(booked).take(steps - 1);
        (
            steps,
            run.map(|node| grid.shape().neighbour(node, turn)).collect(),
        )
    } else {
        let is_step_away = |node| grid.edge(edge.to, node).is_some_and(|it| it.dir.is_some());
        let rejoins = (1..=REJOIN).rev().find_map(|replaced| {
            let node = path.node_after(booked + replaced)?;
            (node == edge.to || is_step_away(node)).then_some((replaced, node))
        });
        let (replaced, node) = rejoins.unwrap_or((0, edge.from));
        crowd.floor.members[id].course.review_in = 0;
        crowd.floor.members[id].course.is_lost = true;
        (replaced, Vec::from_iter((node != edge.to).then_some(node)))
    };
    let nodes = [&[edge.to], &onward[..]].concat();
    crowd.floor.members[id]
        .path
        .replace(grid, booked, replaced, &nodes);
    crowd.floor.note_new_path(id);
}

#[inline]
pub(super) fn begin_push(floor: &mut Floor, id: MemberId, force: Force) -> Push {
    floor.plans += 1;
    Push {
        priority: floor.members[id].priority(id),
        force,
        exempt: SmallVec::from_buf_and_len([id; 4], 1),
        asked: 0,
        moves: SmallVec::new(),
        is_in_line: false,
        awaited: None,
    }
}

/// Books the moves of a push.
pub(super) fn commit(crowd: &mut Crowd, maps: &Maps, push: Push) {
    for &(id, edge) in &push.moves {
        let grid = maps[crowd.floor.members[id].profile].grid();
        book(crowd, grid, id, edge, push.priority);
        crowd.floor.agenda.startable.push_back(id);
        crowd.floor.wait_a_while(id);
    }
}

/// Undoes all but the first `kept` moves of a push.
pub(super) fn roll_back(floor: &mut Floor, push: &mut Push, kept: usize) {
    while push.moves.len() > kept
        && let Some((id, edge)) = push.moves.pop()
    {
        floor.plan_at(id, edge.from);
    }
}

/// Moves a member in the plan, if every member in its way can be moved first. `depth` is the number of members waiting on this
/// move.
pub(super) fn try_step(
    crowd: &mut Crowd,
    maps: &Maps,
    push: &mut Push,
    id: MemberId,
    edge: Edge,
    depth: usize,
) -> Reply {
    if let Some(crosser) = crowd.floor.crosser(edge) {
        if crowd.floor.members[crosser].is_stuck() {
            return Reply::Stays;
        } else if push.force != Force::Insists {
            push.awaited.get_or_insert(crosser);
            return Reply::Later;
        }
    }
    let member = &crowd.floor.members[id];
    let cells = swept(maps[member.profile].grid(), member.footprint, edge);
    let (kept, mut outcome) = (push.moves.len(), Reply::Goes);
    (cells.iter()).for_each(|&cell| crowd.floor.reservations[cell].wanted += 1);
    for &cell in &cells {
        while outcome == Reply::Goes
            && let Some(other) = crowd.floor.occupant(cell, id)
        {
            outcome = ask_to_make_way(crowd, maps, push, other, id, depth + 1);
        }
    }
    (cells.iter()).for_each(|&cell| crowd.floor.reservations[cell].wanted -= 1);
    if outcome == Reply::Goes {
        crowd.floor.plan_at(id, edge.to);
        push.moves.push((id, edge));
    } else {
        roll_back(&mut crowd.floor, push, kept);
    }
    outcome
}

fn ask_to_make_way(
    crowd: &mut Crowd,
    maps: &Maps,
    push: &mut Push,
    id: MemberId,
    pusher: MemberId,
    depth: usize,
) -> Reply {
    let member = &crowd.floor.members[id];
    let first = &crowd.floor.members[push.priority.member];
    if member.contention.failed_in == crowd.floor.plans && member.contention.is_delayed {
        return Reply::Later;
    }
    // A member that is returning to its place may push settled members. In a packed formation it may do so only if they have a
    // free, unowned tile beside them.
    let has_room = || {
        let mut beside = maps[member.profile].grid().adjacent(member.planned_at);
        beside.any(|node| {
            crowd.floor.reservations[node].owner.get().is_none()
                && crowd.floor.occupant(node, id).is_none()
        })
    };
    let is_returning = !first.order.is_open && first.place.gathering.is_none();
    let is_kept_off = first.keeps_off(member, &crowd.floor.shape)
        && (!is_returning || (first.is_packed() && !has_room()));
    // A returning member that was only idling may not push a member that arrived under orders. Otherwise the two might push
    // each other for ever.
    let is_outranked =
        is_returning && !first.order.has_goal && member.order.has_goal && !member.order.is_open;
    if member.contention.failed_in == crowd.floor.plans
        || is_outranked
        || member.contention.is_making_way
        || push.exempt.contains(&id)
        || member.is_fixed()
        || is_kept_off
        || depth > MAX_DEPTH
        || push.asked
            > if crowd.budget.asks_left > 0 {
                MAX_ASKED
            } else {
                MAX_ASKED_LATE
            }
    {
        return Reply::Stays;
    }
    // A member in mid-step is about to choose for itself, or to arrive.
    let is_busy = !member.is_standing()
        && match push.force {
            Force::Asks => true,
            Force::Displaces => depth == 1 || member.is_arriving(),
            Force::Insists => member.is_arriving(),
        };
    let is_spared = member.is_settled()
        && first.is_in_formation()
        && member.set_out_with(first)
        && first.struggle.stalled < SPARE_FOR;
    // A member that is about to take a link frees its tile soonest if it is left to do so.
    let link = member.path.next_edge(maps[member.profile].grid());
    let is_leaving = link.is_some_and(|it| it.dir.is_none()) && member.motion.waited < SPARE_FOR;
    if is_busy || is_leaving || is_spared || !outranks(crowd, push.priority, id) {
        push.awaited.get_or_insert(id);
        return Reply::Later;
    }
    push.asked += 1;
    crowd.budget.asks_left = crowd.budget.asks_left.saturating_sub(1);
    crowd.floor.members[id].contention.is_making_way = true;
    let outcome = make_way(crowd, maps, push, id, pusher, depth);
    let member = &mut crowd.floor.members[id];
    member.contention.is_making_way = false;
    if outcome != Reply::Goes {
        member.contention.failed_in = crowd.floor.plans;
        member.contention.is_delayed = outcome == Reply::Later;
    }
    outcome
}

/// Moves a member off the tiles that are wanted: along its path if it can, and otherwise aside.
fn make_way(
    crowd: &mut Crowd,
    maps: &Maps,
    push: &mut Push,
    id: MemberId,
    pusher: MemberId,
    depth: usize,
) -> Reply {
    let map = maps[crowd.floor.members[id].profile];
    let own_way = (own_way_out(&crowd.floor, map.grid(), id))
        .filter(|walk| !leads_into_trap(&crowd.floor, map.grid(), id, walk[0], pusher));
    let mut outcome = Reply::Stays;
    if let Some(walk) = own_way {
        let behind = &crowd.floor.members[pusher];
        let is_head_on = walk[0].to == behind.planned_at;
        let is_followed = behind.path.nth(behind.bookings.len() + 1) == Some(walk[0].to);
        if is_head_on || !must_wait_at_mouth(crowd, map.grid(), id) {
            outcome = try_own_way(crowd, maps, push, id, &walk, depth);
        } else if is_followed
            && crowd.floor.members[push.priority.member]
                .course
                .right_of_way
                == 0
        {
            push.is_in_line = true;
            outcome = Reply::Later;
        }
    }
    let is_queueing = push.force == Force::Displaces || push.is_in_line;
    match outcome {
        Reply::Goes => return outcome,
        Reply::Later if is_queueing => return outcome,
        _ if push.force == Force::Asks => return outcome,
        _ => {}
    }
    let is_spared = push.force != Force::Insists;
    for walk in ways_aside(crowd, map, id, pusher, &push.exempt, is_spared) {
        match try_walk(crowd, maps, push, id, &walk, depth) {
            Reply::Goes => return Reply::Goes,
            Reply::Later => outcome = Reply::Later,
            Reply::Stays => {}
        }
    }
    outcome
}

/// Tries the next steps of a member's path, and then the alternative step of equal cost.
fn try_own_way(
    crowd: &mut Crowd,
    maps: &Maps,
    push: &mut Push,
    id: MemberId,
    walk: &Walk,
    depth: usize,
) -> Reply {
    let outcome = try_walk(crowd, maps, push, id, walk, depth);
    if outcome != Reply::Goes
        && let Some((edge, _)) = exchange(
            &crowd.floor,
            maps[crowd.floor.members[id].profile].grid(),
            id,
        )
        && is_clear_at(&crowd.floor, id, edge.to)
        && try_step(crowd, maps, push, id, edge, depth) == Reply::Goes
    {
        return Reply::Goes;
    }
    outcome
}

fn try_walk(
    crowd: &mut Crowd,
    maps: &Maps,
    push: &mut Push,
    id: MemberId,
    walk: &Walk,
    depth: usize,
) -> Reply {
    let kept = push.moves.len();
    for &edge in walk {
        let outcome = try_step(crowd, maps, push, id, edge, depth);
        if outcome != Reply::Goes {
            roll_back(&mut crowd.floor, push, kept);
            return outcome;
        }
    }
    Reply::Goes
}
