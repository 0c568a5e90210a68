//! What blocks sight, which need not be what blocks walking.

use glam::{IVec2, Vec2};

use super::{Dirs, Grid, Node, Pos, Shape};

/// Changes are recorded for squares of `STAMP_SIDE` tiles across. The table has `STAMPS` squares along each axis, and repeats
/// beyond that.
const STAMP_SIDE: i32 = 16;
const STAMPS: i32 = 32;

/// What one tile puts in the way of sight: a bit for each side with a wall, and one for the tile itself.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Occluder(u8);

impl Occluder {
    /// No layout has a side in direction 7.
    const OPAQUE: u8 = 1 << 7;
    pub const SOLID: Self = Self(Self::OPAQUE);
    /// Padding, or a tile that is not loaded. No layout has all those sides.
    pub(super) const OUTSIDE: Self = Self(u8::MAX);

    #[inline]
    pub fn new(is_opaque: bool, walls: Dirs) -> Self {
        Self(walls.bits() | (Self::OPAQUE * u8::from(is_opaque)))
    }

    #[inline]
    pub fn is_opaque(self) -> bool {
        self.0 & Self::OPAQUE != 0
    }

    #[inline]
    pub fn walls(self) -> Dirs {
        Dirs::from_bits(self.0 & !Self::OPAQUE)
    }
}

/// What blocks sight on a map: its opaque tiles and thin walls. It uses one byte per tile.
///
/// ```
/// use bevy_tilenav::format::read_map;
/// use bevy_tilenav::grid::{Pos, Sight};
///
/// let mut sight = Sight::new(&read_map(".#.", None)?.grid);
/// assert_eq!(sight.field_of_view(Pos::new(0, 0), 5).len(), 2);
/// sight.set_opaque(Pos::new(1, 0), false); // a window
/// assert!(sight.sees(Pos::new(0, 0), Pos::new(2, 0)));
/// # Ok::<(), bevy_tilenav::format::FormatError>(())
/// ```
#[derive(Clone, Debug)]
#[doc(alias("visibility", "opacity"))]
pub struct Sight {
    pub(super) shape: Shape,
    cells: Vec<Occluder>,
    /// For each square: how often a tile of it has changed.
    stamps: Vec<u32>,
}

impl Sight {
    /// Creates the sight data for a grid. The grid's blocked tiles and thin walls are opaque.
    pub fn new(grid: &Grid) -> Self {
        let occluder = |pos| Occluder::new(!grid.is_open(pos), grid.walls(pos));
        let tiles = grid.positions().map(|pos| (pos, occluder(pos)));
        Self::with_shape(grid.shape().clone(), |_| false, tiles)
    }

    /// `is_opaque` is called with each tile's lattice coordinates, and each of the `exceptions` then replaces a tile. A wall
    /// exists if either of the two tiles beside it lists it.
    pub(crate) fn with_shape(
        shape: Shape,
        mut is_opaque: impl FnMut(IVec2) -> bool,
        exceptions: impl Iterator<Item = (Pos, Occluder)>,
    ) -> Self {
        let (mut cells, mut walled) = (vec![Occluder::OUTSIDE; shape.len()], Vec::new());
        for run in shape.runs() {
            for (at, cell) in run.within(&mut cells) {
                *cell = Occluder::new(is_opaque(at), Dirs::NONE);
            }
        }
        exceptions.for_each(|(pos, occluder)| {
            let node = shape.node_inside(pos);
            cells[node as usize] = occluder;
            walled.extend(occluder.walls().into_iter().map(|side| (node, side)));
        });
        for (node, side) in walled {
            cells[shape.next(node, side) as usize].0 |= 1 << shape.layout().opposite(side).index();
        }
        let stamps = vec![0; (STAMPS * STAMPS) as usize];
        Self {
            shape,
            cells,
            stamps,
        }
    }

    /// Sets whether a tile blocks sight. A tile that is off the map is ignored.
    pub fn set_opaque(&mut self, pos: Pos, is_opaque: bool) {
        if let Some(node) = self.shape.node(pos) {
            self.set(pos, Occluder::new(is_opaque, self.cell(node).walls()));
        }
    }

    /// Sets a tile and the walls on all its sides. Returns whether that is a change.
    pub(crate) fn set(&mut self, pos: Pos, occluder: Occluder) -> bool {
        let Some(node) = self.shape.node(pos).filter(|&it| self.cell(it) != occluder) else {
            return false;
        };
        self.cells[node as usize] = occluder;
        let layout = self.shape.layout();
        for side in layout.sides() {
            let behind = &mut self.cells[self.shape.next(node, side) as usize];
            if *behind != Occluder::OUTSIDE {
                let mut walls = behind.walls();
                walls.set(layout.opposite(side), occluder.walls().contains(side));
                *behind = Occluder::new(behind.is_opaque(), walls);
            }
        }
        self.touch(pos);
        true
    }

    /// Adopts a shape that differs from the current shape only in whether `tiles` are loaded. The caller must then set the new
    /// tiles.
    pub(crate) fn reshape(&mut self, shape: Shape, tiles: &[Pos]) {
        for &pos in tiles {
            if let Some(node) = self.shape.node(pos) {
                self.cells[node as usize] = Occluder::OUTSIDE;
                self.touch(pos);
            }
        }
        self.cells.resize(shape.len(), Occluder::OUTSIDE);
        self.shape = shape;
    }

    /// Changes a tile's stamp, so that cached views of the tile are recomputed.
    pub(crate) fn touch(&mut self, pos: Pos) {
        let square = self.shape.layout().to_lattice(pos);
        let stamp = &mut self.stamps[stamp_index(square.div_euclid(IVec2::splat(STAMP_SIDE)))];
        *stamp = stamp.wrapping_add(1);
    }

    /// A number that changes whenever anything within `radius` of a tile changes.
    pub(crate) fn stamp(&self, pos: Pos, radius: u8) -> u32 {
        let (side, reach) = (IVec2::splat(STAMP_SIDE), i32::from(radius) + 1);
        let squares = self.shape.images(pos).flat_map(|image| {
            let centre = self.shape.layout().to_lattice(image);
            let [low, high] = [-reach, reach].map(|by| centre.wrapping_add(IVec2::splat(by)));
            let (low, high) = (low.div_euclid(side), high.div_euclid(side));
            (low.y..=high.y).flat_map(move |y| (low.x..=high.x).map(move |x| IVec2::new(x, y)))
        });
        squares.fold(0, |sum, it| sum.wrapping_add(self.stamps[stamp_index(it)]))
    }

    #[inline]
    pub(super) fn cell(&self, node: Node) -> Occluder {
        self.cells[node as usize]
    }

    /// Whether the line between two tiles' centres is free of opaque tiles and thin walls.
    ///
    /// The answer is the same in both directions. Either end may be opaque, so a wall tile can be seen. A line may graze walls
    /// as long as they all lie on the same side of the line.
    #[doc(alias = "line_of_sight")]
    pub fn sees(&self, a: Pos, b: Pos) -> bool {
        self.sees_between([(a, Vec2::ZERO), (b, Vec2::ZERO)])
    }

    /// As [`sees`](Self::sees), for two points, each given as a tile and an offset from its centre.
    pub(crate) fn sees_between(&self, ends: [(Pos, Vec2); 2]) -> bool {
        is_line_clear(&self.shape, ends, |node| self.cell(node))
    }
}

impl Grid {
    /// Whether the line between two tiles' centres is free of blocked tiles and thin walls, as
    /// [`Sight::sees`] would say. Tolls and links do not count.
    pub fn sees(&self, a: Pos, b: Pos) -> bool {
        is_line_clear(&self.shape, [(a, Vec2::ZERO), (b, Vec2::ZERO)], |node| {
            Occluder::new(!self.cell(node).is_open(), self.cell(node).walls)
        })
    }
}

fn stamp_index(square: IVec2) -> usize {
    (square.y.rem_euclid(STAMPS) * STAMPS + square.x.rem_euclid(STAMPS)) as usize
}

fn is_line_clear(
    shape: &Shape,
    mut ends: [(Pos, Vec2); 2],
    cell: impl Fn(Node) -> Occluder,
) -> bool {
    // Round a map that wraps, two lines may be equally short.
    ends.sort_by_key(|&(pos, _)| pos);
    let [(a, start), (b, end)] = ends;
    let (Some(from), Some(to)) = (shape.node(a), shape.node(b)) else {
        return false;
    };
    let line = shape.shortest_line(a, b);
    [false, true].into_iter().any(|rightwards| {
        let mut at = from;
        (shape.layout().crossings([start, end], line, rightwards)).all(|side| {
            let walls = cell(at).walls();
            at = shape.next(at, side);
            !walls.contains(side) && (at == to || !cell(at).is_opaque())
        })
    })
}
