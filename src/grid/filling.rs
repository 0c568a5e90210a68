//! Filling a new grid with its tiles.
//!
//! An edit works out the steps of one cell at a time. A new grid works out one direction at a time for
//! all its cells, in loops over bytes that the compiler turns into vector code. The few cells that
//! are not plain are then done again as an edit would do them.

use glam::IVec2;
use rustc_hash::FxHashMap;

use super::cell::CellKind;
use super::shape::Run;
use super::{Diagonals, Dir, Dirs, Grid, Node, Pos, Shape, TileCost, TileData, Wrap};

impl Grid {
    /// Builds a grid of this shape from the data of each tile.
    pub(crate) fn with_shape(shape: Shape, mut data: impl FnMut(Pos) -> TileData) -> Self {
        let tiles = shape.positions().map(|pos| (pos, data(pos)));
        Self::with_costs(shape, |_| TileCost::BLOCKED, tiles)
    }

    /// Builds a grid of this shape. `cost` gives each tile's cost from its lattice coordinates, and each
    /// of the `exceptions` then replaces a tile. A tile may be listed twice, with the same data.
    pub(crate) fn with_costs(
        shape: Shape,
        mut cost: impl FnMut(IVec2) -> TileCost,
        exceptions: impl Iterator<Item = (Pos, TileData)>,
    ) -> Self {
        let (runs, mut grid) = (shape.runs(), Self::unfilled(shape));
        for run in &runs {
            for (at, cell) in run.within(&mut grid.cells) {
                cell.kind = CellKind::Plain;
                cell.cost = cost(at);
            }
        }
        let mut tolled = Vec::new();
        exceptions.for_each(|(pos, data)| {
            let node = grid.shape.node_inside(pos);
            grid.cells[node as usize].cost = data.cost;
            for side in data.walls & grid.layout().sides() {
                grid.write_wall(node, side, true);
            }
            for &(side, toll) in &data.tolls {
                grid.write_toll(node, side, toll);
                tolled.push(node);
            }
        });
        grid.count_costs();
        grid.write_plain_steps(&runs);
        tolled.dedup();
        for node in grid.special_nodes(tolled) {
            grid.update_steps(node);
        }
        grid
    }

    fn count_costs(&mut self) {
        let mut counts = FxHashMap::<TileCost, u32>::default();
        for alike in self.cells.chunk_by(|a, b| a.cost == b.cost) {
            *counts.entry(alike[0].cost).or_default() += alike.len() as u32;
        }
        counts.remove(&TileCost::BLOCKED);
        self.cost_bits |= counts.keys().fold(0, |bits, cost| bits | cost.bits());
        self.cost_counts = counts.into_iter().collect();
    }

    /// Gives each tile the exits and the entries that it would have if every cell were plain.
    fn write_plain_steps(&mut self, runs: &[Run]) {
        let layout = self.layout();
        let planes = Planes::new(self);
        // Padding has no exits.
        let mut exits = vec![0; self.cells.len()];
        for Run { nodes, .. } in runs {
            exits[nodes.start as usize..nodes.end as usize].fill(layout.steps().bits());
        }
        for dir in layout.steps() {
            planes.bar_exits(dir, &mut exits[planes.margin..]);
        }
        let mut entries = vec![0; planes.len];
        for dir in layout.steps() {
            let (bit, back) = (bit(dir), bit(layout.opposite(dir)));
            for (entries, exits) in entries.iter_mut().zip(planes.beside(&exits, dir)) {
                *entries |= bit & all_or_none(exits & back != 0);
            }
        }
        let margin = planes.margin;
        let steps = exits[margin..].iter().zip(entries);
        for (cell, (&exits, entries)) in self.cells[margin..].iter_mut().zip(steps) {
            cell.exits = Dirs::from_bits(exits);
            cell.entries = Dirs::from_bits(entries);
        }
    }

    /// The tiles that may not be plain: those on or beside a toll, a seam or an edge that wraps.
    fn special_nodes(&self, tolled: Vec<Node>) -> Vec<Node> {
        let (shape, dirs) = (&self.shape, self.layout().dirs());
        let mut nodes = Vec::new();
        for node in tolled {
            nodes.push(node);
            nodes.extend(dirs.into_iter().map(|dir| shape.next(node, dir)));
        }
        let is_inside = |node| self.cell(node).is_inside();
        nodes.retain(|&node| is_inside(node));
        if shape.is_paged() || shape.wrap() != Wrap::None {
            let touches_padding = |&node: &Node| {
                dirs.into_iter()
                    .any(|dir| !is_inside(shape.step(node, dir)))
            };
            (shape.nodes().filter(touches_padding)).for_each(|node| nodes.push(node));
        }
        nodes.sort_unstable();
        nodes.dedup();
        nodes
    }
}

/// What decides the steps of plain cells, as one byte for each cell.
struct Planes<'a> {
    shape: &'a Shape,
    /// All ones for an open cell, and zero for any other.
    open: Vec<u8>,
    walls: Vec<u8>,
    /// Every tile is among the `len` cells from `margin`, and no step from those leaves the arrays.
    margin: usize,
    len: usize,
}

impl<'a> Planes<'a> {
    fn new(Grid { shape, cells, .. }: &'a Grid) -> Self {
        let offsets = shape.layout().dirs().into_iter().map(|it| shape.offset(it));
        let margin = offsets.max().unwrap_or(0).min(cells.len() as isize) as usize;
        Self {
            shape,
            open: cells.iter().map(|it| all_or_none(it.is_open())).collect(),
            walls: cells.iter().map(|it| it.walls.bits()).collect(),
            margin,
            len: cells.len().saturating_sub(2 * margin),
        }
    }

    /// The values of the cells that may be tiles.
    fn own<'b>(&self, plane: &'b [u8]) -> &'b [u8] {
        &plane[self.margin..][..self.len]
    }

    /// The values one step from each of those cells.
    fn beside<'b>(&self, plane: &'b [u8], dir: Dir) -> &'b [u8] {
        if self.len == 0 {
            return &[];
        }
        &plane[self.margin.wrapping_add_signed(self.shape.offset(dir))..][..self.len]
    }

    /// Takes `dir` from the exits of each cell for which [`Grid::is_clear`] would refuse that step.
    fn bar_exits(&self, dir: Dir, exits: &mut [u8]) {
        let (layout, step) = (self.shape.layout(), bit(dir));
        let (walls, open) = (self.own(&self.walls), self.beside(&self.open, dir));
        let cells = exits.iter_mut().zip(walls).zip(open);
        if layout.sides().contains(dir) {
            for ((exits, walls), open) in cells {
                *exits &= !step | (open & !walls);
            }
            return;
        }
        let flanks = [1, -1].map(|turns| layout.turn(dir, turns));
        let near_sides = bit(flanks[0]) | bit(flanks[1]);
        let far_sides = bit(layout.opposite(flanks[0])) | bit(layout.opposite(flanks[1]));
        let flanks_needed = match layout.diagonals() {
            Diagonals::Always => 0,
            Diagonals::CutOneCorner => 1,
            Diagonals::AvoidCorners | Diagonals::Never => 2,
        };
        let [left, right] = flanks.map(|side| self.beside(&self.open, side));
        let around = self.beside(&self.walls, dir).iter().zip(left).zip(right);
        for (((exits, walls), open), ((far_walls, left), right)) in cells.zip(around) {
            let is_walled = (walls & near_sides) | (far_walls & far_sides) != 0;
            let passes_corner = (left & 1) + (right & 1) >= flanks_needed;
            *exits &= !step | (open & all_or_none(passes_corner & !is_walled));
        }
    }
}

fn bit(dir: Dir) -> u8 {
    Dirs::from(dir).bits()
}

#[inline]
fn all_or_none(condition: bool) -> u8 {
    u8::from(condition).wrapping_neg()
}

#[cfg(test)]
mod tests;
