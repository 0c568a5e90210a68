//! What a route over several maps is to lead to.

use super::atlas::{LONE_MAP, Regional};
use super::filters::Filters;
use super::{Goal, Terms};
use crate::grid::{Id, Vertex};

pub(crate) trait Quest {
    /// Each goal with its map. No map appears twice. The first goal gives the limit, and whether the closest tile is
    /// acceptable.
    fn goals(&self) -> impl Iterator<Item = (Id, &Goal)>;

    /// The terms of each map that has any.
    fn terms(&self) -> impl Iterator<Item = (Id, &Terms)>;
}

/// On a single grid.
impl Quest for Goal {
    fn goals(&self) -> impl Iterator<Item = (Id, &Goal)> {
        std::iter::once((LONE_MAP, self))
    }

    fn terms(&self) -> impl Iterator<Item = (Id, &Terms)> {
        std::iter::once((LONE_MAP, &self.terms))
    }
}

/// Every open cell on which a route may end. `filters` hold the quest's terms.
pub(super) fn all_ends(
    atlas: &impl Regional,
    quest: &impl Quest,
    filters: &Filters,
) -> Vec<Vertex> {
    let (mut all, mut ends) = (Vec::new(), Vec::new());
    for (map, goal) in quest.goals() {
        if let Some(grid) = atlas.grid(map) {
            goal.resolve(grid, &mut ends);
            let cells = ends.iter().map(|&(node, _)| Vertex::new(map, node));
            all.extend(cells.filter(|&it| grid.cell(it.node).is_open() && filters.may_stop(it)));
        }
    }
    all
}
