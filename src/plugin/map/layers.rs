//! Finding the tilemaps that make up each map, and where they are.

use bevy::ecs::entity::EntityHashMap;
use bevy::ecs::query::QueryData;
use bevy::prelude::*;
use bevy_ecs_tilemap::prelude::*;
use smallvec::SmallVec;

use super::editor::{EditorLayer, Origin};
use super::geometry::{Geometry, Placements, layout_of};
use super::rules::{LayerRules, Verdict};
use super::{NavGraph, NavMap};
use crate::grid::{Node, Pos, Shape};
use crate::plugin::NavError;

/// All that decides what a map's graph is, but for its tiles. When it changes, the graph is built anew.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Blueprint {
    pub rules: NavMap,
    pub map_type: TilemapType,
    pub shape: Shape,
    /// Sorted by entity.
    pub layers: Vec<Source>,
}

impl Blueprint {
    /// Whether a place with no tile is plain ground.
    pub fn is_floored(&self, node: Node) -> bool {
        self.rules.open_where_empty
            || self
                .layers
                .iter()
                .any(|layer| layer.floors(self.shape.pos(node)))
    }
}

/// A tilemap whose tiles count.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Source {
    pub entity: Entity,
    pub rules: LayerRules,
    /// The places of the map that it covers, with `max` left out.
    pub area: URect,
    pub editor: Option<EditorLayer>,
}

impl Source {
    /// Where one of its tiles is on the map.
    pub fn place(&self, tile: TilePos) -> Option<Pos> {
        let (tile, min) = (UVec2::from(tile), self.area.min);
        tile.cmplt(self.area.size())
            .all()
            .then(|| Pos::new(min.x + tile.x, min.y + tile.y))
    }

    /// Whether it makes plain ground of a place where no tile says otherwise.
    fn floors(&self, pos: Pos) -> bool {
        let place = uvec2(pos.x, pos.y);
        self.editor.as_ref().is_some_and(|facts| facts.is_floored)
            && place.cmpge(self.area.min).all()
            && place.cmplt(self.area.max).all()
    }

    /// What one of its tiles says, for a profile.
    pub fn verdict(&self, profile: usize, tile: TilePos, texture: u32) -> Verdict {
        let Some(facts) = &self.editor else {
            return self
                .rules
                .verdict(profile, texture)
                .unwrap_or(Verdict::Ground);
        };
        facts
            .number(tile, self.area.width(), texture)
            .map_or(Verdict::Absent, |number| {
                let stated = facts.stated.get(&number).copied().or(facts.default);
                self.rules
                    .verdict(profile, number)
                    .or(stated)
                    .unwrap_or(Verdict::Ground)
            })
    }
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
    editor: Option<&'static EditorLayer>,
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

    /// Its lowest corner on the map, and the map's size.
    fn part(&self) -> (UVec2, UVec2) {
        let part = self.tilemap.editor.and_then(|facts| facts.part);
        part.unwrap_or((UVec2::ZERO, (*self.tilemap.size).into()))
    }

    fn origin(&self) -> Option<&Origin> {
        self.tilemap.editor.map(|facts| &facts.origin)
    }

    fn lines_up_with(&self, other: &Self) -> bool {
        let (a, b) = (&self.tilemap, &other.tilemap);
        (self.part().1, a.map_type, a.grid_size) == (other.part().1, b.map_type, b.grid_size)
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
        let ((corner, size), grid) = (self.part(), Vec2::from(*grid));
        // Only square maps come in parts.
        let offset = offset.unwrap_or_default() - corner.as_vec2() * grid;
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
        let editor_names = tilemap.editor.iter().flat_map(|facts| &facts.names);
        let mut layer_names: SmallVec<_> = editor_names.map(String::as_str).collect();
        let map = placements.lineage(tilemap.entity).find(|&entity| {
            let name = names.get(entity).ok().filter(|_| tilemap.editor.is_none());
            layer_names.extend(name.map(Name::as_str));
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
    let depth = |layer: &Layer| layer.tilemap.editor.map_or(0, |facts| facts.depth);
    let ground_floor = layers
        .iter()
        .map(depth)
        .min_by_key(|&depth| (depth.unsigned_abs(), depth));
    layers.retain(|layer| Some(depth(layer)) == ground_floor);
    let mut counted = Vec::new();
    for layer in &layers {
        counted.extend(rules.for_layer(&layer.names)?.map(|rules| (layer, rules)));
    }
    // The map's own tilemap gives the geometry, or else the bulk of the lowest layer does.
    let rank = |layer: &Layer| {
        let facts = layer.tilemap.editor;
        let tiles = facts.map(|facts| facts.tiles);
        (
            layer.tilemap.entity != map,
            tiles == Some(0),
            facts.is_some_and(|facts| facts.is_adrift),
            bevy::math::FloatOrd(layer.z),
            std::cmp::Reverse(tiles),
        )
    };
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
    if let Some(fault) = candidates().find_map(|layer| layer.tilemap.editor?.fault.clone()) {
        return Err(fault);
    }
    if candidates().any(|layer| {
        layer
            .origin()
            .zip(base.origin())
            .is_some_and(|(a, b)| a.of != b.of)
    }) {
        return Err(Fault {
            error: NavError::LayersDiffer,
            message: "levels or maps that are not laid out side by side need a NavMap each".into(),
        });
    }
    if let Some(odd) = candidates().find(|layer| !layer.lines_up_with(base)) {
        let (base, odd) = (base.describe(), odd.describe());
        return Err(Fault {
            error: NavError::LayersDiffer,
            message: format!("the layers do not line up: {base}, but {odd}"),
        });
    }

    let (map_type, size) = (*base.tilemap.map_type, base.part().1);
    let shape =
        Shape::new(layout_of(map_type, rules.diagonals), size.x, size.y)?.wrapped(rules.wrap)?;
    let top = layers.iter().map(|layer| layer.z).fold(base.z, f32::max);
    let geometry = base.geometry(top);
    let sources = counted.into_iter().map(|(layer, rules)| Source {
        entity: layer.tilemap.entity,
        rules,
        area: URect::from_corners(
            layer.part().0,
            layer.part().0 + UVec2::from(*layer.tilemap.size),
        ),
        editor: layer.tilemap.editor.cloned(),
    });
    let blueprint = Blueprint {
        rules: rules.clone(),
        map_type,
        shape,
        layers: sources.collect(),
    };
    Ok((blueprint, geometry))
}
