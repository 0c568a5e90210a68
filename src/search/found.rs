//! What a search for a route finds.

use smallvec::{SmallVec, smallvec};

use super::{NoPath, Solution};
use crate::grid::{Cost, Id, Place, Pos, cost_from_f64};

/// The part of a route that lies on one map.
#[derive(Clone, Debug)]
pub(crate) struct Leg {
    pub map: Id,
    /// Never empty.
    pub tiles: Vec<Pos>,
    pub cost: Cost,
    /// What the link to the next leg costs under the terms. It is zero for the last leg.
    pub link_cost: Cost,
}

impl Leg {
    pub fn start(&self) -> Place {
        Place {
            map: self.map,
            tile: self.tiles[0],
        }
    }

    pub fn end(&self) -> Place {
        Place {
            map: self.map,
            tile: self.tiles[self.tiles.len() - 1],
        }
    }

    pub fn places(&self) -> impl DoubleEndedIterator<Item = Place> {
        self.tiles.iter().map(|&tile| Place {
            map: self.map,
            tile,
        })
    }
}

pub(crate) type Legs = SmallVec<[Leg; 1]>;

#[derive(Clone, Debug)]
pub(crate) struct Found {
    /// Never empty.
    pub legs: Legs,
    /// The index of the target, among those on the last leg's map.
    pub target: usize,
    /// Why the route ends short of its goal.
    pub shortfall: Option<NoPath>,
}

impl Found {
    pub fn new(legs: Legs) -> Self {
        Self {
            legs,
            target: 0,
            shortfall: None,
        }
    }

    pub fn on_one_map(map: Id, tiles: Vec<Pos>, cost: Cost) -> Self {
        Self::new(smallvec![Leg {
            map,
            tiles,
            cost,
            link_cost: 0
        }])
    }

    /// A route over some places. There must be at least one place. `price` returns the cost of each move, or `None` to fail the
    /// route.
    pub fn over(
        places: impl IntoIterator<Item = Place>,
        mut price: impl FnMut(Place, Place) -> Option<Cost>,
    ) -> Option<Self> {
        let mut legs = Legs::new();
        for place in places {
            if let Some(leg) = legs.last_mut() {
                let cost = price(leg.end(), place)?;
                if leg.map == place.map {
                    leg.tiles.push(place.tile);
                    leg.cost += cost;
                    continue;
                }
                leg.link_cost = cost;
            }
            legs.push(Leg {
                map: place.map,
                tiles: vec![place.tile],
                cost: 0,
                link_cost: 0,
            });
        }
        (!legs.is_empty()).then(|| Self::new(legs))
    }

    pub fn from_solution(map: Id, solution: Solution) -> Result<Self, NoPath> {
        if solution.path.is_empty() {
            // A flood fill counts as solved, but has no path.
            return Err(solution.failure.unwrap_or(NoPath::NoGoal));
        }
        Ok(Self {
            target: solution.target,
            shortfall: solution.failure,
            ..Self::on_one_map(map, solution.path, cost_from_f64(solution.cost))
        })
    }

    pub fn cost(&self) -> Cost {
        self.legs.iter().map(|it| it.cost + it.link_cost).sum()
    }

    pub fn end(&self) -> Place {
        self.legs[self.legs.len() - 1].end()
    }

    pub fn places(&self) -> impl DoubleEndedIterator<Item = Place> {
        self.legs.iter().flat_map(Leg::places)
    }

    /// How many tiles the route has.
    pub fn len(&self) -> usize {
        self.legs.iter().map(|it| it.tiles.len()).sum()
    }
}
