//! Choosing among very many entities: the choice against the oracle, and the work that it takes.

use std::collections::BTreeSet;

use bevy::prelude::*;
use bevy_tilenav::grid::{Diagonals, Pos};
use bevy_tilenav::prelude::*;
use proptest::prelude::*;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64;

use super::tags::tagged;
use super::{chosen, game};
use crate::support::game::{Heard, MAP_TYPES, WALL, rules, tile};
use crate::support::model::Model;
use crate::support::{assert_close, seeded};

/// Makes an order end on its target, beside it, or within three steps of it.
fn ending(order: Destination, steps: u32) -> Destination {
    match steps {
        0 => order,
        1 => order.beside(),
        _ => order.within(steps),
    }
}

/// The tiles on which such an order may end.
fn ends(model: &Model, bare: &Model, target: Pos, steps: u32) -> Vec<Pos> {
    match steps {
        1 => Vec::from_iter(model.strides(target).into_iter().map(|it| it.0)),
        _ => Vec::from_iter(bare.within(target, steps).into_iter().map(|it| it.0)),
    }
}

proptest! {
    #![proptest_config(seeded(2))]

    /// The items are too many for a pass over all of them to win, and most lie several blocks from the agents.
    #[test]
    fn the_chosen_entity_is_the_cheapest_that_is_free(seed: u64) {
        let rng = &mut Pcg64::seed_from_u64(seed);
        for map_type in MAP_TYPES {
            let (mut game, size) = (game(), uvec2(80, 40));
            let indices = *[[1, 1, 1, 1], [1, 1, 1, WALL], [1, 2, 9, WALL]].choose(rng).unwrap();
            let tiles = NavTiles::new(map_type, size, Vec2::splat(16.0)).filled(|_| indices.choose(rng).copied());
            let diagonals = *[Diagonals::Never, Diagonals::AvoidCorners].choose(rng).unwrap();
            let wrap = *[Wrap::None, Wrap::None, Wrap::X].choose(rng).unwrap();
            let map = game.spawn((tiles, rules().diagonals(diagonals).wrap(wrap)));
            game.update();
            let mut model = Model::of(game.get::<NavGraph>(map).navigator().unwrap().grid());
            model.wrap = wrap;
            let (bare, open) = (model.bare(), Vec::from_iter(model.costs.keys().copied()));
            let places = Vec::from_iter((0..300).map(|_| Pos::new(rng.random_range(60..76), rng.random_range(0..40))));
            let items = Vec::from_iter(places.iter().map(|it| tagged(&mut game, map, it.x, it.y)));
            let mut claimed = BTreeSet::new();
            for _ in 0..6 {
                let (start, steps) = (*open.choose(rng).unwrap(), *[0, 1, 3].choose(rng).unwrap());
                let order = if rng.random() { Destination::nearest_tagged("item") } else { Destination::nearest_entity(items.clone()) };
                let order = ending(order, steps).claim();
                let costs = model.costs_from(start, &[]);
                let cost_of = |nth: usize| {
                    let ends = ends(&model, &bare, places[nth], steps).into_iter();
                    ends.filter_map(|end| costs.get(&end).copied()).reduce(f64::min)
                };
                let free = (0..items.len()).filter(|nth| !claimed.contains(nth));
                let cheapest = free.filter_map(cost_of).reduce(f64::min);

                let at_once = game.ask(|it| it.path(map, start.into(), order.clone())).ok();
                let agent = game.agent(map, start.into(), order);
                game.set_speed(agent, 0.0);
                game.frames(3);
                prop_assert_eq!(chosen(&game, agent).is_some(), cheapest.is_some());
                prop_assert_eq!(at_once.as_ref().and_then(NavPath::chosen), chosen(&game, agent));
                let (Some(cheapest), Some(path)) = (cheapest, at_once) else {
                    game.despawn(agent);
                    continue;
                };
                let nth = items.iter().position(|&it| Some(it) == path.chosen()).unwrap();
                assert_close(path.cost(), cheapest);
                assert_close(cost_of(nth).unwrap(), cheapest);
                prop_assert!(claimed.insert(nth));
            }
        }
    }
}

#[test]
fn the_work_does_not_grow_with_the_items_that_lie_further_off() {
    let work_among = |count: u32| {
        let mut game = game();
        let map = game.array_map(128, rules(), |_| 1);
        for nth in 0..count {
            let place =
                Transform::from_xyz(16.0 * (48 + nth % 80) as f32, 16.0 * (nth / 80) as f32, 0.0);
            game.spawn((place, NavTag::new("item")));
        }
        let near = tagged(&mut game, map, 8, 14);
        // The first agent has the items filed.
        game.agent(map, tile(50, 0), Destination::nearest_tagged("item"));
        game.until_idle();
        let agent = game.agent(map, tile(8, 4), Destination::nearest_tagged("item"));
        game.update();
        assert_eq!(chosen(&game, agent), Some(near));
        game.measured(&NavDiagnostics::WORK)
    };
    let (few, many) = (work_among(400), work_among(8000));
    assert!(many <= few && few < 1000.0, "{few} and {many}");
}

#[test]
fn filing_many_items_keeps_to_the_budget() {
    let mut game = game();
    let map = game.array_map(64, rules(), |_| 1);
    game.until_idle();
    game.insert_resource(NavBudget {
        work: 2000,
        searches: 2,
    });
    let spawn = |nth: u32| {
        game.spawn((
            Transform::from_xyz(1000.0 - (nth % 900) as f32, 0.0, 0.0),
            NavTag::new("item"),
        ))
    };
    let items = Vec::from_iter((0..6000).map(spawn));
    let orders = [
        Destination::nearest_tagged("item"),
        Destination::nearest_entity(items),
    ];
    let agents = orders.map(|order| game.agent(map, tile(0, 60), order.claim()));
    let mut frames = 0;
    while agents.iter().any(|&it| chosen(&game, it).is_none()) {
        game.update();
        assert!(game.measured(&NavDiagnostics::WORK) < 3000.0);
        frames += 1;
        assert!(frames < 100);
    }
    assert!(frames > 8, "{frames}");
}

#[test]
fn failed_agents_search_again_only_for_an_edit_that_could_help() {
    let mut game = game();
    let map = game.array_map(64, rules(), |_| 1);
    (0..64).for_each(|y| game.set_tile(map, tile(50, y), WALL));
    let items = Vec::from_iter((0..100).map(|nth| tagged(&mut game, map, 54 + nth % 10, nth / 10)));
    let orders = [
        Destination::nearest_tagged("item").beside(),
        Destination::nearest_entity(items),
        tile(60, 60).into(),
    ];
    let agents = orders.map(|order| game.agent(map, tile(2, 2), order));
    game.frames(40);
    let unreachable = NavStatus::Failed(NoPath::Unreachable.into());
    assert_eq!(agents.map(|it| game.status(it)), [unreachable; 3]);
    for frame in 0..200 {
        // One tile is on the agents' side of the wall, and the other beyond it.
        for x in [20, 56] {
            game.set_tile(
                map,
                tile(x, 30 + frame / 20),
                [WALL, 1][frame as usize / 10 % 2],
            );
        }
        game.update();
        assert_eq!(game.measured(&NavDiagnostics::SEARCHES), 0.0, "{frame}");
    }
    game.set_tile(map, tile(50, 40), 1);
    game.frames(5);
    assert_eq!(agents.map(|it| game.status(it)), [NavStatus::Moving; 3]);
}

#[test]
fn an_item_that_is_walled_in_while_it_is_being_chosen_does_not_fail_the_agent() {
    let mut walled_in_time = 0;
    for frames in 0..40 {
        let mut game = game();
        let map = game.array_map(64, rules(), |_| 1);
        let near = tagged(&mut game, map, 40, 40);
        (0..1000).for_each(|nth| _ = tagged(&mut game, map, 56 + nth % 8, 56 + nth / 8 % 8));
        game.agent(map, tile(63, 63), Destination::nearest_tagged("item"));
        game.frames(5);
        game.insert_resource(NavBudget {
            work: 40,
            searches: 1,
        });
        let agent = game.agent(map, tile(0, 0), Destination::nearest_tagged("item"));
        game.frames(frames);
        walled_in_time += usize::from(chosen(&game, agent).is_none());
        for (x, y) in [(39, 40), (41, 40), (40, 39), (40, 41)] {
            game.set_tile(map, tile(x, y), WALL);
        }
        game.frames(2);
        game.insert_resource(NavBudget::default());
        game.frames(10);
        assert!(
            chosen(&game, agent).is_some_and(|it| it != near),
            "{frames}"
        );
        assert!(
            !game
                .heard(agent)
                .iter()
                .any(|it| matches!(it, Heard::Failed(_))),
            "{frames}"
        );
    }
    assert!((5..40).contains(&walled_in_time), "{walled_in_time}");
}

#[test]
fn an_archer_that_can_get_at_none_goes_towards_the_nearest() {
    let mut game = game();
    let map = game.array_map(128, rules(), |_| 1);
    for (x, y) in (40..46).flat_map(|x| (0..128).map(move |y| (x, y))) {
        game.set_tile(map, tile(x, y), WALL);
    }
    (0..200).for_each(|nth| _ = tagged(&mut game, map, 100 + nth % 20, 110 + nth / 20));
    tagged(&mut game, map, 70, 5);
    let order = Destination::nearest_tagged("item")
        .in_sight(2..=20)
        .or_closest();
    let archer = game.agent(map, tile(0, 5), order);
    for _ in 0..60 {
        game.update();
        assert!(game.measured(&NavDiagnostics::WORK) < 33_000.0);
    }
    let goal = game.get::<NavPath>(archer).goal().unwrap();
    assert!(goal.x == 39 && goal.y < 30, "{goal:?}");
}
