//! Crowds at a game's sizes and frame rates. The benchmark runs the same scenes over many more seeds.

use bevy::prelude::*;
use bevy_ecs_tilemap::prelude::*;
use bevy_tilenav::prelude::*;
use rand::RngExt;
use rand::seq::IndexedRandom;

use crate::support::game::tile;
use crate::support::scenes::{self, Errands, Group, Site};
use crate::support::trial::{Pace, Setting, Tiles, Trial};

/// Each pace, and each kind of tile at least once.
fn settings() -> impl Iterator<Item = Setting> {
    (0..4).map(Setting::nth)
}

/// At 20 frames a second and turn by turn, which take the fewest frames.
fn quick(nth: u64) -> Setting {
    Setting::nth(nth / 2 * 4 + nth % 2)
}

/// A trial on squares with four directions, from tile text in which the first row has y = 0.
fn on(rows: &str, pace: Pace) -> Trial {
    let rows = Vec::from_iter(rows.split('/').map(str::as_bytes));
    let setting = Setting {
        pace,
        ..Setting::nth(0)
    };
    let (width, height) = (rows[0].len() as u32, rows.len() as u32);
    Trial::new(setting, width, height, |x, y| {
        rows[y as usize][x as usize] == b'.'
    })
}

#[test]
fn a_hundred_sent_to_one_tile_come_to_rest() {
    for (setting, group) in settings().zip([
        Group::Block,
        Group::OnField,
        Group::Scattered,
        Group::OnField,
    ]) {
        assert!(scenes::gather(setting, 100, group) < 1.0);
    }
}

#[test]
fn hundreds_and_a_thousand_sent_to_one_tile_come_to_rest() {
    for (nth, count, group) in [
        (1, 300, Group::Block),
        (2, 300, Group::Scattered),
        (0, 1000, Group::Block),
    ] {
        assert!(scenes::gather(quick(nth), count, group) < 1.0);
    }
}

#[test]
fn a_squad_that_is_spread_rests_where_it_arrives() {
    for (setting, group) in settings().zip([Group::Block, Group::Scattered].into_iter().cycle()) {
        assert_eq!(scenes::spread(setting, group), 0);
    }
}

#[test]
fn a_formation_that_fills_a_hall_comes_to_rest_again_behind_a_passer_by() {
    for setting in (0..8).map(quick) {
        let mut trial = Trial::new(setting, 40, 6, |_, _| true);
        for nth in 0..60 {
            let body = trial.add(tile(1 + nth % 10, nth / 10), false);
            trial.send(body, tile(20 + nth % 10, nth / 10));
        }
        trial.until_at_rest(60.0);
        let passer = trial.add(tile(10, 3), false);
        trial.send(passer, tile(38, 3));
        trial.until_at_rest(120.0);
        assert_eq!(trial.bodies[passer].tile, tile(38, 3));
    }
}

#[test]
fn forty_get_past_each_other_in_a_corridor_two_wide() {
    assert!(settings().all(|setting| scenes::swap_halls(setting, 2, 20, 40.0) < 30.0));
}

#[test]
#[ignore = "soak"]
fn soak_corridors_of_every_width_clear_two_hundred() {
    for width in 1..=6 {
        let limit = 100.0 + 300.0 / f64::from(width * width);
        assert!(scenes::swap_halls(quick(u64::from(width) - 1), width, 100, limit) < limit);
    }
}

#[test]
#[ignore = "soak"]
fn soak_errands_in_a_warehouse_stay_steady_for_twenty_minutes() {
    let errands = Errands::at(Site::Warehouse(1), quick(0), 64, 0.05, 1200.0);
    assert!(errands.are_steady(), "{errands:?}");
}

#[test]
fn errands_stay_steady_in_rooms_and_mazes_and_with_wide_bodies() {
    for (nth, site) in [
        (1, Site::Rooms),
        (2, Site::Maze(1)),
        (3, Site::Warehouse(2)),
    ] {
        let errands = Errands::at(site, quick(nth), 48, 0.05, 400.0);
        assert!(errands.are_steady(), "{site:?}: {errands:?}");
    }
}

#[test]
fn wide_bodies_break_symmetry_and_get_off_each_others_goals() {
    for setting in settings() {
        assert!(scenes::wide_trips(setting, [12, 8], &scenes::TRADE) < 6.0);
        assert!(scenes::wide_trips(setting, [16, 16], &scenes::CROSS) < 6.0);
    }
}

#[test]
fn wide_bodies_queue_at_a_bridge_and_keep_running_errands() {
    assert!(settings().all(|setting| scenes::wide_bridge(setting) < 30));
    assert!((0..3).all(|nth| scenes::wide_errands(quick(nth)) >= 3));
}

#[test]
fn the_fast_overtake_and_a_throng_spreads_over_the_doors() {
    assert!(settings().all(|setting| scenes::overtake(setting) < 1.2));
    assert!((0..3).all(|nth| scenes::doors(quick(nth)) > 0.2));
}

#[test]
fn a_wide_body_backs_into_a_bay_for_a_wide_one_and_for_a_small_one() {
    let rows = "................/................/####..##########/####..##########";
    for (pace, is_wide) in [
        (Pace::Frames(60), true),
        (Pace::Turns, true),
        (Pace::Frames(20), false),
    ] {
        for older in [0, 1] {
            let mut trial = on(rows, pace);
            let goals = [tile(14, 0), tile(0, 0)];
            trial.add(tile(7, 0), true);
            trial.add(tile(12, 0), is_wide);
            for nth in [older, 1 - older] {
                trial.send(nth, goals[nth]);
                trial.frame();
            }
            trial.until_at_rest(30.0);
            assert!(trial.bodies.iter().map(|body| body.tile).eq(goals));
        }
    }
}

#[test]
fn an_idle_wide_body_makes_way_and_goes_back_unless_it_is_immovable() {
    for body in [NavBody::Yielding, NavBody::Immovable] {
        let mut trial = on(
            "........../........../####..####/####..####",
            Pace::Frames(60),
        );
        let idler = trial.add(tile(4, 0), true);
        let entity = trial.bodies[idler].entity;
        trial.app.world_mut().entity_mut(entity).insert(body);
        let walker = trial.add(tile(0, 0), false);
        trial.send(walker, tile(9, 0));
        while trial.time < 8.0 {
            trial.frame();
        }
        let has_yielded = body == NavBody::Yielding;
        assert_eq!(trial.bodies[idler].tile, tile(4, 0));
        assert_eq!(trial.bodies[idler].steps > 0, has_yielded);
        assert_eq!(trial.status(walker) == NavStatus::Arrived, has_yielded);
    }
}

/// No push solves this: all three must come out of the dead end, and go back in the other way round.
#[test]
fn a_knot_in_a_dead_end_is_untied() {
    for pace in [Pace::Frames(60), Pace::Turns] {
        let mut trial = on("...###/....../...###", pace);
        for x in 3..6 {
            let nth = trial.add(tile(x, 1), false);
            trial.send(nth, tile(8 - x, 1));
        }
        trial.until_at_rest(40.0);
        assert!(trial.bodies.iter().map(|body| body.tile.x).eq([5, 4, 3]));
    }
}

/// The oldest is never turned back, though those who come the other way are always in mid-step.
#[test]
fn the_oldest_gets_through_a_stream_that_never_ends() {
    let mut trial = on(
        &[".".repeat(30), ".".repeat(30)].join("/"),
        Pace::Frames(144),
    );
    let oldest = trial.add(tile(0, 0), false);
    trial.set_speed(oldest, 3.0);
    trial.send(oldest, tile(29, 0));
    trial.frame();
    for nth in 0..40 {
        let body = trial.add(tile(8 + nth / 2, nth % 2), false);
        trial.send(
            body,
            Destination::patrol([tile(0, nth % 2), tile(29, nth % 2)]),
        );
    }
    while trial.bodies[oldest].arrivals == 0 {
        let before = trial.bodies[oldest].tile.x;
        trial.frame();
        assert!(trial.bodies[oldest].tile.x + 1 >= before && trial.time < 40.0);
    }
}

#[test]
fn a_stream_that_vanishes_on_its_goal_is_never_crowded_out() {
    let mut trial = Site::Open.build(Setting::nth(0), 24);
    trial
        .app
        .add_observer(|on: On<Arrived>, mut commands: Commands| {
            assert!(!on.crowded_out);
            commands.entity(on.entity).despawn();
        });
    for nth in 0..60 {
        let body = trial.add(tile(nth % 6, nth / 6), false);
        trial.send(body, tile(20, 12));
    }
    (0..20 * 45).for_each(|_| trial.app.update());
    let world = trial.app.world_mut();
    assert_eq!(world.query::<&NavBody>().iter(world).count(), 0);
}

/// Bodies of both sizes are stunned, hurried, sent elsewhere and walled in. Once that stops, all arrive.
#[test]
fn no_upset_leaves_a_tile_shared_or_a_body_stuck() {
    for seed in 0..6 {
        let mut trial = Site::Open.build(quick(seed), 20);
        let places = [false, true].map(|is_wide| trial.places(is_wide));
        for nth in 0..50 {
            let start = *places[usize::from(nth < 8)].choose(&mut trial.rng).unwrap();
            trial.add(start, nth < 8);
        }
        let mut walls = Vec::<TilePos>::new();
        for _ in 0..600 {
            trial.frame();
            let nth = trial.rng.random_range(0..50);
            let goal = *places[usize::from(nth < 8)].choose(&mut trial.rng).unwrap();
            let speed = *[0.0, 0.5, 3.0, 4.0, 4.0, 7.0]
                .choose(&mut trial.rng)
                .unwrap();
            match trial.rng.random_range(0..5) {
                0 => trial.set_speed(nth, speed),
                1 => trial.send(nth, tile(10, 10)),
                2 if walls.len() > 12 => trial.set_open(walls.remove(0), true),
                2 if !trial.is_taken(goal) => {
                    trial.set_open(goal, false);
                    walls.push(goal);
                }
                _ => trial.send(nth, goal),
            }
        }
        walls
            .into_iter()
            .for_each(|wall| trial.set_open(wall, true));
        for nth in 0..50 {
            let (column, row) = (nth as u32 % 8, nth as u32 / 8);
            trial.set_speed(nth, 4.0);
            trial.send(
                nth,
                tile(
                    1 + 2 * column + column / 3,
                    if row == 0 { 1 } else { 4 + 2 * row },
                ),
            );
            trial.bodies[nth].arrivals = 0;
        }
        trial.until_at_rest(trial.time + 60.0);
        assert!((0..50).all(|nth| trial.status(nth) == NavStatus::Arrived));
    }
}

#[test]
fn a_lone_body_keeps_to_its_cheapest_path() {
    for tiles in [Tiles::Square4, Tiles::Square8, Tiles::Hex] {
        let setting = Setting {
            tiles,
            ..Setting::nth(2)
        };
        let (mut trial, goal) = (Site::Rooms.build(setting, 39), tile(37, 31));
        let body = trial.add(tile(1, 2), false);
        let alone = trial.time_alone(body, goal);
        trial.send(body, goal);
        assert!(trial.until_at_rest(alone + 0.05) > alone - 0.05);
    }
}

/// Sixty bodies in ten columns from `x`, on a map of 40x24.
fn add_block(trial: &mut Trial, x: u32, goal: TilePos) {
    for nth in 0..60 {
        let body = trial.add(tile(x + nth % 10, 9 + nth / 10), false);
        trial.send(body, goal);
    }
}

#[test]
fn two_groups_sent_to_neighbouring_tiles_come_to_rest() {
    let mut trial = Trial::new(quick(0), 40, 24, |_, _| true);
    add_block(&mut trial, 1, tile(21, 12));
    add_block(&mut trial, 29, tile(20, 12));
    trial.until_at_rest(60.0);
    for body in &trial.bodies {
        assert_eq!(body.arrivals, 1, "{body:?}");
    }
}

#[test]
fn a_group_fills_the_room_behind_a_door_or_a_link() {
    for has_door in [true, false] {
        let mut trial = Trial::new(quick(0), 40, 24, |x, y| x != 20 || (has_door && y == 12));
        if !has_door {
            let link = NavLink::new(trial.map, tile(15, 12), tile(25, 12));
            trial.app.world_mut().spawn(link);
        }
        add_block(&mut trial, 1, tile(if has_door { 22 } else { 34 }, 12));
        // The checker would take a link for a jump.
        (0..20 * 60).for_each(|_| trial.app.update());
        let world = trial.app.world_mut();
        let mut bodies = world.query::<(&Transform, &NavStatus)>();
        let late = Vec::from_iter(
            bodies
                .iter(world)
                .filter(|it| *it.1 != NavStatus::Arrived)
                .map(|it| (it.0.translation / 16.0, it.1)),
        );
        assert!(late.is_empty(), "{has_door}: {late:?}");
        let across = bodies
            .iter(world)
            .filter(|it| it.0.translation.x > 16.0 * 20.0)
            .count();
        assert!(across >= if has_door { 40 } else { 60 }, "{across}");
    }
}
