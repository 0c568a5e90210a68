//! What a [`Pathfinder`](crate::Pathfinder) reads, and how it turns a destination into questions.

use bevy::ecs::entity::Entities;
use bevy::ecs::system::SystemParam;
use bevy::prelude::*;
use bevy_ecs_tilemap::prelude::*;
use smallvec::SmallVec;

use crate::agent::PathReport;
use crate::grid::cost_to_f64;
use crate::planner::{
    Aim, Asker, FieldView, Host, Method, OnField, OptionSet, Order, Progress, Pursuit,
    Query as Question, Sighting, Survey, User, explain, narrow_at_once,
};
use crate::plugin::agent::Sightings;
use crate::plugin::navigation::{Navigation, entity_of, id_of, pos_of};
use crate::plugin::transform_cache::CachedPositions;
use crate::plugin::{NavField, NavGraph, NavPath, NavRoute, OnMap, RouteLink};
use crate::search::{Atlas, Found, NoPath, Smoothed};
use crate::world::{GraphView, Id, Move, NavError, Place, ProfileId, Terrain, World as NavWorld};

/// The questions to ask in turn, each with the order as it stands on that leg.
type Legs = SmallVec<[(Order, Question); 1]>;

/// The start tile of a query that needs only the nearest target, and the memory for the survey that finds that target.
pub(super) struct NearestTo<'a>(pub TilePos, pub &'a mut Survey);

#[derive(SystemParam)]
pub(super) struct Sources<'w, 's> {
    pub navigation: Res<'w, Navigation>,
    pub graphs: Query<'w, 's, &'static NavGraph>,
    fields: Query<'w, 's, (), With<NavField>>,
    sightings: Sightings<'w, 's>,
    positions: CachedPositions<'w, 's>,
    entities: &'w Entities,
}

impl Host for Sources<'_, '_> {
    fn exists(&self, id: Id) -> bool {
        self.entities.contains(entity_of(id))
    }

    fn warn_of_unknown_floor(&self) {
        self.sightings.warn_of_unknown_floor();
    }

    fn locate(&self, id: Id, world: &NavWorld) -> Option<Sighting<'_>> {
        let entity = entity_of(id);
        (self.sightings).of(entity, self.positions.locate(entity), world)
    }
}

impl Sources<'_, '_> {
    pub fn graph(&self, on: OnMap) -> Result<GraphView<'_>, NavError> {
        let graph = self
            .navigation
            .runtime
            .world
            .graph(id_of(on.map), &on.profile.into());
        graph.map_err(|reason| explain(reason, id_of(on.map), self))
    }

    /// The terrain for a query that searches. From now on, indexes are built for the profile's graphs.
    pub fn terrain<'a>(
        &'a self,
        on: OnMap,
        profile: &'a ProfileId<'a>,
    ) -> Result<Terrain<'a>, NavError> {
        let graph = self.graph(on).inspect(GraphView::note_question)?;
        Ok(Terrain {
            world: &self.navigation.runtime.world,
            graph,
            profile,
        })
    }

    /// The graph, for methods that cannot return an error. A faulty map has already logged its own warning.
    pub fn graph_or_warn(&self, on: OnMap) -> Option<GraphView<'_>> {
        let graph = self.graph(on);
        if let Err(NavError::NoSuchProfile) = graph {
            self.navigation.warn(format!(
                "a Pathfinder was asked about the profile {:?}, which the map does not have",
                on.profile
            ));
        }
        graph.ok()
    }

    /// A position in the flat coordinates of a map.
    pub fn flatten(&self, on: OnMap, world: Vec3) -> Vec2 {
        self.navigation
            .runtime
            .world
            .projection(id_of(on.map))
            .flatten(world)
            .truncate()
    }

    /// Warns of each of the `unused` options that an order has.
    pub fn warn_of(&self, given: OptionSet, user: User) {
        user.warnings(given).for_each(|it| self.navigation.warn(it));
    }

    /// Answers a question about the field on an entity.
    pub fn ask_field<T>(
        &self,
        field: Id,
        question: impl Fn(FieldView) -> Result<T, NavError>,
    ) -> Result<T, NavError> {
        let runtime = &self.navigation.runtime;
        if !self.fields.contains(entity_of(field)) {
            return Err(NavError::TargetGone);
        }
        runtime.fields.spec(field).ok_or(NavError::FieldNotReady)?;
        runtime.fields.ask(field, &runtime.world, question)
    }

    /// The route for an order that takes no search. `None` for any other order.
    pub fn route_without_search(
        &self,
        terrain: Terrain,
        from: Place,
        order: &Order,
    ) -> Option<Result<NavRoute, NavError>> {
        match order.aim {
            Aim::OnField(on) => Some(self.route_on_field(terrain, from, order, on)),
            Aim::Along(_) => Some(self.rest_of_given_path(terrain, from, order)),
            _ => None,
        }
    }

    fn rest_of_given_path(
        &self,
        terrain: Terrain,
        from: Place,
        order: &Order,
    ) -> Result<NavRoute, NavError> {
        let (order, question) = self.legs(terrain, order, None)?.swap_remove(0);
        let Method::Given(path) = &question.method else {
            return Err(NoPath::NoGoal.into());
        };
        let start = terrain.vertex(from).ok_or(NoPath::StartOffMap)?;
        let progress = Progress {
            reached: order.aim.stage().unwrap_or(0),
            may_be_beside: false,
        };
        let mut route = NavRoute::new(entity_of(from.map));
        extend(
            &mut route,
            terrain,
            path.rest(terrain, start, progress, &question)?,
            (&order, &question),
        )?;
        Ok(route)
    }

    /// The whole way along a field, or away from its goals.
    fn route_on_field(
        &self,
        terrain: Terrain,
        from: Place,
        order: &Order,
        OnField { field, flee }: OnField,
    ) -> Result<NavRoute, NavError> {
        let (order, question) = self.legs(terrain, order, None)?.swap_remove(0);
        terrain.vertex(from).ok_or(NoPath::StartOffMap)?;
        let places = self.ask_field(field, |it| {
            it.whole_path(terrain, from, flee, question.goal.limit)
        })?;
        let price = |from, to| terrain.cost_between(terrain.vertex(from)?, terrain.vertex(to)?);
        let mut route = NavRoute::new(entity_of(from.map));
        extend(
            &mut route,
            terrain,
            Found::over(places, price).ok_or(NoPath::IllegalStep)?,
            (&order, &question),
        )?;
        Ok(route)
    }

    /// One leg for each waypoint, or one lap of a patrol. There is always at least one leg. With `nearest`, a choice among many
    /// targets keeps only the targets that could be the nearest.
    pub fn legs(
        &self,
        Terrain { graph, profile, .. }: Terrain,
        order: &Order,
        nearest: Option<NearestTo>,
    ) -> Result<Legs, NavError> {
        let runtime = &self.navigation.runtime;
        let asker = Asker {
            world: &runtime.world,
            targets: &runtime.shared.targets,
            host: self,
            graph,
            profile,
        };
        self.warn_of(order.given, order.aim.user());
        graph
            .side()
            .inspect(|_| self.warn_of(order.given, User::SideView));
        if let Some(NearestTo(from, survey)) = nearest
            && let Some(start) = graph.shape().node(pos_of(from))
            && order.aim.among(&order.options).is_some()
        {
            let question = narrow_at_once(&order.question(asker)?, (asker, start), survey);
            // The kind of goal decides which error is reported, as it does for an agent.
            let question =
                question.map_err(|it| order.aim.clone().recover(it).err().unwrap_or(it))?;
            return Ok([(order.clone(), question)].into());
        }
        let (count, patrol) = match &order.aim {
            Aim::Waypoints(it) if !it.tiles.is_empty() => (it.tiles.len(), it.patrol),
            _ => return Ok([(order.clone(), order.resolve(asker)?)].into()),
        };
        let leg = |next| {
            let mut order = order.clone();
            if let Aim::Waypoints(waypoints) = &mut order.aim {
                waypoints.next = next;
            }
            order.resolve(asker).map(|question| (order, question))
        };
        (0..count).chain(patrol.then_some(0)).map(leg).collect()
    }
}

/// Adds what a search for an order's question has found to a route.
pub(super) fn extend(
    route: &mut NavRoute,
    terrain: Terrain,
    found: Found,
    (order, question): (&Order, &Question),
) -> Result<(), NavError> {
    let (mut left, end) = (found.len(), found.end());
    let part = question
        .parts()
        .find(|it| it.map == end.map)
        .unwrap_or(question);
    let mut before = None;
    for leg in found.legs {
        if let Some((from, cost)) = before.replace((leg.end(), leg.link_cost)) {
            let link = terrain.link(from, leg.start()).ok_or(NoPath::IllegalStep)?;
            route.cross(RouteLink::new(&link, cost_to_f64(cost) as f32));
        }
        let corners = match &question.method {
            Method::Given(path) => path.corners_of_rest(left),
            _ => Vec::new(),
        };
        left -= leg.tiles.len();
        let mut path = PathReport {
            cost: cost_to_f64(leg.cost) as f32,
            tiles: leg.tiles,
            ..default()
        };
        if left == 0 {
            path.shortfall = found.shortfall;
        }
        if question.smooth && terrain.graph_of(leg.map)?.side().is_none() {
            let corners = Vec::from_iter(corners.into_iter().filter(|&it| it < path.tiles.len()));
            let (grid, terms) = (
                terrain.graph_of(leg.map)?.grid(),
                question.terms_on(leg.map),
            );
            if let Ok((smoothed, _)) =
                Smoothed::with_runs(grid, &path.tiles, terms, Vec2::ZERO, &corners)
            {
                path = PathReport {
                    tiles: smoothed.tiles,
                    corners: smoothed.corners,
                    cost: smoothed.cost as f32,
                    ..path
                };
            }
        }
        path.moves = Move::along(terrain.graph_of(leg.map)?, &path.tiles);
        route.walk(path_to(path, (order, part), found.target));
    }
    Ok(())
}

/// A path to the target that a search for an order's question has `found`.
pub(super) fn path_to(
    path: PathReport,
    (order, question): (&Order, &Question),
    found: usize,
) -> NavPath {
    let mut path = NavPath::new(path, order.aim.target_index(question, found));
    let chosen = question.rival(found).map(|it| it.id).or(order.aim.entity());
    path.chosen = chosen.map(entity_of);
    path
}
