//! The map as a graph: layouts, tile costs, thin walls and connected regions.
//!
//! A map file counts rows from the top and a tilemap from the bottom, and each uses its own
//! coordinates unchanged.

mod cell;
mod cost;
mod dir;
mod edit;
mod layout;
mod regions;
mod revision;
mod shape;

use std::collections::BTreeMap;

use smallvec::SmallVec;

pub(crate) use cell::Cell;
pub(crate) use cost::{Cost, cost_to_f64};
pub use cost::{CostError, TileCost};
pub use dir::{Dir, Dirs, DirsIter};
pub(crate) use edit::Change;
pub use edit::Edit;
pub use layout::{Diagonals, Layout, Pos};
pub(crate) use regions::Regions;
pub use revision::Revision;
pub use shape::MAX_SIDE;
pub(crate) use shape::{Node, Shape};

/// Why a grid could not be made or edited.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum GridError {
    /// The width or the height is zero.
    #[error("the map is empty")]
    Empty,
    /// A side is longer than [`MAX_SIDE`].
    #[error("the map is {width}x{height}, past the limit of {MAX_SIDE}x{MAX_SIDE}")]
    TooLarge {
        /// The width asked for.
        width: u32,
        /// The height asked for.
        height: u32,
    },
    /// The tile lies outside the grid.
    #[error("tile {0} is off the map")]
    OffMap(Pos),
    /// A wall was asked for in a direction in which tiles share no side.
    #[error("tile {0} has no side in that direction")]
    NoSuchSide(Pos),
}

/// A rectangle of tiles, each with a cost to enter and thin walls on its sides.
///
/// ```
/// use bevy_tilenav::grid::{Edit, Grid, Layout, Pos, TileCost};
///
/// let mut grid = Grid::new(Layout::OddR, 8, 8)?;
/// grid.apply(Edit::Cost(Pos::new(1, 0), TileCost::BLOCKED))?;
/// assert_eq!(grid.neighbours(Pos::new(0, 0)).as_slice(), [Pos::new(0, 1)]);
/// # Ok::<(), bevy_tilenav::grid::GridError>(())
/// ```
#[derive(Clone, Debug)]
pub struct Grid {
    shape: Shape,
    cells: Vec<Cell>,
    /// How many open tiles have each cost. Estimates are scaled by the cheapest.
    census: BTreeMap<TileCost, u32>,
    /// Every cost that the grid has held, or-ed together.
    cost_bits: u32,
    y_up: bool,
    revision: Revision,
}

impl Grid {
    /// An open grid on which every tile costs 1.
    ///
    /// # Errors
    /// If a side is zero or longer than [`MAX_SIDE`].
    pub fn new(layout: Layout, width: u32, height: u32) -> Result<Self, GridError> {
        Self::from_fn(layout, width, height, |_| (TileCost::ONE, Dirs::NONE))
    }

    /// A grid with the cost and the walls that `tile` gives for each position, row by row.
    ///
    /// A wall stands if either of the tiles beside it names it. Directions that are not sides
    /// are ignored.
    ///
    /// # Errors
    /// If a side is zero or longer than [`MAX_SIDE`].
    pub fn from_fn(
        layout: Layout,
        width: u32,
        height: u32,
        tile: impl FnMut(Pos) -> (TileCost, Dirs),
    ) -> Result<Self, GridError> {
        Ok(Self::with_shape(Shape::new(layout, width, height)?, tile))
    }

    pub(crate) fn with_shape(shape: Shape, mut tile: impl FnMut(Pos) -> (TileCost, Dirs)) -> Self {
        let mut grid = Self {
            cells: vec![Cell::OUTSIDE; shape.len()],
            shape,
            census: BTreeMap::new(),
            cost_bits: 0,
            y_up: matches!(shape.layout(), Layout::Axial | Layout::Staggered(_)),
            revision: Revision::next(),
        };
        for pos in shape.positions() {
            let (cost, walls) = tile(pos);
            let node = shape.node_inside(pos);
            grid.cells[node as usize].inside = true;
            grid.write_cost(node, cost);
            for side in walls & shape.layout().sides() {
                grid.write_wall(node, side, true);
            }
        }
        for node in shape.nodes() {
            grid.derive_moves(node);
        }
        grid
    }

    /// Says that row 0 is drawn at the bottom, as on a tilemap.
    #[must_use]
    pub fn with_y_up(mut self) -> Self {
        self.y_up = true;
        self
    }

    /// Whether row 0 is drawn at the bottom, which decides only which hand is the left. It is at
    /// the top unless asked, but for the axial and staggered layouts, which no file has.
    pub fn y_up(&self) -> bool {
        self.y_up
    }

    /// How the tiles are arranged.
    pub fn layout(&self) -> Layout {
        self.shape.layout()
    }

    /// The number of columns.
    pub fn width(&self) -> u32 {
        self.shape.width()
    }

    /// The number of rows.
    pub fn height(&self) -> u32 {
        self.shape.height()
    }

    /// Whether `pos` is on the map.
    pub fn contains(&self, pos: Pos) -> bool {
        self.shape.node(pos).is_some()
    }

    /// Every position, row by row.
    pub fn positions(&self) -> impl Iterator<Item = Pos> + use<> {
        self.shape.positions()
    }

    /// The cost of entering a tile. Tiles off the map are blocked.
    pub fn cost(&self, pos: Pos) -> TileCost {
        self.cell_at(pos).cost
    }

    /// Whether a tile is on the map and not blocked.
    pub fn is_open(&self, pos: Pos) -> bool {
        self.cell_at(pos).is_open()
    }

    /// The sides of a tile that have a thin wall.
    pub fn walls(&self, pos: Pos) -> Dirs {
        self.cell_at(pos).walls
    }

    /// Whether any tile has a thin wall. It looks at them all.
    pub fn has_walls(&self) -> bool {
        self.cells.iter().any(|cell| !cell.walls.is_empty())
    }

    /// The directions in which one can step off a tile.
    ///
    /// A blocked tile has exits too, so that whoever is built over can step out.
    pub fn exits(&self, pos: Pos) -> Dirs {
        self.cell_at(pos).exits
    }

    /// The tile next to `pos` in a direction, whether or not one can step there.
    pub fn beside(&self, pos: Pos, dir: Dir) -> Option<Pos> {
        let node = self.shape.node(pos)?;
        let next = self.shape.step(node, dir);
        (self.layout().dirs().contains(dir) && self.cell(next).inside).then(|| self.shape.pos(next))
    }

    /// The tiles that one can step to from `pos`.
    pub fn neighbours(&self, pos: Pos) -> SmallVec<[Pos; 8]> {
        let exits = self.exits(pos).into_iter();
        exits.filter_map(|dir| self.beside(pos, dir)).collect()
    }

    /// The cost of one step, or `None` if it cannot be taken.
    pub fn step_cost(&self, from: Pos, to: Pos) -> Option<f64> {
        let step = self.step_between(self.shape.node(from)?, self.shape.node(to)?)?;
        Some(cost_to_f64(step))
    }

    /// The cost of walking `path`, or `None` if one of its steps cannot be taken.
    pub fn path_cost(&self, path: &[Pos]) -> Option<f64> {
        path.array_windows()
            .map(|&[from, to]| self.step_cost(from, to))
            .try_fold(0.0, |total, step| Some(total + step?))
    }

    /// The lowest and the highest cost of any open tile.
    pub fn cost_range(&self) -> Option<(TileCost, TileCost)> {
        let mut costs = self.census.keys().copied();
        let lowest = costs.next()?;
        Some((lowest, costs.next_back().unwrap_or(lowest)))
    }

    /// A token that changes with every edit that has an effect.
    pub fn revision(&self) -> Revision {
        self.revision
    }

    #[inline]
    pub(crate) fn shape(&self) -> &Shape {
        &self.shape
    }

    #[inline]
    pub(crate) fn cell(&self, node: Node) -> Cell {
        self.cells[node as usize]
    }

    /// Hints that a cell will soon be read. Any number will do.
    #[inline]
    pub(crate) fn prefetch(&self, node: Node) {
        prefetch_index::prefetch_index(&self.cells, node as usize);
    }

    fn cell_at(&self, pos: Pos) -> Cell {
        let node = self.shape.node(pos);
        node.map_or(Cell::OUTSIDE, |node| self.cell(node))
    }

    /// The cost of entering `node` by a step in direction `dir`.
    #[inline]
    pub(crate) fn entry_cost(&self, node: Node, dir: Dir) -> Cost {
        self.cell(node).cost.over(self.shape.length(dir))
    }

    pub(crate) fn step_between(&self, from: Node, to: Node) -> Option<Cost> {
        let mut exits = self.cell(from).exits.into_iter();
        let dir = exits.find(|&dir| self.shape.step(from, dir) == to)?;
        Some(self.entry_cost(to, dir))
    }

    /// The open tiles joined to `node` by a step in either direction.
    #[inline]
    pub(crate) fn ties(&self, node: Node) -> impl Iterator<Item = (Dir, Node)> {
        let cell = self.cell(node);
        (cell.exits | cell.entries)
            .into_iter()
            .map(move |dir| (dir, self.shape.step(node, dir)))
            .filter(|&(_, next)| self.cell(next).is_open())
    }

    /// How many low bits are zero in the cost of every step, and so of every path.
    pub(crate) fn grain(&self) -> u32 {
        let zeros = self.cost_bits.trailing_zeros();
        if self.layout().has_diagonals() {
            zeros.saturating_sub(cost::LENGTH_BITS)
        } else {
            zeros
        }
    }
}

/// Grids are equal if they hold the same map, however they came to.
impl PartialEq for Grid {
    fn eq(&self, other: &Self) -> bool {
        (self.shape, self.y_up) == (other.shape, other.y_up) && self.cells == other.cells
    }
}
