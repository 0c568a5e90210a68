//! The rules of turn-based games, and maps that take turns.

use bevy::prelude::*;
use bevy_ecs_tilemap::prelude::*;
use bevy_tilenav::prelude::*;

use crate::support::game::{Game, Heard, Kind, MAP_TYPES, open_rows, rules, tile};

const STEPPERS: [Kind; 2] = [Kind::Stepped, Kind::Body];

fn eight_ways() -> NavMap {
    rules().diagonals(Diagonals::AvoidCorners).equal_diagonals()
}

/// Runs one turn, and returns how many frames it took.
#[track_caller]
fn turn(game: &mut Game, map: Entity) -> usize {
    game.edit(map).get_mut::<NavTurns>().unwrap().step();
    let is_over = |_: &usize| {
        game.update();
        game.get::<NavTurns>(map).is_still()
    };
    (1..600).find(is_over).expect("the turn does not end")
}

fn turn_based(game: &mut Game, rows: &str) -> Entity {
    let map = game.map(rows);
    game.edit(map).insert(NavTurns::at_speed(4.0));
    map
}

fn x(game: &Game, agent: Entity) -> f32 {
    game.position(agent).x / 16.0
}

#[test]
fn one_point_reaches_nine_tiles_where_a_diagonal_is_one_move() {
    for map_type in &MAP_TYPES[..3] {
        let mut game = Game::new();
        let map = game.map_of(*map_type, &open_rows(9), eight_ways());
        let range = game
            .ask(|it| it.range(map, tile(4, 4), 1.0, &Terms::NONE))
            .unwrap();
        assert_eq!(range.tiles().count(), 9);
    }
}

#[test]
fn paths_with_equal_diagonals_do_not_bulge() {
    let mut game = Game::new();
    let map = game.map_of(MAP_TYPES[0], &open_rows(60), eight_ways());
    for algorithm in [
        Algorithm::Auto,
        Algorithm::AStar,
        Algorithm::Dijkstra,
        Algorithm::Auto,
    ] {
        for (x, y) in [
            (30, 2),
            (30, 58),
            (2, 30),
            (58, 30),
            (35, 55),
            (5, 27),
            (33, 28),
            (30, 34),
        ] {
            let path = game
                .ask(|it| it.path_with(map, tile(30, 30), tile(x, y), algorithm))
                .unwrap();
            let diagonals = path
                .tiles()
                .array_windows()
                .filter(|[a, b]| a.x != b.x && a.y != b.y);
            let (across, up) = (x.abs_diff(30), y.abs_diff(30));
            assert_eq!(
                (path.cost() as u32, diagonals.count() as u32),
                (across.max(up), across.min(up)),
                "{algorithm:?} to {x}, {y}"
            );
        }
        game.frames(30);
    }
    let field = game.spawn(NavField::new(map, tile(30, 20)));
    let agent = game.agent(map, tile(30, 30), Destination::field(field));
    game.until_arrived(agent);
    assert!(game.entered(agent).iter().all(|it| it.x == 30));
}

#[test]
fn a_hill_is_crossed_where_one_step_is_always_allowed() {
    let mut game = Game::new();
    let map = game.map(".33..");
    let terms = Terms::default().always_one_step();
    let path = game.ask(|it| it.path(map, tile(0, 0), tile(4, 0))).unwrap();
    let lengths = |terms: &Terms, game: &mut Game| {
        game.ask(|it| {
            it.turns(map, &path, 2.0, terms)
                .map(|turns| Vec::from_iter(turns.iter().map(|it| it.len())))
        })
    };
    assert_eq!(
        lengths(&Terms::NONE, &mut game),
        Err(NoPath::OverLimit.into())
    );
    assert_eq!(lengths(&terms, &mut game), Ok(vec![1, 1, 2]));
    let range = game
        .ask(|it| it.range(map, tile(0, 0), 2.0, &terms))
        .unwrap();
    assert_eq!(
        Vec::from_iter(range.tiles()),
        [(tile(0, 0), 0.0), (tile(1, 0), 3.0)]
    );
    assert_eq!(range.path(tile(1, 0)).unwrap().tiles().len(), 2);
    let [near, far] = [1, 2].map(|x| {
        game.agent(
            map,
            tile(0, 0),
            Destination::tile(x, 0).limit(2.0).under(terms.clone()),
        )
    });
    game.until_arrived(near);
    assert_eq!(
        game.status(far),
        NavStatus::Failed(NoPath::OverLimit.into())
    );
}

#[test]
fn each_takes_the_steps_that_its_speed_pays_for() {
    for (kind, rate) in STEPPERS.into_iter().flat_map(|it| [(it, 60.0), (it, 3.0)]) {
        let mut game = Game::new();
        game.set_frame_rate(rate);
        let map = turn_based(
            &mut game,
            "............../............../............../............../.3............",
        );
        let agents = Vec::from_iter([4.0, 8.0, 2.0, 6.0, 4.0].into_iter().zip(0..).map(
            |(speed, y)| {
                let fence =
                    (0..14).flat_map(|x| (0..5).filter(|&it| it != y).map(move |y| tile(x, y)));
                let agent = game.agent_of(
                    kind,
                    map,
                    tile(0, y),
                    Destination::tile(13, y).under(Terms::default().blocked(fence)),
                );
                game.set_speed(agent, speed);
                agent
            },
        ));
        let places = |game: &Game| Vec::from_iter(agents.iter().map(|&it| x(game, it)));
        game.frames(30);
        assert_eq!(places(&game), [0.0; 5]);
        for expected in [
            [1, 2, 1, 2, 1],
            [2, 4, 1, 3, 1],
            [3, 6, 2, 5, 1],
            [4, 8, 2, 6, 2],
        ] {
            turn(&mut game, map);
            game.frames(expected[0] as usize % 2 * 200);
            assert_eq!(
                places(&game),
                expected.map(|it: u8| f32::from(it)),
                "{kind:?} at {rate}"
            );
        }
        game.edit(map).remove::<NavTurns>();
        game.until_arrived(agents[2]);
    }
}

#[test]
fn a_chaser_ends_each_turn_one_tile_behind() {
    for (kind, is_on_field, is_teleported) in STEPPERS
        .into_iter()
        .flat_map(|it| [(it, true, true), (it, true, false), (it, false, false)])
    {
        let mut game = Game::at_60();
        // The field takes several frames to build.
        let tiles = NavTiles::new(TilemapType::Square, UVec2::splat(300), Vec2::splat(16.0));
        let map = game.spawn((tiles.filled(|_| Some(1)), rules(), NavTurns::at_speed(4.0)));
        game.update();
        let hero = game.agent_of(
            kind,
            map,
            tile(1, 0),
            tile(if is_teleported { 1 } else { 99 }, 0),
        );
        let beside = Destination::entity(hero).beside();
        let field = game.spawn(NavField::new(map, beside.clone()));
        let chaser = game.agent_of(
            kind,
            map,
            tile(0, 0),
            if is_on_field {
                Destination::field(field)
            } else {
                beside
            },
        );
        game.update();
        for place in 2..8 {
            if is_teleported {
                game.teleport(hero, vec2(16.0 * place as f32, 0.0));
            }
            turn(&mut game, map);
            assert_eq!(
                [x(&game, hero), x(&game, chaser)],
                [place as f32, place as f32 - 1.0],
                "{kind:?} {is_on_field} {is_teleported}"
            );
            assert_eq!(game.status(chaser), NavStatus::Arrived);
        }
    }
}

#[test]
fn a_crowds_turn_waits_for_its_field_and_leaves_agents_without_a_body_alone() {
    let mut game = Game::at_60();
    game.insert_resource(NavCrowd::turn_based());
    let tiles = NavTiles::new(TilemapType::Square, UVec2::splat(300), Vec2::splat(16.0));
    let map = game.spawn((tiles.filled(|_| Some(1)), rules()));
    let hero = game.spawn(Transform::from_xyz(16.0, 0.0, 0.0));
    let field = game.spawn(NavField::new(map, Destination::entity(hero).beside()));
    game.update();
    let chaser = game.agent_of(Kind::Body, map, tile(0, 0), Destination::field(field));
    let ghost = game.agent(map, tile(0, 5), tile(3, 5));
    game.until_arrived(ghost);
    for place in 2..8 {
        game.teleport(hero, vec2(16.0 * place as f32, 0.0));
        game.world_mut().resource_mut::<NavCrowd>().step();
        while !game.world().resource::<NavCrowd>().is_still() {
            game.update();
        }
        assert_eq!(x(&game, chaser), place as f32 - 1.0);
    }
}

#[test]
fn turns_hold_one_map_and_its_round_agents_and_say_when_they_end() {
    #[derive(Resource, Default)]
    struct Ended(Vec<Entity>);
    let mut game = Game::at_60();
    game.init_resource::<Ended>()
        .add_observer(|on: On<TurnEnded>, mut ended: ResMut<Ended>| ended.0.push(on.entity));
    let (held, free) = (turn_based(&mut game, "........."), game.map("........."));
    let disc = game.agent_of(Kind::Round, held, tile(0, 0), tile(8, 0));
    let stunned = game.agent(held, tile(5, 0), tile(8, 0));
    game.set_speed(stunned, 0.0);
    let other = game.agent_of(Kind::Body, free, tile(0, 0), tile(8, 0));
    game.until_arrived(other);
    assert_eq!(x(&game, disc), 0.0);
    (0..3).for_each(|_| game.edit(held).get_mut::<NavTurns>().unwrap().step());
    game.frames(200);
    assert_eq!(game.world().resource::<Ended>().0, [held; 3]);
    assert!((2.3..3.0).contains(&x(&game, disc)), "{}", x(&game, disc));
    assert_eq!(
        (game.get::<NavMotion>(disc).velocity, x(&game, stunned)),
        (Vec2::ZERO, 5.0)
    );
}

#[test]
fn a_door_is_asked_for_in_the_turn_that_needs_it_and_turns_follow_closely() {
    for kind in STEPPERS {
        let mut game = Game::at_60();
        let map = turn_based(&mut game, "......");
        let door = game.spawn((
            NavObstacle::new(map),
            NavDoor::Closed,
            Transform::from_xyz(32.0, 0.0, 0.0),
        ));
        let agent = game.agent_of(kind, map, tile(0, 0), tile(5, 0));
        assert!(turn(&mut game, map) <= 18);
        assert_eq!(
            (x(&game, agent), game.count(agent, Heard::Door(door))),
            (1.0, 0)
        );
        turn(&mut game, map);
        assert_eq!(
            (game.status(agent), game.count(agent, Heard::Door(door))),
            (NavStatus::AtDoor, 1)
        );
        game.edit(door).insert(NavDoor::Open);
        game.frames(30);
        assert_eq!(x(&game, agent), 1.0);
        turn(&mut game, map);
        assert_eq!(x(&game, agent), 2.0);
    }
}

#[test]
fn bodies_of_mixed_speeds_get_past_each_other_and_up_the_stairs_turn_by_turn() {
    let mut game = Game::new();
    let rows = "....#..../....#..../........./....#..../....#....";
    let [hall, attic] = [(); 2].map(|()| turn_based(&mut game, rows));
    game.spawn(NavLink::between((hall, tile(8, 0)), (attic, tile(8, 0))).cost(2.0));
    let agents = Vec::from_iter((0..10).map(|nth| {
        let (x, y) = (nth % 2 * 7, nth / 2);
        let to = Destination::tile(7 - x, y).on(if nth == 4 { attic } else { hall });
        let agent = game.agent_of(Kind::Body, hall, tile(x, y), to);
        game.set_speed(agent, [2.0, 4.0, 8.0][nth as usize % 3]);
        agent
    }));
    for _ in 0..120 {
        let before = Vec::from_iter(agents.iter().map(|&it| game.position(it)));
        turn(&mut game, hall);
        for (nth, (&agent, before)) in agents.iter().zip(before).enumerate() {
            let now = game.position(agent);
            assert_eq!(now % 16.0, Vec2::ZERO);
            assert!((now - before).abs().element_sum() <= [16.0, 16.0, 32.0][nth % 3]);
        }
        turn(&mut game, attic);
    }
    assert!(
        agents
            .iter()
            .all(|&it| game.status(it) == NavStatus::Arrived)
    );
}

#[test]
fn a_round_agent_takes_a_link_in_turns_only() {
    let mut game = Game::at_60();
    let map = game.map("..#..");
    game.spawn(NavLink::new(map, tile(1, 0), tile(3, 0)).cost(3.0));
    game.edit(map).insert(NavTurns::at_speed(4.0));
    let agent = game.agent_of(Kind::Round, map, tile(1, 0), tile(4, 0));
    let mut turns = 0;
    while game.standing_on(agent) == Some(tile(1, 0)) && turns < 10 {
        game.edit(map).get_mut::<NavTurns>().unwrap().step();
        game.frames(100);
        turns += 1;
    }
    assert!((3..=4).contains(&turns), "{turns}");
}
