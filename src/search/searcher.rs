//! The memory of one search, which can pause and go on.

use std::collections::VecDeque;

use fearless_simd::{Level, dispatch};

use super::best_first::{ByCost, BySteps, Progress, Run, trace};
use super::estimate::{Geometric, Target, WithLandmarks};
use super::frontier::{Frontier, RadixHeap};
use super::goals::Goals;
use super::labels::Labels;
use super::{Algorithm, Navigator, NoPath, Solution, Watch};
use crate::grid::{Node, Pos, Revision, cost_to_f64};

/// Runs searches, one at a time, on any map.
///
/// It keeps 8 bytes for each tile of the largest map that it has searched. Reuse it: once it has
/// grown, a search allocates nothing but its path.
#[derive(Clone, Debug, Default)]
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
            return Some(Solution::failed(self.algorithm, failure, 0));
        }
        let (progress, visited) = self.run(map, *budget, watch);
        *budget -= visited;
        self.visited += visited;
        let solution = match progress {
            Progress::Paused => return None,
            Progress::Found(goal) => self.solution(map, goal),
            Progress::Exhausted => {
                Solution::failed(self.algorithm, NoPath::Unreachable, self.visited)
            }
        };
        self.running_on = None;
        Some(solution)
    }

    fn set_out(&mut self, map: &Navigator) -> Result<(), NoPath> {
        let grid = map.grid();
        let start = grid.shape().node(self.start).ok_or(NoPath::StartOffMap)?;
        self.goals.reset(map, start, &self.asked)?;
        let lanes = match self.algorithm {
            Algorithm::Auto => map.landmarks().ready(),
            _ => 0,
        };
        self.uses_landmarks = lanes != 0;
        let goals = self.goals.nodes();
        Target::bundle(&mut self.targets, grid, goals, map.landmarks(), lanes);
        self.labels.reset(grid.shape().len());
        self.labels.improve(start, 0);
        self.heap.reset(grid.grain());
        self.heap.push(0, start);
        self.queue.clear();
        self.queue.push_back(start);
        (self.visited, self.running_on) = (0, Some(map.revision()));
        Ok(())
    }

    fn run(&mut self, map: &Navigator, budget: u64, watch: &mut impl Watch) -> (Progress, u64) {
        let run = Run {
            grid: map.grid(),
            goals: &self.goals,
            labels: &mut self.labels,
            watch,
            budget,
        };
        let geometric = Geometric::new(map.grid(), &self.targets);
        let (heap, landmarks) = (&mut self.heap, map.landmarks());
        match self.algorithm {
            Algorithm::Auto if self.uses_landmarks => dispatch!(Level::new(), simd => {
                run.go(heap, ByCost, &WithLandmarks { simd, geometric, landmarks })
            }),
            Algorithm::Auto | Algorithm::AStar => run.go(heap, ByCost, &geometric),
            Algorithm::Dijkstra => run.go(heap, ByCost, &()),
            Algorithm::Bfs => run.go(&mut self.queue, BySteps, &()),
        }
    }

    fn solution(&mut self, map: &Navigator, goal: Node) -> Solution {
        let grid = map.grid();
        let cost = if self.algorithm.is_exact() {
            trace(grid, &self.labels, ByCost, goal, &mut self.trail)
        } else {
            trace(grid, &self.labels, BySteps, goal, &mut self.trail)
        };
        let trail = self.trail.iter().rev();
        Solution {
            algorithm: self.algorithm,
            failure: None,
            path: trail.map(|&node| grid.shape().pos(node)).collect(),
            cost: cost_to_f64(cost),
            visited: self.visited,
        }
    }
}
