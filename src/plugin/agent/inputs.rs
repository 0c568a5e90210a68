//! Copying what the game has written to its agents' components into the core.

use bevy::ecs::query::QueryData;
use bevy::ecs::system::SystemParam;
use bevy::prelude::*;

use super::outputs::OwnWrites;
use super::{AgentHandle, FollowPath, NavAgent, NavAlgorithm, NavMotion, NavStatus, NavWalker};
use crate::agent::Runtime;
use crate::plugin::NavPath;
use crate::plugin::changed::{Watched, scan};
use crate::plugin::navigation::{Navigation, entity_of};
use crate::plugin::placements::Placements;

/// The components that a game may write at any time, besides the `Transform`.
#[derive(QueryData)]
#[query_data(mutable)]
pub(super) struct Inputs {
    handle: &'static mut AgentHandle,
    follow: Option<&'static FollowPath>,
    path: &'static NavPath,
}

impl InputsItem<'_, '_> {
    #[inline]
    fn speed(&self) -> f32 {
        self.follow.map_or(0.0, |follow| follow.speed)
    }

    #[inline]
    fn have_changed(&self, transform: &Transform) -> bool {
        transform.translation.xy() != self.handle.translation
            || self.speed() != self.handle.speed
            || !self.handle.matches(self.path)
    }

    /// With `is_reframed`, its position is passed on even if its `Transform` is as it was.
    fn copy(&mut self, transform: &Transform, runtime: &mut Runtime, is_reframed: bool) {
        let (translation, speed, handle) = (
            transform.translation.xy(),
            self.speed(),
            self.handle.bypass_change_detection(),
        );
        // A new agent's parent is not known until it has been through a plan.
        let Some(mut agent) = handle
            .id
            .filter(|_| !handle.is_new)
            .and_then(|id| runtime.agent(id))
        else {
            return;
        };
        handle.course = None;
        handle.speed = speed;
        agent.set_speed(speed);
        handle.pass_on_progress(self.path, &mut agent);
        let is_moved = translation != handle.translation;
        if (is_moved || is_reframed) && agent.place(handle.world_position(transform), is_moved) {
            handle.translation = translation;
        }
    }
}

/// Passes on what the game has done to some agents since they were last read.
#[derive(SystemParam)]
pub(super) struct Changes<'w, 's> {
    agents: Query<'w, 's, (Inputs, &'static Transform)>,
    navigation: ResMut<'w, Navigation>,
}

impl Changes<'_, '_> {
    pub fn copy(&mut self, agents: Vec<Entity>) {
        for entity in agents {
            if let Ok((mut inputs, transform)) = self.agents.get_mut(entity)
                && inputs.have_changed(transform)
            {
                inputs.copy(transform, &mut self.navigation.runtime, false);
            }
        }
    }

    /// For the agents that have paused in this frame.
    pub fn copy_paused(&mut self) {
        self.copy(self.navigation.runtime.paused().map(entity_of).collect());
    }
}

/// Finds the agents that the game may have changed.
#[derive(SystemParam)]
pub(super) struct ChangedAgents<'w, 's> {
    handles: Watched<'w, 's, AgentHandle, NavAgent>,
    transforms: Watched<'w, 's, Transform, NavAgent>,
    speeds: Watched<'w, 's, FollowPath, NavAgent>,
    paths: Watched<'w, 's, NavPath, NavAgent>,
    statuses: Watched<'w, 's, NavStatus, NavAgent>,
    algorithms: Watched<'w, 's, NavAlgorithm, NavAgent>,
    /// Any ancestor of these may have moved.
    children: Query<'w, 's, Entity, (With<NavAgent>, With<ChildOf>)>,
    own_writes: Res<'w, OwnWrites>,
}

impl ChangedAgents<'_, '_> {
    /// An agent may be listed several times.
    fn list(&self) -> Vec<Entity> {
        let mut changed = Vec::from_iter(self.children);
        scan(&self.handles, None, &mut changed);
        scan(&self.transforms, Some(self.own_writes.0), &mut changed);
        scan(&self.speeds, None, &mut changed);
        scan(&self.paths, Some(self.own_writes.0), &mut changed);
        scan(&self.statuses, None, &mut changed);
        scan(&self.algorithms, None, &mut changed);
        changed
    }
}

#[derive(QueryData)]
#[query_data(mutable)]
pub(super) struct PlanInputs {
    inputs: Inputs,
    transform: &'static Transform,
    child_of: Option<&'static ChildOf>,
    status: Ref<'static, NavStatus>,
    algorithm: Ref<'static, NavAlgorithm>,
    walker: Option<&'static NavWalker>,
    motion: &'static NavMotion,
}

impl PlanInputsItem<'_, '_> {
    fn copy(&mut self, runtime: &mut Runtime, placements: &Placements, have_maps_moved: bool) {
        let handle = self.inputs.handle.bypass_change_detection();
        let parent = self
            .child_of
            .map(|child_of| placements.of(child_of.parent()).0);
        let has_parent_moved = parent != handle.parent.as_deref().map(|&(to_world, _)| to_world);
        if has_parent_moved {
            handle.parent = parent.map(|to_world| Box::new((to_world, to_world.inverse())));
        }
        let is_loaded = self.status.is_changed() && *self.status != handle.status;
        if (handle.is_new || is_loaded || self.algorithm.is_changed())
            && let Some(mut agent) = handle.id.and_then(|id| runtime.agent(id))
        {
            agent.set_method(self.algorithm.0, self.walker.map(|walker| walker.0.clone()));
            if is_loaded {
                self.status
                    .end()
                    .into_iter()
                    .for_each(|end| agent.restore(end));
                agent.report_again();
            }
            if std::mem::take(&mut handle.is_new) && self.motion.distance_left > 0.0 {
                agent.settle_once_placed();
            }
        }
        let is_reframed = have_maps_moved || has_parent_moved;
        if is_reframed || self.inputs.have_changed(self.transform) {
            self.inputs.copy(self.transform, runtime, is_reframed);
        }
    }
}

/// Reads all that a game may have changed, before the core plans.
pub(super) fn copy_agents(
    mut agents: ParamSet<(ChangedAgents, Query<PlanInputs>)>,
    placements: Placements,
    mut navigation: ResMut<Navigation>,
    mut known_placements: Local<u64>,
) {
    let runtime = &mut navigation.runtime;
    let have_maps_moved =
        std::mem::replace(&mut *known_placements, runtime.world.placements()) != *known_placements;
    let (changed, mut agents) = (agents.p0().list(), agents.p1());
    let mut copy = |mut agent: PlanInputsItem| agent.copy(runtime, &placements, have_maps_moved);
    if have_maps_moved || changed.len() >= agents.count() {
        return agents.iter_mut().for_each(copy);
    }
    for entity in changed {
        if let Ok(agent) = agents.get_mut(entity) {
            copy(agent);
        }
    }
}
