//! A headless app, driven through the plugin's public API.

use std::time::{Duration, Instant};

use bevy::diagnostic::{DiagnosticPath, DiagnosticsStore};
use bevy::ecs::schedule::{ScheduleLabel, SingleThreadedExecutor};
use bevy::ecs::system::RunSystemOnce;
use bevy::prelude::*;
use bevy::time::TimeUpdateStrategy;
use bevy_ecs_tilemap::prelude::*;
use bevy_tilenav::grid::{Layout, Pos};
use bevy_tilenav::prelude::*;

use super::picture;

pub const MAP_TYPES: [TilemapType; 9] = [
    TilemapType::Square,
    TilemapType::Isometric(IsoCoordSystem::Diamond),
    TilemapType::Isometric(IsoCoordSystem::Staggered),
    TilemapType::Hexagon(HexCoordSystem::Row),
    TilemapType::Hexagon(HexCoordSystem::RowOdd),
    TilemapType::Hexagon(HexCoordSystem::RowEven),
    TilemapType::Hexagon(HexCoordSystem::Column),
    TilemapType::Hexagon(HexCoordSystem::ColumnOdd),
    TilemapType::Hexagon(HexCoordSystem::ColumnEven),
];

/// A tile's texture is its cost, or this.
pub const WALL: u32 = 0;

pub fn tile(x: u32, y: u32) -> TilePos {
    TilePos::new(x, y)
}

pub fn tile_of(pos: Pos) -> TilePos {
    tile(pos.x, pos.y)
}

pub fn pos_of(tile: TilePos) -> Pos {
    Pos::new(tile.x, tile.y)
}

pub fn rules() -> NavMap {
    let walls = NavMap::default().block(WALL);
    (2..10).fold(walls, |rules, cost| rules.cost(cost, cost as f32))
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Heard {
    Found,
    Failed(NavError),
    Entered(TilePos),
    Arrived(TilePos),
    Blocked,
    Door(Entity),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    Stepped,
    Body,
    Round,
    /// A round agent whose velocity the game applies.
    Physics,
    Manual,
}

pub const KINDS: [Kind; 4] = [Kind::Stepped, Kind::Body, Kind::Round, Kind::Manual];

/// The kinds that the plugin keeps on the ground.
pub const MOVED_KINDS: [Kind; 3] = [Kind::Stepped, Kind::Body, Kind::Round];

pub const ALL_KINDS: [Kind; 5] = [
    Kind::Stepped,
    Kind::Body,
    Kind::Round,
    Kind::Physics,
    Kind::Manual,
];

#[derive(Component, Reflect)]
#[reflect(Component)]
pub struct MovedByGame;

fn apply_velocities(
    agents: Query<(&Steering, &NavVelocity, &NavMotion, &mut Transform)>,
    time: Res<Time>,
) {
    for (_, velocity, motion, mut transform) in
        agents.into_iter().filter(|it| !it.0.moves_transform)
    {
        transform.translation += motion.raise(velocity.0) * time.delta_secs();
    }
}

/// The manual's recipe.
fn walk(
    agents: Query<(&NavAgent, &mut NavPath, &mut Transform), With<MovedByGame>>,
    pathfinder: Pathfinder,
    time: Res<Time>,
) {
    for (agent, mut path, mut transform) in agents {
        if let Some(next) = path
            .next()
            .and_then(|tile| pathfinder.position_of(agent.0, tile))
        {
            let next = next.extend(transform.translation.z);
            transform.translation = transform
                .translation
                .move_towards(next, 64.0 * time.delta_secs());
            if transform.translation == next {
                path.advance();
            }
        }
    }
}

#[derive(Resource, Default)]
struct Log(Vec<(Entity, Heard)>);

#[derive(Deref, DerefMut)]
pub struct Game(pub App);

impl Game {
    /// Runs at 20 frames a second.
    pub fn new() -> Self {
        Self::with(NavPlugin::default())
    }

    /// Runs at 60 frames a second, so that an [`agent`](Self::agent) walks a tile in 15.
    pub fn at_60() -> Self {
        let mut game = Self::new();
        game.set_frame_rate(60.0);
        game.use_one_thread();
        game
    }

    pub fn with<M>(plugin: impl bevy::app::Plugins<M>) -> Self {
        let mut app = App::new();
        app.add_plugins((MinimalPlugins, plugin))
            .init_resource::<Log>()
            .add_observer(|on: On<PathFound>, mut log: ResMut<Log>| {
                log.0.push((on.entity, Heard::Found));
            })
            .add_observer(|on: On<PathFailed>, mut log: ResMut<Log>| {
                log.0.push((on.entity, Heard::Failed(on.reason)));
            })
            .add_observer(|on: On<TileEntered>, mut log: ResMut<Log>| {
                log.0.push((on.entity, Heard::Entered(on.tile)));
            })
            .add_observer(|on: On<PathBlocked>, mut log: ResMut<Log>| {
                log.0.push((on.entity, Heard::Blocked));
            })
            .add_observer(|on: On<DoorReached>, mut log: ResMut<Log>| {
                log.0.push((on.entity, Heard::Door(on.door)));
            })
            .add_observer(|on: On<Arrived>, mut log: ResMut<Log>| {
                log.0.push((on.entity, Heard::Arrived(on.tile)));
            });
        let mut game = Self(app);
        game.set_frame_rate(20.0);
        // The first frame takes no time.
        game.update();
        game
    }

    /// Runs systems on the test's thread, which in a debug build is much faster.
    pub fn use_one_thread(&mut self) {
        for (_, schedule) in self.world_mut().resource_mut::<Schedules>().iter_mut() {
            schedule.set_executor(SingleThreadedExecutor::new());
        }
    }

    pub fn set_frame_rate(&mut self, rate: f64) {
        let frame = Duration::from_secs_f64(1.0 / rate);
        self.insert_resource(TimeUpdateStrategy::ManualDuration(frame));
    }

    pub fn frames(&mut self, count: usize) {
        (0..count).for_each(|_| self.update());
    }

    pub fn edit(&mut self, entity: Entity) -> EntityWorldMut<'_> {
        self.world_mut().entity_mut(entity)
    }

    pub fn spawn(&mut self, bundle: impl Bundle) -> Entity {
        self.world_mut().spawn(bundle).id()
    }

    pub fn get<C: Component>(&self, entity: Entity) -> &C {
        self.world().get(entity).unwrap()
    }

    /// The entity whose `Name` this is.
    pub fn named(&mut self, name: &str) -> Entity {
        let mut names = self.world_mut().query::<(Entity, &Name)>();
        let mut names = names.iter(self.world());
        names.find(|it| it.1.as_str() == name).unwrap().0
    }

    /// A tilemap of 16-pixel tiles, with no tiles and no `NavMap`.
    pub fn tilemap(&mut self, map_type: TilemapType, width: u32, height: u32) -> Entity {
        self.spawn((
            map_type,
            TilemapSize::new(width, height),
            TilemapGridSize::new(16.0, 16.0),
            TilemapTileSize::new(16.0, 16.0),
            Transform::default(),
        ))
    }

    pub fn lay(&mut self, tilemap: Entity, at: TilePos, texture: u32) -> Entity {
        self.spawn((at, TilemapId(tilemap), TileTextureIndex(texture)))
    }

    /// A tilemap from tile text in which the first row has y = 0, and a space is no tile.
    pub fn layer(&mut self, map_type: TilemapType, rows: &str) -> Entity {
        let grid = picture(&rows.replace(' ', "."), Layout::SQUARE4).grid;
        let tilemap = self.tilemap(map_type, grid.width(), grid.height());
        let present = rows
            .chars()
            .filter(|&tile| tile != '/')
            .map(|tile| tile != ' ');
        for (pos, _) in grid.positions().zip(present).filter(|tile| tile.1) {
            let texture = grid.cost(pos).get().map_or(WALL, |cost| cost as u32);
            self.lay(tilemap, tile_of(pos), texture);
        }
        tilemap
    }

    pub fn map_of(&mut self, map_type: TilemapType, rows: &str, rules: NavMap) -> Entity {
        let map = self.layer(map_type, rows);
        self.edit(map).insert(rules);
        self.update();
        map
    }

    /// A square map that is ready.
    pub fn map(&mut self, rows: &str) -> Entity {
        self.map_of(TilemapType::Square, rows, rules())
    }

    /// A square map of `NavTiles` that is ready.
    pub fn array_map(
        &mut self,
        side: u32,
        rules: NavMap,
        index: impl Fn(TilePos) -> u32,
    ) -> Entity {
        let tiles = NavTiles::new(TilemapType::Square, UVec2::splat(side), Vec2::splat(16.0));
        let map = self.spawn((tiles.filled(|at| Some(index(at))), rules));
        self.update();
        map
    }

    /// As [`paint`](Self::paint), for a map of `NavTiles`.
    pub fn set_tile(&mut self, map: Entity, at: TilePos, index: u32) {
        self.edit(map).get_mut::<NavTiles>().unwrap().set(at, index);
    }

    pub fn tile_entity(&mut self, tilemap: Entity, at: TilePos) -> Entity {
        let mut tiles = self.world_mut().query::<(Entity, &TilePos, &TilemapId)>();
        let mut tiles = tiles.iter(self.world());
        tiles
            .find(|tile| (*tile.1, tile.2.0) == (at, tilemap))
            .unwrap()
            .0
    }

    pub fn tile_mut(&mut self, tilemap: Entity, at: TilePos) -> EntityWorldMut<'_> {
        let entity = self.tile_entity(tilemap, at);
        self.edit(entity)
    }

    pub fn paint(&mut self, tilemap: Entity, at: TilePos, texture: u32) {
        self.tile_mut(tilemap, at).insert(TileTextureIndex(texture));
    }

    pub fn ask<T: 'static>(&mut self, question: impl Fn(&mut Pathfinder) -> T) -> T {
        let mut state = bevy::ecs::system::SystemState::<Pathfinder>::new(self.world_mut());
        question(&mut state.get_mut(self.world_mut()).unwrap())
    }

    pub fn run<M>(&mut self, system: impl IntoSystem<(), (), M>) {
        self.world_mut().run_system_once(system).unwrap();
    }

    pub fn cost(&mut self, map: Entity, from: TilePos, to: TilePos) -> Result<f32, NavError> {
        self.ask(|pathfinder| Ok(pathfinder.path(map, from, to)?.cost()))
    }

    pub fn centre(&mut self, map: Entity, at: TilePos) -> Vec2 {
        self.ask(|pathfinder| pathfinder.position_of(map, at))
            .unwrap()
    }

    /// An agent that walks 4 tiles a second, and so one tile in 5 frames.
    pub fn agent(&mut self, map: Entity, from: TilePos, to: impl Into<Destination>) -> Entity {
        let transform = Transform::from_translation(self.centre(map, from).extend(7.0));
        let follow = FollowPath::tiles_per_second(4.0);
        self.spawn((transform, NavAgent(map), follow, to.into()))
    }

    /// As [`agent`](Self::agent), moved in any of the ways that there are.
    pub fn agent_of(
        &mut self,
        kind: Kind,
        map: Entity,
        from: TilePos,
        to: impl Into<Destination>,
    ) -> Entity {
        let agent = self.agent(map, from, to);
        self.set_kind(agent, kind);
        agent
    }

    /// Has an agent moved in another way, at 4 tiles a second.
    pub fn set_kind(&mut self, agent: Entity, kind: Kind) {
        let (follow, disc) = (FollowPath::tiles_per_second(4.0), Steering::new(0.25, 4.0));
        let mut entity = self.edit(agent);
        entity.remove::<(FollowPath, NavBody, Steering, MovedByGame)>();
        match kind {
            Kind::Stepped => entity.insert(follow),
            Kind::Body => entity.insert((follow, NavBody::Yielding)),
            Kind::Round => entity.insert(disc),
            Kind::Physics => entity.insert(disc.velocity_only()),
            Kind::Manual => entity.insert(MovedByGame),
        };
    }

    /// Lets agents of [`Kind::Manual`] and [`Kind::Physics`] move.
    pub fn with_own_movement(self) -> Self {
        self.with_own_movement_in(Update)
    }

    pub fn with_own_movement_in(mut self, schedule: impl ScheduleLabel) -> Self {
        let walk = walk.after(NavSystems::Plan).before(NavSystems::Follow);
        self.add_systems(schedule, (walk, apply_velocities.after(NavSystems::Follow)));
        self
    }

    /// As [`agent_of`](Self::agent_of), on a map that lies anywhere. The agent stands `lift` above the ground.
    pub fn agent_3d(
        &mut self,
        kind: Kind,
        (map, from): (Entity, TilePos),
        lift: f32,
        to: impl Into<Destination>,
    ) -> Entity {
        let up = self.world().get(map).map_or(Dir3::Z, Transform::back);
        let at = self.ground(map, from) + up * lift;
        let agent = self.spawn((Transform::from_translation(at), NavAgent(map), to.into()));
        self.set_kind(agent, kind);
        agent
    }

    pub fn ground(&mut self, map: Entity, at: TilePos) -> Vec3 {
        self.ask(|ask| ask.position_of_3d(map, at)).unwrap()
    }

    pub fn translation(&self, entity: Entity) -> Vec3 {
        self.get::<Transform>(entity).translation
    }

    /// An agent's map and tile.
    pub fn whereabouts(&mut self, agent: Entity) -> (Entity, TilePos) {
        let (map, position) = (self.get::<NavAgent>(agent).0, self.translation(agent));
        (map, self.ask(|ask| ask.tile_at_3d(map, position)).unwrap())
    }

    pub fn order(&mut self, agent: Entity, to: impl Into<Destination>) {
        self.edit(agent).insert(to.into());
    }

    pub fn set_speed(&mut self, agent: Entity, speed: f32) {
        self.edit(agent).insert(FollowPath::tiles_per_second(speed));
    }

    /// A figure of [`NavDiagnostics`] for the last frame.
    pub fn measured(&self, path: &DiagnosticPath) -> f64 {
        let store = self.world().resource::<DiagnosticsStore>();
        store.get(path).unwrap().value().unwrap()
    }

    /// Runs until a frame reports no work, and returns how many frames did.
    pub fn until_idle(&mut self) -> usize {
        let is_idle = |_: &usize| {
            self.update();
            self.measured(&NavDiagnostics::WORK) == 0.0
        };
        (0..5000).find(is_idle).expect("the work never ends")
    }

    pub fn status(&self, agent: Entity) -> NavStatus {
        *self.get(agent)
    }

    pub fn position(&self, agent: Entity) -> Vec2 {
        self.get::<Transform>(agent).translation.xy()
    }

    pub fn standing_on(&mut self, agent: Entity) -> Option<TilePos> {
        let (map, position) = (self.get::<NavAgent>(agent).0, self.position(agent));
        self.ask(|pathfinder| pathfinder.tile_at(map, position))
    }

    pub fn teleport(&mut self, agent: Entity, to: Vec2) {
        let mut transform = self.world_mut().get_mut::<Transform>(agent).unwrap();
        transform.translation = to.extend(transform.translation.z);
    }

    /// Returns how many frames it took.
    #[track_caller]
    pub fn until_arrived(&mut self, agent: Entity) -> usize {
        for frame in 1..5000 {
            self.update();
            if self.status(agent) == NavStatus::Arrived {
                return frame;
            }
        }
        panic!("the agent is still {:?}", self.status(agent));
    }

    pub fn heard(&self, agent: Entity) -> Vec<Heard> {
        let log = self.world().resource::<Log>().0.iter();
        log.filter(|entry| entry.0 == agent)
            .map(|entry| entry.1)
            .collect()
    }

    pub fn count(&self, agent: Entity, event: Heard) -> usize {
        self.heard(agent)
            .iter()
            .filter(|&&heard| heard == event)
            .count()
    }

    pub fn entered(&self, agent: Entity) -> Vec<TilePos> {
        let entered = |heard| match heard {
            Heard::Entered(tile) => Some(tile),
            _ => None,
        };
        self.heard(agent).into_iter().filter_map(entered).collect()
    }
}

/// Runs frames while the asset server's threads work.
#[track_caller]
pub fn until(game: &mut Game, done: impl Fn(&mut Game) -> bool) {
    let deadline = Instant::now() + Duration::from_secs(60);
    while !done(game) {
        assert!(Instant::now() < deadline);
        game.update();
        std::thread::sleep(Duration::from_millis(2));
    }
}

/// A square of open tiles, as tile text.
pub fn open_rows(side: usize) -> String {
    vec![".".repeat(side); side].join("/")
}
