//! Bodies in a headless app, watched on every frame by a checker that knows only their transforms and
//! the tilemap crate's geometry. The benchmark uses this file too.

use std::time::Duration;

use bevy::ecs::schedule::SingleThreadedExecutor;
use bevy::prelude::*;
use bevy::time::TimeUpdateStrategy;
use bevy_ecs_tilemap::prelude::*;
use bevy_tilenav::prelude::*;
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64;

/// The side of a tile, in pixels.
const SIDE: f32 = 16.0;

/// A turn counts as this many seconds.
const TURN: f64 = 0.25;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Pace {
    Frames(u32),
    Turns,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Tiles {
    Square4,
    Square8,
    Hex,
}

#[derive(Clone, Copy, Debug)]
pub struct Setting {
    pub pace: Pace,
    pub tiles: Tiles,
    pub seed: u64,
}

impl Setting {
    /// Twelve seeds in a row meet each pace on each kind of tile.
    pub fn nth(seed: u64) -> Self {
        let paces = [
            Pace::Frames(20),
            Pace::Turns,
            Pace::Frames(60),
            Pace::Frames(144),
        ];
        Self {
            pace: paces[seed as usize % 4],
            tiles: [Tiles::Square4, Tiles::Hex, Tiles::Square8][seed as usize % 3],
            seed,
        }
    }
}

/// What has been seen of one body.
#[derive(Debug)]
pub struct Body {
    pub entity: Entity,
    pub is_wide: bool,
    pub speed: f32,
    /// The tile under it, or under the first corner of its footprint.
    pub tile: TilePos,
    position: Option<Vec2>,
    /// How many tiles it has entered, and how many of those since it first arrived.
    pub steps: usize,
    pub steps_since_arrival: usize,
    pub arrivals: usize,
    pub is_crowded_out: bool,
    blocked_since: Option<f64>,
}

#[derive(Resource, Default)]
struct Arrivals(Vec<(Entity, bool)>);

pub struct Trial {
    pub app: App,
    pub map: Entity,
    pub setting: Setting,
    pub rng: Pcg64,
    pub bodies: Vec<Body>,
    size: TilemapSize,
    map_type: TilemapType,
    is_open: Vec<bool>,
    taken: Vec<bool>,
    /// In seconds: the time so far, and the longest that anybody has been `Blocked` at a stretch.
    pub time: f64,
    pub longest_blocked: f64,
    /// The most bodies that have been `Blocked` at one time.
    pub most_blocked: usize,
}

impl Trial {
    pub fn new(
        setting: Setting,
        width: u32,
        height: u32,
        is_open: impl Fn(u32, u32) -> bool,
    ) -> Self {
        let (mut app, size) = (App::new(), TilemapSize::new(width, height));
        let frame = match setting.pace {
            Pace::Frames(rate) => 1.0 / f64::from(rate),
            Pace::Turns => TURN,
        };
        app.add_plugins((MinimalPlugins, NavPlugin::default()))
            .insert_resource(TimeUpdateStrategy::ManualDuration(Duration::from_secs_f64(
                frame,
            )))
            .init_resource::<Arrivals>()
            .add_observer(|on: On<Arrived>, mut arrivals: ResMut<Arrivals>| {
                arrivals.0.push((on.entity, on.crowded_out));
            });
        if setting.pace == Pace::Turns {
            app.insert_resource(NavCrowd::turn_based());
        }
        let (map_type, diagonals) = match setting.tiles {
            Tiles::Square4 => (TilemapType::Square, Diagonals::Never),
            Tiles::Square8 => (TilemapType::Square, Diagonals::AvoidCorners),
            Tiles::Hex => (
                TilemapType::Hexagon(HexCoordSystem::RowOdd),
                Diagonals::Never,
            ),
        };
        let rules = NavMap::default().block(0).diagonals(diagonals);
        let world = app.world_mut();
        let map = world.spawn((
            rules.profile("wide", Profile::default().size(2)),
            (
                map_type,
                size,
                TilemapGridSize::new(SIDE, SIDE),
                TilemapTileSize::new(SIDE, SIDE),
            ),
            Transform::default(),
        ));
        let (map, tiles) = (
            map.id(),
            (0..width * height).map(|it| TilePos::new(it % width, it / width)),
        );
        let is_open = Vec::from_iter(tiles.clone().map(|tile| is_open(tile.x, tile.y)));
        let textures = is_open
            .iter()
            .map(|&is_open| TileTextureIndex(is_open.into()));
        world.spawn_batch(Vec::from_iter(
            tiles.zip(textures).map(|it| (it, TilemapId(map))),
        ));
        app.update();
        for (_, schedule) in app.world_mut().resource_mut::<Schedules>().iter_mut() {
            schedule.set_executor(SingleThreadedExecutor::new());
        }
        Self {
            app,
            map,
            setting,
            rng: Pcg64::seed_from_u64(setting.seed),
            bodies: Vec::new(),
            size,
            map_type,
            taken: vec![false; is_open.len()],
            is_open,
            time: 0.0,
            longest_blocked: 0.0,
            most_blocked: 0,
        }
    }

    /// From a body's position to the centres of the tiles that it covers.
    fn corners(&self, is_wide: bool) -> Vec<Vec2> {
        let corners = match (is_wide, self.setting.tiles) {
            (false, _) => vec![Vec2::ZERO],
            (true, Tiles::Hex) => vec![Vec2::ZERO, Vec2::X, vec2(0.5, 0.75)],
            (true, _) => vec![Vec2::ZERO, Vec2::X, Vec2::Y, Vec2::ONE],
        };
        let middle = corners.iter().sum::<Vec2>() / corners.len() as f32;
        corners
            .iter()
            .map(|corner| (corner - middle) * SIDE)
            .collect()
    }

    fn position_on(&self, tile: TilePos, is_wide: bool) -> Vec2 {
        let (grid, drawn) = (
            TilemapGridSize::new(SIDE, SIDE),
            TilemapTileSize::new(SIDE, SIDE),
        );
        let centre = tile.center_in_world(
            &self.size,
            &grid,
            &drawn,
            &self.map_type,
            &TilemapAnchor::None,
        );
        centre - self.corners(is_wide)[0]
    }

    fn open_tile_at(&self, point: Vec2) -> Option<TilePos> {
        let (grid, drawn) = (
            TilemapGridSize::new(SIDE, SIDE),
            TilemapTileSize::new(SIDE, SIDE),
        );
        TilePos::from_world_pos(
            &point,
            &self.size,
            &grid,
            &drawn,
            &self.map_type,
            &TilemapAnchor::None,
        )
        .filter(|tile| self.is_open[tile.to_index(&self.size)])
    }

    /// Whether a body was on a tile in the last frame.
    pub fn is_taken(&self, tile: TilePos) -> bool {
        self.taken[tile.to_index(&self.size)]
    }

    pub fn set_open(&mut self, tile: TilePos, is_open: bool) {
        self.is_open[tile.to_index(&self.size)] = is_open;
        let world = self.app.world_mut();
        let mut tiles = world.query::<(&TilePos, &mut TileTextureIndex)>();
        let (_, mut texture) = tiles.iter_mut(world).find(|it| *it.0 == tile).unwrap();
        texture.0 = is_open.into();
    }

    /// The tiles on which a body fits.
    pub fn places(&self, is_wide: bool) -> Vec<TilePos> {
        let fits = |&tile: &TilePos| {
            let (position, corners) = (self.position_on(tile, is_wide), self.corners(is_wide));
            corners
                .iter()
                .all(|corner| self.open_tile_at(position + corner).is_some())
        };
        let tiles = (0..self.size.x * self.size.y)
            .map(|it| TilePos::new(it % self.size.x, it / self.size.x));
        tiles.filter(fits).collect()
    }

    /// Adds a body that walks 3 to 5 tiles a second, and returns its number.
    pub fn add(&mut self, tile: TilePos, is_wide: bool) -> usize {
        let (speed, position) = (
            self.rng.random_range(3.0..5.0),
            self.position_on(tile, is_wide),
        );
        let mut body = self.app.world_mut().spawn((
            NavAgent(self.map),
            NavBody::Yielding,
            FollowPath::tiles_per_second(speed),
            Transform::from_translation(position.extend(0.0)),
        ));
        if is_wide {
            body.insert(NavProfile::new("wide"));
        }
        self.bodies.push(Body {
            entity: body.id(),
            is_wide,
            speed,
            tile,
            position: None,
            steps: 0,
            steps_since_arrival: 0,
            arrivals: 0,
            is_crowded_out: false,
            blocked_since: None,
        });
        self.bodies.len() - 1
    }

    pub fn set_speed(&mut self, nth: usize, speed: f32) {
        self.bodies[nth].speed = speed;
        let mut body = self.app.world_mut().entity_mut(self.bodies[nth].entity);
        body.insert(FollowPath::tiles_per_second(speed));
    }

    pub fn send(&mut self, nth: usize, to: impl Into<Destination>) {
        let mut body = self.app.world_mut().entity_mut(self.bodies[nth].entity);
        body.insert(to.into());
    }

    pub fn status(&self, nth: usize) -> NavStatus {
        *self.app.world().get(self.bodies[nth].entity).unwrap()
    }

    pub fn ask<T>(&mut self, question: impl FnOnce(&mut Pathfinder) -> T) -> T {
        let mut state = bevy::ecs::system::SystemState::<Pathfinder>::new(self.app.world_mut());
        question(&mut state.get_mut(self.app.world_mut()).unwrap())
    }

    /// The seconds that a small body would take to a tile if it were alone.
    pub fn time_alone(&mut self, nth: usize, to: TilePos) -> f64 {
        let (map, from) = (self.map, self.bodies[nth].tile);
        let path = self.ask(|ask| ask.path(map, from, to)).unwrap();
        match self.setting.pace {
            Pace::Frames(_) => f64::from(path.cost() / self.bodies[nth].speed),
            Pace::Turns => (path.tiles().len() - 1) as f64 * TURN,
        }
    }

    /// Runs a frame, and returns the bodies that have arrived in it.
    pub fn frame(&mut self) -> Vec<usize> {
        let mut crowd = self.app.world_mut().resource_mut::<NavCrowd>();
        match self.setting.pace {
            Pace::Frames(rate) => self.time += 1.0 / f64::from(rate),
            Pace::Turns if crowd.is_still() => {
                crowd.step();
                self.time += TURN;
            }
            Pace::Turns => {}
        }
        self.app.update();
        self.check();
        let arrivals = std::mem::take(&mut self.app.world_mut().resource_mut::<Arrivals>().0);
        let note = |(entity, is_crowded_out)| {
            let nth = self
                .bodies
                .iter()
                .position(|it| it.entity == entity)
                .unwrap();
            self.bodies[nth].arrivals += 1;
            self.bodies[nth].is_crowded_out = is_crowded_out;
            nth
        };
        arrivals.into_iter().map(note).collect()
    }

    /// Panics on two bodies on one tile, one in a wall, a swap, or a move that is too fast.
    fn check(&mut self) {
        let (world, setting) = (self.app.world(), self.setting);
        let corners = [false, true].map(|is_wide| self.corners(is_wide));
        let seconds = world.resource::<Time>().delta_secs();
        let (mut taken, mut moves) = (vec![false; self.is_open.len()], Vec::new());
        for nth in 0..self.bodies.len() {
            let entity = world.entity(self.bodies[nth].entity);
            let position = entity.get::<Transform>().unwrap().translation.xy();
            let mut first = None;
            for corner in &corners[usize::from(self.bodies[nth].is_wide)] {
                let tile = self.open_tile_at(position + corner);
                let tile = tile.unwrap_or_else(|| panic!("{setting:?}: in a wall at {position}"));
                let was_taken = std::mem::replace(&mut taken[tile.to_index(&self.size)], true);
                assert!(
                    !was_taken,
                    "{setting:?}: two on {tile:?} at {} s",
                    self.time
                );
                first.get_or_insert(tile);
            }
            let (body, tile) = (&mut self.bodies[nth], first.unwrap());
            if let Some(before) = body.position.replace(position) {
                let most = SIDE * (body.speed * seconds + 0.01);
                assert!(
                    before.distance(position) <= most,
                    "{setting:?}: a jump to {position}"
                );
                if tile != body.tile {
                    assert!(
                        !moves.contains(&(tile, body.tile)),
                        "{setting:?}: a swap at {tile:?}"
                    );
                    moves.push((body.tile, tile));
                    body.steps += 1;
                    body.steps_since_arrival += usize::from(body.arrivals > 0);
                }
            }
            body.tile = tile;
            if entity.get() == Some(&NavStatus::Blocked) {
                let since = *body.blocked_since.get_or_insert(self.time);
                self.longest_blocked = self.longest_blocked.max(self.time - since);
            } else {
                body.blocked_since = None;
            }
        }
        self.taken = taken;
        let blocked = self.bodies.iter().filter(|it| it.blocked_since.is_some());
        self.most_blocked = self.most_blocked.max(blocked.count());
    }

    /// Runs until all have arrived and then stood for two seconds. Returns the time of the last move
    /// or arrival.
    #[track_caller]
    pub fn until_at_rest(&mut self, limit: f64) -> f64 {
        let (mut last, mut steps) = (self.time, 0);
        while self.time < last + 2.0 || self.bodies.iter().any(|body| body.arrivals == 0) {
            let has_arrivals = !self.frame().is_empty();
            let total = self.bodies.iter().map(|body| body.steps).sum();
            if std::mem::replace(&mut steps, total) != total || has_arrivals {
                last = self.time;
            }
            assert!(
                self.time < limit + 2.5,
                "{:?}: not at rest after {limit:.1} s",
                self.setting
            );
        }
        assert!(
            last <= limit,
            "{:?}: at rest after {last:.1} s, not {limit:.1}",
            self.setting
        );
        last
    }
}
