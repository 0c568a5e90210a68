//! Going to the nearest of some entities, and claiming it.

mod surveys;
mod tags;

use std::collections::{BTreeMap, BTreeSet};

use bevy::ecs::entity_disabling::Disabled;
use bevy::prelude::*;
use bevy_tilenav::prelude::*;
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64;

use crate::support::game::{Game, Heard, KINDS, MAP_TYPES, WALL, open_rows, rules, tile};

/// What each agent has last been told that it is after.
#[derive(Resource, Default)]
struct Announced(BTreeMap<Entity, Entity>);

fn game() -> Game {
    let mut game = Game::at_60().with_own_movement();
    game.init_resource::<Announced>();
    game.add_observer(|found: On<PathFound>, mut told: ResMut<Announced>| {
        told.0.extend(found.chosen.map(|item| (found.entity, item)));
    });
    game.add_observer(|arrived: On<Arrived>, told: Res<Announced>| {
        assert!(
            arrived
                .chosen
                .is_none_or(|it| Some(&it) == told.0.get(&arrived.entity))
        );
    });
    game
}

fn item(game: &mut Game, map: Entity, x: u32, y: u32) -> Entity {
    let place = game.centre(map, tile(x, y)).extend(0.0);
    game.spawn(Transform::from_translation(place))
}

fn chosen(game: &Game, agent: Entity) -> Option<Entity> {
    game.world().get::<Destination>(agent)?.chosen()
}

#[test]
fn each_kind_of_agent_takes_its_own_and_a_vanished_one_leads_to_the_next() {
    for (map_type, kind) in MAP_TYPES.into_iter().zip(KINDS.into_iter().cycle()) {
        let mut game = game();
        let map = game.map_of(map_type, &open_rows(16), rules());
        let items = [14, 4, 9].map(|y| item(&mut game, map, 8, y));
        let order = Destination::nearest_entity(items).claim();
        let agents = [7, 9].map(|x| game.agent_of(kind, map, tile(x, 1), order.clone()));
        game.frames(2);
        assert_eq!(
            agents.map(|it| chosen(&game, it)),
            [Some(items[1]), Some(items[2])]
        );
        assert_eq!(
            game.ask(|it| it.path(map, tile(8, 0), order.clone()))
                .unwrap()
                .target(),
            0
        );
        game.frames(20);
        game.despawn(items[1]);
        game.frames(300);
        assert_eq!(
            agents.map(|it| game.standing_on(it)),
            [Some(tile(8, 14)), Some(tile(8, 9))]
        );
        assert_eq!(agents.map(|it| game.get::<NavPath>(it).target()), [0, 2]);
        assert_eq!(
            agents.map(|it| game.count(it, Heard::Found)),
            [2, 1],
            "{kind:?}"
        );
        assert_eq!(
            game.ask(|it| items.map(|item| it.claimant(item))),
            [Some(agents[0]), None, Some(agents[1])]
        );
    }
}

#[test]
fn planning_again_keeps_the_target_until_that_is_cut_off() {
    let mut game = game();
    let map = game.map("............/.##########./............/######.#####");
    let items = [item(&mut game, map, 3, 0), item(&mut game, map, 11, 1)];
    let agent = game.agent(map, tile(3, 2), Destination::nearest_entity(items));
    game.frames(5);
    game.paint(map, tile(0, 1), WALL);
    for _ in 0..30 {
        game.order(agent, Destination::nearest_entity(items));
        game.update();
        assert_eq!(chosen(&game, agent), Some(items[0]));
    }
    game.paint(map, tile(5, 0), WALL);
    game.until_arrived(agent);
    assert_eq!(
        (chosen(&game, agent), game.standing_on(agent)),
        (Some(items[1]), Some(tile(11, 1)))
    );
    assert!(
        !game
            .heard(agent)
            .iter()
            .any(|it| matches!(it, Heard::Failed(_)))
    );
    items.into_iter().for_each(|it| game.despawn(it));
    game.frames(2);
    assert_eq!(game.status(agent), NavStatus::Failed(NavError::TargetGone));
}

#[test]
fn a_claim_is_freed_however_its_agent_gives_up() {
    let ways: [fn(&mut Game, Entity, Entity); 6] = [
        |game, _, agent| game.despawn(agent),
        |game, _, agent| game.order(agent, tile(0, 0)),
        |game, _, agent| _ = game.edit(agent).remove::<Destination>(),
        |game, _, agent| _ = game.edit(agent).remove::<NavAgent>(),
        |game, _, agent| _ = game.edit(agent).insert(Disabled),
        |game, map, _| game.paint(map, tile(4, 0), WALL),
    ];
    for give_up in ways {
        let mut game = game();
        let map = game.map("............");
        let item = item(&mut game, map, 6, 0);
        let [first, second] =
            [0, 11].map(|x| game.agent(map, tile(x, 0), Destination::entity(item).claim()));
        game.frames(20);
        assert_eq!(game.heard(second), [Heard::Failed(NavError::AllClaimed)]);
        give_up(&mut game, map, first);
        game.until_arrived(second);
        assert_eq!(game.ask(|it| it.claimant(item)), Some(second));
    }
}

#[test]
fn a_walker_is_given_the_nearest_and_then_finds_its_own_way() {
    let mut game = game();
    let map = game.map("........./.#######./.........");
    let items = [item(&mut game, map, 8, 2), item(&mut game, map, 0, 2)];
    let agent = game.agent(map, tile(1, 0), Destination::nearest_entity(items).beside());
    game.edit(agent).insert(NavAlgorithm(Algorithm::Tremaux));
    game.until_arrived(agent);
    assert_eq!(chosen(&game, agent), Some(items[1]));
}

#[test]
fn two_hundred_haulers_never_share_an_item_or_leak_a_claim() {
    haul_for_minutes(1);
}

#[test]
#[ignore = "soak"]
fn soak_two_hundred_haulers_never_share_an_item_or_leak_a_claim_in_ten_minutes() {
    haul_for_minutes(10);
}

fn haul_for_minutes(minutes: usize) {
    const SIDE: u32 = 96;
    let (mut game, rng) = (game(), &mut Pcg64::seed_from_u64(1));
    let tiles = NavTiles::new(MAP_TYPES[0], UVec2::splat(SIDE), Vec2::splat(16.0));
    let map = game.spawn((
        tiles.filled(|_| Some(u32::from(rng.random_ratio(9, 10)))),
        rules(),
    ));
    game.update();
    let anywhere = |rng: &mut Pcg64| (rng.random_range(0..SIDE), rng.random_range(0..SIDE));
    let drop_item = |game: &mut Game, rng: &mut Pcg64| {
        let (x, y) = anywhere(rng);
        item(game, map, x, y)
    };
    let hire = |game: &mut Game, nth: usize, items: &[Entity]| {
        let order = Destination::nearest_entity(items.iter().copied())
            .beside()
            .claim();
        game.agent_of(
            KINDS[usize::from(nth.is_multiple_of(10))],
            map,
            tile(40 + nth as u32 % 16, 40 + nth as u32 / 16),
            order,
        )
    };
    let mut items = Vec::from_iter((0..400).map(|_| drop_item(&mut game, rng)));
    let mut haulers = Vec::from_iter((0..200).map(|nth| hire(&mut game, nth, &items)));
    let (mut hauled, mut gone) = (0, Vec::new());
    for frame in 0..3600 * minutes {
        let nth = rng.random_range(0..200);
        match frame % 60 {
            10 => {
                gone.push(std::mem::replace(
                    &mut items[nth],
                    drop_item(&mut game, rng),
                ));
                game.despawn(gone[gone.len() - 1]);
            }
            30 => {
                game.despawn(haulers[nth]);
                haulers[nth] = hire(&mut game, nth, &items);
            }
            turn if turn % 6 == 0 => {
                let (x, y) = anywhere(rng);
                let index = u32::from(rng.random_ratio(9, 10));
                game.edit(map)
                    .get_mut::<NavTiles>()
                    .unwrap()
                    .set(tile(x, y), index);
            }
            _ => {}
        }
        game.update();
        assert!(game.measured(&NavDiagnostics::WORK) < 33_000.0);
        let choices = Vec::from_iter(
            haulers
                .iter()
                .filter_map(|&it| Some((chosen(&game, it)?, it))),
        );
        let claims = BTreeMap::from_iter(choices.iter().copied());
        assert_eq!(claims.len(), choices.len(), "an item is claimed twice");
        assert!(
            frame != 30 || claims.len() > 190,
            "{} have set out",
            claims.len()
        );
        if frame % 60 == 0 {
            let all = items.iter().chain(&gone);
            let held = game.ask(|it| {
                BTreeMap::from_iter(
                    all.clone()
                        .filter_map(|&item| Some((item, it.claimant(item)?))),
                )
            });
            assert_eq!(held, claims);
            gone.drain(..gone.len().saturating_sub(500));
        }
        // Each works for up to a second.
        for &hauler in haulers.iter().skip(frame % 60).step_by(60) {
            if let (NavStatus::Arrived, Some(item)) = (game.status(hauler), chosen(&game, hauler)) {
                let place = items.iter().position(|&it| it == item).unwrap();
                items[place] = drop_item(&mut game, rng);
                game.despawn(item);
                gone.push(item);
                hauled += 1;
                game.order(
                    hauler,
                    Destination::nearest_entity(items.iter().copied())
                        .beside()
                        .claim(),
                );
            }
        }
    }
    assert!(hauled > 2000 * minutes, "{hauled}");
    haulers.into_iter().for_each(|it| game.despawn(it));
    let claimants =
        game.ask(|it| BTreeSet::from_iter(items.iter().filter_map(|&item| it.claimant(item))));
    assert!(claimants.is_empty());
}

#[test]
fn beside_a_rug_that_was_chosen_is_not_on_it() {
    let mut game = game();
    let map = game.map("......");
    let place = Transform::from_xyz(56.0, 0.0, 0.0);
    let rug = game.spawn((place, NavObstacle::new(map).size(2, 1), NavPenalty(2.0)));
    game.update();
    let agent = game.agent(map, tile(3, 0), Destination::nearest_entity([rug]).beside());
    game.until_arrived(agent);
    assert_eq!(game.standing_on(agent), Some(tile(2, 0)));
}

#[test]
fn an_archer_passes_over_any_number_of_nearer_targets_that_it_cannot_get_at() {
    let mut game = game();
    let map = game.map(&format!("...#{}", ".".repeat(90)));
    let mut at = |x: f32| game.spawn(Transform::from_xyz(16.0 * x, 0.0, 0.0));
    let mut targets = Vec::from_iter((0..50).map(|_| at(1.0)));
    targets.push(at(90.0));
    let order = Destination::nearest_entity(targets.clone()).in_sight(1..=30);
    let agent = game.agent(map, tile(4, 0), order);
    game.until_arrived(agent);
    assert_eq!(game.standing_on(agent), Some(tile(60, 0)));

    game.despawn(targets[50]);
    game.frames(200);
    assert!(matches!(game.status(agent), NavStatus::Failed(_)));
    let heard = game.heard(agent);
    assert_eq!(
        heard
            .iter()
            .filter(|it| matches!(it, Heard::Failed(_)))
            .count(),
        1
    );
}

#[test]
fn a_cornered_archer_does_not_run_through_its_target() {
    let mut game = game();
    let map = game.map("..........");
    let hero = game.spawn(Transform::from_xyz(32.0, 0.0, 0.0));
    let archer = game.agent(map, tile(1, 0), Destination::entity(hero).in_sight(4..=6));
    game.frames(100);
    assert_eq!(
        game.status(archer),
        NavStatus::Failed(NoPath::Unreachable.into())
    );
    game.teleport(hero, Vec2::new(64.0, 0.0));
    game.until_arrived(archer);
    assert_eq!(game.standing_on(archer), Some(tile(0, 0)));
}
