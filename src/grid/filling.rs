//! Filling a new grid with its tiles.
//!
//! An edit computes the steps of one cell at a time. A new grid instead computes one direction at a time for all its cells, in
//! loops over bytes that the compiler vectorises. The few cells that are not plain are then computed again in the way that an
//! edit would. All of this runs in bands of cells, so it can pause.

use std::ops::Range;

use glam::IVec2;
use rustc_hash::{FxHashMap, FxHashSet};

use super::cell::CellKind;
use super::dilation::Patch;
use super::{
    Cell, Diagonals, Dir, Dirs, Footprint, Grid, Node, Pos, Shape, TileCost, TileData, WalkData,
    Wrap,
};

/// A band has at least this many cells, and is this many times as long as the longest step.
const LEAST_BAND: usize = 1 << 14;
const STEPS_IN_BAND: usize = 8;
/// How many cells are created, given their plain steps, or checked for being plain, in one unit of work.
const MADE_PER_UNIT: usize = 8;
const JOINED_PER_UNIT: usize = 4;
const CHECKED_PER_UNIT: usize = 4;
const WORK_PER_SPECIAL_CELL: u64 = 3;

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
        let mut filling = Filling::new(shape, Footprint::ONE);
        while filling.make_room().is_some() {}
        for run in filling.grid.shape.runs() {
            for (at, cell) in run.within(&mut filling.grid.cells) {
                cell.kind = CellKind::Plain;
                cell.cost = cost(at);
            }
        }
        exceptions.for_each(|(pos, data)| filling.put(filling.grid.shape.node_inside(pos), &data));
        filling.finish()
    }
}

/// A grid that is being filled. Call its methods in the order in which they are declared.
#[derive(Debug)]
pub(crate) struct Filling {
    grid: Grid,
    /// The patches that have been handed out, and how many blocks have been checked to find them.
    patches: FxHashSet<IVec2>,
    blocks: u32,
    /// The cells on or beside a toll.
    near_tolls: FxHashSet<Node>,
    /// How many cells have got their plain steps, and how many have been checked for being plain.
    joined: usize,
    checked: usize,
}

impl Filling {
    pub fn new(shape: Shape, footprint: Footprint) -> Self {
        let grid = Grid::unfilled(shape);
        Self {
            grid: Grid { footprint, ..grid },
            patches: FxHashSet::default(),
            blocks: 0,
            near_tolls: FxHashSet::default(),
            joined: 0,
            checked: 0,
        }
    }

    /// The band of cells that begins at `first`, unless that is past the last.
    fn band(&self, first: usize) -> Option<Range<usize>> {
        let shape = &self.grid.shape;
        let length = LEAST_BAND.max(STEPS_IN_BAND * longest_step(shape));
        (first < shape.len()).then(|| first..shape.len().min(first + length))
    }

    /// Makes some more cells. Returns the work done, or `None` once there are enough.
    pub fn make_room(&mut self) -> Option<u64> {
        let band = self.band(self.grid.cells.len())?;
        self.grid.cells.resize(band.end, Cell::OUTSIDE);
        Some(band.len().div_ceil(MADE_PER_UNIT) as u64)
    }

    /// The next of some patches that cover the map.
    pub fn next_patch(&mut self) -> Option<Patch> {
        while (self.blocks as usize) < self.grid.block_count() {
            let patch = Patch::holding(self.grid.block_corner(self.blocks));
            self.blocks += 1;
            if self.patches.insert(patch.corner) {
                return Some(patch.within(&self.grid.shape));
            }
        }
        None
    }

    /// Sets the tiles of a patch. `footing` is empty if walking is no different from planning there.
    pub fn put_patch(&mut self, patch: Patch, tiles: &[TileData], footing: Vec<WalkData>) {
        let mut footing = footing.into_iter();
        for (at, data) in patch.places().zip(tiles) {
            let (shape, walk_data) = (&self.grid.shape, footing.next());
            if let Some(node) = shape.node(shape.layout().to_offset(at).into()) {
                self.put(node, data);
                if let Some(walk_data) = walk_data.filter(|it| *it != WalkData::default()) {
                    self.grid.set_walk_data(node, walk_data);
                }
            }
        }
    }

    #[inline]
    fn put(&mut self, node: Node, data: &TileData) {
        let (layout, cell) = (self.grid.layout(), &mut self.grid.cells[node as usize]);
        cell.kind = CellKind::Plain;
        cell.cost = data.cost;
        for side in data.walls & layout.sides() {
            self.grid.write_wall(node, side, true);
        }
        for &(side, toll) in &data.tolls {
            self.grid.write_toll(node, side, toll);
        }
        if !data.tolls.is_empty() {
            let around = layout
                .dirs()
                .into_iter()
                .map(|dir| self.grid.shape.next(node, dir));
            self.near_tolls.extend(around.chain([node]));
        }
    }

    /// Works out the steps of some more cells. Returns the work done, or `None` once all have their steps.
    pub fn join(&mut self) -> Option<u64> {
        if let Some(band) = self.band(self.joined) {
            self.joined = band.end;
            self.count_costs(band.clone());
            self.write_plain_steps(band.clone());
            return Some(band.len().div_ceil(JOINED_PER_UNIT) as u64);
        }
        let shape = &self.grid.shape;
        let has_seams = shape.is_paged() || shape.wrap() != Wrap::None;
        if !has_seams && self.near_tolls.is_empty() {
            return None;
        }
        let band = self.band(self.checked)?;
        self.checked = band.end;
        let mut work = band.len().div_ceil(CHECKED_PER_UNIT) as u64;
        for node in band.start as Node..band.end as Node {
            let (shape, is_inside) = (&self.grid.shape, |node| self.grid.cell(node).is_inside());
            let mut dirs = shape.layout().dirs().into_iter();
            if is_inside(node)
                && (self.near_tolls.contains(&node)
                    || (has_seams && dirs.any(|dir| !is_inside(shape.step(node, dir)))))
            {
                self.grid.update_steps(node);
                work += WORK_PER_SPECIAL_CELL;
            }
        }
        Some(work)
    }

    pub fn finish(mut self) -> Grid {
        while self.join().is_some() {}
        self.grid
    }

    fn count_costs(&mut self, band: Range<usize>) {
        let (grid, mut counts) = (&mut self.grid, FxHashMap::<TileCost, u32>::default());
        for alike in grid.cells[band].chunk_by(|a, b| a.cost == b.cost) {
            *counts.entry(alike[0].cost).or_default() += alike.len() as u32;
        }
        counts.remove(&TileCost::BLOCKED);
        for (cost, count) in counts {
            grid.cost_bits |= cost.bits();
            *grid.cost_counts.entry(cost).or_default() += count;
        }
    }

    /// Gives each tile of a band the exits and the entries that it would have if every cell were plain.
    fn write_plain_steps(&mut self, band: Range<usize>) {
        let Grid { shape, cells, .. } = &mut self.grid;
        // A cell's entries depend on its neighbours' exits, which in turn depend on those neighbours' neighbours.
        let (layout, reach) = (shape.layout(), 2 * longest_step(shape));
        let first = band.start.saturating_sub(reach);
        let cells = &mut cells[first..shape.len().min(band.end + reach)];
        let (planes, steps) = (Planes::new(shape, cells), layout.steps().bits());
        // Padding has no exits.
        let mut exits = Vec::from_iter(cells.iter().map(|it| steps & all_or_none(it.is_inside())));
        for dir in layout.steps() {
            planes.bar_exits(dir, &mut exits[planes.margin..]);
        }
        let mut entries = vec![0; cells.len()];
        for dir in layout.steps() {
            let (bit, back) = (bit(dir), bit(layout.opposite(dir)));
            for (entries, exits) in entries[planes.margin..]
                .iter_mut()
                .zip(planes.beside(&exits, dir))
            {
                *entries |= bit & all_or_none(exits & back != 0);
            }
        }
        let own = band.start - first..band.end - first;
        let steps = exits[own.clone()].iter().zip(&entries[own.clone()]);
        for (cell, (&exits, &entries)) in cells[own].iter_mut().zip(steps) {
            cell.exits = Dirs::from_bits(exits);
            cell.entries = Dirs::from_bits(entries);
        }
    }
}

/// The most that a step adds to a node.
fn longest_step(shape: &Shape) -> usize {
    let offsets = shape.layout().dirs().into_iter().map(|it| shape.offset(it));
    offsets.max().unwrap_or(0).unsigned_abs()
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
    fn new(shape: &'a Shape, cells: &[Cell]) -> Self {
        let margin = longest_step(shape).min(cells.len());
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
