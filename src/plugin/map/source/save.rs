//! The format in which a [`NavTiles`] is saved with a world. Old saves must stay readable.
//!
//! Each different tile is written once, in a palette. The places follow row by row, as text in which `2`
//! is the palette's third tile, `-` is no tile, and `2*40` is a run of forty.

use std::fmt::Write;

use rustc_hash::FxHashMap;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::{NavTile, NavTiles};
use crate::plugin::map::{NavExits, Sides};
use crate::reading::{HexSystem, IsoSystem, MapType, Placed, TileArray, Tiling};

const MAP_TYPES: [(&str, MapType); 9] = [
    ("square", MapType::Square),
    ("diamond", MapType::Isometric(IsoSystem::Diamond)),
    ("staggered", MapType::Isometric(IsoSystem::Staggered)),
    ("row", MapType::Hexagon(HexSystem::Row)),
    ("row-odd", MapType::Hexagon(HexSystem::RowOdd)),
    ("row-even", MapType::Hexagon(HexSystem::RowEven)),
    ("column", MapType::Hexagon(HexSystem::Column)),
    ("column-odd", MapType::Hexagon(HexSystem::ColumnOdd)),
    ("column-even", MapType::Hexagon(HexSystem::ColumnEven)),
];

#[derive(Serialize, Deserialize)]
enum Saved {
    /// The plugin's copy of a tilemap or a chunk, which it makes again after loading.
    Derived,
    Array(SavedArray),
}

#[derive(Serialize, Deserialize)]
struct SavedArray {
    map_type: String,
    size: [u32; 2],
    grid_size: [f32; 2],
    /// The centre of the first tile.
    first: [f32; 2],
    palette: Vec<SavedTile>,
    places: String,
}

#[derive(Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
struct SavedTile {
    index: u32,
    blocked: bool,
    cost: Option<Float>,
    walls: u8,
    opaque: Option<bool>,
    penalty: Option<Float>,
    /// Each exit as its profile (`None` for all profiles), its sides and its toll (`None` if the sides are barred).
    exits: Vec<(Option<String>, u8, Option<Float>)>,
    height: Option<Float>,
}

/// An `f32` that compares by its bits, so that tiles can be looked up in the palette.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(from = "f32", into = "f32")]
struct Float(u32);

impl From<f32> for Float {
    fn from(value: f32) -> Self {
        Self(value.to_bits())
    }
}

impl From<Float> for f32 {
    fn from(value: Float) -> Self {
        Self::from_bits(value.0)
    }
}

impl SavedTile {
    fn new(tile: &NavTile) -> Self {
        let exit = |(profile, sides, extra): (Option<&str>, Sides, Option<f32>)| {
            (
                profile.map(str::to_owned),
                sides.bits(),
                extra.map(Float::from),
            )
        };
        Self {
            index: tile.index,
            blocked: tile.blocked,
            cost: tile.cost.map(Float::from),
            walls: tile.walls.bits(),
            opaque: tile.opaque,
            penalty: tile.penalty.map(Float::from),
            height: tile.height.map(Float::from),
            exits: tile.exits.all().map(exit).collect(),
        }
    }

    fn into_tile(self) -> NavTile {
        let mut exits = NavExits::default();
        for (profile, sides, extra) in self.exits {
            let sides = Sides::from_bits(sides);
            exits = match (profile, extra) {
                (None, None) => exits.barred(sides),
                (None, Some(extra)) => exits.toll(sides, extra.into()),
                (Some(profile), None) => exits.barred_for(profile, sides),
                (Some(profile), Some(extra)) => exits.toll_for(profile, sides, extra.into()),
            };
        }
        NavTile {
            index: self.index,
            blocked: self.blocked,
            cost: self.cost.map(f32::from),
            walls: Sides::from_bits(self.walls),
            opaque: self.opaque,
            penalty: self.penalty.map(f32::from),
            height: self.height.map(f32::from),
            exits,
        }
    }
}

impl SavedArray {
    fn new(tiles: &TileArray) -> Self {
        let (mut palette, mut entries) = (Vec::new(), FxHashMap::default());
        let (mut places, mut next) = (String::new(), 0);
        let mut runs = tiles
            .runs()
            .map(|length| {
                let tile = tiles
                    .stack(next)
                    .next()
                    .map(|it| SavedTile::new(&NavTile::from_placed(it)));
                next += length as u32;
                let entry = tile.map(|tile| {
                    *entries.entry(tile).or_insert_with_key(|tile| {
                        palette.push(tile.clone());
                        palette.len() - 1
                    })
                });
                (entry, length)
            })
            .peekable();
        while let Some((entry, mut length)) = runs.next() {
            while let Some((_, more)) = runs.next_if(|&(other, _)| other == entry) {
                length += more;
            }
            // Writing to a `String` cannot fail.
            _ = match entry {
                Some(entry) => write!(places, "{entry}"),
                None => write!(places, "-"),
            };
            _ = match length {
                1 => write!(places, " "),
                _ => write!(places, "*{length} "),
            };
        }
        places.pop();
        let tiling = tiles.tiling;
        let named = MAP_TYPES.iter().find(|(_, it)| *it == tiling.map_type);
        Self {
            map_type: named.map_or("", |(name, _)| name).to_owned(),
            size: tiling.size.into(),
            grid_size: tiling.cell.into(),
            first: tiling.first.into(),
            palette,
            places,
        }
    }

    fn into_tiles(self) -> Result<NavTiles, String> {
        let named = MAP_TYPES.iter().find(|(name, _)| *name == self.map_type);
        let (_, map_type) = *named.ok_or(format!("{:?} is not a type of map", self.map_type))?;
        let mut tiles = NavTiles::on(Tiling {
            map_type,
            size: self.size.into(),
            cell: self.grid_size.into(),
            first: self.first.into(),
        });
        let palette = self.palette.into_iter().map(SavedTile::into_tile);
        let palette = Vec::from_iter(palette.map(NavTile::into_placed));
        let (mut start, count) = (0_usize, tiles.array.places() as usize);
        for run in self.places.split_ascii_whitespace() {
            let (tile, length) = parse_run(run, &palette)
                .ok_or_else(|| format!("{run:?} is not a run of one of the palette's tiles"))?;
            let end = start.saturating_add(length);
            if end > count {
                return Err(format!("there are more than its {count} places"));
            }
            (start..end).for_each(|place| tiles.array.put(place as u32, tile.cloned()));
            start = end;
        }
        if start < count {
            return Err(format!("there are only {start} of its {count} places"));
        }
        Ok(tiles)
    }
}

fn parse_run<'a>(run: &str, palette: &'a [Placed]) -> Option<(Option<&'a Placed>, usize)> {
    let (entry, length) = run.split_once('*').unwrap_or((run, "1"));
    let tile = match entry {
        "-" => None,
        _ => Some(palette.get(entry.parse::<usize>().ok()?)?),
    };
    Some((tile, length.parse().ok()?))
}

impl Serialize for NavTiles {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if self.is_copy {
            return Saved::Derived.serialize(serializer);
        }
        Saved::Array(SavedArray::new(&self.array)).serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for NavTiles {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        match Saved::deserialize(deserializer)? {
            Saved::Derived => Ok(Self::copy_of(Tiling::default())),
            Saved::Array(array) => array.into_tiles().map_err(|cause| {
                serde::de::Error::custom(format!("a saved NavTiles is damaged: {cause}"))
            }),
        }
    }
}
