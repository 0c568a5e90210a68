//! The loaders' own example maps.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use bevy::prelude::*;
use bevy_ecs_tiled::prelude::*;
use bevy_tilenav::prelude::*;

use super::game;
use crate::public_maps::folder;

fn files_in(folder: &Path, extension: &str) -> Vec<PathBuf> {
    let entries = std::fs::read_dir(folder)
        .unwrap()
        .map(|entry| entry.unwrap().path());
    let files = entries.flat_map(|path| {
        if path.is_dir() {
            files_in(&path, extension)
        } else {
            vec![path]
        }
    });
    files
        .filter(|path| path.extension() == Some(extension.as_ref()))
        .collect()
}

/// The editor's column and row of every tile of a layer.
fn painted(layer: tiled::TileLayer) -> BTreeSet<(i32, i32)> {
    let square = |(x, y): (i32, i32), side: i32| {
        (0..side * side).map(move |nth| (x + nth % side, y + nth / side))
    };
    let places: Vec<_> = match layer {
        tiled::TileLayer::Finite(layer) => {
            square((0, 0), layer.width().max(layer.height()) as i32).collect()
        }
        tiled::TileLayer::Infinite(layer) => layer
            .chunks()
            .flat_map(|((x, y), _)| square((16 * x, 16 * y), 16))
            .collect(),
    };
    places
        .into_iter()
        .filter(|&(x, y)| layer.get_tile(x, y).is_some())
        .collect()
}

#[test]
#[ignore = "needs TILENAV_MAPS"]
fn every_public_tiled_map_is_walked_on_the_editors_own_tiles() {
    let root = folder("editors/tiled/assets").canonicalize().unwrap();
    let files = files_in(&root, "tmx");
    assert_eq!(files.len(), 14);
    for file in files {
        let source = tiled::Loader::new().load_tmx_map(&file).unwrap();
        let layers = Vec::from_iter(
            source
                .layers()
                .filter_map(|layer| Some((layer.name.clone(), painted(layer.as_tile_layer()?)))),
        );
        // Of several layers, the one with the fewest tiles is the walls.
        let walls = layers
            .iter()
            .min_by_key(|layer| layer.1.len())
            .filter(|_| layers.len() > 1);
        let all = BTreeSet::from_iter(layers.iter().flat_map(|layer| layer.1.iter().copied()));
        let open = &all - walls.map_or(&BTreeSet::new(), |walls| &walls.1);

        let mut game = game(&root);
        let rules = (walls.iter()).fold(NavMap::default().only_rules(), |rules, walls| {
            rules.block(walls.0.as_str())
        });
        let map = game.tiled(file.strip_prefix(&root).unwrap().to_str().unwrap(), rules);
        let least = |axis: fn(&(i32, i32)) -> i32| {
            i32::from(source.infinite()) * all.iter().map(axis).min().unwrap().div_euclid(16) * 16
        };
        let (left, top, (_, height)) = (
            least(|at| at.0),
            least(|at| at.1),
            game.verdict(map).unwrap(),
        );
        let in_editor = |at: TilePos| (left + at.x as i32, top + (height - 1 - at.y) as i32);
        assert!(
            game.cross(map)
                .into_iter()
                .all(|at| open.contains(&in_editor(at))),
            "{file:?}"
        );
        let grid = game.get::<NavGraph>(map).navigator().unwrap().grid();
        let found = grid
            .positions()
            .filter(|&pos| grid.is_open(pos))
            .map(|pos| in_editor(pos.into()));
        assert_eq!(BTreeSet::from_iter(found), open, "{file:?}");
    }
}

#[test]
#[ignore = "needs TILENAV_MAPS"]
fn every_public_ldtk_project_is_walked_on_the_editors_own_cells() {
    let root = folder("editors/ldtk/assets").canonicalize().unwrap();
    let files = files_in(&root, "ldtk");
    assert_eq!(files.len(), 4);
    for file in files {
        let json: serde_json::Value =
            serde_json::from_slice(&std::fs::read(&file).unwrap()).unwrap();
        let is_laid_out = json["worldLayout"] != "LinearHorizontal";
        // The IntGrid value at a world position, by the file alone.
        let value_at = |world: Vec2| {
            json["levels"].as_array().unwrap().iter().find_map(|level| {
                let number = |key: &str| level[key].as_f64().unwrap() as f32;
                let corner = if is_laid_out {
                    vec2(number("worldX"), number("worldY"))
                } else {
                    vec2(0.0, -number("pxHei"))
                };
                let (pixel, size) = (
                    vec2(world.x, -world.y) - corner,
                    vec2(number("pxWid"), number("pxHei")),
                );
                let layer = level["layerInstances"]
                    .as_array()?
                    .iter()
                    .find(|layer| layer["__type"] == "IntGrid")?;
                let index = (pixel.y / 16.0) as usize * layer["__cWid"].as_u64()? as usize
                    + (pixel.x / 16.0) as usize;
                Rect::from_corners(Vec2::ZERO, size)
                    .contains(pixel)
                    .then(|| layer["intGridCsv"][index].as_u64())?
            })
        };
        let mut game = game(&root);
        let map = game.ldtk(
            file.file_name().unwrap().to_str().unwrap(),
            NavMap::default().block(1..10),
            is_laid_out.then_some(true),
        );
        for at in game.cross(map) {
            assert_eq!(value_at(game.centre(map, at)), Some(0), "{file:?} {at:?}");
        }
    }
}
