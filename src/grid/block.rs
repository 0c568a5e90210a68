//! A block: 16x16 cells of the lattice, laid out so that a sweep reads a whole row as one vector.
//!
//! A block is only a copy of the grid's cells. A step is *even* if it can be taken both ways and costs exactly what the entered
//! tile costs. The block holds a mask of the even steps. For other edges, such as tolls, links and steps over a wrapped edge,
//! it only marks the cells that have them.

use std::sync::OnceLock;

use glam::{IVec2, ivec2};

use super::block_cells::{BLOCK_SIDE, BlockCell, CellIndex, CellSet, Moves, Row, Rows, SIDE_STEPS};
use super::{Cell, Dir, Dirs, EdgeList, Grid, Layout, Node, TileCost};

#[derive(Clone, Debug)]
#[repr(C)]
pub(crate) struct Block {
    /// The bits of each cell's [`TileCost`].
    pub costs: Rows,
    /// The same for the cells just beyond each side, in the order of [`CellIndex::on_side`].
    pub costs_beyond: [Row; 4],
    /// Each cell's even steps, by row and column. The second copy is by column and row.
    pub steps: [[[u8; BLOCK_SIDE]; BLOCK_SIDE]; 2],
    /// The cells that have an edge which is not an even step.
    pub uneven: CellSet,
    /// The cells from which an even step may lead out of the block.
    pub gates: CellSet,
    /// The lattice coordinates of its first cell.
    pub corner: IVec2,
    /// The costs of the cells just beyond its corners, row by row.
    costs_past_corners: [u32; 4],
    /// What to add to this block's number to get the number of each of the 3x3 blocks round it that a step leads to.
    beside: [i32; 9],
    /// The highest of all its costs.
    pub dearest: TileCost,
    pub layout: Layout,
    /// The length of a diagonal step.
    pub diagonal: u32,
    /// Whether most of its open cells lie in corridors one tile wide.
    pub is_narrow: bool,
    /// Whether two open cells that share a side may lack an even step between them.
    pub has_seams: bool,
    /// The edges of the block's uneven cells, with one list for each way in which a sweep prices them. A sweep builds a list
    /// when it first needs it.
    pub edge_lists: [OnceLock<Box<EdgeList>>; 3],
}

impl Block {
    /// Copies the block with this number out of the grid.
    pub(super) fn read(grid: &Grid, number: u32) -> Self {
        let (shape, layout, corner) = (grid.shape(), grid.layout(), grid.block_corner(number));
        let cost_at = |offset: IVec2| grid.cost(layout.to_offset(corner + offset).into()).bits();
        let mut block = Self {
            costs: Rows([[0; _]; _]),
            costs_beyond: std::array::from_fn(|side| {
                let outwards = SIDE_STEPS[side];
                std::array::from_fn(|nth| {
                    cost_at(CellIndex::on_side(side, nth).offset() + outwards)
                })
            }),
            steps: [[[0; _]; _]; 2],
            uneven: CellSet::default(),
            gates: CellSet::default(),
            corner,
            costs_past_corners: [0, 1, 2, 3].map(|nth| cost_at(ivec2(nth % 2, nth / 2) * 17 - 1)),
            beside: std::array::from_fn(|nth| {
                let by = ivec2(nth as i32 % 3, nth as i32 / 3) - 1;
                let other = grid.block_at(corner + by * BLOCK_SIDE as i32);
                other.map_or(0, |other| other.wrapping_sub(number).cast_signed())
            }),
            dearest: TileCost::BLOCKED,
            layout,
            diagonal: shape.length(Dir::new(1)),
            is_narrow: false,
            has_seams: false,
            edge_lists: Default::default(),
        };
        let (moves, mut open, mut narrow) = (Moves::on(layout), 0, 0);
        grid.for_each_in_block(number, |index, node| {
            let cell = grid.cell(node);
            if !cell.is_open() {
                return;
            }
            block.costs.0[index.y()][index.x()] = cell.cost.bits();
            block.set_steps(index, cell.exits);
            if !grid.has_even_steps() {
                block.mask_uneven_edges(grid, index, node, cell);
            }
            if !(cell.exits & moves.leaving(index)).is_empty() {
                block.gates.insert(index);
            }
            let mut closed = (layout.sides() - cell.exits).into_iter();
            block.has_seams =
                block.has_seams || closed.any(|dir| grid.cell(grid.next(node, dir)).is_open());
            open += 1;
            narrow += u32::from(cell.exits.len() <= 2);
        });
        let costs = block.costs.0.iter().chain(&block.costs_beyond).flatten();
        let dearest = costs.chain(&block.costs_past_corners).copied().max();
        block.dearest = TileCost::from_bits(dearest.unwrap_or(0));
        block.is_narrow = 2 * narrow > open;
        block
    }

    /// A copy in which each open cell costs more by so many steps over plain ground.
    pub fn surcharged(&self, grid: &Grid, surcharge: impl Fn(Node) -> u8) -> Self {
        let mut block = Self {
            edge_lists: Default::default(),
            ..self.clone()
        };
        let mut raise = |cost: &mut u32, offset: IVec2| {
            if *cost != 0
                && let Some(node) = grid
                    .shape()
                    .node(self.layout.to_offset(self.corner + offset).into())
            {
                let extra = TileCost::from_bits(u32::from(surcharge(node)) * TileCost::ONE.bits());
                let raised = TileCost::from_bits(*cost).plus(extra);
                block.dearest = block.dearest.max(raised);
                *cost = raised.bits();
            }
        };
        for (y, row) in (0..).zip(&mut block.costs.0) {
            (0..)
                .zip(row)
                .for_each(|(x, cost)| raise(cost, ivec2(x, y)));
        }
        for (side, row) in block.costs_beyond.iter_mut().enumerate() {
            for (nth, cost) in row.iter_mut().enumerate() {
                raise(
                    cost,
                    CellIndex::on_side(side, nth).offset() + SIDE_STEPS[side],
                );
            }
        }
        for (nth, cost) in (0..).zip(&mut block.costs_past_corners) {
            raise(cost, ivec2(nth % 2, nth / 2) * 17 - 1);
        }
        block
    }

    /// The steps of a linked cell count as uneven too, since landmarks price them differently.
    fn mask_uneven_edges(&mut self, grid: &Grid, index: CellIndex, node: Node, cell: Cell) {
        if cell.is_linked() {
            self.uneven.insert(index);
        }
        for dir in cell.exits | cell.entries {
            let (next, back) = (grid.next(node, dir), self.layout.opposite(dir));
            let is_free = || {
                next == grid.shape().neighbour(node, dir)
                    && grid.step_toll(node, dir) == 0
                    && grid.step_toll(next, back) == 0
            };
            let has_link = cell.is_linked() || grid.cell(next).is_linked();
            if grid.cell(next).is_open() && (has_link || !(cell.is_plain() || is_free())) {
                self.remove_step(index, dir);
                self.uneven.insert(index);
            }
        }
    }

    #[inline(always)]
    fn set_steps(&mut self, index: CellIndex, steps: Dirs) {
        self.steps[0][index.y()][index.x()] = steps.bits();
        self.steps[1][index.x()][index.y()] = steps.bits();
    }

    /// Takes a step out of the mask. The caller also takes out the step back.
    pub fn remove_step(&mut self, index: CellIndex, dir: Dir) {
        self.set_steps(index, self.steps_of(index) - dir.into());
        self.has_seams = true;
    }

    #[inline(always)]
    pub fn steps_of(&self, index: CellIndex) -> Dirs {
        Dirs::from_bits(self.steps[0][index.y()][index.x()])
    }

    #[inline(always)]
    pub fn cost_of(&self, index: CellIndex) -> TileCost {
        TileCost::from_bits(self.costs.0[index.y()][index.x()])
    }

    /// The cost of a cell of the block, or of a cell just beyond it.
    #[inline(always)]
    pub fn cost_at(&self, offset: IVec2) -> TileCost {
        let index = CellIndex::at(offset);
        let IVec2 { x, y } = offset >> BLOCK_SIDE.ilog2();
        TileCost::from_bits(match (x, y) {
            (0, 0) => self.costs.0[index.y()][index.x()],
            (0, _) => self.costs_beyond[usize::from(y > 0)][index.x()],
            (_, 0) => self.costs_beyond[2 + usize::from(x > 0)][index.y()],
            _ => self.costs_past_corners[usize::from(x > 0) + 2 * usize::from(y > 0)],
        })
    }

    /// The cell at an offset from this block's first cell. `number` is this block's number. The cell must lie in the block, or
    /// be one even step away from it.
    #[inline(always)]
    pub fn cell_at(&self, number: u32, offset: IVec2) -> BlockCell {
        let by = (offset >> BLOCK_SIDE.ilog2()) + 1;
        BlockCell {
            block: number.wrapping_add_signed(self.beside[(3 * by.y + by.x) as usize]),
            index: CellIndex::at(offset),
        }
    }

    /// Hints that all of the block will soon be read.
    #[inline]
    pub fn prefetch(&self) {
        use prefetch_index::prefetch_index;
        (0..BLOCK_SIDE).for_each(|row| prefetch_index(self.costs.0.as_slice(), row));
        for nth in 0..4 {
            prefetch_index(self.costs_beyond.as_slice(), nth);
            prefetch_index(self.steps[0].as_slice(), 4 * nth);
            prefetch_index(self.steps[1].as_slice(), 4 * nth);
        }
        prefetch_index(self.uneven.0.as_slice(), 0);
        prefetch_index(self.beside.as_slice(), 8);
    }

    /// The bytes that it takes.
    pub(super) fn memory(&self) -> usize {
        let lists = self.edge_lists.iter().filter_map(OnceLock::get);
        size_of::<Self>() + lists.map(|it| it.memory()).sum::<usize>()
    }

    /// The length of a step.
    #[inline(always)]
    pub fn length(&self, dir: Dir) -> u32 {
        if dir.index() % 2 == 1 {
            self.diagonal
        } else {
            super::cost::STRAIGHT
        }
    }
}
