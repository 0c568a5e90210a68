//! Looking up the tiles of the points and the entities that an order names.

use glam::Vec2;
use smallvec::SmallVec;

use super::host::{Host, explain, extent};
use super::{Options, Targets};
use crate::grid::Pos;
use crate::search::NoPath;
use crate::world::{GraphView, Id, NavError, ProfileId, World};

/// Who asks a question, and all that is needed to look its targets up.
#[derive(Clone, Copy)]
pub(crate) struct Asker<'a> {
    pub world: &'a World,
    pub targets: &'a Targets,
    pub host: &'a dyn Host,
    pub graph: GraphView<'a>,
    pub profile: &'a ProfileId<'a>,
}

impl<'a> Asker<'a> {
    /// Fails unless the map is ready.
    pub fn new(
        (world, targets, host): (&'a World, &'a Targets, &'a dyn Host),
        map: Id,
        profile: &'a ProfileId,
    ) -> Result<Self, NavError> {
        let graph = world
            .placed(map, profile)
            .map_err(|it| explain(it, map, host))?;
        Ok(Self {
            world,
            targets,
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
