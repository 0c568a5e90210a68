//! The player builds the maze, and a thousand creeps follow one field through it.

#[path = "scenery/mod.rs"]
mod scenery;

use std::collections::VecDeque;

use bevy::platform::collections::HashSet;
use bevy::prelude::*;
use bevy_ecs_tilemap::prelude::*;
use bevy_tilenav::format::read_map;
use bevy_tilenav::prelude::*;

use scenery::{Control, Cursor, Panel, Scenery};

const BUILD: Control = Control::tool(KeyCode::KeyW, "tower");
const CLEAR: Control = Control::tool(KeyCode::KeyE, "clear").or_right_button();
const FIELD: Control = Control::layer(KeyCode::KeyF, "field", |it| &mut it.fields);
const SCENERY: Scenery = Scenery {
    name: "tower defence",
    hint: "Drag to build towers. A tower on a red tile would seal the route, and is refused.",
    controls: &[BUILD, CLEAR, FIELD],
};

const CREEPS: usize = 1000;
const GATE: TilePos = TilePos { x: 0, y: 8 };
const BASE: TilePos = TilePos { x: 23, y: 8 };

/// How many times a creep can be hit. Each tile beside a tower hits it once.
#[derive(Component)]
struct Health(u32);

#[derive(Component)]
struct Tower(TilePos);

#[derive(Resource, Default)]
struct Game {
    /// Where a tower would leave no way from the gate to the base.
    seals: Vec<TilePos>,
    under_fire: HashSet<TilePos>,
    stopped: u32,
    leaked: u32,
}

pub(crate) fn main() {
    App::new()
        .add_plugins((SCENERY, NavPlugin::default(), NavDebugPlugin))
        .insert_resource(NavDebug {
            walls: false,
            costs: false,
            failures: false,
            ..default()
        })
        .init_resource::<Game>()
        .add_systems(Startup, spawn_map)
        .add_systems(Update, build.before(NavSystems::Sync))
        .add_systems(
            Update,
            (survey, send_creeps, write_panel).after(NavSystems::Sync),
        )
        .add_observer(shoot)
        .add_observer(leak)
        .run();
}

fn spawn_map(assets: Res<AssetServer>, mut commands: Commands) -> Result {
    let maze = read_map(include_str!("../assets/maps/meadow.txt"), None)?;
    let maze = scenery::with_art(MazeTilemap::new(maze), &assets);
    let map = commands.spawn((TilemapBundle::default(), maze)).id();
    commands.spawn(NavField::new(map, BASE));
    Ok(())
}

fn build(
    cursor: Res<Cursor>,
    game: Res<Game>,
    map: Single<(Entity, &NavGraph)>,
    towers: Query<(Entity, &Tower)>,
    pathfinder: Pathfinder,
    mut sites: Local<VecDeque<TilePos>>,
    mut commands: Commands,
) {
    let (map, graph) = *map;
    let tiles = cursor.tiles(&pathfinder, map);
    if cursor.uses(CLEAR) {
        for (tower, _) in towers.iter().filter(|it| tiles.contains(&it.1.0)) {
            commands.entity(tower).despawn();
        }
    } else {
        sites.extend(tiles);
    }
    // One tower goes up in a frame, because each changes which tiles would seal the route.
    let is_free =
        |&tile: &TilePos| graph.cost(tile).is_some() && tile != GATE && !game.seals.contains(&tile);
    if let Some(tile) = std::iter::from_fn(|| sites.pop_front()).find(is_free)
        && let Some(position) = pathfinder.position_of(map, tile)
    {
        commands.spawn((
            Tower(tile),
            NavObstacle::new(map),
            Sprite::from_color(Color::srgb(0.16, 0.3, 0.55), Vec2::splat(42.0)),
            Transform::from_translation(position.extend(2.0)),
            children![(
                Sprite::from_color(Color::srgb(0.7, 0.85, 1.0), Vec2::splat(16.0)),
                Transform::from_xyz(0.0, 0.0, 0.1)
            )],
        ));
    }
}

/// Runs when the graph has changed.
fn survey(
    map: Single<(Entity, &NavGraph), Changed<NavGraph>>,
    towers: Query<&Tower>,
    mut tiles: Query<(&TilePos, &mut TileColor)>,
    mut pathfinder: Pathfinder,
    mut game: ResMut<Game>,
) {
    let (map, graph) = *map;
    game.seals = pathfinder.seals(map, GATE, BASE).unwrap_or_default();
    game.under_fire = towers
        .iter()
        .flat_map(|tower| graph.neighbours(tower.0))
        .collect();
    for (tile, mut colour) in &mut tiles {
        colour.0 = match *tile {
            GATE | BASE => Color::srgb(1.0, 0.85, 0.2),
            _ if game.seals.contains(tile) => Color::srgb(1.0, 0.35, 0.3),
            _ => Color::WHITE,
        };
    }
}

fn send_creeps(
    field: Single<(Entity, &NavField)>,
    creeps: Query<(), With<Health>>,
    pathfinder: Pathfinder,
    assets: Res<AssetServer>,
    time: Res<Time>,
    mut sent: Local<usize>,
    mut commands: Commands,
) {
    let (field, map) = (field.0, field.1.map());
    let Some(gate) = pathfinder.position_of(map, GATE) else {
        return;
    };
    let due = (150.0 * time.delta_secs()).ceil() as usize;
    for _ in (creeps.count()..CREEPS).take(due) {
        *sent += 1;
        // Each keeps to its own lane within the tile.
        let lane = Vec2::from_angle(*sent as f32 * 2.4) * (*sent % 19) as f32;
        commands.spawn((
            Health(10 + *sent as u32 % 30),
            Transform::from_translation(gate.extend(1.0)),
            Visibility::default(),
            NavAgent(map),
            Destination::field(field),
            FollowPath::tiles_per_second(2.0 + (*sent % 7) as f32 * 0.2),
            children![(
                scenery::walker(&assets, *sent, 11.0),
                Transform::from_translation(lane.extend(0.0))
            )],
        ));
    }
}

fn shoot(
    entered: On<TileEntered>,
    mut creeps: Query<&mut Health>,
    mut game: ResMut<Game>,
    mut commands: Commands,
) {
    if game.under_fire.contains(&entered.tile)
        && let Ok(mut health) = creeps.get_mut(entered.entity)
    {
        health.0 = health.0.saturating_sub(1);
        if health.0 == 0 {
            game.stopped += 1;
            commands.entity(entered.entity).try_despawn();
        }
    }
}

fn leak(arrived: On<Arrived>, mut game: ResMut<Game>, mut commands: Commands) {
    game.leaked += 1;
    commands.entity(arrived.entity).try_despawn();
}

fn write_panel(
    game: Res<Game>,
    field: Single<Entity, With<NavField>>,
    creeps: Query<(), With<Health>>,
    pathfinder: Pathfinder,
    mut panel: ResMut<Panel>,
) {
    panel.show(
        "route",
        pathfinder.distance(*field, GATE).unwrap_or_default(),
    );
    panel.show("creeps", creeps.count());
    panel.show("stopped", game.stopped);
    panel.show("leaked", game.leaked);
}
