//! Landmarks: distances from a few far-flung tiles, which bound every other distance from below.
//!
//! Paying for the entered tile makes a step cost more one way than the other, and a table of such
//! distances bounds only one direction. So each step is priced here as if half the cost of the
//! tile entered (its [`potential`]) were paid on leaving it instead, and as the cheaper of its two
//! directions. For straight steps the two are then equal, and nothing is lost. Tolls are left out.
//!
//! A lane is *valid* while its values at the two ends of every step differ by no more than that
//! price. Then the difference between any two tiles is a lower bound, whether or not the values
//! are true distances. Walls and dearer tiles keep a lane valid. Openings and cheaper tiles spoil
//! it until the decrease has spread, and meanwhile searches do without it.

mod choice;
mod spread;
mod table;

use choice::Choice;
use spread::Spread;
use table::Table;

use crate::grid::{Cell, CellChanges, Cost, Grid, Node, Regions};

/// The most landmarks a region has. Their distances to one cell fill one cache line.
pub(crate) const LANES: usize = 16;

/// One lane is rebuilt each time one tile in this many has been edited, since edits leave the
/// bounds ever weaker.
const TILES_PER_REFRESH: usize = 1024;

/// Zero at the ends of a link, which may cost less than either tile.
#[inline(always)]
pub(crate) fn potential(cell: Cell) -> Cost {
    Cost::from(!cell.is_linked()) * (cell.cost.units() / 2)
}

/// Where the building of a lane stands.
#[derive(Clone, Debug)]
enum Build {
    Choosing(Choice),
    Spreading(Spread),
}

#[derive(Clone, Debug)]
pub(crate) struct Landmarks {
    table: Table,
    /// A bit for each lane that has been filled.
    built: u32,
    /// A bit for each lane that has been given up since [`take_retired`](Self::take_retired).
    retired: u32,
    /// For each lane, cells that have a step which may be too steep.
    seeds: [Vec<Node>; LANES],
    build: Option<(usize, Build)>,
    /// Repairs have a spread of their own, so they need not wait for a lane to be built.
    repair: Spread,
    repairing: Option<usize>,
    /// Edits since the last refresh, and the lane that the next one rebuilds.
    wear: usize,
    oldest: usize,
}

impl Landmarks {
    pub fn new(grid: &Grid, memory_cap: usize) -> Self {
        Self {
            table: Table::new(grid, memory_cap),
            built: 0,
            retired: 0,
            seeds: Default::default(),
            build: None,
            repair: Spread::default(),
            repairing: None,
            wear: 0,
            oldest: 0,
        }
    }

    /// A bit for each lane that is valid.
    pub fn ready(&self) -> u32 {
        let spoilt = |&lane: &usize| !self.seeds[lane].is_empty() || self.repairing == Some(lane);
        (0..LANES)
            .filter(spoilt)
            .fold(self.built, |ready, lane| ready & !(1 << lane))
    }

    /// [`LANES`] values for a cell. Only those of ready lanes mean anything.
    #[inline(always)]
    pub fn row(&self, node: Node) -> &[u32] {
        self.table.row(node)
    }

    /// Hints that a cell's row will soon be read. Any number will do.
    #[inline(always)]
    pub fn prefetch(&self, node: Node) {
        self.table.prefetch(node);
    }

    /// Whether the best bound between two cells comes from a landmark that lies beyond the first.
    ///
    /// One beyond the goal leads a search straight there. One behind the start only rules out
    /// turning back, and leaves it a whole fan to try. So it pays to search towards the landmark.
    pub fn lies_behind(&self, start: Node, goal: Node) -> bool {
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
        let ready = self.ready();
        let lanes = (0..LANES).filter(|lane| ready & (1 << lane) != 0);
        let gaps = lanes.map(|lane| {
            self.table
                .get(from, lane)
                .abs_diff(self.table.get(to, lane))
        });
        gaps.max().map_or(0, |gap| {
            (self.to_cost(gap) + potential(grid.cell(to)))
                .saturating_sub(potential(grid.cell(from)))
        })
    }

    /// The cost that a difference between two values stands for.
    #[inline(always)]
    pub fn to_cost(&self, difference: u32) -> Cost {
        Cost::from(difference) << self.table.shift()
    }

    /// The memory that it will take once it is built.
    pub fn claim(&self) -> usize {
        self.table.claim()
    }

    pub fn memory(&self) -> usize {
        self.table.memory()
    }

    pub fn take_retired(&mut self) -> u32 {
        std::mem::take(&mut self.retired)
    }

    pub fn absorb(&mut self, change: &CellChanges) {
        self.wear += 1;
        let building = self.build.as_ref().map(|build| build.0);
        for lane in 0..self.table.lanes() {
            if self.built & (1 << lane) == 0 && building != Some(lane) {
                continue;
            }
            for touched in change.iter().filter(|touched| touched.eased()) {
                if touched.opened() {
                    // Its value dates from before it was blocked, and would drag others down.
                    self.table.forget(touched.node, lane);
                }
                self.seeds[lane].push(touched.node);
            }
            if self.seeds[lane].len() > self.table.cells() {
                self.retire(lane);
            }
        }
    }

    /// Does about `budget` units of outstanding work, and returns how many it did.
    pub fn maintain(&mut self, grid: &Grid, regions: &Regions, budget: u64) -> u64 {
        let mut work = 0;
        while work < budget {
            let left = budget - work;
            let spoilt = self.built & !self.ready();
            work += if spoilt != 0 {
                let lane = self.repairing.unwrap_or(spoilt.trailing_zeros() as usize);
                self.repair(grid, lane, left)
            } else if let Some((lane, build)) = self.build.take().or_else(|| self.next_build()) {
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
        }
        let seeds = &mut self.seeds[lane];
        let (work, done) = self.repair.run(grid, &mut self.table, lane, seeds, budget);
        self.repairing = (!done).then_some(lane);
        work
    }

    fn next_build(&mut self) -> Option<(usize, Build)> {
        let lanes = self.table.lanes();
        let worn_out = (self.table.cells() / TILES_PER_REFRESH).max(8);
        let mut lane = self.built.trailing_ones() as usize;
        if lane >= lanes {
            if lanes == 0 || self.wear < worn_out {
                return None;
            }
            lane = self.oldest;
            self.oldest = (lane + 1) % lanes;
            self.retire(lane);
        }
        // Wear beyond a whole round of refreshes is mended by that round.
        self.wear = self.wear.min(lanes * worn_out).saturating_sub(worn_out);
        self.table.allocate();
        Some((lane, Build::Choosing(Choice::default())))
    }

    fn build(
        &mut self,
        grid: &Grid,
        regions: &Regions,
        lane: usize,
        mut build: Build,
        budget: u64,
    ) -> u64 {
        let (table, seeds) = (&mut self.table, &mut self.seeds[lane]);
        let (work, done) = match &mut build {
            Build::Choosing(choice) => choice.run(regions, table, lane, self.built, budget),
            Build::Spreading(spread) => spread.run(grid, table, lane, seeds, budget),
        };
        match build {
            unfinished if !done => self.build = Some((lane, unfinished)),
            Build::Choosing(choice) => {
                seeds.clear();
                seeds.extend(choice.landmarks());
                for &landmark in &*seeds {
                    table.lower(landmark, lane, 0);
                }
                self.build = Some((lane, Build::Spreading(Spread::default())));
            }
            Build::Spreading(_) => self.built |= 1 << lane,
        }
        work
    }

    fn retire(&mut self, lane: usize) {
        self.built &= !(1 << lane);
        self.retired |= 1 << lane;
        self.seeds[lane].clear();
        self.repairing.take_if(|repairing| *repairing == lane);
        self.build.take_if(|build| build.0 == lane);
    }
}
