//! What a game can read of a map's graphs.

use std::collections::BTreeMap;
use std::sync::Arc;

use bevy::ecs::entity_disabling::Disabled;
use bevy::ecs::system::SystemParam;
use bevy::prelude::*;
use bevy_ecs_tilemap::prelude::*;
use smallvec::SmallVec;

use crate::grid::Pos;
use crate::plugin::navigation::{Navigation, id_of, pos_of, tile_of};
use crate::reading::Fault;
use crate::search::Navigator;
use crate::world::{NavError, ProfileGraph};

/// The graph that the plugin keeps for a [`NavMap`](crate::NavMap), on the same entity.
///
/// It is marked as changed when the tiles' costs or walls change, or the map is built anew.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_ecs_tilemap::prelude::*;
/// # use bevy_tilenav::prelude::*;
/// fn inspect(graph: Single<&NavGraph, Changed<NavGraph>>) {
///     info!("{:?}", graph.cost(TilePos::new(3, 4)));
///     graph.problems().for_each(|problem| warn!("{problem}"));
/// }
/// ```
#[derive(Component, Debug)]
#[doc(alias("neighbors", "walkable"))]
pub struct NavGraph {
    /// One graph for each profile. They are shared with the core, which takes sole ownership while it works.
    graphs: Option<Arc<Vec<Option<ProfileGraph>>>>,
    pub(super) fault: Option<Fault>,
    pub(super) tile_problems: BTreeMap<Pos, String>,
    pub(super) chunk_problems: Vec<String>,
    pub(super) link_problems: Vec<String>,
}

impl Default for NavGraph {
    fn default() -> Self {
        Self::new(Some(NavError::MapNotReady.into()))
    }
}

impl NavGraph {
    pub(super) fn new(fault: Option<Fault>) -> Self {
        Self {
            graphs: None,
            fault,
            tile_problems: BTreeMap::new(),
            chunk_problems: Vec::new(),
            link_problems: Vec::new(),
        }
    }

    /// The grid and its indexes. Its positions are `TilePos` values, unchanged.
    ///
    /// # Errors
    /// If the map is not ready, or could not be built.
    pub fn navigator(&self) -> Result<&Navigator, NavError> {
        self.navigator_for("")
    }

    /// As [`navigator`](Self::navigator), for a [`Profile`](crate::Profile).
    ///
    /// # Errors
    /// Also if the map has no such profile.
    pub fn navigator_for(&self, profile: &str) -> Result<&Navigator, NavError> {
        let reason = self
            .fault
            .as_ref()
            .map_or(NavError::MapNotReady, |fault| fault.error);
        let graph = self
            .graphs
            .as_ref()
            .ok_or(reason)?
            .iter()
            .flatten()
            .find(|graph| graph.name == profile);
        let graph = graph.ok_or(NavError::NoSuchProfile)?;
        graph.note_question();
        Ok(&graph.navigator)
    }

    /// The cost of entering a tile, or `None` if it is blocked or off the map.
    pub fn cost(&self, tile: TilePos) -> Option<f32> {
        self.navigator().ok()?.grid().cost(pos_of(tile)).get()
    }

    /// The tiles adjacent to `tile`, ignoring walls, profiles and links. Use it for zones of control and melee range. Diagonal
    /// neighbours are included if the map has diagonals, and so are neighbours across a wrapped edge. Tiles that are off the
    /// map or not loaded are left out.
    #[doc(alias("adjacent", "zone_of_control"))]
    pub fn tiles_beside(&self, tile: TilePos) -> impl Iterator<Item = TilePos> + use<> {
        let mut tiles = SmallVec::<[Pos; 8]>::new();
        if let Ok(shape) = self.navigator().map(|it| it.grid().shape()) {
            let (layout, pos) = (shape.layout(), pos_of(tile));
            let steps = layout.steps().into_iter();
            tiles.extend(steps.filter_map(|dir| shape.shift(pos, layout.delta(dir))));
        }
        tiles.into_iter().map(tile_of)
    }

    /// The tiles that an agent with no profile can move to from `tile`, by one step or one link.
    pub fn neighbours(&self, tile: TilePos) -> impl Iterator<Item = TilePos> + use<> {
        let grid = self.navigator().map(Navigator::grid);
        let neighbours = grid.map(|grid| grid.neighbours(pos_of(tile)));
        neighbours.unwrap_or_default().into_iter().map(tile_of)
    }

    /// What is wrong with the map, its chunks or its tiles, in words.
    pub fn problems(&self) -> impl Iterator<Item = &str> {
        let of_map = self.fault.iter().map(|fault| &fault.message);
        of_map
            .chain(&self.chunk_problems)
            .chain(self.tile_problems.values())
            .chain(&self.link_problems)
            .map(String::as_str)
    }
}

/// The one way to change the core's graphs.
#[derive(SystemParam)]
pub(crate) struct MapEditor<'w, 's> {
    navigation: ResMut<'w, Navigation>,
    graphs: Query<'w, 's, (Entity, &'static mut NavGraph), Allow<Disabled>>,
}

impl<'w, 's> MapEditor<'w, 's> {
    /// Takes the graphs out of each [`NavGraph`] for as long as `edit` runs, so that they are
    /// changed in place.
    pub(in crate::plugin) fn edit<T>(
        &mut self,
        edit: impl FnOnce(
            &mut Navigation,
            &mut Query<'w, 's, (Entity, &'static mut NavGraph), Allow<Disabled>>,
        ) -> T,
    ) -> T {
        for (_, mut graph) in &mut self.graphs {
            graph.bypass_change_detection().graphs = None;
        }
        let answer = edit(&mut self.navigation, &mut self.graphs);
        for (entity, mut graph) in &mut self.graphs {
            let map = self
                .navigation
                .runtime
                .world
                .map(id_of(entity))
                .ok()
                .filter(|map| map.is_built());
            graph.bypass_change_detection().graphs = map.map(|map| map.graphs().clone());
        }
        answer
    }
}
