//! Maps from Tiled and LDtk, through their real loaders.

mod ldtk_projects;
mod public;
mod tiled_maps;

use std::path::{Path, PathBuf};

use bevy::image::{CompressedImageFormats, ImageLoader};
use bevy::prelude::*;
use bevy_ecs_ldtk::prelude::*;
use bevy_ecs_tiled::prelude::*;
use bevy_tilenav::prelude::*;

use crate::support::game::{Game, until};

/// Keeps the loaders from adding `TilemapPlugin`, which needs a renderer.
struct NoRenderer;

impl Plugin for NoRenderer {
    fn build(&self, _: &mut App) {}

    fn name(&self) -> &str {
        std::any::type_name::<TilemapPlugin>()
    }
}

fn game(assets: &Path) -> Game {
    let mut game = Game::new();
    let assets = AssetPlugin {
        file_path: assets.to_str().unwrap().to_owned(),
        watch_for_changes_override: Some(false),
        ..default()
    };
    let tiled = TiledPluginConfig {
        tiled_types_export_file: None,
        ..default()
    };
    game.add_plugins((
        assets,
        ImagePlugin::default(),
        NoRenderer,
        TiledPlugin(tiled),
        LdtkPlugin,
    ))
    .init_asset::<TextureAtlasLayout>()
    .init_resource::<ClearColor>()
    .register_asset_loader(ImageLoader::new(CompressedImageFormats::NONE));
    game
}

/// A folder with a copy of the examples' tiles, and one file.
fn workshop(test: &str, file: &str, text: &str) -> PathBuf {
    let root = Path::new(env!("CARGO_TARGET_TMPDIR")).join(test);
    for (name, bytes) in [
        (file, text.as_bytes()),
        (
            "tiles/pointy.png",
            include_bytes!("../../assets/tiles/pointy.png"),
        ),
    ] {
        std::fs::create_dir_all(root.join(name).parent().unwrap()).unwrap();
        std::fs::write(root.join(name), bytes).unwrap();
    }
    root
}

impl Game {
    fn assets(&self) -> AssetServer {
        self.world().resource::<AssetServer>().clone()
    }

    fn verdict(&self, map: Entity) -> Result<(u32, u32), NavError> {
        let grid = self.get::<NavGraph>(map).navigator()?.grid();
        Ok((grid.width(), grid.height()))
    }

    fn loaded(&mut self, bundle: impl Bundle) -> Entity {
        let map = self.spawn(bundle);
        until(self, |game| game.verdict(map) != Err(NavError::MapNotReady));
        self.frames(3);
        map
    }

    fn tiled(&mut self, file: &str, rules: NavMap) -> Entity {
        self.loaded((TiledMap(self.assets().load(file.to_owned())), rules))
    }

    fn ldtk(&mut self, file: &str, rules: NavMap, neighbours: Option<bool>) -> Entity {
        let laid_out =
            neighbours.map(
                |load_level_neighbors| LevelSpawnBehavior::UseWorldTranslation {
                    load_level_neighbors,
                },
            );
        self.insert_resource(LevelSelection::index(0));
        self.insert_resource(LdtkSettings {
            level_spawn_behavior: laid_out.unwrap_or_default(),
            ..default()
        });
        self.loaded((
            LdtkWorldBundle {
                ldtk_handle: self.assets().load(file.to_owned()).into(),
                ..default()
            },
            rules,
        ))
    }

    /// Walks an agent between two far tiles of the largest region, and returns all that it stood on.
    fn cross(&mut self, map: Entity) -> Vec<TilePos> {
        let navigator = self.get::<NavGraph>(map).navigator().unwrap();
        let mut open = Vec::from_iter(
            navigator
                .grid()
                .positions()
                .filter_map(|pos| Some((navigator.region(pos)?, pos))),
        );
        open.sort();
        let region = open
            .chunk_by(|a, b| a.0 == b.0)
            .max_by_key(|region| region.len())
            .unwrap();
        let (from, to) = (
            TilePos::from(region[0].1),
            TilePos::from(region[region.len() - 1].1),
        );
        let (agent, mut stood_on) = (self.agent(map, from, to), vec![from]);
        self.edit(agent).insert(FollowPath::tiles_per_second(15.0));
        while self.status(agent) != NavStatus::Arrived {
            self.update();
            assert!(matches!(
                self.status(agent),
                NavStatus::Moving | NavStatus::Arrived
            ));
            stood_on.push(self.standing_on(agent).unwrap());
        }
        assert!(stood_on.len() > 3 && stood_on.last() == Some(&to));
        stood_on
    }
}
