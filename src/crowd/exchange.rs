//! Taking the steps of a path in another order, which needs no search.
//!
//! On open ground, a path with a turn has many alternatives of equal cost: take the step after the turn first, and shift the
//! straight run before the turn by one tile. This lets a block of members walk side by side, even though all their paths merge
//! into one line.

use super::MemberId;
use super::floor::Floor;
use crate::grid::{Cost, Dir, Edge, Grid, Node};

/// How far ahead a turn is looked for.
const MAX_RUN: usize = 64;

/// Breaks ties between step orders of equal cost. Each oncoming trail adds 1, and each resting member adds this much. Both are
/// far less than the cost of any step.
const PARKED: Cost = 1000;

/// An alternative, at no extra cost, to the member's first unbooked step. Also returns how many steps of the path it changes.
pub(super) fn exchange(floor: &Floor, grid: &Grid, id: MemberId) -> Option<(Edge, usize)> {
    let member = &floor.members[id];
    let from = member.path.node_after(member.bookings.len())?;
    let shape = grid.shape();
    let dir_of = |from, to| {
        let mut dirs = grid.layout().steps().into_iter();
        dirs.find(|&dir| shape.neighbour(from, dir) == to)
    };
    let run = dir_of(from, member.wish()?)?;
    let nodes = std::iter::once(from).chain(member.path.ahead().skip(member.bookings.len()));
    let steps = nodes.clone().zip(nodes.skip(1)).take(MAX_RUN);
    let (length, (corner, after)) = steps
        .enumerate()
        .find(|&(_, (from, to))| shape.neighbour(from, run) != to)?;
    let turn = dir_of(corner, after)?;
    let first = grid
        .edge(from, shape.neighbour(from, turn))
        .filter(|edge| edge.dir.is_some())?;
    if !member.order.terms.is_empty() || turn == grid.layout().opposite(run) {
        return None;
    }
    let price = |from: Node, dir: Dir| -> Option<Cost> {
        let edge = grid.edge(from, shape.neighbour(from, dir))?;
        let back = grid.layout().opposite(edge.dir?);
        let there = floor
            .occupant(edge.to, id)
            .map(|other| &floor.members[other]);
        let is_parked = there.is_some_and(|other| other.is_settled() || other.is_fixed());
        let oncoming = floor.reservations[from].flows[back.index()];
        Some(edge.cost + Cost::from(oncoming) + PARKED * Cost::from(is_parked))
    };
    let along = |start: Node| -> Option<Cost> {
        let starts = std::iter::successors(Some(start), |&at| Some(shape.neighbour(at, run)));
        starts.take(length).map(|from| price(from, run)).sum()
    };
    let old = along(from)? + price(corner, turn)?;
    let new = price(from, turn)? + along(first.to)?;
    (new <= old).then_some((first, length + 1))
}
