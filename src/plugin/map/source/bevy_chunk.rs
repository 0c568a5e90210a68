//! Bevy's own `TilemapChunk` as a source of tiles.

use bevy::ecs::entity_disabling::Disabled;
use bevy::prelude::*;
use bevy::sprite_render::{TilemapChunk, TilemapChunkTileData};
use bevy_ecs_tilemap::prelude::*;

use super::NavTiles;
use crate::plugin::NavMap;
use crate::plugin::bevy_version::OnRemove;
use crate::plugin::map::layout::Tiling;
use crate::plugin::placements::Placements;

/// Keeps a [`NavTiles`] on each chunk that is under a map. A chunk does not say which of its tiles
/// have changed, so all are compared.
pub(super) fn copy_chunks(
    mut chunks: Query<
        (
            Entity,
            Ref<TilemapChunk>,
            Ref<TilemapChunkTileData>,
            Option<&mut NavTiles>,
        ),
        Allow<Disabled>,
    >,
    maps: Query<(), With<NavMap>>,
    placements: Placements,
    mut commands: Commands,
) {
    for (entity, chunk, data, copy) in &mut chunks {
        match copy {
            Some(copy) if !copy.is_copy => {}
            Some(_) if !chunk.is_changed() && !data.is_changed() => {}
            Some(mut copy) if !chunk.is_changed() => fill(&mut copy, &data),
            _ if placements.lineage(entity).any(|it| maps.contains(it)) => {
                let mut copy = NavTiles::copy_of(Tiling {
                    map_type: TilemapType::Square,
                    size: chunk.chunk_size,
                    cell: chunk.tile_display_size.as_vec2(),
                    first: chunk.calculate_tile_transform(UVec2::ZERO).translation.xy(),
                });
                fill(&mut copy, &data);
                commands.entity(entity).try_insert(copy);
            }
            Some(_) => _ = commands.entity(entity).try_remove::<NavTiles>(),
            None => {}
        }
    }
}

/// Bevy draws nothing of a chunk whose data has the wrong length, and says so.
fn fill(copy: &mut NavTiles, data: &TilemapChunkTileData) {
    let is_drawn = data.len() == copy.cells.len();
    for place in 0..copy.cells.len() {
        let tile = data.get(place).copied().flatten().filter(|_| is_drawn);
        let tile = tile.map(|tile| (u32::from(tile.tileset_index).into(), default()));
        copy.put(place as u32, tile);
    }
}

pub(super) fn drop_copy(
    removed: OnRemove<(TilemapChunk, TilemapChunkTileData)>,
    copies: Query<&NavTiles>,
    mut commands: Commands,
) {
    if copies.get(removed.entity).is_ok_and(|tiles| tiles.is_copy) {
        commands.entity(removed.entity).try_remove::<NavTiles>();
    }
}
