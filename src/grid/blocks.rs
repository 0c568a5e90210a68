//! How a map is cut into [`Block`]s, and the grid's store of them.
//!
//! Blocks start on multiples of 16 of the lattice, so each page of a chunked world holds four. A block
//! is read when a search first needs it, and is dropped when an edit touches it.

use std::sync::OnceLock;

use glam::{IVec2, ivec2};

use super::block::Block;
use super::block_cells::{BLOCK_SIDE, BlockCell, CellIndex};
use super::pages::{PAGE_SIDE, Pages};
use super::{CellChanges, Grid, Node, Pos, Shape};

const SIDE: i32 = BLOCK_SIDE as i32;

/// The blocks along one side of a page, and in all of it.
const ACROSS_PAGE: i32 = PAGE_SIDE / SIDE;
const IN_PAGE: u32 = (ACROSS_PAGE * ACROSS_PAGE) as u32;

/// One row of the blocks of a map that is not chunked. A hex map is a parallelogram on the lattice, so
/// its rows start in different columns.
#[derive(Clone, Copy, Debug)]
struct BlockRow {
    first_column: i32,
    last_column: i32,
    first_number: u32,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Blocks {
    /// Both are empty in a chunked world, whose blocks are numbered by the slots of their pages.
    rows: Vec<BlockRow>,
    corners: Vec<IVec2>,
    first_row: i32,
    read: Vec<OnceLock<Box<Block>>>,
}

impl Blocks {
    pub fn new(shape: &Shape) -> Self {
        let mut blocks = Self::default();
        if !shape.is_paged() {
            blocks.number_rows(shape);
        }
        blocks.grow(shape);
        blocks
    }

    /// The map is convex, so the tiles on its edges show how far each row of blocks reaches.
    fn number_rows(&mut self, shape: &Shape) {
        let (right, bottom) = (shape.width() - 1, shape.height() - 1);
        let edges = (0..=right).flat_map(|x| [Pos::new(x, 0), Pos::new(x, bottom)]);
        let edges = edges.chain((0..=bottom).flat_map(|y| [Pos::new(0, y), Pos::new(right, y)]));
        let edges = edges.map(|pos| shape.layout().to_lattice(pos) >> SIDE.ilog2());
        self.first_row = edges.clone().map(|at| at.y).min().unwrap_or(0);
        let empty = BlockRow {
            first_column: i32::MAX,
            last_column: i32::MIN,
            first_number: 0,
        };
        for at in edges {
            let nth = (at.y - self.first_row) as usize;
            self.rows.resize(self.rows.len().max(nth + 1), empty);
            let row = &mut self.rows[nth];
            row.first_column = row.first_column.min(at.x);
            row.last_column = row.last_column.max(at.x);
        }
        for (row, y) in self.rows.iter_mut().zip(self.first_row..) {
            row.first_number = self.corners.len() as u32;
            let columns = row.first_column..=row.last_column;
            self.corners.extend(columns.map(|x| ivec2(x, y) * SIDE));
        }
    }

    /// Makes room for the pages that a chunked world has now.
    pub fn grow(&mut self, shape: &Shape) {
        let paged = shape.pages().map(|pages| pages.slots() * IN_PAGE as usize);
        let count = paged.unwrap_or(self.corners.len());
        self.read.resize_with(count, OnceLock::new);
    }
}

/// The number of the block that holds a tile of the page in `slot`.
#[inline(always)]
fn number_in_page(slot: u32, at: IVec2) -> u32 {
    let within = (at >> SIDE.ilog2()) & (ACROSS_PAGE - 1);
    slot * IN_PAGE + (within.y * ACROSS_PAGE + within.x) as u32
}

impl Grid {
    /// Every block has a number below this count. The count never decreases.
    #[inline]
    pub(crate) fn block_count(&self) -> usize {
        self.blocks.read.len()
    }

    #[inline]
    pub(crate) fn block(&self, number: u32) -> &Block {
        self.blocks.read[number as usize].get_or_init(|| Box::new(Block::read(self, number)))
    }

    /// Hints that a block will soon be read.
    #[inline]
    pub(crate) fn prefetch_block(&self, number: u32) {
        if let Some(block) = self.blocks.read[number as usize].get() {
            block.prefetch();
        }
    }

    /// The lattice coordinates of a block's first cell.
    #[inline]
    pub(crate) fn block_corner(&self, number: u32) -> IVec2 {
        let Some(pages) = self.shape.pages() else {
            return self.blocks.corners[number as usize];
        };
        let nth = (number % IN_PAGE) as i32;
        pages.corner((number / IN_PAGE) as usize)
            + ivec2(nth % ACROSS_PAGE, nth / ACROSS_PAGE) * SIDE
    }

    /// The block that holds these lattice coordinates, if there is one.
    #[inline]
    pub(crate) fn block_at(&self, at: IVec2) -> Option<u32> {
        if let Some(pages) = self.shape.pages() {
            return Some(number_in_page(pages.slot_at(at)?, at));
        }
        let IVec2 { x, y } = at >> SIDE.ilog2();
        let row = self.blocks.rows.get((y - self.blocks.first_row) as usize)?;
        let is_inside = (row.first_column..=row.last_column).contains(&x);
        is_inside.then(|| row.first_number + (x - row.first_column) as u32)
    }

    /// The block of a cell that is a tile, or that was a tile until it was unloaded.
    #[inline]
    pub(crate) fn block_cell(&self, node: Node) -> BlockCell {
        let at = self.shape.lattice(node);
        let block = if self.shape.is_paged() {
            number_in_page(Pages::slot_of(node), at)
        } else {
            self.block_at(at).unwrap_or_default()
        };
        let index = CellIndex::at(at);
        BlockCell { block, index }
    }

    /// The inverse of [`block_cell`](Self::block_cell), for any cell of one block.
    #[inline]
    pub(crate) fn nodes_of_block(&self, number: u32) -> impl Fn(CellIndex) -> Node + use<> {
        let (shape, layout) = (&self.shape, self.layout());
        let along_y = super::Dir::new(if layout.is_hex() { 1 } else { 2 });
        let [x, y] = [super::Dir::new(0), along_y].map(|dir| shape.step(0, dir));
        let nodes_in = move |by: IVec2| {
            let by = by.as_uvec2();
            x.wrapping_mul(by.x).wrapping_add(y.wrapping_mul(by.y))
        };
        let corner = self.block_corner(number);
        let first = if shape.is_paged() {
            Pages::node_in(number / IN_PAGE, corner)
        } else {
            // Tile (0, 0) is the origin of every lattice.
            (shape.node_inside(Pos::default())).wrapping_add(nodes_in(corner))
        };
        move |index| first.wrapping_add(nodes_in(index.offset()))
    }

    /// Calls `visit` for each cell of a block that is a tile, or that could be loaded as one.
    #[inline]
    pub(crate) fn for_each_in_block(&self, number: u32, mut visit: impl FnMut(CellIndex, Node)) {
        let (is_inside, node_at) = (self.tiles_of_block(number), self.nodes_of_block(number));
        for index in CellIndex::all().filter(|&index| is_inside(index)) {
            visit(index, node_at(index));
        }
    }

    /// Tells which cells of a block are tiles, or could be loaded as tiles. Only those have nodes.
    #[inline]
    pub(crate) fn tiles_of_block(&self, number: u32) -> impl Fn(CellIndex) -> bool {
        let (shape, corner) = (&self.shape, self.block_corner(number));
        let is_inside = move |index: CellIndex| {
            shape.is_in_bounds(shape.layout().to_offset(corner + index.offset()).into())
        };
        let corners = [0x00, 0x0f, 0xf0, 0xff].map(CellIndex);
        let is_whole = shape.is_paged() || corners.into_iter().all(is_inside);
        move |index| is_whole || is_inside(index)
    }

    /// Drops the blocks that some changes have outdated.
    pub(super) fn drop_blocks(&mut self, changes: &CellChanges) {
        self.blocks.grow(&self.shape);
        for change in changes {
            self.drop_block_of(change.node);
            if change.before.is_linked() != change.after.is_linked() {
                for dir in change.after.exits | change.after.entries {
                    self.drop_block_of(self.next(change.node, dir));
                }
            }
        }
    }

    fn drop_block_of(&mut self, node: Node) {
        let number = self.block_cell(node).block;
        self.blocks.read[number as usize].take();
    }

    /// Gives back the memory of all blocks. They are read again as they are needed.
    pub(crate) fn drop_all_blocks(&mut self) {
        self.blocks.read.fill_with(OnceLock::new);
    }

    /// The bytes that the blocks take now.
    pub(crate) fn block_memory(&self) -> usize {
        self.blocks
            .read
            .iter()
            .filter_map(OnceLock::get)
            .map(|it| it.memory())
            .sum()
    }
}
