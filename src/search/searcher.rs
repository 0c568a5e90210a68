//! The memory of one search, which can pause and go on.

use std::hash::{Hash, Hasher};

use rustc_hash::FxHasher;

use super::best_first::Progress;
use super::closest::{ClosestSearch, OnOneMap};
use super::goal_set::End;
use super::linked_search::LinkedSearch;
use super::reordering::straighten;
use super::state::SearchState;
use super::walk::Walk;
use super::{Algorithm, Goal, Navigator, Near, NoPath, Solution, Terms, Watch};
use crate::grid::{Cost, Grid, Node, Pos, Revision, cost_to_f64};

/// Once edits have restarted a search more often than this, it switches to a method that edits cannot restart.
const MAX_RESTARTS: u32 = 1;

/// With more ends than this, a paused search does not check whether edits have opened any of them.
const MAX_RECHECKED_ENDS: usize = 1024;

/// Runs searches, one at a time, on any map.
///
/// A searcher keeps 5 to 8 bytes for each tile that its recent searches have reached. Reuse it: once its memory has grown, a
/// search allocates nothing but its result. Walkers allocate their own memory.
#[derive(Debug, Default)]
pub struct Searcher {
    algorithm: Algorithm,
    start: Pos,
    goal: Goal,
    /// The revision of the map that the search under way started on. `None` if there is no such
    /// search.
    map_revision: Option<Revision>,
    visited: u64,
    ends: Vec<End>,
    pub(super) state: SearchState,
    /// The memory for searches over several maps.
    pub(crate) linked: LinkedSearch,
    walk: Option<Walk>,
    closest: Option<ClosestSearch>,
    /// How often edits have made this query start over.
    restarts: u32,
    /// What [`hash_named_cells`](Self::hash_named_cells) gave when the search began.
    named_cells: u64,
}

impl Searcher {
    /// Finds a path from `start` to the nearest of `goals`.
    ///
    /// The start may be blocked, so an agent that has had a wall built on it can step out. Goals that are blocked or off the
    /// map are ignored, as long as at least one other goal is usable.
    #[doc(alias = "find_path")]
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

    /// Whether any path leads from one tile to another. This runs a search only if [`Navigator::look_up_reach`] cannot tell.
    pub fn reaches(&mut self, map: &Navigator, from: Pos, to: Pos) -> bool {
        let search = || self.solve(map, Algorithm::Auto, from, &[to]).solved();
        map.look_up_reach(from, to).unwrap_or_else(search)
    }

    /// Sets the query for [`resume`](Self::resume), and drops any search under way.
    pub fn begin(&mut self, algorithm: Algorithm, start: Pos, goals: &[Pos]) {
        self.begin_seeking(algorithm, start, &Goal::default());
        self.goal.targets.extend_from_slice(goals);
    }

    /// Like [`begin`](Self::begin), for any [`Goal`]. A walker uses only the goal's targets and `near`.
    pub fn begin_seeking(&mut self, algorithm: Algorithm, start: Pos, goal: &Goal) {
        self.algorithm = algorithm;
        self.start = start;
        self.map_revision = None;
        self.restarts = 0;
        let own = &mut self.goal;
        own.near = goal.near;
        own.or_closest = goal.or_closest;
        own.limit = goal.limit;
        own.targets.clone_from(&goal.targets);
        own.terms.tiles.clone_from(&goal.terms.tiles);
        own.terms.allows_one_step = goal.terms.allows_one_step;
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
    pub(crate) fn is_stale(&self, map: &Navigator) -> bool {
        self.map_revision
            .is_some_and(|revision| revision != map.revision())
    }

    /// Lets a paused search continue although its map has changed. `eased` are the cells onto which a step is new or cheaper.
    /// The path may then take a step that no longer exists, and may not be the cheapest. Returns the work done.
    pub(crate) fn absorb(&mut self, map: &Navigator, eased: impl Iterator<Item = Node>) -> u64 {
        if !self.is_stale(map) || self.walk.is_some() {
            return 0;
        }
        if self.meets_reshaping(map.grid()) {
            self.map_revision = None;
            return 0;
        }
        let is_searching = self
            .closest
            .as_ref()
            .is_none_or(ClosestSearch::is_searching);
        let work = match is_searching {
            true if self.has_gained_goals(map) => None,
            true => self.state.absorb(map, eased),
            false => Some(0),
        };
        self.restarts += u32::from(work.is_none());
        self.map_revision = work.map(|_| map.revision());
        work.unwrap_or(0)
    }

    /// Lets the search go on over tiles that have been loaded since it began. Returns true if it
    /// cannot, because a tile that its query names, or one of its ends, has come or gone.
    fn meets_reshaping(&mut self, grid: &Grid) -> bool {
        if !grid.shape().is_paged() {
            return false;
        }
        self.state.distances.grow(grid.shape().len());
        let is_gone = |&node: &Node| !grid.cell(node).is_inside();
        let start = self.state.filter.start;
        (self.state.goals.nodes().iter().chain([&start])).any(is_gone)
            || self.named_cells != self.hash_named_cells(grid)
    }

    /// A hash of the cells that the targets and the terms are on, in a chunked world.
    fn hash_named_cells(&self, grid: &Grid) -> u64 {
        let (shape, mut hasher) = (grid.shape(), FxHasher::default());
        if shape.is_paged() {
            let terms = self.goal.terms.tiles.iter().map(|(pos, _)| pos);
            (self.goal.targets.iter().chain(terms))
                .for_each(|&it| shape.node(it).hash(&mut hasher));
        }
        hasher.finish()
    }

    /// Whether an end that the search has ruled out is now possible, and worth starting over for.
    fn has_gained_goals(&self, map: &Navigator) -> bool {
        let filter = &self.state.filter;
        let is_possible =
            |&&(end, _): &&End| map.may_reach(filter.start, end) && filter.may_stop(end);
        self.closest.is_none()
            && self.restarts <= MAX_RESTARTS
            && self.ends.len() <= MAX_RECHECKED_ENDS
            && self.ends.iter().filter(is_possible).count() > self.state.goals.nodes().len()
            && self.algorithm != Algorithm::Flood
    }

    /// Continues the search, and subtracts one from `budget` for each tile visited. Returns `None` if the budget runs out
    /// first. The answer is always valid for the map as it is now, even if the map was edited during a pause.
    pub fn resume(
        &mut self,
        map: &Navigator,
        budget: &mut u64,
        watch: &mut impl Watch,
    ) -> Option<Solution> {
        if self.map_revision != Some(map.revision())
            && let Err(failure) = self.init(map)
        {
            self.map_revision = None;
            return Some(Solution::new(self.algorithm, Some(failure), 0));
        }
        let solution = match &mut self.walk {
            Some(walk) => walk.run(self.algorithm, map.grid(), budget, watch)?,
            None => self.search(map, budget, watch)?,
        };
        self.map_revision = None;
        Some(solution)
    }

    /// Drops any search under way, and loads the filter for a query from `start`.
    pub(super) fn init_filter(
        &mut self,
        grid: &Grid,
        start: Pos,
        terms: &Terms,
        limit: Option<f32>,
    ) -> Result<(), NoPath> {
        self.map_revision = None;
        self.state.filter.start = grid.shape().node(start).ok_or(NoPath::StartOffMap)?;
        self.state.filter.reset(grid, terms, limit)
    }

    /// Starts the query on the map as it is now.
    fn init(&mut self, map: &Navigator) -> Result<(), NoPath> {
        self.named_cells = self.hash_named_cells(map.grid());
        let (grid, goal, state) = (map.grid(), &self.goal, &mut self.state);
        state.filter.start = grid.shape().node(self.start).ok_or(NoPath::StartOffMap)?;
        self.visited = 0;
        self.map_revision = Some(map.revision());
        self.walk = None;
        self.closest = None;
        if self.algorithm.is_walker() {
            self.walk =
                Walk::by(self.algorithm, grid, self.start, &goal.tiles(grid)?).transpose()?;
            return Ok(());
        }
        state.filter.reset(grid, &goal.terms, goal.limit)?;
        goal.resolve_for(grid, &state.filter, &mut self.ends);
        if self.algorithm == Algorithm::Flood {
            state.goals.reset(grid.shape(), []);
        } else if !state.set_goals(map, self.ends.iter().map(|&(node, _)| node)) {
            return self.fall_back_to_closest(grid, self.why_no_goals(grid));
        }
        match self.algorithm {
            Algorithm::DeadEndFilling if self.restarts > 0 => state.init(map, Algorithm::Bfs),
            algorithm if self.restarts > MAX_RESTARTS => state.init(map, algorithm),
            algorithm => state.init_accelerated(map, algorithm),
        }
        Ok(())
    }

    /// The reason why no goal is left to search for.
    fn why_no_goals(&self, grid: &Grid) -> NoPath {
        let is_free = |&(end, _): &End| grid.cell(end).is_open() && self.state.filter.may_stop(end);
        match self.goal.check(grid) {
            Err(reason) => reason,
            Ok(()) if self.goal.near == Near::On && !self.ends.iter().any(is_free) => {
                NoPath::GoalBlocked
            }
            Ok(()) => NoPath::Unreachable,
        }
    }

    /// Starts a search for the closest tile if the goal asks for one, and otherwise fails with
    /// `reason`.
    fn fall_back_to_closest(&mut self, grid: &Grid, reason: NoPath) -> Result<(), NoPath> {
        self.closest = (self.goal.or_closest).then(|| ClosestSearch::new(grid, &self.goal, reason));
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
            let may_use_index = self.restarts <= MAX_RESTARTS;
            let end = closest.run(
                grid,
                &mut OnOneMap {
                    map,
                    state: &mut self.state,
                    may_use_index,
                    watch,
                },
                budget,
            )?;
            let visited = self.visited + closest.visited;
            let mut solution = Solution::new(self.algorithm, Some(closest.reason), visited);
            if let Some((end, target)) = end {
                let (path, cost) = self.trace(map, end)?;
                solution.path = path;
                solution.cost = cost_to_f64(cost);
                solution.target = target;
            }
            return Some(solution);
        }
        let (progress, visited) = self.state.run(map, budget, watch);
        self.visited += visited;
        let mut solution = Solution::new(self.algorithm, None, self.visited);
        let outcome = match progress {
            Progress::Paused => return None,
            Progress::Found(end) => {
                let traced = self.trace(map, end)?;
                self.write_path(end, traced, &mut solution)
            }
            Progress::Exhausted if self.algorithm == Algorithm::Flood => {
                solution.depths = std::mem::take(&mut self.state.depths);
                Ok(())
            }
            Progress::Exhausted if self.state.hit_limit => Err(NoPath::OverLimit),
            Progress::Exhausted => Err(NoPath::Unreachable),
        };
        solution.failure = outcome.err();
        if solution.failure == Some(NoPath::OverLimit) && self.goal.terms.allows_one_step {
            self.write_single_step(grid, &mut solution);
        }
        match solution
            .failure
            .map(|reason| self.fall_back_to_closest(grid, reason))
        {
            Some(Ok(())) => self.search(map, budget, watch),
            _ => Some(solution),
        }
    }

    /// The path to a cell, and its cost. If edits have left no way to trace it, the search is set to
    /// start over.
    fn trace(&mut self, map: &Navigator, end: Node) -> Option<(Vec<Pos>, Cost)> {
        let (mut path, cost) = self.state.path_to(map, end);
        if self.algorithm.is_exact() && map.grid().shape().has_equal_diagonals() {
            self.state.filter.waive_terms(false);
            straighten(map.grid(), &self.state.filter, &mut path);
        }
        self.map_revision.take_if(|_| path.is_empty());
        (!path.is_empty()).then_some((path, cost))
    }

    /// Makes `solution` the cheapest step from the start onto an end, if there is one.
    fn write_single_step(&mut self, grid: &Grid, solution: &mut Solution) {
        let filter = &mut self.state.filter;
        filter.waive_terms(false);
        let steps = filter.moves(grid, filter.start, false).into_iter();
        let onto_ends = steps.filter_map(|(node, cost, _)| {
            let nth = self
                .ends
                .binary_search_by_key(&node, |&(end, _)| end)
                .ok()?;
            filter.may_stop(node).then_some((cost, self.ends[nth]))
        });
        if let Some((cost, (end, target))) = onto_ends.min() {
            solution.failure = None;
            solution.path = vec![self.start, grid.shape().pos(end)];
            solution.cost = cost_to_f64(cost);
            solution.target = target;
        }
    }

    /// Writes the path to `end` into `solution`, unless it is over the limit.
    fn write_path(
        &self,
        end: Node,
        (path, cost): (Vec<Pos>, Cost),
        solution: &mut Solution,
    ) -> Result<(), NoPath> {
        // A search that counts steps learns the cost only now.
        if cost > self.state.filter.limit {
            return Err(NoPath::OverLimit);
        }
        solution.path = path;
        solution.cost = cost_to_f64(cost);
        let (_, target) = self.ends[self.ends.partition_point(|&(node, _)| node < end)];
        solution.target = target;
        Ok(())
    }
}
