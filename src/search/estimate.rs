//! Lower bounds on the cost that is left.
//!
//! Each is consistent: across a step it falls by no more than the step costs. So is the larger of
//! two such bounds, and so is the least of them over several goals.

use fearless_simd::{Simd, prelude::*, u32x16};
use glam::IVec2;

use super::landmarks::{LANES, Landmarks, potential};
use crate::grid::{Cost, Dir, Grid, Node};

/// Goals are bundled into at most this many targets, so many goals cost no more than a few.
const MAX_TARGETS: usize = 8;

pub(crate) trait Estimate {
    /// Where a cell is, in whatever form the estimate needs.
    type Place: Copy;
    fn place(&self, node: Node) -> Self::Place;
    /// The place one plain step on, which is quicker to work out.
    fn step(&self, from: Self::Place, dir: Dir) -> Self::Place;
    /// The bound at `node`, which lies at `place`.
    fn at(&self, place: Self::Place, node: Node) -> Cost;
    /// Hints that the bound at `node` will soon be wanted.
    #[inline(always)]
    fn prefetch(&self, _node: Node) {}
}

/// No estimate: Dijkstra's search and BFS.
impl Estimate for () {
    type Place = ();

    #[inline(always)]
    fn place(&self, _: Node) {}

    #[inline(always)]
    fn step(&self, (): (), _: Dir) {}

    #[inline(always)]
    fn at(&self, (): (), _: Node) -> Cost {
        0
    }
}

/// A bundle of goals, as the range that it spans on each lattice axis and in each landmark lane.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Target {
    low: [i32; 3],
    high: [i32; 3],
    lane_low: [u32; LANES],
    lane_high: [u32; LANES],
    potential: Cost,
}

impl Target {
    /// Fills `targets` from sorted goals. Lanes outside `lanes` get a range that bounds nothing.
    pub fn bundle(
        targets: &mut Vec<Self>,
        grid: &Grid,
        goals: &[Node],
        landmarks: &Landmarks,
        lanes: u32,
    ) {
        targets.clear();
        for bundle in goals.chunks(goals.len().div_ceil(MAX_TARGETS).max(1)) {
            let used = |lane: usize| lanes & (1 << lane) != 0;
            let mut target = Self {
                low: [i32::MAX; 3],
                high: [i32::MIN; 3],
                lane_low: std::array::from_fn(|lane| if used(lane) { u32::MAX } else { 0 }),
                lane_high: std::array::from_fn(|lane| if used(lane) { 0 } else { u32::MAX }),
                potential: Cost::MAX,
            };
            for &goal in bundle {
                let IVec2 { x: u, y: v } = grid.shape().lattice(goal);
                widen(&mut target.low, &mut target.high, &[u, v, u + v]);
                if lanes != 0 {
                    let row = landmarks.row(goal);
                    widen(&mut target.lane_low, &mut target.lane_high, row);
                }
                target.potential = target.potential.min(potential(grid.cell(goal)));
            }
            targets.push(target);
        }
    }
}

fn widen<T: Ord + Copy>(low: &mut [T], high: &mut [T], values: &[T]) {
    for ((low, high), &value) in low.iter_mut().zip(high).zip(values) {
        (*low, *high) = (value.min(*low), value.max(*high));
    }
}

/// The cost of crossing open ground that is all as cheap as the map's cheapest tile.
pub(crate) struct Geometric<'a> {
    grid: &'a Grid,
    first: Target,
    others: &'a [Target],
    deltas: [IVec2; 8],
    hex: bool,
    /// The cost of a step along the longer axis, and what one along the shorter axis adds.
    long: Cost,
    short: Cost,
    /// The potential of every open cell, if all have the same. That spares reading the cell.
    even: Option<Cost>,
}

impl<'a> Geometric<'a> {
    /// Zero everywhere on a map with links or wrapped edges, where no straight line is a bound.
    pub fn new(grid: &'a Grid, targets: &'a [Target]) -> Self {
        let mut estimate = Self::ignoring_shortcuts(grid, targets);
        if grid.has_shortcuts() {
            (estimate.long, estimate.short) = (0, 0);
        }
        estimate
    }

    /// `targets` is not empty.
    pub fn ignoring_shortcuts(grid: &'a Grid, targets: &'a [Target]) -> Self {
        let layout = grid.layout();
        let cheapest = grid.cost_range().map(|range| range.0);
        let step = |dir| cheapest.map_or(0, |cost| cost.over(grid.shape().length(Dir::new(dir))));
        Self {
            grid,
            first: targets[0],
            others: &targets[1..],
            deltas: std::array::from_fn(|dir| layout.delta(Dir::new(dir as u8))),
            hex: layout.is_hex(),
            even: (grid.cost_range())
                .filter(|(low, high)| low == high && grid.is_regular())
                .map(|_| targets[0].potential),
            long: step(0),
            short: if layout.has_diagonals() {
                step(1) - step(0)
            } else {
                step(0)
            },
        }
    }

    #[inline(always)]
    fn to(&self, target: &Target, IVec2 { x: u, y: v }: IVec2) -> Cost {
        let gap = |axis: usize, at: i32| {
            Cost::from((at.max(target.low[axis]) - at.min(target.high[axis])).cast_unsigned())
        };
        let (du, dv) = (gap(0, u), gap(1, v));
        if self.hex {
            self.long * du.max(dv).max(gap(2, u + v))
        } else {
            self.long * du.max(dv) + self.short * du.min(dv)
        }
    }
}

impl Estimate for Geometric<'_> {
    type Place = IVec2;

    #[inline(always)]
    fn place(&self, node: Node) -> IVec2 {
        self.grid.shape().lattice(node)
    }

    #[inline(always)]
    fn step(&self, from: IVec2, dir: Dir) -> IVec2 {
        from + self.deltas[dir.index()]
    }

    #[inline(always)]
    fn at(&self, at: IVec2, _: Node) -> Cost {
        let mut least = self.to(&self.first, at);
        for target in self.others {
            least = least.min(self.to(target, at));
        }
        least
    }
}

/// The best of the geometric bound and those of all the landmarks, which one vector holds.
/// `BACKWARDS` bounds the way from the target, of which there is then one.
pub(crate) struct WithLandmarks<'a, S, const BACKWARDS: bool = false> {
    pub simd: S,
    pub geometric: Geometric<'a>,
    pub landmarks: &'a Landmarks,
}

impl<S: Simd, const BACKWARDS: bool> WithLandmarks<'_, S, BACKWARDS> {
    #[inline(always)]
    fn to(&self, target: &Target, at: IVec2, row: u32x16<S>, here: Cost) -> Cost {
        let low = u32x16::from_slice(self.simd, &target.lane_low);
        let high = u32x16::from_slice(self.simd, &target.lane_high);
        let gap = (row.max(low) - row.min(high)).reduce_max();
        let (first, last) = if BACKWARDS {
            (target.potential, here)
        } else {
            (here, target.potential)
        };
        let bound = (self.landmarks.to_cost(gap) + last).saturating_sub(first);
        bound.max(self.geometric.to(target, at))
    }
}

impl<S: Simd, const BACKWARDS: bool> Estimate for WithLandmarks<'_, S, BACKWARDS> {
    type Place = IVec2;

    #[inline(always)]
    fn place(&self, node: Node) -> IVec2 {
        self.geometric.place(node)
    }

    #[inline(always)]
    fn prefetch(&self, node: Node) {
        self.landmarks.prefetch(node);
    }

    #[inline(always)]
    fn step(&self, from: IVec2, dir: Dir) -> IVec2 {
        self.geometric.step(from, dir)
    }

    #[inline(always)]
    fn at(&self, at: IVec2, node: Node) -> Cost {
        let row = u32x16::from_slice(self.simd, self.landmarks.row(node));
        let here =
            (self.geometric.even).unwrap_or_else(|| potential(self.geometric.grid.cell(node)));
        let mut least = self.to(&self.geometric.first, at, row, here);
        for target in self.geometric.others {
            least = least.min(self.to(target, at, row, here));
        }
        least
    }
}
