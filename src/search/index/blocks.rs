//! Block A* (Yap, Burch, Holte and Schaeffer, 2011), with landmarks: an exact index that does not
//! care about costs, layouts or thin walls.
//!
//! Each block has a table of the cheapest ways between the cells of its rim, so a search crosses it
//! in one move. A block with no table is searched tile by tile. So an edit only drops the tables of
//! the blocks that it touches, and they are built again once those are quiet.

mod builder;
mod crossing;
mod heuristic;
mod search;
mod table;
mod trace;

pub(super) use search::BlockSearch;
pub(super) use trace::BlockTracer;

use std::collections::VecDeque;
use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashMap};
use slab::Slab;

use crate::grid::{CellChanges, Grid, Layout};
use crate::search::block_grid::{BlockGrid, SIDE};
use builder::{Builder, Built};
use table::BlockTable;

/// The work of building a table. Finding that a block needs none takes a tenth of that.
const WORK_PER_TABLE: u64 = 900;

/// For how many calls to [`Blocks::maintain`] a block must go unedited before it is built again. The
/// plugin makes four in a frame.
const REBUILD_DELAY: u32 = 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Block {
    /// It is in line to be built, and was last edited at this count of calls.
    Stale(u32),
    /// See [`Built`].
    Empty,
    Irregular,
    /// A key of [`Blocks::tables`].
    Table(u32),
}

/// A table, which all the blocks that are alike share.
#[derive(Clone, Debug)]
struct SharedTable {
    table: BlockTable,
    hash: u64,
    users: u32,
}

#[derive(Clone, Debug)]
pub(super) struct Blocks {
    grid: BlockGrid,
    blocks: Vec<Block>,
    tables: Slab<SharedTable>,
    by_hash: FxHashMap<u64, u32>,
    /// How many blocks the first build has done, and the stale ones among those.
    built: usize,
    stale: VecDeque<usize>,
    calls: u32,
    /// Work that has been done and not yet reported. A build cannot pause, so a small budget pays for
    /// it over several calls.
    owed: u64,
    builder: Builder,
}

impl Blocks {
    pub fn new(grid: &Grid) -> Self {
        let blocks = BlockGrid::new(grid.shape());
        Self {
            blocks: vec![Block::Stale(0); blocks.len()],
            grid: blocks,
            tables: Slab::new(),
            by_hash: FxHashMap::default(),
            built: 0,
            stale: VecDeque::new(),
            calls: 0,
            owed: 0,
            builder: Builder::default(),
        }
    }

    /// The most that it can take. The edges of a sheared layout cut through twice as many blocks.
    pub fn memory_needed(grid: &Grid) -> usize {
        if grid.shape().is_paged() {
            return BlockTable::MAX_MEMORY * BlockGrid::new(grid.shape()).len();
        }
        let [across, down] = [grid.width(), grid.height()].map(|side| side.div_ceil(SIDE as u32));
        let sheared = match grid.layout() {
            Layout::Square(_) => 0,
            _ => 2 * (across + down) + 1,
        };
        BlockTable::MAX_MEMORY * (across * down + sheared) as usize
    }

    pub fn memory(&self) -> usize {
        self.tables.iter().map(|(_, it)| it.table.memory()).sum()
    }

    /// Whether the first build has ended. Edits do not change that.
    pub fn is_ready(&self) -> bool {
        self.built == self.blocks.len()
    }

    #[inline(always)]
    fn table(&self, key: u32) -> &BlockTable {
        &self.tables[key as usize].table
    }

    /// Drops the tables of the blocks that an edit has changed.
    pub fn absorb(&mut self, grid: &Grid, changes: &CellChanges) {
        let changed = (changes.iter()).filter(|it| it.before != it.after || it.gained || it.lost);
        for change in changed {
            for (block, _) in self.grid.blocks_at(grid.shape().lattice(change.node)) {
                if self.grid.is_in_use(block) {
                    self.drop_table(block);
                }
            }
        }
    }

    /// Takes on the pages that the map has now.
    pub fn reshape(&mut self, grid: &Grid) {
        let (was_ready, moved) = (self.is_ready(), self.grid.reshape(grid.shape()));
        self.blocks.resize(self.grid.len(), Block::Irregular);
        if was_ready {
            self.built = self.blocks.len();
        }
        moved.into_iter().for_each(|block| self.drop_table(block));
    }

    fn drop_table(&mut self, block: usize) {
        match std::mem::replace(&mut self.blocks[block], Block::Stale(self.calls)) {
            Block::Stale(_) => return,
            Block::Table(key) => self.release(key),
            Block::Empty | Block::Irregular => {}
        }
        self.stale.push_back(block);
    }

    pub fn maintain(&mut self, grid: &Grid, budget: u64) -> u64 {
        self.calls = self.calls.wrapping_add(1);
        let is_patient = !super::is_unlimited(budget);
        while self.owed < budget && !self.is_ready() {
            self.build(grid, self.built);
            self.built += 1;
            if self.is_ready() {
                self.tables.shrink_to_fit();
            }
        }
        for _ in 0..self.stale.len() {
            let Some(block) = self.stale.pop_front_if(|_| self.owed < budget) else {
                break;
            };
            let is_recent = |edited: u32| self.calls.wrapping_sub(edited) < REBUILD_DELAY;
            if is_patient && matches!(self.blocks[block], Block::Stale(edited) if is_recent(edited))
            {
                self.owed += 1;
                self.stale.push_back(block);
            } else {
                self.build(grid, block);
            }
        }
        if self.is_ready() && self.stale.is_empty() {
            self.builder = Builder::default();
        }
        let work = self.owed.min(budget);
        self.owed -= work;
        work
    }

    fn build(&mut self, grid: &Grid, block: usize) {
        // A diagonal step between two pages may lie in a block that is on neither.
        let built = match self.grid.is_in_use(block) {
            true => self.builder.build(grid, self.grid.corner(block)),
            false => Built::Irregular,
        };
        let (work, built) = match built {
            Built::Empty => (WORK_PER_TABLE / 10, Block::Empty),
            Built::Irregular => (WORK_PER_TABLE / 10, Block::Irregular),
            Built::Table(table) => (WORK_PER_TABLE, Block::Table(self.share(*table))),
        };
        self.owed += work;
        if let Block::Table(old) = std::mem::replace(&mut self.blocks[block], built) {
            self.release(old);
        }
    }

    /// Stores a table, unless an equal one is there, and returns its key.
    fn share(&mut self, table: BlockTable) -> u32 {
        let hash = FxBuildHasher.hash_one(&table);
        if let Some(&key) = self.by_hash.get(&hash)
            && self.tables[key as usize].table == table
        {
            self.tables[key as usize].users += 1;
            return key;
        }
        let users = 1;
        let key = self.tables.insert(SharedTable { table, hash, users }) as u32;
        self.by_hash.insert(hash, key);
        key
    }

    fn release(&mut self, key: u32) {
        let shared = &mut self.tables[key as usize];
        shared.users -= 1;
        if shared.users == 0 {
            let hash = self.tables.remove(key as usize).hash;
            if self.by_hash.get(&hash) == Some(&key) {
                self.by_hash.remove(&hash);
            }
        }
    }
}
