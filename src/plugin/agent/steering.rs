//! Round agents' components, and the systems that keep them in step with the core.

use bevy::prelude::*;

use super::{AgentHandle, NavMotion};
use crate::plugin::navigation::Navigation;
use crate::steering::Disc;

/// The default acceleration, in top speeds a second.
const ACCELERATION: f32 = 10.0;

/// Makes an agent a disc that moves freely, in place of [`FollowPath`](crate::FollowPath). It keeps its
/// radius from walls, avoids the others, and is routed only through gaps that it fits.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_tilenav::prelude::*;
/// # fn spawn(mut commands: Commands, map: Entity, click: Vec2) {
/// commands.spawn((NavAgent(map), Steering::new(0.35, 4.0), Destination::point(click)));
/// # }
/// ```
#[derive(Component, Clone, Copy, Debug, PartialEq, Reflect)]
#[reflect(Component)]
#[type_path = "bevy_tilenav"]
#[require(NavVelocity)]
#[non_exhaustive]
#[doc(alias("orca", "rvo", "local_avoidance"))]
pub struct Steering {
    /// In tiles, from 0.01 to 16.
    pub radius: f32,
    /// Its top speed in tiles a second, on tiles that cost 1. At zero it never gives way.
    pub speed: f32,
    /// In tiles a second, a second. At zero, the agent reaches whatever top speed it has in a tenth of a second.
    pub acceleration: f32,
    /// Whether the plugin moves its `Transform`. If not, it only writes its [`NavVelocity`].
    pub moves_transform: bool,
}

impl Steering {
    /// A disc that reaches its top speed in a tenth of a second.
    pub fn new(radius: f32, speed: f32) -> Self {
        Self {
            radius,
            speed,
            acceleration: ACCELERATION * speed,
            moves_transform: true,
        }
    }

    /// For something that the game moves, such as the player, and that the others are to avoid.
    pub fn obstacle(radius: f32) -> Self {
        Self::new(radius, 0.0).velocity_only()
    }

    /// Sets its acceleration.
    #[must_use]
    pub fn acceleration(self, acceleration: f32) -> Self {
        Self {
            acceleration,
            ..self
        }
    }

    /// Leaves its `Transform` to the game or to a physics engine, which is to apply its [`NavVelocity`].
    #[must_use]
    pub fn velocity_only(self) -> Self {
        Self {
            moves_transform: false,
            ..self
        }
    }

    /// `max` and `min` also turn NaN into a number.
    pub(super) fn disc(&self) -> Disc {
        let speed = 1e4_f32.min(self.speed.max(0.0));
        let acceleration = if self.acceleration > 0.0 {
            self.acceleration
        } else {
            ACCELERATION * speed
        };
        Disc {
            radius: 16.0_f32.min(self.radius.max(0.01)),
            speed,
            acceleration: 1e6_f32.min(acceleration.max(0.1)),
            is_driven: self.moves_transform,
        }
    }
}

/// The velocity of an agent with [`Steering`], in world units a second. The plugin writes it in
/// [`NavSystems::Follow`](crate::NavSystems::Follow), and goes on from whatever the game has written: set it for a
/// knock-back, or to the velocity that a physics engine has come to.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_tilenav::prelude::*;
/// fn knock_back(mut velocity: Single<&mut NavVelocity>) {
///     velocity.x += 200.0;
/// }
/// ```
#[derive(Component, Clone, Copy, Debug, Default, PartialEq, Deref, DerefMut, Reflect)]
#[reflect(Component, Default)]
#[type_path = "bevy_tilenav"]
#[require(ShownVelocity)]
#[doc(alias("physics", "knockback"))]
pub struct NavVelocity(pub Vec2);

/// What the plugin last wrote there, so that anything else is known to be the game's doing.
#[derive(Component, Debug, Default)]
pub(super) struct ShownVelocity(Vec2);

pub(super) fn copy_velocities(
    agents: Query<(&AgentHandle, &NavVelocity, &ShownVelocity)>,
    mut navigation: ResMut<Navigation>,
) {
    for (handle, velocity, _) in agents.iter().filter(|(_, now, shown)| now.0 != shown.0) {
        if let Some(mut agent) = handle.id.and_then(|id| navigation.runtime.agent(id)) {
            agent.set_velocity(velocity.0);
        }
    }
}

pub(super) fn show_velocities(
    mut agents: Query<
        (
            &AgentHandle,
            &NavMotion,
            &mut NavVelocity,
            &mut ShownVelocity,
        ),
        With<Steering>,
    >,
) {
    for (handle, motion, mut velocity, mut shown) in &mut agents {
        let now = handle.id.map_or(Vec2::ZERO, |_| motion.velocity);
        velocity.set_if_neq(NavVelocity(now));
        shown.bypass_change_detection().0 = now;
    }
}
