//! What an editor's objects and collision shapes put on the places of a map.

use bevy::ecs::entity::EntityHashMap;
use bevy::prelude::*;
use bevy_ecs_tilemap::prelude::*;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::NavTiles;
use super::blueprint::{Blueprint, Chunk, LayerSource};
use super::editor::{Cover, EditorObject, Outline, Piece, rasterise};
use super::layout::Tiling;
use super::terrain::{Claim, Terrain};
use crate::grid::Dir;

/// How many tiles from its own the collision shapes of a large square tile can reach, and how far an
/// object can reach beyond its chunk.
const REACH: i32 = 64;

/// All that one object, or one tile's collision shapes, say of the places that they are on.
#[derive(Debug)]
pub(super) struct Stamp {
    /// By profile.
    pub claims: SmallVec<[Claim; 1]>,
    /// Which of the required layers it is on.
    pub satisfies: SmallVec<[usize; 1]>,
    /// In lattice coordinates.
    places: SmallVec<[IVec2; 2]>,
    /// For an object: where it lay.
    placement: Option<Isometry2d>,
}

/// What has made a stamp on a layer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Maker {
    Object(Entity),
    /// By its place, and how many tiles there have made a stamp before it.
    Tile(u32, usize),
}

/// A layer, with its chunk and its map.
type OnLayer<'a> = (&'a Blueprint, &'a Chunk, &'a LayerSource);

#[derive(Debug, Default)]
struct LayerStamps {
    stamps: FxHashMap<Maker, Stamp>,
    /// By tile and flip: what its collision shapes cover, from its own place.
    patterns: FxHashMap<(u32, [bool; 3]), Vec<(IVec2, Cover)>>,
}

#[derive(Debug, Default)]
pub(super) struct Stamps {
    layers: EntityHashMap<LayerStamps>,
    layer_of_object: EntityHashMap<Entity>,
    /// By lattice coordinates.
    covers: FxHashMap<IVec2, SmallVec<[(Entity, Maker, Cover); 1]>>,
}

impl Stamps {
    pub fn is_empty(&self) -> bool {
        self.covers.is_empty()
    }

    pub fn on(&self, lattice: IVec2) -> impl Iterator<Item = (&Stamp, Cover)> {
        let covers = self.covers.get(&lattice).into_iter().flatten();
        covers.map(|(layer, maker, cover)| (&self.layers[layer].stamps[maker], *cover))
    }

    /// Whether an object has been stamped just there.
    pub fn has_at(&self, object: Entity, placement: Isometry2d) -> bool {
        let layer = self.layer_of_object.get(&object);
        let stamp = layer.map(|layer| &self.layers[layer].stamps[&Maker::Object(object)]);
        stamp.is_some_and(|stamp| stamp.placement == Some(placement))
    }

    pub fn remove_object(&mut self, object: Entity, dirty: &mut Vec<IVec2>) {
        if let Some(&layer) = self.layer_of_object.get(&object) {
            self.remove(layer, Maker::Object(object), dirty);
        }
    }

    pub fn remove_layer(&mut self, layer: Entity, dirty: &mut Vec<IVec2>) {
        let makers = self.layers.get(&layer).into_iter();
        for maker in Vec::from_iter(makers.flat_map(|it| it.stamps.keys().copied())) {
            self.remove(layer, maker, dirty);
        }
        self.layers.remove(&layer);
    }

    /// Lifts a stamp, and lists its places as dirty. Returns whether there was one.
    fn remove(&mut self, layer: Entity, maker: Maker, dirty: &mut Vec<IVec2>) -> bool {
        let Some(stamp) = (self.layers.get_mut(&layer)).and_then(|it| it.stamps.remove(&maker))
        else {
            return false;
        };
        if let Maker::Object(object) = maker {
            self.layer_of_object.remove(&object);
        }
        for place in stamp.places {
            let covers = self.covers.entry(place).or_default();
            covers.retain(|cover| (cover.0, cover.1) != (layer, maker));
            if covers.is_empty() {
                self.covers.remove(&place);
            }
            dirty.push(place);
        }
        true
    }

    pub fn add_object(
        &mut self,
        (blueprint, chunk, layer): OnLayer,
        (entity, object, placement): (Entity, &EditorObject, Isometry2d),
        dirty: &mut Vec<IVec2>,
    ) {
        let piece = Piece::object(&object.mark);
        let mut stamp = Stamp::new(blueprint, |profile| layer.rules.claim(profile, &piece));
        stamp
            .satisfies
            .extend(blueprint.satisfied_by(layer, &piece));
        stamp.placement = Some(placement);
        if let Some(canvas) = chunk.canvas().filter(|_| stamp.has_effect()) {
            let outlines = object.mark.outlines.iter();
            let outlines = Vec::from_iter(outlines.map(|it| it.map(|point| placement * point)));
            let bounds = IRect::from_corners(IVec2::ZERO, chunk.size.as_ivec2() - 1);
            let reach = REACH * i32::from(blueprint.shape.is_paged());
            let covers = rasterise(&outlines, &canvas, bounds.inflate(reach));
            self.layer_of_object.insert(entity, layer.entity);
            let maker = (layer.entity, Maker::Object(entity));
            self.add(chunk, maker, stamp, covers, dirty);
        }
    }

    /// Stamps the collision shapes of the tiles on one place, in place of those that were there.
    pub fn set_tiles(
        &mut self,
        (blueprint, chunk, layer): OnLayer,
        tiles: &NavTiles,
        place: u32,
        dirty: &mut Vec<IVec2>,
    ) {
        _ = (0..).find(|&nth| !self.remove(layer.entity, Maker::Tile(place, nth), dirty));
        let (pos, mut count) = (tiles.pos_of(place), 0);
        for placed in tiles.stack(place) {
            let (piece, tile, flip) = (layer.piece(pos, &placed), &placed.tile, placed.flip);
            let is_overridden = tile.blocked || tile.cost.is_some();
            let mark = (piece.mark()).filter(|mark| mark.has_collider && !is_overridden);
            let (Some(mark), Some(info)) = (mark, &layer.editor) else {
                continue;
            };
            let stamp = Stamp::new(blueprint, |it| layer.rules.claim_of_shapes(it, &piece));
            if !stamp.has_effect() {
                continue;
            }
            let patterns = &mut self.layers.entry(layer.entity).or_default().patterns;
            let pattern =
                (patterns.entry((mark.number, [flip.x, flip.y, flip.d]))).or_insert_with(|| {
                    pattern_of(&mark.shapes_on_cell(flip), info.canvas, layer.leftover)
                });
            let own = chunk
                .layout
                .to_offset(chunk.layout.to_lattice(pos.into()) + layer.shift);
            let covers = Vec::from_iter(pattern.iter().map(|&(at, cover)| (own + at, cover)));
            let maker = (layer.entity, Maker::Tile(place, count));
            self.add(chunk, maker, stamp, covers, dirty);
            count += 1;
        }
    }

    /// `covers` are in the chunk's own columns and rows.
    fn add(
        &mut self,
        chunk: &Chunk,
        (layer, maker): (Entity, Maker),
        mut stamp: Stamp,
        covers: Vec<(IVec2, Cover)>,
        dirty: &mut Vec<IVec2>,
    ) {
        for (own, cover) in covers {
            let place = chunk.lattice(own.into());
            (self.covers.entry(place).or_default()).push((layer, maker, cover));
            stamp.places.push(place);
            dirty.push(place);
        }
        let stamps = &mut self.layers.entry(layer).or_default().stamps;
        stamps.insert(maker, stamp);
    }
}

/// What a tile's collision shapes cover, from its own place. Only on a square grid is art that
/// overlaps another cell also on that cell's ground. `offset` is how far its layer draws it off centre.
fn pattern_of(shapes: &[Outline], tiling: Tiling, offset: Vec2) -> Vec<(IVec2, Cover)> {
    let (reach, first) = match tiling.map_type {
        TilemapType::Square => (REACH, -offset),
        _ => (0, Vec2::ZERO),
    };
    let canvas = Tiling { first, ..tiling }.geometry(default(), 0.0);
    let mut pattern = rasterise(shapes, &canvas, IRect::new(-reach, -reach, reach, reach));
    // A wall round the tile is named by the tile alone, so that a bridge on that takes it away.
    for (at, cover) in &mut pattern {
        if let Cover::Sides(sides) = cover {
            let leads_elsewhere = |&side: &Dir| *at + canvas.layout.delta(side) != IVec2::ZERO;
            *sides = sides.into_iter().filter(leads_elsewhere).collect();
        }
    }
    pattern
}

impl Stamp {
    fn new(blueprint: &Blueprint, claim: impl Fn(usize) -> Claim) -> Self {
        Self {
            claims: (0..blueprint.rules.profiles.len()).map(claim).collect(),
            satisfies: SmallVec::new(),
            places: SmallVec::new(),
            placement: None,
        }
    }

    fn has_effect(&self) -> bool {
        let says_anything = |it: &Claim| {
            it.terrain != Terrain::Absent || it.is_opaque == Some(true) || it.penalty.is_some()
        };
        !self.satisfies.is_empty() || self.claims.iter().any(says_anything)
    }
}
