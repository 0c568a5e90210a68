//! Where each tile lives in the dense arrays.
//!
//! A tile's index is a linear function of its lattice coordinates, so a step in one direction adds
//! the same number everywhere and no algorithm meets row parity. Padding between the lines and at
//! both ends gives every tile a full ring of cells round it.

use super::cost::{DIAGONAL, STRAIGHT};
use super::{Dir, GridError, Layout, Pos};

/// The most tiles along either side of a map.
pub const MAX_SIDE: u32 = 8192;

/// An index into the arrays that hold one value for each cell.
pub(crate) type Node = u32;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Shape {
    layout: Layout,
    width: u32,
    height: u32,
    /// Lines are columns, not rows. The axis that a hex layout shifts must run along the lines.
    by_column: bool,
    /// Line `n` starts at `margin + (n * period + phase) / 2`.
    margin: u32,
    period: u32,
    phase: u32,
    offsets: [i32; 8],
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
        let [along_u, along_v] = match layout {
            Layout::Staggered(_) => [1 - line, line],
            _ if by_column => [line, 1],
            _ => [1, line],
        };
        let (mut offsets, mut lengths) = ([0; 8], [STRAIGHT; 8]);
        for dir in layout.dirs() {
            let [du, dv] = layout.delta(dir);
            offsets[dir.index()] = du * along_u + dv * along_v;
            if !layout.sides().contains(dir) {
                lengths[dir.index()] = DIAGONAL;
            }
        }
        Ok(Self {
            layout,
            width,
            height,
            by_column,
            // A staggered diagonal spans two lines.
            margin: 2 * stride + 2,
            period: 2 * stride - u32::from(shifted),
            phase: u32::from(matches!(layout, Layout::OddR | Layout::OddQ)),
            offsets,
            lengths,
        })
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

    #[inline]
    pub fn node(&self, pos: Pos) -> Option<Node> {
        (pos.x < self.width && pos.y < self.height).then(|| self.node_inside(pos))
    }

    /// The node of a position that is known to be on the map.
    #[inline]
    pub fn node_inside(&self, pos: Pos) -> Node {
        let (along, line) = self.transpose(pos.x, pos.y);
        self.line_start(line) + along
    }

    /// The position of a node that is not padding.
    #[inline]
    pub fn pos(&self, node: Node) -> Pos {
        let line = (2 * (node - self.margin) + 1 - self.phase) / self.period;
        let (x, y) = self.transpose(node - self.line_start(line), line);
        Pos { x, y }
    }

    #[inline]
    pub fn lattice(&self, node: Node) -> [i32; 2] {
        self.layout.to_lattice(self.pos(node))
    }

    #[inline]
    pub fn step(&self, node: Node, dir: Dir) -> Node {
        node.wrapping_add_signed(self.offsets[dir.index()])
    }

    #[inline]
    pub fn length(&self, dir: Dir) -> u32 {
        self.lengths[dir.index()]
    }

    pub fn positions(self) -> impl Iterator<Item = Pos> {
        (0..self.height).flat_map(move |y| (0..self.width).map(move |x| Pos { x, y }))
    }

    /// Every node that is not padding, in memory order.
    pub fn nodes(self) -> impl Iterator<Item = Node> {
        let (length, lines) = self.transpose(self.width, self.height);
        (0..lines).flat_map(move |line| self.line_start(line)..self.line_start(line) + length)
    }
}
