//! Following maps and their tiles as they come, go, move and change.

use std::num::NonZero;

use bevy::ecs::entity::{EntityGeneration, EntityHashMap, EntityHashSet};
use bevy::ecs::entity_disabling::Disabled;
use bevy::ecs::system::SystemParam;
use bevy::prelude::*;
use bevy_ecs_tilemap::prelude::*;
use rustc_hash::FxHashMap;

use super::editor::EditorObject;
use super::layers::Surveyor;
use super::tile_cache::{TileCache, TileCaches, TileEntity, TileEntityItem};
use super::{MapEditor, NavBlocked, NavCost, NavExits, NavGraph, NavMap, NavWalls};
use crate::grid::Node;
use crate::plugin::changed::{Watched, scan};
use crate::plugin::navigation::{Navigation, entity_of, id_of, pos_of};
use crate::world::{Map, NavError};

#[derive(Resource, Default)]
pub(super) struct TileIndex {
    /// Where each tile was last seen, by its entity's index.
    places: Vec<Option<TilePlace>>,
    /// Tiles and objects to look at again. Observers note removals here, since `RemovedComponents` would
    /// forget them between the runs of a fixed schedule.
    changed: Vec<Entity>,
}

#[derive(Clone, Copy)]
struct TilePlace {
    generation: EntityGeneration,
    /// The index of the map's entity.
    map: u32,
    /// No tile is on node 0, and this keeps an `Option` of it to 12 bytes.
    node: NonZero<Node>,
}

type TileComponents = (
    TilePos,
    TilemapId,
    TileTextureIndex,
    NavBlocked,
    NavCost,
    NavWalls,
    NavExits,
    TileFlip,
    EditorObject,
    Disabled,
);

pub(super) fn note_removal(removed: On<Remove, TileComponents>, mut index: ResMut<TileIndex>) {
    index.changed.push(removed.entity);
}

pub(super) fn note_disabling(added: On<Add, Disabled>, mut index: ResMut<TileIndex>) {
    index.changed.push(added.entity);
}

/// A map that has been disabled has missed edits, so it is built anew too.
pub(super) fn drop_graph(
    removed: On<Remove, (NavMap, Disabled)>,
    mut graphs: Query<&mut NavGraph, Allow<Disabled>>,
    mut caches: ResMut<TileCaches>,
    mut navigation: ResMut<Navigation>,
) {
    if let Ok(mut graph) = graphs.get_mut(removed.entity) {
        *graph = NavGraph::default();
        caches.0.remove(&removed.entity);
        navigation
            .runtime
            .world
            .retain_maps(|map| map != id_of(removed.entity));
    }
}

/// Tells the core where each map lies, and starts a map anew if what it is made of has changed.
pub(super) fn survey_maps(
    surveyor: Surveyor,
    mut graphs: Query<&mut NavGraph>,
    mut caches: ResMut<TileCaches>,
    mut navigation: ResMut<Navigation>,
    time: Res<Time>,
) {
    navigation
        .runtime
        .world
        .log
        .set_time(time.elapsed_secs_f64());
    navigation
        .runtime
        .world
        .retain_maps(|map| surveyor.is_map(entity_of(map)));
    caches.0.retain(|&map, _| surveyor.is_map(map));
    for (map, survey) in surveyor.survey() {
        let Ok(mut graph) = graphs.get_mut(map) else {
            continue;
        };
        match survey {
            Ok((blueprint, geometry))
                if caches
                    .0
                    .get(&map)
                    .is_some_and(|cache| cache.blueprint == blueprint) =>
            {
                navigation.runtime.world.place(id_of(map), geometry);
            }
            Ok((blueprint, geometry)) => {
                for warning in blueprint.warnings() {
                    navigation.warn(warning);
                }
                navigation
                    .runtime
                    .world
                    .define(id_of(map), Ok((blueprint.spec(), geometry)));
                caches.0.insert(map, TileCache::new(blueprint));
                *graph = NavGraph::new(None);
            }
            Err(fault) if graph.fault.as_ref() == Some(&fault) => {}
            Err(fault) => {
                if fault.error != NavError::MapNotReady {
                    warn!("map {map} cannot be navigated: {}", fault.message);
                }
                navigation
                    .runtime
                    .world
                    .define(id_of(map), Err(fault.error));
                caches.0.remove(&map);
                *graph = NavGraph::new(Some(fault));
            }
        }
    }
}

type Objects<'w, 's> = Query<
    'w,
    's,
    (
        Entity,
        &'static EditorObject,
        &'static Transform,
        &'static ChildOf,
    ),
>;

/// Finds the tiles and the objects whose components have been written to.
#[derive(SystemParam)]
pub(super) struct ChangedTiles<'w, 's> {
    positions: Watched<'w, 's, TilePos, TilemapId>,
    tilemaps: Watched<'w, 's, TilemapId, TilemapId>,
    textures: Watched<'w, 's, TileTextureIndex, TilemapId>,
    blocks: Watched<'w, 's, NavBlocked, TilemapId>,
    costs: Watched<'w, 's, NavCost, TilemapId>,
    walls: Watched<'w, 's, NavWalls, TilemapId>,
    exits: Watched<'w, 's, NavExits, TilemapId>,
    flips: Watched<'w, 's, TileFlip, TilemapId>,
    objects: Watched<'w, 's, EditorObject, EditorObject>,
    object_places: Watched<'w, 's, Transform, EditorObject>,
}

impl ChangedTiles<'_, '_> {
    fn add_to(&self, tiles: &mut Vec<Entity>, caches: &TileCaches) {
        scan(&self.positions, None, tiles);
        scan(&self.tilemaps, None, tiles);
        scan(&self.textures, None, tiles);
        scan(&self.blocks, None, tiles);
        scan(&self.costs, None, tiles);
        scan(&self.walls, None, tiles);
        scan(&self.exits, None, tiles);
        if caches.0.values().any(|cache| cache.stamps.has_shapes()) {
            scan(&self.flips, None, tiles);
        }
        scan(&self.objects, None, tiles);
        scan(&self.object_places, None, tiles);
    }
}

/// Copies the tiles that have changed into the core, and has that edit its graphs.
pub(super) fn sync_tiles(
    mut editor: MapEditor,
    mut caches: ResMut<TileCaches>,
    tiles: Query<TileEntity>,
    objects: Objects,
    changed: ChangedTiles,
    mut index: ResMut<TileIndex>,
) {
    changed.add_to(&mut index.changed, &caches);
    index.refile(&mut caches, &tiles, &objects);
    editor.edit(|navigation, graphs| {
        // In the query's order, which is the same on every run of a game.
        for (entity, mut graph) in graphs {
            let world = &mut navigation.runtime.world;
            let (Some(cache), Some(map)) =
                (caches.0.get_mut(&entity), world.map_mut(id_of(entity)))
            else {
                continue;
            };
            let is_whole = !map.is_built() && cache.has_ground();
            let has_wall = copy_tiles(cache, &tiles, map, graph.bypass_change_detection());
            if world.commit(id_of(entity), cache.has_ground()) {
                graph.set_changed();
            }
            if let Some(base) = &cache.blueprint.base
                && is_whole
                && !has_wall
                && !cache.blueprint.rules.only_rules
            {
                navigation.warn(format!(
                    "nothing blocks on map {entity}: name its walls in `NavMap::block`, or call \
                     `NavMap::only_rules` if it has none; {}",
                    base.known
                ));
            }
        }
    });
}

/// Returns whether there was a wall among them.
fn copy_tiles(
    cache: &mut TileCache,
    tiles: &Query<TileEntity>,
    map: &mut Map,
    graph: &mut NavGraph,
) -> bool {
    let (shape, mut dirty) = (cache.blueprint.shape, std::mem::take(&mut cache.dirty));
    if !cache.has_ground() {
        return false;
    }
    if map.is_built() {
        dirty.sort_unstable();
        dirty.dedup();
    } else {
        dirty = shape.nodes().collect();
    }
    let mut has_wall = false;
    for node in dirty {
        let reading = cache.read(node, tiles);
        has_wall |= reading.has_wall;
        map.set_tile(shape.pos(node), reading.tile);
        let Some(problem) = reading.problem else {
            graph.tile_problems.remove(&node);
            continue;
        };
        // One fault in a game's spawning code can spoil every tile.
        if graph.tile_problems.is_empty() {
            warn!("{problem} (NavGraph::problems lists any others)");
        }
        graph.tile_problems.insert(node, problem);
    }
    has_wall
}

impl TileIndex {
    /// Files each tile that has changed under its present map and node, and every tile of a new map.
    /// Objects are stamped on their maps likewise.
    fn refile(&mut self, caches: &mut TileCaches, tiles: &Query<TileEntity>, objects: &Objects) {
        let mut map_of_layer = EntityHashMap::default();
        let mut new_maps = EntityHashSet::default();
        for (&map, cache) in &mut caches.0 {
            map_of_layer.extend(
                cache
                    .blueprint
                    .layers
                    .iter()
                    .map(|layer| (layer.entity, map)),
            );
            if cache.is_new() {
                cache.start_gathering();
                new_maps.insert(map);
            }
        }
        let map_of = |tile: &TileEntityItem| map_of_layer.get(&tile.tilemap.0).copied();
        if !new_maps.is_empty() {
            let is_on_new_map =
                |tile: &TileEntityItem| map_of(tile).is_some_and(|map| new_maps.contains(&map));
            self.changed
                .extend(tiles.iter().filter(is_on_new_map).map(|tile| tile.entity));
            self.changed
                .extend(objects.iter().map(|(entity, ..)| entity));
        }
        // The list is a few runs that are each in order, which a stable sort only has to merge.
        self.changed.sort();
        self.changed.dedup();
        let last = self.changed.iter().map(|entity| entity.index_u32()).max();
        let needed = last.map_or(0, |last| last as usize + 1);
        self.places.resize(needed.max(self.places.len()), None);
        let maps = FxHashMap::from_iter(caches.0.keys().map(|&map| (map.index_u32(), map)));

        for cache in caches.0.values_mut().filter(|it| !it.stamps.is_empty()) {
            self.changed.retain(|&entity| {
                // A game that sorts its sprites by z writes every `Transform` on every frame.
                let is_unmoved =
                    objects
                        .get(entity)
                        .is_ok_and(|(_, object, transform, child_of)| {
                            (cache.stamps)
                                .has_at(entity, object.placement(transform, child_of.parent()))
                        });
                if !is_unmoved {
                    cache.unstamp(entity);
                }
                !is_unmoved
            });
        }
        for entity in std::mem::take(&mut self.changed) {
            // A tile that has been despawned may find that its index has gone to a new one, which has
            // then removed it.
            let place = &mut self.places[entity.index_u32() as usize];
            if let Some(old) =
                place.take_if(|old| old.generation == entity.generation() || tiles.contains(entity))
                && let Some(cache) = maps.get(&old.map).and_then(|map| caches.0.get_mut(map))
            {
                let tile = Entity::from_index_and_generation(entity.index(), old.generation);
                cache.remove(old.node.get(), tile);
            }
            if let Ok(tile) = tiles.get(entity)
                && let Some(map) = map_of(&tile)
                && let Some(cache) = caches.0.get_mut(&map)
            {
                if let Some(node) = cache.add(&tile) {
                    *place = NonZero::new(node).map(|node| TilePlace {
                        generation: entity.generation(),
                        map: map.index_u32(),
                        node,
                    });
                    continue;
                }
                let pos = pos_of(*tile.pos);
                warn_once!("the tile at {pos} is outside its tilemap's size, and is ignored");
            } else if let Ok((_, object, transform, child_of)) = objects.get(entity)
                && let Some(cache) =
                    (map_of_layer.get(&object.layer)).and_then(|it| caches.0.get_mut(it))
            {
                cache.add_object(
                    entity,
                    object,
                    object.placement(transform, child_of.parent()),
                );
            }
        }
    }
}
