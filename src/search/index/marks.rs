//! The tiles in a query's terms, as jump point search meets them.
//!
//! A term changes the steps of the cells round its tile. So a jump must stop on those cells, and a trunk must stop wherever a
//! branch could lead to them. The jump table knows nothing of terms. Instead, each jump is compared with all the terms' tiles,
//! one SIMD vector at a time.

use glam::IVec2;

/// With more marks than this, comparing them costs more than jumping saves.
pub(super) const MAX_MARKS: usize = 512;

const WIDTH: usize = 16;

/// A coordinate that no jump comes near. It fills the last vector.
const NOWHERE: i16 = -16_000;

/// Further than any jump leads.
const FAR: i16 = 129;

/// Lattice coordinates: a vector of x and one of y.
#[derive(Debug, Default)]
pub(super) struct Marks(Vec<[[i16; WIDTH]; 2]>);

impl Marks {
    pub fn reset(&mut self, marks: impl Iterator<Item = IVec2>) {
        self.0.clear();
        for (nth, IVec2 { x, y }) in marks.enumerate() {
            if nth % WIDTH == 0 {
                self.0.push([[NOWHERE; WIDTH]; 2]);
            }
            let [xs, ys] = &mut self.0[nth / WIDTH];
            xs[nth % WIDTH] = x as i16;
            ys[nth % WIDTH] = y as i16;
        }
    }

    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The least that `measure` gives for the offset from `from` to any mark.
    #[inline(always)]
    fn least(&self, from: IVec2, measure: impl Fn(i16, i16) -> i16) -> i16 {
        let mut least = [FAR; WIDTH];
        for [xs, ys] in &self.0 {
            for lane in 0..WIDTH {
                let dx = xs[lane].wrapping_sub(from.x as i16);
                let dy = ys[lane].wrapping_sub(from.y as i16);
                least[lane] = least[lane].min(measure(dx, dy));
            }
        }
        least.into_iter().fold(FAR, i16::min)
    }

    /// Whether a cell is on or beside a mark.
    #[inline(always)]
    pub fn touch(&self, at: IVec2) -> bool {
        !self.is_empty() && self.least(at, |dx, dy| dx.wrapping_abs().max(dy.wrapping_abs())) <= 1
    }

    /// The most steps that a jump may take. A branch stops beside a mark, and a trunk stops level with the cells round a mark.
    #[inline(always)]
    pub fn steps_allowed(&self, from: IVec2, delta: IVec2, is_trunk: bool) -> u32 {
        let (x, y) = (delta.x as i16, delta.y as i16);
        let stop = |along: i16, across: i16, width: i16| match (along >= 0) & (across <= width) {
            true => along,
            false => FAR,
        };
        let along = if x != 0 && y != 0 {
            self.least(from, |dx, dy| {
                let (a, b) = (dx.wrapping_mul(x), dy.wrapping_mul(y));
                stop(a.min(b), a.wrapping_sub(b).wrapping_abs(), FAR)
            })
        } else {
            let width = if is_trunk { FAR } else { 1 };
            self.least(from, |dx, dy| {
                let along = dx.wrapping_mul(x).wrapping_add(dy.wrapping_mul(y));
                let across = dx.wrapping_mul(y).wrapping_add(dy.wrapping_mul(x));
                stop(along, across.wrapping_abs(), width)
            })
        };
        (along - 1).max(1).cast_unsigned().into()
    }
}
