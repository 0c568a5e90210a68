//! Planning over unexplored tiles, and exploring them.

use bevy::prelude::*;
use bevy_ecs_tilemap::prelude::*;
use bevy_tilenav::prelude::*;
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64;

use crate::support::chunks::at;
use crate::support::game::{Game, Heard, KINDS, Kind, MAP_TYPES, rules, tile};

fn fogged(radius: u8) -> NavMap {
    rules().profile("scout", Profile::default().fog("red", radius))
}

fn scout(
    game: &mut Game,
    kind: Kind,
    map: Entity,
    from: TilePos,
    to: impl Into<Destination>,
) -> Entity {
    let agent = game.agent_of(kind, map, from, to);
    game.edit(agent).insert(NavProfile::new("scout"));
    agent
}

#[test]
fn unexplored_tiles_are_open_until_they_are_revealed() {
    let mut game = Game::new();
    let rules = fogged(2).profile("boat", Profile::default().fog("red", 0));
    let map = game.map_of(MAP_TYPES[0], "....9#..../.....#..../..........", rules);
    let cost = |game: &mut Game| {
        game.update();
        ["", "scout", "boat"].map(|it| {
            game.ask(|ask| ask.path((map, it), tile(0, 0), tile(9, 0)))
                .unwrap()
                .cost()
        })
    };
    assert_eq!(cost(&mut game), [13.0, 9.0, 9.0]);
    game.edit(map)
        .get_mut::<NavFog>()
        .unwrap()
        .reveal("red", [tile(5, 0)]);
    assert_eq!(cost(&mut game), [13.0, 11.0, 11.0]);
    // Changing a rule builds the graph anew.
    game.edit(map)
        .get_mut::<NavMap>()
        .map(|mut it| *it = it.clone().cost(7, 2.0))
        .unwrap();
    assert_eq!(cost(&mut game), [13.0, 11.0, 11.0]);
    game.edit(map).get_mut::<NavFog>().unwrap().forget("red");
    assert_eq!(cost(&mut game), [13.0, 9.0, 9.0]);
    assert!(!game.ask(|it| it.sees((map, "scout"), tile(0, 0), tile(9, 0))));
}

#[test]
fn an_agent_plans_again_as_it_sees_and_never_enters_a_wall_however_blind_or_fast() {
    for (kind, radius, speed) in KINDS
        .into_iter()
        .flat_map(|it| [(it, 3, 4.0), (it, 0, 500.0)])
    {
        let mut game = Game::at_60().with_own_movement();
        let map = game.map_of(
            MAP_TYPES[0],
            "......#.../.####.#.../....#.#.../....###.../..........",
            fogged(radius),
        );
        game.tile_mut(map, tile(8, 0)).insert(NavWalls(Sides::EAST));
        let agent = scout(&mut game, kind, map, tile(0, 0), tile(9, 0));
        if matches!(kind, Kind::Stepped | Kind::Body) {
            game.set_speed(agent, speed);
        }
        game.until_arrived(agent);
        let tiles = game.entered(agent);
        assert!(
            tiles.contains(&tile(3, 0)) && game.count(agent, Heard::Found) > 1,
            "{kind:?}"
        );
        for &[from, to] in tiles.array_windows() {
            assert!(
                game.cost(map, from, to).is_ok_and(|it| it <= 2.0),
                "{kind:?} {from:?} {to:?}"
            );
        }
    }
}

#[test]
fn one_destination_explores_all_that_can_be_reached() {
    for (nth, map_type) in MAP_TYPES.into_iter().enumerate() {
        let (mut game, rng) = (
            Game::at_60().with_own_movement(),
            &mut Pcg64::seed_from_u64(nth as u64),
        );
        let is_clear = |pos: TilePos| pos.x.abs_diff(12) + pos.y.abs_diff(12) < 4;
        let tiles = NavTiles::new(map_type, UVec2::splat(24), Vec2::splat(16.0));
        let tiles = tiles.filled(|pos| Some(u32::from(is_clear(pos) || rng.random_ratio(3, 4))));
        let diagonals = [Diagonals::Never, Diagonals::AvoidCorners][usize::from(nth == 1)];
        let map = game.spawn((tiles, fogged(5).diagonals(diagonals)));
        game.update();
        let agent = scout(
            &mut game,
            KINDS[nth % 4],
            map,
            tile(12, 12),
            Destination::explore(),
        );
        let (mut frames, mut still) = (0, 0);
        while !matches!(game.status(agent), NavStatus::Failed(_)) {
            game.update();
            frames += 1;
            still += u32::from(game.get::<NavMotion>(agent).velocity == Vec2::ZERO);
            assert!(frames < 20_000, "{map_type:?} is {:?}", game.status(agent));
        }
        assert_eq!(game.status(agent), NavStatus::Failed(NavError::AllExplored));
        assert!(
            still * 50 < frames,
            "{map_type:?} stood for {still} of {frames}"
        );
        let range = game
            .ask(|it| it.range(map, tile(12, 12), 1000.0, &Terms::NONE))
            .unwrap();
        assert!(range.tiles().count() > 300);
        assert!(
            range
                .tiles()
                .all(|(tile, _)| game.get::<NavFog>(map).is_explored("red", tile))
        );
        assert!(
            !game
                .heard(agent)
                .iter()
                .any(|it| matches!(it, Heard::Arrived(_)))
        );
    }
}

#[test]
fn exploring_goes_on_through_a_door_that_is_unlocked_and_into_a_new_chunk() {
    let mut game = Game::at_60();
    let map = game.spawn((Transform::default(), fogged(3).chunked()));
    game.open_chunk(map, 0, 0);
    let gate = game.spawn((
        NavObstacle::new(map).size(1, 8),
        Transform::from_xyz(48.0, 56.0, 0.0),
    ));
    game.add_observer(|on: On<DoorReached>, mut commands: Commands| {
        _ = commands.entity(on.door).insert(NavDoor::Open)
    });
    game.update();
    let agent = scout(
        &mut game,
        Kind::Stepped,
        map,
        at(6, 0),
        Destination::explore(),
    );
    let explored = |game: &mut Game| {
        game.frames(900);
        assert_eq!(game.status(agent), NavStatus::Failed(NavError::AllExplored));
        game.get::<NavFog>(map).explored("red").count()
    };
    assert_eq!(explored(&mut game), 40);
    game.edit(gate).insert(NavDoor::Closed);
    assert_eq!(explored(&mut game), 64);
    game.open_chunk(map, -1, 0);
    assert_eq!(explored(&mut game), 128);
}

fn two_fogs() -> NavMap {
    let [red, blue] = ["red", "blue"].map(|name| Profile::default().fog(name, 3));
    rules().profile("red", red).profile("blue", blue)
}

#[test]
fn one_who_stands_still_sees_another_fog_and_through_a_new_portal() {
    for kind in KINDS {
        let mut game = Game::at_60().with_own_movement();
        let map = game.map_of(MAP_TYPES[0], "..#............", two_fogs());
        let agent = game.agent_of(kind, map, tile(0, 0), tile(0, 0));
        game.edit(agent).insert(NavProfile::new("red"));
        game.frames(10);
        game.edit(agent).insert(NavProfile::new("blue"));
        game.frames(10);
        assert!(game.get::<NavFog>(map).is_explored("blue", tile(1, 0)));
        game.spawn(NavLink::new(map, tile(0, 0), tile(12, 0)));
        game.order(agent, tile(14, 0));
        game.frames(300);
        assert_eq!(game.standing_on(agent), Some(tile(14, 0)), "{kind:?}");
    }
}

#[test]
fn stairs_into_the_fog_are_looked_down_before_they_are_taken() {
    for (kind, rows) in KINDS
        .into_iter()
        .flat_map(|it| [(it, "#......."), (it, "........")])
    {
        let mut game = Game::at_60().with_own_movement();
        let [map, cellar] = ["....", rows].map(|it| game.map_of(MAP_TYPES[0], it, two_fogs()));
        game.spawn(NavLink::between((map, tile(3, 0)), (cellar, tile(0, 0))));
        let agent = game.agent_of(kind, map, tile(0, 0), Destination::explore().on(cellar));
        game.edit(agent).insert(NavProfile::new("red"));
        game.frames(400);
        assert_eq!(game.status(agent), NavStatus::Failed(NavError::AllExplored));
        let expected = if rows.starts_with('#') {
            (map, 1)
        } else {
            (cellar, 8)
        };
        let explored = game.get::<NavFog>(cellar).explored("red").count();
        assert_eq!(
            (game.get::<NavAgent>(agent).0, explored),
            expected,
            "{kind:?}"
        );
    }
}

#[test]
fn many_explorers_keep_to_the_budget_and_set_out_again_when_all_is_forgotten() {
    let (mut game, rng) = (Game::at_60(), &mut Pcg64::seed_from_u64(1));
    let tiles = NavTiles::new(MAP_TYPES[0], UVec2::splat(160), Vec2::splat(16.0));
    let tiles = tiles.filled(|at| Some(u32::from(at.y == at.x || rng.random_ratio(9, 10))));
    let map = game.spawn((tiles, fogged(6)));
    game.until_idle();
    let scouts = Vec::from_iter((0..40).map(|nth| {
        scout(
            &mut game,
            Kind::Stepped,
            map,
            tile(4 * nth, 4 * nth),
            Destination::explore(),
        )
    }));
    let play = |game: &mut Game, frames| {
        for _ in 0..frames {
            game.update();
            assert!(game.measured(&NavDiagnostics::WORK) < 34_000.0);
        }
        scouts
            .iter()
            .filter(|&&it| game.status(it) == NavStatus::Moving)
            .count()
    };
    assert!(play(&mut game, 120) >= 38);
    let all = (0..160).flat_map(|x| (0..160).map(move |y| tile(x, y)));
    game.edit(map)
        .get_mut::<NavFog>()
        .unwrap()
        .reveal("red", all);
    play(&mut game, 60);
    let done = NavStatus::Failed(NavError::AllExplored);
    assert!(scouts.iter().all(|&it| game.status(it) == done));
    game.until_idle();
    for _ in 0..40 {
        game.update();
        assert_eq!(game.measured(&NavDiagnostics::SEARCHES), 0.0);
    }
    game.edit(map).get_mut::<NavFog>().unwrap().forget("red");
    assert!(play(&mut game, 60) >= 38);
}
