//! Twenty stacked floors of weighted terrain, against one map with the same tiles and against bevy_northstar.

use bevy::ecs::schedule::SingleThreadedExecutor;
use bevy::ecs::system::SystemState;
use bevy::prelude::*;
use bevy_ecs_tilemap::prelude::*;
use bevy_tilenav::grid::{Dirs, Grid, Layout, Pos};
use bevy_tilenav::prelude::*;
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64;

use crate::engines::northstar::Stacked;
use crate::frames::headless;
use crate::measure::{heading, median, micros};
use crate::stage::Frame;
use crate::{Outcome, cases};

/// The floors are cut from one map, in so many columns and rows.
const PIECES: UVec2 = uvec2(5, 4);
const STAIRS: usize = 100;
const QUERIES: usize = 500;
const FIELDS: usize = 101;
/// The texture of stairs. Any other is the tile's cost, or 0 for a wall.
const STAIR: u32 = 10;

/// A tile, with its floor as z.
type Spot = UVec3;

pub struct Tower {
    app: App,
    grids: Vec<Grid>,
    maps: Vec<Entity>,
    /// The lower end of each flight.
    stairs: Vec<Spot>,
    /// A tile of the largest region.
    home: Spot,
    pathfinder: SystemState<Pathfinder<'static, 'static>>,
    rng: Pcg64,
}

impl Tower {
    /// Floors of this side, or with `is_flat` the map that they are cut from. It has its indexes.
    pub fn new(side: u32, is_flat: bool) -> Outcome<Self> {
        let land = cases::hills(Layout::SQUARE8, side * PIECES.max_element(), false)?;
        let (size, count) = if is_flat {
            (side * PIECES, 1)
        } else {
            (UVec2::splat(side), PIECES.element_product())
        };
        let cut = |nth: u32| {
            let corner = uvec2(nth % PIECES.x, nth / PIECES.x) * side;
            Grid::from_fn(Layout::SQUARE8, size.x, size.y, |at| {
                (
                    land.cost(Pos::new(corner.x + at.x, corner.y + at.y)),
                    Dirs::NONE,
                )
            })
        };
        let grids = (0..count).map(cut).collect::<Result<Vec<_>, _>>()?;
        let (mut rng, mut stairs) = (Pcg64::seed_from_u64(4), Vec::<Spot>::new());
        while !is_flat && stairs.len() < STAIRS {
            let (at, below) = (
                uvec2(rng.random_range(0..side), rng.random_range(0..side)),
                stairs.len() % (grids.len() - 1),
            );
            if grids[below..below + 2]
                .iter()
                .all(|it| it.is_open(Pos::new(at.x, at.y)))
                && stairs.iter().all(|it| it.xy() != at)
            {
                stairs.push(at.extend(below as u32));
            }
        }
        let mut app = headless();
        let rules = NavMap::default()
            .diagonals(Layout::SQUARE8.diagonals())
            .block(0)
            .stairs(STAIR);
        let rules = (2..10).fold(rules, |rules, cost| rules.cost(cost, cost as f32));
        let maps = Vec::from_iter((0..).zip(&grids).map(|(floor, grid)| {
            let cost = |at: TilePos| grid.cost(at.into()).get().map_or(0, |cost| cost as u32);
            let mut tiles = NavTiles::new(TilemapType::Square, size, Vec2::splat(16.0))
                .filled(|at| Some(cost(at)));
            for flight in stairs
                .iter()
                .filter(|it| it.z == floor || it.z + 1 == floor)
            {
                tiles.set(TilePos::from(flight.xy()), STAIR);
            }
            app.world_mut()
                .spawn((
                    tiles,
                    rules.clone(),
                    Transform::from_xyz(0.0, 0.0, 16.0 * floor as f32),
                ))
                .id()
        }));
        if !is_flat {
            app.world_mut().spawn(NavFloors::new(maps.clone()));
        }
        let pathfinder = SystemState::new(app.world_mut());
        let mut tower = Self {
            app,
            grids,
            maps,
            stairs,
            home: Spot::ZERO,
            pathfinder,
            rng,
        };
        tower.frame();
        while tower.frame().work > 0.0 {}
        // Most tiles are in the largest region.
        while (0..9).filter(|_| tower.leads_home().is_some()).count() < 5 {
            tower.home = tower.any_tile();
        }
        Ok(tower)
    }

    fn frame(&mut self) -> Frame {
        Frame::of(&mut self.app)
    }

    fn place(&self, spot: Spot) -> (Entity, TilePos) {
        (self.maps[spot.z as usize], spot.xy().into())
    }

    fn any_tile(&mut self) -> Spot {
        let size = uvec3(
            self.grids[0].width(),
            self.grids[0].height(),
            self.maps.len() as u32,
        );
        size.to_array()
            .map(|it| self.rng.random_range(0..it))
            .into()
    }

    /// A random tile, if it is in the largest region.
    fn leads_home(&mut self) -> Option<Spot> {
        let spot = self.any_tile();
        let ((map, from), to) = (self.place(self.home), self.place(spot));
        self.pathfinder
            .get_mut(self.app.world_mut())
            .ok()?
            .reaches_across(map, from, to)
            .then_some(spot)
    }

    fn anywhere(&mut self) -> Spot {
        loop {
            if let Some(spot) = self.leads_home() {
                return spot;
            }
        }
    }

    /// The mean time of a question about each of some pairs of tiles.
    fn time<T>(
        &mut self,
        pairs: &[[Spot; 2]],
        question: impl Fn(&mut Pathfinder, [(Entity, TilePos); 2]) -> T,
    ) -> Outcome<(f64, Vec<T>)> {
        let pairs = Vec::from_iter(pairs.iter().map(|pair| pair.map(|it| self.place(it))));
        let mut pathfinder = self.pathfinder.get_mut(self.app.world_mut())?;
        let (time, answers) =
            micros(|| Vec::from_iter(pairs.iter().map(|&it| question(&mut pathfinder, it))));
        Ok((time / pairs.len() as f64, answers))
    }

    /// Runs its frames on one thread, since waking others takes as long as a field does, and by an amount that varies.
    fn use_one_thread(&mut self) {
        for (_, schedule) in self.app.world_mut().resource_mut::<Schedules>().iter_mut() {
            schedule.set_executor(SingleThreadedExecutor::new());
        }
        // Questions have indexes built, in the frames after them.
        (0..100).for_each(|_| _ = self.frame());
    }

    /// The time of the frames that build a field, less that of as many idle frames.
    fn time_field(&mut self) -> f64 {
        let idle = median((0..5).map(|_| self.frame().micros).collect());
        let (spot, mut time) = (self.anywhere(), 0.0);
        let (map, goal) = self.place(spot);
        let field = self.app.world_mut().spawn(NavField::new(map, goal)).id();
        while let frame @ Frame { work: 1.0.., .. } = self.frame() {
            time += frame.micros - idle;
        }
        self.app.world_mut().despawn(field);
        time
    }

    fn scatter(&mut self, bundle: impl Bundle) -> (Entity, Entity) {
        let spot = self.anywhere();
        let (map, tile) = self.place(spot);
        let pathfinder = self.pathfinder.get_mut(self.app.world_mut());
        let at = pathfinder
            .ok()
            .and_then(|it| it.position_of_3d(map, tile))
            .unwrap_or(Vec3::NAN);
        (
            self.app
                .world_mut()
                .spawn((Transform::from_translation(at), bundle))
                .id(),
            map,
        )
    }

    fn add_item(&mut self) {
        let (item, map) = self.scatter(NavTag::new("item"));
        self.app.world_mut().entity_mut(item).insert(OnFloor(map));
    }

    /// 1,000 haulers fetch the nearest of 5,000 items for a minute, and carry each to a store on the top floor. Each item that
    /// is picked up reappears elsewhere. Returns the frames, and what else it has found.
    pub fn haul(mut self) -> Outcome<(Vec<Frame>, String)> {
        self.app.insert_resource(NavBudget::default());
        (0..5000).for_each(|_| self.add_item());
        let haulers = Vec::from_iter((0..1000).map(|_| {
            let (hauler, map) = self.scatter(FollowPath::tiles_per_second(8.0));
            self.app
                .world_mut()
                .entity_mut(hauler)
                .insert(NavAgent(map))
                .id()
        }));
        let top = self.maps.len() as u32 - 1;
        let stores = Vec::from_iter(
            std::iter::repeat_with(|| self.anywhere())
                .filter(|it| it.z == top)
                .take(8),
        );
        let (mut frames, mut waits, mut fetched) = (Vec::new(), Vec::new(), 0);
        for _ in 0..3600 {
            let mut waiting = 0;
            for &hauler in &haulers {
                let (map, store) = self.place(stores[fetched % stores.len()]);
                let mut hauler = self.app.world_mut().entity_mut(hauler);
                let chosen = hauler.get::<Destination>().and_then(Destination::chosen);
                match (hauler.get::<NavStatus>().copied(), chosen) {
                    (Some(NavStatus::Arrived), Some(item)) => {
                        hauler.insert(Destination::from(store).on(map));
                        self.app.world_mut().despawn(item);
                        self.add_item();
                        fetched += 1;
                    }
                    (Some(NavStatus::Idle | NavStatus::Arrived), _) => {
                        _ = hauler.insert(Destination::nearest_tagged("item").beside().claim())
                    }
                    (Some(NavStatus::Planning), _) => waiting += 1,
                    _ => {}
                }
            }
            frames.push(self.frame());
            waits.push(waiting);
        }
        let share =
            100.0 * f64::from(waits.iter().sum::<u32>()) / (waits.len() * haulers.len()) as f64;
        Ok((
            frames,
            format!("Wait {share:.2}%, setting out included; {fetched} items"),
        ))
    }
}

/// The times of one kind of world.
struct Figures {
    pairs: Vec<[Spot; 2]>,
    routes: Vec<NavRoute>,
    query: f64,
    reaches: f64,
}

impl Figures {
    fn of(tower: &mut Tower) -> Outcome<Self> {
        let pairs = Vec::from_iter((0..QUERIES).map(|_| [tower.anywhere(), tower.anywhere()]));
        let (query, routes) = tower.time(&pairs, |ask, [(map, from), (far, to)]| {
            ask.route(map, from, Destination::from(to).on(far))
        })?;
        let (reaches, _) = tower.time(&pairs, |ask, [(map, from), to]| {
            ask.reaches_across(map, from, to)
        })?;
        let routes = routes.into_iter().collect::<Result<_, _>>()?;
        Ok(Self {
            pairs,
            routes,
            query,
            reaches,
        })
    }

    fn steps(&self) -> usize {
        self.routes
            .iter()
            .map(|it| it.places().count() - 1)
            .sum::<usize>()
            / self.routes.len()
    }
}

pub fn run() -> Outcome {
    heading(&["20 floors", "Question", "Floors", "One map", "Ratio"]);
    let mut peers = Vec::new();
    for side in [48, 128, 256] {
        let (mut tower, mut plain) = (Tower::new(side, false)?, Tower::new(side, true)?);
        let (floors, flat) = (Figures::of(&mut tower)?, Figures::of(&mut plain)?);
        tower.use_one_thread();
        plain.use_one_thread();
        let fields: (Vec<_>, Vec<_>) = (0..FIELDS)
            .map(|_| (tower.time_field(), plain.time_field()))
            .unzip();
        let route = format!("`route`, of {} and {} steps", floors.steps(), flat.steps());
        for (name, ours, one) in [
            (&*route, floors.query, flat.query),
            ("A field", median(fields.0), median(fields.1)),
            ("`reaches`", floors.reaches, flat.reaches),
        ] {
            println!(
                "| {side}x{side} | {name} | {ours:.2} µs | {one:.2} µs | {:.2} |",
                ours / one
            );
        }
        if side <= 128 {
            let peer = Stacked::new(&tower.grids, &tower.stairs);
            let (time, found) = micros(|| {
                floors
                    .pairs
                    .iter()
                    .filter(|&&[from, to]| peer.finds(from, to))
                    .count()
            });
            peers.push((side, time / QUERIES as f64, found, floors.query));
        }
    }
    heading(&[
        "20 floors",
        "bevy_northstar",
        "It finds",
        "Ours is faster by",
    ]);
    for (side, time, found, ours) in peers {
        println!(
            "| {side}x{side} | {time:.0} µs | {found} of {QUERIES} | {:.1} |",
            time / ours
        );
    }
    Ok(())
}
