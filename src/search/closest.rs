//! Finding the closest tile that can be reached, when the goal cannot be.
//!
//! Rings grow round the targets until one holds a tile that the regions do not rule out, and a
//! search goes for that ring. If it fails, because of a one-way step, a term or the limit, all that
//! can be reached is flooded, and the rings grow on until they meet the flood.

use super::best_first::Progress;
use super::goal_set::End;
use super::rings::Rings;
use super::state::SearchState;
use super::{Algorithm, Goal, Navigator, Near, NoPath, Watch};
use crate::grid::{Footprint, Grid, Pos};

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
pub(crate) struct ClosestSearch {
    /// Why the goal itself was not reached.
    pub reason: NoPath,
    pub visited: u64,
    rings: Rings,
    phase: ClosestPhase,
}

impl ClosestSearch {
    pub fn new(grid: &Grid, goal: &Goal, reason: NoPath) -> Self {
        let shape = grid.shape();
        let footprint = match goal.near {
            Near::On => Footprint::ONE,
            _ => grid.footprint(),
        };
        let centres = goal.targets.iter().enumerate().flat_map(|(target, pos)| {
            // A column or a row below zero has wrapped round.
            let clamp = |at: u32, side: u32| at.cast_signed().max(0).cast_unsigned().min(side - 1);
            let pos = Pos::new(clamp(pos.x, grid.width()), clamp(pos.y, grid.height()));
            (footprint.placements(shape, pos)).map(move |pos| (shape.node_inside(pos), target))
        });
        Self {
            reason,
            visited: 0,
            rings: Rings::new(grid, grid.layout().sides(), centres),
            phase: ClosestPhase::GrowingRings,
        }
    }

    /// The rings, for a search that is run some other way.
    pub fn into_rings(self) -> Rings {
        self.rings
    }

    /// Whether a search is under way in the state that it is lent.
    pub fn is_searching(&self) -> bool {
        matches!(self.phase, ClosestPhase::Searching | ClosestPhase::Flooding)
    }

    /// Continues the search, and returns the closest end. Returns `None` if the budget runs out
    /// first, and `Some(None)` if there is no tile to stop on.
    pub(super) fn run(
        &mut self,
        map: &Navigator,
        state: &mut SearchState,
        may_use_index: bool,
        budget: &mut u64,
        watch: &mut impl Watch,
    ) -> Option<Option<End>> {
        let grid = map.grid();
        while *budget > 0 {
            let ring = self.rings.ring();
            match self.phase {
                ClosestPhase::GrowingRings
                    if state.set_goals(map, ring.iter().map(|&(node, _)| node)) =>
                {
                    match may_use_index {
                        true => state.init_accelerated(map, Algorithm::Auto),
                        false => state.init(map, Algorithm::Auto),
                    }
                    self.phase = ClosestPhase::Searching;
                    continue;
                }
                ClosestPhase::GrowingRings => {}
                ClosestPhase::MatchingFlood => {
                    let can_stop = |&&(node, _): &&End| {
                        grid.cell(node).is_open() && state.filter.may_stop(node)
                    };
                    let with_cost =
                        |&(node, target): &End| Some((state.distances.get(node)?, (node, target)));
                    if let Some((_, end)) = ring.iter().filter(can_stop).filter_map(with_cost).min()
                    {
                        return Some(Some(end));
                    }
                }
                ClosestPhase::Searching | ClosestPhase::Flooding => {
                    let (progress, visited) = state.run(map, budget, watch);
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
                            state.goals.reset(grid.shape(), []);
                            state.init(map, Algorithm::Dijkstra);
                            self.phase = ClosestPhase::Flooding;
                        }
                    }
                    continue;
                }
            }
            *budget = budget.saturating_sub(ring.len() as u64);
            if !self.rings.grow(grid) {
                return Some(None);
            }
        }
        None
    }
}
