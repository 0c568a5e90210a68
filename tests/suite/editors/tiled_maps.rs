//! Maps from Tiled.

use bevy::prelude::*;
use bevy_ecs_tiled::prelude::*;
use bevy_tilenav::prelude::*;

use super::{game, workshop};
use crate::support::game::{Game, Heard, tile, until};

const ISLAND: &str = include_str!("../../../assets/maps/island.tmx");

#[test]
fn tiled_properties_and_layer_names_give_walls_and_costs() {
    let mut game = game(&workshop("island", "maps/island.tmx", ISLAND));
    let swimmer = Profile::default().cost(("terrain", 9), 2.0);
    let map = game.tiled(
        "maps/island.tmx",
        NavMap::default().block("rocks").profile("swimmer", swimmer),
    );
    // The editor's columns and rows: plain, scrub, bog, sea and a rock.
    let tiles = [(3, 1), (6, 1), (9, 3), (0, 0), (3, 3)].map(|(x, y)| tile(x, 11 - y));
    let graph = game.get::<NavGraph>(map);
    assert_eq!(
        tiles.map(|at| graph.cost(at)),
        [Some(1.0), Some(3.0), Some(5.0), None, None]
    );
    assert_eq!(
        graph
            .navigator_for("swimmer")
            .unwrap()
            .grid()
            .cost(tiles[3].into())
            .get(),
        Some(2.0)
    );
    game.cross(map);
}

#[test]
fn a_designers_slip_gives_one_message_that_names_it() {
    let wrong_type = ISLAND.replace(r#"type="bool" value="false""#, r#"value="no""#);
    let too_dear = ISLAND.replace(r#"type="int" value="3""#, r#"type="int" value="0""#);
    for (text, rules, error, cause) in [
        (
            ISLAND,
            NavMap::default().block("Rocks"),
            NavError::NoSuchLayer,
            r#""Rocks"; the names are {"ground", "rocks", "terrain"}"#,
        ),
        (
            &wrong_type,
            NavMap::default(),
            NavError::BadProperty,
            r#""walkable" of tile 9 of tileset "terrain" must be a bool"#,
        ),
        (
            &too_dear,
            NavMap::default(),
            NavError::BadProperty,
            r#""cost" of tile 3 of tileset "terrain" is out of range"#,
        ),
    ] {
        let mut game = game(&workshop("slips", "maps/island.tmx", text));
        let map = game.tiled("maps/island.tmx", rules);
        let problems = Vec::from_iter(game.get::<NavGraph>(map).problems());
        assert_eq!((game.verdict(map), problems.len()), (Err(error), 1));
        assert!(problems[0].contains(cause), "{problems:?}");
    }
}

/// An infinite map of plain ground, with a chunk at each of these corners.
fn infinite(chunks: &[(i32, i32)]) -> String {
    let tileset = terrain();
    let chunk = |(x, y): &(i32, i32)| {
        format!(
            r#"<chunk x="{x}" y="{y}" width="16" height="16">{}</chunk>"#,
            ["2"; 256].join(",")
        )
    };
    format!(
        r#"<map version="1.10" orientation="orthogonal" width="9" height="9" tilewidth="48" tileheight="56" infinite="1">{tileset}
        <layer id="1" name="ground" width="9" height="9"><data encoding="csv">{}</data></layer></map>"#,
        String::from_iter(chunks.iter().map(chunk))
    )
}

#[test]
fn agents_keep_their_editor_tiles_when_an_infinite_map_grows() {
    let mut game = game(&workshop("growing", "maps/wide.tmx", &infinite(&[(0, 0)])));
    let map = game.tiled("maps/wide.tmx", NavMap::default());
    let field = game.spawn(NavField::new(map, tile(14, 3)));
    let agents = [Destination::tile(14, 3), Destination::field(field)]
        .map(|to| game.agent(map, tile(1, 3), to));
    let mut fog = NavFog::default();
    fog.reveal("party", [tile(14, 3)]);
    game.edit(map).insert(fog);
    game.frames(12);
    game.world_mut().resource_mut::<Time<Virtual>>().pause();
    workshop(
        "growing",
        "maps/wide.tmx",
        &infinite(&[(0, 0), (-16, 0), (0, 16)]),
    );
    game.assets().reload("maps/wide.tmx");
    until(&mut game, |game| game.verdict(map) == Ok((32, 32)));
    assert_eq!(
        agents.map(|agent| game.standing_on(agent)),
        [Some(tile(19, 19)); 2]
    );
    assert!(game.get::<NavFog>(map).explored("party").eq([tile(30, 19)]));
    game.world_mut().resource_mut::<Time<Virtual>>().unpause();
    game.frames(70);
    assert_eq!(
        agents.map(|agent| game.count(agent, Heard::Arrived(tile(30, 19)))),
        [1; 2]
    );
}

#[test]
fn agents_stay_put_when_tiles_are_renumbered_and_do_not_move() {
    let mut game = game(&workshop("anchored", "maps/wide.tmx", &infinite(&[(0, 0)])));
    let file = TiledMap(game.assets().load("maps/wide.tmx"));
    let map = game.loaded((file, TilemapAnchor::TopLeft, NavMap::default()));
    let agents = [3, 4].map(|y| game.agent(map, tile(1, y), tile(14, y)));
    game.edit(agents[1]).insert(NavBody::Yielding);
    game.frames(12);
    game.world_mut().resource_mut::<Time<Virtual>>().pause();
    workshop("anchored", "maps/wide.tmx", &infinite(&[(0, 0), (0, 16)]));
    game.assets().reload("maps/wide.tmx");
    until(&mut game, |game| game.verdict(map) == Ok((16, 32)));
    game.world_mut().resource_mut::<Time<Virtual>>().unpause();
    game.frames(3);
    assert_eq!(
        agents.map(|agent| game.standing_on(agent).unwrap().y),
        [19, 20]
    );
}

#[test]
fn what_a_game_makes_from_the_reloaded_file_is_not_moved() {
    let mut game = game(&workshop("remade", "maps/wide.tmx", &infinite(&[(0, 0)])));
    game.add_observer(|on: On<TiledEvent<MapCreated>>, mut commands: Commands| {
        let place = Transform::from_xyz(2.5 * 48.0, 28.0, 0.0);
        commands.spawn((NavObstacle::new(on.origin), place));
    });
    let file = TiledMap(game.assets().load("maps/wide.tmx"));
    let map = game.loaded((file, TilemapAnchor::BottomLeft, NavMap::default()));
    workshop("remade", "maps/wide.tmx", &infinite(&[(0, 0), (-16, 0)]));
    game.assets().reload("maps/wide.tmx");
    until(&mut game, |game| game.verdict(map) == Ok((32, 16)));
    let graph = game.get::<NavGraph>(map);
    let blocked = (0..32).filter(|&x| graph.cost(tile(x, 0)).is_none());
    // The new obstacle, and the old one on its tile of the editor.
    assert_eq!(Vec::from_iter(blocked), [2, 18]);
}

/// A map of one row of four tiles.
fn strip(test: &str, tilesets: &str, layers: &str) -> Game {
    let text = format!(
        r#"<map version="1.10" orientation="orthogonal" width="4" height="1" tilewidth="48" tileheight="56" infinite="0">{tilesets}{layers}</map>"#
    );
    game(&workshop(test, "maps/strip.tmx", &text))
}

fn layer(id: u32, attributes: &str, properties: &str, tiles: &str) -> String {
    format!(
        r#"<layer id="{id}" name="{id}" width="4" height="1" {attributes}><properties>{properties}</properties><data encoding="csv">{tiles}</data></layer>"#
    )
}

fn terrain() -> &'static str {
    &ISLAND[ISLAND.find(" <tileset").unwrap()..ISLAND.find(" <layer").unwrap()]
}

fn costs(game: &Game, map: Entity) -> [Option<f32>; 4] {
    [0, 1, 2, 3].map(|x| game.get::<NavGraph>(map).cost(tile(x, 0)))
}

#[test]
fn walkable_and_cost_are_inherited_each_on_its_own() {
    let terrain = terrain().replace(
        r#"name="cost" type="float" value="5""#,
        r#"name="walkable" type="bool" value="true""#,
    );
    let closed = r#"<property name="walkable" type="bool" value="false"/>"#;
    let dear = r#"<property name="cost" type="int" value="7"/>"#;
    // Tile 4 costs 3, and tile 6 is walkable.
    let layers = layer(1, "", closed, "4,6,0,0") + &layer(2, "", dear, "0,0,6,4");
    let mut game = strip("inherited", &terrain, &layers);
    let map = game.tiled("maps/strip.tmx", NavMap::default());
    assert_eq!(costs(&game, map), [None, Some(1.0), Some(7.0), Some(3.0)]);
}

#[test]
fn a_tile_retextured_as_the_map_loads_changes_no_other() {
    let mut game = strip("retextured", terrain(), &layer(1, "", "", "2,10,2,10"));
    game.add_observer(
        |_: On<TiledEvent<MapCreated>>, mut tiles: Query<(&TilePos, &mut TileTextureIndex)>| {
            tiles.iter_mut().find(|tile| tile.0.x == 3).unwrap().1.0 = 1;
        },
    );
    let map = game.tiled("maps/strip.tmx", NavMap::default());
    assert_eq!(costs(&game, map), [Some(1.0), None, Some(1.0), Some(1.0)]);
}

#[test]
fn tiles_of_an_image_collection_keep_their_properties() {
    let entry = |cost: u32| {
        format!(
            r#"<tile id="{}"><properties><property name="cost" type="int" value="{cost}"/></properties><image source="../tiles/pointy.png" width="480" height="56"/></tile>"#,
            10 * cost
        )
    };
    let tileset = format!(
        r#"<tileset firstgid="1" name="loose" tilewidth="480" tileheight="56" tilecount="8" columns="0">{}</tileset>"#,
        String::from_iter((1..9).map(entry))
    );
    let mut game = strip("collection", &tileset, &layer(1, "", "", "81,21,51,31"));
    let map = game.tiled("maps/strip.tmx", NavMap::default());
    assert_eq!(costs(&game, map), [8.0, 2.0, 5.0, 3.0].map(Some));
}

#[test]
fn decoration_that_is_drawn_aside_does_not_move_the_map() {
    let tileset = |first: u32, offset: i32| {
        let head = format!(r#"firstgid="{first}" name="at {offset}""#);
        let shift = format!(r#"<tileoffset x="0" y="{offset}"/><image"#);
        (terrain().replace(r#"firstgid="1" name="terrain""#, &head)).replace("<image", &shift)
    };
    let sky = layer(1, r#"parallaxx="0.5" offsetx="100""#, "", "2,2,2,2");
    for (tilesets, layers) in [
        (
            tileset(1, 0) + &tileset(11, 16),
            layer(1, "", "", "2,2,2,12"),
        ),
        (
            tileset(1, 16) + &tileset(11, 0),
            layer(1, "", "", "12,12,12,2"),
        ),
        (tileset(1, 0), sky + &layer(2, "", "", "2,2,2,2")),
    ] {
        let mut game = strip("aside", &tilesets, &layers);
        let file = TiledMap(game.assets().load("maps/strip.tmx"));
        let map = game.loaded((file, TilemapAnchor::BottomLeft, NavMap::default()));
        assert_eq!(game.centre(map, tile(0, 0)), vec2(24.0, 28.0));
    }
}
