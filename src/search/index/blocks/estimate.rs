//! The heuristic of a search over blocks: the landmarks and the straight line, for a whole side at once.

use fearless_simd::{Level, Simd, dispatch, i32x16, prelude::*, u32x16};
use glam::IVec2;

use crate::grid::{BLOCK_SIDE, Block, BlockCell, CellIndex, Cost, Grid, Row, SIDE_STEPS};
use crate::search::heuristic::{GoalBounds, StraightLine};
use crate::search::landmarks::{Bounds, Span};
use crate::search::sweep::{Guide, Pricing, UNREACHED, potential};

/// The bounds fit in 31 bits because their low bits are dropped. They are always rounded down.
pub(in crate::search) struct Estimate<'a> {
    grid: &'a Grid,
    groups: &'a [GoalBounds],
    landmarks: Bounds<'a>,
    is_backwards: bool,
    level: Level,
    /// As in [`StraightLine`], less the low bits. Both are zero if a path can beat the straight line.
    major_cost: u32,
    minor_cost: u32,
    /// A longer line counts as this many steps, so that its cost fits.
    most_steps: i32,
}

impl<'a> Estimate<'a> {
    pub fn new(
        grid: &'a Grid,
        groups: &'a [GoalBounds],
        landmarks: Bounds<'a>,
        pricing: Pricing,
        level: Level,
    ) -> Self {
        let mut step_costs = [0; 2];
        if !grid.has_shortcuts() {
            step_costs = StraightLine::step_costs_on(grid);
        }
        let [major_cost, minor_cost] = step_costs.map(|cost| (cost >> landmarks.shift()) as u32);
        Self {
            major_cost,
            minor_cost,
            most_steps: (UNREACHED / (major_cost + minor_cost).max(1)).cast_signed(),
            ..Self::without_lines(grid, groups, landmarks, pricing, level)
        }
    }

    /// For routes over several maps, which no straight line bounds.
    #[inline]
    pub fn without_lines(
        grid: &'a Grid,
        groups: &'a [GoalBounds],
        landmarks: Bounds<'a>,
        pricing: Pricing,
        level: Level,
    ) -> Self {
        Self {
            grid,
            groups,
            landmarks,
            is_backwards: pricing == Pricing::Backward,
            level,
            major_cost: 0,
            minor_cost: 0,
            most_steps: 0,
        }
    }

    /// The cost of the straight lines from cells at these coordinates to a group of goals.
    #[inline(always)]
    fn straight_lines<S: Simd>(&self, group: &GoalBounds, u: i32x16<S>, v: i32x16<S>) -> u32x16<S> {
        let du = self.steps_along(group, 0, u);
        let dv = self.steps_along(group, 1, v);
        if self.grid.layout().is_hex() {
            du.max(dv).max(self.steps_along(group, 2, u + v)) * self.major_cost
        } else {
            du.max(dv) * self.major_cost + du.min(dv) * self.minor_cost
        }
    }

    #[inline(always)]
    fn steps_along<S: Simd>(&self, group: &GoalBounds, axis: usize, at: i32x16<S>) -> u32x16<S> {
        let steps = at.max(group.low[axis]) - at.min(group.high[axis]);
        steps.min(self.most_steps).cast_unsigned()
    }

    /// The landmark bounds for the cells along a side, given those cells' potentials.
    #[inline(always)]
    fn by_landmarks<S: Simd>(
        &self,
        group: &GoalBounds,
        block: u32,
        side: usize,
        potentials: u32x16<S>,
    ) -> u32x16<S> {
        let (simd, values) = (potentials.simd, self.landmarks.along_side(block, side));
        let mut gaps = [i32x16::splat(simd, 0); BLOCK_SIDE];
        for (nth, gaps) in gaps.iter_mut().enumerate() {
            *gaps = group.span.gaps(simd, values(nth));
        }
        // Each round halves the vectors, and leaves each cell with half as many lanes.
        let gaps: [_; 8] = fold_pairs(&gaps);
        let gaps: [_; 4] = fold_pairs(&gaps);
        let gaps: [_; 2] = fold_pairs(&gaps);
        let [gaps] = fold_pairs(&gaps);
        let goal = u32x16::splat(simd, group.potential as u32);
        let difference = if self.is_backwards {
            potentials - goal
        } else {
            goal - potentials
        };
        let difference = difference.cast_signed() >> self.landmarks.shift();
        (gaps.max(0) + difference).max(0).cast_unsigned()
    }

    #[inline(always)]
    fn along_side<S: Simd>(&self, simd: S, block: u32, side: usize, costs: &Row) -> Row {
        let first = self.grid.block_corner(block) + CellIndex::on_side(side, 0).offset();
        let along = i32x16::from_fn(simd, |nth| nth as i32);
        let (mut u, mut v) = (i32x16::splat(simd, first.x), i32x16::splat(simd, first.y));
        if side < 2 {
            u += along;
        } else {
            v += along;
        }
        let potentials = u32x16::load_array_ref(simd, costs) >> 1;
        let mut least = u32x16::splat(simd, UNREACHED);
        for group in self.groups {
            let mut bounds = self.straight_lines(group, u, v);
            if !self.landmarks.is_empty() {
                bounds = bounds.max(self.by_landmarks(group, block, side, potentials));
            }
            least = least.min(bounds);
        }
        least.to_array()
    }
}

#[inline(always)]
fn fold_pairs<S: Simd, const HALF: usize>(vectors: &[i32x16<S>]) -> [i32x16<S>; HALF] {
    let mut folded = [vectors[0]; HALF];
    for (nth, folded) in folded.iter_mut().enumerate() {
        let (even, odd) = vectors[2 * nth].deinterleave(vectors[2 * nth + 1]);
        *folded = even.max(odd);
    }
    folded
}

impl Guide for Estimate<'_> {
    fn has_bounds(&self) -> bool {
        true
    }

    fn bound(&self, at: BlockCell) -> Cost {
        let IVec2 { x: u, y: v } = self.grid.block_corner(at.block) + at.index.offset();
        let stored = self.landmarks.stored(at).map(|values| {
            let node = self.grid.nodes_of_block(at.block)(at.index);
            (values, potential(self.grid.cell(node)))
        });
        dispatch!(self.level, simd => {
            let (u, v, mut least) = (i32x16::splat(simd, u), i32x16::splat(simd, v), Cost::MAX);
            for group in self.groups {
                let mut bound = self.landmarks.to_cost(self.straight_lines(group, u, v)[0]);
                if let Some((values, here)) = stored {
                    let gap = Span::gaps(&group.span, simd, values).reduce_max().max(0);
                    let [first, last] = if self.is_backwards { [group.potential, here] } else { [here, group.potential] };
                    bound = bound.max((self.landmarks.to_cost(gap.cast_unsigned()) + last).saturating_sub(first));
                }
                least = least.min(bound);
            }
            least
        })
    }

    fn bounds(&self, block: u32, side: usize, costs: &Row) -> Option<(Row, u32)> {
        let bounds = dispatch!(self.level, simd => self.along_side(simd, block, side, costs));
        Some((bounds, self.landmarks.shift()))
    }

    fn prefetch(&self, block: &Block, number: u32) {
        if self.landmarks.is_empty() {
            return;
        }
        for (side, step) in SIDE_STEPS.into_iter().enumerate() {
            let beyond = block.cell_at(number, CellIndex::on_side(side, 0).offset() + step);
            self.landmarks.prefetch_side(beyond.block, side ^ 1);
        }
    }
}
