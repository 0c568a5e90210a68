//! Lines of sight and smoothed paths, against plain geometry.

mod archers;
mod views;

use bevy::math::DVec2;
use bevy_tilenav::grid::{Layout, Pos};
use bevy_tilenav::search::{Algorithm, Navigator, Searcher, Smoothed, Terms};
use proptest::prelude::*;
use rand::SeedableRng;
use rand_pcg::Pcg64;

use crate::support::model::Model;
use crate::support::{LAYOUTS, picture, seeded};

/// Where a tile is, with steps of length 1.
fn centre(layout: Layout, pos: Pos) -> DVec2 {
    let (x, y, pitch) = (f64::from(pos.x), f64::from(pos.y), 0.75_f64.sqrt());
    match layout {
        Layout::Square(_) => DVec2::new(x, y),
        Layout::Staggered(_) => DVec2::new(x, x + y),
        Layout::Axial => DVec2::new(x + y / 2.0, y * pitch),
        Layout::OddR => DVec2::new(x + y % 2.0 / 2.0, y * pitch),
        Layout::EvenR => DVec2::new(x - y % 2.0 / 2.0, y * pitch),
        Layout::OddQ => DVec2::new(x * pitch, y + x % 2.0 / 2.0),
        Layout::EvenQ => DVec2::new(x * pitch, y - x % 2.0 / 2.0),
    }
}

/// The tiles under a line that is moved a hair to one side, or `None` if it leaves the map.
fn tiles_under(model: &Model, from: Pos, to: Pos, side: f64) -> Option<Vec<Pos>> {
    let heading = centre(model.layout, to) - centre(model.layout, from);
    let origin = centre(model.layout, from) + heading.normalize_or_zero().perp() * side * 1e-6;
    let tiles = tiles_along(model, origin, heading);
    (tiles.last() == Some(&to)).then_some(tiles)
}

/// The tiles under a segment, up to where it first leaves the map.
fn tiles_along(model: &Model, origin: DVec2, heading: DVec2) -> Vec<Pos> {
    let place = |pos| centre(model.layout, pos);
    let sides = if model.layout.is_hex() { 6 } else { 4 };
    let turn = if matches!(model.layout, Layout::OddQ | Layout::EvenQ) {
        0.5
    } else {
        0.0
    };
    // Clips the line against each tile's sides.
    let clip = |pos: Pos| {
        let (mut enters, mut leaves) = (0.0_f64, 1.0_f64);
        for nth in 0..sides {
            let out = DVec2::from_angle(
                (f64::from(nth) + turn) * std::f64::consts::TAU / f64::from(sides),
            );
            let (room, speed) = (0.5 - (origin - place(pos)).dot(out), heading.dot(out));
            match speed {
                _ if speed.abs() < 1e-12 && room < 0.0 => return None,
                ..-1e-12 => enters = enters.max(room / speed),
                1e-12.. => leaves = leaves.min(room / speed),
                _ => {}
            }
        }
        (enters < leaves).then_some((enters, leaves, pos))
    };
    let mut under = Vec::from_iter(model.positions().into_iter().filter_map(clip));
    under.sort_by(|a, b| a.0.total_cmp(&b.0));
    let unbroken = under.array_windows().take_while(|[a, b]| b.0 - a.1 < 1e-10);
    Vec::from_iter(under.iter().take(unbroken.count() + 1).map(|tile| tile.2))
}

fn is_clear(model: &Model, from: Pos, to: Pos, side: f64) -> bool {
    tiles_under(model, from, to, side).is_some_and(|tiles| {
        (tiles.array_windows()).all(|&[a, b]| {
            !model.walls.contains(&(a, b)) && (b == to || model.costs.contains_key(&b))
        })
    })
}

proptest! {
    #![proptest_config(seeded(24))]

    #[test]
    fn sight_is_a_clear_line_on_one_side_or_the_other(seed: u64) {
        let rng = &mut Pcg64::seed_from_u64(seed);
        for layout in LAYOUTS {
            let model = Model::random(rng, layout, 9);
            let grid = model.grid();
            for _ in 0..12 {
                let (a, b) = (model.any_pos(rng), model.any_pos(rng));
                let clear = is_clear(&model, a, b, 1.0) || is_clear(&model, a, b, -1.0);
                prop_assert_eq!((grid.sees(a, b), grid.sees(b, a)), (clear, clear));
            }
        }
    }

    #[test]
    fn a_smoothed_path_touches_no_wall_and_costs_no_more(seed: u64) {
        let rng = &mut Pcg64::seed_from_u64(seed);
        for layout in LAYOUTS {
            let model = Model::irregular(rng, layout, 16);
            let (map, start, goal) = (Navigator::new(model.grid()), model.any_pos(rng), model.any_pos(rng));
            let found = Searcher::default().solve(&map, Algorithm::Auto, start, &[goal]);
            let Ok(smoothed) = Smoothed::new(map.grid(), &found.path, &Terms::NONE) else {
                prop_assert!(!found.solved());
                continue;
            };
            let mut cost = 0.0;
            for &[first, last] in smoothed.corners.array_windows() {
                let (run, from, to) = (&smoothed.tiles[first..=last], smoothed.tiles[first], smoothed.tiles[last]);
                let by_steps = model.walk(run);
                cost += if run.len() == 2 { by_steps } else {
                    prop_assert!(is_clear(&model, from, to, 1.0) && is_clear(&model, from, to, -1.0));
                    let dearest = run[1..].iter().map(|pos| model.costs[pos]).fold(0.0, f32::max);
                    centre(layout, from).distance(centre(layout, to)) * f64::from(dearest)
                };
            }
            prop_assert_eq!((smoothed.tiles[0], smoothed.tiles.last()), (start, Some(&goal)));
            prop_assert!(cost <= smoothed.cost * (1.0 + 1e-5) && smoothed.cost <= found.cost * (1.0 + 1e-9));
        }
    }
}

#[test]
fn open_ground_is_crossed_in_one_run() {
    for layout in [Layout::SQUARE4, Layout::SQUARE8, Layout::OddR] {
        let maze = picture(
            "............/.S........../............/............/..........G./............",
            layout,
        );
        let found = crate::support::solve(&maze, Algorithm::Auto);
        let smoothed = Smoothed::new(&maze.grid, &found.path, &Terms::NONE).unwrap();
        assert_eq!(smoothed.corners.len(), 2);
        crate::support::assert_close(
            smoothed.cost,
            centre(layout, found.path[0]).distance(centre(layout, maze.goals[0])),
        );
    }
}
