//! The baseline: `pathfinding::astar` as a game would call it.
//!
//! Nodes are `(x, y)`, successors come in a `SmallVec` from a mask of legal steps worked out
//! beforehand, and the estimate is the usual one for the layout.

use bevy_tilenav::grid::{Dir, Dirs, Grid, Layout, Pos};
use smallvec::SmallVec;

type Tile = (i32, i32);

/// 577/408 is √2 to two parts in a million.
const STRAIGHT: u32 = 408;
const DIAGONAL: u32 = 577;

pub struct Baseline {
    layout: Layout,
    width: i32,
    costs: Vec<u32>,
    exits: Vec<Dirs>,
    /// By the parity of x and of y, and by direction: the step and its length.
    steps: [[(Tile, u32); 8]; 4],
    cheapest: u32,
}

impl Baseline {
    /// The grid's costs are whole numbers, as in every map file.
    pub fn new(grid: &Grid) -> Self {
        let layout = grid.layout();
        let cost = |pos| grid.cost(pos).get().map_or(0, |cost| cost as u32);
        let open = Grid::new(layout, 8, 8).expect("8x8 is within the limits");
        let step = |parity: usize, dir: usize| {
            let (from, dir) = (parity as u32, Dir::new(dir as u8));
            let from = Pos::new(2 + from % 2, 2 + from / 2);
            let to = tile(open.beside(from, dir).unwrap_or(from));
            let straight = layout.sides().contains(dir);
            let length = if straight { STRAIGHT } else { DIAGONAL };
            ((to.0 - tile(from).0, to.1 - tile(from).1), length)
        };
        let costs: Vec<u32> = grid.positions().map(cost).collect();
        Self {
            layout,
            width: grid.width().cast_signed(),
            cheapest: costs.iter().copied().filter(|&c| c > 0).min().unwrap_or(1),
            costs,
            exits: grid.positions().map(|pos| grid.exits(pos)).collect(),
            steps: std::array::from_fn(|parity| std::array::from_fn(|dir| step(parity, dir))),
        }
    }

    pub fn solve(&self, start: Pos, goal: Pos) -> Option<(Vec<Tile>, f64)> {
        let goal = tile(goal);
        let (path, cost) = pathfinding::directed::astar::astar(
            &tile(start),
            |&at| self.successors(at),
            |&at| self.cheapest * self.distance(at, goal),
            |&at| at == goal,
        )?;
        Some((path, f64::from(cost) / f64::from(STRAIGHT)))
    }

    /// How many tiles `dijkstra_all` reaches.
    pub fn flood(&self, start: Pos) -> usize {
        pathfinding::directed::dijkstra::dijkstra_all(&tile(start), |&at| self.successors(at)).len()
    }

    fn successors(&self, (x, y): Tile) -> SmallVec<[(Tile, u32); 8]> {
        let steps = &self.steps[((x & 1) + 2 * (y & 1)) as usize];
        let mut successors = SmallVec::new();
        for dir in self.exits[(y * self.width + x) as usize] {
            let ((dx, dy), length) = steps[dir.index()];
            let cost = self.costs[((y + dy) * self.width + x + dx) as usize];
            successors.push(((x + dx, y + dy), cost * length));
        }
        successors
    }

    fn distance(&self, a: Tile, b: Tile) -> u32 {
        let axial = |(x, y): Tile| match self.layout {
            Layout::OddR => (x - (y >> 1), y),
            Layout::EvenR => (x - ((y + 1) >> 1), y),
            Layout::OddQ => (x, y - (x >> 1)),
            Layout::EvenQ => (x, y - ((x + 1) >> 1)),
            _ => (x, y),
        };
        let (a, b) = (axial(a), axial(b));
        let (dx, dy) = (a.0.abs_diff(b.0), a.1.abs_diff(b.1));
        match self.layout {
            Layout::SQUARE4 => STRAIGHT * (dx + dy),
            Layout::SQUARE8 => STRAIGHT * dx.abs_diff(dy) + DIAGONAL * dx.min(dy),
            _ => STRAIGHT * dx.max(dy).max((a.0 + a.1).abs_diff(b.0 + b.1)),
        }
    }
}

fn tile(pos: Pos) -> Tile {
    (pos.x.cast_signed(), pos.y.cast_signed())
}
