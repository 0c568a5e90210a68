//! Reading a whole path off a field.

use super::{Field, UNREACHED};
use crate::grid::{Cost, Dir, Grid, Node, Pos};
use crate::search::Filter;
use crate::search::reordering::straighten;

/// A path that has been read off a field.
pub(crate) struct Traced {
    pub tiles: Vec<Pos>,
    pub cost: Cost,
    /// The index of the target that it leads to.
    pub target: usize,
    /// False if edits that the field has not been told of have repriced or removed one of its steps.
    pub is_intact: bool,
}

impl Field {
    /// Whether it has been built as far as a cell, or to its end.
    pub(crate) fn has_settled(&self, node: Node) -> bool {
        self.if_settled(self.get(node)).is_ok()
    }

    /// The path from a settled cell, straight on where it can be. The goals must have no values.
    pub(crate) fn trace(&self, grid: &Grid, mut node: Node) -> Option<Traced> {
        let (shape, mut heading) = (grid.shape(), Dir::new(0));
        let total = Some(self.get(node)).filter(|&total| total != UNREACHED)?;
        let (mut tiles, mut left, mut is_intact) = (vec![shape.pos(node)], total, true);
        while left > 0 {
            let cell = grid.cell(node);
            let fits = |&dir: &Dir| {
                let next = shape.step(node, dir);
                left.checked_sub(self.get(next)) == Some(grid.entry_cost(next, dir))
            };
            let onward = Some(heading).filter(|dir| cell.exits.contains(*dir) && fits(dir));
            let plain = onward.or_else(|| cell.exits.into_iter().find(fits));
            node = match plain.filter(|_| cell.is_plain()) {
                Some(dir) => {
                    heading = dir;
                    shape.step(node, dir)
                }
                None => {
                    let next = self.way_down(grid, node)?;
                    is_intact &= grid
                        .edge(node, next)
                        .is_some_and(|it| it.cost + self.get(next) == left);
                    next
                }
            };
            left = self.get(node);
            tiles.push(shape.pos(node));
        }
        straighten(grid, &Filter::default(), &mut tiles);
        let end = self.goals.nodes().binary_search(&node).ok()?;
        Some(Traced {
            tiles,
            cost: total,
            target: self.ends[end].1,
            is_intact,
        })
    }

    /// The best cell with a lower distance that an edge leads to, or else any that touches this one.
    fn way_down(&self, grid: &Grid, node: Node) -> Option<Node> {
        let is_lower = |&next: &Node| self.get(next) < self.get(node);
        let legal = self.best_edge(grid, node).map(|(edge, _)| edge.to);
        let around = grid
            .layout()
            .steps()
            .into_iter()
            .map(|dir| grid.next(node, dir));
        (legal.filter(is_lower))
            .or_else(|| around.filter(is_lower).min_by_key(|&next| self.get(next)))
    }
}
