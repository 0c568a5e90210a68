//! A roguelike: torchlight and fog, doors, auto-explore, archers who keep their distance, and goblins who flee.

mod picture;
#[path = "../scenery/mod.rs"]
mod scenery;

use bevy::prelude::*;
use bevy_ecs_tilemap::prelude::*;
use bevy_tilenav::prelude::*;

use picture::{GRASS, POOL, WALL};
use scenery::{Cursor, Panel, Scenery, tick};

/// In tiles.
const TORCH: u8 = 7;

/// In tiles a second: the speed of those who take one step a turn.
const SPEED: f32 = 8.0;

#[derive(Component, Default)]
struct Hero {
    turns: u32,
    wounds: u32,
    slain: u32,
}

#[derive(Component, Clone, Copy, PartialEq)]
enum Monster {
    Archer,
    Goblin,
}

/// The tiles that the hero sees.
#[derive(Resource, Default, PartialEq)]
struct Torchlight(Vec<TilePos>);

pub(crate) fn main() {
    App::new()
        .add_plugins((Scenery("dungeon"), NavPlugin::default(), picture::plugin))
        .init_resource::<Torchlight>()
        .add_systems(Startup, spawn_level)
        .add_systems(Update, take_orders.before(NavSystems::Sync))
        .add_systems(
            Update,
            (light_torch, wake_monsters, write_panel)
                .chain()
                .after(NavSystems::Follow),
        )
        .add_observer(open_door)
        .add_observer(fight)
        .run();
}

fn spawn_level(assets: Res<AssetServer>, mut commands: Commands) {
    let rules = NavMap::default()
        .block(WALL)
        .block(POOL)
        .transparent(POOL)
        .opaque(GRASS)
        .diagonals(Diagonals::AvoidCorners)
        .equal_diagonals()
        .profile("hero", Profile::default().fog("hero", TORCH));
    let map = commands.spawn((rules, NavTurns::at_speed(SPEED))).id();
    for (symbol, look) in picture::lay_level(include_str!("level.txt"), map, &assets, &mut commands)
    {
        let walker = |speed| {
            (
                NavAgent(map),
                NavBody::Yielding,
                FollowPath::tiles_per_second(speed),
            )
        };
        let mut thing = commands.spawn(look);
        match symbol {
            '+' => thing.insert((NavObstacle::new(map), NavDoor::Closed, NavPenalty(1.0))),
            'a' => thing.insert((Monster::Archer, walker(SPEED))),
            'g' => thing.insert((Monster::Goblin, walker(2.0 * SPEED))),
            _ => {
                let danger = NavField::new(map, Destination::entity(thing.id()));
                let orders = (NavProfile::new("hero"), Destination::explore());
                thing.insert((Hero::default(), walker(SPEED), orders));
                commands.spawn(danger);
                continue;
            }
        };
    }
}

/// Time passes only while the hero has somewhere to go, or waits.
fn take_orders(
    (buttons, keys, cursor): (
        Res<ButtonInput<MouseButton>>,
        Res<ButtonInput<KeyCode>>,
        Res<Cursor>,
    ),
    hero: Single<(Entity, &NavStatus), With<Hero>>,
    mut turns: Single<&mut NavTurns>,
    mut commands: Commands,
) {
    let (mut hero, status) = (commands.entity(hero.0), hero.1);
    if let Some(click) = cursor.0.filter(|_| buttons.just_pressed(MouseButton::Left)) {
        hero.insert(Destination::point(click).or_closest());
    } else if keys.just_pressed(KeyCode::KeyX) {
        hero.insert(Destination::explore());
    } else if keys.just_pressed(KeyCode::Space) {
        hero.remove::<Destination>();
    }
    let is_under_way = matches!(
        status,
        NavStatus::Moving | NavStatus::AtDoor | NavStatus::Blocked
    );
    if turns.is_still() && (is_under_way || keys.pressed(KeyCode::Space)) {
        turns.step();
    }
}

fn open_door(reached: On<DoorReached>, mut commands: Commands) {
    commands.entity(reached.door).insert(NavDoor::Open);
}

fn light_torch(
    hero: Single<(&NavAgent, &Transform), With<Hero>>,
    pathfinder: Pathfinder,
    mut light: ResMut<Torchlight>,
) {
    let (&NavAgent(map), transform) = *hero;
    if let Some(tile) = pathfinder.tile_at(map, transform.translation.xy()) {
        light.set_if_neq(Torchlight(pathfinder.field_of_view(
            map,
            tile,
            TORCH.into(),
        )));
    }
}

/// A monster sleeps until the torch falls on it.
fn wake_monsters(
    sleepers: Query<(Entity, &Monster, &NavAgent, &Transform), Without<Destination>>,
    (hero, danger): (Single<Entity, With<Hero>>, Single<Entity, With<NavField>>),
    light: Res<Torchlight>,
    pathfinder: Pathfinder,
    mut commands: Commands,
) {
    for (entity, monster, agent, transform) in &sleepers {
        let tile = pathfinder.tile_at(agent.0, transform.translation.xy());
        if tile.is_some_and(|tile| light.0.contains(&tile)) {
            commands.entity(entity).insert(match monster {
                Monster::Archer => Destination::entity(*hero).in_sight(3..=5),
                Monster::Goblin => Destination::flee(*danger),
            });
        }
    }
}

/// The hero slays whatever is beside it, and archers who have found their places shoot.
fn fight(
    _: On<TurnEnded>,
    mut hero: Single<(&mut Hero, &Transform)>,
    monsters: Query<(Entity, &Monster, &NavStatus, &Transform)>,
    mut commands: Commands,
) {
    let (hero, at) = &mut *hero;
    hero.turns += 1;
    for (entity, &monster, &status, transform) in &monsters {
        let [from, to] = [transform, at].map(|it| it.translation.xy());
        if from.distance(to) < 1.5 * picture::TILE {
            hero.slain += 1;
            commands.entity(entity).despawn();
        } else if monster == Monster::Archer && status == NavStatus::Arrived {
            hero.wounds += 1;
            commands.spawn(picture::arrow(from, to));
        }
    }
}

fn write_panel(
    hero: Single<(&Hero, &NavStatus, Option<&Destination>)>,
    mut panel: Single<&mut Text, With<Panel>>,
) {
    let (
        Hero {
            turns,
            wounds,
            slain,
        },
        status,
        destination,
    ) = *hero;
    let exploring = tick(destination == Some(&Destination::explore()));
    let news = match status {
        NavStatus::Failed(reason) => reason.to_string(),
        _ => String::new(),
    };
    panel.0 = format!(
        "click       walk there\nX  explore  {exploring}\nspace       wait\n\n\
         turn    {turns}\nslain   {slain}\nwounds  {wounds}\n\n\
         Red archers keep 3 to 5\nsteps away, in sight.\nGreen goblins flee, two\nsteps a turn.\n\n{news}"
    );
}
