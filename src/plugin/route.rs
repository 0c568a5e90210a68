//! A route over several maps.

use std::ops::Deref;

use bevy::ecs::entity::MapEntities;
use bevy::prelude::*;
use bevy_ecs_tilemap::prelude::*;

use super::NavPath;
use super::navigation::{entity_of, tile_of};
use crate::world::Link;

/// A whole route, from [`Pathfinder::route`](crate::Pathfinder::route). It is a list of *legs*: each map in turn, with the
/// path on that map.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_tilenav::prelude::*;
/// fn describe(route: &NavRoute) {
///     info!("it costs {}, and changes maps {} times", route.cost(), route.links().len());
///     for (map, path) in route {
///         info!("{} tiles on {map}", path.tiles().len());
///     }
/// }
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct NavRoute {
    legs: Vec<(Entity, NavPath)>,
    links: Vec<RouteLink>,
}

/// A move from one map to another.
#[derive(Clone, Copy, Debug, PartialEq, Reflect, MapEntities)]
#[non_exhaustive]
pub struct RouteLink {
    /// The entity that has the [`NavLink`](crate::NavLink) or the [`NavFloors`](crate::NavFloors).
    #[entities]
    pub link: Entity,
    /// The map that it leaves.
    #[entities]
    pub from_map: Entity,
    /// The tile that it leaves.
    pub from: TilePos,
    /// The map that it leads to.
    #[entities]
    pub to_map: Entity,
    /// The tile on which it lands.
    pub to: TilePos,
    /// The cost of crossing it.
    pub cost: f32,
}

impl RouteLink {
    pub(super) fn new(Link { id, from, to, .. }: &Link, cost: f32) -> Self {
        Self {
            link: entity_of(*id),
            from_map: entity_of(from.map),
            from: tile_of(from.tile),
            to_map: entity_of(to.map),
            to: tile_of(to.tile),
            cost,
        }
    }
}

impl NavRoute {
    /// A route that is on a map, and has no tile yet.
    pub(super) fn new(map: Entity) -> Self {
        Self {
            legs: vec![(map, NavPath::default())],
            links: Vec::new(),
        }
    }

    /// Adds a path that starts where the route ends.
    pub(super) fn walk(&mut self, path: NavPath) {
        let last = self.legs.len() - 1;
        self.legs[last].1.append(path);
    }

    pub(super) fn cross(&mut self, link: RouteLink) {
        self.legs.push((link.to_map, NavPath::default()));
        self.links.push(link);
    }

    /// What all its paths and links cost together.
    pub fn cost(&self) -> f32 {
        let costs = self
            .legs
            .iter()
            .map(|it| it.1.cost())
            .chain(self.links.iter().map(|it| it.cost));
        costs.map(f64::from).sum::<f64>() as f32
    }

    /// The link from each leg to the next. A link within a map is a part of that map's path.
    pub fn links(&self) -> &[RouteLink] {
        &self.links
    }

    /// Every tile with its map, the start and the goal included.
    pub fn places(&self) -> impl Iterator<Item = (Entity, TilePos)> {
        self.legs
            .iter()
            .flat_map(|(map, path)| path.tiles().iter().map(|&tile| (*map, tile)))
    }

    /// The route as one [`NavPath`], as [`Pathfinder::path`](crate::Pathfinder::path) returns it. The path has the whole cost,
    /// but lists only the tiles on the first map. An agent that is sent [`along`](crate::Destination::along) the path walks the
    /// whole route.
    pub fn into_path(mut self) -> NavPath {
        if self.links.is_empty() {
            return self.legs.swap_remove(0).1;
        }
        NavPath::over_maps(&self.legs, self.cost())
    }
}

impl Deref for NavRoute {
    type Target = [(Entity, NavPath)];

    fn deref(&self) -> &Self::Target {
        &self.legs
    }
}

impl IntoIterator for NavRoute {
    type Item = (Entity, NavPath);
    type IntoIter = std::vec::IntoIter<Self::Item>;

    fn into_iter(self) -> Self::IntoIter {
        self.legs.into_iter()
    }
}

impl<'a> IntoIterator for &'a NavRoute {
    type Item = &'a (Entity, NavPath);
    type IntoIter = std::slice::Iter<'a, (Entity, NavPath)>;

    fn into_iter(self) -> Self::IntoIter {
        self.legs.iter()
    }
}
