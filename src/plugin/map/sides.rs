//! The sides of a tile, by the compass.

use std::ops::{BitOr, BitOrAssign, Sub};

use bevy::prelude::*;
use bevy_ecs_tilemap::prelude::*;

use crate::grid::{Diagonals, Dirs};
use crate::plugin::navigation::pos_of;
use crate::reading::MapType;

/// Some of a tile's sides, such as `Sides::NORTH | Sides::EAST`.
///
/// | Tiles | Sides |
/// |---|---|
/// | square | `NORTH`, `EAST`, `SOUTH`, `WEST` |
/// | isometric | the same, as in `SquareDirection`: `NORTH` is drawn up and to the right |
/// | pointy hex | all but `NORTH` and `SOUTH` |
/// | flat hex | all but `EAST` and `WEST` |
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Reflect)]
pub struct Sides(u8);

#[expect(missing_docs, reason = "the type's table covers them")]
impl Sides {
    pub const NONE: Self = Self(0);
    pub const EAST: Self = Self(1);
    pub const NORTH_EAST: Self = Self(1 << 1);
    pub const NORTH: Self = Self(1 << 2);
    pub const NORTH_WEST: Self = Self(1 << 3);
    pub const WEST: Self = Self(1 << 4);
    pub const SOUTH_WEST: Self = Self(1 << 5);
    pub const SOUTH: Self = Self(1 << 6);
    pub const SOUTH_EAST: Self = Self(1 << 7);
}

impl Sides {
    /// The side of `tile` that it shares with `other`, if they share one.
    pub fn between(map_type: TilemapType, tile: TilePos, other: TilePos) -> Option<Self> {
        let layout = MapType::from(map_type).layout(Diagonals::Never);
        let dir = layout.direction(pos_of(tile), pos_of(other))?;
        let walls = Self::from_dirs(map_type, dir.into());
        (walls != Self::NONE).then_some(walls)
    }

    /// Whether all of `other`'s sides are here.
    pub fn contains(self, other: Self) -> bool {
        self.0 & other.0 == other.0
    }

    /// The form in which it is saved, and in which the core reads it.
    pub(super) fn bits(self) -> u8 {
        self.0
    }

    pub(super) fn from_bits(bits: u8) -> Self {
        Self(bits)
    }

    pub(crate) fn from_dirs(map_type: TilemapType, dirs: Dirs) -> Self {
        Self(MapType::from(map_type).compass(dirs))
    }
}

impl BitOr for Sides {
    type Output = Self;
    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl BitOrAssign for Sides {
    fn bitor_assign(&mut self, other: Self) {
        self.0 |= other.0;
    }
}

impl Sub for Sides {
    type Output = Self;
    fn sub(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }
}
