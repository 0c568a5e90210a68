//! Tiled's `.world` files, whose maps are chunks.

use bevy::prelude::*;
use bevy_ecs_tiled::prelude::*;
use bevy_tilenav::prelude::*;

use super::game;
use super::tmx::{
    SQUARES, file, floor, layer, objects_on, on_column, plain, properties, save, squares, tiles_on,
    tileset,
};
use crate::public_maps::folder;
use crate::support::chunks::at;
use crate::support::game::{Game, until};

fn load(game: &mut Game, file: &'static str, tiles: usize, rules: NavMap) -> Entity {
    let world = game.spawn((TiledWorld(game.assets().load(file)), rules));
    until(game, |game| {
        let navigator = game.get::<NavGraph>(world).navigator();
        navigator.is_ok_and(|it| it.grid().positions().count() == tiles)
    });
    world
}

/// Each map has its name, and then its column, row, width and height in tiles.
fn save_world(root: &std::path::Path, maps: &[(&str, u32, u32, u32, u32)]) {
    let maps = maps.iter().map(|&(name, x, y, w, h)| {
        let [x, y, w, h] = [x, y, w, h].map(|tiles| 16 * tiles);
        format!(r#"{{"fileName": "{name}.tmx", "x": {x}, "y": {y}, "width": {w}, "height": {h}}}"#)
    });
    let text = format!(
        r#"{{"type": "world", "maps": [{}]}}"#,
        Vec::from_iter(maps).join(",")
    );
    std::fs::write(root.join("all.world"), text).unwrap();
}

#[test]
fn maps_with_art_of_different_sizes_lie_on_one_grid_and_are_drawn_on_it() {
    for art in [(16, 32), (16, 24), (32, 48)] {
        let root = save(&squares((3, 2), &[], &[floor(3, 2)]));
        let parts = [
            tileset(art, "", &[properties("solid=true")]),
            layer("lawn", "010/000"),
        ];
        std::fs::write(root.join("tall.tmx"), file(SQUARES, (3, 2), &parts)).unwrap();
        save_world(&root, &[("tall", 0, 0, 3, 2), ("map", 3, 0, 3, 2)]);
        let mut game = game(&root);
        let world = load(&mut game, "all.world", 12, plain());
        for is_reloaded in [false, true] {
            let tilemap = game.named("TiledTilemap(lawn, art)");
            assert_eq!(game.cost(world, at(0, 1), at(5, 1)), Ok(7.0), "{art:?}");
            let drawn = game.drawn_corner(tilemap, at(1, 1)) + 8.0;
            assert_eq!(drawn, game.centre(world, at(1, 1)), "{art:?}");
            if !is_reloaded {
                game.assets().reload("tall.tmx");
                until(&mut game, |game| game.world().get_entity(tilemap).is_err());
                game.frames(3);
            }
        }
    }
}

#[test]
fn a_wall_that_its_layer_draws_over_the_next_map_blocks_there() {
    let walls = tiles_on("Collisions", r#"offsetx="16""#, "", "..0");
    let root = save(&squares((3, 1), &[], &[floor(3, 1), walls]));
    save_world(&root, &[("map", 0, 0, 3, 1), ("map", 3, 0, 3, 1)]);
    let mut game = game(&root);
    let world = load(&mut game, "all.world", 6, plain());
    let is_blocked = |&x: &i32| game.get::<NavGraph>(world).cost(at(x, 0)).is_none();
    assert_eq!(Vec::from_iter((0..6).filter(is_blocked)), [3]);
}

#[test]
fn the_maps_of_a_world_join_and_one_may_be_used_twice() {
    let walls = [floor(3, 2), layer("rocks", "1../...")];
    let root = save(&squares((3, 2), &[properties("walkable=false")], &walls));
    let crates = objects_on("crates", "", &[&on_column(1, "")]);
    std::fs::write(
        root.join("hall.tmx"),
        squares((4, 3), &[], &[floor(4, 3), crates]),
    )
    .unwrap();
    save_world(
        &root,
        &[
            ("map", 0, 0, 3, 2),
            ("hall", 3, 0, 4, 3),
            ("map", 7, 1, 3, 2),
        ],
    );

    let mut game = game(&root);
    let world = load(&mut game, "all.world", 24, plain().block("crates"));
    let graph = game.get::<NavGraph>(world);
    let grid = graph.navigator().unwrap().grid();
    let symbol = |x, y| match graph.cost(at(x, y)) {
        _ if !grid.contains(at(x, y).into()) => ' ',
        Some(_) => '.',
        None => '#',
    };
    let rows = [2, 1, 0].map(|y| String::from_iter((0..10).map(|x| symbol(x, y))));
    assert_eq!(rows, ["#...#..   ", ".......#..", "   ......."]);
    assert_eq!(game.problems(world), [""; 0]);
    assert_eq!(game.cost(world, at(1, 2), at(9, 1)), Ok(11.0));
    game.cross(world);
}

#[test]
#[ignore = "needs TILENAV_MAPS"]
fn a_public_world_is_one_map() {
    let mut game = game(&folder("editors/games/world"));
    let world = load(
        &mut game,
        "worlds/orthogonal.world",
        80 * 80,
        plain().only_rules(),
    );
    assert_eq!(game.cost(world, at(0, 0), at(79, 79)), Ok(158.0));
}
