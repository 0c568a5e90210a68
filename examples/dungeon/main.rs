//! A roguelike: torchlight and fog, doors, auto-explore, archers who keep their distance, and goblins who flee.

mod picture;
#[path = "../scenery/mod.rs"]
mod scenery;

use bevy::prelude::*;
use bevy_ecs_tilemap::prelude::*;
use bevy_tilenav::prelude::*;

use picture::{GRASS, POOL, WALL};
use scenery::{Control, Controls, Cursor, Panel, Scenery};

const EXPLORE: Control = Control::toggle(KeyCode::KeyX, "explore");
const WAIT: Control = Control::action(KeyCode::Space, "wait");
const SCENERY: Scenery = Scenery {
    name: "dungeon",
    hint: "Click to walk there.",
    controls: &[EXPLORE, WAIT],
};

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
        .add_plugins((SCENERY, NavPlugin::default(), picture::plugin))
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
    (cursor, mut controls): (Res<Cursor>, ResMut<Controls>),
    hero: Single<(Entity, &NavStatus, Option<&Destination>), With<Hero>>,
    mut turns: Single<&mut NavTurns>,
    mut waits: Local<u32>,
    mut commands: Commands,
) {
    let (mut hero, status, destination) = (commands.entity(hero.0), hero.1, hero.2);
    let is_exploring = destination == Some(&Destination::explore());
    let is_under_way = matches!(
        status,
        NavStatus::Moving | NavStatus::AtDoor | NavStatus::Blocked
    );
    controls.light(EXPLORE, is_exploring);
    if let Some(click) = cursor.click {
        hero.insert(Destination::point(click).or_closest());
    } else if controls.pressed(EXPLORE) {
        hero.remove::<Destination>()
            .insert_if(Destination::explore(), || !is_exploring);
    } else if controls.pressed(WAIT) {
        // A press during a turn is kept for the next one.
        hero.remove::<Destination>();
        *waits += 1;
    } else if turns.is_still() && (is_under_way || *waits > 0) {
        *waits = waits.saturating_sub(1);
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

fn write_panel(hero: Single<(&Hero, &NavStatus)>, mut panel: ResMut<Panel>) {
    let (hero, status) = *hero;
    let news = match status {
        NavStatus::Failed(reason) => reason.to_string(),
        _ => String::new(),
    };
    panel.show("turn", hero.turns);
    panel.show("slain", hero.slain);
    panel.show("wounds", hero.wounds);
    panel.show("news", news);
    panel.notes =
        "Red archers keep 3 to 5 steps away, in sight. Green goblins flee, two steps a turn."
            .into();
}
