//! What a level editor knows about its layers and objects, in a form that is the same for every editor.
//!
//! The *editor's space* is its canvas, in pixels, with y up.

mod mark;
mod names;
mod outline;

use std::collections::BTreeMap;
use std::sync::Arc;

use fixedbitset::FixedBitSet;
use glam::{IVec2, UVec2, Vec2};

pub(crate) use mark::{Conventions, Mark, Piece, Stated, as_bool};
pub(crate) use names::Names;
pub(crate) use outline::{Cover, Outline, bias, rasterise};

use super::fault::Fault;
use super::tiling::{MapType, Tiling};
use crate::grid::Pos;
use crate::world::Id;

#[derive(Debug, Default)]
pub(crate) struct LayerInfo {
    /// The layer's name and its groups' names. They replace the `Name`s that the loader generates.
    pub names: Vec<String>,
    /// Other names by which rules can match everything on the layer: a tileset, a class or a property.
    pub aliases: Vec<String>,
    /// Every name that rules can use in the layer's file.
    pub known: Arc<Names>,
    /// What is wrong with the layer. It does not matter if the layer is ignored.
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
    /// Set for a layer whose numbers are stored by place and not by texture.
    pub cells: Option<Cells>,
    /// How many tiles the layer was loaded with, if the editor keeps a tilemap for each tileset, and whether any of those tiles
    /// is not marked as a wall.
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
    /// The storey that the layer is on. A map consists of a single storey.
    pub depth: i32,
    /// The map or the level that it is in.
    pub unit: Option<Id>,
    pub origin: Origin,
    pub in_project: Option<PlaceInProject>,
}

/// A reader makes a new `LayerInfo` whenever a layer may have changed, so comparing addresses is enough.
impl PartialEq for LayerInfo {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self, other)
    }
}

/// Where a level lies among all the levels of its project, including unloaded levels.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct PlaceInProject {
    /// The level's lowest corner, in tiles from the lowest corner of all the levels.
    pub corner: UVec2,
    pub whole_size: UVec2,
    pub whole_origin: Origin,
}

/// What the places of a layer hold, row by row from the bottom.
#[derive(Debug, Default)]
pub(crate) struct Cells {
    /// Zero is none.
    pub values: Vec<u32>,
    pub marks: BTreeMap<u32, Mark>,
    /// The places where a tile is drawn. The loader gives the other places a texture too.
    pub drawn: FixedBitSet,
    /// The textures that are drawn.
    pub textures: Vec<u32>,
}

/// What the [`Cells`] of a layer hold for one place.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct CellInFile {
    /// The IntGrid value. Zero is none.
    pub value: u32,
    is_drawn: bool,
}

/// How reliably a layer gives its map's position, best first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum GridRank {
    Floor,
    /// It is hidden, or is not likely to hold the floor.
    Other,
    Offset,
    #[default]
    NoTiles,
    Parallax,
}

/// Picks the layer most likely to be the floor, among layers with the same [`GridRank`]. Each layer comes with its number of
/// tiles, if known, and its z.
pub(crate) fn likeliest_floor<T>(
    layers: impl Iterator<Item = (T, Option<usize>, f32)> + Clone,
) -> Option<T> {
    // A few scattered tiles under the floor are not the floor.
    let most = layers.clone().filter_map(|(_, count, _)| count).max();
    let enough = most.unwrap_or(0) / 2;
    // The sign of a zero or a NaN must not affect the result.
    let height = |z: f32| {
        if z.is_nan() {
            f32::NEG_INFINITY
        } else {
            z + 0.0
        }
    };
    layers
        .filter(|(_, count, _)| count.is_none_or(|count| count >= enough))
        .min_by(|(_, count, z), (_, other_count, other_z)| {
            (height(*z).total_cmp(&height(*other_z))).then(other_count.cmp(count))
        })
        .map(|(layer, ..)| layer)
}

/// Where tile (0, 0) is in the editor's own coordinates, with y up.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Origin {
    /// Identifies the file or the level, in the same way on every run. Only origins with the same `of` can be compared.
    pub of: String,
    pub at: IVec2,
}

impl LayerInfo {
    /// What rules and conventions know of one of its tiles.
    pub fn piece(&self, in_file: CellInFile, texture: u32, edited: Option<u32>) -> Piece<'_> {
        let art = self.tiles.get(&texture);
        let Some(cells) = &self.cells else {
            return Piece::tile(Some(art.map_or(texture, |art| art.number)), [art, None]);
        };
        let value = edited.unwrap_or(in_file.value);
        let value = (value != 0).then_some(value);
        let art = if in_file.is_drawn { art } else { None };
        Piece::tile(value, [value.and_then(|it| cells.marks.get(&it)), art])
    }

    #[inline]
    pub fn cell_in_file(&self, pos: Pos) -> CellInFile {
        let Some(cells) = &self.cells else {
            return CellInFile::default();
        };
        let index = pos.y as usize * self.tiling.size.x as usize + pos.x as usize;
        CellInFile {
            value: cells.values.get(index).copied().unwrap_or(0),
            is_drawn: cells.drawn.contains(index),
        }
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
        let is_height = matches!(self.canvas.map_type, MapType::Isometric(_)) && offset.x == 0.0;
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

    /// Whether the layer's name, or a group's name, says that everything on it is a wall.
    pub fn is_collision(&self) -> bool {
        (self.names.iter()).any(|name| mark::is_collision_layer(name))
    }
}
