//! The pathfinders that are compared, behind one interface.

#[cfg(feature = "bevy")]
pub mod northstar;

use std::hint::black_box;

use bevy_tilenav::grid::{Grid, Layout, Pos};
use bevy_tilenav::search::{Algorithm, Navigator, Searcher};
use grid_pathfinding::PathingGrid;
use grid_util::{Point, ValueGrid};

use crate::baseline::Baseline;

pub trait Engine {
    /// Finds a whole path, tile by tile, as a game would.
    fn solve(&mut self, start: Pos, goal: Pos);
    /// The same path, start included. This is not timed.
    fn path(&mut self, start: Pos, goal: Pos) -> Option<Vec<Pos>>;
}

/// Gives `None` for a map that the engine cannot read.
pub type Build = fn(&Grid) -> Option<Box<dyn Engine>>;

pub const AUTO: &str = "bevy_tilenav";
pub const PLAIN: &str = "bevy_tilenav, a-star";

/// The baseline comes first.
pub const ENGINES: &[(&str, Build)] = &[
    ("pathfinding", |grid| Some(Box::new(Baseline::new(grid)))),
    (AUTO, |grid| {
        Some(Box::new(Ours::new(grid, Algorithm::Auto)))
    }),
    (PLAIN, |grid| {
        Some(Box::new(Ours::new(grid, Algorithm::AStar)))
    }),
    #[cfg(feature = "bevy")]
    ("bevy_northstar, refined", |grid| {
        Some(northstar::build(grid, false)?)
    }),
    #[cfg(feature = "bevy")]
    ("bevy_northstar, coarse", |grid| {
        Some(northstar::build(grid, true)?)
    }),
    ("grid_pathfinding", grid_pathfinding),
];

impl Engine for Baseline {
    fn solve(&mut self, start: Pos, goal: Pos) {
        black_box(Baseline::solve(self, start, goal));
    }

    fn path(&mut self, start: Pos, goal: Pos) -> Option<Vec<Pos>> {
        let (tiles, _) = Baseline::solve(self, start, goal)?;
        Some(
            tiles
                .into_iter()
                .map(|(x, y)| Pos::new(x as u32, y as u32))
                .collect(),
        )
    }
}

pub struct Ours {
    pub map: Navigator,
    pub algorithm: Algorithm,
    searcher: Searcher,
}

impl Ours {
    pub fn new(grid: &Grid, algorithm: Algorithm) -> Self {
        let (mut map, searcher) = (Navigator::new(grid.clone()), Searcher::default());
        if algorithm == Algorithm::Auto {
            map.prepare();
        }
        Self {
            map,
            algorithm,
            searcher,
        }
    }
}

impl Engine for Ours {
    fn solve(&mut self, start: Pos, goal: Pos) {
        _ = black_box(
            self.searcher
                .solve(&self.map, self.algorithm, start, &[goal]),
        );
    }

    fn path(&mut self, start: Pos, goal: Pos) -> Option<Vec<Pos>> {
        let found = self
            .searcher
            .solve(&self.map, self.algorithm, start, &[goal]);
        found.solved().then_some(found.path)
    }
}

/// Whether a map is squares with no thin walls, which is all that the peers can read.
fn is_plain_square(grid: &Grid) -> bool {
    matches!(grid.layout(), Layout::Square(_)) && !grid.has_walls()
}

/// It has no costs, and its diagonals cut corners.
fn grid_pathfinding(grid: &Grid) -> Option<Box<dyn Engine>> {
    grid.cost_range()
        .filter(|(low, high)| low == high && is_plain_square(grid))?;
    let mut peer = PathingGrid::new(grid.width() as usize, grid.height() as usize, false);
    peer.allow_diagonal_move = grid.layout() != Layout::SQUARE4;
    for pos in grid.positions().filter(|&pos| !grid.is_open(pos)) {
        peer.set_point(point(pos), true);
    }
    peer.initialize();
    peer.generate_components();
    Some(Box::new(peer))
}

fn point(pos: Pos) -> Point {
    Point::new(pos.x as i32, pos.y as i32)
}

impl Engine for PathingGrid {
    fn solve(&mut self, start: Pos, goal: Pos) {
        black_box(self.get_path_single_goal(point(start), point(goal), false));
    }

    fn path(&mut self, start: Pos, goal: Pos) -> Option<Vec<Pos>> {
        let points = self.get_path_single_goal(point(start), point(goal), false)?;
        Some(
            points
                .into_iter()
                .map(|at| Pos::new(at.x as u32, at.y as u32))
                .collect(),
        )
    }
}
