//! The components that say what kind of agent an entity is.

use std::sync::Arc;

use bevy::prelude::*;

use super::{AgentHandle, NavMotion, NavStatus};
use crate::agent::WalkerFactory;
use crate::plugin::NavPath;
use crate::plugin::spawn_order::SpawnOrder;
use crate::search::Algorithm;
use crate::search::walk::Walker;

/// Makes an entity an agent on a map. The map is the entity with the [`NavMap`](crate::NavMap). The agent stands on whichever
/// tile is under its `Transform`. To move the agent to another map, insert a new `NavAgent`.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_tilenav::prelude::*;
/// # fn example(mut commands: Commands, map: Entity, start: Transform) {
/// commands.spawn((start, NavAgent(map), FollowPath::tiles_per_second(4.0), Destination::tile(9, 4)));
/// # }
/// ```
#[derive(Component, Clone, Copy, Debug, PartialEq, Eq, Reflect)]
#[component(immutable)]
#[reflect(Component)]
#[type_path = "bevy_tilenav"]
#[require(
    Transform,
    NavStatus,
    NavPath,
    NavMotion,
    NavAlgorithm,
    AgentHandle,
    SpawnOrder
)]
#[doc(alias("npc", "unit"))]
pub struct NavAgent(#[entities] pub Entity);

/// The algorithm that an agent uses to find paths. If you change it while the agent is moving, the agent replans.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_tilenav::prelude::*;
/// # fn example(mut commands: Commands, agent: Entity) {
/// commands.entity(agent).insert(NavAlgorithm(Algorithm::Dijkstra));
/// # }
/// ```
#[derive(Component, Clone, Copy, Debug, Default, PartialEq, Eq, Reflect)]
#[reflect(Component, Default)]
#[type_path = "bevy_tilenav"]
#[doc(alias("astar", "bfs"))]
pub struct NavAlgorithm(pub Algorithm);

/// Handles an agent's requests before all others, for example for the player's character. Priority requests get most of the
/// [`NavBudget`](crate::NavBudget), so give this component to only a few agents.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_tilenav::prelude::*;
/// # fn example(mut commands: Commands, player: Entity) {
/// commands.entity(player).insert(NavPriority);
/// # }
/// ```
#[derive(Component, Clone, Copy, Debug, Default, PartialEq, Eq, Reflect)]
#[reflect(Component, Default)]
#[type_path = "bevy_tilenav"]
pub struct NavPriority;

/// Steers an agent by a [`Walker`] of your own, whatever its [`NavAlgorithm`].
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_tilenav::prelude::*;
/// # fn example(mut commands: Commands, agent: Entity, my_walker: impl bevy_tilenav::search::walk::Walker + Clone) {
/// commands.entity(agent).insert(NavWalker::new(my_walker));
/// # }
/// ```
#[derive(Component, Clone, Debug)]
#[component(immutable)]
pub struct NavWalker(pub(super) WalkerFactory);

impl NavWalker {
    /// Each new [`Destination`](crate::Destination) starts from a fresh copy of `walker`.
    pub fn new(walker: impl Walker + Clone) -> Self {
        Self(WalkerFactory(Arc::new(move || Box::new(walker.clone()))))
    }
}

/// Moves an agent's `Transform` along its [`NavPath`]. On a level map in XY that is not among
/// [`NavFloors`](crate::NavFloors), z is left alone.
///
/// The time to walk a path is its cost divided by the speed, so expensive terrain is slow. An agent that loses its path in the
/// middle of a step stops on the centre of the tile that it is on.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_tilenav::prelude::*;
/// fn stun(mut follow: Single<&mut FollowPath>) {
///     follow.speed = 0.0;
/// }
/// ```
#[derive(Component, Clone, Copy, Debug, PartialEq, Reflect)]
#[reflect(Component)]
#[type_path = "bevy_tilenav"]
#[non_exhaustive]
#[doc(alias("movement", "path_following"))]
pub struct FollowPath {
    /// Tiles a second, on tiles that cost 1. At zero or below, the agent stands still.
    pub speed: f32,
}

impl FollowPath {
    /// Moves at this speed on tiles that cost 1.
    pub fn tiles_per_second(speed: f32) -> Self {
        Self { speed }
    }
}

/// Makes an agent occupy its tile. Two agents with a `NavBody` never share a tile, swap places or cross through each other.
///
/// These agents wait, step aside, overtake and back out of corridors for each other. Idle agents make way and then go back. An
/// agent that is spawned or teleported onto an occupied tile is moved to the nearest free tile.
///
/// Without [`FollowPath`], the agent occupies whichever tile the game moves it to, and other agents go around it.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_tilenav::prelude::*;
/// # fn example(mut commands: Commands, villager: Entity, sentry: Entity) {
/// commands.entity(villager).insert(NavBody::Yielding);
/// commands.entity(sentry).insert(NavBody::Immovable);
/// # }
/// ```
#[derive(Component, Clone, Copy, Debug, Default, PartialEq, Eq, Reflect)]
#[component(immutable)]
#[reflect(Component, Default)]
#[type_path = "bevy_tilenav"]
#[doc(alias("collision", "reservation", "mapf"))]
#[non_exhaustive]
pub enum NavBody {
    /// The agent makes way for other agents, unless its speed is zero.
    #[default]
    Yielding,
    /// The agent moves only to reach its own destination. Other agents plan around it.
    Immovable,
}
