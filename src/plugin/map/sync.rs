//! Following tiles as they come, go, move and change.

use bevy::ecs::entity::{EntityHashMap, EntityHashSet};
use bevy::ecs::entity_disabling::Disabled;
use bevy::prelude::*;
use bevy_ecs_tilemap::prelude::*;

use super::mirror::{Tile, TileItem};
use super::{NavBlocked, NavCost, NavExits, NavGraph, NavLink, NavMap, NavWalls, pos_of};
use crate::grid::Node;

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

pub(super) fn drop_graph(removed: On<Remove, NavMap>, mut graphs: Query<&mut NavGraph>) {
    if let Ok(mut graph) = graphs.get_mut(removed.entity) {
        *graph = NavGraph::default();
    }
}

type Altered = Or<(
    Changed<TilePos>,
    Changed<TilemapId>,
    Changed<TileTextureIndex>,
    Added<NavBlocked>,
    Changed<NavCost>,
    Changed<NavWalls>,
    Changed<NavExits>,
)>;

pub(super) fn sync_tiles(
    mut graphs: Query<(Entity, &mut NavGraph)>,
    tiles: Query<Tile>,
    links: Query<(Entity, &NavLink)>,
    altered: Query<Entity, (With<TilemapId>, Altered)>,
    mut index: ResMut<TileIndex>,
) {
    let TileIndex { places, changed } = &mut *index;
    let mut map_of_layer = EntityHashMap::default();
    let mut fresh = EntityHashSet::default();
    for (map, mut graph) in &mut graphs {
        if let Some(mirror) = graph.bypass_change_detection().mirror_mut() {
            let layers = mirror.blueprint.layers.iter();
            map_of_layer.extend(layers.map(|layer| (layer.0, map)));
            fresh.extend(mirror.start_gathering().then_some(map));
        }
    }
    let map_of = |tile: &TileItem| map_of_layer.get(&tile.tilemap.0).copied();

    altered.iter().for_each(|tile| changed.push(tile));
    if !fresh.is_empty() {
        let is_fresh = |tile: &TileItem| map_of(tile).is_some_and(|map| fresh.contains(&map));
        changed.extend(tiles.iter().filter(is_fresh).map(|tile| tile.entity));
        changed.sort_unstable();
        changed.dedup();
    }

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
            let pos = pos_of(*tile.pos);
            let Some(node) = mirror.blueprint.shape.node(pos) else {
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
