//! Box-select and order 500 units of two sizes through forests, fords and gates, and build walls.

#[path = "scenery/mod.rs"]
mod scenery;

use bevy::prelude::*;
use bevy_ecs_tilemap::prelude::*;
use bevy_tilenav::grid::{Dirs, Grid, Layout, Pos, TileCost};
use bevy_tilenav::maze::Maze;
use bevy_tilenav::prelude::*;

use scenery::{Cursor, Panel, Scenery, tick};

const SIZE: UVec2 = uvec2(76, 54);

/// In pixels.
const TILE: f32 = 48.0;

const FOOT: u32 = 480;
const GIANTS: u32 = 20;

/// Textures of `assets/tiles/square.png`. Each but the wall is its own cost.
const WALL: u32 = MazeTilemap::BLOCKED;
const GRASS: u32 = 1;
const FORD: u32 = 2;
const FOREST: u32 = 4;
const RIVER: u32 = 8;

#[derive(Component)]
struct Unit {
    is_selected: bool,
}

pub(crate) fn main() {
    App::new()
        .add_plugins((Scenery("rts"), NavPlugin::default(), NavDebugPlugin))
        .insert_resource(NavDebug {
            enabled: false,
            walls: false,
            costs: false,
            ..default()
        })
        .add_systems(Startup, spawn_map)
        .add_systems(Update, (select, order, build).before(NavSystems::Sync))
        .add_systems(
            Update,
            (spawn_army, paint_units, write_panel).after(NavSystems::Follow),
        )
        .run();
}

/// A river with two fords, woods, and a fort with a wide gate and two that are too narrow for giants.
fn terrain(tile: IVec2) -> u32 {
    let river = 34.0 + 3.0 * (tile.y as f32 / 6.0).sin();
    let woods = [
        (ivec2(24, 45), 6),
        (ivec2(23, 7), 5),
        (ivec2(26, 27), 3),
        (ivec2(44, 49), 4),
        (ivec2(44, 5), 4),
    ];
    let from_fort = (tile - ivec2(60, 27)).abs();
    let is_rampart = (from_fort - ivec2(12, 16)).max_element() == 0;
    let is_gate = (tile.x == 48 && from_fort.y <= 2) || tile.x == 54;
    let is_ford = (14..20).contains(&tile.y) || (35..41).contains(&tile.y);
    match (tile.x as f32 - river).abs() < 2.2 {
        true if is_ford => FORD,
        true => RIVER,
        false if is_rampart && !is_gate => WALL,
        false
            if (woods.iter())
                .any(|&(middle, radius)| tile.distance_squared(middle) <= radius * radius + 2) =>
        {
            FOREST
        }
        false => GRASS,
    }
}

fn spawn_map(assets: Res<AssetServer>, mut commands: Commands) -> Result {
    let grid = Grid::from_fn(Layout::SQUARE8, SIZE.x, SIZE.y, |pos: Pos| {
        let cost = TileCost::new(terrain(pos.into()) as f32);
        (cost.unwrap_or(TileCost::BLOCKED), Dirs::NONE)
    })?;
    let maze = MazeTilemap::new(Maze {
        grid: grid.with_y_up(),
        start: None,
        goals: Vec::new(),
    });
    commands.spawn((TilemapBundle::default(), scenery::with_art(maze, &assets)));
    Ok(())
}

/// The army starts selected, and on its way to the fort.
fn spawn_army(
    map: Single<Entity, Added<NavGraph>>,
    pathfinder: Pathfinder,
    assets: Res<AssetServer>,
    mut commands: Commands,
) {
    let place = |x, y| {
        pathfinder
            .position_of(*map, TilePos::new(x, y))
            .unwrap_or_default()
    };
    let foot = (0..FOOT).map(|nth| (place(5 + nth % 15, 11 + nth / 15), Steering::new(0.35, 4.0)));
    let giants = (0..GIANTS).map(|nth| {
        (
            place(1 + nth % 2 * 2, 13 + nth / 2 * 3),
            Steering::new(0.8, 3.5),
        )
    });
    let army = Vec::from_iter(foot.chain(giants).map(|(position, steering)| {
        let unit = (
            Unit { is_selected: true },
            scenery::walker(&assets, 0, 2.4 * steering.radius * TILE),
            Transform::from_translation(position.extend(1.0)),
        );
        commands.spawn((unit, NavAgent(*map), steering)).id()
    }));
    commands.send_group(army, place(60, 27));
}

fn select(
    (buttons, cursor): (Res<ButtonInput<MouseButton>>, Res<Cursor>),
    mut units: Query<(&Transform, &Steering, &mut Unit)>,
    mut anchor: Local<Option<Vec2>>,
    mut gizmos: Gizmos,
) {
    if buttons.just_pressed(MouseButton::Left) {
        *anchor = cursor.0;
    }
    if let Some((from, to)) = anchor.zip(cursor.0) {
        let area = Rect::from_corners(from, to);
        gizmos.rect_2d(area.center(), area.size(), Color::BLACK);
        for (transform, steering, mut unit) in &mut units {
            unit.is_selected = area
                .inflate(steering.radius * TILE)
                .contains(transform.translation.xy());
        }
    }
    anchor.take_if(|_| !buttons.pressed(MouseButton::Left));
}

fn order(
    (buttons, cursor): (Res<ButtonInput<MouseButton>>, Res<Cursor>),
    units: Query<(Entity, &Unit)>,
    mut commands: Commands,
) {
    if let Some(point) = cursor
        .0
        .filter(|_| buttons.just_pressed(MouseButton::Right))
    {
        let selected = units.iter().filter(|(_, unit)| unit.is_selected);
        commands.send_group(selected.map(|(entity, _)| entity), point);
    }
}

fn build(
    (keys, cursor): (Res<ButtonInput<KeyCode>>, Res<Cursor>),
    map: Single<(Entity, &TileStorage)>,
    pathfinder: Pathfinder,
    mut textures: Query<&mut TileTextureIndex>,
    mut debug: ResMut<NavDebug>,
) {
    debug.enabled ^= keys.just_pressed(KeyCode::KeyO);
    let (map, storage) = *map;
    if let Some(tile) = cursor.0.and_then(|point| pathfinder.tile_at(map, point))
        && let Some(Ok(mut texture)) = storage.get(&tile).map(|it| textures.get_mut(it))
    {
        if keys.pressed(KeyCode::KeyW) {
            texture.0 = WALL;
        } else if keys.pressed(KeyCode::KeyE) && texture.0 == WALL {
            texture.0 = terrain(tile.signed()).max(GRASS);
        }
    }
}

fn paint_units(mut units: Query<(&Unit, &Steering, &mut Sprite)>) {
    for (unit, steering, mut sprite) in &mut units {
        let hue = if steering.radius > 0.5 { 5.0 } else { 30.0 };
        sprite.color = match unit.is_selected {
            true => Color::hsl(hue, 0.95, 0.6),
            false => Color::hsl(hue + 220.0, 0.75, 0.65),
        };
    }
}

fn write_panel(
    units: Query<(&Unit, &NavStatus)>,
    debug: Res<NavDebug>,
    mut panel: Single<&mut Text, With<Panel>>,
) {
    let selected = units.iter().filter(|(unit, _)| unit.is_selected).count();
    let moving = units.iter().filter(|it| *it.1 == NavStatus::Moving).count();
    panel.set_if_neq(Text(format!(
        "left drag     select\n\
         right button  send there\n\
         hold W        build a wall\n\
         hold E        take it down\n\
         O  overlay    {}\n\n\
         selected  {selected}\n\
         moving    {moving}",
        tick(debug.enabled),
    )));
}
