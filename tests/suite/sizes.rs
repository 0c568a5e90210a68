//! What profiles and the sizes of round agents cost, and when.

use bevy::prelude::*;
use bevy_tilenav::grid::{Footprint, Grid, Layout, Pos};
use bevy_tilenav::prelude::*;
use proptest::prelude::*;
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64;

use crate::support::game::{Game, WALL, rules, tile};
use crate::support::model::Model;
use crate::support::seeded;

/// Mixed terrain, which has search indexes.
fn hills(game: &mut Game, side: u32, rules: NavMap) -> Entity {
    let map = game.array_map(side, rules, |at| 1 + (at.x / 5 + at.y / 7) % 3);
    game.until_idle();
    map
}

#[test]
fn a_profile_gets_indexes_once_an_agent_or_a_question_uses_it() {
    fn walk(game: &mut Game, map: Entity) -> Entity {
        let agent = game.agent(map, tile(0, 0), tile(1, 0));
        game.edit(agent).insert(NavProfile::new("boat"));
        game.until_idle();
        agent
    }
    let uses: [(fn(&mut Game, Entity), bool); 4] = [
        (|_, _| {}, false),
        (|game, map| _ = walk(game, map), true),
        (
            |game, map| _ = game.ask(|it| it.path((map, "boat"), tile(0, 0), tile(90, 80))),
            true,
        ),
        (
            |game, map| {
                let agent = walk(game, map);
                game.despawn(agent);
            },
            false,
        ),
    ];
    for (nth, (use_it, expected)) in uses.into_iter().enumerate() {
        let mut game = Game::at_60();
        let map = hills(
            &mut game,
            96,
            rules().profile("boat", Profile::default().cost(2, 5.0)),
        );
        game.agent(map, tile(5, 5), tile(5, 5));
        use_it(&mut game, map);
        game.frames(700);
        let boat = game.get::<NavGraph>(map).navigator_for("boat").unwrap();
        assert_eq!(boat.landmarks_ready() > 0, expected, "use {nth}");
    }
}

#[test]
fn a_new_size_gets_its_graph_within_the_budget_with_the_edits_made_meanwhile() {
    let mut game = Game::at_60();
    let map = hills(&mut game, 256, rules());
    // All graphs for sizes are dropped when no agent at all is left.
    game.agent(map, tile(200, 200), tile(200, 200));
    let place = Transform::from_xyz(160.0, 160.0, 0.0);
    let disc = (
        place,
        NavAgent(map),
        Steering::new(1.4, 20.0),
        Destination::tile(30, 10),
    );
    let frames_until_ready = |game: &mut Game, each_frame: &dyn Fn(&mut Game, u32)| {
        let (agent, mut frames) = (game.spawn(disc.clone()), 0);
        while frames == 0 || game.status(agent) == NavStatus::Waiting {
            each_frame(game, frames);
            game.update();
            assert!(game.measured(&NavDiagnostics::WORK) < 33_000.0);
            frames += 1;
        }
        (agent, frames)
    };
    // The wall has a gap of two tiles, which the disc does not fit, and ends at y = 40.
    let build = |game: &mut Game, frame| {
        for y in (0..40).filter(|y| frame == 2 && !(10..12).contains(y)) {
            game.set_tile(map, tile(20, y), WALL);
        }
    };
    let (first, frames) = frames_until_ready(&mut game, &build);
    assert!((4..30).contains(&frames), "{frames}");
    game.until_arrived(first);
    assert!(game.entered(first).iter().any(|it| it.y >= 39));

    game.despawn(first);
    game.frames(100);
    let (second, frames_again) = frames_until_ready(&mut game, &|_, _| {});
    assert_eq!(frames_again, 1, "the graph is kept for a while");
    game.despawn(second);
    game.frames(700);
    let (_, frames_again) = frames_until_ready(&mut game, &|_, _| {});
    assert!(frames_again >= 4, "and then dropped");
}

#[test]
fn a_disc_takes_the_way_over_a_map_whose_graph_is_ready_later() {
    let mut game = Game::at_60();
    let ground = game.map(&["......#......"; 7].join("/"));
    let cellar = hills(&mut game, 256, rules());
    for (above, below) in [(3, 3), (9, 9)] {
        game.spawn(NavLink::between(
            (ground, tile(above, 3)),
            (cellar, tile(below, 3)),
        ));
    }
    let agent = game.agent(ground, tile(2, 2), tile(10, 2));
    game.edit(agent)
        .remove::<FollowPath>()
        .insert(Steering::new(0.6, 8.0));
    game.until_arrived(agent);
}

#[test]
fn a_size_past_the_limit_is_refused() {
    let mut game = Game::new();
    for (size, expected) in [(64, Ok(2.0)), (65, Err(NavError::ProfileTooLarge))] {
        let rules = rules().profile("huge", Profile::default().size(size));
        let map = game.array_map(96, rules, |_| 1);
        let path = game.ask(|it| it.path((map, "huge"), tile(40, 40), tile(42, 40)));
        assert_eq!(path.map(|it| it.cost()), expected);
    }
}

proptest! {
    #![proptest_config(seeded(6))]

    /// The grids are large enough to be widened in several bands.
    #[test]
    fn a_wide_tile_is_the_dearest_of_those_that_it_covers(seed: u64) {
        let rng = &mut Pcg64::seed_from_u64(seed);
        let size = (2 * rng.random_range(10..90), rng.random_range(60..140));
        let mut model = Model::of(&Grid::new(Layout::SQUARE4, size.0, size.1).unwrap());
        model.wrap = if rng.random() { Wrap::X } else { Wrap::None };
        for _ in 0..300 {
            model.costs.insert(model.any_pos(rng), rng.random_range(2..9) as f32);
        }
        (0..20).for_each(|_| _ = model.costs.remove(&model.any_pos(rng)));
        let side = rng.random_range(2..12);
        let wide = model.grid().widened(Footprint::new(side, side));
        let along = -(i32::from(side) - 1) / 2..=i32::from(side) / 2;
        let dearest = |middle: Pos| {
            let mut offsets = along.clone().flat_map(|x| along.clone().map(move |y| (x, y)));
            offsets.try_fold(0.0, |most, by| Some(model.costs.get(&model.shift(middle, by)?)?.max(most)))
        };
        for pos in model.positions().into_iter().step_by(3) {
            prop_assert_eq!(wide.cost(pos).get(), dearest(pos), "{}", pos);
        }
    }
}
