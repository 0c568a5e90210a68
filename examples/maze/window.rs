//! The controls and the panel.

use bevy::diagnostic::DiagnosticsStore;
use bevy::prelude::*;
use bevy_ecs_tilemap::prelude::*;
use bevy_tilenav::prelude::*;
use rand::SeedableRng;
use rand_pcg::Pcg64;

use super::levels::Level;
use super::npcs::{Npc, OpenTiles, spawn_npcs};
use super::scenery::{self, Control, Controls, Cursor, Panel, Scenery};

const ALGORITHMS: [Algorithm; 4] = [
    Algorithm::Auto,
    Algorithm::AStar,
    Algorithm::Dijkstra,
    Algorithm::Bfs,
];

const STEER: Control = Control::tool(KeyCode::KeyS, "steer");
const WALL: Control = Control::tool(KeyCode::KeyW, "wall").or_right_button();
const MUD: Control = Control::tool(KeyCode::KeyM, "mud");
const FLOOR: Control = Control::tool(KeyCode::KeyE, "floor");
const LAYOUT: Control = Control::cycle(KeyCode::KeyL, "layout");
const ALGORITHM: Control = Control::cycle(KeyCode::KeyA, "algorithm");
const SCENERY: Scenery = Scenery {
    name: "maze",
    hint: "Drag to steer the NPCs, or to paint tiles.",
    controls: &[
        STEER,
        WALL,
        MUD,
        FLOOR,
        LAYOUT,
        ALGORITHM,
        Control::layer(KeyCode::KeyO, "overlay", |it| &mut it.enabled),
        Control::layer(KeyCode::Digit1, "paths", |it| &mut it.paths),
        Control::layer(KeyCode::Digit2, "visited", |it| &mut it.visited),
        Control::layer(KeyCode::Digit3, "edges", |it| &mut it.edges),
        Control::layer(KeyCode::Digit4, "walls", |it| &mut it.walls),
        Control::layer(KeyCode::Digit5, "costs", |it| &mut it.costs),
        Control::layer(KeyCode::Digit6, "regions", |it| &mut it.regions),
        Control::layer(KeyCode::Digit7, "failures", |it| &mut it.failures),
    ],
};

/// The texture index that each tool paints.
const BRUSHES: [(Control, u32); 3] = [(WALL, MazeTilemap::BLOCKED), (MUD, 5), (FLOOR, 1)];

#[derive(Resource)]
struct Choices {
    levels: Vec<Level>,
    level: usize,
    algorithm: usize,
}

pub fn run(levels: Vec<Level>) {
    App::new()
        .add_plugins((SCENERY, NavPlugin::default(), NavDebugPlugin))
        .insert_resource(NavDebug {
            walls: false,
            costs: false,
            ..default()
        })
        .insert_resource(Choices {
            levels,
            level: 0,
            algorithm: 0,
        })
        .add_systems(
            Update,
            (
                (choose, wander, use_tool, show_level)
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

fn choose(mut controls: ResMut<Controls>, mut choices: ResMut<Choices>) {
    let cycle = |control, at: usize, count| (at + usize::from(controls.pressed(control))) % count;
    choices.level = cycle(LAYOUT, choices.level, choices.levels.len());
    choices.algorithm = cycle(ALGORITHM, choices.algorithm, ALGORITHMS.len());
    controls.show_value(LAYOUT, &choices.levels[choices.level].name);
    controls.show_value(ALGORITHM, ALGORITHMS[choices.algorithm]);
}

fn use_tool(
    cursor: Res<Cursor>,
    map: Single<(Entity, &TileStorage)>,
    npcs: Query<Entity, With<Npc>>,
    pathfinder: Pathfinder,
    mut commands: Commands,
) {
    let (map, storage) = *map;
    let tiles = cursor.tiles(&pathfinder, map);
    // An order on every frame is fine. NPCs walk on while they plan, and over a wall they make for
    // the tile beside it.
    if cursor.uses(STEER)
        && let Some(&tile) = tiles.last()
    {
        for npc in &npcs {
            commands
                .entity(npc)
                .insert(Destination::from(tile).or_closest());
        }
    }
    // Retexturing the tile is all it takes. The graph and the NPCs follow.
    if let Some(&(_, texture)) = BRUSHES.iter().find(|it| cursor.uses(it.0)) {
        for tile in tiles.iter().filter_map(|tile| storage.checked_get(tile)) {
            commands.entity(tile).insert(TileTextureIndex(texture));
        }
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
    cursor: Res<Cursor>,
    open: Single<&OpenTiles>,
    mut rng: Local<Option<Pcg64>>,
    mut commands: Commands,
) {
    let rng = rng.get_or_insert_with(|| Pcg64::seed_from_u64(4));
    for (npc, &status) in &npcs {
        let is_beside_wall = status == NavStatus::Failed(NoPath::GoalBlocked.into());
        if (status == NavStatus::Arrived || is_beside_wall)
            && !cursor.uses(STEER)
            && let Some(tile) = open.pick(rng)
        {
            commands.entity(npc).insert(Destination::from(tile));
        }
    }
}

fn write_panel(diagnostics: Res<DiagnosticsStore>, mut panel: ResMut<Panel>) {
    let measured = |path| diagnostics.get(&path)?.value();
    panel.show(
        "requests queued",
        measured(NavDiagnostics::QUEUE_LENGTH).unwrap_or(0.0),
    );
    panel.show(
        "work this frame",
        measured(NavDiagnostics::WORK).unwrap_or(0.0),
    );
}
