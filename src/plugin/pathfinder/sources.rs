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
use crate::plugin::{NavField, NavGraph, NavPath, OnMap};
use crate::search::{NoPath, Smoothed};
use crate::world::{GraphView, Id, NavError, World as NavWorld};

/// The questions to ask in turn, each with the order as it stands on that leg.
type Legs = SmallVec<[(Order, Question); 1]>;

/// The tile from which only the nearest target matters, and the memory for the survey that finds it.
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

    /// As [`graph`](Self::graph), for a question that searches. The graph gets indexes from now on.
    pub fn searched_graph(&self, on: OnMap) -> Result<GraphView<'_>, NavError> {
        self.graph(on).inspect(GraphView::note_question)
    }

    /// For an answer that has no room for a reason. A map that is at fault has had its warning.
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

    /// The path for an order that takes no search. `None` for any other order.
    pub fn path_without_search(
        &self,
        graph: GraphView,
        on: OnMap,
        from: TilePos,
        order: &Order,
    ) -> Option<Result<NavPath, NavError>> {
        match order.aim {
            Aim::OnField(OnField { field, flee }) => {
                Some(self.path_on_field(graph, from, order, field, flee))
            }
            Aim::Along(_) => Some(self.rest_of_given_path(graph, on, from, order)),
            _ => None,
        }
    }

    fn rest_of_given_path(
        &self,
        graph: GraphView,
        on: OnMap,
        from: TilePos,
        order: &Order,
    ) -> Result<NavPath, NavError> {
        let (_, question) = self.legs(graph, on, order, None)?.swap_remove(0);
        let Method::Given(path) = &question.method else {
            return Err(NoPath::NoGoal.into());
        };
        let start = (graph.shape().node(pos_of(from))).ok_or(NoPath::StartOffMap)?;
        let progress = Progress {
            reached: order.aim.stage().unwrap_or(0),
            may_be_beside: false,
        };
        let (tiles, cost) = path.rest(graph, start, progress, &question.goal)?;
        let mut rest = PathReport {
            cost: cost_to_f64(cost) as f32,
            tiles,
            shortfall: path.shortfall,
            corners: Vec::new(),
        };
        if question.smooth {
            let (terms, corners) = (&question.goal.terms, path.corners_of_rest(rest.tiles.len()));
            let (smoothed, _) =
                Smoothed::with_runs(graph.grid(), &rest.tiles, terms, Vec2::ZERO, &corners)?;
            rest.tiles = smoothed.tiles;
            rest.corners = smoothed.corners;
            rest.cost = smoothed.cost as f32;
        }
        Ok(NavPath::new(rest, 0))
    }

    /// The whole way along a field, or away from its goals.
    fn path_on_field(
        &self,
        graph: GraphView,
        from: TilePos,
        order: &Order,
        field: Id,
        flee: bool,
    ) -> Result<NavPath, NavError> {
        self.warn_of(order.given, order.aim.user());
        if !graph.grid().contains(pos_of(from)) {
            return Err(NoPath::StartOffMap.into());
        }
        let limit = order.options.goal.limit;
        let tiles = self.ask_field(field, |it| it.whole_path(graph, pos_of(from), flee, limit))?;
        let cost = graph.grid().path_cost(&tiles).unwrap_or_default() as f32;
        Ok(NavPath::new(
            PathReport {
                tiles,
                cost,
                ..default()
            },
            0,
        ))
    }

    /// One leg for each waypoint, and one lap of a patrol. There is always at least one. With a `nearest`, a choice among
    /// many targets keeps only those that can win.
    pub fn legs(
        &self,
        graph: GraphView,
        on: OnMap,
        order: &Order,
        nearest: Option<NearestTo>,
    ) -> Result<Legs, NavError> {
        let runtime = &self.navigation.runtime;
        let asker = Asker {
            world: &runtime.world,
            targets: &runtime.shared.targets,
            host: self,
            graph,
            profile: &on.profile.into(),
        };
        self.warn_of(order.given, order.aim.user());
        if let Some(NearestTo(from, survey)) = nearest
            && let Some(start) = graph.shape().node(pos_of(from))
            && order.aim.among(&order.options).is_some()
        {
            let question = narrow_at_once(&order.question(asker)?, (asker, start), survey);
            // The kind of goal names the failure, as it does for an agent.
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

    /// As [`legs`](Self::legs), for a question that keeps to one map, and that map.
    pub fn legs_on_one_map(
        &self,
        on: OnMap,
        order: &Order,
        mut nearest: Option<NearestTo>,
    ) -> Result<(GraphView<'_>, Legs), NavError> {
        let (graph, profile) = (self.searched_graph(on)?, on.profile.into());
        // A survey would follow the links to other maps.
        nearest.take_if(|_| {
            self.navigation
                .runtime
                .world
                .exits(graph.map, &profile)
                .next()
                .is_some()
        });
        let is_elsewhere =
            order.aim.entity().is_none() && order.options.map.is_some_and(|map| map != graph.map);
        let legs = (!is_elsewhere)
            .then(|| self.legs(graph, on, order, nearest))
            .transpose()?;
        let legs = legs.filter(|legs| legs.iter().all(|(_, question)| question.map == graph.map));
        Ok((graph, legs.ok_or(NoPath::GoalOffMap)?))
    }
}
