//! The search for a cheapest route over the maps of an atlas: a sweep, led by the landmarks of all those maps.

mod race;

use race::Race;

use super::atlas::Regional;
use super::best_first::Progress;
use super::closest::{ClosestSearch, RingSearch};
use super::found::Found;
use super::goal_set::End;
use super::landmarks::Landmarks;
use super::linked_sweep::LinkedSweep;
use super::quest::{Quest, all_ends};
use super::reordering::{join_runs, straighten};
use super::{Filter, Near, NoPath, Watch};
use crate::grid::{BLOCK_SIDE, Cost, Id, Node, Vertex};

/// What a search over several maps reads.
pub(crate) trait Charted: Regional {
    /// The landmarks of all the linked maps, if they may be used.
    fn landmarks(&self) -> Option<&Landmarks>;

    /// The cells of a map on which a link from another may land.
    fn landings(&self, map: Id) -> impl Iterator<Item = Node>;
}

/// The search can pause. If a map changes during a pause, the route may take a step that no longer exists, or may not be the
/// cheapest.
#[derive(Debug, Default)]
pub(crate) struct LinkedSearch {
    race: Race,
    closest: Option<ClosestSearch>,
    /// The reason, if the search failed before it began.
    failure: Option<NoPath>,
    /// False if the search only has to beat a known route, and so needs no fallback.
    has_no_rival: bool,
    resolved: Vec<End>,
}

impl LinkedSearch {
    /// The memory of the search's sweep, for a question that is answered at once.
    pub fn sweep(&mut self) -> &mut LinkedSweep {
        &mut self.race.sweep
    }

    /// Starts a query. With `is_led` the landmarks guide the search, and otherwise it is Dijkstra's search. With `to_beat`, it
    /// looks only for a route that costs less than that.
    pub fn begin(
        &mut self,
        atlas: &impl Charted,
        (start, quest): (Vertex, &impl Quest),
        is_led: bool,
        to_beat: Option<Cost>,
    ) -> Result<(), NoPath> {
        let (_, first) = quest.goals().next().ok_or(NoPath::NoGoal)?;
        let limit = Filter::limit_for(first.limit)?
            .min(to_beat.map_or(Cost::MAX, |it| it.saturating_sub(1)));
        self.race
            .sweep
            .filters
            .reset(atlas, quest.terms(), Some(start))?;
        let (mut ends, mut reason) = (Vec::new(), None);
        for (map, goal) in quest.goals() {
            let Some(grid) = atlas.grid(map) else {
                continue;
            };
            let (filter, own) = (
                self.race.sweep.filters.on(map),
                (map == start.map).then_some(start.node),
            );
            goal.resolve_from(grid, filter, own, atlas.landings(map), &mut self.resolved);
            self.resolved
                .retain(|&(node, _)| grid.cell(node).is_open() && filter.may_stop(node));
            let is_blocked = goal.near == Near::On && self.resolved.is_empty();
            reason = reason
                .or(goal.check(grid).err())
                .or(is_blocked.then_some(NoPath::GoalBlocked));
            ends.extend(
                self.resolved
                    .iter()
                    .map(|&(node, target)| (Vertex::new(map, node), target)),
            );
        }
        let reason = if ends.is_empty() { reason } else { None };
        self.closest = None;
        self.has_no_rival = to_beat.is_none();
        self.race.set_start(start, limit, is_led);
        self.failure =
            (!self.race.aim_at(atlas, ends)).then(|| reason.unwrap_or(NoPath::Unreachable));
        Ok(())
    }

    /// Starts a query whose ends are then taken one by one, with [`next_end`](Self::next_end).
    pub fn begin_for_all(
        &mut self,
        atlas: &impl Charted,
        (start, quest): (Vertex, &impl Quest),
    ) -> Result<(), NoPath> {
        let (_, first) = quest.goals().next().ok_or(NoPath::NoGoal)?;
        self.race
            .sweep
            .filters
            .reset(atlas, quest.terms(), Some(start))?;
        self.race
            .set_start(start, Filter::limit_for(first.limit)?, true);
        let ends = all_ends(atlas, quest, &self.race.sweep.filters);
        self.race
            .aim_at(atlas, ends.into_iter().map(|it| (it, 0)).collect());
        Ok(())
    }

    /// The least that a route from an open cell to the goals can cost. Call it just after [`begin`](Self::begin).
    pub fn bound_from(&mut self, atlas: &impl Charted) -> impl Fn(Vertex) -> Cost {
        self.race.bound_from(atlas)
    }

    /// Takes in some edits. `eased` are the cells onto which a step or a link is new or cheaper. Returns the work done.
    pub fn absorb(&mut self, atlas: &impl Charted, eased: impl Iterator<Item = Vertex>) -> u64 {
        if self.failure.is_some() && self.closest.is_none() {
            return 0;
        }
        self.race.absorb(atlas, eased)
    }

    /// Continues the search, and subtracts the work from `budget`. Returns `None` if the budget runs out first. `watch` is told
    /// only about the start's map.
    pub fn resume(
        &mut self,
        atlas: &impl Charted,
        quest: &impl Quest,
        budget: &mut u64,
        watch: &mut impl Watch,
    ) -> Result<Option<Found>, NoPath> {
        let (map, goal) = quest.goals().next().ok_or(NoPath::NoGoal)?;
        if self.failure.is_none() {
            match self.race.run(atlas, budget, watch) {
                None => return Ok(None),
                Some(Ok((end, target))) => return Ok(self.route_to(atlas, end, target)),
                Some(Err(NoPath::OverLimit))
                    if self.has_no_rival
                        && quest.terms().any(|it| it.1.allows_one_step())
                        && let Some(step) = self.race.single_step(atlas) =>
                {
                    return Ok(Some(step));
                }
                Some(Err(reason)) => self.failure = Some(reason),
            }
        }
        let reason = self.failure.unwrap_or(NoPath::Unreachable);
        let (true, Some(grid)) = (goal.or_closest && self.has_no_rival, atlas.grid(map)) else {
            return Err(reason);
        };
        let closest = self
            .closest
            .get_or_insert_with(|| ClosestSearch::new(grid, goal, reason));
        let Some(end) = closest.run(
            grid,
            &mut Rings {
                race: &mut self.race,
                atlas,
                map,
                watch,
            },
            budget,
        ) else {
            return Ok(None);
        };
        let (node, target) = end.ok_or(reason)?;
        Ok(self.route_to(atlas, Vertex::new(map, node), target))
    }

    /// The next cheapest end, and its cost. This does not pause, and does not fall back on the closest tile.
    pub fn next_end(&mut self, atlas: &impl Charted) -> Option<(Vertex, Cost)> {
        self.race.next_end(atlas)
    }

    /// If edits have left no way to trace the route, the search starts over.
    fn route_to(&mut self, atlas: &impl Charted, end: Vertex, target: usize) -> Option<Found> {
        let Some(mut legs) = self.race.trace(atlas, end) else {
            self.race.start_over(atlas);
            self.closest = None;
            return None;
        };
        for leg in &mut legs {
            let (grid, filter) = (atlas.grid(leg.map)?, self.race.sweep.filters.on(leg.map));
            // A path turns needlessly only where it goes from block to block.
            if leg.tiles.len() > BLOCK_SIDE {
                join_runs(grid, filter, &mut leg.tiles);
            }
            if grid.shape().has_equal_diagonals() {
                straighten(grid, filter, &mut leg.tiles);
            }
        }
        Some(Found {
            legs,
            target,
            shortfall: self.failure,
        })
    }
}

/// The search for the rings round the targets on `map`.
struct Rings<'a, A, W> {
    race: &'a mut Race,
    atlas: &'a A,
    map: Id,
    watch: &'a mut W,
}

impl<A: Charted, W: Watch> RingSearch for Rings<'_, A, W> {
    fn aim_at(&mut self, ring: &[End]) -> bool {
        let ends = ring
            .iter()
            .map(|&(node, target)| (Vertex::new(self.map, node), target));
        let ends = ends
            .filter(|it| self.race.sweep.filters.may_stop(it.0))
            .collect();
        self.race.aim_at(self.atlas, ends)
    }

    fn flood(&mut self) {
        self.race.aim_at(self.atlas, Vec::new());
        self.race.start_over(self.atlas);
    }

    fn run(&mut self, budget: &mut u64) -> (Progress, u64) {
        let progress = match self.race.run(self.atlas, budget, self.watch) {
            None => Progress::Paused,
            Some(Ok((end, _))) => Progress::Found(end.node),
            Some(Err(_)) => Progress::Exhausted,
        };
        (progress, 0)
    }

    fn cost_of(&self, node: Node) -> Option<Cost> {
        self.race.cost_of(self.atlas, Vertex::new(self.map, node))
    }
}
