//! Searches and fields on a map that changes on every frame.

use bevy_ecs_tilemap::prelude::*;
use bevy_tilenav::prelude::*;
use rand::RngExt;

use crate::support::game::{Heard, MAP_TYPES, WALL, rules, tile};
use crate::support::town::Town;

#[test]
fn searches_of_many_frames_outlast_the_carts_and_end_as_cheapest_routes() {
    let algorithms = [
        Algorithm::Auto,
        Algorithm::Auto,
        Algorithm::AStar,
        Algorithm::Dijkstra,
        Algorithm::Bfs,
        Algorithm::DeadEndFilling,
    ];
    for (seed, map_type) in (0..).zip(MAP_TYPES) {
        let ground = [".......#", "....259#", "...3"][seed as usize % 3];
        let mut town = Town::new(map_type, 64, ground, 8, seed);
        // Half of the towns have their indexes.
        town.game.frames(30 * (seed as usize % 2));
        town.set_budget(300, 2);
        let trips = algorithms.map(|algorithm| {
            let [from, to] = town.crossing();
            let agent = town.game.agent(town.map, from, to);
            town.game
                .edit(agent)
                .insert((NavAlgorithm(algorithm), FollowPath::tiles_per_second(0.0)));
            (agent, algorithm, from, to)
        });
        while trips
            .iter()
            .any(|&(agent, ..)| town.game.count(agent, Heard::Found) == 0)
        {
            town.frame();
            assert!(town.frame < 1500, "{map_type:?}");
        }
        assert!(town.frame > 20, "the searches paused");

        for cart in std::mem::take(&mut town.carts) {
            town.game.edit(cart).despawn();
        }
        town.game.insert_resource(NavBudget::default());
        town.game.frames(120);
        for (agent, algorithm, from, to) in trips {
            let path = town.game.get::<NavPath>(agent).clone();
            assert_eq!(path.goal(), Some(to));
            let cheapest = town.game.cost(town.map, from, to).unwrap();
            assert!(
                !algorithm.is_exact() || (path.cost() - cheapest).abs() < 0.011,
                "{map_type:?} {algorithm:?}"
            );
        }
    }
}

#[test]
#[ignore = "soak"]
fn soak_under_a_hail_of_edits_agents_never_jump_and_arrive_where_they_were_sent() {
    for (seed, map_type) in (0..9).zip(MAP_TYPES) {
        let mut town = Town::new(
            map_type,
            48,
            ["........#", "..2359"][seed as usize % 2],
            0,
            seed,
        );
        if !matches!(map_type, TilemapType::Hexagon(_)) && seed % 2 == 1 {
            town.game
                .edit(town.map)
                .insert(rules().diagonals(Diagonals::AvoidCorners));
        }
        town.game.frames(20);
        town.set_budget(400, 3);
        let algorithms = [
            Algorithm::Auto,
            Algorithm::Auto,
            Algorithm::Auto,
            Algorithm::Dijkstra,
            Algorithm::Bfs,
            Algorithm::BestFirst,
        ];
        let trips = Vec::from_iter((0..24).map(|nth| {
            let [from, to] = town.crossing();
            let order = Destination::from(to);
            let orders = [
                order.clone(),
                order.clone().smoothed(),
                order.clone().limit(900.0),
                order.or_closest(),
            ];
            let agent = town.game.agent(town.map, from, orders[nth / 6].clone());
            town.game.edit(agent).insert((
                NavAlgorithm(algorithms[nth % 6]),
                FollowPath::tiles_per_second(12.0),
            ));
            (agent, to)
        }));
        // Each wall stands for ten frames, between the columns on which agents start and end.
        let mut walls = std::collections::VecDeque::new();
        for frame in 0..2400 {
            for _ in 0..3 * usize::from(frame < 600) {
                let at = tile(town.rng.random_range(10..38), town.rng.random_range(0..48));
                town.game.paint(town.map, at, WALL);
                walls.push_back((frame + 10, at));
            }
            while let Some((_, at)) = walls.pop_front_if(|(until, _)| *until <= frame) {
                town.game.paint(town.map, at, town.rng.random_range(1..4));
            }
            let before = Vec::from_iter(trips.iter().map(|&(agent, _)| town.game.position(agent)));
            town.game.update();
            for (&(agent, _), before) in trips.iter().zip(before) {
                assert!(
                    town.game.position(agent).distance(before) < 8.0,
                    "{map_type:?}"
                );
            }
        }
        for (agent, to) in trips {
            let mut arrivals = town.game.heard(agent);
            arrivals.retain(|event| matches!(event, Heard::Arrived(_)));
            assert_eq!(
                arrivals,
                [Heard::Arrived(to)],
                "{map_type:?} {:?}",
                town.game.status(agent)
            );
        }
    }
}

#[test]
fn fields_are_built_among_carts_and_their_agents_keep_moving() {
    let mut town = Town::new(TilemapType::Square, 128, "..235", 16, 2);
    town.set_budget(4000, 4);
    let agents = Vec::from_iter((0..12).map(|_| {
        let [from, to] = town.crossing();
        let field = town.game.spawn(NavField::new(town.map, to));
        let agent = town.game.agent(town.map, from, Destination::field(field));
        town.game.set_speed(agent, 12.0);
        (agent, to)
    }));
    while agents
        .iter()
        .any(|&(agent, _)| town.game.entered(agent).is_empty())
    {
        town.frame();
        assert!(town.frame < 400);
    }
    let (mut standing, mut under_way) = (0, 0);
    for _ in 0..1800 {
        town.frame();
        for &(agent, _) in &agents {
            standing += usize::from(town.is_planning(agent));
            under_way += usize::from(town.game.status(agent) != NavStatus::Arrived);
        }
    }
    assert!(standing * 50 < under_way, "{standing} of {under_way}");
    assert!(
        agents
            .iter()
            .all(|&(agent, to)| town.game.count(agent, Heard::Arrived(to)) == 1)
    );
}

#[test]
fn an_agent_that_is_sealed_in_fails_though_its_field_is_never_up_to_date() {
    let mut town = Town::new(TilemapType::Square, 64, "..23", 0, 8);
    let field = town.game.spawn(NavField::new(town.map, tile(63, 32)));
    let agent = (town.game).agent(town.map, tile(0, 0), Destination::field(field));
    town.game.set_speed(agent, 0.0);
    town.game.frames(5);
    town.set_budget(200, 1);
    for wall in [tile(1, 0), tile(0, 1)] {
        town.game.paint(town.map, wall, WALL);
    }
    for frame in 0..120 {
        town.game
            .paint(town.map, tile(62, 32), [WALL, 1][frame % 2]);
        town.frame();
    }
    assert_eq!(
        town.game
            .count(agent, Heard::Failed(NoPath::Unreachable.into())),
        1
    );
}

#[test]
fn an_agent_that_a_field_cannot_lead_fails_once() {
    let mut town = Town::new(TilemapType::Square, 64, "..23", 0, 8);
    let field = town.game.spawn(NavField::new(town.map, tile(63, 32)));
    town.game.frames(5);
    (0..64).for_each(|y| town.game.paint(town.map, tile(16, y), WALL));
    town.game.frames(5);
    let agent = town
        .game
        .agent(town.map, tile(2, 32), Destination::field(field));
    town.game.frames(2);
    town.set_budget(100, 1);
    town.game.paint(town.map, tile(62, 32), WALL);
    (0..200).for_each(|_| town.frame());
    assert_eq!(
        town.game.heard(agent),
        [Heard::Failed(NoPath::Unreachable.into())]
    );
}
