//! What crowds are asked to do. Each scene panics if they fail, and returns how well they did.
//! The benchmark uses this file too.

use bevy_ecs_tilemap::prelude::TilePos;
use bevy_tilenav::grid::{Layout, Pos};
use bevy_tilenav::maze::MazePlan;
use bevy_tilenav::prelude::*;
use rand::RngExt;
use rand::seq::{IndexedRandom, SliceRandom};

use super::trial::{Pace, Setting, Tiles, Trial};

/// Where a group starts, and how it is told where to go.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Group {
    /// From all over the map, to its middle.
    Scattered,
    /// Shoulder to shoulder, to a tile that lies as far beyond them as they are broad.
    Block,
    /// As `Scattered`, on a field.
    OnField,
}

/// Open ground with a group on it, and the group's goal.
fn open_ground(setting: Setting, count: u32, group: Group) -> (Trial, TilePos) {
    let side = (count - 1).isqrt() + 1;
    let mut trial = Trial::new(setting, 3 * side, 3 * side, |_, _| true);
    let mut starts = trial.places(false);
    match group {
        Group::Block => starts.retain(|tile| tile.x < side && tile.y / side == 1),
        _ => starts.shuffle(&mut trial.rng),
    }
    for &start in &starts[..count as usize] {
        trial.add(start, false);
    }
    let x = if group == Group::Block {
        2 * side
    } else {
        3 * side / 2
    };
    (trial, TilePos::new(x, 3 * side / 2))
}

/// Sends a group to one tile. Returns the time until it rests, as a share of twice the time that the
/// farthest needs alone plus 15 s.
pub fn gather(setting: Setting, count: u32, group: Group) -> f64 {
    let (mut trial, goal) = open_ground(setting, count, group);
    let to = match group {
        Group::OnField => Destination::field(
            trial
                .app
                .world_mut()
                .spawn(NavField::new(trial.map, goal))
                .id(),
        ),
        _ => goal.into(),
    };
    let mut farthest = 0.0_f64;
    for nth in 0..count as usize {
        farthest = farthest.max(trial.time_alone(nth, goal));
        trial.send(nth, to.clone());
    }
    let limit = 2.0 * farthest + 15.0;
    let time = trial.until_at_rest(limit);
    for body in &trial.bodies {
        assert_eq!(
            (body.arrivals, body.steps_since_arrival),
            (1, 0),
            "{setting:?}"
        );
        assert_eq!(body.is_crowded_out, body.tile != goal, "{setting:?}");
        // A diamond of that many tiles reaches no further than the root of half their number.
        let away = body
            .tile
            .x
            .abs_diff(goal.x)
            .max(body.tile.y.abs_diff(goal.y));
        assert!(
            away <= (count / 2).isqrt() + 4,
            "{setting:?}: {away} tiles away"
        );
    }
    assert!(
        trial.bodies.iter().any(|body| body.tile == goal),
        "{setting:?}"
    );
    time / limit
}

/// Sends a hundred to the tiles that `spread` gives them. Returns how many tiles they all walk after
/// they have arrived.
pub fn spread(setting: Setting, group: Group) -> usize {
    let (mut trial, goal) = open_ground(setting, 100, group);
    let (map, starts) = (
        trial.map,
        Vec::from_iter(trial.bodies.iter().map(|it| it.tile)),
    );
    let goals = trial.ask(|ask| {
        ask.spread(
            map,
            starts,
            Destination::from(goal).within(if setting.tiles == Tiles::Square4 {
                7
            } else {
                6
            }),
        )
    });
    let goals = Vec::from_iter(goals.unwrap().into_iter().map(Option::unwrap));
    let mut farthest = 0.0_f64;
    for (nth, &goal) in goals.iter().enumerate() {
        farthest = farthest.max(trial.time_alone(nth, goal));
        trial.send(nth, goal);
    }
    trial.until_at_rest(2.0 * farthest + 15.0);
    for (body, goal) in trial.bodies.iter().zip(goals) {
        assert_eq!(
            (body.tile, body.arrivals, body.is_crowded_out),
            (goal, 1, false),
            "{setting:?}"
        );
    }
    trial.bodies.iter().map(|it| it.steps_since_arrival).sum()
}

/// Two halls swap their bodies by a corridor that is 20 long. Returns the seconds until all rest.
pub fn swap_halls(setting: Setting, width: u32, each_side: usize, limit: f64) -> f64 {
    let hall = 2 * each_side.isqrt() as u32 + 2;
    let (first, length) = (hall / 2 - width / 2, 2 * hall + 20);
    let is_open = |x, y| !(hall..hall + 20).contains(&x) || (first..first + width).contains(&y);
    let mut trial = Trial::new(setting, length, hall, is_open);
    let halls = [0..hall - 2, length - hall + 2..length].map(|columns| {
        Vec::from_iter(
            trial
                .places(false)
                .into_iter()
                .filter(|tile| columns.contains(&tile.x)),
        )
    });
    for (from, to) in [(0, 1), (1, 0)] {
        let [starts, goals] = [from, to]
            .map(|hall| Vec::from_iter(halls[hall].sample(&mut trial.rng, each_side).copied()));
        for (start, goal) in starts.into_iter().zip(goals) {
            let nth = trial.add(start, false);
            trial.send(nth, goal);
        }
    }
    let time = trial.until_at_rest(limit);
    assert!(
        trial.bodies.iter().all(|body| !body.is_crowded_out),
        "{setting:?}"
    );
    time
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Site {
    Open,
    /// Rooms of 9x9, with doors 2 wide.
    Rooms,
    /// Shelves, with aisles this wide.
    Warehouse(u32),
    /// A maze with loops, with corridors this wide.
    Maze(u32),
}

impl Site {
    pub fn build(self, setting: Setting, side: u32) -> Trial {
        match self {
            Self::Open => Trial::new(setting, side, side, |_, _| true),
            Self::Rooms => {
                let is_clear = |a: u32, b: u32| a % 10 != 9 || (4..6).contains(&(b % 10));
                Trial::new(setting, side, side, |x, y| is_clear(x, y) && is_clear(y, x))
            }
            Self::Warehouse(width) => Trial::new(setting, side, side, |x, y| {
                y % (width + 2) < width || x % (width + 8) < width || x + width >= side
            }),
            Self::Maze(width) => {
                let cells = (side + 1) / (width + 1);
                let plan = MazePlan::new(Layout::SQUARE4, cells, cells).wall_tiles();
                let maze = plan.seed(setting.seed).loops(0.25).generate().unwrap().grid;
                // The maze has a wall all round, and one between each two cells.
                let source =
                    |at: u32| 1 + 2 * (at / (width + 1)) + u32::from(at % (width + 1) == width);
                let side = cells * (width + 1) - 1;
                Trial::new(setting, side, side, |x, y| {
                    maze.is_open(Pos::new(source(x), source(y)))
                })
            }
        }
    }

    fn fits_wide(self) -> bool {
        !matches!(self, Self::Warehouse(1) | Self::Maze(1))
    }
}

/// How endless errands went.
#[derive(Clone, Copy, Debug)]
pub struct Errands {
    /// The arrivals in each quarter of the time.
    pub quarters: [usize; 4],
    /// In seconds.
    pub longest_blocked: f64,
    /// The greatest share of the bodies that was `Blocked` at one time.
    pub most_blocked: f64,
}

impl Errands {
    /// Gives each body a random goal, and another whenever it arrives.
    pub fn run(trial: &mut Trial, seconds: f64) -> Self {
        let (places, mut quarters) = ([false, true].map(|it| trial.places(it)), [0; 4]);
        let mut idle = Vec::from_iter(0..trial.bodies.len());
        while trial.time < seconds {
            for nth in idle {
                let places = &places[usize::from(trial.bodies[nth].is_wide)];
                let goal = *places.choose(&mut trial.rng).unwrap();
                trial.send(nth, goal);
            }
            idle = trial.frame();
            quarters[((4.0 * trial.time / seconds) as usize).min(3)] += idle.len();
            let has_failed = |&nth: &usize| matches!(trial.status(nth), NavStatus::Failed(_));
            idle.extend((0..trial.bodies.len()).filter(has_failed));
        }
        Self {
            quarters,
            longest_blocked: trial.longest_blocked,
            most_blocked: trial.most_blocked as f64 / trial.bodies.len() as f64,
        }
    }

    /// With a share of the open tiles taken, and a tenth of the bodies wide where they fit.
    pub fn at(site: Site, setting: Setting, side: u32, density: f64, seconds: f64) -> Self {
        let trial = site.build(setting, side);
        let count = (trial.places(false).len() as f64 * density) as usize;
        let wide = if site.fits_wide() { count / 10 } else { 0 };
        Self::of(trial, count, wide, seconds)
    }

    /// With so many bodies, of which so many are wide.
    pub fn of(mut trial: Trial, count: usize, wide: usize, seconds: f64) -> Self {
        let places = [false, true].map(|is_wide| trial.places(is_wide));
        for nth in 0..count {
            let is_wide = nth < wide;
            let start = *places[usize::from(is_wide)].choose(&mut trial.rng).unwrap();
            trial.add(start, is_wide);
        }
        Self::run(&mut trial, seconds)
    }

    /// The town of the `crowd` example: 2,000 bodies at 4 to 7 tiles a second, in 9 by 6 rooms with doors 4 wide.
    pub fn in_town(setting: Setting, seconds: f64) -> Self {
        let is_clear = |a: u32, b: u32, last: u32| {
            !a.is_multiple_of(16) || (!a.is_multiple_of(last) && (6..=9).contains(&(b % 16)))
        };
        let setting = Setting {
            tiles: Tiles::Square4,
            ..setting
        };
        let mut trial = Trial::new(setting, 145, 97, |x, y| {
            is_clear(x, y, 144) && is_clear(y, x, 96)
        });
        let places = trial.places(false);
        for _ in 0..2000 {
            let (start, speed) = (
                *places.choose(&mut trial.rng).unwrap(),
                trial.rng.random_range(4.0..7.0),
            );
            let nth = trial.add(start, false);
            trial.set_speed(nth, speed);
        }
        Self::run(&mut trial, seconds)
    }

    /// The arrivals of the worst later quarter, as a share of the first one's.
    pub fn worst_quarter(&self) -> f64 {
        *self.quarters[1..].iter().min().unwrap() as f64 / self.quarters[0] as f64
    }

    pub fn are_steady(&self) -> bool {
        self.worst_quarter() > 0.9 && self.longest_blocked < 60.0
    }
}

/// Two that mirror each other, and two whose ways lead over each other's goals.
pub const TRADE: [[[u32; 2]; 2]; 2] = [[[0, 3], [10, 3]], [[10, 3], [0, 3]]];
pub const CROSS: [[[u32; 2]; 2]; 2] = [[[5, 12], [8, 8]], [[11, 10], [5, 8]]];

/// Sends wide bodies over open ground, each from one tile to another. Returns the seconds that takes.
pub fn wide_trips(setting: Setting, size: [u32; 2], trips: &[[[u32; 2]; 2]]) -> f64 {
    let mut trial = Trial::new(setting, size[0], size[1], |_, _| true);
    for &[[x, y], [to_x, to_y]] in trips {
        let nth = trial.add(TilePos::new(x, y), true);
        trial.send(nth, TilePos::new(to_x, to_y));
    }
    let time = trial.until_at_rest(8.0);
    for (body, &[_, [x, y]]) in trial.bodies.iter().zip(trips) {
        assert_eq!(
            (body.tile, body.arrivals),
            (TilePos::new(x, y), 1),
            "{setting:?}"
        );
    }
    time
}

/// Three wide bodies come to a bridge that is 2 wide, with another 36 tiles away. Returns the most
/// tiles that one walks.
pub fn wide_bridge(setting: Setting) -> usize {
    let is_open = |x, y: u32| !(10..14).contains(&x) || (4..6).contains(&(y % 36));
    let mut trial = Trial::new(setting, 24, 44, is_open);
    for y in [1, 4, 7] {
        let nth = trial.add(TilePos::new(3, y), true);
        trial.send(nth, TilePos::new(20, y));
    }
    trial.until_at_rest(14.0);
    let most = trial.bodies.iter().map(|it| it.steps).max().unwrap();
    assert!(most < 36, "{setting:?}: {most} tiles");
    most
}

/// A body at speed 6 starts behind one at speed 1. Returns its time as a share of its time alone.
pub fn overtake(setting: Setting) -> f64 {
    let mut trial = Trial::new(setting, 24, 5, |_, _| true);
    for (x, speed) in [(0, 6.0), (2, 1.0)] {
        let nth = trial.add(TilePos::new(x, 2), false);
        trial.set_speed(nth, speed);
        trial.send(nth, TilePos::new(x + 21, 2));
    }
    let alone = trial.time_alone(0, TilePos::new(21, 2));
    while trial.bodies[0].arrivals == 0 {
        trial.frame();
        let slack = if setting.pace == Pace::Turns {
            1.1
        } else {
            1.25
        };
        assert!(trial.time < slack * alone, "{setting:?}");
    }
    trial.time / alone
}

/// 120 cross a wall by three doors, of which one lies on the shortest path of nearly all. Returns the
/// share of them that takes the least used door.
pub fn doors(setting: Setting) -> f64 {
    let mut trial = Trial::new(setting, 41, 30, |x, y| x != 20 || y % 10 == 5);
    for nth in 0..120 {
        let (column, row) = (nth as u32 % 12, nth as u32 / 12);
        trial.add(TilePos::new(column, 10 + row), false);
        trial.send(nth, TilePos::new(24 + column * 3 / 2, 5 + 2 * row));
    }
    let mut doors = [None; 120];
    while doors.contains(&None) {
        trial.frame();
        for (door, body) in doors
            .iter_mut()
            .zip(&trial.bodies)
            .filter(|it| it.1.tile.x == 20)
        {
            *door = Some(body.tile.y);
        }
        assert!(trial.time < 35.0, "{setting:?}");
    }
    let uses = [5, 15, 25].map(|y| doors.iter().filter(|&&door| door == Some(y)).count());
    assert!(uses.iter().all(|&uses| uses >= 12), "{setting:?}: {uses:?}");
    *uses.iter().min().unwrap() as f64 / 120.0
}

/// Thirty wide bodies run errands on open ground for a minute. Returns the fewest that one finishes.
pub fn wide_errands(setting: Setting) -> usize {
    let mut trial = Site::Open.build(setting, 32);
    for nth in 0..30 {
        trial.add(TilePos::new(1 + nth % 6 * 5, 1 + nth / 6 * 5), true);
    }
    Errands::run(&mut trial, 60.0);
    let fewest = trial.bodies.iter().map(|it| it.arrivals).min().unwrap();
    assert!(fewest >= 3, "{setting:?}: {fewest} errands");
    fewest
}
