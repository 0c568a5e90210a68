//! A copy of the landmark distances on the rims of blocks, laid out so that a search reads a whole
//! rim in a few vectors.

use fixedbitset::FixedBitSet;

use super::LANES;
use crate::grid::{Node, Shape};
use crate::search::block_grid::{BlockGrid, RIM, RimValues, is_on_rim, slot_at};

#[derive(Clone, Debug)]
pub(super) struct Rims {
    shape: Shape,
    blocks: BlockGrid,
    /// By node.
    is_on_rim: FixedBitSet,
    /// By block and lane, as the table holds them.
    values: Vec<[RimValues; LANES]>,
}

impl Rims {
    pub fn new(shape: &Shape) -> Self {
        let blocks = BlockGrid::new(shape);
        let mut on_rim = FixedBitSet::with_capacity(shape.len());
        let tiles = shape.positions();
        let tiles = tiles.filter(|&pos| is_on_rim(shape.layout().to_lattice(pos)));
        on_rim.extend(tiles.map(|pos| shape.node_inside(pos) as usize));
        Self {
            shape: *shape,
            blocks,
            is_on_rim: on_rim,
            values: vec![[RimValues([0; RIM]); LANES]; blocks.len()],
        }
    }

    pub fn memory_needed(shape: &Shape) -> usize {
        size_of::<[RimValues; LANES]>() * BlockGrid::new(shape).len() + shape.len() / 8
    }

    pub fn memory(&self) -> usize {
        Self::memory_needed(&self.shape)
    }

    #[inline(always)]
    pub fn of(&self, block: usize) -> &[RimValues; LANES] {
        &self.values[block]
    }

    /// Copies a cell's value, if the cell is on a rim.
    #[inline]
    pub fn write(&mut self, node: Node, lane: usize, value: u32) {
        if self.is_on_rim.contains(node as usize) {
            for (block, offset) in self.blocks.blocks_at(self.shape.lattice(node)) {
                self.values[block][lane].0[slot_at(offset).unwrap_or_default()] = value;
            }
        }
    }
}
