//! One agent crosses a small map.

use bevy::prelude::*;
use bevy_ecs_tilemap::prelude::*;
use bevy_tilenav::prelude::*;

fn main() {
    App::new()
        .add_plugins((DefaultPlugins, TilemapPlugin))
        .add_plugins((NavPlugin::default(), NavDebugPlugin))
        .add_systems(Startup, setup)
        .run();
}

fn setup(mut commands: Commands) -> Result {
    commands.spawn((Camera2d, Transform::from_xyz(128.0, 64.0, 0.0)));

    // A tilemap to walk on. On one of your own, insert `NavMap::default().block(WALL)` instead.
    let rows = "...#.....\n.#.#.###.\n.#...#5..\n.#####5#.\n...9.....";
    let maze = MazeTilemap::new(bevy_tilenav::format::read_map(rows, None)?);
    let map = commands.spawn((TilemapBundle::default(), maze)).id();

    commands
        .spawn((
            Sprite::from_color(Color::srgb(0.2, 0.4, 0.9), Vec2::splat(20.0)),
            Transform::from_xyz(0.0, 0.0, 1.0),
            NavAgent(map),
            FollowPath::tiles_per_second(3.0),
            Destination::tile(8, 3),
        ))
        .observe(|arrived: On<Arrived>| info!("arrived at {:?}", arrived.tile));
    Ok(())
}
