//! Filling a new grid with its tiles.

use super::cell::CellKind;
use super::{Grid, Pos, Shape, TileData};

impl Grid {
    /// Builds a grid of this shape from the data of each tile.
    pub(crate) fn with_shape(shape: Shape, mut data: impl FnMut(Pos) -> TileData) -> Self {
        let mut grid = Self::unfilled(shape.clone());
        for pos in shape.positions() {
            let (data, node) = (data(pos), shape.node_inside(pos));
            grid.cells[node as usize].kind = CellKind::Plain;
            grid.write_cost(node, data.cost);
            for side in data.walls & shape.layout().sides() {
                grid.write_wall(node, side, true);
            }
            for &(side, toll) in &data.tolls {
                grid.write_toll(node, side, toll);
            }
        }
        for node in shape.nodes() {
            grid.update_steps(node);
        }
        grid
    }
}
