//! What the core keeps of each map's layers between frames.

use bevy::ecs::entity::EntityHashMap;
use bevy::prelude::*;

use crate::reading::TileCache;
use crate::reading::editor::Origin;

/// The cache of each map. A faulty map has no cache.
#[derive(Resource, Debug, Default)]
pub(crate) struct TileCaches(pub(super) EntityHashMap<TileCache>);

impl TileCaches {
    /// Whether a map has been surveyed, and is not at fault.
    #[cfg(any(feature = "tiled", feature = "ldtk"))]
    pub fn has(&self, map: Entity) -> bool {
        self.0.contains_key(&map)
    }

    /// Each map that comes from an editor, with where the editor has its first tile.
    pub fn editor_origins(&self) -> impl Iterator<Item = (Entity, &Origin)> {
        (self.0.iter()).filter_map(|(&map, cache)| Some((map, cache.blueprint.origin.as_ref()?)))
    }

    /// The layers whose tiles count for a map.
    pub fn layers(&self, map: Entity) -> impl Iterator<Item = Entity> {
        let chunks = self.0.get(&map).into_iter().flat_map(TileCache::chunks);
        let layers = chunks.flat_map(|chunk| &chunk.layers);
        layers
            .filter(|it| it.has_tiles)
            .map(|layer| layer.id.into())
    }
}
