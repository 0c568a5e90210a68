//! Finding where a tile's entity is on its map.

use bevy::ecs::system::SystemParam;
use bevy::prelude::*;

use super::caches::TileCaches;
use super::source::TileIndex;
use super::survey::Surveys;
use crate::plugin::navigation::id_of;
use crate::world::Place;

/// It reads no component, so a game's system can hold it while it writes `TilePos`.
#[derive(SystemParam)]
pub(in crate::plugin) struct TilePlaces<'w> {
    index: Res<'w, TileIndex>,
    surveys: Res<'w, Surveys>,
    caches: Res<'w, TileCaches>,
}

impl TilePlaces<'_> {
    /// Where a tile was at the last [`NavSystems::Sync`](crate::NavSystems::Sync). `None` for any other
    /// entity, and for a tile that is on no map.
    pub fn of(&self, entity: Entity) -> Option<Place> {
        let (layer, tile) = self.index.find(entity)?;
        let map = self.surveys.map_of(layer)?;
        Some(Place {
            map: id_of(map),
            tile: self
                .caches
                .0
                .get(&map)?
                .pos_of_tile(layer.into(), tile.into())?,
        })
    }
}
