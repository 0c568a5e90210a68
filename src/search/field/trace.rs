//! Reading a whole path off a field.

use super::Field;
use crate::grid::{Cost, Grid, Node, Pos};
use crate::search::Filter;
use crate::search::reordering::straighten;
use crate::search::sweep::{GridSpace, Pricing, Tracer};

/// A path that has been read off a field.
pub(crate) struct Traced {
    pub tiles: Vec<Pos>,
    pub cost: Cost,
    /// The index of the target that it leads to.
    pub target: usize,
    /// False if edits that the field has not been told of have repriced or removed one of its steps.
    pub is_intact: bool,
}

impl Field {
    /// Whether it has been built as far as a cell, or to its end.
    pub(crate) fn has_settled(&self, grid: &Grid, node: Node) -> bool {
        self.if_settled(self.get(grid, node)).is_ok()
    }

    /// The path from a settled cell, straight on where it can be. The goals must have no values.
    pub(crate) fn trace(&self, grid: &Grid, node: Node) -> Option<Traced> {
        // An edit has brought in a cost that the sweep would round down, perhaps to a free step that
        // the tracer could take to and fro for ever.
        if self.has_coarse_grain(grid) {
            return None;
        }
        let (sweep, space) = (&self.sweep, &GridSpace::new(grid, Pricing::Backward));
        let mut descent = Tracer { sweep, space }.descend(grid.block_cell(node), 0)?;
        straighten(grid, &Filter::default(), &mut descent.tiles);
        let end = grid.nodes_of_block(descent.end.block)(descent.end.index);
        Some(Traced {
            tiles: descent.tiles,
            cost: self.get(grid, node),
            target: self.goals.target(end)?,
            is_intact: descent.is_intact,
        })
    }
}
