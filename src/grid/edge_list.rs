//! The edges of a block that its masks leave out, listed so that a sweep need not ask the grid for them.

use super::block_cells::{BLOCK_CELLS, BlockCell, CellIndex, CellSet};
use super::cost::Cost;

#[derive(Clone, Debug)]
pub(crate) struct EdgeList {
    /// By cell: its place in `starts`.
    places: [u8; BLOCK_CELLS],
    /// Where the inner and the outer edges of each listed cell start. The final entry is where the last cell's edges end.
    starts: Box<[[u32; 2]]>,
    /// The edges that stay in the block. Each is its cost, with its far end in the low byte.
    inner: Box<[u64]>,
    outer: Box<[(BlockCell, Cost)]>,
}

impl EdgeList {
    /// `edges_of` is called for each of the `cells` of this block, and adds the far end and the cost of each of that cell's
    /// edges.
    pub fn new(
        block: u32,
        cells: CellSet,
        mut edges_of: impl FnMut(CellIndex, &mut Vec<(BlockCell, Cost)>),
    ) -> Self {
        let (mut places, mut starts, mut own) = ([0; _], vec![[0; 2]], Vec::new());
        let (mut inner, mut outer) = (Vec::new(), Vec::new());
        for (nth, index) in cells.enumerate() {
            edges_of(index, &mut own);
            own.sort_unstable();
            own.dedup_by_key(|it| it.0);
            for (to, cost) in own.drain(..) {
                if to.block == block {
                    inner.push(cost << 8 | u64::from(to.index.0));
                } else {
                    outer.push((to, cost));
                }
            }
            places[index.0 as usize] = nth as u8;
            starts.push([inner.len(), outer.len()].map(|it| it as u32));
        }
        Self {
            places,
            starts: starts.into(),
            inner: inner.into(),
            outer: outer.into(),
        }
    }

    #[inline(always)]
    fn span(&self, index: CellIndex, list: usize) -> std::ops::Range<usize> {
        let place = usize::from(self.places[index.0 as usize]);
        self.starts[place][list] as usize..self.starts[place + 1][list] as usize
    }

    /// The edges of a listed cell that stay in the block.
    #[inline(always)]
    pub fn inner(&self, index: CellIndex) -> impl ExactSizeIterator<Item = (CellIndex, Cost)> {
        self.inner[self.span(index, 0)]
            .iter()
            .map(|&it| (CellIndex(it as u8), it >> 8))
    }

    /// The edges of a listed cell that leave the block.
    #[inline(always)]
    pub fn outer(&self, index: CellIndex) -> &[(BlockCell, Cost)] {
        &self.outer[self.span(index, 1)]
    }

    pub fn len(&self) -> usize {
        self.inner.len() + self.outer.len()
    }

    /// Hints that it will soon be read.
    #[inline]
    pub fn prefetch(&self) {
        use prefetch_index::prefetch_index;
        (0..self.inner.len())
            .step_by(8)
            .take(32)
            .for_each(|nth| prefetch_index(&self.inner, nth));
        (0..self.starts.len())
            .step_by(8)
            .for_each(|nth| prefetch_index(&self.starts, nth));
        (0..self.outer.len())
            .step_by(4)
            .take(8)
            .for_each(|nth| prefetch_index(&self.outer, nth));
    }

    pub(super) fn memory(&self) -> usize {
        size_of::<Self>()
            + size_of_val(&*self.starts)
            + size_of_val(&*self.inner)
            + size_of_val(&*self.outer)
    }
}
