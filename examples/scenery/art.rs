//! The pictures that the examples share.

use bevy::prelude::*;
use bevy_ecs_tilemap::prelude::*;
use bevy_tilenav::prelude::*;

/// Gives a maze the tiles in `assets/tiles` that fit its layout.
pub fn with_art(maze: MazeTilemap, assets: &AssetServer) -> MazeTilemap {
    use HexCoordSystem::{Row, RowEven, RowOdd};
    let (name, size) = match maze.map_type() {
        TilemapType::Square => ("square", vec2(48.0, 48.0)),
        TilemapType::Isometric(_) => ("diamond", vec2(80.0, 40.0)),
        TilemapType::Hexagon(Row | RowEven | RowOdd) => ("pointy", vec2(48.0, 56.0)),
        TilemapType::Hexagon(_) => ("flat", vec2(56.0, 48.0)),
    };
    maze.with_art(assets.load(format!("tiles/{name}.png")), size)
}

/// A round creature in the `nth` of a series of colours.
pub fn walker(assets: &AssetServer, nth: usize, size: f32) -> Sprite {
    Sprite {
        image: assets.load("walker.png"),
        color: Color::hsl(nth as f32 * 137.5 % 360.0, 0.85, 0.68),
        custom_size: Some(Vec2::splat(size)),
        ..default()
    }
}
