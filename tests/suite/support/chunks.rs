//! Chunked worlds, from every source of tiles.

use bevy::prelude::*;
use bevy::sprite_render::TilemapChunkTileData;
use bevy::sprite_render::{TileData, TilemapChunk, TilemapChunkMaterial, TilemapChunkMeshCache};
use bevy_ecs_tilemap::prelude::*;
use bevy_tilenav::prelude::*;

use super::game::{Game, rules};

pub const CELL: Vec2 = vec2(16.0, 16.0);

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Source {
    Tilemap,
    Array,
    /// Squares only, with nothing but an index for each tile.
    BevyChunk,
}

pub fn at(x: i32, y: i32) -> TilePos {
    TilePos::from_signed(ivec2(x, y))
}

/// Where bevy_ecs_tilemap draws a tile of a map with no anchor.
pub fn drawn_at(map_type: TilemapType, tile: UVec2) -> Vec2 {
    let (size, anchor) = (TilemapSize::new(1, 1), TilemapAnchor::None);
    TilePos::from(tile).center_in_world(&size, &CELL.into(), &CELL.into(), &map_type, &anchor)
}

impl Game {
    /// A map with no chunk yet.
    pub fn chunked_world(&mut self) -> Entity {
        self.spawn((Transform::default(), rules().chunked()))
    }

    /// A chunk whose first tile is centred on `first`.
    pub fn chunk_from(
        &mut self,
        (source, map): (Source, Entity),
        (map_type, size, first): (TilemapType, UVec2, Vec2),
        tile: impl Fn(UVec2) -> NavTile,
    ) -> Entity {
        let places = (0..size.y).flat_map(|y| (0..size.x).map(move |x| uvec2(x, y)));
        let (chunk, translation) = match source {
            Source::Array => {
                let tiles =
                    NavTiles::new(map_type, size, CELL).filled(|pos| Some(tile(pos.into())));
                (self.spawn(tiles), first)
            }
            Source::Tilemap => {
                let chunk = self.tilemap(map_type, size.x, size.y);
                for (pos, tile) in places.map(|pos| (pos, tile(pos))) {
                    let entity = self.lay(chunk, pos.into(), tile.index);
                    (self.edit(entity)).insert((NavWalls(tile.walls), tile.exits, ChildOf(chunk)));
                }
                (chunk, first)
            }
            Source::BevyChunk => {
                self.init_resource::<TilemapChunkMeshCache>()
                    .init_resource::<Assets<Mesh>>()
                    .init_resource::<Assets<Image>>()
                    .init_resource::<Assets<TilemapChunkMaterial>>();
                let chunk = TilemapChunk {
                    chunk_size: size,
                    tile_display_size: CELL.as_uvec2(),
                    ..default()
                };
                let own = chunk.calculate_tile_transform(UVec2::ZERO).translation.xy();
                let data =
                    places.map(|pos| Some(TileData::from_tileset_index(tile(pos).index as u16)));
                (
                    self.spawn((chunk, TilemapChunkTileData(data.collect()))),
                    first - own,
                )
            }
        };
        let transform = Transform::from_translation(translation.extend(0.0));
        self.edit(chunk).insert((transform, ChildOf(map)));
        chunk
    }

    /// The square chunk in a column and a row of chunks. `index` is given the world's coordinates.
    pub fn chunk(
        &mut self,
        on: (Source, Entity),
        (side, nth): (i32, IVec2),
        index: impl Fn(IVec2) -> u32,
    ) -> Entity {
        let place = (
            TilemapType::Square,
            UVec2::splat(side as u32),
            (nth * side).as_vec2() * CELL,
        );
        self.chunk_from(on, place, |own| index(nth * side + own.as_ivec2()).into())
    }

    /// An open array of 8x8.
    pub fn open_chunk(&mut self, map: Entity, x: i32, y: i32) -> Entity {
        self.chunk((Source::Array, map), (8, ivec2(x, y)), |_| 1)
    }

    pub fn despawn(&mut self, entity: Entity) {
        self.world_mut().despawn(entity);
    }

    pub fn problems(&self, map: Entity) -> Vec<String> {
        self.get::<NavGraph>(map)
            .problems()
            .map(str::to_owned)
            .collect()
    }
}
