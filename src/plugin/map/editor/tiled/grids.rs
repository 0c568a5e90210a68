//! Reading the `<grid>` of a tileset from its file, because the `tiled` crate leaves it out.
//!
//! Tiled stores the collision shapes of a tileset with an isometric grid in that grid's coordinates.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::PathBuf;

use bevy::asset::{AssetPath, AssetServerMode};
use bevy::prelude::*;
use bevy::tasks::futures::check_ready;
use bevy::tasks::{IoTaskPool, Task};
use bevy_ecs_tiled::prelude::tiled::{Layer, Map, Orientation, Tileset};
use bevy_ecs_tiled::prelude::*;

/// The isometric grids of one map's tilesets.
#[derive(Debug, Default)]
pub(super) struct Grids {
    /// In pixels, by the tileset's file and its name.
    sizes: BTreeMap<PathBuf, BTreeMap<String, Vec2>>,
    pub warnings: Vec<String>,
}

impl Grids {
    /// `None` if the tileset's grid is orthogonal.
    pub fn of(&self, tileset: &Tileset) -> Option<Vec2> {
        self.sizes.get(&tileset.source)?.get(&tileset.name).copied()
    }
}

enum Reading {
    UnderWay(Task<Grids>),
    Done(Grids),
}

/// Files are read on another thread, or fetched by a browser, so that takes some frames.
#[derive(Resource, Default)]
pub(super) struct GridReadings(HashMap<AssetId<TiledMapAsset>, Reading>);

impl GridReadings {
    /// The grids of a map's tilesets, or `None` while those are still being read.
    pub fn get(&self, id: AssetId<TiledMapAsset>, map: &Map) -> Option<&Grids> {
        static NO_GRIDS: Grids = Grids {
            sizes: BTreeMap::new(),
            warnings: Vec::new(),
        };
        match self.0.get(&id) {
            Some(Reading::Done(grids)) => Some(grids),
            _ => files_to_read(map).is_empty().then_some(&NO_GRIDS),
        }
    }
}

/// Starts reading as soon as a map has loaded. The reading usually finishes before the map's images have loaded.
pub(super) fn read_grids(
    mut events: If<MessageReader<AssetEvent<TiledMapAsset>>>,
    (assets, server): (If<Res<Assets<TiledMapAsset>>>, If<Res<AssetServer>>),
    mut readings: ResMut<GridReadings>,
) {
    for event in events.read() {
        match *event {
            AssetEvent::Added { id } | AssetEvent::Modified { id } => {
                let Some(asset) = assets.get(id) else {
                    continue;
                };
                let map_path = server.get_path(id).unwrap_or_default().into_owned();
                let read = read_files(server.clone(), map_path, files_to_read(&asset.map));
                (readings.0).insert(id, Reading::UnderWay(IoTaskPool::get().spawn(read)));
            }
            AssetEvent::Removed { id } => _ = readings.0.remove(&id),
            _ => {}
        }
    }
    for reading in readings.0.values_mut() {
        if let Reading::UnderWay(task) = reading
            && let Some(grids) = check_ready(task)
        {
            *reading = Reading::Done(grids);
        }
    }
}

/// For an isometric map: the files of the tilesets that have collision shapes.
fn files_to_read(map: &Map) -> BTreeSet<PathBuf> {
    let mut files = BTreeSet::new();
    if map.orientation != Orientation::Isometric {
        return files;
    }
    for tileset in map.tilesets() {
        if tileset.tiles().any(|(_, tile)| tile.collision.is_some()) {
            files.insert(tileset.source.clone());
        }
    }
    // An object that is made from a template has the template's tileset, which the map may not list.
    let mut layers = Vec::<Layer>::from_iter(map.layers());
    while let Some(layer) = layers.pop() {
        layers.extend(layer.as_group_layer().iter().flat_map(|it| it.layers()));
        for object in layer.as_object_layer().iter().flat_map(|it| it.objects()) {
            if let Some(tile) = object.get_tile().and_then(|placed| placed.get_tile())
                && tile.collision.is_some()
            {
                files.insert(tile.tileset().source.clone());
            }
        }
    }
    files
}

async fn read_files(
    server: AssetServer,
    map: AssetPath<'static>,
    files: BTreeSet<PathBuf>,
) -> Grids {
    let mut grids = Grids::default();
    for file in files {
        // Resolving takes out each `..`, which not every asset source understands.
        let path = AssetPath::default().resolve(&AssetPath::from_path(&file));
        match read_file(&server, path.with_source(map.source().clone_owned())).await {
            Ok(sizes) => _ = grids.sizes.insert(file, sizes),
            Err(error) => grids.warnings.push(format!(
                "the collision shapes in {} may be misplaced, since its grid cannot be read: {error}",
                file.display()
            )),
        }
    }
    grids
}

/// The size of each isometric grid in a map's or a tileset's file, by the tileset's name.
async fn read_file(
    server: &AssetServer,
    path: AssetPath<'_>,
) -> Result<BTreeMap<String, Vec2>, Box<dyn std::error::Error + Send + Sync>> {
    let source = server.get_source(path.source())?;
    let reader = match server.mode() {
        AssetServerMode::Unprocessed => source.reader(),
        AssetServerMode::Processed => source.processed_reader()?,
    };
    let mut bytes = Vec::new();
    reader
        .read(path.path())
        .await?
        .read_to_end(&mut bytes)
        .await?;
    let options = roxmltree::ParsingOptions {
        allow_dtd: true,
        ..default()
    };
    let document = roxmltree::Document::parse_with_options(str::from_utf8(&bytes)?, options)?;
    let is_isometric_grid = |node: &roxmltree::Node| {
        node.has_tag_name("grid") && node.attribute("orientation") == Some("isometric")
    };
    let sizes = document
        .descendants()
        .filter(is_isometric_grid)
        .filter_map(|grid| {
            let name = grid.parent()?.attribute("name").unwrap_or_default();
            let side = |side| grid.attribute(side)?.parse().ok().filter(|&it| it > 0.0);
            Some((name.to_owned(), vec2(side("width")?, side("height")?)))
        });
    Ok(sizes.collect())
}
