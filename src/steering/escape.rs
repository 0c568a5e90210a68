//! The way out for a mover on which something has been built.

use glam::Vec2;
use pathfinding::prelude::dijkstra;
use smallvec::SmallVec;

use crate::grid::{Grid, Node};

/// How many tiles a search may look at. That is the middle of a building of about 24x24.
const MAX_TILES: usize = 600;

/// The search uses integer costs, with this many units per step.
const PARTS: f32 = 64.0;

/// The centre of the next tile on the cheapest way from `point`, on the blocked tile `node`, to an open tile.
/// `toll` gives the steps that a blocked tile counts for, or `None` if it cannot be crossed. No thin wall is crossed.
pub(super) fn way_out(
    grid: &Grid,
    (node, point): (Node, Vec2),
    toll: impl Fn(Node) -> Option<u32>,
) -> Option<Vec2> {
    let (layout, centre, mut looked_at) = (grid.layout(), grid.shape().centre(node), 0);
    let onward = |&from: &Node| {
        looked_at += 1;
        let mut steps = SmallVec::<[_; 6]>::new();
        for side in layout.sides() - grid.cell(from).walls {
            let to = grid.next(from, side);
            let cell = grid.cell(to);
            let toll = if cell.is_open() { Some(0) } else { toll(to) };
            // The first step is measured from where the mover is on its tile, so the nearest side wins.
            let offset = if from == node {
                point - centre
            } else {
                Vec2::ZERO
            };
            let length = 1.0 - offset.dot(layout.step_vector(side));
            if let Some(toll) = toll
                && cell.is_inside()
                && looked_at <= MAX_TILES
            {
                steps.push((to, ((length + toll as f32) * PARTS) as u32));
            }
        }
        steps
    };
    let (way, _) = dijkstra(&node, onward, |&it| grid.cell(it).is_open())?;
    let next = *way.get(1)?;
    let side = (layout.sides().into_iter()).find(|&it| grid.next(node, it) == next)?;
    Some(centre + layout.step_vector(side))
}
