//! How long a group order takes to give, and how soon the whole group is on its way.

use bevy::prelude::*;
use bevy_tilenav::grid::{Grid, Layout, Pos};
use bevy_tilenav::prelude::*;
use pathfinding::prelude::bfs_reach;

use crate::Outcome;
use crate::cases::{self, Case};
use crate::frames::Scene;
use crate::measure::{heading, median, micros};

/// Each group is sent this many times, each time between other places.
const ORDERS: usize = 3;

/// Sends groups across generated maps, and across the public maps of 512x512 that have room for them.
pub fn run(cases: &[Case]) -> Outcome {
    heading(&[
        "Map",
        "Discs",
        "First `send_group`",
        "A later one",
        "Frames until all have a route",
        "Longest of those frames",
    ]);
    let mut maps = vec![
        (
            "hills, even".to_owned(),
            cases::hills(Layout::SQUARE8, 512, true)?,
        ),
        (
            "hills, weighted".to_owned(),
            cases::hills(Layout::SQUARE8, 512, false)?,
        ),
    ];
    let public = cases.iter().filter(|it| {
        ["Aftershock", "Berlin"]
            .iter()
            .any(|name| it.name.contains(name))
    });
    maps.extend(public.map(|it| (it.name.clone(), it.grid.clone())));
    for (name, grid) in maps {
        for count in [500, 5000, 20_000] {
            let runs = Vec::from_iter(trips(&grid).map(|trip| send(&grid, count, trip)));
            let [first, later] =
                [0, 1].map(|nth| median(runs.iter().map(|it| it.0[nth]).collect()) / 1000.0);
            let frames = runs.iter().map(|it| it.1.len()).max().unwrap_or(0);
            let longest = runs
                .iter()
                .flat_map(|it| &it.1)
                .copied()
                .fold(0.0, f64::max)
                / 1000.0;
            println!(
                "| {name} | {count} | {first:.2} ms | {later:.2} ms | {frames} | {longest:.1} ms |"
            );
        }
    }
    Ok(())
}

/// Trips that cross most of the map.
fn trips(grid: &Grid) -> impl Iterator<Item = (Pos, Pos)> {
    let is_far = |(a, b): &(Pos, Pos)| a.x.abs_diff(b.x).max(a.y.abs_diff(b.y)) > 400;
    cases::random_pairs(grid).filter(is_far).take(ORDERS)
}

/// The microseconds of two calls, with the commands that they queue, and of each frame after the first call.
/// That call also has Bevy move each entity to another archetype.
fn send(grid: &Grid, count: usize, (from, to): (Pos, Pos)) -> ([f64; 2], Vec<f64>) {
    let mut scene = Scene::of(grid.clone());
    scene.app.update();
    let tiles = bfs_reach(from, |&it| grid.neighbours(it)).take(count);
    let agents = Vec::from_iter(tiles.map(|it| {
        (
            scene.place(it),
            NavAgent(scene.map),
            Steering::new(0.35, 4.0),
        )
    }));
    let group = Vec::from_iter(scene.app.world_mut().spawn_batch(agents));
    (0..3).for_each(|_| scene.app.update());
    let call = |scene: &mut Scene, to: Pos| {
        let (goal, world) = (scene.place(to).translation.xy(), scene.app.world_mut());
        let call = || {
            world.commands().send_group(group.iter().copied(), goal);
            world.flush();
        };
        micros(call).0
    };
    let first = call(&mut scene, to);
    let frames = scene.drain(NavBudget::default());
    let mut paths = scene.app.world_mut().query::<&NavPath>();
    let is_real = |it: &NavPath| it.tiles().len() > 100 && !it.is_partial();
    assert!(paths.iter(scene.app.world()).all(is_real));
    ([first, call(&mut scene, from)], frames)
}
