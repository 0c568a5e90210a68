//! Everywhere that one can go for a budget.

use super::sweep::{Space, Tracer};
use super::{Navigator, NoPath, Searcher, Terms};
use crate::grid::{BlockCell, Dirs, Pos, cost_to_f64};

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
        let (filter, blocks) = (&self.state.filter, &mut self.state.blocks);
        let (sweep, space) = blocks.sweep_to_limit(grid, filter);
        let tracer = Tracer {
            sweep,
            space: &space,
        };
        // Where diagonals cost no more, a straight step is tried first, so that no path bulges.
        let first = if shape.has_equal_diagonals() {
            grid.layout().sides()
        } else {
            Dirs::NONE
        };
        let pos_of = |at: BlockCell| -> Pos {
            (grid
                .layout()
                .to_offset(grid.block_corner(at.block) + at.index.offset()))
            .into()
        };
        let mut spots = Vec::new();
        for sheet in sweep.sheets() {
            let node_at = grid.nodes_of_block(sheet.block);
            for index in sheet.within(filter.limit >> sweep.grain()) {
                let (block, node) = (sheet.block, node_at(index));
                let at = BlockCell { block, index };
                spots.push(ReachedTile {
                    pos: pos_of(at),
                    cost: cost_to_f64(sheet.get(index) << sweep.grain()),
                    before: tracer
                        .predecessor(space.block(block), at, first)
                        .map(pos_of),
                    may_stop: node == filter.start || filter.may_stop(node),
                });
            }
        }
        spots.sort_unstable_by_key(|tile| tile.pos);
        if terms.allows_one_step {
            let mut steps = filter.moves(grid, filter.start, false);
            steps.sort_unstable();
            spots.extend(steps.into_iter().map(|(node, cost, _)| ReachedTile {
                pos: shape.pos(node),
                cost: cost_to_f64(cost),
                before: Some(start),
                may_stop: filter.may_stop(node),
            }));
            // Both keep the first of equals, which is the cheapest.
            spots.sort_by_key(|tile| tile.pos);
            spots.dedup_by_key(|tile| tile.pos);
        }
        Ok(Range { spots })
    }
}
