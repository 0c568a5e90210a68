//! Corrects art that the loader draws out of line with its walls. Only maps that are used for navigation are changed.

use bevy::prelude::*;
use bevy::sprite::Anchor;
use bevy_ecs_tiled::prelude::*;

use crate::plugin::NavMap;
use crate::plugin::map::editor::EditorLayer;

/// Put on a map: how far the loader draws its floor from where Tiled does.
#[derive(Component, Clone, Copy, Debug)]
pub(super) struct FloorOffset(pub Vec2);

/// How much of a map's [`FloorOffset`] has been taken off its `Transform`.
#[derive(Component, Clone, Copy, Debug, Default)]
pub(super) struct Correction(Vec2);

/// Put on a tile object that the loader draws from the wrong point: the anchor that its sprite needs.
#[derive(Component, Clone, Copy, Debug)]
pub(super) struct EditorAnchor(pub Vec2);

/// Put on such an object once its sprite has that anchor.
#[derive(Component)]
pub(super) struct Anchored;

type NavMaps<'w, 's> = Query<'w, 's, (), With<NavMap>>;

fn is_under_nav_map(entity: Entity, parents: &Query<&ChildOf>, maps: &NavMaps) -> bool {
    parents.iter_ancestors(entity).any(|it| maps.contains(it))
}

/// The loader positions each map of a world by the top of its art. A map whose floor has tall art then lies too low, and off
/// its neighbours' grid.
pub(super) fn align_maps_of_worlds(
    mut maps: Query<(
        Entity,
        &ChildOf,
        &FloorOffset,
        Option<&Correction>,
        &mut Transform,
    )>,
    worlds: Query<(), With<TiledWorld>>,
    (parents, nav_maps): (Query<&ChildOf>, NavMaps),
    mut commands: Commands,
) {
    for (map, world, &FloorOffset(offset), correction, mut transform) in &mut maps {
        let left = offset - correction.copied().unwrap_or_default().0;
        if left != Vec2::ZERO
            && worlds.contains(world.parent())
            && is_under_nav_map(map, &parents, &nav_maps)
        {
            transform.translation -= left.extend(0.0);
            commands.entity(map).try_insert(Correction(offset));
        }
    }
}

/// The loader draws every tile object from its bottom left, whatever the tileset's `objectalignment` says.
pub(super) fn align_sprites(
    objects: Query<(Entity, &EditorAnchor), Without<Anchored>>,
    (parents, nav_maps): (Query<&ChildOf>, NavMaps),
    mut commands: Commands,
) {
    for (object, &EditorAnchor(anchor)) in &objects {
        if is_under_nav_map(object, &parents, &nav_maps) {
            let align = move |object: EntityWorldMut| set_anchor(object, anchor);
            (commands.entity(object).try_insert(Anchored)).queue_silenced(align);
        }
    }
}

/// A tile object that is an agent is drawn centred on its foot, since the foot is what moves between tile centres.
pub(super) fn centre_sprite(object: EntityWorldMut) {
    let layer = object.get::<ChildOf>().map(ChildOf::parent);
    let layer = layer.and_then(|layer| object.world().get::<EditorLayer>(layer));
    if let (Some(&TiledObject::Tile { height, .. }), Some(layer)) = (object.get(), layer) {
        let foot = vec2(0.0, (layer.tiling.cell.y / height).min(1.0) / 2.0 - 0.5);
        set_anchor(object, foot);
    }
}

/// Leaves alone a sprite that the game has given an anchor of its own.
fn set_anchor(mut object: EntityWorldMut, new: Vec2) {
    let own = object.get::<EditorAnchor>().map(|anchor| anchor.0);
    let sprites = object.get::<TiledObjectVisuals>().into_iter();
    let sprites = Vec::from_iter(sprites.flat_map(RelationshipTarget::iter));
    object.world_scope(|world| {
        for sprite in sprites {
            if let Some(mut anchor) = world.get_mut::<Anchor>(sprite)
                && (*anchor == Anchor::BOTTOM_LEFT || Some(anchor.0) == own)
            {
                anchor.0 = new;
            }
        }
    });
}
