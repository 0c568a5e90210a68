//! One run of one algorithm from a start to some cells, and the memory that it needs.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, VecDeque};

use fearless_simd::{Level, dispatch};

use super::best_first::{Cheapest, FirstCome, Greedy, LastCome, Policy, Progress, Run, Tracer};
use super::dead_ends::Filling;
use super::estimate::{Geometric, Target, WithLandmarks};
use super::express::{Ride, Scratch};
use super::filter::Filter;
use super::frontier::{Frontier, RadixHeap};
use super::goals::Goals;
use super::labels::Labels;
use super::{Algorithm, Navigator, Step, Watch};
use crate::grid::{Cost, Grid, Node, Pos};

/// A visit that makes long moves takes about as long as this many plain ones.
const WORK_PER_STOP: u64 = 3;

#[derive(Debug, Default)]
pub(super) struct Pass {
    pub filter: Filter,
    pub goals: Goals,
    pub labels: Labels,
    /// Whether the cost limit has kept it from a cell.
    pub cut_short: bool,
    pub depths: Vec<(Pos, u32)>,
    algorithm: Algorithm,
    uses_landmarks: bool,
    targets: Vec<Target>,
    heap: RadixHeap,
    queue: VecDeque<Node>,
    stack: Vec<Node>,
    greedy: BinaryHeap<Reverse<(Cost, Node)>>,
    filling: Filling,
    trail: Vec<Node>,
    ride: Ride,
    riding: bool,
    /// The true goal, if the search runs backwards from it.
    turned_from: Option<Node>,
}

impl Pass {
    /// Keeps those of `ends` that neither the regions nor the filter rule out, and returns whether
    /// there are any.
    pub fn aim(&mut self, map: &Navigator, ends: impl Iterator<Item = Node>) -> bool {
        let filter = &self.filter;
        let hopeful = ends.filter(|&end| map.may_reach(filter.start, end) && filter.may_stop(end));
        self.goals.reset(map.grid().shape(), hopeful);
        !self.goals.nodes().is_empty()
    }

    /// As [`set_out`](Self::set_out), with all that `auto` can do: an express index, or a search
    /// from the far end. The labels are then no distances from the start.
    pub fn set_out_fast(&mut self, map: &Navigator, algorithm: Algorithm) {
        let (grid, mut start) = (map.grid(), self.filter.start);
        if algorithm != Algorithm::Auto
            || !self.filter.is_empty()
            || !grid.is_regular()
            || !grid.cell(start).is_open()
        {
            return self.set_out(map, algorithm);
        }
        let mut turned_from = None;
        let lanes = if map
            .express()
            .makes_short_work(grid, start, self.goals.nodes())
        {
            0
        } else {
            map.landmarks().ready()
        };
        if let &[goal] = self.goals.nodes()
            && lanes != 0
            && map.express().is_symmetric()
            && map.landmarks().lies_behind(start, goal)
        {
            self.goals.reset(grid.shape(), [start]);
            (start, turned_from) = (goal, Some(goal));
        }
        let scratch = Scratch {
            labels: &mut self.labels,
            heap: &mut self.heap,
        };
        let riding = self
            .ride
            .set_out(map, start, self.goals.nodes(), lanes, scratch);
        if !riding {
            self.set_out_from(map, algorithm, start);
        }
        (self.cut_short, self.riding, self.turned_from) = (false, riding, turned_from);
    }

    /// Sets out from the filter' start. Only Dijkstra's search and a flood may have no goal.
    pub fn set_out(&mut self, map: &Navigator, algorithm: Algorithm) {
        (self.cut_short, self.riding, self.turned_from) = (false, false, None);
        self.set_out_from(map, algorithm, self.filter.start);
    }

    fn set_out_from(&mut self, map: &Navigator, algorithm: Algorithm, start: Node) {
        let grid = map.grid();
        let lanes = match algorithm {
            Algorithm::Auto => map.landmarks().ready(),
            _ => 0,
        };
        (self.algorithm, self.uses_landmarks) = (algorithm, lanes != 0);

        Target::bundle(
            &mut self.targets,
            grid,
            self.goals.nodes(),
            map.landmarks(),
            lanes,
        );
        self.labels.reset(grid.shape().len());
        self.labels.set(start, 0);
        self.filling = Filling::default();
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

    /// Lets an exact pass that has found `goal` go on to the next.
    pub fn pass_over(&mut self, goal: Node, distance: Cost) {
        self.goals.pass_over(goal);
        self.labels.set(goal, distance);
        self.heap.push(0, goal);
    }

    /// Returns how the stretch ended, and how many tiles it visited.
    pub fn run(
        &mut self,
        map: &Navigator,
        budget: &mut u64,
        watch: &mut impl Watch,
    ) -> (Progress, u64) {
        let (grid, filled) = (map.grid(), self.filling.filled);
        let (progress, visited) = match self.algorithm {
            _ if self.riding => {
                let scratch = Scratch {
                    labels: &mut self.labels,
                    heap: &mut self.heap,
                };
                let (progress, visited) =
                    self.ride
                        .run(map, scratch, budget.div_ceil(WORK_PER_STOP), watch);
                *budget = budget.saturating_sub(visited * (WORK_PER_STOP - 1));
                (progress, visited)
            }
            Algorithm::Flood => self.flood(map, *budget, watch),
            Algorithm::DeadEndFilling
                if !(self.filling).run(grid, &self.goals, &mut self.labels, budget, watch) =>
            {
                (Progress::Paused, 0)
            }
            _ => self.visit(map, *budget, watch),
        };
        *budget = budget.saturating_sub(visited);
        let progress = match progress {
            Progress::Found(end) => Progress::Found(self.turned_from.unwrap_or(end)),
            other => other,
        };
        (progress, visited + self.filling.filled - filled)
    }

    fn visit(&mut self, map: &Navigator, budget: u64, watch: &mut impl Watch) -> (Progress, u64) {
        let (grid, targets) = (map.grid(), &self.targets);
        let run = Run {
            grid,
            goals: &self.goals,
            filter: &self.filter,
            labels: &mut self.labels,
            cut_short: &mut self.cut_short,
            watch,
            budget,
        };
        let geometric = || Geometric::new(grid, targets);
        let (heap, landmarks) = (&mut self.heap, map.landmarks());
        match self.algorithm {
            Algorithm::Auto if self.turned_from.is_some() => dispatch!(Level::new(), simd => {
                run.go(heap, Cheapest::<true>, &WithLandmarks::<_, true> { simd, geometric: geometric(), landmarks })
            }),
            Algorithm::Auto if self.uses_landmarks => dispatch!(Level::new(), simd => {
                run.go(heap, Cheapest::<false>, &WithLandmarks::<_, false> { simd, geometric: geometric(), landmarks })
            }),
            Algorithm::Auto | Algorithm::AStar => run.go(heap, Cheapest::<false>, &geometric()),
            Algorithm::Dijkstra => run.go(heap, Cheapest::<false>, &()),
            Algorithm::Dfs => run.go(&mut self.stack, LastCome, &()),
            Algorithm::BestFirst => run.go(
                &mut self.greedy,
                Greedy,
                &Geometric::ignoring_shortcuts(grid, targets),
            ),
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
            self.visit(map, 1, &mut ());
        }
        (Progress::Paused, budget)
    }

    pub fn tracer<'a, P: Policy>(&'a self, grid: &'a Grid, policy: P) -> Tracer<'a, P> {
        Tracer {
            grid,
            filter: &self.filter,
            labels: &self.labels,
            policy,
        }
    }

    /// The path to a cell that has been visited, and its cost.
    pub fn path_to(&mut self, map: &Navigator, end: Node) -> (Vec<Pos>, Cost) {
        let grid = map.grid();
        if self.riding {
            let (mut path, cost) = self.ride.path(grid, map.express(), &self.labels);
            if self.turned_from.is_some() {
                path.reverse();
            }
            return (path, cost);
        }
        let mut trail = std::mem::take(&mut self.trail);
        let cost = match self.turned_from {
            Some(_) => self
                .tracer(grid, Cheapest::<true>)
                .trace(self.filter.start, &mut trail),
            None if self.algorithm.is_exact() => {
                self.tracer(grid, Cheapest::<false>).trace(end, &mut trail)
            }
            None => self.tracer(grid, FirstCome).trace(end, &mut trail),
        };
        if self.turned_from.is_none() {
            trail.reverse();
        }
        let path = trail.iter().map(|&node| grid.shape().pos(node)).collect();
        self.trail = trail;
        (path, cost)
    }
}
