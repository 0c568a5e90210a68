//! How the tiles of a layer are arranged, and where they lie.

use glam::{Affine2, IVec2, Mat2, UVec2, Vec2};

use crate::grid::{Diagonals, Dir, Dirs, Layout, MAX_SIDE};
use crate::world::Geometry;

/// The types of tilemap. Messages show them, so they have the names that games know from their tilemaps.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum MapType {
    #[default]
    Square,
    Isometric(IsoSystem),
    Hexagon(HexSystem),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum IsoSystem {
    Diamond,
    Staggered,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum HexSystem {
    Row,
    RowOdd,
    RowEven,
    Column,
    ColumnOdd,
    ColumnEven,
}

/// Some of a tile's sides: a bit for each of the eight points of the compass, anticlockwise from east.
pub(crate) type Compass = u8;

impl MapType {
    pub fn layout(self, diagonals: Diagonals) -> Layout {
        use HexSystem::{Column, ColumnEven, ColumnOdd, Row, RowEven, RowOdd};
        match self {
            Self::Square | Self::Isometric(IsoSystem::Diamond) => Layout::Square(diagonals),
            Self::Isometric(IsoSystem::Staggered) => Layout::Staggered(diagonals),
            Self::Hexagon(Row | Column) => Layout::Axial,
            Self::Hexagon(RowOdd) => Layout::OddR,
            Self::Hexagon(RowEven) => Layout::EvenR,
            Self::Hexagon(ColumnOdd) => Layout::OddQ,
            Self::Hexagon(ColumnEven) => Layout::EvenQ,
        }
    }

    pub fn is_flat_topped(self) -> bool {
        use HexSystem::{Column, ColumnEven, ColumnOdd};
        matches!(self, Self::Hexagon(Column | ColumnOdd | ColumnEven))
    }

    /// Each side that its tiles have, and that side's direction in the graph.
    fn sides(self) -> impl Iterator<Item = (Compass, Dir)> {
        let bits: &[(u8, u8)] = match self {
            _ if self.is_flat_topped() => &[(1, 0), (2, 1), (3, 2), (5, 3), (6, 4), (7, 5)],
            Self::Hexagon(_) => &[(0, 0), (1, 1), (3, 2), (4, 3), (5, 4), (7, 5)],
            _ => &[(0, 0), (2, 2), (4, 4), (6, 6)],
        };
        bits.iter().map(|&(bit, dir)| (1 << bit, Dir::new(dir)))
    }

    pub fn compass(self, dirs: Dirs) -> Compass {
        let sides = self.sides().filter(|&(_, dir)| dirs.contains(dir));
        sides.fold(0, |all, (side, _)| all | side)
    }

    /// Leaves out sides that its tiles do not have.
    pub fn dirs(self, compass: Compass) -> Dirs {
        let sides = self.sides().filter(|&(side, _)| compass & side != 0);
        sides.map(|(_, dir)| dir).collect()
    }
}

/// A grid of tiles, in some entity's or editor's space.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Tiling {
    pub map_type: MapType,
    pub size: UVec2,
    /// The tilemap's grid size, and the centre of its first tile.
    pub cell: Vec2,
    pub first: Vec2,
}

impl Tiling {
    /// Where a step along each axis of the lattice leads.
    pub fn lattice_axes(&self) -> Mat2 {
        let axes = match self.map_type {
            MapType::Square => [1.0, 0.0, 0.0, 1.0],
            MapType::Isometric(_) => [0.5, -0.5, 0.5, 0.5],
            _ if self.map_type.is_flat_topped() => [0.75, 0.5, 0.0, 1.0],
            MapType::Hexagon(_) => [1.0, 0.0, 0.5, 0.75],
        };
        Mat2::from_diagonal(self.cell) * Mat2::from_cols_array(&axes)
    }

    /// Splits an offset into the nearest whole step on the lattice, and the rest.
    pub fn split(&self, offset: Vec2) -> (IVec2, Vec2) {
        /// An offset of exactly half a tile, as in a dual grid, is rounded towards zero.
        const JUST_UNDER_ONE: f32 = 0.999;

        let layout = self.map_type.layout(Diagonals::Never);
        let axes = self.lattice_axes();
        let steps = axes.inverse() * offset;
        if !steps.abs().cmplt(Vec2::splat(MAX_SIDE as f32)).all() {
            return (IVec2::ZERO, Vec2::ZERO);
        }
        let whole = steps.trunc();
        let to_plane = Mat2::from_cols(layout.embed(IVec2::X), layout.embed(IVec2::Y));
        let rest = to_plane * (steps - whole) * JUST_UNDER_ONE;
        let shift = whole.as_ivec2() + layout.to_lattice(layout.tile_under(rest, IVec2::ZERO));
        (shift, offset - axes * shift.as_vec2())
    }

    /// `placement` is from its space to the world.
    pub fn geometry(&self, placement: Affine2, top: f32) -> Geometry {
        let layout = self.map_type.layout(Diagonals::Never);
        let to_lattice = Mat2::from_cols(layout.unembed(Vec2::X), layout.unembed(Vec2::Y));
        let axes = self.lattice_axes() * to_lattice;
        let to_local = Affine2::from_mat2_translation(axes, self.first);
        Geometry::new(layout, self.size, to_local, placement, top)
    }
}
