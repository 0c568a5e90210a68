//! Landmarks for the ALT heuristic (A*, landmarks and the triangle inequality) of Goldberg and
//! Harrelson (2005): distances from a few remote tiles, which bound every other distance from
//! below.
//!
//! A *lane* is one column of the landmark table, and one lane of the SIMD vector that the heuristic
//! reads. It holds each cell's distance from one landmark of its own region. Sets of lanes are bit
//! masks.
//!
//! A step costs the price of the tile that it enters, so it can cost more in one direction than in the other. A table of such
//! distances bounds only one direction, so lanes are measured with symmetric prices instead. For straight steps this loses no
//! accuracy.
//!
//! A lane is *valid* while its values at the two ends of every step differ by no more than that
//! price. Then the difference between any two tiles is a lower bound, whether or not the values are
//! true distances. Walls and dearer tiles keep a lane valid. Openings and cheaper tiles invalidate
//! it until it has been repaired, and meanwhile searches do without it.
//!
//! Each map has its own landmarks, and maps that are joined by links share one more set. The distances of that set run over the
//! links, so they bound routes between maps without any geometry.

mod bounds;
mod measuring;
mod selection;
mod table;

use std::collections::BTreeSet;

use rustc_hash::FxHashSet;

pub(super) use bounds::{Bounds, Span};
use measuring::{Measuring, Outcome, TableCursor};
pub(super) use table::Coverage;
use table::{LANES, Table};

use super::atlas::{Atlas, LONE_MAP, Regional};
use super::instalments::Instalments;
use super::linked_sweep::LinkedSweep;
use super::sweep::{potential, symmetric_edges};
use crate::grid::{CellChanges, Cost, Dirs, Grid, Id, IdMap, Node, Vertex};

/// One lane is rebuilt each time one tile in this many has been edited, since edits leave the
/// bounds ever weaker.
const TILES_PER_REFRESH: usize = 1024;

/// While edits keep coming, a refresh waits for this many times as many edits. Most such edits are doors and carts, which leave
/// no lasting change.
const PATIENCE: usize = 8;

/// Loading or unloading this many tiles counts as one edit.
const LOADS_PER_EDIT: usize = 16;

/// The memory of a sweep is kept for the next repair if it has held no more sheets than this, which is enough for most repairs.
const MAX_SPARE_SHEETS: usize = 32;

/// When a distance does not fit, this many more low bits are dropped, so that an overflow seldom happens twice.
const COARSENING: u32 = 4;

#[derive(Clone, Debug, Default)]
struct Lane {
    landmarks: Vec<Vertex>,
    /// The blocks in which the lane may be invalid, and that no repair has started on.
    eased: BTreeSet<TableCursor>,
}

#[derive(Clone, Debug)]
pub(crate) struct Landmarks {
    /// One table for each map, and at least one. All have the same coverage, lanes and shift.
    tables: IdMap<Table>,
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
    spare_sweep: LinkedSweep,
    work: Instalments,
    /// How many edits no refresh has yet made up for.
    edits: usize,
    noted_cells: usize,
    /// The lane that the next refresh rebuilds.
    oldest: usize,
}

impl Landmarks {
    pub(super) fn new(grid: &Grid, coverage: Coverage, memory_cap: usize) -> Self {
        Self::with_tables(IdMap::from_iter([(
            LONE_MAP,
            Table::new(grid, coverage, memory_cap),
        )]))
    }

    /// For routes over several maps, each with the memory that its part may take. `None` if there is no map.
    pub fn linked<'a>(maps: impl Iterator<Item = (Id, &'a Grid, usize)>) -> Option<Self> {
        let mut tables = IdMap::from_iter(
            maps.map(|(map, grid, cap)| (map, Table::new(grid, Coverage::Rims, cap))),
        );
        let lanes = tables.values().map(|it| it.lanes).min()?;
        let shift = tables.values().map(|it| it.shift).min()?;
        for table in tables.values_mut() {
            table.lanes = lanes;
            table.shift = shift;
        }
        Some(Self::with_tables(tables))
    }

    fn with_tables(tables: IdMap<Table>) -> Self {
        Self {
            tables,
            lanes: Default::default(),
            built: 0,
            ready: 0,
            retired: 0,
            build: None,
            repair: None,
            spare_sweep: LinkedSweep::default(),
            work: Instalments::default(),
            edits: 0,
            noted_cells: 0,
            oldest: 0,
        }
    }

    pub(super) fn coverage(&self) -> Coverage {
        self.tables[0].coverage
    }

    /// A bit for each lane that is valid.
    #[inline]
    pub fn ready(&self) -> u32 {
        self.ready
    }

    /// Whether every lane that fits in memory has been built, and all are valid.
    pub fn is_complete(&self) -> bool {
        self.ready.count_ones() as usize == self.tables[0].lanes
    }

    /// The bounds that some ready lanes give.
    #[inline]
    pub(super) fn bounds<'a>(&'a self, grid: &'a Grid, lanes: u32) -> Bounds<'a> {
        let table = &self.tables[0];
        Bounds { table, grid, lanes }
    }

    /// The bounds that all ready lanes give on one of several maps. `None` if no lane is ready.
    #[inline]
    pub(super) fn bounds_on<'a>(&'a self, map: Id, grid: &'a Grid) -> Option<Bounds<'a>> {
        let table = self.tables.get(&map)?;
        (self.ready != 0).then_some(Bounds {
            table,
            grid,
            lanes: self.ready,
        })
    }

    /// The least that a route between two open cells of one region can cost.
    pub fn lower_bound(&self, atlas: &impl Atlas, ends: [Vertex; 2]) -> Cost {
        let read = |at: Vertex| {
            let grid = atlas.grid(at.map)?;
            Some((
                self.bounds_on(at.map, grid)?.span(at.node),
                potential(grid.cell(at.node)),
            ))
        };
        let [Some((from, first)), Some((to, last))] = ends.map(read) else {
            return 0;
        };
        ((Cost::from(from.gap(&to)) << self.shift()) + last).saturating_sub(first)
    }

    /// How many low bits are dropped from the stored values.
    pub fn shift(&self) -> u32 {
        self.tables[0].shift
    }

    /// The memory that the landmarks will use once they are built.
    pub fn memory_needed(&self) -> usize {
        self.tables.values().map(Table::memory_needed).sum()
    }

    pub fn memory(&self) -> usize {
        self.tables.values().map(Table::memory).sum()
    }

    /// Returns the lanes that have been given up since the last call.
    pub fn take_retired(&mut self) -> u32 {
        std::mem::take(&mut self.retired)
    }

    /// Takes on the pages that the map has now, before it [absorbs](Self::absorb) their `changes`.
    pub fn reshape(&mut self, grid: &Grid, changes: &CellChanges) {
        self.tables[0].grow(grid);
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
            if change.opened() {
                // The cell's values date from before it was blocked, and would wrongly lower the values of other cells.
                self.tables[0].clear(grid, change.node);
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
        self.spoil(
            spoilt,
            changed
                .chain(around)
                .map(|node| (0, grid.block_cell(node).block)),
        );
    }

    /// For the landmarks of several maps: makes room for the pages that one of them has now.
    pub fn grow(&mut self, map: Id, grid: &Grid) {
        if let Some(table) = self.tables.get_mut(&map) {
            table.grow(grid);
        }
    }

    /// For the landmarks of several maps: records that a cell, or a step or a link onto it, has changed. `is_eased` must be
    /// true if the change made anything cheaper, or if a link may end on the cell.
    pub fn note(&mut self, grid: &Grid, at: Vertex, is_eased: bool) {
        /// An edit changes about this many cells.
        const CELLS_PER_EDIT: usize = 4;

        let Some((nth, _, table)) = self.tables.get_full_mut(&at.map) else {
            return;
        };
        self.noted_cells += 1;
        self.edits += usize::from(self.noted_cells.is_multiple_of(CELLS_PER_EDIT));
        let in_use = self.built | self.build.as_ref().map_or(0, |it| 1 << it.lane);
        if in_use == 0 {
            return;
        }
        if !grid.cell(at.node).is_open() {
            // If the cell opened again, its old values would wrongly lower the values of other cells.
            table.clear(grid, at.node);
        }
        if is_eased {
            let around = grid.cell(at.node).is_open().then(|| grid.adjacent(at.node));
            let cells = around.into_iter().flatten().chain([at.node]);
            self.spoil(in_use, cells.map(|node| (nth, grid.block_cell(node).block)));
        }
    }

    /// Sets some lanes aside until they have been repaired from these blocks.
    fn spoil(&mut self, lanes: u32, blocks: impl Iterator<Item = TableCursor>) {
        let blocks = BTreeSet::from_iter(blocks);
        for lane in (0..LANES).filter(|lane| lanes & 1 << lane != 0) {
            self.lanes[lane].eased.extend(&blocks);
        }
        self.ready &= !lanes;
    }

    /// Lowers a cell's distances to what its neighbours offer. Returns the lanes in which the cell may then lower a neighbour's
    /// distance. For most edits there are few such lanes.
    fn mend(&mut self, grid: &Grid, node: Node) -> u32 {
        if self.tables[0].coverage == Coverage::Rims {
            return u32::MAX;
        }
        let (table, mut spoilt) = (&mut self.tables[0], 0);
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

    /// Does up to `budget` units of outstanding work, and returns the work done.
    pub fn maintain(&mut self, atlas: &impl Regional, budget: u64, is_quiet: bool) -> u64 {
        while self.work.left_of(budget) > 0 {
            if self.repair.is_none() && self.built != self.ready {
                self.begin_repair(atlas);
            }
            if self.repair.is_none() && self.build.is_none() && !self.begin_build(atlas, is_quiet) {
                if self.spare_sweep.most_sheets() > MAX_SPARE_SHEETS {
                    self.spare_sweep = LinkedSweep::default();
                }
                break;
            }
            self.measure(atlas, budget);
        }
        self.work.pay(budget)
    }

    /// Goes on with the repair under way, or else with the build.
    fn measure(&mut self, atlas: &impl Regional, budget: u64) {
        let job = if self.repair.is_some() {
            &mut self.repair
        } else {
            &mut self.build
        };
        let Some(measuring) = job else { return };
        let mut outcome = Outcome::Unfinished;
        while outcome == Outcome::Unfinished && self.work.left_of(budget) > 0 {
            let work;
            (work, outcome) = measuring.step(atlas, &mut self.tables, self.built);
            self.work.add(work);
        }
        if outcome == Outcome::Overflowed {
            self.tables
                .values_mut()
                .for_each(|it| it.shift += COARSENING);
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

    /// Starts repairing the first invalid lane. If regions with separate landmarks have been joined, the lane is rebuilt
    /// instead, because a repair would measure each part of the map from the nearer landmark.
    fn begin_repair(&mut self, atlas: &impl Regional) {
        let lane = (self.built & !self.ready).trailing_zeros() as usize;
        let mut seen = FxHashSet::default();
        let mut own_regions = self.lanes[lane]
            .landmarks
            .iter()
            .filter_map(|&it| atlas.region(it));
        if self.lanes[lane].landmarks.len() > 1 && !own_regions.all(|region| seen.insert(region)) {
            return self.retire(lane);
        }
        let blocks = Some(std::mem::take(&mut self.lanes[lane].eased));
        let sweep = std::mem::take(&mut self.spare_sweep);
        self.repair = Some(Box::new(Measuring::new(self.shift(), lane, blocks, sweep)));
    }

    /// Starts building a missing lane, or the oldest lane if a refresh is due. Returns false if there is nothing to build.
    fn begin_build(&mut self, atlas: &impl Atlas, is_quiet: bool) -> bool {
        let lanes = self.tables[0].lanes;
        let patience = if is_quiet { 1 } else { PATIENCE };
        let grids = self.tables.keys().filter_map(|&map| atlas.grid(map));
        let edits_per_refresh =
            (grids.map(|it| it.shape().len()).sum::<usize>() / TILES_PER_REFRESH).max(8) * patience;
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
        self.tables.values_mut().for_each(Table::allocate);
        let sweep = std::mem::take(&mut self.spare_sweep);
        self.build = Some(Box::new(Measuring::new(self.shift(), lane, None, sweep)));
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
