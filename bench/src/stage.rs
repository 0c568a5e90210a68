//! A map under the default budget, whose frames are timed along with the work that they report.

use bevy::diagnostic::DiagnosticsStore;
use bevy::prelude::*;
use bevy_ecs_tilemap::prelude::*;
use bevy_tilenav::grid::{Grid, Layout, Pos};
use bevy_tilenav::prelude::*;
use bevy_tilenav::search::Navigator;
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64;

use crate::frames::Scene;
use crate::measure::micros;
use crate::{Outcome, cases};

#[derive(Clone, Copy)]
pub struct Frame {
    pub micros: f64,
    pub work: f64,
}

impl Frame {
    /// Runs one frame of an app.
    pub fn of(app: &mut App) -> Self {
        let (micros, ()) = micros(|| app.update());
        let store = app.world().resource::<DiagnosticsStore>();
        let work = (store.get_measurement(&NavDiagnostics::WORK)).map_or(0.0, |it| it.value);
        Self { micros, work }
    }
}

pub struct Stage {
    pub scene: Scene,
    /// The regions of the map as it is at first, and the number of the largest.
    first: Navigator,
    mainland: Option<u32>,
    pub rng: Pcg64,
    pub frames: Vec<Frame>,
}

impl Stage {
    /// Weighted terrain with these profiles.
    pub fn hills(side: u32, profiles: &[(String, Profile)]) -> Outcome<Self> {
        Ok(Self::new(
            cases::hills(Layout::SQUARE8, side, false)?,
            profiles,
        ))
    }

    /// The map has been read, and has its indexes.
    pub fn new(grid: Grid, profiles: &[(String, Profile)]) -> Self {
        let first = Navigator::new(grid.clone());
        let diagonal = (0..grid.width()).filter_map(|at| first.region(Pos::new(at, at)));
        let mut regions = Vec::from_iter(diagonal);
        regions.sort_unstable();
        let mut scene = Scene::of_array(grid);
        if let Some(mut rules) = scene.app.world_mut().get_mut::<NavMap>(scene.map) {
            for (name, profile) in profiles {
                *rules = rules.clone().profile(name, profile.clone());
            }
        }
        let reading = micros(|| scene.app.insert_resource(NavBudget::default()).update()).0;
        let mut stage = Self {
            scene,
            first,
            mainland: regions.get(regions.len() / 2).copied(),
            rng: Pcg64::seed_from_u64(3),
            frames: Vec::new(),
        };
        stage.settle();
        stage.frames.insert(
            0,
            Frame {
                micros: reading,
                work: 0.0,
            },
        );
        stage
    }

    /// Runs until a frame reports no work.
    pub fn settle(&mut self) {
        while self.frame().work > 0.0 {}
    }

    /// The time of the frame that read the map. The frames so far are then forgotten.
    pub fn begin(&mut self) -> f64 {
        std::mem::take(&mut self.frames)
            .first()
            .map_or(0.0, |it| it.micros)
    }

    pub fn world(&mut self) -> &mut World {
        self.scene.app.world_mut()
    }

    pub fn frame(&mut self) -> Frame {
        let frame = Frame::of(&mut self.scene.app);
        self.frames.push(frame);
        frame
    }

    pub fn run(&mut self, frames: usize) {
        (0..frames).for_each(|_| _ = self.frame());
    }

    /// A tile of the largest region, within `reach` of another along each axis.
    pub fn near(&mut self, from: Pos, reach: u32) -> Pos {
        let side = self.first.grid().width();
        loop {
            let mut along = |at: u32| {
                (self.rng).random_range(at.saturating_sub(reach)..side.min(at + reach + 1))
            };
            let tile = Pos::new(along(from.x), along(from.y));
            if self.first.region(tile) == self.mainland {
                return tile;
            }
        }
    }

    pub fn anywhere(&mut self) -> Pos {
        self.near(Pos::default(), self.first.grid().width())
    }

    pub fn spawn(&mut self, at: Pos, bundle: impl Bundle) -> Entity {
        let place = self.scene.place(at);
        self.world().spawn((place, bundle)).id()
    }

    pub fn scatter(&mut self, count: usize, bundle: impl Bundle + Clone) -> Vec<Entity> {
        let spawn = |_| {
            let at = self.anywhere();
            self.spawn(at, bundle.clone())
        };
        (0..count).map(spawn).collect()
    }

    /// The parts of an agent that walks at this many tiles a second.
    pub fn walker(&self, speed: f32) -> (NavAgent, FollowPath) {
        (
            NavAgent(self.scene.map),
            FollowPath::tiles_per_second(speed),
        )
    }

    pub fn set_wall(&mut self, tile: Pos, is_wall: bool) {
        let map = self.scene.map;
        if let Some(mut tiles) = self.world().get_mut::<NavTiles>(map) {
            tiles.set(TilePos::from(tile), u32::from(!is_wall));
        }
    }

    pub fn status(&self, agent: Entity) -> NavStatus {
        self.scene
            .app
            .world()
            .get(agent)
            .copied()
            .unwrap_or_default()
    }

    /// In tiles.
    pub fn position(&self, entity: Entity) -> Vec2 {
        let transform = self.scene.app.world().get::<Transform>(entity);
        transform.map_or(Vec2::NAN, |it| it.translation.xy() / 16.0)
    }
}
