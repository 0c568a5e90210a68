//! The space that a sweep runs over, and the heuristic that guides it.
//!
//! A sweep knows blocks only by their numbers, and reads them through a [`Space`].

use super::terms::TermBlocks;
use crate::grid::{
    Block, BlockCell, Cell, Cost, Dir, Dirs, Edge, EdgeList, Grid, Node, Row, Rows, TileCost,
};
use crate::search::Filter;

/// Which way a sweep follows the edges, and so what a step adds to a distance.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Pricing {
    /// Distances from the seeds.
    #[default]
    Forward,
    /// Distances to the seeds.
    Backward,
    /// The distances that landmarks use, which are the same both ways. Half of the entered tile's cost
    /// (its [`potential`]) is paid on leaving it instead, and a step costs what its cheaper direction
    /// then does. Tolls and terms are left out.
    Symmetric,
}

impl Pricing {
    /// What an even step adds as a sweep goes from one cell to the next, less its low `grain` bits.
    #[inline(always)]
    pub fn step(self, from: TileCost, to: TileCost, length: u32, grain: u32) -> Cost {
        match self {
            Self::Forward => to.over(length) >> grain,
            Self::Backward => from.over(length) >> grain,
            Self::Symmetric => {
                let half = |cost: TileCost| cost.units() >> grain >> 1;
                let cheaper = from.min(to);
                half(from) + half(to) + ((cheaper.over(length) - cheaper.units()) >> grain)
            }
        }
    }
}

/// Half a cell's cost, which makes step costs symmetric. It is zero at the ends of a link, which
/// may cost less than either tile.
#[inline(always)]
pub(crate) fn potential(cell: Cell) -> Cost {
    Cost::from(!cell.is_linked()) * (cell.cost.units() / 2)
}

/// The blocks that a sweep runs over, and the edges that their masks leave out.
pub(crate) trait Space {
    fn pricing(&self) -> Pricing;

    /// Every block has a number below this.
    fn block_count(&self) -> usize;

    fn block(&self, number: u32) -> &Block;

    /// Hints that a block will soon be read.
    fn prefetch(&self, _number: u32) {}

    /// Calls `emit` with the far end and the cost of each edge by which a sweep leaves a cell or, with `is_tracing`, enters it.
    /// The steps in the directions `even` may be left out.
    fn edges(&self, at: BlockCell, even: Dirs, is_tracing: bool, emit: impl FnMut(BlockCell, Cost));

    /// Lists the [`edges`](Self::edges) by which a sweep leaves the uneven cells of a block.
    fn list_edges(&self, number: u32) -> EdgeList {
        list_edges(self, number)
    }

    /// The same list, cached in the block with this number. Building it is not counted as work, since another sweep may already
    /// have built it.
    #[inline(always)]
    fn edge_list<'a>(&self, block: &'a Block, number: u32) -> &'a EdgeList {
        block.edge_lists[self.pricing() as usize].get_or_init(|| Box::new(self.list_edges(number)))
    }

    /// The neighbouring tile in a direction, if the map has no step by which a sweep could come from that tile. An edit may
    /// have removed the step after the sweep took it.
    fn across_lost_step(&self, at: BlockCell, dir: Dir) -> Option<BlockCell>;
}

fn list_edges(space: &(impl Space + ?Sized), number: u32) -> EdgeList {
    let block = space.block(number);
    EdgeList::new(number, block.uneven, |index, edges| {
        space.edges(
            BlockCell {
                block: number,
                index,
            },
            block.steps_of(index),
            false,
            |to, cost| edges.push((to, cost)),
        );
    })
}

/// Lower bounds on the cost that is left, which make a sweep an A* search. They need not be consistent.
pub(crate) trait Guide {
    /// Whether any bound can be above zero.
    fn has_bounds(&self) -> bool {
        false
    }

    /// The bound at one cell.
    fn bound(&self, _at: BlockCell) -> Cost {
        0
    }

    /// The bounds along a side of a block, whose cells have these `costs`, and how many low bits have
    /// been dropped from them. Each is below 2^31. `None` stands for zeros.
    fn bounds(&self, _block: u32, _side: usize, _costs: &Row) -> Option<(Row, u32)> {
        None
    }

    /// Hints that the bounds beyond a block's sides will soon be wanted.
    fn prefetch(&self, _block: &Block, _number: u32) {}

    /// Fills in the distances that a block has before the sweep comes to it, and returns whether
    /// there are any. They are in units of the grain.
    fn load(&self, _block: u32, _distances: &mut Rows) -> bool {
        false
    }
}

/// No bounds: Dijkstra's search.
impl Guide for () {}

impl<T: Guide> Guide for Option<T> {
    fn has_bounds(&self) -> bool {
        self.as_ref().is_some_and(T::has_bounds)
    }

    fn bound(&self, at: BlockCell) -> Cost {
        self.as_ref().map_or(0, |it| it.bound(at))
    }

    fn bounds(&self, block: u32, side: usize, costs: &Row) -> Option<(Row, u32)> {
        self.as_ref()?.bounds(block, side, costs)
    }

    fn prefetch(&self, block: &Block, number: u32) {
        if let Some(guide) = self {
            guide.prefetch(block, number);
        }
    }

    fn load(&self, block: u32, distances: &mut Rows) -> bool {
        self.as_ref().is_some_and(|it| it.load(block, distances))
    }
}

/// One grid, with or without a query's terms.
#[derive(Clone, Copy)]
pub(crate) struct GridSpace<'a> {
    pub grid: &'a Grid,
    pub pricing: Pricing,
    terms: Option<(&'a Filter, &'a TermBlocks)>,
}

impl<'a> GridSpace<'a> {
    pub fn new(grid: &'a Grid, pricing: Pricing) -> Self {
        let terms = None;
        Self {
            grid,
            pricing,
            terms,
        }
    }

    /// `blocks` must have been reset for this filter since the grid last changed.
    pub fn with_terms(mut self, filter: &'a Filter, blocks: &'a TermBlocks) -> Self {
        self.terms = filter.has_terms().then_some((filter, blocks));
        self
    }

    #[inline(always)]
    fn price(&self, edge: Edge) -> Option<Cost> {
        (self.terms).map_or(Some(edge.cost), |(filter, _)| filter.price(self.grid, edge))
    }
}

impl Space for GridSpace<'_> {
    #[inline(always)]
    fn pricing(&self) -> Pricing {
        self.pricing
    }

    #[inline(always)]
    fn block_count(&self) -> usize {
        self.grid.block_count()
    }

    #[inline(always)]
    fn block(&self, number: u32) -> &Block {
        let changed = self
            .terms
            .and_then(|(filter, blocks)| blocks.get(self.grid, filter, number));
        changed.unwrap_or_else(|| self.grid.block(number))
    }

    #[inline(always)]
    fn prefetch(&self, number: u32) {
        self.grid.prefetch_block(number);
    }

    fn edges(
        &self,
        at: BlockCell,
        even: Dirs,
        is_tracing: bool,
        mut emit: impl FnMut(BlockCell, Cost),
    ) {
        let (grid, node) = (self.grid, self.grid.nodes_of_block(at.block)(at.index));
        let mut emit = |other: Node, cost: Option<Cost>| {
            if let Some(cost) = cost {
                emit(grid.block_cell(other), cost);
            }
        };
        if self.pricing == Pricing::Symmetric {
            return symmetric_edges(grid, node, even, |other, cost| emit(other, Some(cost)));
        }
        if (self.pricing == Pricing::Forward) != is_tracing {
            let edges = grid.edges_from(node);
            for edge in edges.filter(|edge| edge.dir.is_none_or(|dir| !even.contains(dir))) {
                emit(edge.to, self.price(edge));
            }
            return;
        }
        for edge in grid.edges_to(node) {
            let is_even = (edge.dir).is_some_and(|dir| even.contains(grid.layout().opposite(dir)));
            // Only the start of a forward sweep can be a blocked cell.
            if !is_even && (is_tracing || grid.cell(edge.from).is_open()) {
                emit(edge.from, self.price(edge));
            }
        }
    }

    /// If the terms do not affect a block, its list is shared with other queries.
    fn list_edges(&self, number: u32) -> EdgeList {
        let terms = self
            .terms
            .filter(|(filter, blocks)| blocks.get(self.grid, filter, number).is_some());
        list_edges(&Self { terms, ..*self }, number)
    }

    fn across_lost_step(&self, at: BlockCell, dir: Dir) -> Option<BlockCell> {
        let (grid, node) = (self.grid, self.grid.nodes_of_block(at.block)(at.index));
        let next = grid.next(node, dir);
        let edge = match self.pricing {
            Pricing::Forward => grid.edge(next, node),
            _ => grid.edge(node, next),
        };
        (edge.is_none() && grid.cell(next).is_inside()).then(|| grid.block_cell(next))
    }
}

/// Gives `emit` each open cell that is adjacent to `node`, but for those in the directions `skipped`,
/// and the [symmetric](Pricing::Symmetric) cost of the edge between them.
#[inline]
pub(crate) fn symmetric_edges(
    grid: &Grid,
    node: Node,
    skipped: Dirs,
    mut emit: impl FnMut(Node, Cost),
) {
    let cell = grid.cell(node);
    for dir in (cell.exits | cell.entries) - skipped {
        let (next, length) = (grid.next(node, dir), grid.shape().length(dir));
        let other = grid.cell(next);
        if other.is_open() {
            let onto = |from, to: Cell| to.cost.over(length) - potential(to) + potential(from);
            emit(next, onto(cell, other).min(onto(other, cell)));
        }
    }
    if cell.is_linked() {
        for (next, cost) in grid.links_at(node) {
            if grid.cell(next).is_open() {
                emit(next, cost.units());
            }
        }
    }
}
