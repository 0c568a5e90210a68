//! Choosing among paths that cost the same, by taking their steps in another order.
//!
//! On even ground, the same steps cost the same in any order. [`swap_steps`] makes one such change,
//! and the other functions only say which stretch to try.

use glam::{IVec2, Vec2};
use smallvec::SmallVec;

use super::Filter;
use crate::grid::{Cost, Dir, Edge, Grid, Pos};

/// Steps are moved past this many others at most, which bounds the work for one path.
const REACH: usize = 64;

/// A path that meets more terms than this is better searched for again.
const MAX_SIDESTEPS: usize = 4;

/// A sidestep moves this many steps at most. It takes two for a diagonal to clear a corner.
const MAX_MOVED: usize = 2;

fn steps_of(grid: &Grid, tiles: &[Pos]) -> impl Iterator<Item = IVec2> + Clone {
    let layout = grid.layout();
    tiles
        .array_windows()
        .map(move |&[from, to]| layout.difference(from, to))
}

/// Replaces the steps of `tiles` with other `steps` to the same end, if the total price stays the same. The old and the new
/// steps can have different price functions. Returns whether the steps were replaced.
fn swap_steps(
    grid: &Grid,
    tiles: &mut [Pos],
    steps: impl Iterator<Item = IVec2>,
    [old_price, new_price]: [&dyn Fn(Edge) -> Option<Cost>; 2],
) -> bool {
    let (mut new, mut cost) = (SmallVec::<[Pos; 16]>::from_elem(tiles[0], 1), 0);
    for step in steps {
        let last = new[new.len() - 1];
        let next = grid.shape().shift(last, step);
        let price = next.and_then(|next| new_price(grid.edge_between(last, next)?));
        let Some((next, price)) = next.zip(price) else {
            return false;
        };
        new.push(next);
        cost += price;
    }
    let old_prices =
        (tiles.array_windows()).map(|&[from, to]| old_price(grid.edge_between(from, to)?));
    let is_as_good = new.last() == tiles.last() && old_prices.sum::<Option<Cost>>() == Some(cost);
    if is_as_good {
        tiles.copy_from_slice(&new);
    }
    is_as_good
}

/// As [`swap_steps`], for the order in which the first `pivot` steps are taken last.
fn rotate_steps(
    grid: &Grid,
    tiles: &mut [Pos],
    pivot: usize,
    prices: [&dyn Fn(Edge) -> Option<Cost>; 2],
) -> bool {
    let mut steps = SmallVec::<[IVec2; 16]>::from_iter(steps_of(grid, tiles));
    steps.rotate_left(pivot);
    swap_steps(grid, tiles, steps.into_iter(), prices)
}

/// The step along `facing`, if a path soon takes such a step.
pub(crate) fn step_along(grid: &Grid, tiles: &[Pos], facing: Vec2) -> Option<IVec2> {
    let layout = grid.layout();
    let is_along = |&dir: &Dir| layout.step_vector(dir).normalize().dot(facing) > 0.999;
    let step = layout.delta(layout.steps().into_iter().find(is_along)?);
    steps_of(grid, tiles).take(REACH).find(|&it| it == step)
}

/// The first step through a side, for a path that starts on a diagonal.
pub(crate) fn step_after_diagonals(grid: &Grid, tiles: &[Pos]) -> Option<IVec2> {
    let is_side = |&(_, step): &(usize, IVec2)| grid.layout().length_squared(step) == 1;
    let (nth, step) = steps_of(grid, tiles)
        .take(REACH)
        .enumerate()
        .find(is_side)?;
    (nth > 0).then_some(step)
}

/// Takes the steps that go `ahead` first, as far as that costs nothing.
pub(crate) fn bring_forward(grid: &Grid, filter: &Filter, tiles: &mut [Pos], ahead: IVec2) {
    let run_from = |at: usize| {
        steps_of(grid, &tiles[at..])
            .take_while(|&it| it == ahead)
            .count()
    };
    let turn = run_from(0);
    let Some(aside) = (steps_of(grid, &tiles[turn..]).take(REACH)).position(|it| it == ahead)
    else {
        return;
    };
    let price = |edge| filter.price(grid, edge);
    let mut count = run_from(turn + aside);
    while count > 0
        && !rotate_steps(
            grid,
            &mut tiles[turn..=turn + aside + count],
            aside,
            [&price; 2],
        )
    {
        count /= 2;
    }
}

/// Takes the bulges out of a path on a map whose diagonals cost no more than straight steps. There, a
/// step up and a step down again cost nothing, so a cheapest path may stray far from the straight line.
pub(super) fn straighten(grid: &Grid, filter: &Filter, tiles: &mut [Pos]) {
    if !grid.shape().has_equal_diagonals() {
        return;
    }
    let (layout, price) = (grid.layout(), |edge| filter.price(grid, edge));
    for first in 0..tiles.len().saturating_sub(2) {
        let step = layout.difference(tiles[first], tiles[first + 1]);
        if step.abs() != IVec2::ONE {
            continue;
        }
        for ahead in [step * IVec2::X, step * IVec2::Y] {
            let offsets = (1..).zip(&tiles[first + 1..]);
            let offsets = offsets.map(|(nth, &it)| (nth, layout.difference(tiles[first], it)));
            let mut onward = offsets.take_while(|&(nth, offset)| offset.dot(ahead) == nth);
            if let Some((steps, _)) = onward.find(|&(nth, offset)| offset == ahead * nth) {
                let line = std::iter::repeat_n(ahead, steps as usize);
                swap_steps(
                    grid,
                    &mut tiles[first..=first + steps as usize],
                    line,
                    [&price; 2],
                );
            }
        }
    }
}

/// Turns a path that alternates between two directions into two straight runs, if that costs nothing extra. On open ground a
/// sweep visits only some of the blocks that cheapest paths cross, so its path turns where those blocks end.
pub(super) fn join_runs(grid: &Grid, filter: &Filter, tiles: &mut [Pos]) {
    let (mut runs, mut turns, mut last) = (SmallVec::<[(IVec2, usize); 2]>::new(), 0, None);
    for step in steps_of(grid, tiles) {
        turns += usize::from(last.replace(step).is_some_and(|last| last != step));
        if let Some((_, count)) = runs.iter_mut().find(|(known, _)| *known == step) {
            *count += 1;
        } else if runs.len() == 2 {
            return;
        } else {
            runs.push((step, 1));
        }
    }
    if turns < 2 {
        return;
    }
    let price = |edge| filter.price(grid, edge);
    for order in [[runs[0], runs[1]], [runs[1], runs[0]]] {
        let steps = (order.into_iter()).flat_map(|(step, count)| std::iter::repeat_n(step, count));
        if swap_steps(grid, tiles, steps, [&price; 2]) {
            return;
        }
    }
}

/// Reorders the steps of `path` so that no term affects it. Returns false if no such order is found.
///
/// Terms never make a path cheaper, so the result is a cheapest path under them, with no second search.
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
    let before = (0..nth).rev().take(REACH).find(turns);
    let after = (nth..steps).take(REACH).find(turns);
    let plain = |edge: Edge| Some(edge.cost);
    let unhindered = |edge: Edge| (!filter.hinders(grid, edge)).then_some(edge.cost);
    for count in 1..=MAX_MOVED {
        // Each candidate is a range of steps, and how many of those steps to move from its front to its back. The range reaches
        // past step `nth`, so that a moved diagonal does not cut the corner of the avoided tile.
        let postponed = before.and_then(|last| (last + 1).checked_sub(count));
        let postponed = postponed.map(|first| (first..steps.min(nth + 3), count));
        let advanced = after.map(|first| nth.saturating_sub(1)..first + count);
        let advanced = advanced.filter(|it| it.end <= steps);
        let advanced = advanced.map(|it| (it.clone(), it.len() - count));
        for (std::ops::Range { start, end }, pivot) in postponed.into_iter().chain(advanced) {
            if rotate_steps(grid, &mut path[start..=end], pivot, [&plain, &unhindered]) {
                return Some(end);
            }
        }
    }
    None
}
