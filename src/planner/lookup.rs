//! Looking up the tiles of the points and the entities that an order names.

use glam::Vec2;
use smallvec::SmallVec;

use super::{Claims, Options};
use crate::grid::{Footprint, Pos};
use crate::search::NoPath;
use crate::world::{GraphView, Id, NavError, ProfileId, World};

/// What only the engine knows.
pub(crate) trait Host {
    fn exists(&self, id: Id) -> bool;

    /// `None` if the entity is gone or has no position.
    fn locate(&self, id: Id, world: &World) -> Option<Sighting<'_>>;
}

/// Where an entity is.
pub(crate) struct Sighting<'a> {
    /// In the world.
    pub position: Vec2,
    /// The map that it is on, if it is an agent or a tile.
    pub map: Option<Id>,
    /// Its profile, if it is an agent.
    pub profile: Option<&'a str>,
    /// In steps, if it is a round agent or a body, and otherwise zero.
    pub radius: f32,
}

impl Sighting<'_> {
    /// Its graph, if it is an agent with a flying profile.
    pub fn flight<'w>(&self, world: &'w World) -> Option<GraphView<'w>> {
        let graph = world.graph(self.map?, &self.profile?.into()).ok()?;
        graph.is_flying().then_some(graph)
    }
}

/// Who asks a question, and all that is needed to look its targets up.
#[derive(Clone, Copy)]
pub(crate) struct Asker<'a> {
    pub world: &'a World,
    pub claims: &'a Claims,
    pub host: &'a dyn Host,
    pub graph: GraphView<'a>,
    pub profile: &'a ProfileId<'a>,
}

impl<'a> Asker<'a> {
    /// Fails unless the map is ready.
    pub fn new(
        (world, claims, host): (&'a World, &'a Claims, &'a dyn Host),
        map: Id,
        profile: &'a ProfileId,
    ) -> Result<Self, NavError> {
        let graph = world
            .placed(map, profile)
            .map_err(|it| explain(it, map, host))?;
        Ok(Self {
            world,
            claims,
            host,
            graph,
            profile,
        })
    }

    /// The asker's graph of a map. `None` stands for its own map.
    pub fn graph_of(self, map: Option<Id>) -> Result<GraphView<'a>, NavError> {
        let Some(map) = map.filter(|&map| map != self.graph.map) else {
            return Ok(self.graph);
        };
        (self.world.graph(map, self.profile)).map_err(|reason| explain(reason, map, self.host))
    }

    /// The graph that an entity is on, and the tiles that stand for the entity.
    pub(super) fn tiles_of(
        self,
        target: Id,
        options: &Options,
    ) -> Result<(GraphView<'a>, SmallVec<[Pos; 1]>), NavError> {
        let sighting = (self.host.locate(target, self.world)).ok_or(NavError::TargetGone)?;
        let (own_map, covered) = extent(self.world, target, &sighting);
        let graph = self.graph_of(own_map.or(options.map))?;
        if options.ends_on_target() || covered.len() <= 1 {
            return Ok((graph, [tile_at(graph, sighting.position, options)?].into()));
        }
        Ok((graph, covered))
    }
}

/// The target tile for a world position.
pub(super) fn tile_at(
    graph: GraphView,
    position: Vec2,
    options: &Options,
) -> Result<Pos, NavError> {
    // A wide agent that is to stand on a position goes to be centred on it.
    let geometry = if options.ends_on_target() {
        graph.geometry
    } else {
        &graph.owner.geometry
    };
    if !geometry.has_area() {
        return Err(NavError::FlatMap);
    }
    geometry.tile_at(position).ok_or(NoPath::GoalOffMap.into())
}

/// Tells a map that is not ready from a map that no longer exists.
pub(crate) fn explain(reason: NavError, map: Id, host: &dyn Host) -> NavError {
    match reason {
        NavError::MapNotReady if !host.exists(map) => NavError::MapGone,
        other => other,
    }
}

/// The map that an agent, an obstacle or a tile is on, and the tiles that it covers if it is wide.
fn extent(world: &World, target: Id, sighting: &Sighting) -> (Option<Id>, SmallVec<[Pos; 1]>) {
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
                .tiles(graph.shape(), graph.geometry.tile_at(sighting.position)?)
                .collect(),
        )
    };
    (Some(map), covered().unwrap_or_default())
}
