//! Whole frames of a headless `App` on a 512x512 tilemap.

use std::hint::black_box;
use std::time::Duration;

use bevy::prelude::*;
use bevy::time::TimeUpdateStrategy;
use bevy_ecs_tilemap::prelude::*;
use bevy_tilenav::grid::{Grid, Layout, Pos};
use bevy_tilenav::maze::Maze;
use bevy_tilenav::prelude::*;

use crate::measure::{heading, median, micros};
use crate::{Outcome, cases};

pub const AGENTS: usize = 10_000;
const SIDE: u32 = 512;
const FRAMES: usize = 600;

/// Enough to finish every search and index in one frame.
pub const UNLIMITED: NavBudget = NavBudget {
    work: 1 << 40,
    searches: 4,
};

/// An app at 60 frames a second, with no limit on its budget.
pub fn headless() -> App {
    let mut app = App::new();
    // On two cores, Bevy would keep one thread for compute unless told otherwise.
    let mut task_pool_options = TaskPoolOptions::default();
    let threads = bevy::tasks::available_parallelism().min(2);
    (
        task_pool_options.compute.min_threads,
        task_pool_options.compute.max_threads,
    ) = (threads, threads);
    app.add_plugins((
        MinimalPlugins.set(TaskPoolPlugin { task_pool_options }),
        NavPlugin::default(),
    ))
    .insert_resource(TimeUpdateStrategy::ManualDuration(
        Duration::from_secs(1) / 60,
    ))
    .insert_resource(UNLIMITED);
    app
}

pub struct Scene {
    pub app: App,
    pub map: Entity,
    pub grid: Grid,
    /// The microseconds spent on spawning agents, which count towards the next frame as they would in a game.
    spawning: f64,
}

impl Scene {
    /// The tiles are spawned, and the plugin has yet to run.
    pub fn unread(even: bool) -> Outcome<Self> {
        Self::sized(even, SIDE)
    }

    pub fn sized(even: bool, side: u32) -> Outcome<Self> {
        Ok(Self::of(cases::hills(Layout::SQUARE8, side, even)?))
    }

    pub fn of(grid: Grid) -> Self {
        let grid = grid.with_y_up();
        let mut app = headless();
        let maze = Maze {
            grid: grid.clone(),
            start: None,
            goals: Vec::new(),
        };
        let map = app.world_mut().spawn(MazeTilemap::new(maze)).id();
        app.world_mut().flush();
        Self {
            app,
            map,
            grid,
            spawning: 0.0,
        }
    }

    /// As [`of`](Self::of), with the tiles in a `NavTiles`. It keeps only costs, which must be from 1 to 9.
    pub fn of_array(grid: Grid) -> Self {
        let grid = grid.with_y_up();
        let map_type = match grid.layout() {
            Layout::OddR => TilemapType::Hexagon(HexCoordSystem::RowOdd),
            Layout::OddQ => TilemapType::Hexagon(HexCoordSystem::ColumnOdd),
            _ => TilemapType::Square,
        };
        let (size, cell) = (uvec2(grid.width(), grid.height()), Vec2::splat(16.0));
        let texture = |at: TilePos| grid.cost(at.into()).get().map_or(0, |cost| cost as u32);
        let tiles = NavTiles::new(map_type, size, cell).filled(|at| Some(texture(at)));
        let rules = NavMap::default().diagonals(grid.layout().diagonals());
        let rules = (2..10).fold(rules.block(0), |rules, cost| rules.cost(cost, cost as f32));
        let mut app = headless();
        // `place` reads the grid size.
        let map = (tiles, rules, TilemapGridSize::from(cell));
        let map = app.world_mut().spawn(map).id();
        Self {
            app,
            map,
            grid,
            spawning: 0.0,
        }
    }

    fn new(even: bool, navigated: bool) -> Outcome<Self> {
        let mut scene = Self::unread(even)?;
        scene.app.update();
        if !navigated {
            let mut schedules = scene.app.world_mut().resource_mut::<Schedules>();
            schedules.insert(Schedule::new(Update));
        }
        scene.app.insert_resource(NavBudget::default());
        Ok(scene)
    }

    /// Adds agents that walk through each other, and runs until each has a path.
    pub fn walkers(&mut self, count: usize) {
        self.spawn(count, FollowPath::tiles_per_second(4.0));
        self.drain(UNLIMITED);
    }

    /// From now on, opens or shuts one of a hundred doors on every frame.
    fn toggle_doors(&mut self) {
        let doors = cases::random_pairs(&self.grid).skip(2 * AGENTS).take(100);
        let doors = Vec::from_iter(doors.map(|(door, _)| TilePos::from(door)));
        let toggle = move |storage: Single<&TileStorage>,
                           mut textures: Query<&mut TileTextureIndex>,
                           mut frame: Local<usize>| {
            let door = storage.get(&doors[*frame % doors.len()]);
            if let Some(Ok(mut texture)) = door.map(|door| textures.get_mut(door)) {
                texture.0 = [MazeTilemap::BLOCKED, 1][*frame / doors.len() % 2];
            }
            *frame += 1;
        };
        (self.app).add_systems(Update, toggle.before(NavSystems::Sync));
    }

    pub fn place(&self, tile: Pos) -> Transform {
        let size = self.app.world().get::<TilemapGridSize>(self.map);
        let size = Vec2::from(size.expect("it is a tilemap"));
        Transform::from_translation((uvec2(tile.x, tile.y).as_vec2() * size).extend(0.0))
    }

    /// Starts on tiles of their own, each with a random goal that it can reach.
    pub fn trips(&self, count: usize) -> impl Iterator<Item = (Pos, Pos)> + use<> {
        let mut taken = std::collections::BTreeSet::<Pos>::new();
        cases::random_pairs(&self.grid)
            .filter(move |trip| taken.insert(trip.0))
            .take(count)
    }

    /// An agent for each of so many [trips](Self::trips).
    pub fn spawn(&mut self, count: usize, extra: impl Bundle + Clone) {
        let agent = |(start, goal): (Pos, Pos)| {
            let to = Destination::tile(goal.x, goal.y);
            (self.place(start), NavAgent(self.map), to, extra.clone())
        };
        let agents = Vec::from_iter(self.trips(count).map(agent));
        let world = self.app.world_mut();
        self.spawning += micros(|| agents.into_iter().for_each(|it| _ = world.spawn(it))).0;
    }

    /// Runs until every agent has a path, and returns the microseconds of each frame.
    pub fn drain(&mut self, budget: NavBudget) -> Vec<f64> {
        let (mut times, mut statuses) = (Vec::new(), self.app.world_mut().query::<&NavStatus>());
        self.app.insert_resource(budget);
        while statuses
            .iter(self.app.world())
            .any(|status| *status == NavStatus::Planning)
        {
            times.push(std::mem::take(&mut self.spawning) + micros(|| self.app.update()).0);
        }
        self.app.insert_resource(NavBudget::default());
        times
    }

    fn frame(&mut self) -> f64 {
        median(
            (0..FRAMES)
                .map(|_| micros(|| self.app.update()).0)
                .collect(),
        )
    }

    fn move_transforms(&mut self) -> f64 {
        #[derive(Component)]
        struct Velocity(Vec3);
        let movers = (0..AGENTS).map(|_| (Transform::default(), Velocity(Vec3::ONE)));
        self.app.world_mut().spawn_batch(movers);
        self.app.add_systems(
            Update,
            |mut movers: Query<(&mut Transform, &Velocity)>, time: Res<Time>| {
                for (mut transform, velocity) in &mut movers {
                    transform.translation += velocity.0 * time.delta_secs();
                }
            },
        );
        self.frame()
    }
}

type Altered = Or<(
    Changed<TilePos>,
    Changed<TilemapId>,
    Changed<TileTextureIndex>,
)>;

fn row(name: &str, time: f64, against: &str, other: f64) {
    println!(
        "| {name} | {time:.0} µs | {against} | {other:.0} µs | {:.2} |",
        time / other
    );
}

/// Frames of agents that take up their tiles.
pub fn run_bodies() -> Outcome {
    heading(&["Frame", "Time", "Against", "Time", "Ratio"]);
    let body = (FollowPath::tiles_per_second(4.0), NavBody::Yielding);
    let crowd = |count, side| -> Outcome<Scene> {
        let mut scene = Scene::sized(true, side)?;
        scene.app.update();
        scene.spawn(count, body);
        scene.drain(UNLIMITED);
        Ok(scene)
    };
    let mut walking = Scene::new(true, true)?;
    walking.walkers(AGENTS);
    let full = crowd(AGENTS, SIDE)?.frame();
    row(
        "10,000 bodies",
        full,
        "They pass through each other",
        walking.frame(),
    );
    row("", full, "1000 bodies", crowd(1000, SIDE)?.frame());

    let mut sprint = crowd(AGENTS, SIDE)?;
    let (map, ends) = (
        sprint.map,
        cases::random_pairs(&sprint.grid).nth(2 * AGENTS),
    );
    let laps = Destination::patrol(
        ends.into_iter()
            .flat_map(<[Pos; 2]>::from)
            .map(TilePos::from),
    );
    (sprint.app.world_mut()).spawn((
        NavAgent(map),
        NavBody::Yielding,
        FollowPath::tiles_per_second(1000.0),
        laps,
    ));
    row(
        "10,000, and one at 1000 tiles a second",
        sprint.frame(),
        "Without it",
        full,
    );

    let large = crowd(10 * AGENTS, (10 * SIDE * SIDE).isqrt())?.frame();
    row("100,000 on ten times the map", large, "10,000", full);

    let pile = |count| -> Outcome<f64> {
        let mut scene = Scene::new(true, true)?;
        let tile = cases::random_pairs(&scene.grid)
            .next()
            .ok_or("the map is empty")?
            .0;
        let bodies = std::iter::repeat_n((NavAgent(scene.map), scene.place(tile), body), count);
        let spawning = micros(|| drop(scene.app.world_mut().spawn_batch(bodies))).0;
        Ok(spawning + micros(|| scene.app.update()).0)
    };
    row(
        "The first with 10,000 spawned on one tile",
        pile(AGENTS)?,
        "With 1000",
        pile(1000)?,
    );
    Ok(())
}

pub fn run() -> Outcome {
    heading(&["Frame", "Time", "Against", "Time", "Ratio"]);
    let mut bare = Scene::new(true, false)?;
    bare.app
        .add_systems(Update, |tiles: Query<Entity, Altered>| {
            tiles.iter().for_each(|tile| _ = black_box(tile))
        });
    let mut idle = Scene::new(true, true)?;
    row(
        "Nothing to do",
        idle.frame(),
        "A bare scan for changed tiles",
        bare.frame(),
    );

    let mut unread = Scene::unread(true)?;
    unread.app.insert_resource(NavBudget::default());
    let (first, ()) = micros(|| unread.app.update());
    let (second, ()) = micros(|| unread.app.update());
    row(
        "The first, which reads the map",
        first,
        "The second",
        second,
    );

    let mut map = unread.app.world_mut().entity_mut(unread.map);
    let rules = map.get::<NavMap>().ok_or("it has no rules")?.clone();
    map.insert(rules.block(u32::MAX));
    let (changed, ()) = micros(|| unread.app.update());
    row("A rule is changed", changed, "The first", first);

    let mut walking = Scene::new(true, true)?;
    walking.walkers(AGENTS);
    let time = walking.frame();
    row(
        "10,000 agents walk",
        time,
        "10,000 transforms move",
        idle.move_transforms(),
    );
    row(
        "",
        time,
        "The same, with the plugin off",
        Scene::new(true, false)?.move_transforms(),
    );

    let mut observed = Scene::new(true, true)?;
    observed.walkers(AGENTS);
    (observed.app).add_observer(|entered: On<TileEntered>| _ = black_box(entered.tile));
    row(
        "10,000 walk, and `TileEntered` is observed",
        observed.frame(),
        "It is not",
        time,
    );

    let mut edited = Scene::new(true, true)?;
    edited.walkers(AGENTS);
    edited.toggle_doors();
    row(
        "10,000 walk, and a door moves on every frame",
        edited.frame(),
        "No door moves",
        time,
    );

    for (name, even) in [("even", true), ("weighted", false)] {
        let drain = |budget| -> Outcome<_> {
            let mut scene = Scene::new(even, true)?;
            scene.spawn(AGENTS, ());
            Ok(scene.drain(budget))
        };
        let frames = drain(NavBudget::default())?;
        let slowest = frames.iter().copied().fold(0.0, f64::max);
        row(
            &format!("Slowest while 10,000 requests drain, {name}"),
            slowest,
            "The median",
            median(frames),
        );
        // With this budget, the rest of the frame hardly counts.
        let total = |searches| {
            drain(NavBudget {
                work: 1_000_000,
                searches,
            })
            .map(|frames| frames.iter().sum())
        };
        row(
            "Planning them all, one thread",
            total(1)?,
            "Two threads",
            total(4)?,
        );
    }
    Ok(())
}
