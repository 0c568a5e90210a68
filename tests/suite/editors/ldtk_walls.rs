//! The ways in which authors mark walls in LDtk, and where those lie.

use bevy::prelude::*;
use bevy_ecs_ldtk::ldtk::{EntityDefinition, FieldDefinition};
use bevy_ecs_ldtk::prelude::*;
use bevy_tilenav::prelude::*;
use serde_json::{Value, json};

use super::tmx::{folder_name, plain};
use super::{game, workshop};
use crate::support::game::{Game, tile};

/// The example's project with its layers taken out. Its first level is 128 by 64 pixels.
pub struct Project(Value);

impl Project {
    pub fn new() -> Self {
        let mut json: Value =
            serde_json::from_str(include_str!("../../../assets/maps/keep.ldtk")).unwrap();
        json["defs"]["tilesets"] = json!([{
            "__cWid": 15, "__cHei": 1, "identifier": "Art", "uid": 9, "relPath": "tiles/pointy.png",
            "pxWid": 480, "pxHei": 56, "tileGridSize": 32, "spacing": 0, "padding": 0, "tags": [],
            "enumTags": [{ "enumValueId": "Spikes", "tileIds": [0] }], "customData": [], "savedSelections": [],
        }]);
        let field = FieldDefinition {
            identifier: "solid".into(),
            field_definition_type: "Bool".into(),
            ..default()
        };
        let kinds =
            [(20, "Crate"), (21, "Guard"), (22, "Boss")].map(|(uid, name)| EntityDefinition {
                uid,
                identifier: name.into(),
                width: 32,
                height: 32,
                field_defs: vec![field.clone()],
                ..default()
            });
        json["defs"]["entities"] = json!(kinds);
        json["blank"] = json!([
            json["defs"]["layers"][0],
            json["levels"][0]["layerInstances"][0]
        ]);
        json["defs"]["layers"] = json!([]);
        for (level, x) in json["levels"]
            .as_array_mut()
            .unwrap()
            .iter_mut()
            .zip([0, 128])
        {
            let fresh = json!({ "layerInstances": [], "pxWid": 128, "pxHei": 64, "worldX": x, "worldY": 0 });
            merge(level, fresh);
        }
        Self(json)
    }

    /// Adds a layer under the others, the same in each level but for its entities.
    pub fn layer(mut self, name: &str, kind: &str, grid: u32, more: Value) -> Self {
        let uid = 100 + self.0["defs"]["layers"].as_array().unwrap().len();
        let [mut definition, mut layer] = [0, 1].map(|nth| self.0["blank"][nth].clone());
        merge(
            &mut definition,
            json!({ "identifier": name, "uid": uid, "gridSize": grid }),
        );
        if kind != "IntGrid" {
            definition["intGridValues"] = json!([]);
        }
        self.0["defs"]["layers"]
            .as_array_mut()
            .unwrap()
            .push(definition);
        let fresh = json!({
            "__identifier": name, "__type": kind, "__gridSize": grid, "layerDefUid": uid,
            "__cWid": 128 / grid, "__cHei": 64 / grid, "intGridCsv": [],
        });
        merge(&mut layer, fresh);
        merge(&mut layer, more);
        for level in self.0["levels"].as_array_mut().unwrap() {
            layer["iid"] = format!("{uid} of {}", level["uid"]).into();
            level["layerInstances"]
                .as_array_mut()
                .unwrap()
                .push(layer.clone());
            layer["entityInstances"] = json!([]);
        }
        self
    }

    /// 1 is named `wall`, and 2 `mud`.
    pub fn int_grid(self, name: &str, grid: u32, rows: &str) -> Self {
        let values = Vec::from_iter(rows.chars().filter_map(|symbol| symbol.to_digit(10)));
        self.layer(name, "IntGrid", grid, json!({ "intGridCsv": values }))
    }

    pub fn text(&self) -> String {
        self.0.to_string()
    }

    /// Saves it as `map.ldtk`, and returns the folder.
    pub fn save(&self) -> std::path::PathBuf {
        workshop(&folder_name(), "map.ldtk", &self.text())
    }

    pub fn load(&self, rules: NavMap, neighbours: Option<bool>) -> (Game, Entity) {
        let mut game = game(&self.save());
        let map = game.ldtk("map.ldtk", rules, neighbours);
        (game, map)
    }

    pub fn picture(&self, rules: NavMap) -> String {
        let (game, map) = self.load(rules, None);
        game.picture(map)
    }
}

fn merge(into: &mut Value, from: Value) {
    let Value::Object(fields) = from else {
        panic!("{from} has no fields");
    };
    into.as_object_mut().unwrap().extend(fields);
}

/// Tile `id` of the tileset, on a column of the top row.
fn drawn(column: u32, id: u32) -> Value {
    json!({ "px": [32 * column, 0], "src": [32 * id, 0], "f": 0, "t": id, "d": [], "a": 1 })
}

/// One that stands on the bottom edge of a cell of 32 pixels.
pub fn entity(
    name: &str,
    [column, row]: [u32; 2],
    [width, height]: [u32; 2],
    is_solid: bool,
) -> Value {
    let field = json!({
        "__identifier": "solid", "__type": "Bool", "__value": is_solid, "__tile": null,
        "defUid": 0, "realEditorValues": [],
    });
    json!({
        "__identifier": name, "__grid": [column, row], "__pivot": [0.5, 1], "__tags": [], "__tile": null,
        "__smartColor": "#FFFFFF", "iid": format!("{name} {column} {row}"), "width": width, "height": height,
        "defUid": if name == "Crate" { 20 } else { 21 }, "px": [32 * column + 16, 32 * row + 32],
        "fieldInstances": [field],
    })
}

#[test]
fn a_collision_layer_blocks_until_a_rule_says_what_blocks_on_it() {
    let project = Project::new().int_grid("Collisions", 32, "1200/0001");
    for (rules, expected) in [
        (plain(), "##../...#"),
        (plain().block(("Collisions", 1)), "#.../...#"),
        (plain().block(("Collisions", "wall")), "#.../...#"),
        (plain().cost("mud", 3.0), "#3../...#"),
        (plain().cost(("Collisions", 2), 3.0), "#3../...#"),
        (plain().cost("Collisions", 3.0), "##../...#"),
        (plain().only_rules().block("mud"), ".#../...."),
    ] {
        assert_eq!(project.picture(rules.clone()), expected, "{rules:?}");
    }
}

#[test]
fn a_rule_names_an_enum_tag_on_any_layer_that_draws_it() {
    let stacked =
        json!({ "__tilesetDefUid": 9, "gridTiles": [drawn(0, 1), drawn(0, 0), drawn(1, 1)] });
    // The loader gives the cells on which nothing is drawn the tagged texture too.
    let automatic = json!({
        "__tilesetDefUid": 9, "autoLayerTiles": [drawn(3, 0)], "intGridCsv": [0, 0, 1, 0, 1, 0, 0, 0],
    });
    let project = Project::new()
        .layer("Props", "Tiles", 32, stacked)
        .layer("Rock", "IntGrid", 32, automatic);
    assert_eq!(project.picture(plain().block("Spikes")), "#..#/....");
    assert_eq!(
        project.picture(plain().block(("Rock", "Spikes"))),
        "...#/...."
    );
    assert_eq!(project.picture(plain().block("Rock")), "..#./#...");
}

#[test]
fn entities_block_by_their_type_their_layer_or_a_field() {
    let entities = [
        entity("Crate", [0, 1], [32, 64], false),
        entity("Crate", [1, 1], [8, 8], false),
        entity("Guard", [2, 0], [32, 32], false),
        entity("Guard", [3, 1], [32, 32], true),
    ];
    let things = Project::new().layer(
        "Things",
        "Entities",
        32,
        json!({ "entityInstances": entities }),
    );
    assert_eq!(things.picture(plain()), "..../...#");
    let project = things.int_grid("Ground", 32, "0000/0000");
    assert_eq!(project.picture(plain().block("Things")), "#.#./##.#");
    assert_eq!(
        project.picture(plain().block("Boss").cost("solid=false", 2.0)),
        "2.2./22.#"
    );

    let (mut game, map) = project.load(plain().block("Crate"), Some(true));
    assert_eq!(game.picture(map), "#......./##.#....");
    let mut crates = game.world_mut().query::<(Entity, &EntityInstance)>();
    let tall = crates
        .iter(game.world())
        .find(|it| it.1.height == 64)
        .unwrap()
        .0;
    game.edit(tall).despawn();
    game.update();
    assert_eq!(game.picture(map), "......../.#.#....");
}

#[test]
fn an_agent_at_a_tall_entity_starts_on_the_cell_of_its_pivot() {
    for height in [20, 64, 90] {
        let guard = json!({ "entityInstances": [entity("Guard", [2, 1], [32, height], false)] });
        let project = Project::new()
            .layer("Things", "Entities", 32, guard)
            .int_grid("Ground", 32, "0000/0000");
        for neighbours in [None, Some(true)] {
            let (mut game, map) = project.load(plain(), neighbours);
            let guard = game.named("Guard");
            assert_eq!(
                game.tiles_of_object(map, guard),
                [tile(2, 0); 4],
                "{height}"
            );
        }
    }
}

#[test]
fn the_layer_that_has_the_walls_gives_the_grid() {
    let art = json!({ "__tilesetDefUid": 9, "gridTiles": [drawn(0, 1)] });
    let mut shadows = art.clone();
    merge(
        &mut shadows,
        json!({ "__pxTotalOffsetX": 32, "__pxTotalOffsetY": 32 }),
    );
    let project = Project::new()
        .layer("Things", "Entities", 8, json!({}))
        .int_grid("Walls", 32, "1000/0001")
        .int_grid("Sound", 64, "20")
        .layer("Details", "Tiles", 16, art)
        .layer("Shadows", "Tiles", 32, shadows);
    for (rules, expected, first) in [
        (plain().block("Walls"), "#.../...#", 16.0),
        (plain().block(("Sound", 2)), "#.", 32.0),
    ] {
        let (mut game, map) = project.load(rules, None);
        assert_eq!(game.picture(map), expected);
        assert_eq!(game.centre(map, tile(0, 0)), Vec2::splat(first));
    }
    let (game, map) = project.load(plain().block("Walls").block("Sound"), None);
    assert_eq!(game.verdict(map), Err(NavError::LayersDiffer));
}

#[test]
fn the_depth_of_the_selected_level_is_the_one_that_counts() {
    let mut project = Project::new().int_grid("Collisions", 32, "1000/0000");
    let neighbour = json!([{ "levelIid": project.0["levels"][0]["iid"], "dir": "<" }]);
    let upstairs = &mut project.0["levels"][1];
    merge(
        upstairs,
        json!({ "worldDepth": 1, "worldX": 0, "__neighbours": neighbour }),
    );
    upstairs["layerInstances"][0]["intGridCsv"] = json!([0, 0, 0, 0, 0, 0, 1, 1]);
    let (mut game, map) = project.load(plain(), Some(true));
    for (level, expected) in [(1, "..../..##"), (0, "#.../....")] {
        game.insert_resource(LevelSelection::index(level));
        game.frames(4);
        assert_eq!(game.picture(map), expected);
    }
}

#[test]
fn an_agent_inside_a_zone_stays_on_its_own_cell() {
    let entities = [
        entity("Guard", [1, 0], [32, 32], false),
        entity("Crate", [1, 1], [96, 96], false),
    ];
    let project = Project::new().layer(
        "Things",
        "Entities",
        32,
        json!({ "entityInstances": entities }),
    );
    let (mut game, map) = project.load(plain(), None);
    let guard = game.named("Guard");
    assert_eq!(game.tiles_of_object(map, guard), [tile(1, 1); 4]);
}

#[test]
fn a_player_whom_the_game_moves_is_chased_where_he_is() {
    let player = json!({ "entityInstances": [entity("Guard", [0, 1], [32, 64], false)] });
    let (mut game, map) = Project::new()
        .layer("Things", "Entities", 32, player)
        .load(plain(), None);
    let player = game.named("Guard");
    game.edit(player).insert(ChildOf(map));
    for position in [vec2(16.0, 32.0), vec2(112.0, 48.0)] {
        game.teleport(player, position);
        game.update();
    }
    game.edit(map).insert(plain().diagonals(Diagonals::Always));
    let chaser = game.agent(map, tile(1, 0), Destination::entity(player));
    game.until_arrived(chaser);
    assert_eq!(game.standing_on(chaser), Some(tile(3, 1)));
}
