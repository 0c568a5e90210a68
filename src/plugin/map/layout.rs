//! The layouts of bevy_ecs_tilemap, in the core's terms.

use bevy::math::{Affine2, Mat2};
use bevy::prelude::*;
use bevy_ecs_tilemap::prelude::*;

use crate::grid::{Diagonals, Layout, MAX_SIDE};
use crate::world::Geometry;

/// A grid of tiles, in some entity's or editor's space.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Tiling {
    pub map_type: TilemapType,
    pub size: UVec2,
    /// The tilemap's grid size, and the centre of its first tile.
    pub cell: Vec2,
    pub first: Vec2,
}

impl Tiling {
    /// That of a tilemap whose tiles are drawn at the size `art`.
    pub fn anchored(
        map_type: TilemapType,
        size: TilemapSize,
        cell: Vec2,
        art: Vec2,
        anchor: TilemapAnchor,
    ) -> Self {
        // An anchor cannot take a size of zero.
        let least = UVec2::from(size).max(UVec2::ONE).into();
        Self {
            map_type,
            size: size.into(),
            cell,
            first: anchor.as_offset(&least, &cell.into(), &art.into(), &map_type),
        }
    }

    /// Splits an offset into the nearest whole step on the lattice, and the rest.
    pub fn split(&self, offset: Vec2) -> (IVec2, Vec2) {
        /// An offset of exactly half a tile, as in a dual grid, is rounded towards zero.
        const JUST_UNDER_ONE: f32 = 0.999;

        let layout = layout_of(self.map_type, Diagonals::Never);
        let axes = lattice_axes(self.map_type, self.cell);
        let steps = axes.inverse() * offset;
        if !steps.abs().cmplt(Vec2::splat(MAX_SIDE as f32)).all() {
            return default();
        }
        let whole = steps.trunc();
        let to_plane = Mat2::from_cols(layout.embed(IVec2::X), layout.embed(IVec2::Y));
        let rest = to_plane * (steps - whole) * JUST_UNDER_ONE;
        let shift = whole.as_ivec2() + layout.to_lattice(layout.tile_under(rest, IVec2::ZERO));
        (shift, offset - axes * shift.as_vec2())
    }

    /// `placement` is from its space to the world.
    pub fn geometry(&self, placement: Affine2, top: f32) -> Geometry {
        let layout = layout_of(self.map_type, Diagonals::Never);
        let to_lattice = Mat2::from_cols(layout.unembed(Vec2::X), layout.unembed(Vec2::Y));
        let axes = lattice_axes(self.map_type, self.cell) * to_lattice;
        let to_local = Affine2::from_mat2_translation(axes, self.first);
        Geometry::new(layout, self.size, to_local, placement, top)
    }
}

pub(super) fn layout_of(map_type: TilemapType, diagonals: Diagonals) -> Layout {
    use HexCoordSystem::{Column, ColumnEven, ColumnOdd, Row, RowEven, RowOdd};
    match map_type {
        TilemapType::Square | TilemapType::Isometric(IsoCoordSystem::Diamond) => {
            Layout::Square(diagonals)
        }
        TilemapType::Isometric(IsoCoordSystem::Staggered) => Layout::Staggered(diagonals),
        TilemapType::Hexagon(Row | Column) => Layout::Axial,
        TilemapType::Hexagon(RowOdd) => Layout::OddR,
        TilemapType::Hexagon(RowEven) => Layout::EvenR,
        TilemapType::Hexagon(ColumnOdd) => Layout::OddQ,
        TilemapType::Hexagon(ColumnEven) => Layout::EvenQ,
    }
}

pub(crate) fn is_flat_topped(map_type: TilemapType) -> bool {
    use HexCoordSystem::{Column, ColumnEven, ColumnOdd};
    matches!(
        map_type,
        TilemapType::Hexagon(Column | ColumnOdd | ColumnEven)
    )
}

/// Where a step along each axis of the lattice leads, in a tilemap's own space.
pub(super) fn lattice_axes(map_type: TilemapType, grid_size: Vec2) -> Mat2 {
    let axes = match map_type {
        TilemapType::Square => [1.0, 0.0, 0.0, 1.0],
        TilemapType::Isometric(_) => [0.5, -0.5, 0.5, 0.5],
        _ if is_flat_topped(map_type) => [0.75, 0.5, 0.0, 1.0],
        TilemapType::Hexagon(_) => [1.0, 0.0, 0.5, 0.75],
    };
    Mat2::from_diagonal(grid_size) * Mat2::from_cols_array(&axes)
}
