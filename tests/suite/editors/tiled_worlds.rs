//! Tiled's `.world` files, whose maps are chunks.

use bevy::prelude::*;
use bevy_ecs_tiled::prelude::*;
use bevy_tilenav::prelude::*;

use super::game;
use super::tmx::{floor, layer, objects_on, on_column, plain, properties, save, squares};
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
    let maps = [
        ("map", 0, 0, 3, 2),
        ("hall", 3, 0, 4, 3),
        ("map", 7, 1, 3, 2),
    ]
    .map(|(name, x, y, w, h)| {
        let [x, y, w, h] = [x, y, w, h].map(|tiles| 16 * tiles);
        format!(r#"{{"fileName": "{name}.tmx", "x": {x}, "y": {y}, "width": {w}, "height": {h}}}"#)
    });
    let text = format!(r#"{{"type": "world", "maps": [{}]}}"#, maps.join(","));
    std::fs::write(root.join("all.world"), text).unwrap();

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
