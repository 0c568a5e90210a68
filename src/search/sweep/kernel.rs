//! The vector code that relaxes one block.
//!
//! A *pass* relaxes each row from the row before it: straight on, and shifted by one lane each way
//! for the diagonals. It goes down and up at once, which hides the latency of each. The distances are
//! then transposed, and the same pass runs across. That repeats until a pass changes nothing.
//!
//! All arithmetic is on integers, so every instruction set gives the same bits. Every function is
//! inlined, so that it is compiled with the vector instructions of its caller.

use fearless_simd::{Simd, prelude::*, u32x16};

use super::space::Pricing;
use crate::grid::{BLOCK_SIDE, Block, Cost, LENGTH_BITS, Row, Rows, STRAIGHT};

/// The distance of a cell that has not been reached. Adding a step to it cannot overflow.
pub(crate) const UNREACHED: u32 = i32::MAX as u32;

/// The vector code takes only blocks whose steps all cost less than this.
pub(super) const STEP_LIMIT: Cost = 1 << 30;

const LAST: usize = BLOCK_SIDE - 1;

/// Runs vector code in a stack frame of its own, which the optimiser may still inline. A build with no
/// optimisation keeps the variables of all inlined code apart, and would need megabytes for one frame.
macro_rules! in_own_frame {
    ($simd:expr, $code:expr) => {
        $simd.vectorize(
            #[inline(always)]
            || $code,
        )
    };
}

/// The memory that a block is relaxed in. Each pair holds rows, and then columns.
#[derive(Clone, Debug)]
pub(super) struct Workspace {
    /// The block's distances, by column.
    columns: Rows,
    straight: [Rows; 2],
    diagonal: [Rows; 2],
}

impl Default for Workspace {
    fn default() -> Self {
        const ZEROS: Rows = Rows([[0; _]; _]);
        Self {
            columns: ZEROS,
            straight: [ZEROS; 2],
            diagonal: [ZEROS; 2],
        }
    }
}

/// What the cells of a row add to the cost of a straight step, and of a diagonal one.
#[derive(Clone, Copy)]
struct Prices<S: Simd> {
    straight: u32x16<S>,
    diagonal: u32x16<S>,
}

/// Relaxes a block on a lattice with `DIRS` directions. `PRICING` is a [`Pricing`].
pub(super) struct Kernel<'a, S, const DIRS: usize, const PRICING: u8> {
    pub simd: S,
    pub block: &'a Block,
    /// How many low bits are dropped from costs.
    pub grain: u32,
}

impl<S: Simd, const DIRS: usize, const PRICING: u8> Kernel<'_, S, DIRS, PRICING> {
    /// Lowers `distances` until every even step within the block is relaxed. Returns how many passes
    /// that took, and for each side what its steps offer the cells beyond it.
    #[inline(always)]
    pub fn relax(
        &self,
        distances: &mut Rows,
        work: &mut Workspace,
        starts_across: bool,
    ) -> (u64, [u32x16<S>; 4]) {
        in_own_frame!(self.simd, self.run_passes(distances, work, starts_across))
    }

    #[inline(always)]
    fn run_passes(
        &self,
        distances: &mut Rows,
        work: &mut Workspace,
        starts_across: bool,
    ) -> (u64, [u32x16<S>; 4]) {
        self.price_rows(
            &self.block.costs,
            &mut work.straight[0],
            &mut work.diagonal[0],
        );
        transpose(self.simd, &self.block.costs, &mut work.columns);
        self.price_rows(&work.columns, &mut work.straight[1], &mut work.diagonal[1]);

        // After a pass down, a straight step down can be left unrelaxed only if a diagonal has lowered
        // its start. A pass across then finds a change too, unless the step across is missing.
        let needed = 1 + u64::from(DIRS > 4 && self.block.has_seams);
        let (mut axis, mut passes, mut quiet) = (usize::from(starts_across), 0, 0);
        if starts_across {
            transpose(self.simd, distances, &mut work.columns);
        }
        loop {
            let (own, other) = if axis == 0 {
                (&mut *distances, &mut work.columns)
            } else {
                (&mut work.columns, &mut *distances)
            };
            let (straight, diagonal) = (&work.straight[axis], &work.diagonal[axis]);
            let has_changed = in_own_frame!(self.simd, self.pass(own, axis, straight, diagonal));
            passes += 1;
            quiet = if has_changed { 0 } else { quiet + 1 };
            if passes > 1 && quiet >= needed {
                break;
            }
            transpose(self.simd, own, other);
            axis = 1 - axis;
        }
        let offers = [
            in_own_frame!(self.simd, self.leave::<false>(distances, 0, work)),
            in_own_frame!(self.simd, self.leave::<true>(distances, 0, work)),
            in_own_frame!(self.simd, self.leave::<false>(&work.columns, 1, work)),
            in_own_frame!(self.simd, self.leave::<true>(&work.columns, 1, work)),
        ];
        (passes, offers)
    }

    #[inline(always)]
    fn load(&self, row: &Row) -> u32x16<S> {
        u32x16::load_array_ref(self.simd, row)
    }

    /// The vector form of [`Pricing::step`]. Under symmetric pricing, `diagonal` is only what a
    /// diagonal step adds to a straight one.
    #[inline(always)]
    fn prices(&self, costs: u32x16<S>) -> Prices<S> {
        let is_symmetric = PRICING == Pricing::Symmetric as u8;
        let straight = costs >> self.grain >> u32::from(is_symmetric);
        if DIRS < 8 {
            let diagonal = straight;
            return Prices { straight, diagonal };
        }
        // The product needs 47 bits, so it is taken in two halves.
        let excess = self.block.diagonal - STRAIGHT;
        let mut extra = (costs >> LENGTH_BITS) * excess;
        // Under any other grain, the low half of every cost is zero.
        if is_symmetric || self.grain == 0 {
            extra += ((costs & (STRAIGHT - 1)) * excess) >> LENGTH_BITS;
        }
        extra >>= self.grain;
        let diagonal = if is_symmetric {
            extra
        } else {
            straight + extra
        };
        Prices { straight, diagonal }
    }

    #[inline(always)]
    fn price_rows(&self, costs: &Rows, straight: &mut Rows, diagonal: &mut Rows) {
        for y in 0..BLOCK_SIDE {
            let prices = self.prices(self.load(&costs.0[y]));
            prices.straight.store_array(&mut straight.0[y]);
            if DIRS == 8 {
                prices.diagonal.store_array(&mut diagonal.0[y]);
            }
        }
    }

    #[inline(always)]
    fn prices_of_row(&self, straight: &Rows, diagonal: &Rows, y: usize) -> Prices<S> {
        Prices {
            straight: self.load(&straight.0[y]),
            diagonal: self.load(if DIRS == 8 {
                &diagonal.0[y]
            } else {
                &straight.0[y]
            }),
        }
    }

    /// Returns whether it lowered anything.
    #[inline(always)]
    fn pass(&self, rows: &mut Rows, axis: usize, straight: &Rows, diagonal: &Rows) -> bool {
        let steps = &self.block.steps[axis];
        let (mut down, mut up) = (self.load(&rows.0[0]), self.load(&rows.0[LAST]));
        let mut changes = u32x16::splat(self.simd, 0);
        for y in 0..LAST {
            let from = self.prices_of_row(straight, diagonal, y);
            let to = self.prices_of_row(straight, diagonal, y + 1);
            let old = self.load(&rows.0[y + 1]);
            down = self.step::<true>(old, down, &steps[y], axis, from, to);
            down.store_array(&mut rows.0[y + 1]);
            changes |= down ^ old;

            let y = LAST - y;
            let from = self.prices_of_row(straight, diagonal, y);
            let to = self.prices_of_row(straight, diagonal, y - 1);
            let old = self.load(&rows.0[y - 1]);
            up = self.step::<false>(old, up, &steps[y], axis, from, to);
            up.store_array(&mut rows.0[y - 1]);
            changes |= up ^ old;
        }
        changes.simd_ne(0).any_true()
    }

    /// What the steps off the first row, or with `DOWN` off the last, offer the row beyond it.
    #[inline(always)]
    fn leave<const DOWN: bool>(&self, rows: &Rows, axis: usize, work: &Workspace) -> u32x16<S> {
        let y = if DOWN { LAST } else { 0 };
        let from = self.prices_of_row(&work.straight[axis], &work.diagonal[axis], y);
        let to = self.prices(self.load(&self.block.costs_beyond[2 * axis + usize::from(DOWN)]));
        // Anything higher than this is an overflow, which the caller looks for.
        let none = u32x16::splat(self.simd, UNREACHED);
        let steps = &self.block.steps[axis][y];
        self.step::<DOWN>(none, self.load(&rows.0[y]), steps, axis, from, to)
    }

    /// Lowers the `known` distances of a row by the steps from the row before it, which has these
    /// `distances` and `steps`.
    #[inline(always)]
    fn step<const DOWN: bool>(
        &self,
        known: u32x16<S>,
        distances: u32x16<S>,
        steps: &[u8; BLOCK_SIDE],
        axis: usize,
        from: Prices<S>,
        to: Prices<S>,
    ) -> u32x16<S> {
        let steps = u32x16::from_fn(self.simd, |x| steps[x].into());
        let [ahead, to_lower, to_higher] = const { step_bits(DIRS, DOWN) }[axis];
        let cost = Self::cost(from, to, false);
        let mut least = known.min(self.add_where(steps, ahead, distances, cost));
        // Hexes are squares with one of the two diagonals.
        if DIRS == 8 || (DIRS == 6 && DOWN) {
            let to = Prices {
                straight: to.straight.rotate_elements_right::<1>(),
                diagonal: to.diagonal.rotate_elements_right::<1>(),
            };
            let offer = self.add_where(steps, to_lower, distances, Self::cost(from, to, DIRS == 8));
            least = least.min(offer.shift_elements_left::<1>(UNREACHED));
        }
        if DIRS == 8 || (DIRS == 6 && !DOWN) {
            let to = Prices {
                straight: to.straight.rotate_elements_left::<1>(),
                diagonal: to.diagonal.rotate_elements_left::<1>(),
            };
            let offer =
                self.add_where(steps, to_higher, distances, Self::cost(from, to, DIRS == 8));
            least = least.min(offer.shift_elements_right::<1>(UNREACHED));
        }
        least
    }

    #[inline(always)]
    fn cost(from: Prices<S>, to: Prices<S>, is_diagonal: bool) -> u32x16<S> {
        if PRICING == Pricing::Symmetric as u8 {
            let halves = from.straight + to.straight;
            return if is_diagonal {
                halves + from.diagonal.min(to.diagonal)
            } else {
                halves
            };
        }
        let entered = if PRICING == Pricing::Forward as u8 {
            to
        } else {
            from
        };
        if is_diagonal {
            entered.diagonal
        } else {
            entered.straight
        }
    }

    /// Adds `cost` in the lanes whose `steps` have `bit`. The other lanes come out as unreached, or higher.
    #[inline(always)]
    fn add_where(
        &self,
        steps: u32x16<S>,
        bit: u32,
        distances: u32x16<S>,
        cost: u32x16<S>,
    ) -> u32x16<S> {
        let barred = u32x16::splat(self.simd, UNREACHED);
        distances + (steps & bit).simd_eq(0).select(barred, cost)
    }
}

/// By axis: the bits of the steps into the next row that lead straight on, to a lower lane and to a
/// higher one.
const fn step_bits(dirs: usize, is_down: bool) -> [[u32; 3]; 2] {
    match (dirs, is_down) {
        (6, true) => [[1 << 1, 1 << 2, 0], [1 << 0, 1 << 5, 0]],
        (6, false) => [[1 << 4, 0, 1 << 5], [1 << 3, 0, 1 << 2]],
        (_, true) => [[1 << 2, 1 << 3, 1 << 1], [1 << 0, 1 << 7, 1 << 1]],
        (_, false) => [[1 << 6, 1 << 5, 1 << 7], [1 << 4, 1 << 5, 1 << 3]],
    }
}

/// Four rounds of interleaving the top half of the rows with the bottom half transpose them.
#[inline(always)]
fn transpose<S: Simd>(simd: S, from: &Rows, to: &mut Rows) {
    let mut rows = [u32x16::splat(simd, 0); BLOCK_SIDE];
    for (row, values) in rows.iter_mut().zip(&from.0) {
        *row = u32x16::load_array_ref(simd, values);
    }
    let rows = interleave(interleave(interleave(interleave(rows))));
    for (row, values) in rows.iter().zip(&mut to.0) {
        row.store_array(values);
    }
}

#[inline(always)]
fn interleave<S: Simd>(rows: [u32x16<S>; BLOCK_SIDE]) -> [u32x16<S>; BLOCK_SIDE] {
    let mut mixed = rows;
    for y in 0..BLOCK_SIDE / 2 {
        (mixed[2 * y], mixed[2 * y + 1]) = rows[y].interleave(rows[y + BLOCK_SIDE / 2]);
    }
    mixed
}

/// The highest distance of any cell that has been reached, or zero.
#[inline(always)]
pub(super) fn highest<S: Simd>(simd: S, rows: &Rows) -> u32 {
    // Adding one makes the unreached cells negative.
    let mut highest = u32x16::splat(simd, 1).cast_signed();
    for row in &rows.0 {
        highest = highest.max((u32x16::load_array_ref(simd, row) + 1).cast_signed());
    }
    highest.reduce_max().cast_unsigned() - 1
}
