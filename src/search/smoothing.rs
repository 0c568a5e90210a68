//! Path smoothing (string pulling): replacing steps by straight runs at any angle.

use glam::Vec2;

use super::filter::Filter;
use super::{NoPath, Terms};
use crate::grid::{Grid, Pos, cost_to_f64};

/// A path of straight runs at any angle.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
#[doc(alias("string_pulling", "any_angle"))]
pub struct Smoothed {
    /// Every tile that the path passes over. Each tile is a legal step from the tile before it.
    pub tiles: Vec<Pos>,
    /// The indices of the tiles at whose centres the path starts, turns and ends.
    pub corners: Vec<usize>,
    /// The total cost. Each straight run costs its length times the cost of the most expensive tile that it enters.
    pub cost: f64,
}

impl Smoothed {
    /// Smooths a path by replacing stretches of it with straight runs. A run must cost no more than its stretch, and must touch
    /// no blocked tile, thin wall, toll or tile with a term. Steps that no run replaces are kept as they are.
    ///
    /// # Errors
    /// If a step of the path cannot be taken, or a term's cost is out of range.
    pub fn new(grid: &Grid, path: &[Pos], terms: &Terms) -> Result<Self, NoPath> {
        let (smoothed, _) = Self::with_runs(grid, path, terms, Vec2::ZERO, &[])?;
        Ok(smoothed)
    }

    /// Like [`new`](Self::new), but also returns each run. The first run starts at `offset` from the centre of the path's first
    /// tile, if a straight line from there is clear. `corners` are indices, in rising order, at which the path must turn. The
    /// path runs straight from one corner to the next wherever it can.
    pub(crate) fn with_runs(
        grid: &Grid,
        path: &[Pos],
        terms: &Terms,
        mut offset: Vec2,
        corners: &[usize],
    ) -> Result<(Self, Vec<Run>), NoPath> {
        let mut filter = Filter::default();
        filter.reset(grid, terms, None)?;
        let start = *path.first().ok_or(NoPath::NoGoal)?;
        filter.start = grid.shape().node(start).ok_or(NoPath::StartOffMap)?;
        let mut spent = vec![0.0];
        for (at, &[from, to]) in path.array_windows().enumerate() {
            let step = filter
                .price_between(grid, from, to)
                .ok_or(NoPath::IllegalStep)?;
            spent.push(spent[at] + cost_to_f64(step));
        }

        let mut smoothed = Self {
            tiles: vec![start],
            corners: vec![0],
            cost: 0.0,
        };
        let (mut from, mut runs) = (0, Vec::new());
        while from + 1 < path.len() {
            let corner = corners
                .get(corners.partition_point(|&it| it <= from))
                .copied();
            // A run is judged by its length from the tile's centre, so the starting offset does not decide whether the run is
            // used.
            let run = |to: usize| {
                if corner.is_some_and(|corner| to > corner) {
                    return None;
                }
                let end = *path.get(to)?;
                let layout = grid.layout();
                let rate = run_rate(grid, &filter, path[from], offset, end)?;
                let line = layout.difference(path[from], end);
                let length = match grid.shape().has_equal_diagonals() {
                    true => f64::from(line.abs().max_element()),
                    false => (layout.length_squared(line) as f64).sqrt(),
                };
                let (cost, by_tiles) = (length * rate, spent[to] - spent[from]);
                (cost <= by_tiles * (1.0 + 1e-6)).then_some(cost.min(by_tiles))
            };
            // Doubling and then halving the stride keeps a long run from costing its length squared.
            let (mut to, mut cost, mut stride, mut growing) = (from + 1, None, 1, true);
            if let Some(corner) = corner
                && let Some(found) = run(corner)
            {
                to = corner;
                cost = Some(found);
            }
            while stride > 0 {
                match run(to + stride) {
                    Some(found) => {
                        to += stride;
                        cost = Some(found);
                    }
                    None => growing = false,
                }
                stride = if growing { stride * 2 } else { stride / 2 };
            }
            if cost.is_none() && offset != Vec2::ZERO && run(to).is_none() {
                // No line leads on from the point, so try again from the centre.
                offset = Vec2::ZERO;
                continue;
            }
            let cost = cost.unwrap_or(spent[to] - spent[from]);
            smoothed.extend(grid, &path[from..=to], offset);
            smoothed.cost += cost;
            runs.push(Run { offset, cost });
            from = to;
            offset = Vec2::ZERO;
        }
        Ok((smoothed, runs))
    }

    /// Adds the run that replaces `stretch`, and starts at `offset` from its first centre.
    fn extend(&mut self, grid: &Grid, stretch: &[Pos], offset: Vec2) {
        let (shape, layout) = (grid.shape(), grid.layout());
        let heading = |&[from, to]: &[Pos; 2]| layout.direction(from, to);
        let mut headings = stretch.array_windows().map(heading);
        let first = headings.next().flatten();
        if offset == Vec2::ZERO && headings.all(|heading| heading.is_some() && heading == first) {
            self.tiles.extend(&stretch[1..]);
        } else {
            let line = layout.difference(stretch[0], stretch[stretch.len() - 1]);
            let crossed = grid.line(shape.node_inside(stretch[0]), offset, line, false);
            self.tiles
                .extend(crossed.map(|(_, _, node)| shape.pos(node)));
        }
        self.corners.push(self.tiles.len() - 1);
    }
}

/// The part of a smoothed path from one corner to the next.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Run {
    /// From the centre of its first tile to where it starts.
    pub offset: Vec2,
    pub cost: f64,
}

/// The cost of the dearest tile that a run enters. `None` if it touches anything, on either side.
fn run_rate(grid: &Grid, filter: &Filter, from: Pos, offset: Vec2, to: Pos) -> Option<f64> {
    let (shape, line) = (grid.shape(), grid.layout().difference(from, to));
    let (start, mut dearest) = (shape.node_inside(from), 0);
    for rightwards in [false, true] {
        for (node, side, next) in grid.line(start, offset, line, rightwards) {
            let step = grid.edges_from(node).find(|edge| edge.dir == Some(side))?;
            let tolled = step.cost != grid.entry_cost(next, side);
            if tolled || filter.is_marked(next) || next != shape.neighbour(node, side) {
                return None;
            }
            dearest = dearest.max(step.cost);
        }
    }
    Some(cost_to_f64(dearest))
}
