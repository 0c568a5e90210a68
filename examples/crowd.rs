//! Two thousand agents pass through rooms and doors, and never through each other.

#[path = "scenery/mod.rs"]
mod scenery;

use bevy::platform::time::Instant;
use bevy::prelude::*;
use bevy_ecs_tilemap::prelude::*;
use bevy_tilenav::grid::{Dirs, Grid, Layout, Pos, TileCost};
use bevy_tilenav::maze::Maze;
use bevy_tilenav::prelude::*;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64;

use scenery::{Cursor, Panel, Scenery, tick};

const AGENTS: usize = 2000;
const ROOMS: UVec2 = uvec2(9, 6);
/// From one wall to the next.
const ROOM: u32 = 16;

#[derive(Resource)]
struct Town {
    floor: Vec<TilePos>,
    rng: Pcg64,
    arrivals: u32,
    /// When this frame's navigation began, and a running mean of its milliseconds.
    began: Instant,
    cost: f32,
}

impl Town {
    fn anywhere(&mut self) -> TilePos {
        self.floor
            .choose(&mut self.rng)
            .copied()
            .unwrap_or_default()
    }
}

pub(crate) fn main() {
    App::new()
        .add_plugins((Scenery("crowd"), NavPlugin::default(), NavDebugPlugin))
        .insert_resource(NavDebug {
            walls: false,
            paths: false,
            ..default()
        })
        .add_systems(Startup, build_town)
        .add_systems(Update, start_clock.before(NavSystems::Sync))
        .add_systems(
            Update,
            (stop_clock, spawn_agents, take_input, write_panel)
                .chain()
                .after(NavSystems::Follow),
        )
        .add_observer(wander)
        .run();
}

fn build_town(assets: Res<AssetServer>, mut commands: Commands) -> Result {
    let size = ROOMS * ROOM + 1;
    let grid = Grid::from_fn(Layout::SQUARE4, size.x, size.y, |Pos { x, y }| {
        let is_outer = x % (size.x - 1) == 0 || y % (size.y - 1) == 0;
        let is_door = |along: u32| (6..=9).contains(&(along % ROOM));
        let is_wall = is_outer || (x % ROOM == 0 && !is_door(y)) || (y % ROOM == 0 && !is_door(x));
        (
            if is_wall {
                TileCost::BLOCKED
            } else {
                TileCost::ONE
            },
            Dirs::NONE,
        )
    })?
    .with_y_up();
    commands.insert_resource(Town {
        floor: grid
            .positions()
            .filter(|&pos| grid.is_open(pos))
            .map(TilePos::from)
            .collect(),
        rng: Pcg64::seed_from_u64(1),
        arrivals: 0,
        began: Instant::now(),
        cost: 0.0,
    });
    let maze = MazeTilemap::new(Maze {
        grid,
        start: None,
        goals: Vec::new(),
    });
    commands.spawn((TilemapBundle::default(), scenery::with_art(maze, &assets)));
    Ok(())
}

fn spawn_agents(
    map: Single<Entity, Added<NavGraph>>,
    pathfinder: Pathfinder,
    assets: Res<AssetServer>,
    mut town: ResMut<Town>,
    mut commands: Commands,
) {
    for nth in 0..AGENTS {
        let position = pathfinder
            .position_of(*map, town.anywhere())
            .unwrap_or_default();
        commands.spawn((
            scenery::walker(&assets, nth, 46.0),
            Transform::from_translation(position.extend(1.0)),
            NavAgent(*map),
            NavBody::Yielding,
            FollowPath::tiles_per_second(town.rng.random_range(4.0..7.0)),
            Destination::from(town.anywhere()),
        ));
    }
}

fn wander(arrived: On<Arrived>, mut town: ResMut<Town>, mut commands: Commands) {
    town.arrivals += 1;
    commands
        .entity(arrived.entity)
        .insert(Destination::from(town.anywhere()));
}

fn take_input(
    (keys, buttons, cursor): (
        Res<ButtonInput<KeyCode>>,
        Res<ButtonInput<MouseButton>>,
        Res<Cursor>,
    ),
    map: Single<(Entity, &TileStorage)>,
    mut textures: Query<&mut TileTextureIndex>,
    pathfinder: Pathfinder,
    mut debug: ResMut<NavDebug>,
) {
    debug.crowds ^= keys.just_pressed(KeyCode::KeyR);
    let tile = cursor
        .0
        .and_then(|point| map.1.checked_get(&pathfinder.tile_at(map.0, point)?));
    for (button, texture) in [
        (MouseButton::Left, MazeTilemap::BLOCKED),
        (MouseButton::Right, 1),
    ] {
        if let Some(Ok(mut index)) = tile
            .filter(|_| buttons.pressed(button))
            .map(|tile| textures.get_mut(tile))
        {
            index.0 = texture;
        }
    }
}

fn start_clock(mut town: ResMut<Town>) {
    town.began = Instant::now();
}

fn stop_clock(mut town: ResMut<Town>) {
    town.cost = town
        .cost
        .lerp(town.began.elapsed().as_secs_f32() * 1e3, 0.1);
}

fn write_panel(
    town: Res<Town>,
    debug: Res<NavDebug>,
    agents: Query<&NavStatus>,
    mut panel: Single<&mut Text, With<Panel>>,
) {
    panel.set_if_neq(Text(format!(
        "left drag   build walls\n\
         right drag  clear them\n\
         wheel       zoom\n\
         arrows      pan\n\
         R  reservations  {}\n\n\
         agents    {}\n\
         arrivals  {}\n\
         blocked   {}\n\n\
         navigation takes\n{:.1} ms a frame{}",
        tick(debug.crowds),
        agents.count(),
        town.arrivals,
        agents
            .iter()
            .filter(|&&status| status == NavStatus::Blocked)
            .count(),
        town.cost,
        if cfg!(debug_assertions) {
            "\n(far less with --release)"
        } else {
            ""
        },
    )));
}
