//! A map may lie in any plane.

use std::f32::consts::FRAC_PI_2;

use bevy::prelude::*;
use bevy_ecs_tilemap::prelude::*;
use bevy_tilenav::prelude::*;
use proptest::prelude::*;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64;

use crate::support::chunks::Source;
use crate::support::game::{
    ALL_KINDS, Game, Heard, Kind, MAP_TYPES, MOVED_KINDS, WALL, open_rows, rules, tile,
};
use crate::support::seeded;

fn y_up(height: f32) -> Transform {
    Transform::from_xyz(0.0, height, 0.0).with_rotation(Quat::from_rotation_x(-FRAC_PI_2))
}

#[test]
fn a_map_that_lies_in_xz_is_walked_at_any_height() {
    for height in [1.0, 10.0] {
        for kind in MOVED_KINDS.into_iter().chain([Kind::Physics]) {
            let mut game = Game::at_60().with_own_movement();
            let map = game.map(&open_rows(6));
            game.edit(map).insert(y_up(height));
            game.update();
            let goal = vec3(16.0, height, -80.0);
            let agent = game.agent_3d(kind, (map, tile(1, 1)), 0.5, goal);
            game.frames(30);
            let motion = *game.get::<NavMotion>(agent);
            assert!(
                motion.velocity_3d().abs_diff_eq(Vec3::NEG_Z * 64.0, 1.0),
                "{kind:?} {motion:?}"
            );
            assert!(motion.facing_3d().abs_diff_eq(Vec3::NEG_Z, 0.01));
            game.until_arrived(agent);
            assert_eq!(
                game.entered(agent),
                [2, 3, 4, 5].map(|y| tile(1, y)),
                "{kind:?}"
            );
            let end = game.translation(agent);
            assert!(
                end.abs_diff_eq(goal + 0.5 * Vec3::Y, 1.0) && (end.y - height - 0.5).abs() < 1e-4,
                "{kind:?} {end}"
            );
        }
    }
}

#[test]
fn chunks_may_lie_in_xz() {
    for source in [Source::Array, Source::Tilemap, Source::BevyChunk] {
        let mut game = Game::at_60();
        let map = game.spawn((y_up(3.0), rules().chunked()));
        (-1..1).for_each(|y| _ = game.chunk((source, map), (8, ivec2(0, y)), |_| 1));
        game.update();
        let (start, goal) = (vec3(32.0, 3.0, -80.0), vec3(32.0, 3.0, 96.0));
        let from = game.ask(|ask| ask.tile_at_3d(map, start)).unwrap();
        let agent = game.agent_3d(Kind::Stepped, (map, from), 0.0, goal);
        game.until_arrived(agent);
        assert!(
            game.translation(agent).abs_diff_eq(goal, 1e-3),
            "{source:?}"
        );
        assert_eq!(game.entered(agent).len(), 11);
    }
}

#[test]
fn any_kind_of_agent_takes_a_link_from_a_floor_to_a_wall() {
    for kind in ALL_KINDS.into_iter().filter(|&it| it != Kind::Manual) {
        let mut game = Game::at_60().with_own_movement();
        let [floor, wall] = [(); 2].map(|()| game.map("...."));
        game.edit(floor).insert(y_up(-8.0));
        game.spawn(NavLink::between((floor, tile(3, 0)), (wall, tile(3, 0))));
        game.update();
        let agent = game.agent_3d(
            kind,
            (floor, tile(0, 0)),
            2.0,
            Destination::tile(0, 0).on(wall),
        );
        game.until_arrived(agent);
        assert!(
            game.translation(agent)
                .abs_diff_eq(vec3(0.0, 0.0, 2.0), 1.0),
            "{kind:?} {}",
            game.translation(agent)
        );
    }
}

#[test]
fn an_agent_stays_above_a_plank_of_any_tilt() {
    for tilt in [-2.0, -0.9, -0.3, 0.3, 0.9] {
        let mut game = Game::at_60();
        let [deck, plank] = [(); 2].map(|()| game.map("...."));
        let placement = y_up(0.0).with_rotation(Quat::from_rotation_x(tilt - FRAC_PI_2));
        game.edit(deck).insert(y_up(0.0));
        game.edit(plank).insert(placement);
        game.spawn(NavLink::between((deck, tile(3, 0)), (plank, tile(3, 0))));
        game.update();
        let agent = game.agent_3d(
            Kind::Stepped,
            (deck, tile(0, 0)),
            2.0,
            Destination::tile(0, 0).on(plank),
        );
        game.until_arrived(agent);
        assert!(
            game.translation(agent)
                .abs_diff_eq(placement.back() * 2.0, 0.01),
            "{tilt}"
        );
    }
}

/// Plays a random scene on a map with this transform. Returns each agent's events, and where it ends in the map's own space.
fn play(seed: u64, placement: Transform) -> Vec<(Vec<Heard>, Vec3)> {
    const SIDE: u32 = 12;
    let (rng, mut game) = (&mut Pcg64::seed_from_u64(seed), Game::at_60());
    let tiles = NavTiles::new(
        *MAP_TYPES.choose(rng).unwrap(),
        UVec2::splat(SIDE),
        Vec2::splat(16.0),
    );
    let tiles = tiles.filled(|_| [1, 1, 1, 1, 1, 3, 3, WALL].choose(rng).copied());
    let mut open = Vec::from_iter((0..SIDE * SIDE).map(|nth| tile(nth % SIDE, nth / SIDE)));
    open.retain(|&it| tiles.get(it).is_some_and(|it| it.index != WALL));
    let map = game.spawn((tiles, rules().height(3, 2.0), placement));
    game.update();
    let mut free = || open.swap_remove(rng.random_range(0..open.len()));
    let thing = |game: &mut Game, at| {
        let at = game.ground(map, at) + placement.back() * 5.0;
        game.spawn(Transform::from_translation(at))
    };
    for nth in 0..8 {
        let obstacle = thing(&mut game, free());
        game.edit(obstacle).insert(NavObstacle::new(map));
        if nth % 2 == 0 {
            game.edit(obstacle).insert(NavDoor::Closed);
        }
    }
    let (target, point) = (thing(&mut game, free()), game.ground(map, free()));
    let field = game.spawn(NavField::new(map, Destination::entity(target)));
    let orders = [
        (Kind::Body, free().into()),
        (Kind::Body, Destination::point_3d(point)),
        (Kind::Stepped, Destination::entity(target).in_sight(2..=3)),
        (
            Kind::Stepped,
            Destination::nearest_entity([target]).beside(),
        ),
        (Kind::Stepped, Destination::field(field)),
        (Kind::Stepped, Destination::flee(field).limit(12.0)),
    ];
    let agents = orders.map(|(kind, order)| game.agent_3d(kind, (map, free()), 1.5, order));
    game.frames(40);
    let moved = game.ground(map, free());
    game.edit(target).insert(Transform::from_translation(moved));
    game.frames(360);
    let to_map = placement.compute_affine().inverse();
    agents
        .map(|it| {
            (
                game.heard(it),
                to_map.transform_point3(game.translation(it)),
            )
        })
        .to_vec()
}

proptest! {
    #![proptest_config(seeded(30))]

    #[test]
    fn a_scene_gives_the_same_tiles_and_events_under_any_rotation(seed: u64, angles in [-3.2..3.2_f32, -3.2..3.2_f32, -3.2..3.2_f32]) {
        let level = play(seed, Transform::IDENTITY);
        prop_assert!(level.iter().all(|it| !it.0.is_empty()));
        let [x, y, z] = angles;
        let quarter = |it: f32| (it / FRAC_PI_2).round() * FRAC_PI_2;
        for rotation in [Quat::from_euler(EulerRot::XYZ, x, y, z), Quat::from_euler(EulerRot::XYZ, quarter(x), quarter(y), quarter(z))] {
            let turned = play(seed, Transform::from_xyz(30.0, -7.0, 11.0).with_rotation(rotation));
            for (level, turned) in level.iter().zip(turned) {
                prop_assert_eq!(&level.0, &turned.0);
                prop_assert!(level.1.abs_diff_eq(turned.1, 0.05), "{} {}", level.1, turned.1);
            }
        }
    }
}

#[test]
fn a_round_agent_goes_round_walls_alike_under_any_rotation() {
    let walk = |rotation| {
        let mut game = Game::at_60();
        let map = game.map("....#.../.##.#.#./..#...#.");
        game.edit(map).insert(Transform::from_rotation(rotation));
        game.update();
        let agent = game.agent_3d(Kind::Round, (map, tile(0, 2)), 1.0, tile(7, 2));
        (
            game.until_arrived(agent),
            game.entered(agent),
            rotation.inverse() * game.translation(agent),
        )
    };
    let level = walk(Quat::IDENTITY);
    for rotation in [
        y_up(0.0).rotation,
        Quat::from_rotation_y(FRAC_PI_2),
        Quat::from_euler(EulerRot::XYZ, 2.0, 0.4, -1.0),
    ] {
        let turned = walk(rotation);
        assert!(
            turned.0.abs_diff(level.0) <= 1
                && turned.1 == level.1
                && turned.2.abs_diff_eq(level.2, 0.1),
            "{level:?} {turned:?}"
        );
    }
}

#[test]
fn z_is_left_alone_on_a_level_map() {
    let mut game = Game::at_60();
    let [near, far] = [(); 2].map(|()| game.map("..."));
    game.edit(far).insert(Transform::from_xyz(0.0, 0.0, 50.0));
    game.spawn(NavLink::between((near, tile(2, 0)), (far, tile(2, 0))));
    let agent = game.agent(near, TilePos::default(), Destination::tile(0, 0).on(far));
    game.until_arrived(agent);
    assert_eq!(game.translation(agent).z, 7.0);
}
