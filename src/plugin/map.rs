//! From tilemaps to graphs.

mod editor;
mod edits;
mod epoch;
mod gate;
mod geometry;
mod graph;
mod layers;
mod link;
mod mirror;
mod obstacle;
mod profile;
mod renumber;
mod rules;
mod sheet;
mod sides;
mod sync;
mod tile;

use bevy::ecs::schedule::InternedScheduleLabel;
use bevy::prelude::*;

pub(crate) use edits::Zones;
pub(crate) use epoch::Epoch;
pub(crate) use gate::Gate;
pub(crate) use geometry::{Geometry, Placements, is_flat_topped, pos_of, tile_of};
pub use graph::NavGraph;
pub(crate) use graph::{Graphs, Live};
pub use link::NavLink;
pub use obstacle::NavObstacle;
pub use profile::{NavProfile, OnMap, Profile};
pub(crate) use renumber::Shift;
pub use rules::{NavMap, Tiles};
pub use sides::Sides;
pub use tile::{NavBlocked, NavCost, NavExits, NavWalls};

use super::NavSystems;

pub(super) fn register(app: &mut App, schedule: InternedScheduleLabel) {
    #[cfg(any(feature = "tiled", feature = "ldtk"))]
    editor::register(app, schedule);
    app.register_type::<NavMap>()
        .register_type::<NavBlocked>()
        .register_type::<NavCost>()
        .register_type::<NavWalls>()
        .register_type::<NavExits>()
        .register_type::<NavLink>()
        .register_type::<NavObstacle>()
        .register_type::<NavProfile>()
        .init_resource::<gate::Gates>()
        .init_resource::<Epoch>()
        .init_resource::<sync::TileIndex>()
        .add_observer(sync::note_removal)
        .add_observer(sync::note_disabling)
        .add_observer(sync::drop_graph)
        .add_systems(
            schedule,
            (
                layers::survey_layers,
                #[cfg(any(feature = "tiled", feature = "ldtk"))]
                renumber::follow_origins,
                obstacle::place_obstacles,
                sync::sync_tiles,
                gate::gather_gates,
                epoch::count_epoch,
            )
                .chain()
                .in_set(NavSystems::Sync),
        );
}
