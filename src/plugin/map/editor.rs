//! What a level editor knows about a layer, in a form that is the same for every editor.

#[cfg(feature = "ldtk")]
mod ldtk;
#[cfg(feature = "tiled")]
mod tiled;

use std::collections::BTreeMap;
use std::sync::Arc;

use bevy::prelude::*;
use bevy_ecs_tilemap::prelude::*;

use super::fault::Fault;
use super::terrain::Terrain;

/// Put on each tilemap that an editor's loader has spawned.
#[derive(Component, Clone, Debug, Deref)]
pub(super) struct EditorLayer(pub Arc<LayerInfo>);

impl PartialEq for EditorLayer {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

#[derive(Debug, Default)]
pub(super) struct LayerInfo {
    /// What rules can call it, in place of the `Name`s that the loader makes up.
    pub names: Vec<String>,
    pub fault: Option<Fault>,
    /// The editor's number for each texture index, where they differ.
    pub numbers: BTreeMap<u32, u32>,
    /// By number: what the designer has said of a tile. A rule overrides it.
    pub stated: BTreeMap<u32, Terrain>,
    /// What the designer has said of the whole layer.
    pub default: Option<Terrain>,
    /// For a layer whose numbers go by place and not by texture: row by row from the bottom, with
    /// zero for none.
    pub values: Option<Vec<u32>>,
    /// Whether its places are plain ground where nothing says otherwise.
    pub is_ground: bool,
    /// How many tiles it was loaded with, where the editor keeps a tilemap for each tileset.
    pub tiles: usize,
    /// Whether it is drawn away from its cells, and so is no guide to where the map is.
    pub is_offset: bool,
    /// The storey that it is on. A map is made of one.
    pub depth: i32,
    /// For one part of a larger map: its lowest corner on that, and the size of the whole.
    pub part: Option<(UVec2, UVec2)>,
    pub origin: Origin,
}

/// Where `TilePos` (0, 0) is in the editor's own coordinates, with y up.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Origin {
    /// The file or the level. Origins compare only within one.
    pub of: String,
    pub at: IVec2,
}

impl LayerInfo {
    /// The number that rules know a tile by, or `None` if it is only decoration.
    pub fn number(&self, pos: TilePos, width: u32, texture: u32) -> Option<u32> {
        match &self.values {
            Some(values) => values
                .get((pos.y * width + pos.x) as usize)
                .copied()
                .filter(|&value| value != 0),
            None => Some(self.numbers.get(&texture).copied().unwrap_or(texture)),
        }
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
        ldtk::read_layers,
    );
    let readers = readers.in_set(crate::plugin::NavSystems::Sync);
    #[cfg(feature = "ldtk")]
    app.add_observer(ldtk::read_again::<Add>)
        .add_observer(ldtk::read_again::<Remove>);
    app.add_systems(schedule, readers.before(before));
}
