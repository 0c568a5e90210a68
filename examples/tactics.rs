//! Two sides take turns on hexes, with ranges, path previews and zones of control.

#[path = "scenery/mod.rs"]
mod scenery;

use bevy::prelude::*;
use bevy_ecs_tilemap::prelude::*;
use bevy_tilenav::format::read_map;
use bevy_tilenav::grid::Layout;
use bevy_tilenav::prelude::*;

use scenery::{Control, Controls, Cursor, Panel, Scenery};

const END_TURN: Control = Control::action(KeyCode::Space, "end turn");
const SCENERY: Scenery = Scenery {
    name: "tactics",
    hint: "Click a unit, and then a tile.",
    controls: &[END_TURN],
};

/// Texture indices, which are also what they cost on foot.
const SCRUB: u32 = 3;
const BOG: u32 = 5;

const SIDES: [(&str, Color); 2] = [
    ("blue", Color::srgb(0.35, 0.6, 1.0)),
    ("red", Color::srgb(1.0, 0.4, 0.35)),
];

#[derive(Component)]
struct Unit {
    side: usize,
    moves: f32,
}

/// On a unit that has moved in this turn.
#[derive(Component)]
struct Spent;

#[derive(Resource, Default)]
struct Turn {
    side: usize,
    preview: Option<NavPath>,
}

pub(crate) fn main() {
    App::new()
        .add_plugins((SCENERY, NavPlugin::default(), NavDebugPlugin))
        .insert_resource(NavDebug {
            walls: false,
            costs: false,
            ..default()
        })
        .init_resource::<Turn>()
        .add_systems(Startup, spawn_map)
        .add_systems(
            Update,
            (deploy, give_orders, end_turn, preview, write_panel)
                .chain()
                .after(NavSystems::Follow),
        )
        .run();
}

fn spawn_map(assets: Res<AssetServer>, mut commands: Commands) -> Result {
    let maze = read_map(
        include_str!("../assets/maps/skirmish.txt"),
        Some(Layout::OddR),
    )?;
    let maze = MazeTilemap::new(maze)
        .with_profile(
            "soldier",
            Profile::default().cost(SCRUB, 2.0).cost(BOG, 3.0),
        )
        .with_profile("rider", Profile::default().cost(SCRUB, 4.0).block(BOG));
    commands.spawn((TilemapBundle::default(), scenery::with_art(maze, &assets)));
    Ok(())
}

fn deploy(
    map: Single<Entity, Added<NavGraph>>,
    pathfinder: Pathfinder,
    assets: Res<AssetServer>,
    mut commands: Commands,
) {
    let soldiers =
        [(0, 5, 4), (0, 5, 6), (1, 10, 5), (1, 11, 8)].map(|unit| (unit, "soldier", 4.0));
    let riders = [(0, 6, 5), (1, 13, 3)].map(|unit| (unit, "rider", 7.0));
    for ((side, x, y), kind, moves) in soldiers.into_iter().chain(riders) {
        let position = pathfinder
            .position_of(*map, TilePos::new(x, y))
            .unwrap_or_default();
        commands.spawn((
            Unit { side, moves },
            Sprite {
                color: SIDES[side].1,
                ..scenery::walker(&assets, 0, 44.0)
            },
            Transform::from_translation(position.extend(1.0)),
            NavAgent(*map),
            NavProfile::new(kind),
            FollowPath::tiles_per_second(8.0),
            children![(
                Text2d::new(kind),
                TextFont::from_font_size(12.0),
                TextColor(Color::BLACK),
                Transform::from_xyz(0.0, -24.0, 0.1),
            )],
        ));
    }
}

/// The selected unit is the one with a `NavRange`, which the overlay draws.
fn give_orders(
    cursor: Res<Cursor>,
    turn: Res<Turn>,
    map: Single<(Entity, &NavGraph)>,
    units: Query<(
        Entity,
        &Unit,
        &Transform,
        &NavProfile,
        &NavStatus,
        Has<Spent>,
    )>,
    selected: Option<Single<(Entity, &NavRange)>>,
    mut pathfinder: Pathfinder,
    mut commands: Commands,
) -> Result {
    let (map, graph) = *map;
    let all_still = units
        .iter()
        .all(|unit| !matches!(unit.4, NavStatus::Planning | NavStatus::Moving));
    let clicked = cursor.click.and_then(|it| pathfinder.tile_at(map, it));
    let (Some(clicked), true) = (clicked, all_still) else {
        return Ok(());
    };

    let (mut terms, mut picked) = (Terms::default(), None);
    for (entity, unit, transform, profile, _, spent) in &units {
        let tile = pathfinder
            .tile_at(map, transform.translation.xy())
            .ok_or("a unit is off the map")?;
        if unit.side != turn.side {
            terms = terms.blocked([tile]).ends_move(graph.tiles_beside(tile));
        } else if tile == clicked && !spent {
            picked = Some((entity, unit, profile));
        } else {
            terms = terms.no_stopping([tile]);
        }
    }

    if let Some((entity, range)) = selected.as_deref() {
        commands.entity(*entity).remove::<NavRange>();
        if picked.is_none()
            && let Some(preview) = range.path(clicked)
        {
            commands
                .entity(*entity)
                .insert((Spent, Destination::along(&preview)));
        }
    }
    if let Some((entity, unit, profile)) = picked {
        commands.entity(entity).insert(pathfinder.range(
            (map, profile),
            clicked,
            unit.moves,
            &terms,
        )?);
    }
    Ok(())
}

fn end_turn(
    controls: Res<Controls>,
    mut turn: ResMut<Turn>,
    mut units: Query<(Entity, &Unit, &mut Sprite, Has<Spent>)>,
    mut commands: Commands,
) {
    let all_moved = units
        .iter()
        .all(|(_, unit, _, spent)| spent || unit.side != turn.side);
    let over = all_moved || controls.pressed(END_TURN);
    turn.side ^= usize::from(over);
    for (entity, unit, mut sprite, spent) in &mut units {
        sprite.color = SIDES[unit.side]
            .1
            .with_alpha(if spent { 0.55 } else { 1.0 });
        if over {
            commands.entity(entity).remove::<(Spent, NavRange)>();
        }
    }
}

fn preview(
    cursor: Res<Cursor>,
    map: Single<Entity, With<NavMap>>,
    range: Option<Single<&NavRange>>,
    pathfinder: Pathfinder,
    mut turn: ResMut<Turn>,
    mut gizmos: Gizmos<NavGizmos>,
) {
    let hovered = cursor
        .position
        .and_then(|point| pathfinder.tile_at(*map, point));
    turn.preview = range
        .zip(hovered)
        .and_then(|(range, tile)| range.path(tile));
    let Some(path) = &turn.preview else { return };
    let points = path
        .tiles()
        .iter()
        .filter_map(|&tile| pathfinder.position_of(*map, tile));
    if let Some(end) = points.clone().next_back() {
        gizmos.linestrip_2d(points, Color::srgb(0.1, 0.1, 0.3));
        gizmos.text_2d(
            end + Vec2::Y * 12.0,
            &path.cost().to_string(),
            16.0,
            Vec2::ZERO,
            Color::BLACK,
        );
    }
}

fn write_panel(turn: Res<Turn>, mut panel: ResMut<Panel>) {
    let cost = turn.preview.as_ref().map(|path| path.cost().to_string());
    panel.show("to move", SIDES[turn.side].0);
    panel.show("cost", cost.unwrap_or_default());
    panel.notes = "         soldier  rider\n\
         moves    4        7\n\
         plain    1        1\n\
         scrub    2        4\n\
         bog      3        -\n\n\
         A move ends beside an enemy. Friends can be passed through."
        .into();
}
