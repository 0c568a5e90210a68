//! Relaxing one block a cell at a time, where vectors would be slower or cannot hold its distances.
//!
//! This is the Bellman-Ford-Moore method: cells that have been lowered wait in a first-in, first-out queue. In a maze it
//! processes each cell once.

use super::sheet::{NO_DISTANCE, Sheet};
use super::space::Pricing;
use crate::grid::{BLOCK_CELLS, Block, CellIndex, CellSet, Cost, Dirs, EdgeList, Moves};

/// Relaxes the edges within a block, starting from the sheet's dirty cells. `edges` are the edges of the block's uneven cells,
/// if it has any. Returns the dirty and the lowered cells, the number of cells processed, and the number of uneven edges
/// relaxed.
#[inline(always)]
pub(super) fn flood(
    block: &Block,
    edges: Option<&EdgeList>,
    sheet: &mut Sheet,
    pricing: Pricing,
    grain: u32,
) -> (CellSet, [u64; 2]) {
    /// One bit that stands for all the uneven edges of a cell, next to the bits of its even steps.
    const UNEVEN: u16 = 1 << 8;

    let moves = Moves::on(block.layout);
    let inner_edges = |index: CellIndex| {
        let is_uneven = edges.is_some() && block.uneven.contains(index);
        u16::from((block.steps_of(index) - moves.leaving(index)).bits())
            | (UNEVEN * u16::from(is_uneven))
    };
    let (mut line, mut lowered, mut relaxed) =
        (Line::default(), std::mem::take(&mut sheet.dirty), 0);
    for index in lowered.filter(|&it| sheet.get(it) != NO_DISTANCE) {
        line.add(index, inner_edges(index));
    }
    while let Some((index, untried)) = line.take() {
        let (distance, here) = (sheet.get(index), block.cost_of(index));
        let mut offer = |next: CellIndex, cost: Cost, back: Dirs| {
            if distance + cost < sheet.get(next) {
                sheet.set(next, distance + cost);
                lowered.insert(next);
                line.add(next, inner_edges(next) & !u16::from(back.bits()));
            }
        };
        for dir in Dirs::from_bits(untried as u8) {
            let next = moves.next(index, dir);
            offer(
                next,
                pricing.step(here, block.cost_of(next), block.length(dir), grain),
                moves.back(dir),
            );
        }
        if let Some(edges) = edges
            && untried & UNEVEN != 0
        {
            relaxed += edges.inner(index).len() as u64;
            edges
                .inner(index)
                .for_each(|(to, cost)| offer(to, cost >> grain, Dirs::NONE));
        }
    }
    (lowered, [line.end as u64, relaxed])
}

/// The queue of cells that have edges to try. A cell is queued at most once, so the queue is a ring buffer with a slot for each
/// cell.
struct Line {
    /// By cell: the edges that it has yet to try.
    untried: [u16; BLOCK_CELLS],
    ring: [CellIndex; BLOCK_CELLS],
    first: usize,
    end: usize,
}

impl Default for Line {
    #[inline(always)]
    fn default() -> Self {
        Self {
            untried: [0; _],
            ring: [CellIndex(0); _],
            first: 0,
            end: 0,
        }
    }
}

impl Line {
    #[inline(always)]
    fn add(&mut self, index: CellIndex, edges: u16) {
        let was_untried = self.untried[index.0 as usize];
        self.untried[index.0 as usize] = was_untried | edges;
        // Writing unconditionally saves a branch that is hard to predict in mazes.
        self.ring[self.end % BLOCK_CELLS] = index;
        self.end += usize::from((was_untried == 0) & (edges != 0));
    }

    #[inline(always)]
    fn take(&mut self) -> Option<(CellIndex, u16)> {
        let index = (self.first < self.end).then(|| self.ring[self.first % BLOCK_CELLS])?;
        self.first += 1;
        Some((index, std::mem::take(&mut self.untried[index.0 as usize])))
    }
}
