//! Telling the core of each order and each setting, as soon as the game inserts or removes it.

use bevy::ecs::entity_disabling::Disabled;
use bevy::ecs::query::QueryData;
use bevy::prelude::*;

use super::outputs::Sending;
use super::{
    AgentHandle, FollowPath, NavAgent, NavAlgorithm, NavBody, NavPriority, NavStatus, NavWalker,
    Steering,
};
use crate::agent::{Body, Settings, unused_option};
use crate::plugin::bevy_version::{OnAdd, OnDiscard, OnInsert, OnRemove};
use crate::plugin::navigation::{Navigation, id_of};
use crate::plugin::{Destination, NavPath, NavProfile};
use crate::world::round_name;

/// Inserting any of these is a new request. The core hears of it at once, so that no system sees
/// the last request's status beside the new destination.
pub(super) fn note_order(
    on: OnInsert<(Destination, NavAgent, NavProfile, NavWalker)>,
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

pub(super) fn note_lost_option(on: OnRemove<(NavProfile, NavWalker)>, mut commands: Commands) {
    commands.queue(refresh(on.entity, true));
}

pub(super) fn note_setting(
    on: OnInsert<(NavBody, NavPriority, Steering, Disabled)>,
    agents: Agents,
    mut commands: Commands,
) {
    if agents.contains(on.entity) {
        commands.queue(refresh(on.entity, false));
    }
}

pub(super) fn note_follower(on: OnAdd<FollowPath>, mut commands: Commands) {
    commands.queue(refresh(on.entity, false));
}

pub(super) fn copy_discs(changed: Query<Entity, Changed<Steering>>, mut commands: Commands) {
    for entity in changed {
        commands.queue(refresh(entity, false));
    }
}

pub(super) fn note_lost_setting(
    on: OnRemove<(
        Destination,
        NavAgent,
        NavBody,
        NavPriority,
        FollowPath,
        Steering,
        ChildOf,
        Disabled,
    )>,
    agents: Agents,
    mut commands: Commands,
) {
    if agents.contains(on.entity) {
        commands.queue(refresh(on.entity, false));
    }
}

pub(super) fn note_despawn(
    on: OnDiscard<AgentHandle>,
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
    steering: Option<&'static Steering>,
    walks: Has<FollowPath>,
    is_first: Has<NavPriority>,
    is_disabled: Has<Disabled>,
}

impl ConfigurationItem<'_, '_> {
    /// `None` if it is no agent just now.
    fn settings(&self) -> Option<Settings> {
        let (profile, disc) = (
            self.profile.map(NavProfile::to_name).unwrap_or_default(),
            self.steering.map(Steering::disc),
        );
        Some(Settings {
            disc,
            map: id_of(self.agent.filter(|_| !self.is_disabled)?.0),
            profile: match disc {
                Some(disc) => round_name(&profile, disc.radius).into(),
                None => profile,
            },
            walks: self.walks && disc.is_none(),
            is_first: self.is_first,
            body: self.body.filter(|_| disc.is_none()).map(|body| match body {
                NavBody::Yielding => Body::Yielding,
                NavBody::Immovable => Body::Immovable,
            }),
        })
    }
}

/// A command that makes the core's agent agree with an entity's components.
pub(super) fn refresh(entity: Entity, is_order: bool) -> impl FnOnce(&mut World) {
    move |world| _ = world.run_system_cached_with(configure, (entity, is_order))
}

fn configure(
    In((entity, is_order)): In<(Entity, bool)>,
    mut agents: Query<Configuration>,
    sending: Res<Sending>,
    mut navigation: ResMut<Navigation>,
) {
    let Ok(mut it) = agents.get_mut(entity) else {
        return;
    };
    if it.steering.is_some() {
        let unused = [("FollowPath", it.walks), ("NavBody", it.body.is_some())];
        for (option, _) in unused.into_iter().filter(|&(_, is_set)| is_set) {
            navigation.warn(unused_option(option, "an agent with Steering"));
        }
    }
    let runtime = &mut navigation.runtime;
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
    if settings.disc.is_some() && !runtime.world.round_names.contains(&*settings.profile) {
        (runtime.world.round_names).insert(settings.profile.to_string());
    }
    let is_new = it.handle.id.is_none();
    let id = *it
        .handle
        .id
        .get_or_insert_with(|| runtime.add(id_of(entity), settings.clone()));
    let Some(mut agent) = runtime.agent(id) else {
        return;
    };
    it.handle.pass_on_progress(&it.path, &mut agent);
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
