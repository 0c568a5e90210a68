//! Dijkstra's search and A* over whole blocks of 16x16 cells.
//!
//! Inside a block this is the fast sweeping method (Zhao, 2005), with a row in each vector. The blocks
//! wait in a best-first queue, as in the heap-cell method (Chacon and Vladimirsky, 2012). A block's
//! key is the least estimate among the cells that its neighbours have lowered. A visit relaxes the
//! block, and lowers the cells that its edges lead to, so a block may be visited more than once.
//!
//! Every distance is the cost of a real path. A distance is final once no key in the queue is below it.

mod flood;
mod kernel;
mod parents;
mod sheet;
mod space;
mod terms;
mod trace;
mod visit;
mod wavefront;

use fearless_simd::Level;

pub(super) use kernel::UNREACHED;
use kernel::Workspace;
pub(super) use parents::NO_PARENT;
use sheet::NO_DISTANCE;
pub(super) use sheet::Sheet;
pub(super) use space::{GridSpace, Guide, Pricing, Space, potential, symmetric_edges};
pub(super) use terms::TermBlocks;
pub(super) use trace::Tracer;
use visit::Visit;
use wavefront::Wavefront;

use crate::grid::{BlockCell, CellSet, Cost, Dirs};

/// One search over blocks, which can pause after any visit.
#[derive(Clone, Debug)]
pub(crate) struct Sweep {
    wavefront: Wavefront,
    /// The workspace is allocated on the first visit, so that a sweep that never runs uses no memory.
    workspace: Option<Box<Workspace>>,
    /// The instruction set.
    pub level: Level,
}

impl Default for Sweep {
    fn default() -> Self {
        Self {
            wavefront: Wavefront::default(),
            workspace: None,
            level: Level::new(),
        }
    }
}

impl Sweep {
    /// Forgets every distance. The low `grain` bits of every cost and seed are dropped from now on, so
    /// the distances are exact if those bits are zero.
    pub(super) fn reset(&mut self, space: &impl Space, grain: u32) {
        self.wavefront.reset(grain);
        self.grow(space);
    }

    /// Makes room for the blocks that a space has gained.
    pub(super) fn grow(&mut self, space: &impl Space) {
        self.wavefront.sheets.grow(space.block_count());
    }

    /// Makes room at once for a sweep that is expected to reach every block.
    pub fn reserve_all(&mut self) {
        self.wavefront.sheets.reserve_all();
    }

    /// Frees the memory that was reserved and not used.
    pub fn shrink_to_fit(&mut self) {
        self.wavefront.sheets.sheets.shrink_to_fit();
        self.workspace = None;
    }

    /// How many sheets it has memory for.
    pub fn most_sheets(&self) -> usize {
        self.wavefront.sheets.sheets.capacity()
    }

    #[inline(always)]
    pub fn grain(&self) -> u32 {
        self.wavefront.grain
    }

    /// The least distance that has been found for a cell.
    #[inline(always)]
    pub fn get(&self, at: BlockCell) -> Option<Cost> {
        let units = self.units(at);
        (units != NO_DISTANCE).then(|| units << self.grain())
    }

    #[inline(always)]
    fn units(&self, at: BlockCell) -> Cost {
        self.wavefront.sheets.get(at)
    }

    /// The distances of each block that has been reached, in the order in which the blocks were reached.
    pub(super) fn sheets(&self) -> &[Sheet] {
        &self.wavefront.sheets.sheets
    }

    pub(super) fn sheet(&self, block: u32) -> Option<&Sheet> {
        Some(&self.sheets()[self.wavefront.sheets.slot(block)?])
    }

    /// Lowers a cell to `distance`, and has the sweep go on from there.
    pub(super) fn seed(&mut self, at: BlockCell, distance: Cost, guide: &dyn Guide) {
        self.wavefront.floor = 0;
        self.wavefront.lower(at, distance >> self.grain(), guide);
    }

    /// Seeds the start of a forward sweep, which may be blocked and so have no even steps.
    pub(super) fn seed_start(&mut self, space: &impl Space, at: BlockCell, guide: &dyn Guide) {
        self.seed(at, 0, guide);
        if space.block(at.block).steps_of(at.index).is_empty() {
            space.edges(at, Dirs::NONE, false, |next, cost| {
                self.seed(next, cost, guide)
            });
        }
    }

    /// Makes a cell unreached again.
    pub fn forget(&mut self, at: BlockCell) {
        if let Some(slot) = self.wavefront.sheets.slot(at.block) {
            self.wavefront.sheets.sheets[slot].set(at.index, NO_DISTANCE);
        }
    }

    /// Queues the steps of some cells of a block to be relaxed again under this key, because they have changed.
    pub(super) fn revisit(&mut self, block: u32, cells: CellSet, key: Cost, guide: &dyn Guide) {
        self.wavefront.floor = 0;
        let slot = self.wavefront.slot_for(block, 0, guide);
        let dirty = &mut self.wavefront.sheets.sheets[slot].dirty;
        dirty.0 = std::array::from_fn(|word| dirty.0[word] | cells.0[word]);
        self.wavefront.queue(slot, key);
    }

    /// The least key in the queue. `None` once the sweep has ended.
    #[inline]
    pub fn next_key(&mut self) -> Option<Cost> {
        self.wavefront.peek().map(|(key, _)| key)
    }

    /// The sheet that [`advance`](Self::advance) visits next.
    #[inline]
    pub(super) fn next_sheet(&mut self) -> Option<&Sheet> {
        let (_, slot) = self.wavefront.peek()?;
        Some(&self.sheets()[slot])
    }

    /// Visits the block with the least key. Returns its number and the work done.
    #[inline]
    pub(super) fn advance(&mut self, space: &impl Space, guide: &dyn Guide) -> Option<(u32, u64)> {
        let (key, slot) = self.wavefront.peek()?;
        self.wavefront.floor = key;
        let known = self.sheets().len();
        let work = self.visit(space, guide, slot);
        // With no bounds, every block that is reached is visited, and is best fetched early.
        if !guide.has_bounds() {
            (self.sheets()[known..].iter()).for_each(|sheet| space.prefetch(sheet.block));
        }
        Some((self.sheets()[slot].block, work))
    }

    /// Relaxes one block to the end, whatever else is in the queue. Returns the work done.
    pub(super) fn settle_block(&mut self, space: &impl Space, block: u32) -> u64 {
        let mut work = 0;
        while let Some(slot) = self.wavefront.sheets.slot(block)
            && self.sheets()[slot].key != NO_DISTANCE
        {
            work += self.visit(space, &(), slot);
        }
        work
    }

    fn visit(&mut self, space: &impl Space, guide: &dyn Guide, slot: usize) -> u64 {
        self.wavefront.unqueue(slot);
        if let Some((_, next)) = self.wavefront.peek() {
            space.prefetch(self.sheets()[next].block);
            self.sheets()[next].prefetch();
        }
        let number = self.sheets()[slot].block;
        let visit = Visit {
            wavefront: &mut self.wavefront,
            space,
            guide,
            block: space.block(number),
            number,
            slot,
        };
        visit.run(self.level, self.workspace.get_or_insert_default())
    }
}
