//! A path, and how far along it an agent is.

use bevy::prelude::*;
use bevy_ecs_tilemap::prelude::*;

use crate::plugin::NavError;
use crate::plugin::map::tile_of;
use crate::search::{NoPath, Solution};

/// The tiles from a start to a goal. On an agent, it is empty while there is no path, and holds
/// one step at a time if a walker steers.
///
/// [`FollowPath`](crate::FollowPath) walks it. To move an agent yourself, steer it towards
/// [`next`](Self::next) and call [`advance`](Self::advance) when it is there. The plugin still
/// sends the events, and still plans again when the map changes.
#[derive(Component, Clone, Debug, Default, PartialEq, Reflect)]
#[reflect(Component, Default)]
pub struct NavPath {
    tiles: Vec<TilePos>,
    /// How many of the tiles have been reached.
    reached: usize,
    cost: f32,
}

impl NavPath {
    pub(crate) fn new(solution: Solution) -> Result<Self, NavError> {
        match solution.failure {
            Some(reason) => Err(reason.into()),
            // A flood fill leads nowhere.
            None if solution.path.is_empty() => Err(NoPath::NoGoal.into()),
            None => {
                let tiles = solution.path.into_iter().map(tile_of).collect();
                Ok(Self::of(tiles, solution.cost))
            }
        }
    }

    pub(super) fn of(tiles: Vec<TilePos>, cost: f64) -> Self {
        Self {
            tiles,
            reached: 1,
            cost: cost as f32,
        }
    }

    /// For an agent that must go to the centre of the start tile first.
    pub(super) fn lead_in(&mut self) {
        self.reached = 0;
    }

    /// The tiles that have been reached.
    pub(super) fn behind(&self) -> &[TilePos] {
        self.tiles.get(..self.reached).unwrap_or(&self.tiles)
    }

    /// Every tile, the start and the goal included.
    pub fn tiles(&self) -> &[TilePos] {
        &self.tiles
    }

    /// The tiles still to be reached.
    pub fn remaining(&self) -> &[TilePos] {
        self.tiles.get(self.reached..).unwrap_or_default()
    }

    /// The tile last reached, or the start.
    pub fn current(&self) -> Option<TilePos> {
        self.tiles.get(self.reached.saturating_sub(1)).copied()
    }

    /// The tile to head for. It is the start tile if the agent was off its centre and not already
    /// on the way to the second one.
    pub fn next(&self) -> Option<TilePos> {
        self.tiles.get(self.reached).copied()
    }

    /// Marks the next tile as reached.
    pub fn advance(&mut self) {
        self.reached = self.tiles.len().min(self.reached + 1);
    }

    /// The tile on which the path ends.
    pub fn goal(&self) -> Option<TilePos> {
        self.tiles.last().copied()
    }

    /// What the whole path cost when it was found. The start tile is free.
    pub fn cost(&self) -> f32 {
        self.cost
    }
}
