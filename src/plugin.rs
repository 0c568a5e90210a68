//! The Bevy plugin. No other part of the crate depends on Bevy.
//!
//! This module holds no algorithms. It copies the game's changes into the core, calls the core, and copies the results out.

mod agent;
mod bevy_version;
mod changed;
#[cfg(feature = "debug")]
mod debug;
mod destination;
mod draw;
mod field;
mod fog;
mod map;
mod navigation;
mod path;
mod pathfinder;
mod placements;
mod range;
#[cfg(any(feature = "tiled", feature = "ldtk"))]
mod renumber;
mod route;
mod signed;
mod spawn_order;
#[cfg(any(feature = "tiled", feature = "ldtk"))]
mod starts;
mod tag;
mod transform_cache;

use bevy::ecs::schedule::{InternedScheduleLabel, ScheduleLabel};
use bevy::prelude::*;

pub use crate::side::{MoveKind, SideView};
pub use crate::world::NavError;
pub use agent::{
    Arrived, DoorReached, FollowPath, LinkEntered, NavAgent, NavAlgorithm, NavBody, NavBudget,
    NavCrowd, NavDiagnostics, NavDrive, NavMotion, NavPriority, NavStatus, NavTurns, NavVelocity,
    NavWalker, PathBlocked, PathFailed, PathFound, SendGroup, Steering, TileEntered, TurnEnded,
    WaypointReached,
};
#[cfg(feature = "debug")]
pub use debug::{NavDebug, NavDebugPlugin, NavGizmos};
pub use destination::Destination;
pub use draw::{DrawWalls, MazeFile, MazeSource, MazeTilemap};
pub use field::NavField;
pub use fog::NavFog;
pub use map::{
    NavBlocked, NavCost, NavDoor, NavExits, NavFloors, NavGraph, NavHeight, NavLink, NavMap,
    NavObstacle, NavOpaque, NavPenalty, NavProfile, NavTile, NavTiles, NavWalls, OnFloor, OnMap,
    Profile, Sides, Tiles,
};
pub use path::{NavMove, NavPath};
pub use pathfinder::Pathfinder;
pub use range::NavRange;
pub use route::{NavRoute, RouteLink};
pub use signed::SignedTile;
pub use tag::NavTag;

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
        let navigation = navigation::Navigation::default();
        app.insert_resource(navigation.warnings.clone())
            .insert_resource(navigation)
            .register_type::<Destination>()
            .register_type::<NavField>()
            .register_type::<NavFog>()
            .register_type::<crate::world::Explored>()
            .register_type::<NavPath>()
            .register_type::<NavRange>()
            .add_plugins(draw::MazePlugin);
        map::register(app, self.schedule);
        let copy_fogs = fog::copy_fogs
            .in_set(NavSystems::Sync)
            .after(map::SyncSystems::Survey);
        app.add_systems(self.schedule, copy_fogs.before(map::SyncSystems::Copy));
        #[cfg(any(feature = "tiled", feature = "ldtk"))]
        app.add_systems(
            self.schedule,
            (
                renumber::follow_origins,
                starts::start_on_feet,
                starts::release_objects,
            )
                .chain()
                .in_set(NavSystems::Sync)
                .after(map::SyncSystems::Survey)
                .before(fog::copy_fogs),
        );
        agent::register(app, self.schedule);
        tag::register(app);
        transform_cache::register(app);
    }
}

/// The plugin's phases, in the order in which they run.
#[derive(SystemSet, Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum NavSystems {
    /// Brings each [`NavGraph`] up to date with its tilemap. Edit tiles before this.
    Sync,
    /// Checks routes against the edits, and searches. Move agents yourself after this.
    Plan,
    /// Moves agents that have [`FollowPath`], and reports tiles entered and arrivals.
    Follow,
}
