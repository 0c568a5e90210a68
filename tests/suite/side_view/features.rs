//! Side views together with the other features.

use bevy::prelude::*;
use bevy_tilenav::prelude::*;

use super::{AIR, Level, ROCK, SPEED, TILE, game_with, imp, rules};
use crate::saved_worlds::{able_to_save, load_into, save};
use crate::support::game::{Game, Heard, tile};

/// The pit is too deep to get out of.
const PIT: [&str; 10] = [
    "..............................",
    "..............................",
    "..............................",
    "..............................",
    "..............................",
    "####################...#######",
    "####################...#######",
    "####################...#######",
    "####################...#######",
    "##############################",
];

const TOWER: [&str; 9] = [
    "............",
    "............",
    ".......H####",
    ".......H....",
    "..---..H....",
    ".......H....",
    "#......H....",
    "##.....H...#",
    "####..######",
];

fn thing(game: &mut Game, x: f32, y: f32) -> Entity {
    game.spawn(Transform::from_xyz(x * TILE, y * TILE, 0.0))
}

#[test]
fn a_chaser_keeps_running_while_its_target_jumps_over_a_pit_or_stands_on_its_edge() {
    for style in 0..4 {
        let (mut game, map) = game_with(&PIT, imp());
        let player = thing(&mut game, 19.7, 5.3);
        let field = game.spawn(NavField::new(map, Destination::entity(player)));
        let agent = game.jumper(map, tile(0, 5));
        let chase = Destination::entity(player);
        game.order(
            agent,
            [
                chase.clone(),
                chase.clone().beside(),
                chase.within(1),
                Destination::field(field),
            ][style]
                .clone(),
        );
        game.frames(20);
        assert!(style == 3 || game.get::<NavPath>(agent).goal().unwrap().y == 5);
        // The player jumps to and fro, 3 tiles high.
        for frame in 0..46 * 3 {
            let (jump, share) = (frame / 46, (frame % 46) as f32 / 46.0);
            let along = if jump % 2 == 0 { share } else { 1.0 - share };
            game.teleport(
                player,
                vec2(19.0 + 4.4 * along, 5.3 + 11.76 * share * (1.0 - share)) * TILE,
            );
            game.update();
            assert_eq!(
                game.get::<NavMotion>(agent).velocity.round(),
                Vec2::X * SPEED * TILE,
                "style {style}, frame {frame}"
            );
            let goal = game.get::<NavPath>(agent).goal().unwrap();
            assert!(
                goal.y == 5 || frame % 46 < 5,
                "style {style}, frame {frame}: {goal:?}"
            );
        }
        game.teleport(player, vec2(27.0, 5.3) * TILE);
        game.until_arrived(agent);
        assert_eq!(game.standing_on(agent).unwrap().y, 5);
        assert!(
            game.heard(agent)
                .iter()
                .all(|it| !matches!(it, Heard::Failed(_)))
        );
    }
}

#[test]
fn a_tile_or_a_point_in_the_air_stands_for_the_ground_below_it() {
    let (mut game, map) = game_with(&TOWER, SideView::new(0.8, 1.6).jump(2.4));
    let orders = [
        (Destination::tile(9, 8), tile(9, 7)),
        (Destination::tile(9, 6), tile(9, 7)),
        (Destination::point(vec2(9.2, 4.0) * TILE), tile(9, 1)),
        (
            Destination::waypoints([tile(3, 8), tile(9, 3), tile(3, 4)]),
            tile(3, 5),
        ),
    ];
    for (order, end) in orders {
        assert_eq!(
            game.ask(|ask| ask.path(map, tile(3, 3), order.clone()))
                .unwrap()
                .goal(),
            Some(end)
        );
        let agent = game.jumper(map, tile(3, 1));
        game.order(agent, order);
        game.until_arrived(agent);
        assert_eq!(game.standing_on(agent), Some(end));
    }
    // The floor under the goal is dug away.
    let agent = game.jumper(map, tile(3, 1));
    game.order(agent, tile(10, 7));
    game.frames(10);
    game.set_tile(map, tile(10, 6), AIR);
    game.until_arrived(agent);
    assert_eq!(game.standing_on(agent), Some(tile(10, 1)));
}

#[test]
fn fields_lead_over_jumps_and_ladders_and_fugitives_flee_over_them() {
    for is_solid in [false, true] {
        let (mut game, map) = game_with(&TOWER, imp());
        let field = game.spawn(NavField::new(map, tile(11, 7)));
        let agent = game.jumper(map, tile(0, 3));
        game.edit(agent).insert(Destination::field(field));
        game.set_solid(agent, is_solid);
        let cost = game.cost(map, tile(0, 3), tile(11, 7)).unwrap();
        assert!((game.until_arrived(agent) as f32 - cost / SPEED * 60.0).abs() < 6.0);

        let threat = game.spawn(NavField::new(map, tile(11, 2)));
        let fugitive = game.jumper(map, tile(9, 1));
        game.edit(agent).despawn();
        game.edit(fugitive).insert(Destination::flee(threat));
        game.set_solid(fugitive, is_solid);
        game.frames(300);
        let end = game.standing_on(fugitive).unwrap();
        assert!(game.cost(map, end, tile(11, 2)).unwrap() > 9.0, "{end:?}");
    }
}

#[test]
fn workers_claim_the_jobs_that_are_cheapest_to_get_to() {
    let (mut game, map) = game_with(&TOWER, imp());
    // The first is in the rock, and the second hangs out of reach. Of the coins, the lower is nearer in a straight line.
    let [ore, high] = [(11.0, 1.0), (10.0, 4.0)].map(|(x, y)| thing(&mut game, x, y));
    [ore, high]
        .into_iter()
        .for_each(|it| _ = game.edit(it).insert(NavTag::new("job")));
    let workers = [9, 8].map(|x| game.jumper(map, tile(x, 7)));
    workers
        .into_iter()
        .for_each(|it| game.order(it, Destination::nearest_tagged("job").beside().claim()));
    game.until_arrived(workers[0]);
    assert_eq!(game.get::<NavPath>(workers[0]).chosen(), Some(ore));
    assert!(matches!(game.status(workers[1]), NavStatus::Failed(_)));

    let mut level = Level::new(&vec![".".repeat(60).as_str(); 50]);
    (0..60).for_each(|x| level.set(ivec2(x, 0), ROCK));
    let map = game.level(&level, rules(imp()));
    let coins = Vec::from_iter((0..400).map(|nth| thing(&mut game, 30.0 + (nth % 30) as f32, 1.0)));
    let nearest = thing(&mut game, 3.0, 45.0);
    coins
        .into_iter()
        .chain([nearest])
        .for_each(|it| _ = game.edit(it).insert(NavTag::new("coin")));
    let agent = game.jumper(map, tile(0, 1));
    game.order(agent, Destination::nearest_tagged("coin"));
    game.until_arrived(agent);
    assert_eq!(game.get::<NavPath>(agent).chosen(), Some(nearest));
}

#[test]
fn an_agent_waits_for_a_door_on_the_ground_or_in_the_way_of_its_jump() {
    for x in [5.0, 21.0] {
        let (mut game, map) = game_with(&PIT, imp());
        let door = game.spawn((
            Transform::from_xyz(x * TILE, 7.0 * TILE, 0.0),
            NavObstacle::new(map).size(1, 5),
            NavDoor::Closed,
        ));
        let agent = game.jumper(map, tile(0, 5));
        game.order(agent, tile(29, 5));
        game.frames(300);
        assert_eq!(
            (game.status(agent), game.count(agent, Heard::Door(door))),
            (NavStatus::AtDoor, 1)
        );
        assert!(game.position(agent).x < x * TILE && game.kind_of(agent) == MoveKind::Walk);
        game.edit(door).insert(NavDoor::Open);
        game.until_arrived(agent);
    }
}

#[test]
fn a_crate_is_a_floor_until_it_is_taken_away() {
    let (mut game, map) = game_with(
        &["......", "......", "....##", "....##", "....##", "######"],
        imp(),
    );
    assert!(game.cost(map, tile(0, 1), tile(5, 4)).is_err());
    let step = game.spawn((
        Transform::from_xyz(3.0 * TILE, TILE, 0.0),
        NavObstacle::new(map),
    ));
    let agent = game.jumper(map, tile(0, 1));
    game.order(agent, tile(3, 2));
    game.until_arrived(agent);
    assert!(game.cost(map, tile(0, 1), tile(5, 4)).is_ok());
    game.edit(step).despawn();
    game.frames(30);
    assert_eq!(game.standing_on(agent), Some(tile(3, 1)));
}

#[test]
fn agents_jump_between_chunks_and_wait_for_the_chunk_below_before_they_fall() {
    let (mut game, level) = (Game::at_60(), Level::new(&PIT));
    let map = game.spawn((Transform::default(), rules(imp()).chunked()));
    let load = |game: &mut Game, x: i32, y: i32| {
        let at = Transform::from_xyz(x as f32 * TILE, y as f32 * TILE, 0.0);
        game.spawn((level.part(ivec2(x, y), uvec2(7, 5)), at, ChildOf(map)));
        game.frames(2);
    };
    [(14, 0), (14, 5), (21, 5)]
        .into_iter()
        .for_each(|(x, y)| load(&mut game, x, y));
    let (agent, dropped) = (game.jumper(map, tile(14, 5)), game.jumper(map, tile(22, 8)));
    game.order(agent, tile(26, 5));
    game.frames(60);
    assert_eq!(game.standing_on(dropped), Some(tile(22, 5)));
    load(&mut game, 21, 0);
    game.until_arrived(agent);
    assert_eq!(
        [agent, dropped].map(|it| game.standing_on(it).unwrap()),
        [tile(26, 5), tile(22, 1)]
    );
}

#[test]
fn a_route_jumps_round_a_wrapped_edge_and_takes_links_to_another_level() {
    let mut game = Game::at_60();
    let level = Level::new(&["....#.....", "....#.....", "....#.....", ".########."]);
    let [near, far] = [0, 1].map(|_| game.level(&level, rules(imp()).wrap(Wrap::X)));
    game.edit(far).insert(Transform::from_xyz(500.0, 0.0, 0.0));
    game.spawn(NavLink::between((near, tile(5, 1)), (far, tile(6, 1))));
    game.frames(2);
    let agent = game.jumper(near, tile(3, 1));
    game.order(agent, Destination::tile(2, 1).on(far));
    let mut kinds = Vec::new();
    while game.status(agent) != NavStatus::Arrived && kinds.len() < 1000 {
        game.update();
        kinds.push(game.kind_of(agent));
        assert!(game.get::<NavMotion>(agent).velocity.x.abs() <= SPEED * TILE + 0.5);
    }
    kinds.dedup();
    kinds.retain(|&it| it != MoveKind::Walk);
    assert_eq!(kinds, [MoveKind::Jump, MoveKind::Link, MoveKind::Jump]);
    assert_eq!(game.whereabouts(agent), (far, tile(2, 1)));
}

#[test]
fn an_agent_under_fog_finds_its_way_and_explores_without_entering_rock() {
    for order in [Destination::tile(11, 7), Destination::explore()] {
        let (mut game, level) = (Game::at_60(), Level::new(&TOWER));
        let map = game.level(
            &level,
            rules(imp()).profile("scout", Profile::default().fog("band", 3)),
        );
        let agent = game.jumper(map, tile(0, 3));
        game.edit(agent)
            .insert((NavProfile::new("scout"), order.clone()));
        for _ in 0..1500 {
            game.update();
            assert_eq!(
                level.rock_in(game.position(agent), vec2(0.8, 0.9)).next(),
                None
            );
        }
        let end = if order == Destination::explore() {
            NavStatus::Failed(NavError::AllExplored)
        } else {
            NavStatus::Arrived
        };
        assert_eq!(game.status(agent), end);
        assert!(game.entered(agent).iter().any(|it| it.x >= 8));
    }
}

#[test]
fn a_turn_lasts_until_its_jump_has_landed() {
    let (mut game, map) = game_with(&PIT, imp());
    let agent = game.jumper(map, tile(15, 5));
    game.edit(map).insert(NavTurns::at_speed(SPEED));
    game.order(agent, tile(26, 5));
    for _ in 0..20 {
        game.edit(map).get_mut::<NavTurns>().unwrap().step();
        game.frames(70);
        assert_eq!(game.kind_of(agent), MoveKind::Walk);
    }
    assert_eq!(game.status(agent), NavStatus::Arrived);
}

#[test]
fn a_round_agent_gets_a_reason_and_a_smoothed_order_keeps_to_its_moves() {
    let (mut game, map) = game_with(&TOWER, imp());
    let [disc, agent] = [0, 1].map(|_| game.jumper(map, tile(9, 1)));
    game.edit(disc)
        .remove::<FollowPath>()
        .insert((Steering::new(0.3, 4.0), Destination::tile(9, 7)));
    game.order(agent, Destination::tile(9, 7).smoothed());
    game.until_arrived(agent);
    assert_eq!(game.status(disc), NavStatus::Failed(NavError::CannotSteer));
    assert_eq!(
        game.entered(agent),
        game.ask(|ask| ask.path(map, tile(9, 1), tile(9, 7)))
            .unwrap()
            .remaining()
    );
}

#[test]
fn a_side_view_is_saved_with_its_map_and_an_agent_in_mid_jump_carries_on() {
    let mut game = able_to_save(Game::at_60());
    let map = game.level(
        &Level::new(&TOWER),
        rules(imp().jump_penalty(1.0).climb_speed(3.0)),
    );
    game.edit(map).insert(Transform::default());
    let agent = game.jumper(map, tile(0, 3));
    game.edit(agent).insert(Destination::tile(11, 7));
    game.until_kind(agent, MoveKind::Jump);
    game.frames(5);
    let cost = |game: &mut Game, map| {
        game.ask(|ask| ask.path(map, tile(0, 3), tile(11, 7)))
            .unwrap()
            .cost()
    };

    let mut loaded = able_to_save(Game::at_60());
    load_into(&mut loaded, &save(&game));
    let mut agents = loaded.world_mut().query::<(Entity, &NavAgent)>();
    let (agent, &NavAgent(new_map)) = agents.single(loaded.world()).unwrap();
    loaded.until_arrived(agent);
    assert_eq!(cost(&mut loaded, new_map), cost(&mut game, map));
}

#[test]
fn a_door_that_shuts_in_mid_jump_stops_the_body() {
    let (mut game, map) = game_with(&PIT, imp());
    let door = game.spawn((
        Transform::from_xyz(22.0 * TILE, 7.0 * TILE, 0.0),
        NavObstacle::new(map).size(1, 5),
        NavDoor::Open,
    ));
    let agent = game.jumper(map, tile(15, 5));
    game.order(agent, tile(29, 5));
    game.until_kind(agent, MoveKind::Jump);
    game.edit(door).insert(NavDoor::Closed);
    game.frames(120);
    assert!(game.position(agent).x < 21.2 * TILE && game.position(agent).y < 2.0 * TILE);
}

#[test]
fn an_order_for_a_tile_over_a_pit_succeeds_once_that_has_a_floor() {
    let (mut game, map) = game_with(&PIT, imp().max_fall(2.0));
    let agent = game.jumper(map, tile(15, 5));
    game.order(agent, tile(21, 5));
    game.frames(20);
    assert!(matches!(game.status(agent), NavStatus::Failed(_)));
    game.set_tile(map, tile(21, 4), ROCK);
    game.frames(200);
    assert_eq!(
        (game.status(agent), game.position(agent).x),
        (NavStatus::Arrived, 21.0 * TILE)
    );
}

#[test]
fn a_body_goes_as_far_in_a_turn_with_a_jump_as_an_agent_without_one() {
    let [plain, solid] = [false, true].map(|is_solid| {
        let (mut game, map) = game_with(&PIT, imp());
        game.edit(map).insert(NavTurns::at_speed(SPEED / 9.0));
        let agent = game.jumper(map, tile(17, 5));
        game.set_solid(agent, is_solid);
        game.order(agent, tile(29, 5));
        game.frames(5);
        game.world_mut().get_mut::<NavTurns>(map).unwrap().step();
        game.frames(300);
        game.position(agent).x / TILE
    });
    assert!(
        plain > 24.0 && plain < 28.0 && solid == plain,
        "{plain} {solid}"
    );
}
