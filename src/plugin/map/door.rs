//! Doors, which agents plan through and then wait at.

use bevy::prelude::*;

use crate::plugin::navigation::{Navigation, entity_of};

/// Makes a tile or a [`NavObstacle`](crate::NavObstacle) a door. Agents plan through a door whether it is open or closed, so
/// opening or closing it never causes a replan. An agent that reaches a closed door sends [`DoorReached`](crate::DoorReached),
/// and waits.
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
/// A closed door is opaque. To lock a door that is an obstacle, remove its `NavDoor` and its penalty.
#[derive(Component, Clone, Copy, Debug, Default, PartialEq, Eq, Reflect)]
#[reflect(Component, Default)]
#[type_path = "bevy_tilenav"]
#[doc(alias = "gate")]
#[non_exhaustive]
pub enum NavDoor {
    /// Agents wait in front of the door. An agent that is already in the doorway keeps going.
    #[default]
    Closed,
    /// Agents walk through.
    Open,
}

/// A door may close again before the map is next read, or before the next turn. This system runs both before and after the
/// game's own systems, so that no opening is missed.
pub(in crate::plugin) fn note_opened(
    doors: Query<&NavDoor, Changed<NavDoor>>,
    mut navigation: ResMut<Navigation>,
) {
    if doors.iter().any(|&door| door == NavDoor::Open) {
        let is_opened = |id| doors.get(entity_of(id)) == Ok(&NavDoor::Open);
        navigation.runtime.note_opened(is_opened);
    }
}
