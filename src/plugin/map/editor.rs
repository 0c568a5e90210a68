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

use std::collections::BTreeMap;
use std::sync::Arc;

use bevy::prelude::*;
use bevy_ecs_tilemap::prelude::*;
use fixedbitset::FixedBitSet;

pub(super) use mark::{Conventions, Mark, Piece, Stated};
pub(super) use names::Names;
pub(super) use outline::{Cover, Outline, rasterise};

use super::fault::Fault;
use super::layout::Tiling;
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
    pub fault: Option<Fault>,
    pub warning: Option<String>,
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

/// Where `TilePos` (0, 0) is in the editor's own coordinates, with y up.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Origin {
    /// The file or the level. Origins compare only within one.
    pub of: String,
    pub at: IVec2,
}

/// Put on a project: the depth of the level that the game has selected.
#[derive(Component, Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct SelectedDepth(pub i32);

impl LayerInfo {
    /// What rules and conventions know of one of its tiles.
    pub fn piece(&self, pos: TilePos, texture: u32) -> Piece<'_> {
        let art = self.tiles.get(&texture);
        let Some(cells) = &self.cells else {
            return Piece::tile(Some(art.map_or(texture, |art| art.number)), [art, None]);
        };
        let index = (pos.y * self.tiling.size.x + pos.x) as usize;
        let value = cells.values.get(index).copied().filter(|&value| value != 0);
        let art = art.filter(|_| cells.drawn.contains(index));
        Piece::tile(value, [value.and_then(|it| cells.marks.get(&it)), art])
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

impl EditorObject {
    /// From its outlines to the editor's space, with any move or turn that the game has given it on
    /// its layer. One that has another parent stays where the editor has it.
    pub fn placement(&self, transform: &Transform, parent: Entity) -> Isometry2d {
        let now = if parent == self.layer {
            transform
        } else {
            &self.rest
        };
        let (turn, ..) = (now.rotation * self.rest.rotation.inverse()).to_euler(EulerRot::ZYX);
        let moved = (now.translation - self.rest.translation).xy();
        Isometry2d::new(self.origin + moved, Rot2::radians(turn))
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
        tiled::read_layers,
        #[cfg(feature = "ldtk")]
        (ldtk::read_layers, ldtk::read_selection),
    );
    let readers = readers.in_set(crate::plugin::NavSystems::Sync);
    #[cfg(feature = "tiled")]
    app.add_observer(tiled::despawn_stale_layers);
    #[cfg(feature = "ldtk")]
    app.add_observer(ldtk::note_own_map)
        .add_observer(ldtk::note_lost_map);
    app.add_systems(schedule, readers.before(before));
}
