//! Filling a new grid with its tiles.
//!
//! An edit works out the steps of one cell at a time. A new grid works out one direction at a time for
//! all its cells, in loops over bytes that the compiler turns into vector code. The few cells that
//! are not plain are then done again as an edit would do them.

use super::cell::CellKind;
use super::{Diagonals, Dir, Dirs, Grid, Node, Pos, Shape, TileCost, TileData, Wrap};

impl Grid {
    /// Builds a grid of this shape from the data of each tile.
    pub(crate) fn with_shape(shape: Shape, mut data: impl FnMut(Pos) -> TileData) -> Self {
        let mut grid = Self::unfilled(shape.clone());
        let (mut tally, mut tolled) = (CostTally::new(), Vec::new());
        shape.for_each_tile(|pos, node| {
            let data = data(pos);
            let cell = &mut grid.cells[node as usize];
            cell.kind = CellKind::Plain;
            cell.cost = data.cost;
            tally.add(data.cost, &mut grid);
            for side in data.walls & shape.layout().sides() {
                grid.write_wall(node, side, true);
            }
            for &(side, toll) in &data.tolls {
                grid.write_toll(node, side, toll);
                tolled.push(node);
            }
        });
        for (cost, count) in tally.0 {
            grid.count_tiles(cost, count);
        }
        grid.write_plain_steps();
        tolled.dedup();
        for node in grid.special_nodes(tolled) {
            grid.update_steps(node);
        }
        grid
    }

    fn count_tiles(&mut self, cost: TileCost, count: u32) {
        if !cost.is_blocked() {
            *self.cost_counts.entry(cost).or_default() += count;
            self.cost_bits |= cost.bits();
        }
    }

    /// Gives each tile the exits and the entries that it would have if every cell were plain.
    fn write_plain_steps(&mut self) {
        let layout = self.layout();
        let planes = Planes::new(self);
        let mut exits = vec![0; self.cells.len()];
        for dir in layout.steps() {
            planes.add_exits(dir, &mut exits[planes.margin..]);
        }
        for (exits, cell) in exits.iter_mut().zip(&self.cells) {
            *exits &= all_or_none(cell.is_inside());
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

/// Counts the tiles of each cost, so that the grid's tree of costs is not searched for every tile. Two
/// costs that hash to one slot take turns in it.
struct CostTally([(TileCost, u32); Self::SLOTS]);

impl CostTally {
    /// Most maps have under ten costs, and those seldom collide among this many slots.
    const SLOTS: usize = 256;

    fn new() -> Self {
        Self([(TileCost::BLOCKED, 0); _])
    }

    #[inline]
    fn add(&mut self, cost: TileCost, grid: &mut Grid) {
        /// 2^32 divided by the golden ratio, for Knuth's multiplicative hashing.
        const SCATTER: u32 = 0x9e37_79b9;

        let hash = cost.bits().wrapping_mul(SCATTER) >> (u32::BITS - Self::SLOTS.ilog2());
        let slot = &mut self.0[hash as usize];
        if slot.0 != cost {
            grid.count_tiles(slot.0, slot.1);
            *slot = (cost, 0);
        }
        slot.1 += 1;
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

    /// Adds `dir` to the exits of each cell for which [`Grid::is_clear`] would allow that step.
    fn add_exits(&self, dir: Dir, exits: &mut [u8]) {
        let (layout, step) = (self.shape.layout(), bit(dir));
        let (walls, open) = (self.own(&self.walls), self.beside(&self.open, dir));
        let cells = exits.iter_mut().zip(walls).zip(open);
        if layout.sides().contains(dir) {
            for ((exits, walls), open) in cells {
                *exits |= step & open & !walls;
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
            *exits |= step & open & all_or_none(passes_corner & !is_walled);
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
