//! What an editor's objects and collision shapes put on the places of a map.

use glam::{Affine2, IVec2, Vec2};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::array::{Flip, LayerId, TileArray};
use super::blueprint::{Blueprint, Chunk, LayerSource};
use super::claim::{Claim, Terrain};
use super::editor::{Cover, Mark, Outline, Piece, rasterise};
use super::spans::Spans;
use super::tiling::{MapType, Tiling};
use crate::grid::Dir;
use crate::world::Id;

/// In tiles: how far the collision shapes of a large square tile can reach from that tile, and how far an object can reach
/// beyond its chunk.
const REACH: i32 = 64;

/// One of an editor's objects, where the game now has it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Object<'a> {
    pub layer: LayerId,
    pub mark: &'a Mark,
    /// From its outlines to the editor's space.
    pub placement: Affine2,
}

/// The effect of one object, or of one tile's collision shapes, on the places that it covers.
#[derive(Debug)]
pub(super) struct Stamp {
    /// By profile.
    pub claims: SmallVec<[Claim; 1]>,
    /// Which of the required layers it is on.
    pub satisfies: SmallVec<[usize; 1]>,
    /// In lattice coordinates.
    places: SmallVec<[IVec2; 2]>,
    /// For an object: where it lay.
    placement: Option<Affine2>,
}

/// What has made a stamp on a layer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Maker {
    Object(Id),
    /// The tile's place, and how many tiles on that place have made a stamp before it.
    Tile(u32, usize),
}

/// A layer, with its chunk and its map.
type OnLayer<'a> = (&'a Blueprint, &'a Chunk, &'a LayerSource);

#[derive(Debug, Default)]
struct LayerStamps {
    stamps: FxHashMap<Maker, Stamp>,
    /// By tile and flip: what its collision shapes cover, from its own place.
    patterns: FxHashMap<(u32, Flip), Vec<(IVec2, Cover)>>,
}

#[derive(Debug, Default)]
pub(super) struct Stamps {
    layers: FxHashMap<LayerId, LayerStamps>,
    layer_of_object: FxHashMap<Id, LayerId>,
    /// By lattice coordinates.
    covers: FxHashMap<IVec2, SmallVec<[(LayerId, Maker, Cover); 1]>>,
}

impl Stamps {
    pub fn is_empty(&self) -> bool {
        self.covers.is_empty()
    }

    pub fn on(&self, lattice: IVec2) -> impl Iterator<Item = (&Stamp, Cover)> + Clone {
        let covers = self.covers.get(&lattice).into_iter().flatten();
        covers.map(|(layer, maker, cover)| (&self.layers[layer].stamps[maker], *cover))
    }

    /// Whether an object has already been stamped with exactly this placement.
    pub fn has_at(&self, object: Id, placement: Affine2) -> bool {
        let layer = self.layer_of_object.get(&object);
        let stamp = layer.map(|layer| &self.layers[layer].stamps[&Maker::Object(object)]);
        stamp.is_some_and(|stamp| stamp.placement == Some(placement))
    }

    pub fn remove_object(&mut self, object: Id, dirty: &mut Spans) {
        if let Some(&layer) = self.layer_of_object.get(&object) {
            self.remove(layer, Maker::Object(object), dirty);
        }
    }

    pub fn remove_layer(&mut self, layer: LayerId, dirty: &mut Spans) {
        let makers = self.layers.get(&layer).into_iter();
        for maker in Vec::from_iter(makers.flat_map(|it| it.stamps.keys().copied())) {
            self.remove(layer, maker, dirty);
        }
        self.layers.remove(&layer);
    }

    /// Removes a stamp, and marks its places as dirty. Returns whether the stamp existed.
    fn remove(&mut self, layer: LayerId, maker: Maker, dirty: &mut Spans) -> bool {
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
        id: Id,
        Object {
            mark, placement, ..
        }: Object,
        dirty: &mut Spans,
    ) {
        let piece = Piece::object(mark);
        let mut stamp = Stamp::new(blueprint, |profile| layer.rules.claim(profile, &piece));
        stamp
            .satisfies
            .extend(blueprint.satisfied_by(layer, &piece));
        stamp.placement = Some(placement);
        if let Some(canvas) = chunk.canvas().filter(|_| stamp.has_effect()) {
            let outlines = mark.outlines.iter();
            let outlines = Vec::from_iter(
                outlines.map(|it| it.map(|point| placement.transform_point2(point))),
            );
            let reach = REACH * i32::from(blueprint.shape.is_paged());
            let limits = [IVec2::splat(-reach), chunk.size.as_ivec2() - 1 + reach];
            let covers = rasterise(&outlines, &canvas, limits);
            self.layer_of_object.insert(id, layer.id);
            let maker = (layer.id, Maker::Object(id));
            self.add(chunk, maker, stamp, covers, dirty);
        }
    }

    /// Stamps the collision shapes of the tiles on one place, replacing that place's previous stamps.
    pub fn set_tiles(
        &mut self,
        (blueprint, chunk, layer): OnLayer,
        tiles: &TileArray,
        place: u32,
        dirty: &mut Spans,
    ) {
        _ = (0..).find(|&nth| !self.remove(layer.id, Maker::Tile(place, nth), dirty));
        let (pos, mut count) = (tiles.pos_of(place), 0);
        for tile in tiles.stack(place) {
            let (piece, flip) = (layer.piece(pos, &tile), tile.flip);
            let is_overridden = tile.blocked || tile.cost.is_some();
            let mark = (piece.mark()).filter(|mark| mark.has_collider && !is_overridden);
            let (Some(mark), Some(info)) = (mark, &layer.editor) else {
                continue;
            };
            let stamp = Stamp::new(blueprint, |it| layer.rules.claim_of_shapes(it, &piece));
            if !stamp.has_effect() {
                continue;
            }
            let patterns = &mut self.layers.entry(layer.id).or_default().patterns;
            let pattern = (patterns.entry((mark.number, flip))).or_insert_with(|| {
                pattern_of(&mark.shapes_on_cell(flip), info.canvas, layer.leftover)
            });
            let own = chunk
                .layout
                .to_offset(chunk.layout.to_lattice(pos) + layer.shift);
            let covers = Vec::from_iter(pattern.iter().map(|&(at, cover)| (own + at, cover)));
            let maker = (layer.id, Maker::Tile(place, count));
            self.add(chunk, maker, stamp, covers, dirty);
            count += 1;
        }
    }

    /// `covers` are in the chunk's own columns and rows.
    fn add(
        &mut self,
        chunk: &Chunk,
        (layer, maker): (LayerId, Maker),
        mut stamp: Stamp,
        covers: Vec<(IVec2, Cover)>,
        dirty: &mut Spans,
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

/// What a tile's collision shapes cover, relative to the tile's place. Art that overlaps another cell covers that cell's ground
/// only on a square grid. `offset` is how far off centre the layer draws the tile.
fn pattern_of(shapes: &[Outline], tiling: Tiling, offset: Vec2) -> Vec<(IVec2, Cover)> {
    let (reach, first) = match tiling.map_type {
        MapType::Square => (REACH, -offset),
        _ => (0, Vec2::ZERO),
    };
    let canvas = Tiling { first, ..tiling }.geometry(Affine2::IDENTITY, 0.0);
    let mut pattern = rasterise(shapes, &canvas, [-reach, reach].map(IVec2::splat));
    // A wall around the tile is recorded only on that tile, so that a bridge on the tile removes the wall.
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
