//! A* over the long moves of jump points and corridors.

use fearless_simd::{Level, dispatch};
use glam::IVec2;

use super::corridor_moves::{ChainTerms, CorridorExpander};
use super::corridors::SlotRange;
use super::expander::{Expander, Successor};
use super::jump_points::{self, JumpExpander};
use super::marks::Marks;
use super::{Index, IndexData, IndexedMap, IndexedQuery, Scratch};
use crate::grid::{Cost, Grid, Node, Pos};
use crate::search::best_first::Progress;
use crate::search::distance_table::DistanceTable;
use crate::search::frontier::Frontier;
use crate::search::heuristic::{Alt, GoalBounds, Heuristic, SimpleAlt, StraightLine};
use crate::search::{Step, Watch};

/// A visit to a jump point or a junction takes about as long as this many plain visits.
pub(super) const WORK_PER_LONG_MOVE: u64 = 3;

/// A resumable search over jump points or corridors.
#[derive(Debug, Default)]
pub(crate) struct LongMoveSearch {
    /// Every successor generated so far, the start first. The heap holds indices into this.
    successors: Vec<Successor>,
    /// The goals of the search, and where they are on the lattice.
    goals: Vec<Node>,
    goal_coords: Vec<IVec2>,
    /// With corridors: the query's own start and goal, which may lie outside the core.
    start: Node,
    goal: Node,
    /// With corridors: the dead-end tiles that lead from the start, and from the goal, to the core.
    tails: [Vec<SlotRange>; 2],
    goal_bounds: Vec<GoalBounds>,
    lane_mask: u32,
    is_backwards: bool,
    marks: Marks,
    /// With corridors: the terms on their tiles, and the cost that those terms add to the tails. That cost is `None` if a term
    /// blocks a tail.
    chain_terms: ChainTerms,
    tail_surcharge: Option<Cost>,
    /// The successors on the path, last first.
    path_indices: Vec<u32>,
}

impl LongMoveSearch {
    /// Starts a query that the index [`serves`](Index::serves). Returns false if the index turns out to be unable to serve it.
    pub fn init(&mut self, map: IndexedMap, query: IndexedQuery, scratch: Scratch) -> bool {
        let IndexedQuery {
            start,
            goals,
            lane_mask,
            is_backwards,
        } = query;
        let (grid, shape) = (map.grid, map.grid.shape());
        let mut from = start;
        self.goals.clear();
        match (&map.index.data, goals) {
            (IndexData::JumpPoints(_), _) => {
                self.goals.extend(goals);
                (self.marks).reset(scratch.filter.marked().map(|node| shape.lattice(node)));
            }
            (IndexData::Corridors(corridors), &[goal]) => {
                self.tails.iter_mut().for_each(Vec::clear);
                self.start = start;
                self.goal = goal;
                let Some([core_start, core_goal]) = corridors.climb([start, goal], &mut self.tails)
                else {
                    return false;
                };
                self.chain_terms.reset(corridors, scratch.filter);
                let core = [core_start, core_goal];
                self.tail_surcharge =
                    (self.chain_terms).on_tails(scratch.filter, &self.tails, core, goal);
                from = core_start;
                self.goals.push(core_goal);
            }
            _ => return false,
        }
        self.goal_coords.clear();
        self.goal_coords
            .extend(self.goals.iter().map(|&goal| shape.lattice(goal)));
        self.lane_mask = if self.goals == [from] { 0 } else { lane_mask };
        self.is_backwards = is_backwards;
        let landmarks = map.landmarks.bounds(grid, self.lane_mask);
        GoalBounds::group(&mut self.goal_bounds, grid, &self.goals, landmarks);
        self.successors.clear();
        self.successors.push(Successor {
            node: from,
            coords: shape.lattice(from),
            via: [0; 2],
            parent: 0,
        });
        scratch.distances.reset(shape.len());
        scratch.distances.set(from, 0);
        scratch.heap.reset(scratch.filter.grain(grid));
        scratch.heap.push(0, 0);
        true
    }

    /// Searches, and takes the work from `work`. Returns how the slice ended, and how many cells it
    /// visited.
    pub fn run(
        &mut self,
        map: IndexedMap,
        scratch: Scratch,
        work: &mut u64,
        watch: &mut impl Watch,
    ) -> (Progress, u64) {
        let budget = work.div_ceil(WORK_PER_LONG_MOVE);
        let (grid, goal_coords) = (map.grid, std::mem::take(&mut self.goal_coords));
        let marks = std::mem::take(&mut self.marks);
        let outcome = match &map.index.data {
            IndexData::JumpPoints(table) if grid.layout().has_diagonals() => self.run_with(
                map,
                &JumpExpander::<true>::new(table, grid, &goal_coords, &marks),
                scratch,
                budget,
                watch,
            ),
            IndexData::JumpPoints(table) => self.run_with(
                map,
                &JumpExpander::<false>::new(table, grid, &goal_coords, &marks),
                scratch,
                budget,
                watch,
            ),
            IndexData::Corridors(corridors) if self.tail_surcharge.is_some() => {
                let terms = std::mem::take(&mut self.chain_terms);
                let expander =
                    CorridorExpander::new(corridors, grid, self.goals[0], scratch.filter, &terms);
                let outcome = self.run_with(map, &expander, scratch, budget, watch);
                self.chain_terms = terms;
                match outcome {
                    (Progress::Found(_), visited) => (Progress::Found(self.goal), visited),
                    other => other,
                }
            }
            _ => (Progress::Exhausted, 0),
        };
        *work = work.saturating_sub(WORK_PER_LONG_MOVE * outcome.1);
        self.goal_coords = goal_coords;
        self.marks = marks;
        outcome
    }

    /// Picks the heuristic, and runs the search with `expander`.
    fn run_with(
        &mut self,
        map: IndexedMap,
        expander: &impl Expander,
        scratch: Scratch,
        budget: u64,
        watch: &mut impl Watch,
    ) -> (Progress, u64) {
        let grid = map.grid;
        let landmarks = map.landmarks.bounds(grid, self.lane_mask);
        let goal_bounds = std::mem::take(&mut self.goal_bounds);
        let straight_line = StraightLine::new(grid, &goal_bounds, self.is_backwards);
        let outcome = if !landmarks.is_empty() && straight_line.is_simple() {
            dispatch!(Level::new(), simd => {
                let alt = SimpleAlt::new(simd, &straight_line, landmarks);
                self.search(grid, expander, &alt, scratch, budget, watch)
            })
        } else if !landmarks.is_empty() {
            dispatch!(Level::new(), simd => {
                self.search(grid, expander, &Alt { simd, straight_line, landmarks }, scratch, budget, watch)
            })
        } else {
            self.search(grid, expander, &straight_line, scratch, budget, watch)
        };
        self.goal_bounds = goal_bounds;
        outcome
    }

    /// The A* loop. Always inlined, so that it is compiled with the vector instructions of its
    /// caller.
    #[inline(always)]
    fn search(
        &mut self,
        grid: &Grid,
        expander: &impl Expander,
        heuristic: &impl Heuristic<Coords = IVec2>,
        Scratch {
            distances,
            heap,
            filter,
            hit_limit,
        }: Scratch,
        budget: u64,
        watch: &mut impl Watch,
    ) -> (Progress, u64) {
        let mut visited = 0;
        while visited < budget {
            let Some(current) = heap.pop() else {
                return (Progress::Exhausted, visited);
            };
            // Of several successors on one cell, the cheapest comes out first.
            let successor = self.successors[current as usize];
            let Some(distance) = distances.visit(successor.node) else {
                continue;
            };
            if heap.last_key() > filter.limit {
                *hit_limit = true;
                return (Progress::Exhausted, visited);
            }
            visited += 1;
            watch.see(|| Step::Visited(grid.shape().pos(successor.node)));
            if self.goals.contains(&successor.node) {
                self.path_indices.clear();
                let parent_of = |&at: &u32| (at != 0).then(|| self.successors[at as usize].parent);
                self.path_indices
                    .extend(std::iter::successors(Some(current), parent_of));
                return (Progress::Found(successor.node), visited);
            }
            let (is_backwards, uses_landmarks) = (self.is_backwards, self.lane_mask != 0);
            let successors = &mut self.successors;
            expander.expand_any(
                (grid, filter, is_backwards),
                &successor,
                #[inline(always)]
                |node, coords, cost, via| {
                    heuristic.prefetch(node);
                    if distances.would_improve(node, distance + cost) {
                        distances.set(node, distance + cost);
                        if uses_landmarks {
                            expander.prefetch_ahead(node, via, |ahead| heuristic.prefetch(ahead));
                        }
                        heap.push(
                            distance + cost + heuristic.estimate(coords, node),
                            successors.len() as u32,
                        );
                        successors.push(Successor {
                            node,
                            coords,
                            via,
                            parent: current,
                        });
                    }
                },
            );
        }
        (Progress::Paused, visited)
    }

    /// The path that has been found, and its cost.
    pub fn path(&self, grid: &Grid, index: &Index, distances: &DistanceTable) -> (Vec<Pos>, Cost) {
        let successors = || {
            self.path_indices
                .iter()
                .rev()
                .map(|&at| &self.successors[at as usize])
        };
        let searched = distances
            .get(self.successors[self.path_indices[0] as usize].node)
            .unwrap_or_default();
        let (first, shape) = (self.successors[0].node, grid.shape());
        let IndexData::Corridors(corridors) = &index.data else {
            let jumps = successors().map(|successor| successor.via);
            let mut path = Vec::with_capacity(jumps.map(|[_, steps]| steps.max(1) as usize).sum());
            successors().for_each(|successor| jump_points::write(grid, successor, &mut path));
            if self.is_backwards {
                path.reverse();
            }
            return (path, searched);
        };
        let [start_tail, goal_tail] = &self.tails;
        let tails = || self.tails.iter().flatten().copied();
        let ranges = tails().chain(successors().map(|successor| successor.via));
        let length =
            self.path_indices.len() + ranges.map(|[a, b]| a.abs_diff(b) as usize).sum::<usize>();
        let mut path = Vec::with_capacity(length);
        start_tail
            .iter()
            .for_each(|&range| corridors.write(range, &mut path));
        for successor in successors() {
            corridors.write(successor.via, &mut path);
            path.push(shape.pos(successor.node));
        }
        goal_tail
            .iter()
            .rev()
            .for_each(|&[a, b]| corridors.write([b, a], &mut path));
        let climbed: Cost = tails().map(|range| corridors.cost(grid, range)).sum();
        // The query's start costs nothing, but the cell at which the path enters the core does.
        let entry = |node| grid.cell(node).cost.units();
        let climbed = climbed + self.tail_surcharge.unwrap_or(0);
        (path, searched + climbed + entry(first) - entry(self.start))
    }
}
