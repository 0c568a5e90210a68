//! Planning a maze.

mod carve;
mod room_graph;

use std::fmt;
use std::sync::Arc;

use rand::SeedableRng;
use rand_pcg::Pcg64;

use super::Maze;
use crate::grid::{GridError, Layout, Pos};
use crate::search::Watch;
use room_graph::RoomGraph;

/// A way to carve a maze. Each gives a spanning tree of the rooms.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Generator {
    /// Digs on until it is stuck, and then backs up. Makes long, winding passages with few dead ends.
    #[default]
    Backtracker,
    /// Opens walls in random order wherever they separate two regions. Makes many short dead ends.
    Kruskal,
    /// Grows outwards from one room. Makes direct routes and very many dead ends.
    Prim,
    /// Adds random walks with their loops cut out. Every possible maze is equally likely.
    Wilson,
}

impl Generator {
    /// Every generator.
    pub const ALL: [Self; 4] = [Self::Backtracker, Self::Kruskal, Self::Prim, Self::Wilson];

    /// The generator's name on the command line.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Backtracker => "backtracker",
            Self::Kruskal => "kruskal",
            Self::Prim => "prim",
            Self::Wilson => "wilson",
        }
    }
}

/// Why a maze could not be made from a plan.
#[derive(Clone, Copy, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum PlanError {
    /// The maze would have no tiles, or too many.
    #[error(transparent)]
    Size(#[from] GridError),
    /// The share of loops is not from 0 to 1.
    #[error("the share of loops must be from 0 to 1, not {0}")]
    Loops(f64),
    /// The mask removes every room.
    #[error("the mask leaves no room")]
    NoRooms,
}

/// What maze to make. The same plan gives the same maze on every platform.
///
/// The start and the goal are the first and the last room, so both touch the outer wall. If the mask splits the rooms into
/// separate parts, each part becomes a maze of its own, and the largest part gets the start and the goal.
#[derive(Clone)]
#[must_use]
pub struct MazePlan {
    layout: Layout,
    width: u32,
    height: u32,
    generator: Generator,
    seed: u64,
    loops: f64,
    wall_tiles: bool,
    mask: Arc<dyn Fn(Pos) -> bool + Send + Sync>,
}

impl fmt::Debug for MazePlan {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("MazePlan")
            .field("layout", &self.layout)
            .field("size", &(self.width, self.height))
            .field("generator", &self.generator)
            .field("seed", &self.seed)
            .finish_non_exhaustive()
    }
}

impl MazePlan {
    /// A plan for a maze of `width` by `height` rooms. By default the maze has thin walls and no loops, and is carved by the
    /// backtracker.
    pub fn new(layout: Layout, width: u32, height: u32) -> Self {
        Self {
            layout,
            width,
            height,
            generator: Generator::default(),
            seed: 0,
            loops: 0.0,
            wall_tiles: false,
            mask: Arc::new(|_| true),
        }
    }

    /// Sets the algorithm that carves the maze.
    pub fn generator(self, generator: Generator) -> Self {
        Self { generator, ..self }
    }

    /// Sets the seed, which is 0 unless set.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Adds loops by opening this share, from 0 to 1, of the walls that remain between rooms after carving.
    pub fn loops(self, loops: f64) -> Self {
        Self { loops, ..self }
    }

    /// Keeps only the rooms for which `keep` is true, given the room's column and row.
    pub fn mask(self, keep: impl Fn(Pos) -> bool + Send + Sync + 'static) -> Self {
        let mask = Arc::new(keep);
        Self { mask, ..self }
    }

    /// Makes the walls out of blocked tiles instead of thin walls, with one tile between rooms and a border all round.
    ///
    /// On hexes, passages that meet at a sharp angle would touch. So the rooms lie on a honeycomb, and each room has at most
    /// three exits. That takes about 3 by 2 tiles per room.
    pub fn wall_tiles(self) -> Self {
        Self {
            wall_tiles: true,
            ..self
        }
    }

    /// Makes the maze.
    ///
    /// # Errors
    /// If the size or the share of loops is out of range, or the mask keeps nothing.
    pub fn generate(&self) -> Result<Maze, PlanError> {
        self.generate_watched(&mut ())
    }

    /// The maze before anything is carved.
    ///
    /// # Errors
    /// If the size is out of range, or the mask keeps nothing.
    pub fn uncarved(&self) -> Result<Maze, PlanError> {
        Ok(RoomGraph::new(self)?.into_maze())
    }

    /// As [`generate`](Self::generate), telling `watch` of each step.
    ///
    /// # Errors
    /// As [`generate`](Self::generate).
    pub fn generate_watched(&self, watch: &mut impl Watch) -> Result<Maze, PlanError> {
        if !(0.0..=1.0).contains(&self.loops) {
            return Err(PlanError::Loops(self.loops));
        }
        let mut graph = RoomGraph::new(self)?;
        let rng = &mut Pcg64::seed_from_u64(self.seed);
        match self.generator {
            Generator::Backtracker => carve::backtracker(&mut graph, rng, watch),
            Generator::Kruskal => carve::kruskal(&mut graph, rng, watch),
            Generator::Prim => carve::prim(&mut graph, rng, watch),
            Generator::Wilson => carve::wilson(&mut graph, rng, watch),
        }
        carve::add_loops(&mut graph, self.loops, rng, watch);
        Ok(graph.into_maze())
    }
}
