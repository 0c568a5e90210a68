//! Path queries that are answered immediately and need no agent.

mod sources;

use bevy::ecs::system::SystemParam;
use bevy::prelude::*;
use bevy_ecs_tilemap::prelude::*;

use super::navigation::{entity_of, id_of, place_of, pos_of, tile_of};
use super::{Destination, NavGraph, NavPath, NavRange, NavRoute, OnMap};
use crate::agent::PathReport;
use crate::grid::{Pos, cost_to_f64};
use crate::planner::{
    self, Method, OptionSet, Query as Question, RouteSearch, Survey, User, explain,
};
use crate::search::{Algorithm, LinkedRange, NoPath, Searcher, Terms};
use crate::world::{Move, NavError, Place, Terrain};
use sources::{NearestTo, Sources, extend, path_to};

/// Answers queries about any map immediately, outside the frame budget.
///
/// The pathfinder sees each map as it was at the last [`NavSystems::Sync`](crate::NavSystems::Sync). It reads no `Transform`,
/// so a system can use it while moving entities. For a [`Destination::entity`], it uses the entity's position at the end of the
/// last frame, or its spawn position if it was spawned since then. Wherever a method takes a map, you can pass `(map, "boat")`
/// to use a profile.
///
/// Queries cross links to other maps, as agents do. A plain `TilePos` is always on the map that you pass in.
/// [`route`](Self::route) and the methods that end in `_across` name the map of each tile. Only the sight queries,
/// [`march`](Self::march) and [`turns`](Self::turns) are limited to one map.
///
/// A `Vec2` position is in the map's *flat coordinates*. Those are the world's x and y in a 2D game, and x and -z for a map
/// that lies in XZ. The methods that end in `_3d` take and give a `Vec3`.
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
    /// The path may take links to other maps, as an agent does. Its cost then covers the whole route, but its
    /// [`tiles`](NavPath::tiles) are only the tiles on `map`. Use [`route`](Self::route) to get the tiles on every map.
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
    /// If there is no path. The error gives the reason.
    #[doc(alias("find_path", "shortest_path"))]
    pub fn path<'a>(
        &mut self,
        map: impl Into<OnMap<'a>>,
        from: TilePos,
        to: impl Into<Destination>,
    ) -> Result<NavPath, NavError> {
        self.path_with(map, from, to, Algorithm::Auto)
    }

    /// Like [`path`](Self::path), but uses the given algorithm.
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
    /// If the algorithm finds no path. The error gives the reason.
    pub fn path_with<'a>(
        &mut self,
        map: impl Into<OnMap<'a>>,
        from: TilePos,
        to: impl Into<Destination>,
        algorithm: Algorithm,
    ) -> Result<NavPath, NavError> {
        self.route_with(map.into(), from, &to.into(), algorithm)
            .map(NavRoute::into_path)
    }

    /// A cheapest route over any maps that [links](crate::NavLink::between) or [stacked floors](crate::NavFloors) join. It
    /// has the path on each map in turn, the links between them and the total cost.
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
    /// If there is no route. The error gives the reason.
    pub fn route<'a>(
        &mut self,
        map: impl Into<OnMap<'a>>,
        from: TilePos,
        to: impl Into<Destination>,
    ) -> Result<NavRoute, NavError> {
        self.route_with(map.into(), from, &to.into(), Algorithm::Auto)
    }

    fn route_with(
        &mut self,
        on: OnMap,
        from: TilePos,
        to: &Destination,
        algorithm: Algorithm,
    ) -> Result<NavRoute, NavError> {
        let (order, profile) = (to.to_order(), on.profile.into());
        let terrain = self.sources.terrain(on, &profile)?;
        let from = tile_of(terrain.graph.standing_for(pos_of(from)));
        let mut at = place_of(on.map, from);
        if let Some(route) = self.sources.route_without_search(terrain, at, &order) {
            return route;
        }
        let nearest = algorithm
            .is_exact()
            .then_some(NearestTo(from, &mut self.survey));
        let legs = self.sources.legs(terrain, &order, nearest)?;
        if algorithm.is_walker() {
            self.sources
                .warn_of(order.given - OptionSet::SMOOTHED, User::Walker);
        }
        let mut route = NavRoute::new(on.map);
        for (order, mut question) in legs {
            question.method = Method::Search(algorithm);
            let found = RouteSearch::new(at).finish(terrain, &question, &mut self.searcher)?;
            at = found.end();
            extend(&mut route, terrain, found, (&order, &question))?;
        }
        Ok(route)
    }

    /// Whether any path leads from one tile to another, including paths through other maps. If all steps and links are two-way,
    /// this is a look-up and needs no search. Returns false if the map is not ready. Returns false and logs a warning if the
    /// map has no such profile.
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
        let on = map.into();
        self.reaches_across(on, from, (on.map, to))
    }

    /// As [`reaches`](Self::reaches), to a tile of any map.
    ///
    /// ```
    /// # use bevy::prelude::*;
    /// # use bevy_ecs_tilemap::prelude::*;
    /// # use bevy_tilenav::prelude::*;
    /// # fn example(mut pathfinder: Pathfinder, [hall, attic]: [Entity; 2], from: TilePos, to: TilePos) {
    /// let can_climb = pathfinder.reaches_across(hall, from, (attic, to));
    /// # }
    /// ```
    pub fn reaches_across<'a>(
        &mut self,
        map: impl Into<OnMap<'a>>,
        from: TilePos,
        (far_map, to): (Entity, TilePos),
    ) -> bool {
        let (on, world) = (map.into(), &self.sources.navigation.runtime.world);
        self.sources.graph_or_warn(on).is_some_and(|graph| {
            let terrain = Terrain {
                world,
                graph,
                profile: &on.profile.into(),
            };
            planner::reaches(
                terrain,
                graph.standing_for(pos_of(from)),
                place_of(
                    far_map,
                    terrain
                        .graph_of(id_of(far_map))
                        .map_or(to, |far| tile_of(far.standing_for(pos_of(to)))),
                ),
                &mut self.searcher,
            )
        })
    }

    /// Whether the line between two tiles' centres is free of opaque tiles and thin walls. The answer is the same in both
    /// directions, and the two end tiles may be opaque. Returns false if the map is not ready. Returns false and logs a warning
    /// if the map has no such profile.
    ///
    /// Whatever blocks a profile's movement also blocks its sight, unless a [rule](crate::NavMap::transparent) or a
    /// [`NavOpaque`](crate::NavOpaque) says otherwise. Fog of war does not affect the answer.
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

    /// Like [`sees`](Self::sees), but between two world positions. The tiles under the two positions do not block sight.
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

    /// As [`sees_point`](Self::sees_point), for positions at any height above the map. A hill does not block the view.
    ///
    /// ```
    /// # use bevy::prelude::*;
    /// # use bevy_tilenav::prelude::*;
    /// # fn example(pathfinder: Pathfinder, map: Entity, guard: Transform, thief: Transform) {
    /// let is_spotted = pathfinder.sees_point_3d(map, guard.translation, thief.translation);
    /// # }
    /// ```
    pub fn sees_point_3d<'a>(&self, map: impl Into<OnMap<'a>>, from: Vec3, to: Vec3) -> bool {
        let on = map.into();
        self.sees_point(
            on,
            self.sources.flatten(on, from),
            self.sources.flatten(on, to),
        )
    }

    /// The tiles that are visible from a tile, walls included, within a radius in steps. The list is empty if the map is not
    /// ready.
    ///
    /// For tiles that are not opaque, the result agrees with [`sees`](Self::sees), so sight between two such tiles is
    /// symmetric. An opaque tile is visible if any light falls on it, or if it is a corner between two visible opaque tiles.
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

    /// Every tile that an agent can reach for `budget`, with the cost and the path to each tile. The range crosses links to
    /// other maps, whose tiles are in [`NavRange::places`]. The terms apply on `map`.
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
        let profile = on.profile.into();
        let terrain = Terrain {
            world: &self.sources.navigation.runtime.world,
            graph: self.sources.graph(on)?,
            profile: &profile,
        };
        let range = LinkedRange::new(
            &terrain,
            place_of(on.map, tile_of(terrain.graph.standing_for(pos_of(from)))),
            budget,
            terms,
            self.searcher.linked.sweep(),
        )?;
        Ok(NavRange::new(terrain, range))
    }

    /// Finds the route to a destination that takes the fewest turns, with `budget` movement points per turn. Among such routes
    /// it picks the cheapest. Returns one path for each turn, or an empty list if `from` is already at the destination.
    ///
    /// Points left over at the end of a turn are lost, so the result is not always a cheapest [`path`](Self::path). `terms`
    /// apply as they do for [`turns`](Self::turns), together with the destination's own terms. The route never takes a link to
    /// another map.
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
    /// If there is no path. The error is [`NoPath::OverLimit`] if every route has a stretch that does not fit in one turn, and
    /// [`NoPath::GoalOffMap`] if the destination is on another map.
    #[doc(alias("fewest_turns", "multi_turn"))]
    pub fn march<'a>(
        &mut self,
        map: impl Into<OnMap<'a>>,
        from: TilePos,
        to: impl Into<Destination>,
        budget: f32,
        terms: &Terms,
    ) -> Result<Vec<NavPath>, NavError> {
        let (on, order) = (map.into(), to.into().to_order());
        let profile = on.profile.into();
        let terrain @ Terrain { graph, .. } = self.sources.terrain(on, &profile)?;
        let (order, question) = &self.sources.legs(terrain, &order, None)?[0];
        self.sources.warn_of(order.given, User::March);
        let question = &question.part_on(graph.map).ok_or(NoPath::GoalOffMap)?;
        let mut goal = searchable(question)?.goal.clone();
        goal.terms = goal.terms.and(terms);
        let found = (self.searcher).march(
            graph.navigator,
            graph.standing_for(pos_of(from)),
            &goal,
            budget,
        )?;
        let mut start = 0;
        let turns = goal.terms.try_turns(graph.grid(), &found.path, budget)?;
        let paths = turns.into_iter().map(|(end, cost)| {
            let tiles = &found.path[std::mem::replace(&mut start, end)..=end];
            let turn = PathReport {
                tiles: tiles.to_vec(),
                moves: Move::along(graph, tiles),
                cost: cost_to_f64(cost) as f32,
                ..default()
            };
            path_to(turn, (order, question), found.target)
        });
        Ok(paths.collect())
    }

    /// Splits a path into the fewest turns that each cost at most `budget`, and returns the tiles entered in each turn. To find
    /// the path that takes the fewest turns, use [`march`](Self::march).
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
    /// [`NoPath::IllegalStep`] if a step cannot be taken or the path [leaves its map](NavPath::leaves_map).
    /// Also if the map is not ready, or a cost is out of range.
    pub fn turns<'a, 'p>(
        &self,
        map: impl Into<OnMap<'a>>,
        path: &'p NavPath,
        budget: f32,
        terms: &Terms,
    ) -> Result<Vec<&'p [TilePos]>, NavError> {
        if path.leaves_map() {
            return Err(NoPath::IllegalStep.into());
        }
        let tiles: Vec<Pos> = path.tiles().iter().copied().map(pos_of).collect();
        let turns = terms.try_turns(self.sources.graph(map.into())?.grid(), &tiles, budget)?;
        let mut start = 0;
        let entered = |(end, _)| &path.tiles()[std::mem::replace(&mut start, end) + 1..=end];
        Ok(turns.into_iter().map(entered).collect())
    }

    /// The choke points: every tile of `map` that would leave no path if it alone were blocked. The list is sorted. Routes
    /// through other maps count as paths.
    ///
    /// To test several tiles at once, and see the route that would be left, ask for a [`path`](Self::path)
    /// [`under`](Destination::under) terms that block those tiles.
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
    /// If there is no path even before any tile is blocked.
    #[doc(alias("chokepoints", "articulation_points"))]
    pub fn seals<'a>(
        &mut self,
        map: impl Into<OnMap<'a>>,
        from: TilePos,
        to: impl Into<Destination>,
    ) -> Result<Vec<TilePos>, NavError> {
        let on = map.into();
        let seals = self
            .seals_across(on, from, to)?
            .into_iter()
            .filter(|it| it.0 == on.map);
        Ok(seals.map(|it| it.1).collect())
    }

    /// As [`seals`](Self::seals), but it lists such tiles on every linked map, each with its map.
    ///
    /// ```
    /// # use bevy::prelude::*;
    /// # use bevy_ecs_tilemap::prelude::*;
    /// # use bevy_tilenav::prelude::*;
    /// # fn example(mut pathfinder: Pathfinder, [hall, cellar]: [Entity; 2], gate: TilePos, site: TilePos) -> Result {
    /// let seals = pathfinder.seals_across(hall, gate, Destination::tile(4, 2).on(cellar))?;
    /// let may_build = !seals.contains(&(cellar, site));
    /// # Ok(()) }
    /// ```
    ///
    /// # Errors
    /// If there is no path even before any tile is blocked.
    pub fn seals_across<'a>(
        &mut self,
        map: impl Into<OnMap<'a>>,
        from: TilePos,
        to: impl Into<Destination>,
    ) -> Result<Vec<(Entity, TilePos)>, NavError> {
        let (on, order) = (map.into(), to.into().to_order());
        let profile = on.profile.into();
        let terrain = self.sources.terrain(on, &profile)?;
        let legs = self.sources.legs(terrain, &order, None)?;
        self.sources.warn_of(order.given, User::Seals);
        let legs = legs.into_iter().map(|(_, question)| question);
        let seals = planner::seals(terrain, pos_of(from), legs, &mut self.searcher)?;
        Ok(seals
            .into_iter()
            .map(|it| (entity_of(it.map), tile_of(it.tile)))
            .collect())
    }

    /// Gives each member of a squad its own tile, from the tiles that a destination allows, such as
    /// `Destination::from(target).beside()`. As many members as possible get a tile, at the lowest total cost. The tiles are on
    /// `map`, but the routes to them may cross other maps.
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
    /// For a large squad that is far away, the total cost may be [higher than the optimum](Searcher::spread).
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
        let on = map.into();
        let starts = Vec::from_iter(squad.into_iter().map(|it| place_of(on.map, it)));
        let places = self.spread_over(on, &starts, &to.into(), true)?;
        Ok(places
            .into_iter()
            .map(|it| Some(tile_of(it?.tile)))
            .collect())
    }

    /// Like [`spread`](Self::spread), but the squad and the destination may be on any maps. `map` gives the profile. It is also
    /// the destination's map if the destination does not name one.
    ///
    /// ```
    /// # use bevy::prelude::*;
    /// # use bevy_ecs_tilemap::prelude::*;
    /// # use bevy_tilenav::prelude::*;
    /// # fn example(mut pathfinder: Pathfinder, hall: Entity, squad: Vec<(Entity, TilePos)>, foe: Entity) -> Result {
    /// let places = pathfinder.spread_across(hall, squad, Destination::entity(foe).beside())?;
    /// # Ok(()) }
    /// ```
    ///
    /// # Errors
    /// If the map is not ready, or the destination is on no map.
    pub fn spread_across<'a>(
        &mut self,
        map: impl Into<OnMap<'a>>,
        squad: impl IntoIterator<Item = (Entity, TilePos)>,
        to: impl Into<Destination>,
    ) -> Result<Vec<Option<(Entity, TilePos)>>, NavError> {
        let starts = Vec::from_iter(squad.into_iter().map(|(map, tile)| place_of(map, tile)));
        let places = self.spread_over(map.into(), &starts, &to.into(), false)?;
        Ok(places
            .into_iter()
            .map(|it| it.map(|it| (entity_of(it.map), tile_of(it.tile))))
            .collect())
    }

    fn spread_over(
        &mut self,
        on: OnMap,
        starts: &[Place],
        to: &Destination,
        ends_on_map: bool,
    ) -> Result<Vec<Option<Place>>, NavError> {
        let (order, profile) = (to.to_order(), on.profile.into());
        let terrain = self.sources.terrain(on, &profile)?;
        let (_, mut question) = self.sources.legs(terrain, &order, None)?.swap_remove(0);
        self.sources.warn_of(order.given, User::Spread);
        if ends_on_map {
            question = question
                .part_on(terrain.graph.map)
                .ok_or(NoPath::GoalOffMap)?;
        }
        planner::spread(terrain, starts, searchable(&question)?, &mut self.searcher)
    }

    /// The remaining cost from a tile to the goal of the [`NavField`](crate::NavField) on the entity `field`. The tile is on
    /// the field's own map.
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
        let tile = pos_of(from);
        Ok((self.sources).ask_field(id_of(field), |it| {
            it.distance(Place {
                map: it.terrain.graph.map,
                tile,
            })
        })? as f32)
    }

    /// As [`distance`](Self::distance), from a tile of any linked map.
    ///
    /// ```
    /// # use bevy::prelude::*;
    /// # use bevy_ecs_tilemap::prelude::*;
    /// # use bevy_tilenav::prelude::*;
    /// # fn example(pathfinder: Pathfinder, field: Entity, cellar: Entity, creep: TilePos) -> Result {
    /// let way_left = pathfinder.distance_across(field, (cellar, creep))?;
    /// # Ok(()) }
    /// ```
    ///
    /// # Errors
    /// If no way leads from the tile, or the field is not up to date there.
    pub fn distance_across(
        &self,
        field: Entity,
        (map, from): (Entity, TilePos),
    ) -> Result<f32, NavError> {
        Ok((self.sources).ask_field(id_of(field), |it| it.distance(place_of(map, from)))? as f32)
    }

    /// The tile at a world position, if the map is ready and the position is on the map. For a wide profile, this is the tile
    /// on which an agent at that position is placed. In a chunked world, the tile does not have to be loaded.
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

    /// As [`tile_at`](Self::tile_at), for a position at any height above the map.
    ///
    /// ```
    /// # use bevy::prelude::*;
    /// # use bevy_ecs_tilemap::prelude::*;
    /// # use bevy_tilenav::prelude::*;
    /// # fn example(pathfinder: Pathfinder, map: Entity, hit: Vec3) {
    /// let hovered: Option<TilePos> = pathfinder.tile_at_3d(map, hit);
    /// # }
    /// ```
    pub fn tile_at_3d<'a>(&self, map: impl Into<OnMap<'a>>, world: Vec3) -> Option<TilePos> {
        let on = map.into();
        self.tile_at(on, self.sources.flatten(on, world))
    }

    /// As [`position_of`](Self::position_of), in three dimensions and at the tile's [height](crate::NavHeight).
    ///
    /// ```
    /// # use bevy::prelude::*;
    /// # use bevy_ecs_tilemap::prelude::*;
    /// # use bevy_tilenav::prelude::*;
    /// # fn example(pathfinder: Pathfinder, map: Entity) {
    /// let start: Option<Vec3> = pathfinder.position_of_3d(map, TilePos::new(3, 4));
    /// # }
    /// ```
    pub fn position_of_3d<'a>(&self, map: impl Into<OnMap<'a>>, tile: TilePos) -> Option<Vec3> {
        let on = map.into();
        Some(
            self.sources
                .graph_or_warn(on)?
                .on_ground(self.position_of(on, tile)?),
        )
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

/// Fails for a question about a field or a given path.
fn searchable(question: &Question) -> Result<&Question, NavError> {
    matches!(question.method, Method::Search(_))
        .then_some(question)
        .ok_or(NavError::WrongField)
}
