//! The Bevy plugin. No other part of the crate depends on Bevy.

mod agent;
#[cfg(feature = "debug")]
mod debug;
mod draw;
mod error;
mod field;
mod itinerary;
mod map;
mod pathfinder;
mod range;

use bevy::ecs::schedule::{InternedScheduleLabel, ScheduleLabel};
use bevy::prelude::*;

pub use agent::{
    Arrived, Destination, FollowPath, LinkEntered, NavAgent, NavAlgorithm, NavBody, NavBudget,
    NavCrowd, NavDiagnostics, NavPath, NavStatus, NavWalker, PathBlocked, PathFailed, PathFound,
    TileEntered, WaypointReached,
};
#[cfg(feature = "debug")]
pub use debug::{NavDebug, NavDebugPlugin, NavGizmos};
pub use draw::{DrawWalls, MazeFile, MazeSource, MazeTilemap};
pub use error::NavError;
pub use field::NavField;
pub use map::{
    NavBlocked, NavCost, NavExits, NavGraph, NavLink, NavMap, NavObstacle, NavProfile, NavWalls,
    OnMap, Profile, Sides, Tiles,
};
pub use pathfinder::Pathfinder;
pub use range::NavRange;

/// Keeps each [`NavMap`]'s graph current, plans for each [`NavAgent`] and moves it.
///
/// It needs only `MinimalPlugins`, and does not add `TilemapPlugin`.
#[derive(Clone, Debug)]
pub struct NavPlugin {
    schedule: InternedScheduleLabel,
}

impl NavPlugin {
    /// Runs [`NavSystems`] in `schedule`, not in `Update`.
    pub fn new(schedule: impl ScheduleLabel) -> Self {
        Self {
            schedule: schedule.intern(),
        }
    }
}

impl Default for NavPlugin {
    fn default() -> Self {
        Self::new(Update)
    }
}

impl Plugin for NavPlugin {
    fn build(&self, app: &mut App) {
        let sets = (NavSystems::Sync, NavSystems::Plan, NavSystems::Follow);
        app.configure_sets(
            self.schedule,
            sets.chain().before(TransformSystems::Propagate),
        );
        app.register_type::<NavField>().register_type::<NavRange>();
        map::register(app, self.schedule);
        agent::register(app, self.schedule);
        draw::register(app);
        draw::register_assets(app);
    }

    fn finish(&self, app: &mut App) {
        draw::register_assets(app);
    }
}

/// The plugin's phases, in the order in which they run.
#[derive(SystemSet, Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum NavSystems {
    /// Brings each [`NavGraph`] up to date with its tilemap. Edit tiles before this.
    Sync,
    /// Checks routes against the edits, and searches. Move agents yourself after this.
    Plan,
    /// Moves agents that have [`FollowPath`], and reports tiles entered and arrivals.
    Follow,
}
