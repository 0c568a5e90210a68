//! The distances that a sweep has found, and the queue of blocks that have yet to hand theirs on.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::sheet::{NO_DISTANCE, Sheets};
use super::space::Guide;
use crate::grid::{BlockCell, Cost};

#[derive(Clone, Debug, Default)]
pub(super) struct Wavefront {
    pub sheets: Sheets,
    /// How many low bits are dropped from the distances in the sheets. Keys keep their low bits.
    pub grain: u32,
    /// Each entry has a key in its high bits, and the inverted index of a sheet in its low bits. So among equal keys the newest
    /// sheet comes first, and a search with exact bounds runs straight to its goal.
    heap: BinaryHeap<Reverse<u128>>,
    /// The key of the block that is being visited. No block that this visit reaches can have a lower key.
    pub floor: Cost,
}

impl Wavefront {
    pub fn reset(&mut self, grain: u32) {
        self.sheets.clear();
        self.heap.clear();
        self.grain = grain;
        self.floor = 0;
    }

    /// The index of a block's sheet. A new sheet gets a base that suits distances near `first`.
    #[inline(always)]
    pub fn slot_for(&mut self, block: u32, first: Cost, guide: &dyn Guide) -> usize {
        if let Some(slot) = self.sheets.slot(block) {
            return slot;
        }
        let slot = self.sheets.add(block, first);
        let sheet = &mut self.sheets.sheets[slot];
        if guide.load(block, &mut sheet.rows) {
            sheet.base = 0;
        }
        slot
    }

    /// Lowers a cell to a distance in units of the grain, and queues its block if that changed it.
    #[inline(always)]
    pub fn lower(&mut self, at: BlockCell, distance: Cost, guide: &dyn Guide) {
        let slot = self.slot_for(at.block, distance, guide);
        let sheet = &mut self.sheets.sheets[slot];
        if distance < sheet.get(at.index) {
            sheet.set(at.index, distance);
            sheet.dirty.insert(at.index);
            let distance = distance << self.grain;
            if distance.max(self.floor) < sheet.key {
                self.queue(slot, distance + guide.bound(at));
            }
        }
    }

    #[inline(always)]
    pub fn queue(&mut self, slot: usize, key: Cost) {
        let (sheet, key) = (&mut self.sheets.sheets[slot], key.max(self.floor));
        if key < sheet.key {
            sheet.key = key;
            (self.heap).push(Reverse(u128::from(key) << 64 | !slot as u64 as u128));
        }
    }

    /// The least key in the queue, and the index of its sheet.
    #[inline]
    pub fn peek(&mut self) -> Option<(Cost, usize)> {
        loop {
            let &Reverse(entry) = self.heap.peek()?;
            let (key, slot) = ((entry >> 64) as Cost, !(entry as usize));
            if self.sheets.sheets[slot].key == key {
                return Some((key, slot));
            }
            self.heap.pop();
        }
    }

    /// Takes a sheet out of the queue. Its entry is dropped when it comes up.
    #[inline]
    pub fn unqueue(&mut self, slot: usize) {
        self.sheets.sheets[slot].key = NO_DISTANCE;
    }
}
