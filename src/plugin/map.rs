//! From tilemaps to graphs.

mod geometry;
mod graph;
mod layers;
mod mirror;
mod rules;
mod sync;
mod tile;

use bevy::ecs::schedule::InternedScheduleLabel;
use bevy::prelude::*;

pub(crate) use geometry::{Geometry, Placements, is_flat_topped, pos_of, tile_of};
pub use graph::NavGraph;
pub(crate) use graph::{Graphs, Live, Zones};
pub use rules::{NavMap, Tiles};
pub use tile::{NavBlocked, NavCost, NavWalls};

use super::NavSystems;

pub(super) fn register(app: &mut App, schedule: InternedScheduleLabel) {
    app.register_type::<NavMap>()
        .register_type::<NavBlocked>()
        .register_type::<NavCost>()
        .register_type::<NavWalls>()
        .init_resource::<sync::TileIndex>()
        .add_observer(sync::note_removal)
        .add_observer(sync::note_disabling)
        .add_observer(sync::drop_graph)
        .add_systems(
            schedule,
            (layers::survey_layers, sync::sync_tiles)
                .chain()
                .in_set(NavSystems::Sync),
        );
}
