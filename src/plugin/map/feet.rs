//! Finding the tile on which each of an editor's objects stands.
//!
//! An object's `Transform` is often on a different tile. It may be at a corner, or at the middle of something tall, and the
//! Tiled loader misplaces it on some maps. The `Transform` is left unchanged, since sprites and colliders depend on it.

use bevy::prelude::*;

use super::caches::TileCaches;
use super::editor::{EditorLayer, EditorObject};
use crate::plugin::navigation::{Navigation, id_of};
use crate::plugin::placements::{Foot, Placements, SAME_PLACE};

/// In tiles: a position this near to its tile's centre along every side is on that tile for sure.
const INSIDE: f32 = 0.49;

/// Gives a [`Foot`] to each object that is where the loader put it.
pub(super) fn find_feet(
    objects: Query<(Entity, Ref<EditorObject>, &Transform, &ChildOf)>,
    layers: Query<&EditorLayer>,
    (caches, navigation): (Res<TileCaches>, Res<Navigation>),
    placements: Placements,
    mut commands: Commands,
) {
    let has_new_chunk = (caches.0.values()).any(|cache| cache.new_chunks().next().is_some());
    for (entity, object, transform, child_of) in &objects {
        let (at, parent) = (transform.translation.xy(), child_of.parent());
        if (has_new_chunk || object.is_changed())
            && object.is_at_rest((entity, transform, parent), &placements)
            && let Some((&map_entity, cache)) =
                (placements.lineage(object.layer)).find_map(|it| caches.0.get_key_value(&it))
            && let Ok(layer) = layers.get(object.layer)
            && let Some(chunk) = (cache.chunks())
                .find(|chunk| chunk.base.as_ref().is_some_and(|it| it.unit == layer.unit))
            && let Some(canvas) = chunk.canvas()
            && let Some(own) = object.tile(&canvas)
            && let Ok(map) = navigation.runtime.world.map(id_of(map_entity))
        {
            let (geometry, (placement, _)) =
                (map.geometry, placements.of(entity, map.geometry.projection));
            let tile = geometry.layout.to_offset(chunk.lattice(own)).into();
            let astray =
                geometry.to_plane.transform_point2(placement.translation) - geometry.centre(tile);
            let mut sides = geometry.layout.sides().into_iter();
            let is_on_tile = sides.all(|it| astray.dot(geometry.layout.step_vector(it)) < INSIDE);
            let to_own = |world: Vec2| {
                let point = placement.inverse().transform_point2(world);
                if point.is_finite() { point } else { Vec2::ZERO }
            };
            let aside = object.origin + object.middle - canvas.world(own);
            let aside = (geometry.to_world * canvas.to_plane).transform_vector2(aside);
            commands.entity(entity).try_insert(Foot {
                offset: if is_on_tile {
                    Vec2::ZERO
                } else {
                    to_own(geometry.world(tile))
                },
                middle: to_own(geometry.world(tile) + aside),
                at,
                parent,
                map: map_entity,
            });
        }
    }
}

/// An object that the game has moved stands where its `Transform` says. An object that has only been given a new parent, as
/// LDtk's `Worldly` entities are, keeps its foot.
pub(super) fn drop_feet(
    mut objects: Query<(Entity, &mut Foot, &Transform, &ChildOf), Changed<Transform>>,
    mut commands: Commands,
) {
    for (entity, mut foot, transform, child_of) in &mut objects {
        let at = transform.translation.xy();
        if std::mem::replace(&mut foot.parent, child_of.parent()) != foot.parent {
            foot.at = at;
        } else if !at.abs_diff_eq(foot.at, SAME_PLACE) {
            commands.entity(entity).try_remove::<Foot>();
        }
    }
}
