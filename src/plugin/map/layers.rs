//! Finding the tilemaps that make up each map, and where they are.

use bevy::ecs::entity::EntityHashMap;
use bevy::ecs::query::QueryData;
use bevy::prelude::*;
use bevy_ecs_tilemap::prelude::*;
use smallvec::SmallVec;

use super::geometry::{Geometry, Placements, layout_of};
use super::rules::LayerRules;
use super::{NavGraph, NavMap};
use crate::grid::Shape;
use crate::plugin::NavError;

/// All that decides what a map's graph is, but for its tiles. When it changes, the graph is built anew.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Blueprint {
    pub rules: NavMap,
    pub map_type: TilemapType,
    pub shape: Shape,
    /// Sorted by entity.
    pub layers: Vec<(Entity, LayerRules)>,
}

/// Why a map has no graph, in short and in full.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Fault {
    pub error: NavError,
    pub message: String,
}

impl<E: Into<NavError> + ToString> From<E> for Fault {
    fn from(error: E) -> Self {
        Self {
            message: error.to_string(),
            error: error.into(),
        }
    }
}

#[derive(QueryData)]
pub(super) struct Tilemap {
    entity: Entity,
    size: &'static TilemapSize,
    map_type: &'static TilemapType,
    grid_size: &'static TilemapGridSize,
    tile_size: Option<&'static TilemapTileSize>,
    anchor: Option<&'static TilemapAnchor>,
}

struct Layer<'a> {
    tilemap: TilemapItem<'a, 'a>,
    /// Its own name and those of its ancestors, up to the map.
    names: SmallVec<[&'a str; 4]>,
    placement: bevy::math::Affine2,
    z: f32,
}

impl Layer<'_> {
    fn describe(&self) -> String {
        let TilemapItem {
            entity,
            size,
            map_type,
            grid_size: grid,
            ..
        } = self.tilemap;
        let name = self.names.first().map(|name| format!("{name:?}"));
        let name = name.unwrap_or_else(|| entity.to_string());
        let (tiles, grid) = (UVec2::from(*size), Vec2::from(*grid));
        format!("{name} is {map_type:?}, with size {tiles} and grid size {grid}")
    }

    fn lines_up_with(&self, other: &Self) -> bool {
        let (a, b) = (&self.tilemap, &other.tilemap);
        (a.size, a.map_type, a.grid_size) == (b.size, b.map_type, b.grid_size)
    }

    /// The size is not zero, which the anchor could not take.
    fn geometry(&self, top: f32) -> Geometry {
        let TilemapItem {
            size,
            map_type,
            grid_size: grid,
            tile_size,
            anchor,
            ..
        } = self.tilemap;
        let tile_size = tile_size.map_or(TilemapTileSize::new(grid.x, grid.y), |size| *size);
        let offset = anchor.map(|anchor| anchor.as_offset(size, grid, &tile_size, map_type));
        let (size, grid, offset) = ((*size).into(), (*grid).into(), offset.unwrap_or_default());
        Geometry::new(*map_type, size, grid, offset, self.placement, top)
    }
}

pub(super) fn survey_layers(
    mut maps: Query<(Entity, &NavMap, &mut NavGraph)>,
    tilemaps: Query<Tilemap>,
    names: Query<&Name>,
    placements: Placements,
) {
    // Walking up from the few tilemaps spares walking down through all their tiles.
    let mut found = EntityHashMap::<Vec<Layer>>::default();
    for tilemap in &tilemaps {
        let mut layer_names = SmallVec::new();
        let map = placements.lineage(tilemap.entity).find(|&entity| {
            layer_names.extend(names.get(entity).map(Name::as_str));
            maps.contains(entity)
        });
        if let Some(map) = map {
            let (placement, z) = placements.of(tilemap.entity);
            found.entry(map).or_default().push(Layer {
                tilemap,
                names: layer_names,
                placement,
                z,
            });
        }
    }
    for (map, rules, mut graph) in &mut maps {
        let survey = survey(map, rules, found.remove(&map).unwrap_or_default());
        if graph.bypass_change_detection().adopt(map, survey) {
            graph.set_changed();
        }
    }
}

fn survey(
    map: Entity,
    rules: &NavMap,
    mut layers: Vec<Layer>,
) -> Result<(Blueprint, Geometry), Fault> {
    layers.sort_by_key(|layer| layer.tilemap.entity);
    let mut counted = Vec::new();
    for layer in &layers {
        counted.extend(rules.for_layer(&layer.names)?.map(|rules| (layer, rules)));
    }
    // The map's own tilemap gives the geometry, or else the lowest layer does.
    let rank = |layer: &Layer| (layer.tilemap.entity != map, bevy::math::FloatOrd(layer.z));
    let candidates = || counted.iter().map(|counted| counted.0);
    let base = candidates().min_by_key(|layer| rank(layer));
    let base = base.ok_or(NavError::MapNotReady)?;

    let names = || layers.iter().flat_map(|layer| layer.names.iter().copied());
    if let Some(name) = (rules.layer_names()).find(|&name| names().all(|known| known != name)) {
        let known: std::collections::BTreeSet<&str> = names().collect();
        return Err(Fault {
            error: NavError::NoSuchLayer,
            message: format!("no layer is named {name:?}; the names are {known:?}"),
        });
    }
    if let Some(odd) = candidates().find(|layer| !layer.lines_up_with(base)) {
        let (base, odd) = (base.describe(), odd.describe());
        return Err(Fault {
            error: NavError::LayersDiffer,
            message: format!("the layers do not line up: {base}, but {odd}"),
        });
    }

    let (map_type, size) = (*base.tilemap.map_type, base.tilemap.size);
    let shape =
        Shape::new(layout_of(map_type, rules.diagonals), size.x, size.y)?.wrapped(rules.wrap)?;
    let top = layers.iter().map(|layer| layer.z).fold(base.z, f32::max);
    let counted = counted.into_iter();
    let blueprint = Blueprint {
        rules: rules.clone(),
        map_type,
        shape,
        layers: (counted.map(|(layer, rules)| (layer.tilemap.entity, rules))).collect(),
    };
    Ok((blueprint, base.geometry(top)))
}
