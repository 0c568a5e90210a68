//! Maps from Tiled, as `bevy_ecs_tiled` spawns them.

use std::collections::BTreeMap;
use std::sync::Arc;

use bevy::prelude::*;
use bevy_ecs_tiled::prelude::tiled::{self, PropertyValue};
use bevy_ecs_tiled::prelude::*;

use super::{EditorLayer, LayerInfo, Origin};
use crate::grid::TileCost;
use crate::plugin::map::fault::Fault;
use crate::plugin::map::terrain::Terrain;
use crate::world::NavError;

pub(super) fn read_layers(
    tilemaps: Query<
        (
            Entity,
            &TiledMapReference,
            &TiledTilesetId,
            Option<&Children>,
        ),
        (With<TiledTilemap>, Without<EditorLayer>),
    >,
    maps: Query<&TiledMap>,
    assets: Option<Res<Assets<TiledMapAsset>>>,
    parents: Query<&ChildOf>,
    layers: Query<&TiledLayerId>,
    mut commands: Commands,
) {
    for (entity, map, tileset, children) in &tilemaps {
        let Some((handle, asset)) = maps
            .get(map.0)
            .ok()
            .and_then(|handle| Some((handle, assets.as_ref()?.get(&handle.0)?)))
        else {
            continue;
        };
        let Some(tileset) = asset.map.tilesets().get(tileset.0 as usize) else {
            continue;
        };
        let ids = parents
            .iter_ancestors(entity)
            .filter_map(|layer| layers.get(layer).ok());
        let lineage: Vec<_> = ids
            .filter_map(|id| find_layer(asset.map.layers(), id.0))
            .collect();
        let mut info = LayerInfo {
            names: (lineage.iter().map(|layer| layer.name.clone()))
                .chain([tileset.name.clone()])
                .collect(),
            numbers: numbers(tileset),
            tiles: children.map_or(0, |children| children.len()),
            is_offset: (lineage.iter())
                .any(|layer| [layer.parallax_x, layer.parallax_y] != [1.0; 2]),
            origin: Origin {
                of: handle.0.id().to_string(),
                at: origin(asset),
            },
            ..default()
        };
        info.fault = read_properties(&mut info, &lineage, tileset).err();
        commands
            .entity(entity)
            .try_insert(EditorLayer(Arc::new(info)));
    }
}

/// The loader gives the images of a collection their texture indices in this order.
fn numbers(tileset: &tiled::Tileset) -> BTreeMap<u32, u32> {
    let loose = tileset.tiles().filter(|(_, tile)| tile.image.is_some());
    (0..).zip(loose.map(|(id, _)| id)).collect()
}

fn find_layer<'a>(
    layers: impl Iterator<Item = tiled::Layer<'a>>,
    id: u32,
) -> Option<tiled::Layer<'a>> {
    let mut left: Vec<_> = layers.collect();
    while let Some(layer) = left.pop() {
        if layer.id() == id {
            return Some(layer);
        }
        left.extend(
            layer
                .as_group_layer()
                .iter()
                .flat_map(tiled::GroupLayer::layers),
        );
    }
    None
}

/// The loader starts an infinite map at the first chunk of its outermost layers, and counts rows
/// from the bottom.
fn origin(asset: &TiledMapAsset) -> IVec2 {
    let chunks = asset
        .map
        .layers()
        .filter_map(|layer| match layer.as_tile_layer()? {
            tiled::TileLayer::Infinite(layer) => layer
                .chunks()
                .map(|(at, _)| IVec2::from(at))
                .reduce(IVec2::min),
            tiled::TileLayer::Finite(_) => None,
        });
    let chunk = uvec2(tiled::ChunkData::WIDTH, tiled::ChunkData::HEIGHT).as_ivec2();
    let top_left = chunks.reduce(IVec2::min).unwrap_or_default() * chunk;
    ivec2(top_left.x, -top_left.y - asset.tilemap_size.y.cast_signed())
}

/// `lineage` is the layer, and then the groups that it is in.
fn read_properties(
    info: &mut LayerInfo,
    lineage: &[tiled::Layer],
    tileset: &tiled::Tileset,
) -> Result<(), Fault> {
    let mut of_layer = Stated::default();
    for layer in lineage.iter().rev() {
        of_layer = read(&layer.properties, || format!("layer {:?}", layer.name))?.or(of_layer);
    }
    info.default = of_layer.terrain();
    let mut tiles: Vec<_> = tileset.tiles().collect();
    tiles.sort_by_key(|(id, _)| *id);
    for (id, tile) in tiles {
        let own = read(&tile.properties, || {
            format!("tile {id} of tileset {:?}", tileset.name)
        })?;
        let terrain = own.or(of_layer).terrain();
        info.stated.extend(terrain.map(|terrain| (id, terrain)));
    }
    Ok(())
}

/// The properties of a tile, a layer or a group.
#[derive(Clone, Copy, Default)]
struct Stated {
    walkable: Option<bool>,
    cost: Option<TileCost>,
}

impl Stated {
    fn or(self, outer: Self) -> Self {
        Self {
            walkable: self.walkable.or(outer.walkable),
            cost: self.cost.or(outer.cost),
        }
    }

    fn terrain(self) -> Option<Terrain> {
        match self.walkable {
            Some(false) => Some(Terrain::Blocked),
            Some(true) => Some(self.cost.map_or(Terrain::Ground, Terrain::Cost)),
            None => self.cost.map(Terrain::Cost),
        }
    }
}

fn read(properties: &tiled::Properties, owner: impl Fn() -> String) -> Result<Stated, Fault> {
    let named = |name| {
        properties
            .iter()
            .filter(|(key, _)| key.eq_ignore_ascii_case(name))
            .min_by_key(|(key, _)| *key)
    };
    let fault = |key: &str, cause: String| Fault {
        error: NavError::BadProperty,
        message: format!("the property {key:?} of {} {cause}", owner()),
    };
    let cost = named("cost").map(|(key, value)| {
        let cost = match *value {
            PropertyValue::FloatValue(cost) => cost,
            PropertyValue::IntValue(cost) => cost as f32,
            ref other => {
                return Err(fault(
                    key,
                    format!("must be an int or a float, not {other:?}"),
                ));
            }
        };
        TileCost::new(cost).map_err(|error| fault(key, format!("is out of range: {error}")))
    });
    let walkable = match named("walkable") {
        Some((_, PropertyValue::BoolValue(walkable))) => Some(*walkable),
        Some((key, other)) => return Err(fault(key, format!("must be a bool, not {other:?}"))),
        None => None,
    };
    let cost = match walkable {
        // A wall often has a cost of 0 or -1.
        Some(false) => cost.and_then(Result::ok),
        _ => cost.transpose()?,
    };
    Ok(Stated { walkable, cost })
}
