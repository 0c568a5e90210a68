//! Chunked worlds: where their tiles lie, and what is said of chunks that do not fit.

mod exactness;
mod origins;
mod sources;
mod storm;
mod streaming;

use bevy::prelude::*;
use bevy_ecs_tilemap::prelude::*;
use bevy_tilenav::prelude::*;

use crate::support::chunks::{CELL, Source, at};
use crate::support::game::{Game, WALL, rules, tile};

fn translate(game: &mut Game, entity: Entity, by: Vec2) {
    game.edit(entity)
        .get_mut::<Transform>()
        .unwrap()
        .translation += by.extend(0.0);
}

#[test]
fn two_tilemaps_side_by_side_are_one_world_with_nothing_said() {
    let mut game = Game::new();
    let map = game.spawn(rules());
    game.chunk((Source::Tilemap, map), (8, ivec2(0, 0)), |_| 1);
    game.update();
    assert_eq!(game.cost(map, at(0, 0), at(7, 0)), Ok(7.0));
    game.chunk((Source::Tilemap, map), (8, ivec2(-1, 0)), |_| 2);
    game.update();
    assert_eq!(game.cost(map, at(7, 0), at(-8, 0)), Ok(7.0 + 16.0));
    assert_eq!(
        game.cost(map, at(7, 0), at(-9, 0)),
        Err(NoPath::GoalOffMap.into())
    );
    assert_eq!(game.centre(map, at(-8, 3)), vec2(-128.0, 48.0));
    assert_eq!(
        game.ask(|it| it.tile_at(map, vec2(-1600.0, 0.0))),
        Some(at(-100, 0))
    );
    assert!(game.problems(map).is_empty());
}

#[test]
fn coordinates_do_not_depend_on_which_chunk_comes_first() {
    for first in [ivec2(0, 0), ivec2(3, -2), ivec2(-40, 7)] {
        let mut game = Game::new();
        let map = game.chunked_world();
        game.chunk((Source::Tilemap, map), (8, first), |_| 1);
        game.update();
        let corner = TilePos::from_signed(first * 8);
        assert_eq!(game.centre(map, corner), (first * 8).as_vec2() * CELL);
        assert_eq!(game.get::<NavGraph>(map).cost(corner), Some(1.0));
    }
}

#[test]
fn each_chunk_has_its_own_layers() {
    let mut game = Game::new();
    let map = game.spawn(rules().block("trees").ignore("clouds"));
    for x in 0..3 {
        game.open_chunk(map, x, 0);
    }
    let layer = |game: &mut Game, name: &'static str, translation: Vec3| {
        let layer = game.layer(TilemapType::Square, &["   .    "; 8].join("/"));
        let transform = Transform::from_translation(translation);
        game.edit(layer)
            .insert((Name::new(name), transform, ChildOf(map)));
        layer
    };
    layer(&mut game, "clouds", vec3(37.0, 5.0, 2.0));
    game.update();
    assert_eq!(game.cost(map, at(0, 0), at(23, 0)), Ok(23.0));
    assert!(game.problems(map)[0].contains("no layer is named \"trees\""));

    // Art that is drawn a few pixels up still belongs to its chunk.
    let trees = layer(&mut game, "trees", vec3(128.0, 6.0, 1.0));
    game.update();
    assert_eq!(game.problems(map), [""; 0]);
    assert_eq!(game.cost(map, at(0, 0), at(10, 0)), Ok(10.0));
    assert_eq!(
        game.cost(map, at(0, 0), at(12, 0)),
        Err(NoPath::Unreachable.into())
    );
    game.despawn(trees);
    game.update();
    assert_eq!(game.cost(map, at(0, 0), at(23, 0)), Ok(23.0));
}

#[test]
fn tilemaps_of_one_size_that_overlap_stay_layers() {
    let mut game = Game::new();
    let map = game.spawn(rules());
    game.open_chunk(map, 0, 0);
    let walls = game.chunk((Source::Tilemap, map), (8, IVec2::ZERO), |it| {
        u32::from(it.x != 2)
    });
    translate(&mut game, walls, vec2(48.0, 0.0));
    game.edit(walls)
        .get_mut::<Transform>()
        .unwrap()
        .translation
        .z = 1.0;
    game.update();
    let graph = game.get::<NavGraph>(map);
    assert_eq!(graph.navigator().unwrap().grid().width(), 8);
    assert_eq!(
        (graph.cost(tile(2, 0)), graph.cost(tile(5, 0))),
        (None, Some(1.0))
    );
}

#[test]
fn a_chunk_that_is_off_the_grid_is_left_out_with_a_reason() {
    let mut game = Game::new();
    let map = game.spawn(rules());
    let [odd, _, _, other] = [0, 1, 2, 3].map(|x| game.open_chunk(map, x, 0));
    translate(&mut game, odd, vec2(0.0, 5.0));
    game.update();
    let problems = game.problems(map);
    assert!(
        problems.len() == 1 && problems[0].contains(&odd.to_string()),
        "{problems:?}"
    );
    assert!(problems[0].contains("5.00) off the grid"), "{problems:?}");
    assert_eq!(game.cost(map, at(8, 0), at(31, 0)), Ok(23.0));
    assert_eq!(
        game.cost(map, at(8, 0), at(0, 0)),
        Err(NoPath::GoalOffMap.into())
    );

    translate(&mut game, odd, vec2(0.0, -5.0));
    game.edit(other)
        .insert(NavTiles::new(TilemapType::Square, uvec2(8, 8), 2.0 * CELL));
    game.update();
    assert!(game.problems(map)[0].contains("grid size"));
    assert_eq!(game.cost(map, at(8, 0), at(0, 0)), Ok(8.0));
}

#[test]
fn a_chunk_that_is_moved_takes_its_tiles_along() {
    let mut game = Game::new();
    let map = game.spawn(rules());
    game.open_chunk(map, 0, 0);
    let pooled = game.chunk((Source::Tilemap, map), (8, ivec2(1, 0)), |_| 3);
    game.update();
    translate(&mut game, pooled, vec2(-256.0, 0.0));
    game.update();
    assert_eq!(game.cost(map, at(0, 0), at(-2, 0)), Ok(6.0));
    assert_eq!(
        game.cost(map, at(0, 0), at(8, 0)),
        Err(NoPath::GoalOffMap.into())
    );
}

#[test]
fn a_world_has_no_edges_to_wrap() {
    let mut game = Game::new();
    let map = game.spawn(rules().wrap(Wrap::X).chunked());
    game.open_chunk(map, 0, 0);
    game.update();
    assert_eq!(
        game.cost(map, at(0, 0), at(1, 0)),
        Err(NavError::CannotWrap)
    );
}

#[test]
fn obstacles_and_links_wait_for_their_chunks() {
    let mut game = Game::new();
    let map = game.chunked_world();
    game.open_chunk(map, 0, 0);
    game.spawn(NavLink::new(map, at(0, 0), at(-800_000, 3)).cost(2.0));
    let on_seam = Transform::from_xyz(-8.0, 0.0, 0.0);
    game.spawn((
        NavObstacle::new(map).size(2, 1),
        on_seam.with_translation(vec3(-8.0, 16.0, 0.0)),
    ));
    game.update();
    assert!(game.problems(map).is_empty());
    for _ in 0..2 {
        let chunks = [-1, -100_000].map(|x| game.open_chunk(map, x, 0));
        game.update();
        let graph = game.get::<NavGraph>(map);
        assert_eq!(
            [-2, -1, 0].map(|x| graph.cost(at(x, 1))),
            [Some(1.0), None, None]
        );
        assert_eq!(game.cost(map, at(1, 0), at(-799_999, 3)), Ok(4.0));
        chunks.into_iter().for_each(|chunk| game.despawn(chunk));
        game.update();
        assert_eq!(
            Vec::from_iter(game.get::<NavGraph>(map).neighbours(at(0, 0))),
            [at(1, 0)]
        );
    }
}

#[test]
fn a_changed_rule_reaches_every_chunk_and_nobody_stops() {
    let mut game = Game::at_60();
    let map = game.spawn(rules());
    (-2..2).for_each(|x| {
        _ = game.chunk((Source::Array, map), (8, ivec2(x, 0)), |it| {
            1 + 10 * u32::from(it.y == 7)
        })
    });
    game.update();
    let agent = game.agent(map, at(-16, 0), ivec2(15, 0));
    game.frames(20);
    let track = game.track_to_end(agent, |game, frame| {
        if frame == 100 {
            game.edit(map).insert(rules().block(11).block(WALL));
        }
    });
    assert_eq!(track.frames_standing(), 0);
    assert_eq!(
        [-16, 15].map(|x| game.get::<NavGraph>(map).cost(at(x, 7))),
        [None; 2]
    );
}
