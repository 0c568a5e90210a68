//! Flow fields that any number of agents share, kept up to date within the budget.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::sync::Arc;

use super::{Host, Method, Order, explain};
use crate::grid::{Edit, Pages, Pos, Revision};
use crate::search::{Field, Goal, NoPath};
use crate::world::{Change, Cursor, Effect, GraphView, Id, NavError, World};

/// With more goals than this, the regions are not asked whether any can be reached.
const MAX_CHECKED_GOALS: usize = 256;

/// Clearing a field's memory cannot pause, so a plan begins new fields only for about this many cells.
const NEW_CELLS_PER_PLAN: usize = 1 << 20;

/// What a field is for.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct FieldSpec {
    pub map: Id,
    pub profile: Cow<'static, str>,
    pub order: Order,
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
    /// Changes when what can be seen of it does.
    revision: Revision,
}

impl SharedField {
    fn is_busy(&self) -> bool {
        self.next.is_some() || self.current.as_ref().is_ok_and(|field| !field.is_settled())
    }

    fn goal<'a>(
        &self,
        world: &'a World,
        host: &impl Host,
    ) -> Result<(GraphView<'a>, Goal), NavError> {
        let FieldSpec {
            map,
            profile,
            order,
        } = &self.spec;
        let graph = world
            .placed(*map, profile)
            .map_err(|reason| explain(reason, *map, host))?;
        let query = order.resolve(world, host, graph, profile)?;
        if matches!(query.method, Method::Field { .. }) {
            return Err(NavError::WrongField);
        }
        if query.map != graph.map {
            return Err(NoPath::GoalOffMap.into());
        }
        query.goal.check(graph.grid())?;
        Ok((graph, query.goal))
    }

    fn follow(&mut self, graph: GraphView, goal: Goal, changes: &[Change], cells_left: &mut usize) {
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
            let field = (*cells_left > 0).then(|| Field::new(grid, goal));
            *cells_left = cells_left.saturating_sub(grid.shape().len());
            self.current = field.ok_or(NavError::FieldNotReady);
            self.next = None;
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
                    field.note_cell(node);
                }
            }
        }
        if self.next.is_none() && current.goal().targets != goal.targets {
            self.next = Some(Field::new(grid, goal));
        }
    }

    fn update(&mut self, graph: GraphView, budget: u64) -> u64 {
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
        if let Some(next) = self.next.take_if(|next| next.repairs() > 0) {
            self.current = Ok(next);
            has_changed = true;
        }
        if has_changed {
            self.revision = Revision::next();
        }
        work
    }
}

#[derive(Debug, Default)]
pub(crate) struct Fields {
    fields: BTreeMap<Id, SharedField>,
    read: Cursor,
}

impl Fields {
    /// Adds a field, or builds it anew if it is now for something else.
    pub fn set(&mut self, id: Id, spec: FieldSpec) {
        if self.fields.get(&id).is_none_or(|known| known.spec != spec) {
            let current = Err(NavError::FieldNotReady);
            self.fields.insert(
                id,
                SharedField {
                    spec,
                    current,
                    next: None,
                    seen: None,
                    pages: None,
                    revision: Revision::next(),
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

    /// Tells each field of the latest changes, and of where its target is.
    pub fn follow(&mut self, world: &World, host: &impl Host) {
        let changes = world
            .log
            .since(std::mem::replace(&mut self.read, world.log.head()));
        let mut cells_left = NEW_CELLS_PER_PLAN;
        for field in self.fields.values_mut() {
            match field.goal(world, host) {
                Ok((graph, goal)) => field.follow(graph, goal, changes, &mut cells_left),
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

    /// A field that has been told of every edit.
    pub fn get<'a>(&'a self, id: Id, world: &'a World) -> Result<FieldView<'a>, NavError> {
        let shared = self.fields.get(&id).ok_or(NavError::TargetGone)?;
        let field = shared.current.as_ref().map_err(|&reason| reason)?;
        let graph = world.graph(shared.spec.map, &shared.spec.profile)?;
        let view = FieldView {
            field,
            graph,
            revision: shared.revision,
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

/// A field, and the graph that it is for.
#[derive(Clone, Copy)]
pub(crate) struct FieldView<'a> {
    pub field: &'a Field,
    pub graph: GraphView<'a>,
    pub revision: Revision,
    /// Whether another is being built to replace it.
    is_outdated: bool,
}

impl FieldView<'_> {
    /// The cost that is left from a tile.
    pub fn distance(&self, tile: Pos) -> Result<f64, NavError> {
        Ok(self
            .field
            .distance(self.graph.grid(), tile)?
            .ok_or(NoPath::Unreachable)?)
    }

    /// The next tile for someone at `here` on `graph`, or `None` at the end of the way. Where the
    /// field is being repaired, it goes by the old distances.
    pub fn step(
        &self,
        graph: GraphView,
        here: Pos,
        flee: bool,
        limit: Option<f32>,
    ) -> Result<Option<Pos>, NavError> {
        if (graph.map, graph.profile) != (self.graph.map, self.graph.profile) {
            return Err(NavError::WrongField);
        }
        let next = match self.exact_step(here, flee, limit) {
            Err(NavError::FieldNotReady) => {
                let rough = self.field.rough_step(graph.grid(), here, flee);
                let (next, left) = rough.ok_or_else(|| self.why_no_step(here, flee))?;
                let is_within = flee || limit.is_none_or(|limit| left <= f64::from(limit));
                Some(is_within.then_some(next).ok_or(NavError::FieldNotReady)?)
            }
            exact => exact?,
        };
        // The end of a field that is about to be replaced is no end.
        (next.is_some() || !self.is_outdated)
            .then_some(next)
            .ok_or(NavError::FieldNotReady)
    }

    /// Edits may keep a field from ever being up to date, but the regions can tell who is sealed in.
    fn why_no_step(&self, here: Pos, flee: bool) -> NavError {
        let (goals, node) = (self.field.goal_cells(), self.graph.shape().node(here));
        let may_reach = |&goal| node.is_none_or(|node| self.graph.navigator.may_reach(node, goal));
        let is_unsure = flee || self.is_outdated || self.field.repairs() == 0 || goals.is_empty();
        match is_unsure || goals.len() > MAX_CHECKED_GOALS || goals.iter().any(may_reach) {
            true => NavError::FieldNotReady,
            false => NoPath::Unreachable.into(),
        }
    }

    fn exact_step(
        &self,
        here: Pos,
        flee: bool,
        limit: Option<f32>,
    ) -> Result<Option<Pos>, NavError> {
        if flee {
            return Ok(self.field.away(self.graph.grid(), here)?);
        }
        let left = self.distance(here)?;
        if limit.is_some_and(|limit| left > f64::from(limit) * (1.0 + 5e-6)) {
            return Err(NoPath::OverLimit.into());
        }
        Ok(self.field.towards(self.graph.grid(), here)?)
    }

    /// As [`distance`](Self::distance), but from before the edits where the field is not up to date.
    pub fn rough_distance(&self, tile: Pos) -> Result<f64, NavError> {
        let rough = || self.field.rough_step(self.graph.grid(), tile, false);
        (self.distance(tile)).or_else(|reason| match reason {
            NavError::FieldNotReady => Ok(rough().ok_or(reason)?.1),
            _ => Err(reason),
        })
    }

    /// The way that [`step`](Self::step) leads, for up to `steps` steps. It stops short where the
    /// field is not up to date, unless that is at once.
    pub fn path_so_far(
        &self,
        graph: GraphView,
        from: Pos,
        flee: bool,
        limit: Option<f32>,
        steps: usize,
    ) -> Result<Vec<Pos>, NavError> {
        let mut tiles = vec![from];
        while tiles.len() <= steps {
            match self.step(graph, tiles[tiles.len() - 1], flee, limit) {
                Ok(Some(next)) => tiles.push(next),
                Ok(None) => break,
                Err(NavError::FieldNotReady) if tiles.len() > 1 => break,
                Err(reason) => return Err(reason),
            }
        }
        Ok(tiles)
    }

    /// Whether it is known that no cheapest path takes this step.
    pub fn is_detour(&self, from: Pos, to: Pos) -> bool {
        let excess = || {
            Some(
                self.graph.grid().step_cost(from, to)? + self.distance(to).ok()?
                    - self.distance(from).ok()?,
            )
        };
        excess().is_some_and(|excess| excess > 1e-6)
    }
}
