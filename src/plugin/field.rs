//! Flow fields that any number of agents share.

use bevy::ecs::entity_disabling::Disabled;
use bevy::ecs::system::SystemParam;
use bevy::prelude::*;

use super::map::{Graphs, Live, Placements, Shift, pos_of};
use super::{Destination, NavError, NavPath, NavProfile};
use crate::grid::{Pos, Revision};
use crate::search::{Field, Goal, NoPath};

/// A field that edits have set back this often runs to its end, whatever the budget.
const MAX_SETBACKS: u32 = 2;

/// The exact cost from every tile of a map to a destination. Put it on any entity, and send agents
/// along it with [`Destination::field`] or away with [`Destination::flee`].
///
/// It is built and repaired within the frame budget, nearest tiles first. An agent waits while its
/// tile is not up to date. A [`NavProfile`] on the same entity makes it a field for that profile.
#[derive(Component, Clone, Debug, PartialEq, Reflect)]
#[reflect(Component)]
#[type_path = "bevy_tilenav"]
#[require(FieldState)]
pub struct NavField {
    #[entities]
    map: Entity,
    #[entities]
    to: Destination,
}

impl NavField {
    /// A field that leads to tiles, a point or an entity, or beside or within reach of them.
    /// The destination's other options do not count.
    ///
    /// If an entity moves, agents keep to the old field until the new one is whole.
    pub fn new(map: Entity, to: impl Into<Destination>) -> Self {
        Self { map, to: to.into() }
    }

    pub(super) fn shift(&mut self, shift: Shift) {
        self.to = self.to.shifted(shift);
    }

    /// The map that it lies on.
    pub fn map(&self) -> Entity {
        self.map
    }
}

#[derive(Component, Debug)]
pub(crate) struct FieldState {
    current: Result<Field, NavError>,
    /// The field being built for a target that has moved.
    next: Option<Field>,
    /// The state of the graph that both have been told of.
    seen: Option<Revision>,
    setbacks: u32,
    /// Changes when what can be seen of it does.
    pub revision: Revision,
}

impl Default for FieldState {
    fn default() -> Self {
        Self {
            current: Err(NavError::FieldNotReady),
            next: None,
            seen: None,
            setbacks: 0,
            revision: Revision::next(),
        }
    }
}

impl FieldState {
    pub fn field(&self) -> Result<&Field, NavError> {
        self.current.as_ref().map_err(|&reason| reason)
    }

    fn is_busy(&self) -> bool {
        self.next.is_some() || self.field().is_ok_and(|field| !field.is_settled())
    }

    fn keep_up(&mut self, map: Live, goal: Goal) {
        let (grid, latest) = (map.grid(), &map.sheet.latest);
        let seen = self.seen.replace(grid.revision());
        let in_step =
            seen.is_some_and(|seen| seen == grid.revision() || Some(seen) == latest.since);
        let (Ok(current), true) = (&mut self.current, in_step) else {
            (self.current, self.next) = (Ok(Field::new(grid, goal)), None);
            return;
        };
        if seen != Some(grid.revision()) {
            let mut set_back = false;
            for field in self.next.iter_mut().chain([&mut *current]) {
                let before = (!field.is_settled()).then(|| field.progress());
                latest.list.iter().for_each(|&edit| field.note(grid, edit));
                set_back |= before.is_some_and(|before| before == 0 || field.progress() < before);
            }
            self.setbacks += u32::from(set_back);
        }
        if self.next.is_none() && current.goal().targets != goal.targets {
            self.next = Some(Field::new(grid, goal));
        }
    }

    fn update(&mut self, map: Live, budget: u64) -> u64 {
        let budget = if self.setbacks < MAX_SETBACKS {
            budget
        } else {
            u64::MAX
        };
        let fields = self.current.iter_mut().chain(&mut self.next);
        let work = fields.fold(0, |work, field| {
            work + field.update(map.grid(), budget - work)
        });
        if let Some(next) = self.next.take_if(|next| next.is_settled()) {
            self.current = Ok(next);
        }
        if !self.is_busy() {
            (self.setbacks, self.revision) = (0, Revision::next());
        }
        work
    }
}

/// A field may have been changed while it was disabled.
pub(super) fn note_return(
    on: On<Remove, Disabled>,
    mut fields: Query<&mut FieldState, Allow<Disabled>>,
) {
    if let Ok(mut state) = fields.get_mut(on.entity) {
        state.seen = None;
    }
}

/// Tells each field of the latest edits, and of where its target is.
pub(super) fn keep_fields_up(
    mut fields: Query<(Ref<NavField>, Option<&NavProfile>, &mut FieldState)>,
    graphs: Graphs,
    placements: Placements,
) {
    for (field, profile, mut state) in &mut fields {
        if field.is_changed() {
            state.seen = None;
        }
        let question = graphs.placed((field.map, profile)).and_then(|map| {
            let goal = field.to.goal_now(map, |target| placements.locate(target))?;
            goal.check(map.grid())?;
            Ok((map, goal))
        });
        match question {
            Ok((map, goal)) => state.keep_up(map, goal),
            Err(reason) => (state.current, state.next) = (Err(reason), None),
        }
    }
}

#[derive(SystemParam)]
pub(super) struct FieldWorks<'w, 's> {
    fields: Query<
        'w,
        's,
        (
            &'static NavField,
            Option<&'static NavProfile>,
            &'static mut FieldState,
        ),
    >,
    graphs: Graphs<'w, 's>,
}

impl FieldWorks<'_, '_> {
    /// Shares `budget` among the fields that have work to do, and returns the work done.
    pub fn update(&mut self, budget: u64) -> u64 {
        let mut busy = self.fields.iter().filter(|field| field.2.is_busy()).count() as u64;
        let mut work = 0;
        for (field, profile, mut state) in self.fields.iter_mut().filter(|field| field.2.is_busy())
        {
            if let Ok(map) = self.graphs.live((field.map, profile)) {
                work += state.update(map, budget.saturating_sub(work).div_ceil(busy));
            }
            busy -= 1;
        }
        work
    }
}

/// Reads the field of any entity.
#[derive(SystemParam)]
pub(crate) struct Fields<'w, 's> {
    fields: Query<
        'w,
        's,
        (
            &'static NavField,
            Option<&'static NavProfile>,
            &'static FieldState,
        ),
    >,
    graphs: Graphs<'w, 's>,
}

impl Fields<'_, '_> {
    /// A field that has been told of every edit, and the graph that it is for.
    pub fn get(&self, entity: Entity) -> Result<(&FieldState, Live<'_>), NavError> {
        let (field, profile, state) = self.fields.get(entity).map_err(|_| NavError::TargetGone)?;
        let map = self.graphs.live((field.map, profile))?;
        state.field()?;
        let in_step = state.seen == Some(map.grid().revision());
        in_step
            .then_some((state, map))
            .ok_or(NavError::FieldNotReady)
    }

    /// The whole way that [`step`](Self::step) leads.
    pub fn path(
        &self,
        entity: Entity,
        map: Live,
        from: Pos,
        flee: bool,
        limit: Option<f32>,
    ) -> Result<NavPath, NavError> {
        let path = self.path_so_far(entity, map, from, flee, limit)?;
        self.step(entity, map, path.goal().map_or(from, pos_of), flee, limit)?;
        Ok(path)
    }

    /// As [`path`](Self::path), as far as the field is known, if that is a step or more.
    pub fn path_so_far(
        &self,
        entity: Entity,
        map: Live,
        from: Pos,
        flee: bool,
        limit: Option<f32>,
    ) -> Result<NavPath, NavError> {
        if !map.grid().contains(from) {
            return Err(NoPath::StartOffMap.into());
        }
        let mut tiles = vec![from];
        loop {
            match self.step(entity, map, tiles[tiles.len() - 1], flee, limit) {
                Ok(Some(next)) => tiles.push(next),
                Ok(None) => break,
                Err(NavError::FieldNotReady) if tiles.len() > 1 => break,
                Err(reason) => return Err(reason),
            }
        }
        let cost = map.grid().path_cost(&tiles).unwrap_or_default();
        Ok(NavPath::of(tiles, cost))
    }

    /// Whether a field has changed since `read_at`, and a cheapest path no longer takes this step.
    pub fn has_left(&self, entity: Entity, read_at: Revision, from: Pos, to: Pos) -> bool {
        let Ok((state, map)) = self.get(entity) else {
            return !self.fields.contains(entity);
        };
        let left = |pos| state.field().ok()?.distance(map.grid(), pos).ok()?;
        let excess = || Some(map.grid().step_cost(from, to)? + left(to)? - left(from)?);
        state.revision != read_at && excess().is_some_and(|excess| excess > 1e-6)
    }

    /// The next tile for someone at `here` on `map`, or `None` at the end of the way.
    pub fn step(
        &self,
        entity: Entity,
        map: Live,
        here: Pos,
        flee: bool,
        limit: Option<f32>,
    ) -> Result<Option<Pos>, NavError> {
        let (state, own) = self.get(entity)?;
        if !std::ptr::eq(own.sheet, map.sheet) {
            return Err(NavError::WrongField);
        }
        let (field, grid) = (state.field()?, map.grid());
        let next = if flee {
            field.away(grid, here)?
        } else {
            let left = field.distance(grid, here)?.ok_or(NoPath::Unreachable)?;
            if limit.is_some_and(|limit| left > f64::from(limit) * (1.0 + 5e-6)) {
                return Err(NoPath::OverLimit.into());
            }
            field.towards(grid, here)?
        };
        // The end of a field that is about to be replaced is no end.
        (next.is_some() || state.next.is_none())
            .then_some(next)
            .ok_or(NavError::FieldNotReady)
    }
}
