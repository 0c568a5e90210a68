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

use scenery::{Control, Cursor, Panel, Scenery};

const WALL: Control = Control::tool(KeyCode::KeyW, "wall");
const CLEAR: Control = Control::tool(KeyCode::KeyE, "clear").or_right_button();
const BOOKED: Control = Control::layer(KeyCode::KeyR, "reserved", |it| &mut it.crowds);
const SCENERY: Scenery = Scenery {
    name: "crowd",
    hint: "Drag to build walls or to clear them.",
    controls: &[WALL, CLEAR, BOOKED],
};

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
        .add_plugins((SCENERY, NavPlugin::default(), NavDebugPlugin))
        .insert_resource(NavDebug {
            walls: false,
            paths: false,
            ..default()
        })
        .add_systems(Startup, build_town)
        .add_systems(Update, (scale_budget, start_clock).before(NavSystems::Sync))
        .add_systems(
            Update,
            (stop_clock, spawn_agents, build, write_panel)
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

fn build(
    cursor: Res<Cursor>,
    map: Single<(Entity, &TileStorage)>,
    pathfinder: Pathfinder,
    mut commands: Commands,
) {
    let (map, storage) = *map;
    let texture = if cursor.uses(WALL) {
        MazeTilemap::BLOCKED
    } else {
        1
    };
    let tiles = cursor.tiles(&pathfinder, map);
    for tile in tiles.iter().filter_map(|tile| storage.checked_get(tile)) {
        commands.entity(tile).insert(TileTextureIndex(texture));
    }
}

/// The budget is for one frame, but the agents walk further in a long frame. Below 20 frames a second, the default is too
/// little to steer them all round the jams. The cap keeps the extra work from slowing the frames without end.
fn scale_budget(time: Res<Time>, mut budget: ResMut<NavBudget>) {
    let scale = (20.0 * time.delta_secs()).clamp(1.0, 4.0);
    budget.work = (scale * NavBudget::default().work as f32) as u64;
}

fn start_clock(mut town: ResMut<Town>) {
    town.began = Instant::now();
}

fn stop_clock(mut town: ResMut<Town>) {
    town.cost = town
        .cost
        .lerp(town.began.elapsed().as_secs_f32() * 1e3, 0.1);
}

fn write_panel(town: Res<Town>, agents: Query<&NavStatus>, mut panel: ResMut<Panel>) {
    let blocked = agents.iter().filter(|&&it| it == NavStatus::Blocked);
    panel.show("agents", agents.count());
    panel.show("arrivals", town.arrivals);
    panel.show("blocked", blocked.count());
    panel.show("navigation", format!("{:.1} ms a frame", town.cost));
    if cfg!(debug_assertions) {
        panel.notes = "It takes far less with --release.".into();
    }
}
