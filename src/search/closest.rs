//! Finding the closest tile that can be reached, when the goal cannot be.
//!
//! Rings grow round the targets until one holds a tile that the regions do not rule out, and a
//! search goes for that ring. If it fails, because of a one-way step, a term or the limit, all that
//! can be reached is flooded, and the rings grow on until they meet the flood.

use super::best_first::Progress;
use super::goal::End;
use super::pass::Pass;
use super::rings::Rings;
use super::{Algorithm, Goal, Navigator, Near, NoPath, Watch};
use crate::grid::{Footprint, Grid, Pos};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Stage {
    Widening,
    Searching,
    Flooding,
    Meeting,
}

#[derive(Clone, Debug)]
pub(super) struct Closest {
    /// Why the goal itself was not reached.
    pub reason: NoPath,
    pub visited: u64,
    rings: Rings,
    stage: Stage,
}

impl Closest {
    pub fn new(grid: &Grid, goal: &Goal, reason: NoPath) -> Self {
        let shape = grid.shape();
        let footprint = match goal.near {
            Near::On => Footprint::ONE,
            _ => grid.footprint(),
        };
        let centres = goal.targets.iter().enumerate().flat_map(|(nth, pos)| {
            // A column or a row below zero has wrapped round.
            let clamp = |at: u32, side: u32| at.cast_signed().max(0).cast_unsigned().min(side - 1);
            let pos = Pos::new(clamp(pos.x, grid.width()), clamp(pos.y, grid.height()));
            (footprint.placements(shape, pos)).map(move |pos| (shape.node_inside(pos), nth))
        });
        Self {
            reason,
            visited: 0,
            rings: Rings::new(grid, grid.layout().sides(), centres),
            stage: Stage::Widening,
        }
    }

    /// `None` if the budget runs out first, and `Some(None)` if there is no tile to stop on.
    pub fn run(
        &mut self,
        map: &Navigator,
        pass: &mut Pass,
        budget: &mut u64,
        watch: &mut impl Watch,
    ) -> Option<Option<End>> {
        let grid = map.grid();
        while *budget > 0 {
            let ring = self.rings.ring();
            match self.stage {
                Stage::Widening if pass.aim(map, ring.iter().map(|end| end.0)) => {
                    pass.set_out_fast(map, Algorithm::Auto);
                    self.stage = Stage::Searching;
                    continue;
                }
                Stage::Widening => {}
                Stage::Meeting => {
                    let fit =
                        |end: &&End| grid.cell(end.0).is_open() && pass.filter.may_stop(end.0);
                    let priced = |&end: &End| Some((pass.labels.get(end.0)?, end));
                    if let Some((_, end)) = ring.iter().filter(fit).filter_map(priced).min() {
                        return Some(Some(end));
                    }
                }
                Stage::Searching | Stage::Flooding => {
                    let (progress, visited) = pass.run(map, budget, watch);
                    self.visited += visited;
                    match progress {
                        Progress::Paused => {}
                        Progress::Found(node) => {
                            return Some(ring.iter().copied().find(|end| end.0 == node));
                        }
                        Progress::Exhausted if self.stage == Stage::Flooding => {
                            self.stage = Stage::Meeting
                        }
                        Progress::Exhausted => {
                            pass.goals.reset(grid.shape(), []);
                            pass.set_out(map, Algorithm::Dijkstra);
                            self.stage = Stage::Flooding;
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
