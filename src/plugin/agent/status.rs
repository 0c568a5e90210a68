//! What the plugin tells a game about an agent, by polling or by event.

use bevy::prelude::*;
use bevy_ecs_tilemap::prelude::*;

use crate::agent::{Phase, Report};
use crate::grid::Barrier;
use crate::plugin::Destination;
use crate::side::MoveKind;
use crate::world::{NavError, Projection};

/// The state of an agent's request. The plugin writes this component.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_tilenav::prelude::*;
/// fn report(agents: Query<&NavStatus, Changed<NavStatus>>) {
///     for status in agents {
///         if let NavStatus::Failed(reason) = status {
///             warn!("{reason}");
///         }
///     }
/// }
/// ```
#[derive(Component, Clone, Copy, Debug, Default, PartialEq, Eq, Reflect)]
#[reflect(Component, Default)]
#[type_path = "bevy_tilenav"]
#[non_exhaustive]
pub enum NavStatus {
    /// The agent has no [`Destination`](crate::Destination).
    #[default]
    Idle,
    /// The agent's map has no [`NavMap`](crate::NavMap), tilemap or tiles yet, the agent's chunk is not loaded, or the graph
    /// for the agent's size is being built.
    Waiting,
    /// The agent's search is queued or running. The agent has no route to walk in the meantime, so it stands still.
    Planning,
    /// The agent has a [`NavPath`](crate::NavPath) with tiles still to go. This may be its old route, while the search for a
    /// new route runs.
    Moving,
    /// The agent has a path, but other agents are in its way. It keeps trying. This happens only to agents with a
    /// [`NavBody`](crate::NavBody) or [`Steering`](crate::Steering).
    Blocked,
    /// The agent has reached its destination.
    Arrived,
    /// The agent has no path. It tries again automatically when the map opens up or the agent is moved.
    Failed(NavError),
    /// The agent has a path, and is waiting for a [`NavDoor`](crate::NavDoor) to open.
    AtDoor,
}

impl NavStatus {
    /// Whether an agent that has this status is done with an order.
    pub(super) fn ends(self, order: &Destination) -> bool {
        matches!(self, Self::Failed(_)) || (self == Self::Arrived && !order.is_chase())
    }

    pub(super) fn new(report: &Report) -> Self {
        let is_blocked = report.is_blocked;
        match report.phase {
            _ if matches!(report.barrier, Some(Barrier::Door(_))) => Self::AtDoor,
            Phase::Idle => Self::Idle,
            Phase::Waiting => Self::Waiting,
            Phase::Planning => Self::Planning,
            Phase::Moving | Phase::Replanning if is_blocked => Self::Blocked,
            Phase::Moving | Phase::Replanning => Self::Moving,
            Phase::Arrived => Self::Arrived,
            Phase::Failed(reason) => Self::Failed(reason),
        }
    }

    /// The phase that it stands for, if it is the end of a request.
    pub(super) fn end(self) -> Option<Phase> {
        match self {
            Self::Arrived => Some(Phase::Arrived),
            Self::Failed(reason) => Some(Phase::Failed(reason)),
            _ => None,
        }
    }
}

/// How an agent is moving, for choosing and turning its sprite. The plugin writes it in
/// [`NavSystems::Follow`](crate::NavSystems::Follow), whoever moves the agent.
///
/// Its fields are in the map's *flat coordinates*: the world's x and y in a 2D game, and x and -z for a map that lies in XZ.
/// A 3D game reads [`velocity_3d`](Self::velocity_3d) and [`facing_3d`](Self::facing_3d).
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_tilenav::prelude::*;
/// fn turn_sprites(agents: Query<(&NavMotion, &mut Sprite)>) {
///     for (motion, mut sprite) in agents {
///         sprite.flip_x = motion.facing.x < 0.0;
///     }
/// }
/// ```
#[derive(Component, Clone, Copy, Debug, PartialEq, Reflect)]
#[reflect(Component, Default)]
#[type_path = "bevy_tilenav"]
#[non_exhaustive]
#[doc(alias("heading", "direction"))]
pub struct NavMotion {
    /// In world units per second, measured over the last frame. Jumps across a link or a map edge, teleports and the motion of
    /// the map itself are not included.
    pub velocity: Vec2,
    /// The direction in which the agent last moved. It starts as +x. In a side view it points left or right.
    pub facing: Dir2,
    /// The distance in tiles to the end of the route, or to the next waypoint. Links add no distance. With a field or a walker,
    /// this is the distance to the end of the agent's [`NavPath`](crate::NavPath).
    pub distance_left: f32,
    /// The kind of move that the agent is making, for choosing its animation. It is [`MoveKind::Walk`] while the agent stands
    /// on the ground.
    #[reflect(default)]
    pub kind: MoveKind,
    /// The normal of the map's plane. It is zero in 2D.
    #[reflect(ignore)]
    pub(super) normal: Vec3,
    /// How far it has glided towards another floor, in flat coordinates and height. A saved game needs this to find its place.
    #[reflect(default)]
    pub(super) glide: Vec3,
}

impl NavMotion {
    fn projection(&self) -> Projection {
        Projection::facing(self.normal.normalize_or(Vec3::Z))
    }

    /// Its [`velocity`](Self::velocity) along its map, in three dimensions. Climbing does not count.
    pub fn velocity_3d(&self) -> Vec3 {
        self.raise(self.velocity)
    }

    /// Its [`facing`](Self::facing) in three dimensions, as `Transform::look_to` takes it.
    pub fn facing_3d(&self) -> Dir3 {
        Dir3::new(self.raise(*self.facing)).unwrap_or(Dir3::X)
    }

    /// The part of a velocity or a position that lies along its map, in the form that a [`NavDrive`](crate::NavDrive) or a
    /// [`NavVelocity`](crate::NavVelocity) takes.
    ///
    /// ```
    /// # use bevy::prelude::*;
    /// # use bevy_tilenav::prelude::*;
    /// fn steer(wanted: In<Vec3>, player: Single<(&NavMotion, &mut NavDrive)>) {
    ///     let (motion, mut drive) = player.into_inner();
    ///     drive.0 = motion.flatten(*wanted);
    /// }
    /// ```
    pub fn flatten(&self, world: Vec3) -> Vec2 {
        self.projection().flatten(world).truncate()
    }

    /// The reverse of [`flatten`](Self::flatten). Use it to hand a [`NavVelocity`](crate::NavVelocity) to a 3D physics engine.
    pub fn raise(&self, flat: Vec2) -> Vec3 {
        self.projection().raise(flat, 0.0)
    }
}

impl Default for NavMotion {
    fn default() -> Self {
        Self {
            velocity: Vec2::ZERO,
            facing: Dir2::X,
            distance_left: 0.0,
            kind: MoveKind::Walk,
            normal: Vec3::ZERO,
            glide: Vec3::ZERO,
        }
    }
}

/// An agent is stuck behind other agents. An agent with a [`NavBody`](crate::NavBody) sends this when it has got no closer for
/// the time that 40 steps take, or has found no way around agents that will not move. For an agent with
/// [`Steering`](crate::Steering), the time is five seconds. The agent keeps trying.
#[derive(EntityEvent, Clone, Copy, Debug)]
#[non_exhaustive]
pub struct PathBlocked {
    /// The agent.
    pub entity: Entity,
    /// The agent that is in the way right now, if any.
    pub by: Option<Entity>,
}

/// An agent has a new path. This happens for a new destination, waypoint or map, when the old path is no longer valid, and when
/// a shortcut has opened.
#[derive(EntityEvent, Clone, Copy, Debug)]
#[non_exhaustive]
pub struct PathFound {
    /// The agent.
    pub entity: Entity,
    /// The tile on which the path ends.
    pub goal: TilePos,
    /// What the path costs.
    pub cost: f32,
    /// The index of the destination's tile or entity that the path leads to.
    pub target: usize,
    /// The entity that the path leads to, if the destination targets entities.
    pub chosen: Option<Entity>,
    /// Whether the path ends short of the goal.
    pub partial: bool,
}

/// An agent has no path, and has stopped. The event is not repeated while the reason stays the same.
#[derive(EntityEvent, Clone, Copy, Debug)]
#[non_exhaustive]
pub struct PathFailed {
    /// The agent.
    pub entity: Entity,
    /// Why.
    pub reason: NavError,
}

/// An agent has reached the centre of a tile on its path, or of the tile on which it stops. On a smoothed path, the event is
/// sent when the agent is closest to the tile's centre. No tile is skipped, however long the frame is.
///
/// The agent is on the tile while observers run. If an observer inserts or removes the agent's
/// [`Destination`](crate::Destination), the agent stays on the tile until the plugin has answered the new request.
#[derive(EntityEvent, Clone, Copy, Debug)]
#[non_exhaustive]
pub struct TileEntered {
    /// The agent.
    pub entity: Entity,
    /// The tile.
    pub tile: TilePos,
}

/// An agent has reached its destination.
#[derive(EntityEvent, Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Arrived {
    /// The agent.
    pub entity: Entity,
    /// The tile on which it stands.
    pub tile: TilePos,
    /// The index of the destination's tile or entity that the agent has reached.
    pub target: usize,
    /// The entity that the agent has reached, if the destination targets entities.
    pub chosen: Option<Entity>,
    /// Whether other agents with a [`NavBody`](crate::NavBody) or [`Steering`](crate::Steering) already occupied the goal, so
    /// that this agent stopped as close as it could.
    pub crowded_out: bool,
}

/// An agent has reached a waypoint, the last one included.
#[derive(EntityEvent, Clone, Copy, Debug)]
#[non_exhaustive]
pub struct WaypointReached {
    /// The agent.
    pub entity: Entity,
    /// The tile on which it stands.
    pub tile: TilePos,
    /// Which waypoint it is.
    pub target: usize,
}

/// An agent has come to a closed [`NavDoor`](crate::NavDoor), and waits there until the door opens.
#[derive(EntityEvent, Clone, Copy, Debug)]
#[non_exhaustive]
pub struct DoorReached {
    /// The agent.
    pub entity: Entity,
    /// The entity with the door.
    pub door: Entity,
}

/// An agent is about to cross a [`NavLink`](crate::NavLink), or to jump or fall in a [side view](crate::SideView).
///
/// To animate that yourself, set the speed of its [`FollowPath`](crate::FollowPath) or [`Steering`](crate::Steering)
/// to zero, move it onto `to`, and set the speed back.
#[derive(EntityEvent, Clone, Copy, Debug)]
#[non_exhaustive]
pub struct LinkEntered {
    /// The agent.
    pub entity: Entity,
    /// The entity with the link. For a jump or a fall, it is the map.
    pub link: Entity,
    /// The tile on which the agent stands.
    pub from: TilePos,
    /// The tile at the far end.
    pub to: TilePos,
    /// The map that the far end is on.
    pub map: Entity,
    /// [`MoveKind::Link`] or, in a side view, a jump or a fall.
    pub kind: MoveKind,
    /// As [`NavMove::launch`](crate::NavMove::launch).
    pub launch: Vec2,
}
