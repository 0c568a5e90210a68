//! A game's own system moves the agent: a frog that hops from tile to tile. The plugin still
//! plans, plans again when the map changes, and sends the events.

mod scenery;

use bevy::prelude::*;
use bevy_ecs_tilemap::prelude::*;
use bevy_tilenav::format::read_map;
use bevy_tilenav::prelude::*;
use scenery::{Cursor, Scenery};

const SCENERY: Scenery = Scenery {
    name: "own movement",
    hint: "Click to send the frog.",
    controls: &[],
};

const HOPS_PER_SECOND: f32 = 3.0;

fn main() {
    App::new()
        .add_plugins((SCENERY, NavPlugin::default(), NavDebugPlugin))
        .insert_resource(NavDebug {
            walls: false,
            costs: false,
            ..default()
        })
        .add_systems(Startup, setup)
        .add_systems(Update, click.before(NavSystems::Sync))
        .add_systems(
            Update,
            hop.after(NavSystems::Plan).before(NavSystems::Follow),
        )
        .add_observer(|arrived: On<Arrived>| info!("landed on {:?}", arrived.tile))
        .run();
}

/// The hop under way: where it began, and how far along it is, from 0 to 1.
#[derive(Component, Default)]
struct Hop(Option<(Vec2, f32)>);

fn setup(assets: Res<AssetServer>, mut commands: Commands) -> Result {
    let pond = "222#22299992\n2#2#2#999.92\n2#222#99.992\n2####99.9922\n222229.992#2\n2222.9922222";
    let maze = scenery::with_art(MazeTilemap::new(read_map(pond, None)?), &assets);
    let map = commands.spawn((TilemapBundle::default(), maze)).id();
    commands.spawn((
        scenery::walker(&assets, 1, 32.0),
        Transform::from_xyz(0.0, 0.0, 1.0),
        Hop::default(),
        NavAgent(map),
        Destination::tile(11, 5),
    ));
    Ok(())
}

fn hop(
    mut frogs: Query<(&NavAgent, &mut NavPath, &mut Hop, &mut Transform)>,
    pathfinder: Pathfinder,
    time: Res<Time>,
) {
    for (agent, mut path, mut hop, mut transform) in &mut frogs {
        // A new path starts from wherever the frog is, so a hop along the old one is over.
        if path.is_changed() {
            hop.0 = None;
        }
        let next = path.next();
        let Some(to) = next.and_then(|tile| pathfinder.position_of(agent.0, tile)) else {
            transform.scale = Vec3::ONE;
            continue;
        };
        let (from, progress) = hop.0.get_or_insert((transform.translation.xy(), 0.0));
        *progress = (*progress + HOPS_PER_SECOND * time.delta_secs()).min(1.0);
        let eased = EaseFunction::CubicInOut.sample_clamped(*progress);
        transform.translation = from.lerp(to, eased).extend(1.0);
        transform.scale = Vec3::splat(1.0 + 2.0 * eased * (1.0 - eased));
        if *progress == 1.0 {
            path.advance();
            hop.0 = None;
        }
    }
}

fn click(
    cursor: Res<Cursor>,
    frog: Single<(Entity, &NavAgent)>,
    pathfinder: Pathfinder,
    mut commands: Commands,
) {
    let (frog, agent) = *frog;
    if let Some(tile) = cursor.click.and_then(|it| pathfinder.tile_at(agent.0, it)) {
        commands.entity(frog).insert(Destination::from(tile));
    }
}
