//! Lists and ranks the ways in which a pushed member could get off the tiles that the push needs.

use rand::RngExt;
use smallvec::SmallVec;

use super::floor::Floor;
use super::gather::gathering_of;
use super::{Crowd, MemberId};
use crate::grid::{Cost, Edge, Grid, Node};
use crate::search::Navigator;

/// A pushed member tries to keep off the next `KEEP_OFF` steps of its pusher's path. It measures the cost of stepping aside by
/// the distance to the tile `MEASURE_TO` steps along its own path.
const KEEP_OFF: usize = 4;
const MEASURE_TO: usize = 8;

/// Penalties, in steps, for ending a walk in the pusher's way, on a tile that another member must then leave, and on the tile
/// of a settled member.
const IN_THE_WAY: Cost = 4;
const TAKEN: Cost = 2;
const SETTLED: Cost = 20;

/// The steps by which a member makes way. One step if it and its pusher each cover one tile, and otherwise perhaps several.
pub(super) type Walk = SmallVec<[Edge; 2]>;

pub(super) fn is_clear_at(floor: &Floor, id: MemberId, node: Node) -> bool {
    let cells = floor.covered(id, node);
    (cells.iter()).all(|&cell| floor.reservations[cell].wanted == 0)
}

/// The next steps of a member's path, as far as they take it off the tiles that are wanted.
pub(super) fn own_way_out(floor: &Floor, grid: &Grid, id: MemberId) -> Option<Walk> {
    let (member, mut walk) = (&floor.members[id], Walk::new());
    let (booked, mut at) = (member.bookings.len(), member.planned_at);
    if member.wish().is_none() || member.path.node_after(booked) != Some(at) {
        return None;
    }
    for to in (member.path.ahead().skip(booked)).take(member.footprint.span()) {
        walk.push(grid.edge(at, to).filter(|edge| edge.dir.is_some())?);
        if is_clear_at(floor, id, to) {
            return Some(walk);
        }
        at = to;
    }
    None
}

/// The short walks that take a member off the tiles that are wanted, best first. None leads onto
/// the members that are `exempt` or, with `spares_settled`, onto the members that have come to rest.
pub(super) fn ways_aside(
    crowd: &mut Crowd,
    map: &Navigator,
    id: MemberId,
    pusher: MemberId,
    exempt: &[MemberId],
    spares_settled: bool,
) -> SmallVec<[Walk; 8]> {
    let behind = &crowd.floor.members[pusher];
    let coming = behind.path.ahead().skip(behind.bookings.len());
    let coming = coming.take(KEEP_OFF + behind.footprint.span());
    let coming: SmallVec<[Node; 16]> = coming
        .flat_map(|it| crowd.floor.covered(pusher, it))
        .collect();
    let mut ranked = SmallVec::<[_; 8]>::new();
    for walk in walks_from(&crowd.floor, map.grid(), id, exempt) {
        let price = if crowd.floor.members[id].gathers_with(behind) {
            price_in_gathering(crowd, map.grid(), id, &walk)
        } else {
            None
        };
        let price =
            price.or_else(|| price_aside(&crowd.floor, map, id, &walk, &coming, spares_settled));
        ranked.extend(price.map(|price| (price, crowd.rng.random::<u16>(), walk)));
    }
    ranked.sort_unstable_by_key(|&(price, lot, _)| (price, lot));
    ranked.into_iter().map(|(.., walk)| walk).collect()
}

/// The candidate walks. A walk may cross wanted tiles, and is as long as the member needs to get its whole footprint clear.
fn walks_from(
    floor: &Floor,
    grid: &Grid,
    id: MemberId,
    exempt: &[MemberId],
) -> SmallVec<[Walk; 8]> {
    let member = &floor.members[id];
    let end = |walk: &Walk| walk.last().map_or(member.planned_at, |last| last.to);
    let is_pushing = |cell: Node| {
        (floor.occupant(cell, id)).is_some_and(|other| {
            floor.members[other].contention.is_making_way || exempt.contains(&other)
        })
    };
    let (mut walks, mut next) = (SmallVec::<[Walk; 8]>::from_elem(Walk::new(), 1), 0);
    while let Some(walk) = walks.get(next).cloned() {
        next += 1;
        if walk.len() >= member.footprint.span() && is_clear_at(floor, id, end(&walk)) {
            continue;
        }
        for edge in floor.side_steps(grid, id, end(&walk)) {
            let mut cells = super::reservations::swept(grid, member.footprint, edge).into_iter();
            if walks.iter().all(|walk| end(walk) != edge.to) && !cells.any(is_pushing) {
                walks.push(walk.iter().copied().chain([edge]).collect());
            }
        }
    }
    walks.retain(|walk| is_clear_at(floor, id, end(walk)));
    walks
}

/// What a walk costs the member and the members round it. `coming` holds the tiles that the pusher will enter next.
fn price_aside(
    floor: &Floor,
    map: &Navigator,
    id: MemberId,
    walk: &Walk,
    coming: &[Node],
    spares_settled: bool,
) -> Option<Cost> {
    let (member, to) = (&floor.members[id], walk.last()?.to);
    let cells = floor.covered(id, to);
    let is_needed = |cell: &Node| {
        let bound = floor.reservations[*cell].bound.other_than(id);
        let is_next = |other: MemberId| floor.members[other].wish().is_some();
        coming.contains(cell) || (member.is_in_formation() && bound.is_some_and(is_next))
    };
    let mut steps = IN_THE_WAY * Cost::from(cells.iter().any(is_needed));
    for other in cells.iter().filter_map(|&cell| floor.occupant(cell, id)) {
        steps += match (member.order.is_open || member.is_in_formation())
            && floor.members[other].is_settled()
        {
            true if spares_settled => return None,
            true => SETTLED,
            false => TAKEN,
        };
    }
    let target = member.path.nth(member.bookings.len() + MEASURE_TO);
    let left = map.lower_bound(to, target.unwrap_or(member.path.end()));
    let walked: Cost = walk.iter().map(|edge| edge.cost).sum();
    Some(walked + left.unwrap_or(0) + steps * member.step_cost(map.grid()))
}

/// In a gathering, a push is passed on towards a vacant place, by the members that are not moving yet.
fn price_in_gathering(crowd: &Crowd, grid: &Grid, id: MemberId, walk: &Walk) -> Option<Cost> {
    let (member, to) = (&crowd.floor.members[id], walk.last()?.to);
    let left = gathering_of(crowd, id)?.places.steps_to_vacancy(to)?;
    let half_steps = crowd.floor.occupant(to, id).map_or(0, |other| {
        let other = &crowd.floor.members[other];
        let progress = other
            .motion
            .transit
            .map_or(1.0, |it| it.stride_at(crowd.floor.clock.now).progress);
        1 + 2 * TAKEN * (other.bookings.len() as Cost + Cost::from(progress < 0.7))
    });
    let walked: Cost = walk.iter().map(|edge| edge.cost).sum();
    Some(walked + (2 * Cost::from(left) + half_steps) * member.step_cost(grid) / 2)
}
