//! Copying what the game has done to its agents into the core.

use bevy::ecs::entity_disabling::Disabled;
use bevy::ecs::query::QueryData;
use bevy::ecs::system::SystemParam;
use bevy::prelude::*;

use super::outputs::Sending;
use super::{
    AgentHandle, FollowPath, NavAgent, NavAlgorithm, NavBody, NavMotion, NavStatus, NavWalker,
};
use crate::agent::{Body, Runtime, Settings, Update};
use crate::plugin::navigation::{Navigation, entity_of, id_of};
use crate::plugin::placements::Placements;
use crate::plugin::{Destination, NavPath, NavProfile};

/// Inserting any of these is a new request. The core hears of it at once, so that no system sees
/// the last request's status beside the new destination.
pub(super) fn note_order(
    on: On<Insert, (Destination, NavAgent, NavProfile, NavWalker)>,
    mut sending: ResMut<Sending>,
    mut commands: Commands,
) {
    if sending
        .echo
        .take_if(|&mut entity| entity == on.entity)
        .is_none()
    {
        commands.queue(refresh(on.entity, true));
    }
}

pub(super) fn note_lost_option(on: On<Remove, (NavProfile, NavWalker)>, mut commands: Commands) {
    commands.queue(refresh(on.entity, true));
}

pub(super) fn note_setting(
    on: On<Insert, (NavBody, Disabled)>,
    agents: Agents,
    mut commands: Commands,
) {
    if agents.contains(on.entity) {
        commands.queue(refresh(on.entity, false));
    }
}

pub(super) fn note_follower(on: On<Add, FollowPath>, mut commands: Commands) {
    commands.queue(refresh(on.entity, false));
}

pub(super) fn note_lost_setting(
    on: On<Remove, (Destination, NavAgent, NavBody, FollowPath, Disabled)>,
    agents: Agents,
    mut commands: Commands,
) {
    if agents.contains(on.entity) {
        commands.queue(refresh(on.entity, false));
    }
}

pub(super) fn note_despawn(
    on: On<Discard, AgentHandle>,
    handles: Query<&AgentHandle, Allow<Disabled>>,
    mut navigation: ResMut<Navigation>,
) {
    if let Ok(&AgentHandle { id: Some(id), .. }) = handles.get(on.entity) {
        navigation.runtime.remove(id);
    }
}

type Agents<'w, 's> = Query<'w, 's, (), (With<AgentHandle>, Allow<Disabled>)>;

/// The components whose insertion and removal the core must hear of.
#[derive(QueryData)]
#[query_data(mutable)]
struct Configuration {
    handle: &'static mut AgentHandle,
    status: &'static mut NavStatus,
    path: &'static mut NavPath,
    agent: Option<&'static NavAgent>,
    profile: Option<&'static NavProfile>,
    body: Option<&'static NavBody>,
    destination: Option<&'static Destination>,
    algorithm: Option<&'static NavAlgorithm>,
    walker: Option<&'static NavWalker>,
    walks: Has<FollowPath>,
    is_disabled: Has<Disabled>,
}

impl ConfigurationItem<'_, '_> {
    /// `None` if it is no agent just now.
    fn settings(&self) -> Option<Settings> {
        Some(Settings {
            map: id_of(self.agent.filter(|_| !self.is_disabled)?.0),
            profile: self.profile.map(NavProfile::to_name).unwrap_or_default(),
            walks: self.walks,
            body: self.body.map(|body| match body {
                NavBody::Yielding => Body::Yielding,
                NavBody::Immovable => Body::Immovable,
            }),
        })
    }
}

/// A command that makes the core's agent agree with an entity's components.
fn refresh(entity: Entity, is_order: bool) -> impl FnOnce(&mut World) {
    move |world| _ = world.run_system_cached_with(configure, (entity, is_order))
}

fn configure(
    In((entity, is_order)): In<(Entity, bool)>,
    mut agents: Query<Configuration>,
    sending: Res<Sending>,
    mut navigation: ResMut<Navigation>,
) {
    let (Ok(mut it), runtime) = (agents.get_mut(entity), &mut navigation.runtime) else {
        return;
    };
    let Some(settings) = it.settings() else {
        // A disabled agent is dropped. It is added again from its components, as a loaded one is.
        if let Some(id) = std::mem::take(&mut *it.handle).id {
            runtime.remove(id);
        }
        let has_order = it.agent.is_some() && it.destination.is_some();
        if is_order || !has_order {
            it.status.set_if_neq(if has_order {
                NavStatus::Planning
            } else {
                NavStatus::Idle
            });
            it.path.set_if_neq(NavPath::default());
        }
        return;
    };
    let is_new = it.handle.id.is_none();
    let id = *it
        .handle
        .id
        .get_or_insert_with(|| runtime.add(id_of(entity), settings.clone()));
    let Some(mut agent) = runtime.agent(id) else {
        return;
    };
    copy_progress(&mut agent, &mut it.handle, &it.path);
    if agent.configure(settings) {
        it.handle.translation = Vec2::NAN;
    }
    agent.set_method(
        it.algorithm.copied().unwrap_or_default().0,
        it.walker.map(|walker| walker.0.clone()),
    );
    match it.destination {
        None => agent.withdraw_order(),
        Some(destination) if is_order || is_new => {
            agent.give_order(destination.to_order(), sending.holds == Some(entity))
        }
        Some(_) => {}
    }
    if let Some(end) = it.status.end().filter(|_| is_new && !is_order) {
        agent.restore(end);
    }
    it.handle.show(agent.report(), &mut it.status, &mut it.path);
}

/// Makes an agent find its tile anew from its `Transform`, because its map has been renumbered.
pub(crate) fn place_anew(mut entity: EntityWorldMut) {
    let Some(mut handle) = entity.get_mut::<AgentHandle>() else {
        return;
    };
    handle.translation = Vec2::NAN;
    let (id, mut navigation) = (handle.id, entity.resource_mut::<Navigation>());
    if let Some(mut agent) = id.and_then(|id| navigation.runtime.agent(id)) {
        agent.detach();
    }
}

/// Passes on the tiles that the game has marked as reached.
fn copy_progress(agent: &mut Update, handle: &mut AgentHandle, path: &NavPath) {
    let (tiles, reached) = (path.tiles().len() as u32, path.reached() as u32);
    if tiles != handle.tiles || reached < handle.reached {
        // It is not the path that the plugin wrote. A saved game may have been loaded over it.
        agent.report_again();
    } else if reached > handle.reached {
        agent.advance_by_game((reached - handle.reached) as usize);
        handle.reached = reached;
    }
}

/// The components that a game may write at any time.
#[derive(QueryData)]
#[query_data(mutable)]
pub(super) struct Inputs {
    handle: &'static mut AgentHandle,
    transform: &'static Transform,
    follow: Option<&'static FollowPath>,
    path: Ref<'static, NavPath>,
}

impl InputsItem<'_, '_> {
    /// With `is_reframed`, its position is passed on even if its `Transform` is as it was.
    #[inline]
    fn copy(&mut self, runtime: &mut Runtime, is_reframed: bool) {
        let (translation, speed) = (
            self.transform.translation.xy(),
            self.follow.map_or(0.0, |follow| follow.speed),
        );
        let is_moved = translation != self.handle.translation;
        if !(is_moved || is_reframed || speed != self.handle.speed || self.path.is_changed()) {
            return;
        }
        // A new agent's parent is not known until it has been through a plan.
        let Some(mut agent) = self
            .handle
            .id
            .filter(|_| !self.handle.is_new)
            .and_then(|id| runtime.agent(id))
        else {
            return;
        };
        self.handle.speed = speed;
        agent.set_speed(speed);
        copy_progress(&mut agent, &mut self.handle, &self.path);
        if (is_moved || is_reframed)
            && agent.place(self.handle.world_position(self.transform), is_moved)
        {
            self.handle.translation = translation;
        }
    }
}

/// What the game may have done to its agents since they were last read.
#[derive(SystemParam)]
pub(super) struct Changes<'w, 's> {
    agents: Query<'w, 's, Inputs>,
    navigation: ResMut<'w, Navigation>,
}

impl Changes<'_, '_> {
    pub fn copy_all(&mut self) {
        let runtime = &mut self.navigation.runtime;
        self.agents
            .iter_mut()
            .for_each(|mut agent| agent.copy(runtime, false));
    }

    /// Only for the agents that have paused in this frame.
    pub fn copy_paused(&mut self) {
        let runtime = &mut self.navigation.runtime;
        let paused = Vec::from_iter(runtime.paused().map(entity_of));
        let mut paused = self.agents.iter_many_mut(paused);
        while let Some(mut agent) = paused.fetch_next() {
            agent.copy(runtime, false);
        }
    }
}

/// Reads all that a game may have changed, before the core plans.
pub(super) fn copy_agents(
    mut agents: Query<(
        Inputs,
        Option<&ChildOf>,
        Ref<NavStatus>,
        Ref<NavAlgorithm>,
        Option<&NavWalker>,
        &NavMotion,
    )>,
    placements: Placements,
    mut navigation: ResMut<Navigation>,
    mut known_placements: Local<u64>,
) {
    let runtime = &mut navigation.runtime;
    let have_maps_moved =
        std::mem::replace(&mut *known_placements, runtime.world.placements()) != *known_placements;
    agents.iter_mut().for_each(
        |(mut inputs, child_of, status, algorithm, walker, motion)| {
            let handle = inputs.handle.bypass_change_detection();
            let parent = child_of.map(|child_of| placements.of(child_of.parent()).0);
            let has_parent_moved =
                parent != handle.parent.as_deref().map(|&(to_world, _)| to_world);
            if has_parent_moved {
                handle.parent = parent.map(|to_world| Box::new((to_world, to_world.inverse())));
            }
            let is_loaded = status.is_changed() && *status != handle.status;
            if (handle.is_new || is_loaded || algorithm.is_changed())
                && let Some(mut agent) = handle.id.and_then(|id| runtime.agent(id))
            {
                agent.set_method(algorithm.0, walker.map(|walker| walker.0.clone()));
                if is_loaded {
                    status.end().into_iter().for_each(|end| agent.restore(end));
                    agent.report_again();
                }
                if std::mem::take(&mut handle.is_new) && motion.distance_left > 0.0 {
                    agent.settle_once_placed();
                }
            }
            inputs.copy(runtime, have_maps_moved || has_parent_moved);
        },
    );
}
