//! What a frame of round agents costs.

use std::borrow::Cow;
use std::hint::black_box;

use bevy::prelude::*;
use bevy_tilenav::grid::Pos;
use bevy_tilenav::prelude::*;

use crate::Outcome;
use crate::frames::{AGENTS, Scene};
use crate::measure::{heading, median, micros};
use crate::navmesh;
use crate::support::arena;

const RADIUS: f32 = 0.35;

/// How many of the nearest each agent is given for the bare step.
const NEIGHBOURS: usize = 10;

/// Times whole frames against `dodgy_2d` choosing a velocity for each of the same agents, and against `landmass` moving them.
pub fn run() -> Outcome {
    heading(&[
        "10,000 round agents on",
        "Whole frame",
        "`dodgy_2d`'s bare step",
        "Ratio",
        "`landmass`",
        "Ratio",
    ]);
    for side in [512, 256] {
        let mut scene = Scene::sized(true, side)?;
        scene.app.update();
        scene.spawn(AGENTS, Steering::new(RADIUS, arena::SPEED));
        scene.drain(crate::frames::UNLIMITED);
        scene.app.insert_resource(NavBudget::default());
        let (mut frames, mut steps) = (Vec::new(), Vec::new());
        for _ in 0..5 {
            frames.extend((0..120).map(|_| micros(|| scene.app.update()).0));
            steps.push(bare_step(&mut scene));
        }
        let (frame, step) = (median(frames), median(steps));
        let peer = navmesh::frame(&scene.grid, scene.trips(AGENTS), (RADIUS, arena::SPEED))?;
        println!(
            "| {side}x{side} | {frame:.0} µs | {step:.0} µs | {:.2} | {peer:.0} µs | {:.1} |",
            frame / step,
            peer / frame
        );
    }
    Ok(())
}

/// Finding the neighbours is not timed, and there are no walls.
fn bare_step(scene: &mut Scene) -> f64 {
    let cell =
        scene.place(Pos::new(1, 0)).translation.x - scene.place(Pos::new(0, 0)).translation.x;
    let in_tiles = |it: Vec2| dodgy_2d::Vec2::new(it.x, it.y) / cell;
    let world = scene.app.world_mut();
    let mut agents = world.query::<(&Transform, &NavVelocity)>();
    let agents = Vec::from_iter(agents.iter(world).map(|(place, velocity)| dodgy_2d::Agent {
        position: in_tiles(place.translation.xy()),
        velocity: in_tiles(velocity.0),
        radius: RADIUS,
        avoidance_responsibility: 1.0,
    }));
    let nearest = Vec::from_iter(agents.iter().map(|own| {
        let distance = |other: &&dodgy_2d::Agent| own.position.distance_squared(other.position);
        let mut others = Vec::from_iter(agents.iter().filter(|other| !std::ptr::eq(own, *other)));
        others.select_nth_unstable_by(NEIGHBOURS, |a, b| distance(a).total_cmp(&distance(b)));
        Vec::from_iter(
            others[..NEIGHBOURS]
                .iter()
                .map(|&other| Cow::Borrowed(other)),
        )
    }));
    let options = dodgy_2d::AvoidanceOptions {
        obstacle_margin: 0.0,
        time_horizon: 0.5,
        obstacle_time_horizon: 0.5,
    };
    let step = || {
        for (own, others) in agents.iter().zip(&nearest) {
            black_box(own.compute_avoiding_velocity(
                others,
                &[],
                own.velocity,
                arena::SPEED,
                1.0 / 60.0,
                &options,
            ));
        }
    };
    median((0..9).map(|_| micros(step).0).collect())
}
