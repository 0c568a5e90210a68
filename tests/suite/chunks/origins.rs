//! How a world keeps its grid while its chunks are shifted and replaced.

use bevy::ecs::entity_disabling::Disabled;
use bevy::prelude::*;
use bevy_ecs_tilemap::prelude::*;
use bevy_tilenav::prelude::*;

use super::translate;
use crate::support::chunks::{CELL, Source, at, drawn_at};
use crate::support::game::{Game, rules};

#[test]
fn a_new_level_may_have_another_grid() {
    let mut game = Game::new();
    let map = game.spawn((Transform::default(), rules()));
    let old = [0, 1].map(|x| game.open_chunk(map, x, 0));
    game.frames(2);
    old.into_iter().for_each(|it| game.despawn(it));
    game.frames(5);
    let tiles = NavTiles::new(TilemapType::Square, uvec2(8, 8), CELL * 2.0).filled(|_| Some(1));
    game.spawn((tiles, Transform::default(), ChildOf(map)));
    game.frames(2);
    assert_eq!(game.problems(map), Vec::<String>::new());
}

#[test]
fn the_first_chunk_may_grow_in() {
    let mut game = Game::new();
    let map = game.chunked_world();
    let chunk = game.open_chunk(map, 0, 0);
    for scale in [0.5, 1.0] {
        game.edit(chunk).get_mut::<Transform>().unwrap().scale = Vec3::splat(scale);
        game.frames(2);
    }
    game.open_chunk(map, 1, 0);
    game.frames(2);
    assert_eq!(game.problems(map), Vec::<String>::new());
}

#[test]
fn a_stray_first_chunk_takes_its_grid_with_it() {
    let mut game = Game::new();
    let map = game.chunked_world();
    let stray = game.open_chunk(map, 0, 0);
    translate(&mut game, stray, vec2(5.0, 0.0));
    game.frames(2);
    (1..4).for_each(|x| _ = game.open_chunk(map, x, 0));
    game.frames(2);
    game.despawn(stray);
    game.frames(2);
    assert_eq!(game.problems(map), Vec::<String>::new());
}

fn shift_with(also: impl Fn(&mut Game, Entity), by: f32) {
    let mut game = Game::new();
    let map = game.chunked_world();
    let chunks = Vec::from_iter((0..5).map(|x| game.open_chunk(map, x, 0)));
    game.frames(2);
    chunks
        .iter()
        .for_each(|&it| translate(&mut game, it, vec2(by, 0.0)));
    also(&mut game, chunks[0]);
    game.frames(2);
    assert_eq!(game.problems(map), Vec::<String>::new());
    assert_eq!(game.centre(map, at(16, 0)), vec2(256.0 + by, 0.0));
}

#[test]
fn a_chunk_may_be_recycled_in_the_frame_of_a_shift() {
    shift_with(
        |game, it| translate(game, it, vec2(5.0 * 128.0, 0.0)),
        -256.0,
    );
}

#[test]
fn a_shift_may_be_by_any_amount_and_change_a_chunks_z() {
    shift_with(
        |game, it| game.edit(it).get_mut::<Transform>().unwrap().translation.z = 1.0,
        -250.0,
    );
}

#[test]
fn a_world_that_was_disabled_remembers_its_shifts() {
    let mut game = Game::new();
    let map = game.chunked_world();
    let chunks = [0, 1].map(|x| game.open_chunk(map, x, 0));
    game.frames(2);
    chunks
        .iter()
        .for_each(|&it| translate(&mut game, it, vec2(-1280.0, 0.0)));
    game.frames(2);
    assert_eq!(game.cost(map, at(0, 0), at(15, 0)), Ok(15.0));
    game.edit(map).insert(Disabled);
    game.frames(2);
    game.edit(map).remove::<Disabled>();
    game.frames(2);
    assert_eq!(game.cost(map, at(0, 0), at(15, 0)), Ok(15.0));
}

#[test]
fn a_shift_keeps_the_parity_of_hex_rows() {
    let mut game = Game::new();
    let map = game.chunked_world();
    let [odd, even] = [HexCoordSystem::RowOdd, HexCoordSystem::RowEven].map(TilemapType::Hexagon);
    let load = |game: &mut Game, nth: u32| {
        let kind = if nth.is_multiple_of(2) { odd } else { even };
        let place = (kind, uvec2(5, 5), drawn_at(odd, uvec2(0, 5 * nth)));
        game.chunk_from((Source::Array, map), place, |_| 1.into())
    };
    let first = load(&mut game, 0);
    game.frames(2);
    let rest = [1, 2].map(|nth| (load(&mut game, nth), game.frames(2)).0);
    game.frames(2);
    game.despawn(first);
    game.frames(2);
    assert_eq!(game.problems(map), Vec::<String>::new());
    let before = [6, 7].map(|y| game.centre(map, at(2, y)) + vec2(160.0, 0.0));
    rest.iter()
        .for_each(|&it| translate(&mut game, it, vec2(160.0, 0.0)));
    game.frames(2);
    assert_eq!(
        [6, 7].map(|y| game.centre(map, at(2, y)).round()),
        before.map(Vec2::round)
    );
}

#[test]
fn moving_most_of_a_pool_is_no_shift() {
    let mut game = Game::new();
    let map = game.chunked_world();
    let chunks = [0, 1, 2].map(|x| game.open_chunk(map, x, 0));
    game.frames(2);
    (chunks[..2].iter()).for_each(|&it| translate(&mut game, it, vec2(3.0 * 128.0, 0.0)));
    game.frames(2);
    assert_eq!(game.cost(map, at(16, 0), at(39, 0)), Ok(23.0));
}
