//! Two peers that get the same orders on the same ticks agree bit for bit, whatever else differs between them.

use bevy::prelude::*;
use bevy_ecs_tilemap::prelude::*;
use bevy_tilenav::prelude::*;

use crate::saved_worlds::{able_to_save, load_into, save};
use crate::support::chunks::Source;
use crate::support::game::{ALL_KINDS, Game, MovedByGame, WALL, rules, tile};

const AGENTS: u32 = 120;
const ITEMS: u32 = 300;
const SIDE: u32 = 24;

/// What the game knows an agent by.
#[derive(Component, Clone, Copy, Reflect)]
#[reflect(Component)]
struct Unit(u32);

/// Only a client has these.
#[derive(Component)]
struct Picture;

#[derive(Resource, Default)]
struct Events(Vec<(u32, TilePos)>);

/// For each tick: each agent's position and status, and the tiles that were entered, in order.
type Trace = Vec<(Vec<(u32, [u32; 2], NavStatus)>, Vec<(u32, TilePos)>)>;

fn peer() -> Game {
    let mut game =
        able_to_save(Game::with(NavPlugin::new(FixedUpdate)).with_own_movement_in(FixedUpdate));
    game.insert_resource(bevy::time::TimeUpdateStrategy::FixedTimesteps(1));
    // Unlike 1/64, this tick is no round number of seconds, so clocks that differ round differently.
    game.insert_resource(Time::<Fixed>::from_hz(30.0));
    // The budget runs out, so it matters who is served first.
    game.insert_resource(NavBudget {
        work: 1500,
        searches: 2,
    });
    game.register_type::<Unit>()
        .register_type::<MovedByGame>()
        .init_resource::<Events>();
    game.add_observer(
        |on: On<TileEntered>, units: Query<&Unit>, mut events: ResMut<Events>| {
            events.0.push((units.get(on.entity).unwrap().0, on.tile));
        },
    );
    game
}

fn scatter(seed: u32) -> TilePos {
    let hash = seed.wrapping_mul(2_654_435_761);
    tile((hash >> 8) % SIDE, (hash >> 20) % (SIDE / 2) * 2)
}

/// Two floors over a chunked one, with a lift that serves them all. `after_each` may tamper with every entity.
fn set_up(game: &mut Game, after_each: impl Fn(&mut Game, Entity, u32)) {
    let index = |at: IVec2| {
        if at.y % 2 == 1 && (at.x * 7 + at.y * 3) % 5 == 0 {
            WALL
        } else {
            1 + (at.x / 9 % 2) as u32
        }
    };
    let maps = [0, 1, 2].map(|nth| {
        let map = if nth == 0 {
            game.chunked_world()
        } else {
            game.tilemap(TilemapType::Square, SIDE, SIDE)
        };
        for part in 0..if nth == 0 { 9 } else { SIDE * SIDE } {
            let entity = if nth == 0 {
                game.chunk(
                    (Source::Array, map),
                    (8, uvec2(part % 3, part / 3).as_ivec2()),
                    index,
                )
            } else {
                game.lay(
                    map,
                    tile(part % SIDE, part / SIDE),
                    index(uvec2(part % SIDE, part / SIDE).as_ivec2()),
                )
            };
            after_each(game, entity, part);
        }
        game.edit(map)
            .insert_if_new(rules())
            .insert(Name::new(format!("floor {nth}")));
        after_each(game, map, nth);
        map
    });
    for (nth, [from, to]) in (0..).zip([[0, 1], [0, 2], [1, 2], [1, 1]]) {
        let link = game.spawn(NavLink::between(
            (maps[from], tile(12, 12)),
            (maps[to], tile(12 - nth / 3 * 10, 12)),
        ));
        let field = game.spawn((
            NavField::new(maps[1], scatter(nth + 900)),
            Name::new(format!("field {nth}")),
        ));
        [link, field]
            .into_iter()
            .for_each(|it| after_each(game, it, nth));
    }
    for nth in 0..ITEMS {
        let at = Transform::from_translation((Vec2::from(scatter(nth + 2000)) * 16.0).extend(0.0));
        let item = game.spawn((at, NavTag::new("item"), Name::new(format!("item {nth}"))));
        after_each(game, item, nth);
    }
    for nth in 0..AGENTS {
        let at = Transform::from_translation((Vec2::from(scatter(nth)) * 16.0).extend(0.0));
        let agent = game.spawn((at, NavAgent(maps[nth as usize % 3]), Unit(nth)));
        game.set_kind(agent, ALL_KINDS[[1, 2, 0, 1, 2, 3, 4][nth as usize % 7]]);
        after_each(game, agent, nth);
    }
}

/// In the order of a query, as a game's systems would visit them.
fn units(game: &mut Game) -> Vec<(Entity, u32)> {
    let mut units = game.world_mut().query::<(Entity, &Unit)>();
    units
        .iter(game.world())
        .map(|(entity, unit)| (entity, unit.0))
        .collect()
}

fn play(game: &mut Game, ticks: std::ops::Range<u32>) -> Trace {
    let maps = [0, 1, 2].map(|nth| game.named(&format!("floor {nth}")));
    let fields = [0, 1, 2, 3].map(|nth| game.named(&format!("field {nth}")));
    let door = game.tile_entity(maps[1], tile(11, 12));
    let tick = |tick: u32| {
        let units = units(game);
        let leader = units.iter().find(|it| it.1 == 1).unwrap().0;
        for &(entity, nth) in if tick.is_multiple_of(80) {
            &units[..]
        } else {
            &[]
        } {
            let to = match (nth + tick / 80) % 8 {
                0 if nth != 1 => Destination::entity(leader).within(2),
                1 => Destination::field(fields[nth as usize / 8 % 4]),
                2 => Destination::patrol([scatter(nth + 300), scatter(nth + 600)]),
                3 | 4 => Destination::from(scatter(nth + tick + 1)).on(maps[nth as usize / 3 % 3]),
                5 => Destination::nearest_tagged("item").beside().claim(),
                6 if nth % 3 == 1 => Destination::flee(fields[nth as usize / 8 % 4]),
                _ => scatter(tick + 7).into(),
            };
            game.order(entity, to);
        }
        if tick % 80 == 40 {
            let group = units.iter().filter(|it| it.1 % 2 == 0).map(|it| it.0);
            game.world_mut()
                .commands()
                .send_group(group, vec2(200.0, 130.0));
        }
        for &(entity, nth) in &units {
            match (tick, nth % 11) {
                (60, 3) => game.despawn(entity),
                (70, 5) => _ = game.edit(entity).remove::<Destination>(),
                _ => {}
            }
        }
        let item = game.named(&format!("item {}", tick % ITEMS));
        game.teleport(item, Vec2::from(scatter(tick + 3000)) * 16.0);
        game.edit(door)
            .insert(TileTextureIndex([1, WALL][tick as usize / 15 % 2]));
        game.update();
        let units = self::units(game);
        let state = |(entity, nth)| {
            (
                nth,
                game.position(entity).to_array().map(f32::to_bits),
                game.status(entity),
            )
        };
        let mut states = Vec::from_iter(units.into_iter().map(state));
        states.sort_by_key(|it| it.0);
        (
            states,
            std::mem::take(&mut game.world_mut().resource_mut::<Events>().0),
        )
    };
    ticks.map(tick).collect()
}

fn clear(game: &mut Game) {
    let mut all = game.world_mut().query_filtered::<Entity, Or<(
        With<Transform>,
        With<TilePos>,
        With<NavField>,
        With<NavLink>,
    )>>();
    for entity in Vec::from_iter(all.iter(game.world())) {
        _ = game.world_mut().try_despawn(entity);
    }
}

fn plain_match(game: &mut Game) -> Trace {
    set_up(game, |_, _, _| {});
    play(game, 0..240)
}

#[track_caller]
fn assert_agree(one: &Trace, other: &Trace) {
    assert!(
        one.iter().map(|it| it.1.len()).sum::<usize>() > 1000,
        "too little has happened"
    );
    for (tick, (one, other)) in one.iter().zip(other).enumerate() {
        let differing = Vec::from_iter(one.0.iter().zip(&other.0).filter(|(a, b)| a != b).take(3));
        assert!(one == other, "at tick {tick}: {differing:?}");
    }
}

#[test]
fn components_that_only_one_peer_has_change_nothing() {
    let mut client = peer();
    set_up(&mut client, |game, entity, nth| {
        if nth.is_multiple_of(5) {
            game.edit(entity).insert(Picture);
        }
    });
    assert_agree(&plain_match(&mut peer()), &play(&mut client, 0..240));
}

#[test]
fn an_observer_that_only_one_peer_has_changes_nothing() {
    let traces = [false, true].map(|is_deaf| {
        let mut game = peer();
        let mut observers = game.world_mut().query::<(Entity, &Observer)>();
        let tiles = game.world().event_key::<TileEntered>().unwrap();
        let observers = observers.iter(game.world());
        let listeners =
            observers.filter(|it| is_deaf && it.1.descriptor().event_keys().contains(&tiles));
        for listener in Vec::from_iter(listeners.map(|it| it.0)) {
            game.despawn(listener);
        }
        // Agents of different speeds pass different numbers of tiles in a tick.
        set_up(&mut game, |game, entity, nth| {
            (game.edit(entity).get_mut::<FollowPath>().iter_mut())
                .for_each(|it| it.speed = 4.0 + (nth % 9 * 8) as f32);
        });
        play(&mut game, 0..240)
    });
    assert!(traces[1].iter().all(|it| it.1.is_empty()));
    let [one, other] = traces.map(|it| Vec::from_iter(it.into_iter().map(|tick| tick.0)));
    assert!(one == other);
}

#[test]
fn time_in_which_the_plugin_does_not_run_changes_nothing() {
    let [one, other] = [0, 40].map(|seconds| {
        let mut game = peer();
        set_up(&mut game, |_, _, _| {});
        play(&mut game, 0..79);
        let mut clock = game.world_mut().resource_mut::<Time<Fixed>>();
        clock.advance_by(std::time::Duration::from_secs(seconds));
        play(&mut game, 79..320)
    });
    assert_agree(&one, &other);
}

#[test]
fn entity_numbers_change_nothing() {
    let mut other = peer();
    let junk = Vec::from_iter((0..4000).map(|_| other.spawn(())));
    (0..4000).for_each(|nth| other.despawn(junk[nth * 1237 % 4000]));
    assert_agree(&plain_match(&mut peer()), &plain_match(&mut other));
}

#[test]
fn an_earlier_match_changes_nothing() {
    for frames_between in [0, 3] {
        let mut veteran = peer();
        set_up(&mut veteran, |game, entity, nth| {
            if let (Some(mut steering), 8) = (game.edit(entity).get_mut::<Steering>(), nth) {
                steering.radius = 0.8;
            }
        });
        play(&mut veteran, 0..83);
        clear(&mut veteran);
        veteran.frames(frames_between);
        let [one, other] = [&mut peer(), &mut veteran].map(|game| {
            // This map's indexes share the budget with those of the match.
            let rows = vec![".2.3".repeat(24); 96].join("/");
            game.map(&rows);
            plain_match(game)
        });
        assert_agree(&one, &other);
    }
}

#[test]
fn peers_that_load_the_same_save_agree_from_then_on() {
    let (mut host, mut guest) = (peer(), peer());
    set_up(&mut host, |_, _, _| {});
    play(&mut host, 0..101);
    let saved = save(&host);
    clear(&mut host);
    let [one, other] = [&mut host, &mut guest].map(|game| {
        load_into(game, &saved);
        play(game, 101..340)
    });
    assert_agree(&one, &other);
}
