//! Dwarves dig down through stacked floors and haul gold to a store, while bats fly in the shaft.

mod mine;
#[path = "../scenery/mod.rs"]
mod scenery;
mod view;

use bevy::prelude::*;
use bevy_ecs_tilemap::prelude::*;
use bevy_tilenav::prelude::*;
use rand::seq::{IndexedRandom, IteratorRandom};
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64;

use mine::{Floor, Mark, Store};

const DWARVES: u32 = 16;
const BATS: u32 = 8;

/// In seconds.
const DIG_TIME: f32 = 1.2;

/// In seconds: a new mine starts when no dwarf has had work for this long.
const REST_TIME: f32 = 10.0;

#[derive(Component)]
struct Dwarf;

#[derive(Component)]
struct Bat;

#[derive(Component)]
struct Nugget;

#[derive(Component)]
struct Digging {
    tile: Entity,
    timer: Timer,
}

#[derive(Component)]
struct Carrying(Entity);

#[derive(Resource)]
struct Dice(Pcg64);

pub(crate) fn main() {
    App::new()
        .add_plugins((view::SCENERY, NavPlugin::default(), NavDebugPlugin))
        .add_plugins(view::plugin)
        .insert_resource(NavDebug {
            walls: false,
            costs: false,
            failures: false,
            links: false,
            ..default()
        })
        .insert_resource(Dice(Pcg64::seed_from_u64(1)))
        .add_systems(Startup, found_fortress)
        .add_systems(
            Update,
            (assign, dig, send_bats, start_again)
                .chain()
                .before(NavSystems::Sync),
        )
        .add_observer(start_digging)
        .add_observer(pick_up)
        .add_observer(put_down)
        .run();
}

fn found_fortress(assets: Res<AssetServer>, mut dice: ResMut<Dice>, mut commands: Commands) {
    let rules = NavMap::default()
        .block(mine::ROCK..=mine::TREE)
        .stairs(mine::STAIRS_UP..=mine::STAIRS_DOWN)
        .air(mine::AIR)
        .diagonals(Diagonals::AvoidCorners)
        .profile("bat", Profile::default().flying());
    let floors = Vec::from_iter(
        (0..=mine::SURFACE)
            .map(|level| mine::spawn_floor(level, &rules, &assets, &mut dice.0, &mut commands)),
    );
    // The plugin keeps each creature as high above its floor as it starts.
    let above =
        |level, tile| Transform::from_translation(mine::position(level, tile) + Vec3::Z * 2.0);
    for nth in 0..DWARVES {
        commands.spawn((
            Dwarf,
            mine::sprite(mine::DWARF, &assets),
            above(mine::SURFACE, TilePos::new(8 + nth % 4, 3 + nth / 4)),
            NavAgent(floors[mine::SURFACE]),
            FollowPath::tiles_per_second(dice.0.random_range(4.0..5.5)),
        ));
    }
    for level in (0..=mine::SURFACE).cycle().take(BATS as usize) {
        commands.spawn((
            Bat,
            mine::sprite(mine::BAT, &assets),
            above(level, mine::CENTRE.into()),
            (NavAgent(floors[level]), NavProfile::new("bat")),
            FollowPath::tiles_per_second(dice.0.random_range(1.5..2.5)),
        ));
    }
    commands.spawn(NavFloors::new(floors));
}

/// The nearest free job may be on any floor. A mark that is still buried in rock waits until a tunnel comes to it.
fn assign(idle: Query<Entity, (With<Dwarf>, Without<Destination>)>, mut commands: Commands) {
    for dwarf in idle {
        let job = Destination::nearest_tagged("job").beside().claim();
        commands.entity(dwarf).insert(job);
    }
}

fn start_digging(arrived: On<Arrived>, marks: Query<(), With<Mark>>, mut commands: Commands) {
    if let Some(tile) = arrived.chosen.filter(|&it| marks.contains(it)) {
        let timer = Timer::from_seconds(DIG_TIME, TimerMode::Once);
        (commands.entity(arrived.entity)).insert(Digging { tile, timer });
    }
}

/// Digging only changes textures. The rules then open the tile, and join stairs to the stairs below them.
fn dig(
    diggers: Query<(Entity, &mut Digging)>,
    marks: Query<(&Mark, &TilePos, &TilemapId, &TileTextureIndex)>,
    floors: Query<(&Floor, &TileStorage)>,
    stack: Single<&NavFloors>,
    (assets, time): (Res<AssetServer>, Res<Time>),
    mut commands: Commands,
) -> Result {
    for (dwarf, mut digging) in diggers {
        if !digging.timer.tick(time.delta()).is_finished() {
            continue;
        }
        commands.entity(dwarf).remove::<Digging>();
        let Ok((&mark, &tile, &TilemapId(map), texture)) = marks.get(digging.tile) else {
            continue;
        };
        let level = floors.get(map)?.0.0;
        if texture.0 == mine::GOLD {
            // The nugget is a child of the map, and so it is on that floor.
            commands.spawn((
                (Nugget, NavTag::new("job"), ChildOf(map)),
                mine::sprite(mine::NUGGET, &assets),
                Transform::from_translation(mine::centre_of(tile).extend(1.0)),
            ));
        }
        let mut dug = commands.entity(digging.tile);
        dug.remove::<(Mark, NavTag)>();
        if mark == Mark::Tunnel {
            dug.insert(TileTextureIndex(mine::GROUND));
            continue;
        }
        dug.insert(TileTextureIndex(mine::STAIRS_DOWN));
        let (_, storage) = floors.get(stack.maps[level - 1])?;
        let mut below = commands.entity(storage.get(&tile).ok_or("no tile below")?);
        below.insert(TileTextureIndex(mine::STAIRS_UP));
        // A mark for more stairs stays, so that a staircase can go straight down.
        if marks.get(below.id()).is_ok_and(|it| *it.0 == Mark::Tunnel) {
            below.remove::<(Mark, NavTag)>();
        }
    }
    Ok(())
}

fn pick_up(arrived: On<Arrived>, nuggets: Query<(), With<Nugget>>, mut commands: Commands) {
    if let Some(nugget) = arrived.chosen.filter(|&it| nuggets.contains(it)) {
        let in_hand = (
            ChildOf(arrived.entity),
            Transform::from_xyz(14.0, -10.0, 0.1),
        );
        commands.entity(nugget).remove::<NavTag>().insert(in_hand);
        let store = Destination::nearest_tagged("store").claim();
        (commands.entity(arrived.entity)).insert((Carrying(nugget), store));
    }
}

fn put_down(
    arrived: On<Arrived>,
    haulers: Query<(&Carrying, &NavAgent)>,
    mut stores: Query<&mut Store>,
    mut commands: Commands,
) {
    if let Ok((&Carrying(nugget), &NavAgent(map))) = haulers.get(arrived.entity)
        && let Some(tile) = arrived.chosen
        && let Ok(mut store) = stores.get_mut(tile)
    {
        let spot = mine::centre_of(arrived.tile) + Store::SPOTS[store.0];
        let place = Transform::from_translation(spot.extend(1.0));
        commands.entity(nugget).insert((ChildOf(map), place));
        (commands.entity(arrived.entity)).remove::<(Carrying, Destination)>();
        store.0 += 1;
        if store.0 == Store::SPOTS.len() {
            commands.entity(tile).remove::<NavTag>();
        }
    }
}

/// Bats need no stairs, because a flying profile moves up and down through open air.
fn send_bats(
    bats: Query<(Entity, &NavStatus), With<Bat>>,
    stack: Single<&NavFloors>,
    mut dice: ResMut<Dice>,
    mut commands: Commands,
) {
    for (bat, status) in bats {
        if matches!(status, NavStatus::Idle | NavStatus::Arrived)
            && let Some(&floor) = stack.maps.choose(&mut dice.0)
            && let Some(tile) = mine::tiles().filter(mine::is_shaft).choose(&mut dice.0)
        {
            let perch = Destination::from(tile).on(floor).smoothed();
            commands.entity(bat).insert(perch);
        }
    }
}

fn start_again(
    dwarves: Query<&NavStatus, With<Dwarf>>,
    fortress: Query<Entity, Or<(With<Floor>, With<NavFloors>, With<NavAgent>)>>,
    time: Res<Time>,
    mut rested: Local<f32>,
    mut commands: Commands,
) {
    *rested += time.delta_secs();
    if !dwarves.iter().all(|it| matches!(it, NavStatus::Failed(_))) {
        *rested = 0.0;
    }
    if *rested > REST_TIME {
        for part in fortress {
            commands.entity(part).despawn();
        }
        commands.run_system_cached(found_fortress);
    }
}
