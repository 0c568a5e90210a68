//! Doors, and tiles that are avoided and do not slow.

use bevy::ecs::entity_disabling::Disabled;
use bevy::prelude::*;
use bevy_tilenav::prelude::*;

use crate::support::chunks::{Source, at};
use crate::support::game::{
    Game, Heard, KINDS, Kind, MAP_TYPES, WALL, open_rows, rules, tile, until,
};

const HALL: &str = "........./........./........./####.####/........./........./.........";

fn door(game: &mut Game, map: Entity, x: u32, y: u32) -> Entity {
    let place = Transform::from_translation(game.centre(map, tile(x, y)).extend(0.0));
    game.spawn((place, NavObstacle::new(map), NavDoor::Closed))
}

#[test]
fn every_kind_of_agent_walks_up_waits_and_goes_through() {
    for (map_type, kind) in MAP_TYPES
        .into_iter()
        .flat_map(|it| KINDS.map(|kind| (it, kind)))
    {
        let mut game = Game::at_60().with_own_movement();
        let map = game.map_of(map_type, HALL, rules());
        let door = door(&mut game, map, 4, 3);
        let agent = game.agent_of(kind, map, tile(4, 0), tile(4, 6));
        for _ in 0..200 {
            game.update();
            assert!(
                game.standing_on(agent).unwrap().y < 3,
                "{map_type:?} {kind:?}"
            );
        }
        assert_eq!(
            (game.status(agent), game.standing_on(agent).unwrap().y),
            (NavStatus::AtDoor, 2),
            "{map_type:?} {kind:?}"
        );
        assert!(!game.ask(|it| it.sees(map, tile(4, 2), tile(4, 4))));
        game.edit(door).insert(NavDoor::Open);
        game.frames(2);
        assert_eq!(
            game.status(agent),
            NavStatus::Moving,
            "{map_type:?} {kind:?}"
        );
        assert!(game.until_arrived(agent) < 90, "{map_type:?} {kind:?}");
        let counts = [Heard::Door(door), Heard::Found].map(|it| game.count(agent, it));
        assert_eq!(counts, [1, 1], "{map_type:?} {kind:?}");
    }
}

#[test]
fn a_door_that_opens_and_shuts_makes_nobody_plan_again() {
    let mut game = Game::at_60();
    let map = game.map(
        &[
            open_rows(20),
            format!("{0}.{0}#", "#".repeat(9)),
            open_rows(20),
        ]
        .join("/"),
    );
    let door = game.tile_entity(map, tile(9, 20));
    game.edit(door).insert(NavDoor::Closed);
    let field = game.spawn(NavField::new(map, tile(19, 40)));
    let mut agents = vec![game.agent(map, tile(0, 0), Destination::field(field))];
    for nth in 0..60 {
        let (x, y) = (nth % 20, nth / 20);
        agents.push(game.agent_of(KINDS[y as usize], map, tile(x, y), tile(x, 40 - 2 * y)));
    }
    game.frames(100);
    let mut searches = 0.0;
    for frame in 0..3600 {
        let state = [NavDoor::Open, NavDoor::Closed][frame / 45 % 2];
        game.edit(door).insert(state);
        game.update();
        // Those who touch push each other off their routes.
        searches += game.measured(&NavDiagnostics::SEARCHES) * f64::from(frame < 100);
    }
    assert_eq!(searches, 0.0);
    for (nth, agent) in agents.into_iter().enumerate() {
        assert_eq!(game.status(agent), NavStatus::Arrived, "{nth}");
        assert!(nth > 40 || game.count(agent, Heard::Found) <= 1);
    }
}

#[test]
fn a_penalty_turns_agents_aside_and_does_not_slow_them() {
    for kind in [Kind::Stepped, Kind::Body, Kind::Round] {
        let time = |rows, rules, fire: Option<f32>| {
            let mut game = Game::at_60();
            let map = game.map_of(MAP_TYPES[0], rows, rules);
            if let Some(penalty) = fire {
                game.spawn((
                    NavObstacle::new(map),
                    NavPenalty(penalty),
                    Transform::from_xyz(32.0, 0.0, 0.0),
                ));
            }
            let agent = game.agent_of(kind, map, tile(0, 0), tile(4, 0));
            let frames = game.until_arrived(agent);
            (
                frames,
                game.cost(map, tile(0, 0), tile(4, 0)).unwrap(),
                game.entered(agent).contains(&tile(2, 0)),
            )
        };
        let plain = NavMap::default().block(WALL);
        let (frames, ..) = time("..2..", plain.clone(), None);
        assert_eq!(
            time("..2..", plain.clone().penalty(2, 50.0), None),
            (frames, 54.0, true)
        );
        assert_eq!(
            time("..2..", plain.clone(), Some(9.0)),
            (frames, 13.0, true)
        );
        let (_, cost, has_crossed) = time("..2../.....", plain.penalty(2, 50.0), None);
        assert_eq!((cost, has_crossed), (6.0, false));
    }
}

#[test]
fn penalties_and_doors_go_by_profile() {
    let mut game = Game::new();
    let rules = NavMap::default()
        .penalty(2, 5.0)
        .profile("imp", Profile::default().penalty(2, 0.0))
        .profile("ogre", Profile::default().size(2));
    let map = game.map_of(MAP_TYPES[0], "..2....../..2......", rules);
    let cost = |game: &mut Game, profile: &'static str| {
        game.update();
        game.ask(|it| it.path((map, profile), tile(0, 0), tile(7, 0)))
            .map(|it| it.cost())
            .ok()
    };
    assert_eq!(
        ["", "imp", "ogre"].map(|it| cost(&mut game, it)),
        [Some(12.0), Some(7.0), Some(17.0)]
    );
    let gate = NavObstacle::new(map).size(1, 2).passable_by("ogre");
    let gate = game.spawn((
        gate,
        NavDoor::Closed,
        NavPenalty(1.0),
        Transform::from_xyz(80.0, 8.0, 0.0),
    ));
    assert_eq!(
        ["", "imp", "ogre"].map(|it| cost(&mut game, it)),
        [None, None, Some(19.0)]
    );
    let ogre = game.agent(map, tile(0, 0), tile(7, 0));
    game.teleport(ogre, vec2(8.0, 8.0));
    game.edit(ogre).insert(NavProfile::new("ogre"));
    game.frames(17);
    assert_eq!(
        (game.status(ogre), game.position(ogre)),
        (NavStatus::AtDoor, vec2(56.0, 8.0))
    );
    game.edit(gate).insert(NavPenalty(f32::NAN));
    assert_eq!(cost(&mut game, "imp"), None);
    game.tile_mut(map, tile(1, 0)).insert(NavPenalty(-1.0));
    game.update();
    assert!(game.problems(map)[0].contains("(1, 0)"));
}

#[test]
fn nobody_cuts_the_corner_of_a_closed_door_or_is_caught_by_one() {
    let mut game = Game::at_60();
    let map = game.map_of(
        MAP_TYPES[0],
        "..../#...",
        rules().diagonals(Diagonals::CutOneCorner),
    );
    let doors = [door(&mut game, map, 1, 0), door(&mut game, map, 2, 1)];
    let agent = game.agent(
        map,
        tile(0, 0),
        Destination::waypoints([tile(1, 1), tile(3, 1)]),
    );
    game.frames(30);
    assert_eq!(
        (game.position(agent), game.heard(agent).pop()),
        (Vec2::ZERO, Some(Heard::Door(doors[0])))
    );
    doors
        .into_iter()
        .for_each(|it| _ = game.edit(it).insert(NavDoor::Open));
    game.frames(26);
    game.edit(doors[1]).insert(NavDoor::Closed);
    assert!(game.until_arrived(agent) < 30);
}

#[test]
fn a_door_on_a_chunk_lies_where_its_tile_does_and_waiting_ends_when_it_is_locked() {
    let mut game = Game::at_60();
    let map = game.chunked_world();
    let index = |at: IVec2| if at.y == 0 { 1 } else { WALL };
    let chunks = [0, -1].map(|x| game.chunk((Source::Tilemap, map), (8, ivec2(x, 0)), index));
    let door = game.tile_entity(chunks[1], tile(5, 0));
    game.edit(door).insert(NavDoor::Closed);
    game.frames(2);
    let agent = game.agent(map, at(1, 0), ivec2(-7, 0));
    game.frames(90);
    assert_eq!(
        (game.status(agent), game.standing_on(agent)),
        (NavStatus::AtDoor, Some(at(-2, 0)))
    );
    game.edit(door).insert(NavBlocked);
    game.frames(5);
    assert_eq!(
        game.status(agent),
        NavStatus::Failed(NoPath::Unreachable.into())
    );
    game.edit(door).remove::<(NavBlocked, NavDoor)>();
    game.until_arrived(agent);
}

fn corridor_with_door(x: u32) -> (Game, Entity, Entity) {
    let mut game = Game::at_60().with_own_movement();
    let map = game.map("......");
    let door = door(&mut game, map, x, 0);
    game.update();
    (game, map, door)
}

#[test]
fn one_who_is_sent_from_just_before_a_door_knocks_once_and_waits() {
    for (kind, is_smoothed) in KINDS.into_iter().flat_map(|it| [(it, false), (it, true)]) {
        let (mut game, map, door) = corridor_with_door(3);
        let to = |x| match is_smoothed {
            true => Destination::tile(x, 0).smoothed(),
            false => Destination::tile(x, 0),
        };
        let agent = game.agent_of(kind, map, tile(2, 0), to(5));
        game.teleport(agent, Vec2::new(35.0, 0.0));
        game.frames(60);
        let counts = [Heard::Door(door), Heard::Found].map(|it| game.count(agent, it));
        assert_eq!(counts, [1, 1], "{kind:?}");
        game.order(agent, to(4));
        game.frames(60);
        assert_eq!(game.status(agent), NavStatus::AtDoor, "{kind:?}");
        assert_eq!(game.standing_on(agent), Some(tile(2, 0)), "{kind:?}");
        game.edit(door).insert(NavDoor::Open);
        game.until_arrived(agent);
    }
}

#[test]
fn a_game_that_hops_several_tiles_in_a_frame_is_not_led_through_a_door() {
    for start in 0..3 {
        let (mut game, map, door) = corridor_with_door(3);
        let place = Transform::from_xyz(16.0 * start as f32, 0.0, 0.0);
        let agent = game.spawn((place, NavAgent(map), Destination::tile(5, 0)));
        let hop = |agents: Query<(&mut NavPath, &mut Transform)>| {
            for (mut path, mut place) in agents {
                while let Some(next) = path.next() {
                    place.translation.x = 16.0 * next.x as f32;
                    path.advance();
                }
            }
        };
        game.add_systems(
            Update,
            hop.after(NavSystems::Plan).before(NavSystems::Follow),
        );
        game.frames(20);
        assert_eq!(game.standing_on(agent), Some(tile(2, 0)));
        assert_eq!(game.count(agent, Heard::Door(door)), 1);
        game.edit(door).insert(NavDoor::Open);
        game.until_arrived(agent);
    }
}

#[test]
fn a_door_on_the_far_end_of_the_stairs_is_waited_for() {
    for kind in KINDS {
        let (mut game, upstairs, door) = corridor_with_door(0);
        let map = game.map("....");
        game.spawn(NavLink::between((map, tile(3, 0)), (upstairs, tile(0, 0))));
        let agent = game.agent_of(kind, map, tile(0, 0), Destination::tile(3, 0).on(upstairs));
        game.frames(200);
        assert_eq!(game.status(agent), NavStatus::AtDoor, "{kind:?}");
        assert_eq!(game.get::<NavAgent>(agent).0, map);
        game.edit(door).insert(NavDoor::Open);
        game.until_arrived(agent);
        assert_eq!(game.count(agent, Heard::Door(door)), 1, "{kind:?}");
    }
}

#[test]
fn a_door_that_is_shut_again_at_once_is_knocked_at_again() {
    for kind in KINDS {
        let (mut game, map, door) = corridor_with_door(3);
        game.add_observer(|reached: On<DoorReached>, mut commands: Commands| {
            commands.entity(reached.door).insert(NavDoor::Open);
        });
        let agent = game.agent_of(kind, map, tile(0, 0), tile(5, 0));
        until(&mut game, |it| *it.get::<NavDoor>(door) == NavDoor::Open);
        game.edit(door).insert(NavDoor::Closed);
        game.until_arrived(agent);
        assert_eq!(game.count(agent, Heard::Door(door)), 2, "{kind:?}");
    }
}

#[test]
fn so_is_one_that_has_opened_and_shut_between_two_turns() {
    for kind in [Kind::Stepped, Kind::Body, Kind::Round] {
        let (mut game, map, door) = corridor_with_door(2);
        game.edit(map).insert(NavTurns::at_speed(4.0));
        let agent = game.agent_of(kind, map, tile(0, 0), tile(5, 0));
        for knocks in 1..3 {
            for _ in 0..3 {
                game.edit(map).get_mut::<NavTurns>().unwrap().step();
                until(&mut game, |it| it.get::<NavTurns>(map).is_still());
            }
            assert_eq!(game.count(agent, Heard::Door(door)), knocks, "{kind:?}");
            game.edit(door).insert(NavDoor::Open);
            game.frames(5);
            game.edit(door).insert(NavDoor::Closed);
        }
    }
}

#[test]
fn an_obstacle_that_has_long_been_idle_follows_each_kind_of_change() {
    type Change = fn(&mut Game, [Entity; 3]);
    let changes: [(Change, Option<u32>); 9] = [
        (
            |game, [rock, ..]| game.teleport(rock, vec2(32.0, 0.0)),
            Some(4),
        ),
        (
            |game, [_, cart, _]| game.teleport(cart, vec2(32.0, 0.0)),
            Some(4),
        ),
        (
            |game, [.., ship]| game.teleport(ship, vec2(32.0, 0.0)),
            Some(4),
        ),
        (
            |game, [rock, ..]| _ = game.edit(rock).remove::<ChildOf>(),
            Some(1),
        ),
        (
            |game, [_, cart, _]| _ = game.edit(cart).remove::<ChildOf>(),
            Some(2),
        ),
        (
            |game, [rock, _, ship]| _ = game.edit(rock).insert(ChildOf(ship)),
            Some(2),
        ),
        (
            |game, [rock, ..]| _ = game.edit(rock).insert(Disabled),
            None,
        ),
        (
            |game, [rock, ..]| _ = game.edit(rock).insert(NavPenalty(1.0)),
            None,
        ),
        (|game, [.., ship]| game.despawn(ship), None),
    ];
    for (nth, (change, expected)) in changes.into_iter().enumerate() {
        let mut game = Game::at_60();
        let (map, place) = (game.map("......"), Transform::from_xyz(16.0, 0.0, 0.0));
        let ship = game.spawn(place);
        let cart = game.spawn((place, ChildOf(ship)));
        let rock = game.spawn((place, ChildOf(cart), NavObstacle::new(map)));
        let blocked = |game: &Game| {
            Vec::from_iter((0..6).filter(|&x| game.get::<NavGraph>(map).cost(tile(x, 0)).is_none()))
        };
        game.frames(10);
        assert_eq!(blocked(&game), [3]);
        change(&mut game, [rock, cart, ship]);
        game.update();
        assert_eq!(blocked(&game), Vec::from_iter(expected), "change {nth}");
    }
}
