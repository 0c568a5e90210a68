//! Map files as assets.

use std::path::Path;

use bevy::prelude::*;
use bevy_ecs_tilemap::prelude::*;
use bevy_tilenav::grid::Layout;
use bevy_tilenav::prelude::*;

use crate::support::game::{Game, Heard, tile, until};

#[test]
fn a_file_loads_as_a_tilemap_and_saving_it_edits_the_map() {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("assets");
    std::fs::create_dir_all(&folder).unwrap();
    let save = |text: &str| std::fs::write(folder.join("level.txt"), text).unwrap();
    save("S.#.G\n..#..\n..#..");

    // The asset plugin comes after ours, which must not matter.
    let mut game = Game::new();
    game.add_plugins(AssetPlugin {
        file_path: folder.to_str().unwrap().to_owned(),
        watch_for_changes_override: Some(true),
        ..default()
    });
    game.finish();
    let assets = game.world().resource::<AssetServer>().clone();
    let file = assets.load::<MazeFile>("level.txt");
    let map = game.spawn(MazeSource::new(file.clone()).layout(Layout::OddR));
    let agent = game.spawn((
        NavAgent(map),
        FollowPath::tiles_per_second(4.0),
        Destination::tile(4, 2),
    ));
    until(&mut game, |game| !game.heard(agent).is_empty());
    assert_eq!(
        game.heard(agent),
        [Heard::Failed(NoPath::Unreachable.into())]
    );
    assert_eq!(
        *game.get::<TilemapType>(map),
        TilemapType::Hexagon(HexCoordSystem::RowOdd)
    );

    save("S.?.G");
    until(&mut game, |_| assets.load_state(&file).is_failed());
    assert_eq!(game.get::<NavGraph>(map).cost(tile(4, 2)), Some(1.0));

    save("S.#.G\n..3..\n..#..");
    until(&mut game, |game| game.status(agent) == NavStatus::Arrived);
    assert!(game.entered(agent).contains(&tile(2, 1)));
}

#[test]
fn a_new_maze_replaces_the_tiles_and_leaves_other_children_alone() {
    let maze = |rows| MazeTilemap::new(bevy_tilenav::format::read_map(rows, None).unwrap());
    let mut game = Game::new();
    let map = game.spawn(maze("...."));
    let units = [1, 3].map(|x| game.spawn((tile(x, 0), ChildOf(map))));
    game.tile_mut(map, tile(2, 0)).insert(NavBlocked);
    game.update();
    game.edit(map).insert(maze("..."));
    game.update();
    assert_eq!(game.cost(map, tile(0, 0), tile(2, 0)), Ok(2.0));
    assert_eq!(units.map(|unit| game.get::<TilePos>(unit).x), [1, 3]);
}
