//! Chunked worlds against single maps.

use std::collections::VecDeque;
use std::hint::black_box;

use bevy::prelude::*;
use bevy_ecs_tilemap::prelude::*;
use bevy_tilenav::grid::{Grid, Layout, Pos};
use bevy_tilenav::prelude::*;
use bevy_tilenav::search::{Algorithm, Navigator, Searcher};

use crate::Outcome;
use crate::cases::{Case, hills};
use crate::frames::headless;
use crate::measure::{agree, heading, median, micros};

const CHUNK: u32 = 32;
const CELL: Vec2 = Vec2::splat(16.0);

/// The two maps take turns, each round with its own share of the queries.
const ROUNDS: usize = 3;

/// An app with one map, whose tiles repeat a grid.
pub struct Land {
    pub app: App,
    pub map: Entity,
    grid: Grid,
    /// Whether each tile is an entity. If not, the chunks are arrays.
    has_entities: bool,
}

impl Land {
    pub fn new(grid: &Grid, has_entities: bool) -> Self {
        let rules = NavMap::default()
            .block(0)
            .diagonals(grid.layout().diagonals());
        let rules = (2..10).fold(rules, |rules, cost| rules.cost(cost, cost as f32));
        let mut app = headless();
        let map = app.world_mut().spawn((rules, Transform::default())).id();
        Self {
            app,
            map,
            grid: grid.clone(),
            has_entities,
        }
    }

    /// Spawns a square of tiles, and returns its entity.
    fn spawn(&mut self, corner: UVec2, side: u32) -> Entity {
        let map_type = match self.grid.layout() {
            Layout::OddR => TilemapType::Hexagon(HexCoordSystem::RowOdd),
            _ => TilemapType::Square,
        };
        let (size, grid) = (TilemapSize::new(side, side), &self.grid);
        let index = |own: TilePos| {
            let UVec2 { x, y } = (corner + UVec2::from(own)) % uvec2(grid.width(), grid.height());
            grid.cost(Pos::new(x, y))
                .get()
                .map_or(0, |cost| cost as u32)
        };
        let (cell, anchor) = (CELL.into(), TilemapAnchor::None);
        let at =
            TilePos::from(corner).center_in_world(&size, &cell, &CELL.into(), &map_type, &anchor);
        let world = self.app.world_mut();
        let mut chunk = world.spawn((
            ChildOf(self.map),
            Transform::from_translation(at.extend(0.0)),
        ));
        if !self.has_entities {
            let tiles = NavTiles::new(map_type, size.into(), CELL).filled(|own| Some(index(own)));
            return chunk.insert(tiles).id();
        }
        let chunk = chunk.insert((size, cell, map_type)).id();
        let places = (0..side).flat_map(|y| (0..side).map(move |x| TilePos::new(x, y)));
        world.spawn_batch(places.map(|own| (own, TilemapId(chunk), TileTextureIndex(index(own)))));
        chunk
    }

    /// `count` chunks in rows of `across`.
    pub fn spawn_chunks(&mut self, count: u32, across: u32) {
        (0..count).for_each(|nth| _ = self.spawn(uvec2(nth % across, nth / across) * CHUNK, CHUNK));
    }

    /// Reads the map and builds its indexes.
    fn settle(&mut self) {
        (0..3).for_each(|_| self.app.update());
        self.app.insert_resource(NavBudget::default());
    }

    fn navigator(&self) -> Outcome<&Navigator> {
        let graph = self.app.world().get::<NavGraph>(self.map);
        Ok(graph.ok_or("the map is gone")?.navigator()?)
    }

    fn idle_frame(&mut self) -> f64 {
        median((0..300).map(|_| micros(|| self.app.update()).0).collect())
    }

    /// Walks an agent east through a window of 5x3 chunks that moves along with it, and calls
    /// `at_chunk` with the tiles walked at each seam.
    pub fn walk(&mut self, tiles: u32, mut at_chunk: impl FnMut(u32)) {
        self.app.insert_resource(NavBudget::default());
        let far_away = Destination::tile(2 * tiles, 3 * CHUNK / 2).or_closest();
        let place = Transform::from_translation((CELL * 1.5 * CHUNK as f32).extend(0.0));
        let walker = (NavAgent(self.map), FollowPath::tiles_per_second(240.0));
        let agent = self.app.world_mut().spawn((place, walker, far_away)).id();
        let (mut columns, mut next) = (VecDeque::new(), 0);
        while next * CHUNK < tiles {
            let x = self
                .app
                .world()
                .get::<Transform>(agent)
                .map_or(0.0, |it| it.translation.x);
            while (next * CHUNK) as f32 <= x / CELL.x + (3 * CHUNK) as f32 {
                columns.push_back([0, 1, 2].map(|row| self.spawn(uvec2(next, row) * CHUNK, CHUNK)));
                next += 1;
                at_chunk(next * CHUNK);
            }
            for chunk in columns.drain(..columns.len().saturating_sub(5)).flatten() {
                self.app.world_mut().despawn(chunk);
            }
            self.app.update();
        }
    }
}

/// Only the cases that are 512x512 terrain are taken.
pub fn run(cases: &[Case]) -> Outcome {
    heading(&["A query on", "One map", "256 chunks", "Ratio"]);
    let is_terrain =
        |case: &&Case| case.name.starts_with("terrain-512") || case.name.starts_with("hills-512");
    cases
        .iter()
        .filter(is_terrain)
        .try_for_each(compare_queries)?;

    let grid = hills(Layout::SQUARE8, 512, false)?;
    heading(&["Chunks of 32x32", "Time", "Against", "Time", "Ratio"]);
    let row = |name: &str, time: f64, against: &str, other: f64| {
        println!(
            "| {name} | {time:.0} µs | {against} | {other:.0} µs | {:.2} |",
            time / other
        );
    };
    for (kind, has_entities) in [("tilemap", true), ("array", false)] {
        let [many, few] = [1000, 10].map(|count| add_chunks(&grid, has_entities, count));
        row(&format!("One {kind} is added to 1,000"), many, "To 10", few);
        let [mut chunked, mut single] = [(); 2].map(|()| Land::new(&grid, has_entities));
        chunked.spawn_chunks(400, 20);
        single.spawn(UVec2::ZERO, 20 * CHUNK);
        let [chunked, single] = [&mut chunked, &mut single].map(|land| {
            land.settle();
            land.idle_frame()
        });
        row(
            &format!("An idle frame, 400 {kind}s"),
            chunked,
            "One as large",
            single,
        );
    }
    let [large, small] = [2048, CHUNK].map(|side| {
        let mut land = Land::new(&grid, false);
        land.spawn(UVec2::ZERO, side);
        land.settle();
        land.idle_frame()
    });
    row(
        "An idle frame, one array of 2048x2048",
        large,
        "Of 32x32",
        small,
    );
    Ok(())
}

fn compare_queries(case: &Case) -> Outcome {
    let [mut single, mut chunked] = [(); 2].map(|()| Land::new(&case.grid, false));
    single.spawn(UVec2::ZERO, 512);
    chunked.spawn_chunks(256, 16);
    single.settle();
    chunked.settle();
    let mut entrants = [&single, &chunked].map(|land| (land, Searcher::default(), 0.0, Vec::new()));
    for round in 0..ROUNDS {
        for (land, searcher, time, costs) in &mut entrants {
            let (map, share) = (
                land.navigator()?,
                case.queries.iter().skip(round).step_by(ROUNDS),
            );
            let solve = |&(start, goal): &_| {
                black_box(searcher.solve(map, Algorithm::Auto, start, &[goal])).cost
            };
            *time += micros(|| costs.extend(share.map(solve))).0 / case.queries.len() as f64;
        }
    }
    let [(.., one, expected), (.., many, found)] = entrants;
    if !(expected.into_iter().zip(found)).all(|(a, b)| agree(Some(a), Some(b))) {
        return Err(format!("the chunks of {} give other costs", case.name).into());
    }
    println!(
        "| {} | {one:.0} µs | {many:.0} µs | {:.2} |",
        case.name,
        many / one
    );
    Ok(())
}

/// The median microseconds of the frame that takes in one more chunk, and of those that then bring the
/// indexes up to date, less what idle frames take.
fn add_chunks(grid: &Grid, has_entities: bool, count: u32) -> f64 {
    const FRAMES: usize = 12;
    let (mut land, across) = (Land::new(grid, has_entities), count.isqrt());
    land.spawn_chunks(count, across);
    land.settle();
    let mut times = Vec::new();
    for nth in count..count + 9 {
        let idle = land.idle_frame();
        land.spawn(uvec2(nth % across, nth / across) * CHUNK, CHUNK);
        let (time, ()) = micros(|| (0..FRAMES).for_each(|_| land.app.update()));
        times.push(time - FRAMES as f64 * idle);
    }
    median(times)
}
