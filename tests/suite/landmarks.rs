//! What landmarks save a search, and what edits cost them.

use std::ops::Range;

use bevy_tilenav::grid::{Dirs, Edit, Grid, Layout, Pos, TileCost};
use bevy_tilenav::search::{Algorithm, Field, Goal, Navigator, Searcher};
use proptest::prelude::*;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64;

use crate::exactness::check;
use crate::support::model::Model;
use crate::support::{picture, seeded};

const SIDE: u32 = 200;

/// Tiles that cost from 3 to 6, and walls where `is_wall` says.
fn terrain(layout: Layout, is_wall: impl Fn(Pos) -> bool) -> Navigator {
    ground(layout, 3..7, is_wall)
}

fn ground(layout: Layout, costs: Range<u32>, is_wall: impl Fn(Pos) -> bool) -> Navigator {
    let rng = &mut Pcg64::seed_from_u64(1);
    let tile = |pos| {
        let cost = TileCost::new(rng.random_range(costs.clone()) as f32).unwrap();
        (
            if is_wall(pos) {
                TileCost::BLOCKED
            } else {
                cost
            },
            Dirs::NONE,
        )
    };
    prepared(Grid::from_fn(layout, SIDE, SIDE, tile).unwrap())
}

fn prepared(grid: Grid) -> Navigator {
    let mut map = Navigator::new(grid);
    map.prepare();
    assert_eq!(map.landmarks_ready(), 16);
    map
}

fn any_pos(rng: &mut Pcg64) -> Pos {
    Pos::new(rng.random_range(0..SIDE), rng.random_range(0..SIDE))
}

/// The visits of random queries, as a multiple of what they would be with landmarks built anew.
fn wear(map: &Navigator) -> f64 {
    let [mended, new] = [map, &prepared(map.grid().clone())].map(|map| {
        let (rng, mut searcher) = (&mut Pcg64::seed_from_u64(2), Searcher::default());
        let found =
            (0..200).map(|_| searcher.solve(map, Algorithm::Auto, any_pos(rng), &[any_pos(rng)]));
        found.map(|it| it.visited).sum::<u64>()
    });
    mended as f64 / new as f64
}

#[track_caller]
fn assert_as_good_as_new(map: &Navigator) {
    let wear = wear(map);
    assert!(wear < 1.3, "{wear}");
}

/// Whether a tile is on the outline of a square.
fn is_on_square(Pos { x, y }: Pos, first: u32, last: u32) -> bool {
    let (least, most) = (x.min(y), x.max(y));
    least >= first && most <= last && (least == first || most == last)
}

#[test]
fn landmarks_keep_to_their_memory_cap() {
    // Jump points take 8 bytes a tile, and each landmark beside them 4. Beside blocks, one takes about 1.
    for (layout, cap, count) in [(Layout::SQUARE8, 260_000, 4), (Layout::OddR, 60_000, 4)] {
        let grid = Grid::new(layout, 100, 100).unwrap();
        let [bare, capped] = [0, cap].map(|cap| {
            let mut map = Navigator::with_memory_cap(grid.clone(), cap);
            map.prepare();
            // Blocks count as part of the grid, and a field reads them all.
            Field::new(&grid, Goal::any_of([Pos::new(0, 0)])).update(map.grid(), u64::MAX);
            map
        });
        assert_eq!(
            (bare.landmarks_ready(), capped.landmarks_ready()),
            (0, count)
        );
        assert!(capped.memory() - bare.memory() <= cap);
    }
}

#[test]
fn landmarks_save_work_and_come_back_after_an_opening() {
    let rows = ["S2222222#2222222G", "22222222#22222222"].join("/");
    let maze = picture(
        &(rows + &"/22222222#22222222".repeat(8) + "/22222222222222222"),
        Layout::OddR,
    );
    let (start, mut map) = (maze.start.unwrap(), Navigator::new(maze.grid));
    let visited = |map: &Navigator, algorithm| {
        (Searcher::default().solve(map, algorithm, start, &maze.goals)).visited
    };
    map.prepare();
    assert!(2 * visited(&map, Algorithm::Auto) < visited(&map, Algorithm::AStar));

    map.apply(Edit::Cost(Pos::new(8, 4), TileCost::ONE))
        .unwrap();
    assert_eq!(map.landmarks_ready(), 0);
    assert!(map.maintain(10) <= 12, "repair keeps to its budget");
    map.prepare();
    assert_eq!(map.landmarks_ready(), 16);
}

#[test]
fn opening_a_sealed_room_leaves_the_landmarks_outside_it_alone() {
    let mut map = terrain(Layout::SQUARE4, |pos| is_on_square(pos, 90, 100));
    map.apply(Edit::Cost(Pos::new(90, 95), TileCost::new(3.0).unwrap()))
        .unwrap();
    let work = map.maintain(u64::MAX);
    assert!(work < 16 * 6000, "{work}");
    assert_as_good_as_new(&map);
}

#[test]
fn a_room_that_opens_among_hundreds_of_edits_does_little_harm() {
    let is_rock = |pos: Pos| pos.x % 9 == 4 && pos.y % 9 == 4;
    let is_wall = |pos| is_on_square(pos, 90, 100);
    let mut map = terrain(Layout::SQUARE4, |pos| is_wall(pos) || is_rock(pos));
    let opened = map.grid().positions().filter(|&pos| is_rock(pos));
    let opened = opened.chain([Pos::new(90, 95)]);
    let edits = Vec::from_iter(opened.map(|pos| Edit::Cost(pos, TileCost::new(6.0).unwrap())));
    map.apply_all(&edits).unwrap();
    // Edits keep coming, so few lanes are refreshed.
    let door = [TileCost::BLOCKED, TileCost::new(6.0).unwrap()];
    for cost in door.into_iter().cycle().take(30) {
        map.apply(Edit::Cost(Pos::new(0, 0), cost)).unwrap();
        map.maintain(30_000);
    }
    assert!(wear(&map) < 2.0, "{}", wear(&map));
}

#[test]
fn breaking_into_a_large_cave_leaves_good_landmarks() {
    let mut map = terrain(Layout::SQUARE4, |pos| is_on_square(pos, 60, 140));
    map.apply(Edit::Cost(Pos::new(60, 100), TileCost::new(3.0).unwrap()))
        .unwrap();
    while map.maintain(30_000) > 0 {}
    assert_as_good_as_new(&map);
}

#[test]
fn a_slight_shortcut_on_a_main_route_is_repaired_locally() {
    let gap = Pos::new(100, 100);
    let mut map = terrain(Layout::OddR, |pos| pos.x == gap.x && pos != gap);
    map.apply(Edit::Cost(gap, TileCost::ONE)).unwrap();
    // Lowering would reach each tile of the far half, in each lane.
    let work = map.maintain(u64::MAX);
    assert!(work < 16 * 8000, "{work}");
    assert_as_good_as_new(&map);
}

#[test]
fn slight_shortcuts_that_add_up_to_a_road_leave_good_landmarks() {
    let mut map = terrain(Layout::SQUARE4, |_| false);
    for x in 40..160 {
        map.apply(Edit::Cost(Pos::new(x, 100), TileCost::ONE))
            .unwrap();
        while map.maintain(1_000_000) > 0 {}
    }
    assert_as_good_as_new(&map);
}

proptest! {
    #![proptest_config(seeded(8))]

    /// Edits to the gaps in long walls make long repairs, and join regions. More come meanwhile. Even
    /// squares have landmarks on every cell, and the others only on the rims of blocks.
    #[test]
    fn searches_stay_exact_through_long_repairs(seed: u64, is_even: bool) {
        let (rng, mut searcher) = (&mut Pcg64::seed_from_u64(seed), Searcher::default());
        let layout = *[Layout::SQUARE4, Layout::SQUARE8, Layout::OddR].choose(rng).unwrap();
        let is_wall = |pos: Pos| pos.x == 130 || is_on_square(pos, 20, 30) || is_on_square(pos, 50, 110);
        let gaps = [(130, 10), (130, 14), (130, 190), (20, 25), (50, 80), (110, 80)].map(|(x, y)| Pos::new(x, y));
        let (mut map, mut long_repairs) = (ground(layout, if is_even { 4..5 } else { 3..7 }, is_wall), 0);
        for _ in 0..8 {
            for _ in 0..3 {
                let cost = *[None, Some(1.0), Some(4.0), Some(9.0)].choose(rng).unwrap();
                let cost = cost.map_or(TileCost::BLOCKED, |it| TileCost::new(it).unwrap());
                map.apply(Edit::Cost(*gaps.choose(rng).unwrap(), cost)).unwrap();
                map.maintain(rng.random_range(1500..9000));
            }
            long_repairs += usize::from(map.maintain(u64::MAX) > 10_000);
            // Any bound that is too high shows soonest on a short way through a gap.
            for gap in gaps {
                for _ in 0..20 {
                    let mut near = || {
                        let [x, y] = [gap.x, gap.y].map(|at| (at + rng.random_range(0..20) - 10).min(SIDE - 1));
                        Pos::new(x, y)
                    };
                    let (start, goals) = (near(), [near()]);
                    let [fast, plain] = [Algorithm::Auto, Algorithm::AStar].map(|it| searcher.solve(&map, it, start, &goals));
                    prop_assert_eq!((fast.failure, fast.cost), (plain.failure, plain.cost));
                }
            }
        }
        let (model, start, goals) = (Model::of(map.grid()), any_pos(rng), [any_pos(rng)]);
        check(&model, start, &goals, &searcher.solve(&map, Algorithm::Auto, start, &goals));
        prop_assert!(long_repairs >= 2, "{long_repairs}");
    }
}
