//! Fleeing, and fields whose goals have values.

use bevy::prelude::*;
use bevy_tilenav::prelude::*;
use bevy_tilenav::search::{Field, Goal};
use proptest::prelude::*;
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64;

use crate::support::game::{Game, KINDS, MAP_TYPES, WALL, open_rows, rules, tile};
use crate::support::model::Model;
use crate::support::{LAYOUTS, assert_close, seeded};

#[test]
fn one_who_flees_runs_past_a_niche_to_the_far_end() {
    for kind in KINDS {
        let mut game = Game::at_60().with_own_movement();
        let map = game.map("............/########.###");
        let threat = game.spawn(NavField::new(map, tile(11, 0)));
        game.update();
        let path = game.ask(|it| it.path(map, tile(9, 0), Destination::flee(threat)));
        assert_eq!(path.unwrap().goal(), Some(tile(0, 0)));
        let agent = game.agent_of(kind, map, tile(9, 0), Destination::flee(threat));
        game.until_arrived(agent);
        assert_eq!(
            game.entered(agent),
            Vec::from_iter((0..9).rev().map(|x| tile(x, 0))),
            "{kind:?}"
        );
    }
}

#[test]
fn it_makes_for_the_door_of_a_room_and_never_runs_past_the_threat() {
    let mut game = Game::new();
    let corridor = ".".repeat(40);
    let walls = "#".repeat(33);
    let map = game.map(&format!(
        ".......{walls}/.......{walls}/{corridor}/.......{walls}/.......{walls}"
    ));
    let mut end = |threat, from| {
        let field = game.spawn(NavField::new(map, threat));
        game.update();
        game.ask(|it| it.path(map, from, Destination::flee(field)))
            .unwrap()
            .goal()
            .unwrap()
    };
    assert_eq!(end(tile(0, 2), tile(6, 4)), tile(39, 2));
    assert_eq!(end(tile(9, 2), tile(7, 2)).x, 0);
    assert_eq!(end(tile(5, 2), tile(2, 1)).x, 0);
}

#[test]
fn a_field_keeps_up_with_its_target_while_two_profiles_flee_from_it() {
    let mut game = Game::at_60();
    let rules = rules().profile("giant", Profile::default().size(2));
    let map = game.map_of(MAP_TYPES[0], &open_rows(400), rules);
    let hero = game.agent(map, tile(100, 200), tile(390, 200));
    game.set_speed(hero, 8.0);
    let field = game.spawn(NavField::new(map, Destination::entity(hero)));
    let [hen, giant] = [190, 210].map(|y| game.agent(map, tile(90, y), Destination::flee(field)));
    game.edit(giant).insert(NavProfile::new("giant"));
    game.frames(30);
    for _ in 0..300 {
        game.update();
        let at = game.entered(hero).last().copied().unwrap();
        let lag = game.ask(|ask| ask.distance(field, at)).unwrap();
        assert!(lag <= 1.0, "{lag}");
    }
    assert!([hen, giant].iter().all(|&it| !game.entered(it).is_empty()));
}

#[test]
fn a_hen_outruns_a_wolf_round_a_loop_while_the_map_changes() {
    for map_type in [MAP_TYPES[0], MAP_TYPES[4]] {
        let mut game = Game::at_60();
        let side = format!("..{}..", "#".repeat(36));
        let rows = [
            vec![".".repeat(40); 2],
            vec![side; 36],
            vec![".".repeat(40); 2],
        ]
        .concat();
        let map = game.map_of(map_type, &rows.join("/"), rules());
        let hen = game.agent(map, tile(10, 0), tile(10, 0));
        let wolf = game.agent(map, tile(2, 0), Destination::entity(hen));
        let danger = game.spawn(NavField::new(map, Destination::entity(wolf)));
        game.order(hen, Destination::flee(danger));
        for frame in 0..3600 {
            if frame % 7 == 0 {
                game.paint(map, tile(20, 20), [WALL, 1][frame % 2]);
            }
            game.update();
            assert!(
                game.position(hen).distance(game.position(wolf)) > 64.0,
                "{frame}"
            );
        }
        assert!(game.entered(hen).len() > 200);
    }
}

#[test]
fn a_mouse_makes_for_the_hole_that_the_cat_cannot_enter() {
    for kind in KINDS {
        let mut game = Game::at_60().with_own_movement();
        let rules = rules().profile("mouse", Profile::default());
        let map = game.map_of(
            MAP_TYPES[0],
            "..................../##########.#########",
            rules,
        );
        let place = Transform::from_xyz(160.0, 16.0, 0.0);
        let hole = game.spawn((place, NavObstacle::new(map).passable_by("mouse")));
        let cat = game.spawn(NavField::new(map, tile(0, 0)));
        let mouse = game.agent_of(kind, map, tile(7, 0), Destination::flee(cat));
        game.edit(mouse).insert(NavProfile::new("mouse"));
        game.until_arrived(mouse);
        assert_eq!(game.standing_on(mouse), Some(tile(10, 1)), "{kind:?}");

        // This edit is none to the cat.
        game.edit(hole).insert(NavObstacle::new(map));
        game.frames(400);
        assert_eq!(game.standing_on(mouse), Some(tile(19, 0)), "{kind:?}");
    }
}

#[test]
fn it_leaves_a_dangerous_area_by_the_nearest_way_and_stops_at_its_limit() {
    for kind in KINDS {
        let mut game = Game::at_60().with_own_movement();
        let map = game.map(&".".repeat(60));
        let fire = game.spawn(NavField::new(map, Destination::tile(40, 0).within(3)));
        let agent = game.agent_of(kind, map, tile(41, 0), Destination::flee(fire).limit(5.0));
        game.until_arrived(agent);
        assert_eq!(game.standing_on(agent), Some(tile(48, 0)), "{kind:?}");
    }
}

#[test]
fn a_threat_that_blocks_its_tile_is_not_taken_for_no_threat() {
    for kind in KINDS {
        let mut game = Game::at_60().with_own_movement();
        let map = game.map(&".".repeat(12));
        let turret = game.spawn((Transform::from_xyz(32.0, 0.0, 0.0), NavObstacle::new(map)));
        let danger = game.spawn(NavField::new(map, Destination::entity(turret)));
        let agent = game.agent_of(kind, map, tile(3, 0), Destination::flee(danger));
        game.frames(5);
        let blocked = NavStatus::Failed(NoPath::GoalBlocked.into());
        assert_eq!(game.status(agent), blocked, "{kind:?}");
        game.edit(danger)
            .insert(NavField::new(map, Destination::entity(turret).beside()));
        game.frames(200);
        assert_eq!(game.standing_on(agent), Some(tile(11, 0)), "{kind:?}");
    }
}

#[test]
fn a_lure_of_lower_value_draws_from_further_away() {
    let mut game = Game::at_60();
    let map = game.map(&open_rows(21));
    let gold = game.spawn(Transform::from_xyz(320.0, 0.0, 0.0));
    let lures = |value| {
        NavField::with_values(
            map,
            [
                (Destination::tile(0, 0), 0.0),
                (Destination::entity(gold), value),
            ],
        )
    };
    let field = game.spawn(lures(-10.0));
    let agents = [4, 6].map(|x| game.agent(map, tile(x, 0), Destination::field(field)));
    let ends = |game: &mut Game| {
        game.frames(400);
        agents.map(|it| game.standing_on(it).unwrap().x)
    };
    assert_eq!(ends(&mut game), [0, 20]);
    assert_eq!(game.ask(|it| it.distance(field, tile(18, 1))), Ok(-7.0));
    game.edit(field).insert(lures(-21.0));
    assert_eq!(ends(&mut game), [20, 20]);
    game.despawn(gold);
    assert_eq!(ends(&mut game), [0, 0]);
    game.edit(field).insert(lures(f32::NAN));
    game.frames(2);
    assert_eq!(
        game.status(agents[0]),
        NavStatus::Failed(NoPath::BadCost.into())
    );
}

#[test]
fn every_kind_of_hen_outruns_its_own_wolf_on_a_large_map_for_little_work() {
    let mut game = Game::at_60().with_own_movement();
    let map = game.array_map(400, rules(), |_| 1);
    game.until_idle();
    let pairs = Vec::from_iter((0..20).zip(KINDS.into_iter().cycle()).map(|(nth, kind)| {
        let (x, y) = (150 + nth % 5 * 23, 150 + nth / 5 * 31);
        let hen = game.agent_of(kind, map, tile(x + 5, y), tile(x + 5, y));
        let wolf = game.agent(
            map,
            tile(x, y),
            Destination::entity(hen).beside().or_closest(),
        );
        game.set_speed(wolf, 3.0);
        let danger = game.spawn(NavField::new(map, Destination::entity(wolf)));
        game.order(hen, Destination::flee(danger));
        [hen, wolf]
    }));
    let mut work = 0.0;
    for _ in 0..600 {
        game.update();
        work += game.measured(&NavDiagnostics::WORK);
        for &[hen, wolf] in &pairs {
            assert!(game.position(hen).distance(game.position(wolf)) > 48.0);
        }
    }
    assert!(work / 600.0 < 3000.0, "{work}");
}

#[test]
fn a_field_with_a_limit_covers_little_and_still_gives_every_distance() {
    let mut game = Game::at_60();
    let map = game.array_map(400, rules(), |_| 1);
    game.until_idle();
    let field = game.spawn(NavField::new(map, Destination::tile(200, 200).limit(20.0)));
    let [near, far] = [215, 230].map(|x| game.agent(map, tile(x, 200), Destination::field(field)));
    game.update();
    assert!(game.measured(&NavDiagnostics::WORK) < 1500.0);
    game.until_arrived(near);
    assert_eq!(
        game.status(far),
        NavStatus::Failed(NoPath::OverLimit.into())
    );
    assert_eq!(game.ask(|it| it.distance(field, tile(0, 399))), Ok(399.0));
}

#[test]
fn a_field_that_is_only_fled_from_grows_when_an_agent_far_away_follows_it() {
    let mut game = Game::at_60();
    let map = game.array_map(400, rules(), |_| 1);
    game.until_idle();
    let field = game.spawn(NavField::new(map, tile(390, 390)));
    game.agent(map, tile(385, 390), Destination::flee(field).limit(10.0));
    game.frames(10);
    let follower = game.agent(map, tile(0, 0), Destination::field(field));
    game.set_speed(follower, 600.0);
    game.until_arrived(follower);
    assert_eq!(game.entered(follower).len(), 780);
}

proptest! {
    #![proptest_config(seeded(1))]

    #[test]
    fn a_field_that_covers_little_is_exact_everywhere_under_edits(seed: u64) {
        let rng = &mut Pcg64::seed_from_u64(seed);
        for (map_type, limit) in MAP_TYPES.into_iter().zip([5.0, 30.0].into_iter().cycle()) {
            let (mut game, threat) = (Game::at_60(), tile(10, 10));
            let mut index = |at| if at == threat { 1 } else { [1, 1, 2, 5, WALL][rng.random_range(0..5)] };
            let tiles = NavTiles::new(map_type, uvec2(90, 40), Vec2::splat(16.0)).filled(|at| Some(index(at)));
            let map = game.spawn((tiles, rules()));
            game.update();
            let field = game.spawn(NavField::new(map, threat));
            game.agent(map, tile(12, 10), Destination::flee(field).limit(limit));
            for _ in 0..4 {
                for _ in 0..20 {
                    let (at, index) = (tile(rng.random_range(11..40), rng.random_range(0..40)), rng.random_range(0..3_u32));
                    game.set_tile(map, at, index);
                }
                game.frames(3);
                let model = Model::of(game.get::<NavGraph>(map).navigator().unwrap().grid());
                for from in [(); 5].map(|()| model.any_pos(rng)).into_iter().filter(|it| model.costs.contains_key(it)) {
                    let found = game.ask(|it| it.distance(field, from.into()));
                    match model.cheapest(from, &[threat.into()]) {
                        Some(expected) => assert_close(found.unwrap(), expected),
                        None => assert_eq!(found, Err(NoPath::Unreachable.into())),
                    }
                }
            }
        }
    }
}

proptest! {
    #![proptest_config(seeded(12))]

    #[test]
    fn a_field_with_values_is_exact_under_edits(seed: u64) {
        let rng = &mut Pcg64::seed_from_u64(seed);
        for layout in LAYOUTS {
            let mut model = Model::irregular(rng, layout, 9);
            let goals = [(); 3].map(|()| (model.any_pos(rng), rng.random_range(-8..8) as f32));
            let mut grid = model.grid();
            let mut field = Field::with_values(&grid, goals.map(|(pos, value)| (Goal::any_of([pos]), value)).into()).unwrap();
            for _ in 0..12 {
                let edit = model.random_edit(rng);
                grid.apply(edit).unwrap();
                field.note(&grid, edit);
                field.update(&grid, rng.random_range(0..40));
            }
            field.update(&grid, u64::MAX);
            for &from in model.costs.keys() {
                let sums = goals.iter().filter_map(|&(to, value)| Some(model.cheapest(from, &[to])? + f64::from(value)));
                let (found, expected) = (field.distance(&grid, from).unwrap(), sums.reduce(f64::min));
                prop_assert_eq!(found.is_some(), expected.is_some());
                prop_assert!(found.zip(expected).is_none_or(|(a, b)| (a - b).abs() < 1e-5 * (9.0 + b)));
            }
        }
    }
}
