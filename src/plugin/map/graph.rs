//! The graph of one map, and its record of the latest edits.

use bevy::ecs::system::SystemParam;
use bevy::prelude::*;
use bevy_ecs_tilemap::prelude::*;

use super::layers::{Blueprint, Fault};
use super::mirror::{Mirror, Tile};
use super::{Geometry, pos_of, tile_of};
use crate::grid::{Edit, Grid, Pos, Revision};
use crate::plugin::NavError;
use crate::search::Navigator;

/// The graph that the plugin keeps for a [`NavMap`](crate::NavMap), on the same entity.
///
/// It is marked as changed when the tiles' costs or walls change, or the map is built anew.
#[derive(Component, Debug)]
pub struct NavGraph {
    mirror: Result<(Mirror, Geometry), Fault>,
    navigator: Option<Navigator>,
    latest: Edits,
    /// Changes when the thin walls may have.
    walls_revision: Revision,
}

impl Default for NavGraph {
    fn default() -> Self {
        Self {
            mirror: Err(NavError::MapNotReady.into()),
            navigator: None,
            latest: Edits::default(),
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
        Ok(self.live()?.navigator)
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
        let of_tiles = (self.mirror.iter()).flat_map(|(mirror, _)| mirror.problems.values());
        of_map.into_iter().chain(of_tiles).map(String::as_str)
    }

    pub(crate) fn live(&self) -> Result<Live<'_>, NavError> {
        let (_, geometry) = self.mirror.as_ref().map_err(|fault| fault.error)?;
        Ok(Live {
            navigator: self.navigator.as_ref().ok_or(NavError::MapNotReady)?,
            geometry,
            latest: &self.latest,
        })
    }

    pub(crate) fn walls_revision(&self) -> Revision {
        self.walls_revision
    }

    pub(crate) fn maintain(&mut self, budget: u64) -> u64 {
        (self.navigator.as_mut()).map_or(0, |navigator| navigator.maintain(budget))
    }

    pub(super) fn mirror_mut(&mut self) -> Option<&mut Mirror> {
        self.mirror.as_mut().ok().map(|(mirror, _)| mirror)
    }

    /// Takes this run's survey of the layers. Returns whether the graph had to be dropped.
    pub(super) fn adopt(
        &mut self,
        map: Entity,
        survey: Result<(Blueprint, Geometry), Fault>,
    ) -> bool {
        match (&mut self.mirror, &survey) {
            (Ok((mirror, geometry)), Ok((blueprint, moved))) if mirror.blueprint == *blueprint => {
                *geometry = *moved;
                return false;
            }
            (Err(known), Err(fault)) if known == fault => return false,
            (_, Err(fault)) if fault.error != NavError::MapNotReady => {
                warn!("map {map} cannot be navigated: {}", fault.message);
            }
            _ => {}
        }
        *self = Self {
            mirror: survey.map(|(blueprint, geometry)| (Mirror::new(blueprint), geometry)),
            ..Self::default()
        };
        true
    }

    /// Reads the tiles that have changed. Returns whether the graph did.
    pub(super) fn catch_up(&mut self, tiles: &Query<Tile>) -> bool {
        let Ok((mirror, _)) = &mut self.mirror else {
            return false;
        };
        let (shape, mut dirty) = (mirror.blueprint.shape, std::mem::take(&mut mirror.dirty));
        if !mirror.has_ground() {
            return self.navigator.take().is_some();
        }
        let Some(navigator) = &mut self.navigator else {
            let grid = Grid::with_shape(shape, |pos| {
                let node = shape.node_inside(pos);
                (mirror.read(node, tiles), mirror.named_walls(node))
            });
            let memory_cap = mirror.blueprint.rules.memory_cap;
            self.navigator = Some(Navigator::with_memory_cap(grid.with_y_up(), memory_cap));
            (self.latest, self.walls_revision) = (Edits::default(), Revision::next());
            return true;
        };

        dirty.sort_unstable();
        dirty.dedup();
        // All are read first, so that a wall handed from a tile to its neighbour never falls.
        let costs: Vec<_> = dirty.iter().map(|&node| mirror.read(node, tiles)).collect();
        let before = navigator.grid().revision();
        let mut edits = Edits {
            since: Some(before),
            ..Edits::default()
        };
        for (node, cost) in dirty.into_iter().zip(costs) {
            let (pos, cell) = (shape.pos(node), navigator.grid().cell(node));
            if cell.cost != cost {
                edits.apply(navigator, Edit::Cost(pos, cost));
            }
            for side in shape.layout().sides() {
                let edit = match (cell.walls.contains(side), mirror.has_wall(node, side)) {
                    (false, true) => Edit::AddWall(pos, side),
                    (true, false) => Edit::RemoveWall(pos, side),
                    _ => continue,
                };
                edits.apply(navigator, edit);
                self.walls_revision = Revision::next();
            }
        }
        let changed = navigator.grid().revision() != before;
        if changed {
            edits.worse.sort_unstable();
            self.latest = edits;
        }
        changed
    }
}

/// A coarse picture of a set of tiles. Sets whose pictures do not overlap share no tile.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Zones([u64; 4]);

impl Zones {
    /// Zones are 16 tiles square, and repeat every 16 zones.
    pub fn add(&mut self, pos: Pos) {
        let zone = (pos.x / 16 % 16) * 16 + pos.y / 16 % 16;
        self.0[zone as usize / 64] |= 1 << (zone % 64);
    }

    pub fn overlap(&self, other: &Self) -> bool {
        self.0.iter().zip(other.0).any(|(a, b)| a & b != 0)
    }
}

/// What the latest batch of edits did.
#[derive(Debug, Default)]
pub(crate) struct Edits {
    /// The grid's revision before them. `None` on a new grid.
    pub since: Option<Revision>,
    /// Whether a step became possible or cheaper.
    pub eased: bool,
    /// Sorted: the tiles onto which a step was lost or became dearer, and whether it is dearer.
    worse: Vec<(Pos, bool)>,
    pub worse_zones: Zones,
}

impl Edits {
    fn apply(&mut self, navigator: &mut Navigator, edit: Edit) {
        for touched in navigator.apply_tracked(edit).unwrap_or_default() {
            self.eased |= touched.eased();
            if touched.worsened() {
                let pos = navigator.grid().shape().pos(touched.node);
                let dearer = touched.after.cost != touched.before.cost;
                self.worse.push((pos, dearer));
                self.worse_zones.add(pos);
            }
        }
    }

    /// Whether they took away a step or made it dearer.
    pub fn spoil(&self, grid: &Grid, from: Pos, to: Pos) -> bool {
        let has = |dearer| self.worse.binary_search(&(to, dearer)).is_ok();
        has(true) || (from != to && has(false) && grid.step_cost(from, to).is_none())
    }
}

/// A graph that is ready for questions.
#[derive(Clone, Copy)]
pub(crate) struct Live<'a> {
    pub navigator: &'a Navigator,
    pub geometry: &'a Geometry,
    pub latest: &'a Edits,
}

impl<'a> Live<'a> {
    pub fn grid(&self) -> &'a Grid {
        self.navigator.grid()
    }
}

/// Looks up the graph of any entity.
#[derive(SystemParam)]
pub(crate) struct Graphs<'w, 's> {
    graphs: Query<'w, 's, &'static NavGraph>,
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

    pub fn live(&self, map: Entity) -> Result<Live<'_>, NavError> {
        self.get(map)?.live()
    }

    /// As [`live`](Self::live), for a map on which agents can be located.
    pub fn placed(&self, map: Entity) -> Result<Live<'_>, NavError> {
        let live = self.live(map)?;
        (live.geometry.has_area().then_some(live)).ok_or(NavError::FlatMap)
    }
}
