//! Taking turns at a passage in which two cannot pass, as at a bridge with one lane.
//!
//! A member waits at the mouth while others are coming through. Members inside the passage have the right of way, so that they
//! can get out. Once one side has waited a long time, the other side stops entering.

use pathfinding::prelude::bfs_reach;
use rustc_hash::FxHashMap;

use super::member::{Member, PATIENCE};
use super::{Crowd, MemberId};
use crate::grid::{Edge, Grid, Node};

/// How far into a passage a member looks.
const MAX_PASSAGE: usize = 64;

/// For how many steps after a passage a member keeps the right of way.
const RIGHT_OF_WAY: u8 = 4;

/// In steps' time. `MAX_COURTESY` limits the total wait at mouths during one order. Nobody waits for a member that has stalled
/// inside the passage for longer than `MAX_STALL`.
const MAX_COURTESY: f32 = 5.0 * PATIENCE;
const MAX_STALL: f32 = 10.0;

/// In steps' time. A side gets its turn after waiting `LEAST_TURN` plus twice the passage's length. A side counts as empty once
/// no member has waited there for `FORGET_AFTER`.
const LEAST_TURN: f32 = 16.0;
const FORGET_AFTER: f32 = 8.0;

/// For the first tile of each passage: the crowd's age when a member first had to wait there, and when a member last did.
#[derive(Debug, Default)]
pub(super) struct Mouths(FxHashMap<Node, [u64; 2]>);

/// Whether a tile has no room for two to pass.
#[inline]
fn is_narrow(grid: &Grid, node: Node) -> bool {
    grid.cell(node).exits.len() <= 2
}

impl Member {
    /// Call when a member begins a step. The step earns the right of way only if it gets the member nearer to its goal than
    /// ever before.
    #[inline]
    pub(super) fn note_passage(&mut self, grid: &Grid, edge: Edge, is_gain: bool) {
        self.course.is_at_mouth = false;
        self.course.right_of_way = if is_gain && is_narrow(grid, edge.to) {
            RIGHT_OF_WAY
        } else {
            self.course.right_of_way.saturating_sub(1)
        };
        if is_gain || !is_narrow(grid, edge.from) {
            self.struggle.stalled_outside = self.struggle.stalled;
        }
    }
}

/// Whether all the ground that steps lead to from a tile is one passage, with nowhere for two members to pass.
fn is_closed_passage(grid: &Grid, start: Node) -> bool {
    let steps = |&node: &Node| {
        grid.edges_from(node)
            .filter(|it| it.dir.is_some())
            .map(|it| it.to)
    };
    let mut tiles = bfs_reach(start, steps);
    tiles
        .by_ref()
        .take(MAX_PASSAGE)
        .all(|it| is_narrow(grid, it))
        && tiles.next().is_none()
}

/// See [`Crowd::is_cut_off_from_link`].
pub(super) fn is_cut_off_from_link(crowd: &Crowd, grid: &Grid, id: MemberId) -> bool {
    let member = &crowd.floor.members[id];
    let holder = |node| Some(&crowd.floor.members[crowd.floor.occupant(node, id)?]);
    let is_in_the_way = |it: &Member| !(it.order.exits && it.path.end() == member.path.end());
    let is_clear = |edge: Edge| {
        grid.barrier_of(edge).is_none() && holder(edge.to).is_none_or(|it| !it.is_fixed())
    };
    member.order.exits
        && member
            .path
            .next()
            .and_then(holder)
            .is_some_and(is_in_the_way)
        && is_closed_passage(grid, member.path.at)
        && member.path.edges(grid).all(|it| it.is_some_and(is_clear))
}

/// Whether a member's next step leads into a passage that it must not enter yet.
pub(super) fn must_wait_at_mouth(crowd: &mut Crowd, grid: &Grid, id: MemberId) -> bool {
    let member = &crowd.floor.members[id];
    let Some(first) = member.wish().filter(|&first| is_narrow(grid, first)) else {
        return false;
    };
    if is_narrow(grid, member.planned_at) || member.struggle.courtesy > MAX_COURTESY {
        return false;
    }
    let (mut last, mut length, mut is_in_use) = (member.planned_at, 0.0, false);
    let ahead = member.path.ahead().skip(member.bookings.len());
    for node in ahead
        .take(MAX_PASSAGE)
        .take_while(|&node| is_narrow(grid, node))
    {
        let there = crowd.floor.reservations[node].planned.other_than(id);
        is_in_use |= there
            .map(|other| &crowd.floor.members[other])
            .is_some_and(|other| {
                (other.planned_at, other.wish()) == (node, Some(last))
                    && other.struggle.stalled - other.struggle.stalled_outside < MAX_STALL
                    && !other.is_fixed()
            });
        last = node;
        length += 1.0;
    }
    let waiting_since = |node| {
        let [since, until] = *crowd.mouths.0.get(&node)?;
        (crowd.floor.steps_since(id, until) < FORGET_AFTER).then_some(since)
    };
    let own = waiting_since(first).unwrap_or(crowd.floor.clock.age);
    let is_their_turn = waiting_since(last).is_some_and(|theirs| {
        theirs < own && crowd.floor.steps_since(id, theirs) > LEAST_TURN + 2.0 * length
    });
    if is_in_use || is_their_turn {
        crowd.mouths.0.insert(first, [own, crowd.floor.clock.age]);
    } else {
        crowd.mouths.0.remove(&first);
    }
    is_in_use || is_their_turn
}
