//! What the plugin tells a game about an agent, by polling or by event.

use bevy::prelude::*;
use bevy_ecs_tilemap::prelude::*;

use crate::agent::{Phase, Report};
use crate::grid::Barrier;
use crate::plugin::Destination;
use crate::side::MoveKind;
use crate::world::{NavError, Projection};

/// How an agent's request stands. The plugin writes it.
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
    /// It has no [`Destination`](crate::Destination).
    #[default]
    Idle,
    /// Its map has no [`NavMap`](crate::NavMap), tilemap or tiles yet, or the graph for its size is being built.
    Waiting,
    /// Its search is queued or under way, and it has no route to walk meanwhile. It stands still.
    Planning,
    /// It has a [`NavPath`](crate::NavPath) with tiles still to go. That may be its old route,
    /// while a new one is being searched for.
    Moving,
    /// It has a path and a [`NavBody`](crate::NavBody) or [`Steering`](crate::Steering), and others keep it from
    /// getting on. It goes on trying.
    Blocked,
    /// It has reached its destination.
    Arrived,
    /// It has no path. It tries again by itself when the map opens up or it is moved.
    Failed(NavError),
    /// It has a path, and waits for a [`NavDoor`](crate::NavDoor) to open.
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
    /// In world units a second, over the last frame. A jump over a link or an edge, a teleport and
    /// the motion of the map do not count.
    pub velocity: Vec2,
    /// The direction in which it last moved. It starts as +x. In a side view it is to the left or to the right.
    pub facing: Dir2,
    /// In tiles, to the end of its route or its next waypoint. Links count as nothing. With a field
    /// or a walker, it is to the end of its [`NavPath`](crate::NavPath).
    pub distance_left: f32,
    /// What it is doing, for choosing its animation. It is [`MoveKind::Walk`] while it stands on the ground.
    #[reflect(default)]
    pub kind: MoveKind,
    /// That of its map's plane. It is zero in 2D.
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

/// An agent with a [`NavBody`](crate::NavBody) has got no nearer for as long as 40 steps take, or
/// has found no way round those who will not move. For an agent with [`Steering`](crate::Steering), the time
/// is five seconds. It goes on trying.
#[derive(EntityEvent, Clone, Copy, Debug)]
#[non_exhaustive]
pub struct PathBlocked {
    /// The agent.
    pub entity: Entity,
    /// The agent in its way, if one is just now.
    pub by: Option<Entity>,
}

/// An agent has a new path: for a new destination, waypoint or map, because the old path was spoilt,
/// or because a shortcut has opened.
#[derive(EntityEvent, Clone, Copy, Debug)]
#[non_exhaustive]
pub struct PathFound {
    /// The agent.
    pub entity: Entity,
    /// The tile on which the path ends.
    pub goal: TilePos,
    /// What the path costs.
    pub cost: f32,
    /// Which of the destination's tiles or entities it leads to.
    pub target: usize,
    /// The entity that it leads to, if the destination has any.
    pub chosen: Option<Entity>,
    /// Whether it ends short of the goal.
    pub partial: bool,
}

/// An agent has no path, and has stopped. It is not repeated while the reason stays the same.
#[derive(EntityEvent, Clone, Copy, Debug)]
#[non_exhaustive]
pub struct PathFailed {
    /// The agent.
    pub entity: Entity,
    /// Why.
    pub reason: NavError,
}

/// An agent has reached the centre of a tile on its path, or of the one on which it comes to rest. On
/// a smoothed run, it has come as near to that as it will. None is skipped, however long the frame.
///
/// The agent is on the tile while observers run. If one gives it a new [`Destination`](crate::Destination),
/// or removes that, it stays there until it has been answered.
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
    /// Which of the destination's tiles or entities it has reached.
    pub target: usize,
    /// The entity that it has reached, if the destination has any.
    pub chosen: Option<Entity>,
    /// Whether agents with a [`NavBody`](crate::NavBody) or [`Steering`](crate::Steering) had taken its place,
    /// so that it has come to rest as near as it could.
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

/// An agent has come to a closed [`NavDoor`](crate::NavDoor), and waits there until that is open.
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
