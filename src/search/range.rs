//! Everywhere that one can go for a budget.

use super::best_first::Cheapest;
use super::{Algorithm, Navigator, NoPath, Searcher, Step, Terms, Watch};
use crate::grid::{Dir, Pos, cost_to_f64};

/// The tiles that can be reached for a budget, with the cheapest way to each.
#[derive(Clone, Debug, Default, PartialEq)]
#[cfg_attr(feature = "plugin", derive(bevy::reflect::Reflect))]
#[doc(alias = "movement_range")]
pub struct Range {
    /// Sorted by tile. The field's name is reflected, so it must not change.
    spots: Vec<ReachedTile>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "plugin", derive(bevy::reflect::Reflect))]
struct ReachedTile {
    pos: Pos,
    cost: f64,
    before: Option<Pos>,
    may_stop: bool,
}

impl Range {
    fn reached(&self, pos: Pos) -> Option<&ReachedTile> {
        let index = self.spots.binary_search_by_key(&pos, |tile| tile.pos);
        self.spots.get(index.ok()?)
    }

    /// Each tile on which a move may end, the start included, and its cost.
    pub fn tiles(&self) -> impl Iterator<Item = (Pos, f64)> {
        let stops = self.spots.iter().filter(|tile| tile.may_stop);
        stops.map(|tile| (tile.pos, tile.cost))
    }

    /// The cost of a tile, if a move may end on it.
    pub fn cost(&self, pos: Pos) -> Option<f64> {
        let tile = self.reached(pos)?;
        tile.may_stop.then_some(tile.cost)
    }

    /// A cheapest path to a tile, if a move may end on it.
    pub fn path(&self, pos: Pos) -> Option<Vec<Pos>> {
        self.cost(pos)?;
        let before = |pos: &Pos| self.reached(*pos)?.before;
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
        self.init_filter(grid, start, terms, Some(budget))?;
        let (state, mut visits) = (&mut self.state, Visits::default());
        state.goals.reset(shape, []);
        state.init(map, Algorithm::Dijkstra);
        state.run(map, &mut { u64::MAX }, &mut visits);

        let tracer = state.tracer(grid, Cheapest::<false>);
        let reached = |pos| {
            let node = shape.node_inside(pos);
            // Where diagonals cost no more, a straight step is tried first, so that no path bulges.
            let sides = grid
                .layout()
                .sides()
                .into_iter()
                .filter(|_| shape.has_equal_diagonals());
            let mut straight = sides.filter_map(|side| {
                let mut back = side;
                tracer.predecessor(node, &mut back).filter(|_| back == side)
            });
            let before = straight
                .next()
                .or_else(|| tracer.predecessor(node, &mut Dir::new(0)));
            ReachedTile {
                pos,
                cost: cost_to_f64(state.distances.get(node).unwrap_or_default()),
                before: before.map(|(before, _)| shape.pos(before)),
                may_stop: pos == start || state.filter.may_stop(node),
            }
        };
        let Visits(mut tiles) = visits;
        tiles.sort_unstable();
        let mut spots = Vec::from_iter(tiles.into_iter().map(reached));
        if terms.allows_one_step {
            let mut steps = state.filter.moves(grid, state.filter.start, false);
            steps.sort_unstable();
            spots.extend(steps.into_iter().map(|(node, cost, _)| ReachedTile {
                pos: shape.pos(node),
                cost: cost_to_f64(cost),
                before: Some(start),
                may_stop: state.filter.may_stop(node),
            }));
            // Both keep the first of equals, which is the cheapest.
            spots.sort_by_key(|tile| tile.pos);
            spots.dedup_by_key(|tile| tile.pos);
        }
        Ok(Range { spots })
    }
}
