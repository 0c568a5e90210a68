//! Questions answered at once, with no agent.

mod sources;

use std::collections::BTreeSet;

use bevy::ecs::system::SystemParam;
use bevy::prelude::*;
use bevy_ecs_tilemap::prelude::*;

use super::navigation::{entity_of, id_of, pos_of, tile_of};
use super::{Destination, NavGraph, NavPath, NavRange, OnMap};
use crate::agent::PathReport;
use crate::grid::{Pos, cost_to_f64};
use crate::planner::{
    Method, OptionSet, Order, Pursuit, Query as Question, RouteSearch, Survey, User, explain,
};
use crate::search::{Algorithm, Goal, NoPath, Searcher, Smoothed, Terms};
use crate::world::{GraphView, NavError, Place};
use sources::{NearestTo, Sources};

/// Answers questions about any map at once, outside the frame budget.
///
/// It sees each map as of the last [`NavSystems::Sync`](crate::NavSystems::Sync). It reads no
/// `Transform`, so a system can use it while moving things. It finds a [`Destination::entity`]
/// where that was at the end of the last frame, or where it was spawned since. Wherever it takes a
/// map, `(map, "boat")` asks for a profile.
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
#[doc(alias("query", "immediate"))]
pub struct Pathfinder<'w, 's> {
    sources: Sources<'w, 's>,
    searcher: Local<'s, Searcher>,
    survey: Local<'s, Survey>,
}

impl Pathfinder<'_, '_> {
    /// A cheapest path to a tile or to any other [`Destination`]. Waypoints give one path through
    /// them all, and a patrol gives one lap.
    ///
    /// ```
    /// # use bevy::prelude::*;
    /// # use bevy_ecs_tilemap::prelude::*;
    /// # use bevy_tilenav::prelude::*;
    /// # fn example(mut pathfinder: Pathfinder, map: Entity, from: TilePos, to: TilePos) -> Result {
    /// let path = pathfinder.path(map, from, to)?;
    /// info!("{} tiles for {}", path.tiles().len(), path.cost());
    /// # Ok(()) }
    /// ```
    ///
    /// # Errors
    /// If there is none, with the reason.
    #[doc(alias("find_path", "shortest_path"))]
    pub fn path<'a>(
        &mut self,
        map: impl Into<OnMap<'a>>,
        from: TilePos,
        to: impl Into<Destination>,
    ) -> Result<NavPath, NavError> {
        self.path_with(map, from, to, Algorithm::Auto)
    }

    /// As [`path`](Self::path), by the algorithm named.
    ///
    /// ```
    /// # use bevy::prelude::*;
    /// # use bevy_ecs_tilemap::prelude::*;
    /// # use bevy_tilenav::prelude::*;
    /// # fn example(mut pathfinder: Pathfinder, map: Entity, from: TilePos, to: TilePos) -> Result {
    /// let fewest_steps = pathfinder.path_with(map, from, to, Algorithm::Bfs)?;
    /// # Ok(()) }
    /// ```
    ///
    /// # Errors
    /// If it finds none, with the reason.
    pub fn path_with<'a>(
        &mut self,
        map: impl Into<OnMap<'a>>,
        from: TilePos,
        to: impl Into<Destination>,
        algorithm: Algorithm,
    ) -> Result<NavPath, NavError> {
        let (on, order) = (map.into(), to.into().to_order());
        let nearest = algorithm
            .is_exact()
            .then_some(NearestTo(from, &mut self.survey));
        let (graph, legs) = self.sources.legs_on_one_map(on, &order, nearest)?;
        if let Some(path) = self.sources.path_without_search(graph, on, from, &order) {
            return path;
        }
        if algorithm.is_walker() {
            self.sources
                .warn_of(order.given - OptionSet::SMOOTHED, User::Walker);
        }
        let mut path = NavPath::default();
        for (order, question) in legs {
            let start = pos_of(path.goal().unwrap_or(from));
            let found = self
                .searcher
                .seek(graph.navigator, algorithm, start, &question.goal);
            if found.path.is_empty() {
                // A flood fill solves, and leads nowhere.
                return Err(found.failure.unwrap_or(NoPath::NoGoal).into());
            }
            let leg = PathReport {
                tiles: found.path,
                cost: found.cost as f32,
                shortfall: found.failure,
                corners: Vec::new(),
            };
            path.append(path_to(
                smoothed(leg, graph, &question),
                (&order, &question),
                found.target,
            ));
        }
        Ok(path)
    }

    /// A cheapest route over any maps that [links](crate::NavLink::between) join, as the path on each
    /// map in turn. The other methods keep to one map.
    ///
    /// ```
    /// # use bevy::prelude::*;
    /// # use bevy_ecs_tilemap::prelude::*;
    /// # use bevy_tilenav::prelude::*;
    /// # fn example(mut pathfinder: Pathfinder, map: Entity, from: TilePos, attic: Entity) -> Result {
    /// for (map, path) in pathfinder.route(map, from, Destination::tile(4, 2).on(attic))? {
    ///     info!("{} on {map}", path.cost());
    /// }
    /// # Ok(()) }
    /// ```
    ///
    /// # Errors
    /// If there is none, with the reason.
    pub fn route<'a>(
        &mut self,
        map: impl Into<OnMap<'a>>,
        from: TilePos,
        to: impl Into<Destination>,
    ) -> Result<Vec<(Entity, NavPath)>, NavError> {
        let on = map.into();
        let order = to.into().to_order();
        let world = &self.sources.navigation.runtime.world;
        let (graph, profile) = (self.sources.searched_graph(on)?, &on.profile.into());
        if let Some(path) = self.sources.path_without_search(graph, on, from, &order) {
            return Ok(vec![(on.map, path?)]);
        }
        let mut route = vec![(on.map, NavPath::default())];
        let mut at = Place {
            map: graph.map,
            tile: pos_of(from),
        };
        let nearest = Some(NearestTo(from, &mut self.survey));
        for (order, question) in self.sources.legs(graph, on, &order, nearest)? {
            let found = RouteSearch::new(world, at, profile, &question).finish(
                world,
                profile,
                &question,
                &mut self.searcher,
            )?;
            at = found.end();
            // Each leg starts on the map on which the last one ended.
            for (nth, section) in found.sections.into_iter().enumerate() {
                if nth > 0 {
                    route.push((entity_of(section.map), NavPath::default()));
                }
                let cost = cost_to_f64(section.cost) as f32;
                let shortfall = found.shortfall.filter(|_| section.exit.is_none());
                let path = PathReport {
                    tiles: section.tiles,
                    cost,
                    shortfall,
                    corners: Vec::new(),
                };
                let path = smoothed(path, world.graph(section.map, profile)?, &question);
                let last = route.len() - 1;
                route[last]
                    .1
                    .append(path_to(path, (&order, &question), found.target));
            }
        }
        Ok(route)
    }

    /// Whether any path leads from one tile to another. Where all steps are two-way, that is a
    /// look-up. False if the map is not ready, and with a warning if it has no such profile.
    ///
    /// ```
    /// # use bevy::prelude::*;
    /// # use bevy_ecs_tilemap::prelude::*;
    /// # use bevy_tilenav::prelude::*;
    /// # fn example(mut pathfinder: Pathfinder, map: Entity, from: TilePos, to: TilePos) {
    /// let can_sail = pathfinder.reaches((map, "boat"), from, to);
    /// # }
    /// ```
    #[doc(alias("reachable", "connected"))]
    pub fn reaches<'a>(&mut self, map: impl Into<OnMap<'a>>, from: TilePos, to: TilePos) -> bool {
        let graph = self.sources.graph_or_warn(map.into());
        graph.is_some_and(|graph| {
            self.searcher
                .reaches(graph.navigator, pos_of(from), pos_of(to))
        })
    }

    /// Whether the line between two tiles' centres is free of opaque tiles and thin walls. It is
    /// the same both ways, and either end may be opaque. False if the map is not ready, and with
    /// a warning if it has no such profile.
    ///
    /// What blocks a profile is opaque to it, unless a [rule](crate::NavMap::transparent) or a
    /// [`NavOpaque`](crate::NavOpaque) says otherwise. A fog hides nothing from it.
    ///
    /// ```
    /// # use bevy::prelude::*;
    /// # use bevy_ecs_tilemap::prelude::*;
    /// # use bevy_tilenav::prelude::*;
    /// # fn example(mut pathfinder: Pathfinder, map: Entity, archer: TilePos, foe: TilePos) {
    /// let can_shoot = pathfinder.sees(map, archer, foe);
    /// # }
    /// ```
    #[doc(alias("line_of_sight", "los"))]
    pub fn sees<'a>(&self, map: impl Into<OnMap<'a>>, from: TilePos, to: TilePos) -> bool {
        (self.sources.graph_or_warn(map.into()))
            .is_some_and(|graph| graph.sight().sees(pos_of(from), pos_of(to)))
    }

    /// As [`sees`](Self::sees), between two world positions. The tiles that they are on hide nothing.
    ///
    /// ```
    /// # use bevy::prelude::*;
    /// # use bevy_tilenav::prelude::*;
    /// # fn example(mut pathfinder: Pathfinder, map: Entity, guard: Transform, thief: Transform) {
    /// let is_spotted = pathfinder.sees_point(map, guard.translation.xy(), thief.translation.xy());
    /// # }
    /// ```
    #[doc(alias = "raycast")]
    pub fn sees_point<'a>(&self, map: impl Into<OnMap<'a>>, from: Vec2, to: Vec2) -> bool {
        self.sources.graph_or_warn(map.into()).is_some_and(|graph| {
            let geometry = &graph.owner.geometry;
            let end = |world| {
                let tile = geometry.tile_at(world)?;
                Some((
                    tile,
                    geometry.to_plane.transform_point2(world) - geometry.centre(tile),
                ))
            };
            (end(from).zip(end(to))).is_some_and(|ends| graph.sight().sees_between(ends.into()))
        })
    }

    /// The tiles that are in view from a tile, walls included, within a radius in steps. It is empty if the map is not ready.
    ///
    /// It agrees with [`sees`](Self::sees) on tiles that are not opaque, so two of those see each other or neither
    /// does. An opaque tile is in view if any light falls on it, or if it is a corner between two that are.
    ///
    /// ```
    /// # use bevy::prelude::*;
    /// # use bevy_ecs_tilemap::prelude::*;
    /// # use bevy_tilenav::prelude::*;
    /// # fn example(mut pathfinder: Pathfinder, map: Entity, hero: TilePos) {
    /// let lit: Vec<TilePos> = pathfinder.field_of_view(map, hero, 8);
    /// # }
    /// ```
    #[doc(alias("fov", "shadowcasting", "visibility"))]
    pub fn field_of_view<'a>(
        &self,
        map: impl Into<OnMap<'a>>,
        from: TilePos,
        radius: u32,
    ) -> Vec<TilePos> {
        let graph = self.sources.graph_or_warn(map.into());
        let tiles = graph.map(|graph| graph.sight().field_of_view(pos_of(from), radius));
        tiles.unwrap_or_default().into_iter().map(tile_of).collect()
    }

    /// The agent that has [claimed](Destination::claim) an entity.
    ///
    /// ```
    /// # use bevy::prelude::*;
    /// # use bevy_tilenav::prelude::*;
    /// # fn example(pathfinder: Pathfinder, tree: Entity) {
    /// let is_free = pathfinder.claimant(tree).is_none();
    /// # }
    /// ```
    pub fn claimant(&self, target: Entity) -> Option<Entity> {
        let targets = &self.sources.navigation.runtime.shared.targets;
        targets.claimant(id_of(target)).map(entity_of)
    }

    /// Everywhere that one can go for `budget`, with the cost and the path to each tile.
    ///
    /// ```
    /// # use bevy::prelude::*;
    /// # use bevy_ecs_tilemap::prelude::*;
    /// # use bevy_tilenav::prelude::*;
    /// # fn example(mut pathfinder: Pathfinder, map: Entity, unit: TilePos) -> Result {
    /// for (tile, cost) in pathfinder.range(map, unit, 5.0, &Terms::NONE)?.tiles() {
    ///     info!("{tile:?} costs {cost}");
    /// }
    /// # Ok(()) }
    /// ```
    ///
    /// # Errors
    /// If the map is not ready, the start is off it, or a cost is out of range.
    #[doc(alias("movement_range", "flood_fill"))]
    pub fn range<'a>(
        &mut self,
        map: impl Into<OnMap<'a>>,
        from: TilePos,
        budget: f32,
        terms: &Terms,
    ) -> Result<NavRange, NavError> {
        let on = map.into();
        let range = (self.searcher).range(
            self.sources.graph(on)?.navigator,
            pos_of(from),
            budget,
            terms,
        )?;
        Ok(NavRange { map: on.map, range })
    }

    /// The way to a destination that takes the fewest turns of `budget` points, and of those the
    /// cheapest, as one path for each turn. There are none if `from` is there already.
    ///
    /// Points that are left at the end of a turn are lost, so this is not always a cheapest
    /// [`path`](Self::path). The terms count as they do for [`turns`](Self::turns), along with any
    /// that the destination has.
    ///
    /// ```
    /// # use bevy::prelude::*;
    /// # use bevy_ecs_tilemap::prelude::*;
    /// # use bevy_tilenav::prelude::*;
    /// # fn example(mut pathfinder: Pathfinder, mut unit: EntityCommands, map: Entity, from: TilePos, to: TilePos) -> Result {
    /// let turns = pathfinder.march(map, from, to, 4.0, &Terms::NONE)?;
    /// if let Some(this_turn) = turns.first() {
    ///     unit.insert(Destination::along(this_turn));
    /// }
    /// # Ok(()) }
    /// ```
    ///
    /// # Errors
    /// If there is no path, with the reason. That is [`NoPath::OverLimit`] if every way has a stretch
    /// that fits in no turn.
    #[doc(alias("fewest_turns", "multi_turn"))]
    pub fn march<'a>(
        &mut self,
        map: impl Into<OnMap<'a>>,
        from: TilePos,
        to: impl Into<Destination>,
        budget: f32,
        terms: &Terms,
    ) -> Result<Vec<NavPath>, NavError> {
        let order = to.into().to_order();
        let (graph, legs) = self.sources.legs_on_one_map(map.into(), &order, None)?;
        self.sources.warn_of(order.given, User::March);
        let (order, question) = &legs[0];
        let mut goal = searchable(question)?.clone();
        goal.terms = goal.terms.and(terms);
        let found = (self.searcher).march(graph.navigator, pos_of(from), &goal, budget)?;
        let mut start = 0;
        let turns = goal.terms.try_turns(graph.grid(), &found.path, budget)?;
        let paths = turns.into_iter().map(|(end, cost)| {
            let turn = PathReport {
                tiles: found.path[std::mem::replace(&mut start, end)..=end].to_vec(),
                cost: cost_to_f64(cost) as f32,
                ..default()
            };
            path_to(turn, (order, question), found.target)
        });
        Ok(paths.collect())
    }

    /// Cuts a path into the fewest turns that each cost `budget` at most, and gives the tiles
    /// entered in each. To find the path that takes the fewest, use [`march`](Self::march).
    ///
    /// ```
    /// # use bevy::prelude::*;
    /// # use bevy_ecs_tilemap::prelude::*;
    /// # use bevy_tilenav::prelude::*;
    /// # fn example(mut pathfinder: Pathfinder, map: Entity, from: TilePos, to: TilePos) -> Result {
    /// let path = pathfinder.path(map, from, to)?;
    /// info!("there in {} turns", pathfinder.turns(map, &path, 4.0, &Terms::NONE)?.len());
    /// # Ok(()) }
    /// ```
    ///
    /// # Errors
    /// With [`NoPath::OverLimit`] if some stretch fits in no turn, and with
    /// [`NoPath::IllegalStep`] if a step cannot be taken. Also if the map is not ready, or a cost
    /// is out of range.
    pub fn turns<'a, 'p>(
        &self,
        map: impl Into<OnMap<'a>>,
        path: &'p NavPath,
        budget: f32,
        terms: &Terms,
    ) -> Result<Vec<&'p [TilePos]>, NavError> {
        let tiles: Vec<Pos> = path.tiles().iter().copied().map(pos_of).collect();
        let turns = terms.try_turns(self.sources.graph(map.into())?.grid(), &tiles, budget)?;
        let mut start = 0;
        let entered = |(end, _)| &path.tiles()[std::mem::replace(&mut start, end) + 1..=end];
        Ok(turns.into_iter().map(entered).collect())
    }

    /// Every tile that would leave no path if it alone were blocked.
    ///
    /// To try several at once, and see the route that would be left, ask for a
    /// [`path`](Self::path) [`under`](Destination::under) terms that block them.
    ///
    /// ```
    /// # use bevy::prelude::*;
    /// # use bevy_ecs_tilemap::prelude::*;
    /// # use bevy_tilenav::prelude::*;
    /// # fn example(mut pathfinder: Pathfinder, map: Entity, gate: TilePos, base: TilePos, site: TilePos) -> Result {
    /// let may_build = !pathfinder.seals(map, gate, base)?.contains(&site);
    /// # Ok(()) }
    /// ```
    ///
    /// # Errors
    /// If there is no path as it is.
    #[doc(alias("chokepoints", "articulation_points"))]
    pub fn seals<'a>(
        &mut self,
        map: impl Into<OnMap<'a>>,
        from: TilePos,
        to: impl Into<Destination>,
    ) -> Result<Vec<TilePos>, NavError> {
        let order = to.into().to_order();
        let (graph, legs) = self.sources.legs_on_one_map(map.into(), &order, None)?;
        self.sources.warn_of(order.given, User::Seals);
        let (mut seals, mut start) = (BTreeSet::new(), pos_of(from));
        for (_, question) in &legs {
            let goal = Goal {
                limit: None,
                ..searchable(question)?.clone()
            };
            seals.extend(self.searcher.seals(graph.navigator, start, &goal)?);
            if legs.len() > 1 {
                let leg = self
                    .searcher
                    .seek(graph.navigator, Algorithm::Auto, start, &goal);
                start = leg.path.last().copied().unwrap_or(start);
            }
        }
        Ok(seals.into_iter().map(tile_of).collect())
    }

    /// Gives each of a squad its own tile among those that a destination allows, such as
    /// `Destination::from(target).beside()`. As many as possible get one, at the least total cost.
    ///
    /// ```
    /// # use bevy::prelude::*;
    /// # use bevy_ecs_tilemap::prelude::*;
    /// # use bevy_tilenav::prelude::*;
    /// # fn example(mut pathfinder: Pathfinder, map: Entity, squad: Vec<TilePos>, foe: TilePos) -> Result {
    /// let places = pathfinder.spread(map, squad, Destination::from(foe).beside())?;
    /// # Ok(()) }
    /// ```
    ///
    /// For a large squad that is far away, the total may be [over the least](Searcher::spread).
    ///
    /// # Errors
    /// If the map is not ready, or the destination is not on it.
    #[doc(alias("surround", "assignment"))]
    pub fn spread<'a>(
        &mut self,
        map: impl Into<OnMap<'a>>,
        squad: impl IntoIterator<Item = TilePos>,
        to: impl Into<Destination>,
    ) -> Result<Vec<Option<TilePos>>, NavError> {
        let order = to.into().to_order();
        let starts = Vec::from_iter(squad.into_iter().map(pos_of));
        let (graph, legs) = self.sources.legs_on_one_map(map.into(), &order, None)?;
        self.sources.warn_of(order.given, User::Spread);
        let places = self
            .searcher
            .spread(graph.navigator, &starts, searchable(&legs[0].1)?)?;
        Ok(places.into_iter().map(|place| place.map(tile_of)).collect())
    }

    /// The cost that is left from a tile along the [`NavField`](crate::NavField) on an entity.
    ///
    /// ```
    /// # use bevy::prelude::*;
    /// # use bevy_ecs_tilemap::prelude::*;
    /// # use bevy_tilenav::prelude::*;
    /// # fn example(pathfinder: Pathfinder, field: Entity, creep: TilePos) -> Result {
    /// let way_left = pathfinder.distance(field, creep)?;
    /// # Ok(()) }
    /// ```
    ///
    /// # Errors
    /// If no way leads from the tile, or the field is not up to date there.
    pub fn distance(&self, field: Entity, from: TilePos) -> Result<f32, NavError> {
        Ok((self.sources).ask_field(id_of(field), |it| it.distance(pos_of(from)))? as f32)
    }

    /// The tile at a world position, if the map is ready and the position is on it. For a wide
    /// profile, it is the tile on which an agent at that position is placed. In a chunked world it
    /// need not be loaded.
    ///
    /// ```
    /// # use bevy::prelude::*;
    /// # use bevy_ecs_tilemap::prelude::*;
    /// # use bevy_tilenav::prelude::*;
    /// # fn example(mut pathfinder: Pathfinder, map: Entity, cursor: Vec2) {
    /// let hovered: Option<TilePos> = pathfinder.tile_at(map, cursor);
    /// # }
    /// ```
    #[doc(alias("world_to_tile"))]
    pub fn tile_at<'a>(&self, map: impl Into<OnMap<'a>>, world: Vec2) -> Option<TilePos> {
        let graph = self.sources.graph_or_warn(map.into())?;
        graph
            .geometry
            .tile_at(world)
            .filter(|&tile| graph.shape().is_in_bounds(tile))
            .map(tile_of)
    }

    /// The world position of a tile's centre, if the map is ready and the tile is on it. For a
    /// wide profile, it is the middle of an agent placed on the tile.
    ///
    /// ```
    /// # use bevy::prelude::*;
    /// # use bevy_ecs_tilemap::prelude::*;
    /// # use bevy_tilenav::prelude::*;
    /// # fn example(mut pathfinder: Pathfinder, map: Entity) {
    /// let start: Option<Vec2> = pathfinder.position_of(map, TilePos::new(3, 4));
    /// # }
    /// ```
    #[doc(alias("tile_to_world"))]
    pub fn position_of<'a>(&self, map: impl Into<OnMap<'a>>, tile: TilePos) -> Option<Vec2> {
        let (graph, pos) = (self.sources.graph_or_warn(map.into())?, pos_of(tile));
        graph
            .shape()
            .is_in_bounds(pos)
            .then(|| graph.geometry.world(pos))
    }

    /// A map's graph, for its tiles' costs and neighbours.
    ///
    /// ```
    /// # use bevy::prelude::*;
    /// # use bevy_ecs_tilemap::prelude::*;
    /// # use bevy_tilenav::prelude::*;
    /// # fn example(mut pathfinder: Pathfinder, map: Entity, tile: TilePos) -> Result {
    /// let is_open = pathfinder.graph(map)?.cost(tile).is_some();
    /// # Ok(()) }
    /// ```
    ///
    /// # Errors
    /// If the entity is gone or has no [`NavMap`](crate::NavMap).
    pub fn graph(&self, map: Entity) -> Result<&NavGraph, NavError> {
        self.sources
            .graphs
            .get(map)
            .map_err(|_| explain(NavError::MapNotReady, id_of(map), &self.sources))
    }
}

/// A path to the target that a search for an order's question has `found`.
fn path_to(path: PathReport, (order, question): (&Order, &Question), found: usize) -> NavPath {
    let mut path = NavPath::new(path, order.aim.target_index(question, found));
    let chosen = question.rival(found).map(|it| it.id).or(order.aim.entity());
    path.chosen = chosen.map(entity_of);
    path
}

/// The goal of a question that is not about a field or a given path.
fn searchable(question: &Question) -> Result<&Goal, NavError> {
    matches!(question.method, Method::Search(_))
        .then_some(&question.goal)
        .ok_or(NavError::WrongField)
}

/// Pulls a path straight, if its question asks for that.
fn smoothed(path: PathReport, graph: GraphView, question: &Question) -> PathReport {
    let smoothed = question
        .smooth
        .then(|| Smoothed::new(graph.grid(), &path.tiles, question.terms_on(graph.map)));
    match smoothed {
        Some(Ok(Smoothed {
            tiles,
            corners,
            cost,
        })) => PathReport {
            tiles,
            corners,
            cost: cost as f32,
            ..path
        },
        _ => path,
    }
}
