//! The steps that are still to be taken on one map.

use glam::Vec2;
use prefetch_index::prefetch_index;

use super::Area;
use crate::grid::{Cost, Edge, Grid, Node, Pos, TileCost};

/// A path and a cursor on it. The cursor moves on when a step is begun.
#[derive(Clone, Debug, Default)]
pub(crate) struct Path {
    /// The tile on which its walker stands, or to which it is stepping.
    pub at: Node,
    /// The tiles after `at`, in reverse order.
    ahead: Vec<Node>,
    /// The map's cost for the tiles ahead, and their length in the plane.
    left: Cost,
    length: f32,
    /// The tile before `at`, and the cost that was left there.
    previous: Option<(Node, Cost)>,
    /// One for each tile ahead if the path is smoothed or was found under terms, and otherwise none.
    waymarks: Vec<Waymark>,
    /// Whether the path starts under an obstacle, and so may step from one blocked tile to the next.
    pub escapes: bool,
    /// How much more than the cheapest path this one may cost on purpose, because a crowd has sent it round congestion. A
    /// shortcut must save more than this, or it would only lead back into the congestion.
    pub detour: Cost,
    area: Area,
}

/// How a step differs from a plain one.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Waymark {
    /// Where in the plane the step ends.
    pub point: Vec2,
    /// The cost and the length that remain before this step is taken.
    cost: Cost,
    length: f32,
    /// Whether it ends on the tile's centre, where a smoothed path may turn.
    pub is_corner: bool,
}

impl Waymark {
    pub fn new(point: Vec2, cost: Cost, is_corner: bool) -> Self {
        Self {
            point,
            cost,
            length: 0.0,
            is_corner,
        }
    }
}

/// The state of a path after edits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Condition {
    Sound,
    Dearer,
    /// Only this many of its steps can still be taken.
    Broken(usize),
}

impl Path {
    /// A path with no steps.
    pub fn staying(at: Node) -> Self {
        Self {
            at,
            ..Self::default()
        }
    }

    /// `tiles` is not empty, and is on the map.
    pub fn along(grid: &Grid, tiles: &[Pos]) -> Self {
        let mut path = Self::staying(grid.shape().node_inside(tiles[tiles.len() - 1]));
        path.splice(grid, tiles, 0);
        path
    }

    /// As [`along`](Self::along), for tiles whose cost a search has already added up.
    pub fn costing(grid: &Grid, tiles: &[Pos], cost: Cost) -> Self {
        let (shape, layout) = (grid.shape(), grid.layout());
        if grid.has_shortcuts() {
            return Self::along(grid, tiles);
        }
        let mut area = Area::default();
        tiles.iter().for_each(|&tile| area.add(tile));
        let is_diagonal =
            |&&[from, to]: &&[Pos; 2]| layout.length_squared(layout.difference(from, to)) == 2;
        let diagonals = if layout.has_diagonals() {
            tiles.array_windows().filter(is_diagonal).count()
        } else {
            0
        };
        Self {
            at: shape.node_inside(tiles[0]),
            ahead: tiles[1..]
                .iter()
                .rev()
                .map(|&tile| shape.node_inside(tile))
                .collect(),
            left: cost,
            length: (tiles.len() - 1) as f32 + diagonals as f32 * (std::f32::consts::SQRT_2 - 1.0),
            area,
            ..Self::default()
        }
    }

    /// Gives each step a waymark, for a walk that begins at `start`. They come in the order of the
    /// steps, and each has the cost of its own step only.
    pub fn mark(&mut self, grid: &Grid, start: Vec2, mut waymarks: Vec<Waymark>) {
        debug_assert_eq!(waymarks.len(), self.ahead.len());
        let mut from = start;
        for (waymark, edge) in waymarks.iter_mut().zip(self.edges(grid)) {
            let distance = std::mem::replace(&mut from, waymark.point).distance(waymark.point);
            // A link or an edge that wraps is not walked all the way.
            let is_jump = distance > 1.5;
            waymark.length = edge
                .filter(|_| is_jump)
                .map_or(distance, |edge| length_of(grid, edge));
        }
        waymarks.reverse();
        for nth in 1..waymarks.len() {
            waymarks[nth].cost += waymarks[nth - 1].cost;
            waymarks[nth].length += waymarks[nth - 1].length;
        }
        self.waymarks = waymarks;
    }

    /// Replaces the next `replaced` steps with `tiles`, which must end on the same tile as those steps. The cursor moves to the
    /// first of `tiles`.
    pub fn splice(&mut self, grid: &Grid, tiles: &[Pos], replaced: usize) {
        (self.left, self.length) = self.after(grid, replaced);
        self.ahead.truncate(self.ahead.len() - replaced);
        self.ahead.reserve_exact(tiles.len() - 1);
        self.waymarks = Vec::new();
        self.previous = None;
        let shape = grid.shape();
        for &[from, to] in tiles.array_windows().rev() {
            let (from, node) = (shape.node_inside(from), shape.node_inside(to));
            self.ahead.push(node);
            self.area.add(to);
            if let Some(edge) = grid
                .edge(from, node)
                .or_else(|| forced_edge(grid, from, node))
            {
                self.left += edge.cost;
                self.length += length_of(grid, edge);
            }
        }
        self.at = shape.node_inside(tiles[0]);
        self.area.add(tiles[0]);
    }

    /// Keeps the next `kept` steps, and replaces the `replaced` steps after them with steps onto `nodes`. The new steps must
    /// end on the same tile as the old steps, unless they end the path.
    pub fn replace(&mut self, grid: &Grid, kept: usize, replaced: usize, nodes: &[Node]) {
        let cost_before = self.cost_left();
        let (old_cost, old_length) = self.measure(grid, kept + replaced);
        let end = self.ahead.len() - kept;
        self.ahead
            .splice(end - replaced..end, nodes.iter().rev().copied());
        let (cost, length) = self.measure(grid, kept + nodes.len());
        self.left = match self.ahead.len() {
            0 => 0,
            steps => (self.left.saturating_sub(old_cost) + cost).max(steps as Cost),
        };
        self.length += length - old_length;
        self.waymarks = Vec::new();
        if let Some((_, cost)) = &mut self.previous {
            *cost = cost.saturating_sub(cost_before) + self.left;
        }
        (nodes.iter()).for_each(|&node| self.area.add(grid.shape().pos(node)));
    }

    /// Appends a path that starts where this path ends. The result has no waymarks.
    pub fn extend(&mut self, onward: &Self) {
        debug_assert_eq!(self.end(), onward.at);
        self.ahead = [onward.ahead.as_slice(), &self.ahead].concat();
        self.left += onward.left;
        self.length += onward.length;
        self.area.add_all(&onward.area);
        self.waymarks = Vec::new();
        if let Some((_, cost)) = &mut self.previous {
            *cost += onward.left;
        }
    }

    /// Moves its waymarks in the plane.
    pub fn translate(&mut self, by: Vec2) {
        (self.waymarks.iter_mut()).for_each(|waymark| waymark.point += by);
    }

    /// Keeps only the next `steps` steps.
    pub fn truncate(&mut self, grid: &Grid, steps: usize) {
        let dropped = self.ahead.len().saturating_sub(steps);
        self.ahead.drain(..dropped);
        self.waymarks.drain(..dropped.min(self.waymarks.len()));
        (self.left, self.length) = self.measure(grid, steps);
    }

    /// Begins the next step, which is `edge`, and returns the point to which it leads.
    #[inline]
    pub fn advance(&mut self, grid: &Grid, edge: Edge) -> Vec2 {
        self.previous = Some((self.at, self.cost_left()));
        self.at = self.ahead.pop().unwrap_or(self.at);
        // After edits that have not been reviewed yet, the remaining cost must not reach zero while steps remain.
        self.left = match self.ahead.len() {
            0 => 0,
            steps => self.left.saturating_sub(edge.cost).max(steps as Cost),
        };
        self.length -= length_of(grid, edge);
        (self.waymarks.pop()).map_or_else(|| grid.shape().centre(self.at), |waymark| waymark.point)
    }

    /// Moves the cursor to the next tile, whether or not the step is legal.
    pub fn skip(&mut self, grid: &Grid) {
        if let Some(to) = self.next() {
            let edge = self.next_edge(grid);
            self.advance(
                grid,
                edge.unwrap_or(Edge {
                    from: self.at,
                    to,
                    cost: 0,
                    dir: None,
                }),
            );
        }
    }

    #[inline]
    pub fn next(&self) -> Option<Node> {
        self.ahead.last().copied()
    }

    /// Hints that the next step is about to be taken.
    #[inline]
    pub fn prefetch(&self, grid: &Grid) {
        self.prefetch_step(0);
        grid.prefetch(self.at);
    }

    /// Prefetches the next `steps` steps, their cells and their waymarks.
    #[inline]
    pub fn prefetch_stretch(&self, grid: &Grid, steps: usize) {
        for (nth, node) in self.ahead().take(steps).enumerate() {
            grid.prefetch(node);
            prefetch_index(&self.waymarks, self.waymarks.len().wrapping_sub(nth + 1));
        }
    }

    /// Hints that [`nth`](Self::nth) is about to be read.
    #[inline]
    pub fn prefetch_step(&self, steps: usize) {
        prefetch_index(&self.ahead, self.ahead.len().wrapping_sub(steps + 1));
    }

    /// The tile that is `steps` after the next.
    #[inline]
    pub fn nth(&self, steps: usize) -> Option<Node> {
        self.ahead
            .get(self.ahead.len().checked_sub(steps + 1)?)
            .copied()
    }

    /// The tile to which the next `steps` steps lead.
    #[inline]
    pub fn node_after(&self, steps: usize) -> Option<Node> {
        steps
            .checked_sub(1)
            .map_or(Some(self.at), |nth| self.nth(nth))
    }

    #[inline]
    pub fn end(&self) -> Node {
        self.ahead.first().copied().unwrap_or(self.at)
    }

    #[inline]
    pub fn steps(&self) -> usize {
        self.ahead.len()
    }

    pub fn ahead(&self) -> impl ExactSizeIterator<Item = Node> + Clone {
        self.ahead.iter().rev().copied()
    }

    /// Whether a step ahead leads onto a tile.
    pub fn enters(&self, node: Node) -> bool {
        self.ahead.contains(&node)
    }

    pub fn previous(&self) -> Option<(Node, Cost)> {
        self.previous
    }

    /// The waymarks of the steps ahead, in order, if it has any.
    pub fn waymarks(&self) -> impl Iterator<Item = &Waymark> {
        self.waymarks.iter().rev()
    }

    pub fn area(&self) -> &Area {
        &self.area
    }

    /// What the map charges for the steps ahead, with no terms and no smoothing.
    #[inline]
    pub fn left(&self) -> Cost {
        self.left
    }

    /// What the steps ahead cost as they were planned, with terms and smoothing.
    #[inline]
    pub fn cost_left(&self) -> Cost {
        self.waymarks
            .last()
            .map_or(self.left, |waymark| waymark.cost)
    }

    #[inline]
    pub fn length_left(&self) -> f32 {
        match self.waymarks.last() {
            _ if self.ahead.is_empty() => 0.0,
            Some(waymark) => waymark.length,
            None => self.length,
        }
    }

    /// The length that is left after `steps` more.
    pub fn length_after(&self, grid: &Grid, steps: usize) -> f32 {
        let waymark = self.waymarks().nth(steps);
        waymark.map_or_else(|| self.after(grid, steps).1, |waymark| waymark.length)
    }

    /// The next move, if there is one and it is legal.
    #[inline]
    pub fn next_edge(&self, grid: &Grid) -> Option<Edge> {
        self.edge(grid, self.at, self.next()?)
    }

    /// The move between two of its tiles, if it is legal.
    #[inline]
    pub fn edge(&self, grid: &Grid, from: Node, to: Node) -> Option<Edge> {
        let escape =
            || (self.escapes && !grid.cell(from).is_open()).then(|| forced_edge(grid, from, to));
        grid.edge(from, to).or_else(|| escape().flatten())
    }

    /// Each move ahead, with `None` for a move that is not legal.
    pub fn edges<'a>(&'a self, grid: &'a Grid) -> impl Iterator<Item = Option<Edge>> {
        let from = std::iter::once(self.at).chain(self.ahead());
        from.zip(self.ahead())
            .map(|(from, to)| self.edge(grid, from, to))
    }

    /// The cost and the length of the next `steps` steps.
    fn measure(&self, grid: &Grid, steps: usize) -> (Cost, f32) {
        let edges = self.edges(grid).take(steps).flatten();
        edges.fold((0, 0.0), |(cost, length), edge| {
            (cost + edge.cost, length + length_of(grid, edge))
        })
    }

    /// The cost and the length that are left after `steps` more.
    pub fn after(&self, grid: &Grid, steps: usize) -> (Cost, f32) {
        if steps >= self.steps() {
            return (0, 0.0);
        }
        let (cost, length) = self.measure(grid, steps);
        (self.left.saturating_sub(cost), self.length - length)
    }

    /// Recomputes the cost of the steps ahead on the current map.
    pub fn check(&mut self, grid: &Grid) -> Condition {
        let mut total = 0;
        for (steps, edge) in self.edges(grid).enumerate() {
            let Some(edge) = edge else {
                return Condition::Broken(steps);
            };
            total += edge.cost;
        }
        if total > std::mem::replace(&mut self.left, total) {
            Condition::Dearer
        } else {
            Condition::Sound
        }
    }
}

#[inline]
fn length_of(grid: &Grid, edge: Edge) -> f32 {
    match edge.dir {
        Some(dir) if grid.layout().sides().contains(dir) => 1.0,
        Some(_) => std::f32::consts::SQRT_2,
        None => 0.0,
    }
}

/// The step through a side with no thin wall onto a blocked tile, at the pace of plain ground.
fn forced_edge(grid: &Grid, from: Node, to: Node) -> Option<Edge> {
    let mut sides = (grid.layout().sides() - grid.cell(from).walls).into_iter();
    let dir = sides.find(|&side| grid.next(from, side) == to && !grid.cell(to).is_open())?;
    Some(Edge {
        from,
        to,
        cost: TileCost::ONE.units(),
        dir: Some(dir),
    })
}
