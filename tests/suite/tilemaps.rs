//! The graph follows its tilemap.

use bevy::ecs::entity_disabling::Disabled;
use bevy::prelude::*;
use bevy_ecs_tilemap::prelude::*;
use bevy_tilenav::grid::CostError;
use bevy_tilenav::prelude::*;
use rand::SeedableRng;
use rand::seq::SliceRandom;
use rand_pcg::Pcg64;

use crate::support::game::{Game, Heard, MAP_TYPES, WALL, rules, tile};

fn costs(game: &mut Game, map: Entity) -> Vec<Option<f32>> {
    game.update();
    let (graph, width) = (game.get::<NavGraph>(map), game.get::<TilemapSize>(map).x);
    (0..width).map(|x| graph.cost(tile(x, 0))).collect()
}

#[test]
fn every_change_to_a_tile_counts_from_the_next_run() {
    let mut game = Game::new();
    for map_type in MAP_TYPES {
        let map = game.map_of(map_type, ".2 ", rules());
        let first = game.tile_entity(map, tile(0, 0));
        assert_eq!(costs(&mut game, map), [Some(1.0), Some(2.0), None]);

        game.edit(first).get_mut::<TileTextureIndex>().unwrap().0 = 5;
        assert_eq!(costs(&mut game, map), [Some(5.0), Some(2.0), None]);
        game.edit(first).get_mut::<TilePos>().unwrap().x = 2;
        assert_eq!(costs(&mut game, map), [None, Some(2.0), Some(5.0)]);
        game.edit(first).insert(NavCost(0.5));
        assert_eq!(costs(&mut game, map)[2], Some(0.5));
        game.edit(first).get_mut::<NavCost>().unwrap().0 = 0.25;
        assert_eq!(costs(&mut game, map)[2], Some(0.25));
        game.edit(first).insert(NavBlocked);
        assert_eq!(costs(&mut game, map)[2], None);
        game.edit(first).remove::<(NavBlocked, NavCost)>();
        assert_eq!(costs(&mut game, map)[2], Some(5.0));
        game.edit(first).insert(Disabled);
        assert_eq!(costs(&mut game, map)[2], None);
        game.edit(first).remove::<Disabled>();
        assert_eq!(costs(&mut game, map)[2], Some(5.0));
        game.edit(first).despawn();
        game.lay(map, tile(0, 0), 3);
        assert_eq!(costs(&mut game, map), [Some(3.0), Some(2.0), None]);
    }
}

#[test]
fn an_edit_keeps_the_landmarks() {
    let mut game = Game::new();
    let map = game.map("....2/...../.....");
    game.insert_resource(NavBudget {
        work: 1,
        ..default()
    });
    game.paint(map, tile(2, 1), WALL);
    game.update();
    assert_eq!(
        game.get::<NavGraph>(map)
            .navigator()
            .unwrap()
            .landmarks_ready(),
        16
    );
}

#[test]
fn tiles_may_swap_stack_and_change_maps() {
    let mut game = Game::new();
    let (map, other) = (game.map("23."), game.map(" .."));
    let [two, three] = [0, 1].map(|x| game.tile_entity(map, tile(x, 0)));
    game.edit(two).insert(tile(1, 0));
    game.edit(three).insert(tile(0, 0));
    assert_eq!(costs(&mut game, map), [Some(3.0), Some(2.0), Some(1.0)]);

    game.lay(map, tile(1, 0), 4);
    game.update();
    game.edit(two).despawn();
    game.edit(three).insert(TilemapId(other));
    assert_eq!(costs(&mut game, map), [None, Some(4.0), Some(1.0)]);
    assert_eq!(costs(&mut game, other)[0], Some(3.0));
}

#[test]
fn a_wall_stands_while_either_tile_names_it() {
    let mut game = Game::new();
    let map = game.map("../..");
    game.tile_mut(map, tile(0, 0)).insert(NavWalls(Sides::EAST));
    game.tile_mut(map, tile(1, 0)).insert(NavWalls(Sides::WEST));
    for (x, cost) in [(0, 3.0), (1, 1.0)] {
        game.update();
        game.tile_mut(map, tile(x, 0)).remove::<NavWalls>();
        game.update();
        assert_eq!(game.cost(map, tile(0, 0), tile(1, 0)), Ok(cost));
    }
}

#[test]
fn a_stray_tile_changes_nothing() {
    let mut game = Game::new();
    let map = game.map(&[".........."; 10].join("/"));
    let revision = |game: &Game| {
        game.get::<NavGraph>(map)
            .navigator()
            .unwrap()
            .grid()
            .revision()
    };
    let before = revision(&game);
    game.lay(map, tile(10, 5), WALL);
    game.lay(map, tile(u32::MAX, u32::MAX), WALL);
    game.update();
    assert_eq!(revision(&game), before);
    assert_eq!(game.get::<NavGraph>(map).cost(tile(0, 6)), Some(1.0));
}

#[test]
fn any_spawn_order_gives_the_same_path() {
    let rng = &mut Pcg64::seed_from_u64(1);
    let mut walks = Vec::new();
    for _ in 0..30 {
        let mut game = Game::new();
        let map = game.spawn(());
        let agent = game.spawn(FollowPath::tiles_per_second(4.0));
        let mut parts = [0, 1, 2, 3, 4];
        parts.shuffle(rng);
        for part in parts {
            match part {
                0 => _ = game.edit(map).insert(rules()),
                1 => _ = game.edit(agent).insert(NavAgent(map)),
                2 => _ = game.edit(agent).insert(Destination::tile(2, 2)),
                3 => {
                    let grid = TilemapGridSize::new(16.0, 16.0);
                    game.edit(map)
                        .insert((TilemapSize::new(3, 3), TilemapType::Square, grid));
                }
                _ => {
                    let mut tiles: Vec<_> = (0..9).map(|n| tile(n % 3, n / 3)).collect();
                    tiles.shuffle(rng);
                    tiles.into_iter().for_each(|at| _ = game.lay(map, at, 1));
                }
            }
            game.frames(2);
        }
        game.until_arrived(agent);
        walks.push(game.heard(agent));
    }
    assert_eq!(walks[0].len(), 6, "found, four tiles and arrived");
    assert!(walks.iter().all(|walk| *walk == walks[0]));
}

#[test]
fn a_map_may_be_resized_and_given_new_rules() {
    let mut game = Game::new();
    let map = game.map("..");
    game.lay(map, tile(2, 0), 7);
    let agent = game.agent(map, tile(0, 0), tile(2, 0));
    game.update();
    assert_eq!(
        game.status(agent),
        NavStatus::Failed(NoPath::GoalOffMap.into())
    );
    game.edit(map).insert(TilemapSize::new(3, 1));
    assert_eq!(costs(&mut game, map), [Some(1.0), Some(1.0), Some(7.0)]);
    game.edit(map).insert(NavMap::default().cost(5..8, 0.5));
    assert_eq!(costs(&mut game, map)[2], Some(0.5));
    game.until_arrived(agent);

    game.edit(map).remove::<NavMap>();
    assert_eq!(
        game.cost(map, tile(0, 0), tile(1, 0)),
        Err(NavError::MapNotReady)
    );
}

#[test]
fn a_bad_cost_on_a_tile_blocks_it_and_is_reported() {
    let mut game = Game::new();
    let map = game.map("..");
    for cost in [0.0, -2.0, f32::NAN] {
        game.tile_mut(map, tile(1, 0)).insert(NavCost(cost));
        assert_eq!(costs(&mut game, map)[1], None);
        let problems: Vec<_> = game.get::<NavGraph>(map).problems().collect();
        let cause = format!("a tile cost must be from 0.05 to 1000, not {cost}");
        assert_eq!(
            problems,
            [format!("tile (1, 0) is blocked because {cause}")]
        );
    }
    game.tile_mut(map, tile(1, 0)).insert(NavCost(2.0));
    game.update();
    assert_eq!(game.get::<NavGraph>(map).problems().count(), 0);
}

#[test]
fn a_faulty_map_fails_its_agents_once_with_the_reason() {
    let faults: [(fn(&mut EntityWorldMut), NavError); 5] = [
        (
            |map| _ = map.insert(rules().cost(3, f32::NAN)),
            CostError(f32::NAN).into(),
        ),
        (
            |map| _ = map.insert(TilemapSize::new(0, 0)),
            NavError::EmptyMap,
        ),
        (
            |map| _ = map.insert(TilemapSize::new(u32::MAX, 1)),
            NavError::MapTooLarge,
        ),
        (
            |map| _ = map.insert(Transform::from_scale(Vec3::ZERO)),
            NavError::FlatMap,
        ),
        (
            |map| _ = map.insert(TilemapGridSize::default()),
            NavError::FlatMap,
        ),
    ];
    for (spoil, reason) in faults {
        let mut game = Game::new();
        let map = game.map("....");
        let agent = game.agent(map, tile(0, 0), tile(3, 0));
        game.update();
        spoil(game.edit(map).insert(TilemapAnchor::Center));
        game.frames(5);
        assert_eq!(game.heard(agent), [Heard::Found, Heard::Failed(reason)]);
        assert!(game.position(agent).is_finite());
    }
}

#[test]
fn a_fixed_schedule_misses_no_removal() {
    let mut game = Game::with(NavPlugin::new(FixedUpdate));
    let map = game.map("..");
    game.set_frame_rate(1000.0);
    game.tile_mut(map, tile(1, 0)).despawn();
    game.frames(40);
    assert_eq!(costs(&mut game, map), [Some(1.0), None]);
}

#[test]
fn an_agent_that_fails_when_its_map_is_built_anew_ends_on_a_centre() {
    let mut game = Game::at_60();
    let map = game.map("....2.");
    let agent = game.agent(map, tile(0, 0), tile(5, 0));
    game.frames(20);
    let centres = [1, 2].map(|x| game.centre(map, tile(x, 0)).x);
    assert!(centres[0] < game.position(agent).x && game.position(agent).x < centres[1]);
    game.edit(map).insert(NavMap::default().block(2));
    game.frames(30);
    assert_eq!(
        game.status(agent),
        NavStatus::Failed(NoPath::Unreachable.into())
    );
    assert_eq!(game.position(agent).x, centres[0]);
}
