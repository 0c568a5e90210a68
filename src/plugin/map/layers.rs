//! Finding the tilemaps that make up each map, and where they are.

use bevy::ecs::entity::EntityHashMap;
use bevy::ecs::entity_disabling::Disabled;
use bevy::ecs::query::QueryData;
use bevy::ecs::system::SystemParam;
use bevy::prelude::*;
use bevy_ecs_tilemap::prelude::*;
use smallvec::SmallVec;

use super::NavMap;
use super::editor::{EditorLayer, Origin};
use super::fault::Fault;
use super::layout::{layout_of, plane_to_tilemap};
use super::rules::LayerRules;
use super::terrain::Terrain;
use crate::grid::{Diagonals, Node, Pos, Shape};
use crate::plugin::placements::Placements;
use crate::world::{Geometry, MapSpec, NavError, ProfileSpec};

/// All that decides what a map's graph is, but for its tiles. When it changes, the graph is built anew.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Blueprint {
    pub rules: NavMap,
    pub map_type: TilemapType,
    pub shape: Shape,
    /// Sorted by entity.
    pub layers: Vec<LayerSource>,
}

impl Blueprint {
    /// What the core needs to know of it.
    pub fn spec(&self) -> MapSpec {
        let profiles = self
            .rules
            .profiles
            .iter()
            .map(|(name, profile)| ProfileSpec {
                name: name.clone(),
                footprint: profile.footprint,
                flying: profile.flying,
            });
        MapSpec {
            shape: self.shape,
            profiles: profiles.collect(),
            memory_cap: self.rules.memory_cap,
        }
    }

    /// Whether a place with no tile is plain ground.
    pub fn is_ground(&self, node: Node) -> bool {
        self.rules.open_where_empty
            || self
                .layers
                .iter()
                .any(|layer| layer.is_ground(self.shape.pos(node)))
    }
}

/// A tilemap whose tiles count.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct LayerSource {
    pub entity: Entity,
    pub rules: LayerRules,
    /// The places of the map that it covers, with `max` left out.
    pub area: URect,
    pub editor: Option<EditorLayer>,
}

impl LayerSource {
    /// Where one of its tiles is on the map.
    pub fn place(&self, tile: TilePos) -> Option<Pos> {
        let (tile, min) = (UVec2::from(tile), self.area.min);
        tile.cmplt(self.area.size())
            .all()
            .then(|| Pos::new(min.x + tile.x, min.y + tile.y))
    }

    /// Whether it makes plain ground of a place where no tile says otherwise.
    fn is_ground(&self, pos: Pos) -> bool {
        let place = uvec2(pos.x, pos.y);
        self.editor.as_ref().is_some_and(|info| info.is_ground)
            && place.cmpge(self.area.min).all()
            && place.cmplt(self.area.max).all()
    }

    /// What one of its tiles says, for a profile.
    pub fn terrain(&self, profile: usize, tile: TilePos, texture: u32) -> Terrain {
        let Some(info) = &self.editor else {
            return self
                .rules
                .terrain(profile, texture)
                .unwrap_or(Terrain::Ground);
        };
        info.number(tile, self.area.width(), texture)
            .map_or(Terrain::Absent, |number| {
                let stated = info.stated.get(&number).copied().or(info.default);
                self.rules
                    .terrain(profile, number)
                    .or(stated)
                    .unwrap_or(Terrain::Ground)
            })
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
        let part = self.tilemap.editor.and_then(|info| info.part);
        part.unwrap_or((UVec2::ZERO, (*self.tilemap.size).into()))
    }

    fn origin(&self) -> Option<&Origin> {
        self.tilemap.editor.map(|info| &info.origin)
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
        let (layout, to_local) = (
            layout_of(*map_type, Diagonals::Never),
            plane_to_tilemap(*map_type, grid, offset),
        );
        Geometry::new(layout, size, to_local, self.placement, top)
    }
}

#[derive(SystemParam)]
pub(super) struct Surveyor<'w, 's> {
    maps: Query<'w, 's, (Entity, &'static NavMap)>,
    tilemaps: Query<'w, 's, Tilemap>,
    names: Query<'w, 's, &'static Name, Allow<Disabled>>,
    placements: Placements<'w, 's>,
}

impl Surveyor<'_, '_> {
    pub fn is_map(&self, entity: Entity) -> bool {
        self.maps.contains(entity)
    }

    /// What each map is made of and where it lies, or why it can have no graph.
    pub fn survey(&self) -> impl Iterator<Item = (Entity, Result<(Blueprint, Geometry), Fault>)> {
        // Walking up from the few tilemaps spares walking down through all their tiles.
        let mut found = EntityHashMap::<Vec<Layer>>::default();
        for tilemap in &self.tilemaps {
            let editor_names = tilemap.editor.iter().flat_map(|info| &info.names);
            let mut names: SmallVec<_> = editor_names.map(String::as_str).collect();
            let map = self.placements.lineage(tilemap.entity).find(|&entity| {
                let name = self
                    .names
                    .get(entity)
                    .ok()
                    .filter(|_| tilemap.editor.is_none());
                names.extend(name.map(Name::as_str));
                self.is_map(entity)
            });
            if let Some(map) = map {
                let (placement, z) = self.placements.of(tilemap.entity);
                found.entry(map).or_default().push(Layer {
                    tilemap,
                    names,
                    placement,
                    z,
                });
            }
        }
        (self.maps.iter()).map(move |(map, rules)| {
            (
                map,
                survey(map, rules, found.remove(&map).unwrap_or_default()),
            )
        })
    }
}

fn survey(
    map: Entity,
    rules: &NavMap,
    mut layers: Vec<Layer>,
) -> Result<(Blueprint, Geometry), Fault> {
    layers.sort_by_key(|layer| layer.tilemap.entity);
    let depth = |layer: &Layer| layer.tilemap.editor.map_or(0, |info| info.depth);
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
        let info = layer.tilemap.editor;
        let tiles = info.map(|info| info.tiles);
        (
            layer.tilemap.entity != map,
            tiles == Some(0),
            info.is_some_and(|info| info.is_offset),
            bevy::math::FloatOrd(layer.z),
            std::cmp::Reverse(tiles),
        )
    };
    let candidates = || counted.iter().map(|&(layer, _)| layer);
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
    let sources = counted.into_iter().map(|(layer, rules)| LayerSource {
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
