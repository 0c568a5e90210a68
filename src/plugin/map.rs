//! From tilemaps to the core's maps.

mod caches;
mod door;
mod editor;
#[cfg(any(feature = "tiled", feature = "ldtk"))]
mod feet;
mod floors;
mod graph;
mod layout;
mod link;
mod obstacle;
mod placing;
mod profile;
mod rules;
mod sides;
mod source;
mod survey;
mod sync;
mod tile;
mod tile_places;
mod tiles;

use bevy::ecs::schedule::InternedScheduleLabel;
use bevy::prelude::*;

pub(super) use caches::TileCaches;
pub use door::NavDoor;
pub(super) use door::note_opened;
pub use floors::{NavFloors, OnFloor};
pub(super) use graph::MapEditor;
pub use graph::NavGraph;
pub(super) use layout::is_flat_topped;
pub use link::NavLink;
pub use obstacle::NavObstacle;
pub(super) use placing::{PlacedObstacles, note_toggled_obstacle};
pub use profile::{NavProfile, OnMap, Profile};
pub use rules::NavMap;
pub use sides::Sides;
pub use source::{NavTile, NavTiles};
pub use tile::{NavBlocked, NavCost, NavExits, NavHeight, NavOpaque, NavPenalty, NavWalls};
pub(super) use tile_places::TilePlaces;
pub use tiles::Tiles;
#[cfg(any(feature = "tiled", feature = "ldtk"))]
pub(super) use {editor::EditorObject, obstacle::ObstacleMiddle};

use super::NavSystems;

/// The parts of [`NavSystems::Sync`].
#[derive(SystemSet, Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum SyncSystems {
    /// Brings the [`NavTiles`] of each source up to date.
    Read,
    /// Finds each map's layers, and where it lies.
    Survey,
    /// Copies obstacles, links and tiles in.
    Copy,
}

pub(super) fn register(app: &mut App, schedule: InternedScheduleLabel) {
    #[cfg(any(feature = "tiled", feature = "ldtk"))]
    {
        editor::register(app, schedule, SyncSystems::Read);
        let feet = (feet::drop_feet, feet::find_feet)
            .chain_ignore_deferred()
            .after(survey::survey_maps);
        app.add_systems(schedule, feet.in_set(SyncSystems::Survey));
    }
    source::register(app, schedule);
    floors::register(app);
    link::register(app);
    placing::register(app);
    app.register_type::<NavMap>()
        .register_type::<NavBlocked>()
        .register_type::<NavCost>()
        .register_type::<NavWalls>()
        .register_type::<NavExits>()
        .register_type::<NavOpaque>()
        .register_type::<NavPenalty>()
        .register_type::<NavHeight>()
        .register_type::<NavDoor>()
        .register_type::<NavLink>()
        .register_type::<NavObstacle>()
        .register_type::<NavProfile>()
        .init_resource::<TileCaches>()
        .init_resource::<survey::Surveys>()
        .init_resource::<sync::ChangedObjects>()
        .add_observer(sync::note_removal)
        .add_observer(sync::note_disabling)
        .add_observer(survey::drop_graph)
        .add_observer(survey::forget_map)
        .configure_sets(
            schedule,
            (SyncSystems::Read, SyncSystems::Survey, SyncSystems::Copy)
                .chain()
                .in_set(NavSystems::Sync),
        )
        .add_systems(
            schedule,
            (
                survey::survey_maps.in_set(SyncSystems::Survey),
                (
                    placing::place_obstacles,
                    link::copy_links,
                    floors::copy_floors,
                    sync::sync_tiles,
                )
                    .chain()
                    .in_set(SyncSystems::Copy),
            ),
        );
}
