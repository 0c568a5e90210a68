//! Generated terrain streams in round a walking player, whose followers chase across the seams.

#[path = "scenery/mod.rs"]
mod scenery;

use bevy::platform::collections::HashMap;
use bevy::prelude::*;
use bevy_ecs_tilemap::prelude::*;
use bevy_tilenav::prelude::*;
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64;

use scenery::{Control, Cursor, Panel, Scenery, View};

const REGIONS: Control = Control::layer(KeyCode::KeyR, "regions", |it| &mut it.regions);
const SCENERY: Scenery = Scenery {
    name: "endless",
    hint: "Click or drag to walk there.",
    controls: &[REGIONS],
};

/// In pixels, and in tiles.
const TILE: f32 = 48.0;
const CHUNK: i32 = 16;

/// In chunks. Those this near to the player are loaded. Those further than one more from every agent are unloaded.
const REACH: i32 = 2;

const FOLLOWERS: i32 = 14;

/// In tiles a second. Followers queue at narrow places and the player does not, so they need speed to spare. Without
/// it they would drop further back at each queue.
const PLAYER_SPEED: f32 = 6.0;
const FOLLOWER_SPEED: f32 = 9.0;

/// Textures of `assets/tiles/square.png`. Each but the rock is its own cost.
const ROCK: u32 = 0;
const GRASS: u32 = 1;
const WOOD: u32 = 4;
const WATER: u32 = 8;

#[derive(Component)]
struct Player;

/// The chunks that are loaded, by column and row.
#[derive(Resource, Default)]
struct Chunks(HashMap<IVec2, Entity>);

pub(crate) fn main() {
    App::new()
        .add_plugins((SCENERY, NavPlugin::default(), NavDebugPlugin))
        .insert_resource(NavDebug {
            walls: false,
            costs: false,
            ..default()
        })
        .init_resource::<Chunks>()
        .add_systems(Startup, setup)
        .add_systems(Update, (stream, take_input).before(NavSystems::Sync))
        .add_systems(
            Update,
            (follow_player, outline_chunks, write_panel).after(NavSystems::Follow),
        )
        .run();
}

fn setup(assets: Res<AssetServer>, mut commands: Commands) {
    let rules = (NavMap::default()
        .block(ROCK)
        .cost(WOOD, 4.0)
        .cost(WATER, 8.0))
    .diagonals(Diagonals::AvoidCorners);
    let map = commands
        .spawn((rules, Transform::default(), Visibility::default()))
        .id();
    // That land is not loaded yet, so the player heads for the edge, and on as it arrives.
    let far_away = Destination::from(ivec2(-5000, 1500)).or_closest();
    let player = commands
        .spawn((
            Player,
            scenery::walker(&assets, 0, 96.0),
            Transform::from_xyz(0.0, 0.0, 2.0),
            (NavAgent(map), NavPriority, far_away),
            FollowPath::tiles_per_second(PLAYER_SPEED),
        ))
        .id();
    for nth in 1..=FOLLOWERS {
        let place = Vec2::from_angle(nth as f32 * 2.4) * TILE * (nth as f32).sqrt();
        commands.spawn((
            scenery::walker(&assets, 1 + nth as usize % 2 * 3, 68.0),
            Transform::from_translation(place.extend(1.0)),
            (NavAgent(map), NavBody::Yielding),
            FollowPath::tiles_per_second(FOLLOWER_SPEED + nth as f32 / 20.0),
            Destination::entity(player).within(2).or_closest(),
        ));
    }
}

/// Spawns and despawns tilemaps under the map. Navigation needs nothing else.
fn stream(
    player: Single<(&Transform, &NavAgent), With<Player>>,
    agents: Query<&Transform, With<NavAgent>>,
    assets: Res<AssetServer>,
    mut chunks: ResMut<Chunks>,
    mut commands: Commands,
) {
    let (transform, &NavAgent(map)) = *player;
    let chunk_of = |it: &Transform| (it.translation.xy() / (TILE * CHUNK as f32)).floor();
    let here = chunk_of(transform).as_ivec2();
    // An agent cannot move while the chunk under it is unloaded, so the land stays for followers who lag behind.
    let is_far = |chunk: &IVec2, _: &mut _| {
        let mut offsets = agents.iter().map(|it| chunk - chunk_of(it).as_ivec2());
        offsets.all(|it| it.abs().max_element() > REACH + 1)
    };
    for (_, tilemap) in chunks.0.extract_if(is_far) {
        commands.entity(tilemap).despawn();
    }
    for y in -REACH..=REACH {
        for chunk in (-REACH..=REACH).map(|x| here + ivec2(x, y)) {
            (chunks.0.entry(chunk))
                .or_insert_with(|| spawn_chunk(map, chunk, &assets, &mut commands));
        }
    }
}

fn spawn_chunk(map: Entity, chunk: IVec2, assets: &AssetServer, commands: &mut Commands) -> Entity {
    let (tilemap, size) = (
        commands.spawn(ChildOf(map)).id(),
        UVec2::splat(CHUNK as u32),
    );
    let mut storage = TileStorage::empty(size.into());
    for position in (0..size.y).flat_map(|y| (0..size.x).map(move |x| TilePos::new(x, y))) {
        let tile = TileBundle {
            position,
            texture_index: TileTextureIndex(terrain(chunk * CHUNK + position.signed())),
            tilemap_id: TilemapId(tilemap),
            ..default()
        };
        storage.set(&position, commands.spawn((tile, ChildOf(tilemap))).id());
    }
    commands.entity(tilemap).insert(TilemapBundle {
        size: size.into(),
        storage,
        grid_size: Vec2::splat(TILE).into(),
        tile_size: Vec2::splat(TILE).into(),
        texture: TilemapTexture::Single(assets.load("tiles/square.png")),
        transform: Transform::from_translation(((chunk * CHUNK).as_vec2() * TILE).extend(0.0)),
        ..default()
    });
    tilemap
}

/// The same for a tile whenever it is loaded. There is a clearing round the start.
fn terrain(tile: IVec2) -> u32 {
    let height = 0.7 * noise(tile, 9) + 0.3 * noise(tile, 4);
    match (height, noise(tile + 1000, 7)) {
        _ if tile.length_squared() < 30 => GRASS,
        (0.67.., _) => ROCK,
        (..0.3, _) => WATER,
        (_, 0.68..) => WOOD,
        _ => GRASS,
    }
}

/// Value noise from 0 to 1, with a random post every `spacing` tiles.
fn noise(tile: IVec2, spacing: i32) -> f32 {
    let cell = tile.div_euclid(IVec2::splat(spacing));
    let post = |x, y| {
        let UVec2 { x, y } = (cell + ivec2(x, y)).as_uvec2();
        Pcg64::seed_from_u64(u64::from(x) << 32 | u64::from(y)).random::<f32>()
    };
    let within = (tile - cell * spacing).as_vec2() / spacing as f32;
    let row = |y| post(0, y).lerp(post(1, y), within.x);
    row(0).lerp(row(1), within.y)
}

fn take_input(cursor: Res<Cursor>, player: Single<Entity, With<Player>>, mut commands: Commands) {
    if let Some(point) = cursor.drag() {
        (commands.entity(*player)).insert(Destination::point(point).or_closest());
    }
}

fn follow_player(player: Single<&Transform, With<Player>>, mut view: ResMut<View>) {
    let size = vec2(28.0, 36.0) * TILE;
    view.frame = Some(Rect::from_center_size(player.translation.xy(), size));
}

fn outline_chunks(chunks: Res<Chunks>, mut gizmos: Gizmos) {
    let size = Vec2::splat(TILE * CHUNK as f32);
    for chunk in chunks.0.keys() {
        let middle = (chunk.as_vec2() + 0.5) * size - TILE / 2.0;
        gizmos.rect_2d(middle, size, Color::srgba(0.1, 0.12, 0.2, 0.35));
    }
}

fn write_panel(
    player: Single<(&Transform, &NavAgent), With<Player>>,
    chunks: Res<Chunks>,
    pathfinder: Pathfinder,
    mut panel: ResMut<Panel>,
) {
    let (transform, &NavAgent(map)) = *player;
    let tile = pathfinder.tile_at(map, transform.translation.xy());
    panel.show("tile", tile.unwrap_or_default().signed());
    panel.show("chunks", chunks.0.len());
}
