//! Progress along one step.

use glam::Vec2;

use crate::grid::{Dir, Edge, Grid, Node, TileCost, cost_to_f64};

/// A stride with less than this share left is over, so that rounding never costs a frame.
const NEARLY: f32 = 1e-5;

/// As a share of a step: a member of a crowd is never shown nearer than this to the edge between two tiles, where rounding
/// could put it on a third tile.
pub(crate) const EDGE: f32 = 0.002;

/// In a turn, a step may begin if this much of the allowance is left. Anything less is rounding error.
pub(crate) const LEAST_ALLOWANCE: f32 = 1e-3;

/// A straight stretch of the plane that leads to a tile.
///
/// Positions are computed from the stride's progress instead of being accumulated, so no error builds up far from the origin.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Stride {
    /// From 0 to 1.
    pub progress: f32,
    /// `cost` is the part that takes time. `penalty` is what planning adds to it.
    pub cost: f32,
    penalty: f32,
    start: Vec2,
    /// The way that is walked, and its length.
    by: Vec2,
    pub length: f32,
    /// For a step over an edge that wraps: how far the position jumps, and at what progress.
    pub jump: Vec2,
    jumps_at: f32,
    end: Vec2,
    pub from: Node,
    pub to: Node,
    /// `None` for a stride to the centre of the tile that it starts on.
    pub dir: Option<Dir>,
}

impl Stride {
    /// Along an edge, between two points that lie on its two tiles.
    pub fn over(grid: &Grid, edge: Edge, start: Vec2, end: Vec2) -> Self {
        let Some(dir) = edge.dir else {
            // Only a crowd with no clock takes a link as a step. An agent has a `Crossing` for that.
            return Self {
                from: edge.from,
                ..Self::to_centre(grid, edge.to, end)
            };
        };
        let (shape, step) = (grid.shape(), grid.layout().step_vector(dir));
        let jump = if shape.neighbour(edge.from, dir) == edge.to {
            Vec2::ZERO
        } else {
            shape.centre(edge.to) - shape.centre(edge.from) - step
        };
        let by = end - jump - start;
        let share = by.length() / step.length();
        let pace = grid.pace(edge.to).over(shape.length(dir));
        let penalty = grid.entry_cost(edge.to, dir).saturating_sub(pace);
        Self {
            progress: 0.0,
            cost: cost_to_f64(edge.cost.saturating_sub(penalty)) as f32 * share,
            penalty: cost_to_f64(penalty) as f32 * share,
            start,
            by,
            length: by.length(),
            jump,
            jumps_at: 1.0 - 0.5 / share,
            end,
            from: edge.from,
            to: edge.to,
            dir: Some(dir),
        }
    }

    /// To the centre of a tile from a point on it or just off it, at the pace of that tile.
    pub fn to_centre(grid: &Grid, node: Node, start: Vec2) -> Self {
        let end = grid.shape().centre(node);
        let rate = Some(grid.pace(node)).filter(|rate| !rate.is_blocked());
        Self {
            progress: 0.0,
            cost: start.distance(end) * cost_to_f64(rate.unwrap_or(TileCost::ONE).units()) as f32,
            penalty: 0.0,
            start,
            by: end - start,
            length: start.distance(end),
            jump: Vec2::ZERO,
            jumps_at: 1.0,
            end,
            from: node,
            to: node,
            dir: None,
        }
    }

    /// The rest of the same step, from another point and at the same pace.
    pub fn resumed_from(&self, point: Vec2) -> Self {
        // Past an edge that wraps, the point is on the far side already.
        let is_across =
            point.distance_squared(self.end) < point.distance_squared(self.end - self.jump);
        let jump = if is_across { Vec2::ZERO } else { self.jump };
        let by = self.end - jump - point;
        let rate = if self.length > 0.0 {
            self.cost / self.length
        } else {
            1.0
        };
        Self {
            progress: 0.0,
            cost: rate * by.length(),
            penalty: self.penalty * (by.length() / self.length).min(1.0),
            start: point,
            by,
            length: by.length(),
            jump,
            jumps_at: 1.0 - (1.0 - self.jumps_at) * self.length / by.length(),
            ..*self
        }
    }

    /// Moves it in the plane.
    pub fn translate(&mut self, by: Vec2) {
        self.start += by;
        self.end += by;
    }

    pub fn end(&self) -> Vec2 {
        self.end
    }

    /// Whether the stride would still be unfinished after spending `allowance` more on it.
    #[inline]
    fn outlasts(&self, allowance: f32) -> bool {
        allowance < (1.0 - NEARLY - self.progress) * self.cost
    }

    /// If the rest of the stride is a steady walk at `speed`: the velocity, and the seconds for which that velocity is certain
    /// to hold.
    #[inline]
    pub fn coast(&self, speed: f32) -> Option<(Vec2, f32)> {
        let rate = speed / self.cost;
        (self.jump == Vec2::ZERO && rate.is_finite())
            .then(|| (self.by * rate, (1.0 - 2.0 * NEARLY - self.progress) / rate))
    }

    /// Spends `allowance` on the stride. If the stride ends, returns the part of the allowance that was needed.
    #[inline]
    pub fn advance(&mut self, allowance: f32) -> Option<f32> {
        if self.outlasts(allowance) {
            self.progress += allowance / self.cost;
            return None;
        }
        let needed = self.cost_left();
        self.progress = 1.0;
        Some(needed.min(allowance))
    }

    #[inline]
    pub fn cost_left(&self) -> f32 {
        (1.0 - self.progress) * self.cost
    }

    /// As [`cost_left`](Self::cost_left), with the penalty.
    #[inline]
    pub fn price_left(&self) -> f32 {
        (1.0 - self.progress) * (self.cost + self.penalty)
    }

    #[inline]
    pub fn length_left(&self) -> f32 {
        (1.0 - self.progress) * self.length
    }

    /// Whether a point is nearer to its end than to its start.
    pub fn is_past_middle(&self, point: Vec2) -> bool {
        point.distance_squared(self.end) < point.distance_squared(self.start)
    }

    #[inline]
    pub fn point(&self) -> Vec2 {
        self.point_at(self.progress)
    }

    #[inline]
    pub fn point_at(&self, progress: f32) -> Vec2 {
        if progress >= 1.0 {
            self.end
        } else if progress >= self.jumps_at {
            self.start + self.by * progress + self.jump
        } else {
            self.start + self.by * progress
        }
    }
}
