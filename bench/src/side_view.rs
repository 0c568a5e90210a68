//! A world that is seen from the side: chasers and digging under the frame budget, and the time of an edit or a question.

use bevy::ecs::system::SystemState;
use bevy::prelude::*;
use bevy_ecs_tilemap::prelude::*;
use bevy_tilenav::prelude::*;
use rand::prelude::*;
use rand_pcg::Pcg64;

use crate::Outcome;
use crate::frames::headless;
use crate::measure::{heading, median, micros};
use crate::stage::Frame;

const ROCK: u32 = 0;
const LADDER: u32 = 1;
const PLANK: u32 = 2;
const AIR: u32 = 3;
const SPEED: f32 = 6.0;
/// In tiles: how far the galleries lie above each other.
const STOREY: u32 = 16;
const CHASERS: usize = 500;

/// Winding galleries with steps, pillars and platforms. Ladders and open shafts join each to the next.
fn mine(size: UVec2, rng: &mut Pcg64) -> NavTiles {
    let mut tiles =
        NavTiles::new(TilemapType::Square, size, Vec2::splat(16.0)).filled(|_| Some(ROCK));
    let mut below = Vec::new();
    for base in (0..size.y / STOREY).map(|it| it * STOREY) {
        let (mut floors, mut height) = (Vec::new(), 4_u32);
        for x in 0..size.x {
            if rng.random_bool(0.2) {
                height = height
                    .saturating_add_signed(rng.random_range(-2..=2))
                    .clamp(1, 7);
            }
            floors.push(base + height);
            (base + height..base + height + 8).for_each(|y| _ = tiles.set(TilePos::new(x, y), AIR));
        }
        for x in 8..size.x - 8 {
            let floor = floors[x as usize];
            let (columns, rows, index) = match (rng.random_range(0..200), below.get(x as usize)) {
                (0..6, _) => (x..x + 5, floor + 2..floor + 3, PLANK),
                (6..8, Some(&bottom)) => (x..x + 1, bottom..floor, LADDER),
                (8, Some(&bottom)) => (x..x + 2, bottom + 8..floor, AIR),
                _ => continue,
            };
            columns.for_each(|x| {
                rows.clone()
                    .for_each(|y| _ = tiles.set(TilePos::new(x, y), index))
            });
        }
        below = floors;
    }
    tiles
}

/// How the chasers are told to go after their players.
#[derive(Clone, Copy, PartialEq)]
pub enum Chase {
    Entity,
    Field,
}

pub struct Mine {
    app: App,
    map: Entity,
    size: UVec2,
    pathfinder: SystemState<Pathfinder<'static, 'static>>,
    rng: Pcg64,
    /// The time of the frame that read the map.
    reading: f64,
}

impl Mine {
    /// The map has been read, and has its indexes.
    pub fn new(size: UVec2) -> Self {
        let (mut app, mut rng) = (headless(), Pcg64::seed_from_u64(6));
        let body = SideView::new(0.8, 1.6)
            .speed(SPEED)
            .jump(3.2)
            .max_fall(24.0)
            .drop_through();
        let rules = NavMap::default()
            .block(ROCK)
            .ladder(LADDER)
            .platform(PLANK)
            .side_view(body);
        let map = app
            .insert_resource(NavBudget::default())
            .world_mut()
            .spawn((mine(size, &mut rng), rules))
            .id();
        let pathfinder = SystemState::new(app.world_mut());
        let mut mine = Self {
            app,
            map,
            size,
            pathfinder,
            rng,
            reading: 0.0,
        };
        mine.reading = mine.frame().micros;
        while mine.frame().work > 0.0 {}
        mine
    }

    fn frame(&mut self) -> Frame {
        Frame::of(&mut self.app)
    }

    /// A tile on which the body can stand, within `reach` of another along each axis.
    fn near(&mut self, from: UVec2, reach: UVec2) -> Outcome<TilePos> {
        let graph = self
            .app
            .world()
            .get::<NavGraph>(self.map)
            .ok_or("no graph")?;
        let (grid, low, high) = (
            graph.navigator()?.grid(),
            from.saturating_sub(reach),
            self.size.min(from + reach),
        );
        loop {
            let at = TilePos::new(
                self.rng.random_range(low.x..high.x),
                self.rng.random_range(low.y..high.y),
            );
            if grid.is_open(at.into()) {
                return Ok(at);
            }
        }
    }

    fn anywhere(&mut self) -> Outcome<TilePos> {
        self.near(UVec2::ZERO, self.size)
    }

    fn spawn(&mut self, at: TilePos, speed: f32) -> Outcome<Entity> {
        let position = self
            .pathfinder
            .get_mut(self.app.world_mut())?
            .position_of(self.map, at)
            .ok_or("off the map")?;
        let agent = (
            Transform::from_translation(position.extend(0.0)),
            NavAgent(self.map),
            FollowPath::tiles_per_second(speed),
        );
        Ok(self.app.world_mut().spawn(agent).id())
    }

    fn tile_of(&self, entity: Entity) -> UVec2 {
        self.app
            .world()
            .get::<Transform>(entity)
            .map_or(UVec2::ZERO, |it| {
                (it.translation.xy() / 16.0).round().as_uvec2()
            })
    }

    /// Digs away the floor of a tile.
    fn dig(&mut self, at: TilePos) {
        if let Some(mut tiles) = self
            .app
            .world_mut()
            .get_mut::<NavTiles>(self.map)
            .filter(|_| at.y > 1)
        {
            tiles.set(TilePos::new(at.x, at.y - 1), AIR);
        }
    }

    /// For a minute, 500 chasers go after players who run and jump about. Each starts within `reach` of its player, and is
    /// replaced when it gets there. Ten tiles are dug a second, each of them the floor near a chaser.
    pub fn chase(
        mut self,
        players: usize,
        reach: UVec2,
        how: Chase,
    ) -> Outcome<(Vec<Frame>, String)> {
        let (mut quarries, mut chasers) = (Vec::new(), Vec::<(Entity, usize)>::new());
        for _ in 0..players {
            let at = self.near(self.size / 2, self.size / 3)?;
            let player = self.spawn(at, SPEED)?;
            let order = match how {
                Chase::Entity => Destination::entity(player),
                Chase::Field => Destination::field(
                    self.app
                        .world_mut()
                        .spawn(NavField::new(self.map, Destination::entity(player)))
                        .id(),
                ),
            };
            quarries.push((player, order));
        }
        let (mut frames, mut counts, mut caught) = (Vec::new(), [0; 3], 0);
        for frame in 0..3600 {
            for (player, _) in &quarries {
                if !matches!(
                    self.app.world().get(*player),
                    Some(NavStatus::Moving | NavStatus::Planning)
                ) {
                    let to = self.near(self.tile_of(*player), uvec2(60, 8))?;
                    self.app
                        .world_mut()
                        .entity_mut(*player)
                        .insert((Destination::from(to), NavPriority));
                }
            }
            while chasers.len() < CHASERS {
                let nth = self.rng.random_range(0..players);
                let at = self.near(self.tile_of(quarries[nth].0), reach)?;
                let chaser = self.spawn(at, SPEED)?;
                chasers.push((
                    self.app
                        .world_mut()
                        .entity_mut(chaser)
                        .insert(quarries[nth].1.clone())
                        .id(),
                    nth,
                ));
            }
            if frame % 6 == 0 {
                let at = self.near(
                    self.tile_of(chasers[frame / 6 % CHASERS].0),
                    UVec2::splat(12),
                )?;
                self.dig(at);
            }
            frames.push(self.frame());
            let world = self.app.world_mut();
            chasers.retain(|&(chaser, _)| {
                let (status, is_still) = (
                    world.get(chaser).copied(),
                    world
                        .get::<NavMotion>(chaser)
                        .is_some_and(|it| it.velocity == Vec2::ZERO),
                );
                match status {
                    Some(NavStatus::Arrived) => caught += usize::from(world.despawn(chaser)),
                    Some(NavStatus::Failed(_)) => counts[2] += 1,
                    // A chaser on a field is `Moving` while it waits for that.
                    _ => counts[usize::from(is_still)] += 1,
                }
                status != Some(NavStatus::Arrived)
            });
        }
        let [_, waiting, failed] =
            counts.map(|it| 100.0 * f64::from(it) / f64::from(counts.iter().sum::<i32>()));
        Ok((
            frames,
            format!(
                "Stand still {waiting:.2}%, setting out included; no way {failed:.2}%; {caught} catches"
            ),
        ))
    }

    /// The median time of `Sync` for a floor that is dug away.
    fn time_edit(&mut self) -> Outcome<f64> {
        self.app.insert_resource(NavBudget {
            work: 1,
            ..NavBudget::default()
        });
        let (mut idle, mut edited) = (Vec::new(), Vec::new());
        for _ in 0..501 {
            idle.push(self.frame().micros);
            let at = self.anywhere()?;
            self.dig(at);
            edited.push(self.frame().micros);
        }
        Ok(median(edited) - median(idle))
    }

    /// The mean time of a path to a tile within `reach`, and its mean cost.
    fn time_paths(&mut self, reach: UVec2) -> Outcome<(f64, f32)> {
        const QUERIES: usize = 300;
        let mut pairs = Vec::new();
        for _ in 0..QUERIES {
            let from = self.anywhere()?;
            pairs.push((from, self.near(from.into(), reach)?));
        }
        let mut pathfinder = self.pathfinder.get_mut(self.app.world_mut())?;
        let (time, costs) =
            micros(|| {
                Vec::from_iter(pairs.iter().filter_map(|&(from, to)| {
                    Some(pathfinder.path(self.map, from, to).ok()?.cost())
                }))
            });
        Ok((
            time / QUERIES as f64,
            costs.iter().sum::<f32>() / costs.len() as f32,
        ))
    }
}

pub fn run() -> Outcome {
    heading(&[
        "Side view",
        "Places to stand",
        "Jumps and falls",
        "Reading it",
        "A path within 40 tiles",
        "A path to anywhere",
        "Its cost",
        "Digging a tile",
    ]);
    for size in [uvec2(128, 64), uvec2(512, 128), uvec2(2048, 512)] {
        let mut mine = Mine::new(size);
        let grid = mine
            .app
            .world()
            .get::<NavGraph>(mine.map)
            .ok_or("no graph")?
            .navigator()?
            .grid();
        let (places, leaps) = (
            grid.positions().filter(|&it| grid.is_open(it)).count(),
            grid.links().count(),
        );
        let ((near, _), (far, cost)) = (mine.time_paths(uvec2(40, 4))?, mine.time_paths(size)?);
        let (reading, edit) = (mine.reading / 1000.0, mine.time_edit()?);
        println!(
            "| {}x{} | {places} | {leaps} | {reading:.0} ms | {near:.0} µs | {far:.0} µs | {cost:.0} | {edit:.0} µs |",
            size.x, size.y
        );
    }
    Ok(())
}
