//! Reading lower bounds off the landmarks.

use fearless_simd::{Simd, i32x16, prelude::*, u32x16};
use glam::IVec2;

use super::table::{Coverage, LANES, Lanes, Table};
use crate::grid::{BLOCK_SIDE, BlockCell, CellIndex, Cost, Dir, Grid, Node, SIDE_STEPS, STRAIGHT};
use crate::search::sweep::{GridSpace, Pricing, Sweep, UNREACHED, potential};

/// What is known of the values of some cells. In each lane, a path to them from a cell whose value is
/// below `low`, or above `high`, costs at least the difference.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Span {
    pub low: Lanes,
    pub high: Lanes,
}

impl Span {
    /// A span that gives no bound.
    pub const ANY: Self = Self {
        low: [0; LANES],
        high: [UNREACHED; LANES],
    };

    /// A span that contains no cell.
    const EMPTY: Self = Self {
        low: [UNREACHED; LANES],
        high: [0; LANES],
    };

    #[inline]
    pub fn union(self, other: Self) -> Self {
        Self {
            low: std::array::from_fn(|lane| self.low[lane].min(other.low[lane])),
            high: std::array::from_fn(|lane| self.high[lane].max(other.high[lane])),
        }
    }

    /// The greatest difference, in any lane, between the cells of this span and the cells of `other`.
    #[inline]
    pub fn gap(&self, other: &Self) -> u32 {
        self.rise(other).max(other.rise(self))
    }

    /// The most by which any lane is higher in `other` than in this span. That lane's landmark lies beyond `other`.
    #[inline]
    pub fn rise(&self, other: &Self) -> u32 {
        let rises =
            (0..LANES).map(|lane| other.low[lane].cast_signed() - self.high[lane].cast_signed());
        rises.fold(0, i32::max).cast_unsigned()
    }

    /// For each lane, how far one cell's value lies outside the span. It is negative if the value lies inside.
    #[inline(always)]
    pub fn gaps<S: Simd>(&self, simd: S, values: &Lanes) -> i32x16<S> {
        let values = u32x16::load_array_ref(simd, values);
        let below = u32x16::load_array_ref(simd, &self.low) - values;
        let above = values - u32x16::load_array_ref(simd, &self.high);
        below.cast_signed().max(above.cast_signed())
    }
}

/// Some lanes of a map's landmarks, which must be ready.
#[derive(Clone, Copy)]
pub(crate) struct Bounds<'a> {
    pub(super) table: &'a Table,
    pub(super) grid: &'a Grid,
    /// A bit for each lane.
    pub(super) lanes: u32,
}

impl<'a> Bounds<'a> {
    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.lanes == 0
    }

    /// Whether [`row`](Self::row) may be called.
    pub fn covers_cells(&self) -> bool {
        !self.is_empty() && self.table.coverage == Coverage::Cells
    }

    /// How many low bits have been dropped from the values.
    #[inline(always)]
    pub fn shift(&self) -> u32 {
        self.table.shift
    }

    /// The cost that a difference between two values stands for.
    #[inline(always)]
    pub fn to_cost(self, difference: u32) -> Cost {
        Cost::from(difference) << self.table.shift
    }

    /// The values of a cell, if all cells are covered.
    #[inline(always)]
    pub fn row(&self, node: Node) -> &'a Lanes {
        self.table.row(node as usize)
    }

    /// Hints that a cell's row will soon be read. `node` may be out of range.
    #[inline(always)]
    pub fn prefetch(&self, node: Node) {
        self.table.prefetch(node as usize);
    }

    /// The values of a tile, if they are stored.
    #[inline]
    pub fn stored(&self, at: BlockCell) -> Option<&'a Lanes> {
        if self.is_empty() {
            return None;
        }
        self.table.stored(self.grid, at)
    }

    /// Returns a function that gives the values of the `nth` cell along a side of a block. The values are meaningless if that
    /// cell is not a tile.
    #[inline(always)]
    pub fn along_side(&self, block: u32, side: usize) -> impl Fn(usize) -> &'a Lanes + use<'a> {
        let (table, row_at) = (self.table, self.table.rim_rows(self.grid, block));
        let last = table.row_count() - 1;
        #[inline(always)]
        move |nth| table.row(row_at(CellIndex::on_side(side, nth)).min(last))
    }

    /// Hints that the values along a side of a block will soon be read.
    #[inline(always)]
    pub fn prefetch_side(&self, block: u32, side: usize) {
        let row_at = self.table.rim_rows(self.grid, block);
        (0..BLOCK_SIDE).for_each(|nth| self.table.prefetch(row_at(CellIndex::on_side(side, nth))));
    }

    #[inline]
    fn masked(&self, span: Span) -> Span {
        let mask = |lane: usize| u32::from(self.lanes & 1 << lane != 0).wrapping_neg();
        Span {
            low: std::array::from_fn(|lane| span.low[lane] & mask(lane)),
            high: std::array::from_fn(|lane| (span.high[lane] | !mask(lane)) & UNREACHED),
        }
    }

    /// The span of one open cell. If the cell's values are not stored, they are bounded by the values where the straight lines
    /// from the cell meet the rim of its block.
    #[inline]
    pub fn span(&self, node: Node) -> Span {
        if self.is_empty() {
            return Span::ANY;
        }
        let exact = |&values: &Lanes| Span {
            low: values,
            high: values,
        };
        if self.table.coverage == Coverage::Cells {
            return self.masked(exact(self.row(node)));
        }
        let at = self.grid.block_cell(node);
        self.masked(
            self.stored(at)
                .map_or_else(|| self.span_by_lines(at), exact),
        )
    }

    fn span_by_lines(&self, at: BlockCell) -> Span {
        let (block, mut span) = (self.grid.block(at.block), Span::ANY);
        let row_at = self.table.rim_rows(self.grid, at.block);
        let dirs = if block.layout.is_hex() {
            [4, 1, 3, 0]
        } else {
            [6, 2, 4, 0]
        };
        let is_on_rim =
            |at: IVec2| at.min_element() == 0 || at.max_element() == BLOCK_SIDE as i32 - 1;
        'lines: for (dir, step) in dirs.map(Dir::new).into_iter().zip(SIDE_STEPS) {
            let (mut here, mut distance) = (at.index.offset(), 0);
            while !is_on_rim(here) {
                if !block.steps_of(CellIndex::at(here)).contains(dir) {
                    continue 'lines;
                }
                let [from, to] = [block.cost_at(here), block.cost_at(here + step)];
                distance += Pricing::Symmetric.step(from, to, STRAIGHT, self.shift());
                here += step;
            }
            let distance = distance.min(UNREACHED.into()) as u32;
            let values = self.table.row(row_at(CellIndex::at(here)));
            for ((low, high), value) in span.low.iter_mut().zip(&mut span.high).zip(values) {
                *low = value.saturating_sub(distance).max(*low);
                *high = (value + distance).min(*high);
            }
        }
        span
    }

    /// The span of some open cells, for paths from cells whose values are stored. It is as narrow as
    /// the landmarks allow, and takes a visit to each of their blocks. Returns the work done too.
    #[inline(always)]
    pub fn span_of_goals<S: Simd>(
        &self,
        simd: S,
        goals: &[Node],
        sweep: &mut Sweep,
    ) -> (Span, u64) {
        let (grid, space) = (self.grid, GridSpace::new(self.grid, Pricing::Symmetric));
        if self.table.coverage == Coverage::Cells || self.is_empty() {
            let spans = goals.iter().map(|&goal| self.span(goal));
            return (spans.fold(Span::EMPTY, Span::union), 0);
        }
        sweep.reset(&space, self.shift());
        for &goal in goals {
            sweep.seed(grid.block_cell(goal), 0, &());
        }
        // A path from outside a block enters it for the last time on a cell whose values are stored.
        let mut low = u32x16::splat(simd, UNREACHED);
        let (mut high, mut work) = (i32x16::splat(simd, 0), 0);
        for nth in 0..sweep.sheets().len() {
            let block = sweep.sheets()[nth].block;
            (0..4).for_each(|side| self.prefetch_side(block, side));
            work += sweep.settle_block(&space, block);
            let sheet = &sweep.sheets()[nth];
            self.table.for_each_stored(
                grid,
                block,
                #[inline(always)]
                |index, values| {
                    let distance = sheet.get(index).min(UNREACHED.into()) as u32;
                    let values = u32x16::load_array_ref(simd, values);
                    low = low.min(values + distance);
                    high = high.max((values - distance).cast_signed());
                },
            );
        }
        let [low, high] = [low, high.cast_unsigned()].map(SimdBase::to_array);
        (self.masked(Span { low, high }), work)
    }

    /// The least that a path to an open cell can cost, from any open cell of its region.
    #[inline]
    pub fn bound_to(self, to: Node) -> impl Fn(Node) -> Cost + use<'a> {
        let (goal, last) = (self.span(to), potential(self.grid.cell(to)));
        move |from| {
            if self.is_empty() {
                return 0;
            }
            let gap = self.to_cost(self.span(from).gap(&goal));
            (gap + last).saturating_sub(potential(self.grid.cell(from)))
        }
    }

    /// Whether to search from the goal to the start, because the landmark that gives the best bound
    /// lies behind the start.
    ///
    /// A landmark beyond the goal leads a search straight to the goal. A landmark behind the start only rules out turning back,
    /// and leaves a wide fan of cells to visit. So it pays to search towards the landmark.
    pub fn favours_backward_search(&self, start: Node, goal: Node) -> bool {
        if self.is_empty() {
            return false;
        }
        let [start, goal] = [self.span(start), self.span(goal)];
        goal.rise(&start) > start.rise(&goal)
    }
}
