//! Choosing, among equally cheap paths, one that goes straight on.

use glam::Vec2;

use crate::grid::{Cost, Grid, Pos};
use crate::search::Filter;

/// Steps in the agent's direction are brought forward past this many others at most.
const LOOK_AHEAD: usize = 64;

/// Reorders a path's steps so that those along `facing` come first, as far as that costs nothing.
///
/// An agent that is given new orders all the time only ever takes the first steps of each path. If
/// it turned early wherever a search happened to, it would zigzag.
pub(super) fn keep_heading(grid: &Grid, filter: &Filter, tiles: &mut [Pos], facing: Vec2) {
    let layout = grid.layout();
    let mut steps = layout.steps().into_iter();
    let Some(heading) = steps.find(|&dir| layout.step_vector(dir).normalize().dot(facing) > 0.999)
    else {
        return;
    };
    let ahead = layout.delta(heading);
    let goes_ahead = |&[from, to]: &[Pos; 2]| layout.difference(from, to) == ahead;
    let straight_from = |at: usize| {
        tiles[at..]
            .array_windows()
            .take_while(|step| goes_ahead(step))
            .count()
    };
    let turn = straight_from(0);
    let Some(aside) = tiles[turn..]
        .array_windows()
        .take(LOOK_AHEAD)
        .position(goes_ahead)
    else {
        return;
    };
    let price = |tiles: &[Pos]| -> Option<Cost> {
        tiles
            .array_windows()
            .map(|&[from, to]| filter.price_between(grid, from, to))
            .sum()
    };
    let mut count = straight_from(turn + aside);
    while count > 0 {
        let stretch = &mut tiles[turn..=turn + aside + count];
        let straight = (0..count as i32).map(|nth| grid.shape().shift(stretch[0], ahead * nth));
        let shifted = stretch[..=aside]
            .iter()
            .map(|&tile| grid.shape().shift(tile, ahead * count as i32));
        if let Some(reordered) = straight.chain(shifted).collect::<Option<Vec<Pos>>>()
            && price(&reordered).is_some_and(|cost| Some(cost) == price(stretch))
        {
            return stretch.copy_from_slice(&reordered);
        }
        count /= 2;
    }
}
