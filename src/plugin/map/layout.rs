//! The layouts of bevy_ecs_tilemap, in the core's terms.

use bevy::math::{Affine2, Mat2};
use bevy::prelude::*;
use bevy_ecs_tilemap::prelude::*;

use crate::grid::{Diagonals, HEX_PITCH, Layout};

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

/// From the grid's plane to a tilemap's own space, in which the first tile lies at `offset`.
pub(super) fn plane_to_tilemap(map_type: TilemapType, grid_size: Vec2, offset: Vec2) -> Affine2 {
    // Where the plane's axes go, on a grid of size 1.
    let axes = match map_type {
        TilemapType::Square => [1.0, 0.0, 0.0, 1.0],
        TilemapType::Isometric(_) => [0.5, -0.5, 0.5, 0.5],
        _ if is_flat_topped(map_type) => [0.75, 0.5, -0.375 / HEX_PITCH, 0.75 / HEX_PITCH],
        TilemapType::Hexagon(_) => [1.0, 0.0, 0.0, 0.75 / HEX_PITCH],
    };
    Affine2::from_mat2_translation(
        Mat2::from_diagonal(grid_size) * Mat2::from_cols_array(&axes),
        offset,
    )
}
