//! One visit to a block: relaxing it, and handing its distances on to the blocks that it leads to.

use fearless_simd::{Level, Simd, dispatch, prelude::*, u32x16};

use super::flood::flood;
use super::kernel::{self, Kernel, STEP_LIMIT, UNREACHED, Workspace};
use super::sheet::{NO_DISTANCE, Sheet};
use super::space::{Guide, Pricing, Space};
use super::wavefront::Wavefront;
use crate::grid::{
    BLOCK_SIDE, Block, BlockCell, CellIndex, CellSet, Cost, Dir, Dirs, Moves, Row, Rows, SIDE_STEPS,
};

/// A unit of work is about as long as a plain search's visit to one tile. These are measured against
/// that with 256-bit vectors.
const WORK_PER_VISIT: u64 = 3;
const WORK_PER_PASS: u64 = 2;
const FLOODED_PER_UNIT: u64 = 4;
/// How many uneven edges a flood relaxes in one unit of work, and how many are offered to the wavefront in one unit.
const RELAXED_PER_UNIT: u64 = 3;
const OFFERED_PER_UNIT: u64 = 2;

/// Each uneven edge that lowers a cell has the vectors relax the block again. With more uneven cells
/// than this, a flood is quicker.
const MAX_UNEVEN_CELLS: u32 = 48;

pub(super) struct Visit<'a, T> {
    pub wavefront: &'a mut Wavefront,
    pub space: &'a T,
    pub guide: &'a dyn Guide,
    pub block: &'a Block,
    pub number: u32,
    /// The index of the block's sheet.
    pub slot: usize,
}

impl<T: Space> Visit<'_, T> {
    /// Returns the work done.
    pub fn run(mut self, level: Level, workspace: &mut Workspace) -> u64 {
        let (block, grain) = (self.block, self.wavefront.grain);
        let dearest_step = (block.dearest.over(block.diagonal) >> grain) + 1;
        let suits_vectors = !block.is_narrow
            && dearest_step < STEP_LIMIT
            && self.sheet().wide.is_none()
            && block.uneven.len() <= MAX_UNEVEN_CELLS;
        if !suits_vectors {
            return 1 + self.flood();
        }
        self.guide.prefetch(block, self.number);
        let passes = dispatch!(level, simd => self.sweep(simd, workspace, dearest_step as u32));
        let rest = if self.sheet().wide.is_some() {
            self.flood()
        } else {
            self.step_past_corners();
            self.take_uneven_edges(block.uneven, true)
        };
        WORK_PER_VISIT + WORK_PER_PASS * passes + rest
    }

    #[inline(always)]
    fn sheet(&mut self) -> &mut Sheet {
        &mut self.wavefront.sheets.sheets[self.slot]
    }

    /// Relaxes the block with vectors, and hands on across its sides. If the distances outgrow 32
    /// bits, it widens the sheet instead. Returns how many passes it took.
    #[inline(always)]
    fn sweep<S: Simd>(&mut self, simd: S, workspace: &mut Workspace, dearest_step: u32) -> u64 {
        let (block, pricing, grain) = (self.block, self.space.pricing(), self.wavefront.grain);
        let sheet = self.sheet();
        let starts_across = lies_on_columns(std::mem::take(&mut sheet.dirty));
        let job = (&mut sheet.rows, workspace, starts_across);
        let (passes, offers) = if block.layout.is_hex() {
            relax::<S, 6>(simd, block, pricing, grain, job)
        } else if block.layout.has_diagonals() {
            relax::<S, 8>(simd, block, pricing, grain, job)
        } else {
            relax::<S, 4>(simd, block, pricing, grain, job)
        };
        if kernel::highest(simd, &sheet.rows) + dearest_step >= UNREACHED {
            sheet.dirty = sheet.reached();
            sheet.widen();
            return passes;
        }
        let base = sheet.base;
        for (side, offers) in offers.into_iter().enumerate() {
            if offers.simd_ne(UNREACHED).any_true() {
                self.hand_on(simd, side, base, offers);
            }
        }
        passes
    }

    /// Lowers the cells beyond a side to `offers`, which count from `base`.
    #[inline(always)]
    fn hand_on<S: Simd>(&mut self, simd: S, side: usize, base: Cost, mut offers: u32x16<S>) {
        let beyond = CellIndex::on_side(side, 0).offset() + SIDE_STEPS[side];
        let (number, their_side) = (self.block.cell_at(self.number, beyond).block, side ^ 1);
        let (guide, is_offered) = (self.guide, offers.simd_ne(UNREACHED));
        let least = base + Cost::from(offers.reduce_min());
        let slot = self.wavefront.slot_for(number, least, guide);
        let sheet = &mut self.wavefront.sheets.sheets[slot];

        let by = base.wrapping_sub(sheet.base);
        let fits = by == 0 || {
            let most = is_offered
                .select(offers, u32x16::splat(simd, 0))
                .reduce_max();
            least >= sheet.base && base + Cost::from(most) - sheet.base < Cost::from(UNREACHED)
        };
        if !fits || sheet.wide.is_some() {
            return self.hand_on_one_by_one(number, their_side, base, offers.to_array());
        }
        offers = is_offered.select(offers + by as u32, offers);

        let known = read_side(simd, &sheet.rows, their_side);
        let is_lower = offers.simd_lt(known);
        if !is_lower.any_true() {
            return;
        }
        write_side(&mut sheet.rows, their_side, offers.min(known));
        mark_side(&mut sheet.dirty, their_side, is_lower.to_bitmask());

        let (base, grain) = (sheet.base, self.wavefront.grain);
        let mut shift = grain;
        if let Some((bounds, dropped)) =
            guide.bounds(number, their_side, &self.block.costs_beyond[side])
        {
            shift = grain.max(dropped);
            let bounds = u32x16::load_array(simd, bounds) >> (shift - dropped);
            offers = (offers >> (shift - grain)) + bounds;
        }
        let least = is_lower
            .select(offers, u32x16::splat(simd, u32::MAX))
            .reduce_min();
        self.wavefront
            .queue(slot, (base << grain) + (Cost::from(least) << shift));
    }

    #[cold]
    fn hand_on_one_by_one(&mut self, block: u32, side: usize, base: Cost, offers: Row) {
        for (nth, offer) in offers.into_iter().enumerate() {
            if offer != UNREACHED {
                let index = CellIndex::on_side(side, nth);
                self.offer(BlockCell { block, index }, base + Cost::from(offer));
            }
        }
    }

    #[inline(always)]
    fn offer(&mut self, at: BlockCell, distance: Cost) {
        self.wavefront.lower(at, distance, self.guide);
    }

    /// Takes the diagonal steps that lead from the block's corners to the blocks that touch it there.
    #[inline(always)]
    fn step_past_corners(&mut self) {
        let layout = self.block.layout;
        if layout.is_hex() {
            self.step_out(CellIndex(0xf0), Dir::new(2).into());
            self.step_out(CellIndex(0x0f), Dir::new(5).into());
        } else if layout.has_diagonals() {
            self.step_out(CellIndex(0xff), Dir::new(1).into());
            self.step_out(CellIndex(0xf0), Dir::new(3).into());
            self.step_out(CellIndex(0x00), Dir::new(5).into());
            self.step_out(CellIndex(0x0f), Dir::new(7).into());
        }
    }

    /// Takes a cell's even steps in the directions `dirs`, which all lead out of the block.
    #[inline(always)]
    fn step_out(&mut self, index: CellIndex, dirs: Dirs) {
        let (block, grain) = (self.block, self.wavefront.grain);
        for dir in block.steps_of(index) & dirs {
            let (distance, to) = (
                self.sheet().get(index),
                index.offset() + block.layout.delta(dir),
            );
            if distance != NO_DISTANCE {
                let [here, there] = [block.cost_of(index), block.cost_at(to)];
                let cost = (self.space.pricing()).step(here, there, block.length(dir), grain);
                self.offer(block.cell_at(self.number, to), distance + cost);
            }
        }
    }

    /// Relaxes the edges that lead from some uneven cells out of the block and, with `with_inner`, their edges inside the block
    /// too. Returns the work done.
    #[inline(always)]
    fn take_uneven_edges(&mut self, cells: CellSet, with_inner: bool) -> u64 {
        if cells.is_empty() {
            return 0;
        }
        let (edges, grain, mut offered) = (
            self.space.edge_list(self.block, self.number),
            self.wavefront.grain,
            0_usize,
        );
        for index in cells {
            let (distance, block) = (self.sheet().get(index), self.number);
            if distance == NO_DISTANCE {
                continue;
            }
            if with_inner {
                edges.inner(index).for_each(|(index, cost)| {
                    self.offer(BlockCell { block, index }, distance + (cost >> grain))
                });
                offered += edges.inner(index).len();
            }
            edges
                .outer(index)
                .iter()
                .for_each(|&(to, cost)| self.offer(to, distance + (cost >> grain)));
            offered += edges.outer(index).len();
        }
        (offered as u64).div_ceil(OFFERED_PER_UNIT)
    }

    /// Relaxes the block one cell at a time, and hands on from the cells that this lowers. Returns the
    /// work done.
    fn flood(&mut self) -> u64 {
        let (block, pricing, grain) = (self.block, self.space.pricing(), self.wavefront.grain);
        // The loop is compiled twice, so that the copy for mazes has no checks for uneven edges.
        let (lowered, [taken, relaxed]) = if block.uneven.is_empty() {
            flood(block, None, self.sheet(), pricing, grain)
        } else {
            let edges = self.space.edge_list(block, self.number);
            edges.prefetch();
            flood(block, Some(edges), self.sheet(), pricing, grain)
        };
        for index in lowered & block.gates {
            self.step_out(index, Moves::on(block.layout).leaving(index));
        }
        let handing_on = self.take_uneven_edges(lowered & block.uneven, false);
        handing_on + taken / FLOODED_PER_UNIT + relaxed / RELAXED_PER_UNIT
    }
}

#[inline(always)]
fn relax<S: Simd, const DIRS: usize>(
    simd: S,
    block: &Block,
    pricing: Pricing,
    grain: u32,
    (rows, workspace, starts_across): (&mut Rows, &mut Workspace, bool),
) -> (u64, [u32x16<S>; 4]) {
    const FORWARD: u8 = Pricing::Forward as u8;
    const BACKWARD: u8 = Pricing::Backward as u8;
    const SYMMETRIC: u8 = Pricing::Symmetric as u8;
    match pricing {
        Pricing::Forward => {
            Kernel::<S, DIRS, FORWARD> { simd, block, grain }.relax(rows, workspace, starts_across)
        }
        Pricing::Backward => {
            Kernel::<S, DIRS, BACKWARD> { simd, block, grain }.relax(rows, workspace, starts_across)
        }
        Pricing::Symmetric => Kernel::<S, DIRS, SYMMETRIC> { simd, block, grain }.relax(
            rows,
            workspace,
            starts_across,
        ),
    }
}

/// Whether most of `cells` lie outside the first and the last row. A pass across then spreads their distances further than a
/// pass down.
#[inline(always)]
fn lies_on_columns(cells: CellSet) -> bool {
    let on_rows = (cells.0[0] & 0xffff).count_ones() + (cells.0[3] >> 48).count_ones();
    cells.len() > 2 * on_rows
}

#[inline(always)]
fn read_side<S: Simd>(simd: S, rows: &Rows, side: usize) -> u32x16<S> {
    let line = side % 2 * (BLOCK_SIDE - 1);
    if side < 2 {
        u32x16::load_array_ref(simd, &rows.0[line])
    } else {
        u32x16::from_fn(simd, |y| rows.0[y][line])
    }
}

#[inline(always)]
fn write_side<S: Simd>(rows: &mut Rows, side: usize, values: u32x16<S>) {
    let line = side % 2 * (BLOCK_SIDE - 1);
    if side < 2 {
        return values.store_array(&mut rows.0[line]);
    }
    for (row, value) in rows.0.iter_mut().zip(values.to_array()) {
        row[line] = value;
    }
}

/// Adds the cells of a side that have their bits set in `lanes`.
#[inline(always)]
fn mark_side(cells: &mut CellSet, side: usize, lanes: u64) {
    let line = side % 2 * (BLOCK_SIDE - 1);
    if side < 2 {
        cells.0[line / 4] |= lanes << (line % 4 * BLOCK_SIDE);
        return;
    }
    for (word, cells) in cells.0.iter_mut().enumerate() {
        // The product spreads four bits out to one in each row of the word.
        let spread = ((lanes >> (4 * word) & 0xf) * 0x2000_4000_8001) & 0x0001_0001_0001_0001;
        *cells |= spread << line;
    }
}
