//! Naming the tiles that a rule is about.

use std::ops::{Range, RangeFull, RangeInclusive};

use bevy::prelude::*;

use crate::reading::{self, ANY_NUMBER, Effect};
use crate::side::Hold;
use crate::world::Opening;

/// What a rule says of its tiles, in the shape in which it is saved.
#[derive(Clone, Copy, Debug, PartialEq, Reflect)]
pub(super) enum Rule {
    Ignore,
    Block,
    Cost(f32),
    Bridge(f32),
    Opaque(bool),
    Penalty(f32),
    Stairs,
    Ramp,
    Air,
    Height(f32),
    Ladder,
    Platform,
}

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
/// On an editor's map, a name can refer to anything that the editor shows, and matches objects as well as tiles.
///
/// | | A name | A number |
/// |---|---|---|
/// | Tiled | a layer, group, tileset, class, object or property | a tile's ID |
/// | LDtk | a layer, an IntGrid value or its group, an enum tag, or an entity's type, tag or field | an IntGrid value |
///
/// `"terrain=water"` names a property with its value. `("Collisions", "ladder")` matches everything that has both names.
#[derive(Clone, Debug, PartialEq, Reflect)]
pub struct Tiles {
    layer: Option<String>,
    /// Further names, all of which a tile must have too.
    #[reflect(default)]
    also: Vec<String>,
    /// The first and the last.
    textures: [u32; 2],
}

/// Some rules, as the core reads them.
pub(super) fn core_rules(rules: &[(Tiles, Rule)]) -> Vec<reading::Rule> {
    let convert = |(tiles, rule): &(Tiles, Rule)| reading::Rule {
        names: tiles.layer.iter().chain(&tiles.also).cloned().collect(),
        numbers: tiles.textures[0]..=tiles.textures[1],
        effect: match *rule {
            Rule::Ignore => Effect::Ignore,
            Rule::Block => Effect::Block,
            Rule::Cost(cost) => Effect::Cost(cost),
            Rule::Bridge(cost) => Effect::Bridge(cost),
            Rule::Opaque(is_opaque) => Effect::Opaque(is_opaque),
            Rule::Penalty(extra) => Effect::Penalty(extra),
            Rule::Height(height) => Effect::Height(height),
            Rule::Ladder => Effect::Hold(Hold::Ladder),
            Rule::Platform => Effect::Hold(Hold::Platform),
            Rule::Stairs => Effect::Opening(Opening::Stairs),
            Rule::Ramp => Effect::Opening(Opening::Ramp),
            Rule::Air => Effect::Opening(Opening::Air),
        },
    };
    rules.iter().map(convert).collect()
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
        Self::from(ANY_NUMBER)
    }
}

impl From<u32> for Tiles {
    fn from(texture: u32) -> Self {
        Self::from(texture..=texture)
    }
}

impl From<&str> for Tiles {
    fn from(layer: &str) -> Self {
        Self::from((layer, ANY_NUMBER))
    }
}

impl<T: Into<Tiles>> From<(&str, T)> for Tiles {
    fn from((layer, tiles): (&str, T)) -> Self {
        let mut tiles = tiles.into();
        tiles.also.extend(tiles.layer.replace(layer.to_owned()));
        tiles
    }
}
