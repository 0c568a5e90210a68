//! The state of one run of one algorithm, from a start to a set of goal cells.

mod accelerated;
mod edits;

use std::cmp::Reverse;
use std::collections::{BinaryHeap, VecDeque};

use fearless_simd::{Level, dispatch};

use super::best_first::{
    BreadthFirst, Cheapest, DepthFirst, Greedy, Policy, Progress, SearchSlice, StepTracer,
};
use super::dead_ends::DeadEndFiller;
use super::distance_table::DistanceTable;
use super::filter::Filter;
use super::frontier::{Edited, Frontier, RadixHeap};
use super::goal_set::GoalSet;
use super::heuristic::{Alt, GoalBounds, StraightLine};
use super::index::{BlockSearch, LongMoveSearch};
use super::landmarks::Bounds;
use super::{Algorithm, Navigator, Step, Watch};
use crate::grid::{Cost, Grid, Node, Pos};

/// What a search moves over.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
enum Moves {
    #[default]
    Steps,
    /// Jump points or corridors.
    Long,
    Blocks,
}

#[derive(Debug, Default)]
pub(super) struct SearchState {
    pub filter: Filter,
    pub goals: GoalSet,
    pub distances: DistanceTable,
    /// Whether the cost limit has kept the search from a cell.
    pub hit_limit: bool,
    pub depths: Vec<(Pos, u32)>,
    algorithm: Algorithm,
    /// The landmarks that a search by steps uses.
    lane_mask: u32,
    goal_bounds: Vec<GoalBounds>,
    heap: RadixHeap,
    queue: VecDeque<Node>,
    stack: Vec<Node>,
    greedy: BinaryHeap<Reverse<(Cost, Node)>>,
    dead_ends: DeadEndFiller,
    path_nodes: Vec<Node>,
    moves: Moves,
    long_moves: LongMoveSearch,
    pub blocks: BlockSearch,
    long_path: (Vec<Pos>, Cost),
    /// The query's goal, if the search runs backwards from it.
    backwards_from: Option<Node>,
    /// Whether the map has changed since the search began.
    has_met_edits: bool,
}

impl SearchState {
    /// Sets the goals to those of `ends` that neither the regions nor the filter rule out, and
    /// returns whether there are any.
    pub fn set_goals(&mut self, map: &Navigator, ends: impl Iterator<Item = Node>) -> bool {
        let filter = &self.filter;
        let possible = ends.filter(|&end| map.may_reach(filter.start, end) && filter.may_stop(end));
        self.goals.reset(map.grid().shape(), possible);
        !self.goals.nodes().is_empty()
    }

    /// Starts a forward search from the filter's start. Edits cannot force this kind of search to restart. Only Dijkstra's
    /// search and a flood may have no goal.
    pub fn init(&mut self, map: &Navigator, algorithm: Algorithm) {
        self.hit_limit = false;
        self.has_met_edits = false;
        self.filter.waive_terms(false);
        self.backwards_from = None;
        self.init_from(map, algorithm, self.filter.start);
    }

    /// The landmarks that a search by steps can use.
    fn lanes_for_steps(&self, map: &Navigator) -> u32 {
        let uses_landmarks = self.algorithm == Algorithm::Auto && map.bounds().covers_cells();
        if uses_landmarks {
            map.landmarks().ready()
        } else {
            0
        }
    }

    fn init_from(&mut self, map: &Navigator, algorithm: Algorithm, start: Node) {
        let grid = map.grid();
        self.algorithm = algorithm;
        if algorithm == Algorithm::Auto && map.index().suits_blocks() {
            self.moves = Moves::Blocks;
            let is_backwards = self.backwards_from.is_some();
            return (self.blocks).init(
                map.indexed(),
                &self.filter,
                start,
                self.goals.nodes(),
                is_backwards,
            );
        }
        self.moves = Moves::Steps;
        self.lane_mask = self.lanes_for_steps(map);
        let landmarks = map.landmarks().bounds(grid, self.lane_mask);
        GoalBounds::group(&mut self.goal_bounds, grid, self.goals.nodes(), landmarks);
        self.distances.reset(grid.shape().len());
        self.distances.set(start, 0);
        self.dead_ends = DeadEndFiller::default();
        self.depths.clear();

        self.heap.reset(self.filter.grain(grid));
        self.queue.clear();
        self.stack.clear();
        self.greedy.clear();
        match algorithm {
            Algorithm::Dfs => self.stack.push(start),
            Algorithm::BestFirst => self.greedy.push(Reverse((0, start))),
            exact if exact.is_exact() => self.heap.push(0, start),
            _ => self.queue.push_back(start),
        }
    }

    /// Lets a search that [`init`](Self::init) began, and that has found `goal`, continue to the next goal. Returns the cost of
    /// `goal`.
    pub fn skip_goal(&mut self, map: &Navigator, goal: Node) -> Cost {
        self.goals.skip_goal(goal);
        if self.moves == Moves::Blocks {
            return self.blocks.distance(map.grid(), goal).unwrap_or_default();
        }
        let distance = self.distances.get(goal).unwrap_or_default();
        self.distances.set(goal, distance);
        self.heap.push(0, goal);
        distance
    }

    /// Continues the search, and takes the work from `budget`. Returns how the slice ended, and how
    /// many tiles it visited.
    pub fn run(
        &mut self,
        map: &Navigator,
        budget: &mut u64,
        watch: &mut impl Watch,
    ) -> (Progress, u64) {
        let (progress, visited) = match self.moves {
            Moves::Steps => self.run_steps(map, budget, watch),
            Moves::Long => return self.run_long_moves(map, budget, watch),
            Moves::Blocks => {
                let (goals, filter) = (&self.goals, &self.filter);
                let (progress, work) =
                    self.blocks
                        .run(map.indexed(), filter, goals, *budget, watch);
                self.hit_limit = self.blocks.has_hit_limit();
                *budget = budget.saturating_sub(work);
                (progress, work)
            }
        };
        match progress {
            Progress::Found(end) => (Progress::Found(self.backwards_from.unwrap_or(end)), visited),
            other => (other, visited),
        }
    }

    fn run_steps(
        &mut self,
        map: &Navigator,
        budget: &mut u64,
        watch: &mut impl Watch,
    ) -> (Progress, u64) {
        let (grid, filled) = (map.grid(), self.dead_ends.filled);
        let (progress, visited) = match self.algorithm {
            Algorithm::Flood => self.flood(map, *budget, watch),
            Algorithm::DeadEndFilling
                if !(self.dead_ends).run(grid, &self.goals, &mut self.distances, budget, watch) =>
            {
                (Progress::Paused, 0)
            }
            _ => self.run_best_first(map, *budget, watch),
        };
        *budget = budget.saturating_sub(visited);
        (progress, visited + self.dead_ends.filled - filled)
    }

    fn run_best_first(
        &mut self,
        map: &Navigator,
        budget: u64,
        watch: &mut impl Watch,
    ) -> (Progress, u64) {
        let (grid, goal_bounds) = (map.grid(), &self.goal_bounds);
        let slice = SearchSlice {
            grid,
            goals: &self.goals,
            filter: &self.filter,
            distances: &mut self.distances,
            hit_limit: &mut self.hit_limit,
            watch,
            budget,
        };
        let (heap, landmarks) = (&mut self.heap, map.landmarks().bounds(grid, self.lane_mask));
        let how = (self.algorithm, self.backwards_from.is_some());
        match self.algorithm {
            exact if exact.is_exact() && self.has_met_edits => {
                let start = self.filter.start;
                run_exact(
                    slice,
                    &mut Edited { heap, grid, start },
                    how,
                    goal_bounds,
                    landmarks,
                )
            }
            exact if exact.is_exact() => run_exact(slice, heap, how, goal_bounds, landmarks),
            Algorithm::Dfs => slice.run(&mut self.stack, DepthFirst, &()),
            Algorithm::BestFirst => slice.run(
                &mut self.greedy,
                Greedy,
                &StraightLine::ignoring_shortcuts(grid, goal_bounds),
            ),
            _ => slice.run(&mut self.queue, BreadthFirst, &()),
        }
    }

    /// Runs BFS with no goal, one visit at a time so that each tile's depth can be noted.
    fn flood(&mut self, map: &Navigator, budget: u64, watch: &mut impl Watch) -> (Progress, u64) {
        for visited in 0..budget {
            let Some(&node) = self.queue.front() else {
                return (Progress::Exhausted, visited);
            };
            let pos = map.grid().shape().pos(node);
            let depth = self.distances.get(node).unwrap_or_default() as u32;
            self.depths.push((pos, depth));
            watch.see(|| Step::Depth(pos, depth));
            self.run_best_first(map, 1, &mut ());
        }
        (Progress::Paused, budget)
    }

    fn tracer<'a, P: Policy>(&'a self, grid: &'a Grid, policy: P) -> StepTracer<'a, P> {
        StepTracer {
            grid,
            filter: &self.filter,
            distances: &self.distances,
            policy,
        }
    }

    /// The path to a cell that has been visited, and its cost.
    pub fn path_to(&mut self, map: &Navigator, end: Node) -> (Vec<Pos>, Cost) {
        let grid = map.grid();
        match self.moves {
            Moves::Steps => {}
            Moves::Long => return std::mem::take(&mut self.long_path),
            Moves::Blocks => return self.blocks.path(grid, &self.filter, end),
        }
        let mut path_nodes = std::mem::take(&mut self.path_nodes);
        let cost = match self.backwards_from {
            _ if self.has_met_edits => self.trace_past_edits(grid, end, &mut path_nodes),
            Some(_) => self
                .tracer(grid, Cheapest::<true>)
                .trace(self.filter.start, &mut path_nodes),
            None if self.algorithm.is_exact() => self
                .tracer(grid, Cheapest::<false>)
                .trace(end, &mut path_nodes),
            None => self.tracer(grid, BreadthFirst).trace(end, &mut path_nodes),
        };
        if self.backwards_from.is_none() {
            path_nodes.reverse();
        }
        let path = path_nodes
            .iter()
            .map(|&node| grid.shape().pos(node))
            .collect();
        self.path_nodes = path_nodes;
        (path, cost)
    }
}

/// Runs a slice of an exact search, with the heuristic that suits it.
fn run_exact(
    slice: SearchSlice<impl Watch>,
    heap: &mut impl Frontier,
    (algorithm, is_backwards): (Algorithm, bool),
    goal_bounds: &[GoalBounds],
    landmarks: Bounds,
) -> (Progress, u64) {
    let grid = slice.grid;
    let straight_line = || StraightLine::new(grid, goal_bounds, is_backwards);
    match algorithm {
        Algorithm::Dijkstra => slice.run(heap, Cheapest::<false>, &()),
        _ if is_backwards && landmarks.is_empty() => {
            slice.run(heap, Cheapest::<true>, &straight_line())
        }
        _ if is_backwards => dispatch!(Level::new(), simd => {
            slice.run(heap, Cheapest::<true>, &Alt { simd, straight_line: straight_line(), landmarks })
        }),
        _ if !landmarks.is_empty() => dispatch!(Level::new(), simd => {
            slice.run(heap, Cheapest::<false>, &Alt { simd, straight_line: straight_line(), landmarks })
        }),
        _ => slice.run(heap, Cheapest::<false>, &straight_line()),
    }
}
