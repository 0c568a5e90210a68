//! Maps from Tiled, as `bevy_ecs_tiled` spawns them.

mod file;
mod grids;
mod properties;
mod realign;
mod shapes;

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;

use bevy::ecs::entity_disabling::Disabled;
use bevy::ecs::schedule::ScheduleConfigs;
use bevy::ecs::system::{ScheduleSystem, SystemParam};
use bevy::prelude::*;
use bevy::sprite::Anchor;
use bevy_ecs_tiled::prelude::*;

use super::{EditorLayer, EditorObject};
use crate::plugin::navigation::id_of;
use crate::reading::editor::{GridRank, LayerInfo, likeliest_floor};
use crate::world::NavError;
use file::MapFile;
use grids::GridReadings;
use realign::{EditorAnchor, FloorOffset};

/// Returns the systems that belong in the plugin's own schedule.
pub(super) fn register(app: &mut App) -> ScheduleConfigs<ScheduleSystem> {
    app.init_resource::<GridReadings>()
        .add_observer(despawn_stale_layers)
        .add_systems(Last, grids::read_grids);
    let realign = (realign::align_maps_of_worlds, realign::align_sprites);
    (read_maps, realign).chain()
}

/// What the loader has spawned.
#[derive(SystemParam)]
struct Spawned<'w, 's> {
    children: Query<'w, 's, &'static Children, Allow<Disabled>>,
    layers: Query<'w, 's, (&'static TiledLayerId, &'static TiledName), Allow<Disabled>>,
    tilemaps: Query<'w, 's, &'static TiledTilesetId, (With<TiledTilemap>, Allow<Disabled>)>,
    transforms: Query<'w, 's, &'static Transform, Allow<Disabled>>,
    objects: Query<'w, 's, &'static TiledObjectId, Allow<Disabled>>,
}

impl Spawned<'_, '_> {
    fn children(&self, entity: Entity) -> impl Iterator<Item = Entity> {
        self.children.get(entity).into_iter().flatten().copied()
    }

    /// A layer's tilemaps, each with the index of its tileset.
    fn tilemaps(&self, layer: Entity) -> impl Iterator<Item = (Entity, usize)> {
        (self.children(layer)).filter_map(|it| Some((it, self.tilemaps.get(it).ok()?.0 as usize)))
    }

    /// Adds the layers under an entity that have this ID and this name, in the order of the file.
    fn find_layers(&self, parent: Entity, key: (u32, &str), found: &mut Vec<Entity>) {
        for child in self.children(parent) {
            if let Ok((id, name)) = self.layers.get(child) {
                found.extend(((id.0, &name.0[..]) == key).then_some(child));
                self.find_layers(child, key, found);
            }
        }
    }

    /// A layer's level in its file. The ID alone is not enough: before Tiled 1.2, layers had no IDs, and in a file that was
    /// merged from two versions, layers can share an ID.
    fn level_of(&self, layer: Entity, map: Entity, file: &MapFile) -> Option<usize> {
        let (id, name) = self.layers.get(layer).ok()?;
        let mut duplicates = Vec::new();
        self.find_layers(map, (id.0, &name.0), &mut duplicates);
        let nth = duplicates.iter().position(|&it| it == layer).unwrap_or(0);
        let layers = file.layers().enumerate();
        let mut in_file = layers.filter(|(_, it)| it.id() == id.0 && it.name == name.0);
        Some(in_file.nth(nth)?.0)
    }
}

/// Gives an [`EditorLayer`] to each layer and tilemap that has been spawned, and an [`EditorObject`] to each object.
fn read_maps(
    layers: Query<(Entity, &TiledMapReference, Option<&EditorLayer>), With<TiledLayer>>,
    maps: Query<(&TiledMap, &TilemapAnchor)>,
    (assets, readings): (If<Res<Assets<TiledMapAsset>>>, Res<GridReadings>),
    spawned: Spawned,
    mut commands: Commands,
) {
    let mut unread = BTreeMap::<Entity, Vec<Entity>>::new();
    for (layer, map, info) in &layers {
        if info.is_none_or(|info| info.file_fault.is_some()) {
            unread.entry(map.0).or_default().push(layer);
        }
    }
    for (map, layers) in unread {
        let Ok((TiledMap(handle), &anchor)) = maps.get(map) else {
            continue;
        };
        let Some(asset) = assets.get(handle) else {
            continue;
        };
        let infos = match readings.get(handle.id(), &asset.map) {
            Some(grids) => {
                let identity = (handle.path()).map_or(handle.id().to_string(), |it| it.to_string());
                let mut file = MapFile::new(asset, grids, identity, anchor);
                read_map(map, &layers, &mut file, &spawned, &mut commands)
            }
            None => mark_not_ready(&layers, &spawned),
        };
        for (entity, info) in infos {
            let unit = Some(id_of(map));
            (commands.entity(entity)).try_insert(EditorLayer(Arc::new(LayerInfo { unit, ..info })));
        }
    }
}

/// Keeps layers that cannot be read yet from being taken for plain tilemaps, which would have no walls.
fn mark_not_ready(layers: &[Entity], spawned: &Spawned) -> Vec<(Entity, LayerInfo)> {
    let tilemaps = layers
        .iter()
        .flat_map(|&it| spawned.tilemaps(it).map(|(tilemap, _)| tilemap));
    let not_ready = || LayerInfo {
        file_fault: Some(NavError::MapNotReady.into()),
        ..default()
    };
    let entities = layers.iter().copied().chain(tilemaps);
    entities.map(|entity| (entity, not_ready())).collect()
}

fn read_map(
    map: Entity,
    layers: &[Entity],
    file: &mut MapFile,
    spawned: &Spawned,
    commands: &mut Commands,
) -> Vec<(Entity, LayerInfo)> {
    let (mut infos, mut tilemaps) = (Vec::new(), Vec::new());
    for &layer in layers {
        let Some(level) = spawned.level_of(layer, map, file) else {
            // This layer is not from the file, and is not checked again.
            infos.push((layer, file.blank_layer()));
            continue;
        };
        let (own, mut tiles) = file.read_layer(level);
        infos.push((layer, own));
        for (tilemap, tileset) in spawned.tilemaps(layer) {
            let tiles = tiles.remove(&tileset).unwrap_or_default();
            tilemaps.push((tilemap, file.read_tilemap(level, tileset, &tiles)));
        }
        // The loader has spawned no tilemap for the tilesets that are left.
        for (tileset, tiles) in tiles {
            let (info, tiles) = file.read_undrawn_tiles(level, tileset, tiles);
            infos.push((commands.spawn((tiles, ChildOf(layer))).id(), info));
        }
        read_objects(layer, level, file, spawned, commands);
    }
    if let Some(offset) = compare_with_floor(&mut tilemaps, file, spawned) {
        commands.entity(map).try_insert(FloorOffset(offset));
    }
    infos.append(&mut tilemaps);
    infos
}

fn read_objects(
    layer: Entity,
    level: usize,
    file: &mut MapFile,
    spawned: &Spawned,
    commands: &mut Commands,
) {
    // Objects too can share an ID, or have none.
    let mut objects = BTreeMap::<u32, VecDeque<(EditorObject, Anchor)>>::new();
    for (id, object, anchor) in file.read_objects(level, layer) {
        objects.entry(id).or_default().push_back((object, anchor));
    }
    for entity in spawned.children(layer) {
        if let Ok(id) = spawned.objects.get(entity)
            && let Some((object, anchor)) = objects.get_mut(&id.0).and_then(VecDeque::pop_front)
        {
            let object = EditorObject {
                centre_sprite: Some(realign::centre_sprite),
                ..object
            };
            (commands.entity(entity).try_insert(object))
                .try_insert_if(EditorAnchor(anchor.0), || anchor != Anchor::BOTTOM_LEFT);
        }
    }
}

/// The loader positions each tilemap by the size of its own art. This adds a warning to each tilemap that is drawn out of line
/// with the floor, and returns how far the loader draws the floor from where Tiled draws it.
fn compare_with_floor(
    tilemaps: &mut [(Entity, LayerInfo)],
    file: &MapFile,
    spawned: &Spawned,
) -> Option<Vec2> {
    let in_tiled = file.blank_layer().tiling.first;
    let offset_of = |(tilemap, info): &(Entity, LayerInfo)| {
        let transform = spawned.transforms.get(*tilemap).copied();
        transform.unwrap_or_default().translation.xy() + info.tiling.first - in_tiled
    };
    let best = tilemaps.iter().map(|(_, info)| info.grid_rank).min();
    let best = best.filter(|&rank| rank < GridRank::NoTiles)?;
    let candidates = tilemaps.iter().filter(|(_, info)| info.grid_rank == best);
    let floor_offset =
        likeliest_floor(candidates.map(|it| (offset_of(it), Some(it.1.count), it.1.level as f32)))?;
    for tilemap in tilemaps {
        let (apart, info) = (offset_of(tilemap) - floor_offset, &mut tilemap.1);
        if info.count > 0 && apart.abs().cmpge(info.tiling.cell / 2.0).any() {
            info.warnings.push(format!(
                "the loader draws some tiles of layer {:?} {apart} pixels from where they count, \
                 since their art has another size than the floor's: try `TilemapAnchor::BottomLeft`",
                info.names[0]
            ));
        }
    }
    Some(floor_offset)
}

/// The loader stores its layers by ID. If several layers share an ID, it despawns only the last of them on a reload.
fn despawn_stale_layers(
    created: On<TiledEvent<MapCreated>>,
    layers: Query<(Entity, &TiledMapReference), (With<TiledLayerId>, With<EditorLayer>)>,
    mut commands: Commands,
) {
    for (layer, map) in &layers {
        if map.0 == created.origin {
            commands.entity(layer).try_despawn();
        }
    }
}
