//! Tiles that an editor's loader has skipped, as a source of tiles.

use bevy::prelude::*;

use super::{NavTiles, Placed};
use crate::plugin::map::editor::{EditorLayer, UndrawnTiles};

pub(super) fn lay_undrawn_tiles(
    layers: Query<(Entity, &EditorLayer, &UndrawnTiles)>,
    mut commands: Commands,
) {
    for (entity, info, undrawn) in &layers {
        let mut tiles = NavTiles::on(info.tiling);
        for &(pos, index, flip) in &undrawn.0 {
            if let Some(place) = tiles.place_of(pos) {
                let tile = Placed {
                    flip,
                    ..Placed::new(index)
                };
                tiles.put(place, [tile]);
            }
        }
        (commands.entity(entity).try_insert(tiles)).try_remove::<UndrawnTiles>();
    }
}
