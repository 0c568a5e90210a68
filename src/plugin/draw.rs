//! Putting mazes on screen.

mod canvas;
mod maze_tilemap;
mod tileset;
mod walls;

use bevy::prelude::*;

pub(crate) use canvas::{Canvas, Easel};
pub use maze_tilemap::MazeTilemap;
pub use walls::DrawWalls;

pub(super) fn register(app: &mut App) {
    app.register_type::<DrawWalls>()
        .add_observer(maze_tilemap::lay_tiles)
        .add_observer(walls::erase_walls)
        .add_systems(
            PostUpdate,
            walls::draw_walls
                .after(super::NavSystems::Sync)
                .before(TransformSystems::Propagate)
                .run_if(Easel::can_draw),
        );
}
