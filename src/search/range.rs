//! Everywhere that one can go for a budget.

use super::best_first::Cheapest;
use super::{Algorithm, Navigator, NoPath, Searcher, Step, Terms, Watch};
use crate::grid::{Dir, Pos, cost_to_f64};

/// The tiles that can be reached for a budget, with the cheapest way to each.
#[derive(Clone, Debug, Default, PartialEq)]
#[cfg_attr(feature = "plugin", derive(bevy::reflect::Reflect))]
pub struct Range {
    /// Sorted by tile.
    spots: Vec<Spot>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "plugin", derive(bevy::reflect::Reflect))]
struct Spot {
    pos: Pos,
    cost: f64,
    before: Option<Pos>,
    may_stop: bool,
}

impl Range {
    fn spot(&self, pos: Pos) -> Option<&Spot> {
        let index = self.spots.binary_search_by_key(&pos, |spot| spot.pos);
        self.spots.get(index.ok()?)
    }

    /// Each tile on which a move may end, the start included, and its cost.
    pub fn tiles(&self) -> impl Iterator<Item = (Pos, f64)> {
        let stops = self.spots.iter().filter(|spot| spot.may_stop);
        stops.map(|spot| (spot.pos, spot.cost))
    }

    /// The cost of a tile, if a move may end on it.
    pub fn cost(&self, pos: Pos) -> Option<f64> {
        let spot = self.spot(pos)?;
        spot.may_stop.then_some(spot.cost)
    }

    /// A cheapest path to a tile, if a move may end on it.
    pub fn path(&self, pos: Pos) -> Option<Vec<Pos>> {
        self.cost(pos)?;
        let before = |pos: &Pos| self.spot(*pos)?.before;
        let mut path: Vec<Pos> = std::iter::successors(Some(pos), before).collect();
        path.reverse();
        Some(path)
    }
}

/// Keeps the tiles that a search visits.
#[derive(Debug, Default)]
pub(crate) struct Visits(pub Vec<Pos>);

impl Watch for Visits {
    fn see(&mut self, step: impl FnOnce() -> Step) {
        if let Step::Visited(pos) = step() {
            self.0.push(pos);
        }
    }
}

impl Searcher {
    /// Everywhere that one can go from `start` for `budget`. Its time does not depend on the size
    /// of the map.
    ///
    /// # Errors
    /// If the start is off the map, or a cost is out of range.
    pub fn range(
        &mut self,
        map: &Navigator,
        start: Pos,
        budget: f32,
        terms: &Terms,
    ) -> Result<Range, NoPath> {
        let (grid, shape) = (map.grid(), map.grid().shape());
        self.mark(grid, start, terms, Some(budget))?;
        let (pass, mut visits) = (&mut self.pass, Visits::default());
        pass.goals.reset(shape, []);
        pass.set_out(map, Algorithm::Dijkstra);
        pass.run(map, &mut { u64::MAX }, &mut visits);

        let tracer = pass.tracer(grid, Cheapest::<false>);
        let spot = |pos| {
            let node = shape.node_inside(pos);
            let before = tracer.before(node, &mut Dir::new(0));
            Spot {
                pos,
                cost: cost_to_f64(pass.labels.get(node).unwrap_or_default()),
                before: before.map(|(before, _)| shape.pos(before)),
                may_stop: pos == start || pass.filter.may_stop(node),
            }
        };
        visits.0.sort_unstable();
        let spots = visits.0.into_iter().map(spot).collect();
        Ok(Range { spots })
    }
}
