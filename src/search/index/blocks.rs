//! A query as a sweep over blocks, led by the landmarks.

mod estimate;

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use fearless_simd::dispatch;

use super::{IndexedMap, are_near};
use crate::grid::{BlockCell, CellSet, Cost, Grid, Node, Pos};
use crate::search::best_first::Progress;
use crate::search::goal_set::GoalSet;
use crate::search::heuristic::GoalBounds;
use crate::search::reordering::join_runs;
use crate::search::sweep::{GridSpace, Guide, Pricing, Space, Sweep, TermBlocks, Tracer};
use crate::search::{Filter, Step, Watch};
pub(in crate::search) use estimate::Estimate;

/// A search for near goals starts using the landmarks after this much work. Most such searches have ended by then, and reading
/// the landmarks would have doubled their time.
const WORK_WITHOUT_LANDMARKS: u64 = 60;

/// What reading the landmarks round a block adds to the work of a visit, for each group of goals.
pub(in crate::search) const WORK_TO_BOUND: u64 = 8;

/// Each block with a goal needs a visit before the landmarks can be used. Goals in more blocks than this lie all over the map,
/// so the landmark bounds would be weak.
pub(in crate::search) const MAX_GOAL_BLOCKS: usize = 128;

/// A resumable search over blocks. It can continue after edits.
#[derive(Debug, Default)]
pub(crate) struct BlockSearch {
    sweep: Sweep,
    pricing: Pricing,
    terms: TermBlocks,
    start: Node,
    /// Sorted by block.
    goals: Vec<(BlockCell, Node)>,
    /// The goals that have been reached, each with a distance that it has had.
    reached: BinaryHeap<Reverse<(Cost, Node)>>,
    goal_bounds: Vec<GoalBounds>,
    /// The memory in which the goals' bounds are worked out.
    goal_sweep: Sweep,
    lane_mask: u32,
    /// How much more work the search does before it starts using the landmarks. `None` once it uses them.
    until_landmarks: Option<u64>,
    has_hit_limit: bool,
}

impl BlockSearch {
    /// Starts a query. With `is_backwards`, `start` is its goal, and edges are followed against their
    /// direction.
    pub fn init(
        &mut self,
        map: IndexedMap,
        filter: &Filter,
        start: Node,
        goals: &[Node],
        is_backwards: bool,
    ) {
        let grid = map.grid;
        let pricing = if is_backwards {
            Pricing::Backward
        } else {
            Pricing::Forward
        };
        self.begin(grid, filter, start, pricing);
        self.goals.clear();
        self.goals
            .extend(goals.iter().map(|&goal| (grid.block_cell(goal), goal)));
        self.goals.sort_unstable();
        self.reached.clear();
        self.has_hit_limit = false;
        self.lane_mask = 0;
        self.until_landmarks = Some(0);
        if !grid.has_shortcuts() && are_near(grid, start, goals) {
            self.until_landmarks = Some(WORK_WITHOUT_LANDMARKS);
            GoalBounds::group(
                &mut self.goal_bounds,
                grid,
                goals,
                map.landmarks.bounds(grid, 0),
            );
        }
    }

    fn begin(&mut self, grid: &Grid, filter: &Filter, start: Node, pricing: Pricing) {
        self.pricing = pricing;
        self.start = start;
        self.terms.reset(grid, filter);
        let space = GridSpace::new(grid, pricing).with_terms(filter, &self.terms);
        self.sweep.reset(&space, filter.grain(grid));
        self.sweep.seed_start(&space, grid.block_cell(start), &());
    }

    /// Sweeps backwards from some open cells. The distances to those cells are then final on every path from `start` that costs
    /// no more than `limit`. Elsewhere the distances may be too high.
    pub(in crate::search) fn sweep_back(
        &mut self,
        map: IndexedMap,
        (start, ends): (Node, &[Node]),
        limit: Cost,
    ) -> &Sweep {
        let (grid, pricing) = (map.grid, Pricing::Backward);
        let space = GridSpace::new(grid, pricing);
        self.sweep.reset(&space, grid.grain(0));
        self.goals.clear();
        self.take_up_landmarks(map, &[start]);
        let landmarks = map.landmarks.bounds(grid, self.lane_mask);
        let estimate = Estimate::new(
            grid,
            &self.goal_bounds,
            landmarks,
            pricing,
            self.sweep.level,
        );
        // The landmarks know nothing of a blocked cell.
        let guide: &dyn Guide = if grid.cell(start).is_open() {
            &estimate
        } else {
            &()
        };
        for &end in ends {
            self.sweep.seed(grid.block_cell(end), 0, guide);
        }
        while self.sweep.next_key().is_some_and(|key| key <= limit) {
            self.sweep.advance(&space, guide);
        }
        &self.sweep
    }

    /// Searches forwards between two open cells of a space in which no step costs less than on the map. It gives up on a way
    /// that costs `to_beat`, or when `may_go_on` refuses the work so far. Returns the tiles of the way, and the work done.
    pub(in crate::search) fn solve_in(
        &mut self,
        map: IndexedMap,
        (space, grain): (&impl Space, u32),
        [start, goal]: [Node; 2],
        (to_beat, may_go_on): (Cost, impl Fn(u64) -> bool),
    ) -> (Option<Vec<Pos>>, u64) {
        let (grid, end) = (map.grid, map.grid.block_cell(goal));
        self.sweep.reset(space, grain);
        self.goals.clear();
        let mut work = self.take_up_landmarks(map, &[goal]);
        let landmarks = map.landmarks.bounds(grid, self.lane_mask);
        let bounding = WORK_TO_BOUND * u64::from(!landmarks.is_empty());
        let estimate = Estimate::new(
            grid,
            &self.goal_bounds,
            landmarks,
            Pricing::Forward,
            self.sweep.level,
        );
        self.sweep.seed(grid.block_cell(start), 0, &());
        while may_go_on(work)
            && self
                .sweep
                .next_key()
                .is_some_and(|key| key < self.sweep.get(end).unwrap_or(to_beat).min(to_beat))
            && let Some((_, more)) = self.sweep.advance(space, &estimate)
        {
            work += more + bounding;
        }
        if self.sweep.get(end).is_none_or(|cost| cost >= to_beat) {
            return (None, work);
        }
        let descent = Tracer {
            sweep: &self.sweep,
            space,
        }
        .descend(end, 0);
        (descent.map(|it| it.tiles.into_iter().rev().collect()), work)
    }

    /// Works out the goals' bounds under the landmarks that are ready. Returns the work done.
    fn take_up_landmarks(&mut self, map: IndexedMap, goals: &[Node]) -> u64 {
        let blocks = self.goals.chunk_by(|a, b| a.0.block == b.0.block).count();
        self.lane_mask = if blocks <= MAX_GOAL_BLOCKS {
            map.landmarks.ready()
        } else {
            0
        };
        self.until_landmarks = None;
        let (landmarks, mut work) = (map.landmarks.bounds(map.grid, self.lane_mask), 0);
        dispatch!(self.sweep.level, simd => {
            GoalBounds::group_by(&mut self.goal_bounds, map.grid, goals, #[inline(always)] |members| {
                let (span, more) = landmarks.span_of_goals(simd, members, &mut self.goal_sweep);
                work += more;
                span
            });
        });
        work
    }

    /// Searches for about `budget` units of work. Returns how the slice ended, and the work done.
    pub fn run(
        &mut self,
        map: IndexedMap,
        filter: &Filter,
        goals: &GoalSet,
        budget: u64,
        watch: &mut impl Watch,
    ) -> (Progress, u64) {
        let mut work = 0;
        if let Some(allowed @ 1..) = self.until_landmarks {
            let progress;
            (progress, work) = self.search(map, filter, goals, budget.min(allowed), watch);
            self.until_landmarks = Some(allowed.saturating_sub(work));
            if !matches!(progress, Progress::Paused) {
                return (progress, work);
            }
        }
        if work >= budget {
            return (Progress::Paused, work);
        }
        if self.until_landmarks.is_some() {
            work += self.take_up_landmarks(map, goals.nodes());
        }
        // Edits may invalidate the landmarks before every slice, so each slice visits at least one block to make progress.
        let left = budget.saturating_sub(work).max(1);
        let (progress, more) = self.search(map, filter, goals, left, watch);
        (progress, work + more)
    }

    fn search<W: Watch>(
        &mut self,
        map: IndexedMap,
        filter: &Filter,
        goals: &GoalSet,
        budget: u64,
        watch: &mut W,
    ) -> (Progress, u64) {
        let grid = map.grid;
        let space = GridSpace::new(grid, self.pricing).with_terms(filter, &self.terms);
        let landmarks = map.landmarks.bounds(grid, self.lane_mask);
        let estimate = Estimate::new(
            grid,
            &self.goal_bounds,
            landmarks,
            self.pricing,
            self.sweep.level,
        );
        let is_gone = |goal: Node| !goals.contains(goal) || !grid.cell(goal).is_open();
        let bounding =
            WORK_TO_BOUND * self.goal_bounds.len() as u64 * u64::from(!landmarks.is_empty());
        let mut work = 0;
        loop {
            while self
                .reached
                .peek()
                .is_some_and(|&Reverse((_, goal))| is_gone(goal))
            {
                self.reached.pop();
            }
            let best = self.reached.peek().map(|&Reverse(best)| best);
            let key = self.sweep.next_key();
            let least = key.into_iter().chain(best.map(|(cost, _)| cost)).min();
            self.has_hit_limit = least.is_some_and(|least| least > filter.limit);
            match best {
                _ if least.is_none() || self.has_hit_limit => return (Progress::Exhausted, work),
                Some((cost, goal)) if least == Some(cost) => return (Progress::Found(goal), work),
                _ if work >= budget => return (Progress::Paused, work),
                _ => {}
            }
            let Some((block, more)) = self.sweep.advance(&space, &estimate) else {
                return (Progress::Exhausted, work);
            };
            work += more + bounding;
            let first = self.goals.partition_point(|(at, _)| at.block < block);
            for &(at, goal) in self.goals[first..]
                .iter()
                .take_while(|(at, _)| at.block == block)
            {
                self.reached
                    .extend(self.sweep.get(at).map(|cost| Reverse((cost, goal))));
            }
            if W::LISTENS
                && let Some(sheet) = self.sweep.sheet(block)
            {
                let node_at = grid.nodes_of_block(block);
                for index in sheet.reached() {
                    watch.see(|| Step::Visited(grid.shape().pos(node_at(index))));
                }
            }
        }
    }

    #[cfg(test)]
    pub fn set_level(&mut self, level: fearless_simd::Level) {
        self.sweep.level = level;
        self.goal_sweep.level = level;
    }

    /// Whether the cost limit has ended the search.
    pub fn has_hit_limit(&self) -> bool {
        self.has_hit_limit
    }

    pub fn distance(&self, grid: &Grid, node: Node) -> Option<Cost> {
        self.sweep.get(grid.block_cell(node))
    }

    /// Takes in some edits. `eased` are the cells onto which a step is new or cheaper. Returns the work
    /// done, or `None` if the search cannot go on because a cost is finer than its grain.
    pub fn absorb(
        &mut self,
        map: IndexedMap,
        filter: &Filter,
        eased: impl Iterator<Item = Node>,
    ) -> Option<u64> {
        let (grid, mut work) = (map.grid, filter.marked().len() as u64 / 2);
        if filter.grain(grid) < self.sweep.grain() {
            return None;
        }
        self.terms.reset(grid, filter);
        let space = GridSpace::new(grid, self.pricing).with_terms(filter, &self.terms);
        self.sweep.grow(&space);
        self.sweep
            .seed_start(&space, grid.block_cell(self.start), &());
        self.until_landmarks = Some(0);
        for node in eased {
            work += 1;
            for node in grid.edges_to(node).map(|edge| edge.from).chain([node]) {
                let (at, mut cells) = (grid.block_cell(node), CellSet::default());
                if self.sweep.get(at).is_some() {
                    cells.insert(at.index);
                    self.sweep.revisit(at.block, cells, 0, &());
                }
            }
        }
        Some(work)
    }

    /// The path that has been found between the query's start and `goal`, and its cost. It is empty if
    /// edits have left no way to trace it.
    pub fn path(&self, grid: &Grid, filter: &Filter, goal: Node) -> (Vec<Pos>, Cost) {
        let space = &GridSpace::new(grid, self.pricing).with_terms(filter, &self.terms);
        let is_forward = self.pricing == Pricing::Forward;
        let last = if is_forward { goal } else { filter.start };
        let line = grid.shape().lattice(goal) - grid.shape().lattice(filter.start);
        let steps = line
            .abs()
            .element_sum()
            .min(grid.shape().span().cast_signed()) as usize
            + 1;
        let tracer = Tracer {
            sweep: &self.sweep,
            space,
        };
        let Some(mut descent) = tracer.descend(grid.block_cell(last), steps) else {
            return (Vec::new(), 0);
        };
        if is_forward {
            descent.tiles.reverse();
        }
        if self.sweep.sheets().len() > 1 {
            join_runs(grid, filter, &mut descent.tiles);
        }
        (descent.tiles, descent.cost)
    }
}
