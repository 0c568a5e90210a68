//! The distances of a sweep, which take memory only for the blocks that it reaches.
//!
//! Distances need 64 bits, and vectors are quick with 32. So a block's *sheet* keeps them as offsets
//! from a base of its own, in units of the sweep's grain. A sheet whose distances lie too far apart
//! for that becomes *wide*, and is relaxed one cell at a time.

use prefetch_index::prefetch_index;

use super::kernel::UNREACHED;
use crate::grid::{BLOCK_CELLS, BLOCK_SIDE, BlockCell, CellIndex, CellSet, Cost, Rows};

/// The distance of a cell that has not been reached, outside a sheet's rows.
pub(super) const NO_DISTANCE: Cost = Cost::MAX;

/// A sheet's base lies this far below its first distance, which leaves room for lower ones. Until
/// distances pass this, every base is zero and none has to be converted.
const ROOM_BELOW: Cost = 1 << 29;

/// At this many sheets, a sweep reserves memory for the whole map, because copying the sheets on each doubling would cause long
/// frames.
const LARGE_SWEEP: usize = 4096;

/// At least this many sheets stay allocated between searches, however few are used.
const KEPT_SHEETS: usize = 512;

const NO_SHEET: u32 = u32::MAX;

#[derive(Clone, Debug)]
pub(crate) struct Sheet {
    pub(super) rows: Rows,
    pub(super) base: Cost,
    /// If this is set, it replaces `rows` and `base`.
    pub(super) wide: Option<Box<[Cost; BLOCK_CELLS]>>,
    /// The cells whose steps have yet to be relaxed.
    pub(super) dirty: CellSet,
    /// The sheet's key in the queue, or [`NO_DISTANCE`] if it is not queued.
    pub(super) key: Cost,
    pub block: u32,
}

impl Sheet {
    /// The distance from which a cell's steps were last relaxed, or [`NO_DISTANCE`] if they have yet to be relaxed again.
    #[inline]
    pub(in crate::search) fn settled(&self, index: CellIndex) -> Cost {
        if self.dirty.contains(index) {
            NO_DISTANCE
        } else {
            self.get(index)
        }
    }

    /// A cell's distance in units of the grain, or `Cost::MAX` if it has not been reached.
    #[inline(always)]
    pub fn get(&self, index: CellIndex) -> Cost {
        if let Some(wide) = &self.wide {
            return wide[index.0 as usize];
        }
        match self.rows.0[index.y()][index.x()] {
            UNREACHED => NO_DISTANCE,
            offset => self.base + Cost::from(offset),
        }
    }

    #[inline(always)]
    pub(super) fn set(&mut self, index: CellIndex, distance: Cost) {
        let offset = distance.wrapping_sub(self.base);
        if self.wide.is_none() && offset < Cost::from(UNREACHED) {
            self.rows.0[index.y()][index.x()] = offset as u32;
        } else {
            self.set_beyond_rows(index, distance);
        }
    }

    fn set_beyond_rows(&mut self, index: CellIndex, distance: Cost) {
        if self.wide.is_none() && (distance == NO_DISTANCE || self.rebase_for(distance)) {
            let offset = (distance - self.base).min(UNREACHED.into());
            self.rows.0[index.y()][index.x()] = offset as u32;
        } else {
            self.widen()[index.0 as usize] = distance;
        }
    }

    /// Moves the base so that the rows can hold another distance. Returns false if no base would do.
    #[cold]
    fn rebase_for(&mut self, distance: Cost) -> bool {
        let known = self.reached().map(|index| self.get(index));
        let (low, high) = known.fold((distance, distance), |(low, high), it| {
            (it.min(low), it.max(high))
        });
        let base = low.saturating_sub(ROOM_BELOW / 2);
        if high - base >= Cost::from(UNREACHED) - ROOM_BELOW / 2 {
            return false;
        }
        let by = self.base.wrapping_sub(base) as u32;
        for offset in self.rows.0.as_flattened_mut() {
            if *offset != UNREACHED {
                *offset = offset.wrapping_add(by);
            }
        }
        self.base = base;
        true
    }

    pub(super) fn widen(&mut self) -> &mut [Cost; BLOCK_CELLS] {
        let wide = self.wide.take();
        let copy = || Box::new(std::array::from_fn(|nth| self.get(CellIndex(nth as u8))));
        let wide = wide.unwrap_or_else(copy);
        self.wide.insert(wide)
    }

    /// The sheet's base, and each cell's offset from that base. Both are meaningless if the sheet is wide.
    pub fn offsets(&self) -> (Cost, &[u32]) {
        (self.base, self.rows.0.as_flattened())
    }

    /// Hints that its rows will soon be read.
    #[inline]
    pub(super) fn prefetch(&self) {
        (0..BLOCK_SIDE).for_each(|row| prefetch_index(self.rows.0.as_slice(), row));
    }

    /// The cells that have a distance.
    pub fn reached(&self) -> CellSet {
        self.within(NO_DISTANCE)
    }

    /// The cells whose distance is `most` units at most.
    pub fn within(&self, most: Cost) -> CellSet {
        let mut cells = CellSet::default();
        if let Some(wide) = &self.wide {
            for (word, distances) in cells.0.iter_mut().zip(wide.chunks(64)) {
                *word = bits_where(distances, |&it| it <= most.min(NO_DISTANCE - 1));
            }
        } else if let Some(most) = most.checked_sub(self.base) {
            let most = most.min(Cost::from(UNREACHED - 1)) as u32;
            for (word, offsets) in cells
                .0
                .iter_mut()
                .zip(self.rows.0.as_flattened().chunks(64))
            {
                *word = bits_where(offsets, |&it| it <= most);
            }
        }
        cells
    }
}

/// A bit for each of 64 values at most.
#[inline(always)]
fn bits_where<T>(values: &[T], holds: impl Fn(&T) -> bool) -> u64 {
    (values.iter().enumerate()).fold(0, |bits, (nth, value)| {
        bits | u64::from(holds(value)) << nth
    })
}

#[derive(Clone, Debug, Default)]
pub(super) struct Sheets {
    /// For each block, the index of its sheet in `sheets`.
    slots: Vec<u32>,
    pub sheets: Vec<Sheet>,
    /// About the most sheets that recent sweeps have used.
    recent_peak: usize,
}

impl Sheets {
    /// Forgets every distance.
    pub fn clear(&mut self) {
        self.recent_peak = (self.sheets.len()).max(self.recent_peak - self.recent_peak / 8);
        for sheet in &self.sheets {
            self.slots[sheet.block as usize] = NO_SHEET;
        }
        self.sheets.clear();
        if self.recent_peak < self.sheets.capacity() / 4 {
            self.sheets.shrink_to(KEPT_SHEETS.max(2 * self.recent_peak));
        }
    }

    /// Makes room for a map with this many blocks.
    #[inline]
    pub fn grow(&mut self, blocks: usize) {
        if self.slots.len() < blocks {
            self.slots.resize(blocks, NO_SHEET);
        }
    }

    /// Reserves a sheet for every block. Memory that no sheet uses is never mapped.
    pub fn reserve_all(&mut self) {
        (self.sheets).reserve_exact(self.slots.len() - self.sheets.len());
    }

    #[inline(always)]
    pub fn slot(&self, block: u32) -> Option<usize> {
        let slot = *self.slots.get(block as usize)?;
        (slot != NO_SHEET).then_some(slot as usize)
    }

    #[inline(always)]
    pub fn get(&self, at: BlockCell) -> Cost {
        (self.slot(at.block)).map_or(NO_DISTANCE, |slot| self.sheets[slot].get(at.index))
    }

    /// Gives a block a sheet with no cell reached, whose base suits distances near `first`.
    #[inline(always)]
    pub fn add(&mut self, block: u32, first: Cost) -> usize {
        if self.sheets.len() == LARGE_SWEEP {
            self.reserve_all();
        }
        self.slots[block as usize] = self.sheets.len() as u32;
        self.sheets.push(Sheet {
            rows: Rows([[UNREACHED; _]; _]),
            base: first.saturating_sub(ROOM_BELOW),
            wide: None,
            dirty: CellSet::default(),
            key: NO_DISTANCE,
            block,
        });
        self.sheets.len() - 1
    }
}
