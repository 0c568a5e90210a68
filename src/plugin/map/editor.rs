//! What a level editor knows about its layers and objects, in a form that is the same for every editor.
//!
//! The *editor's space* is its canvas, in pixels, with y up.

#![cfg_attr(
    not(all(feature = "tiled", feature = "ldtk")),
    allow(dead_code, reason = "each editor's reader builds only some of this")
)]

#[cfg(feature = "ldtk")]
mod ldtk;
mod mark;
mod names;
mod outline;
#[cfg(feature = "tiled")]
mod tiled;

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::sync::Arc;

use bevy::math::{Affine2, FloatOrd};
use bevy::prelude::*;
use bevy_ecs_tilemap::prelude::*;
use fixedbitset::FixedBitSet;

pub(super) use mark::{Conventions, Mark, Piece, Stated};
pub(super) use names::Names;
pub(super) use outline::{Cover, Outline, rasterise};

use super::fault::Fault;
use super::layout::Tiling;
use crate::plugin::placements::{Placements, SAME_PLACE, flatten};
use crate::world::Geometry;

/// Put on each layer and each tilemap that an editor's loader has spawned.
#[derive(Component, Clone, Debug, Deref)]
pub(super) struct EditorLayer(pub Arc<LayerInfo>);

impl PartialEq for EditorLayer {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

#[derive(Debug, Default)]
pub(super) struct LayerInfo {
    /// Its name and those of its groups, in place of the `Name`s that the loader makes up.
    pub names: Vec<String>,
    /// What else rules can call all that is on it: a tileset, a class, a property.
    pub aliases: Vec<String>,
    /// All that rules can name in its file.
    pub known: Arc<Names>,
    /// What is wrong with it, unless it is ignored.
    pub fault: Option<Fault>,
    /// Why its file cannot be read, or not yet.
    pub file_fault: Option<Fault>,
    pub warnings: Vec<String>,
    /// Higher layers are drawn over lower ones.
    pub level: u32,

    /// What its tiles and objects inherit.
    pub stated: Stated,
    /// By texture index.
    pub tiles: Arc<BTreeMap<u32, Mark>>,
    /// For a layer whose numbers go by place and not by texture.
    pub cells: Option<Cells>,
    /// How many tiles it was loaded with, where the editor keeps a tilemap for each tileset, and
    /// whether any of those is not marked as a wall.
    pub count: usize,
    pub has_floor: bool,
    /// Whether its places are plain ground where nothing says otherwise.
    pub is_ground: bool,

    /// The editor's grid, in the space of the entity.
    pub tiling: Tiling,
    /// The whole map's grid in the editor's space, moved by this layer's offset.
    pub canvas: Tiling,
    pub grid_rank: GridRank,
    pub is_offset: bool,
    /// Whether the editor lets it have a grid that is unlike the other layers'.
    pub has_own_grid: bool,
    /// The storey that it is on. A map is made of one.
    pub depth: i32,
    /// The entity of the map or the level that it is in.
    pub unit: Option<Entity>,
    pub origin: Origin,
    pub in_project: Option<PlaceInProject>,
}

/// Where a level lies among all those of its project, loaded or not.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct PlaceInProject {
    /// Its lowest corner, in tiles from that of them all.
    pub corner: UVec2,
    pub whole_size: UVec2,
    pub whole_origin: Origin,
}

/// What the places of a layer hold, row by row from the bottom.
#[derive(Debug, Default)]
pub(super) struct Cells {
    /// Zero is none.
    pub values: Vec<u32>,
    pub marks: BTreeMap<u32, Mark>,
    /// Where a tile is drawn. The loader gives the others a texture too.
    pub drawn: FixedBitSet,
    /// The textures that are drawn.
    pub textures: Vec<u32>,
}

/// Put on a layer in place of the tilemap that a loader has left out: each tile's place, texture and flip.
#[derive(Component, Debug)]
#[require(Transform)]
pub(super) struct UndrawnTiles(pub Vec<(TilePos, u32, TileFlip)>);

/// Put on a tile whose IntGrid value the game has changed.
#[derive(Component, Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct EditedValue(pub u32);

/// How well a layer shows where its map lies, best first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum GridRank {
    Floor,
    /// It is hidden, or is not likely to hold the floor.
    Other,
    Offset,
    #[default]
    NoTiles,
    Parallax,
}

/// Of some layers with the same [`GridRank`], the one most likely to be the floor. Each comes with how
/// many tiles it has, if that is known, and with its z.
pub(super) fn likeliest_floor<T>(
    layers: impl Iterator<Item = (T, Option<usize>, f32)> + Clone,
) -> Option<T> {
    // A few scattered tiles under the floor are not the floor.
    let most = layers.clone().filter_map(|(_, count, _)| count).max();
    let enough = most.unwrap_or(0) / 2;
    layers
        .filter(|(_, count, _)| count.is_none_or(|count| count >= enough))
        .min_by_key(|&(_, count, z)| (FloatOrd(z), Reverse(count)))
        .map(|(layer, ..)| layer)
}

/// Where `TilePos` (0, 0) is in the editor's own coordinates, with y up.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Origin {
    /// Names the file or the level, in the same way on every run. Origins compare only within one.
    pub of: String,
    pub at: IVec2,
}

/// Put on a project: the depth of the level that the game has selected.
#[derive(Component, Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct SelectedDepth(pub i32);

impl LayerInfo {
    /// What rules and conventions know of one of its tiles.
    pub fn piece(&self, pos: TilePos, texture: u32, edited: Option<EditedValue>) -> Piece<'_> {
        let art = self.tiles.get(&texture);
        let Some(cells) = &self.cells else {
            return Piece::tile(Some(art.map_or(texture, |art| art.number)), [art, None]);
        };
        let value = edited.map_or_else(|| self.value_in_file(pos), |edited| edited.0);
        let value = (value != 0).then_some(value);
        let is_drawn = cells.drawn.contains(self.index_of(pos));
        let art = if is_drawn { art } else { None };
        Piece::tile(value, [value.and_then(|it| cells.marks.get(&it)), art])
    }

    fn index_of(&self, pos: TilePos) -> usize {
        pos.y as usize * self.tiling.size.x as usize + pos.x as usize
    }

    /// The IntGrid value that the file has at a place. Zero is none.
    pub fn value_in_file(&self, pos: TilePos) -> u32 {
        let values = self.cells.as_ref().map_or(&[][..], |cells| &cells.values);
        values.get(self.index_of(pos)).copied().unwrap_or(0)
    }

    pub fn has_int_grid(&self) -> bool {
        (self.cells.as_ref()).is_some_and(|cells| !cells.marks.is_empty())
    }

    /// Whether this is its own name or a group's.
    pub fn is_called(&self, name: &str) -> bool {
        self.names.iter().any(|own| own == name)
    }

    /// How far the editor draws its tiles from those of the `base` layer, in pixels.
    pub fn offset_from(&self, base: &Self) -> Vec2 {
        let offset = self.canvas.first - base.canvas.first;
        // Isometric maps stack their storeys by raising whole layers. Each tile stays over its own cell.
        let is_height =
            matches!(self.canvas.map_type, TilemapType::Isometric(_)) && offset.x == 0.0;
        if is_height
            || [self, base]
                .iter()
                .any(|it| it.grid_rank == GridRank::Parallax)
        {
            return Vec2::ZERO;
        }
        offset
    }

    /// One piece for each value that it can hold, and for each texture that it draws.
    pub fn samples(&self) -> impl Iterator<Item = Piece<'_>> {
        self.cells.iter().flat_map(|cells| {
            let values = cells.marks.values();
            let art = cells.textures.iter().map(|texture| self.tiles.get(texture));
            (values.map(|mark| Piece::tile(Some(mark.number), [Some(mark), None])))
                .chain(art.map(|art| Piece::tile(None, [None, art])))
        })
    }

    /// Whether its name, or a group's, says that all on it is a wall.
    pub fn is_collision(&self) -> bool {
        (self.names.iter()).any(|name| mark::is_collision_layer(name))
    }
}

/// Put on each object or entity that an editor's loader has spawned.
#[derive(Component, Debug)]
pub(crate) struct EditorObject {
    pub layer: Entity,
    /// Its outlines are measured from `origin`.
    pub(super) mark: Mark,
    /// In the editor's space.
    pub origin: Vec2,
    /// From `origin`: the point whose tile is the one that it stands on, and the middle of the
    /// ground that it takes up.
    pub foot: Vec2,
    pub middle: Vec2,
    /// The `Transform` that the loader gives it.
    pub rest: Transform,
    /// What its sprite needs if it is made an agent.
    pub centre_sprite: Option<fn(EntityWorldMut)>,
}

/// An object's entity, with its `Transform` and its parent.
pub(super) type Spawn<'a> = (Entity, &'a Transform, Entity);

impl EditorObject {
    /// Where the game now has the object, in the space of its layer.
    ///
    /// LDtk's loader makes a `Worldly` entity a child of the project, and keeps its place in the world.
    /// `None` if the game has given it any other parent, or its place has been lost.
    fn on_layer(
        &self,
        (entity, transform, parent): Spawn,
        placements: &Placements,
    ) -> Option<Affine2> {
        if parent == self.layer {
            return Some(flatten(transform.compute_affine()).0);
        }
        // In an app with no `TransformPlugin`, that loader resets the `Transform` instead.
        let is_adopted = *transform != Transform::IDENTITY
            && placements.lineage(self.layer).any(|it| it == parent);
        is_adopted.then(|| placements.of(self.layer).0.inverse() * placements.of(entity).0)
    }

    /// Whether the object is still where its loader put it.
    pub(super) fn is_at_rest(&self, spawn: Spawn, placements: &Placements) -> bool {
        let rest = self.rest.translation.xy();
        (self.on_layer(spawn, placements))
            .is_some_and(|now| now.translation.abs_diff_eq(rest, SAME_PLACE))
    }

    /// From its outlines to the editor's space, with any move or turn that the game has given it.
    pub(super) fn placement(&self, spawn: Spawn, placements: &Placements) -> Isometry2d {
        let Some(now) = self.on_layer(spawn, placements) else {
            return Isometry2d::from_translation(self.origin);
        };
        // A game mirrors a sprite by a negative x scale, which is no turn.
        let up = now.matrix2.y_axis * spawn.1.scale.y.signum();
        let was_up = (self.rest.rotation * Vec3::Y).xy();
        let Vec2 { x, y } = Vec2::new(was_up.dot(up), was_up.perp_dot(up)).normalize_or(Vec2::X);
        let moved = now.translation - self.rest.translation.xy();
        Isometry2d::new(self.origin + moved, Rot2::from_sin_cos(y, x))
    }

    /// The tile on which it stands in the editor. That may be off the map.
    pub fn tile(&self, canvas: &Geometry) -> Option<crate::grid::Pos> {
        canvas.tile_at(self.origin + self.foot + outline::bias(canvas))
    }
}

#[cfg(any(feature = "tiled", feature = "ldtk"))]
pub(super) fn register(
    app: &mut App,
    schedule: bevy::ecs::schedule::InternedScheduleLabel,
    before: impl SystemSet,
) {
    let readers = (
        #[cfg(feature = "tiled")]
        tiled::register(app),
        #[cfg(feature = "ldtk")]
        ldtk::register(app),
    );
    let readers = readers.in_set(crate::plugin::NavSystems::Sync);
    app.add_systems(schedule, readers.before(before));
}
