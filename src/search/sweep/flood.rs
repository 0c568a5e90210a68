//! Relaxing one block a cell at a time, where vectors would be slower or cannot hold its distances.
//!
//! It is the Bellman-Ford-Moore method: cells that have been lowered wait in line, first in and first
//! out. In a maze that takes each cell once.

use super::sheet::{NO_DISTANCE, Sheet};
use super::space::Pricing;
use crate::grid::{BLOCK_CELLS, Block, CellIndex, CellSet, Dirs, Moves};

/// Relaxes the even steps within a block, from the sheet's dirty cells on. Returns those and the cells
/// that it has lowered, and how many cells it took up.
pub(super) fn flood(
    block: &Block,
    sheet: &mut Sheet,
    pricing: Pricing,
    grain: u32,
) -> (CellSet, u64) {
    let moves = Moves::on(block.layout);
    let inner_steps = |index: CellIndex| (block.steps_of(index) - moves.leaving(index)).bits();
    // By cell: the steps that it has yet to try. A cell is in line once if there are any, so the line
    // is a ring with a place for each.
    let (mut untried, mut line) = ([0; BLOCK_CELLS], [CellIndex(0); BLOCK_CELLS]);
    let (mut first, mut end) = (0, 0);
    let mut lowered = std::mem::take(&mut sheet.dirty);
    for index in lowered {
        if sheet.get(index) != NO_DISTANCE {
            untried[index.0 as usize] = inner_steps(index);
            line[end % BLOCK_CELLS] = index;
            end += usize::from(untried[index.0 as usize] != 0);
        }
    }
    while first < end {
        let index = line[first % BLOCK_CELLS];
        first += 1;
        let (distance, here) = (sheet.get(index), block.cost_of(index));
        for dir in Dirs::from_bits(std::mem::take(&mut untried[index.0 as usize])) {
            let next = moves.next(index, dir);
            let offer =
                distance + pricing.step(here, block.cost_of(next), block.length(dir), grain);
            if offer < sheet.get(next) {
                sheet.set(next, offer);
                lowered.insert(next);
                let onward = inner_steps(next) & !moves.back(dir).bits();
                let was_untried = untried[next.0 as usize];
                untried[next.0 as usize] = was_untried | onward;
                // Writing it in any case saves a branch that mazes make hard to predict.
                line[end % BLOCK_CELLS] = next;
                end += usize::from((was_untried == 0) & (onward != 0));
            }
        }
    }
    (lowered, end as u64)
}
