//! The next points of a round agent's path.

use glam::Vec2;
use smallvec::SmallVec;

use crate::grid::{Edge, Grid, Node, cost_to_f64};
use crate::world::Path;

/// How many steps of its path an agent may head straight past. Longer lines are seldom clear, and cost more to test.
pub(super) const STEPS_IN_SIGHT: usize = 14;

/// A point of a path, as an agent may head for it.
#[derive(Clone, Copy, Debug)]
pub(super) struct Mark {
    pub node: Node,
    /// In the plane of the agent's own graph.
    pub point: Vec2,
    /// The cost from the path's cursor to there.
    pub cost: f32,
}

pub(super) type Marks = SmallVec<[Mark; STEPS_IN_SIGHT + 1]>;

/// Whether a step has no barrier, and is over no edge that wraps.
#[inline]
pub(super) fn is_plain(grid: &Grid, edge: Edge) -> bool {
    let is_short = || {
        grid.shape()
            .centre(edge.from)
            .distance(grid.shape().centre(edge.to))
            < 1.5
    };
    (grid.cell(edge.from).is_plain() || is_short()) && grid.barrier_of(edge).is_none()
}

/// The path's cursor, and the points of up to `steps` plain steps after that.
pub(super) fn marks(path: &Path, grid: &Grid, steps: usize) -> Marks {
    let (shape, mut cost, mut marks) = (grid.shape(), 0, Marks::new());
    marks.push(Mark {
        node: path.at,
        point: shape.centre(path.at),
        cost: 0.0,
    });
    let mut waymarks = path.waymarks();
    for edge in path.edges(grid).take(steps) {
        let Some(edge) = edge.filter(|&it| is_plain(grid, it)) else {
            break;
        };
        cost += edge.cost;
        marks.push(Mark {
            node: edge.to,
            point: waymarks
                .next()
                .map_or_else(|| shape.centre(edge.to), |it| it.point),
            cost: cost_to_f64(cost) as f32,
        });
    }
    marks
}
