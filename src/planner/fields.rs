//! Flow fields that any number of agents share, kept up to date within the budget.

mod fugitives;
mod goals;
mod shared;
mod view;

pub(crate) use goals::FieldSpec;
use shared::SharedField;
pub(crate) use view::FieldView;

use super::flight::Fugitive;
use super::{Asker, Host, IndexKey, Pursuit, Targets};
use crate::world::{Cursor, GraphView, Id, IdMap, NavError, Terrain, World};

/// A busy field gets this much work at least when its turn comes. With less, hundreds of fields would all be half built at once.
const LEAST_SHARE: u64 = 1024;

/// What an agent needs of a field in one plan.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Need {
    /// The agent follows the field, within this cost limit.
    Follower(Option<f32>),
    Fugitive(Fugitive),
}

#[derive(Debug, Default)]
pub(crate) struct Fields {
    fields: IdMap<SharedField>,
    read: Cursor,
    /// The indices of the fields that will be first to look for their targets, and first to be updated. Both are zero unless
    /// the budget ran out.
    first_to_look: usize,
    first_to_update: usize,
}

impl Fields {
    /// Adds a field, or rebuilds it if its map, profile or orders have changed.
    pub fn set(&mut self, id: Id, spec: FieldSpec) {
        // If only the goals' values have changed, the field is kept and treats them like a moving target. A game may change
        // them constantly.
        let is_revalued = |known: &&mut SharedField| {
            let orders = known.spec.orders.iter().map(|it| &it.0);
            (known.spec.map, &known.spec.profile) == (spec.map, &spec.profile)
                && orders.eq(spec.orders.iter().map(|it| &it.0))
        };
        match self.fields.get_mut(&id).filter(is_revalued) {
            Some(known) => known.spec = spec,
            None => _ = self.fields.insert(id, SharedField::new(spec)),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.fields.is_empty()
    }

    pub fn spec(&self, id: Id) -> Option<&FieldSpec> {
        Some(&self.fields.get(&id)?.spec)
    }

    pub fn retain(&mut self, keep: impl Fn(Id) -> bool) {
        self.fields.retain(|&id, _| keep(id));
        // The fields of an earlier match must not affect the fields of the next match.
        if self.fields.is_empty() {
            self.first_to_look = 0;
            self.first_to_update = 0;
        }
    }

    /// Updates the index of the large pools that fields lead to, for about `budget` units of work. Returns the work done.
    pub fn file_pools(
        &self,
        targets: &mut Targets,
        sources: (&World, &dyn Host),
        budget: u64,
    ) -> u64 {
        let mut work = 0;
        for spec in self.fields.values().map(|it| &it.spec) {
            for (order, _) in &spec.orders {
                if let Some(pool) = goals::watched_pool(order, targets) {
                    let left = budget.saturating_sub(work);
                    work += (targets.indexes).file(
                        (&pool, &targets.tags),
                        IndexKey::of(sources.0, spec.map),
                        sources,
                        left,
                    );
                }
            }
        }
        work
    }

    /// The entities that fields lead to, each with its field's graph.
    pub fn quarries<'a>(&'a self, world: &'a World) -> impl Iterator<Item = (Id, GraphView<'a>)> {
        let specs = self
            .fields
            .values()
            .filter_map(|it| Some((&it.spec, world.placed(it.spec.map, &it.spec.profile).ok()?)));
        specs.flat_map(|(spec, graph)| {
            spec.orders
                .iter()
                .filter_map(move |it| Some((it.0.aim.entity()?, graph)))
        })
    }

    /// Tells each field of the latest changes, and of what its agents need. The fields then take turns to look where their targets
    /// are, for about `budget` units of work. Returns the work done.
    pub fn follow(
        &mut self,
        sources: (&World, &Targets, &dyn Host),
        needs: Vec<(Id, Need)>,
        budget: u64,
    ) -> u64 {
        let log = &sources.0.log;
        let changes = log.since(std::mem::replace(&mut self.read, log.head()));
        self.fields
            .values_mut()
            .for_each(SharedField::forget_agents);
        for (id, need) in needs {
            match (self.fields.get_mut(&id), need) {
                (Some(field), Need::Follower(limit)) => field.add_follower(limit),
                (Some(field), Need::Fugitive(fugitive)) => field.add_fugitive(fugitive),
                _ => {}
            }
        }
        let (mut work, mut first_left_out) = (0, None);
        for nth in in_turn(self.first_to_look, self.fields.len()) {
            let (field, may_look) = (&mut self.fields[nth], work < budget.max(1));
            if !may_look {
                first_left_out.get_or_insert(nth);
            }
            let profile = field.spec.profile.clone();
            match Asker::new(sources, field.spec.map, &profile) {
                Ok(asker) => work += field.follow(asker, changes, may_look),
                Err(reason) => field.fail(reason),
            }
        }
        self.first_to_look = first_left_out.unwrap_or(0);
        work
    }

    /// Shares `budget` among the fields that have work to do, and returns the work done.
    pub fn update(&mut self, world: &World, budget: u64) -> u64 {
        let mut busy = self.fields.values().filter(|field| field.is_busy()).count() as u64;
        let mut work = 0;
        for nth in in_turn(std::mem::take(&mut self.first_to_update), self.fields.len()) {
            let (field, left) = (&mut self.fields[nth], budget.saturating_sub(work));
            if !field.is_busy() {
                continue;
            } else if left == 0 {
                self.first_to_update = nth;
                break;
            }
            let profile = &field.spec.profile.clone();
            if let Ok(graph) = world.graph(field.spec.map, profile) {
                work += field.update(
                    Terrain {
                        world,
                        graph,
                        profile,
                    },
                    left.div_ceil(busy).max(LEAST_SHARE).min(left),
                );
            }
            busy -= 1;
        }
        work
    }

    /// Whether a field is being updated and will soon be more current. With `flee`, the same for the escape routes from it.
    pub fn is_catching_up(&self, id: Id, flee: bool) -> bool {
        (self.fields.get(&id)).is_some_and(|field| field.is_catching_up(flee))
    }

    /// A field that has been told of every edit.
    pub fn get<'a>(&'a self, id: Id, world: &'a World) -> Result<FieldView<'a>, NavError> {
        let shared = self.fields.get(&id).ok_or(NavError::TargetGone)?;
        shared.view(world)
    }

    /// Answers a question about a field at once, even for tiles that its agents do not need it to cover.
    pub fn ask<T>(
        &self,
        id: Id,
        world: &World,
        question: impl Fn(FieldView) -> Result<T, NavError>,
    ) -> Result<T, NavError> {
        let view = self.get(id, world)?;
        self.fields[&id].ask(view, question)
    }

    /// The fields that may lead over a map.
    pub fn on<'a>(&'a self, map: Id, world: &'a World) -> impl Iterator<Item = FieldView<'a>> {
        let views = self.fields.values().filter_map(|it| it.view(world).ok());
        views.filter(move |it| it.terrain.may_lead_to(map))
    }
}

/// The indices below `count`, starting at `first` and wrapping round.
fn in_turn(first: usize, count: usize) -> impl Iterator<Item = usize> {
    (first.min(count)..count).chain(0..first.min(count))
}
