//! Two neighbouring levels from LDtk, which join by themselves.
//!
//! `cargo run --example ldtk --features ldtk`

#[path = "errands/mod.rs"]
mod errands;
#[path = "scenery/mod.rs"]
mod scenery;

use bevy::prelude::*;
use bevy_ecs_ldtk::prelude::*;
use bevy_tilenav::prelude::*;

fn main() {
    App::new()
        .add_plugins(errands::Errands("keep.ldtk"))
        .add_plugins((LdtkPlugin, NavPlugin::default(), NavDebugPlugin))
        .insert_resource(LevelSelection::index(0))
        .insert_resource(LdtkSettings {
            level_spawn_behavior: LevelSpawnBehavior::UseWorldTranslation {
                load_level_neighbors: true,
            },
            ..default()
        })
        .add_systems(Startup, setup)
        .run();
}

fn setup(assets: Res<AssetServer>, mut commands: Commands) {
    let project = LdtkWorldBundle {
        ldtk_handle: assets.load("maps/keep.ldtk").into(),
        ..default()
    };
    commands.spawn((project, NavMap::default().block("wall").cost("mud", 4.0)));
}
