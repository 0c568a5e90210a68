//! A step that a member is taking. Its speed is constant, so it needs no update until it ends.

use glam::Vec2;

use crate::world::{EDGE, Stride};

/// A step with less than this share left is over, so that rounding never costs a frame.
const NEARLY: f64 = 1e-5;

/// A member's step. Times are seconds on the crowd's clock.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Transit {
    /// The stride's progress is its value at the time `since`.
    pub stride: Stride,
    pub(super) since: f64,
    /// Infinite while the member has no speed, or follows a member that has none.
    pub ends: f64,
    /// Whether the step has been cut off, and it is going back.
    pub is_backing: bool,
}

impl Transit {
    /// The stride as far as it has come at a time.
    #[inline]
    pub fn stride_at(&self, time: f64) -> Stride {
        let (from, to) = (self.stride.progress, f32::from(!self.is_backing));
        let mut stride = self.stride;
        stride.progress = if time >= self.ends {
            to
        } else {
            from + (to - from) * ((time - self.since) / (self.ends - self.since)).max(0.0) as f32
        };
        stride
    }

    /// In steps: how far the member still has to go on it.
    #[inline]
    pub fn length_left(&self, time: f64) -> f32 {
        let stride = self.stride_at(time);
        if self.is_backing {
            stride.length - stride.length_left()
        } else {
            stride.length_left()
        }
    }

    /// Where the member is in the plane, and how far from there it is to be shown.
    #[inline]
    pub fn point(&self, time: f64) -> (Vec2, Vec2) {
        let stride = self.stride_at(time);
        let (point, is_on_edge) = (stride.point(), (stride.progress - 0.5).abs() < EDGE);
        let shown = is_on_edge.then(|| stride.point_at(0.5 - EDGE));
        (point, shown.map_or(Vec2::ZERO, |shown| shown - point))
    }

    /// If the rest of the step is a steady walk, returns the velocity, the seconds left, and two more times: the seconds until
    /// the member nears the edge between the two tiles, and until it is clear of that edge.
    #[inline]
    pub fn coast(&self, time: f64) -> Option<(Vec2, f32, [f32; 2])> {
        let (stride, left) = (self.stride_at(time), (self.ends - time) as f32);
        let rate = (1.0 - stride.progress) / left;
        let (velocity, _) = stride.coast(rate * stride.cost)?;
        let edge = [0.5 - EDGE, 0.5 + EDGE].map(|progress| (progress - stride.progress) / rate);
        (rate > 0.0 && !self.is_backing).then_some((velocity, left, edge))
    }

    #[inline]
    pub fn is_stuck(&self) -> bool {
        self.ends == f64::INFINITY
    }

    /// Whether it is on the tile that it is stepping onto.
    pub(super) fn is_across(&self, time: f64) -> bool {
        self.stride_at(time).progress >= 0.5 + EDGE
    }

    /// The time from which it counts as over.
    pub(super) fn due(&self) -> f64 {
        self.ends - NEARLY * (self.ends - self.since).min(1.0)
    }
}
