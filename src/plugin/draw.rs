//! Putting mazes on screen.

mod canvas;
mod maze_file;
mod maze_tilemap;
mod tileset;
mod walls;

use bevy::prelude::*;

pub(crate) use canvas::{Canvas, Easel};
pub use maze_file::{MazeFile, MazeSource};
pub use maze_tilemap::MazeTilemap;
pub use walls::DrawWalls;

/// Lays out, draws and loads mazes. [`NavPlugin`](crate::NavPlugin) adds it.
pub(super) struct MazePlugin;

impl Plugin for MazePlugin {
    fn build(&self, app: &mut App) {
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
        register_assets(app);
    }

    fn finish(&self, app: &mut App) {
        register_assets(app);
    }
}

/// Does nothing in an app that has no `AssetPlugin` yet, or in which it has already run.
fn register_assets(app: &mut App) {
    let world = app.world();
    if world.contains_resource::<AssetServer>() && !world.contains_resource::<Assets<MazeFile>>() {
        app.init_asset::<MazeFile>()
            .init_asset_loader::<maze_file::MazeLoader>()
            .add_systems(PreUpdate, maze_file::spawn_sources);
    }
}
