//! Links between any two tiles.

use std::collections::BTreeMap;

use bevy::prelude::*;
use bevy_ecs_tilemap::prelude::*;

use super::layers::Blueprint;
use super::{Gate, Shift, pos_of};
use crate::grid::{Pos, Shape, TileCost};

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

    pub(super) fn shift(&mut self, map: Entity, shift: Shift) {
        for (_, end) in [(self.map, &mut self.from), (self.far_map, &mut self.to)]
            .into_iter()
            .filter(|end| end.0 == map)
        {
            *end = shift.of(*end);
        }
    }

    /// Its ways from one map to another. It has none if it stays on one.
    pub(super) fn gates(&self, link: Entity) -> impl Iterator<Item = Gate> {
        let (near, far) = ((self.map, self.from), (self.far_map, self.to));
        let cost = TileCost::new(self.cost)
            .ok()
            .filter(|_| self.map != self.far_map);
        let ways = [(near, far), (far, near)]
            .into_iter()
            .take(if self.one_way { 1 } else { 2 });
        ways.filter_map(move |(from, to)| {
            Some(Gate {
                link,
                from,
                to,
                cost: cost?,
                only_for: self.only_for.clone(),
            })
        })
    }

    /// Checks its cost, and its ends that are on `map`.
    fn check(&self, map: Entity, shape: &Shape) -> Result<TileCost, String> {
        let mut ends = [(self.map, self.from), (self.far_map, self.to)].into_iter();
        match ends.find(|&(on, end)| on == map && shape.node(end).is_none()) {
            Some((_, end)) => Err(format!("tile {end} is off the map")),
            None => TileCost::new(self.cost).map_err(|error| error.to_string()),
        }
    }
}

/// For each pair of tiles, the cheapest link from the first to the second.
pub(crate) type Crossings = BTreeMap<(Pos, Pos), (TileCost, Entity)>;

/// The links on one map, as they were last seen.
#[derive(Debug, Default)]
pub(super) struct Links {
    known: Vec<(Entity, NavLink)>,
    pub problems: Vec<String>,
}

impl Links {
    /// Returns whether they have changed.
    pub fn see(
        &mut self,
        map: Entity,
        blueprint: &Blueprint,
        links: &Query<(Entity, &NavLink)>,
    ) -> bool {
        let own = || {
            links
                .iter()
                .filter(|(_, link)| link.map == map || link.far_map == map)
        };
        if own().eq(self.known.iter().map(|(entity, link)| (*entity, link))) {
            return false;
        }
        self.known = own().map(|(entity, link)| (entity, link.clone())).collect();
        let known = std::mem::take(&mut self.problems);
        for (entity, link) in &self.known {
            blueprint.rules.warn_of_unknown(&link.only_for);
            if let Err(cause) = link.check(map, &blueprint.shape) {
                self.problems
                    .push(format!("link {entity} is ignored: {cause}"));
            }
        }
        if let (true, Some(problem)) = (known.is_empty(), self.problems.first()) {
            warn!("{problem} (NavGraph::problems lists any others)");
        }
        true
    }

    pub fn crossings(&self, shape: &Shape, profile: &str) -> Crossings {
        let mut crossings = Crossings::new();
        for (entity, link) in &self.known {
            let allowed =
                link.only_for.is_empty() || link.only_for.iter().any(|name| name == profile);
            let (true, Ok(cost)) = (
                allowed && link.map == link.far_map,
                link.check(link.map, shape),
            ) else {
                continue;
            };
            let back = (!link.one_way).then_some((link.to, link.from));
            for ends in back.into_iter().chain([(link.from, link.to)]) {
                let best = crossings.entry(ends).or_insert((cost, *entity));
                *best = (*best).min((cost, *entity));
            }
        }
        crossings
    }
}
