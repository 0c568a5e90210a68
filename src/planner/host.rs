//! What the planner asks the engine about an entity.

use glam::Vec3;
use smallvec::SmallVec;

use crate::grid::{Footprint, Pos};
use crate::world::{GraphView, Id, NavError, World};

/// What only the engine knows.
pub(crate) trait Host {
    fn exists(&self, id: Id) -> bool;

    /// `None` if the entity is gone or has no position.
    fn locate(&self, id: Id, world: &World) -> Option<Sighting<'_>>;

    /// Tells the game that an entity names no map, and lies on several.
    fn warn_of_unknown_floor(&self);
}

/// Where an entity is.
pub(crate) struct Sighting<'a> {
    /// In the world.
    pub position: Vec3,
    /// The map that the entity is on. `None` if it names no map and is not a descendant of a map.
    pub map: Option<Id>,
    /// The entity's profile, if it is an agent.
    pub profile: Option<&'a str>,
    /// The radius in steps of a round agent or a body. Zero for any other entity.
    pub radius: f32,
}

impl Sighting<'_> {
    /// The entity's graph, if it is an agent with a flying profile.
    pub fn flight<'w>(&self, world: &'w World) -> Option<GraphView<'w>> {
        let graph = world.graph(self.map?, &self.profile?.into()).ok()?;
        graph.is_flying().then_some(graph)
    }
}

/// Tells a map that is not ready from a map that no longer exists.
pub(crate) fn explain(reason: NavError, map: Id, host: &dyn Host) -> NavError {
    match reason {
        NavError::MapNotReady if !host.exists(map) => NavError::MapGone,
        other => other,
    }
}

/// The map that an agent, an obstacle or a tile is on, and the tiles that it covers if it is wide.
pub(super) fn extent(
    world: &World,
    target: Id,
    sighting: &Sighting,
) -> (Option<Id>, SmallVec<[Pos; 1]>) {
    if let Some((map, obstacle)) = world.obstacle(target) {
        return (Some(map), obstacle.tiles.iter().copied().collect());
    }
    let Some((map, profile)) = sighting.map.zip(sighting.profile) else {
        return (sighting.map, SmallVec::new());
    };
    let covered = || {
        let graph = world.placed(map, &profile.into()).ok()?;
        let footprint = Some(graph.grid().footprint()).filter(|&wide| wide != Footprint::ONE)?;
        Some(
            footprint
                .tiles(graph.shape(), graph.geometry.tile_at_3d(sighting.position)?)
                .collect(),
        )
    };
    (Some(map), covered().unwrap_or_default())
}

/// The linked maps that have a tile at a world position.
pub(super) fn maps_under(world: &World, position: Vec3) -> impl Iterator<Item = Id> {
    world
        .linked_maps()
        .iter()
        .copied()
        .filter(move |&map| world.map(map).is_ok_and(|it| it.has_tile_at(position)))
}
