//! LDtk projects while the game runs: entities that outlast their level, edits, and changes of level.

use bevy::prelude::*;
use bevy_ecs_ldtk::prelude::*;
use bevy_tilenav::prelude::*;
use serde_json::json;

use super::ldtk_walls::{Project, entity};
use super::tmx::{folder_name, plain};
use super::{game, with_loaders, workshop};
use crate::support::game::{Game, Heard, tile, until};

#[derive(Resource)]
struct IsPlaying;

#[derive(Clone, Copy, Debug)]
enum Timing {
    EveryFrame,
    Fixed,
    PausedWhileLoading,
}

/// A game whose door, called "Crate", and whose tall guard are `Worldly`.
fn with_worldly_entities(timing: Timing, neighbours: Option<bool>) -> (Game, Entity) {
    let entities = [
        entity("Crate", [1, 0], [32, 32], false),
        entity("Guard", [2, 1], [32, 90], false),
    ];
    let project = Project::new()
        .layer(
            "Things",
            "Entities",
            32,
            json!({ "entityInstances": entities }),
        )
        .int_grid("Ground", 32, "0000/0000");
    let mut game = match timing {
        Timing::Fixed => Game::with(NavPlugin::new(FixedUpdate)),
        _ => Game::new(),
    };
    game.set_frame_rate(300.0);
    let mut game = with_loaders(game, &project.save());
    game.add_plugins(TransformPlugin)
        .register_ldtk_entity::<Worldly>("Crate")
        .register_ldtk_entity::<Worldly>("Guard");
    if let Timing::PausedWhileLoading = timing {
        let sets = (NavSystems::Sync, NavSystems::Plan, NavSystems::Follow);
        game.configure_sets(Update, sets.run_if(resource_exists::<IsPlaying>));
    }
    let map = game.spawn_ldtk("map.ldtk", plain().block("Crate"), neighbours);
    game.edit(map)
        .insert(Transform::from_xyz(500.0, -70.0, 0.0).with_scale(Vec3::splat(2.0)));
    until(&mut game, |game| {
        let mut parents = game.world_mut().query_filtered::<&ChildOf, With<Worldly>>();
        parents.iter(game.world()).any(|it| it.parent() == map)
    });
    game.insert_resource(IsPlaying).world_mut().flush();
    game.set_frame_rate(20.0);
    game.frames(3);
    (game, map)
}

/// The first level's part of the picture.
fn first_level(game: &Game, map: Entity) -> String {
    Vec::from_iter(game.picture(map).split('/').map(|row| &row[..4])).join("/")
}

#[test]
fn worldly_entities_count_in_any_schedule() {
    for timing in [
        Timing::EveryFrame,
        Timing::Fixed,
        Timing::PausedWhileLoading,
    ] {
        for neighbours in [None, Some(true)] {
            let (mut game, map) = with_worldly_entities(timing, neighbours);
            assert_eq!(first_level(&game, map), ".#../....", "{timing:?}");
            let [door, guard] = ["Crate", "Guard"].map(|name| game.named(name));
            game.edit(guard).insert(NavAgent(map));
            game.edit(door)
                .get_mut::<Transform>()
                .unwrap()
                .translation
                .x += 64.0;
            game.frames(2);
            let position = game.placement(guard).translation.xy();
            assert_eq!(
                game.ask(|ask| ask.tile_at(map, position)),
                Some(tile(2, 0)),
                "{timing:?}"
            );
            assert_eq!(first_level(&game, map), "...#/....", "{timing:?}");
        }
    }
}

#[test]
fn a_worldly_wall_blocks_again_when_its_level_comes_back() {
    let (mut game, map) = with_worldly_entities(Timing::EveryFrame, None);
    for (level, expected) in [(1, "..../...."), (0, ".#../....")] {
        game.insert_resource(LevelSelection::index(level));
        game.frames(4);
        assert_eq!(game.picture(map), expected);
    }
}

#[test]
fn the_graph_follows_the_value_of_an_int_grid_cell() {
    let project = Project::new().int_grid("Ground", 32, "1200/0000");
    let (mut game, map) = project.load(plain().block("wall").cost("mud", 3.0), None);
    let mut cells = game.world_mut().query::<(Entity, &IntGridCell)>();
    let wall = cells
        .iter(game.world())
        .find(|it| it.1.value == 1)
        .unwrap()
        .0;
    for (value, expected) in [(2, "33../...."), (0, ".3../...."), (1, "#3../....")] {
        game.edit(wall).get_mut::<IntGridCell>().unwrap().value = value;
        game.update();
        assert_eq!(game.picture(map), expected);
    }

    let layer = *game.get::<bevy_ecs_tilemap::prelude::TilemapId>(wall);
    game.spawn((tile(3, 0), layer, IntGridCell { value: 1 }));
    game.edit(wall).insert(tile(0, 0));
    game.edit(map).insert(plain().block(1));
    game.update();
    assert_eq!(game.picture(map), "..../#..#");
}

#[test]
fn the_values_of_a_layer_with_an_offset_count_where_they_are_drawn() {
    let aside = json!({ "intGridCsv": [2, 0, 0, 0, 0, 0, 0, 0], "__pxTotalOffsetX": 64, "__pxTotalOffsetY": 32 });
    let project = Project::new()
        .layer("Swamp", "IntGrid", 32, aside)
        .int_grid("Walls", 32, "1000/0000");
    assert_eq!(
        project.picture(plain().block("wall").cost("mud", 3.0)),
        "#.../..3."
    );
}

#[test]
fn each_level_has_a_fog_of_its_own() {
    let project = Project::new().int_grid("Collisions", 32, "0100/0100");
    let rules = plain().profile("hero", Profile::default().fog("party", 3));
    let (mut game, map) = project.load(rules, None);
    let hero = game.agent(map, tile(0, 0), tile(0, 0));
    game.edit(hero).insert(NavProfile::new("hero"));
    game.frames(3);
    game.despawn(hero);
    let explored = |game: &Game| Vec::from_iter(game.get::<NavFog>(map).explored("party"));
    let first = explored(&game);
    assert_eq!(first.len(), 4);

    game.insert_resource(LevelSelection::index(1));
    game.frames(4);
    assert_eq!(
        (explored(&game), game.picture_for(map, "hero")),
        (vec![], "..../....".into())
    );
    game.edit(map)
        .get_mut::<NavFog>()
        .unwrap()
        .reveal("party", [tile(3, 1)]);
    for (level, tiles, picture) in [(0, first, ".#../.#.."), (1, vec![tile(3, 1)], "..../....")] {
        game.insert_resource(LevelSelection::index(level));
        game.frames(4);
        assert_eq!(
            (explored(&game), game.picture_for(map, "hero")),
            (tiles, picture.into())
        );
    }
}

#[test]
fn a_project_that_the_loader_refuses_fails_its_agents_until_it_is_mended() {
    let project = Project::new().int_grid("Collisions", 32, "0100/0000");
    // LDtk 1.4 did not write this field.
    let old = project
        .text()
        .replace(r#""autoRuleGroups""#, r#""renamed""#);
    assert_ne!(old, project.text());
    let mut game = game(&workshop(&folder_name(), "map.ldtk", &old));
    let map = game.spawn_ldtk("map.ldtk", plain().block("wall"), None);
    let agent = game.spawn((
        NavAgent(map),
        Transform::from_xyz(16.0, 16.0, 0.0),
        Destination::tile(3, 0),
    ));
    until(&mut game, |game| {
        game.count(agent, Heard::Failed(NavError::LoadFailed)) == 1
    });
    let [problem] = &game.problems(map)[..] else {
        panic!("{:?}", game.problems(map));
    };
    assert!(
        problem.contains("LDtk 1.5") && problem.contains("autoRuleGroups"),
        "{problem}"
    );

    project.save();
    game.assets().reload("map.ldtk");
    until(&mut game, |game| game.status(agent) == NavStatus::Moving);
}
