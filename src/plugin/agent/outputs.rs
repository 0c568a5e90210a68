//! Copying what the core's agents have done into components and events.

use bevy::ecs::system::{SystemParam, SystemState};
use bevy::prelude::*;

use super::{
    AgentHandle, Arrived, LinkEntered, NavAgent, NavMotion, NavStatus, PathBlocked, PathFailed,
    PathFound, TileEntered, WaypointReached,
};
use crate::agent::{Event, Pose};
use crate::plugin::navigation::{Navigation, entity_of, tile_of};
use crate::plugin::{Destination, NavPath};

/// What the plugin's own observers need to know while it is sending events.
#[derive(Resource, Debug, Default)]
pub(super) struct Sending {
    /// The agent that is waiting on a tile for its observers, and that an order holds there.
    pub holds: Option<Entity>,
    /// The agent whose next insertion is the plugin's own, and so no new request.
    pub echo: Option<Entity>,
}

#[derive(SystemParam)]
pub(super) struct Outputs<'w, 's> {
    parts: ParamSet<
        'w,
        's,
        (
            Query<
                'w,
                's,
                (
                    &'static mut AgentHandle,
                    &'static mut Transform,
                    &'static mut NavMotion,
                ),
            >,
            Query<
                'w,
                's,
                (
                    &'static mut AgentHandle,
                    &'static mut NavStatus,
                    &'static mut NavPath,
                ),
            >,
        ),
    >,
    navigation: ResMut<'w, Navigation>,
}

impl Outputs<'_, '_> {
    fn write(&mut self) {
        let (mut bodies, runtime) = (self.parts.p0(), &mut self.navigation.runtime);
        for pose in runtime.shared.outbox.poses.drain(..) {
            if let Ok((mut handle, mut transform, mut motion)) =
                bodies.get_mut(entity_of(pose.agent))
            {
                write_pose(
                    pose,
                    handle.bypass_change_detection(),
                    &mut transform,
                    &mut motion,
                );
            }
        }
        let mut reports = self.parts.p1();
        for id in std::mem::take(&mut runtime.shared.outbox.changed) {
            if let Some(report) = runtime.agent(id).map(|mut agent| agent.report())
                && let Ok((mut handle, mut status, mut path)) =
                    reports.get_mut(entity_of(report.agent))
            {
                handle.show(report, &mut status, &mut path);
            }
        }
        for warning in std::mem::take(&mut runtime.shared.outbox.warnings) {
            self.navigation.warn(warning);
        }
    }
}

#[inline]
fn write_pose(
    pose: Pose,
    handle: &mut AgentHandle,
    transform: &mut Mut<Transform>,
    motion: &mut Mut<NavMotion>,
) {
    // If the game has moved the agent since it was last read, that stands. A parent that is scaled
    // to nothing has no translation that would do.
    if let Some(translation) = pose
        .position
        .map(|position| handle.translation_for(position))
        && transform.translation.xy() == handle.translation
        && translation.is_finite()
        && translation != handle.translation
    {
        transform.translation = translation.extend(transform.translation.z);
        handle.translation = translation;
    }
    motion.set_if_neq(NavMotion {
        velocity: pose.velocity,
        facing: Dir2::new(pose.facing).unwrap_or(motion.facing),
        distance_left: pose.distance_left,
    });
}

/// Writes the agents' components, and then sends their events one by one.
pub(super) fn publish(world: &mut World, outputs: &mut SystemState<Outputs>) {
    if let Ok(mut outputs) = outputs.get_mut(world) {
        outputs.write();
    }
    for (agent, event) in std::mem::take(
        &mut world
            .resource_mut::<Navigation>()
            .runtime
            .shared
            .outbox
            .events,
    ) {
        let entity = entity_of(agent);
        let is_on_tile = matches!(
            event,
            Event::Entered(_) | Event::WaypointReached { .. } | Event::LinkEntered(_)
        );
        world.resource_mut::<Sending>().holds = is_on_tile.then_some(entity);
        send(world, entity, event);
        world.flush();
    }
    world.resource_mut::<Sending>().holds = None;
}

fn send(world: &mut World, entity: Entity, event: Event) {
    match event {
        Event::Found {
            goal,
            cost,
            target,
            partial,
        } => world.trigger(PathFound {
            entity,
            goal: tile_of(goal),
            cost,
            target,
            partial,
        }),
        Event::Failed(reason) => world.trigger(PathFailed { entity, reason }),
        Event::Entered(tile) => world.trigger(TileEntered {
            entity,
            tile: tile_of(tile),
        }),
        Event::LinkEntered(link) => world.trigger(LinkEntered {
            entity,
            link: entity_of(link.id),
            from: tile_of(link.from.tile),
            to: tile_of(link.to.tile),
            map: entity_of(link.to.map),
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
            crowded_out,
        } => world.trigger(Arrived {
            entity,
            tile: tile_of(tile),
            target,
            crowded_out,
        }),
        Event::Blocked { by } => world.trigger(PathBlocked {
            entity,
            by: by.map(entity_of),
        }),
        Event::MovedOn => _ = write_assignment(world, entity),
    }
}

/// Brings an agent's map and destination up to date, so that a saved game goes on from there.
fn write_assignment(world: &mut World, entity: Entity) -> Option<()> {
    let id = world.get::<AgentHandle>(entity)?.id?;
    let mut navigation = world.resource_mut::<Navigation>();
    let agent = navigation.runtime.agent(id)?;
    let (map, order) = agent.assignment();
    let (map, destination) = (NavAgent(entity_of(map)), order.map(Destination::from_order));
    let has_map = world.get(entity) == Some(&map);
    if has_map && world.get(entity) == destination.as_ref() {
        return None;
    }
    world.resource_mut::<Sending>().echo = Some(entity);
    let mut entity = world.entity_mut(entity);
    match destination {
        Some(destination) if has_map => entity.insert(destination),
        Some(destination) => entity.insert((destination, map)),
        None => entity.insert(map),
    };
    Some(())
}
