//! Linear limits on a velocity.

use glam::Vec2;

/// The velocities whose component along a unit `normal` is at most `limit`.
#[derive(Clone, Copy, Debug)]
pub(super) struct HalfPlane {
    pub normal: Vec2,
    pub limit: f32,
}

impl HalfPlane {
    /// The nearest velocity inside the half-plane.
    #[inline]
    pub fn clamp(&self, velocity: Vec2) -> Vec2 {
        velocity - self.normal * (velocity.dot(self.normal) - self.limit).max(0.0)
    }
}

/// The velocity nearest to `wanted` that is inside all the half-planes. Each half-plane must contain zero. This is Seidel's
/// incremental method: when the current answer violates a half-plane, the new answer lies on that half-plane's edge.
#[inline]
pub(super) fn nearest_within(planes: &[HalfPlane], wanted: Vec2) -> Vec2 {
    let mut best = wanted;
    for (nth, plane) in planes.iter().enumerate() {
        if best.dot(plane.normal) <= plane.limit + 1e-5 {
            continue;
        }
        let (foot, along) = (plane.normal * plane.limit, plane.normal.perp());
        let (mut low, mut high) = (f32::MIN, f32::MAX);
        for other in &planes[..nth] {
            let rate = along.dot(other.normal);
            let room = other.limit - foot.dot(other.normal);
            if rate > 1e-4 {
                high = high.min(room / rate);
            } else if rate < -1e-4 {
                low = low.max(room / rate);
            }
        }
        // Only rounding can leave no room on the edge.
        best = if low <= high {
            foot + along * wanted.dot(along).clamp(low, high)
        } else {
            Vec2::ZERO
        };
    }
    best
}
