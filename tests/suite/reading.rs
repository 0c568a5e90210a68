//! Reading a whole map at once gives the same graph as reading it tile by tile.

use bevy::prelude::*;
use bevy_ecs_tilemap::prelude::*;
use bevy_tilenav::grid::Grid;
use bevy_tilenav::prelude::*;
use rand::seq::{IndexedRandom, SliceRandom};
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64;

use crate::support::game::{Game, MAP_TYPES, tile};

const PROFILES: [&str; 4] = ["", "boat", "bird", "giant"];

fn rules() -> NavMap {
    let rules = NavMap::default().block(0).cost(2, 3.0).bridge(3, 0.5);
    (rules.penalty(4, 2.0).opaque(5).ignore(6))
        .diagonals(Diagonals::AvoidCorners)
        .profile("boat", Profile::default().block(1).cost(0, 1.0))
        .profile("bird", Profile::default().flying())
        .profile("giant", Profile::default().size(2))
}

fn random_tile(rng: &mut Pcg64) -> NavTile {
    let mut tile = NavTile::from(*[0, 1, 1, 1, 1, 1, 2, 3, 4, 5, 6].choose(rng).unwrap());
    let side = *[Sides::NORTH, Sides::EAST, Sides::SOUTH_WEST]
        .choose(rng)
        .unwrap();
    match rng.random_range(0..40) {
        0 => tile.blocked = true,
        1 => tile.cost = Some(rng.random_range(-1.0..9.0)),
        2 => tile.walls = side,
        3 => tile.opaque = Some(rng.random()),
        4 | 5 => tile.penalty = Some(rng.random_range(1.0..9.0)),
        6 => tile.exits = NavExits::default().barred(side),
        7 => tile.exits = NavExits::default().toll_for("bird", side, 2.0),
        _ => {}
    }
    tile
}

fn spawn_map(game: &mut Game, layers: &[NavTiles]) -> (Entity, Vec<Entity>) {
    let map = game.spawn((rules(), Transform::default()));
    let spawn = |tiles: &NavTiles| game.spawn((tiles.clone(), ChildOf(map)));
    let layers = layers.iter().map(spawn).collect();
    game.update();
    (map, layers)
}

#[test]
fn a_map_that_is_read_whole_equals_one_that_is_read_tile_by_tile() {
    let (rng, size) = (&mut Pcg64::seed_from_u64(1), uvec2(19, 18));
    for map_type in MAP_TYPES {
        let mut game = Game::new();
        let empty = NavTiles::new(map_type, size, Vec2::splat(16.0));
        let mut layers = [empty.clone().filled(|_| Some(1)), empty];
        let (edited, entities) = spawn_map(&mut game, &layers);
        let mut places =
            Vec::from_iter((0..size.element_product()).map(|it| tile(it % 19, it / 19)));
        places.shuffle(rng);
        for (nth, &at) in places.iter().enumerate() {
            let (layer, new) = (rng.random_range(0..2), random_tile(rng));
            layers[layer].set(at, new.clone());
            let mut entity = game.edit(entities[layer]);
            entity.get_mut::<NavTiles>().unwrap().set(at, new);
            if nth % 8 == 0 {
                game.update();
            }
        }
        let (whole, _) = spawn_map(&mut game, &layers);
        for profile in PROFILES {
            let graphs = [whole, edited].map(|map| game.get::<NavGraph>(map));
            assert!(graphs[0].problems().eq(graphs[1].problems()));
            let [a, b] = graphs.map(|graph| graph.navigator_for(profile).unwrap().grid());
            let describe = |grid: &Grid| {
                let tile = |at| (grid.cost(at), grid.walls(at), grid.exits(at));
                let tiles = Vec::from_iter(grid.positions().map(tile));
                (tiles, Vec::from_iter(grid.tolls()))
            };
            assert!(describe(a) == describe(b), "{map_type:?}, {profile:?}");
            for &from in &places[..20] {
                let [a, b] = [whole, edited].map(|map| {
                    let sees = |&to: &TilePos| game.ask(|ask| ask.sees((map, profile), from, to));
                    Vec::from_iter(places[..20].iter().map(sees))
                });
                assert_eq!(a, b, "{map_type:?}, {profile:?}");
            }
        }
    }
}

#[test]
fn a_map_may_have_more_kinds_of_tile_than_are_remembered() {
    let mut game = Game::new();
    let cost = |at: TilePos| 1.0 + ((at.y * 100 + at.x) % 5000) as f32 / 8.0;
    let tiles = NavTiles::new(TilemapType::Square, uvec2(100, 120), Vec2::ONE).filled(|at| {
        let cost = Some(cost(at));
        Some(NavTile { cost, ..default() })
    });
    let (map, _) = spawn_map(&mut game, &[tiles]);
    for at in (0..12_000).map(|nth| tile(nth % 100, nth / 100)) {
        assert_eq!(game.get::<NavGraph>(map).cost(at), Some(cost(at)));
    }
}
