//! Running the core's planner on Bevy's threads.

use bevy::diagnostic::Diagnostics;
use bevy::ecs::entity::Entities;
use bevy::ecs::system::SystemParam;
use bevy::prelude::*;
use bevy::tasks::ComputeTaskPool;

use super::{NavBody, NavBudget, NavDiagnostics, Sightings, Steering};
use crate::agent;
use crate::crowd::body_radius;
use crate::planner::{Host, Sighting};
use crate::plugin::NavTag;
use crate::plugin::changed::{Watched, scan};
use crate::plugin::map::MapEditor;
use crate::plugin::navigation::{Navigation, entity_of, id_of};
use crate::plugin::placements::Placements;
use crate::world::{Id, World as NavWorld};

/// Finds the entities that agents and fields have as targets.
#[derive(SystemParam)]
pub(super) struct Locator<'w, 's> {
    placements: Placements<'w, 's>,
    sightings: Sightings<'w, 's>,
    solids: Query<'w, 's, AnyOf<(&'static Steering, &'static NavBody)>>,
    entities: &'w Entities,
}

impl Host for Locator<'_, '_> {
    fn exists(&self, id: Id) -> bool {
        self.entities.contains(entity_of(id))
    }

    fn warn_of_unknown_floor(&self) {
        self.sightings.warn_of_unknown_floor();
    }

    fn locate(&self, id: Id, world: &NavWorld) -> Option<Sighting<'_>> {
        let entity = entity_of(id);
        let mut sighting = (self.sightings).of(entity, self.placements.locate(entity), world)?;
        let graph = || world.graph(sighting.map?, &sighting.profile?.into()).ok();
        sighting.radius = match self.solids.get(entity) {
            Ok((Some(steering), _)) => steering.disc().radius,
            Ok(_) => graph().map_or(0.0, |it| body_radius(it.grid().footprint())),
            Err(_) => 0.0,
        };
        Some(sighting)
    }
}

pub(super) fn plan(
    mut editor: MapEditor,
    locator: Locator,
    budget: Res<NavBudget>,
    mut diagnostics: Diagnostics,
) {
    editor.edit(|navigation, _| {
        let runtime = &mut navigation.runtime;
        let answered = runtime.planner.answered;
        let work = agent::plan(runtime, budget.to_core(), &locator, run_tasks);
        diagnostics.add_measurement(&NavDiagnostics::SEARCHES, || {
            (runtime.planner.answered - answered) as f64
        });
        diagnostics.add_measurement(&NavDiagnostics::QUEUE_LENGTH, || {
            runtime.shared.queue.len() as f64
        });
        diagnostics.add_measurement(&NavDiagnostics::WORK, || work as f64);
    });
}

/// Records where each tagged entity is at the end of the frame, which is where [`Pathfinder`](crate::Pathfinder) finds it.
pub(super) fn update_pathfinder_indexes(
    (locals, globals): (Watched<Transform, NavTag>, Watched<GlobalTransform, NavTag>),
    locator: Locator,
    navigation: Res<Navigation>,
    mut moved: Local<Vec<Entity>>,
) {
    let (runtime, mut indexes) = (
        &navigation.runtime,
        navigation.runtime.shared.targets.asked(),
    );
    if indexes.is_empty() {
        return;
    }
    scan(&locals, None, &mut *moved);
    scan(&globals, None, &mut *moved);
    moved.drain(..).for_each(|it| indexes.note_moved(id_of(it)));
    indexes.follow(&runtime.world, &locator);
    indexes.catch_up(&runtime.world, &locator);
}

pub(super) fn run_tasks(tasks: &mut [&mut (dyn FnMut() + Send)]) {
    match ComputeTaskPool::try_get().filter(|_| tasks.len() > 1) {
        Some(pool) => drop(pool.scope(|scope| {
            for task in tasks {
                scope.spawn(async move { task() });
            }
        })),
        None => tasks.iter_mut().for_each(|task| task()),
    }
}
