//! Round agents on a map of walls, watched by a checker that shares no code with their mover.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use bevy::ecs::schedule::SingleThreadedExecutor;
use bevy::prelude::*;
use bevy::time::TimeUpdateStrategy;
use bevy_ecs_tilemap::prelude::*;
use bevy_tilenav::prelude::*;
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64;

pub const SPEED: f32 = 4.0;

/// In seconds: how long overlaps are allowed after a spawn, a shove, or a wall built on somebody.
const GRACE: f32 = 0.5;

const HEX_CELL: Vec2 = vec2(1.0, 1.154_700_5);

/// How often an agent has sent `Arrived`, and whether the last said that it was crowded out.
#[derive(Component, Default)]
pub struct Arrivals(pub u32, pub bool);

/// A step is one unit of the world long.
pub struct Arena {
    pub app: App,
    pub map: Entity,
    pub agents: Vec<Entity>,
    pub rng: Pcg64,
    pub time: f32,
    pub is_hex: bool,
    pub size: UVec2,
    pub walls: BTreeSet<[i32; 2]>,
    frame: f32,
    lenient_until: f32,
    /// The nearest that a centre has come to a wall, in radii, and the deepest overlap, in diameters.
    pub nearest_wall: f32,
    pub deepest_overlap: f32,
    /// Where each agent has been, and the agents whose last `Arrived` said that they were crowded out.
    pub tracks: BTreeMap<Entity, Vec<Vec2>>,
    pub crowded_out: Vec<Entity>,
    /// What has gone wrong in a scene, and what it measures.
    pub faults: Vec<String>,
    pub figure: f32,
}

impl Arena {
    pub fn new(
        is_hex: bool,
        size: UVec2,
        (seed, rate): (u64, f32),
        is_wall: impl Fn(UVec2) -> bool,
    ) -> Self {
        let mut app = App::new();
        app.add_plugins((MinimalPlugins, NavPlugin::default()))
            .insert_resource(TimeUpdateStrategy::ManualDuration(Duration::from_secs_f32(
                1.0 / rate,
            )))
            .add_observer(|on: On<Arrived>, mut arrivals: Query<&mut Arrivals>| {
                arrivals
                    .get_mut(on.entity)
                    .into_iter()
                    .for_each(|mut it| *it = Arrivals(it.0 + 1, on.crowded_out));
            });
        for (_, schedule) in app.world_mut().resource_mut::<Schedules>().iter_mut() {
            schedule.set_executor(SingleThreadedExecutor::new());
        }
        let mut walls = BTreeSet::new();
        let tiles = match is_hex {
            true => NavTiles::new(TilemapType::Hexagon(HexCoordSystem::RowOdd), size, HEX_CELL),
            false => NavTiles::new(TilemapType::Square, size, Vec2::ONE),
        };
        let tiles = tiles.filled(|pos| {
            walls.extend(is_wall(pos.into()).then_some(pos.signed().to_array()));
            Some(u32::from(!is_wall(pos.into())))
        });
        let map = app
            .world_mut()
            .spawn((tiles, NavMap::default().block(0).cost(3, 3.0)))
            .id();
        app.update();
        Self {
            app,
            map,
            agents: Vec::new(),
            rng: Pcg64::seed_from_u64(seed),
            time: 0.0,
            is_hex,
            size,
            walls,
            frame: 1.0 / rate,
            lenient_until: 0.0,
            nearest_wall: f32::INFINITY,
            deepest_overlap: 0.0,
            tracks: BTreeMap::new(),
            crowded_out: Vec::new(),
            faults: Vec::new(),
            figure: 0.0,
        }
    }

    pub fn radius(&self) -> f32 {
        if self.is_hex { 0.25 } else { 0.35 }
    }

    pub fn centre(&self, tile: IVec2) -> Vec2 {
        match self.is_hex {
            true => vec2(
                tile.x as f32 + 0.5 * (tile.y & 1) as f32,
                tile.y as f32 * 0.75 * HEX_CELL.y,
            ),
            false => tile.as_vec2(),
        }
    }

    pub fn spawn_sized(&mut self, at: Vec2, radius: f32) -> Entity {
        let steering = Steering::new(radius, SPEED).acceleration(40.0);
        let place = Transform::from_translation(at.extend(0.0));
        let agent = (place, NavAgent(self.map), steering, Arrivals::default());
        self.agents.push(self.app.world_mut().spawn(agent).id());
        self.agents[self.agents.len() - 1]
    }

    /// One of the usual size, a little off the centre of a tile.
    pub fn spawn(&mut self, tile: IVec2) -> Entity {
        let off = vec2(
            self.rng.random_range(-0.1..0.1),
            self.rng.random_range(-0.1..0.1),
        );
        self.spawn_sized(self.centre(tile) + off, self.radius())
    }

    pub fn edit(&mut self, entity: Entity) -> EntityWorldMut<'_> {
        self.app.world_mut().entity_mut(entity)
    }

    pub fn get<C: Component>(&self, entity: Entity) -> &C {
        self.app.world().get(entity).unwrap()
    }

    pub fn position(&self, agent: Entity) -> Vec2 {
        self.get::<Transform>(agent).translation.xy()
    }

    /// Notes a fault unless a test holds.
    pub fn expect(&mut self, holds: bool, fault: impl Into<String>) {
        if !holds && self.faults.len() < 4 {
            self.faults.push(fault.into());
        }
    }

    /// Builds a square obstacle, and runs a frame. Returns it and its tiles, which count as walls.
    pub fn build(&mut self, middle: Vec2, side: u8) -> (Entity, Vec<IVec2>) {
        let obstacle = NavObstacle::new(self.map).size(side, side);
        let place = Transform::from_translation(middle.extend(0.0));
        let building = self.app.world_mut().spawn((obstacle, place)).id();
        self.step();
        let tiles =
            (0..self.size.element_product()).map(|nth| uvec2(nth % self.size.x, nth / self.size.x));
        let closed = tiles.filter(|&it| self.get::<NavGraph>(self.map).cost(it.into()).is_none());
        let mut tiles = Vec::from_iter(closed.map(|it| it.as_ivec2()));
        tiles.retain(|it| self.walls.insert(it.to_array()));
        (building, tiles)
    }

    fn record_tracks(&mut self) {
        let world = self.app.world_mut();
        self.crowded_out.clear();
        for (agent, place, _, arrivals) in world
            .query::<(Entity, &Transform, &NavAgent, Option<&Arrivals>)>()
            .iter(world)
        {
            let (track, at) = (
                self.tracks.entry(agent).or_default(),
                place.translation.xy(),
            );
            if track.last().is_none_or(|it| it.distance(at) > 0.15) {
                track.push(at);
            }
            self.crowded_out
                .extend(arrivals.is_some_and(|it| it.1).then_some(agent));
        }
    }

    pub fn excuse(&mut self) {
        self.lenient_until = self.time + GRACE;
    }

    pub fn set_wall(&mut self, tile: IVec2, is_wall: bool) {
        match is_wall {
            true => self.walls.insert(tile.to_array()),
            false => self.walls.remove(&tile.to_array()),
        };
        let map = self.map;
        let mut map = self.edit(map);
        map.get_mut::<NavTiles>()
            .unwrap()
            .set(TilePos::from_signed(tile), u32::from(!is_wall));
    }

    /// From a point to the outline of a tile, or zero inside it.
    pub fn distance_to_tile(&self, point: Vec2, tile: IVec2) -> f32 {
        let by = (point - self.centre(tile)).abs();
        if !self.is_hex {
            return (by - 0.5).max(Vec2::ZERO).length();
        }
        let corners = [
            vec2(0.5, 0.0),
            vec2(0.5, HEX_CELL.y / 4.0),
            vec2(0.0, HEX_CELL.y / 2.0),
        ];
        let edges = corners.array_windows().map(|&[a, b]| Segment2d::new(a, b));
        let is_inside = edges
            .clone()
            .all(|it| it.scaled_direction().perp_dot(by - it.point1()) >= 0.0);
        let distances = edges.map(|edge| edge.closest_point(by).distance(by));
        distances.fold(if is_inside { 0.0 } else { f32::INFINITY }, f32::min)
    }

    /// Runs a frame, and checks it.
    pub fn step(&mut self) {
        self.app.update();
        self.time += self.frame;
        self.record_tracks();
        if self.time <= self.lenient_until {
            return;
        }
        let discs = self
            .agents
            .iter()
            .map(|&it| (self.position(it), self.get::<Steering>(it).radius));
        let mut discs = Vec::from_iter(discs);
        discs.sort_by(|a, b| a.0.x.total_cmp(&b.0.x));
        for (nth, &(point, radius)) in discs.iter().enumerate() {
            let near = (point / vec2(1.0, self.centre(IVec2::Y).y))
                .round()
                .as_ivec2();
            let rings = radius.ceil() as i32 + i32::from(self.is_hex);
            for tile in
                (-rings..=rings).flat_map(|y| (-rings..=rings).map(move |x| near + ivec2(x, y)))
            {
                if self.walls.contains(&tile.to_array()) || !tile.as_uvec2().cmplt(self.size).all()
                {
                    self.nearest_wall = self
                        .nearest_wall
                        .min(self.distance_to_tile(point, tile) / radius);
                }
            }
            for &(other, size) in discs[nth + 1..]
                .iter()
                .take_while(|it| it.0.x < point.x + radius + 1.5)
            {
                let overlap = radius + size - point.distance(other);
                self.deepest_overlap = self.deepest_overlap.max(overlap / (2.0 * radius.min(size)));
            }
        }
    }

    /// Runs until a test holds, and returns the time. It is infinite if that takes over `limit` seconds.
    pub fn until(&mut self, limit: f32, is_done: impl Fn(&Self) -> bool) -> f32 {
        let end = self.time + limit;
        while !is_done(self) {
            if self.time > end {
                return f32::INFINITY;
            }
            self.step();
        }
        self.time
    }

    pub fn is_at_rest(&self) -> bool {
        self.agents.iter().all(|&agent| {
            *self.get::<NavStatus>(agent) == NavStatus::Arrived
                && self.get::<NavVelocity>(agent).0 == Vec2::ZERO
        })
    }

    pub fn has_kept_its_distances(&self) -> bool {
        self.nearest_wall >= 0.95 && self.deepest_overlap <= 0.1
    }
}

/// A trial's name, its limit in seconds, and how it is run for hexes or not, a seed and a frame rate.
pub type Trial = (&'static str, f32, fn(bool, (u64, f32)) -> (Arena, f32));

pub const TRIALS: [Trial; 4] = [
    ("100 through a gap of 4", 9.0, |is_hex, run| {
        gap(is_hex, run, 4, false)
    }),
    ("100 through a gap of 1", 45.0, |is_hex, run| {
        gap(is_hex, run, 1, false)
    }),
    ("100 and 100, opposed, gap of 4", 30.0, |is_hex, run| {
        gap(is_hex, run, 4, true)
    }),
    ("300 to one point", 10.0, muster),
];

/// Blocks of 10x10 start 8 tiles from a wall, and are sent well beyond it. Returns when all are through.
pub fn gap(is_hex: bool, run: (u64, f32), width: u32, is_opposed: bool) -> (Arena, f32) {
    const WALL: i32 = 40;
    let is_wall = |pos: UVec2| {
        pos.x == WALL as u32 && !(20 - width / 2..20 + width.div_ceil(2)).contains(&pos.y)
    };
    let mut arena = Arena::new(is_hex, uvec2(81, 40), run, is_wall);
    let mut ways = Vec::new();
    for way in [1, -1].into_iter().take(1 + usize::from(is_opposed)) {
        for nth in 0..100 {
            let tile = ivec2(WALL - way * (8 + nth % 10), 15 + nth / 10);
            let (agent, goal) = (arena.spawn(tile), arena.centre(tile + ivec2(44 * way, 0)));
            arena.edit(agent).insert(Destination::point(goal));
            ways.push(way as f32);
        }
    }
    let time = arena.until(180.0, |arena| {
        let beyond = |(&agent, way): (&Entity, &f32)| (arena.position(agent).x - WALL as f32) * way;
        arena
            .agents
            .iter()
            .zip(&ways)
            .map(beyond)
            .all(|by| by > 0.5)
    });
    (arena, time)
}

/// Returns how long after the last has come near they all rest, if each has sent one `Arrived`.
fn muster(is_hex: bool, run: (u64, f32)) -> (Arena, f32) {
    let mut arena = Arena::new(is_hex, uvec2(64, 64), run, |_| false);
    let goal = arena.centre(ivec2(44, 32)) + vec2(0.2, 0.3);
    for nth in 0..300 {
        // Odd seeds come as a block, and even ones from all round.
        let tile = match run.0 % 2 {
            0 => ivec2(2 + nth % 20 * 3, 2 + nth / 20 * 4),
            _ => ivec2(2 + nth % 15, 22 + nth / 15),
        };
        let agent = arena.spawn(tile);
        arena.edit(agent).insert(Destination::point(goal));
    }
    let is_near = |arena: &Arena| {
        arena
            .agents
            .iter()
            .all(|&it| arena.position(it).distance(goal) < 12.0)
    };
    let (near, at_rest) = (
        arena.until(60.0, is_near),
        arena.until(60.0, Arena::is_at_rest),
    );
    let has_one_each = arena
        .agents
        .iter()
        .all(|&it| arena.get::<Arrivals>(it).0 == 1);
    (
        arena,
        if has_one_each {
            at_rest - near
        } else {
            f32::INFINITY
        },
    )
}
