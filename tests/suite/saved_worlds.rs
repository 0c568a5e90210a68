//! Worlds that are saved through the reflected components.

use bevy::asset::{LoadFromPath, UntypedHandle};
use bevy::ecs::entity::EntityHashMap;
use bevy::prelude::*;
use bevy::world_serialization::serde::WorldDeserializer;
use bevy_ecs_tilemap::prelude::*;
use bevy_tilenav::prelude::*;
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64;
use serde::de::DeserializeSeed;

use crate::support::game::{Game, MAP_TYPES, WALL, rules, tile};

/// A game that can save its tilemaps, as `TilemapPlugin` would let it.
fn game() -> Game {
    able_to_save(Game::new())
}

pub fn able_to_save(mut game: Game) -> Game {
    game.register_type::<TilePos>()
        .register_type::<TilemapId>()
        .register_type::<TileTextureIndex>();
    game.register_type::<TilemapSize>()
        .register_type::<TilemapType>()
        .register_type::<TilemapGridSize>();
    game.register_type::<Transform>().register_type::<Name>();
    game
}

fn mid_walk() -> String {
    let mut game = game();
    let rules = NavMap::default()
        .block(WALL)
        .profile("ghost", Profile::default().cost(.., 1.0).flying());
    let map = game.map_of(MAP_TYPES[0], "...#./.....", rules);
    game.tile_mut(map, tile(1, 1)).insert((
        NavCost(2.0),
        NavWalls(Sides::NORTH),
        NavExits::default().toll(Sides::EAST, 1.0),
    ));
    game.spawn(NavLink::new(map, tile(0, 1), tile(4, 1)).cost(9.0));
    game.spawn((NavObstacle::new(map), Transform::from_xyz(32.0, 0.0, 0.0)));
    let field = game.spawn(NavField::new(map, tile(4, 0)));
    let terms = Terms::default().dearer([tile(0, 1)], 1.0);
    let tourist = game.agent(
        map,
        tile(0, 0),
        Destination::waypoints([tile(1, 0), tile(4, 1)])
            .under(terms)
            .limit(50.0),
    );
    let creep = game.agent(map, tile(0, 0), Destination::field(field));
    let ghost = game.agent(map, tile(0, 0), Destination::entity(creep).on(map));
    game.edit(tourist)
        .insert((Name::new("tourist"), NavBody::Yielding));
    game.edit(creep).insert(Name::new("creep"));
    game.edit(ghost)
        .insert((Name::new("ghost"), NavProfile::new("ghost")));
    game.frames(12);
    save(&game)
}

pub fn save(game: &Game) -> String {
    let world = game.world();
    let registry = world.resource::<AppTypeRegistry>().read();
    let entities = world.iter_entities().filter(|entity| {
        entity.contains::<Transform>()
            || entity.contains::<TilePos>()
            || entity.contains::<NavField>()
            || entity.contains::<NavLink>()
            || entity.contains::<NavFloors>()
    });
    let builder =
        DynamicWorldBuilder::from_world(world, &registry).deny_component::<GlobalTransform>();
    builder
        .deny_all_resources()
        .allow_resource::<NavBudget>()
        .allow_resource::<NavCrowd>()
        .extract_resources()
        .extract_entities(entities.map(|entity| entity.id()))
        .build()
        .serialize(&registry)
        .unwrap()
}

struct NoAssets;

impl LoadFromPath for NoAssets {
    fn load_from_path_erased(
        &mut self,
        _: std::any::TypeId,
        path: bevy::asset::AssetPath<'static>,
    ) -> UntypedHandle {
        panic!("the world names the asset {path}")
    }
}

fn load(saved: &str) -> Game {
    let mut game = game();
    // So that no entity keeps its number.
    game.map("....");
    load_into(&mut game, saved);
    game
}

pub fn load_into(game: &mut Game, saved: &str) {
    let registry = game.world().resource::<AppTypeRegistry>().clone();
    let reader = WorldDeserializer {
        type_registry: &registry.read(),
        load_from_path: &mut NoAssets,
    };
    let world = reader
        .deserialize(&mut ron::Deserializer::from_str(saved).unwrap())
        .unwrap();
    let mut entities = EntityHashMap::default();
    world
        .write_to_world(game.world_mut(), &mut entities)
        .unwrap();
    // Bevy does not map this one for bevy_ecs_tilemap.
    for &entity in entities.values() {
        if let Some(mut tilemap) = game.world_mut().get_mut::<TilemapId>(entity) {
            tilemap.0 = entities[&tilemap.0];
        }
    }
}

fn assert_carries_on(saved: &str) {
    let mut game = load(saved);
    game.frames(120);

    let mut agents = game.world_mut().query::<(Entity, &Name)>();
    let agents = Vec::from_iter(
        agents
            .iter(game.world())
            .map(|(entity, name)| (entity, name.to_string())),
    );
    for (name, goal) in [
        ("tourist", tile(4, 1)),
        ("creep", tile(4, 0)),
        ("ghost", tile(4, 0)),
    ] {
        let agent = agents.iter().find(|agent| agent.1 == name).unwrap().0;
        assert_eq!(
            (game.status(agent), game.standing_on(agent)),
            (NavStatus::Arrived, Some(goal)),
            "{name}"
        );
        assert!(name != "tourist" || !game.entered(agent).contains(&tile(1, 0)));
    }
}

#[test]
fn a_world_saved_in_mid_walk_carries_on() {
    assert_carries_on(&mid_walk());
}

#[test]
fn claims_fog_doors_and_turns_are_saved() {
    let mut game = game();
    let rules = NavMap::default().profile("scout", Profile::default().fog("red", 2));
    let map = game.map_of(MAP_TYPES[0], &".".repeat(20), rules);
    let items = [3.0, 12.0].map(|x| game.spawn(Transform::from_xyz(16.0 * x, 0.0, 0.0)));
    let door = (
        NavObstacle::new(map),
        NavDoor::Closed,
        NavOpaque(false),
        NavPenalty(2.0),
    );
    game.spawn((door, Transform::from_xyz(160.0, 0.0, 0.0)));
    let lures = items.map(|item| (Destination::entity(item), -1.0));
    game.spawn(NavField::with_values(map, lures));
    for name in ["first", "second"] {
        let agent = game.agent(map, tile(0, 0), Destination::nearest_entity(items).claim());
        game.edit(agent)
            .insert((Name::new(name), NavProfile::new("scout")));
    }
    game.frames(60);
    game.edit(map).insert(NavTurns::at_speed(4.0));

    let mut game = load(&save(&game));
    game.frames(3);
    let world = game.world_mut();
    let (fog, mut turns) = world
        .query::<(&NavFog, &mut NavTurns)>()
        .single_mut(world)
        .unwrap();
    assert_eq!(fog.explored("red").count(), 12);
    turns.step();
    game.frames(10);
    let world = game.world_mut();
    let field = world
        .query_filtered::<Entity, With<NavField>>()
        .single(world)
        .unwrap();
    let mut agents = world.query::<(Entity, &Destination, &NavStatus)>();
    let agents = Vec::from_iter(
        agents
            .iter(world)
            .map(|(agent, to, &status)| (agent, to.chosen().unwrap(), status)),
    );
    for (agent, item, status) in agents {
        assert_eq!(game.ask(|it| it.claimant(item)), Some(agent));
        let is_far = game.position(item).x > 100.0;
        assert_eq!(
            status,
            if is_far {
                NavStatus::AtDoor
            } else {
                NavStatus::Arrived
            }
        );
    }
    assert_eq!(game.ask(|it| it.distance(field, tile(1, 0))), Ok(1.0));
}

#[test]
fn tags_are_saved_and_an_agent_keeps_the_entity_that_it_chose() {
    let mut game = game();
    let map = game.map(&".".repeat(20));
    let tree = |x: f32| (Transform::from_xyz(16.0 * x, 0.0, 0.0), NavTag::new("tree"));
    game.spawn((tree(19.0), Name::new("far")));
    let agent = game.agent(map, tile(5, 0), Destination::nearest_tagged("tree").claim());
    game.edit(agent).insert(Name::new("agent"));
    game.frames(2);
    game.spawn((tree(4.0), Name::new("near")));

    let mut game = load(&save(&game));
    let [agent, near, far] = ["agent", "near", "far"].map(|name| game.named(name));
    for tree in [far, near] {
        game.until_arrived(agent);
        assert_eq!(game.ask(|it| it.claimant(tree)), Some(agent));
        game.despawn(tree);
        game.update();
    }
}

#[test]
fn a_world_saved_by_the_first_version_carries_on() {
    assert_carries_on(include_str!("saved_world.ron"));
}

#[test]
fn an_agent_that_was_saved_while_it_came_to_rest_ends_on_a_centre() {
    let mut game = game();
    game.set_frame_rate(60.0);
    let map = game.map("......");
    let agent = game.agent(map, tile(0, 0), tile(5, 0));
    game.frames(36);
    game.edit(agent).remove::<Destination>();
    game.update();
    assert!((2.3..2.4).contains(&(game.position(agent).x / 16.0)));

    let mut game = load(&save(&game));
    game.frames(10);
    let mut agents = game.world_mut().query_filtered::<Entity, With<NavAgent>>();
    let agent = agents.single(game.world()).unwrap();
    assert_eq!(game.position(agent), Vec2::new(32.0, 0.0));
}

#[test]
fn a_range_is_saved_with_its_entity() {
    let mut game = game();
    let map = game.map(".2../.#..");
    let range = game.ask(|ask| ask.range(map, tile(0, 0), 3.0, &Terms::default()).unwrap());
    game.spawn((range.clone(), Transform::default()));
    let mut game = load(&save(&game));
    let mut ranges = game.world_mut().query::<&NavRange>();
    let loaded = ranges.single(game.world()).unwrap();
    assert!(loaded.tiles().eq(range.tiles()));
    assert_eq!(loaded.path(tile(2, 0)).unwrap().tiles().len(), 3);
}

/// A world in mid-game with each component, option and resource that the first version lacked.
fn late_features() -> String {
    let mut game = game();
    let rules = NavMap::default()
        .block(WALL)
        .opaque(2)
        .penalty(2, 1.0)
        .diagonals(Diagonals::AvoidCorners)
        .equal_diagonals()
        .only_rules()
        .offset(Vec2::ZERO)
        .chunked()
        .profile("scout", Profile::default().fog("red", 2));
    let rows = "......#./......../......#./2.....##";
    let map = game.map_of(MAP_TYPES[0], rows, rules);
    let exits = NavExits::default().toll(Sides::EAST, 2.0);
    let hazard = (NavPenalty(4.0), NavOpaque(true), exits);
    game.tile_mut(map, tile(1, 3)).insert(hazard);
    let at = |x: f32, y: f32| Transform::from_xyz(16.0 * x, 16.0 * y, 0.0);
    let door = (NavObstacle::new(map), NavDoor::Closed, NavPenalty(2.0));
    game.spawn((door, at(6.0, 1.0), Name::new("door")));
    let item = game.spawn((at(7.0, 0.0), Name::new("item")));
    let lure = game.spawn(NavField::with_values(map, [(tile(4, 3), -1.0)]));

    let terms = Terms::default().always_one_step();
    let archer = Destination::tile(5, 0).in_sight(2..=2).under(terms);
    for (name, from, order) in [
        (
            "hauler",
            tile(5, 1),
            Destination::nearest_entity([item]).claim(),
        ),
        ("archer", tile(0, 0), archer),
        ("scout", tile(0, 1), Destination::explore()),
        ("creep", tile(0, 2), Destination::field(lure)),
    ] {
        let agent = game.agent(map, from, order);
        game.edit(agent).insert((Name::new(name), NavPriority));
    }
    let scout = game.named("scout");
    game.edit(scout).insert(NavProfile::new("scout"));
    // The members of a group share a route only if the way is long.
    let road = game.map(&".".repeat(48));
    let discs = [("left", 0.0), ("right", 1.0)].map(|(name, x)| {
        let disc = Steering::new(0.3, 6.0).acceleration(30.0);
        game.spawn((Name::new(name), NavAgent(road), disc, at(x, 0.0)))
    });
    game.update();
    game.run(move |mut commands: Commands| commands.send_group(discs, vec2(720.0, 0.0)));
    game.frames(6);
    let range = game.ask(|ask| ask.range(map, tile(0, 0), 1.0, &Terms::NONE).unwrap());
    game.edit(item).insert(range);
    game.edit(map).insert(NavTurns::at_speed(4.0));
    game.insert_resource(NavCrowd::turn_based());
    game.insert_resource(NavBudget {
        work: 12_345,
        searches: 3,
    });
    save(&game)
}

fn assert_late_features_carry_on(saved: &str) {
    let mut game = load(saved);
    game.frames(5);
    let [door, item, hauler, archer, scout, creep, left, right] = [
        "door", "item", "hauler", "archer", "scout", "creep", "left", "right",
    ]
    .map(|name| game.named(name));
    let map = game.get::<NavAgent>(hauler).0;
    assert_eq!(game.world().resource::<NavBudget>().work, 12_345);
    assert_eq!(*game.world().resource::<NavCrowd>(), NavCrowd::turn_based());
    assert_eq!(*game.get::<NavTurns>(map), NavTurns::at_speed(4.0));
    assert_eq!(game.get::<NavRange>(item).tiles().count(), 4);
    assert_eq!(game.get::<Steering>(left).acceleration, 30.0);
    assert!(game.get::<NavFog>(map).is_explored("red", tile(0, 1)));
    assert_eq!(game.ask(|it| it.claimant(item)), Some(hauler));
    assert!(!game.ask(|it| it.sees(map, tile(0, 3), tile(2, 3))));
    let grid = game.get::<NavGraph>(map).navigator().unwrap().grid();
    let step = |from: TilePos, to: TilePos| grid.step_cost(from.into(), to.into());
    assert_eq!(step(tile(1, 3), tile(2, 3)), Some(3.0));
    assert_eq!(step(tile(2, 3), tile(1, 3)), Some(5.0));
    assert_eq!(step(tile(2, 0), tile(3, 1)), Some(1.0));

    game.edit(map).remove::<NavTurns>();
    game.frames(20);
    assert_eq!(game.status(hauler), NavStatus::AtDoor);
    game.edit(door).insert(NavDoor::Open);
    game.frames(200);
    assert_eq!(game.status(scout), NavStatus::Failed(NavError::AllExplored));
    for agent in [hauler, archer, creep, left, right] {
        assert_eq!(game.status(agent), NavStatus::Arrived);
    }
    assert_eq!(game.standing_on(hauler), Some(tile(7, 0)));
    assert_eq!(game.standing_on(archer).map(|it| it.x), Some(3));
    assert_eq!(game.standing_on(creep), Some(tile(4, 3)));
    for disc in [left, right] {
        assert!(game.position(disc).distance(vec2(720.0, 0.0)) < 24.0);
    }
}

#[test]
fn a_world_with_the_later_features_carries_on() {
    assert_late_features_carry_on(&late_features());
}

#[test]
fn a_world_saved_in_the_second_shape_carries_on() {
    assert_late_features_carry_on(include_str!("saved_world_2.ron"));
}

#[test]
fn an_array_of_tiles_is_saved_whole_in_a_few_bytes_a_tile() {
    let rng = &mut Pcg64::seed_from_u64(1);
    let odd = NavTile {
        blocked: true,
        cost: Some(0.1),
        walls: Sides::EAST,
        opaque: Some(false),
        penalty: Some(2.0),
        exits: NavExits::default()
            .barred(Sides::WEST)
            .toll_for("", Sides::EAST, 1.5),
        ..7.into()
    };
    for map_type in MAP_TYPES {
        let mut game = game();
        let tiles = NavTiles::new(map_type, uvec2(100, 80), vec2(16.0, 12.0))
            .anchored(TilemapAnchor::Center);
        let mut tiles = tiles.filled(|at| (at.y < 70).then(|| rng.random_range(1..4)));
        tiles.set(tile(3, 3), odd.clone());
        tiles.set(
            tile(4, 3),
            NavTile {
                penalty: Some(1.0),
                ..odd.clone()
            },
        );
        let map = game.spawn((
            tiles.clone(),
            rules(),
            Transform::default(),
            Name::new("map"),
        ));
        game.update();
        let agent = game.agent(map, tile(0, 0), tile(9, 9));
        game.edit(agent).insert(Name::new("agent"));
        let (saved, centre) = (save(&game), game.centre(map, tile(9, 9)));
        assert!(saved.len() < 3 * 8000, "{}", saved.len());

        let mut game = load(&saved);
        let [map, agent] = ["map", "agent"].map(|name| game.named(name));
        for at in (0..8000).map(|nth| tile(nth % 100, nth / 100)) {
            assert_eq!(game.get::<NavTiles>(map).get(at), tiles.get(at));
        }
        game.until_arrived(agent);
        assert_eq!(game.position(agent), centre);
    }
}

#[test]
fn an_array_that_was_cloned_from_a_tilemap_is_saved() {
    let mut game = game();
    let tilemap = game.map("..3.");
    game.update();
    let tiles = game.get::<NavTiles>(tilemap).clone();
    game.spawn((tiles, rules(), Transform::default(), Name::new("clone")));
    game.update();
    let mut game = load(&save(&game));
    let clone = game.named("clone");
    game.update();
    assert_eq!(game.cost(clone, tile(0, 0), tile(3, 0)), Ok(5.0));
}

#[test]
fn the_saved_shape_of_an_array_stays_readable_and_a_damaged_one_is_named() {
    let saved = r#"Array((map_type: "row-odd", size: (3, 2), grid_size: (16.0, 16.0), first: (0.0, 0.0),
        palette: [(index: 4, blocked: false, cost: Some(2.0), walls: 1, opaque: None, penalty: None,
            exits: [(Some("ship"), 16, None)])],
        places: "- 0*4 -"))"#;
    let tiles: NavTiles = ron::from_str(saved).unwrap();
    let expected = NavTile {
        cost: Some(2.0),
        walls: Sides::EAST,
        exits: NavExits::default().barred_for("ship", Sides::WEST),
        ..4.into()
    };
    assert_eq!(
        [tile(0, 0), tile(1, 1)].map(|at| tiles.get(at)),
        [None, Some(expected)]
    );
    for (good, bad, cause) in [
        ("0*4", "0*3", "only 5 of its 6"),
        ("0*4", "0*18446744073709551615", "more than its 6"),
        ("0*4", "1*4", r#""1*4" is not a run"#),
        ("row-odd", "rows", r#""rows" is not a type"#),
    ] {
        let error = ron::from_str::<NavTiles>(&saved.replace(good, bad)).unwrap_err();
        assert!(error.to_string().contains(cause), "{error}");
    }
}

#[test]
fn a_tilemap_that_is_loaded_over_itself_keeps_its_graph() {
    let mut game = game();
    let map = game.map(".3.");
    let copy = ron::to_string(game.get::<NavTiles>(map)).unwrap();
    assert_eq!(copy, "Derived");
    game.edit(map)
        .insert(ron::from_str::<NavTiles>(&copy).unwrap());
    game.update();
    assert_eq!(game.cost(map, tile(0, 0), tile(2, 0)), Ok(4.0));
}

#[test]
fn an_agent_goes_on_along_a_path_that_crosses_itself() {
    for frames in 1..39 {
        let mut game = game();
        let map = game.map("....");
        let path = game.tour(map, &[0, 3, 0, 2].map(|x| tile(x, 0)));
        let agent = game.agent(map, tile(0, 0), Destination::along(&path));
        game.edit(agent).insert(Name::new("agent"));
        game.frames(frames);
        let before = game.entered(agent).len();

        let mut game = load(&save(&game));
        let agent = game.named("agent");
        game.until_arrived(agent);
        // The tile on which it is loaded is the start of a journey, and is not reported.
        let (after, left) = (game.entered(agent), &path.tiles()[1 + before..]);
        assert!(
            after == left || after == left[1..],
            "after {frames} frames: {after:?}"
        );
    }
}
