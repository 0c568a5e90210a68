//! Pulling a path straight.

use super::marks::Marks;
use super::{NoPath, Terms};
use crate::grid::{Grid, Pos, cost_to_f64};

/// A path of straight runs at any angle.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Smoothed {
    /// Every tile that it passes over. Each is a legal step from the one before.
    pub tiles: Vec<Pos>,
    /// The indices of the tiles at whose centres it starts, turns and ends.
    pub corners: Vec<usize>,
    /// A run costs its length times the cost of the dearest tile that it enters.
    pub cost: f64,
}

impl Smoothed {
    /// Replaces stretches of a path by runs that cost no more, and that touch no blocked tile,
    /// thin wall, toll or tile with a term. Steps that no run replaces are kept as they are.
    ///
    /// # Errors
    /// If a step of the path cannot be taken, or a term's cost is out of range.
    pub fn new(grid: &Grid, path: &[Pos], terms: &Terms) -> Result<Self, NoPath> {
        let mut marks = Marks::default();
        marks.reset(grid, terms, None)?;
        let start = *path.first().ok_or(NoPath::NoGoal)?;
        marks.start = grid.shape().node(start).ok_or(NoPath::StartOffMap)?;
        let mut spent = vec![0.0];
        for (at, &[from, to]) in path.array_windows().enumerate() {
            let step = marks
                .price_between(grid, from, to)
                .ok_or(NoPath::IllegalStep)?;
            spent.push(spent[at] + cost_to_f64(step));
        }

        let mut smoothed = Self {
            tiles: vec![start],
            corners: vec![0],
            cost: 0.0,
        };
        let mut from = 0;
        while from + 1 < path.len() {
            let run = |to: usize| {
                let cost = run_cost(grid, &marks, path[from], *path.get(to)?)?;
                let by_tiles = spent[to] - spent[from];
                (cost <= by_tiles * (1.0 + 1e-6)).then_some(cost.min(by_tiles))
            };
            // Doubling and then halving the stride keeps a long run from costing its length squared.
            let (mut to, mut cost, mut stride, mut growing) = (from + 1, None, 1, true);
            while stride > 0 {
                match run(to + stride) {
                    Some(found) => (to, cost) = (to + stride, Some(found)),
                    None => growing = false,
                }
                stride = if growing { stride * 2 } else { stride / 2 };
            }
            smoothed.extend(grid, &path[from..=to]);
            smoothed.cost += cost.unwrap_or(spent[to] - spent[from]);
            from = to;
        }
        Ok(smoothed)
    }

    /// Adds the run that replaces `stretch`.
    fn extend(&mut self, grid: &Grid, stretch: &[Pos]) {
        let (shape, layout) = (grid.shape(), grid.layout());
        let heading = |&[from, to]: &[Pos; 2]| layout.direction(from, to);
        let mut headings = stretch.array_windows().map(heading);
        let first = headings.next().flatten();
        if headings.all(|heading| heading.is_some() && heading == first) {
            self.tiles.extend(&stretch[1..]);
        } else {
            let line = layout.difference(stretch[0], stretch[stretch.len() - 1]);
            let crossed = grid.line(shape.node_inside(stretch[0]), line, false);
            self.tiles
                .extend(crossed.map(|(_, _, node)| shape.pos(node)));
        }
        self.corners.push(self.tiles.len() - 1);
    }
}

/// `None` if the run touches anything, on either side of it.
fn run_cost(grid: &Grid, marks: &Marks, from: Pos, to: Pos) -> Option<f64> {
    let (shape, line) = (grid.shape(), grid.layout().difference(from, to));
    let (start, mut dearest) = (shape.node_inside(from), 0);
    for rightwards in [false, true] {
        for (node, side, next) in grid.line(start, line, rightwards) {
            let stride = grid.hops_from(node).find(|hop| hop.dir == Some(side))?;
            let tolled = stride.cost != grid.entry_cost(next, side);
            if tolled || marks.is_marked(next) || next != shape.step(node, side) {
                return None;
            }
            dearest = dearest.max(stride.cost);
        }
    }
    let length = (grid.layout().length_squared(line) as f64).sqrt();
    Some(length * cost_to_f64(dearest))
}
