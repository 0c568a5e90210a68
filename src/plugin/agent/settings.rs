//! The components that say what kind of agent an entity is.

use std::sync::Arc;

use bevy::prelude::*;

use super::{AgentHandle, NavMotion, NavStatus};
use crate::agent::WalkerFactory;
use crate::plugin::NavPath;
use crate::plugin::spawn_order::SpawnOrder;
use crate::search::Algorithm;
use crate::search::walk::Walker;

/// Makes an entity an agent on the map that it names: the entity with the
/// [`NavMap`](crate::NavMap). It stands on whichever tile is under its `Transform`. Insert another
/// to move it to another map.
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

/// How an agent looks for its paths. When it changes, an agent under way plans again.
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

/// Puts an agent's requests before all others, as for the player's character. They get most of the
/// [`NavBudget`](crate::NavBudget), so give it to few.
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
/// A path takes its cost divided by the speed, so expensive terrain is slow. An agent that loses its
/// path in mid-step comes to rest on the centre of the tile that it is on.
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

/// Makes an agent take up its tile. No two that have one are ever on one tile, swap places or cross.
///
/// They wait, step aside, overtake and back out of corridors for each other, and idle ones make way and
/// then go back. One that is spawned or teleported onto a taken tile is put on the nearest free one.
///
/// Without [`FollowPath`] it takes up whichever tile the game moves it to, and the others go round.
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
    /// It makes way when asked, unless its speed is zero.
    #[default]
    Yielding,
    /// It moves only for its own destination. The others plan round it.
    Immovable,
}
