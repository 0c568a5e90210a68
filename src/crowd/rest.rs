//! Coming to rest, and who owns which tile.
//!
//! The first member to reach a tile owns it, but a member that is only idling there gives it up. A latecomer takes another tile
//! that its order allows. If none is left, it joins a gathering.

use super::floor::Floor;
use super::formation::let_deeper_go_first;
use super::gather::{follow_gathering, is_near_gathering, join_gathering, unclaim};
use super::guide::Errand;
use super::guide::find_way;
use super::member::PATIENCE;
use super::{Crowd, Maps, MemberId};
use crate::grid::{Cost, Edge, Node};

/// In steps' time: how long a member that was moved from its place tries to go back. In a packed formation every returning
/// member is in another's way, so there it gives up sooner, before it counts as blocked.
const RETURN_TIMEOUT: f32 = 1000.0;
const FORMATION_TIMEOUT: f32 = PATIENCE - 8.0;

/// A latecomer notices that its goal is taken this many steps before it would meet anybody.
const NOTICE: usize = 3;

/// In steps' time: how long a member looks for a way round the others to a free tile.
const SHUT_OUT_AFTER: f32 = 2.0;

/// A member tries `TRIES` of its spare tiles, and each search may expand `TILES_PER_TRY` tiles.
const TRIES: usize = 4;
const TILES_PER_TRY: u64 = 500;

/// In steps' time: how long a member of a formation waits on its goal for other members to cross that tile.
const MAX_WAIT: f32 = 12.0;

/// For a member between steps: finds it a place, or lets it come to rest, as is due.
pub(super) fn find_resting_place(crowd: &mut Crowd, maps: &Maps, id: MemberId) {
    let member = &crowd.floor.members[id];
    if member.order.exits || !member.is_standing() {
        return;
    }
    if member.order.keeps_to_path {
        return rest_on_end_of_path(crowd, id);
    }
    let timeout = if member.is_packed() {
        FORMATION_TIMEOUT
    } else {
        RETURN_TIMEOUT
    };
    if !member.order.is_open && member.struggle.stalled >= timeout {
        crowd.give_up_place(id);
    }
    let_deeper_go_first(crowd, maps[crowd.floor.members[id].profile].grid(), id);
    let member = &crowd.floor.members[id];
    match member.place.claim {
        _ if member.place.gives_way_to.is_some() || member.place.gathering.is_some() => {}
        None => seek_claim(crowd, maps, id),
        // Members that have been pushed out of a gathering fill it again in any order.
        Some(_) if !member.is_resting() && member.is_crowded_out(&crowd.floor.shape) => {
            join_gathering(crowd, id);
        }
        Some(_) if is_shut_out(&crowd.floor, id) => join_gathering(crowd, id),
        Some(_) => {}
    }
    follow_gathering(crowd, maps, id);
    let member = &crowd.floor.members[id];
    let is_crossed = || {
        member.is_in_formation()
            && member.order.is_open
            && crowd.floor.steps_since(id, member.struggle.placed_at) < MAX_WAIT
            && crowd.floor.reservations[member.path.at].load() > 0
    };
    if member.is_resting() && member.place.claim.is_some() && !is_crossed() {
        come_to_rest(&mut crowd.floor, id);
    }
}

fn come_to_rest(floor: &mut Floor, id: MemberId) {
    if floor.members[id].order.is_open {
        floor.note_change(id);
        floor.wake_waiters(id);
    }
    floor.members[id].come_to_rest();
}

/// A member that keeps to its path must rest on the path's last tile, so it takes over any other member's claim there.
fn rest_on_end_of_path(crowd: &mut Crowd, id: MemberId) {
    if !crowd.floor.members[id].is_resting() {
        return;
    }
    while let Some(owner) = crowd.floor.owner_at(id, crowd.floor.members[id].path.end()) {
        unclaim(crowd, owner);
        crowd.floor.wake(owner);
    }
    crowd.floor.claim(id);
    come_to_rest(&mut crowd.floor, id);
}

fn seek_claim(crowd: &mut Crowd, maps: &Maps, id: MemberId) {
    let member = &crowd.floor.members[id];
    let steps = member.path.steps();
    if steps > NOTICE && !meets_settled(&crowd.floor, id) && !is_near_gathering(crowd, id) {
        return;
    }
    let Some(owner) = crowd.floor.owner_at(id, member.path.end()) else {
        if steps == 0 {
            crowd.floor.members[id].struggle.placed_at = crowd.floor.clock.age;
            crowd.floor.claim(id);
        } else if is_shut_out(&crowd.floor, id) && !take_spare(crowd, maps, id) {
            join_gathering(crowd, id);
        }
        return;
    };
    let there = &crowd.floor.members[owner];
    if member.order.has_goal && !there.order.has_goal && there.makes_way() {
        unclaim(crowd, owner);
        crowd.floor.wake(owner);
    } else if !member.order.has_goal
        && member.is_packed()
        && there.is_packed()
        && !there.order.is_open
    {
        // This member has given up its own place, and has no room to get off the owner's tile.
        crowd.give_up_place(owner);
    } else {
        if can_gather(&crowd.floor, maps, id) && !take_spare(crowd, maps, id) {
            join_gathering(crowd, id);
        }
        return;
    }
    if crowd
        .floor
        .owner_at(id, crowd.floor.members[id].path.end())
        .is_none()
    {
        crowd.floor.claim(id);
    }
}

/// A gathering uses only two-way steps, so a member must first get past every other kind of move on its path.
fn can_gather(floor: &Floor, maps: &Maps, id: MemberId) -> bool {
    let (member, grid) = (&floor.members[id], maps[floor.members[id].profile].grid());
    let is_plain = |edge: Edge| {
        floor
            .side_steps(grid, id, edge.from)
            .any(|it| it.to == edge.to)
    };
    member.path.edges(grid).flatten().all(is_plain) || is_shut_out(floor, id)
}

/// Whether a member that was sent to the same tile has come to rest on one of the next few tiles of this member's path.
fn meets_settled(floor: &Floor, id: MemberId) -> bool {
    let member = &floor.members[id];
    let ahead = member.path.ahead().take(NOTICE);
    let mut cells = ahead.flat_map(|node| floor.covered(id, node));
    let is_fellow = |other: MemberId| member.keeps_off(&floor.members[other], &floor.shape);
    cells.any(|cell| {
        floor.reservations[cell]
            .owner
            .other_than(id)
            .is_some_and(is_fellow)
    })
}

/// Whether a member has found no way round the members that were sent to the same tile.
fn is_shut_out(floor: &Floor, id: MemberId) -> bool {
    let member = &floor.members[id];
    member.order.is_open
        && !member.is_packed()
        && member.motion.waited >= SHUT_OUT_AFTER
        && meets_settled(floor, id)
}

/// Sends a member to the best other tile that its order allows. Returns whether there was one.
fn take_spare(crowd: &mut Crowd, maps: &Maps, id: MemberId) -> bool {
    let member = &crowd.floor.members[id];
    let map = maps[crowd.floor.members[id].profile];
    let spares = member
        .order
        .spares
        .iter()
        .filter_map(|&tile| crowd.floor.shape.node(tile));
    let is_other =
        |node: Node| node != member.path.end() && crowd.floor.owner_at(id, node).is_none();
    let spares = spares.filter(|&node| is_other(node));
    for to in Vec::from_iter(spares.take(TRIES)) {
        let errand = Errand {
            to,
            to_beat: Cost::MAX,
            tiles: TILES_PER_TRY,
        };
        // A temporary claim makes the search avoid the members that have come to rest on the other tiles.
        crowd.floor.members[id].place.claim = Some(to);
        let way = find_way(crowd, map, id, errand);
        crowd.floor.members[id].place.claim = None;
        if let Some(way) = way {
            crowd.floor.lead_along(map.grid(), id, &way);
            crowd.floor.claim(id);
            return true;
        }
    }
    false
}
