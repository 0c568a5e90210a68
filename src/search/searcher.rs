//! The memory of one search, which can pause and go on.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, VecDeque};

use fearless_simd::{Level, dispatch};

use super::best_first::{Cheapest, FirstCome, Greedy, LastCome, Progress, Run, trace};
use super::dead_ends::Filling;
use super::estimate::{Geometric, Target, WithLandmarks};
use super::frontier::{Frontier, RadixHeap};
use super::goals::Goals;
use super::labels::Labels;
use super::walk::Walk;
use super::{Algorithm, Navigator, NoPath, Solution, Step, Watch};
use crate::grid::{Cost, Node, Pos, Revision, cost_to_f64};

/// Runs searches, one at a time, on any map.
///
/// It keeps 8 bytes for each tile of the largest map that it has searched. Reuse it: once it has
/// grown, a search allocates nothing but its result. Walkers bring their own memory.
#[derive(Debug, Default)]
pub struct Searcher {
    algorithm: Algorithm,
    start: Pos,
    asked: Vec<Pos>,
    /// The state of the map that a search under way belongs to.
    running_on: Option<Revision>,
    visited: u64,
    uses_landmarks: bool,
    goals: Goals,
    targets: Vec<Target>,
    labels: Labels,
    heap: RadixHeap,
    queue: VecDeque<Node>,
    stack: Vec<Node>,
    greedy: BinaryHeap<Reverse<(Cost, Node)>>,
    filling: Filling,
    depths: Vec<(Pos, u32)>,
    walk: Option<Walk>,
    trail: Vec<Node>,
}

impl Searcher {
    /// Finds a path from `start` to the nearest of `goals`.
    ///
    /// The start may be blocked: whoever is built over can step out. Goals that are blocked or
    /// off the map are passed over as long as another is not.
    pub fn solve(
        &mut self,
        map: &Navigator,
        algorithm: Algorithm,
        start: Pos,
        goals: &[Pos],
    ) -> Solution {
        self.begin(algorithm, start, goals);
        self.finish(map, &mut ())
    }

    /// Sets the question for [`resume`](Self::resume), and drops any search under way.
    pub fn begin(&mut self, algorithm: Algorithm, start: Pos, goals: &[Pos]) {
        (self.algorithm, self.start, self.running_on) = (algorithm, start, None);
        self.asked.clear();
        self.asked.extend_from_slice(goals);
    }

    /// Runs the search to its end.
    pub fn finish(&mut self, map: &Navigator, watch: &mut impl Watch) -> Solution {
        loop {
            if let Some(solution) = self.resume(map, &mut { u64::MAX }, watch) {
                return solution;
            }
        }
    }

    /// Whether a search is paused, and would have to start over because the map has changed.
    pub fn is_stale(&self, map: &Navigator) -> bool {
        self.running_on.is_some_and(|on| on != map.revision())
    }

    /// Goes on with the search, taking one from `budget` for each tile visited. Returns `None` if
    /// the budget runs out first. An answer is always about the map as it is now.
    pub fn resume(
        &mut self,
        map: &Navigator,
        budget: &mut u64,
        watch: &mut impl Watch,
    ) -> Option<Solution> {
        if self.running_on != Some(map.revision())
            && let Err(failure) = self.set_out(map)
        {
            self.running_on = None;
            return Some(Solution::new(self.algorithm, Some(failure), 0));
        }
        let solution = match &mut self.walk {
            Some(walk) => walk.run(self.algorithm, map.grid(), budget, watch)?,
            None => self.search(map, budget, watch)?,
        };
        self.running_on = None;
        Some(solution)
    }

    fn set_out(&mut self, map: &Navigator) -> Result<(), NoPath> {
        let grid = map.grid();
        let start = grid.shape().node(self.start).ok_or(NoPath::StartOffMap)?;
        (self.visited, self.running_on) = (0, Some(map.revision()));
        self.walk = Walk::by(self.algorithm, grid, self.start, &self.asked).transpose()?;
        match self.algorithm {
            _ if self.walk.is_some() => return Ok(()),
            Algorithm::Flood => self.goals.clear(grid.shape()),
            _ => self.goals.reset(map, start, &self.asked)?,
        }
        let lanes = match self.algorithm {
            Algorithm::Auto => map.landmarks().ready(),
            _ => 0,
        };
        self.uses_landmarks = lanes != 0;
        let goals = self.goals.nodes();
        Target::bundle(&mut self.targets, grid, goals, map.landmarks(), lanes);
        self.labels.reset(grid.shape().len());
        self.labels.set(start, 0);
        self.filling = Filling::default();
        self.depths.clear();

        self.heap.reset(grid.grain());
        self.queue.clear();
        self.stack.clear();
        self.greedy.clear();
        match self.algorithm {
            Algorithm::Dfs => self.stack.push(start),
            Algorithm::BestFirst => self.greedy.push(Reverse((0, start))),
            exact if exact.is_exact() => self.heap.push(0, start),
            _ => self.queue.push_back(start),
        }
        Ok(())
    }

    fn search(
        &mut self,
        map: &Navigator,
        budget: &mut u64,
        watch: &mut impl Watch,
    ) -> Option<Solution> {
        let (grid, labels) = (map.grid(), &mut self.labels);
        if self.algorithm == Algorithm::DeadEndFilling
            && !self.filling.run(grid, &self.goals, labels, budget, watch)
        {
            return None;
        }
        let (progress, visited) = match self.algorithm {
            Algorithm::Flood => self.flood(map, *budget, watch),
            _ => self.run(map, *budget, watch),
        };
        *budget -= visited;
        self.visited += visited;
        let mut solution = Solution::new(self.algorithm, None, self.visited + self.filling.filled);
        match progress {
            Progress::Paused => return None,
            Progress::Found(goal) => self.trace(map, goal, &mut solution),
            Progress::Exhausted if self.algorithm == Algorithm::Flood => {
                solution.depths = std::mem::take(&mut self.depths);
            }
            Progress::Exhausted => solution.failure = Some(NoPath::Unreachable),
        }
        Some(solution)
    }

    fn run(&mut self, map: &Navigator, budget: u64, watch: &mut impl Watch) -> (Progress, u64) {
        let run = Run {
            grid: map.grid(),
            goals: &self.goals,
            labels: &mut self.labels,
            watch,
            budget,
        };
        let geometric = || Geometric::new(map.grid(), &self.targets);
        let (heap, landmarks) = (&mut self.heap, map.landmarks());
        match self.algorithm {
            Algorithm::Auto if self.uses_landmarks => dispatch!(Level::new(), simd => {
                run.go(heap, Cheapest, &WithLandmarks { simd, geometric: geometric(), landmarks })
            }),
            Algorithm::Auto | Algorithm::AStar => run.go(heap, Cheapest, &geometric()),
            Algorithm::Dijkstra => run.go(heap, Cheapest, &()),
            Algorithm::Dfs => run.go(&mut self.stack, LastCome, &()),
            Algorithm::BestFirst => run.go(&mut self.greedy, Greedy, &geometric()),
            _ => run.go(&mut self.queue, FirstCome, &()),
        }
    }

    /// BFS with no goal, one visit at a time so that each tile's depth can be noted.
    fn flood(&mut self, map: &Navigator, budget: u64, watch: &mut impl Watch) -> (Progress, u64) {
        for visited in 0..budget {
            let Some(&node) = self.queue.front() else {
                return (Progress::Exhausted, visited);
            };
            let pos = map.grid().shape().pos(node);
            let depth = self.labels.get(node).unwrap_or_default() as u32;
            self.depths.push((pos, depth));
            watch.see(|| Step::Depth(pos, depth));
            let run = Run {
                grid: map.grid(),
                goals: &self.goals,
                labels: &mut self.labels,
                watch: &mut (),
                budget: 1,
            };
            run.go(&mut self.queue, FirstCome, &());
        }
        (Progress::Paused, budget)
    }

    fn trace(&mut self, map: &Navigator, goal: Node, solution: &mut Solution) {
        let grid = map.grid();
        let cost = if self.algorithm.is_exact() {
            trace(grid, &self.labels, Cheapest, goal, &mut self.trail)
        } else {
            trace(grid, &self.labels, FirstCome, goal, &mut self.trail)
        };
        let trail = self.trail.iter().rev();
        solution.path = trail.map(|&node| grid.shape().pos(node)).collect();
        solution.cost = cost_to_f64(cost);
    }
}
