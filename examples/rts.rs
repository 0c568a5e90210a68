//! A small battle: box-select swordsmen, archers and giants, and take a fort from its garrison.

#[path = "scenery/mod.rs"]
mod scenery;

use bevy::math::FloatOrd;
use bevy::prelude::*;
use bevy_ecs_tilemap::prelude::*;
use bevy_tilenav::grid::{Dirs, Grid, Layout, Pos, TileCost};
use bevy_tilenav::maze::Maze;
use bevy_tilenav::prelude::*;

use scenery::{Control, Controls, Cursor, Panel, Scenery};

const SELECT: Control = Control::tool(KeyCode::KeyS, "select");
const ORDER: Control = Control::tool(KeyCode::KeyA, "go, attack").or_right_button();
const BUILD: Control = Control::tool(KeyCode::KeyW, "wall");
const CLEAR: Control = Control::tool(KeyCode::KeyE, "clear");
const QUEUE: Control = Control::toggle(KeyCode::KeyQ, "queue");
const OVERLAY: Control = Control::layer(KeyCode::KeyO, "overlay", |it| &mut it.enabled);
const SCENERY: Scenery = Scenery {
    name: "rts",
    hint: "Drag to select units or to build. Click to give an order.",
    controls: &[SELECT, ORDER, BUILD, CLEAR, QUEUE, OVERLAY],
};

const SIZE: UVec2 = uvec2(56, 40);

/// In pixels.
const TILE: f32 = 48.0;

/// Textures of `assets/tiles/square.png`. Each but the wall is its own cost.
const WALL: u32 = MazeTilemap::BLOCKED;
const GRASS: u32 = 1;
const FORD: u32 = 2;
const FOREST: u32 = 4;
const RIVER: u32 = 8;

/// The teams. The player has the first.
const BLUE: u8 = 1;
const RED: u8 = 2;

/// In tiles: how far off a unit notices a foe, and the side of the keep.
const SIGHT: f32 = 6.0;
const KEEP: u8 = 3;

/// Distances are in tiles, and the damage is for each second.
#[derive(Component, Clone, Copy)]
struct Kind {
    radius: f32,
    speed: f32,
    reach: f32,
    damage: f32,
    health: f32,
}

const SWORDSMAN: Kind = Kind {
    radius: 0.38,
    speed: 4.0,
    reach: 0.15,
    damage: 5.0,
    health: 60.0,
};
const ARCHER: Kind = Kind {
    radius: 0.3,
    speed: 4.0,
    reach: 4.5,
    damage: 2.0,
    health: 25.0,
};
const GIANT: Kind = Kind {
    radius: 0.8,
    speed: 3.2,
    reach: 0.2,
    damage: 14.0,
    health: 300.0,
};
/// At speed zero, a unit holds its ground.
const GUARD: Kind = Kind {
    speed: 0.0,
    reach: 0.6,
    ..GIANT
};

/// A unit or the keep. Its outline is a square with rounded corners, in pixels.
#[derive(Component)]
struct Fighter {
    team: u8,
    health: f32,
    full_health: f32,
    half_side: f32,
    radius: f32,
}

impl Fighter {
    /// In pixels: how far outside its outline a point is, given from its middle.
    fn distance(&self, by: Vec2) -> f32 {
        (by.abs() - self.half_side).max(Vec2::ZERO).length() - self.radius
    }
}

#[derive(Component)]
struct Keep;

#[derive(Component)]
struct Selected;

pub(crate) fn main() {
    App::new()
        .add_plugins((SCENERY, NavPlugin::default(), NavDebugPlugin))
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
            (fight, muster, paint, write_panel)
                .chain()
                .after(NavSystems::Follow),
        )
        .run();
}

/// A river with two fords, woods, and a fort with a wide gate and two that are too narrow for giants.
fn terrain(tile: IVec2) -> u32 {
    let river = 19.0 + 2.0 * (tile.y as f32 / 5.0).sin();
    let woods = [
        (ivec2(9, 35), 4),
        (ivec2(11, 3), 3),
        (ivec2(29, 36), 3),
        (ivec2(28, 4), 3),
    ];
    let from_fort = (tile - ivec2(45, 20)).abs();
    let is_rampart = (from_fort - ivec2(8, 10)).max_element() == 0;
    let is_gate = (tile.x == 37 && from_fort.y <= 2) || tile.x == 43;
    let is_ford = (11..17).contains(&tile.y) || (23..29).contains(&tile.y);
    let is_river = (tile.x as f32 - river).abs() < 1.7;
    let is_wood =
        |&(middle, radius): &(IVec2, i32)| tile.distance_squared(middle) <= radius * radius + 2;
    match () {
        () if is_river && is_ford => FORD,
        () if is_river => RIVER,
        () if is_rampart && !is_gate => WALL,
        () if woods.iter().any(is_wood) => FOREST,
        () => GRASS,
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

/// Sets both sides up, at the start and a while after the keep or the army has fallen.
fn muster(
    map: Single<Entity, With<NavGraph>>,
    fighters: Query<(Entity, &Fighter, Has<Keep>)>,
    (pathfinder, assets, time): (Pathfinder, Res<AssetServer>, Res<Time>),
    mut pause: Local<f32>,
    mut commands: Commands,
) {
    let is_undecided =
        fighters.iter().any(|it| it.2) && fighters.iter().any(|it| it.1.team == BLUE);
    *pause = if is_undecided {
        5.0
    } else {
        *pause - time.delta_secs()
    };
    if *pause > 0.0 {
        return;
    }
    fighters
        .iter()
        .for_each(|it| commands.entity(it.0).despawn());
    let at = |tile: UVec2| {
        pathfinder
            .position_of(*map, tile.into())
            .unwrap_or_default()
    };
    let mut block = |team, kind: Kind, corner: UVec2, size: UVec2| {
        let pitch = (2.0 * kind.radius).ceil() as u32;
        let tiles =
            (0..size.x * size.y).map(|nth| corner + uvec2(nth % size.x, nth / size.x) * pitch);
        Vec::from_iter(tiles.map(|tile| {
            let radius = kind.radius * TILE;
            let unit = (
                Fighter {
                    team,
                    health: kind.health,
                    full_health: kind.health,
                    half_side: 0.0,
                    radius,
                },
                scenery::walker(&assets, 0, 2.4 * radius),
                Transform::from_translation(at(tile).extend(1.0)),
                kind,
            );
            let agent = (
                NavAgent(*map),
                Steering::new(kind.radius, kind.speed).team(team),
            );
            // A unit goes back to its post after a fight.
            commands
                .spawn((unit, agent, Destination::point(at(tile))))
                .insert_if(Selected, || team == BLUE)
                .id()
        }))
    };
    block(RED, SWORDSMAN, uvec2(28, 13), uvec2(3, 15));
    block(RED, GUARD, uvec2(37, 19), uvec2(1, 2));
    block(RED, ARCHER, uvec2(39, 17), uvec2(2, 7));
    block(RED, SWORDSMAN, uvec2(44, 16), uvec2(2, 9));
    let army = [
        (
            SWORDSMAN,
            block(BLUE, SWORDSMAN, uvec2(8, 12), uvec2(4, 17)),
        ),
        (GIANT, block(BLUE, GIANT, uvec2(6, 17), uvec2(1, 4))),
        (ARCHER, block(BLUE, ARCHER, uvec2(2, 14), uvec2(3, 13))),
    ];
    let side = f32::from(KEEP) * TILE;
    let keep = (
        Fighter {
            team: RED,
            health: 2000.0,
            full_health: 2000.0,
            half_side: side / 2.0,
            radius: 0.0,
        },
        Sprite::from_color(Color::WHITE, Vec2::splat(side)),
        Transform::from_translation(at(uvec2(48, 20)).extend(1.0)),
    );
    let keep = commands
        .spawn((Keep, keep, NavObstacle::new(*map).size(KEEP, KEEP)))
        .id();

    let everyone = army.iter().flat_map(|it| it.1.iter().copied());
    commands.send_group(everyone, Destination::point(at(uvec2(13, 20))).together());
    for (kind, units) in army {
        commands.queue_group(units, Destination::entity(keep).reach(kind.reach));
    }
}

/// Each unit hurts its nearest foe if that is in reach. It also leaves its orders to attack a foe that it sees.
fn fight(
    units: Query<(Entity, &Kind, &NavAgent, Option<&Destination>)>,
    mut fighters: Query<(Entity, &Transform, &mut Fighter)>,
    (pathfinder, time): (Pathfinder, Res<Time>),
    mut commands: Commands,
    mut gizmos: Gizmos,
) -> Result {
    for (unit, kind, &NavAgent(map), orders) in &units {
        let (_, place, own) = fighters.get(unit)?;
        let from = place.translation.xy();
        let foes =
            fighters
                .iter()
                .filter(|it| it.2.team != own.team)
                .map(|(foe, place, fighter)| {
                    let to = place.translation.xy();
                    (foe, to, fighter.distance(to - from) / TILE - kind.radius)
                });
        let Some((foe, to, gap)) = foes.min_by_key(|it| FloatOrd(it.2)) else {
            continue;
        };
        let tiles = pathfinder
            .tile_at(map, from)
            .zip(pathfinder.tile_at(map, to));
        let is_seen = gap < SIGHT && tiles.is_some_and(|(from, to)| pathfinder.sees(map, from, to));
        let is_duelling = orders
            .and_then(Destination::chosen)
            .is_some_and(|it| units.contains(it));
        if is_seen && !is_duelling && units.contains(foe) && kind.speed > 0.0 {
            let attack = Destination::entity(foe).reach(kind.reach);
            commands
                .entity(unit)
                .insert(orders.cloned().into_iter().fold(attack, Destination::then));
        }
        if gap <= kind.reach && (is_seen || !units.contains(foe)) {
            fighters.get_mut(foe)?.2.health -= kind.damage * time.delta_secs();
            let flight = (1.5 * time.elapsed_secs() + from.y / 7.0).fract();
            let arrow = from.lerp(to, flight);
            gizmos.line_2d(
                arrow,
                arrow.move_towards(to, 0.4 * TILE),
                Color::srgb_u8(50, 35, 20),
            );
        }
    }
    for (fallen, ..) in fighters.iter().filter(|it| it.2.health <= 0.0) {
        commands.entity(fallen).despawn();
    }
    Ok(())
}

fn select(
    cursor: Res<Cursor>,
    units: Query<(Entity, &Transform, &Fighter)>,
    mut anchor: Local<Vec2>,
    mut commands: Commands,
    mut gizmos: Gizmos,
) {
    *anchor = cursor.click.unwrap_or(*anchor);
    if let Some(corner) = cursor.drag()
        && cursor.uses(SELECT)
    {
        let area = Rect::from_corners(*anchor, corner);
        gizmos.rect_2d(area.center(), area.size(), Color::BLACK);
        for (unit, place, fighter) in units.iter().filter(|it| it.2.team == BLUE) {
            let is_inside = area
                .inflate(fighter.radius)
                .contains(place.translation.xy());
            commands
                .entity(unit)
                .remove::<Selected>()
                .insert_if(Selected, || is_inside);
        }
    }
}

/// Sends the selected units to a point, or at the foe that is there.
fn order(
    (cursor, keys): (Res<Cursor>, Res<ButtonInput<KeyCode>>),
    (mut controls, mut queues): (ResMut<Controls>, Local<bool>),
    selected: Query<(Entity, &Kind), With<Selected>>,
    fighters: Query<(Entity, &Transform, &Fighter)>,
    mut commands: Commands,
) {
    controls.toggle(QUEUE, &mut queues);
    let (Some(point), true) = (cursor.click, cursor.uses(ORDER)) else {
        return;
    };
    let is_queued = *queues || keys.any_pressed([KeyCode::ShiftLeft, KeyCode::ShiftRight]);
    let mut give = |units: Vec<Entity>, to: Destination| {
        if is_queued {
            commands.queue_group(units, to);
        } else {
            commands.send_group(units, to);
        }
    };
    let mut foes = fighters.iter().filter(|it| it.2.team == RED);
    match foes.find(|(_, place, it)| it.distance(point - place.translation.xy()) <= 0.0) {
        Some((foe, ..)) => {
            for (unit, kind) in &selected {
                give(vec![unit], Destination::entity(foe).reach(kind.reach));
            }
        }
        None => give(
            selected.iter().map(|it| it.0).collect(),
            Destination::point(point).together(),
        ),
    }
}

fn build(
    cursor: Res<Cursor>,
    map: Single<(Entity, &TileStorage)>,
    pathfinder: Pathfinder,
    mut textures: Query<&mut TileTextureIndex>,
) -> Result {
    let (map, storage) = *map;
    for tile in cursor.tiles(&pathfinder, map) {
        let mut texture = textures.get_mut(storage.get(&tile).ok_or("no such tile")?)?;
        if cursor.uses(BUILD) {
            texture.0 = WALL;
        } else if cursor.uses(CLEAR) && texture.0 == WALL {
            texture.0 = terrain(tile.signed()).max(GRASS);
        }
    }
    Ok(())
}

/// Archers have another hue, the wounded are darker, and units that are not selected are greyer.
fn paint(mut fighters: Query<(&Fighter, Option<&Kind>, Has<Selected>, &mut Sprite)>) {
    for (fighter, kind, is_selected, mut sprite) in &mut fighters {
        let hues = if fighter.team == BLUE {
            [220.0, 185.0]
        } else {
            [0.0, 32.0]
        };
        let hue = hues[usize::from(kind.is_some_and(|it| it.reach > 1.0))];
        let saturation = if is_selected || fighter.team == RED {
            0.9
        } else {
            0.35
        };
        sprite.color = Color::hsl(
            hue,
            saturation,
            0.3 + 0.32 * fighter.health / fighter.full_health,
        );
    }
}

fn write_panel(
    units: Query<&Fighter, With<Kind>>,
    keep: Query<&Fighter, With<Keep>>,
    mut panel: ResMut<Panel>,
) {
    let [blue, red] = [BLUE, RED].map(|team| units.iter().filter(|it| it.team == team).count());
    let keep = keep.single().map_or("taken".to_owned(), |it| {
        format!("{:.0}%", 100.0 * it.health / it.full_health)
    });
    panel.show("your army", blue);
    panel.show("garrison", red);
    panel.show("keep", keep);
    panel.notes = "With queue on, or Shift held, an order waits for the earlier ones.".into();
}
