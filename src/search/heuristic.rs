//! Heuristics: lower bounds on the remaining cost. [`StraightLine`] is the Manhattan, octile or hex
//! distance, and [`Alt`] adds the landmark bounds of ALT (Goldberg and Harrelson, 2005).
//!
//! Each heuristic is consistent: across a step, it falls by no more than the step costs. The larger of two consistent bounds is
//! also consistent, and so is the least of such bounds over several goals.

use fearless_simd::{Simd, prelude::*, u32x16};
use glam::IVec2;
use smallvec::SmallVec;

use super::landmarks::{Bounds, Span};
use super::sweep::potential;
use crate::grid::{Cost, Dir, Grid, Node, Wrap};

/// Goals are split into at most this many groups, so many goals cost no more than a few.
const MAX_GROUPS: usize = 8;

/// With more links than this, the straight-line bound is too weak to be worth computing.
const MAX_LINKS: usize = 8;

/// A consistent lower bound on the cost from a cell to the nearest goal.
pub(crate) trait Heuristic {
    /// Where a cell is, in whatever form the heuristic needs.
    type Coords: Copy;
    fn coords(&self, node: Node) -> Self::Coords;
    /// The coordinates one plain step on, which is quicker than working them out from the node.
    fn step(&self, from: Self::Coords, dir: Dir) -> Self::Coords;
    /// The bound at `node`, which lies at `coords`.
    fn estimate(&self, coords: Self::Coords, node: Node) -> Cost;
    /// Hints that the bound at `node` will soon be wanted.
    #[inline(always)]
    fn prefetch(&self, _node: Node) {}
}

/// No heuristic: Dijkstra's search and BFS.
impl Heuristic for () {
    type Coords = ();

    #[inline(always)]
    fn coords(&self, _: Node) {}

    #[inline(always)]
    fn step(&self, (): (), _: Dir) {}

    #[inline(always)]
    fn estimate(&self, (): (), _: Node) -> Cost {
        0
    }
}

/// The bounding box of a group of goals, on each lattice axis and in each landmark lane.
#[derive(Clone, Copy, Debug)]
pub(crate) struct GoalBounds {
    pub low: [i32; 3],
    pub high: [i32; 3],
    pub span: Span,
    /// The least [`potential`] of any of the goals.
    pub potential: Cost,
}

impl GoalBounds {
    /// Splits sorted goals into groups, and fills `groups` with their bounds. `span_of` gives each
    /// group's span in the landmarks.
    #[inline(always)]
    pub fn group_by(
        groups: &mut Vec<Self>,
        grid: &Grid,
        goals: &[Node],
        span_of: impl FnMut(&[Node]) -> Span,
    ) {
        Self::group_into(groups, (grid, goals), MAX_GROUPS, span_of);
    }

    /// As [`group_by`](Self::group_by), into `most` groups at most.
    #[inline(always)]
    pub fn group_into(
        groups: &mut Vec<Self>,
        (grid, goals): (&Grid, &[Node]),
        most: usize,
        mut span_of: impl FnMut(&[Node]) -> Span,
    ) {
        groups.clear();
        for members in goals.chunks(goals.len().div_ceil(most).max(1)) {
            let mut bounds = Self {
                low: [i32::MAX; 3],
                high: [i32::MIN; 3],
                span: span_of(members),
                potential: Cost::MAX,
            };
            for &goal in members {
                let IVec2 { x: u, y: v } = grid.shape().lattice(goal);
                for (axis, at) in [u, v, u + v].into_iter().enumerate() {
                    bounds.low[axis] = bounds.low[axis].min(at);
                    bounds.high[axis] = bounds.high[axis].max(at);
                }
                bounds.potential = bounds.potential.min(potential(grid.cell(goal)));
            }
            groups.push(bounds);
        }
    }

    /// As [`group_by`](Self::group_by), with the span of each goal read off `landmarks`.
    pub fn group(groups: &mut Vec<Self>, grid: &Grid, goals: &[Node], landmarks: Bounds) {
        Self::group_by(groups, grid, goals, |members| {
            let spans = members.iter().map(|&goal| landmarks.span(goal));
            spans.reduce(Span::union).unwrap_or(Span::ANY)
        });
    }
}

/// The cost of crossing open ground that is all as cheap as the map's cheapest tile.
pub(crate) struct StraightLine<'a> {
    grid: &'a Grid,
    first: GoalBounds,
    others: &'a [GoalBounds],
    /// Where each link is entered, and the least that is left to pay from there.
    links: SmallVec<[(IVec2, Cost); MAX_LINKS]>,
    /// Whether the heuristic bounds the cost from the goal instead of to it. There must then be only one goal.
    is_backwards: bool,
    deltas: [IVec2; 8],
    hex: bool,
    /// The cost of a step along the axis with the greater distance.
    major_cost: Cost,
    /// What each unit of distance along the other axis adds.
    minor_cost: Cost,
    /// The potential of every open cell, if all have the same. That spares reading the cell.
    uniform_potential: Option<Cost>,
}

impl<'a> StraightLine<'a> {
    /// The admissible heuristic. A path can beat the straight line only by a link, so the bound is the
    /// lesser of the line to the goal and the line to a link. It is zero on a map with many links or
    /// with wrapped edges.
    pub fn new(grid: &'a Grid, groups: &'a [GoalBounds], is_backwards: bool) -> Self {
        let mut heuristic = Self::ignoring_shortcuts(grid, groups);
        heuristic.is_backwards = is_backwards;
        if grid.wrap() != Wrap::None || grid.link_count() > MAX_LINKS {
            heuristic.major_cost = 0;
            heuristic.minor_cost = 0;
        } else if grid.has_shortcuts() {
            let mut after_link = Cost::MAX;
            for (from, to, cost) in grid.links() {
                let ends = if is_backwards { [to, from] } else { [from, to] };
                let [entry, exit] = ends.map(|end| grid.layout().to_lattice(end));
                after_link = after_link.min(heuristic.direct(exit));
                heuristic.links.push((entry, cost.units()));
            }
            for (_, cost) in &mut heuristic.links {
                *cost += after_link;
            }
        }
        heuristic
    }

    /// Whether there is one goal, on evenly priced squares with no link.
    pub fn is_simple(&self) -> bool {
        let is_one_goal = self.others.is_empty() && self.first.low == self.first.high;
        is_one_goal && !self.hex && self.uniform_potential.is_some()
    }

    /// What a step along the longer axis costs, and what each step along the other axis adds.
    pub fn step_costs(&self) -> [Cost; 2] {
        [self.major_cost, self.minor_cost]
    }

    /// The heuristic as if the map had no links or wrapped edges. `groups` must not be empty.
    pub fn ignoring_shortcuts(grid: &'a Grid, groups: &'a [GoalBounds]) -> Self {
        let layout = grid.layout();
        let [major_cost, minor_cost] = Self::step_costs_on(grid);
        Self {
            grid,
            first: groups[0],
            others: &groups[1..],
            links: SmallVec::new(),
            is_backwards: false,
            deltas: std::array::from_fn(|dir| layout.delta(Dir::new(dir as u8))),
            hex: layout.is_hex(),
            uniform_potential: (grid.uniform_cost())
                .filter(|_| grid.link_count() == 0)
                .map(|_| groups[0].potential),
            major_cost,
            minor_cost,
        }
    }

    /// The [`step_costs`](Self::step_costs) of a map, as if it had no links or wrapped edges.
    pub fn step_costs_on(grid: &Grid) -> [Cost; 2] {
        let cheapest = grid.cost_range().map(|(lowest, _)| lowest);
        let step = |dir| cheapest.map_or(0, |cost| cost.over(grid.shape().length(Dir::new(dir))));
        if grid.layout().has_diagonals() {
            [step(0), step(1) - step(0)]
        } else {
            [step(0); 2]
        }
    }

    #[inline(always)]
    fn bound(&self, bounds: &GoalBounds, IVec2 { x: u, y: v }: IVec2) -> Cost {
        let gap = |axis: usize, at: i32| {
            Cost::from((at.max(bounds.low[axis]) - at.min(bounds.high[axis])).cast_unsigned())
        };
        self.across([gap(0, u), gap(1, v), gap(2, u + v)])
    }

    /// The cost of these distances along u, v and their sum.
    #[inline(always)]
    fn across(&self, [du, dv, dw]: [Cost; 3]) -> Cost {
        if self.hex {
            self.major_cost * du.max(dv).max(dw)
        } else {
            self.major_cost * du.max(dv) + self.minor_cost * du.min(dv)
        }
    }

    /// The least cost of a path that takes no link.
    #[inline(always)]
    fn direct(&self, at: IVec2) -> Cost {
        let mut least = self.bound(&self.first, at);
        for bounds in self.others {
            least = least.min(self.bound(bounds, at));
        }
        least
    }

    /// The least cost of a path that takes a link.
    #[inline(always)]
    fn by_link(&self, at: IVec2) -> Cost {
        let mut least = Cost::MAX;
        for &(entry, rest) in &self.links {
            let IVec2 { x: u, y: v } = entry - at;
            let gap = |by: i32| Cost::from(by.unsigned_abs());
            least = least.min(self.across([gap(u), gap(v), gap(u + v)]) + rest);
        }
        least
    }
}

impl Heuristic for StraightLine<'_> {
    type Coords = IVec2;

    #[inline(always)]
    fn coords(&self, node: Node) -> IVec2 {
        self.grid.shape().lattice(node)
    }

    #[inline(always)]
    fn step(&self, from: IVec2, dir: Dir) -> IVec2 {
        from + self.deltas[dir.index()]
    }

    #[inline(always)]
    fn estimate(&self, at: IVec2, _: Node) -> Cost {
        self.direct(at).min(self.by_link(at))
    }
}

/// The ALT heuristic: the greatest of the straight-line bound and the bounds of all the landmarks,
/// which are compared in one SIMD vector.
pub(crate) struct Alt<'a, S> {
    pub simd: S,
    pub straight_line: StraightLine<'a>,
    pub landmarks: Bounds<'a>,
}

impl<S: Simd> Alt<'_, S> {
    #[inline(always)]
    fn bound(
        &self,
        bounds: &GoalBounds,
        at: IVec2,
        row: u32x16<S>,
        here: Cost,
        by_link: Cost,
    ) -> Cost {
        let low = u32x16::from_slice(self.simd, &bounds.span.low);
        let high = u32x16::from_slice(self.simd, &bounds.span.high);
        let gap = (row.max(low) - row.min(high)).reduce_max();
        let (first, last) = if self.straight_line.is_backwards {
            (bounds.potential, here)
        } else {
            (here, bounds.potential)
        };
        let bound = (self.landmarks.to_cost(gap) + last).saturating_sub(first);
        bound.max(self.straight_line.bound(bounds, at).min(by_link))
    }
}

impl<S: Simd> Heuristic for Alt<'_, S> {
    type Coords = IVec2;

    #[inline(always)]
    fn coords(&self, node: Node) -> IVec2 {
        self.straight_line.coords(node)
    }

    #[inline(always)]
    fn prefetch(&self, node: Node) {
        self.landmarks.prefetch(node);
        if self.straight_line.uniform_potential.is_none() {
            self.straight_line.grid.prefetch(node);
        }
    }

    #[inline(always)]
    fn step(&self, from: IVec2, dir: Dir) -> IVec2 {
        self.straight_line.step(from, dir)
    }

    #[inline(always)]
    fn estimate(&self, at: IVec2, node: Node) -> Cost {
        let row = u32x16::from_slice(self.simd, self.landmarks.row(node));
        let here = (self.straight_line.uniform_potential)
            .unwrap_or_else(|| potential(self.straight_line.grid.cell(node)));
        let by_link = self.straight_line.by_link(at);
        let mut least = self.bound(&self.straight_line.first, at, row, here, by_link);
        for bounds in self.straight_line.others {
            least = least.min(self.bound(bounds, at, row, here, by_link));
        }
        least
    }
}

/// [`Alt`] for a straight line that [is simple](StraightLine::is_simple). Everything that it reads about the goal stays in
/// registers.
pub(crate) struct SimpleAlt<'a, S: Simd> {
    straight_line: &'a StraightLine<'a>,
    landmarks: Bounds<'a>,
    goal: IVec2,
    lane_low: u32x16<S>,
    lane_high: u32x16<S>,
    step_costs: [Cost; 2],
}

impl<'a, S: Simd> SimpleAlt<'a, S> {
    #[inline(always)]
    pub fn new(simd: S, straight_line: &'a StraightLine<'a>, landmarks: Bounds<'a>) -> Self {
        let goal = &straight_line.first;
        Self {
            straight_line,
            landmarks,
            goal: IVec2::from_slice(&goal.low),
            lane_low: u32x16::from_slice(simd, &goal.span.low),
            lane_high: u32x16::from_slice(simd, &goal.span.high),
            step_costs: straight_line.step_costs(),
        }
    }
}

impl<S: Simd> Heuristic for SimpleAlt<'_, S> {
    type Coords = IVec2;

    #[inline(always)]
    fn coords(&self, node: Node) -> IVec2 {
        self.straight_line.coords(node)
    }

    #[inline(always)]
    fn step(&self, from: IVec2, dir: Dir) -> IVec2 {
        self.straight_line.step(from, dir)
    }

    #[inline(always)]
    fn prefetch(&self, node: Node) {
        self.landmarks.prefetch(node);
    }

    #[inline(always)]
    fn estimate(&self, at: IVec2, node: Node) -> Cost {
        let row = u32x16::from_slice(self.lane_low.simd, self.landmarks.row(node));
        let gap = (row.max(self.lane_low) - row.min(self.lane_high)).reduce_max();
        let du = Cost::from(at.x.abs_diff(self.goal.x));
        let dv = Cost::from(at.y.abs_diff(self.goal.y));
        let [major_cost, minor_cost] = self.step_costs;
        (self.landmarks.to_cost(gap)).max(major_cost * du.max(dv) + minor_cost * du.min(dv))
    }
}
