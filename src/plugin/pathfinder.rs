//! Questions answered at once, with no agent.

use bevy::ecs::system::SystemParam;
use bevy::prelude::*;
use bevy_ecs_tilemap::prelude::*;

use super::map::{Graphs, pos_of, tile_of};
use super::{Destination, NavError, NavGraph, NavPath};
use crate::search::{Algorithm, Searcher};

/// Answers questions about any map at once, outside the frame budget.
///
/// It sees each map as of the last [`NavSystems::Sync`](crate::NavSystems::Sync). It reads no
/// `Transform`, so a system can use it while moving things.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_ecs_tilemap::prelude::*;
/// # use bevy_tilenav::prelude::*;
/// fn quote(mut pathfinder: Pathfinder, map: Single<Entity, With<NavMap>>) {
///     match pathfinder.path(*map, TilePos::new(0, 0), TilePos::new(9, 4)) {
///         Ok(path) => info!("it costs {}", path.cost()),
///         Err(reason) => info!("{reason}"),
///     }
/// }
/// ```
#[derive(SystemParam)]
pub struct Pathfinder<'w, 's> {
    graphs: Graphs<'w, 's>,
    searcher: Local<'s, Searcher>,
}

impl Pathfinder<'_, '_> {
    /// A cheapest path to a tile or to any other [`Destination`].
    ///
    /// # Errors
    /// If there is none, with the reason.
    pub fn path(
        &mut self,
        map: Entity,
        from: TilePos,
        to: impl Into<Destination>,
    ) -> Result<NavPath, NavError> {
        self.path_with(map, from, to, Algorithm::Auto)
    }

    /// As [`path`](Self::path), by the algorithm named.
    ///
    /// # Errors
    /// If it finds none, with the reason.
    pub fn path_with(
        &mut self,
        map: Entity,
        from: TilePos,
        to: impl Into<Destination>,
        algorithm: Algorithm,
    ) -> Result<NavPath, NavError> {
        let navigator = self.graphs.live(map)?.navigator;
        let (from, to) = (pos_of(from), to.into());
        NavPath::new(self.searcher.solve(navigator, algorithm, from, to.goals()))
    }

    /// The tile at a world position, if the map is ready and the position is on it.
    pub fn tile_at(&self, map: Entity, world: Vec2) -> Option<TilePos> {
        let geometry = self.graphs.placed(map).ok()?.geometry;
        let point = geometry.to_plane.transform_point2(world);
        geometry.tile_under(point).map(tile_of)
    }

    /// The world position of a tile's centre, if the map is ready and the tile is on it.
    pub fn position_of(&self, map: Entity, tile: TilePos) -> Option<Vec2> {
        let (live, pos) = (self.graphs.live(map).ok()?, pos_of(tile));
        live.grid().contains(pos).then(|| live.geometry.world(pos))
    }

    /// A map's graph, for its tiles' costs and neighbours.
    ///
    /// # Errors
    /// If the entity is gone or has no [`NavMap`](crate::NavMap).
    pub fn graph(&self, map: Entity) -> Result<&NavGraph, NavError> {
        self.graphs.get(map)
    }
}
