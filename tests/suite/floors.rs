//! Routes from one map to another.

use bevy::prelude::*;
use bevy_ecs_tilemap::prelude::*;
use bevy_tilenav::grid::Pos;
use bevy_tilenav::prelude::*;
use pathfinding::prelude::dijkstra;
use proptest::prelude::*;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64;

use crate::support::game::{Game, Heard, MAP_TYPES, WALL, open_rows, rules, tile};
use crate::support::model::Model;
use crate::support::{assert_close, seeded};

proptest! {
    #![proptest_config(seeded(12))]

    #[test]
    fn a_route_is_the_cheapest_over_all_maps_and_is_walked(seed: u64) {
        let (mut game, rng) = (Game::new(), &mut Pcg64::seed_from_u64(seed));
        let maps = [(); 3].map(|()| {
            let rows = open_rows(7).chars().map(|c| if c == '.' { *['.', '.', '.', '4', '#'].choose(rng).unwrap() } else { c }).collect::<String>();
            let map = game.map_of(*MAP_TYPES.choose(rng).unwrap(), &rows, rules());
            game.teleport(map, vec2(rng.random_range(-500.0..500.0), 40.0));
            map
        });
        let models = maps.map(|map| Model::of(game.get::<NavGraph>(map).navigator().unwrap().grid()));
        let place = |rng: &mut Pcg64| (rng.random_range(0..3_usize), models[0].any_pos(rng));
        let mut links = Vec::new();
        for _ in 0..9 {
            let (a, b, cost) = (place(rng), place(rng), rng.random_range(1..6_u64));
            game.spawn(NavLink::between((maps[a.0], a.1.into()), (maps[b.0], b.1.into())).cost(cost as f32).one_way());
            links.push((a, b, cost * 1_000_000_000));
        }
        game.update();
        for (from, to) in [(); 6].map(|()| (place(rng), place(rng))) {
            let is_open = |&(map, pos): &(usize, Pos)| models[map].costs.contains_key(&pos);
            let steps = |&(map, pos): &(usize, Pos)| {
                let within = models[map].whole_steps(pos).into_iter().map(|(next, cost)| ((map, next), cost));
                let across = links.iter().filter(|link| link.0 == (map, pos) && is_open(&link.1));
                Vec::from_iter(within.chain(across.map(|link| (link.1, link.2))))
            };
            if !is_open(&from) {
                continue;
            }
            let expected = dijkstra(&from, steps, |&at| at == to).map(|found| found.1 as f64 / 1e9);
            let destination = Destination::from(TilePos::from(to.1)).on(maps[to.0]);
            let route = game.ask(|ask| ask.route(maps[from.0], from.1.into(), destination.clone()));
            prop_assert_eq!(route.is_ok(), expected.is_some());
            let Some(expected) = expected else { continue };

            let agent = game.agent(maps[from.0], from.1.into(), destination);
            game.edit(agent).observe(move |found: On<PathFound>, mut heard: Local<bool>| {
                if !std::mem::replace(&mut *heard, true) {
                    assert_close(found.cost, expected);
                }
            });
            let frames = game.until_arrived(agent) as f64;
            prop_assert!((frames - 5.0 * expected).abs() <= 2.0 * route.unwrap().len() as f64);
            prop_assert_eq!((game.get::<NavAgent>(agent).0, game.standing_on(agent)), (maps[to.0], Some(to.1.into())));
        }
    }
}

/// Two rooms on the ground floor, joined only by way of either floor above.
fn house(game: &mut Game) -> [Entity; 3] {
    let floors = ["...#...", ".......", "...9..."].map(|rows| game.map(rows));
    for (above, x) in [(1, 2), (1, 4), (2, 2), (2, 4)] {
        game.spawn(NavLink::between(
            (floors[0], tile(x, 0)),
            (floors[above], tile(x, 0)),
        ));
    }
    floors
}

#[test]
fn a_goal_on_the_same_map_is_reached_by_way_of_another() {
    for has_body in [false, true] {
        let mut game = Game::new();
        let floors = house(&mut game);
        let agent = game.agent(floors[0], tile(0, 0), tile(6, 0));
        if has_body {
            game.edit(agent).insert(NavBody::Yielding);
        }
        let frames = game.until_arrived(agent);
        assert!((40..=46).contains(&frames), "{frames}");
        assert_eq!(game.get::<NavAgent>(agent).0, floors[0]);
        assert!(
            game.entered(agent)
                .iter()
                .map(|at| at.x)
                .eq([1, 2, 2, 3, 4, 4, 5, 6])
        );
    }
}

#[test]
fn a_map_that_unloads_is_a_new_route_or_a_clear_failure() {
    let mut game = Game::new();
    let floors = house(&mut game);
    let [stays, climbs] = [0, 1].map(|floor| {
        game.agent(
            floors[0],
            tile(0, 0),
            Destination::tile(6, 0).on(floors[floor]),
        )
    });
    game.frames(2);
    game.edit(floors[1]).despawn();
    game.frames(2);
    assert_eq!(
        (game.count(stays, Heard::Found), game.status(climbs)),
        (2, NavStatus::Failed(NavError::MapGone))
    );
    game.paint(floors[2], tile(3, 0), WALL);
    game.frames(2);
    assert_eq!(
        game.status(stays),
        NavStatus::Failed(NoPath::Unreachable.into())
    );
    game.paint(floors[2], tile(3, 0), 1);
    game.until_arrived(stays);
}

#[test]
fn a_search_for_the_closest_tile_does_not_starve_on_linked_maps() {
    let mut game = Game::new();
    let rows = format!("{}/#{}", open_rows(12), ".".repeat(11));
    let [map, other] = [&rows, &rows].map(|rows| game.map(rows));
    game.spawn(NavLink::between((map, tile(11, 11)), (other, tile(0, 0))));
    game.spawn(NavLink::between((map, tile(11, 0)), (other, tile(11, 11))));
    game.insert_resource(NavBudget {
        work: 4,
        searches: 1,
    });
    let agent = game.agent(map, tile(0, 0), Destination::tile(0, 12).or_closest());
    let is_found = |frame: u32| {
        game.paint(other, tile(5, 5), 2 + frame % 2);
        game.update();
        game.get::<NavPath>(agent).is_partial()
    };
    assert!((0..100).any(is_found));
}

#[test]
fn a_route_and_its_seals_go_through_every_waypoint() {
    let mut game = Game::new();
    let floors = house(&mut game);
    game.update();
    let stops = Destination::waypoints([tile(1, 0), tile(6, 0), tile(5, 0)]);
    let route = game.ask(|ask| ask.route(floors[0], tile(0, 0), stops.clone()).unwrap());
    let columns = |path: &NavPath| Vec::from_iter(path.tiles().iter().map(|at| at.x));
    assert_eq!(
        Vec::from_iter(route.iter().map(|(map, path)| (*map, columns(path)))),
        [
            (floors[0], vec![0, 1, 2]),
            (floors[1], vec![2, 3, 4]),
            (floors[0], vec![4, 5, 6, 5]),
        ]
    );
    let seals = game.ask(|ask| ask.seals(floors[1], tile(0, 0), stops.clone()));
    // The way down the stairs and over the top floor leads round the middle tile.
    assert_eq!(seals, Ok([1, 2, 4, 5, 6].map(|x| tile(x, 0)).to_vec()));
}
