//! Entities as destinations and as obstacles, and the links that lead to them.

use bevy::ecs::entity_disabling::Disabled;
use bevy::prelude::*;
use bevy_ecs_tilemap::prelude::*;
use bevy_tilenav::prelude::*;

use crate::support::game::{Game, Heard, MAP_TYPES, open_rows, rules, tile, tile_of};

impl Game {
    fn obstacle(&mut self, map: Entity, at: TilePos, [width, height]: [u8; 2]) -> Entity {
        let place = Transform::from_translation(self.centre(map, at).extend(0.0));
        self.spawn((NavObstacle::new(map).size(width, height), place))
    }

    fn blocked_tiles(&self, map: Entity) -> Vec<TilePos> {
        let grid = self.get::<NavGraph>(map).navigator().unwrap().grid();
        let blocked = grid.positions().filter(|&pos| !grid.is_open(pos));
        blocked.map(tile_of).collect()
    }
}

#[test]
fn of_two_links_that_are_swapped_in_one_frame_the_enabled_one_is_used() {
    let mut game = Game::new();
    let floors = [(); 2].map(|()| game.map("......"));
    let [near, far] = [1, 4].map(|x| {
        game.spawn(NavLink::between(
            (floors[0], tile(x, 0)),
            (floors[1], tile(x, 0)),
        ))
    });
    game.edit(far).insert(Disabled);
    let agent = game.agent(floors[0], tile(0, 0), Destination::tile(0, 0).on(floors[1]));
    game.frames(2);
    game.edit(near).insert(Disabled);
    game.edit(far).remove::<Disabled>();
    game.until_arrived(agent);
    let entered = game.entered(agent);
    assert!(
        entered
            .iter()
            .map(|at| at.x)
            .eq([1, 2, 3, 4, 4, 3, 2, 1, 0]),
        "{entered:?}"
    );
}

#[test]
fn terms_that_block_the_landing_of_a_link_leave_no_route() {
    for map_type in MAP_TYPES {
        let mut game = Game::new();
        let floors = [(); 2].map(|()| game.map_of(map_type, &open_rows(4), rules()));
        game.spawn(NavLink::between(
            (floors[0], tile(3, 3)),
            (floors[1], tile(1, 1)),
        ));
        let to = Destination::tile(3, 2).on(floors[1]);
        let barred = to.clone().under(Terms::default().blocked([tile(1, 1)]));
        let agent = game.agent(floors[0], tile(0, 0), barred.clone());
        game.frames(2);
        let failure = |to: &Destination, game: &mut Game| {
            game.ask(|ask| ask.route(floors[0], tile(0, 0), to.clone()).err())
        };
        let unreachable = NavError::from(NoPath::Unreachable);
        assert_eq!(failure(&to, &mut game), None);
        assert_eq!(failure(&barred, &mut game), Some(unreachable));
        assert_eq!(game.status(agent), NavStatus::Failed(unreachable));
    }
}

#[test]
fn a_pathfinder_finds_an_entity_that_has_just_been_spawned() {
    for has_transform_plugin in [false, true] {
        let mut game = Game::new();
        if has_transform_plugin {
            game.add_plugins(TransformPlugin);
        }
        let map = game.map(&open_rows(6));
        let goal_for = |game: &mut Game, target| {
            game.ask(|ask| {
                ask.path(map, tile(1, 1), Destination::entity(target))
                    .unwrap()
                    .goal()
            })
        };
        for x in [3, 4] {
            let parent = game.spawn(Transform::from_xyz(16.0 * x as f32, 0.0, 0.0));
            let target = game.spawn((Transform::from_xyz(0.0, 32.0, 0.0), ChildOf(parent)));
            assert_eq!(goal_for(&mut game, target), Some(tile(x, 2)));
            game.update();
            game.teleport(target, Vec2::new(0.0, 80.0));
            game.update();
            assert_eq!(goal_for(&mut game, target), Some(tile(x, 5)));
        }
    }
}

#[test]
fn a_follower_goes_with_its_leader_from_map_to_map() {
    for map_type in MAP_TYPES {
        for far_corner in [Vec3::ZERO, Vec3::X * 1000.0] {
            let mut game = Game::at_60();
            let floors = [(); 2].map(|()| game.map_of(map_type, &open_rows(8), rules()));
            game.edit(floors[1])
                .insert(Transform::from_translation(far_corner));
            game.spawn(NavLink::between(
                (floors[0], tile(7, 7)),
                (floors[1], tile(0, 0)),
            ));
            let leader = game.agent(floors[0], tile(2, 2), tile(2, 2));
            let follower = game.agent(floors[0], tile(0, 0), Destination::entity(leader).beside());
            for floor in [floors[1], floors[0]] {
                game.order(leader, Destination::tile(4, 4).on(floor));
                game.until_arrived(leader);
                game.frames(90);
                assert_eq!(
                    (game.status(follower), game.get::<NavAgent>(follower).0),
                    (NavStatus::Arrived, floor)
                );
                let at = game.standing_on(follower).unwrap();
                assert_eq!(game.cost(floor, at, tile(4, 4)), Ok(1.0));
                assert!(
                    !game
                        .heard(follower)
                        .iter()
                        .any(|heard| matches!(heard, Heard::Failed(_)))
                );
            }
        }
    }
}

#[test]
fn beside_and_within_count_from_a_whole_footprint() {
    for map_type in MAP_TYPES {
        for is_obstacle in [true, false] {
            let mut game = Game::new();
            let rules = rules().profile("big", Profile::default().size(3));
            let [map, bare] =
                [(); 2].map(|()| game.map_of(map_type, &open_rows(15), rules.clone()));
            let mut target = game.obstacle(map, tile(9, 7), [3, 3]);
            game.update();
            let covered = game.blocked_tiles(map);
            if !is_obstacle {
                let place = *game.get::<Transform>(target);
                game.edit(target).despawn();
                target = game.spawn((NavAgent(map), NavProfile::new("big"), place));
            }
            let gap = game.ask(|ask| {
                ask.path(bare, tile(0, 7), Destination::nearest(covered.clone()))
                    .unwrap()
                    .cost()
            });
            let near = Destination::entity(target);
            for (to, short_by) in [(near.clone().beside(), 1.0), (near.within(3), 3.0)] {
                let agent = game.agent(map, tile(0, 7), to);
                game.until_arrived(agent);
                assert_eq!(
                    game.entered(agent).len() as f32,
                    gap - short_by,
                    "{map_type:?} {is_obstacle}"
                );
            }
        }
    }
}

#[test]
fn an_agent_walks_out_from_under_a_new_obstacle() {
    for map_type in MAP_TYPES {
        for (size, has_body) in [(3, false), (3, true), (5, false), (5, true)] {
            let mut game = Game::at_60();
            let map = game.map_of(map_type, &open_rows(15), rules());
            let direct = game.cost(map, tile(7, 7), tile(14, 7)).unwrap();
            let agent = game.agent(map, tile(7, 7), tile(7, 7));
            if has_body {
                game.edit(agent).insert(NavBody::Yielding);
            }
            game.update();
            game.obstacle(map, tile(7, 7), [size; 2]);
            game.update();
            game.order(agent, tile(14, 7));
            let track = game.track_to_end(agent, |_, _| ());
            assert!(track.moves().all(|by| by.length() < 0.07));
            assert!(
                game.entered(agent).len() as f32 <= direct + 1.0,
                "{map_type:?} {size}"
            );
        }
    }
}

#[test]
fn an_obstacle_turns_with_its_transform() {
    let mut game = Game::new();
    let map = game.map(&open_rows(5));
    let obstacle = game.obstacle(map, tile(2, 2), [3, 1]);
    let [row, column] = [[1, 2, 3].map(|x| tile(x, 2)), [1, 2, 3].map(|y| tile(2, y))];
    for (degrees, covered) in [
        (0.0, row),
        (90.0, column),
        (180.0, row),
        (-80.0, column),
        (20.0, row),
    ] {
        let mut entity = game.edit(obstacle);
        entity.get_mut::<Transform>().unwrap().rotation =
            Quat::from_rotation_z(f32::to_radians(degrees));
        game.update();
        assert_eq!(game.blocked_tiles(map), covered, "{degrees}");
    }
}

#[test]
fn a_map_stays_where_it_is_drawn_when_only_its_parent_is_disabled() {
    let mut game = Game::new();
    let (map, parent) = (
        game.map("..."),
        game.spawn(Transform::from_xyz(1000.0, 0.0, 0.0)),
    );
    game.edit(map).insert(ChildOf(parent));
    game.update();
    game.edit(parent).insert(Disabled);
    game.frames(2);
    assert_eq!(game.centre(map, tile(1, 0)), Vec2::new(1016.0, 0.0));
}
