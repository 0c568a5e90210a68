//! The memory of one search, which can pause and go on.

use super::best_first::Progress;
use super::closest::Closest;
use super::goal::End;
use super::pass::Pass;
use super::walk::Walk;
use super::{Algorithm, Goal, Navigator, Near, NoPath, Solution, Terms, Watch};
use crate::grid::{Grid, Node, Pos, Revision, cost_to_f64};

/// Runs searches, one at a time, on any map.
///
/// It keeps 8 bytes for each tile of the largest map that it has searched. Reuse it: once it has
/// grown, a search allocates nothing but its result. Walkers bring their own memory.
#[derive(Debug, Default)]
pub struct Searcher {
    algorithm: Algorithm,
    start: Pos,
    goal: Goal,
    /// The state of the map that a search under way belongs to.
    running_on: Option<Revision>,
    visited: u64,
    ends: Vec<End>,
    pub(super) pass: Pass,
    walk: Option<Walk>,
    closest: Option<Closest>,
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

    /// As [`solve`](Self::solve), for any [`Goal`].
    pub fn seek(
        &mut self,
        map: &Navigator,
        algorithm: Algorithm,
        start: Pos,
        goal: &Goal,
    ) -> Solution {
        self.begin_seeking(algorithm, start, goal);
        self.finish(map, &mut ())
    }

    /// Whether any path leads from one tile to another. It searches only if
    /// [`Navigator::look_up_reach`] cannot tell.
    pub fn reaches(&mut self, map: &Navigator, from: Pos, to: Pos) -> bool {
        let search = || self.solve(map, Algorithm::Auto, from, &[to]).solved();
        map.look_up_reach(from, to).unwrap_or_else(search)
    }

    /// Sets the question for [`resume`](Self::resume), and drops any search under way.
    pub fn begin(&mut self, algorithm: Algorithm, start: Pos, goals: &[Pos]) {
        self.begin_seeking(algorithm, start, &Goal::default());
        self.goal.targets.extend_from_slice(goals);
    }

    /// As [`begin`](Self::begin), for any [`Goal`]. A walker heeds only its targets and `near`.
    pub fn begin_seeking(&mut self, algorithm: Algorithm, start: Pos, goal: &Goal) {
        (self.algorithm, self.start, self.running_on) = (algorithm, start, None);
        let own = &mut self.goal;
        (own.near, own.or_closest, own.limit) = (goal.near, goal.or_closest, goal.limit);
        own.targets.clone_from(&goal.targets);
        own.terms.tiles.clone_from(&goal.terms.tiles);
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

    /// Drops any search under way, and readies the pass for a question from `start`.
    pub(super) fn mark(
        &mut self,
        grid: &Grid,
        start: Pos,
        terms: &Terms,
        limit: Option<f32>,
    ) -> Result<(), NoPath> {
        self.running_on = None;
        self.pass.filter.start = grid.shape().node(start).ok_or(NoPath::StartOffMap)?;
        self.pass.filter.reset(grid, terms, limit)
    }

    fn set_out(&mut self, map: &Navigator) -> Result<(), NoPath> {
        let (grid, goal, pass) = (map.grid(), &self.goal, &mut self.pass);
        pass.filter.start = grid.shape().node(self.start).ok_or(NoPath::StartOffMap)?;
        (self.visited, self.running_on) = (0, Some(map.revision()));
        (self.walk, self.closest) = (None, None);
        if self.algorithm.is_walker() {
            self.walk =
                Walk::by(self.algorithm, grid, self.start, &goal.tiles(grid)?).transpose()?;
            return Ok(());
        }
        pass.filter.reset(grid, &goal.terms, goal.limit)?;
        goal.resolve(grid, &mut self.ends);
        if self.algorithm == Algorithm::Flood {
            pass.goals.reset(grid.shape(), []);
        } else if !pass.aim(map, self.ends.iter().map(|end| end.0)) {
            return self.fall_back(grid, self.why_hopeless(grid));
        }
        pass.set_out_fast(map, self.algorithm);
        Ok(())
    }

    fn why_hopeless(&self, grid: &Grid) -> NoPath {
        let is_free = |&(end, _): &End| grid.cell(end).is_open() && self.pass.filter.may_stop(end);
        match self.goal.check(grid) {
            Err(reason) => reason,
            Ok(()) if self.goal.near == Near::On && !self.ends.iter().any(is_free) => {
                NoPath::GoalBlocked
            }
            Ok(()) => NoPath::Unreachable,
        }
    }

    /// Goes on to look for the closest tile, if that was asked for.
    fn fall_back(&mut self, grid: &Grid, reason: NoPath) -> Result<(), NoPath> {
        self.closest = (self.goal.or_closest).then(|| Closest::new(grid, &self.goal, reason));
        self.closest.as_ref().map(drop).ok_or(reason)
    }

    fn search(
        &mut self,
        map: &Navigator,
        budget: &mut u64,
        watch: &mut impl Watch,
    ) -> Option<Solution> {
        let grid = map.grid();
        if let Some(closest) = &mut self.closest {
            let end = closest.run(map, &mut self.pass, budget, watch)?;
            let visited = self.visited + closest.visited;
            let mut solution = Solution::new(self.algorithm, Some(closest.reason), visited);
            if let Some((end, target)) = end {
                let (path, cost) = self.pass.path_to(map, end);
                (solution.path, solution.cost, solution.target) = (path, cost_to_f64(cost), target);
            }
            return Some(solution);
        }
        let (progress, visited) = self.pass.run(map, budget, watch);
        self.visited += visited;
        let mut solution = Solution::new(self.algorithm, None, self.visited);
        let outcome = match progress {
            Progress::Paused => return None,
            Progress::Found(end) => self.fill_in(map, end, &mut solution),
            Progress::Exhausted if self.algorithm == Algorithm::Flood => {
                solution.depths = std::mem::take(&mut self.pass.depths);
                Ok(())
            }
            Progress::Exhausted if self.pass.cut_short => Err(NoPath::OverLimit),
            Progress::Exhausted => Err(NoPath::Unreachable),
        };
        solution.failure = outcome.err();
        match solution.failure.map(|reason| self.fall_back(grid, reason)) {
            Some(Ok(())) => self.search(map, budget, watch),
            _ => Some(solution),
        }
    }

    fn fill_in(
        &mut self,
        map: &Navigator,
        end: Node,
        solution: &mut Solution,
    ) -> Result<(), NoPath> {
        let (path, cost) = self.pass.path_to(map, end);
        // A search that counts steps learns the cost only now.
        if cost > self.pass.filter.limit {
            return Err(NoPath::OverLimit);
        }
        (solution.path, solution.cost) = (path, cost_to_f64(cost));
        solution.target = self.ends[self.ends.partition_point(|known| known.0 < end)].1;
        Ok(())
    }
}
