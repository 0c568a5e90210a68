//! A grid together with the indexes that speed up searches on it.

use glam::IVec2;

use super::atlas::LoneMap;
use super::index::{Audition, Census, Index, IndexedMap, is_unlimited};
use super::landmarks::{Bounds, Coverage, Landmarks};
use crate::grid::{
    Cell, CellChanges, Cost, Edit, Grid, GridError, Node, Pos, Regions, Revision, Shape, TileData,
    WalkData,
};

/// After this many calls to `maintain` with no edit, a map counts as quiet.
pub(crate) const QUIET_CALLS: u32 = 60;

/// In a maze that is still being edited: the most work that one call spends on the regions, and the most that it spends on the
/// landmarks. One edit in a maze can change half of either, and searches over its corridors are quick without them.
const BUSY_MAZE_WORK: u64 = 1000;

/// A grid together with its connected regions and its search indexes, which are kept consistent with it as you edit it.
///
/// The indexes only make searches faster. An exact search finds a path of the same cost whether or not
/// [`maintain`](Self::maintain) has finished building and repairing them.
#[derive(Clone, Debug)]
pub struct Navigator {
    grid: Grid,
    regions: Regions,
    landmarks: Landmarks,
    index: Index,
    audition: Audition,
    /// Whether the landmarks have been complete since they were last begun from nothing.
    has_built_landmarks: bool,
    memory_cap: usize,
    revision: Revision,
    calls_since_edit: u32,
}

impl Navigator {
    /// The default limit on the memory of the search indexes: 256 MiB.
    pub const DEFAULT_MEMORY_CAP: usize = 256 << 20;

    /// Finds the grid's connected regions. The other indexes are built when you call [`maintain`](Self::maintain) or
    /// [`prepare`](Self::prepare).
    pub fn new(grid: Grid) -> Self {
        Self::with_memory_cap(grid, Self::DEFAULT_MEMORY_CAP)
    }

    /// Like [`new`](Self::new), but builds only the indexes that fit in `bytes`. Jump points use 8 bytes per tile, and
    /// corridors up to 25. The remaining memory goes to at most 16 landmarks. Each landmark uses 4 bytes per tile on a map with
    /// jump points or corridors, and 1 byte on other large maps. The blocks that searches and fields sweep use 7 bytes per
    /// tile, but count as part of the grid.
    pub fn with_memory_cap(grid: Grid, bytes: usize) -> Self {
        let mut census = Census::default();
        census.add(&grid, 0..grid.shape().len() as Node);
        Self::from_parts(Regions::new(&grid), census, grid, bytes)
    }

    pub(super) fn from_parts(regions: Regions, census: Census, grid: Grid, bytes: usize) -> Self {
        let (index, landmarks) = indexes(&grid, census, bytes);
        Self {
            regions,
            landmarks,
            index,
            audition: Audition::default(),
            has_built_landmarks: false,
            memory_cap: bytes,
            revision: Revision::next(),
            calls_since_edit: QUIET_CALLS,
            grid,
        }
    }

    /// The map.
    #[inline]
    pub fn grid(&self) -> &Grid {
        &self.grid
    }

    /// Applies one edit. Any part of the indexes that the edit invalidates is not used until it has been repaired.
    ///
    /// # Errors
    /// As [`Grid::apply`].
    pub fn apply(&mut self, edit: Edit) -> Result<(), GridError> {
        self.apply_tracked(edit).map(drop)
    }

    /// Applies all of the edits or, if any is invalid, none of them.
    ///
    /// # Errors
    /// As [`Grid::apply_all`].
    pub fn apply_all(&mut self, edits: &[Edit]) -> Result<(), GridError> {
        self.grid.check_all(edits)?;
        edits.iter().try_for_each(|&edit| self.apply(edit))
    }

    /// Applies one edit. Also returns whether the edit may have connected two open tiles that were disconnected.
    pub(crate) fn apply_tracked(&mut self, edit: Edit) -> Result<(CellChanges, bool), GridError> {
        let is_unsure = !self.regions.is_settled() || self.grid.has_one_way_steps();
        let change = self.grid.apply_tracked(edit)?;
        let has_joined = !change.is_empty() && self.absorb(&change);
        Ok((change, has_joined || is_unsure))
    }

    /// Frees the memory of the search indexes. They are then rebuilt as if the map were new.
    pub(crate) fn drop_indexes(&mut self) {
        (self.index, self.landmarks) = indexes(&self.grid, self.index.census(), self.memory_cap);
        self.audition = Audition::default();
        self.has_built_landmarks = false;
        self.calls_since_edit = QUIET_CALLS;
        self.revision = Revision::next();
    }

    /// As [`Grid::reshape`].
    pub(crate) fn reshape(
        &mut self,
        shape: Shape,
        tiles: &[Pos],
        data: impl FnMut(Pos) -> TileData,
    ) -> CellChanges {
        let changes = self.grid.reshape(shape, tiles, data);
        self.landmarks.reshape(&self.grid, &changes);
        let for_landmarks = self.landmarks.memory_needed();
        (self.index).set_memory_cap(self.memory_cap.saturating_sub(for_landmarks));
        self.absorb(&changes);
        if for_landmarks > self.memory_cap {
            // The indexes have outgrown the memory cap, so they start over with room to grow.
            (self.index, self.landmarks) =
                indexes(&self.grid, self.index.census(), self.memory_cap / 4 * 3);
        }
        changes
    }

    /// As [`Grid::set_cheap_landing`].
    pub(crate) fn set_cheap_landing(&mut self, node: Node, is_one: bool) {
        if self.grid.is_cheap_landing(node) != is_one {
            let changes = self.grid.set_cheap_landing(node, is_one);
            self.absorb(&changes);
        }
    }

    pub(crate) fn set_walk_data(&mut self, node: Node, data: WalkData) {
        self.grid.set_walk_data(node, data);
    }

    pub(crate) fn move_origin(&mut self, origin: IVec2) {
        self.grid.move_origin(origin);
    }

    /// Returns whether the changes have joined any regions.
    fn absorb(&mut self, changes: &CellChanges) -> bool {
        let has_joined = self.regions.absorb(&self.grid, changes);
        self.landmarks.absorb(&self.grid, changes);
        self.index.absorb(&self.grid, changes);
        self.follow_index();
        self.calls_since_edit = 0;
        has_joined
    }

    /// Starts the landmarks over if the map now has an index that reads them at other cells.
    fn follow_index(&mut self) {
        if self.index.coverage() != self.landmarks.coverage() {
            self.landmarks = landmarks_beside(&mut self.index, &self.grid, self.memory_cap);
            self.has_built_landmarks = false;
        }
        self.revision = Revision::next();
    }

    /// Builds and repairs the indexes for about `budget` units of work. A unit is about the time of visiting one tile. Returns
    /// the work done, which is zero once nothing is left to do.
    pub fn maintain(&mut self, budget: u64) -> u64 {
        self.maintain_with(budget, budget)
    }

    /// As [`maintain`](Self::maintain), for the regions alone.
    pub(crate) fn maintain_regions(&mut self, budget: u64) -> u64 {
        self.regions.maintain(&self.grid, budget)
    }

    /// As [`maintain`](Self::maintain), for all but the regions.
    pub(crate) fn maintain_search_indexes(&mut self, budget: u64) -> u64 {
        self.maintain_with(budget, 0)
    }

    fn maintain_with(&mut self, budget: u64, for_regions: u64) -> u64 {
        let (ready, shift) = (self.landmarks.ready(), self.landmarks.shift());
        self.calls_since_edit = self.calls_since_edit.saturating_add(1);
        let is_quiet = self.calls_since_edit > QUIET_CALLS || is_unlimited(budget);
        let cap = match self.index.has_corridors() && !is_quiet {
            true => BUSY_MAZE_WORK / 2,
            false => u64::MAX,
        };
        // In the first round the index and the regions each take half of what is left at most, so
        // that neither starves what follows. The second round hands out the rest.
        let mut work = 0;
        for share in [2, 1] {
            let left = |work| budget.saturating_sub(work);
            work += (self.index).maintain(&self.grid, left(work).div_ceil(share));
            work += (self.regions).maintain(
                &self.grid,
                left(work).div_ceil(share).min(cap).min(for_regions),
            );
            work += (self.landmarks).maintain(
                &LoneMap(&self.grid, &self.regions),
                left(work).min(cap),
                is_quiet,
            );
        }
        if self.landmarks.take_retired() & ready != 0 || self.landmarks.shift() != shift {
            // A paused search may be reading a lane that is being rewritten, or keep bounds in the old units.
            self.revision = Revision::next();
        }
        if self.landmarks.is_complete() {
            work += self.finish_building(budget.saturating_sub(work), for_regions);
        }
        work
    }

    /// Lets jump points compete with blocks, now that both have landmarks. Returns the work done.
    fn finish_building(&mut self, budget: u64, for_regions: u64) -> u64 {
        let mut work = 0;
        if self.index.awaits_audition() {
            let mut audition = std::mem::take(&mut self.audition);
            let verdict;
            (work, verdict) = audition.run(self.indexed(), &self.regions, budget);
            let Some(have_jump_points_won) = verdict else {
                self.audition = audition;
                return work;
            };
            self.index.note_audition(&self.grid, have_jump_points_won);
            if !have_jump_points_won {
                self.follow_index();
                return work + self.maintain_with(budget - work, for_regions);
            }
        }
        let is_built = self.index.ready().is_some() || self.index.memory_needed(&self.grid) == 0;
        if is_built
            && !std::mem::replace(&mut self.has_built_landmarks, true)
            && self.index.coverage() == Coverage::Cells
        {
            // Most searches on such a map never read a block.
            self.grid.drop_all_blocks();
        }
        work
    }

    /// Builds and repairs the indexes completely, however long that takes.
    pub fn prepare(&mut self) {
        self.maintain(u64::MAX);
    }

    /// A number that identifies the connected region of an open tile.
    ///
    /// No path joins tiles with different numbers. Tiles with the same number are connected, provided that
    /// [`regions_settled`](Self::regions_settled) is true.
    #[doc(alias("connected_component", "island"))]
    pub fn region(&self, pos: Pos) -> Option<u32> {
        self.regions.of(self.grid.shape().node(pos)?)
    }

    /// As [`region`](Self::region), for a cell.
    #[inline]
    pub(crate) fn region_of(&self, node: Node) -> Option<u32> {
        self.regions.of(node)
    }

    /// False while a recent edit may have split a region that still has one number.
    pub fn regions_settled(&self) -> bool {
        self.regions.is_settled()
    }

    /// Whether a path leads from one tile to another, if the regions can tell with no search.
    ///
    /// The regions can always rule a path out. They can guarantee a path only once they are settled, and only on a map with no
    /// one-way steps.
    pub fn look_up_reach(&self, from: Pos, to: Pos) -> Option<bool> {
        let ends = self.grid.shape().node(from).zip(self.grid.shape().node(to));
        let possible = ends.is_some_and(|(from, to)| self.may_reach(from, to));
        (!possible || self.has_certain_regions()).then_some(possible)
    }

    /// Whether a path is sure to lead from every cell of a region to every other cell of it.
    pub(crate) fn has_certain_regions(&self) -> bool {
        self.regions_settled() && !self.grid.has_one_way_steps()
    }

    /// How many landmarks a search would use now.
    #[doc(alias = "alt")]
    pub fn landmarks_ready(&self) -> u32 {
        self.landmarks.ready().count_ones()
    }

    /// `"jump points"`, `"corridors"` or `"blocks"`, if the map suits one of those indexes and it is ready.
    #[doc(alias("jps", "index_ready"))]
    pub fn express_ready(&self) -> Option<&'static str> {
        self.index.ready()
    }

    /// The part of the memory cap, in bytes, that the navigator's own indexes do not need.
    pub(crate) fn spare_memory(&self) -> usize {
        (self.memory_cap)
            .saturating_sub(self.landmarks.memory_needed() + self.index.memory_needed(&self.grid))
    }

    /// The bytes that the grid and its indexes take.
    pub fn memory(&self) -> usize {
        size_of::<Cell>() * self.grid.shape().len()
            + self.grid.block_memory()
            + self.regions.memory()
            + self.landmarks.memory()
            + self.index.memory()
    }

    /// The approximate work of a long search, for each step of the straight line to its goal.
    pub(crate) fn work_per_step(&self) -> u64 {
        match self.index.ready() {
            Some(_) if self.index.coverage() == Coverage::Rims && self.landmarks.ready() != 0 => 4,
            Some(_) if self.index.coverage() == Coverage::Cells => 1,
            _ => 16,
        }
    }

    /// The approximate work for a field to cover this many tiles. SIMD gains little in a maze.
    pub(crate) fn work_for_field(&self, tiles: u64) -> u64 {
        tiles / if self.index.has_corridors() { 4 } else { 16 }
    }

    /// A token that changes whenever a search under way must start over.
    pub(crate) fn revision(&self) -> Revision {
        self.revision
    }

    pub(crate) fn regions(&self) -> &Regions {
        &self.regions
    }

    pub(super) fn atlas(&self) -> LoneMap<'_> {
        LoneMap(&self.grid, &self.regions)
    }

    /// Whether the map has jump points or corridors, which are far quicker than a sweep over blocks.
    pub(crate) fn has_long_moves(&self) -> bool {
        self.index.ready().is_some() && self.index.coverage() == Coverage::Cells
    }

    pub(super) fn index(&self) -> &Index {
        &self.index
    }

    pub(super) fn indexed(&self) -> IndexedMap<'_> {
        IndexedMap {
            grid: &self.grid,
            index: &self.index,
            landmarks: &self.landmarks,
        }
    }

    pub(super) fn landmarks(&self) -> &Landmarks {
        &self.landmarks
    }

    /// The bounds that the ready landmarks give.
    #[inline]
    pub(super) fn bounds(&self) -> Bounds<'_> {
        self.landmarks.bounds(&self.grid, self.landmarks.ready())
    }

    /// The least that a path from one cell to another can cost, as far as the indexes can tell with
    /// no search. `None` if there is no path.
    pub(crate) fn lower_bound(&self, from: Node, to: Node) -> Option<Cost> {
        let (grid, shape) = (&self.grid, self.grid.shape());
        let straight = grid.straight_line_cost(shape.pos(from), shape.pos(to));
        match self.may_reach(from, to) {
            true if grid.cell(from).is_open() => {
                Some(straight.max(self.bounds().bound_to(to)(from)))
            }
            true => Some(straight),
            false => (from == to).then_some(0),
        }
    }

    /// As [`lower_bound`](Self::lower_bound), for many open cells that are joined to one goal.
    #[inline]
    pub(crate) fn bound_to(&self, to: Node) -> impl Fn(Node) -> Cost {
        let (grid, goal) = (&self.grid, self.grid.shape().pos(to));
        let by_landmarks = self.bounds().bound_to(to);
        move |from| (grid.straight_line_cost(grid.shape().pos(from), goal)).max(by_landmarks(from))
    }

    /// Whether the regions allow a path. A blocked start counts as in the regions beside it.
    pub(crate) fn may_reach(&self, start: Node, goal: Node) -> bool {
        match (self.regions.of(start), self.regions.of(goal)) {
            (_, None) => false,
            (Some(from), Some(to)) => from == to,
            (None, to) => {
                let mut ways_out = self.grid.adjacent(start);
                ways_out.any(|next| self.regions.of(next) == to)
            }
        }
    }
}

/// The indexes that fit in `bytes`, still to be built.
fn indexes(grid: &Grid, census: Census, bytes: usize) -> (Index, Landmarks) {
    let mut index = Index::new(grid, census, bytes);
    let landmarks = landmarks_beside(&mut index, grid, bytes);
    (index, landmarks)
}

/// As many landmarks as fit in `bytes` together with the index. The index is then limited to the memory that the landmarks
/// leave.
fn landmarks_beside(index: &mut Index, grid: &Grid, bytes: usize) -> Landmarks {
    let left = bytes.saturating_sub(index.memory_needed(grid));
    let landmarks = Landmarks::new(grid, index.coverage(), left);
    index.set_memory_cap(bytes - landmarks.memory_needed());
    landmarks
}
