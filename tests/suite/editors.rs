//! Maps from Tiled and LDtk, through their real loaders.

mod games;
mod ldtk_play;
mod ldtk_projects;
mod ldtk_walls;
mod public;
mod side_views;
mod tiled_loader;
mod tiled_maps;
mod tiled_places;
mod tiled_rules;
mod tiled_walls;
mod tiled_worlds;
mod tmx;

use std::path::{Path, PathBuf};

use bevy::image::{CompressedImageFormats, ImageLoader};
use bevy::prelude::*;
use bevy_ecs_ldtk::prelude::*;
use bevy_ecs_tiled::prelude::*;
use bevy_tilenav::prelude::*;

use crate::support::game::{Game, tile, until};

/// Keeps the loaders from adding `TilemapPlugin`, which needs a renderer.
struct NoRenderer;

impl Plugin for NoRenderer {
    fn build(&self, _: &mut App) {}

    fn name(&self) -> &str {
        std::any::type_name::<TilemapPlugin>()
    }
}

fn game(assets: &Path) -> Game {
    with_loaders(Game::new(), assets)
}

fn with_loaders(mut game: Game, assets: &Path) -> Game {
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

    /// The map as tile text, top row first.
    fn picture(&self, map: Entity) -> String {
        self.picture_for(map, "")
    }

    fn picture_for(&self, map: Entity, profile: &str) -> String {
        let graph = self.get::<NavGraph>(map);
        let problems = Vec::from_iter(graph.problems());
        let navigator = graph.navigator_for(profile);
        let grid = navigator.unwrap_or_else(|_| panic!("{problems:?}")).grid();
        let symbol = |x, y| match grid.cost(tile(x, y).into()).get() {
            None => '#',
            Some(1.0) => '.',
            Some(cost) => char::from_digit(cost as u32, 10).unwrap(),
        };
        let row = |y| String::from_iter((0..grid.width()).map(|x| symbol(x, y)));
        Vec::from_iter((0..grid.height()).rev().map(row)).join("/")
    }

    /// On squares: each two open tiles side by side with no step between them, in the editor's
    /// columns and rows.
    fn thin_walls(&self, map: Entity) -> Vec<[(u32, u32); 2]> {
        let (graph, (width, height)) = (self.get::<NavGraph>(map), self.verdict(map).unwrap());
        let at = |(x, y): (u32, u32)| tile(x, (height - 1).wrapping_sub(y));
        let places = (0..height).flat_map(|y| (0..width).map(move |x| (x, y)));
        let pairs = places.flat_map(|(x, y)| [[(x, y), (x + 1, y)], [(x, y), (x, y + 1)]]);
        let is_walled = |pair: &[(u32, u32); 2]| {
            pair.iter().all(|&end| graph.cost(at(end)).is_some())
                && graph
                    .neighbours(at(pair[0]))
                    .all(|next| next != at(pair[1]))
        };
        pairs.filter(is_walled).collect()
    }

    /// Where an entity is, by its `Transform` and those of its ancestors.
    fn placement(&self, entity: Entity) -> Transform {
        let own = *self.get::<Transform>(entity);
        let parent = self.world().get::<ChildOf>(entity);
        parent.map_or(own, |child_of| self.placement(child_of.parent()) * own)
    }

    /// The tiles on which agents start that are spawned where an object is, as its child, and on it,
    /// and the tile on which one ends that is sent to it.
    fn tiles_of_object(&mut self, map: Entity, object: Entity) -> [TilePos; 4] {
        let asked = self.ask(|ask| ask.path(map, tile(0, 0), Destination::entity(object)));
        let visitor = self.agent(map, tile(0, 0), Destination::entity(object));
        self.set_speed(visitor, 100.0);
        self.until_arrived(visitor);
        assert_eq!(
            asked.unwrap().tiles().last().copied(),
            self.standing_on(visitor)
        );
        let there = Transform::from_translation(self.placement(object).translation);
        let agents = [
            self.spawn((NavAgent(map), there)),
            self.spawn((NavAgent(map), ChildOf(object))),
        ];
        self.update();
        let tile_of = |game: &mut Self, agent| {
            let position = game.placement(agent).translation.xy();
            game.ask(|ask| ask.tile_at(map, position)).unwrap()
        };
        let [beside, child] = agents.map(|agent| tile_of(self, agent));
        self.edit(object).insert(NavAgent(map));
        self.update();
        [beside, child, tile_of(self, object), tile_of(self, visitor)]
    }

    fn loaded(&mut self, bundle: impl Bundle) -> Entity {
        let map = self.spawn(bundle);
        self.wait_for(map)
    }

    fn wait_for(&mut self, map: Entity) -> Entity {
        until(self, |game| game.verdict(map) != Err(NavError::MapNotReady));
        self.frames(3);
        map
    }

    fn tiled(&mut self, file: &str, rules: NavMap) -> Entity {
        self.loaded((TiledMap(self.assets().load(file.to_owned())), rules))
    }

    fn ldtk(&mut self, file: &str, rules: NavMap, neighbours: Option<bool>) -> Entity {
        let map = self.spawn_ldtk(file, rules, neighbours);
        self.wait_for(map)
    }

    fn spawn_ldtk(&mut self, file: &str, rules: NavMap, neighbours: Option<bool>) -> Entity {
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
        self.spawn((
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
