//! What movers see of each other, and the spatial hash by which they find those near.

use glam::{IVec2, Vec2};
use prefetch_index::prefetch_index;

use super::walls::REACH;

/// In steps between their rims: two that are nearer count as touching.
pub(super) const TOUCHING: f32 = 0.15;

/// What one mover knows of another.
#[derive(Clone, Copy, Debug)]
pub(super) struct Presence {
    pub point: Vec2,
    pub velocity: Vec2,
    pub intent: Vec2,
    pub radius: f32,
    pub rank: f32,
    pub queue_rank: f32,
    /// A unit vector towards its lead, or zero.
    pub heading: Vec2,
    pub is_chasing: bool,
    /// Whether it never gives way.
    pub is_fixed: bool,
}

/// Another disc, as seen from a mover.
#[derive(Clone, Copy, Debug)]
pub(super) struct Neighbour {
    pub index: u32,
    pub presence: Presence,
    /// A unit vector towards it, and the distance between their rims.
    pub normal: Vec2,
    pub gap: f32,
}

/// A row of cells starts this many buckets after the one before.
const ROW_STRIDE: i32 = 1543;

/// No search is as many cells wide.
const LEAST_BUCKETS: usize = 256;

#[derive(Debug, Default)]
pub(super) struct SpatialHash {
    cell_size: f32,
    /// For each bucket, where its items start. The last is their count.
    starts: Vec<u32>,
    /// Bucket by bucket: each item's point, the row of its cell, and its index.
    items: Vec<(Vec2, i32, u32)>,
}

impl SpatialHash {
    #[inline]
    fn cell(&self, point: Vec2) -> IVec2 {
        // `floor` is a call on the default x86-64 target.
        let scaled = point / self.cell_size;
        let truncated = scaled.as_ivec2();
        truncated.wrapping_sub(IVec2::from(truncated.as_vec2().cmpgt(scaled)))
    }

    #[inline]
    fn bucket(&self, cell: IVec2) -> usize {
        let hash = cell.y.wrapping_mul(ROW_STRIDE).wrapping_add(cell.x);
        hash.cast_unsigned() as usize & (self.starts.len() - 2)
    }

    /// Files the points by a counting sort, each under its index.
    pub fn rebuild(&mut self, cell_size: f32, points: impl Iterator<Item = (u32, Vec2)> + Clone) {
        let count = points.clone().count();
        self.cell_size = cell_size;
        self.starts.clear();
        self.starts
            .resize((4 * count).next_power_of_two().max(LEAST_BUCKETS) + 1, 0);
        for (_, point) in points.clone() {
            let bucket = self.bucket(self.cell(point));
            self.starts[bucket] += 1;
        }
        let mut total = 0;
        for start in &mut self.starts {
            total += *start;
            *start = total;
        }
        self.items.resize(count, (Vec2::ZERO, 0, 0));
        for (index, point) in points {
            let cell = self.cell(point);
            let bucket = self.bucket(cell);
            self.starts[bucket] -= 1;
            self.items[self.starts[bucket] as usize] = (point, cell.y, index);
        }
    }

    /// Gives `visit` the index of every point that was within `range` of this one, and of some others,
    /// until it returns false.
    #[inline]
    pub fn for_each_near(&self, point: Vec2, range: f32, mut visit: impl FnMut(u32) -> bool) {
        let (low, high) = (self.cell(point - range), self.cell(point + range));
        // Others may have come nearer since they were filed.
        let most = (range + REACH) * (range + REACH);
        for y in low.y..=high.y {
            // A row's buckets lie side by side, but for a mover that runs off the end of the table.
            let (first, last) = (self.bucket(low.with_y(y)), self.bucket(high.with_y(y)));
            let spans = if first <= last {
                [first..last + 1, 0..0]
            } else {
                [first..self.starts.len() - 1, 0..last + 1]
            };
            for span in spans {
                let items = self.starts[span.start] as usize..self.starts[span.end] as usize;
                for &(at, row, index) in &self.items[items] {
                    if (row == y) & (at.distance_squared(point) < most) && !visit(index) {
                        return;
                    }
                }
            }
        }
    }

    /// The first bucket of each of the three rows round a point.
    #[inline]
    fn rows_round(&self, point: Vec2) -> impl Iterator<Item = usize> {
        let cell = self.cell(point);
        (-1..2).map(move |y| self.bucket(cell.wrapping_add(IVec2::new(-1, y))))
    }

    #[inline]
    pub fn prefetch_buckets(&self, point: Vec2) {
        for bucket in self.rows_round(point) {
            prefetch_index(&self.starts, bucket);
        }
    }

    #[inline]
    pub fn prefetch_items(&self, point: Vec2) {
        for bucket in self.rows_round(point) {
            prefetch_index(&self.items, self.starts[bucket] as usize);
        }
    }
}
