//! The component that holds the tiles of a layer, and the sources that fill it in.

mod bevy_chunk;
mod save;
mod tilemap;
mod undrawn;

use bevy::ecs::schedule::InternedScheduleLabel;
use bevy::prelude::*;
use bevy::sprite_render::TilemapChunk;
use bevy_ecs_tilemap::prelude::*;

use super::layout::{anchored_tiling, tilemap_type};
use super::{NavExits, Sides, SyncSystems};
use crate::plugin::bevy_version::OnInsert;
use crate::reading::{Arrays, LayerId, Placed, TileArray, Tiling};
pub(super) use tilemap::TileIndex;

pub(super) fn register(app: &mut App, schedule: InternedScheduleLabel) {
    let copy = (
        tilemap::copy_tilemaps,
        bevy_chunk::copy_chunks,
        undrawn::lay_undrawn_tiles,
    );
    app.register_type::<NavTiles>()
        .init_resource::<TileIndex>()
        .add_observer(tilemap::note_removal)
        .add_observer(tilemap::note_disabling)
        .add_observer(bevy_chunk::drop_copy)
        .add_observer(hand_over_clone)
        .add_systems(schedule, copy.in_set(SyncSystems::Read));
}

type HasNoSource = (Without<TilemapSize>, Without<TilemapChunk>);

/// A game can clone the plugin's copy of a tilemap, and put it on an entity with no tilemap. That array
/// is the game's own, so it has to be saved. A loaded copy has no tiles, and waits for its source.
fn hand_over_clone(inserted: OnInsert<NavTiles>, mut arrays: Query<&mut NavTiles, HasNoSource>) {
    if let Ok(mut tiles) = arrays.get_mut(inserted.entity)
        && tiles.array.has_tiles()
    {
        tiles.is_copy = false;
    }
}

/// One tile of a [`NavTiles`]. A plain number converts into one.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct NavTile {
    /// The number by which the [`NavMap`](crate::NavMap)'s rules know it.
    pub index: u32,
    /// As [`NavBlocked`](crate::NavBlocked).
    pub blocked: bool,
    /// As [`NavCost`](crate::NavCost).
    pub cost: Option<f32>,
    /// As [`NavWalls`](crate::NavWalls).
    pub walls: Sides,
    /// As [`NavOpaque`](crate::NavOpaque).
    pub opaque: Option<bool>,
    /// As [`NavPenalty`](crate::NavPenalty).
    pub penalty: Option<f32>,
    /// As [`NavHeight`](crate::NavHeight).
    pub height: Option<f32>,
    /// As on a tile's entity.
    pub exits: NavExits,
}

impl From<u32> for NavTile {
    fn from(index: u32) -> Self {
        Self { index, ..default() }
    }
}

impl NavTile {
    #[inline]
    fn into_placed(self) -> Placed {
        Placed {
            blocked: self.blocked,
            cost: self.cost,
            walls: self.walls.bits(),
            opaque: self.opaque,
            penalty: self.penalty,
            height: self.height,
            exits: self.exits.to_exits(),
            ..self.index.into()
        }
    }

    fn from_placed(tile: Placed) -> Self {
        Self {
            index: tile.index,
            blocked: tile.blocked,
            cost: tile.cost,
            walls: Sides::from_bits(tile.walls),
            opaque: tile.opaque,
            penalty: tile.penalty,
            height: tile.height,
            exits: NavExits::from_exits(tile.exits),
        }
    }
}

/// A plain array of tiles, for a game that draws its tiles in its own way or not at all. Put it wherever a tilemap could be: on
/// the entity with the [`NavMap`](crate::NavMap), or below that entity as a layer or a chunk.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_ecs_tilemap::prelude::*;
/// # use bevy_tilenav::prelude::*;
/// # fn setup(mut commands: Commands) {
/// let (grass, rock) = (0, 1);
/// let mut tiles = NavTiles::new(TilemapType::Square, uvec2(64, 64), vec2(16.0, 16.0)).filled(|_| Some(grass));
/// tiles.set(TilePos::new(3, 4), rock);
/// commands.spawn((tiles, NavMap::default().block(rock)));
/// # }
/// ```
///
/// The plugin reads all tiles through this component: it keeps a `NavTiles` on each tilemap and each `TilemapChunk` under a
/// map. An array that you have made is saved with the world, as a palette and runs of equal tiles. The plugin's own arrays are
/// rebuilt after loading.
#[derive(Component, Clone, Debug, Reflect)]
#[reflect(opaque, Component, Clone, Serialize, Deserialize)]
#[type_path = "bevy_tilenav"]
#[require(LastReading)]
pub struct NavTiles {
    pub(super) array: TileArray,
    /// The serial number of the last time that the array's changes were read.
    reading: u64,
    /// Whether the plugin has made it from another source.
    is_copy: bool,
}

/// The serial number of the last read of an entity's array. A mismatch shows that the array has been replaced.
#[derive(Component, Debug, Default)]
pub(super) struct LastReading(u64);

impl Arrays for Query<'_, '_, &NavTiles> {
    fn of(&self, layer: LayerId) -> Option<&TileArray> {
        Some(&self.get(layer.into()).ok()?.array)
    }
}

impl NavTiles {
    /// An array with no tiles yet. Its tiles are laid out like those of a tilemap with this type, size and grid size, so the
    /// first tile is centred on the entity.
    pub fn new(map_type: TilemapType, size: UVec2, grid_size: Vec2) -> Self {
        Self::on(Tiling {
            map_type: map_type.into(),
            size,
            cell: grid_size,
            first: Vec2::ZERO,
        })
    }

    fn on(tiling: Tiling) -> Self {
        Self {
            array: TileArray::new(tiling),
            reading: 0,
            is_copy: false,
        }
    }

    fn copy_of(tiling: Tiling) -> Self {
        Self {
            is_copy: true,
            ..Self::on(tiling)
        }
    }

    /// Moves the tiles as this anchor would move a tilemap's.
    #[must_use]
    pub fn anchored(mut self, anchor: TilemapAnchor) -> Self {
        let Tiling {
            map_type,
            size,
            cell,
            ..
        } = self.array.tiling;
        self.array.tiling =
            anchored_tiling(tilemap_type(map_type), size.into(), cell, cell, anchor);
        self
    }

    /// Gives each place what `tile` returns for it.
    #[must_use]
    pub fn filled<T: Into<NavTile>>(mut self, mut tile: impl FnMut(TilePos) -> Option<T>) -> Self {
        for place in 0..self.array.places() {
            let tile = tile(self.array.pos_of(place).into());
            self.array
                .put(place, tile.map(|it| it.into().into_placed()));
        }
        self
    }

    /// The number of columns and rows.
    pub fn size(&self) -> UVec2 {
        self.array.tiling.size
    }

    /// The tile at a place, if there is one.
    pub fn get(&self, pos: TilePos) -> Option<NavTile> {
        let place = self.array.place_of(pos.into())?;
        self.array.stack(place).next().map(NavTile::from_placed)
    }

    /// Puts a tile down in place of any other. Returns false if the place is outside the array.
    pub fn set(&mut self, pos: TilePos, tile: impl Into<NavTile>) -> bool {
        let Some(place) = self.array.place_of(pos.into()) else {
            return false;
        };
        self.array.put(place, [tile.into().into_placed()]);
        true
    }

    /// Leaves a place with no tile.
    pub fn remove(&mut self, pos: TilePos) {
        if let Some(place) = self.array.place_of(pos.into()) {
            self.array.put(place, None);
        }
    }

    /// The places that have changed since the `last` read, or `None` if all may have. `number` must be unique for each read.
    pub(super) fn take_changed(&mut self, last: &mut LastReading, number: u64) -> Option<Vec<u32>> {
        let is_same =
            std::mem::replace(&mut self.reading, number) == std::mem::replace(&mut last.0, number);
        let changed = self.array.take_changed();
        if is_same { changed } else { None }
    }
}
