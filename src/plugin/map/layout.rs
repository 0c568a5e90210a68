//! The layouts of bevy_ecs_tilemap, in the core's terms.

use bevy::prelude::*;
use bevy_ecs_tilemap::prelude::*;

use crate::reading::{Flip, HexSystem, IsoSystem, MapType, Tiling};

impl From<TilemapType> for MapType {
    fn from(map_type: TilemapType) -> Self {
        match map_type {
            TilemapType::Square => Self::Square,
            TilemapType::Isometric(system) => Self::Isometric(match system {
                IsoCoordSystem::Diamond => IsoSystem::Diamond,
                IsoCoordSystem::Staggered => IsoSystem::Staggered,
            }),
            TilemapType::Hexagon(system) => Self::Hexagon(match system {
                HexCoordSystem::Row => HexSystem::Row,
                HexCoordSystem::RowOdd => HexSystem::RowOdd,
                HexCoordSystem::RowEven => HexSystem::RowEven,
                HexCoordSystem::Column => HexSystem::Column,
                HexCoordSystem::ColumnOdd => HexSystem::ColumnOdd,
                HexCoordSystem::ColumnEven => HexSystem::ColumnEven,
            }),
        }
    }
}

pub(super) fn tilemap_type(map_type: MapType) -> TilemapType {
    match map_type {
        MapType::Square => TilemapType::Square,
        MapType::Isometric(system) => TilemapType::Isometric(match system {
            IsoSystem::Diamond => IsoCoordSystem::Diamond,
            IsoSystem::Staggered => IsoCoordSystem::Staggered,
        }),
        MapType::Hexagon(system) => TilemapType::Hexagon(match system {
            HexSystem::Row => HexCoordSystem::Row,
            HexSystem::RowOdd => HexCoordSystem::RowOdd,
            HexSystem::RowEven => HexCoordSystem::RowEven,
            HexSystem::Column => HexCoordSystem::Column,
            HexSystem::ColumnOdd => HexCoordSystem::ColumnOdd,
            HexSystem::ColumnEven => HexCoordSystem::ColumnEven,
        }),
    }
}

impl From<TileFlip> for Flip {
    #[inline]
    fn from(TileFlip { x, y, d }: TileFlip) -> Self {
        Self { x, y, d }
    }
}

/// The grid of a tilemap whose tiles are drawn at the size `art`.
pub(super) fn anchored_tiling(
    map_type: TilemapType,
    size: TilemapSize,
    cell: Vec2,
    art: Vec2,
    anchor: TilemapAnchor,
) -> Tiling {
    // An anchor cannot take a size of zero.
    let least = UVec2::from(size).max(UVec2::ONE).into();
    Tiling {
        map_type: map_type.into(),
        size: size.into(),
        cell,
        first: anchor.as_offset(&least, &cell.into(), &art.into(), &map_type),
    }
}

pub(crate) fn is_flat_topped(map_type: TilemapType) -> bool {
    MapType::from(map_type).is_flat_topped()
}
