//! Moving a path off the tiles in a query's terms at no extra cost, so that no second search is needed.
//!
//! On even ground, the same steps cost the same in any order. Terms never make a path cheaper, so one
//! that meets none of them after such a reordering is a cheapest path under them.

use std::ops::Range;

use super::Filter;
use crate::grid::{Cost, Grid, Pos};

/// A path that meets more terms than this is better searched for again.
const MAX_SIDESTEPS: usize = 4;

/// How many steps are moved along the path at most. It takes two for a diagonal to clear a corner.
const MAX_MOVED: usize = 2;

/// How many steps away they may be taken from.
const MAX_REACH: usize = 64;

/// Reorders the steps of `path` so that no term bears on it. Returns false if it finds no such order.
pub(super) fn sidestep_terms(grid: &Grid, filter: &Filter, path: &mut [Pos]) -> bool {
    let mut checked = 0;
    for _ in 0..=MAX_SIDESTEPS {
        let Some(nth) = filter.first_hindered_step(grid, &path[checked..]) else {
            return true;
        };
        match sidestep(grid, filter, path, checked + nth) {
            Some(end) => checked = end,
            None => return false,
        }
    }
    false
}

/// Shifts step `nth` to one side. Either the last steps before its straight run are put off until after it,
/// or the first steps after the run are taken before it. Returns the index at which the old path is rejoined.
fn sidestep(grid: &Grid, filter: &Filter, path: &mut [Pos], nth: usize) -> Option<usize> {
    let step = |at: usize| grid.layout().difference(path[at], path[at + 1]);
    let (steps, heading) = (path.len() - 1, step(nth));
    let turns = |&at: &usize| step(at) != heading;
    let before = (0..nth).rev().take(MAX_REACH).find(turns);
    let after = (nth..steps).take(MAX_REACH).find(turns);
    for count in 1..=MAX_MOVED {
        // Each is a range of steps, and how many of those to move from its front to its back. It reaches
        // past step `nth`, so that a moved diagonal does not cut the corner of the tile that is avoided.
        let postponed = before.and_then(|last| (last + 1).checked_sub(count));
        let postponed = postponed.map(|first| (first..steps.min(nth + 3), count));
        let advanced = after.map(|first| nth.saturating_sub(1)..first + count);
        let advanced = advanced.filter(|it| it.end <= steps);
        let advanced = advanced.map(|it| (it.clone(), it.len() - count));
        for (Range { start, end }, pivot) in postponed.into_iter().chain(advanced) {
            if rotate_steps(grid, filter, &mut path[start..=end], pivot).is_some() {
                return Some(end);
            }
        }
    }
    None
}

/// Takes the first `pivot` steps between `tiles` last, if that costs the same and no term then hinders them.
fn rotate_steps(grid: &Grid, filter: &Filter, tiles: &mut [Pos], pivot: usize) -> Option<()> {
    let (shape, layout) = (grid.shape(), grid.layout());
    let order = tiles[pivot..]
        .array_windows()
        .chain(tiles[..=pivot].array_windows());
    let (mut rotated, mut cost) = (Vec::with_capacity(tiles.len()), 0);
    let mut here = tiles[0];
    for &[from, to] in order {
        let next = shape.shift(here, layout.difference(from, to))?;
        let edge = grid.edge_between(here, next)?;
        if filter.hinders(grid, edge) {
            return None;
        }
        cost += edge.cost;
        rotated.push(next);
        here = next;
    }
    let edges = tiles
        .array_windows()
        .map(|&[from, to]| grid.edge_between(from, to));
    let old: Cost = edges.map(|edge| Some(edge?.cost)).sum::<Option<_>>()?;
    (cost == old && tiles.ends_with(&[here])).then(|| tiles[1..].copy_from_slice(&rotated))
}
