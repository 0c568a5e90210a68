//! Where an agent is to go.

use bevy::prelude::*;
use bevy_ecs_tilemap::prelude::*;
use smallvec::SmallVec;

use super::state::Journey;
use super::{NavAgent, NavStatus, NavWalker};
use crate::grid::Pos;
use crate::plugin::map::{pos_of, tile_of};

/// Where an agent is to go. Insert it to ask, insert another to change the goal, and remove it to
/// stop. It stays on the agent after it arrives.
#[derive(Component, Clone, Debug, PartialEq, Reflect)]
#[component(immutable)]
#[reflect(Component)]
pub struct Destination {
    goals: SmallVec<[Pos; 1]>,
}

impl Destination {
    /// The tile at this `TilePos`.
    pub fn tile(x: u32, y: u32) -> Self {
        TilePos::new(x, y).into()
    }

    /// Whichever of these tiles is cheapest to reach.
    pub fn nearest(tiles: impl IntoIterator<Item = TilePos>) -> Self {
        Self {
            goals: tiles.into_iter().map(pos_of).collect(),
        }
    }

    /// The tiles that it names.
    pub fn tiles(&self) -> impl Iterator<Item = TilePos> {
        self.goals.iter().copied().map(tile_of)
    }

    pub(crate) fn goals(&self) -> &[Pos] {
        &self.goals
    }
}

impl From<TilePos> for Destination {
    fn from(tile: TilePos) -> Self {
        Self::nearest([tile])
    }
}

/// Acts at once, so that no system sees the last request's status beside the new destination.
pub(super) fn ask(
    inserted: On<Insert, (Destination, NavAgent, NavWalker)>,
    mut agents: Query<Journey, With<Destination>>,
) {
    if let Ok(mut journey) = agents.get_mut(inserted.entity) {
        journey.start_over();
    }
}

pub(super) fn drop_walker(
    removed: On<Remove, NavWalker>,
    mut agents: Query<Journey, With<Destination>>,
) {
    if let Ok(mut journey) = agents.get_mut(removed.entity)
        && *journey.status != NavStatus::Idle
    {
        journey.start_over();
    }
}

pub(super) fn stop(removed: On<Remove, (Destination, NavAgent)>, mut agents: Query<Journey>) {
    if let Ok(mut journey) = agents.get_mut(removed.entity) {
        journey.halt(NavStatus::Idle);
    }
}
