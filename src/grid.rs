//! The map as a graph: layouts, tile costs, thin walls, tolls, links and connected regions.
//!
//! A map file counts rows from the top, and a tilemap counts them from the bottom. A grid uses the coordinates of its source
//! unchanged.

mod block;
mod block_cells;
mod blocks;
mod cell;
mod cost;
mod dilation;
mod dir;
mod edge;
mod edge_list;
mod edit;
mod filling;
mod footprint;
mod layout;
mod line;
mod node;
mod pages;
mod place;
mod plane;
mod regions;
mod reshape;
mod revision;
mod shadowcasting;
mod shape;
mod sight;
mod tile_data;
mod walking;
mod widening;

use std::collections::BTreeMap;

use glam::IVec2;
use smallvec::SmallVec;

pub(crate) use block::Block;
pub(crate) use block_cells::{
    BLOCK_CELLS, BLOCK_SIDE, BlockCell, CellIndex, CellSet, Moves, Row, Rows, SIDE_STEPS,
    block_corner,
};
use blocks::Blocks;
pub(crate) use cell::Cell;
pub(crate) use cost::{Cost, LENGTH_BITS, STRAIGHT, cost_from_f32, cost_from_f64, cost_to_f64};
pub use cost::{CostError, TileCost};
pub(crate) use dilation::Patch;
pub use dir::{Dir, Dirs, DirsIter};
pub(crate) use edge::Edge;
use edge::Extras;
pub use edge::Toll;
pub(crate) use edge_list::EdgeList;
pub(crate) use edit::CellChanges;
pub use edit::Edit;
pub(crate) use filling::Filling;
pub use footprint::Footprint;
pub use layout::{Diagonals, Layout, Pos};
pub(crate) use node::Node;
pub(crate) use pages::{PAGE_SIDE, Pages, page_corner};
pub(crate) use place::{Id, IdMap, Place, Vertex};
pub(crate) use regions::Regions;
pub use revision::Revision;
pub use shape::MAX_SIDE;
pub(crate) use shape::Shape;
pub use shape::Wrap;
pub(crate) use sight::Occluder;
pub use sight::Sight;
pub(crate) use tile_data::TileData;
use walking::Walking;
pub(crate) use walking::{Barrier, WalkData};
pub(crate) use widening::{Footing, patches_round, widen, widen_footing};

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
    /// A wall was requested in a direction in which tiles share no side, such as a diagonal.
    #[error("tile {0} has no side in that direction")]
    NoSuchSide(Pos),
    /// The map cannot wrap, because the two edges to be joined do not fit together.
    #[error("a side that wraps needs 3 tiles or more, and an even number of shifted hex lines")]
    CannotWrap,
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
    blocks: Blocks,
    /// How many open tiles have each cost. Heuristics are scaled by the lowest cost.
    cost_counts: BTreeMap<TileCost, u32>,
    /// The bitwise or of every cost that the grid has held. See [`grain`](Self::grain).
    cost_bits: u32,
    extras: Extras,
    walking: Walking,
    /// The footprint that the grid was [`widened`](Self::widened) for.
    footprint: Footprint,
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

    /// Creates a grid by calling `tile` for each position, row by row. `tile` returns the cost and the thin walls of that tile.
    ///
    /// A wall exists if either of the two tiles beside it lists it. Directions that are not sides are ignored.
    ///
    /// # Errors
    /// If a side is zero or longer than [`MAX_SIDE`].
    pub fn from_fn(
        layout: Layout,
        width: u32,
        height: u32,
        mut tile: impl FnMut(Pos) -> (TileCost, Dirs),
    ) -> Result<Self, GridError> {
        let shape = Shape::new(layout, width, height)?;
        Ok(Self::with_shape(shape, |pos| tile(pos).into()))
    }

    /// A grid of this shape that has no cells yet.
    fn unfilled(shape: Shape) -> Self {
        Self {
            cells: Vec::with_capacity(shape.len()),
            blocks: Blocks::new(&shape),
            cost_counts: BTreeMap::new(),
            cost_bits: 0,
            extras: Extras::default(),
            walking: Walking::default(),
            footprint: Footprint::ONE,
            y_up: matches!(shape.layout(), Layout::Axial | Layout::Staggered(_)),
            revision: Revision::next(),
            shape,
        }
    }

    /// The same map with its opposite edges joined.
    ///
    /// # Errors
    /// If a side that wraps is shorter than 3 tiles, or has an odd number of shifted hex rows or columns.
    pub fn wrapped(&self, wrap: Wrap) -> Result<Self, GridError> {
        Ok(self.rebuilt(self.shape.clone().wrapped(wrap)?, |pos| self.tile_data(pos)))
    }

    /// The same map, but with diagonal steps that cost the same as straight steps.
    #[must_use]
    #[doc(alias = "chebyshev")]
    pub fn with_equal_diagonals(mut self) -> Self {
        self.shape = self.shape.with_equal_diagonals(true);
        self.drop_all_blocks();
        self.revision = Revision::next();
        self
    }

    /// Builds a grid with a new shape and new tile data, keeping this grid's links, footprint and `y_up`.
    fn rebuilt(&self, shape: Shape, data: impl FnMut(Pos) -> TileData) -> Self {
        let mut grid = Self::with_shape(shape, data);
        grid.y_up = self.y_up;
        grid.footprint = self.footprint;
        for (from, to, cost) in self.links() {
            // The shapes have the same tiles, so it cannot fail.
            _ = grid.apply(Edit::Link(from, to, cost));
        }
        grid
    }

    /// Which opposite edges of the map are joined.
    pub fn wrap(&self) -> Wrap {
        self.shape.wrap()
    }

    /// Declares that row 0 is drawn at the bottom, as on a tilemap.
    #[must_use]
    pub fn with_y_up(mut self) -> Self {
        self.y_up = true;
        self
    }

    /// Whether row 0 is drawn at the bottom. This only decides which hand is a walker's left. By default row 0 is at the top,
    /// as in a map file, except for the axial and staggered layouts, which map files do not use.
    pub fn y_up(&self) -> bool {
        self.y_up
    }

    /// How the tiles are arranged.
    pub fn layout(&self) -> Layout {
        self.shape.layout()
    }

    /// The number of columns. It is zero in a chunked world that has no edges.
    pub fn width(&self) -> u32 {
        self.shape.width()
    }

    /// The number of rows. It is zero in a chunked world that has no edges.
    pub fn height(&self) -> u32 {
        self.shape.height()
    }

    /// Whether `pos` is on the map. In a chunked world, the tile must also be loaded.
    pub fn contains(&self, pos: Pos) -> bool {
        self.shape.node(pos).is_some()
    }

    /// Every position, row by row. In a chunked world, only the loaded positions, in no particular order.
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

    /// Whether any tile has a thin wall. This scans the whole grid.
    pub fn has_walls(&self) -> bool {
        self.cells.iter().any(|cell| !cell.walls.is_empty())
    }

    /// The directions in which an agent can step off a tile.
    ///
    /// A blocked tile has exits too, so that an agent can step out if a wall is built on it.
    pub fn exits(&self, pos: Pos) -> Dirs {
        self.cell_at(pos).exits
    }

    /// The tile next to `pos` in a direction, whether or not an agent can step there.
    pub fn beside(&self, pos: Pos, dir: Dir) -> Option<Pos> {
        let node = self.shape.node(pos)?;
        let next = self.shape.next(node, dir);
        (self.layout().dirs().contains(dir) && self.cell(next).is_inside())
            .then(|| self.shape.pos(next))
    }

    /// The tiles that an agent can step to from `pos`, including the far ends of links.
    pub fn neighbours(&self, pos: Pos) -> SmallVec<[Pos; 8]> {
        let edges = self
            .shape
            .node(pos)
            .into_iter()
            .flat_map(|node| self.edges_from(node));
        edges.map(|edge| self.shape.pos(edge.to)).collect()
    }

    /// The cost of one step, or `None` if it cannot be taken.
    pub fn step_cost(&self, from: Pos, to: Pos) -> Option<f64> {
        Some(cost_to_f64(self.edge_between(from, to)?.cost))
    }

    /// The cost of walking `path`, or `None` if one of its steps cannot be taken.
    pub fn path_cost(&self, path: &[Pos]) -> Option<f64> {
        path.array_windows()
            .map(|&[from, to]| self.step_cost(from, to))
            .try_fold(0.0, |total, step| Some(total + step?))
    }

    /// The lowest and the highest cost of any open tile.
    pub fn cost_range(&self) -> Option<(TileCost, TileCost)> {
        let mut costs = self.cost_counts.keys().copied();
        let lowest = costs.next()?;
        Some((lowest, costs.next_back().unwrap_or(lowest)))
    }

    /// What every open tile costs, if all cost the same.
    pub(crate) fn uniform_cost(&self) -> Option<TileCost> {
        (self.cost_range()).and_then(|(low, high)| (low == high).then_some(low))
    }

    /// A token that changes with every edit that has an effect.
    pub fn revision(&self) -> Revision {
        self.revision
    }

    #[inline]
    pub(crate) fn shape(&self) -> &Shape {
        &self.shape
    }

    pub(crate) fn move_origin(&mut self, origin: IVec2) {
        self.shape.move_origin(origin);
    }

    #[inline]
    pub(crate) fn cell(&self, node: Node) -> Cell {
        self.cells[node as usize]
    }

    /// Hints that a cell will soon be read. `node` may be out of range.
    #[inline]
    pub(crate) fn prefetch(&self, node: Node) {
        prefetch_index::prefetch_index(&self.cells, node as usize);
    }

    fn cell_at(&self, pos: Pos) -> Cell {
        let node = self.shape.node(pos);
        node.map_or(Cell::OUTSIDE, |node| self.cell(node))
    }

    /// What a straight step onto the cheapest tile costs, if any tile is open.
    pub(crate) fn cheapest_step(&self) -> Option<Cost> {
        self.cost_range().map(|(lowest, _)| lowest.units())
    }

    /// The cost of entering `node` by a step in direction `dir`.
    #[inline]
    pub(crate) fn entry_cost(&self, node: Node, dir: Dir) -> Cost {
        self.cell(node).cost.over(self.shape.length(dir))
    }

    /// A lower bound on the cost between two tiles: the cost if the whole map were open and as cheap as its cheapest tile. It
    /// allows for links, and is zero on a map with wrapped edges.
    pub(crate) fn straight_line_cost(&self, from: Pos, to: Pos) -> Cost {
        let (Some(&cheapest), Wrap::None) = (self.cost_counts.keys().next(), self.wrap()) else {
            return 0;
        };
        let difference @ IVec2 { x: u, y: v } = self.layout().difference(from, to);
        if self.link_count() > 0 {
            return self.least_cost_with_links(difference, cheapest);
        }
        let [du, dv, dw] = [u, v, u + v].map(|along| Cost::from(along.unsigned_abs()));
        let straight = cheapest.units();
        let diagonal = cheapest.over(self.shape.length(Dir::new(1)));
        match self.layout() {
            layout if layout.is_hex() => straight * du.max(dv).max(dw),
            layout if layout.has_diagonals() => straight * du.abs_diff(dv) + diagonal * du.min(dv),
            _ => straight * (du + dv),
        }
    }

    /// How many low bits are zero in the cost of every step, and so of every path. The radix heap
    /// drops them from its keys. `extra_bits` is the bitwise or of any costs that a query adds.
    pub(crate) fn grain(&self, extra_bits: Cost) -> u32 {
        let zeros = (self.cost_bits | extra_bits as u32 | 1 << 31).trailing_zeros();
        if self.layout().has_diagonals() {
            zeros.saturating_sub(LENGTH_BITS)
        } else {
            zeros
        }
    }
}

/// Grids are equal if they hold the same map, whichever edits led to it.
impl PartialEq for Grid {
    fn eq(&self, other: &Self) -> bool {
        (&self.shape, self.y_up, self.footprint) == (&other.shape, other.y_up, other.footprint)
            && self.cells == other.cells
            && self.links().eq(other.links())
            && self.tolls().eq(other.tolls())
    }
}
