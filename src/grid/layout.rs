//! Positions, and the layouts as adapters onto two lattices: square and axial hex.

use std::fmt;

use glam::{IVec2, ivec2};

use super::{Dir, Dirs};

/// A tile's column and row. In a chunked world they may be negative, and are then stored as two's complement. Convert to or
/// from an `IVec2` to work with signed values.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[cfg_attr(feature = "plugin", derive(bevy::reflect::Reflect))]
pub struct Pos {
    /// The column.
    pub x: u32,
    /// The row.
    pub y: u32,
}

impl Pos {
    /// The tile in column `x` and row `y`.
    pub const fn new(x: u32, y: u32) -> Self {
        Self { x, y }
    }
}

impl From<IVec2> for Pos {
    #[inline]
    fn from(IVec2 { x, y }: IVec2) -> Self {
        Self::new(x.cast_unsigned(), y.cast_unsigned())
    }
}

impl From<Pos> for IVec2 {
    #[inline]
    fn from(Pos { x, y }: Pos) -> Self {
        ivec2(x.cast_signed(), y.cast_signed())
    }
}

impl fmt::Display for Pos {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "({}, {})", self.x.cast_signed(), self.y.cast_signed())
    }
}

/// When a step may cross the corner of a square tile. A diagonal step never passes the end of a thin wall.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "plugin", derive(bevy::reflect::Reflect))]
pub enum Diagonals {
    /// Four directions.
    #[default]
    Never,
    /// Eight directions. Both tiles beside a diagonal must be open.
    AvoidCorners,
    /// Eight directions. One of the tiles beside a diagonal may be blocked.
    CutOneCorner,
    /// Eight directions, even between two blocked tiles.
    Always,
}

/// How the tiles are arranged, and so which tiles are neighbours.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "plugin", derive(bevy::reflect::Reflect))]
pub enum Layout {
    /// Squares. Use this for diamond isometric tiles too, since they join in the same way.
    Square(Diagonals),
    /// The staggered isometric layout of `bevy_ecs_tilemap`: squares, sheared along y.
    Staggered(Diagonals),
    /// Hexes in axial coordinates, pointy or flat.
    Axial,
    /// Pointy hexes, with odd rows shifted towards greater x.
    OddR,
    /// Pointy hexes, with even rows shifted towards greater x.
    EvenR,
    /// Flat hexes, with odd columns shifted towards greater y.
    OddQ,
    /// Flat hexes, with even columns shifted towards greater y.
    EvenQ,
}

#[rustfmt::skip]
const SQUARE_STEPS: [IVec2; 8] = [
    ivec2(1, 0), ivec2(1, 1), ivec2(0, 1), ivec2(-1, 1),
    ivec2(-1, 0), ivec2(-1, -1), ivec2(0, -1), ivec2(1, -1),
];
#[rustfmt::skip]
const HEX_STEPS: [IVec2; 6] = [
    ivec2(1, 0), ivec2(0, 1), ivec2(-1, 1),
    ivec2(-1, 0), ivec2(0, -1), ivec2(1, -1),
];

impl Layout {
    /// Squares with four directions.
    pub const SQUARE4: Self = Self::Square(Diagonals::Never);
    /// Squares with eight directions and no cut corners.
    pub const SQUARE8: Self = Self::Square(Diagonals::AvoidCorners);

    /// The layouts that map files use, with their names on the command line.
    pub const NAMED: [(&str, Self); 6] = [
        ("square4", Self::SQUARE4),
        ("square8", Self::SQUARE8),
        ("odd-r", Self::OddR),
        ("even-r", Self::EvenR),
        ("odd-q", Self::OddQ),
        ("even-q", Self::EvenQ),
    ];

    /// The layout with this name in [`NAMED`](Self::NAMED).
    pub fn from_name(name: &str) -> Option<Self> {
        let found = Self::NAMED.into_iter().find(|&(known, _)| known == name);
        found.map(|(_, layout)| layout)
    }

    /// Whether the tiles are hexes.
    #[inline]
    pub const fn is_hex(self) -> bool {
        !matches!(self, Self::Square(_) | Self::Staggered(_))
    }

    /// The diagonal rule. Hexes have no diagonals.
    #[inline]
    pub const fn diagonals(self) -> Diagonals {
        match self {
            Self::Square(rule) | Self::Staggered(rule) => rule,
            _ => Diagonals::Never,
        }
    }

    pub(crate) fn has_diagonals(self) -> bool {
        self.diagonals() != Diagonals::Never
    }

    /// The directions of all the tiles that touch a tile: eight on squares, six on hexes.
    #[inline]
    pub const fn dirs(self) -> Dirs {
        Dirs::from_bits(if self.is_hex() { 0x3f } else { 0xff })
    }

    /// The directions in which tiles share a side, and so can have a thin wall.
    #[inline]
    pub const fn sides(self) -> Dirs {
        Dirs::from_bits(if self.is_hex() { 0x3f } else { 0x55 })
    }

    /// The directions in which a step can be legal.
    pub fn steps(self) -> Dirs {
        if self.has_diagonals() {
            self.dirs()
        } else {
            self.sides()
        }
    }

    /// `dir` turned from x towards y by `turns` eighths on squares, or sixths on hexes.
    #[inline]
    pub const fn turn(self, dir: Dir, turns: i32) -> Dir {
        let turned = dir.index() as i32 + turns;
        Dir::new(if self.is_hex() {
            turned.rem_euclid(6)
        } else {
            turned.rem_euclid(8)
        } as u8)
    }

    /// The opposite direction.
    #[inline]
    pub const fn opposite(self, dir: Dir) -> Dir {
        self.turn(dir, if self.is_hex() { 3 } else { 4 })
    }

    /// The direction from a tile to a neighbouring tile. `None` if the tiles do not touch.
    pub fn direction(self, from: Pos, to: Pos) -> Option<Dir> {
        let delta = self.difference(from, to);
        self.dirs()
            .into_iter()
            .find(|&dir| self.delta(dir) == delta)
    }

    /// A step as a difference of lattice coordinates.
    #[inline]
    pub(crate) const fn delta(self, dir: Dir) -> IVec2 {
        if self.is_hex() {
            HEX_STEPS[dir.index() % 6]
        } else {
            SQUARE_STEPS[dir.index()]
        }
    }

    /// The squared length of a lattice difference, in steps.
    pub(crate) fn length_squared(self, difference: IVec2) -> i64 {
        let (u, v) = (i64::from(difference.x), i64::from(difference.y));
        u * u + v * v + if self.is_hex() { u * v } else { 0 }
    }

    /// The lattice difference from one tile to another.
    pub(crate) fn difference(self, from: Pos, to: Pos) -> IVec2 {
        self.to_lattice(to).wrapping_sub(self.to_lattice(from))
    }

    /// A tile's lattice coordinates, in which a step in one direction is the same difference
    /// everywhere.
    #[inline]
    pub(crate) fn to_lattice(self, pos: Pos) -> IVec2 {
        let offset = IVec2::from(pos);
        offset.wrapping_sub(self.shear(offset))
    }

    /// The column and row at lattice coordinates. They may lie off the map on any side.
    #[inline]
    pub(crate) fn to_offset(self, lattice: IVec2) -> IVec2 {
        lattice.wrapping_add(self.shear(lattice))
    }

    /// What to subtract from a position to get lattice coordinates. The result depends only on the coordinate that the shear
    /// does not change.
    #[inline]
    fn shear(self, IVec2 { x, y }: IVec2) -> IVec2 {
        match self {
            Self::Square(_) | Self::Axial => IVec2::ZERO,
            Self::Staggered(_) => ivec2(0, x.wrapping_neg()),
            Self::OddR => ivec2(y >> 1, 0),
            Self::EvenR => ivec2(y - (y >> 1), 0),
            Self::OddQ => ivec2(0, x >> 1),
            Self::EvenQ => ivec2(0, x - (x >> 1)),
        }
    }
}
