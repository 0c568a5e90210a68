//! Reading the layers of one Tiled map.

use std::collections::BTreeMap;
use std::sync::Arc;

use bevy::prelude::*;
use bevy::sprite::Anchor;
use bevy_ecs_tiled::prelude::tiled::{self, ChunkData, Layer, Tileset};
use bevy_ecs_tiled::prelude::*;
use rustc_hash::FxHashSet;

use super::grids::Grids;
use super::properties::{self, Owner};
use super::shapes::{self, Projection};
use crate::plugin::map::editor::{EditorObject, UndrawnTiles};
use crate::plugin::map::layout::anchored_tiling;
use crate::reading::editor::{Conventions, GridRank, LayerInfo, Mark, Names, Origin, Stated};
use crate::reading::{Fault, Tiling};
use crate::world::NavError;

/// The `tiled` crate does not know the flag for a hex tile that is rotated by 120 degrees, and treats it as part of the tile's
/// number. This is half the flag's value, and no tileset has that many tiles.
const LEAST_TURNED_HEX: u32 = 1 << 27;

/// The tiles of one tileset on one layer: each one's place, ID and flip.
type LaidTiles = Vec<(TilePos, u32, TileFlip)>;

pub(super) struct MapFile<'a> {
    asset: &'a TiledMapAsset,
    grids: &'a Grids,
    anchor: TilemapAnchor,
    origin: Origin,
    /// In the order in which they are drawn: each layer, and then the groups that it is in.
    lineages: Vec<Vec<Layer<'a>>>,
    /// By tileset and texture index.
    tiles: Vec<Arc<BTreeMap<u32, Mark>>>,
    /// By level: the ID of each object, and what is said of it.
    objects: Vec<Vec<(u32, Mark)>>,
    /// By level and by tileset: the names and properties that the contents of each inherit.
    of_layers: Vec<Mark>,
    of_tilesets: Vec<Mark>,
    known: Arc<Names>,
}

impl<'a> MapFile<'a> {
    /// `identity` distinguishes this file from other files.
    pub fn new(
        asset: &'a TiledMapAsset,
        grids: &'a Grids,
        identity: String,
        anchor: TilemapAnchor,
    ) -> Self {
        let (map, mut names, mut lineages) = (&asset.map, Names::default(), Vec::new());
        add_lineages(map.layers().collect(), &[], &mut lineages);
        let (mut tiles, mut of_tilesets) = (Vec::new(), Vec::new());
        for tileset in map.tilesets() {
            of_tilesets.push(properties::of_tileset(tileset, &mut names));
            tiles.push(Arc::new(read_tiles(map, tileset, grids, &mut names)));
        }
        let (mut objects, mut of_layers) = (Vec::new(), Vec::new());
        for layer in lineages.iter().map(|lineage| &lineage[0]) {
            names.layers.insert(layer.name.clone());
            let owner = Owner::Layer(&layer.name);
            let mark = properties::read(&layer.user_type, &layer.properties, owner, &mut names);
            of_layers.push(mark);
            let of_objects =
                objects_of(layer).map(|it| (it.id(), properties::of_object(&it, &mut names)));
            objects.push(of_objects.collect());
        }
        Self {
            asset,
            grids,
            anchor,
            origin: Origin {
                of: identity,
                at: origin(asset),
            },
            lineages,
            tiles,
            objects,
            of_layers,
            of_tilesets,
            known: Arc::new(names),
        }
    }

    pub fn layers(&self) -> impl Iterator<Item = &Layer<'a>> {
        self.lineages.iter().map(|lineage| &lineage[0])
    }

    /// The grid for this tileset's art, in the space of its tilemap. The tilemap centres art on its cell, while Tiled aligns
    /// the lowest corners of the art and the cell.
    fn tiling(&self, tileset: Option<&Tileset>) -> Tiling {
        let map = &self.asset.map;
        let (size, map_type) = (self.asset.tilemap_size, tilemap_type_from_map(map));
        let cell = Vec2::from(grid_size_from_map(map));
        let art = tileset.map_or(cell, |it| uvec2(it.tile_width, it.tile_height).as_vec2());
        let mut tiling = anchored_tiling(map_type, size, cell, art, self.anchor);
        if let Some(tileset) = tileset {
            tiling.first -=
                shapes::corner(map, tileset) + shapes::drawn_size(map, tileset, art) / 2.0;
        }
        tiling
    }

    /// A layer with nothing on it.
    pub fn blank_layer(&self) -> LayerInfo {
        LayerInfo {
            known: self.known.clone(),
            tiling: self.tiling(None),
            canvas: shapes::canvas(self.asset, self.origin.at),
            origin: self.origin.clone(),
            ..default()
        }
    }

    /// What a layer's contents inherit from the layer and its groups.
    fn inherited(&self, level: usize) -> LayerInfo {
        let lineage = &self.lineages[level];
        let levels = lineage.iter().filter_map(|layer| {
            (self.layers()).position(|known| std::ptr::eq::<tiled::LayerData>(&**known, &**layer))
        });
        let marks = Vec::from_iter(levels.map(|level| &self.of_layers[level]));
        let has_parallax = (lineage.iter()).any(|it| [it.parallax_x, it.parallax_y] != [1.0; 2]);
        let mut info = LayerInfo {
            names: lineage.iter().map(|layer| layer.name.clone()).collect(),
            aliases: marks.iter().flat_map(|mark| mark.names.clone()).collect(),
            level: level as u32,
            stated: (marks.iter()).fold(Stated::default(), |inner, mark| inner.or(mark.stated)),
            fault: marks.iter().find_map(|mark| fault_of(mark)),
            grid_rank: if has_parallax {
                GridRank::Parallax
            } else {
                GridRank::NoTiles
            },
            is_offset: offset(lineage) != Vec2::ZERO,
            ..self.blank_layer()
        };
        info.canvas.first += offset(lineage);
        info
    }

    /// What is said of the layer's own entity, and its tiles by tileset.
    pub fn read_layer(&self, level: usize) -> (LayerInfo, BTreeMap<usize, LaidTiles>) {
        let layer = &self.lineages[level][0];
        let (mut laid, mut dropped) = (BTreeMap::<usize, LaidTiles>::new(), None);
        if let Some(tiles) = layer.as_tile_layer() {
            self.asset.for_each_tile(&tiles, |tile, data, pos, _| {
                if tile.get_tile().is_none() {
                    dropped = dropped.max(Some(tile.id()));
                    return;
                }
                let (x, y, d) = (data.flip_h, data.flip_v, data.flip_d);
                let of_tileset = laid.entry(tile.tileset_index()).or_default();
                of_tileset.push((pos, tile.id(), TileFlip { x, y, d }));
            });
        }
        let mut own = LayerInfo {
            fault: None,
            warnings: self.grids.warnings.clone(),
            ..self.inherited(level)
        };
        if layer.as_image_layer().is_some() || layer.as_group_layer().is_some() {
            own.names.clear();
        }
        if let Some(id) = dropped {
            let cause = match id {
                LEAST_TURNED_HEX.. => "the loader drops hex tiles that are turned by 120 degrees",
                _ => "their tileset has no tile of that ID",
            };
            own.warnings.push(format!(
                "some tiles of layer {:?} are not drawn and do not count, since {cause}",
                layer.name
            ));
        }
        (own, laid)
    }

    /// For the tiles of a tileset for which the loader has spawned no tilemap.
    pub fn read_undrawn_tiles(
        &self,
        level: usize,
        tileset: usize,
        mut laid: LaidTiles,
    ) -> (LayerInfo, UndrawnTiles) {
        let mut info = self.read_tilemap(level, tileset, &laid);
        info.tiling = self.tiling(None);
        info.grid_rank = info.grid_rank.max(GridRank::Other);
        info.warnings.push(format!(
            "the tiles of tileset {:?} count, but the loader does not draw them: it skips a \
             collection whose images differ in size",
            self.asset.map.tilesets()[tileset].name,
        ));
        let marks = info.tiles.iter();
        let textures = BTreeMap::from_iter(marks.map(|(&texture, mark)| (mark.number, texture)));
        for (_, id, _) in &mut laid {
            *id = textures.get(id).copied().unwrap_or(Mark::NO_NUMBER);
        }
        (info, UndrawnTiles(laid))
    }

    /// For a layer's tilemap of one tileset.
    pub fn read_tilemap(&self, level: usize, tileset: usize, laid: &LaidTiles) -> LayerInfo {
        let mut info = self.inherited(level);
        let Some(data) = self.asset.map.tilesets().get(tileset) else {
            return info;
        };
        info.aliases.extend(self.of_tilesets[tileset].names.clone());
        info.stated = info.stated.or(self.of_tilesets[tileset].stated);
        info.tiles = self.tiles[tileset].clone();
        info.tiling = self.tiling(Some(data));
        info.count = laid.len();

        let ids = FxHashSet::from_iter(laid.iter().map(|&(_, id, _)| id));
        let used = (self.tiles[tileset].values()).filter(|mark| ids.contains(&mark.number));
        let is_wall = |mark: &&Mark| {
            let stated = mark.stated.or(info.stated);
            stated.is_wall(Conventions::All) || (stated.blocks.is_none() && mark.has_collider)
        };
        info.has_floor = !info.is_collision() && used.clone().filter(is_wall).count() < ids.len();
        info.fault = info.fault.or(used
            .filter_map(fault_of)
            .min_by_key(|it| it.message.clone()));

        let is_hidden = self.lineages[level].iter().any(|layer| !layer.visible);
        info.grid_rank = match info.grid_rank {
            grid_rank if grid_rank == GridRank::Parallax || info.count == 0 => grid_rank,
            _ if info.is_offset => GridRank::Offset,
            _ if is_hidden || info.is_collision() => GridRank::Other,
            _ => GridRank::Floor,
        };
        info
    }

    /// The objects of a layer, each with its ID and the anchor that its sprite needs. `entity` is the layer's.
    pub fn read_objects(
        &mut self,
        level: usize,
        entity: Entity,
    ) -> Vec<(u32, EditorObject, Anchor)> {
        let (lineage, projection) = (&self.lineages[level], Projection::of(&self.asset.map));
        let marks = std::mem::take(&mut self.objects[level]);
        let objects = objects_of(&lineage[0])
            .zip(marks)
            .map(|(object, (id, mark))| {
                let (outlines, foot) = shapes::of_object(&self.asset.map, self.grids, &object);
                let anchor = shapes::sprite_anchor(&self.asset.map, &object);
                let object = EditorObject {
                    layer: entity,
                    mark: Mark {
                        outlines,
                        has_collider: shapes::has_collider(&object, self.grids),
                        ..mark
                    },
                    origin: projection.apply(object.x, object.y) + offset(lineage),
                    foot,
                    middle: foot,
                    rest: shapes::loaded_transform(self.asset, &object, self.anchor),
                    centre_sprite: None,
                };
                (id, object, anchor)
            });
        objects.collect()
    }
}

fn add_lineages<'a>(layers: Vec<Layer<'a>>, groups: &[Layer<'a>], all: &mut Vec<Vec<Layer<'a>>>) {
    for layer in layers {
        let lineage = [&[layer], groups].concat();
        all.push(lineage.clone());
        if let Some(group) = layer.as_group_layer() {
            add_lineages(group.layers().collect(), &lineage, all);
        }
    }
}

fn objects_of<'a>(layer: &Layer<'a>) -> impl Iterator<Item = tiled::Object<'a>> + use<'a> {
    (layer.as_object_layer().into_iter()).flat_map(|layer| layer.objects())
}

fn offset(lineage: &[Layer]) -> Vec2 {
    (lineage.iter().map(|it| vec2(it.offset_x, -it.offset_y))).sum()
}

fn fault_of(mark: &Mark) -> Option<Fault> {
    Some(Fault {
        error: NavError::BadProperty,
        message: mark.problem.clone()?,
    })
}

/// By texture index. The loader numbers the images of a collection in the order in which they come.
fn read_tiles(
    map: &tiled::Map,
    tileset: &Tileset,
    grids: &Grids,
    names: &mut Names,
) -> BTreeMap<u32, Mark> {
    let is_collection = tileset.image.is_none();
    let tiles = (tileset.tiles()).filter(|(_, tile)| !is_collection || tile.image.is_some());
    let marks = (0..).zip(tiles).map(|(nth, (id, tile))| {
        let owner = Owner::Tile(id, &tileset.name);
        let art = shapes::drawn_size(map, tileset, tile_size(&tile).into());
        let outlines = shapes::of_tile(&tile, grids, art);
        let mark = Mark {
            number: id,
            has_collider: !outlines.is_empty(),
            outlines,
            art,
            corner: shapes::corner(map, tileset),
            ..properties::read(&tile.user_type, &tile.properties, owner, names)
        };
        (if is_collection { nth } else { id }, mark)
    });
    marks.collect()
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
    let chunk = uvec2(ChunkData::WIDTH, ChunkData::HEIGHT).as_ivec2();
    let top_left = chunks.reduce(IVec2::min).unwrap_or_default() * chunk;
    ivec2(top_left.x, -top_left.y - asset.tilemap_size.y.cast_signed())
}
