//! Finding the tile on which each of an editor's objects stands.
//!
//! An object's `Transform` is often on another tile. It may be that of a corner, or of the middle of
//! something tall, and the Tiled loader misplaces it on some maps. It is left as it is, since sprites
//! and colliders go by it.

use bevy::prelude::*;

use super::editor::{EditorLayer, EditorObject};
use super::tile_cache::TileCaches;
use crate::plugin::navigation::{Navigation, id_of};
use crate::plugin::placements::{Foot, Placements};

/// In tiles: a position this near to its tile's centre along every side is on that tile for sure.
const INSIDE: f32 = 0.49;

/// Gives a [`Foot`] to each object whose `Transform` is not on its tile.
pub(super) fn find_feet(
    objects: Query<(Entity, Ref<EditorObject>, &Transform, &ChildOf)>,
    layers: Query<&EditorLayer>,
    (caches, navigation): (Res<TileCaches>, Res<Navigation>),
    placements: Placements,
    mut commands: Commands,
) {
    let has_new_map = caches.0.values().any(|cache| cache.is_new());
    for (entity, object, transform, child_of) in &objects {
        if (has_new_map || object.is_changed())
            && let Some((&map, cache)) =
                (placements.lineage(entity)).find_map(|it| caches.0.get_key_value(&it))
            && let (Some(base), Ok(layer)) = (&cache.blueprint.base, layers.get(object.layer))
            && base.depth == layer.depth
            && let Some(canvas) = cache.blueprint.canvas()
            && let Some(tile) = object.tile(object.placement(transform, child_of.parent()), &canvas)
            && let Ok(map) = navigation.runtime.world.map(id_of(map))
        {
            let (geometry, (placement, _)) = (map.geometry, placements.of(entity));
            let astray =
                geometry.to_plane.transform_point2(placement.translation) - geometry.centre(tile);
            let mut sides = geometry.layout.sides().into_iter();
            let foot = placement.inverse().transform_point2(geometry.world(tile));
            if sides.all(|side| astray.dot(geometry.layout.step_vector(side)) < INSIDE)
                || !foot.is_finite()
            {
                commands.entity(entity).try_remove::<Foot>();
            } else {
                commands.entity(entity).try_insert(Foot(foot));
            }
        }
    }
}
