//! A copy of the landmark distances on the rims of blocks, laid out so that a search reads a whole
//! rim in a few vectors.

use fixedbitset::FixedBitSet;

use super::LANES;
use crate::grid::{Node, Shape};
use crate::search::block_grid::{BlockGrid, RIM, RIM_OFFSETS, RimValues, node_at, slot_at};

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
        let mut on_rim = FixedBitSet::with_capacity(shape.len());
        for corner in (0..blocks.len()).map(|block| blocks.corner(block)) {
            let rim = RIM_OFFSETS
                .iter()
                .filter_map(|&offset| node_at(shape, corner + offset));
            on_rim.extend(rim.map(|node| node as usize));
        }
        Self {
            shape: *shape,
            blocks,
            is_on_rim: on_rim,
            values: vec![None; blocks.len()],
        }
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
