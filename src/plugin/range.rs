//! Movement ranges.

use bevy::ecs::entity::MapEntities;
use bevy::prelude::*;
use bevy_ecs_tilemap::prelude::*;

use super::navigation::{entity_of, pos_of, tile_of};
use super::path::Moves;
use super::{NavPath, NavRoute, RouteLink};
use crate::agent::PathReport;
use crate::grid::Pos;
use crate::search::{LinkedRange, Range};
use crate::world::{Id, Move, Terrain};

/// The tiles that can be reached for a budget, from [`Pathfinder::range`](crate::Pathfinder::range).
///
/// A range is a snapshot, and is not updated when the map changes. The overlay draws every `NavRange` that is on an entity.
///
/// A range crosses links to other maps. [`tiles`](Self::tiles), [`cost`](Self::cost) and [`path`](Self::path) cover only the
/// start map. [`places`](Self::places), [`cost_on`](Self::cost_on) and [`route`](Self::route) cover all maps.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_ecs_tilemap::prelude::*;
/// # use bevy_tilenav::prelude::*;
/// fn highlight(range: Single<&NavRange>, tiles: Query<(&TilePos, &mut TileColor)>) {
///     for (&tile, mut color) in tiles {
///         color.0 = range.cost(tile).map_or(Color::WHITE, |_| Color::srgb(0.6, 0.8, 1.0));
///     }
/// }
/// ```
#[derive(Component, Clone, Debug, PartialEq, Reflect)]
#[reflect(Component)]
#[type_path = "bevy_tilenav"]
#[doc(alias("movement_range", "reachable_tiles"))]
pub struct NavRange {
    #[entities]
    map: Entity,
    range: Range,
    /// The other maps that it reaches.
    #[entities]
    #[reflect(default)]
    elsewhere: Vec<RangeOnMap>,
    /// The links that are the last move of a cheapest path, sorted by the tile where they end. Their costs are left at zero.
    #[entities]
    #[reflect(default)]
    links: Vec<RouteLink>,
    #[reflect(default)]
    moves: Moves,
}

#[derive(Clone, Debug, PartialEq, Reflect, MapEntities)]
struct RangeOnMap {
    #[entities]
    map: Entity,
    range: Range,
    #[reflect(default)]
    moves: Moves,
}

/// The moves other than plain steps that the paths of a range may take.
fn moves_within(terrain: Terrain, map: Id, range: &Range) -> Moves {
    let Some(graph) = terrain.graph_of(map).ok().filter(|&it| Move::may_be_on(it)) else {
        return default();
    };
    let edges = range
        .passed_tiles()
        .filter_map(|it| graph.shape().node(it))
        .flat_map(|it| graph.grid().edges_from(it));
    edges.filter_map(|it| Move::of(graph, it)).collect()
}

impl NavRange {
    pub(super) fn new(terrain: Terrain, LinkedRange { mut maps, links }: LinkedRange) -> Self {
        let (map, range) = maps.remove(0);
        let links = links
            .into_iter()
            .filter_map(|[from, to]| terrain.link(from, to));
        let mut links = Vec::from_iter(links.map(|it| RouteLink::new(&it, 0.0)));
        links.sort_by_key(|it| pos_of(it.to));
        let elsewhere = maps
            .into_iter()
            .map(|(map, range)| RangeOnMap {
                map: entity_of(map),
                moves: moves_within(terrain, map, &range),
                range,
            })
            .collect();
        Self {
            map: entity_of(map),
            moves: moves_within(terrain, map, &range),
            range,
            elsewhere,
            links,
        }
    }

    fn maps(&self) -> impl Iterator<Item = (Entity, &Range)> {
        std::iter::once((self.map, &self.range))
            .chain(self.elsewhere.iter().map(|it| (it.map, &it.range)))
    }

    /// Its part on one map.
    pub(super) fn on(&self, map: Entity) -> Option<&Range> {
        Some(self.maps().find(|it| it.0 == map)?.1)
    }

    fn link_onto(&self, map: Entity, tile: Pos) -> Option<RouteLink> {
        let rest = &self.links[self.links.partition_point(|it| pos_of(it.to) < tile)..];
        rest.iter()
            .take_while(|it| pos_of(it.to) == tile)
            .find(|it| it.to_map == map)
            .copied()
    }

    /// As [`tiles`](Self::tiles), on every map that it reaches.
    pub fn places(&self) -> impl Iterator<Item = (Entity, TilePos, f32)> {
        self.maps().flat_map(|(map, range)| {
            range
                .tiles()
                .map(move |(pos, cost)| (map, tile_of(pos), cost as f32))
        })
    }

    /// As [`cost`](Self::cost), for a tile of any map.
    pub fn cost_on(&self, map: Entity, tile: TilePos) -> Option<f32> {
        self.on(map)?.cost(pos_of(tile)).map(|cost| cost as f32)
    }

    /// A cheapest route to a tile of any map, if a move may end on it.
    pub fn route(&self, mut map: Entity, tile: TilePos) -> Option<NavRoute> {
        self.cost_on(map, tile)?;
        let (mut end, mut legs) = (pos_of(tile), Vec::new());
        loop {
            let range = self.on(map)?;
            let moves = self
                .elsewhere
                .iter()
                .find(|it| it.map == map)
                .map_or(&self.moves, |it| &it.moves);
            let tiles = range.path_since(end, |it| self.link_onto(map, it).is_some());
            let (before, total) = (range.cost_to_pass(tiles[0])?, range.cost_to_pass(end)?);
            let mut link = self.link_onto(map, tiles[0]);
            if let Some(link) = &mut link {
                map = link.from_map;
                end = pos_of(link.from);
                link.cost = (before - self.on(map)?.cost_to_pass(end)?) as f32;
            }
            let mut path = NavPath::new(
                PathReport {
                    tiles,
                    cost: (total - before) as f32,
                    ..default()
                },
                0,
            );
            path.moves = moves.along(path.tiles());
            legs.push((link, path));
            if link.is_none() {
                break;
            }
        }
        let mut route = NavRoute::new(self.map);
        for (link, path) in legs.into_iter().rev() {
            link.into_iter().for_each(|it| route.cross(it));
            route.walk(path);
        }
        Some(route)
    }

    /// Each tile of the start map on which a move may end, with its cost. The start tile is included.
    pub fn tiles(&self) -> impl Iterator<Item = (TilePos, f32)> {
        self.range
            .tiles()
            .map(|(pos, cost)| (tile_of(pos), cost as f32))
    }

    /// The cost to reach a tile of the start map, if a move may end on that tile.
    pub fn cost(&self, tile: TilePos) -> Option<f32> {
        self.range.cost(pos_of(tile)).map(|cost| cost as f32)
    }

    /// A cheapest path to a tile of the start map, if a move may end on that tile. The path may [lead over other
    /// maps](NavPath::leaves_map).
    pub fn path(&self, tile: TilePos) -> Option<NavPath> {
        self.route(self.map, tile).map(NavRoute::into_path)
    }
}
