//! What an editor's objects and collision shapes put on the places of a map.

use bevy::ecs::entity::EntityHashMap;
use bevy::prelude::*;
use bevy_ecs_tilemap::prelude::*;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::blueprint::{Blueprint, LayerSource};
use super::editor::{Cover, EditorObject, Outline, Piece, rasterise};
use super::layout::Tiling;
use super::terrain::{Claim, Terrain};
use crate::grid::{Dir, Node, Pos};

/// How many tiles from its own the collision shapes of a large square tile can reach.
const REACH: i32 = 64;

/// All that one object, or one tile's collision shapes, say of the places that they are on.
#[derive(Debug)]
pub(super) struct Stamp {
    /// By profile.
    pub claims: SmallVec<[Claim; 1]>,
    /// Which of the required layers it is on.
    pub satisfies: SmallVec<[usize; 1]>,
    nodes: SmallVec<[Node; 2]>,
    /// For an object: where it lay.
    placement: Option<Isometry2d>,
}

#[derive(Debug, Default)]
pub(super) struct Stamps {
    stamps: EntityHashMap<Stamp>,
    covers: FxHashMap<Node, SmallVec<[(Entity, Cover); 1]>>,
    /// By tilemap, tile and flip: what its collision shapes cover, from its own place.
    patterns: FxHashMap<(Entity, u32, [bool; 3]), Vec<(IVec2, Cover)>>,
}

impl Stamps {
    pub fn is_empty(&self) -> bool {
        self.stamps.is_empty()
    }

    /// Whether any tile has collision shapes, which turn with its `TileFlip`.
    pub fn has_shapes(&self) -> bool {
        !self.patterns.is_empty()
    }

    pub fn on(&self, node: Node) -> impl Iterator<Item = (&Stamp, Cover)> {
        let covers = self.covers.get(&node).into_iter().flatten();
        covers.map(|(entity, cover)| (&self.stamps[entity], *cover))
    }

    /// Whether an object has been stamped just there.
    pub fn has_at(&self, object: Entity, placement: Isometry2d) -> bool {
        (self.stamps.get(&object)).is_some_and(|stamp| stamp.placement == Some(placement))
    }

    /// Lifts an entity's stamp, and lists its places as dirty.
    pub fn remove(&mut self, entity: Entity, dirty: &mut Vec<Node>) {
        for node in self
            .stamps
            .remove(&entity)
            .into_iter()
            .flat_map(|it| it.nodes)
        {
            if let Some(covers) = self.covers.get_mut(&node) {
                covers.retain(|(other, _)| *other != entity);
            }
            dirty.push(node);
        }
    }

    pub fn add_object(
        &mut self,
        blueprint: &Blueprint,
        (entity, object, placement): (Entity, &EditorObject, Isometry2d),
        dirty: &mut Vec<Node>,
    ) {
        let (Some(layer), Some(canvas)) = (blueprint.layer(object.layer), blueprint.canvas())
        else {
            return;
        };
        let piece = Piece::object(&object.mark);
        let mut stamp = Stamp::new(blueprint, |profile| layer.rules.claim(profile, &piece));
        stamp
            .satisfies
            .extend(blueprint.satisfied_by(layer, &piece));
        stamp.placement = Some(placement);
        if stamp.has_effect() {
            let outlines = object.mark.outlines.iter();
            let outlines = Vec::from_iter(outlines.map(|it| it.map(|point| placement * point)));
            let size = uvec2(blueprint.shape.width(), blueprint.shape.height()).as_ivec2();
            let covers = rasterise(
                &outlines,
                &canvas,
                IRect::from_corners(IVec2::ZERO, size - 1),
            );
            self.add(blueprint, entity, stamp, covers, dirty);
        }
    }

    /// For a tile that has collision shapes.
    pub fn add_tile(
        &mut self,
        blueprint: &Blueprint,
        layer: &LayerSource,
        (entity, pos, piece, flip): (Entity, Pos, &Piece, TileFlip),
        dirty: &mut Vec<Node>,
    ) {
        let stamp = Stamp::new(blueprint, |profile| {
            layer.rules.claim_of_shapes(profile, piece)
        });
        let (Some(mark), Some(info)) = (piece.mark(), &layer.editor) else {
            return;
        };
        if !stamp.has_effect() {
            return;
        }
        let key = (layer.entity, mark.number, [flip.x, flip.y, flip.d]);
        let pattern = self.patterns.entry(key);
        let pattern =
            pattern.or_insert_with(|| pattern_of(&mark.shapes_on_cell(flip), info.canvas));
        let tile = uvec2(pos.x, pos.y).as_ivec2();
        let covers = Vec::from_iter(pattern.iter().map(|&(at, cover)| (tile + at, cover)));
        self.add(blueprint, entity, stamp, covers, dirty);
    }

    fn add(
        &mut self,
        blueprint: &Blueprint,
        entity: Entity,
        mut stamp: Stamp,
        covers: Vec<(IVec2, Cover)>,
        dirty: &mut Vec<Node>,
    ) {
        for (tile, cover) in covers {
            let tile = tile.as_uvec2();
            if let Some(node) = blueprint.shape.node(Pos::new(tile.x, tile.y)) {
                self.covers.entry(node).or_default().push((entity, cover));
                stamp.nodes.push(node);
                dirty.push(node);
            }
        }
        self.stamps.insert(entity, stamp);
    }
}

/// What a tile's collision shapes cover, from its own place. Only on a square grid is art that
/// overlaps another cell also on that cell's ground.
fn pattern_of(shapes: &[Outline], tiling: Tiling) -> Vec<(IVec2, Cover)> {
    let reach = REACH * i32::from(tiling.map_type == TilemapType::Square);
    let canvas = Tiling {
        first: Vec2::ZERO,
        ..tiling
    }
    .geometry(default(), 0.0);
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
            nodes: SmallVec::new(),
            placement: None,
        }
    }

    fn has_effect(&self) -> bool {
        !self.satisfies.is_empty() || self.claims.iter().any(|it| it.terrain != Terrain::Absent)
    }
}
