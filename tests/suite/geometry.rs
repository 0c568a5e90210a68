//! The graph against where `bevy_ecs_tilemap` draws its tiles.

use bevy::prelude::*;
use bevy_ecs_tilemap::prelude::*;
use bevy_tilenav::prelude::*;
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64;

use crate::support::game::{Game, MAP_TYPES, pos_of, rules, tile};
use crate::support::model::Model;
use crate::support::{LAYOUTS, assert_close};

/// The grid size at which a layout's tiles are regular and 100 apart.
fn regular(map_type: TilemapType) -> TilemapGridSize {
    use HexCoordSystem::{Row, RowEven, RowOdd};
    match map_type {
        TilemapType::Square => TilemapGridSize::new(100.0, 100.0),
        TilemapType::Isometric(_) => TilemapGridSize::new(141.421, 141.421),
        TilemapType::Hexagon(Row | RowOdd | RowEven) => TilemapGridSize::new(100.0, 115.47),
        TilemapType::Hexagon(_) => TilemapGridSize::new(115.47, 100.0),
    }
}

fn drawn_at(game: &Game, map: Entity, tile: TilePos) -> Vec2 {
    let anchor = game.world().get(map).unwrap_or(&TilemapAnchor::None);
    tile.center_in_world(
        game.get(map),
        game.get(map),
        game.get(map),
        game.get(map),
        anchor,
    )
}

fn open_map(
    game: &mut Game,
    map_type: TilemapType,
    size: (u32, u32),
    rules: NavMap,
) -> (Entity, Vec<TilePos>) {
    let rows = vec![".".repeat(size.0 as usize); size.1 as usize].join("/");
    let map = game.map_of(map_type, &rows, rules);
    game.edit(map).insert(regular(map_type));
    game.update();
    (
        map,
        (0..size.0)
            .flat_map(|x| (0..size.1).map(move |y| tile(x, y)))
            .collect(),
    )
}

#[test]
fn neighbours_are_the_tiles_drawn_next_to_each_other() {
    let mut game = Game::new();
    for map_type in MAP_TYPES {
        for (diagonals, reach) in [(Diagonals::Never, 101.0), (Diagonals::Always, 142.0)] {
            for size in [(1, 1), (4, 5), (5, 4), (6, 6), (7, 1), (1, 6)] {
                let (map, tiles) =
                    open_map(&mut game, map_type, size, rules().diagonals(diagonals));
                for &tile in &tiles {
                    let apart =
                        |other| drawn_at(&game, map, tile).distance(drawn_at(&game, map, other));
                    let near = tiles
                        .iter()
                        .copied()
                        .filter(|&other| other != tile && apart(other) < reach);
                    let mut found: Vec<_> = game.get::<NavGraph>(map).neighbours(tile).collect();
                    found.sort();
                    assert_eq!(
                        found,
                        near.collect::<Vec<_>>(),
                        "{map_type:?} {size:?} {tile:?}"
                    );
                }
                game.edit(map).despawn();
            }
        }
    }
}

#[test]
fn hex_parity_follows_the_tilemap() {
    let mut game = Game::new();
    for (system, cost) in [
        (HexCoordSystem::RowOdd, 2.0),
        (HexCoordSystem::RowEven, 1.0),
    ] {
        let map = game.map_of(TilemapType::Hexagon(system), ".../.../...", rules());
        assert_eq!(game.cost(map, tile(0, 0), tile(1, 1)), Ok(cost));
    }
}

#[test]
fn positions_follow_any_anchor_and_transform() {
    let rng = &mut Pcg64::seed_from_u64(1);
    let mut game = Game::new();
    let outer = Transform::from_xyz(-300.0, 20.0, 1.0).with_rotation(Quat::from_rotation_z(0.7));
    let inner = Transform::from_xyz(100.0, 50.0, 0.0).with_scale(vec3(2.0, -0.5, 1.0));
    let parent = game.spawn(outer);
    let anchors = [
        TilemapAnchor::None,
        TilemapAnchor::Center,
        TilemapAnchor::BottomLeft,
        TilemapAnchor::TopRight,
        TilemapAnchor::Custom(vec2(0.2, -0.4)),
    ];
    for (map_type, anchor) in MAP_TYPES.into_iter().flat_map(|t| anchors.map(|a| (t, a))) {
        let (map, tiles) = open_map(&mut game, map_type, (5, 4), rules());
        let (grid, quad) = (
            TilemapGridSize::new(32.0, 20.0),
            TilemapTileSize::new(40.0, 48.0),
        );
        game.edit(map)
            .insert((anchor, grid, quad, inner, ChildOf(parent)));
        game.update();
        let world = |local: Vec2| {
            outer
                .transform_point(inner.transform_point(local.extend(0.0)))
                .xy()
        };
        for &tile in &tiles {
            let expected = world(drawn_at(&game, map, tile));
            assert!(
                game.centre(map, tile).distance(expected) < 0.01,
                "{map_type:?} {anchor:?}"
            );
        }
        for _ in 0..60 {
            let local = drawn_at(&game, map, tile(2, 2))
                + vec2(rng.random_range(-99.0..99.0), rng.random_range(-60.0..60.0));
            let expected =
                TilePos::from_world_pos(&local, game.get(map), &grid, &quad, &map_type, &anchor);
            assert_eq!(
                game.ask(|pathfinder| pathfinder.tile_at(map, world(local))),
                expected
            );
        }
    }
}

#[test]
fn a_moved_and_scaled_map() {
    let mut game = Game::new();
    let map = game.map("..");
    let transform = Transform::from_xyz(100.0, 50.0, 0.0).with_scale(vec3(2.0, 2.0, 0.0));
    game.edit(map).insert(transform);
    game.update();
    assert_eq!(game.centre(map, tile(1, 0)), vec2(132.0, 50.0));
    for (point, expected) in [
        (vec2(140.0, 40.0), Some(tile(1, 0))),
        (Vec2::NAN, None),
        (Vec2::MAX, None),
    ] {
        assert_eq!(
            game.ask(|pathfinder| pathfinder.tile_at(map, point)),
            expected
        );
    }
}

#[test]
fn a_wall_is_on_the_side_that_it_is_named_for() {
    let compass = [
        Sides::EAST,
        Sides::NORTH_EAST,
        Sides::NORTH,
        Sides::NORTH_WEST,
        Sides::WEST,
        Sides::SOUTH_WEST,
        Sides::SOUTH,
        Sides::SOUTH_EAST,
    ];
    let mut game = Game::new();
    for map_type in MAP_TYPES {
        let (map, _) = open_map(&mut game, map_type, (5, 5), rules());
        let middle = tile(2, 2);
        for other in game.get::<NavGraph>(map).neighbours(middle) {
            let heading = (drawn_at(&game, map, other) - drawn_at(&game, map, middle)).to_angle();
            let eighths = (heading / std::f32::consts::FRAC_PI_4).round() as i32;
            // Isometric maps are drawn an eighth of a turn clockwise.
            let eighths = eighths + i32::from(matches!(map_type, TilemapType::Isometric(_)));
            let wall = compass[eighths.rem_euclid(8) as usize];
            assert_eq!(Sides::between(map_type, middle, other), Some(wall));
            game.tile_mut(map, middle).insert(NavWalls(wall));
            game.update();
            assert!(game.cost(map, middle, other).unwrap() > 1.0);
            assert!(game.cost(map, other, middle).unwrap() > 1.0);
        }
    }
}

#[test]
fn a_spawned_maze_joins_up_as_the_maze_does() {
    let rng = &mut Pcg64::seed_from_u64(2);
    let mut game = Game::new();
    let map = game.spawn(());
    for layout in LAYOUTS.repeat(6) {
        let model = Model::random(rng, layout, 7);
        let maze = MazeTilemap::new(bevy_tilenav::maze::Maze {
            grid: model.grid(),
            start: None,
            goals: Vec::new(),
        });
        let maze = if rng.random() { maze.turned() } else { maze };
        game.edit(map).insert(maze.clone());
        game.update();
        let grid = game.get::<NavGraph>(map).navigator().unwrap().grid();
        for pos in model.positions() {
            let (steps, here) = (model.steps(pos), pos_of(maze.tile(pos)));
            assert_eq!(grid.neighbours(here).len(), steps.len(), "{layout:?}");
            for (to, cost) in steps {
                assert_close(grid.step_cost(here, pos_of(maze.tile(to))).unwrap(), cost);
            }
        }
    }
}
