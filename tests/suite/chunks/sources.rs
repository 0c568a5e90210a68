//! Plain arrays and Bevy's own chunks as whole maps, and tilemaps that are put together over frames.

use bevy::prelude::*;
use bevy::sprite_render::{TileData, TilemapChunk, TilemapChunkTileData};
use bevy_ecs_tilemap::prelude::*;
use bevy_tilenav::prelude::*;

use crate::support::chunks::{CELL, Source, at};
use crate::support::game::{Game, MAP_TYPES, WALL, rules, tile};

#[test]
fn an_array_lies_where_a_tilemap_would() {
    let mut game = Game::new();
    let (size, anchor) = (TilemapSize::new(5, 4), TilemapAnchor::Center);
    for map_type in MAP_TYPES {
        let tiles = NavTiles::new(map_type, size.into(), CELL).anchored(anchor);
        let map = game.spawn((tiles.filled(|_| Some(1)), rules()));
        game.update();
        let drawn =
            tile(3, 1).center_in_world(&size, &CELL.into(), &CELL.into(), &map_type, &anchor);
        assert!(game.centre(map, tile(3, 1)).abs_diff_eq(drawn, 1e-3));
    }
}

#[test]
fn an_array_is_edited_in_place_or_replaced() {
    let mut game = Game::new();
    let row = |index| NavTiles::new(TilemapType::Square, uvec2(4, 1), CELL).filled(|_| Some(index));
    let map = game.spawn((row(1_u32), rules()));
    let mut cost_after = |edit: &dyn Fn(&mut NavTiles)| {
        edit(&mut game.edit(map).get_mut::<NavTiles>().unwrap());
        game.update();
        game.cost(map, tile(0, 0), tile(3, 0)).ok()
    };
    let middle = tile(1, 0);
    let set = |new: NavTile| {
        move |tiles: &mut NavTiles| {
            assert!(tiles.set(middle, new.clone()));
            assert_eq!(tiles.get(middle), Some(new.clone()));
        }
    };
    assert_eq!(
        cost_after(&|tiles| assert!(!tiles.set(tile(4, 0), 1))),
        Some(3.0)
    );
    assert_eq!(cost_after(&set(5.into())), Some(7.0));
    assert_eq!(cost_after(&set(WALL.into())), None);
    assert_eq!(
        cost_after(&set(NavTile {
            cost: Some(0.5),
            ..WALL.into()
        })),
        Some(2.5)
    );
    assert_eq!(
        cost_after(&set(NavTile {
            blocked: true,
            ..1.into()
        })),
        None
    );
    assert_eq!(
        cost_after(&set(NavTile {
            walls: Sides::EAST,
            ..1.into()
        })),
        None
    );
    let exits = NavExits::default().toll(Sides::EAST, 4.0);
    assert_eq!(cost_after(&set(NavTile { exits, ..1.into() })), Some(7.0));
    assert_eq!(cost_after(&|tiles| tiles.remove(middle)), None);
    assert_eq!(cost_after(&|tiles| *tiles = row(2)), Some(6.0));
}

#[test]
fn an_array_past_the_limit_is_refused_with_no_memory_taken() {
    let mut game = Game::new();
    let tiles = NavTiles::new(TilemapType::Square, UVec2::splat(1 << 20), CELL);
    let map = game.spawn((tiles.filled(|_| Some(1)), rules()));
    game.update();
    assert_eq!(
        game.cost(map, tile(0, 0), tile(1, 0)),
        Err(NavError::MapTooLarge)
    );
}

#[test]
fn bevys_own_chunk_goes_by_its_tileset_indices() {
    let mut game = Game::new();
    let map = game.spawn(rules());
    let chunk = game.chunk((Source::BevyChunk, map), (4, IVec2::ZERO), |it| {
        1 + it.x as u32
    });
    game.update();
    assert_eq!(game.cost(map, tile(0, 0), tile(3, 0)), Ok(9.0));
    let drawn = game
        .get::<TilemapChunk>(chunk)
        .calculate_tile_transform(uvec2(3, 1));
    let drawn = game
        .get::<Transform>(chunk)
        .mul_transform(drawn)
        .translation
        .xy();
    assert_eq!(game.centre(map, tile(3, 1)), drawn);

    let mut edit = game.edit(chunk);
    let mut data = edit.get_mut::<TilemapChunkTileData>().unwrap();
    data[1] = None;
    data[6] = Some(TileData::from_tileset_index(WALL as u16));
    game.update();
    let graph = game.get::<NavGraph>(map);
    assert_eq!(
        [tile(1, 0), tile(2, 1), tile(1, 1)].map(|it| graph.cost(it)),
        [None, None, Some(2.0)]
    );
    game.edit(chunk).remove::<TilemapChunk>();
    game.update();
    assert_eq!(
        game.cost(map, tile(0, 0), tile(0, 1)),
        Err(NavError::MapNotReady)
    );
}

#[test]
fn a_chunk_may_get_its_tiles_before_or_after_it_is_put_in_the_world() {
    let mut game = Game::new();
    let map = game.chunked_world();
    game.open_chunk(map, 0, 0);
    let (early, late) = (
        game.layer(TilemapType::Square, "22"),
        game.tilemap(TilemapType::Square, 2, 1),
    );
    game.edit(late)
        .insert((Transform::from_xyz(-64.0, 0.0, 0.0), ChildOf(map)));
    game.frames(3);
    game.edit(early)
        .insert((Transform::from_xyz(-32.0, 0.0, 0.0), ChildOf(map)));
    game.update();
    assert_eq!(game.cost(map, at(0, 0), at(-2, 0)), Ok(4.0));
    assert_eq!(
        game.cost(map, at(0, 0), at(-3, 0)),
        Err(NoPath::GoalOffMap.into())
    );
    game.lay(late, tile(1, 0), 5);
    game.update();
    assert_eq!(game.cost(map, at(0, 0), at(-3, 0)), Ok(9.0));
}

#[test]
fn a_bevy_chunk_may_be_refilled_while_it_is_disabled() {
    let mut game = Game::new();
    let map = game.chunked_world();
    game.open_chunk(map, 0, 0);
    game.frames(2);
    let chunk = game.chunk((Source::BevyChunk, map), (8, ivec2(1, 0)), |_| 1);
    game.frames(2);
    game.edit(chunk)
        .insert(bevy::ecs::entity_disabling::Disabled);
    game.frames(2);
    (game
        .edit(chunk)
        .get_mut::<TilemapChunkTileData>()
        .unwrap()
        .0)
        .fill(Some(TileData::from_tileset_index(3)));
    game.frames(2);
    game.edit(chunk)
        .remove::<bevy::ecs::entity_disabling::Disabled>();
    game.frames(2);
    assert_eq!(game.cost(map, at(7, 0), at(8, 0)), Ok(3.0));
}

#[test]
fn an_array_that_is_put_back_is_read_again() {
    let mut game = Game::new();
    let array = |n: u32| NavTiles::new(TilemapType::Square, uvec2(8, 8), CELL).filled(|_| Some(n));
    let map = game.spawn((array(1), rules()));
    game.frames(2);
    let first = game.edit(map).take::<NavTiles>().unwrap();
    game.edit(map).insert(array(3));
    game.frames(2);
    assert_eq!(game.cost(map, at(0, 0), at(1, 0)), Ok(3.0));
    game.edit(map).insert(first);
    game.frames(2);
    assert_eq!(game.cost(map, at(0, 0), at(1, 0)), Ok(1.0));
}

#[test]
fn the_index_that_bevy_draws_as_empty_is_no_tile() {
    let mut game = Game::new();
    let map = game.chunked_world();
    game.chunk((Source::BevyChunk, map), (2, IVec2::ZERO), |at| {
        [1, 0xffff][at.x as usize]
    });
    game.update();
    let costs = [0, 1].map(|x| game.get::<NavGraph>(map).cost(at(x, 0)));
    assert_eq!(costs, [Some(1.0), None]);
}

#[test]
fn a_chunk_that_is_too_far_away_is_refused() {
    let places = [4e10, -4e10, f32::MAX, f32::INFINITY, f32::NAN];
    for (map_type, far) in MAP_TYPES
        .into_iter()
        .flat_map(|it| places.map(|far| (it, far)))
    {
        for (first, has_company) in [
            (vec2(far, 0.0), false),
            (vec2(far, far), true),
            (vec2(-far, far), true),
        ] {
            let mut game = Game::at_60();
            let map = game.chunked_world();
            let mut add = |first| {
                game.chunk_from((Source::Array, map), (map_type, uvec2(4, 4), first), |_| {
                    1.into()
                })
            };
            add(first);
            if has_company {
                add(Vec2::ZERO);
            }
            game.frames(2);
            assert_eq!(game.problems(map).len(), 1, "{map_type:?} {first}");
            assert_eq!(
                game.cost(map, at(0, 0), at(1, 0)).is_ok(),
                has_company,
                "{map_type:?} {first}"
            );
        }
    }
}

#[test]
fn an_array_is_cloned_with_its_map_and_can_be_put_back() {
    let mut game = Game::new();
    let tiles = NavTiles::new(TilemapType::Square, uvec2(4, 1), CELL).filled(|_| Some(1));
    let map = game.spawn((tiles, rules()));
    game.update();
    let (twin, undo) = (
        game.edit(map).clone_and_spawn(),
        game.get::<NavTiles>(map).clone(),
    );
    game.edit(map)
        .get_mut::<NavTiles>()
        .unwrap()
        .set(tile(1, 0), 5);
    game.update();
    let costs = [map, twin].map(|it| game.cost(it, tile(0, 0), tile(3, 0)));
    assert_eq!(costs, [Ok(7.0), Ok(3.0)]);
    game.edit(map).insert(undo);
    game.update();
    assert_eq!(game.cost(map, tile(0, 0), tile(3, 0)), Ok(3.0));
}
