//! Writing small Tiled maps.

use bevy::prelude::*;
use bevy_ecs_tiled::prelude::*;
use bevy_tilenav::prelude::*;

use super::{game, workshop};
use crate::support::game::Game;

pub const SQUARES: &str = r#"orientation="orthogonal" tilewidth="16" tileheight="16""#;
pub const DIAMONDS: &str = r#"orientation="isometric" tilewidth="32" tileheight="16""#;

/// A collision shape that fills a tile.
pub const FULL: &str = r#"x="0" y="0" width="16" height="16""#;

pub fn plain() -> NavMap {
    NavMap::default()
}

/// A square object on one tile of the top row.
pub fn on_column(column: u32, more: &str) -> String {
    format!(r#"x="{}" y="0" width="16" height="16" {more}"#, 16 * column)
}

/// From `name=value` pairs with spaces between. The value gives the type.
pub fn properties(pairs: &str) -> String {
    let each = pairs.split_whitespace().map(|pair| {
        let (name, value) = pair.split_once('=').unwrap();
        let kind = match value {
            "true" | "false" => "bool",
            _ if value.parse::<i32>().is_ok() => "int",
            _ => "string",
        };
        format!(r#"<property name="{name}" type="{kind}" value="{value}"/>"#)
    });
    format!("<properties>{}</properties>", String::from_iter(each))
}

/// Each entry is what one tile holds, from ID 1 on. Tile 0 is plain.
pub fn tileset(art: (u32, u32), inner: &str, tiles: &[String]) -> String {
    let tiles = (1..)
        .zip(tiles)
        .map(|(id, tile)| match tile.strip_prefix("class ") {
            Some(class) => format!(r#"<tile id="{id}" type="{class}"/>"#),
            None => format!(r#"<tile id="{id}">{tile}</tile>"#),
        });
    format!(
        r#"<tileset firstgid="1" name="art" tilewidth="{}" tileheight="{}" tilecount="10" columns="10">{inner}
        <image source="tiles/pointy.png" width="480" height="56"/>{}</tileset>"#,
        art.0,
        art.1,
        String::from_iter(tiles)
    )
}

/// A tile's collision shapes.
pub fn shapes(objects: &[&str]) -> String {
    objects_on("", "", objects)
}

/// `rows` has a digit for each tile's ID, and `.` for none.
pub fn tiles_on(name: &str, attributes: &str, inner: &str, rows: &str) -> String {
    let gid = |symbol: char| symbol.to_digit(10).map_or(0, |id| id + 1).to_string();
    let data = Vec::from_iter(rows.replace('/', "").chars().map(gid)).join(",");
    let (width, height) = (
        rows.split('/').next().unwrap().len(),
        rows.split('/').count(),
    );
    format!(
        r#"<layer ID name="{name}" width="{width}" height="{height}" {attributes}>{inner}<data encoding="csv">{data}</data></layer>"#
    )
}

pub fn layer(name: &str, rows: &str) -> String {
    tiles_on(name, "", "", rows)
}

pub fn floor(width: usize, height: usize) -> String {
    layer("floor", &vec!["0".repeat(width); height].join("/"))
}

/// Each object is its attributes, and then perhaps `>` and what it holds.
pub fn objects_on(name: &str, inner: &str, objects: &[&str]) -> String {
    let each = objects.iter().map(|object| {
        let (attributes, inner) = object.split_once('>').unwrap_or((object, ""));
        format!("<object ID {attributes}>{inner}</object>")
    });
    format!(
        r#"<objectgroup ID name="{name}">{inner}{}</objectgroup>"#,
        String::from_iter(each)
    )
}

/// Gives each layer and object an ID.
pub fn file(grid: &str, (width, height): (u32, u32), parts: &[String]) -> String {
    let parts = parts.concat();
    let numbered = (1..).zip(parts.split_inclusive(" ID "));
    let parts = numbered.map(|(id, part)| part.replace(" ID ", &format!(r#" id="{id}" "#)));
    format!(
        r#"<map version="1.10" {grid} width="{width}" height="{height}">{}</map>"#,
        String::from_iter(parts)
    )
}

/// A map of squares of 16 pixels with these tiles.
pub fn squares(size: (u32, u32), tiles: &[String], layers: &[String]) -> String {
    file(
        SQUARES,
        size,
        &[tileset((16, 16), "", tiles), layers.concat()],
    )
}

/// The name of a folder of the running test's own.
pub fn folder_name() -> String {
    std::thread::current().name().unwrap().replace("::", "-")
}

/// Saves a map in that folder.
pub fn save(text: &str) -> std::path::PathBuf {
    workshop(&folder_name(), "map.tmx", text)
}

pub fn load(text: &str, with: impl Bundle) -> (Game, Entity) {
    let mut game = game(&save(text));
    let file = TiledMap(game.assets().load("map.tmx"));
    let map = game.loaded((file, with));
    (game, map)
}

pub fn picture(text: &str, rules: NavMap) -> String {
    let (game, map) = load(text, rules);
    game.picture(map)
}
