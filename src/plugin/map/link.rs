//! Links between any two tiles.

use std::sync::Arc;

use bevy::ecs::entity::EntityHashMap;
use bevy::prelude::*;
use bevy_ecs_tilemap::prelude::*;

use super::profile::warn_of_unknown;
use super::{NavGraph, TileCaches};
use crate::grid::{Pos, Shape, TileCost};
use crate::plugin::navigation::{Navigation, id_of, pos_of};
use crate::world::{Link, Place};

/// Joins two tiles, as a portal or a ladder does, for as long as its entity has it.
///
/// An agent sends [`LinkEntered`](crate::LinkEntered), waits for as long as the link's cost takes,
/// and appears at the far end. Walls do not stop it, but the far tile must be open.
#[derive(Component, Clone, Debug, PartialEq, Reflect)]
#[reflect(Component)]
#[type_path = "bevy_tilenav"]
#[must_use]
pub struct NavLink {
    #[entities]
    map: Entity,
    from: Pos,
    #[entities]
    far_map: Entity,
    to: Pos,
    cost: f32,
    one_way: bool,
    only_for: Vec<String>,
}

impl NavLink {
    /// Joins two tiles of a map both ways, at a cost of 1.
    pub fn new(map: Entity, from: TilePos, to: TilePos) -> Self {
        Self::between((map, from), (map, to))
    }

    /// Joins tiles of two maps both ways, at a cost of 1, as stairs do. An agent that crosses is
    /// moved, and its [`NavAgent`](crate::NavAgent) is changed.
    pub fn between((map, from): (Entity, TilePos), (far_map, to): (Entity, TilePos)) -> Self {
        Self {
            map,
            far_map,
            from: pos_of(from),
            to: pos_of(to),
            cost: 1.0,
            one_way: false,
            only_for: Vec::new(),
        }
    }

    /// Sets the whole cost of a crossing, from 0.05 to 1000. The far tile adds nothing.
    pub fn cost(self, cost: f32) -> Self {
        Self { cost, ..self }
    }

    /// Leaves no way back.
    pub fn one_way(self) -> Self {
        Self {
            one_way: true,
            ..self
        }
    }

    /// Keeps it for this profile, and for any others named in the same way.
    pub fn only_for(mut self, profile: impl Into<String>) -> Self {
        self.only_for.push(profile.into());
        self
    }

    /// Its ends that are on a map.
    pub(crate) fn ends_on(&mut self, map: Entity) -> impl Iterator<Item = &mut Pos> {
        let ends = [(self.map, &mut self.from), (self.far_map, &mut self.to)].into_iter();
        ends.filter_map(move |(on, end)| (on == map).then_some(end))
    }

    /// Each way over it. It has none if its cost is out of range.
    fn ways(&self, entity: Entity) -> impl Iterator<Item = Link> {
        let [near, far] =
            [(self.map, self.from), (self.far_map, self.to)].map(|(map, tile)| Place {
                map: id_of(map),
                tile,
            });
        let (cost, only_for) = (
            TileCost::new(self.cost).ok(),
            Arc::<[String]>::from(self.only_for.as_slice()),
        );
        let ways = [(near, far), (far, near)]
            .into_iter()
            .take(if self.one_way { 1 } else { 2 });
        ways.filter_map(move |(from, to)| {
            Some(Link {
                from,
                to,
                cost: cost?,
                id: id_of(entity),
                only_for: only_for.clone(),
            })
        })
    }

    /// What is wrong with its cost, or with its ends that are on `map`.
    fn problem(&self, map: Entity, shape: &Shape) -> Option<String> {
        let mut ends = [(self.map, self.from), (self.far_map, self.to)].into_iter();
        match ends.find(|&(on, end)| on == map && !shape.is_in_bounds(end)) {
            Some((_, end)) => Some(format!("tile {end} is off the map")),
            None => TileCost::new(self.cost)
                .err()
                .map(|error| error.to_string()),
        }
    }
}

/// Gives the core the links if any has changed, and notes what is wrong with them.
pub(super) fn copy_links(
    links: Query<(Entity, &NavLink)>,
    mut known: Local<Vec<(Entity, NavLink)>>,
    mut graphs: Query<(Entity, &mut NavGraph)>,
    caches: Res<TileCaches>,
    mut navigation: ResMut<Navigation>,
) {
    if !links
        .iter()
        .eq(known.iter().map(|(entity, link)| (*entity, link)))
    {
        *known = links
            .iter()
            .map(|(entity, link)| (entity, link.clone()))
            .collect();
        let ways = links.iter().flat_map(|(entity, link)| link.ways(entity));
        navigation.runtime.world.set_links(ways.collect());
    } else if !caches.0.values().any(|cache| cache.is_new()) {
        return;
    }

    let mut problems = EntityHashMap::<Vec<String>>::default();
    for (entity, link) in &links {
        let far = (link.far_map != link.map).then_some(link.far_map);
        for on in std::iter::once(link.map).chain(far) {
            let Ok(map) = navigation.runtime.world.map(id_of(on)) else {
                continue;
            };
            warn_of_unknown(&navigation, map, &link.only_for);
            if let Some(cause) = link.problem(on, &map.spec.shape) {
                problems
                    .entry(on)
                    .or_default()
                    .push(format!("link {entity} is ignored: {cause}"));
            }
        }
    }
    for (map, mut graph) in &mut graphs {
        let (known, now) = (
            &mut graph.bypass_change_detection().link_problems,
            problems.remove(&map).unwrap_or_default(),
        );
        if let (true, Some(problem)) = (known.is_empty(), now.first()) {
            warn!("{problem} (NavGraph::problems lists any others)");
        }
        *known = now;
    }
}
