//! Following tiles as they come, go, move and change.

use bevy::ecs::change_detection::Tick;
use bevy::ecs::entity::{EntityHashMap, EntityHashSet};
use bevy::ecs::entity_disabling::Disabled;
use bevy::ecs::system::SystemParam;
use bevy::prelude::*;
use bevy_ecs_tilemap::prelude::*;

use super::mirror::{Tile, TileItem};
use super::{NavBlocked, NavCost, NavExits, NavGraph, NavLink, NavMap, NavWalls, pos_of};
use crate::grid::Node;
use crate::plugin::NavError;

#[derive(Resource, Default)]
pub(super) struct TileIndex {
    /// The map and the node at which each tile was last seen.
    places: EntityHashMap<(Entity, Node)>,
    /// Tiles to look at again. Observers note removals here, since `RemovedComponents` would
    /// forget them between the runs of a fixed schedule.
    changed: Vec<Entity>,
}

type TileComponents = (
    TilePos,
    TilemapId,
    TileTextureIndex,
    NavBlocked,
    NavCost,
    NavWalls,
    NavExits,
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
) {
    if let Ok(mut graph) = graphs.get_mut(removed.entity) {
        graph.reset(Err(NavError::MapNotReady.into()));
    }
}

type Watched<'w, 's, T> = Query<'w, 's, (Entity, Ref<'static, T>), With<TilemapId>>;

/// Finds the tiles whose components have been written to.
#[derive(SystemParam)]
pub(super) struct Altered<'w, 's> {
    positions: Watched<'w, 's, TilePos>,
    tilemaps: Watched<'w, 's, TilemapId>,
    textures: Watched<'w, 's, TileTextureIndex>,
    blocks: Watched<'w, 's, NavBlocked>,
    costs: Watched<'w, 's, NavCost>,
    walls: Watched<'w, 's, NavWalls>,
    exits: Watched<'w, 's, NavExits>,
}

impl Altered<'_, '_> {
    fn add_to(&self, tiles: &mut Vec<Entity>) {
        scan(&self.positions, tiles);
        scan(&self.tilemaps, tiles);
        scan(&self.textures, tiles);
        scan(&self.blocks, tiles);
        scan(&self.costs, tiles);
        scan(&self.walls, tiles);
        scan(&self.exits, tiles);
    }
}

/// As a `Changed` filter, but several times as fast, since it tests whole runs of ticks at once.
fn scan<T: Component>(query: &Watched<T>, changed: &mut Vec<Entity>) {
    const RUN: usize = 256;
    let Ok(tables) = query.contiguous_iter() else {
        // The game has a default filter on a sparse component.
        return changed.extend(
            query
                .iter()
                .filter(|tile| tile.1.is_changed())
                .map(|tile| tile.0),
        );
    };
    for (entities, column) in tables {
        let (last_run, now) = (column.last_run_tick(), column.this_run_tick());
        let age = |tick: &Tick| now.get().wrapping_sub(tick.get());
        let since = age(&last_run);
        for (entities, ticks) in entities
            .chunks(RUN)
            .zip(column.changed_ticks_slice().chunks(RUN))
        {
            if ticks
                .iter()
                .fold(false, |any, tick| any | (age(tick) < since))
            {
                let newer = entities
                    .iter()
                    .zip(ticks)
                    .filter(|(_, tick)| tick.is_newer_than(last_run, now));
                changed.extend(newer.map(|(&entity, _)| entity));
            }
        }
    }
}

pub(super) fn sync_tiles(
    mut graphs: Query<(Entity, &mut NavGraph)>,
    tiles: Query<Tile>,
    links: Query<(Entity, &NavLink)>,
    altered: Altered,
    mut index: ResMut<TileIndex>,
) {
    let TileIndex { places, changed } = &mut *index;
    let mut map_of_layer = EntityHashMap::default();
    let mut fresh = EntityHashSet::default();
    for (map, mut graph) in &mut graphs {
        if let Some(mirror) = graph.bypass_change_detection().mirror_mut() {
            let layers = mirror.blueprint.layers.iter();
            map_of_layer.extend(layers.map(|layer| (layer.entity, map)));
            fresh.extend(mirror.start_gathering().then_some(map));
        }
    }
    let map_of = |tile: &TileItem| map_of_layer.get(&tile.tilemap.0).copied();

    altered.add_to(changed);
    if !fresh.is_empty() {
        let is_fresh = |tile: &TileItem| map_of(tile).is_some_and(|map| fresh.contains(&map));
        changed.extend(tiles.iter().filter(is_fresh).map(|tile| tile.entity));
    }
    changed.sort_unstable();
    changed.dedup();

    for entity in std::mem::take(changed) {
        if let Some((map, node)) = places.remove(&entity)
            && let Ok((_, mut graph)) = graphs.get_mut(map)
            && let Some(mirror) = graph.bypass_change_detection().mirror_mut()
        {
            mirror.remove(node, entity);
        }
        if let Ok(tile) = tiles.get(entity)
            && let Some(Ok((map, mut graph))) = map_of(&tile).map(|map| graphs.get_mut(map))
            && let Some(mirror) = graph.bypass_change_detection().mirror_mut()
        {
            let (pos, blueprint) = (pos_of(*tile.pos), &mirror.blueprint);
            let layer = blueprint
                .layers
                .iter()
                .find(|layer| layer.entity == tile.tilemap.0);
            let Some(node) = layer.and_then(|layer| blueprint.shape.node(layer.place(*tile.pos)?))
            else {
                warn_once!("the tile at {pos} is outside its tilemap's size, and is ignored");
                continue;
            };
            mirror.add(node, entity);
            places.insert(entity, (map, node));
        }
    }

    for (map, mut graph) in &mut graphs {
        if graph
            .bypass_change_detection()
            .catch_up(map, &tiles, &links)
        {
            graph.set_changed();
        }
    }
}
