//! Maps from Tiled and LDtk, through their real loaders.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use bevy::image::{CompressedImageFormats, ImageLoader};
use bevy::prelude::*;
use bevy_ecs_ldtk::prelude::*;
use bevy_ecs_tiled::prelude::*;
use bevy_tilenav::prelude::*;

use crate::public_maps::folder;
use crate::support::game::{Game, Heard, tile, until};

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

const ISLAND: &str = include_str!("../../assets/maps/island.tmx");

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
    let tileset = &ISLAND[ISLAND.find(" <tileset").unwrap()..ISLAND.find(" <layer").unwrap()];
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
    game.world_mut().resource_mut::<Time<Virtual>>().unpause();
    game.frames(70);
    assert_eq!(
        agents.map(|agent| game.count(agent, Heard::Arrived(tile(30, 19)))),
        [1; 2]
    );
}

const KEEP: &str = include_str!("../../assets/maps/keep.ldtk");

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
    assert!(
        game.get::<NavGraph>(map)
            .problems()
            .eq([r#"level "Hall" does not lie on the 32-pixel grid of its layers"#])
    );
}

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
        let rules = walls.map_or(NavMap::default(), |walls| {
            NavMap::default().block(walls.0.as_str())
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
