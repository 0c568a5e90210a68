//! The spatial hash by which movers find the discs near them.

use glam::{IVec2, Vec2};
use prefetch_index::prefetch_index;

use super::presence::Presence;

/// In steps between their rims: two that are nearer count as touching.
pub(super) const TOUCHING: f32 = 0.15;

/// Another disc, as seen from a mover.
#[derive(Clone, Copy, Debug)]
pub(super) struct Neighbour<'a> {
    pub presence: &'a Presence,
    /// A unit vector towards it, and the distance between their rims.
    pub normal: Vec2,
    pub gap: f32,
}

/// A row of cells starts this many buckets after the one before.
const ROW_STRIDE: i32 = 1543;

/// No search is as many cells wide.
const LEAST_BUCKETS: usize = 256;

/// A few discs with a larger radius than this would widen everybody's search, so up to `MAX_GIANTS` are listed apart.
const GIANT_RADIUS: f32 = 1.0;
const MAX_GIANTS: usize = 24;

/// A copy of some presences, sorted by where they are.
#[derive(Debug, Default)]
pub(super) struct Neighbourhood {
    cells_per_step: f32,
    /// The largest radius in the buckets.
    radius: f32,
    /// For each bucket, where its items start. The last is their count.
    starts: Vec<u32>,
    /// Bucket by bucket: each presence, and its point and the row of its cell, which is all that most looks read.
    items: Vec<Presence>,
    spots: Vec<(Vec2, i32)>,
    giants: Vec<Presence>,
    /// For sorting: the bucket and the row of each presence that is filed, and its index.
    filed: Vec<(u32, i32, u32)>,
}

impl Neighbourhood {
    #[inline]
    fn cell(&self, point: Vec2) -> IVec2 {
        // `floor` is a call on the default x86-64 target.
        let scaled = point * self.cells_per_step;
        let truncated = scaled.as_ivec2();
        truncated.wrapping_sub(IVec2::from(truncated.as_vec2().cmpgt(scaled)))
    }

    #[inline]
    fn bucket(&self, cell: IVec2) -> usize {
        let hash = cell.y.wrapping_mul(ROW_STRIDE).wrapping_add(cell.x);
        hash.cast_unsigned() as usize & (self.starts.len() - 2)
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.items.is_empty() && self.giants.is_empty()
    }

    /// Files the presences by a counting sort, for searches that reach about `range` from rim to rim.
    pub fn rebuild(&mut self, presences: &[Presence], range: f32) {
        let (mut giants, mut small, mut large) = (0, 0.0_f32, 0.0_f32);
        for it in presences {
            if it.radius > GIANT_RADIUS {
                giants += 1;
                large = large.max(it.radius);
            } else if it.radius > small {
                small = it.radius;
            }
        }
        self.radius = if giants > MAX_GIANTS { large } else { small };
        self.cells_per_step = (2.0 * self.radius + range).recip();
        self.starts.clear();
        let buckets = (2 * presences.len()).next_power_of_two();
        self.starts.resize(buckets.max(LEAST_BUCKETS) + 1, 0);
        self.giants.clear();
        self.filed.clear();
        for (index, it) in (0..).zip(presences) {
            if it.radius > self.radius {
                self.giants.push(*it);
            } else if it.point.is_finite() {
                let cell = self.cell(it.point);
                let bucket = self.bucket(cell);
                self.starts[bucket] += 1;
                self.filed.push((bucket as u32, cell.y, index));
            }
        }
        let mut total = 0;
        for start in &mut self.starts {
            total += *start;
            *start = total;
        }
        self.items.resize(self.filed.len(), Presence::NOWHERE);
        self.spots.resize(self.filed.len(), (Vec2::ZERO, 0));
        for &(bucket, row, index) in &self.filed {
            let (start, presence) = (
                &mut self.starts[bucket as usize],
                &presences[index as usize],
            );
            *start -= 1;
            self.items[*start as usize] = *presence;
            self.spots[*start as usize] = (presence.point, row);
        }
    }

    /// Gives `visit` every presence whose rim is within `range` of a point, and some others, until it returns
    /// false. Returns whether it never did.
    #[inline]
    pub fn all_near<'a>(
        &'a self,
        point: Vec2,
        range: f32,
        mut visit: impl FnMut(&'a Presence) -> bool,
    ) -> bool {
        if !self.giants.iter().all(&mut visit) {
            return false;
        }
        if self.items.is_empty() {
            return true;
        }
        let range = range + self.radius;
        let (low, high) = (self.cell(point - range), self.cell(point + range));
        for y in low.y..=high.y {
            // A row's buckets lie side by side, but for a row that runs off the end of the table.
            let (first, last) = (self.bucket(low.with_y(y)), self.bucket(high.with_y(y)));
            let spans = if first <= last {
                [first..last + 1, 0..0]
            } else {
                [first..self.starts.len() - 1, 0..last + 1]
            };
            for span in spans {
                let items = self.starts[span.start] as usize..self.starts[span.end] as usize;
                for (&(at, row), item) in self.spots[items.clone()].iter().zip(&self.items[items]) {
                    if (row == y) & (at.distance_squared(point) < range * range) && !visit(item) {
                        return false;
                    }
                }
            }
        }
        true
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
            prefetch_index(&self.spots, self.starts[bucket] as usize);
        }
    }
}
