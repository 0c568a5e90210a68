//! A living colony: errands, doors, carts, building, fields and unreachable goals, all at once.

use bevy::diagnostic::DiagnosticsStore;
use bevy::prelude::*;
use bevy_ecs_tilemap::prelude::*;
use bevy_tilenav::grid::Pos;
use bevy_tilenav::prelude::*;
use bevy_tilenav::search::Navigator;
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64;

use crate::Outcome;
use crate::frames::Scene;
use crate::measure::{heading, median, micros};

const SIDE: u32 = 1024;
const SECONDS: usize = 60;
/// In tiles along each axis: how far an errand leads.
const ERRAND: u32 = 100;

struct Colony {
    scene: Scene,
    /// The regions of the map as it is at first, and the number of the largest.
    first: Navigator,
    mainland: Option<u32>,
    rng: Pcg64,
}

impl Colony {
    fn near(&mut self, from: Pos, reach: u32) -> Pos {
        loop {
            let mut along = |at: u32| {
                self.rng
                    .random_range(at.saturating_sub(reach)..SIDE.min(at + reach + 1))
            };
            let tile = Pos::new(along(from.x), along(from.y));
            if self.first.region(tile) == self.mainland {
                return tile;
            }
        }
    }

    fn anywhere(&mut self) -> Pos {
        self.near(Pos::default(), SIDE)
    }

    fn spawn(&mut self, at: Pos, bundle: impl Bundle) -> Entity {
        let place = self.scene.place(at);
        self.scene.app.world_mut().spawn((place, bundle)).id()
    }

    fn walker(&mut self, at: Pos, to: Destination) -> Entity {
        let agent = NavAgent(self.scene.map);
        self.spawn(at, (agent, FollowPath::tiles_per_second(4.0), to))
    }

    fn set_wall(&mut self, tile: Pos, is_wall: bool) {
        let world = self.scene.app.world_mut();
        let storage = world.get::<TileStorage>(self.scene.map);
        if let Some(tile) = storage.and_then(|storage| storage.checked_get(&tile.into())) {
            let texture = if is_wall { MazeTilemap::BLOCKED } else { 1 };
            world.entity_mut(tile).insert(TileTextureIndex(texture));
        }
    }

    /// An agent whose goal has walls all round it.
    fn add_hopeless(&mut self) {
        let goal = self.anywhere();
        for wall in self.first.grid().neighbours(goal) {
            self.set_wall(wall, true);
        }
        let start = self.anywhere();
        self.walker(start, TilePos::from(goal).into());
    }

    fn status(&self, agent: Entity) -> Option<NavStatus> {
        self.scene.app.world().get::<NavStatus>(agent).copied()
    }
}

pub fn run() -> Outcome {
    let mut scene = Scene::sized(false, SIDE)?;
    scene.app.insert_resource(NavBudget::default());
    let (first, map) = (Navigator::new(scene.grid.clone()), scene.map);
    let mut regions = Vec::from_iter((0..SIDE).filter_map(|at| first.region(Pos::new(at, at))));
    regions.sort_unstable();
    let mut colony = Colony {
        scene,
        first,
        mainland: regions.get(regions.len() / 2).copied(),
        rng: Pcg64::seed_from_u64(1),
    };
    let mut workers = Vec::from_iter((0..2000).map(|_| {
        let start = colony.anywhere();
        let goal = colony.near(start, ERRAND);
        (colony.walker(start, TilePos::from(goal).into()), goal)
    }));
    let mut followers = Vec::new();
    for _ in 0..5 {
        let goal = colony.anywhere();
        let field = colony.spawn(goal, NavField::new(map, TilePos::from(goal)));
        for _ in 0..20 {
            let start = colony.anywhere();
            followers.push(colony.walker(start, Destination::field(field)));
        }
    }
    (0..200).for_each(|_| colony.add_hopeless());
    let doors = Vec::from_iter((0..100).map(|_| colony.anywhere()));
    let mut carts = Vec::from_iter((0..20).map(|_| {
        let at = colony.anywhere();
        (colony.spawn(at, NavObstacle::new(map)), at)
    }));
    colony.scene.app.update();

    let (mut times, mut full, mut most_work) = (Vec::new(), Vec::new(), 0.0_f64);
    let (mut waiting, mut counted) = ([0; 2], 0);
    for frame in 0..60 * SECONDS {
        if let Some(&door) = doors.get(frame % 120) {
            colony.set_wall(door, frame / 120 % 2 == 0);
        }
        if frame % 6 == 0 {
            let site = Pos::new(
                colony.rng.random_range(0..SIDE),
                colony.rng.random_range(0..SIDE),
            );
            colony.set_wall(site, colony.first.grid().is_open(site));
        }
        for (cart, at) in carts.iter_mut().skip(frame % 15).step_by(15) {
            at.x = (at.x + 1) % SIDE;
            let place = colony.scene.place(*at);
            colony.scene.app.world_mut().entity_mut(*cart).insert(place);
        }
        for (worker, goal) in &mut workers {
            if colony.status(*worker) == Some(NavStatus::Arrived) {
                *goal = colony.near(*goal, ERRAND);
                let order = Destination::from(TilePos::from(*goal));
                colony
                    .scene
                    .app
                    .world_mut()
                    .entity_mut(*worker)
                    .insert(order);
            }
        }
        let (time, ()) = micros(|| colony.scene.app.update());
        let store = colony.scene.app.world().resource::<DiagnosticsStore>();
        let work = (store.get_measurement(&NavDiagnostics::WORK)).map_or(0.0, |it| it.value);
        times.push(time);
        most_work = most_work.max(work);
        full.extend((work >= NavBudget::default().work as f64).then_some(time));
        if frame >= 60 * 20 {
            let waits = |agent: &Entity| colony.status(*agent) == Some(NavStatus::Planning);
            waiting[0] += workers.iter().filter(|(worker, _)| waits(worker)).count();
            waiting[1] += followers.iter().filter(|agent| waits(agent)).count();
            counted += 1;
        }
    }
    let (slowest, full) = (times.iter().copied().fold(0.0, f64::max), median(full));
    let percent = |frames: usize, agents: usize| 100.0 * frames as f64 / (agents * counted) as f64;
    heading(&["Living colony", "Figure"]);
    println!("| Median frame that spends the whole budget | {full:.0} µs |");
    println!(
        "| Slowest frame | {slowest:.0} µs, {:.1} times that |",
        slowest / full
    );
    println!("| Most work in a frame | {most_work} |");
    println!(
        "| Waiting for a path, on errands | {:.2}% |",
        percent(waiting[0], workers.len())
    );
    println!(
        "| Waiting, on fields | {:.2}% |",
        percent(waiting[1], followers.len())
    );
    Ok(())
}
