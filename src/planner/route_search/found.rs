//! What a search for a route finds.

use smallvec::{SmallVec, smallvec};

use crate::grid::{Cost, Pos, cost_from_f64};
use crate::search::{NoPath, Solution};
use crate::world::{Id, Link, Place};

/// The part of a route that lies on one map.
#[derive(Clone, Debug)]
pub(crate) struct Section {
    pub map: Id,
    pub tiles: Vec<Pos>,
    pub cost: Cost,
    /// The link by which it leaves, and what that costs under the terms.
    pub exit: Option<(Link, Cost)>,
}

/// What a search found.
#[derive(Clone, Debug)]
pub(crate) struct Found {
    pub sections: SmallVec<[Section; 1]>,
    pub target: usize,
    /// Why it ends short of its goal.
    pub shortfall: Option<NoPath>,
}

impl Found {
    pub fn on_one_map(map: Id, tiles: Vec<Pos>, cost: Cost) -> Self {
        Self {
            sections: smallvec![Section {
                map,
                tiles,
                cost,
                exit: None
            }],
            target: 0,
            shortfall: None,
        }
    }

    pub(super) fn new(map: Id, solution: Solution) -> Result<Self, NoPath> {
        if solution.path.is_empty() {
            // A flood fill solves, and leads nowhere.
            return Err(solution.failure.unwrap_or(NoPath::NoGoal));
        }
        Ok(Self {
            target: solution.target,
            shortfall: solution.failure,
            ..Self::on_one_map(map, solution.path, cost_from_f64(solution.cost))
        })
    }

    pub fn cost(&self) -> Cost {
        let cost =
            |section: &Section| section.cost + section.exit.as_ref().map_or(0, |&(_, cost)| cost);
        self.sections.iter().map(cost).sum()
    }

    pub fn end(&self) -> Place {
        let last = &self.sections[self.sections.len() - 1];
        Place {
            map: last.map,
            tile: last.tiles[last.tiles.len() - 1],
        }
    }
}
