//! The ALT heuristic for a whole rim at once.

use fearless_simd::{Simd, i32x16, prelude::*, u32x16};
use glam::IVec2;

use crate::grid::{Cost, Grid};
use crate::search::block_grid::{RIM, RIM_OFFSETS, RimValues, slots_in};
use crate::search::heuristic::{GoalBounds, StraightLine};
use crate::search::landmarks::{LANES, Landmarks};

/// By slot: one coordinate of [`RIM_OFFSETS`].
const fn rim_axis(is_x: bool) -> [i32; RIM] {
    let mut axis = [0; RIM];
    let mut slot = 0;
    while slot < RIM {
        let IVec2 { x, y } = RIM_OFFSETS[slot];
        axis[slot] = if is_x { x } else { y };
        slot += 1;
    }
    axis
}

const RIM_X: [i32; RIM] = rim_axis(true);
const RIM_Y: [i32; RIM] = rim_axis(false);

/// Its bounds fit in 32 bits because they are rounded down, and their low bits dropped. So across
/// a step they may fall by a little more than the step costs.
pub(super) struct RimHeuristic<'a> {
    landmarks: &'a Landmarks,
    lane_mask: u32,
    groups: &'a [GoalBounds],
    hex: bool,
    /// How many low bits are dropped while a bound is worked out, and from the bound itself.
    fine_shift: u32,
    pub shift: u32,
    /// As in [`StraightLine`], less `fine_shift` bits.
    major_cost: u32,
    minor_cost: u32,
}

impl<'a> RimHeuristic<'a> {
    /// `grain` is the query's. No path costs a fraction of that, so a bound need not show one.
    pub fn new(
        grid: &Grid,
        straight_line: &StraightLine<'a>,
        groups: &'a [GoalBounds],
        (landmarks, lane_mask): (&'a Landmarks, u32),
        grain: u32,
    ) -> Self {
        let [major_cost, minor_cost] = straight_line.step_costs();
        let fine_shift = fine_shift(grid, landmarks);
        Self {
            landmarks,
            lane_mask,
            groups,
            hex: grid.layout().is_hex(),
            fine_shift,
            shift: fine_shift.max(grain),
            major_cost: (major_cost >> fine_shift) as u32,
            minor_cost: (minor_cost >> fine_shift) as u32,
        }
    }

    /// The most by which its rounding lowers a bound.
    pub fn rounding(grid: &Grid, landmarks: &Landmarks) -> Cost {
        most_steps(grid) << fine_shift(grid, landmarks)
    }

    /// The bound at each slot of a block. It means nothing at one that is not joined to a goal.
    #[inline(always)]
    pub fn estimate<S: Simd>(
        &self,
        simd: S,
        block: usize,
        corner: IVec2,
        potentials: &RimValues,
    ) -> RimValues {
        let lanes = self.landmarks.rim(block);
        potentials.prefetch();
        let mut least = [u32x16::splat(simd, u32::MAX); 4];
        for bounds in self.groups {
            let mut gaps = [u32x16::splat(simd, 0); 4];
            for lane in slots_in(self.lane_mask.into()).map(|lane| lane % LANES) {
                let (low, high) = (bounds.lane_low[lane], bounds.lane_high[lane]);
                for (gap, values) in gaps.iter_mut().zip(lanes[lane].load(simd)) {
                    *gap = gap.max(values.max(low) - values.min(high));
                }
            }
            let last = (bounds.potential >> self.fine_shift) as u32;
            for (side, potentials) in potentials.load(simd).into_iter().enumerate() {
                let first = (potentials + ((1 << self.fine_shift) - 1)) >> self.fine_shift;
                let gap = gaps[side] >> (self.fine_shift - self.landmarks.shift());
                let by_landmarks = gap.saturating_add(last).saturating_sub(first);
                let u = i32x16::from_slice(simd, &RIM_X[16 * side..][..16]) + corner.x;
                let v = i32x16::from_slice(simd, &RIM_Y[16 * side..][..16]) + corner.y;
                least[side] = least[side].min(by_landmarks.max(self.straight_line(bounds, u, v)));
            }
        }
        for side in &mut least {
            *side >>= self.shift - self.fine_shift;
        }
        let mut bounds = RimValues([0; RIM]);
        bounds.store(least);
        bounds
    }

    #[inline(always)]
    fn straight_line<S: Simd>(&self, bounds: &GoalBounds, u: i32x16<S>, v: i32x16<S>) -> u32x16<S> {
        let du = (u.max(bounds.low[0]) - u.min(bounds.high[0])).cast_unsigned();
        let dv = (v.max(bounds.low[1]) - v.min(bounds.high[1])).cast_unsigned();
        if self.hex {
            let dw = ((u + v).max(bounds.low[2]) - (u + v).min(bounds.high[2])).cast_unsigned();
            du.max(dv).max(dw) * self.major_cost
        } else {
            du.max(dv) * self.major_cost + du.min(dv) * self.minor_cost
        }
    }
}

/// More than the straight line between any two tiles has, along both axes together.
fn most_steps(grid: &Grid) -> Cost {
    Cost::from(2 * grid.shape().span())
}

/// How many low bits must be dropped for every bound to fit in 32.
fn fine_shift(grid: &Grid, landmarks: &Landmarks) -> u32 {
    let cheapest = grid
        .cost_range()
        .map_or(0, |(cheapest, _)| cheapest.units());
    let bits = Cost::BITS - (cheapest * most_steps(grid)).leading_zeros();
    landmarks.shift().max(bits.saturating_sub(u32::BITS))
}
