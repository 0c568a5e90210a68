//! Copying what the game has written to its agents' components into the core.

use bevy::ecs::query::QueryData;
use bevy::ecs::system::SystemParam;
use bevy::prelude::*;

use super::notices::{Notice, Notices};
use super::outputs::OwnWrites;
use super::{
    AgentHandle, FollowPath, NavAgent, NavAlgorithm, NavBody, NavBudget, NavDrive, NavMotion,
    NavPriority, NavStatus, NavWalker, Steering,
};
use crate::agent::{Gait, Runtime, Settings, provide_graphs};
use crate::planner::{OptionSet, User};
use crate::plugin::changed::{Watched, scan};
use crate::plugin::map::MapEditor;
use crate::plugin::navigation::{Navigation, id_of};
use crate::plugin::placements::Placements;
use crate::plugin::spawn_order::SpawnOrder;
use crate::plugin::{Destination, NavPath, NavProfile};
use crate::world::{DiscSize, ProfileId};

/// The components whose insertion and removal are tracked by observers.
#[derive(QueryData)]
struct Configuration {
    order: &'static SpawnOrder,
    agent: &'static NavAgent,
    profile: Option<&'static NavProfile>,
    body: Option<&'static NavBody>,
    steering: Option<Ref<'static, Steering>>,
    drive: Option<&'static NavDrive>,
    destination: Option<&'static Destination>,
    walker: Option<&'static NavWalker>,
    walks: Has<FollowPath>,
    is_first: Has<NavPriority>,
}

impl ConfigurationItem<'_, '_> {
    /// The highest speed that the agent's order allows, in tiles per second.
    fn pace(&self) -> f32 {
        self.destination
            .and_then(|it| it.pace)
            .unwrap_or(f32::INFINITY)
    }

    fn settings(&self) -> Settings {
        let mut disc = self.steering.as_deref().map(Steering::disc);
        disc.iter_mut()
            .for_each(|it| it.speed = it.speed.min(self.pace()));
        let gait = match (disc, self.walks, self.body) {
            (Some(disc), ..) => Gait::Disc(disc),
            (None, true, None) => Gait::Stepped,
            (None, true, Some(&body)) => Gait::Body {
                is_immovable: body == NavBody::Immovable,
            },
            (None, false, body) => Gait::Manual {
                is_solid: body.is_some(),
            },
        };
        let name = self.profile.map(NavProfile::to_name).unwrap_or_default();
        let profile = ProfileId {
            name,
            disc: disc.map(|it| DiscSize::new(it.radius)),
        };
        Settings {
            map: id_of(self.agent.0),
            profile,
            gait,
            is_first: self.is_first,
        }
    }
}

/// The speed at which the plugin is to move an agent from tile to tile, if its order allows `pace`.
#[inline]
fn speed_of(follow: Option<&FollowPath>, pace: f32) -> f32 {
    let speed = follow.map_or(0.0, |it| it.speed);
    // `min` would turn NaN into the pace.
    if speed > pace { pace } else { speed }
}

/// The components that a game may write at any time.
#[derive(QueryData)]
#[query_data(mutable)]
struct Written {
    handle: &'static mut AgentHandle,
    agent: Option<&'static NavAgent>,
    profile: Option<&'static NavProfile>,
    transform: &'static Transform,
    child_of: Option<&'static ChildOf>,
    follow: Option<&'static FollowPath>,
    path: &'static NavPath,
    status: &'static NavStatus,
    algorithm: Ref<'static, NavAlgorithm>,
    walker: Option<&'static NavWalker>,
    motion: &'static NavMotion,
}

impl WrittenItem<'_, '_> {
    /// With `have_maps_moved`, the position is passed on even if the `Transform` is as it was.
    fn copy(&mut self, runtime: &mut Runtime, placements: &Placements, have_maps_moved: bool) {
        let handle = self.handle.bypass_change_detection();
        let parent = self.child_of.map(|it| placements.to_world(it.parent()));
        let map = self
            .agent
            .and_then(|it| runtime.world.map(id_of(it.0)).ok())
            .filter(|it| it.is_built());
        if map.is_some_and(|it| !it.has_depth()) {
            handle.anchor.elevation = None;
        }
        let graph = map.filter(|it| it.has_depth()).and_then(|it| {
            runtime
                .world
                .placed(it.id, &self.profile.map_or("", NavProfile::name).into())
                .ok()
        });
        let [is_moved, has_parent_moved] =
            handle
                .anchor
                .read(self.transform, parent, graph, self.motion.glide);
        let speed = speed_of(self.follow, handle.pace);
        let is_reframed = have_maps_moved || has_parent_moved;
        let is_overwritten = *self.status != handle.status;
        let has_changed =
            is_moved || is_reframed || speed != handle.speed || !handle.matches(self.path);
        if !(has_changed || is_overwritten || self.algorithm.is_changed()) {
            return;
        }
        let Some(mut agent) = handle.id.and_then(|id| runtime.agent(id)) else {
            return;
        };
        if self.algorithm.is_changed() {
            agent.set_method(self.algorithm.0, self.walker.map(|it| it.0.clone()));
        }
        if is_overwritten {
            agent.report_again();
        }
        if has_changed {
            handle.course = None;
            handle.speed = speed;
            agent.set_speed(speed);
            handle.pass_on_progress(self.path, &mut agent);
        }
        if (is_moved || is_reframed)
            && agent.place(handle.anchor.position(self.transform), is_moved)
        {
            handle.anchor.confirm(self.transform);
        }
    }
}

#[derive(SystemParam)]
pub(super) struct Inputs<'w, 's> {
    configurations: Query<'w, 's, Configuration>,
    written: Query<'w, 's, Written>,
    placements: Placements<'w, 's>,
    notices: ResMut<'w, Notices>,
    pub navigation: ResMut<'w, Navigation>,
}

impl Inputs<'_, '_> {
    /// Makes the core's agents agree with the components that have come and gone. Returns their entities.
    pub fn take_notices(&mut self) -> Vec<Entity> {
        let (mut gone, mut present) = (Vec::new(), Vec::new());
        for (entity, notice) in std::mem::take(&mut self.notices.pending) {
            // A disabled agent is dropped. It is added again from its components, as a loaded agent is.
            if let Ok(it) = self.configurations.get(entity) {
                present.push((it.order.0, entity, notice));
            } else if let Some(id) = self.notices.agents.remove(&entity) {
                gone.push(id);
                (self.written.get_mut(entity).iter_mut())
                    .for_each(|it| *it.handle = AgentHandle::default());
            }
        }
        gone.sort_unstable();
        gone.into_iter()
            .for_each(|id| self.navigation.runtime.remove(id));
        present.sort_unstable_by_key(|&(order, ..)| order);
        (present.iter()).for_each(|&(_, entity, notice)| _ = self.configure(entity, notice));
        present.into_iter().map(|(_, entity, _)| entity).collect()
    }

    fn configure(&mut self, entity: Entity, notice: Notice) -> Option<()> {
        let config = self.configurations.get(entity).ok()?;
        let mut it = self.written.get_mut(entity).ok()?;
        if config.steering.is_some() {
            let mut given = OptionSet::empty();
            given.set(OptionSet::FOLLOW_PATH, config.walks);
            given.set(OptionSet::BODY, config.body.is_some());
            User::Disc
                .warnings(given)
                .for_each(|it| self.navigation.warn(it));
        } else if config.drive.is_some() {
            self.navigation
                .warn("`NavDrive` has no effect on an agent without Steering");
        }
        let (runtime, settings) = (&mut self.navigation.runtime, config.settings());
        let is_new = !self.notices.agents.contains_key(&entity);
        let id = *(self.notices.agents.entry(entity))
            .or_insert_with(|| runtime.add(id_of(entity), settings.clone()));
        let (mut agent, handle) = (runtime.agent(id)?, &mut *it.handle);
        if is_new {
            *handle = AgentHandle {
                id: Some(id),
                ..default()
            };
            if it.motion.distance_left > 0.0 {
                agent.settle_once_placed();
            }
        }
        handle.pass_on_progress(it.path, &mut agent);
        if agent.configure(settings, notice.is_renumbered) {
            handle.anchor.forget();
            handle.course = None;
        }
        handle.pace = config.pace();
        agent.set_speed(speed_of(it.follow, handle.pace));
        agent.set_drive(config.drive.map_or(Vec2::ZERO, |it| it.0));
        agent.set_method(it.algorithm.0, config.walker.map(|it| it.0.clone()));
        match config.destination {
            None => agent.withdraw_order(),
            Some(destination) if notice.is_order || is_new => {
                agent.give_order(destination.to_order(), notice.hold);
                // A new order clears the status. So a final status here comes from a saved game, or from before the agent was
                // disabled.
                it.status
                    .end()
                    .into_iter()
                    .for_each(|end| agent.restore(end));
            }
            Some(_) => {}
        }
        Some(())
    }

    /// Adds a notice for each of `agents` whose `Steering` has changed.
    pub fn note_discs(&mut self, agents: &[Entity]) {
        for &entity in agents.iter().filter(|&&it| {
            self.configurations
                .get(it)
                .is_ok_and(|it| it.steering.is_some_and(|it| it.is_changed()))
        }) {
            self.notices.note(entity);
        }
    }

    /// Passes on what the game has written to some agents, in an order that is the same on every peer.
    pub fn copy(&mut self, agents: Vec<Entity>, have_maps_moved: bool) {
        let mut agents = Vec::from_iter(
            agents
                .into_iter()
                .filter_map(|it| Some((*self.notices.agents.get(&it)?, it))),
        );
        agents.sort_unstable_by_key(|&(id, _)| id);
        agents.dedup();
        for (_, entity) in agents {
            if let Ok(mut it) = self.written.get_mut(entity) {
                it.copy(
                    &mut self.navigation.runtime,
                    &self.placements,
                    have_maps_moved,
                );
            }
        }
    }
}

/// Finds the agents that the game may have written to.
#[derive(SystemParam)]
pub(super) struct ChangedAgents<'w, 's> {
    all: Query<'w, 's, Entity, With<NavAgent>>,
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

/// Reads all that a game may have changed, before the core plans.
pub(super) fn copy_agents(
    mut params: ParamSet<(Inputs, MapEditor, ChangedAgents)>,
    discs: Watched<Steering, NavAgent>,
    budget: Res<NavBudget>,
    mut known_placements: Local<u64>,
) {
    let mut changed = Vec::new();
    scan(&discs, None, &mut changed);
    let mut inputs = params.p0();
    inputs.note_discs(&changed);
    inputs.take_notices();
    if inputs.navigation.runtime.shared.usage.matters() {
        (params.p1())
            .edit(|navigation, _| provide_graphs(&mut navigation.runtime, budget.to_core()));
    }
    let placements = params.p0().navigation.runtime.world.placements();
    let have_maps_moved = std::mem::replace(&mut *known_placements, placements) != placements;
    let agents = params.p2();
    let agents = if have_maps_moved {
        agents.all.iter().collect()
    } else {
        agents.list()
    };
    params.p0().copy(agents, have_maps_moved);
}
