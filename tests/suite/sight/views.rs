//! Fields of view, and what is opaque.

use std::collections::BTreeSet;
use std::f64::consts::TAU;

use bevy::math::DVec2;
use bevy::prelude::*;
use bevy_tilenav::grid::{Layout, Pos, Sight};
use bevy_tilenav::prelude::*;
use proptest::prelude::*;
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64;

use super::{centre, is_clear, tiles_along};
use crate::support::chunks::{Source, at};
use crate::support::game::{Game, MAP_TYPES, WALL, rules, tile};
use crate::support::model::Model;
use crate::support::{LAYOUTS, picture, seeded};

/// Casts a ray just to either side of every corner, and so one through every gap.
fn lit_walls(model: &Model, eye: Pos) -> BTreeSet<Pos> {
    let (origin, layout) = (centre(model.layout, eye), model.layout);
    let (corners, first, reach) = match layout {
        Layout::OddQ | Layout::EvenQ => (6, 0.0, 3.0_f64.sqrt().recip()),
        _ if layout.is_hex() => (6, 0.5, 3.0_f64.sqrt().recip()),
        _ => (4, 0.5, 0.5_f64.sqrt()),
    };
    let mut lit = BTreeSet::new();
    for (pos, nth) in model
        .positions()
        .into_iter()
        .flat_map(|pos| (0..corners).map(move |nth| (pos, nth)))
    {
        let corner = centre(layout, pos)
            + DVec2::from_angle((f64::from(nth) + first) * TAU / f64::from(corners)) * reach;
        for turn in [-1e-6, 1e-6] {
            let tiles = tiles_along(
                model,
                origin,
                DVec2::from_angle((corner - origin).to_angle() + turn) * 30.0,
            );
            let steps = tiles
                .array_windows()
                .take_while(|&&[a, b]| !model.walls.contains(&(a, b)));
            lit.extend(
                steps
                    .map(|&[_, b]| b)
                    .find(|b| !model.costs.contains_key(b)),
            );
        }
    }
    lit
}

fn brute_force(model: &Model, eye: Pos) -> BTreeSet<Pos> {
    let is_seen = |&to: &Pos| is_clear(model, eye, to, 1.0) || is_clear(model, eye, to, -1.0);
    let mut view = lit_walls(model, eye);
    view.extend(model.positions().into_iter().filter(is_seen));
    let (place, is_wall) = (
        |pos| centre(model.layout, pos),
        |pos| pos != eye && !model.costs.contains_key(&pos),
    );
    let mut walls = Vec::from_iter(model.positions().into_iter().filter(|&it| is_wall(it)));
    walls.sort_by_key(|&it| (place(it) - place(eye)).abs().element_sum() as u32);
    for wall in walls.into_iter().filter(|_| !model.layout.is_hex()) {
        let back = place(eye) - place(wall);
        let shown = |x: f64, y: f64| {
            let there = place(wall) + back.signum() * DVec2::new(x, y);
            view.iter()
                .find(|&&it| place(it) == there)
                .map(|&it| is_wall(it))
        };
        let is_corner = [shown(1.0, 0.0), shown(0.0, 1.0), shown(1.0, 1.0)]
            == [Some(true), Some(true), Some(false)];
        view.extend((is_corner && back.x * back.y != 0.0).then_some(wall));
    }
    view
}

proptest! {
    #![proptest_config(seeded(24))]

    #[test]
    fn the_field_of_view_is_that_of_plain_geometry(seed: u64) {
        let rng = &mut Pcg64::seed_from_u64(seed);
        for layout in LAYOUTS {
            let model = Model::random(rng, layout, 10);
            let eye = model.any_pos(rng);
            let mut view = Sight::new(&model.grid()).field_of_view(eye, u32::MAX);
            view.sort();
            prop_assert_eq!(view, Vec::from_iter(brute_force(&model, eye)), "{:?} from {}", layout, eye);
        }
    }

    #[test]
    fn the_field_of_view_is_symmetric_and_agrees_with_sees(seed: u64) {
        let rng = &mut Pcg64::seed_from_u64(seed);
        for layout in LAYOUTS {
            let (model, radius) = (Model::irregular(rng, layout, 30), rng.random_range(0..40));
            let (sight, eye) = (Sight::new(&model.grid()), model.any_pos(rng));
            let (view, whole) = (sight.field_of_view(eye, radius), sight.field_of_view(eye, 99));
            for &other in model.costs.keys().filter(|_| model.costs.contains_key(&eye)) {
                prop_assert_eq!(whole.contains(&other), sight.sees(eye, other));
                if rng.random_ratio(1, 8) {
                    prop_assert_eq!(view.contains(&other), sight.field_of_view(other, radius).contains(&eye));
                }
            }
        }
    }
}

#[test]
fn every_wall_of_an_empty_room_is_in_view_from_anywhere() {
    let floor = format!("#{}#/", ".".repeat(13));
    let grid = picture(
        &format!("{0}/{1}{0}", "#".repeat(15), floor.repeat(7)),
        Layout::SQUARE8,
    )
    .grid;
    let sight = Sight::new(&grid);
    for eye in grid.positions().filter(|&pos| grid.is_open(pos)) {
        assert_eq!(sight.field_of_view(eye, 20).len(), 15 * 9, "from {eye}");
    }
}

#[test]
fn the_radius_gives_a_disc_or_a_hexagon() {
    let count = |layout| {
        let grid = bevy_tilenav::grid::Grid::new(layout, 21, 21).unwrap();
        [0, 1, 2, 3].map(|radius| {
            Sight::new(&grid)
                .field_of_view(Pos::new(10, 10), radius)
                .len()
        })
    };
    assert_eq!(count(Layout::SQUARE4), [1, 9, 21, 37]);
    assert_eq!(count(Layout::OddR), [1, 7, 19, 37]);
}

#[test]
fn tables_pits_and_windows_block_walking_and_not_sight() {
    let mut game = Game::new();
    let rules = rules().block(5).transparent(5).opaque(2);
    let map = game.map_of(MAP_TYPES[0], ".#./.5./.2./.../.../.../.#.", rules);
    let place = |y: f32| Transform::from_xyz(16.0, 16.0 * y, 0.0);
    let table = game.spawn((NavObstacle::new(map), NavOpaque(false), place(3.0)));
    let window = (NavWalls(Sides::EAST), NavOpaque(false));
    game.tile_mut(map, tile(1, 4)).insert(window);
    game.tile_mut(map, tile(1, 5)).insert(NavWalls(Sides::EAST));
    game.tile_mut(map, tile(1, 6)).insert(NavOpaque(false));
    let across = |game: &mut Game| {
        game.update();
        [0, 1, 2, 3, 4, 5, 6].map(|y| {
            let (from, to) = (tile(0, y), tile(2, y));
            let sees = game.ask(|it| it.sees(map, from, to));
            assert_eq!(
                game.ask(|it| it.field_of_view(map, from, 2).contains(&to)),
                sees
            );
            let is_straight = game
                .ask(|it| it.path(map, from, to))
                .is_ok_and(|it| it.tiles().len() == 3);
            (u8::from(sees), u8::from(is_straight))
        })
    };
    assert_eq!(
        across(&mut game),
        [(0, 0), (1, 0), (0, 1), (1, 0), (1, 0), (0, 0), (1, 0)]
    );
    game.edit(table).remove::<NavOpaque>();
    game.tile_mut(map, tile(1, 4)).remove::<NavOpaque>();
    game.paint(map, tile(1, 2), 1);
    assert_eq!(across(&mut game)[2..5], [(1, 1), (0, 0), (0, 0)]);
}

#[test]
fn sight_between_points_is_exact_on_every_layout() {
    for map_type in MAP_TYPES {
        let mut game = Game::new();
        let map = game.map_of(
            map_type,
            "......./......./......./...#.../......./......./.......",
            rules(),
        );
        let [from, wall] = [tile(3, 1), tile(3, 3)].map(|it| game.centre(map, it));
        let beyond = from.lerp(wall, 1.9);
        let aside = (wall - from).normalize().perp();
        let mut sees = |a, b| game.ask(|it| [it.sees_point(map, a, b), it.sees_point(map, b, a)]);
        assert_eq!(sees(from, beyond), [false; 2]);
        assert_eq!(sees(from + aside * 2.0, beyond + aside * 2.0), [false; 2]);
        assert_eq!(
            sees(from + aside * 10.5, beyond + aside * 10.5),
            [true; 2],
            "{map_type:?}"
        );
        assert_eq!(sees(from, wall), [true; 2]);
        assert_eq!(sees(from, Vec2::NAN), [false; 2]);
    }
}

#[test]
fn a_view_crosses_seams_and_follows_the_chunks() {
    let mut game = Game::new();
    let map = game.chunked_world();
    let index = |at: IVec2| if at == ivec2(-3, 0) { WALL } else { 1 };
    let chunks = [-1, 0].map(|x| game.chunk((Source::Array, map), (8, ivec2(x, 0)), index));
    let view = |game: &mut Game| {
        game.update();
        game.ask(|it| it.field_of_view(map, at(2, 0), 30))
    };
    let whole = view(&mut game);
    assert!(
        whole.contains(&at(-3, 0)) && whole.contains(&at(-8, 7)) && !whole.contains(&at(-5, 0))
    );
    game.despawn(chunks[0]);
    assert_eq!(view(&mut game).len(), 64);
    game.chunk((Source::Tilemap, map), (8, ivec2(-1, 0)), index);
    game.update();
    assert_eq!(view(&mut game), whole);
}
