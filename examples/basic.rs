//! The README's example: one NPC crosses a tilemap.
#![cfg_attr(rustfmt, rustfmt::skip)]

use bevy::prelude::*;
use bevy_ecs_tilemap::prelude::*;
use bevy_tilenav::prelude::*;

fn main() {
    App::new()
        .add_plugins((DefaultPlugins, TilemapPlugin, NavPlugin::default(), NavDebugPlugin))
        .add_systems(Startup, setup)
        .run();
}

fn setup(mut commands: Commands, assets: Res<AssetServer>) {
    commands.spawn((Camera2d, Transform::from_xyz(192.0, 96.0, 0.0)));

    // Any tilemap. In this one's texture, tile 0 is a wall, 1 is floor and 5 is mud.
    let texture = TilemapTexture::Single(assets.load("tiles/square.png"));
    let (size, tile_size) = (TilemapSize::new(9, 5), TilemapTileSize::new(48.0, 48.0));
    let tilemap = TilemapBundle { texture, size, tile_size, grid_size: tile_size.into(), ..default() };
    let map = commands.spawn(tilemap).id();
    for (index, n) in "111511111 100000501 101110511 101010001 111011111".chars().filter_map(|c| c.to_digit(10)).zip(0..) {
        let (position, texture_index) = (TilePos::new(n % 9, n / 9), TileTextureIndex(index));
        commands.spawn(TileBundle { position, texture_index, tilemap_id: TilemapId(map), ..default() });
    }

    commands.entity(map).insert(NavMap::default().block(0).cost(5, 3.0));
    commands
        .spawn((Sprite::from_color(Color::srgb(0.2, 0.4, 0.9), Vec2::splat(28.0)), Transform::from_xyz(0.0, 0.0, 1.0)))
        .insert((NavAgent(map), FollowPath::tiles_per_second(3.0), Destination::tile(6, 4)))
        .observe(|arrived: On<Arrived>| info!("arrived at {:?}", arrived.tile));
}
