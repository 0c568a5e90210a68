//! One search, over whichever index the map has.

use super::blocks::{BlockSearch, BlockTracer};
use super::long_moves::LongMoveSearch;
use super::{Index, IndexData, IndexedMap, IndexedQuery, Scratch};
use crate::grid::{Cost, Node, Pos};
use crate::search::Watch;
use crate::search::best_first::{Cheapest, Progress, Tracer};

/// A visit to a jump point or a junction takes about as long as this many plain ones.
const WORK_PER_LONG_MOVE: u64 = 3;

/// It can pause.
#[derive(Debug, Default)]
pub(crate) struct IndexedSearch {
    long_moves: LongMoveSearch,
    blocks: BlockSearch,
    block_tracer: BlockTracer,
    is_backwards: bool,
}

impl IndexedSearch {
    /// Starts a query that the index [`serves`](Index::serves). Returns false if it turns out not to.
    pub fn init(&mut self, map: IndexedMap, query: IndexedQuery, scratch: Scratch) -> bool {
        self.is_backwards = query.is_backwards;
        let IndexData::Blocks(blocks) = &map.index.data else {
            return self.long_moves.init(map, query, scratch);
        };
        self.blocks.init(map, blocks, query, scratch)
    }

    /// Searches, and takes the work from `budget`. Returns how the slice ended, and how many cells it
    /// visited.
    pub fn run(
        &mut self,
        map: IndexedMap,
        scratch: Scratch,
        budget: &mut u64,
        watch: &mut impl Watch,
    ) -> (Progress, u64) {
        let (progress, visited, work) = match &map.index.data {
            IndexData::Blocks(blocks) => self.blocks.run(map, blocks, scratch, *budget, watch),
            _ => {
                let allowed = budget.div_ceil(WORK_PER_LONG_MOVE);
                let (progress, visited) = self.long_moves.run(map, scratch, allowed, watch);
                (progress, visited, visited * WORK_PER_LONG_MOVE)
            }
        };
        *budget = budget.saturating_sub(work);
        (progress, visited)
    }

    /// The path that has been found to `end`, and its cost.
    pub fn path(
        &mut self,
        index: &Index,
        tracer: &Tracer<Cheapest>,
        end: Node,
    ) -> (Vec<Pos>, Cost) {
        let (grid, start) = (tracer.grid, tracer.filter.start);
        let (mut path, cost) = match &index.data {
            IndexData::Blocks(blocks) if self.is_backwards => {
                // That search paid for entering the start, and not the goal.
                let (path, cost) = (self.block_tracer).path(&self.blocks, blocks, tracer, start);
                let entry = |node| grid.cell(node).cost.units();
                (path, cost + entry(end) - entry(start))
            }
            IndexData::Blocks(blocks) => {
                (self.block_tracer).path(&self.blocks, blocks, tracer, end)
            }
            _ => self.long_moves.path(grid, index, tracer.distances),
        };
        if self.is_backwards {
            path.reverse();
        }
        (path, cost)
    }
}
