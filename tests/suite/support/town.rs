//! A running game that checks its budget on every frame.

use bevy::prelude::*;
use bevy_ecs_tilemap::prelude::*;
use bevy_tilenav::prelude::*;
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64;

use super::game::{Game, rules, tile};

/// A map on which carts drive along the odd rows.
pub struct Town {
    pub game: Game,
    pub map: Entity,
    side: u32,
    pub carts: Vec<Entity>,
    pub frame: u32,
    pub rng: Pcg64,
}

impl Town {
    /// Each tile is one of `ground`.
    pub fn new(map_type: TilemapType, side: u32, ground: &str, carts: usize, seed: u64) -> Self {
        let (mut game, mut rng) = (Game::at_60(), Pcg64::seed_from_u64(seed));
        let mut symbol = || char::from(ground.as_bytes()[rng.random_range(0..ground.len())]);
        let rows =
            Vec::from_iter((0..side).map(|_| String::from_iter((0..side).map(|_| symbol()))));
        let map = game.map_of(map_type, &rows.join("/"), rules());
        game.update();
        let nowhere = Transform::from_xyz(-1e5, 0.0, 0.0);
        let carts = (0..carts)
            .map(|_| game.spawn((NavObstacle::new(map), nowhere)))
            .collect();
        Self {
            game,
            map,
            side,
            carts,
            frame: 0,
            rng,
        }
    }

    pub fn set_budget(&mut self, work: u64, searches: usize) {
        self.game.insert_resource(NavBudget { work, searches });
    }

    /// A tile of the largest region, off the carts' rows.
    pub fn place(&mut self, columns: std::ops::Range<u32>) -> TilePos {
        let navigator = self.game.get::<NavGraph>(self.map).navigator().unwrap();
        let diagonal = (0..self.side).filter_map(|at| navigator.region(tile(at, at).into()));
        let mut regions = Vec::from_iter(diagonal);
        regions.sort_unstable();
        loop {
            let at = tile(
                self.rng.random_range(columns.clone()),
                2 * self.rng.random_range(0..self.side / 2),
            );
            if navigator.region(at.into()) == Some(regions[regions.len() / 2]) {
                return at;
            }
        }
    }

    pub fn crossing(&mut self) -> [TilePos; 2] {
        [self.place(0..8), self.place(self.side - 8..self.side)]
    }

    /// Moves a cart, runs a frame, and checks that it has kept to the budget but for writing out
    /// the routes that it found last.
    pub fn frame(&mut self) {
        self.frame += 1;
        if let Some(nth) = self.frame.checked_rem(self.carts.len() as u32) {
            let (lap, row) = (
                self.frame / self.carts.len() as u32,
                2 * (nth * 7 % (self.side / 2)) + 1,
            );
            let position = self
                .game
                .centre(self.map, tile((lap + 11 * nth) % self.side, row));
            self.game.teleport(self.carts[nth as usize], position);
        }
        self.game.update();
        let budget = *self.game.world().resource::<NavBudget>();
        let most = budget.work + budget.searches as u64 * 3 * u64::from(self.side);
        let work = self.game.measured(&NavDiagnostics::WORK);
        assert!(work <= most as f64, "{work} on frame {}", self.frame);
    }

    pub fn is_planning(&self, agent: Entity) -> bool {
        self.game.status(agent) == NavStatus::Planning
    }

    /// The frames that a request of two tiles takes, on a map with no walls.
    pub fn short_wait(&mut self) -> usize {
        let from = self.place(0..64);
        let agent = self.game.agent(self.map, from, tile(from.x + 1, from.y));
        let is_answered = |_: &usize| {
            self.frame();
            !self.is_planning(agent)
        };
        (1..).find(is_answered).unwrap()
    }
}
