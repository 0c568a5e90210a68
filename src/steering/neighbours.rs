//! The spatial hash by which movers find the discs near them.

use glam::{IVec2, Vec2, Vec4};
use prefetch_index::prefetch_index;

use super::presence::Presence;

/// Two discs count as touching if their rims are less than this many steps apart.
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

/// Every query is narrower than this many cells.
const LEAST_BUCKETS: usize = 256;

/// A few discs with a larger radius than this would widen every query, so up to `MAX_GIANTS` of them are listed separately.
const GIANT_RADIUS: f32 = 1.0;
const MAX_GIANTS: usize = 24;

const LANES: usize = 4;

/// A copy of some presences, sorted by where they are.
#[derive(Debug, Default)]
pub(super) struct Neighbourhood {
    cells_per_step: f32,
    /// The largest radius in the buckets.
    radius: f32,
    /// For each bucket, where its items start. The last is their count.
    starts: Vec<u32>,
    /// Bucket by bucket: each presence.
    items: Vec<Presence>,
    /// The x, the y and the cell's row of each item, in lists of their own so that four are tested at once. Each
    /// has [`LANES`] more entries at its end.
    spots: [Vec<f32>; 3],
    giants: Vec<Presence>,
    /// For sorting: the bucket and the row of each presence that is filed, and its index.
    filed: Vec<(u32, i32, u32)>,
}

impl Neighbourhood {
    #[inline]
    fn cell(&self, point: Vec2) -> IVec2 {
        // Avoids `floor`, which compiles to a function call on the default x86-64 target.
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
        let buckets = (4 * presences.len()).next_power_of_two();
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
        (self.spots.iter_mut()).for_each(|it| it.resize(self.filed.len() + LANES, 0.0));
        for &(bucket, row, index) in &self.filed {
            let (start, presence) = (
                &mut self.starts[bucket as usize],
                &presences[index as usize],
            );
            *start -= 1;
            self.items[*start as usize] = *presence;
            for (list, value) in
                self.spots
                    .iter_mut()
                    .zip([presence.point.x, presence.point.y, row as f32])
            {
                list[*start as usize] = value;
            }
        }
    }

    /// Calls `visit` for every presence whose rim is within `range` of a point, and possibly for others. Stops when `visit`
    /// returns false. Returns true if `visit` never returned false.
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
        // The hits are listed without a branch, and visited afterwards.
        let (mut hits, mut count) = ([0_u32; 32], 0);
        let mut visit_all = |hits: &[u32]| hits.iter().all(|&it| visit(&self.items[it as usize]));
        for y in low.y..=high.y {
            // A row's buckets are contiguous, unless the row wraps past the end of the table.
            let (first, last) = (self.bucket(low.with_y(y)), self.bucket(high.with_y(y)));
            let (mut at, mut end) = (self.starts[first], self.starts[last + 1]);
            let mut wrapped_end = None;
            if last < first {
                wrapped_end = Some(std::mem::replace(&mut end, self.items.len() as u32));
            }
            loop {
                let lanes = |list: usize| Vec4::from_slice(&self.spots[list][at as usize..]);
                let (xs, ys, rows) = (lanes(0), lanes(1), lanes(2));
                let (dx, dy) = (xs - point.x, ys - point.y);
                let is_hit = (dx * dx + dy * dy).cmplt(Vec4::splat(range * range))
                    & rows.cmpeq(Vec4::splat(y as f32));
                let mask = is_hit.bitmask() & ((1 << (end - at).min(LANES as u32)) - 1);
                for lane in 0..LANES as u32 {
                    hits[count % hits.len()] = at + lane;
                    count += (mask >> lane & 1) as usize;
                }
                if count + LANES > hits.len() && !visit_all(&hits[..std::mem::take(&mut count)]) {
                    return false;
                }
                at += LANES as u32;
                if at >= end {
                    let Some(next_end) = wrapped_end.take() else {
                        break;
                    };
                    (at, end) = (0, next_end);
                }
            }
        }
        visit_all(&hits[..count])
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
