//! Looking up the tiles of the points and the entities that an order names.

use glam::{Vec2, Vec3};
use smallvec::SmallVec;

use super::host::{Host, explain, extent, maps_under};
use super::{Options, Targets};
use crate::grid::Pos;
use crate::search::NoPath;
use crate::world::{GraphView, Id, NavError, ProfileId, Terrain, World};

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

    pub fn terrain(self) -> Terrain<'a> {
        Terrain {
            world: self.world,
            graph: self.graph,
            profile: self.profile,
        }
    }

    /// The graph for an entity that names no map. This is the graph of the order's map, unless the entity lies only over other
    /// linked maps.
    fn graph_under(self, position: Vec3, options: &Options) -> Result<GraphView<'a>, NavError> {
        /// If floors overlap, the first few maps are enough to show it. The check must be cheap, since a chaser asks in every
        /// frame.
        const MAPS_CHECKED: usize = 8;

        let graph = self.graph_of(options.map)?;
        if !graph.owner.is_linked() {
            return Ok(graph);
        }
        let others = || {
            self.world
                .linked_maps()
                .iter()
                .filter(|&&it| it != graph.map)
        };
        let has_tile = |map: &Id| {
            self.world
                .map(*map)
                .is_ok_and(|it| it.has_tile_at(position))
        };
        if graph.owner.has_tile_at(position) {
            if options.map.is_none() && others().take(MAPS_CHECKED).any(has_tile) {
                self.host.warn_of_unknown_floor();
            }
            return Ok(graph);
        }
        let mut under = maps_under(self.world, position);
        let map = under.next();
        if under.next().is_some() {
            self.host.warn_of_unknown_floor();
        }
        self.graph_of(map.or(options.map))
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
        let graph = match own_map {
            Some(_) => self.graph_of(own_map)?,
            None => self.graph_under(sighting.position, options)?,
        };
        // A target in the air is shot at where it is.
        if let (Some(landing), None) = (self.targets.landings.get(target, graph), options.in_sight)
        {
            let tile = if options.ends_on_target() {
                graph.standing_for(landing)
            } else {
                landing
            };
            return Ok((graph, [tile].into()));
        }
        if options.ends_on_target() || covered.len() <= 1 {
            let position = graph
                .geometry
                .projection
                .flatten(sighting.position)
                .truncate();
            return Ok((graph, [tile_at(graph, position, options)?].into()));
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
    if !graph.geometry.has_area() {
        return Err(NavError::FlatMap);
    }
    let tile = if options.ends_on_target() {
        graph.cell_at(position)
    } else {
        graph.owner.geometry.tile_at(position)
    };
    tile.ok_or(NoPath::GoalOffMap.into())
}
