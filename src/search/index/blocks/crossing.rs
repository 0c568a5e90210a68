//! What a search knows of one block that it crosses by its table.
//!
//! It keeps f = g + h for the rim, and not g. Those lie just above the queue's key, so 32 bits hold
//! them however dear the path is. All costs here are in units of the query's grain.

use fearless_simd::{Simd, mask32x16, prelude::*, u32x16};

use super::table::BlockTable;
use crate::grid::Cost;
use crate::search::block_grid::{RIM, RimValues, slots_in};

/// An entry's f lies two or three times this above the origin. So a later entry may lie lower by the
/// slack and the heuristic's rounding, and a whole row of the table fits above it.
pub(super) const MARGIN: i64 = 1 << 28;

/// A slot, and the f with which a search has come to it.
pub(super) type Entry = (usize, Cost);

#[derive(Clone, Debug)]
pub(super) struct Crossing {
    /// By slot: f less `origin`, or `u32::MAX` if it has not been reached.
    f: RimValues,
    /// By slot: h, less `h_shift` more low bits.
    h: RimValues,
    h_shift: u32,
    origin: i64,
    /// The slots that have been lowered, and have yet to enter the neighbouring blocks.
    waiting: u64,
    /// The least f of those waiting, as it is in the heap.
    key: Cost,
    pub block: usize,
    pub table: u32,
    /// The slots on which it has been entered, and their g.
    pub entered: u64,
    pub entry_costs: [Cost; RIM],
}

impl Crossing {
    #[inline(always)]
    pub fn new(block: usize, table: u32, h: RimValues, h_shift: u32) -> Self {
        Self {
            f: RimValues([u32::MAX; RIM]),
            h,
            h_shift,
            origin: 0,
            waiting: 0,
            key: Cost::MAX,
            block,
            table,
            entered: 0,
            entry_costs: [0; RIM],
        }
    }

    /// The f of a slot that has been reached.
    #[inline(always)]
    pub fn f(&self, slot: usize) -> Cost {
        (self.origin + i64::from(self.f.0[slot % RIM])).cast_unsigned()
    }

    #[inline(always)]
    pub fn h(&self, slot: usize) -> Cost {
        Cost::from(self.h.0[slot % RIM]) << self.h_shift
    }

    #[inline(always)]
    fn is_lowered_by(&self, (slot, f): Entry) -> bool {
        f.cast_signed() - self.origin < i64::from(self.f.0[slot % RIM])
    }

    /// Lowers the rim by the row of each entry, unless its slot has been reached with no greater f.
    /// Returns how many rows that took.
    #[inline(always)]
    pub fn enter<S: Simd>(
        &mut self,
        simd: S,
        table: &BlockTable,
        grain: u32,
        entries: &[Entry],
    ) -> u64 {
        self.make_room(entries[0].1);
        let mut lowering = 0;
        for (nth, &entry) in entries.iter().enumerate() {
            if self.is_lowered_by(entry) {
                lowering |= 1 << nth;
                table.prefetch_row(entry.0);
            }
        }
        if lowering == 0 {
            return 0;
        }
        let (before, mut h, mut entered) = (self.f.load(simd), self.h.load(simd), 0);
        for side in &mut h {
            *side <<= self.h_shift;
        }
        let mut lowest = before;
        for nth in slots_in(lowering) {
            let (slot, f) = entries[nth];
            // The row of an earlier entry may have covered it.
            if !self.is_lowered_by((slot, f)) {
                continue;
            }
            entered |= 1 << slot;
            self.entry_costs[slot % RIM] = f - self.h(slot);
            // It may wrap, as may h, but their sum does not.
            let g = (self.entry_costs[slot % RIM].cast_signed() - self.origin) as u32;
            for (side, row) in table.row(simd, slot).into_iter().enumerate() {
                let unreached = (row.cast_signed() >> 31).cast_unsigned();
                let f = (row << (table.grain - grain)) + h[side] + g;
                lowest[side] = lowest[side].min(f | unreached);
            }
            self.f.store(lowest);
        }
        self.entered |= entered;
        self.waiting |= less(lowest, before);
        for &(slot, f) in entries {
            // Whoever enters on a cell enters all the blocks that share it.
            self.waiting &= !(u64::from(f == self.f(slot)) << slot);
        }
        u64::from(entered.count_ones())
    }

    /// Moves the origin, if need be, to make room for an entry at `f`. What falls under the origin
    /// lies far under the queue's key, and cannot be lowered any more.
    #[inline(always)]
    fn make_room(&mut self, f: Cost) {
        let origin = f.cast_signed() - 2 * MARGIN;
        if self.entered == 0 {
            self.origin = origin;
        } else if origin - self.origin > MARGIN {
            let by = u32::try_from(origin - self.origin).unwrap_or(u32::MAX);
            for f in self.f.0.iter_mut().filter(|f| **f != u32::MAX) {
                *f = f.saturating_sub(by);
            }
            self.origin = origin;
        }
    }

    /// Takes the waiting slots whose f is within `slack` of the block's key, if the queue has come
    /// up to that. A block whose key has fallen is in the queue twice, so it may not have.
    #[inline(always)]
    pub fn take_due<S: Simd>(&mut self, simd: S, queue_key: Cost, slack: u32) -> Option<u64> {
        if self.key > queue_key {
            return None;
        }
        let reach = (self.key.cast_signed() - self.origin) as u32;
        let beyond = u32x16::splat(simd, reach.saturating_add(slack + 1));
        let due = self.waiting & less(self.f.load(simd), [beyond; 4]);
        self.waiting &= !due;
        self.key = Cost::MAX;
        Some(due)
    }

    /// The key with which to queue it, if a waiting slot is under the one that it has.
    #[inline(always)]
    pub fn lower_key<S: Simd>(&mut self, simd: S) -> Option<Cost> {
        if self.waiting == 0 {
            return None;
        }
        let none = u32x16::splat(simd, u32::MAX);
        let mut least = none;
        for (side, f) in self.f.load(simd).into_iter().enumerate() {
            let waiting = mask32x16::from_bitmask(simd, self.waiting >> (16 * side));
            least = least.min(waiting.select(f, none));
        }
        let key = (self.origin + i64::from(least.reduce_min())).cast_unsigned();
        let is_lower = key < self.key;
        self.key = self.key.min(key);
        is_lower.then_some(key)
    }
}

/// A bit for each slot at which `a` is less than `b`.
#[inline(always)]
fn less<S: Simd>(a: [u32x16<S>; 4], b: [u32x16<S>; 4]) -> u64 {
    let mut bits = 0;
    for side in 0..4 {
        bits |= a[side].simd_lt(b[side]).to_bitmask() << (16 * side);
    }
    bits
}
