//! Large maps and heavy questions under the default budget, while five carts drive.

use bevy::diagnostic::DiagnosticsStore;
use bevy::prelude::*;
use bevy_ecs_tilemap::prelude::*;
use bevy_tilenav::prelude::*;

use crate::Outcome;
use crate::cases::random_pairs;
use crate::frames::Scene;
use crate::measure::{heading, micros};

const CARTS: usize = 5;
const FRAMES: usize = 1200;

/// Makes the order for an agent, from a random goal.
type Orders = fn(&mut Scene, TilePos) -> Destination;

pub fn run() -> Outcome {
    let scenes: [(&str, u32, usize, Orders); 4] = [
        ("20 long trips", 2048, 20, |_, goal| goal.into()),
        ("20 fields", 1024, 20, |scene, goal| {
            let field = NavField::new(scene.map, goal);
            Destination::field(scene.app.world_mut().spawn(field).id())
        }),
        ("1,000 requests `within(100)`", 512, 1000, |_, goal| {
            Destination::from(goal).within(100)
        }),
        (
            "1,000 with 5,000 tiles in their filters",
            512,
            1000,
            |_, goal| {
                let tiles = (0..5000).map(|nth| TilePos::new(200 + nth % 100, 200 + nth / 100));
                Destination::from(goal).under(Terms::default().dearer(tiles, 2.0))
            },
        ),
    ];
    heading(&[
        "Among carts",
        "Side",
        "First frame",
        "A rule is changed",
        "Slowest other frame",
        "Most work",
        "Frames until all have set off",
    ]);
    for (name, side, count, orders) in scenes {
        print!("| {name} | {side} ");
        strain(Scene::sized(false, side)?, count, orders);
    }
    Ok(())
}

fn strain(mut scene: Scene, count: usize, orders: Orders) {
    let (map, mut pairs) = (scene.map, random_pairs(&scene.grid));
    scene.app.insert_resource(NavBudget::default());
    let (first, ()) = micros(|| scene.app.update());
    let mut carts = Vec::from_iter(pairs.by_ref().take(CARTS).map(|(at, _)| {
        let cart = (NavObstacle::new(map), scene.place(at));
        (scene.app.world_mut().spawn(cart).id(), at)
    }));
    let agents = Vec::from_iter(pairs.take(count).map(|(start, goal)| {
        let (place, order) = (scene.place(start), orders(&mut scene, goal.into()));
        let agent = (NavAgent(map), FollowPath::tiles_per_second(4.0));
        scene.app.world_mut().spawn((place, agent, order)).id()
    }));
    let (mut slowest, mut most_work, mut planning, mut frame) = (0.0_f64, 0.0_f64, 0, 0);
    while frame < FRAMES || planning == frame {
        for (cart, at) in carts.iter_mut().skip(frame % 15).step_by(15) {
            at.x = (at.x + 1) % scene.grid.width();
            let place = scene.place(*at);
            scene.app.world_mut().entity_mut(*cart).insert(place);
        }
        slowest = slowest.max(micros(|| scene.app.update()).0);
        let world = scene.app.world();
        let work = (world.resource::<DiagnosticsStore>()).get_measurement(&NavDiagnostics::WORK);
        most_work = most_work.max(work.map_or(0.0, |it| it.value));
        let waits = |&agent: &Entity| world.get::<NavStatus>(agent) == Some(&NavStatus::Planning);
        planning += usize::from(planning == frame && agents.iter().any(waits));
        frame += 1;
    }
    let rules = scene.app.world().get::<NavMap>(map).cloned();
    let rules = rules.unwrap_or_default().block(u32::MAX - 1);
    scene.app.world_mut().entity_mut(map).insert(rules);
    let (changed, ()) = micros(|| scene.app.update());
    let [first, changed, slowest] = [first, changed, slowest].map(|time| time / 1e3);
    println!(
        "| {first:.0} ms | {changed:.0} ms | {slowest:.1} ms | {most_work} | {} |",
        planning + 1
    );
}
