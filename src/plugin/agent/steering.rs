//! Round agents' components, and the systems that keep them in step with the core.

use bevy::prelude::*;

use super::{AgentHandle, NavMotion};
use crate::plugin::navigation::Navigation;
use crate::steering::{Disc, Layers};

/// The default acceleration, as a multiple of the top speed per second.
const ACCELERATION: f32 = 10.0;

/// Makes an agent a disc that moves freely. Use it instead of [`FollowPath`](crate::FollowPath). The agent stays at least its
/// radius away from walls, avoids other agents, and is routed only through gaps that are wide enough.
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
    /// The top speed in tiles per second, on tiles that cost 1. At zero, the agent cannot be pushed, and other agents go around
    /// it.
    pub speed: f32,
    /// In tiles per second squared. At zero, the agent reaches its top speed in a tenth of a second, whatever that speed is.
    pub acceleration: f32,
    /// Whether the plugin moves the agent's `Transform`. If false, the plugin only writes the agent's [`NavVelocity`].
    pub moves_transform: bool,
    /// See [`team`](Self::team()).
    #[reflect(default)]
    pub team: u8,
    /// Its memberships and its filters, or `None` for the default. See [`layers`](Self::layers()).
    #[reflect(default)]
    pub layers: Option<[u32; 2]>,
    /// In radians a second: how fast [`NavMotion::facing`] turns. At zero it turns at once.
    #[reflect(default)]
    pub turn_rate: f32,
}

impl Steering {
    /// A disc that reaches its top speed in a tenth of a second.
    pub fn new(radius: f32, speed: f32) -> Self {
        Self {
            radius,
            speed,
            acceleration: ACCELERATION * speed,
            moves_transform: true,
            team: 0,
            layers: None,
            turn_rate: 0.0,
        }
    }

    /// A disc that the game moves, such as the player, and that other agents should avoid.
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

    /// Puts the agent on a team. Agents of two different teams never push each other. Team 0, the default, is friendly to every
    /// team.
    #[must_use]
    #[doc(alias("faction", "enemy"))]
    pub fn team(self, team: u8) -> Self {
        Self { team, ..self }
    }

    /// Sets the agent's collision layers, as two bit masks. Two agents collide only if each is a member of a layer in the
    /// other's filters. Otherwise they pass through each other.
    ///
    /// By default an agent or a tile body is a member of layer `1`, and its filters have all layers. An agent
    /// with a [flying](crate::Profile::flying) profile has only the layer `1 << 31` in both.
    ///
    /// ```
    /// # use bevy_tilenav::prelude::*;
    /// const WORKERS: u32 = 1 << 1;
    /// Steering::new(0.3, 4.0).layers(WORKERS, !WORKERS); // passes through other workers
    /// ```
    #[must_use]
    #[doc(alias("collision_layers", "mask", "ghost"))]
    pub fn layers(self, memberships: u32, filters: u32) -> Self {
        Self {
            layers: Some([memberships, filters]),
            ..self
        }
    }

    /// Limits how fast [`NavMotion::facing`] turns, in radians per second. This does not change how the agent moves.
    #[must_use]
    pub fn turn_rate(self, turn_rate: f32) -> Self {
        Self { turn_rate, ..self }
    }

    /// The plugin does not move the agent's `Transform`. The game or a physics engine must apply the [`NavVelocity`] instead.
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
            layers: (self.layers).map(|[memberships, filters]| Layers {
                memberships,
                filters,
            }),
            team: self.team,
        }
    }
}

/// The velocity of an agent with [`Steering`], in world units per second. The plugin updates it in
/// [`NavSystems::Follow`](crate::NavSystems::Follow), starting from any value that the game has written. Set it for a
/// knock-back, or to the velocity that a physics engine has computed.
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
#[require(Shown)]
#[doc(alias("physics", "knockback"))]
pub struct NavVelocity(pub Vec2);

/// The velocity that the game wants an agent with [`Steering`] to have, in world units a second: for a player on keys
/// or a stick. The agent goes no faster than its top speed, slides along walls at full speed, and pushes idle friends aside.
///
/// While it is zero, the agent follows its [`Destination`](crate::Destination), if it has one.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_tilenav::prelude::*;
/// fn steer(stick: In<Vec2>, mut player: Single<&mut NavDrive>) {
///     player.0 = *stick * 200.0;
/// }
/// ```
#[derive(Component, Clone, Copy, Debug, Default, PartialEq, Deref, DerefMut, Reflect)]
#[reflect(Component, Default)]
#[type_path = "bevy_tilenav"]
#[doc(alias("character_controller", "wasd", "desired_velocity"))]
pub struct NavDrive(pub Vec2);

/// The values that the plugin last wrote to a round agent. Any other value must have been set by the game.
#[derive(Component, Debug, Default)]
pub(super) struct Shown {
    velocity: Vec2,
    /// For an agent with a turn rate: its facing, and the facing that it is turning to.
    turn: Option<[Dir2; 2]>,
}

pub(super) fn copy_velocities(
    agents: Query<(&AgentHandle, &NavVelocity, &Shown)>,
    drives: Query<(&AgentHandle, &NavDrive)>,
    mut navigation: ResMut<Navigation>,
) {
    for (handle, velocity, _) in agents
        .iter()
        .filter(|(_, now, shown)| now.0 != shown.velocity)
    {
        if let Some(mut agent) = handle.id.and_then(|id| navigation.runtime.agent(id)) {
            agent.set_velocity(velocity.0);
        }
    }
    for (handle, drive) in &drives {
        if let Some(mut agent) = handle.id.and_then(|id| navigation.runtime.agent(id)) {
            agent.set_drive(drive.0);
        }
    }
}

pub(super) fn show_velocities(
    mut agents: Query<(
        &AgentHandle,
        &Steering,
        &mut NavMotion,
        &mut NavVelocity,
        &mut Shown,
    )>,
    time: Res<Time>,
) {
    for (handle, steering, mut motion, mut velocity, mut shown) in &mut agents {
        let shown = shown.bypass_change_detection();
        shown.velocity = handle.id.map_or(Vec2::ZERO, |_| motion.velocity);
        velocity.set_if_neq(NavVelocity(shown.velocity));
        if steering.turn_rate > 0.0 {
            let [old, mut wanted] = shown.turn.unwrap_or([motion.facing; 2]);
            if motion.facing != old {
                wanted = motion.facing;
            }
            let facing = turn_towards(old, wanted, steering.turn_rate * time.delta_secs());
            motion.set_if_neq(NavMotion { facing, ..*motion });
            shown.turn = Some([facing, wanted]);
        } else {
            shown.turn = None;
        }
    }
}

/// Turns by at most `angle`. Avoids trigonometric functions, because their results differ between machines.
fn turn_towards(from: Dir2, to: Dir2, angle: f32) -> Dir2 {
    // The tangent of half the angle, by the first terms of its series.
    let half = angle / 2.0;
    let tangent = half + half * half * half / 3.0;
    let turn = vec2(1.0 - tangent * tangent, 2.0 * tangent).normalize_or(Vec2::NEG_X);
    if from == to || from.dot(*to) >= turn.x {
        return to;
    }
    Dir2::new(from.rotate(turn.with_y(turn.y.copysign(from.perp_dot(*to))))).unwrap_or(to)
}
