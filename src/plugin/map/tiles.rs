//! Naming the tiles that a rule is about.

use std::ops::{Range, RangeFull, RangeInclusive};

use bevy::prelude::*;

/// What a rule says of its tiles.
#[derive(Clone, Copy, Debug, PartialEq, Reflect)]
pub(super) enum Rule {
    Ignore,
    Block,
    Cost(f32),
    Bridge(f32),
}

pub(super) const ANY_TEXTURE: RangeInclusive<u32> = 0..=u32::MAX;

/// The tiles that a [`NavMap`](crate::NavMap) rule is about.
///
/// | Written as | Means |
/// |---|---|
/// | `3` | tiles with this `TileTextureIndex`, on any layer |
/// | `8..12`, `8..=11` | tiles with any of these |
/// | `..` | every tile |
/// | `"walls"` | every tile of a tilemap that has this `Name`, or whose ancestor has |
/// | `("ground", 3)`, `("ground", 8..12)` | those textures on that layer |
///
/// On a Tiled map, a name is a layer's, a group's or a tileset's, and a number is a tile's ID. On an
/// LDtk project, a name is a layer's and a number is an IntGrid value.
#[derive(Clone, Debug, PartialEq, Reflect)]
pub struct Tiles {
    pub(super) layer: Option<String>,
    /// The first and the last.
    pub(super) textures: [u32; 2],
}

impl From<RangeInclusive<u32>> for Tiles {
    fn from(textures: RangeInclusive<u32>) -> Self {
        Self {
            layer: None,
            textures: [*textures.start(), *textures.end()],
        }
    }
}

impl From<Range<u32>> for Tiles {
    fn from(Range { start, end }: Range<u32>) -> Self {
        let nothing = RangeInclusive::new(1, 0);
        Self::from(end.checked_sub(1).map_or(nothing, |last| start..=last))
    }
}

impl From<RangeFull> for Tiles {
    fn from(_: RangeFull) -> Self {
        Self::from(ANY_TEXTURE)
    }
}

impl From<u32> for Tiles {
    fn from(texture: u32) -> Self {
        Self::from(texture..=texture)
    }
}

impl From<&str> for Tiles {
    fn from(layer: &str) -> Self {
        Self::from((layer, ANY_TEXTURE))
    }
}

impl<T: Into<Tiles>> From<(&str, T)> for Tiles {
    fn from((layer, tiles): (&str, T)) -> Self {
        Self {
            layer: Some(layer.to_owned()),
            ..tiles.into()
        }
    }
}
