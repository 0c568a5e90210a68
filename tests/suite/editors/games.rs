//! Maps of real games under the defaults, against a separate reading of each file.

use bevy::prelude::*;
use bevy_ecs_ldtk::prelude::*;
use bevy_ecs_tiled::prelude::geo::{self, Contains};
use bevy_ecs_tiled::prelude::tiled::{self, ObjectShape};
use bevy_ecs_tiled::prelude::*;
use bevy_tilenav::prelude::*;
use serde_json::Value;

use super::game;
use crate::public_maps::folder;
use crate::support::game::{Game, tile};

fn covers(object: &tiled::ObjectData, point: Vec2) -> bool {
    let Vec2 { x, y } = Rot2::degrees(-object.rotation) * (point - vec2(object.x, object.y));
    match object.shape {
        ObjectShape::Rect { width, height } => {
            (0.0..width).contains(&x) && (0.0..height).contains(&y)
        }
        ObjectShape::Ellipse { width, height } => {
            (2.0 * x / width - 1.0).hypot(2.0 * y / height - 1.0) < 1.0
        }
        ObjectShape::Polygon { ref points } => {
            geo::Polygon::new(points.clone().into(), vec![]).contains(&geo::Point::new(x, y))
        }
        _ => false,
    }
}

/// `#` for a place on the collision layer or with a shape over its centre, and a space for no tile.
fn symbol(map: &tiled::Map, place: IVec2) -> char {
    let cell = uvec2(map.tile_width, map.tile_height).as_vec2();
    let (mut has_tile, mut has_wall) = (false, false);
    for layer in map.layers() {
        let is_collision = layer.name.to_lowercase().starts_with("collision");
        if let Some(laid) = (layer.as_tile_layer()).and_then(|it| it.get_tile(place.x, place.y)) {
            let shapes = laid.get_tile().unwrap().collision.clone();
            let mut shapes = shapes.iter().flat_map(|it| it.object_data());
            has_tile = true;
            has_wall |= is_collision || shapes.any(|shape| covers(shape, cell / 2.0));
        }
        if let Some(objects) = layer.as_object_layer().filter(|_| is_collision) {
            has_wall |= (objects.objects()).any(|it| covers(&it, (place.as_vec2() + 0.5) * cell));
        }
    }
    match (has_wall, has_tile) {
        (true, _) => '#',
        (false, true) => '.',
        (false, false) => ' ',
    }
}

/// Loads a map, and checks its walls, and that each lies at the foot of the art on this tilemap.
fn check(file: &str, floor: &str, anchor: TilemapAnchor) -> (Game, Entity) {
    let root = folder("editors/games").canonicalize().unwrap();
    let source = tiled::Loader::new().load_tmx_map(root.join(file)).unwrap();
    let mut game = game(&root);
    let handle = TiledMap(game.assets().load(file.to_owned()));
    let map = game.loaded((handle, anchor, NavMap::default()));
    let row =
        |y| String::from_iter((0..source.width).map(|x| symbol(&source, uvec2(x, y).as_ivec2())));
    let rows = Vec::from_iter((0..source.height).map(row)).join("/");
    // These maps hold only obstacles, and no floor.
    let empty = if !file.starts_with("world") { "#" } else { "." };
    assert_eq!(game.picture(map), rows.replace(' ', empty), "{file}");

    let (tilemap, cell) = (
        game.named(floor),
        uvec2(source.tile_width, source.tile_height),
    );
    for at in [tile(0, 0), tile(source.width - 1, 3)] {
        let drawn = game.drawn_corner(tilemap, at) + cell.as_vec2() / 2.0;
        assert_eq!(game.centre(map, at), drawn, "{file}");
    }
    (game, map)
}

#[test]
#[ignore = "needs TILENAV_MAPS"]
fn the_tiled_maps_of_real_games_have_their_authors_walls() {
    for anchor in [TilemapAnchor::None, TilemapAnchor::BottomLeft] {
        for (file, floor) in [
            (
                "tuxemon/maps/taba_town.tmx",
                "TiledTilemap(Tile Layer 1, core_outdoor)",
            ),
            (
                "flare/averguard_prison.tmx",
                "TiledTilemap(background, tiled_dungeon)",
            ),
        ] {
            let (mut game, map) = check(file, floor, anchor);
            game.cross(map);
        }
    }
    for nth in 1..=25 {
        let file = format!("world/worlds/orthogonal/world_map{nth:03}.tmx");
        check(
            &file,
            "TiledTilemap(Tile Layer 1, orthogonal_1)",
            TilemapAnchor::Center,
        );
    }
}

#[test]
#[ignore = "needs TILENAV_MAPS"]
fn each_level_of_gridvania_has_its_own_walls_among_its_neighbours() {
    let (root, file) = (
        folder("editors/games/gridvania"),
        "WorldMap_GridVania_layout.ldtk",
    );
    let json: Value = serde_json::from_slice(&std::fs::read(root.join(file)).unwrap()).unwrap();
    let mut game = game(&root.canonicalize().unwrap());
    let map = game.ldtk(file, NavMap::default(), Some(true));
    for (nth, level) in json["levels"].as_array().unwrap().iter().enumerate() {
        game.insert_resource(LevelSelection::index(nth));
        game.frames(4);
        let number = |key: &str| level[key].as_f64().unwrap() as f32;
        let (corner, width) = (
            vec2(number("worldX"), -number("worldY")),
            number("pxWid") as usize / 16,
        );
        let mut layers = level["layerInstances"].as_array().unwrap().iter();
        let values = &layers
            .find(|it| it["__identifier"] == "Collisions")
            .unwrap()["intGridCsv"];
        let values = values.as_array().unwrap();
        let centre = |nth: usize| {
            corner + vec2((nth % width) as f32 + 0.5, -((nth / width) as f32) - 0.5) * 16.0
        };
        let tiles = game.ask(|ask| {
            Vec::from_iter((0..values.len()).map(|nth| ask.tile_at(map, centre(nth)).unwrap()))
        });
        let graph = game.get::<NavGraph>(map);
        let found = tiles.iter().map(|&at| graph.cost(at).is_none());
        assert!(
            found.eq(values.iter().map(|value| value != 0)),
            "{}",
            level["identifier"]
        );
        assert_eq!(game.centre(map, tiles[0]), centre(0));
    }
}
