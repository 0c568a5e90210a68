//! Unties a knot: a few members whose pushes fail, or undo each other.
//!
//! A* searches the members' joint positions, one move at a time. It looks for moves that leave the first member further along
//! its path and no member further back. Bystanders are pushed aside as for any step. A bystander that cannot be pushed is added
//! to the knot and the search runs again, as in independence detection (Standley, 2010). The moves are booked together, so no
//! other member can come between them.

use pathfinding::prelude::{astar, bfs_reach};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::corridor::outranks;
use super::floor::Floor;
use super::pibt::{Force, Reply};
use super::pibt::{begin_push, commit, roll_back, try_step};
use super::reservations::swept;
use super::{Crowd, Maps, MemberId};
use crate::grid::{Edge, Node};

/// The most members in a knot.
const MAX_MEMBERS: usize = 5;

/// How many futile pushes trigger the first search. Each further search needs twice as many, up to eight times this number.
const FUTILE: u32 = 8;

/// How many nearby tiles each member may use, and how many joint positions the first search may expand. Later searches may use
/// up to eight times as many.
const TILES: usize = 48;
const POSITIONS: u64 = 1000;

/// A joint position counts for this much of the budget.
const WORK_PER_POSITION: u64 = 8;

type Positions = SmallVec<[Node; MAX_MEMBERS]>;

/// One member of a knot.
struct Strand {
    id: MemberId,
    /// The tiles that the member may use, each with its distance in steps to a tile on which the member may end.
    to_go: FxHashMap<Node, u32>,
}

/// Counts pushes that have not got a member nearer, and looks for a knot if they are many.
pub(super) fn count_futile(crowd: &mut Crowd, maps: &Maps, id: MemberId, pushes: u32) {
    if crowd.floor.members[id].place.gathering.is_some() {
        return;
    }
    let struggle = &mut crowd.floor.members[id].struggle;
    struggle.futile += pushes;
    let scale = 1 << struggle.knots.min(3);
    if struggle.futile >= FUTILE * scale && crowd.budget.left > 0 {
        struggle.futile = 0;
        struggle.knots += 1;
        untie(crowd, maps, id, scale);
    }
}

fn untie(crowd: &mut Crowd, maps: &Maps, first: MemberId, scale: u32) {
    let member = &crowd.floor.members[first];
    let (priority, booked) = (member.priority(first), member.bookings.len());
    // The first member must get past the nearest member in its way.
    let met = (0..TILES).find_map(|nth| {
        let mut cells = crowd
            .floor
            .covered(first, member.path.nth(booked + nth)?)
            .into_iter();
        Some((
            nth,
            cells.find_map(|cell| crowd.floor.occupant(cell, first))?,
        ))
    });
    let Some((nth, mut other)) = met else { return };
    let tiles = TILES * scale as usize;
    // The first member must also get nearer to its goal than it has ever been.
    let (grid, mut left) = (maps[member.profile].grid(), member.path.left());
    let steps = member.path.edges(grid).flatten().take_while(|edge| {
        let was = left;
        left = left.saturating_sub(edge.cost);
        was >= member.struggle.best
    });
    let gain = steps
        .take(tiles)
        .count()
        .saturating_sub(booked)
        .max(nth + 1);
    // On odd attempts, settled members may move only if they are on the first member's path.
    let way = member.path.ahead().skip(booked).take(gain);
    let cells = way.flat_map(|node| crowd.floor.covered(first, node));
    let mut on_way = Vec::from_iter(cells.filter_map(|cell| crowd.floor.occupant(cell, first)));
    on_way.dedup();
    let movable = (member.struggle.knots % 2 == 1).then_some(&on_way[..]);
    let mut strands = vec![strand(&crowd.floor, maps, first, gain, tiles, movable)];
    let mut positions = POSITIONS * u64::from(scale);
    while strands.len() < MAX_MEMBERS && outranks(crowd, priority, other) {
        strands.push(strand(&crowd.floor, maps, other, 0, tiles, movable));
        let before = positions;
        let moves = solve(&crowd.floor, maps, &strands, &mut positions);
        crowd
            .budget
            .spend(WORK_PER_POSITION * (before - positions) + 2 * tiles as u64);
        match moves.and_then(|moves| carry_out(crowd, maps, &strands, &moves)) {
            Some(bystander) => other = bystander,
            None => return,
        }
    }
}

/// A member that must end on its path, at least `gain` steps further along. If `movable` is given,
/// settled members that are not in it count as walls.
fn strand(
    floor: &Floor,
    maps: &Maps,
    id: MemberId,
    gain: usize,
    tiles: usize,
    movable: Option<&[MemberId]>,
) -> Strand {
    let member = &floor.members[id];
    let grid = maps[member.profile].grid();
    // A member that has made way must end on its place. Otherwise it would undo the others' progress when it returns.
    let to_place = member.path.steps() - member.bookings.len();
    let gain = if member.order.is_open { gain } else { to_place };
    let is_wall = |other: MemberId| {
        let there = &floor.members[other];
        there.is_fixed() || (there.is_settled() && movable.is_some_and(|it| !it.contains(&other)))
    };
    let is_free = |&node: &Node| {
        let mut there =
            (floor.covered(id, node).into_iter()).filter_map(|cell| floor.occupant(cell, id));
        !there.any(is_wall)
    };
    let around = |&node: &Node| floor.side_steps(grid, id, node).map(|edge| edge.to);
    let area = bfs_reach(member.planned_at, |node| around(node).filter(is_free));
    let mut to_go = FxHashMap::from_iter(area.take(tiles).map(|node| (node, u32::MAX)));
    let way = std::iter::once(member.path.at).chain(member.path.ahead());
    let mut ring = Vec::from_iter(way.skip(member.bookings.len() + gain).take(tiles));
    let mut steps = 0;
    while !ring.is_empty() {
        ring.retain(|node| {
            let known = to_go.get_mut(node).filter(|known| **known == u32::MAX);
            known.map(|known| *known = steps).is_some()
        });
        ring = ring.iter().flat_map(around).collect();
        steps += 1;
    }
    to_go.retain(|_, steps| *steps != u32::MAX);
    Strand { id, to_go }
}

/// The moves that untie a knot, if they can be found by expanding at most `left` positions.
fn solve(
    floor: &Floor,
    maps: &Maps,
    strands: &[Strand],
    left: &mut u64,
) -> Option<Vec<(MemberId, Edge)>> {
    let start = Positions::from_iter(strands.iter().map(|it| floor.members[it.id].planned_at));
    let to_go = |positions: &Positions| {
        let each = strands.iter().zip(positions);
        each.map(|(strand, node)| strand.to_go.get(node).copied())
            .sum::<Option<u32>>()
    };
    to_go(&start)?;
    let steps =
        |id: MemberId, from| floor.side_steps(maps[floor.members[id].profile].grid(), id, from);
    let onward = |positions: &Positions| {
        let mut onward = Vec::new();
        *left = left.saturating_sub(1);
        let each = strands.iter().zip(positions);
        let taken = SmallVec::<[Node; 16]>::from_iter(
            each.flat_map(|(it, &node)| floor.covered(it.id, node)),
        );
        for (nth, strand) in strands.iter().enumerate().filter(|_| *left > 0) {
            let member = &floor.members[strand.id];
            for edge in
                steps(strand.id, positions[nth]).filter(|it| strand.to_go.contains_key(&it.to))
            {
                let cells = swept(maps[member.profile].grid(), member.footprint, edge);
                if !cells.iter().any(|cell| taken.contains(cell)) {
                    let mut next = positions.clone();
                    next[nth] = edge.to;
                    onward.push((next, 1));
                }
            }
        }
        onward
    };
    // Overestimating finds a solution sooner, and the solution does not have to be the shortest.
    let estimate = |positions: &Positions| 2 * to_go(positions).unwrap_or(0);
    let (way, _) = astar(&start, onward, estimate, |it| to_go(it) == Some(0))?;
    let moves = way.array_windows().map(|[before, after]| {
        let nth = (0..strands.len()).find(|&nth| before[nth] != after[nth])?;
        let edge = steps(strands[nth].id, before[nth]).find(|edge| edge.to == after[nth])?;
        Some((strands[nth].id, edge))
    });
    moves.collect()
}

/// Books the moves, or returns the bystander who could not make way for them.
fn carry_out(
    crowd: &mut Crowd,
    maps: &Maps,
    strands: &[Strand],
    moves: &[(MemberId, Edge)],
) -> Option<MemberId> {
    let mut push = begin_push(&mut crowd.floor, strands[0].id, Force::Insists);
    push.exempt.extend(strands[1..].iter().map(|it| it.id));
    for &(id, edge) in moves {
        if try_step(crowd, maps, &mut push, id, edge, 0) != Reply::Goes {
            let member = &crowd.floor.members[id];
            let cells = swept(maps[member.profile].grid(), member.footprint, edge);
            let bystander = cells
                .into_iter()
                .find_map(|cell| crowd.floor.occupant(cell, id));
            roll_back(&mut crowd.floor, &mut push, 0);
            return bystander;
        }
    }
    commit(crowd, maps, push);
    None
}
