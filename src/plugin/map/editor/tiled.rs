//! Maps from Tiled, as `bevy_ecs_tiled` spawns them.

mod file;
mod properties;
mod shapes;

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;

use bevy::ecs::entity::EntityHashMap;
use bevy::ecs::entity_disabling::Disabled;
use bevy::ecs::system::SystemParam;
use bevy::prelude::*;
use bevy::sprite::Anchor;
use bevy_ecs_tiled::prelude::*;

use super::{EditorLayer, EditorObject, LayerInfo};
use file::MapFile;

/// What the loader has spawned.
#[derive(SystemParam)]
pub(super) struct Spawned<'w, 's> {
    children: Query<'w, 's, &'static Children, Allow<Disabled>>,
    layers: Query<'w, 's, (Entity, &'static TiledLayerId, &'static TiledName), Allow<Disabled>>,
    tilemaps:
        Query<'w, 's, (Entity, &'static TiledTilesetId), (With<TiledTilemap>, Allow<Disabled>)>,
    objects: Query<'w, 's, (Entity, &'static TiledObjectId), Allow<Disabled>>,
}

impl Spawned<'_, '_> {
    fn children(&self, entity: Entity) -> impl Iterator<Item = Entity> {
        self.children.get(entity).into_iter().flatten().copied()
    }

    /// Adds the layers under an entity that have this name and no ID, in the order of the file.
    fn namesakes(&self, parent: Entity, name: &str, found: &mut Vec<Entity>) {
        for (entity, id, own) in self
            .children(parent)
            .filter_map(|it| self.layers.get(it).ok())
        {
            found.extend((id.0 == 0 && own.0 == name).then_some(entity));
            self.namesakes(entity, name, found);
        }
    }

    /// A layer's level in its file. Before Tiled 1.2 layers had no IDs, and the loader gives them 0.
    fn level_of(&self, layer: Entity, map: Entity, file: &MapFile) -> Option<usize> {
        let (_, id, name) = self.layers.get(layer).ok()?;
        let mut layers = file.layers().enumerate().filter(|(_, it)| it.id() == id.0);
        if id.0 != 0 {
            return Some(layers.next()?.0);
        }
        let mut namesakes = Vec::new();
        self.namesakes(map, &name.0, &mut namesakes);
        let nth = namesakes.iter().position(|&it| it == layer).unwrap_or(0);
        Some(layers.filter(|(_, it)| it.name == name.0).nth(nth)?.0)
    }
}

pub(super) fn read_layers(
    unread: Query<(Entity, &TiledMapReference), (With<TiledLayer>, Without<EditorLayer>)>,
    maps: Query<(&TiledMap, &TilemapAnchor)>,
    assets: Option<Res<Assets<TiledMapAsset>>>,
    spawned: Spawned,
    mut commands: Commands,
) {
    let mut files = EntityHashMap::default();
    for (layer, &TiledMapReference(map)) in &unread {
        let file = files.entry(map).or_insert_with(|| {
            let (TiledMap(handle), &anchor) = maps.get(map).ok()?;
            let asset = assets.as_ref()?.get(handle)?;
            Some(MapFile::new(asset, handle.id().to_string(), anchor))
        });
        let Some(file) = file else {
            continue;
        };
        let unit = Some(map);
        let in_map = |info| EditorLayer(Arc::new(LayerInfo { unit, ..info }));
        let Some(level) = spawned.level_of(layer, map, file) else {
            // It is not from the file, and is not looked at again.
            let info = in_map(file.blank_layer());
            commands.entity(layer).try_insert(info);
            continue;
        };
        let children = || spawned.children(layer);
        let tilemaps = Vec::from_iter(children().filter_map(|it| spawned.tilemaps.get(it).ok()));
        let tilesets = Vec::from_iter(tilemaps.iter().map(|(_, id)| id.0 as usize));
        let entities = std::iter::once(layer).chain(tilemaps.iter().map(|&(entity, _)| entity));
        for (entity, info) in entities.zip(file.read_layer(level, &tilesets)) {
            (commands.entity(entity)).try_insert(in_map(info));
        }

        // Objects of the oldest files have no IDs either.
        let mut objects = BTreeMap::<u32, VecDeque<EditorObject>>::new();
        for (id, object) in file.read_objects(level, layer) {
            objects.entry(id).or_default().push_back(object);
        }
        for (entity, id) in children().filter_map(|it| spawned.objects.get(it).ok()) {
            if let Some(object) = objects.get_mut(&id.0).and_then(VecDeque::pop_front) {
                (commands.entity(entity)).try_insert(EditorObject {
                    centre_sprite: Some(centre_sprite),
                    ..object
                });
            }
        }
    }
}

/// The loader keeps its layers by ID. Of those that have none, it despawns only one on a reload.
pub(super) fn despawn_stale_layers(
    created: On<TiledEvent<MapCreated>>,
    layers: Query<(Entity, &TiledLayerId, &TiledMapReference), With<EditorLayer>>,
    mut commands: Commands,
) {
    for (layer, id, map) in &layers {
        if id.0 == 0 && map.0 == created.origin {
            commands.entity(layer).try_despawn();
        }
    }
}

/// The loader draws a tile object from its corner. One that is an agent is drawn round its foot
/// instead, since that is what walks on the centres of tiles.
fn centre_sprite(mut object: EntityWorldMut) {
    let layer = object.get::<ChildOf>().map(ChildOf::parent);
    let layer = layer.and_then(|layer| object.world().get::<EditorLayer>(layer));
    let (Some(&TiledObject::Tile { height, .. }), Some(layer)) = (object.get(), layer) else {
        return;
    };
    let foot = vec2(0.0, (layer.tiling.cell.y / height).min(1.0) / 2.0 - 0.5);
    let sprites = object.get::<TiledObjectVisuals>().into_iter();
    let sprites = Vec::from_iter(sprites.flat_map(RelationshipTarget::iter));
    object.world_scope(|world| {
        for sprite in sprites {
            let anchor = world.get_mut::<Anchor>(sprite);
            if let Some(mut anchor) = anchor.filter(|anchor| **anchor == Anchor::BOTTOM_LEFT) {
                anchor.0 = foot;
            }
        }
    });
}
