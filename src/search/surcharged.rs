//! A search over blocks whose tiles cost more than the map says, as when a crowd prices its congestion.
//!
//! [`Terms`](super::Terms) suit a few tiles, because a sweep relaxes their steps one at a time. Here the extra costs go into
//! copies of the blocks, so any number of tiles can have one and the vectors still relax them.

use std::cell::Cell;
use std::sync::OnceLock;

use super::index::BlockSearch;
use super::sweep::{GridSpace, Pricing, Space, TermBlocks};
use super::{Filter, Navigator};
use crate::grid::{Block, BlockCell, Cost, Dir, Dirs, Grid, Node, Revision, TileCost};

/// The work of copying a block, and of asking for the surcharge of each of its cells. A wide footprint multiplies it.
const WORK_TO_COPY_BLOCK: u64 = 40;
/// Empty slots for so many blocks are made in one unit of work.
const SLOTS_PER_UNIT: u64 = 64;

/// The copies of one grid's blocks. They hold until the grid or the surcharges change.
#[derive(Debug, Default)]
pub(crate) struct SurchargedBlocks {
    revision: Option<Revision>,
    blocks: Vec<OnceLock<Box<Block>>>,
}

impl SurchargedBlocks {
    /// Drops the copies if the grid has been edited. Returns the work done.
    fn refresh(&mut self, grid: &Grid) -> u64 {
        if self.revision.replace(grid.revision()) != Some(grid.revision()) {
            self.blocks.clear();
        }
        let added = grid.block_count() - self.blocks.len();
        self.blocks.resize_with(grid.block_count(), OnceLock::new);
        added as u64 / SLOTS_PER_UNIT
    }
}

/// The memory of such searches.
#[derive(Debug, Default)]
pub(crate) struct SurchargedSearch {
    search: BlockSearch,
    terms: TermBlocks,
}

/// What one search is for.
pub(crate) struct SurchargedQuery<'a, F> {
    pub ends: [Node; 2],
    pub filter: &'a Filter,
    /// What a tile costs beyond its own cost, in whole steps over plain ground.
    pub surcharge: F,
    /// The way must cost less than this.
    pub to_beat: Cost,
    /// The search gives up after this much work.
    pub work: u64,
}

impl SurchargedSearch {
    /// The cells after the start on a cheapest way, if one is found, and the work done. The way takes no link.
    pub fn solve(
        &mut self,
        map: &Navigator,
        shared: &mut SurchargedBlocks,
        query: SurchargedQuery<impl Fn(Node) -> u8>,
    ) -> (Option<Vec<Node>>, u64) {
        let (grid, mut own) = (map.grid(), SurchargedBlocks::default());
        let copies = if query.filter.has_terms() {
            &mut own
        } else {
            shared
        };
        let setup = copies.refresh(grid) + query.filter.marked().len() as u64;
        self.terms.reset(grid, query.filter);
        let space = Surcharged {
            plain: GridSpace::new(grid, Pricing::Forward).with_terms(query.filter, &self.terms),
            surcharge: query.surcharge,
            blocks: &copies.blocks,
            copied: Cell::new(0),
        };
        let grain = grid.grain(query.filter.extra_bits() | TileCost::ONE.units());
        let tiles_covered = grid.footprint().offsets(grid.layout()).count() as u64;
        let copying = || WORK_TO_COPY_BLOCK * tiles_covered * space.copied.get();
        let may_go_on = |work| work + copying() < query.work;
        let (tiles, work) = self.search.solve_in(
            map.indexed(),
            (&space, grain),
            query.ends,
            (query.to_beat, may_go_on),
        );
        let way = tiles.map(|it| {
            it[1..]
                .iter()
                .map(|&tile| grid.shape().node_inside(tile))
                .collect()
        });
        (way, setup + work + copying())
    }
}

struct Surcharged<'a, F> {
    plain: GridSpace<'a>,
    surcharge: F,
    blocks: &'a [OnceLock<Box<Block>>],
    copied: Cell<u64>,
}

impl<F: Fn(Node) -> u8> Space for Surcharged<'_, F> {
    fn pricing(&self) -> Pricing {
        Pricing::Forward
    }

    fn block_count(&self) -> usize {
        self.blocks.len()
    }

    fn block(&self, number: u32) -> &Block {
        self.blocks[number as usize].get_or_init(|| {
            self.copied.set(self.copied.get() + 1);
            Box::new(
                self.plain
                    .block(number)
                    .surcharged(self.plain.grid, &self.surcharge),
            )
        })
    }

    fn edges(
        &self,
        at: BlockCell,
        even: Dirs,
        is_tracing: bool,
        mut emit: impl FnMut(BlockCell, Cost),
    ) {
        let grid = self.plain.grid;
        self.plain.edges(at, even, is_tracing, |other, cost| {
            let ends = if is_tracing { [other, at] } else { [at, other] };
            let [from, to] = ends.map(|it| grid.nodes_of_block(it.block)(it.index));
            if grid.edge(from, to).is_some_and(|edge| edge.dir.is_some()) {
                emit(
                    other,
                    cost + Cost::from((self.surcharge)(to)) * TileCost::ONE.units(),
                );
            }
        });
    }

    fn across_lost_step(&self, at: BlockCell, dir: Dir) -> Option<BlockCell> {
        self.plain.across_lost_step(at, dir)
    }
}
