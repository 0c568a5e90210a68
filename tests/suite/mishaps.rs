//! Links that are busy or vanish, and agents that the game changes under way.

use bevy::prelude::*;
use bevy_ecs_tilemap::prelude::*;
use bevy_tilenav::prelude::*;

use crate::support::game::{ALL_KINDS, Game, Heard, Kind, MAP_TYPES, open_rows, rules, tile};

impl Game {
    /// Two floors with the same tiles, of which the second lies far off in the world.
    fn floors(&mut self, rows: &str, rules: NavMap) -> [Entity; 2] {
        let maps = [(); 2].map(|()| self.map_of(TilemapType::Square, rows, rules.clone()));
        self.teleport(maps[1], vec2(0.0, 1000.0));
        self.update();
        maps
    }

    fn has_failed(&self, agent: Entity) -> bool {
        self.heard(agent)
            .iter()
            .any(|it| matches!(it, Heard::Failed(_)))
    }
}

/// The frames in which ten bodies go each way between two rooms of 5x5.
fn frames_to_swap_rooms(map_type: TilemapType, is_one_map: bool) -> usize {
    let mut game = Game::at_60();
    let rows = [".....###....."; 5].join("/");
    let near = game.map_of(map_type, &rows, rules());
    let rooms = [
        (near, 0),
        (
            if is_one_map {
                near
            } else {
                game.map_of(map_type, &rows, rules())
            },
            8,
        ),
    ];
    game.spawn(NavLink::between(
        (rooms[0].0, tile(4, 2)),
        (rooms[1].0, tile(8, 2)),
    ));
    let place = |room: usize, nth: u32| tile(rooms[room].1 + room as u32 * 3 + nth / 5, nth % 5);
    let bodies = Vec::from_iter((0..20).map(|nth| {
        let [from, to] = [nth as usize / 10, 1 - nth as usize / 10];
        game.body(
            rooms[from].0,
            place(from, nth % 10),
            Destination::from(place(to, nth % 10)).on(rooms[to].0),
        )
    }));
    let frames = (1..5000).find(|_| {
        game.update();
        let places = bodies
            .iter()
            .map(|&it| (game.get::<NavAgent>(it).0, game.position(it)));
        let places = Vec::from_iter(places);
        for (nth, one) in places.iter().enumerate() {
            assert!(
                places[..nth]
                    .iter()
                    .all(|it| it.0 != one.0 || it.1.distance(one.1) > 4.0)
            );
        }
        bodies
            .iter()
            .all(|&it| game.status(it) == NavStatus::Arrived)
    });
    frames.unwrap()
}

#[test]
fn bodies_pass_each_other_on_a_ladder_as_they_do_on_stairs() {
    for map_type in [MAP_TYPES[0], MAP_TYPES[4]] {
        let [ladder, stairs] =
            [true, false].map(|is_one_map| frames_to_swap_rooms(map_type, is_one_map));
        println!("{map_type:?}: {ladder} frames on a ladder, and {stairs} on stairs");
        assert!(
            ladder <= stairs * 5 / 4 && ladder < 500,
            "{map_type:?}: {ladder} against {stairs}"
        );
    }
}

#[test]
fn a_body_leaves_a_ladder_out_if_a_sentry_stands_on_it() {
    let mut game = Game::at_60();
    let map = game.map(&format!("{}.....", "..#../".repeat(8)));
    game.spawn(NavLink::new(map, tile(1, 0), tile(3, 0)));
    game.idler(map, tile(1, 0), NavBody::Immovable);
    let body = game.body(map, tile(0, 0), tile(4, 0));
    game.until_arrived(body);
    assert!(game.entered(body).contains(&tile(2, 8)));
}

#[test]
fn a_body_goes_round_a_sentry_by_a_ladder() {
    let mut game = Game::at_60();
    let map = game.map("...../..#..");
    game.spawn(NavLink::new(map, tile(0, 1), tile(4, 1)).cost(9.0));
    game.idler(map, tile(2, 0), NavBody::Immovable);
    let body = game.body(map, tile(0, 0), tile(4, 0));
    game.until_arrived(body);
    assert!(
        game.entered(body)
            .windows(2)
            .any(|it| it == [tile(0, 1), tile(4, 1)])
    );
}

#[test]
fn a_body_takes_other_stairs_when_a_sentry_bars_the_nearest() {
    let mut game = Game::at_60();
    let [near, far] = game.floors("............", rules());
    for x in [0, 11] {
        game.spawn(NavLink::between((near, tile(x, 0)), (far, tile(x, 0))));
    }
    game.idler(near, tile(1, 0), NavBody::Immovable);
    let goal = Destination::tile(0, 0).on(far);
    let body = game.agent_of(Kind::Body, near, tile(3, 0), goal);
    game.until_arrived(body);
    assert!(game.entered(body).contains(&tile(11, 0)));
}

#[test]
fn an_agent_is_on_its_new_map_in_the_frame_in_which_it_says_so() {
    for kind in ALL_KINDS {
        let mut game = Game::at_60().with_own_movement();
        let [near, far] = game.floors("...../.....", rules());
        game.spawn(NavLink::between((near, tile(4, 0)), (far, tile(0, 1))));
        let agent = game.agent_of(kind, near, tile(0, 0), Destination::tile(4, 0).on(far));
        game.track_to_end(agent, |game, _| {
            assert_eq!(
                game.get::<NavAgent>(agent).0 == far,
                game.position(agent).y > 500.0,
                "{kind:?}"
            );
        });
        assert!(
            !game.has_failed(agent) && game.standing_on(agent) == Some(tile(4, 0)),
            "{kind:?}"
        );
    }
}

#[test]
fn a_body_in_the_fog_comes_out_on_a_free_tile_if_its_landing_is_taken() {
    let mut game = Game::at_60();
    let [near, far] = game.floors(
        "#.###/#.#../#....",
        rules().profile("scout", Profile::default().fog("red", 1)),
    );
    game.spawn(NavLink::between((near, tile(4, 1)), (far, tile(1, 1))));
    for taken in [tile(1, 1), tile(1, 0)] {
        game.idler(far, taken, NavBody::Immovable);
    }
    let body = game.body(near, tile(4, 2), Destination::tile(4, 1).on(far));
    game.edit(body).insert(NavProfile::new("scout"));
    game.track_to_end(body, |game, _| {
        let (map, on) = (
            game.get::<NavAgent>(body).0,
            game.standing_on(body).unwrap(),
        );
        assert!(
            game.get::<NavGraph>(map).cost(on).is_some(),
            "{on:?} is a wall"
        );
    });
}

#[test]
fn a_velocity_means_nothing_to_an_agent_that_is_no_longer_round() {
    let mut game = Game::at_60();
    let map = game.chunked_world();
    (0..2).for_each(|x| _ = game.open_chunk(map, x, 0));
    game.update();
    let agent = game.agent_of(Kind::Round, map, tile(0, 0), tile(15, 0));
    game.frames(20);
    game.set_kind(agent, Kind::Body);
    game.update();
    let track = game.track_to_end(agent, |game, frame| {
        game.edit(agent)
            .insert(NavVelocity(vec2(900.0, frame as f32)));
        if frame % 20 == 7 {
            game.open_chunk(map, frame as i32 / 20, 1);
        }
    });
    assert!(track.moves().all(|by| by.length() < 0.07));
}

#[test]
fn a_disc_that_was_made_with_no_speed_walks_once_it_has_some() {
    let mut game = Game::at_60();
    let map = game.map(&open_rows(16));
    let agent = game.agent_of(Kind::Round, map, tile(0, 0), tile(15, 0));
    game.edit(agent).insert(Steering::new(0.35, 0.0));
    game.frames(5);
    game.edit(agent).get_mut::<Steering>().unwrap().speed = 4.0;
    assert!(game.track(agent, 180, |_, _| {}).length() > 11.5);
}

#[test]
fn an_agent_that_is_put_back_goes_on_from_there() {
    for kind in ALL_KINDS {
        let mut game = Game::at_60().with_own_movement();
        let map = game.map("............");
        let agent = game.agent_of(kind, map, tile(0, 0), tile(11, 0));
        while game.position(agent).x < 5.7 * 16.0 {
            game.update();
        }
        game.teleport(agent, vec2(4.55 * 16.0, 0.0));
        game.update();
        assert!(game.position(agent).x < 5.1 * 16.0, "{kind:?}");
        game.until_arrived(agent);
    }
}

#[test]
fn a_disabling_component_of_the_game_puts_an_agent_to_sleep() {
    #[derive(Component)]
    struct Asleep;
    for kind in ALL_KINDS {
        let register = |app: &mut App| app.world_mut().register_disabling_component::<Asleep>();
        let mut game = Game::with((register, NavPlugin::default())).with_own_movement();
        game.set_frame_rate(60.0);
        let map = game.map(&".".repeat(30));
        let agent = game.agent_of(kind, map, tile(0, 0), tile(29, 0));
        game.frames(40);
        game.edit(agent).insert(Asleep);
        let (heard, place) = (game.heard(agent), game.position(agent));
        game.frames(300);
        assert_eq!(
            (game.heard(agent), game.position(agent)),
            (heard, place),
            "{kind:?}"
        );
        game.edit(agent).remove::<Asleep>();
        let track = game.track_to_end(agent, |_, _| {});
        assert!(
            track.len() < 430 && track.moves().all(|by| by.length() < 0.6),
            "{kind:?}"
        );
    }
}

#[test]
fn an_agent_on_a_field_fails_when_the_map_of_that_is_despawned() {
    for (kind, is_own_map) in ALL_KINDS
        .into_iter()
        .flat_map(|it| [(it, true), (it, false)])
    {
        let mut game = Game::at_60().with_own_movement();
        let [own, other] = game.floors("............", rules());
        let map = if is_own_map { own } else { other };
        let field = game.spawn(NavField::new(map, tile(11, 0)));
        let agent = game.agent_of(kind, own, tile(0, 0), Destination::field(field));
        game.frames(20);
        game.despawn(map);
        game.frames(3);
        assert_eq!(
            game.status(agent),
            NavStatus::Failed(NavError::MapGone),
            "{kind:?}"
        );
    }
}

#[test]
fn a_jump_that_the_game_animates_ends_well_though_the_link_has_gone() {
    let set_speed = |entity: &mut EntityWorldMut, speed| {
        entity
            .get_mut::<FollowPath>()
            .into_iter()
            .for_each(|mut it| it.speed = speed);
        entity
            .get_mut::<Steering>()
            .into_iter()
            .for_each(|mut it| it.speed = speed);
    };
    for kind in ALL_KINDS {
        let mut game = Game::at_60().with_own_movement();
        let map = game.map("..###..");
        let link = game.spawn(NavLink::new(map, tile(1, 0), tile(5, 0)).cost(4.0));
        let agent = game.agent_of(kind, map, tile(0, 0), tile(6, 0));
        game.edit(agent)
            .observe(move |on: On<LinkEntered>, mut commands: Commands| {
                commands
                    .entity(on.entity)
                    .queue(move |mut it: EntityWorldMut| set_speed(&mut it, 0.0));
            });
        game.frames(25);
        for frame in 1..=32 {
            if frame == 8 {
                game.despawn(link);
            }
            game.teleport(agent, vec2(16.0 + 2.0 * frame as f32, 0.0));
            game.update();
        }
        set_speed(&mut game.edit(agent), 4.0);
        assert!(game.until_arrived(agent) < 30, "{kind:?}");
        assert!(!game.has_failed(agent), "{kind:?}: {:?}", game.heard(agent));
    }
}

#[test]
fn an_agent_takes_an_order_that_another_observer_gives_it_as_it_enters_a_link() {
    for (kind, is_one_map) in ALL_KINDS
        .into_iter()
        .flat_map(|it| [(it, true), (it, false)])
    {
        let mut game = Game::at_60().with_own_movement();
        let [near, other] = game.floors("...#...", rules());
        let far = if is_one_map { near } else { other };
        game.spawn(NavLink::between((near, tile(2, 0)), (far, tile(4, 0))).cost(3.0));
        let [first, second] = [(); 2]
            .map(|()| game.agent_of(kind, near, tile(0, 0), Destination::tile(6, 0).on(far)));
        game.edit(first).remove::<NavBody>();
        game.edit(first)
            .observe(move |_: On<LinkEntered>, mut commands: Commands| {
                commands
                    .entity(second)
                    .insert(Destination::tile(0, 0).on(near));
            });
        game.frames(300);
        assert_eq!(game.status(second), NavStatus::Arrived, "{kind:?}");
        assert!(game.position(second).length() < 1.0, "{kind:?}");
    }
}

#[test]
fn an_agent_that_the_game_moves_can_be_called_back_from_a_link() {
    for is_teleported in [false, true] {
        let mut game = Game::at_60();
        let map = game.map(".....#...");
        game.spawn(NavLink::new(map, tile(4, 0), tile(6, 0)));
        let agent = game.agent_of(Kind::Manual, map, tile(4, 0), tile(8, 0));
        game.frames(5);
        assert_eq!(game.get::<NavPath>(agent).next(), Some(tile(6, 0)));
        if is_teleported {
            game.teleport(agent, Vec2::ZERO);
        }
        game.order(agent, tile(2, 0));
        game.frames(2);
        let next = tile(if is_teleported { 1 } else { 3 }, 0);
        assert_eq!(game.get::<NavPath>(agent).next(), Some(next));
    }
}
