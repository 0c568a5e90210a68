//! Landmarks for the ALT heuristic (A*, landmarks and the triangle inequality) of Goldberg and
//! Harrelson (2005): distances from a few remote tiles, which bound every other distance from
//! below.
//!
//! A *lane* is one column of the landmark table, and one lane of the SIMD vector that the heuristic
//! reads. It holds each cell's distance from one landmark of its own region. Sets of lanes are bit
//! masks.
//!
//! Paying for the entered tile makes a step cost more one way than the other, and a table of such
//! distances bounds only one direction. So lanes are measured with symmetric prices. For straight
//! steps nothing is lost by that.
//!
//! A lane is *valid* while its values at the two ends of every step differ by no more than that
//! price. Then the difference between any two tiles is a lower bound, whether or not the values are
//! true distances. Walls and dearer tiles keep a lane valid. Openings and cheaper tiles invalidate
//! it until it has been repaired, and meanwhile searches do without it.

mod bounds;
mod measuring;
mod selection;
mod table;

use std::collections::BTreeSet;

pub(super) use bounds::{Bounds, Span};
use measuring::{Measuring, Outcome};
pub(super) use table::Coverage;
use table::{LANES, Table};

use super::instalments::Instalments;
use super::sweep::{Sweep, symmetric_edges};
use crate::grid::{CellChanges, Dirs, Grid, Node, Regions};

/// One lane is rebuilt each time one tile in this many has been edited, since edits leave the
/// bounds ever weaker.
const TILES_PER_REFRESH: usize = 1024;

/// While edits keep coming, a refresh waits for this many times as many. Most of those are doors and
/// carts, which leave nothing behind.
const PATIENCE: usize = 8;

/// Loading or unloading this many tiles counts as one edit.
const LOADS_PER_EDIT: usize = 16;

/// The memory of a sweep is kept for the next repair if it has held no more sheets than this, which
/// is enough for most.
const MAX_SPARE_SHEETS: usize = 32;

/// So many more bits are dropped when a distance does not fit, so that it seldom happens twice.
const COARSENING: u32 = 4;

#[derive(Clone, Debug, Default)]
struct Lane {
    landmarks: Vec<Node>,
    /// The blocks in which it may be invalid, and that no repair has taken up.
    eased: BTreeSet<u32>,
}

#[derive(Clone, Debug)]
pub(crate) struct Landmarks {
    table: Table,
    lanes: [Lane; LANES],
    /// A bit for each lane that has been filled.
    built: u32,
    /// A bit for each filled lane that is valid.
    ready: u32,
    /// A bit for each lane that has been given up since [`take_retired`](Self::take_retired).
    retired: u32,
    build: Option<Box<Measuring>>,
    /// Repairs need not wait for a lane to be built.
    repair: Option<Box<Measuring>>,
    spare_sweep: Sweep,
    work: Instalments,
    /// How many edits no refresh has yet made up for.
    edits: usize,
    /// The lane that the next refresh rebuilds.
    oldest: usize,
}

impl Landmarks {
    pub(super) fn new(grid: &Grid, coverage: Coverage, memory_cap: usize) -> Self {
        Self {
            table: Table::new(grid, coverage, memory_cap),
            lanes: Default::default(),
            built: 0,
            ready: 0,
            retired: 0,
            build: None,
            repair: None,
            spare_sweep: Sweep::default(),
            work: Instalments::default(),
            edits: 0,
            oldest: 0,
        }
    }

    pub(super) fn coverage(&self) -> Coverage {
        self.table.coverage
    }

    /// A bit for each lane that is valid.
    #[inline]
    pub fn ready(&self) -> u32 {
        self.ready
    }

    /// Whether it has every lane that fits in its memory, and all are valid.
    pub fn is_complete(&self) -> bool {
        self.ready.count_ones() as usize == self.table.lanes
    }

    /// The bounds that some ready lanes give.
    #[inline]
    pub(super) fn bounds<'a>(&'a self, grid: &'a Grid, lanes: u32) -> Bounds<'a> {
        let table = &self.table;
        Bounds { table, grid, lanes }
    }

    /// How many low bits are dropped from its values.
    pub fn shift(&self) -> u32 {
        self.table.shift
    }

    /// The memory that it will take once it is built.
    pub fn memory_needed(&self) -> usize {
        self.table.memory_needed()
    }

    pub fn memory(&self) -> usize {
        self.table.memory()
    }

    /// Returns the lanes that have been given up since the last call.
    pub fn take_retired(&mut self) -> u32 {
        std::mem::take(&mut self.retired)
    }

    /// Takes on the pages that the map has now, before it [absorbs](Self::absorb) their `changes`.
    pub fn reshape(&mut self, grid: &Grid, changes: &CellChanges) {
        self.table.grow(grid);
        self.edits += changes.len() / LOADS_PER_EDIT;
    }

    /// Takes note of an edit, and sets aside the lanes that it may have made invalid.
    pub fn absorb(&mut self, grid: &Grid, changes: &CellChanges) {
        self.edits += 1;
        let in_use = self.built | self.build.as_ref().map_or(0, |it| 1 << it.lane);
        if in_use == 0 {
            return;
        }
        for change in changes {
            self.table.check_portal(grid, change.node);
            if change.opened() {
                // Its values date from before it was blocked, and would drag others down.
                self.table.clear(grid, change.node);
            }
        }
        let eased = changes.iter().filter(|it| it.eased() && it.after.is_open());
        let mut spoilt = 0;
        for change in eased {
            // A sweep under way has its own copy of its lane.
            spoilt |= in_use & (self.mend(grid, change.node) | !self.ready);
        }
        if spoilt == 0 {
            return;
        }
        let changed = changes.iter().map(|change| change.node);
        let linked = changes
            .iter()
            .filter(|change| change.before.is_linked() != change.after.is_linked());
        let around = linked.flat_map(|change| grid.adjacent(change.node));
        let blocks = BTreeSet::from_iter(
            changed
                .chain(around)
                .map(|node| grid.block_cell(node).block),
        );
        for lane in (0..LANES).filter(|lane| spoilt & 1 << lane != 0) {
            self.lanes[lane].eased.extend(&blocks);
        }
        self.ready &= !spoilt;
    }

    /// Lowers a cell's distances to what its neighbours offer. Returns the lanes in which it may then
    /// lower a neighbour's, which for most edits are few.
    fn mend(&mut self, grid: &Grid, node: Node) -> u32 {
        if self.table.coverage == Coverage::Rims {
            return u32::MAX;
        }
        let (table, mut spoilt) = (&mut self.table, 0);
        let (mut own, shift) = (*table.row(node as usize), table.shift);
        let units = |cost: u64| (cost >> shift).min(u32::MAX.into()) as u32;
        symmetric_edges(grid, node, Dirs::NONE, |next, cost| {
            for (own, other) in own.iter_mut().zip(table.row(next as usize)) {
                *own = other.saturating_sub(units(cost)).max(*own);
            }
        });
        symmetric_edges(grid, node, Dirs::NONE, |next, cost| {
            for (lane, (own, &other)) in own.iter().zip(table.row(next as usize)).enumerate() {
                spoilt |= u32::from(own.saturating_sub(units(cost)) > other) << lane;
            }
        });
        let row = table.row_mut(node as usize);
        row.copy_from_slice(&own[..row.len()]);
        spoilt
    }

    /// Does up to `budget` units of outstanding work, and returns how many it did.
    pub fn maintain(&mut self, grid: &Grid, regions: &Regions, budget: u64, is_quiet: bool) -> u64 {
        while self.work.left_of(budget) > 0 {
            if self.repair.is_none() && self.built != self.ready {
                self.begin_repair(grid, regions);
            }
            if self.repair.is_none() && self.build.is_none() && !self.begin_build(grid, is_quiet) {
                if self.spare_sweep.most_sheets() > MAX_SPARE_SHEETS {
                    self.spare_sweep = Sweep::default();
                }
                break;
            }
            self.measure(grid, regions, budget);
        }
        self.work.pay(budget)
    }

    /// Goes on with the repair under way, or else with the build.
    fn measure(&mut self, grid: &Grid, regions: &Regions, budget: u64) {
        let job = if self.repair.is_some() {
            &mut self.repair
        } else {
            &mut self.build
        };
        let Some(measuring) = job else { return };
        let mut outcome = Outcome::Unfinished;
        while outcome == Outcome::Unfinished && self.work.left_of(budget) > 0 {
            let work;
            (work, outcome) = measuring.step(grid, regions, &mut self.table, self.built);
            self.work.add(work);
        }
        if outcome == Outcome::Overflowed {
            self.table.shift += COARSENING;
            (0..LANES).for_each(|lane| self.retire(lane));
        } else if let Some(done) = job.take_if(|_| outcome == Outcome::Finished) {
            let (lane, bit) = (&mut self.lanes[done.lane], 1 << done.lane);
            lane.landmarks.extend(done.landmarks);
            self.built |= bit;
            if lane.eased.is_empty() {
                self.ready |= bit;
            }
            self.spare_sweep = done.sweep;
        }
    }

    /// Takes up the first invalid lane. If regions with landmarks of their own have been joined, the
    /// lane is built anew: a repair would measure each part of the map from the nearer landmark.
    fn begin_repair(&mut self, grid: &Grid, regions: &Regions) {
        let lane = (self.built & !self.ready).trailing_zeros() as usize;
        let mut seen = BTreeSet::new();
        let mut own_regions = self.lanes[lane]
            .landmarks
            .iter()
            .filter_map(|&it| regions.of(it));
        if self.lanes[lane].landmarks.len() > 1 && !own_regions.all(|region| seen.insert(region)) {
            return self.retire(lane);
        }
        let blocks = Some(std::mem::take(&mut self.lanes[lane].eased));
        let sweep = std::mem::take(&mut self.spare_sweep);
        self.repair = Some(Box::new(Measuring::new(
            grid,
            &self.table,
            lane,
            blocks,
            sweep,
        )));
    }

    /// Begins on a missing lane, or on the oldest if a refresh is due. Returns false if there is neither.
    fn begin_build(&mut self, grid: &Grid, is_quiet: bool) -> bool {
        let lanes = self.table.lanes;
        let patience = if is_quiet { 1 } else { PATIENCE };
        let edits_per_refresh = (grid.shape().len() / TILES_PER_REFRESH).max(8) * patience;
        let mut lane = self.built.trailing_ones() as usize;
        if lane >= lanes {
            if lanes == 0 || self.edits < edits_per_refresh {
                return false;
            }
            lane = self.oldest;
            self.oldest = (lane + 1) % lanes;
            self.retire(lane);
        }
        // One round of refreshes makes up for any number of edits.
        let owed = self.edits.min(lanes * edits_per_refresh);
        self.edits = owed.saturating_sub(edits_per_refresh);
        self.table.allocate();
        let sweep = std::mem::take(&mut self.spare_sweep);
        self.build = Some(Box::new(Measuring::new(
            grid,
            &self.table,
            lane,
            None,
            sweep,
        )));
        true
    }

    /// Gives up a lane, so that it is built again from scratch.
    fn retire(&mut self, lane: usize) {
        self.built &= !(1 << lane);
        self.ready &= !(1 << lane);
        self.retired |= 1 << lane;
        self.lanes[lane] = Lane::default();
        self.repair.take_if(|repair| repair.lane == lane);
        self.build.take_if(|build| build.lane == lane);
    }
}
