//! Dijkstra's search with no goal. The caller looks at each block that it visits, and decides when to stop.

use super::sweep::{GridSpace, Pricing, Sweep, TermBlocks};
use super::{Filter, NoPath, Terms};
use crate::grid::{Cost, Grid, Node};

/// A forward sweep over one grid, under a query's terms. It can pause after any block.
#[derive(Debug, Default)]
pub(crate) struct Wave {
    sweep: Sweep,
    pub filter: Filter,
    terms: TermBlocks,
}

impl Wave {
    /// Forgets every distance. Fails if a cost in the terms is out of range.
    pub fn reset(&mut self, grid: &Grid, terms: &Terms) -> Result<(), NoPath> {
        self.filter.reset(grid, terms, None)?;
        // Node zero is padding, so no tile counts as the start.
        self.filter.start = 0;
        self.terms.reset(grid, &self.filter);
        // No bits are dropped, since links from other maps and later edits may bring any cost.
        self.sweep.reset(&GridSpace::new(grid, Pricing::Forward), 0);
        Ok(())
    }

    /// Sets out from a cell, which may be blocked.
    pub fn start_on(&mut self, grid: &Grid, node: Node) {
        self.filter.start = node;
        let space = GridSpace::new(grid, Pricing::Forward).with_terms(&self.filter, &self.terms);
        self.sweep.seed_start(&space, grid.block_cell(node), &());
    }

    /// Comes onto a cell from another map, for a `cost` that does not yet include the terms.
    pub fn land_on(&mut self, grid: &Grid, node: Node, cost: Cost) {
        if grid.cell(node).is_open()
            && let Some(extra) = self.filter.surcharge(node)
        {
            self.sweep.seed(grid.block_cell(node), cost + extra, &());
        }
    }

    /// Lets it go on after the grid has been edited. The distances that it has found stay as they are.
    pub fn catch_up(&mut self, grid: &Grid) {
        self.terms.reset(grid, &self.filter);
        self.sweep.grow(&GridSpace::new(grid, Pricing::Forward));
    }

    /// No distance below this can still change. `None` once the wave has covered all that it can.
    pub fn front(&mut self) -> Option<Cost> {
        self.sweep.next_key()
    }

    /// Visits the nearest block. Returns its number and the work done.
    pub fn advance(&mut self, grid: &Grid) -> Option<(u32, u64)> {
        let space = GridSpace::new(grid, Pricing::Forward).with_terms(&self.filter, &self.terms);
        self.sweep.advance(&space, &())
    }

    /// The least distance that has been found for a cell.
    pub fn distance(&self, grid: &Grid, node: Node) -> Option<Cost> {
        self.sweep.get(grid.block_cell(node))
    }

    /// The nearest cell of a block for which `is_wanted` holds and on which a path may end, and its distance.
    pub fn nearest_in(
        &self,
        grid: &Grid,
        block: u32,
        is_wanted: impl Fn(Node) -> bool,
    ) -> Option<(Cost, Node)> {
        let (sheet, node_at) = (self.sweep.sheet(block)?, grid.nodes_of_block(block));
        let cells = sheet.reached().map(|index| (index, node_at(index)));
        let wanted = cells.filter(|&(_, node)| is_wanted(node) && self.filter.may_stop(node));
        wanted.map(|(index, node)| (sheet.get(index), node)).min()
    }
}
