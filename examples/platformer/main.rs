//! A side view. Enemies with different bodies run, climb, jump and fly after a player who hunts for gems.

mod controller;
mod level;
mod player;
#[path = "../scenery/mod.rs"]
mod scenery;
mod view;

use std::time::Duration;

use bevy::prelude::*;
use bevy_tilenav::prelude::*;
use rand::SeedableRng;
use rand::seq::IteratorRandom;
use rand_pcg::Pcg64;

use controller::Controller;
use level::{Level, TILE};
use player::Autopilot;
use scenery::{Control, Scenery};

const SCENERY: Scenery = Scenery {
    name: "platformer",
    hint: "Drag to dig or to build. Land on an enemy to send it home.",
    controls: &[
        player::LEFT,
        player::RIGHT,
        player::UP,
        player::DOWN,
        level::DIG,
        level::BUILD,
        player::AUTOPILOT,
        player::JUMP,
        Control::layer(KeyCode::KeyP, "paths", |it| &mut it.paths),
        Control::layer(KeyCode::KeyJ, "jumps", |it| &mut it.links),
    ],
};

/// In tiles and seconds. A species with no jump flies.
struct Species {
    name: &'static str,
    size: Vec2,
    speed: f32,
    climb_speed: f32,
    jump: Option<f32>,
}

/// The first letter of each name marks its lairs in `level.txt`.
#[rustfmt::skip]
static SPECIES: [Species; 4] = [
    Species { name: "goblin", size: vec2(0.8, 1.3), speed: 4.0, climb_speed: 3.0, jump: Some(1.4) },
    Species { name: "frog", size: vec2(1.0, 0.9), speed: 4.0, climb_speed: 0.0, jump: Some(5.5) },
    Species { name: "ogre", size: vec2(1.8, 2.7), speed: 3.0, climb_speed: 0.0, jump: Some(3.4) },
    Species { name: "bat", size: vec2(0.8, 0.8), speed: 1.8, climb_speed: 0.0, jump: None },
];

/// In tiles a second squared. It is less than the player's, so that enemies jump far although they are slow.
const ENEMY_GRAVITY: f32 = 20.0;

/// In seconds: a gem moves on after this long, since it may be out of reach.
const GEM_TIME: f32 = 15.0;

#[derive(Component)]
struct Enemy(&'static Species);

/// Where a creature starts, and starts again.
#[derive(Component)]
struct Home(Vec3);

/// With the seconds that it has left in its place.
#[derive(Component)]
struct Gem(f32);

#[derive(Resource, Default)]
struct Score {
    gems: u32,
    stomps: u32,
    caught: u32,
}

pub(crate) fn main() {
    App::new()
        .add_plugins((SCENERY, NavPlugin::default(), NavDebugPlugin))
        .add_plugins(view::plugin)
        .insert_resource(NavDebug {
            walls: false,
            costs: false,
            failures: false,
            links: false,
            ..default()
        })
        // Below 20 frames a second the game slows down, so that bodies do not pass through each other.
        .insert_resource(Time::<Virtual>::from_max_delta(Duration::from_millis(50)))
        .insert_resource(Autopilot(true))
        .init_resource::<Score>()
        .add_systems(Startup, setup)
        .add_systems(
            Update,
            (
                (level::dig_and_build, player::take_over, hunt_gem)
                    .chain()
                    .before(NavSystems::Sync),
                (player::drive.after(NavSystems::Plan)).before(NavSystems::Follow),
                collide.after(NavSystems::Follow),
            ),
        )
        .run();
}

/// The map's own body is the player's, and each species has a profile.
fn rules() -> NavMap {
    let player = SideView::new(controller::SIZE.x, controller::SIZE.y)
        .speed(controller::RUN_SPEED)
        .climb_speed(controller::CLIMB_SPEED)
        .jump(controller::JUMP_HEIGHT)
        .gravity(controller::GRAVITY)
        .drop_through();
    let mut rules = NavMap::default()
        .block(level::BEDROCK..=level::BRICK)
        .ladder(level::LADDER)
        .platform(level::PLANK)
        .diagonals(Diagonals::AvoidCorners)
        .side_view(player);
    for species in &SPECIES {
        let body = SideView::new(species.size.x, species.size.y)
            .speed(species.speed)
            .climb_speed(species.climb_speed)
            .gravity(ENEMY_GRAVITY);
        let profile = match species.jump {
            Some(height) => Profile::default().side_view(body.jump(height)),
            None => Profile::default().flying(),
        };
        rules = rules.profile(species.name, profile);
    }
    rules
}

fn setup(assets: Res<AssetServer>, mut commands: Commands) -> Result {
    let map = level::spawn(&assets, &mut commands);
    commands.entity(map).insert(rules());
    commands.spawn((Gem(0.0), view::gem(&assets)));

    let starting_on = |tile, height, z| {
        let home = level::standing_on(tile, height).extend(z);
        (NavAgent(map), Home(home), Transform::from_translation(home))
    };
    let (start, _) = level::letters().find(|it| it.1 == '@').ok_or("no start")?;
    // The player has no `FollowPath`, because its controller moves it.
    let place = starting_on(start, controller::SIZE.y, 3.0);
    let player = (Controller::default(), place, view::creature(0, &assets));
    let player = commands.spawn(player).id();

    for (species, row) in SPECIES.iter().zip(1..) {
        for (lair, _) in level::letters().filter(|it| species.name.starts_with(it.1)) {
            commands.spawn((
                (Enemy(species), view::creature(row, &assets)),
                starting_on(lair, species.size.y, 3.0 - species.size.y / 2.0),
                NavProfile::new(species.name),
                FollowPath::tiles_per_second(species.speed),
                Destination::entity(player).or_closest(),
            ));
        }
    }
    Ok(())
}

/// Moves the gem to another floor tile once the player has it, and keeps the autopilot heading there.
fn hunt_gem(
    player: Single<(Entity, &Transform, &NavStatus), With<Controller>>,
    gem: Single<(&mut Gem, &mut Transform), Without<Controller>>,
    (autopilot, time, mut score): (Res<Autopilot>, Res<Time>, ResMut<Score>),
    level: Level,
    mut dice: Local<Option<Pcg64>>,
    mut commands: Commands,
) {
    let (player, body, status) = *player;
    let (mut gem, mut place) = gem.into_inner();
    let is_near = body.translation.xy().distance(place.translation.xy()) < TILE;
    let is_taken = is_near && (!autopilot.0 || *status == NavStatus::Arrived);
    score.gems += u32::from(is_taken);
    gem.0 -= time.delta_secs();
    if is_taken || gem.0 <= 0.0 {
        let is_spot = |&tile: &IVec2| {
            let has_room = level.get(tile) == level::AIR && !level.is_solid(tile + IVec2::Y);
            has_room && (level.is_solid(tile - IVec2::Y) || level.is_platform(tile - IVec2::Y))
        };
        let dice = dice.get_or_insert_with(|| Pcg64::seed_from_u64(1));
        if let Some(tile) = level::letters().map(|it| it.0).filter(is_spot).choose(dice) {
            place.translation = level::standing_on(tile, 1.0).extend(1.0);
        }
        gem.0 = GEM_TIME;
    }
    if !autopilot.0 {
        commands.entity(player).remove::<Destination>();
    } else if place.is_changed() || *status == NavStatus::Idle {
        (commands.entity(player)).insert(Destination::point(place.translation.xy()));
    }
}

/// An enemy that touches the player goes back to its lair. The player starts again too, unless it came from above.
fn collide(
    player: Single<(&mut Controller, &mut Transform, &Home)>,
    enemies: Query<(&Enemy, &mut Transform, &Home), Without<Controller>>,
    mut score: ResMut<Score>,
    mut commands: Commands,
) {
    let (mut body, mut place, start) = player.into_inner();
    // The plugin notices the teleport, even in mid-jump, and plans again.
    let mut send_home = |place: &mut Transform, home: &Home| {
        commands.spawn(view::puff(place.translation));
        place.translation = home.0;
    };
    for (Enemy(species), mut enemy, lair) in enemies {
        let offset = (place.translation - enemy.translation).xy() / TILE;
        // The boxes must overlap well, so that a near miss is a miss.
        let reach = (controller::SIZE + species.size) * 0.4;
        if offset.abs().cmpgt(reach).any() {
            continue;
        }
        send_home(&mut enemy, lair);
        if body.velocity.y < 0.0 && offset.y > 0.0 {
            score.stomps += 1;
        } else {
            score.caught += 1;
            *body = Controller::default();
            send_home(&mut place, start);
        }
    }
}
