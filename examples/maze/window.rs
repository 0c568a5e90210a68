//! The keys, the mouse and the panel.

use bevy::diagnostic::DiagnosticsStore;
use bevy::prelude::*;
use bevy_ecs_tilemap::prelude::*;
use bevy_tilenav::prelude::*;
use rand::SeedableRng;
use rand_pcg::Pcg64;

use super::levels::Level;
use super::npcs::{Npc, OpenTiles, spawn_npcs};
use super::scenery::{self, Cursor, Panel, Scenery, tick};

const ALGORITHMS: [Algorithm; 4] = [
    Algorithm::Auto,
    Algorithm::AStar,
    Algorithm::Dijkstra,
    Algorithm::Bfs,
];

/// What the right button paints, as a texture index.
const BRUSHES: [(&str, u32); 3] = [("wall", MazeTilemap::BLOCKED), ("mud", 5), ("floor", 1)];

type Switch = fn(&mut NavDebug) -> &mut bool;

const LAYERS: [(KeyCode, &str, Switch); 8] = [
    (KeyCode::KeyO, "O  overlay", |debug| &mut debug.enabled),
    (KeyCode::Digit1, "1  paths", |debug| &mut debug.paths),
    (KeyCode::Digit2, "2  visited", |debug| &mut debug.visited),
    (KeyCode::Digit3, "3  edges", |debug| &mut debug.edges),
    (KeyCode::Digit4, "4  walls", |debug| &mut debug.walls),
    (KeyCode::Digit5, "5  costs", |debug| &mut debug.costs),
    (KeyCode::Digit6, "6  regions", |debug| &mut debug.regions),
    (KeyCode::Digit7, "7  failures", |debug| &mut debug.failures),
];

#[derive(Resource)]
struct Choices {
    levels: Vec<Level>,
    level: usize,
    algorithm: usize,
    brush: usize,
}

pub fn run(levels: Vec<Level>) {
    App::new()
        .add_plugins((Scenery("maze"), NavPlugin::default(), NavDebugPlugin))
        .insert_resource(NavDebug {
            walls: false,
            costs: false,
            ..default()
        })
        .insert_resource(Choices {
            levels,
            level: 0,
            algorithm: 0,
            brush: 0,
        })
        .add_systems(
            Update,
            (
                (press_keys, wander, use_mouse, show_level)
                    .chain()
                    .before(NavSystems::Sync),
                (spawn_npcs, equip_npcs)
                    .chain()
                    .after(NavSystems::Sync)
                    .before(NavSystems::Plan),
                write_panel,
            ),
        )
        .run();
}

fn press_keys(
    keys: Res<ButtonInput<KeyCode>>,
    mut choices: ResMut<Choices>,
    mut debug: ResMut<NavDebug>,
) {
    let cycle = |key, at: usize, count: usize| (at + usize::from(keys.just_pressed(key))) % count;
    choices.level = cycle(KeyCode::KeyL, choices.level, choices.levels.len());
    choices.algorithm = cycle(KeyCode::KeyA, choices.algorithm, ALGORITHMS.len());
    choices.brush = cycle(KeyCode::KeyB, choices.brush, BRUSHES.len());
    for (key, _, switch) in LAYERS {
        *switch(&mut debug) ^= keys.just_pressed(key);
    }
}

fn use_mouse(
    buttons: Res<ButtonInput<MouseButton>>,
    cursor: Res<Cursor>,
    choices: Res<Choices>,
    map: Single<(Entity, &TileStorage)>,
    npcs: Query<Entity, With<Npc>>,
    pathfinder: Pathfinder,
    mut commands: Commands,
) {
    let (map, storage) = *map;
    let Some(tile) = cursor.0.and_then(|point| pathfinder.tile_at(map, point)) else {
        return;
    };
    let is_down = |button| buttons.pressed(button) || buttons.just_pressed(button);
    // An order on every frame is fine. NPCs walk on while they plan, and over a wall they make for
    // the tile beside it.
    if is_down(MouseButton::Left) {
        for npc in &npcs {
            commands
                .entity(npc)
                .insert(Destination::from(tile).or_closest());
        }
    }
    // Retexturing the tile is all it takes. The graph and the NPCs follow.
    if is_down(MouseButton::Right)
        && let Some(tile) = storage.checked_get(&tile)
    {
        let texture = TileTextureIndex(BRUSHES[choices.brush].1);
        commands.entity(tile).insert(texture);
    }
}

fn show_level(
    choices: Res<Choices>,
    assets: Res<AssetServer>,
    mut shown: Local<Option<(usize, Entity)>>,
    mut commands: Commands,
) {
    match *shown {
        Some((level, _)) if level == choices.level => return,
        Some((_, map)) => commands.entity(map).despawn(),
        None => {}
    }
    let maze = scenery::with_art(choices.levels[choices.level].maze.clone(), &assets);
    let map = commands.spawn((TilemapBundle::default(), maze));
    *shown = Some((choices.level, map.id()));
}

fn equip_npcs(
    mut npcs: Query<(Entity, &Npc, &mut NavAlgorithm, Option<&mut Sprite>)>,
    camera: Single<&Transform, With<Camera>>,
    choices: Res<Choices>,
    assets: Res<AssetServer>,
    mut commands: Commands,
) {
    // Large enough to be seen from any distance.
    let size = (16.0 * camera.scale.x).max(40.0);
    for (entity, npc, mut algorithm, sprite) in &mut npcs {
        algorithm.0 = ALGORITHMS[choices.algorithm];
        match sprite {
            Some(mut sprite) => sprite.custom_size = Some(Vec2::splat(size)),
            None => _ = (commands.entity(entity)).insert(scenery::walker(&assets, npc.0, size)),
        }
    }
}

/// Sends each NPC that has come to the end of its path somewhere else, unless it is being steered.
fn wander(
    npcs: Query<(Entity, &NavStatus), With<Npc>>,
    buttons: Res<ButtonInput<MouseButton>>,
    open: Single<&OpenTiles>,
    mut rng: Local<Option<Pcg64>>,
    mut commands: Commands,
) {
    let rng = rng.get_or_insert_with(|| Pcg64::seed_from_u64(4));
    for (npc, &status) in &npcs {
        let is_beside_wall = status == NavStatus::Failed(NoPath::GoalBlocked.into());
        if (status == NavStatus::Arrived || is_beside_wall)
            && !buttons.pressed(MouseButton::Left)
            && let Some(tile) = open.pick(rng)
        {
            commands.entity(npc).insert(Destination::from(tile));
        }
    }
}

fn write_panel(
    choices: Res<Choices>,
    debug: Res<NavDebug>,
    diagnostics: Res<DiagnosticsStore>,
    mut panel: Single<&mut Text, With<Panel>>,
) {
    let line = |(_, name, switch): (_, &str, Switch)| {
        format!("{name:<15}{}\n", tick(*switch(&mut { *debug })))
    };
    let measured = |path| diagnostics.get(&path).and_then(|known| known.value());
    panel.set_if_neq(Text(format!(
        "left drag    steer\n\
         right drag   paint\n\
         wheel        zoom\n\
         arrows       pan\n\n\
         L  layout\n   {}\n\n\
         A  algorithm\n   {}\n\n\
         B  brush\n   {}\n\n\
         {}\n\
         requests queued  {}\n\
         work this frame  {}",
        choices.levels[choices.level].name,
        ALGORITHMS[choices.algorithm],
        BRUSHES[choices.brush].0,
        LAYERS.map(line).concat(),
        measured(NavDiagnostics::QUEUE_LENGTH).unwrap_or_default(),
        measured(NavDiagnostics::WORK).unwrap_or_default(),
    )));
}
