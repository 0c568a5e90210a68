//! Firing positions.

use std::collections::BTreeSet;

use bevy::prelude::*;
use bevy_ecs_tilemap::prelude::*;
use bevy_tilenav::grid::Layout;
use bevy_tilenav::maze::{Maze, MazePlan};
use bevy_tilenav::prelude::*;
use rand::seq::IteratorRandom;
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64;

use super::is_clear;
use crate::support::arena::{Arena, Arrivals};
use crate::support::assert_close;
use crate::support::game::{
    Game, Heard, KINDS, MAP_TYPES, WALL, open_rows, pos_of, rules, tile, tile_of,
};
use crate::support::model::Model;

#[test]
fn an_archer_goes_round_the_wall() {
    let mut game = Game::new();
    let map = game.map("....#../....#../.......");
    let archer = game.agent(map, tile(0, 0), Destination::tile(5, 0).in_sight(0..=3));
    game.until_arrived(archer);
    assert_eq!(game.standing_on(archer), Some(tile(5, 2)));
}

#[test]
fn firing_positions_are_cheapest_with_every_index() {
    let (rng, mut indexes, mut found) = (&mut Pcg64::seed_from_u64(3), BTreeSet::new(), 0);
    for (layout, kind) in [Layout::SQUARE4, Layout::SQUARE8, Layout::OddR]
        .into_iter()
        .flat_map(|it| [0, 1, 2].map(|kind| (it, kind)))
    {
        let mut model = match kind {
            0 => Model::of(
                &MazePlan::new(layout, 24, 24)
                    .loops(0.05)
                    .generate()
                    .unwrap()
                    .grid,
            ),
            _ => Model::patchy(rng, layout, (56, 56), [4, 300][kind - 1]),
        };
        model.wrap = Wrap::None;
        model.links.clear();
        model.tolls.clear();
        let mut game = Game::new();
        let maze = Maze {
            grid: model.grid().with_y_up(),
            start: None,
            goals: Vec::new(),
        };
        let shape = (
            TilemapType::Square,
            TilemapSize::default(),
            Transform::default(),
        );
        let map = game.spawn((shape, MazeTilemap::new(maze)));
        game.frames(90);
        indexes.extend(
            game.get::<NavGraph>(map)
                .navigator()
                .unwrap()
                .express_ready(),
        );
        for _ in 0..12 {
            let (from, to) = (*model.costs.keys().choose(rng).unwrap(), model.any_pos(rng));
            let least = rng.random_range(0..4);
            let most = least + rng.random_range(0..3);
            let steps = model.bare().within(to, most);
            let fits = |&(pos, steps): &(_, u32)| {
                steps >= least
                    && [1.0, -1.0]
                        .iter()
                        .any(|&side| is_clear(&model, to, pos, side))
            };
            let ends = Vec::from_iter(steps.into_iter().filter(fits).map(|(pos, _)| pos));
            let to = Destination::from(tile_of(to)).in_sight(least..=most);
            let path = game.ask(|it| it.path(map, tile_of(from), to.clone()));
            let cheapest = model.cheapest(from, &ends);
            assert_eq!(path.is_ok(), cheapest.is_some(), "{path:?}");
            if let (Ok(path), Some(cheapest)) = (path, cheapest) {
                assert_close(
                    model.walk(&Vec::from_iter(path.tiles().iter().copied().map(pos_of))),
                    cheapest,
                );
                assert!(ends.contains(&pos_of(path.goal().unwrap())));
                found += 1;
            }
        }
    }
    assert!(indexes.len() == 3 && found > 80, "{indexes:?} {found}");
}

#[test]
fn archers_of_every_kind_keep_their_distance_from_one_who_comes_at_them() {
    for (map_type, kind) in MAP_TYPES.into_iter().zip(KINDS.into_iter().cycle()) {
        let mut game = Game::at_60().with_own_movement();
        let map = game.map_of(map_type, &open_rows(30), rules());
        let hero = game.agent(map, tile(10, 15), tile(10, 15));
        let archer = game.agent_of(
            kind,
            map,
            tile(20, 15),
            Destination::entity(hero).in_sight(3..=4),
        );
        let steps = |game: &mut Game| {
            let [from, to] = [hero, archer].map(|it| game.standing_on(it).unwrap());
            game.cost(map, from, to).unwrap()
        };
        game.until_arrived(archer);
        assert_eq!(steps(&mut game), 4.0);
        let post = game.standing_on(archer).unwrap();
        game.set_speed(hero, 2.0);
        game.order(hero, post);
        game.frames(300);
        assert_eq!(
            (game.status(archer), steps(&mut game)),
            (NavStatus::Arrived, 3.0),
            "{map_type:?}"
        );
    }
}

/// Sends round archers from the west to see one tile, and lets them come to rest.
fn volley(count: i32, seed: u64, is_wall: fn(UVec2) -> bool) -> Arena {
    let mut arena = Arena::new(false, uvec2(40, 21), (seed, 60.0), is_wall);
    for nth in 0..count {
        let archer = arena.spawn(ivec2(1 + nth / 8, 6 + nth % 8));
        arena
            .edit(archer)
            .insert(Destination::tile(25, 10).in_sight(3..=5));
    }
    arena.until(30.0, |_| false);
    let places = |arena: &Arena| Vec::from_iter(arena.agents.iter().map(|&it| arena.position(it)));
    let before = places(&arena);
    arena.until(3.0, |_| false);
    assert!(arena.is_at_rest() && places(&arena) == before && arena.has_kept_its_distances());
    arena
}

#[test]
fn round_archers_spread_over_the_firing_positions() {
    for seed in 0..3 {
        let arena = volley(24, seed, |pos| pos.x == 21 && (4..17).contains(&pos.y));
        for &archer in &arena.agents {
            let tile = arena.position(archer).round().as_ivec2();
            let steps = (tile - ivec2(25, 10)).abs().element_sum();
            assert!(tile.x > 21 && (3..=5).contains(&steps), "{seed}: {tile}");
            assert!(arena.get::<Arrivals>(archer).0 <= 3);
        }
    }
}

#[test]
fn round_archers_rest_where_there_are_too_few_positions_or_the_free_ones_are_out_of_reach() {
    volley(12, 0, |pos| pos.x > 16 && pos.y != 10);
    volley(80, 0, |_| false);
    // The target is a wall, and half of the positions are behind it.
    volley(12, 0, |pos| pos.x > 16 && (pos.y != 10 || pos.x == 25));
}

#[test]
fn an_archer_moves_when_its_view_is_blocked_and_not_for_other_edits() {
    let mut game = Game::at_60();
    let map = game.map(&open_rows(12));
    let archer = game.agent(map, tile(2, 5), Destination::tile(6, 5).in_sight(4..=4));
    game.frames(5);
    game.paint(map, tile(8, 5), WALL);
    game.frames(30);
    assert_eq!(
        game.heard(archer),
        [Heard::Found, Heard::Arrived(tile(2, 5))]
    );
    game.tile_mut(map, tile(4, 5)).insert(NavOpaque(true));
    game.frames(120);
    let post = game.standing_on(archer).unwrap();
    assert!(
        game.status(archer) == NavStatus::Arrived && game.ask(|it| it.sees(map, post, tile(6, 5)))
    );
}

#[test]
fn each_waypoint_and_each_rival_has_its_own_firing_positions() {
    let mut game = Game::new();
    let map = game.map("...#......../...#......../............");
    let rivals = Destination::nearest([tile(11, 0), tile(4, 0)]).in_sight(1..=2);
    let path = game
        .ask(|it| it.path(map, tile(0, 0), rivals.clone()))
        .unwrap();
    assert_eq!((path.target(), path.goal()), (1, Some(tile(4, 2))));
    let round = Destination::waypoints([tile(4, 0), tile(11, 2)]).in_sight(2..=2);
    let path = game
        .ask(|it| it.path(map, tile(0, 0), round.clone()))
        .unwrap();
    let agent = game.agent(map, tile(0, 0), round);
    game.until_arrived(agent);
    assert_eq!(
        (game.entered(agent).len(), game.standing_on(agent)),
        (11, Some(tile(9, 2)))
    );
    assert_eq!(path.cost(), 11.0);
    let (least, most) = (3, 2);
    for range in [least..=most, 0..=129] {
        let bad = game.ask(|it| {
            it.path(
                map,
                tile(0, 0),
                Destination::tile(1, 1).in_sight(range.clone()),
            )
        });
        assert_eq!(bad, Err(NavError::BadRange));
    }
}
