//! What movers see of each other, and the spatial hash by which they find those near.

use glam::{IVec2, Vec2};

/// In steps between their rims: two that are nearer count as touching.
pub(super) const TOUCHING: f32 = 0.15;

/// What one mover knows of another.
#[derive(Clone, Copy, Debug)]
pub(super) struct Disk {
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
    pub disk: Disk,
    /// A unit vector towards it, and the distance between their rims.
    pub normal: Vec2,
    pub gap: f32,
}

/// A row of cells starts this many buckets after the one before.
const ROW_STRIDE: i32 = 1543;

#[derive(Debug, Default)]
pub(super) struct SpatialHash {
    cell_size: f32,
    /// For each bucket, where its items start. The last is their count.
    starts: Vec<u32>,
    /// Bucket by bucket: each item's cell, and its index.
    items: Vec<(IVec2, u32)>,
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
        self.starts.resize((4 * count).next_power_of_two() + 1, 0);
        for (_, point) in points.clone() {
            let bucket = self.bucket(self.cell(point));
            self.starts[bucket] += 1;
        }
        let mut total = 0;
        for start in &mut self.starts {
            total += *start;
            *start = total;
        }
        self.items.resize(count, (IVec2::ZERO, 0));
        for (index, point) in points {
            let cell = self.cell(point);
            let bucket = self.bucket(cell);
            self.starts[bucket] -= 1;
            self.items[self.starts[bucket] as usize] = (cell, index);
        }
    }

    /// Gives `visit` the index of every point that was within `range` of this one, and of some others,
    /// until it returns false.
    #[inline]
    pub fn for_each_near(&self, point: Vec2, range: f32, mut visit: impl FnMut(u32) -> bool) {
        let (low, high) = (self.cell(point - range), self.cell(point + range));
        for cell in (low.y..=high.y).flat_map(|y| (low.x..=high.x).map(move |x| IVec2::new(x, y))) {
            let bucket = self.bucket(cell);
            let items = &self.items[self.starts[bucket] as usize..self.starts[bucket + 1] as usize];
            if !items
                .iter()
                .all(|&(own, index)| own != cell || visit(index))
            {
                return;
            }
        }
    }
}
