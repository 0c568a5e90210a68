//! A hex map from Tiled. Its tiles' `cost` and `walkable` properties count by themselves.
//!
//! `cargo run --example tiled --features tiled`

#[path = "errands/mod.rs"]
mod errands;
#[path = "scenery/mod.rs"]
mod scenery;

use bevy::prelude::*;
use bevy_ecs_tiled::prelude::*;
use bevy_tilenav::prelude::*;

fn main() {
    App::new()
        .add_plugins(errands::Errands("island.tmx"))
        .add_plugins((TiledPlugin::default(), NavPlugin::default(), NavDebugPlugin))
        .add_systems(Startup, setup)
        .run();
}

fn setup(assets: Res<AssetServer>, mut commands: Commands) {
    commands.spawn((
        TiledMap(assets.load("maps/island.tmx")),
        NavMap::default().block("rocks"),
    ));
}
