//! Bevy's own `TilemapChunk` as a source of tiles.

use bevy::ecs::entity_disabling::Disabled;
use bevy::prelude::*;
use bevy::sprite_render::{TilemapChunk, TilemapChunkTileData};

use super::NavTiles;
use crate::plugin::NavMap;
use crate::plugin::bevy_version::OnRemove;
use crate::plugin::placements::Placements;
use crate::reading::{MapType, Placed, Tiling};

/// Bevy's shader draws nothing for this tileset index.
const EMPTY: u16 = u16::MAX;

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
        // A copy that has been loaded with a world is empty.
        let is_current = |copy: &NavTiles| !chunk.is_changed() && copy.size() == chunk.chunk_size;
        match copy {
            Some(copy) if !copy.is_copy => {}
            Some(copy) if is_current(&copy) && !data.is_changed() => {}
            Some(mut copy) if is_current(&copy) => fill(&mut copy, &data),
            _ if placements.lineage(entity).any(|it| maps.contains(it)) => {
                let mut copy = NavTiles::copy_of(Tiling {
                    map_type: MapType::Square,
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

/// Bevy draws nothing for a chunk whose data has the wrong length, and reports that itself.
fn fill(copy: &mut NavTiles, data: &TilemapChunkTileData) {
    let places = copy.array.places() as usize;
    let is_drawn = data.len() == places;
    for place in 0..places {
        let index = data
            .get(place)
            .copied()
            .flatten()
            .map(|it| it.tileset_index);
        let index = index.filter(|&index| is_drawn && index != EMPTY);
        copy.array
            .put(place as u32, index.map(|it| Placed::from(u32::from(it))));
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
