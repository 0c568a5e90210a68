//! Projects from LDtk.

use bevy::prelude::*;
use bevy_ecs_ldtk::prelude::*;
use bevy_tilenav::prelude::*;
use serde_json::{Value, json};

use super::{game, workshop};
use crate::support::game::{Heard, tile, until};

const KEEP: &str = include_str!("../../../assets/maps/keep.ldtk");

#[test]
fn ldtk_levels_join_and_one_that_unloads_is_a_failure_until_it_is_back() {
    let mut game = game(&workshop("keep", "keep.ldtk", KEEP));
    let map = game.ldtk(
        "keep.ldtk",
        NavMap::default().block(1).cost(("Terrain", 2), 4.0),
        Some(true),
    );
    let (yard, hall) = (tile(10, 1), tile(13, 1));
    assert_eq!(
        (game.verdict(map), game.cost(map, yard, hall)),
        (Ok((24, 12)), Ok(3.0))
    );
    assert_eq!(
        [tile(0, 0), tile(2, 1), tile(5, 11)].map(|at| game.get::<NavGraph>(map).cost(at)),
        [None, Some(4.0), None]
    );
    assert_eq!(game.centre(map, hall), vec2(13.5 * 32.0, -10.5 * 32.0));

    let agent = game.agent(map, tile(1, 8), hall);
    for load_level_neighbors in [false, true] {
        game.world_mut()
            .resource_mut::<LdtkSettings>()
            .level_spawn_behavior = LevelSpawnBehavior::UseWorldTranslation {
            load_level_neighbors,
        };
        game.frames(6);
        assert_eq!(
            game.status(agent) == NavStatus::Failed(NoPath::GoalBlocked.into()),
            !load_level_neighbors
        );
    }
    // The yard is moved a tile to the left, which renumbers the hall's tiles.
    workshop(
        "keep",
        "keep.ldtk",
        &KEEP.replace("\"worldX\": 0,", "\"worldX\": -32,"),
    );
    game.assets().reload("keep.ldtk");
    until(&mut game, |game| game.verdict(map) == Ok((25, 12)));
    game.frames(3);
    assert!(game.get::<Destination>(agent).tiles().eq([tile(14, 1)]));
}

#[test]
fn an_ldtk_level_off_the_grid_is_named() {
    let mut game = game(&workshop(
        "askew",
        "keep.ldtk",
        &KEEP.replace("\"worldX\": 384,", "\"worldX\": 390,"),
    ));
    let map = game.ldtk("keep.ldtk", NavMap::default(), Some(true));
    let [problem] = &game.problems(map)[..] else {
        panic!("{:?}", game.problems(map));
    };
    assert!(problem.ends_with(r#"level "Hall" does not lie on the 32-pixel grid of its layers"#));
    assert_eq!(game.get::<NavGraph>(map).cost(tile(2, 1)), Some(1.0));
}

#[test]
fn levels_in_files_of_their_own_keep_their_walls_under_a_games_own_bundle() {
    #[derive(Bundle, Default)]
    struct Wall(Name);

    impl bevy_ecs_ldtk::app::LdtkIntCell for Wall {
        fn bundle_int_cell(_: IntGridCell, _: &LayerInstance) -> Self {
            Self::default()
        }
    }

    let mut project: Value = serde_json::from_str(KEEP).unwrap();
    project["externalLevels"] = true.into();
    for level in project["levels"].as_array_mut().unwrap() {
        let file = format!("keep/{}.ldtkl", level["uid"]);
        workshop("apart", &file, &level.to_string());
        (level["externalRelPath"], level["layerInstances"]) = (file.into(), Value::Null);
    }
    let mut game = game(&workshop("apart", "keep.ldtk", &project.to_string()));
    game.register_ldtk_int_cell::<Wall>(1);
    let map = game.ldtk("keep.ldtk", NavMap::default().block(1), None);
    assert_eq!(
        [tile(0, 0), tile(1, 1)].map(|at| game.get::<NavGraph>(map).cost(at)),
        [None, Some(1.0)]
    );
}

#[test]
fn despawning_a_wall_opens_it_however_many_tiles_are_drawn_on_it() {
    let mut project: Value = serde_json::from_str(KEEP).unwrap();
    project["defs"]["tilesets"] = json!([{
        "__cWid": 15, "__cHei": 1, "identifier": "Art", "uid": 9, "relPath": "tiles/pointy.png",
        "pxWid": 480, "pxHei": 56, "tileGridSize": 32, "spacing": 0, "padding": 0,
        "tags": [], "enumTags": [], "customData": [], "savedSelections": [],
    }]);
    let drawn = json!({ "px": [0, 0], "src": [0, 0], "f": 0, "t": 0, "d": [], "a": 1 });
    let layer = &mut project["levels"][0]["layerInstances"][0];
    (layer["__tilesetDefUid"], layer["autoLayerTiles"]) = (9.into(), json!([drawn, drawn]));
    let mut game = game(&workshop("stacked", "keep.ldtk", &project.to_string()));
    let map = game.ldtk("keep.ldtk", NavMap::default().block(1), None);
    let corner = tile(0, 9);
    assert_eq!(game.get::<NavGraph>(map).cost(corner), None);

    let mut cells = (game.world_mut()).query_filtered::<(Entity, &GridCoords), With<IntGridCell>>();
    let wall = (cells.iter(game.world())).find(|cell| *cell.1 == corner.into());
    let wall = wall.unwrap().0;
    game.edit(wall).despawn();
    game.update();
    assert_eq!(game.get::<NavGraph>(map).cost(corner), Some(1.0));
}

#[test]
fn a_level_counts_from_its_own_corner_while_it_has_a_map_of_its_own() {
    let mut game = game(&workshop("own", "keep.ldtk", KEEP));
    let map = game.ldtk("keep.ldtk", NavMap::default().block(1), Some(true));
    let mut levels = game.world_mut().query::<(Entity, &LevelIid, &Transform)>();
    let hall = (levels.iter(game.world())).find(|level| level.2.translation.x > 0.0);
    let hall = hall.unwrap().0;
    game.edit(hall).insert(NavMap::default());
    game.update();
    assert_eq!(game.verdict(hall), Ok((12, 12)));
    game.edit(hall).remove::<NavMap>();
    game.update();
    assert_eq!(game.cost(map, tile(10, 1), tile(13, 1)), Ok(3.0));
}

#[test]
fn saving_a_project_with_a_new_level_fails_nobody() {
    let mut game = game(&workshop("extended", "keep.ldtk", KEEP));
    let map = game.ldtk("keep.ldtk", NavMap::default().block(1), Some(true));
    let agent = game.agent(map, tile(1, 8), tile(13, 1));
    game.frames(3);
    game.set_speed(agent, 0.01);

    let mut project: Value = serde_json::from_str(KEEP).unwrap();
    let mut annex = project["levels"][1].clone();
    (annex["iid"], annex["uid"], annex["worldX"]) = ("annex".into(), 99.into(), 768.into());
    project["levels"].as_array_mut().unwrap().push(annex);
    let neighbours = project["levels"][0]["__neighbours"].as_array_mut().unwrap();
    neighbours.push(json!({ "levelIid": "annex", "dir": "e" }));
    workshop("extended", "keep.ldtk", &project.to_string());
    game.assets().reload("keep.ldtk");
    until(&mut game, |game| game.verdict(map) == Ok((36, 12)));
    game.frames(5);
    assert_eq!(game.count(agent, Heard::Failed(NavError::LayersDiffer)), 0);
    assert_eq!(game.status(agent), NavStatus::Moving);
}
