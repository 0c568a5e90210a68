//! Whether a mover can head straight for a tile, and what that would cost.

use glam::Vec2;

use crate::grid::{Grid, Node, cost_to_f64};
use crate::search::Terms;

/// About what the straight line costs from `point`, which is on or beside the tile `from`, to the centre
/// of `to`. `None` if it crosses a side that cannot be crossed, or a tile that the terms name.
///
/// The line has no width. A mover rounds the corners that it passes by keeping off their walls.
pub(crate) fn line_cost(
    grid: &Grid,
    (from, point): (Node, Vec2),
    to: Node,
    terms: &Terms,
) -> Option<f32> {
    let shape = grid.shape();
    let line = shape.lattice(to).wrapping_sub(shape.lattice(from));
    let offset = Some(point - shape.centre(from)).filter(|_| shape.node_under(point) == Some(from));
    let mean_cost = |rightwards| {
        let (mut total, mut count) = (0, 0_u32);
        for (node, side, next) in grid.line(from, offset.unwrap_or_default(), line, rightwards) {
            let cell = grid.cell(node);
            if !cell.exits.contains(side)
                || grid.barrier(node, next, Some(side)).is_some()
                || (next != to && terms.name(|| shape.pos(next)))
            {
                return None;
            }
            total += if cell.is_plain() {
                grid.cell(next).cost.units()
            } else {
                grid.edges_from(node).find(|it| it.dir == Some(side))?.cost
            };
            count += 1;
        }
        Some(cost_to_f64(total) as f32 / count.max(1) as f32)
    };
    let rate = mean_cost(false).or_else(|| mean_cost(true))?;
    let by = shape.centre(to) - point;
    Some(
        rate * if shape.has_equal_diagonals() {
            by.abs().max_element()
        } else {
            by.length()
        },
    )
}
