//! Tiles that an editor's loader has skipped, as a source of tiles.

use bevy::prelude::*;

use super::NavTiles;
use crate::plugin::map::editor::{EditorLayer, UndrawnTiles};
use crate::reading::Placed;

pub(super) fn lay_undrawn_tiles(
    layers: Query<(Entity, &EditorLayer, &UndrawnTiles)>,
    mut commands: Commands,
) {
    for (entity, info, undrawn) in &layers {
        let mut tiles = NavTiles::on(info.tiling);
        for &(pos, index, flip) in &undrawn.0 {
            if let Some(place) = tiles.array.place_of(pos.into()) {
                let tile = Placed {
                    flip: flip.into(),
                    ..index.into()
                };
                tiles.array.put(place, [tile]);
            }
        }
        (commands.entity(entity).try_insert(tiles)).try_remove::<UndrawnTiles>();
    }
}
