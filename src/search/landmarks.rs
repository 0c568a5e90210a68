//! Landmarks for the ALT heuristic (A*, landmarks and the triangle inequality) of Goldberg and
//! Harrelson (2005): distances from a few remote tiles, which bound every other distance from
//! below.
//!
//! A *lane* is one column of the landmark table, and one lane of the SIMD vector that the heuristic
//! reads. It holds each cell's distance from one landmark of its own region. Sets of lanes are bit
//! masks.
//!
//! Paying for the entered tile makes a step cost more one way than the other, and a table of such
//! distances bounds only one direction. So each step is priced here as if half the cost of the tile
//! entered (its [`potential`]) were paid on leaving it instead, and as the cheaper of its two
//! directions. For straight steps the two are then equal, and nothing is lost. Tolls are left out.
//!
//! A lane is *valid* while its values at the two ends of every step differ by no more than that
//! price. Then the difference between any two tiles is a lower bound, whether or not the values are
//! true distances. Walls and dearer tiles keep a lane valid. Openings and cheaper tiles invalidate
//! it until it has been repaired, and meanwhile searches do without it.

mod propagation;
mod rims;
mod selection;
mod table;

use propagation::{Propagation, RaiseLimits, Stop};
use rims::Rims;
use selection::Selection;
use table::Table;

use crate::grid::{Cell, CellChanges, Cost, Grid, Node, Regions};
use crate::search::block_grid::RimValues;

/// The most landmarks a region has. Their distances to one cell fill one cache line.
pub(crate) const LANES: usize = 16;

/// One lane is rebuilt each time one tile in this many has been edited, since edits leave the
/// bounds ever weaker.
const TILES_PER_REFRESH: usize = 1024;

/// While edits keep coming, a refresh waits for this many times as many. Most of those are doors and
/// carts, which leave nothing behind.
const PATIENCE: usize = 8;

/// The most that counts as a slight raise, and that such raises may add up to at a landmark. It is in
/// steps over the map's cheapest tile.
const SLIGHT_RAISE: Cost = 16;

/// Loading or unloading this many tiles counts as one edit.
const LOADS_PER_EDIT: usize = 16;

/// Half a cell's cost, which makes step costs symmetric. It is zero at the ends of a link, which
/// may cost less than either tile.
#[inline(always)]
pub(crate) fn potential(cell: Cell) -> Cost {
    Cost::from(!cell.is_linked()) * (cell.cost.units() / 2)
}

/// Where the building of a lane stands.
#[derive(Clone, Debug)]
enum LaneBuild {
    Selecting(Selection),
    Propagating(Box<Propagation>),
}

#[derive(Clone, Debug)]
pub(crate) struct Landmarks {
    table: Table,
    /// A bit for each lane that has been filled.
    built: u32,
    /// A bit for each lane that has been given up since [`take_retired`](Self::take_retired).
    retired: u32,
    /// For each lane, the cells at which it may be invalid.
    seeds: [Vec<Node>; LANES],
    /// A bit for each lane that has not been repaired since an edit joined two regions.
    joined: u32,
    /// For each lane, the landmarks that repairs have raised.
    raised: [Vec<Node>; LANES],
    /// The lane that is being built.
    build: Option<(usize, LaneBuild)>,
    /// Repairs have a propagation of their own, so they need not wait for a lane to be built.
    repair: Propagation,
    repairing: Option<usize>,
    /// Whether that repair is putting raised landmarks back, and so must only lower.
    is_restoring: bool,
    /// How many edits no refresh has yet made up for.
    edits: usize,
    /// The lane that the next refresh rebuilds.
    oldest: usize,
}

impl Landmarks {
    pub fn new(grid: &Grid, memory_cap: usize) -> Self {
        Self {
            table: Table::new(grid, memory_cap),
            built: 0,
            retired: 0,
            seeds: Default::default(),
            joined: 0,
            raised: Default::default(),
            build: None,
            repair: Propagation::default(),
            repairing: None,
            is_restoring: false,
            edits: 0,
            oldest: 0,
        }
    }

    /// A bit for each lane that is valid.
    pub fn ready(&self) -> u32 {
        let invalid = |&lane: &usize| !self.seeds[lane].is_empty() || self.repairing == Some(lane);
        (0..LANES)
            .filter(invalid)
            .fold(self.built, |ready, lane| ready & !(1 << lane))
    }

    /// [`LANES`] values for a cell. Only those of ready lanes mean anything.
    #[inline(always)]
    pub fn row(&self, node: Node) -> &[u32] {
        self.table.row(node)
    }

    /// By lane: the values on a block's rim. The rims must be [kept](Self::keep_rims).
    #[inline(always)]
    pub(super) fn rim(&self, block: usize) -> &[RimValues; LANES] {
        (self.table.rims.as_ref()).map_or(&rims::UNWRITTEN, |rims| rims.of(block))
    }

    /// Starts or stops keeping the values on the rims of blocks. They start out empty, so every lane
    /// is then built again.
    pub fn keep_rims(&mut self, grid: &Grid, is_wanted: bool) {
        if is_wanted != self.table.rims.is_some() {
            self.table.rims = is_wanted.then(|| Rims::new(grid.shape()));
            (0..LANES)
                .filter(|_| is_wanted)
                .for_each(|lane| self.retire(lane));
        }
    }

    pub fn memory_for_rims(grid: &Grid) -> usize {
        Rims::memory_needed(grid.shape())
    }

    /// How many low bits are dropped from its values.
    #[inline(always)]
    pub fn shift(&self) -> u32 {
        self.table.shift()
    }

    /// Hints that a cell's row will soon be read. `node` may be out of range.
    #[inline(always)]
    pub fn prefetch(&self, node: Node) {
        self.table.prefetch(node);
    }

    /// Whether to search from the goal to the start, because the landmark that gives the best bound
    /// lies behind the start.
    ///
    /// A landmark beyond the goal leads a search straight there. One behind the start only rules
    /// out turning back, and leaves a wide fan of cells to visit. So it pays to search towards the
    /// landmark.
    pub fn favours_backward_search(&self, start: Node, goal: Node) -> bool {
        let ready = self.ready();
        let lanes = (0..LANES).filter(|lane| ready & (1 << lane) != 0);
        let nearer = lanes.map(|lane| {
            i64::from(self.table.get(start, lane)) - i64::from(self.table.get(goal, lane))
        });
        let (least, most) = nearer.fold((0, 0), |(least, most), by| (by.min(least), by.max(most)));
        -least > most
    }

    /// The least that a path between two open cells of one region can cost, by the ready lanes.
    pub fn lower_bound(&self, grid: &Grid, from: Node, to: Node) -> Cost {
        self.bound_to(grid, to)(from)
    }

    /// As [`lower_bound`](Self::lower_bound), for many cells and one goal.
    #[inline]
    pub fn bound_to(&self, grid: &Grid, to: Node) -> impl Fn(Node) -> Cost {
        let ready = self.ready();
        let masks: [u32; LANES] = std::array::from_fn(|lane| 0_u32.wrapping_sub(ready >> lane & 1));
        move |from| {
            if ready == 0 {
                return 0;
            }
            let lanes = self.row(from).iter().zip(self.row(to)).zip(masks);
            let gap = lanes.fold(0, |gap, ((a, b), mask)| gap.max(a.abs_diff(*b) & mask));
            (self.to_cost(gap) + potential(grid.cell(to)))
                .saturating_sub(potential(grid.cell(from)))
        }
    }

    /// The cost that a difference between two values stands for.
    #[inline(always)]
    pub fn to_cost(&self, difference: u32) -> Cost {
        Cost::from(difference) << self.table.shift()
    }

    /// The memory that it will take once it is built.
    pub fn memory_needed(&self) -> usize {
        self.table.memory_needed()
    }

    pub fn memory(&self) -> usize {
        self.table.memory() + self.table.rims.as_ref().map_or(0, Rims::memory)
    }

    /// Returns the lanes that have been given up since the last call.
    pub fn take_retired(&mut self) -> u32 {
        std::mem::take(&mut self.retired)
    }

    /// Takes on the pages that the map has now, before it [absorbs](Self::absorb) their `changes`.
    pub fn reshape(&mut self, grid: &Grid, changes: &CellChanges) {
        (self.table).reshape(grid.shape(), changes.iter().map(|change| change.node));
        self.edits += changes.len() / LOADS_PER_EDIT;
    }

    /// Takes note of an edit: seeds a repair wherever a step is new or cheaper.
    pub fn absorb(&mut self, changes: &CellChanges) {
        self.edits += 1;
        let building = self.build.as_ref().map(|&(lane, _)| lane);
        for lane in 0..self.table.lanes() {
            if self.built & (1 << lane) == 0 && building != Some(lane) {
                continue;
            }
            for change in changes.iter().filter(|change| change.eased()) {
                if change.opened() {
                    // Its value dates from before it was blocked, and would drag others down.
                    self.table.clear(change.node, lane);
                }
                self.seeds[lane].push(change.node);
            }
            if self.seeds[lane].len() > self.table.cells() {
                self.retire(lane);
            }
        }
    }

    /// Takes note that an edit has joined regions, each of which may have landmarks of its own.
    pub fn note_join(&mut self) {
        self.joined |= self.built;
    }

    /// Does about `budget` units of outstanding work, and returns how many it did.
    pub fn maintain(&mut self, grid: &Grid, regions: &Regions, budget: u64, is_quiet: bool) -> u64 {
        let mut work = 0;
        while work < budget {
            let left = budget - work;
            let invalid = self.built & !self.ready();
            work += if invalid != 0 {
                let lane = self.repairing.unwrap_or(invalid.trailing_zeros() as usize);
                self.repair(grid, lane, left)
            } else if let Some((lane, build)) =
                self.build.take().or_else(|| self.next_build(is_quiet))
            {
                self.build(grid, regions, lane, build, left)
            } else {
                break;
            };
            if self.table.coarsen_if_overflowed() {
                (0..LANES).for_each(|lane| self.retire(lane));
            }
        }
        work
    }

    fn repair(&mut self, grid: &Grid, lane: usize, budget: u64) -> u64 {
        if self.repairing.is_none() {
            self.repair.restart();
            self.is_restoring = false;
        }
        let cheapest = grid.cheapest_step().unwrap_or(0);
        let slight = (SLIGHT_RAISE * cheapest) >> self.table.shift();
        let limits = match self.is_restoring {
            true => RaiseLimits::default(),
            false => RaiseLimits {
                slight,
                has_joined_regions: self.joined & (1 << lane) != 0,
            },
        };
        let seeds = &mut self.seeds[lane];
        let (work, stop) = (self.repair).run(grid, &mut self.table, lane, seeds, limits, budget);
        self.raised[lane].append(&mut self.repair.raised_landmarks);
        self.repairing = (stop != Stop::Done).then_some(lane);
        match stop {
            // Lowering would put each landmark of one region at the place where it joins the other.
            Stop::GaveUpRaising => self.retire(lane),
            Stop::Done if self.seeds[lane].is_empty() => {
                self.joined &= !(1 << lane);
                self.restore_landmarks_above(grid, lane, slight);
            }
            _ => {}
        }
        work
    }

    /// If a landmark has been raised above `most`, starts a repair that lowers the lane from zero again.
    fn restore_landmarks_above(&mut self, grid: &Grid, lane: usize, most: Cost) {
        let raised = &mut self.raised[lane];
        raised.retain(|&it| grid.cell(it).is_open());
        if raised
            .iter()
            .all(|&it| Cost::from(self.table.get(it, lane)) <= most)
        {
            return;
        }
        for landmark in raised.drain(..) {
            self.table.lower(landmark, lane, 0);
            self.seeds[lane].push(landmark);
        }
        self.repair.restart();
        self.repairing = Some(lane);
        self.is_restoring = true;
    }

    /// Picks the next lane to build: a missing one, or the oldest if a refresh is due.
    fn next_build(&mut self, is_quiet: bool) -> Option<(usize, LaneBuild)> {
        let lanes = self.table.lanes();
        let edits_per_refresh =
            (self.table.cells() / TILES_PER_REFRESH).max(8) * if is_quiet { 1 } else { PATIENCE };
        let mut lane = self.built.trailing_ones() as usize;
        if lane >= lanes {
            if lanes == 0 || self.edits < edits_per_refresh {
                return None;
            }
            lane = self.oldest;
            self.oldest = (lane + 1) % lanes;
            self.retire(lane);
        }
        // One round of refreshes makes up for any number of edits.
        self.edits = self
            .edits
            .min(lanes * edits_per_refresh)
            .saturating_sub(edits_per_refresh);
        self.table.allocate();
        Some((lane, LaneBuild::Selecting(Selection::default())))
    }

    fn build(
        &mut self,
        grid: &Grid,
        regions: &Regions,
        lane: usize,
        mut build: LaneBuild,
        budget: u64,
    ) -> u64 {
        let (table, seeds) = (&mut self.table, &mut self.seeds[lane]);
        let (work, done) = match &mut build {
            LaneBuild::Selecting(selection) => {
                selection.run(regions, table, lane, self.built, budget)
            }
            LaneBuild::Propagating(propagation) => {
                let (work, stop) =
                    propagation.run(grid, table, lane, seeds, RaiseLimits::default(), budget);
                (work, stop == Stop::Done)
            }
        };
        match build {
            unfinished if !done => self.build = Some((lane, unfinished)),
            LaneBuild::Selecting(selection) => {
                seeds.clear();
                seeds.extend(selection.landmarks());
                for &landmark in &*seeds {
                    table.lower(landmark, lane, 0);
                }
                self.build = Some((lane, LaneBuild::Propagating(Box::default())));
            }
            LaneBuild::Propagating(_) => self.built |= 1 << lane,
        }
        work
    }

    /// Gives up a lane, so that it is built again from scratch.
    fn retire(&mut self, lane: usize) {
        self.built &= !(1 << lane);
        self.joined &= !(1 << lane);
        self.retired |= 1 << lane;
        self.seeds[lane].clear();
        self.raised[lane].clear();
        self.repairing.take_if(|repairing| *repairing == lane);
        self.build.take_if(|(building, _)| *building == lane);
    }
}
