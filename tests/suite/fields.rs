//! Flow fields, in the core and under agents.

use bevy::prelude::*;
use bevy_tilenav::prelude::*;
use bevy_tilenav::search::{Field, Goal, Near};
use proptest::prelude::*;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64;

use crate::support::game::{Game, Heard, MAP_TYPES, WALL, open_rows, rules, tile};
use crate::support::model::Model;
use crate::support::{LAYOUTS, assert_close, seeded};

proptest! {
    #![proptest_config(seeded(16))]

    #[test]
    fn whatever_a_field_says_is_exact_even_in_mid_repair(seed: u64) {
        let rng = &mut Pcg64::seed_from_u64(seed);
        for layout in LAYOUTS {
            let mut model = Model::irregular(rng, layout, 12);
            let (mut grid, targets) = (model.grid(), [model.any_pos(rng), model.any_pos(rng)]);
            let near = *[Near::On, Near::Beside].choose(rng).unwrap();
            let mut field = Field::new(&grid, Goal { near, ..Goal::any_of(targets) });
            for _ in 0..16 {
                for _ in 0..rng.random_range(0..4) {
                    let edit = model.random_edit(rng);
                    grid.apply(edit).unwrap();
                    field.note(&grid, edit);
                }
                let budget = *[0, 5, 30, 90, u64::MAX].choose(rng).unwrap();
                prop_assert!(field.update(&grid, budget) <= budget);
                prop_assert!(field.is_settled() || budget != u64::MAX);
                let beside = targets.iter().flat_map(|&target| model.strides(target)).map(|step| step.0);
                let goals = if near == Near::On { targets.to_vec() } else { beside.collect() };
                for pos in [(); 4].map(|()| model.any_pos(rng)) {
                    let Ok(distance) = field.distance(&grid, pos) else { continue };
                    prop_assert_eq!(distance.is_some(), model.cheapest(pos, &goals).is_some());
                    let Some(distance) = distance else { continue };
                    assert_close(distance, model.cheapest(pos, &goals).unwrap());
                    let path = std::iter::successors(Some(pos), |&pos| field.towards(&grid, pos).unwrap());
                    assert_close(model.walk(&path.collect::<Vec<_>>()), distance);
                }
            }
        }
    }
}

#[test]
fn agents_follow_a_field_round_a_new_wall_on_every_layout() {
    for map_type in MAP_TYPES {
        let mut game = Game::new();
        let map = game.map_of(map_type, &open_rows(9), rules());
        let field = game.spawn(NavField::new(map, tile(8, 4)));
        let agents = [2, 4, 6].map(|y| game.agent(map, tile(0, y), Destination::field(field)));
        game.frames(4);
        (2..9).for_each(|y| game.paint(map, tile(5, y), WALL));
        game.update();
        let by_field = game.ask(|ask| ask.distance(field, tile(0, 4)));
        assert_eq!(by_field, game.cost(map, tile(0, 4), tile(8, 4)));
        let walked = game.ask(|ask| ask.path(map, tile(0, 4), Destination::field(field)));
        assert_eq!(Ok(walked.unwrap().cost()), by_field);
        for agent in agents {
            game.until_arrived(agent);
            assert!(game.entered(agent).iter().all(|at| at.x != 5 || at.y < 2));
            assert_eq!(game.count(agent, Heard::Arrived(tile(8, 4))), 1);
        }
    }
}

#[test]
fn a_cut_off_follower_says_so_once_and_goes_on() {
    let mut game = Game::new();
    let map = game.map("S.#.G");
    let field = game.spawn(NavField::new(map, tile(4, 0)));
    let agent = game.agent(map, tile(0, 0), Destination::field(field));
    game.frames(20);
    assert_eq!(
        game.heard(agent),
        [Heard::Failed(NoPath::Unreachable.into())]
    );
    game.paint(map, tile(2, 0), 1);
    game.until_arrived(agent);
    game.edit(field).despawn();
    game.frames(3);
    assert_eq!(game.status(agent), NavStatus::Failed(NavError::TargetGone));
}

#[test]
fn a_field_follows_its_target_and_can_be_fled() {
    let mut game = Game::new();
    let map = game.map(".........");
    let wolf = game.spawn(Transform::from_xyz(48.0, 0.0, 0.0));
    let field = game.spawn(NavField::new(map, Destination::entity(wolf)));
    let sheep = game.agent(map, tile(5, 0), Destination::flee(field));
    let hound = game.agent(map, tile(0, 0), Destination::field(field));
    game.frames(40);
    assert_eq!(
        [sheep, hound].map(|agent| game.standing_on(agent)),
        [Some(tile(8, 0)), Some(tile(3, 0))]
    );
    game.teleport(wolf, vec2(128.0, 0.0));
    game.frames(60);
    assert_eq!(
        [sheep, hound].map(|agent| game.standing_on(agent)),
        [Some(tile(0, 0)), Some(tile(8, 0))]
    );
}

#[test]
fn a_field_keeps_to_the_budget_and_no_edits_starve_it() {
    let mut game = Game::new();
    game.insert_resource(NavBudget {
        work: 20,
        searches: 1,
    });
    let map = game.map(&open_rows(40));
    let field = game.spawn(NavField::new(map, tile(0, 0)));
    game.frames(2);
    assert_eq!(game.ask(|ask| ask.distance(field, tile(1, 1))), Ok(2.0));
    assert_eq!(
        game.ask(|ask| ask.distance(field, tile(39, 39))),
        Err(NavError::FieldNotReady)
    );
    let agent = game.agent(map, tile(39, 39), Destination::field(field));
    for frame in 0..700 {
        game.paint(map, tile(0, 0), 1 + frame % 2);
        game.update();
    }
    assert_eq!(game.status(agent), NavStatus::Arrived);
}

#[test]
fn a_field_serves_only_its_own_profile() {
    let mut game = Game::new();
    let map = game.map_of(
        MAP_TYPES[0],
        "S#G",
        rules().profile("ghost", Profile::default().cost(.., 1.0)),
    );
    let field = game.spawn((NavField::new(map, tile(2, 0)), NavProfile::new("ghost")));
    let [ghost, mortal] = [(); 2].map(|()| game.agent(map, tile(0, 0), Destination::field(field)));
    game.edit(ghost).insert(NavProfile::new("ghost"));
    game.until_arrived(ghost);
    assert_eq!(game.status(mortal), NavStatus::Failed(NavError::WrongField));
}
