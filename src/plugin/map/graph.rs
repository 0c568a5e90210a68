//! The graphs of one map.

use bevy::ecs::system::SystemParam;
use bevy::prelude::*;
use bevy_ecs_tilemap::prelude::*;
use smallvec::SmallVec;

use super::gate::Gates;
use super::layers::{Blueprint, Fault};
use super::mirror::{Mirror, Tile};
use super::renumber::Numbering;
use super::sheet::Sheet;
use super::{Gate, Geometry, NavLink, OnMap, pos_of, tile_of};
use crate::grid::{Edit, Grid, Revision};
use crate::plugin::NavError;
use crate::search::Navigator;

/// The graph that the plugin keeps for a [`NavMap`](crate::NavMap), on the same entity.
///
/// It is marked as changed when the tiles' costs or walls change, or the map is built anew.
#[derive(Component, Debug)]
pub struct NavGraph {
    mirror: Result<Mirror, Fault>,
    /// One for each profile, or none while the map has no tiles.
    sheets: Vec<Sheet>,
    /// Outlasts the graph, which is built anew when an editor's map is reloaded.
    pub(super) numbering: Numbering,
    /// Changes when the thin walls may have.
    walls_revision: Revision,
}

impl Default for NavGraph {
    fn default() -> Self {
        Self {
            mirror: Err(NavError::MapNotReady.into()),
            sheets: Vec::new(),
            numbering: Numbering::default(),
            walls_revision: Revision::next(),
        }
    }
}

impl NavGraph {
    /// The grid and its indexes. Its positions are `TilePos` values, unchanged.
    ///
    /// # Errors
    /// If the map is not ready, or is at fault.
    pub fn navigator(&self) -> Result<&Navigator, NavError> {
        self.navigator_for("")
    }

    /// As [`navigator`](Self::navigator), for a [`Profile`](crate::Profile).
    ///
    /// # Errors
    /// Also if the map has no such profile.
    pub fn navigator_for(&self, profile: &str) -> Result<&Navigator, NavError> {
        Ok(&self.live_for(profile)?.sheet.navigator)
    }

    /// The cost of entering a tile, or `None` if it is blocked or off the map.
    pub fn cost(&self, tile: TilePos) -> Option<f32> {
        self.navigator().ok()?.grid().cost(pos_of(tile)).get()
    }

    /// The tiles that one can step to from `tile`.
    pub fn neighbours(&self, tile: TilePos) -> impl Iterator<Item = TilePos> + use<> {
        let grid = self.navigator().map(Navigator::grid);
        let neighbours = grid.map(|grid| grid.neighbours(pos_of(tile)));
        neighbours.unwrap_or_default().into_iter().map(tile_of)
    }

    /// What is wrong with the map or its tiles, in words.
    pub fn problems(&self) -> impl Iterator<Item = &str> {
        let of_map = self.mirror.as_ref().err().map(|fault| &fault.message);
        let of_parts = (self.mirror.iter())
            .flat_map(|mirror| mirror.problems.values().chain(&mirror.links.problems));
        of_map.into_iter().chain(of_parts).map(String::as_str)
    }

    pub(crate) fn live(&self) -> Result<Live<'_>, NavError> {
        self.live_for("")
    }

    #[inline]
    fn live_for(&self, profile: &str) -> Result<Live<'_>, NavError> {
        let mirror = self.mirror.as_ref().map_err(|fault| fault.error)?;
        let index =
            (mirror.blueprint.rules.profile_named(profile)).ok_or(NavError::NoSuchProfile)?;
        let sheet = self.sheets.get(index).ok_or(NavError::MapNotReady)?;
        Ok(Live {
            profile: index,
            sheet,
            navigator: &sheet.navigator,
            geometry: &sheet.geometry,
            tiles: &mirror.geometry,
        })
    }

    pub(super) fn sheets(&self) -> &[Sheet] {
        &self.sheets
    }

    pub(crate) fn walls_revision(&self) -> Revision {
        self.walls_revision
    }

    /// Profiles take turns at going first.
    pub(crate) fn maintain(&mut self, budget: u64, turn: usize) -> u64 {
        let count = self.sheets.len();
        (0..count).fold(0, |work, nth| {
            let sheet = &mut self.sheets[(turn % count + nth) % count];
            work + sheet.navigator.maintain(budget.saturating_sub(work))
        })
    }

    pub(super) fn mirror_mut(&mut self) -> Option<&mut Mirror> {
        self.mirror.as_mut().ok()
    }

    /// Takes this run's survey of the layers. Returns whether the graph had to be dropped.
    pub(super) fn adopt(
        &mut self,
        map: Entity,
        survey: Result<(Blueprint, Geometry), Fault>,
    ) -> bool {
        if let Ok((blueprint, geometry)) = &survey {
            self.numbering.observe(blueprint, geometry);
        }
        match (&mut self.mirror, &survey) {
            (Ok(mirror), Ok((blueprint, moved))) if mirror.blueprint == *blueprint => {
                mirror.geometry = *moved;
                for sheet in &mut self.sheets {
                    sheet.geometry = moved.centred_on(sheet.navigator.grid().footprint());
                }
                return false;
            }
            (Err(known), Err(fault)) if known == fault => return false,
            (_, Err(fault)) if fault.error != NavError::MapNotReady => {
                warn!("map {map} cannot be navigated: {}", fault.message);
            }
            _ => {}
        }
        self.reset(survey.map(|(blueprint, geometry)| Mirror::new(blueprint, geometry)));
        true
    }

    pub(super) fn reset(&mut self, mirror: Result<Mirror, Fault>) {
        *self = Self {
            mirror,
            numbering: std::mem::take(&mut self.numbering),
            ..Self::default()
        };
    }

    /// Reads the tiles and links that have changed. Returns whether the graph did.
    pub(super) fn catch_up(
        &mut self,
        map: Entity,
        tiles: &Query<Tile>,
        links: &Query<(Entity, &NavLink)>,
    ) -> bool {
        let Ok(mirror) = &mut self.mirror else {
            return false;
        };
        let mut dirty = std::mem::take(&mut mirror.dirty);
        let relinked = mirror.links.see(map, &mirror.blueprint, links);
        if !mirror.has_ground() {
            return !std::mem::take(&mut self.sheets).is_empty();
        }
        if self.sheets.is_empty() {
            let profiles = 0..mirror.blueprint.rules.profiles.len();
            self.sheets = profiles
                .map(|profile| Sheet::new(mirror, profile, tiles))
                .collect();
            self.walls_revision = Revision::next();
            return true;
        }
        dirty.sort_unstable();
        dirty.dedup();
        let mut changed = false;
        for (profile, sheet) in self.sheets.iter_mut().enumerate() {
            if sheet.catch_up(mirror, profile, &dirty, relinked, tiles) {
                changed = true;
                if sheet
                    .latest
                    .list
                    .iter()
                    .any(|edit| matches!(edit, Edit::Walls(..)))
                {
                    self.walls_revision = Revision::next();
                }
            }
        }
        changed
    }
}

/// A graph that is ready for questions, as one profile finds it.
#[derive(Clone, Copy)]
pub(crate) struct Live<'a> {
    pub profile: usize,
    pub sheet: &'a Sheet,
    pub navigator: &'a Navigator,
    /// Where the profile's agents stand, and where the tiles themselves are.
    pub geometry: &'a Geometry,
    pub tiles: &'a Geometry,
}

impl<'a> Live<'a> {
    #[inline]
    pub fn grid(&self) -> &'a Grid {
        self.navigator.grid()
    }
}

/// Looks up the graph of any entity.
#[derive(SystemParam)]
pub(crate) struct Graphs<'w, 's> {
    graphs: Query<'w, 's, &'static NavGraph>,
    gates: Res<'w, Gates>,
    entities: &'w bevy::ecs::entity::Entities,
}

impl Graphs<'_, '_> {
    pub fn get(&self, map: Entity) -> Result<&NavGraph, NavError> {
        self.graphs.get(map).map_err(|_| {
            if self.entities.contains(map) {
                NavError::MapNotReady
            } else {
                NavError::MapGone
            }
        })
    }

    pub fn live<'a>(&self, on: impl Into<OnMap<'a>>) -> Result<Live<'_>, NavError> {
        let on = on.into();
        self.get(on.map)?.live_for(on.profile)
    }

    /// The links out of a map that a profile may take.
    pub fn gates<'a>(
        &'a self,
        map: Entity,
        profile: &'a str,
    ) -> impl Iterator<Item = &'a Gate> + Clone {
        self.gates
            .from(map)
            .iter()
            .filter(move |gate| gate.admits(profile))
    }

    /// One for each of a map's profiles, or none if it is not ready.
    pub fn navigators(&self, map: Entity) -> SmallVec<[&Navigator; 4]> {
        let sheets = self.graphs.get(map).into_iter().flat_map(NavGraph::sheets);
        sheets.map(|sheet| &sheet.navigator).collect()
    }

    /// As [`live`](Self::live), for a map on which agents can be located.
    pub fn placed<'a>(&self, on: impl Into<OnMap<'a>>) -> Result<Live<'_>, NavError> {
        let live = self.live(on)?;
        (live.geometry.has_area().then_some(live)).ok_or(NavError::FlatMap)
    }
}
