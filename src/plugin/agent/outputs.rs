//! Copying what the core's agents have done into components and events.

use bevy::ecs::change_detection::Tick;
use bevy::ecs::query::QueryData;
use bevy::ecs::system::{SystemChangeTick, SystemParam, SystemState};
use bevy::prelude::*;

use super::notices::{Notices, watch_disablers};
use super::{
    AgentHandle, Arrived, DoorReached, LinkEntered, NavAgent, NavMotion, NavStatus, PathBlocked,
    PathFailed, PathFound, TileEntered, WaypointReached,
};
use crate::agent::Event;
use crate::planner::AgentId;
use crate::plugin::navigation::{Navigation, entity_of, id_of, tile_of};
use crate::plugin::{Destination, NavPath};

/// The change tick of the plugin's latest writes to agents, so that the plugin does not read its own writes back.
#[derive(Resource, Debug, Default)]
pub(super) struct OwnWrites(pub Tick);

#[derive(QueryData)]
#[query_data(mutable)]
struct Shown {
    handle: &'static mut AgentHandle,
    agent: &'static NavAgent,
    transform: &'static mut Transform,
    motion: &'static mut NavMotion,
    status: &'static mut NavStatus,
    path: &'static mut NavPath,
}

#[derive(SystemParam)]
pub(super) struct Outputs<'w, 's> {
    agents: Query<'w, 's, Shown>,
    navigation: ResMut<'w, Navigation>,
    notices: Res<'w, Notices>,
    own_writes: Res<'w, OwnWrites>,
    ticks: SystemChangeTick,
}

impl Outputs<'_, '_> {
    fn write(&mut self) {
        let runtime = &mut self.navigation.runtime;
        let now = self.ticks.this_run();
        let stamp = self.own_writes.0;
        // A pose is in the coordinates of the map that its agent is on by now.
        for (agent, far, point) in runtime
            .shared
            .outbox
            .moved_on
            .iter()
            .filter_map(|&it| runtime.whereabouts(it))
        {
            if let Ok(mut it) = self.agents.get_mut(entity_of(agent))
                && id_of(it.agent.0) != far.map
                && let Ok(near) = runtime.world.placed(id_of(it.agent.0), &default())
            {
                it.handle
                    .bypass_change_detection()
                    .anchor
                    .land(&it.transform, [near, far], point);
            }
        }
        for pose in runtime.shared.outbox.poses.drain(..) {
            if let Ok(mut it) = self.agents.get_mut(entity_of(pose.agent)) {
                it.handle.bypass_change_detection().show_pose(
                    pose,
                    &mut it.transform,
                    &mut it.motion,
                );
                restamp(&mut it.transform, now, stamp);
            }
        }
        for id in std::mem::take(&mut runtime.shared.outbox.changed) {
            let Some(mut agent) = runtime.agent(id) else {
                continue;
            };
            let report = agent.report();
            if self.notices.has_order(entity_of(report.agent)) {
                agent.report_again();
            } else if let Ok(mut it) = self.agents.get_mut(entity_of(report.agent)) {
                it.handle
                    .bypass_change_detection()
                    .show(report, &mut it.status, &mut it.path);
                restamp(&mut it.path, now, stamp);
            }
        }
        for warning in std::mem::take(&mut runtime.shared.outbox.warnings) {
            self.navigation.warn(warning);
        }
    }
}

/// Gives a component that was written at `now` the tick `stamp`. No other system has run between them.
#[inline]
fn restamp<T>(component: &mut Mut<T>, now: Tick, stamp: Tick) {
    if component.last_changed() == now {
        component.set_last_changed(stamp);
    }
}

pub(super) fn publish_plans(world: &mut World, outputs: &mut SystemState<Outputs>) {
    watch_disablers(world);
    world.resource_mut::<OwnWrites>().0 = world.increment_change_tick();
    publish(world, outputs);
}

/// Whether the game has any observer of `TileEntered`.
fn are_tiles_observed(world: &World) -> bool {
    let key = world.event_key::<TileEntered>();
    key.is_some_and(|key| world.observers().try_get_observers(key).is_some())
}

/// Writes the agents' components, and then sends their events one by one. Returns whether there were any.
pub(super) fn publish(world: &mut World, outputs: &mut SystemState<Outputs>) -> bool {
    if let Ok(mut outputs) = outputs.get_mut(world) {
        outputs.write();
    }
    let wants_tiles = are_tiles_observed(world);
    let outbox = &mut world
        .resource_mut::<Navigation>()
        .into_inner()
        .runtime
        .shared
        .outbox;
    outbox.omits_tiles = !wants_tiles;
    let events = std::mem::take(&mut outbox.events);
    let has_sent = !(events.is_empty() && outbox.moved_on.is_empty());
    for agent in std::mem::take(&mut outbox.moved_on) {
        write_assignment(world, agent);
    }
    for (agent, event) in events {
        let entity = entity_of(agent);
        let is_on_tile = matches!(
            event,
            Event::Entered(_) | Event::WaypointReached { .. } | Event::LinkEntered(..)
        );
        world.resource_mut::<Notices>().holds = is_on_tile.then_some(entity);
        let is_end = matches!(event, Event::Arrived { .. } | Event::Failed(_));
        let ended = is_end.then(|| ended_orders(world, entity)).flatten();
        send(world, entity, event);
        world.flush();
        // An observer may have given the agent other orders.
        if let Some(next) = ended
            .filter(|it| world.get(entity) == Some(it))
            .and_then(|it| it.rest())
        {
            world.entity_mut(entity).insert(next);
        }
    }
    world.resource_mut::<Notices>().holds = None;
    has_sent
}

/// The agent's orders, if the first order has ended and more are queued after it.
fn ended_orders(world: &World, entity: Entity) -> Option<Destination> {
    let (orders, status) = world
        .get::<Destination>(entity)
        .zip(world.get::<NavStatus>(entity))?;
    (!orders.sequel.is_empty() && status.ends(orders)).then(|| orders.clone())
}

fn send(world: &mut World, entity: Entity, event: Event) {
    match event {
        Event::Found {
            goal,
            cost,
            target,
            chosen,
            partial,
        } => world.trigger(PathFound {
            entity,
            goal: tile_of(goal),
            cost,
            target,
            chosen: chosen.map(entity_of),
            partial,
        }),
        Event::Failed(reason) => world.trigger(PathFailed { entity, reason }),
        Event::Entered(tile) => world.trigger(TileEntered {
            entity,
            tile: tile_of(tile),
        }),
        Event::LinkEntered(link, how) => world.trigger(LinkEntered {
            entity,
            link: entity_of(link.id),
            from: tile_of(link.from.tile),
            to: tile_of(link.to.tile),
            map: entity_of(link.to.map),
            kind: how.kind,
            launch: how.launch,
        }),
        Event::DoorReached(door) => world.trigger(DoorReached {
            entity,
            door: entity_of(door),
        }),
        Event::WaypointReached { tile, target } => world.trigger(WaypointReached {
            entity,
            tile: tile_of(tile),
            target,
        }),
        // An observer of an earlier event may have given it another order.
        Event::Arrived { .. } if world.get(entity) != Some(&NavStatus::Arrived) => {}
        Event::Arrived {
            tile,
            target,
            chosen,
            crowded_out,
        } => world.trigger(Arrived {
            entity,
            tile: tile_of(tile),
            target,
            chosen: chosen.map(entity_of),
            crowded_out,
        }),
        Event::Blocked { by } => world.trigger(PathBlocked {
            entity,
            by: by.map(entity_of),
        }),
    }
}

/// Brings an agent's map and destination up to date, so that a saved game goes on from there.
fn write_assignment(world: &mut World, id: AgentId) -> Option<()> {
    let assignment = world
        .resource_mut::<Navigation>()
        .runtime
        .agent(id)?
        .assignment();
    let entity = entity_of(assignment.agent);
    let map = NavAgent(entity_of(assignment.map));
    let old = world.get::<Destination>(entity);
    let is_replaced = world.resource::<Notices>().has_order(entity);
    let new = old.map(|it| it.as_far_as(&assignment));
    let new = new.filter(|it| Some(it) != old && !is_replaced);
    let has_map = *world.get::<NavAgent>(entity)? == map;
    if has_map && new.is_none() {
        return None;
    }
    world.resource_mut::<Notices>().echo = Some(entity);
    let mut entity = world.entity_mut(entity);
    match new {
        Some(destination) if has_map => entity.insert(destination),
        Some(destination) => entity.insert((destination, map)),
        None => entity.insert(map),
    };
    Some(())
}
