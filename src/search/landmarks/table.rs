//! The landmark distances, with the lanes of each cell side by side.
//!
//! Each value is a *nearness*: [`UNREACHED`] minus the distance. So fresh zeroed memory reads as unreached, and two values
//! differ by as much as their distances do.

use rustc_hash::FxHashMap;

use crate::grid::{
    BLOCK_CELLS, BLOCK_SIDE, BlockCell, CellIndex, CellSet, Cost, Grid, Node, Rows, Wrap,
};
use crate::search::sweep::{Sheet, UNREACHED};

/// The most landmarks a region has. Their distances to one cell fill one cache line.
pub(crate) const LANES: usize = 16;

/// One value for each lane.
pub(crate) type Lanes = [u32; LANES];

/// The cells on the rim of a block.
const RIM: usize = 4 * (BLOCK_SIDE - 1);

/// The cells of a rim in the order in which they are stored, and for each cell its index in that order.
const RIM_ORDER: ([CellIndex; RIM], [u8; BLOCK_CELLS]) = {
    let (mut cells, mut places) = ([CellIndex(0); RIM], [u8::MAX; _]);
    let (mut count, mut nth) = (0, 0);
    while nth < 4 * BLOCK_SIDE {
        let index = CellIndex::on_side(nth / BLOCK_SIDE, nth % BLOCK_SIDE);
        if places[index.0 as usize] == u8::MAX {
            places[index.0 as usize] = count as u8;
            cells[count] = index;
            count += 1;
        }
        nth += 1;
    }
    (cells, places)
};

/// Which cells have their distances stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Coverage {
    /// Every cell, for searches that go from cell to cell.
    Cells,
    /// Only the cells by which a path can enter a block: its rim, and its *portals*, which are the cells with a link or a step
    /// over a wrapped edge. This takes a quarter of the memory.
    Rims,
}

#[derive(Clone, Debug)]
pub(super) struct Table {
    pub coverage: Coverage,
    /// A row of lanes for each cell, or for each cell of each rim.
    values: Vec<u32>,
    /// Where the first row starts: on a cache line.
    start: usize,
    rows: usize,
    pub lanes: usize,
    /// The portals of each block, sorted. A cell that is no longer a portal is still kept up to date.
    portals: FxHashMap<u32, Vec<(CellIndex, Lanes)>>,
    /// Low bits dropped from the price of each step, so that distances fit in 31 bits.
    pub shift: u32,
}

impl Table {
    pub fn new(grid: &Grid, coverage: Coverage, memory_cap: usize) -> Self {
        let rows = rows_needed(grid, coverage);
        let values = (memory_cap / size_of::<u32>()).saturating_sub(2 * LANES);
        Self {
            coverage,
            values: Vec::new(),
            start: 0,
            rows,
            lanes: (values / rows.max(1)).min(LANES),
            portals: FxHashMap::default(),
            // With these shifts, steps on whole-numbered costs lose no precision.
            shift: if grid.layout().has_diagonals() { 7 } else { 13 },
        }
    }

    pub fn allocate(&mut self) {
        if self.values.is_empty() {
            self.values = vec![0; self.rows * self.lanes + 2 * LANES];
            self.start = line_offset(&self.values);
        }
    }

    /// Makes room for the pages that the map has now.
    pub fn grow(&mut self, grid: &Grid) {
        if self.rows == rows_needed(grid, self.coverage) {
            return;
        }
        let used = self.rows * self.lanes;
        self.rows = rows_needed(grid, self.coverage);
        if !self.values.is_empty() {
            self.values.resize(self.rows * self.lanes + 2 * LANES, 0);
            let old = std::mem::replace(&mut self.start, line_offset(&self.values));
            if old != self.start {
                self.values.copy_within(old..old + used, self.start);
                self.values[self.start + used..][..LANES].fill(0);
            }
        }
    }

    /// The bytes that it takes once it is allocated.
    pub fn memory_needed(&self) -> usize {
        size_of::<u32>() * (self.rows * self.lanes + self.lanes.min(1) * 2 * LANES)
    }

    pub fn memory(&self) -> usize {
        let portals = self.portals.values().map(|it| size_of_val(it.as_slice()));
        size_of_val(self.values.as_slice()) + portals.sum::<usize>()
    }

    /// A whole vector of values. If the table has fewer lanes than a vector, the result overlaps the next rows. If all cells
    /// are covered, a row's number is its node.
    #[inline(always)]
    pub fn row(&self, row: usize) -> &Lanes {
        let values = &self.values[self.start + row * self.lanes..];
        values.first_chunk().unwrap_or(&[0; LANES])
    }

    /// A row with only the lanes that the table really has.
    pub fn row_mut(&mut self, row: usize) -> &mut [u32] {
        &mut self.values[self.start + row * self.lanes..][..self.lanes]
    }

    /// `row` may be out of range.
    #[inline(always)]
    pub fn prefetch(&self, row: usize) {
        let index = row.wrapping_mul(self.lanes).wrapping_add(self.start);
        prefetch_index::prefetch_index(&self.values, index);
    }

    /// Gives the numbers of the rows of the cells on a block's rim.
    #[inline(always)]
    pub fn rim_rows(&self, grid: &Grid, block: u32) -> impl Fn(CellIndex) -> usize + use<> {
        let nodes = (self.coverage == Coverage::Cells).then(|| grid.nodes_of_block(block));
        #[inline(always)]
        move |index| match &nodes {
            Some(node_at) => node_at(index) as usize,
            None => block as usize * RIM + usize::from(RIM_ORDER.1[index.0 as usize]),
        }
    }

    pub fn row_count(&self) -> usize {
        self.rows
    }

    /// The values of a tile, if they are stored.
    #[inline]
    pub fn stored(&self, grid: &Grid, at: BlockCell) -> Option<&Lanes> {
        if self.coverage == Coverage::Cells || is_on_rim(at.index) {
            return Some(self.row(self.rim_rows(grid, at.block)(at.index)));
        }
        let portals = self.portals.get(&at.block)?;
        Some(&portals[portals.binary_search_by_key(&at.index, |it| it.0).ok()?].1)
    }

    /// Calls `visit` for each cell of a block whose values are stored. Some on its rim may be off the map.
    #[inline(always)]
    pub fn for_each_stored(
        &self,
        grid: &Grid,
        block: u32,
        mut visit: impl FnMut(CellIndex, &Lanes),
    ) {
        if self.coverage == Coverage::Cells {
            return grid.for_each_in_block(
                block,
                #[inline(always)]
                |index, node| visit(index, self.row(node as usize)),
            );
        }
        for (index, row) in RIM_ORDER.0.into_iter().zip(block as usize * RIM..) {
            visit(index, self.row(row));
        }
        for (index, values) in self.portals.get(&block).into_iter().flatten() {
            visit(*index, values);
        }
    }

    /// Copies a lane's distances in one block out of the table.
    pub fn load(&self, grid: &Grid, block: u32, lane: usize, distances: &mut Rows) {
        self.for_each_stored(grid, block, |index, values| {
            distances.0[index.y()][index.x()] = UNREACHED - values[lane % LANES];
        });
    }

    /// Copies a lane's distances in one block into the table. With no sheet, the block is unreached.
    /// `link_ends` are its cells with links to other maps. Returns false if a distance does not fit.
    pub fn store(
        &mut self,
        grid: &Grid,
        (block, mut link_ends): (u32, CellSet),
        lane: usize,
        sheet: Option<&Sheet>,
    ) -> bool {
        let mut fits = true;
        let mut nearness = |index| {
            let distance = sheet.map_or(Cost::MAX, |sheet| sheet.get(index));
            // A quarter is kept free, so that a repair seldom has to widen a sheet.
            fits &= !(Cost::from(UNREACHED) / 4 * 3..Cost::MAX).contains(&distance);
            UNREACHED - distance.min(UNREACHED.into()) as u32
        };
        let (lanes, values) = (self.lanes, &mut self.values[self.start + lane..]);
        if self.coverage == Coverage::Cells {
            grid.for_each_in_block(block, |index, node| {
                values[node as usize * lanes] = nearness(index);
            });
            return fits;
        }
        for (index, row) in RIM_ORDER.0.into_iter().zip(block as usize * RIM..) {
            values[row * lanes] = nearness(index);
        }
        if grid.has_shortcuts() {
            let node_at = grid.nodes_of_block(block);
            let uneven = grid.block(block).uneven;
            uneven
                .filter(|&it| is_portal(grid, node_at(it)))
                .for_each(|it| link_ends.insert(it));
        }
        for index in link_ends.filter(|&it| !is_on_rim(it)) {
            let portals = self.portals.entry(block).or_default();
            if let Err(nth) = portals.binary_search_by_key(&index, |it| it.0) {
                portals.insert(nth, (index, [0; LANES]));
            }
        }
        for (index, values) in self.portals.get_mut(&block).into_iter().flatten() {
            values[lane] = nearness(*index);
        }
        fits
    }

    /// Makes a cell unreached in every lane.
    pub fn clear(&mut self, grid: &Grid, node: Node) {
        let at = grid.block_cell(node);
        if self.coverage == Coverage::Cells || is_on_rim(at.index) {
            self.row_mut(self.rim_rows(grid, at.block)(at.index))
                .fill(0);
        } else if let Some(portals) = self.portals.get_mut(&at.block) {
            portals.retain(|it| it.0 != at.index);
        }
    }
}

#[inline(always)]
fn is_on_rim(index: CellIndex) -> bool {
    RIM_ORDER.1[index.0 as usize] != u8::MAX
}

fn is_portal(grid: &Grid, node: Node) -> bool {
    let cell = grid.cell(node);
    let leads_round = |dir| {
        let next = grid.next(node, dir);
        next != grid.shape().neighbour(node, dir) && grid.cell(next).is_open()
    };
    let wraps =
        grid.wrap() != Wrap::None && (cell.exits | cell.entries).into_iter().any(leads_round);
    cell.is_open() && (cell.is_linked() || wraps)
}

fn rows_needed(grid: &Grid, coverage: Coverage) -> usize {
    match coverage {
        Coverage::Cells => grid.shape().len(),
        Coverage::Rims => grid.block_count() * RIM,
    }
}

/// How many of the values come before the first cache line that starts among them.
fn line_offset(values: &[u32]) -> usize {
    values.as_ptr().align_offset(64).min(LANES)
}
