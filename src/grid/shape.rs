//! Where each tile lives in the dense arrays.
//!
//! A tile's index is a linear function of its lattice coordinates. So a step in one direction adds the same number everywhere,
//! and no algorithm has to deal with odd and even rows. Padding between the lines and at both ends gives every tile a full ring
//! of cells round it.
//!
//! A chunked world is made of [`Pages`], and the same rule holds within each page.

use std::ops::Range;
use std::sync::Arc;

use glam::{IVec2, UVec2, ivec2};

use super::cost::{DIAGONAL, STRAIGHT};
use super::pages::{self, Pages};
use super::{Diagonals, Dir, GridError, Layout, Node, Pos};

/// The most tiles along either side of a map.
pub const MAX_SIDE: u32 = 8192;

/// Which opposite edges of a map are joined.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "plugin", derive(bevy::reflect::Reflect))]
pub enum Wrap {
    /// No edges are joined.
    #[default]
    None,
    /// The first column is joined to the last.
    X,
    /// The first row is joined to the last.
    Y,
    /// Both pairs of edges are joined.
    Both,
}

impl Wrap {
    /// Whether x wraps, and whether y does.
    pub(crate) fn axes(self) -> [bool; 2] {
        [Self::X, Self::Y].map(|axis| self == axis || self == Self::Both)
    }
}

/// Tiles that lie side by side in memory, and so on a straight line of the lattice.
#[derive(Clone, Debug)]
pub(super) struct Run {
    pub nodes: Range<Node>,
    /// The lattice coordinates of the run's first tile, and the difference from each tile to the next.
    first: IVec2,
    step: IVec2,
}

impl Run {
    /// The run's part of an array that has a value for each cell, with the lattice coordinates of each tile.
    #[inline]
    pub fn within<'a, T>(&self, cells: &'a mut [T]) -> impl Iterator<Item = (IVec2, &'a mut T)> {
        let (first, step) = (self.first, self.step);
        let cells = cells[self.nodes.start as usize..self.nodes.end as usize].iter_mut();
        (cells.enumerate()).map(move |(nth, cell)| (first + step * nth as i32, cell))
    }
}

/// A map's layout, size and wrapping, and the mapping between its positions and its nodes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Shape {
    layout: Layout,
    wrap: Wrap,
    /// Both are zero in a world without edges.
    width: u32,
    height: u32,
    pages: Option<Arc<Pages>>,
    /// The lattice coordinates of the plane's origin.
    pub(super) origin: IVec2,
    /// Whether lines in memory are columns instead of rows. The axis that a hex layout shifts must run along the lines.
    by_column: bool,
    /// Line `n` starts at `margin + (n * period + phase) / 2`.
    margin: u32,
    period: u32,
    phase: u32,
    /// By direction: what a step adds to a node.
    offsets: [i32; 8],
    /// By direction: the length of a step.
    lengths: [u32; 8],
}

impl Shape {
    pub fn new(layout: Layout, width: u32, height: u32) -> Result<Self, GridError> {
        if width == 0 || height == 0 {
            return Err(GridError::Empty);
        }
        if width > MAX_SIDE || height > MAX_SIDE {
            return Err(GridError::TooLarge { width, height });
        }
        let by_column = matches!(layout, Layout::OddQ | Layout::EvenQ);
        let shifted = by_column || matches!(layout, Layout::OddR | Layout::EvenR);
        let stride = if by_column { height } else { width } + 1 + u32::from(shifted);
        let line = stride.cast_signed();
        let axis_strides = match layout {
            Layout::Staggered(_) => ivec2(1 - line, line),
            _ if by_column => ivec2(line, 1),
            _ => ivec2(1, line),
        };
        let mut lengths = [STRAIGHT; 8];
        for dir in layout.dirs() - layout.sides() {
            lengths[dir.index()] = DIAGONAL;
        }
        Ok(Self {
            layout,
            wrap: Wrap::None,
            width,
            height,
            pages: None,
            origin: IVec2::ZERO,
            by_column,
            // A staggered diagonal spans two lines.
            margin: 2 * stride + 2,
            period: 2 * stride - u32::from(shifted),
            phase: u32::from(matches!(layout, Layout::OddR | Layout::OddQ)),
            offsets: offsets(layout, axis_strides),
            lengths,
        })
    }

    /// A chunked world with no tile loaded. It has no edges if `size` is zero.
    pub fn paged(layout: Layout, size: UVec2) -> Result<Self, GridError> {
        Ok(Self {
            width: size.x,
            height: size.y,
            pages: Some(Arc::default()),
            offsets: offsets(layout, ivec2(1, pages::STRIDE.cast_signed())),
            ..Self::new(layout, 1, 1)?
        })
    }

    /// The same cells, with another rule for diagonals.
    pub fn with_diagonals(mut self, rule: Diagonals) -> Self {
        if let Layout::Square(own) | Layout::Staggered(own) = &mut self.layout {
            *own = rule;
        }
        self
    }

    /// The same cells, with diagonals that are as long as straight steps if `are_equal`.
    pub fn with_equal_diagonals(mut self, are_equal: bool) -> Self {
        if are_equal {
            self.lengths = [STRAIGHT; 8];
        }
        self
    }

    /// Whether it has diagonal steps, and those are as long as straight ones.
    #[inline]
    pub fn has_equal_diagonals(&self) -> bool {
        self.lengths[1] == STRAIGHT && self.layout.has_diagonals()
    }

    #[inline]
    pub fn pages(&self) -> Option<&Arc<Pages>> {
        self.pages.as_ref()
    }

    /// The table is copied if another shape shares it.
    pub fn pages_mut(&mut self) -> Option<&mut Pages> {
        self.pages.as_mut().map(Arc::make_mut)
    }

    #[inline]
    pub fn is_paged(&self) -> bool {
        self.pages.is_some()
    }

    /// No straight line between two connected tiles is longer than twice this, along both axes together.
    pub fn span(&self) -> u32 {
        (self.pages.as_ref()).map_or(self.width + self.height, |pages| pages.span())
    }

    pub fn wrapped(self, wrap: Wrap) -> Result<Self, GridError> {
        let shifted = [
            matches!(self.layout, Layout::OddQ | Layout::EvenQ),
            matches!(self.layout, Layout::OddR | Layout::EvenR),
        ];
        let fits = |axis: usize, side: u32| {
            !wrap.axes()[axis] || (side >= 3 && (!shifted[axis] || side.is_multiple_of(2)))
        };
        let fit = fits(0, self.width) && fits(1, self.height);
        fit.then_some(Self { wrap, ..self })
            .ok_or(GridError::CannotWrap)
    }

    #[inline]
    pub fn wrap(&self) -> Wrap {
        self.wrap
    }

    #[inline]
    pub fn layout(&self) -> Layout {
        self.layout
    }

    pub fn width(&self) -> u32 {
        self.width
    }

    pub fn height(&self) -> u32 {
        self.height
    }

    /// The length of an array with one value for each cell, padding included.
    pub fn len(&self) -> usize {
        if let Some(pages) = &self.pages {
            return pages.cells();
        }
        let (_, lines) = self.transpose(self.width, self.height);
        (self.line_start(lines) + self.margin) as usize
    }

    #[inline]
    fn transpose(&self, a: u32, b: u32) -> (u32, u32) {
        if self.by_column { (b, a) } else { (a, b) }
    }

    #[inline]
    fn line_start(&self, line: u32) -> Node {
        self.margin + (line * self.period + self.phase) / 2
    }

    /// Whether a tile is within the map's edges, loaded or not.
    #[inline]
    pub fn is_in_bounds(&self, pos: Pos) -> bool {
        (pos.x < self.width && pos.y < self.height) || self.width == 0
    }

    #[inline]
    pub fn node(&self, pos: Pos) -> Option<Node> {
        match &self.pages {
            None => (pos.x < self.width && pos.y < self.height).then(|| self.node_inside(pos)),
            Some(pages) => pages.node(self.layout.to_lattice(pos)),
        }
    }

    /// The node of a position that is known to be on the map. A position that has since been unloaded gets a padding cell,
    /// which no step leads onto or off.
    #[inline]
    pub fn node_inside(&self, pos: Pos) -> Node {
        if let Some(pages) = &self.pages {
            return pages
                .node(self.layout.to_lattice(pos))
                .unwrap_or(pages::STRIDE);
        }
        let (along, line) = self.transpose(pos.x, pos.y);
        self.line_start(line) + along
    }

    /// The position of a node that is not padding.
    #[inline]
    pub fn pos(&self, node: Node) -> Pos {
        if let Some(pages) = &self.pages {
            return self.layout.to_offset(pages.lattice(node)).into();
        }
        let line = (2 * (node - self.margin) + 1 - self.phase) / self.period;
        let (x, y) = self.transpose(node - self.line_start(line), line);
        Pos { x, y }
    }

    #[inline]
    pub fn lattice(&self, node: Node) -> IVec2 {
        match &self.pages {
            None => self.layout.to_lattice(self.pos(node)),
            Some(pages) => pages.lattice(node),
        }
    }

    /// The tile at a lattice difference from `pos`, round any edge that wraps.
    pub fn shift(&self, pos: Pos, by: IVec2) -> Option<Pos> {
        (self.shift_in_bounds(pos, by)).filter(|&pos| self.node(pos).is_some())
    }

    /// As [`shift`](Self::shift), whether or not that tile is loaded.
    pub fn shift_in_bounds(&self, pos: Pos, by: IVec2) -> Option<Pos> {
        let lattice = self.layout.to_lattice(pos).wrapping_add(by);
        let at = self.layout.to_offset(lattice);
        let wrap_axis = |axis: usize, side: u32| match self.wrap.axes()[axis] {
            true => at[axis].rem_euclid(side.cast_signed()).cast_unsigned(),
            false => at[axis].cast_unsigned(),
        };
        let pos = Pos::new(wrap_axis(0, self.width), wrap_axis(1, self.height));
        self.is_in_bounds(pos).then_some(pos)
    }

    /// A tile's apparent positions: its own position, and its copies beyond each edge that wraps.
    pub fn images(&self, pos: Pos) -> impl Iterator<Item = Pos> {
        let wrap_offsets = |axis: usize, side: u32| {
            let count = if self.wrap.axes()[axis] { 3 } else { 1 };
            [0, side, side.wrapping_neg()].into_iter().take(count)
        };
        let image = move |x, y| Pos::new(pos.x.wrapping_add(x), pos.y.wrapping_add(y));
        wrap_offsets(0, self.width)
            .flat_map(move |x| wrap_offsets(1, self.height).map(move |y| image(x, y)))
    }

    /// The shortest lattice difference from one tile to another, round any edge that wraps.
    pub fn shortest_line(&self, from: Pos, to: Pos) -> IVec2 {
        let lines = self.images(to).map(|to| self.layout.difference(from, to));
        (lines.min_by_key(|&line| self.layout.length_squared(line))).unwrap_or_default()
    }

    /// As [`neighbour`](Self::neighbour), round any edge that wraps. `node` is not padding.
    #[inline]
    pub fn next(&self, node: Node, dir: Dir) -> Node {
        let wrapped =
            (self.wrap != Wrap::None).then(|| self.shift(self.pos(node), self.layout.delta(dir)));
        (wrapped.flatten()).map_or_else(|| self.neighbour(node, dir), |pos| self.node_inside(pos))
    }

    /// The cell that touches `node` in a direction, if the map did not wrap.
    #[inline]
    pub fn neighbour(&self, node: Node, dir: Dir) -> Node {
        let across = |pages: &Arc<Pages>| pages.across_seam(node, self.layout.delta(dir));
        (self.pages.as_ref().and_then(across)).unwrap_or(self.step(node, dir))
    }

    /// As [`neighbour`](Self::neighbour), for a cell that is not on the edge of a page.
    #[inline]
    pub fn step(&self, node: Node, dir: Dir) -> Node {
        node.wrapping_add_signed(self.offsets[dir.index()])
    }

    /// What [`step`](Self::step) adds to a node.
    #[inline]
    pub fn offset(&self, dir: Dir) -> isize {
        self.offsets[dir.index()] as isize
    }

    #[inline]
    pub fn length(&self, dir: Dir) -> u32 {
        self.lengths[dir.index()]
    }

    /// Every tile that is loaded: row by row, or in a chunked world page by page.
    pub fn positions(&self) -> impl Iterator<Item = Pos> + use<> {
        let (width, height) = (self.width, self.height * u32::from(!self.is_paged()));
        let paged = self.pages.iter().flat_map(|pages| pages.nodes());
        let paged = Vec::from_iter(paged.map(|node| self.pos(node)));
        let rows = (0..height).flat_map(move |y| (0..width).map(move |x| Pos { x, y }));
        rows.chain(paged)
    }

    /// The tiles that are loaded, as the runs of them that lie side by side in memory.
    pub(super) fn runs(&self) -> Vec<Run> {
        let run = |nodes: Range<Node>, step| Run {
            first: self.lattice(nodes.start),
            step,
            nodes,
        };
        let Some(pages) = &self.pages else {
            let (length, lines) = self.transpose(self.width, self.height);
            let (x, y) = self.transpose(1, 0);
            let step = self.layout.to_lattice(Pos { x, y });
            let starts = (0..lines).map(|line| self.line_start(line));
            return starts.map(|it| run(it..it + length, step)).collect();
        };
        let mut runs = Vec::<Run>::new();
        pages.nodes().for_each(|node| match runs.last_mut() {
            Some(last) if last.nodes.end == node => last.nodes.end += 1,
            _ => runs.push(run(node..node + 1, IVec2::X)),
        });
        runs
    }

    /// Every node that is not padding, in memory order.
    pub fn nodes(&self) -> impl Iterator<Item = Node> {
        let (length, lines) = self.transpose(self.width, self.height);
        let lines = 0..lines * u32::from(!self.is_paged());
        let dense =
            lines.flat_map(move |line| self.line_start(line)..self.line_start(line) + length);
        dense.chain(self.pages.iter().flat_map(|pages| pages.nodes()))
    }
}

/// For each direction, what a step adds to a node, given what a step along each axis of the lattice adds.
fn offsets(layout: Layout, axis_strides: IVec2) -> [i32; 8] {
    let mut offsets = [0; 8];
    for dir in layout.dirs() {
        offsets[dir.index()] = layout.delta(dir).dot(axis_strides);
    }
    offsets
}
