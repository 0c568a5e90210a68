//! Which moves a side view has, and what its paths cost.

use bevy::prelude::*;
use bevy_ecs_tilemap::prelude::*;
use bevy_tilenav::prelude::*;
use pathfinding::prelude::dijkstra_all;
use rand::prelude::*;
use rand_pcg::Pcg64;

use super::model::{Body, Moves};
use super::{AIR, LADDER, Level, PLANK, ROCK, TILE, game_with, imp, place, rules, tile_at};
use crate::support::game::{Game, MAP_TYPES, tile};

/// Checks the plugin's graph against the model's, and then its paths and ranges. Returns the kinds that the paths have taken.
fn compare(
    game: &mut Game,
    map: Entity,
    (level, body): (&Level, &Body),
    rng: &mut impl Rng,
) -> Vec<MoveKind> {
    let (expected, mut kinds): (Moves, _) = (body.moves(level), Vec::new());
    let grid = game.get::<NavGraph>(map).navigator().unwrap().grid();
    let mut count = 0;
    for from in grid.positions() {
        assert_eq!(
            grid.is_open(from),
            body.stands(level, from.into()),
            "{from} {body:?}"
        );
        for to in grid
            .neighbours(from)
            .into_iter()
            .filter(|_| grid.is_open(from))
        {
            let wanted = expected.get(&[from, to].map(|it| IVec2::from(it).into()));
            let cost = grid.step_cost(from, to).unwrap();
            assert!(
                wanted.is_some_and(|it| (it.1 - cost).abs() < 1e-5),
                "{from} to {to} costs {cost}, not {wanted:?}: {body:?}"
            );
            count += 1;
        }
    }
    let missing = expected.iter().find(|([from, to], _)| {
        grid.step_cost(IVec2::from(*from).into(), IVec2::from(*to).into())
            .is_none()
    });
    assert_eq!(count, expected.len(), "{missing:?} {body:?}");

    let cells = Vec::from_iter(level.places().filter(|&it| body.stands(level, it)));
    for from in cells.sample(rng, 3).copied().collect::<Vec<_>>() {
        let onward = |&at: &[i32; 2]| {
            expected
                .range([at, [i32::MIN; 2]]..[at, [i32::MAX; 2]])
                .map(|(ends, it)| (ends[1], (it.1 * 64.0).round() as u64))
        };
        let cheapest = dijkstra_all(&from.to_array(), onward);
        let range = game
            .ask(|ask| ask.range(map, tile_at(from), 25.0, &Terms::NONE))
            .unwrap();
        let reached = cells
            .iter()
            .filter(|it| cheapest.contains_key(&it.to_array()))
            .sample(rng, 8);
        for &to in cells
            .sample(rng, 6)
            .chain(reached)
            .filter(|&&it| it != from)
        {
            let wanted = cheapest.get(&to.to_array()).map(|it| it.1 as f32 / 64.0);
            let path = game
                .ask(|ask| ask.path(map, tile_at(from), tile_at(to)))
                .ok();
            assert_eq!(
                path.as_ref().map(NavPath::cost),
                wanted,
                "{from} to {to}: {body:?}"
            );
            assert_eq!(range.cost(tile_at(to)), wanted.filter(|&it| it <= 25.0));
            assert_eq!(
                game.ask(|ask| ask.reaches(map, tile_at(from), tile_at(to))),
                wanted.is_some()
            );
            for step in path
                .iter()
                .chain(&range.path(tile_at(to)))
                .flat_map(NavPath::moves)
            {
                assert_eq!(
                    step.kind,
                    expected[&[step.from, step.to].map(|it| place(it).into())].0,
                    "{step:?} {body:?}"
                );
                kinds.push(step.kind);
            }
        }
    }
    kinds
}

#[test]
fn random_levels_have_the_moves_and_the_costs_of_a_brute_force_model_before_and_after_edits() {
    let mut kinds = Vec::new();
    for seed in 0..48 {
        let (mut rng, mut game) = (Pcg64::seed_from_u64(seed), Game::at_60());
        // The wide levels span two of the patches that a graph is derived in.
        let size = if seed % 8 == 0 {
            ivec2(72, 14)
        } else {
            ivec2(26, 24)
        };
        let (mut level, body) = (Level::random(size, &mut rng), Body::random(&mut rng));
        let map = game.level(
            &level,
            rules(body.view()).diagonals([Diagonals::Never, Diagonals::Always][seed as usize % 2]),
        );
        for round in 0..4 {
            // Some rounds have their indexes, and some do not.
            if round % 2 == 1 {
                game.until_idle();
            }
            kinds.extend(compare(&mut game, map, (&level, &body), &mut rng));
            for _ in 0..10 {
                let (at, index) = (
                    level.places().choose(&mut rng).unwrap(),
                    *[ROCK, ROCK, AIR, AIR, AIR, LADDER, PLANK]
                        .choose(&mut rng)
                        .unwrap(),
                );
                let at = level
                    .places()
                    .filter(|&it| level.get(it) != Some(AIR))
                    .choose(&mut rng)
                    .filter(|_| index == AIR)
                    .unwrap_or(at);
                level.set(at, index);
                game.set_tile(map, tile_at(at), index);
                game.frames(rng.random_range(0..2));
            }
            game.update();
        }
    }
    for kind in [
        MoveKind::Walk,
        MoveKind::Climb,
        MoveKind::Jump,
        MoveKind::Fall,
    ] {
        assert!(
            kinds.iter().filter(|&&it| it == kind).count() > 300,
            "{kind:?}"
        );
    }
}

#[test]
fn a_large_level_has_the_cheapest_paths_of_the_model_over_blocks_and_landmarks() {
    let (mut rng, mut game) = (Pcg64::seed_from_u64(5), Game::at_60());
    let body = std::iter::repeat_with(|| Body::random(&mut rng))
        .find(|it| {
            it.size == [0.8, 0.9]
                && it.view().jump(3.3).max_fall(8.0).climb_speed(it.speed) == it.view()
        })
        .unwrap();
    let mut level = Level::random(ivec2(330, 72), &mut rng);
    let map = game.level(&level, rules(body.view()));
    for _ in 0..2 {
        game.until_idle();
        let navigator = game.get::<NavGraph>(map).navigator().unwrap();
        assert!(
            navigator.landmarks_ready() > 0
                && navigator
                    .grid()
                    .positions()
                    .filter(|&it| navigator.grid().is_open(it))
                    .count()
                    > 48 * 48
        );
        let moves = compare(&mut game, map, (&level, &body), &mut rng).len();
        assert!(moves > 500, "{moves} {body:?}");
        for at in level.places().sample(&mut rng, 400) {
            level.set(at, AIR);
            game.set_tile(map, tile_at(at), AIR);
        }
    }
}

#[test]
fn chunks_that_come_and_go_have_the_moves_of_the_model() {
    const SIDE: i32 = 12;
    for seed in 0..8 {
        let (mut rng, mut game) = (Pcg64::seed_from_u64(seed), Game::at_60());
        let (whole, body) = (
            Level::random(ivec2(4 * SIDE, 2 * SIDE), &mut rng),
            Body::random(&mut rng),
        );
        let map = game.spawn((Transform::default(), rules(body.view()).chunked()));
        let spawn = |game: &mut Game, x: i32| {
            [0, SIDE].map(|y| {
                let corner = ivec2(x * SIDE, y);
                game.spawn((
                    whole.part(corner, UVec2::splat(SIDE as u32)),
                    Transform::from_translation((corner.as_vec2() * TILE).extend(0.0)),
                    ChildOf(map),
                ))
            })
        };
        let mut chunks = Vec::new();
        for columns in [1, 2, 3, 2, 4, 1, 3] {
            chunks.extend((chunks.len()..columns).map(|x| spawn(&mut game, x as i32)));
            chunks
                .drain(columns..)
                .flatten()
                .for_each(|it| game.edit(it).despawn());
            game.frames(2);
            let mut level = Level {
                size: ivec2(columns as i32 * SIDE, 2 * SIDE),
                tiles: Vec::new(),
            };
            level.tiles = level.places().filter_map(|it| whole.get(it)).collect();
            compare(&mut game, map, (&level, &body), &mut rng);
        }
    }
}

fn kinds(
    game: &mut Game,
    map: Entity,
    from: TilePos,
    to: TilePos,
) -> Result<Vec<MoveKind>, NavError> {
    let mut kinds = Vec::from_iter(
        game.ask(|ask| ask.path(map, from, to))?
            .moves()
            .map(|it| it.kind),
    );
    kinds.dedup();
    Ok(kinds)
}

#[test]
fn a_body_gets_out_of_a_hole_as_deep_as_it_jumps_and_into_a_tunnel_as_high_as_itself() {
    let rows = [
        "......", "......", "##.###", "##....", "##.###", "##.###", "######",
    ];
    for body in [SideView::new(1.0, 1.0), SideView::new(0.8, 0.9)] {
        let (mut game, map) = game_with(&rows, body.jump(2.0));
        assert_eq!(
            kinds(&mut game, map, tile(2, 1), tile(5, 3)),
            Ok(vec![MoveKind::Jump, MoveKind::Walk])
        );
        assert!(kinds(&mut game, map, tile(2, 1), tile(0, 5)).is_err());
        let (mut game, map) = game_with(&rows, body.jump(4.0));
        assert_eq!(
            kinds(&mut game, map, tile(2, 1), tile(0, 5)),
            Ok(vec![MoveKind::Jump, MoveKind::Walk])
        );
    }
}

#[test]
fn a_platform_is_one_way_unless_the_body_drops_through() {
    let rows = ["...", "...", "---", "...", "###"];
    let (mut game, map) = game_with(&rows, imp());
    assert_eq!(
        kinds(&mut game, map, tile(1, 1), tile(1, 3)),
        Ok(vec![MoveKind::Jump])
    );
    assert!(kinds(&mut game, map, tile(1, 3), tile(1, 1)).is_err());
    let (mut game, map) = game_with(&rows, imp().drop_through());
    assert_eq!(
        kinds(&mut game, map, tile(1, 3), tile(1, 1)),
        Ok(vec![MoveKind::Fall])
    );
}

#[test]
fn a_body_jumps_clear_of_spikes() {
    let (mut game, map) = game_with(
        &[
            ".........",
            ".........",
            ".........",
            ".........",
            "....^....",
            "#########",
        ],
        imp(),
    );
    let path = game
        .ask(|ask| ask.path(map, tile(0, 1), tile(8, 1)))
        .unwrap();
    assert!(
        path.cost() < 10.0 && path.moves().any(|it| it.kind == MoveKind::Jump),
        "{path:?}"
    );
}

#[test]
fn thin_walls_stop_a_jump_and_are_floors() {
    let (mut game, map) = game_with(
        &["......", "......", "......", "......", "##..##"],
        SideView::new(0.8, 0.9),
    );
    let wall = |game: &mut Game, at, walls| {
        game.edit(map).get_mut::<NavTiles>().unwrap().set(
            at,
            NavTile {
                walls,
                ..AIR.into()
            },
        );
    };
    [2, 3]
        .into_iter()
        .for_each(|x| wall(&mut game, tile(x, 1), Sides::SOUTH));
    game.update();
    assert_eq!(game.cost(map, tile(0, 1), tile(5, 1)), Ok(5.0));

    game.edit(map).insert(rules(imp()));
    wall(&mut game, tile(4, 1), Sides::WEST);
    game.update();
    assert!(
        kinds(&mut game, map, tile(0, 1), tile(5, 1))
            .unwrap()
            .contains(&MoveKind::Jump)
    );
    (2..4).for_each(|y| wall(&mut game, tile(4, y), Sides::WEST));
    game.update();
    assert!(kinds(&mut game, map, tile(0, 1), tile(5, 1)).is_err());
}

#[test]
fn a_profile_has_the_maps_body_unless_it_flies_or_has_its_own() {
    let rules = rules(imp())
        .profile("plain", Profile::default())
        .profile("bat", Profile::default().flying())
        .profile(
            "slug",
            Profile::default().side_view(SideView::new(0.8, 0.5)),
        )
        .profile(
            "spider",
            Profile::default()
                .side_view(SideView::new(0.8, 0.5))
                .ladder(super::SPIKES)
                .penalty(super::SPIKES, 0.0),
        )
        .profile("ogre", Profile::default().size(3));
    let mut game = Game::at_60();
    let map = game.level(
        &Level::new(&["......", "......", "..^###", "..^###", "######"]),
        rules,
    );
    let mut reaches = |profile, to| {
        game.ask(|ask| {
            ask.path((map, profile), tile(1, 1), to)
                .is_ok_and(|it| it.goal() == Some(to))
        })
    };
    assert!(
        reaches("plain", tile(4, 3)) && reaches("spider", tile(4, 3)) && reaches("bat", tile(0, 4))
    );
    assert!(
        !reaches("slug", tile(4, 3))
            && !reaches("ogre", tile(4, 3))
            && !reaches("plain", tile(0, 4))
    );
}

#[test]
fn other_layouts_and_numbers_out_of_range_get_a_reason() {
    let mut game = Game::at_60();
    for map_type in &MAP_TYPES[1..] {
        let map = game.map_of(*map_type, "../..", rules(imp()));
        assert_eq!(
            game.cost(map, tile(0, 1), tile(1, 1)),
            Err(NavError::NotSquare)
        );
    }
    let bad = [
        SideView::new(16.0, 24.0),
        SideView::new(0.0, 1.0),
        imp().jump(f32::NAN),
        imp().max_fall(f32::INFINITY),
        imp().gravity(0.0),
        imp().speed(200.0),
        imp().climb_speed(7.0),
    ];
    for body in bad {
        let map = game.map_of(TilemapType::Square, "../..", rules(body));
        assert_eq!(
            game.cost(map, tile(0, 1), tile(1, 1)),
            Err(NavError::BadSideView),
            "{body:?}"
        );
    }
    let map = game.map_of(
        TilemapType::Square,
        "../..",
        rules(SideView::new(12.0, 24.0)),
    );
    assert!(
        game.get::<NavGraph>(map)
            .problems()
            .any(|it| it.contains("a height of 24"))
    );
}

#[test]
fn naming_the_default_profile_keeps_the_maps_body() {
    let mut game = Game::at_60();
    let map = game.level(
        &Level::new(&["...", "...", "###"]),
        rules(imp()).profile("", Profile::default()),
    );
    let grid = game.get::<NavGraph>(map).navigator().unwrap().grid();
    assert_eq!(
        [1, 2].map(|y| grid.is_open(tile(1, y).into())),
        [true, false]
    );
}
