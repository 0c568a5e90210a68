//! Loading and unloading the tiles of a chunked world, many at a time.

use super::cell::CellKind;
use super::edit::CellChange;
use super::{Cell, CellChanges, Grid, Node, Pos, Revision, Shape, TileCost, TileData, Toll};

impl Grid {
    /// Adopts a shape that differs from the current shape only in whether `tiles` are loaded. `data` gives each new tile, with
    /// the walls on all its sides. A tile that is unloaded must have no link.
    pub(crate) fn reshape(
        &mut self,
        shape: Shape,
        tiles: &[Pos],
        mut data: impl FnMut(Pos) -> TileData,
    ) -> CellChanges {
        let gone = Vec::from_iter(tiles.iter().filter_map(|&pos| self.shape.node(pos)));
        let new = Vec::from_iter(tiles.iter().filter_map(|&pos| shape.node(pos)));
        let mut nodes = self.with_neighbours(&gone);
        self.shape = shape;
        self.cells.resize(self.shape.len(), Cell::OUTSIDE);
        nodes.extend(self.with_neighbours(&new));
        nodes.sort_unstable();
        nodes.dedup();
        let mut changes = CellChanges::from_iter(nodes.iter().map(|&node| self.unchanged(node)));

        for &node in &gone {
            debug_assert!(!self.cell(node).is_linked());
            self.write_cost(node, TileCost::BLOCKED);
            if self.has_toll(node) {
                let sides = self.layout().dirs().into_iter();
                sides.for_each(|side| self.write_toll(node, side, Toll::Free));
            }
            self.cells[node as usize] = Cell::OUTSIDE;
        }
        for &node in &new {
            let data = data(self.shape.pos(node));
            self.cells[node as usize].kind = CellKind::Plain;
            self.write_cost(node, data.cost);
            for side in self.layout().sides() {
                self.write_wall(node, side, data.walls.contains(side));
            }
            for &(side, toll) in &data.tolls {
                self.write_toll(node, side, toll);
            }
        }
        nodes.retain(|&node| self.cell(node).is_inside());
        for &node in &nodes {
            for dir in self.cell(node).entries {
                let is_there = self.cell(self.shape.next(node, dir)).is_inside();
                self.cells[node as usize].entries.set(dir, is_there);
            }
            self.update_steps(node);
        }
        for CellChange { node, after, .. } in &mut changes {
            *after = self.cell(*node);
        }
        self.drop_blocks(&changes);
        self.revision = Revision::next();
        changes
    }

    /// These cells, and the tiles of the grid round them.
    fn with_neighbours(&self, nodes: &[Node]) -> Vec<Node> {
        let around = nodes.iter().flat_map(|&node| {
            (self.layout().dirs().into_iter()).map(move |dir| self.shape.next(node, dir))
        });
        let around = around.filter(|&next| self.cell(next).is_inside());
        around.chain(nodes.iter().copied()).collect()
    }
}
