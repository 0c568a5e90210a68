//! The frame in which a headless `App` reads a map, and the frame after its rules have changed.

use bevy::prelude::*;
use bevy_ecs_tilemap::prelude::*;
use bevy_tilenav::grid::{Grid, Layout};
use bevy_tilenav::prelude::*;
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64;

use crate::Outcome;
use crate::cases::hills;
use crate::frames::Scene;
use crate::measure::{heading, median, micros};

/// The median of three leaves out a run that the machine has disturbed.
const RUNS: usize = 3;

/// Makes an app that has yet to read a map of this grid.
type NewScene = fn(Grid) -> Scene;

pub fn run() -> Outcome {
    heading(&[
        "Reading a map, in ns a tile",
        "Side",
        "Array",
        "Array, rule changed",
        "Entities",
        "Entities, rule changed",
    ]);
    let layouts = [
        ("Squares", Layout::SQUARE8),
        ("Pointy hexes", Layout::OddR),
        ("Flat hexes", Layout::OddQ),
    ];
    for side in [512, 2048] {
        for (name, layout) in layouts {
            for (terrain, even) in [("weighted", false), ("even", true)] {
                let grid = hills(layout, side, even)?;
                print!("| {name}, {terrain} | {side} |");
                print_times(&grid, Scene::of_array);
                print_times(&grid, Scene::of);
                println!();
            }
        }
    }
    heading(&[
        "Reading an array of 512x512 squares, in ns a tile",
        "First frame",
        "Rule changed",
    ]);
    let grid = hills(Layout::SQUARE8, 512, false)?;
    let variants: [(&str, NewScene); 4] = [
        ("Each texture is random", |grid| {
            retiled(grid, |random| (random % 10).into())
        }),
        ("Each tile has a cost of its own", |grid| {
            retiled(grid, |random| NavTile {
                cost: Some(1.0 + random as f32 / u32::MAX as f32),
                ..default()
            })
        }),
        ("One door", |grid| {
            let mut scene = Scene::of_array(grid);
            let door = (NavObstacle::new(scene.map), NavDoor::default());
            scene.app.world_mut().spawn((Transform::default(), door));
            scene
        }),
        ("A second profile, of size 2", |grid| {
            let mut scene = Scene::of_array(grid);
            edit_rules(&mut scene, |it| {
                it.profile("giant", Profile::default().size(2))
            });
            scene
        }),
    ];
    for (name, scene) in variants {
        print!("| {name} |");
        print_times(&grid, scene);
        println!();
    }
    Ok(())
}

/// An array in which `tile` makes each tile from a seeded random number.
fn retiled(grid: Grid, tile: fn(u32) -> NavTile) -> Scene {
    let size = uvec2(grid.width(), grid.height());
    let (mut scene, mut rng) = (Scene::of_array(grid), Pcg64::seed_from_u64(4));
    let tiles = NavTiles::new(TilemapType::Square, size, Vec2::ONE);
    let tiles = tiles.filled(|_| Some(tile(rng.random())));
    scene.app.world_mut().entity_mut(scene.map).insert(tiles);
    scene
}

fn edit_rules(scene: &mut Scene, edit: fn(NavMap) -> NavMap) {
    let mut map = scene.app.world_mut().entity_mut(scene.map);
    let rules = map.get::<NavMap>().cloned().unwrap_or_default();
    map.insert(edit(rules));
}

fn print_times(grid: &Grid, new_scene: NewScene) {
    let (mut first, mut changed) = (Vec::new(), Vec::new());
    for _ in 0..RUNS {
        let mut scene = new_scene(grid.clone());
        scene.app.insert_resource(NavBudget::default());
        first.push(micros(|| scene.app.update()).0);
        edit_rules(&mut scene, |rules| rules.block(u32::MAX - 1));
        changed.push(micros(|| scene.app.update()).0);
        let graph = scene.app.world().get::<NavGraph>(scene.map);
        assert!(graph.is_some_and(|graph| graph.navigator().is_ok()));
    }
    let tiles = f64::from(grid.width() * grid.height());
    for times in [first, changed] {
        print!(" {:.0} |", median(times) * 1e3 / tiles);
    }
}
