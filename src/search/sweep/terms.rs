//! The blocks as a query's terms change them.
//!
//! A term removes the steps that it affects from a copy of their block. The steps that are still legal become uneven edges,
//! which the query's filter prices.

use std::sync::OnceLock;

use glam::ivec2;
use rustc_hash::FxHashMap;

use crate::grid::{BLOCK_SIDE, Block, CellIndex, CellSet, Edge, Grid};
use crate::search::Filter;

#[derive(Clone, Debug, Default)]
struct NearTerms {
    /// The cells with a term, those round them, and the far ends of their links.
    cells: CellSet,
    /// The copy is made only if the search comes to the block.
    block: OnceLock<Box<Block>>,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct TermBlocks(FxHashMap<u32, NearTerms>);

impl TermBlocks {
    /// Finds the blocks of the current grid that a filter's terms affect.
    pub fn reset(&mut self, grid: &Grid, filter: &Filter) {
        self.0.clear();
        for node in filter.marked() {
            let at = grid.block_cell(node);
            let inner = 1..BLOCK_SIDE - 1;
            if inner.contains(&at.index.x())
                && inner.contains(&at.index.y())
                && grid.cell(node).is_plain()
            {
                let cells = &mut self.0.entry(at.block).or_default().cells;
                for nth in 0..9 {
                    cells.insert(CellIndex::at(
                        at.index.offset() + ivec2(nth % 3, nth / 3) - 1,
                    ));
                }
                continue;
            }
            let around = grid
                .layout()
                .dirs()
                .into_iter()
                .map(|dir| grid.next(node, dir));
            for near in around
                .chain(grid.links_at(node).map(|(end, _)| end))
                .chain([node])
                .filter(|&near| grid.cell(near).is_inside())
            {
                let at = grid.block_cell(near);
                self.0.entry(at.block).or_default().cells.insert(at.index);
            }
        }
    }

    /// A block as the terms change it. `None` if the terms do not affect the block.
    #[inline]
    pub(super) fn get(&self, grid: &Grid, filter: &Filter, number: u32) -> Option<&Block> {
        let near = self.0.get(&number)?;
        Some((near.block).get_or_init(|| under_terms(grid, filter, number, near.cells)))
    }
}

fn under_terms(grid: &Grid, filter: &Filter, number: u32, cells: CellSet) -> Box<Block> {
    let (mut block, node_at) = (
        Box::new(grid.block(number).clone()),
        grid.nodes_of_block(number),
    );
    block.edge_lists = Default::default();
    for index in cells {
        for dir in block.steps_of(index) {
            let (here, back) = (node_at(index), grid.layout().opposite(dir));
            let there = grid.next(here, dir);
            let surcharges = [(here, there, dir), (there, here, back)].map(|(from, to, dir)| {
                let (cost, dir) = (0, Some(dir));
                filter.price(
                    grid,
                    Edge {
                        from,
                        to,
                        cost,
                        dir,
                    },
                )
            });
            if surcharges == [Some(0); 2] {
                continue;
            }
            block.remove_step(index, dir);
            if surcharges != [None; 2] && !filter.is_blocked(here) && !filter.is_blocked(there) {
                block.uneven.insert(index);
            }
        }
    }
    block
}
