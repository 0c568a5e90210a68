//! The fog of war: which tiles of a map have been explored.

use std::collections::BTreeMap;

use bevy::prelude::*;
use bevy_ecs_tilemap::prelude::*;

use super::navigation::{Navigation, entity_of, id_of, pos_of, tile_of};
use crate::world::Explored;

/// The explored tiles of each [fog](crate::Profile::fog) of a map. This component is on the entity with the
/// [`NavMap`](crate::NavMap), and is saved with that entity. Agents add the tiles that they see.
///
/// On an editor's map, each level or file has fogs of its own. The methods read and change the current
/// level's fogs. Those of other levels are kept until their level is loaded again.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_ecs_tilemap::prelude::*;
/// # use bevy_tilenav::prelude::*;
/// fn draw(fog: Single<&NavFog, Changed<NavFog>>, mut tiles: Query<(&TilePos, &mut TileVisible)>) {
///     for (&tile, mut visible) in &mut tiles {
///         visible.0 = fog.is_explored("heroes", tile);
///     }
/// }
/// ```
#[derive(Component, Clone, Debug, Default, PartialEq, Reflect)]
#[reflect(Component, Default)]
#[type_path = "bevy_tilenav"]
#[doc(alias = "fog_of_war")]
pub struct NavFog {
    explored: Fogs,
    /// The editor level or file that `explored` belongs to. Empty until a level has been loaded.
    #[reflect(default)]
    level: String,
    #[reflect(default)]
    other_levels: BTreeMap<String, Fogs>,
}

/// The explored tiles, by the name of the fog.
type Fogs = BTreeMap<String, Explored>;

impl NavFog {
    /// Whether a tile has been explored in the fog with this name.
    pub fn is_explored(&self, fog: &str, tile: TilePos) -> bool {
        (self.explored.get(fog)).is_some_and(|it| it.contains(pos_of(tile)))
    }

    /// Every explored tile of the fog with this name.
    pub fn explored(&self, fog: &str) -> impl Iterator<Item = TilePos> {
        const NONE: &Explored = &Explored::NONE;
        (self.explored.get(fog).unwrap_or(NONE).difference(NONE)).map(tile_of)
    }

    /// Marks tiles as explored, as a watchtower or a treasure map would.
    pub fn reveal(&mut self, fog: &str, tiles: impl IntoIterator<Item = TilePos>) {
        let explored = self.explored.entry(fog.to_owned()).or_default();
        (tiles.into_iter()).for_each(|tile| _ = explored.insert(pos_of(tile)));
    }

    /// Marks the whole map as unexplored again, in the fog with this name.
    pub fn forget(&mut self, fog: &str) {
        self.explored.remove(fog);
    }

    /// Converts the explored tiles to new coordinates.
    #[cfg(any(feature = "tiled", feature = "ldtk"))]
    pub(super) fn renumber(&mut self, new: impl Fn(TilePos) -> TilePos) {
        for (fog, old) in std::mem::take(&mut self.explored) {
            self.reveal(&fog, old.difference(&Explored::NONE).map(tile_of).map(&new));
        }
    }

    pub(super) fn is_about(&self, level: &str) -> bool {
        self.level == level
    }

    /// Stores the current level's fogs, and restores the fogs of `level`.
    pub(super) fn enter_level(&mut self, level: &str) {
        let left = std::mem::replace(&mut self.level, level.to_owned());
        if !left.is_empty() {
            let remembered = self.other_levels.remove(level).unwrap_or_default();
            let fogs = std::mem::replace(&mut self.explored, remembered);
            self.other_levels.insert(left, fogs);
        }
    }
}

/// Copies a fog to the core if it has changed, or if its map is about to be built.
pub(super) fn copy_fogs(fogs: Query<(Entity, Ref<NavFog>)>, mut navigation: ResMut<Navigation>) {
    for (entity, fog) in &fogs {
        let map = navigation.runtime.world.map_mut(id_of(entity));
        let Some(map) = map.filter(|map| fog.is_changed() || !map.is_built()) else {
            continue;
        };
        let names = (map.spec.profiles.iter()).filter_map(|it| Some(it.fog.as_ref()?.0.clone()));
        for name in Vec::from_iter(names) {
            map.set_explored(&name, fog.explored.get(&name).unwrap_or(&Explored::NONE));
        }
    }
}

/// Writes down what agents have seen.
pub(super) fn show_discoveries(mut fogs: Query<&mut NavFog>, mut navigation: ResMut<Navigation>) {
    for it in navigation.runtime.shared.outbox.discoveries.drain(..) {
        if let Ok(mut fog) = fogs.get_mut(entity_of(it.map)) {
            fog.reveal(&it.fog, it.tiles.into_iter().map(tile_of));
        }
    }
}
