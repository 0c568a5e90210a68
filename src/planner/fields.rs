//! Flow fields that any number of agents share, kept up to date within the budget.

mod view;

pub(crate) use view::FieldView;

use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::flight::Flight;
use super::{Asker, Claims, Host, Method, Order};
use crate::grid::{Edit, Pages, Revision};
use crate::search::{Field, Goal, NoPath};
use crate::world::{Change, Cursor, Effect, GraphView, Id, IdMap, NavError, ProfileId, World};

/// Clearing a field's memory cannot pause, so a plan begins new fields only for about this many cells.
const NEW_CELLS_PER_PLAN: usize = 1 << 20;

/// A field that has been brought up to date this often, and is still behind, is not worth waiting for.
const MAX_LAG: u32 = 4;

/// What a field is for.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct FieldSpec {
    pub map: Id,
    pub profile: ProfileId<'static>,
    /// Each with its value.
    pub orders: Vec<(Order, f32)>,
}

#[derive(Debug)]
struct SharedField {
    spec: FieldSpec,
    current: Result<Field, NavError>,
    /// The field being built for a target that has moved.
    next: Option<Field>,
    /// The state of the graph that both have been told of.
    seen: Option<Revision>,
    pages: Option<Arc<Pages>>,
    /// The goals of the latest field to be begun.
    goals: Vec<(Goal, f32)>,
    /// For each order to end in sight of something: how things stood there, and its goal then.
    sighted: Vec<Option<(u64, Result<Goal, NavError>)>>,
    /// One for each profile of its map.
    flights: Vec<Flight>,
    /// Changes when the distances or the ways to flee do.
    shown: Revision,
    /// How often it has changed since it last had nothing to do.
    lag: u32,
}

impl SharedField {
    fn is_behind(&self) -> bool {
        self.next.is_some() || self.current.as_ref().is_ok_and(|field| !field.is_settled())
    }

    fn is_busy(&self) -> bool {
        self.is_behind() || (self.current.is_ok() && self.flights.iter().any(Flight::is_behind))
    }

    fn is_building_flight(&self) -> bool {
        self.flights.iter().any(Flight::is_building)
    }

    /// Of several goals, those that cannot be found are passed over.
    fn goals<'a>(
        &mut self,
        world: &'a World,
        claims: &Claims,
        host: &dyn Host,
    ) -> Result<(GraphView<'a>, Vec<(Goal, f32)>), NavError> {
        let FieldSpec {
            map,
            profile,
            orders,
        } = &self.spec;
        let asker = Asker::new((world, claims, host), *map, profile)?;
        let graph = world.graph(*map, profile)?;
        let goal_of = |order: &Order| {
            let query = order.resolve(asker)?;
            if !matches!(query.method, Method::Search(_)) {
                return Err(NavError::WrongField);
            }
            if query.map != graph.map {
                return Err(NoPath::GoalOffMap.into());
            }
            query.goal.check(graph.grid())?;
            Ok(Goal {
                near: query.goal.near,
                ..Goal::any_of(query.goal.targets)
            })
        };
        let (mut goals, mut reason) = (Vec::new(), NoPath::NoGoal.into());
        self.sighted.resize(orders.len(), None);
        for ((order, value), sighted) in orders.iter().zip(&mut self.sighted) {
            if !(..=Field::MAX_VALUE).contains(&value.abs()) {
                return Err(NoPath::BadCost.into());
            }
            let stamp = order.sight_stamp(asker);
            let known = sighted.take().filter(|&(then, _)| Some(then) == stamp);
            let goal = known.map_or_else(|| goal_of(order), |(_, goal)| goal);
            *sighted = stamp.map(|stamp| (stamp, goal.clone()));
            match goal {
                Ok(goal) => goals.push((goal, *value)),
                Err(NavError::WrongField) => return Err(NavError::WrongField),
                Err(other) => reason = other,
            }
        }
        (!goals.is_empty()).then_some((graph, goals)).ok_or(reason)
    }

    /// Tells the ways to flee for each profile whether they are wanted, and of edits that the field does not see.
    fn follow_profiles(&mut self, graph: GraphView, is_fled: impl Fn(usize) -> bool) {
        let graphs = graph.owner.graphs();
        self.flights.resize_with(graphs.len(), Flight::default);
        for (profile, (flight, own)) in self.flights.iter_mut().zip(graphs.iter()).enumerate() {
            flight.note_demand(is_fled(profile));
            if profile != graph.profile {
                flight.note_graph(own.navigator.grid().revision());
            }
        }
    }

    fn follow(
        &mut self,
        graph: GraphView,
        goals: Vec<(Goal, f32)>,
        changes: &[Change],
        cells_left: &mut usize,
    ) {
        let grid = graph.grid();
        self.seen = Some(grid.revision());
        let is_reshaped = self.pages.as_ref() != grid.shape().pages();
        if is_reshaped {
            self.pages = grid.shape().pages().cloned();
        }
        let changes = changes
            .iter()
            .filter(|change| change.concerns(graph.map, graph.profile));
        let is_rebuilt = changes
            .clone()
            .any(|change| change.effect == Effect::Rebuilt);
        let (Ok(current), false) = (&mut self.current, is_rebuilt) else {
            self.current = match *cells_left {
                0 => Err(NavError::FieldNotReady),
                _ => Field::with_values(grid, goals.clone()).map_err(Into::into),
            };
            *cells_left = cells_left.saturating_sub(grid.shape().len());
            self.goals = goals;
            self.next = None;
            self.flights.iter_mut().for_each(Flight::clear);
            return;
        };
        for field in self.next.iter_mut().chain([&mut *current]) {
            if is_reshaped {
                field.reshape(grid);
            }
            for &Change { place, node, .. } in changes.clone() {
                // This has the field look again at every step onto the tile.
                field.note(grid, Edit::Cost(place.tile, grid.cost(place.tile)));
                if is_reshaped {
                    field.note_cell(grid, node);
                }
            }
        }
        if self.next.is_none() && self.goals != goals {
            self.next = Field::with_values(grid, goals.clone()).ok();
            self.goals = goals;
        }
    }

    fn update(&mut self, graph: GraphView, budget: u64) -> u64 {
        // A target that keeps moving must not starve the ways to flee.
        let mut work = 0;
        if self.is_building_flight() {
            work = self.update_flight(graph, budget.div_ceil(2));
        }
        work += self.update_distances(graph, budget.saturating_sub(work));
        work += self.update_flight(graph, budget.saturating_sub(work));
        self.lag *= u32::from(self.is_busy());
        work
    }

    fn update_flight(&mut self, graph: GraphView, budget: u64) -> u64 {
        let Ok(field) = &self.current else { return 0 };
        let mut behind = self.flights.iter().filter(|it| it.is_behind()).count() as u64;
        let flights = self.flights.iter_mut().zip(graph.owner.graphs().iter());
        let mut total = 0;
        for (flight, own) in flights.filter(|(flight, _)| flight.is_behind()) {
            // Each profile gets at least enough to begin.
            let share = (budget.saturating_sub(total) / behind).max(budget.min(1));
            behind -= 1;
            let (work, is_done) = flight.update(own.navigator.grid(), field, share);
            total += work;
            if is_done {
                self.shown = Revision::next();
            }
        }
        total
    }

    fn update_distances(&mut self, graph: GraphView, budget: u64) -> u64 {
        let repairs = |field: &Result<Field, NavError>| field.as_ref().map(Field::repairs).ok();
        let before = repairs(&self.current);
        // The field for a target that has moved gets half at least, however the old one is edited.
        let share = if self.next.is_some() {
            budget / 2
        } else {
            budget
        };
        let mut work = (self.current.as_mut()).map_or(0, |field| field.update(graph.grid(), share));
        work += (self.next.as_mut()).map_or(0, |next| next.update(graph.grid(), budget - work));
        let mut has_changed = repairs(&self.current) != before;
        if let Some(next) = (self.next).take_if(|next| next.repairs() > 0) {
            if let Ok(old) = std::mem::replace(&mut self.current, Ok(next)) {
                let old = Arc::new(old);
                self.flights.iter_mut().for_each(|it| it.keep_field(&old));
            }
            has_changed = true;
        }
        if has_changed {
            self.shown = Revision::next();
            self.lag += 1;
            self.flights.iter_mut().for_each(Flight::note_change);
            // It begins at once, or a target that keeps moving would keep it from ever doing so.
            work += self.update_flight(graph, budget.saturating_sub(work).max(1));
        }
        work
    }
}

#[derive(Debug, Default)]
pub(crate) struct Fields {
    fields: IdMap<SharedField>,
    read: Cursor,
}

impl Fields {
    /// Adds a field, or builds it anew if it is now for something else.
    pub fn set(&mut self, id: Id, spec: FieldSpec) {
        let is_alike = |known: &&mut SharedField| {
            (known.spec.map, &known.spec.profile) == (spec.map, &spec.profile)
        };
        // Values that a game keeps changing are taken up as a target that moves is.
        let is_revalued = |known: &&mut SharedField| {
            (known.spec.orders.iter().map(|it| &it.0)).eq(spec.orders.iter().map(|it| &it.0))
        };
        if let Some(known) = self
            .fields
            .get_mut(&id)
            .filter(is_alike)
            .filter(is_revalued)
        {
            known.spec = spec;
        } else {
            let current = Err(NavError::FieldNotReady);
            self.fields.insert(
                id,
                SharedField {
                    spec,
                    current,
                    next: None,
                    seen: None,
                    pages: None,
                    goals: Vec::new(),
                    sighted: Vec::new(),
                    flights: Vec::new(),
                    shown: Revision::next(),
                    lag: 0,
                },
            );
        }
    }

    pub fn contains(&self, id: Id) -> bool {
        self.fields.contains_key(&id)
    }

    pub fn retain(&mut self, keep: impl Fn(Id) -> bool) {
        self.fields.retain(|&id, _| keep(id));
    }

    /// Tells each field of the latest changes, and of where its target is. `fled` are those that agents
    /// flee from, each with a profile.
    pub fn follow(
        &mut self,
        world: &World,
        claims: &Claims,
        host: &dyn Host,
        fled: &FxHashSet<(Id, usize)>,
    ) {
        let changes = world
            .log
            .since(std::mem::replace(&mut self.read, world.log.head()));
        let mut cells_left = NEW_CELLS_PER_PLAN;
        for (id, field) in &mut self.fields {
            match field.goals(world, claims, host) {
                Ok((graph, goals)) => {
                    field.follow_profiles(graph, |profile| fled.contains(&(*id, profile)));
                    field.follow(graph, goals, changes, &mut cells_left);
                }
                Err(reason) => {
                    field.current = Err(reason);
                    field.next = None;
                }
            }
        }
    }

    /// Shares `budget` among the fields that have work to do, and returns the work done.
    pub fn update(&mut self, world: &World, budget: u64) -> u64 {
        let mut busy = self.fields.values().filter(|field| field.is_busy()).count() as u64;
        let mut work = 0;
        for field in self.fields.values_mut().filter(|field| field.is_busy()) {
            if let Ok(graph) = world.graph(field.spec.map, &field.spec.profile) {
                work += field.update(graph, budget.saturating_sub(work).div_ceil(busy));
            }
            busy -= 1;
        }
        work
    }

    /// Whether a field, or with `flee` the ways away from it, will soon be more up to date than now.
    pub fn is_catching_up(&self, id: Id, flee: bool) -> bool {
        self.fields.get(&id).is_some_and(|field| {
            let is_behind = if flee {
                field.is_busy()
            } else {
                field.is_behind()
            };
            (is_behind && field.lag < MAX_LAG)
                || matches!(field.current, Err(NavError::FieldNotReady))
        })
    }

    /// As [`get`](Self::get), with ways to flee on `graph` that are up to date, whatever it takes.
    pub fn get_for_fleeing<'a>(
        &'a self,
        id: Id,
        world: &'a World,
        graph: GraphView,
    ) -> Result<FieldView<'a>, NavError> {
        let mut view = self.get(id, world)?;
        if graph.map != view.graph.map {
            return Err(NavError::WrongField);
        }
        let (Some(flight), 1..) = (view.flights.get(graph.profile), view.field.repairs()) else {
            return Err(NavError::FieldNotReady);
        };
        view.escape = Some(flight.now(graph.grid(), view.field));
        Ok(view)
    }

    /// A field that has been told of every edit.
    pub fn get<'a>(&'a self, id: Id, world: &'a World) -> Result<FieldView<'a>, NavError> {
        let shared = self.fields.get(&id).ok_or(NavError::TargetGone)?;
        let field = shared.current.as_ref().map_err(|&reason| reason)?;
        let graph = world.graph(shared.spec.map, &shared.spec.profile)?;
        let view = FieldView {
            field,
            graph,
            revision: shared.shown,
            flights: &shared.flights,
            escape: None,
            is_outdated: shared.next.is_some(),
        };
        (shared.seen == Some(graph.grid().revision()))
            .then_some(view)
            .ok_or(NavError::FieldNotReady)
    }

    /// Those that lie on a map.
    pub fn on<'a>(&'a self, map: Id, world: &'a World) -> impl Iterator<Item = FieldView<'a>> {
        let ids = self
            .fields
            .iter()
            .filter(move |(_, field)| field.spec.map == map);
        ids.filter_map(|(&id, _)| self.get(id, world).ok())
    }
}
