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
    Opaque(bool),
    Penalty(f32),
}

impl Rule {
    /// Whether it says where one can walk.
    pub fn is_terrain(self) -> bool {
        !matches!(self, Self::Opaque(_) | Self::Penalty(_))
    }

    /// Whether it makes or opens walls. Such a rule replaces an editor's marks on a layer that it names.
    pub fn says_what_blocks(self) -> bool {
        matches!(self, Self::Block | Self::Bridge(_) | Self::Ignore)
    }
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
/// On an editor's map a name can be that of anything which the editor shows, and takes in objects too.
///
/// | | A name | A number |
/// |---|---|---|
/// | Tiled | a layer, group, tileset, class, object or property | a tile's ID |
/// | LDtk | a layer, an IntGrid value or its group, an enum tag, or an entity's type, tag or field | an IntGrid value |
///
/// `"terrain=water"` names a property with its value. `("Collisions", "ladder")` is all that has both
/// names.
#[derive(Clone, Debug, PartialEq, Reflect)]
pub struct Tiles {
    layer: Option<String>,
    /// Further names, all of which a tile must have too.
    #[reflect(default)]
    also: Vec<String>,
    /// The first and the last.
    pub(super) textures: [u32; 2],
}

impl Tiles {
    pub(super) fn names(&self) -> impl Iterator<Item = &str> + Clone {
        self.layer.iter().chain(&self.also).map(String::as_str)
    }
}

impl From<RangeInclusive<u32>> for Tiles {
    fn from(textures: RangeInclusive<u32>) -> Self {
        Self {
            layer: None,
            also: Vec::new(),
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
        let mut tiles = tiles.into();
        tiles.also.extend(tiles.layer.replace(layer.to_owned()));
        tiles
    }
}
