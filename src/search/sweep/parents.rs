//! Finding the step by which a forward sweep came to each cell of a block, for the whole block at once.

use glam::ivec2;

use super::Sweep;
use super::kernel::{STEP_LIMIT, UNREACHED};
use super::sheet::Sheet;
use crate::grid::{BLOCK_CELLS, BLOCK_SIDE, Block, CellIndex, Dirs, STRAIGHT};

/// Stands for a cell that no even step fits.
pub(crate) const NO_PARENT: u8 = 0x0f;
/// Marks a distance that does not fit in a row. Adding any step's cost to it never gives a valid distance.
const TOO_FAR: u32 = 0xa000_0000;

impl Sweep {
    /// For each cell of a sheet, the index of the direction of the cell before it on a cheapest path. The directions in
    /// `first` are preferred. `None` if the block's distances or costs do not fit in rows.
    pub(in crate::search) fn parents(
        &self,
        sheet: &Sheet,
        block: &Block,
        first: Dirs,
    ) -> Option<[u8; BLOCK_CELLS]> {
        let grain = self.grain();
        if sheet.wide.is_some() || block.dearest.over(block.diagonal) >> grain >= STEP_LIMIT {
            return None;
        }
        let distances = self.with_rim(sheet, block);
        let steps: [u8; BLOCK_CELLS] =
            std::array::from_fn(|nth| block.steps_of(CellIndex(nth as u8)).bits());
        let [straight, diagonal] = [STRAIGHT, block.diagonal].map(|length| -> [u32; BLOCK_CELLS] {
            std::array::from_fn(|nth| {
                (block.cost_of(CellIndex(nth as u8)).over(length) >> grain) as u32
            })
        });
        let mut parents = [NO_PARENT; BLOCK_CELLS];
        let dirs = block.layout.steps();
        for dir in (dirs & first).into_iter().chain(dirs - first) {
            let costs = if block.length(dir) == STRAIGHT {
                &straight
            } else {
                &diagonal
            };
            let (from, bit) = (block.layout.delta(dir) + 1, Dirs::from(dir).bits());
            for y in 0..BLOCK_SIDE {
                let before = &distances[y + from.y as usize][from.x as usize..][..BLOCK_SIDE];
                for (x, before) in before.iter().enumerate() {
                    let nth = y * BLOCK_SIDE + x;
                    let fits = (before.wrapping_add(costs[nth]) == sheet.rows.0[y][x])
                        & (steps[nth] & bit != 0);
                    let is_first = fits & (parents[nth] == NO_PARENT);
                    parents[nth] = if is_first {
                        dir.index() as u8
                    } else {
                        parents[nth]
                    };
                }
            }
        }
        Some(parents)
    }

    /// A sheet's rows, with the cells round the block. The distances of those outer cells count from the same base, and may
    /// wrap below it.
    fn with_rim(&self, sheet: &Sheet, block: &Block) -> [[u32; BLOCK_SIDE + 2]; BLOCK_SIDE + 2] {
        let mut distances = [[TOO_FAR; _]; _];
        for (row, own) in distances[1..].iter_mut().zip(&sheet.rows.0) {
            row[1..=BLOCK_SIDE]
                .copy_from_slice(&own.map(|it| if it == UNREACHED { TOO_FAR } else { it }));
        }
        let side = BLOCK_SIDE as i32;
        let rows = (-1..=side).flat_map(|x| [ivec2(x, -1), ivec2(x, side)]);
        for at in rows.chain((0..side).flat_map(|y| [ivec2(-1, y), ivec2(side, y)])) {
            let units = self.units(block.cell_at(sheet.block, at));
            if (sheet.base.saturating_sub(STEP_LIMIT)..sheet.base + u64::from(UNREACHED))
                .contains(&units)
            {
                distances[(at.y + 1) as usize][(at.x + 1) as usize] =
                    units.wrapping_sub(sheet.base) as u32;
            }
        }
        distances
    }
}
