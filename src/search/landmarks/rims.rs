//! A copy of the landmark distances on the rims of blocks, laid out so that a search reads a whole
//! rim in a few vectors.

use fixedbitset::FixedBitSet;

use super::LANES;
use crate::grid::{Node, Shape};
use crate::search::block_grid::{
    BlockGrid, RIM, RIM_OFFSETS, RimValues, is_on_rim, node_at, slot_at,
};

type Lanes = [RimValues; LANES];

pub(super) static UNWRITTEN: Lanes = [RimValues([0; RIM]); LANES];

#[derive(Clone, Debug)]
pub(super) struct Rims {
    shape: Shape,
    blocks: BlockGrid,
    /// By node.
    is_on_rim: FixedBitSet,
    /// By block and lane, as the table holds them. A block gets its memory when it is first written.
    values: Vec<Option<Box<Lanes>>>,
}

impl Rims {
    pub fn new(shape: &Shape) -> Self {
        let blocks = BlockGrid::new(shape);
        let mut rims = Self {
            shape: shape.clone(),
            is_on_rim: FixedBitSet::with_capacity(shape.len()),
            values: vec![None; blocks.len()],
            blocks,
        };
        shape.nodes().for_each(|node| rims.note_tile(node));
        rims
    }

    /// A cell is on a rim or not whichever page has its slot.
    pub fn note_tile(&mut self, node: Node) {
        (self.is_on_rim).set(node as usize, is_on_rim(self.shape.lattice(node)));
    }

    /// Takes on the pages that the map has now. Returns the tiles on the rims of the new blocks, whose
    /// values must be written again.
    pub fn reshape(&mut self, shape: &Shape) -> Vec<Node> {
        let mut moved = self.blocks.reshape(shape);
        self.shape = shape.clone();
        self.is_on_rim.grow(shape.len());
        self.values.resize(self.blocks.len(), None);
        moved.iter().for_each(|&block| self.values[block] = None);
        moved.retain(|&block| self.blocks.is_in_use(block));
        let corners = moved.into_iter().map(|block| self.blocks.corner(block));
        let rims = corners.flat_map(|corner| RIM_OFFSETS.map(|by| node_at(shape, corner + by)));
        rims.flatten().collect()
    }

    pub fn memory_needed(shape: &Shape) -> usize {
        size_of::<Lanes>() * BlockGrid::new(shape).len() + shape.len() / 8
    }

    pub fn memory(&self) -> usize {
        size_of::<Lanes>() * self.values.iter().flatten().count() + self.shape.len() / 8
    }

    #[inline(always)]
    pub fn of(&self, block: usize) -> &Lanes {
        self.values[block].as_deref().unwrap_or(&UNWRITTEN)
    }

    /// Copies a cell's value, if the cell is on a rim.
    #[inline]
    pub fn write(&mut self, node: Node, lane: usize, value: u32) {
        if self.is_on_rim.contains(node as usize) {
            for (block, offset) in self.blocks.blocks_at(self.shape.lattice(node)) {
                let lanes = self.values[block].get_or_insert_with(|| Box::new(UNWRITTEN));
                lanes[lane].0[slot_at(offset).unwrap_or_default()] = value;
            }
        }
    }
}
