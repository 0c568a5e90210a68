//! Saved worlds, clocks and states.

use bevy::asset::{LoadFromPath, UntypedHandle};
use bevy::ecs::entity::EntityHashMap;
use bevy::prelude::*;
use bevy::state::app::StatesPlugin;
use bevy::world_serialization::serde::WorldDeserializer;
use bevy_ecs_tilemap::prelude::*;
use bevy_tilenav::prelude::*;
use serde::de::DeserializeSeed;

use crate::support::game::{Game, MAP_TYPES, WALL, tile};

/// A game that can save its tilemaps, as `TilemapPlugin` would let it.
fn game() -> Game {
    let mut game = Game::new();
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

fn save(game: &Game) -> String {
    let world = game.world();
    let registry = world.resource::<AppTypeRegistry>().read();
    let entities = world.iter_entities().filter(|entity| {
        entity.contains::<Transform>()
            || entity.contains::<TilePos>()
            || entity.contains::<NavField>()
            || entity.contains::<NavLink>()
    });
    let builder =
        DynamicWorldBuilder::from_world(world, &registry).deny_component::<GlobalTransform>();
    builder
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
    game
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

#[test]
fn a_fixed_schedule_keeps_time_and_a_paused_clock_stops_everybody() {
    for plugin in [NavPlugin::default(), NavPlugin::new(FixedUpdate)] {
        let mut game = Game::with(plugin);
        let map = game.map("........./.........");
        let agents = [0, 1].map(|y| game.agent(map, tile(0, y), tile(8, y)));
        game.edit(agents[1]).insert(NavBody::Yielding);
        game.frames(10);
        game.world_mut().resource_mut::<Time<Virtual>>().pause();
        let before = agents.map(|agent| game.position(agent));
        game.frames(50);
        assert_eq!(agents.map(|agent| game.position(agent)), before);
        game.world_mut().resource_mut::<Time<Virtual>>().unpause();
        game.frames(28);
        assert_eq!(
            agents.map(|agent| game.status(agent)),
            [NavStatus::Moving; 2]
        );
        game.frames(4);
        assert_eq!(
            agents.map(|agent| game.status(agent)),
            [NavStatus::Arrived; 2]
        );
    }
}

#[derive(States, Clone, Debug, Default, PartialEq, Eq, Hash)]
enum Mode {
    #[default]
    Playing,
    Building,
}

#[test]
fn edits_made_in_another_state_count_when_play_goes_on() {
    let mut game = Game::new();
    let sets = (NavSystems::Sync, NavSystems::Plan, NavSystems::Follow);
    game.add_plugins(StatesPlugin)
        .init_state::<Mode>()
        .configure_sets(Update, sets.run_if(in_state(Mode::Playing)));
    let map = game.map("S...G/.###./.....");
    let agent = game.agent(map, tile(0, 0), tile(4, 0));
    game.frames(3);
    game.insert_resource(NextState::Pending(Mode::Building));
    game.update();
    let before = game.position(agent);
    game.tile_mut(map, tile(2, 0)).despawn();
    game.frames(30);
    assert_eq!(game.position(agent), before);
    game.insert_resource(NextState::Pending(Mode::Playing));
    game.until_arrived(agent);
    assert!(game.entered(agent).contains(&tile(2, 2)));
}
