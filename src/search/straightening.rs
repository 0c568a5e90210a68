//! Taking the bulges out of a path on a map whose diagonals cost no more than straight steps.
//!
//! There, a step up and a step down again cost nothing, so a cheapest path may stray far from the straight line.

use glam::IVec2;

use super::Filter;
use crate::grid::{Cost, Grid, Pos};

/// Replaces each stretch that leaves a row or a column and comes back to it, where that costs the same.
pub(super) fn straighten(grid: &Grid, filter: &Filter, tiles: &mut [Pos]) {
    let (shape, layout) = (grid.shape(), grid.layout());
    if !shape.has_equal_diagonals() {
        return;
    }
    let price = |tiles: &[Pos]| -> Option<Cost> {
        (tiles
            .array_windows()
            .map(|&[from, to]| filter.price_between(grid, from, to)))
        .sum()
    };
    for first in 0..tiles.len().saturating_sub(2) {
        let step = layout.difference(tiles[first], tiles[first + 1]);
        for ahead in [step * IVec2::X, step * IVec2::Y]
            .into_iter()
            .filter(|_| step.abs() == IVec2::ONE)
        {
            let offsets = (1..)
                .zip(&tiles[first + 1..])
                .map(|(nth, &it)| (nth, layout.difference(tiles[first], it)));
            let mut onward = offsets.take_while(|&(nth, offset)| offset.dot(ahead) == nth);
            let Some((steps, _)) = onward.find(|&(nth, offset)| offset == ahead * nth) else {
                continue;
            };
            let stretch = &mut tiles[first..=first + steps as usize];
            let line: Option<Vec<Pos>> = (0..=steps)
                .map(|nth| shape.shift(stretch[0], ahead * nth))
                .collect();
            if let Some(line) =
                line.filter(|line| price(line).is_some_and(|it| Some(it) == price(stretch)))
            {
                stretch.copy_from_slice(&line);
            }
        }
    }
}
