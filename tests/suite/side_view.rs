//! Maps that are seen from the side.

mod features;
mod model;
mod motion;
mod moves;

use bevy::prelude::*;
use bevy_ecs_tilemap::prelude::*;
use bevy_tilenav::prelude::*;
use rand::prelude::*;

use crate::support::game::{Game, tile};

pub const ROCK: u32 = 0;
pub const LADDER: u32 = 1;
pub const PLANK: u32 = 2;
pub const AIR: u32 = 3;
pub const SPIKES: u32 = 4;
/// In pixels.
pub const TILE: f32 = 16.0;
pub const SPEED: f32 = 6.0;

pub fn rules(body: SideView) -> NavMap {
    NavMap::default()
        .block(ROCK)
        .ladder(LADDER)
        .platform(PLANK)
        .penalty(SPIKES, 20.0)
        .side_view(body)
}

/// It is 0.8 by 0.9 tiles, and jumps onto ledges that are two tiles high.
pub fn imp() -> SideView {
    SideView::new(0.8, 0.9).jump(2.4)
}

/// The tiles of a level, as the test knows them.
#[derive(Clone, Debug)]
pub struct Level {
    pub size: IVec2,
    pub tiles: Vec<u32>,
}

impl Level {
    /// The first row is the highest. `#` is rock, `H` a ladder, `-` a platform and `^` spikes.
    pub fn new(rows: &[&str]) -> Self {
        let index = |it| match it {
            '#' => ROCK,
            'H' => LADDER,
            '-' => PLANK,
            '^' => SPIKES,
            _ => AIR,
        };
        Self {
            size: ivec2(rows[0].len() as i32, rows.len() as i32),
            tiles: rows
                .iter()
                .rev()
                .flat_map(|it| it.chars().map(index))
                .collect(),
        }
    }

    /// Ledges, platforms, pillars and ladders over a floor with holes.
    pub fn random(size: IVec2, rng: &mut impl Rng) -> Self {
        let mut level = Self {
            size,
            tiles: vec![AIR; size.element_product() as usize],
        };
        (0..size.x)
            .filter(|_| rng.random_bool(0.93))
            .for_each(|x| level.set(ivec2(x, 0), ROCK));
        for _ in 0..size.element_product() / 22 {
            let start = ivec2(rng.random_range(0..size.x), rng.random_range(1..size.y));
            let (index, along, most) = *[
                (ROCK, IVec2::X, 7),
                (ROCK, IVec2::X, 3),
                (ROCK, IVec2::Y, 3),
                (PLANK, IVec2::X, 5),
                (LADDER, IVec2::Y, 7),
            ]
            .choose(rng)
            .unwrap();
            (0..rng.random_range(1..=most)).for_each(|nth| level.set(start + along * nth, index));
        }
        level
    }

    pub fn get(&self, at: IVec2) -> Option<u32> {
        (at.cmpge(IVec2::ZERO).all() && at.cmplt(self.size).all())
            .then(|| self.tiles[(at.y * self.size.x + at.x) as usize])
    }

    pub fn set(&mut self, at: IVec2, index: u32) {
        if self.get(at).is_some() {
            self.tiles[(at.y * self.size.x + at.x) as usize] = index;
        }
    }

    pub fn places(&self) -> impl Iterator<Item = IVec2> + use<> {
        let size = self.size;
        (0..size.y).flat_map(move |y| (0..size.x).map(move |x| ivec2(x, y)))
    }

    /// Air is left without a tile.
    pub fn part(&self, corner: IVec2, size: UVec2) -> NavTiles {
        let tiles = NavTiles::new(TilemapType::Square, size, Vec2::splat(TILE));
        tiles.filled(|at| self.get(corner + place(at)).filter(|&it| it != AIR))
    }

    /// The rock that a box overlaps. Its middle is in pixels, and its size in tiles.
    pub fn rock_in(&self, middle: Vec2, size: Vec2) -> impl Iterator<Item = IVec2> {
        let (near, middle) = ((middle / TILE).round().as_ivec2(), middle / TILE);
        let around = (-3..=3).flat_map(move |y| (-3..=3).map(move |x| near + ivec2(x, y)));
        around.filter(move |&it| {
            self.get(it) == Some(ROCK)
                && (it.as_vec2() - middle)
                    .abs()
                    .cmplt((size + 1.0) / 2.0 - 0.003)
                    .all()
        })
    }
}

pub fn place(at: TilePos) -> IVec2 {
    uvec2(at.x, at.y).as_ivec2()
}

pub fn tile_at(at: IVec2) -> TilePos {
    tile(at.x as u32, at.y as u32)
}

impl Game {
    pub fn level(&mut self, level: &Level, rules: NavMap) -> Entity {
        let map = self.spawn((level.part(IVec2::ZERO, level.size.as_uvec2()), rules));
        self.update();
        map
    }

    /// An agent with no order that stands on a tile, and runs at its profile's speed.
    pub fn jumper(&mut self, map: Entity, at: TilePos) -> Entity {
        let transform = Transform::from_translation(self.centre(map, at).extend(1.0));
        self.spawn((
            transform,
            NavAgent(map),
            FollowPath::tiles_per_second(SPEED),
        ))
    }

    pub fn set_solid(&mut self, agent: Entity, is_solid: bool) {
        if is_solid {
            self.edit(agent).insert(NavBody::Yielding);
        }
    }

    pub fn kind_of(&self, agent: Entity) -> MoveKind {
        self.get::<NavMotion>(agent).kind
    }

    #[track_caller]
    pub fn until_kind(&mut self, agent: Entity, kind: MoveKind) {
        let is_there = (0..1000).any(|_| {
            self.update();
            self.kind_of(agent) == kind
        });
        assert!(
            is_there,
            "no {kind:?}, and the agent is {:?}",
            self.status(agent)
        );
    }
}

/// A game at 60 frames a second, with a level that is ready.
pub fn game_with(rows: &[&str], body: SideView) -> (Game, Entity) {
    let mut game = Game::at_60();
    let map = game.level(&Level::new(rows), rules(body));
    (game, map)
}
