//! Doors, which agents plan through and then wait at.

use bevy::prelude::*;

/// Makes a tile or a [`NavObstacle`](crate::NavObstacle) a door. Agents plan through it, open or not, so nobody plans
/// again when it moves. One that comes to it closed sends [`DoorReached`](crate::DoorReached), and waits.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_tilenav::prelude::*;
/// fn build(mut commands: Commands, map: Entity, place: Transform) {
///     commands.spawn((place, NavObstacle::new(map), NavDoor::Closed, NavPenalty(2.0)));
/// }
///
/// fn open(reached: On<DoorReached>, mut commands: Commands) {
///     commands.entity(reached.door).insert(NavDoor::Open);
/// }
/// ```
///
/// A closed door is opaque. To lock one that is an obstacle, remove this and its penalty.
#[derive(Component, Clone, Copy, Debug, Default, PartialEq, Eq, Reflect)]
#[reflect(Component, Default)]
#[type_path = "bevy_tilenav"]
#[doc(alias = "gate")]
pub enum NavDoor {
    /// Agents wait before it. One that is in the doorway goes on.
    #[default]
    Closed,
    /// Agents walk through.
    Open,
}
