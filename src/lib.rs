#![cfg_attr(feature = "debug", doc = include_str!("overview.md"))]
#![cfg_attr(not(feature = "debug"), doc = "Exact, fast pathfinding on tile maps.")]
// Some code serves only one feature. The build with them all finds what serves none.
#![cfg_attr(
    not(all(feature = "debug", feature = "tiled", feature = "ldtk")),
    allow(dead_code, unused_imports)
)]

mod agent;
pub mod crowd;
pub mod format;
pub mod grid;
pub mod maze;
mod places;
mod planner;
#[cfg(feature = "plugin")]
mod plugin;
mod reading;
pub mod search;
mod side;
mod steering;
mod world;

#[cfg(feature = "plugin")]
pub use plugin::*;

/// What a game needs: `use bevy_tilenav::prelude::*;`.
#[cfg(feature = "plugin")]
pub mod prelude {
    pub use crate::grid::{Diagonals, Wrap};
    pub use crate::plugin::{
        Arrived, Destination, DoorReached, DrawWalls, FollowPath, LinkEntered, MazeFile,
        MazeSource, MazeTilemap, MoveKind, NavAgent, NavAlgorithm, NavBlocked, NavBody, NavBudget,
        NavCost, NavCrowd, NavDiagnostics, NavDoor, NavDrive, NavError, NavExits, NavField,
        NavFloors, NavFog, NavGraph, NavHeight, NavLink, NavMap, NavMotion, NavMove, NavObstacle,
        NavOpaque, NavPath, NavPenalty, NavPlugin, NavPriority, NavProfile, NavRange, NavRoute,
        NavStatus, NavSystems, NavTag, NavTile, NavTiles, NavTurns, NavVelocity, NavWalker,
        NavWalls, OnFloor, OnMap, PathBlocked, PathFailed, PathFound, Pathfinder, Profile,
        SendGroup, SideView, Sides, SignedTile, Steering, TileEntered, Tiles, TurnEnded,
        WaypointReached,
    };
    #[cfg(feature = "debug")]
    pub use crate::plugin::{NavDebug, NavDebugPlugin, NavGizmos};
    pub use crate::search::{Algorithm, Hand, NoPath, Terms};
}

/// Compiles the code in the manual.
#[cfg(all(doctest, feature = "debug"))]
mod manual {
    #[doc = include_str!("../README.md")]
    struct Readme;
    #[doc = include_str!("../docs/start.md")]
    struct Start;
    #[doc = include_str!("../docs/maps.md")]
    struct Maps;
    #[doc = include_str!("../docs/large-worlds.md")]
    struct LargeWorlds;
    #[doc = include_str!("../docs/agents.md")]
    struct Agents;
    #[doc = include_str!("../docs/mazes.md")]
    struct Mazes;
    #[doc = include_str!("../docs/crowds.md")]
    struct Crowds;
    #[doc = include_str!("../docs/steering.md")]
    struct Steering;
    #[doc = include_str!("../docs/integration.md")]
    struct Integration;
    #[doc = include_str!("../docs/multiplayer.md")]
    struct Multiplayer;
    #[cfg(all(feature = "tiled", feature = "ldtk"))]
    #[doc = include_str!("../docs/editors.md")]
    struct Editors;
    #[doc = include_str!("../docs/tactics.md")]
    struct Tactics;
    #[doc = include_str!("../docs/tower-defense.md")]
    struct TowerDefense;
    #[doc = include_str!("../docs/colony.md")]
    struct Colony;
    #[doc = include_str!("../docs/roguelike.md")]
    struct Roguelike;
    #[doc = include_str!("../docs/floors.md")]
    struct Floors;
    #[doc = include_str!("../docs/side-view.md")]
    struct SideView;
}
