//! Noting which agents the game has given an order or a setting.
//!
//! The core receives these changes before it next plans or moves, in the order in which the agents were spawned. So it does not
//! matter in which order a game's systems visit the agents. Only two things happen immediately: the status changes, and a claim
//! is released. That way no system sees the old request's status together with the new destination.

use bevy::ecs::entity::EntityHashMap;
use bevy::ecs::entity_disabling::DefaultQueryFilters;
use bevy::ecs::world::DeferredWorld;
use bevy::prelude::*;

use super::{
    AgentHandle, FollowPath, NavAgent, NavBody, NavDrive, NavPriority, NavStatus, NavWalker,
    Steering,
};
use crate::planner::AgentId;
use crate::plugin::bevy_version::{OnAdd, OnInsert, OnRemove};
use crate::plugin::map::{PlacedObstacles, note_toggled_obstacle};
use crate::plugin::navigation::{Navigation, id_of};
use crate::plugin::{Destination, NavPath, NavProfile};

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Notice {
    pub is_order: bool,
    /// Whether the order came from an observer of the tile that the agent is on.
    pub hold: bool,
    /// Whether the agent's map has been renumbered, so that it must find its tile anew.
    pub is_renumbered: bool,
}

#[derive(Resource, Debug, Default)]
pub(in crate::plugin) struct Notices {
    pub(super) pending: EntityHashMap<Notice>,
    /// The entities that the core has agents for.
    pub(super) agents: EntityHashMap<AgentId>,
    /// The agent that is waiting on a tile for its observers.
    pub(super) holds: Option<Entity>,
    /// The agent on which the plugin itself is about to insert a component. That insertion is not a new request.
    pub(super) echo: Option<Entity>,
    /// How many of the components that disable an entity have observers.
    watched_disablers: usize,
}

impl Notices {
    pub(super) fn note(&mut self, entity: Entity) -> &mut Notice {
        self.pending.entry(entity).or_default()
    }

    /// Whether the agent has an order that the core has not received yet. The core's reports are then about the previous order.
    #[inline]
    pub(super) fn has_order(&self, entity: Entity) -> bool {
        self.pending.get(&entity).is_some_and(|it| it.is_order)
    }

    /// Makes an agent find its tile anew from its `Transform`.
    #[cfg(any(feature = "tiled", feature = "ldtk"))]
    pub fn note_renumbered(&mut self, entity: Entity) {
        self.note(entity).is_renumbered = true;
    }
}

pub(super) fn register(app: &mut App) {
    type Request = (Destination, NavAgent, NavProfile, NavWalker);
    type Options = (NavProfile, NavWalker);
    type Settings = (NavBody, NavDrive, NavPriority, Steering);
    type Parts = (Settings, FollowPath, ChildOf);
    type Essentials = (Destination, NavAgent, AgentHandle);
    app.init_resource::<Notices>()
        .add_observer(|on: OnInsert<Request>, it: DeferredWorld| note_order(on.entity, it))
        .add_observer(|on: OnRemove<Options>, it: DeferredWorld| note_order(on.entity, it))
        .add_observer(|on: OnInsert<Settings>, it: DeferredWorld| note_setting(on.entity, it))
        .add_observer(|on: OnAdd<FollowPath>, it: DeferredWorld| note_setting(on.entity, it))
        .add_observer(|on: OnRemove<Parts>, it: DeferredWorld| note_setting(on.entity, it))
        .add_observer(|on: OnRemove<Essentials>, it: DeferredWorld| note_end(on.entity, it));
}

/// Adds observers that call [`note_toggling`] for every component that disables an entity.
pub(super) fn watch_disablers(world: &mut World) {
    let watched = world.resource::<Notices>().watched_disablers;
    let disablers = world.resource::<DefaultQueryFilters>().disabling_ids();
    for component in Vec::from_iter(disablers.skip(watched)) {
        let added = |on: OnAdd<()>, it: DeferredWorld| note_toggling(on.entity, it);
        let removed = |on: OnRemove<()>, it: DeferredWorld| note_toggling(on.entity, it);
        world.spawn(Observer::new(added).with_component(component));
        world.spawn(Observer::new(removed).with_component(component));
        world.resource_mut::<PlacedObstacles>().note_all();
        let notices = world.resource_mut::<Notices>().into_inner();
        notices.watched_disablers += 1;
        for &entity in notices.agents.keys() {
            notices.pending.entry(entity).or_default();
        }
    }
}

/// For any entity that has been disabled or enabled. It may be an agent, an obstacle or a target.
fn note_toggling(entity: Entity, mut world: DeferredWorld) {
    note_toggled_obstacle(entity, &mut world);
    let runtime = &mut world.resource_mut::<Navigation>().into_inner().runtime;
    runtime.shared.targets.note_moved(id_of(entity));
    note_setting(entity, world);
}

fn note_setting(entity: Entity, mut world: DeferredWorld) {
    if world.entity(entity).contains::<AgentHandle>() {
        world.resource_mut::<Notices>().note(entity);
    }
}

/// For an agent that loses its order, or is no longer an agent.
fn note_end(entity: Entity, mut world: DeferredWorld) {
    show_at_once(entity, NavStatus::Idle, &mut world);
    let runtime = &mut world.resource_mut::<Navigation>().into_inner().runtime;
    runtime.shared.targets.claim(id_of(entity), None);
    note_setting(entity, world);
}

fn note_order(entity: Entity, mut world: DeferredWorld) {
    let it = world.entity(entity);
    let (is_agent, has_order) = (it.contains::<NavAgent>(), it.contains::<Destination>());
    let is_walking = matches!(
        it.get(),
        Some(NavStatus::Moving | NavStatus::Blocked | NavStatus::AtDoor)
    );
    let mut notices = world.resource_mut::<Notices>();
    if notices.echo.take_if(|it| *it == entity).is_some() || !is_agent {
        return;
    }
    let hold = notices.holds == Some(entity);
    let notice = notices.note(entity);
    notice.is_order = true;
    notice.hold |= hold;
    // An agent that is walking keeps to its old route until the new one is found.
    if has_order && !(is_walking && notices.agents.contains_key(&entity)) {
        show_at_once(entity, NavStatus::Planning, &mut world);
    }
}

fn show_at_once(entity: Entity, status: NavStatus, world: &mut DeferredWorld) {
    if let Some(mut shown) = world.get_mut::<NavStatus>(entity) {
        shown.set_if_neq(status);
    }
    if let Some(mut path) = world.get_mut::<NavPath>(entity) {
        path.set_if_neq(NavPath::default());
    }
}
