//! Finds the closest reachable tile when the goal cannot be reached.
//!
//! Rings grow round the targets until a ring contains a tile that the regions do not rule out, and a search then aims for that
//! ring. That search can still fail because of a one-way step, a term or the limit. In that case everything reachable is
//! flooded, and the rings keep growing until they meet the flood.

use glam::{IVec2, UVec2};

use super::best_first::Progress;
use super::goal_set::End;
use super::rings::{Rings, SparseRings};
use super::state::SearchState;
use super::{Algorithm, Goal, Navigator, Near, NoPath, Watch};
use crate::grid::{Cost, Footprint, Grid, Node};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum ClosestPhase {
    /// Looking for a ring with a tile that the regions and the filter allow.
    GrowingRings,
    /// Searching for a path to that ring.
    Searching,
    /// Finding every tile that can be reached, after that search failed.
    Flooding,
    /// Looking for a ring with a tile that the flood reached.
    MatchingFlood,
}

#[derive(Clone, Debug)]
enum AnyRings {
    Dense(Rings),
    Sparse(SparseRings),
}

impl AnyRings {
    pub fn ring(&self) -> &[End] {
        match self {
            Self::Dense(rings) => rings.ring(),
            Self::Sparse(rings) => rings.ring(),
        }
    }

    /// Moves on to the next ring. Returns the work done, or `None` if there is no next ring.
    pub fn grow(&mut self, grid: &Grid) -> Option<u64> {
        let work = self.ring().len() as u64;
        match self {
            Self::Dense(rings) => rings.grow(grid).then_some(work),
            Self::Sparse(rings) => rings.grow(grid),
        }
    }
}

/// The search that tries the rings. It runs either on the targets' map or over linked maps.
pub(super) trait RingSearch {
    /// Begins a search for those cells of a ring that the regions and the terms allow. Returns false if there are none.
    fn aim_at(&mut self, ring: &[End]) -> bool;
    /// Begins a search for all that can be reached.
    fn flood(&mut self);
    /// Continues the search, and subtracts the work from `budget`. Returns how the slice ended, and how many tiles it visited.
    fn run(&mut self, budget: &mut u64) -> (Progress, u64);
    /// The cost of a cell that the flood has reached, if a path may end on it.
    fn cost_of(&self, node: Node) -> Option<Cost>;
}

/// The search on one map.
pub(super) struct OnOneMap<'a, W> {
    pub map: &'a Navigator,
    pub state: &'a mut SearchState,
    pub may_use_index: bool,
    pub watch: &'a mut W,
}

impl<W: Watch> RingSearch for OnOneMap<'_, W> {
    fn aim_at(&mut self, ring: &[End]) -> bool {
        if !self
            .state
            .set_goals(self.map, ring.iter().map(|&(node, _)| node))
        {
            return false;
        }
        if self.may_use_index {
            self.state.init_accelerated(self.map, Algorithm::Auto);
        } else {
            self.state.init(self.map, Algorithm::Auto);
        }
        true
    }

    fn flood(&mut self) {
        self.state.goals.reset(self.map.grid().shape(), []);
        self.state.init(self.map, Algorithm::Dijkstra);
    }

    fn run(&mut self, budget: &mut u64) -> (Progress, u64) {
        self.state.run(self.map, budget, self.watch)
    }

    fn cost_of(&self, node: Node) -> Option<Cost> {
        let may_stop = self.map.grid().cell(node).is_open() && self.state.filter.may_stop(node);
        may_stop.then(|| self.state.distances.get(node))?
    }
}

#[derive(Clone, Debug)]
pub(super) struct ClosestSearch {
    /// Why the goal itself was not reached.
    pub reason: NoPath,
    pub visited: u64,
    rings: AnyRings,
    phase: ClosestPhase,
}

impl ClosestSearch {
    pub fn new(grid: &Grid, goal: &Goal, reason: NoPath) -> Self {
        let (shape, layout) = (grid.shape(), grid.layout());
        let footprint = match goal.near {
            Near::On => Footprint::ONE,
            _ => grid.footprint(),
        };
        let rings = match shape.pages() {
            Some(pages) => {
                let images = goal.targets.iter().zip(0..).flat_map(|(&pos, target)| {
                    (shape.images(pos)).map(move |pos| (layout.to_lattice(pos), target))
                });
                let centres = images.flat_map(|(at, target)| {
                    (footprint.offsets(layout)).map(move |by| (at.wrapping_sub(by), target))
                });
                AnyRings::Sparse(SparseRings::new(grid, pages, centres.collect()))
            }
            None => {
                let last = UVec2::new(grid.width(), grid.height()).as_ivec2() - 1;
                let centres = goal.targets.iter().zip(0..).flat_map(|(&pos, target)| {
                    let pos = IVec2::from(pos).clamp(IVec2::ZERO, last).into();
                    (footprint.placements(shape, pos))
                        .map(move |it| (shape.node_inside(it), target))
                });
                AnyRings::Dense(Rings::new(grid, layout.sides(), centres))
            }
        };
        Self {
            reason,
            visited: 0,
            rings,
            phase: ClosestPhase::GrowingRings,
        }
    }

    /// Whether a search is running in the borrowed search state.
    pub fn is_searching(&self) -> bool {
        matches!(self.phase, ClosestPhase::Searching | ClosestPhase::Flooding)
    }

    /// Continues the search, and returns the closest end. Returns `None` if the budget runs out
    /// first, and `Some(None)` if there is no tile to stop on.
    pub fn run(
        &mut self,
        grid: &Grid,
        search: &mut impl RingSearch,
        budget: &mut u64,
    ) -> Option<Option<End>> {
        while *budget > 0 {
            let ring = self.rings.ring();
            match self.phase {
                ClosestPhase::GrowingRings if search.aim_at(ring) => {
                    self.phase = ClosestPhase::Searching;
                    continue;
                }
                ClosestPhase::GrowingRings => {}
                ClosestPhase::MatchingFlood => {
                    let with_cost = |&end: &End| Some((search.cost_of(end.0)?, end));
                    if let Some((_, end)) = ring.iter().filter_map(with_cost).min() {
                        return Some(Some(end));
                    }
                }
                ClosestPhase::Searching | ClosestPhase::Flooding => {
                    let (progress, visited) = search.run(budget);
                    self.visited += visited;
                    match progress {
                        Progress::Paused => {}
                        Progress::Found(node) => {
                            return Some(ring.iter().copied().find(|&(end, _)| end == node));
                        }
                        Progress::Exhausted if self.phase == ClosestPhase::Flooding => {
                            self.phase = ClosestPhase::MatchingFlood
                        }
                        Progress::Exhausted => {
                            search.flood();
                            self.phase = ClosestPhase::Flooding;
                        }
                    }
                    continue;
                }
            }
            let Some(work) = self.rings.grow(grid) else {
                return Some(None);
            };
            *budget = budget.saturating_sub(work);
        }
        None
    }
}
