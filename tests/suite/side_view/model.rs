//! The moves of a side view by brute force, as docs/side-view.md describes them. It tries every pair of tiles, and tests
//! each tile of the level against each flight.

use std::collections::BTreeMap;

use bevy::math::{DVec2, IVec2, ivec2};
use bevy_tilenav::prelude::*;
use rand::prelude::*;

use super::{LADDER, Level, PLANK, ROCK};

const TOUCH: f64 = 1e-4;

#[derive(Clone, Copy, Debug)]
pub struct Body {
    pub size: [f32; 2],
    pub speed: f32,
    gravity: f32,
    jump: f32,
    jump_penalty: f32,
    max_fall: i32,
    climb_speed: f32,
    drops_through: bool,
}

/// By the columns and rows of their ends.
pub type Moves = BTreeMap<[[i32; 2]; 2], (MoveKind, f64)>;

/// Times are in seconds.
struct Flight {
    kind: MoveKind,
    by: IVec2,
    apex: f64,
    leaves_floor: f64,
    run: f64,
    starts_running: f64,
    clearance: f64,
}

impl Body {
    pub fn random(rng: &mut impl Rng) -> Self {
        let speed = *[4.0, 6.0, 7.5].choose(rng).unwrap();
        Self {
            size: *[
                [0.8, 0.9],
                [1.0, 1.0],
                [0.7, 1.6],
                [1.25, 1.25],
                [2.0, 2.0],
                [0.5, 0.4],
                [1.3, 2.6],
                [2.4, 0.8],
            ]
            .choose(rng)
            .unwrap(),
            speed,
            gravity: rng.random_range(25.0..60.0),
            jump: *[0.0, 1.0, 1.6, 2.4, 3.0, 3.3, 4.5].choose(rng).unwrap(),
            max_fall: *[0, 3, 8, 8, 20].choose(rng).unwrap(),
            climb_speed: speed * *[0.0, 0.5, 1.0, 1.0].choose(rng).unwrap(),
            drops_through: rng.random_bool(0.5),
            jump_penalty: *[0.0, 0.0, 2.5].choose(rng).unwrap(),
        }
    }

    pub fn view(&self) -> SideView {
        let view = SideView::new(self.size[0], self.size[1])
            .speed(self.speed)
            .gravity(self.gravity)
            .jump(self.jump)
            .jump_penalty(self.jump_penalty);
        let view = view
            .max_fall(self.max_fall as f32)
            .climb_speed(self.climb_speed);
        if self.drops_through {
            view.drop_through()
        } else {
            view
        }
    }

    fn columns(&self, x: i32) -> std::ops::Range<i32> {
        let width = self.size[0].ceil() as i32;
        x - (width - 1) / 2..x - (width - 1) / 2 + width
    }

    fn is_floor(level: &Level, at: IVec2) -> bool {
        matches!(level.get(at), Some(ROCK | PLANK))
            || (level.get(at) == Some(LADDER) && level.get(at + IVec2::Y) != Some(LADDER))
    }

    fn has_ladder(&self, level: &Level, at: IVec2) -> bool {
        self.climb_speed > 0.0
            && self
                .columns(at.x)
                .any(|x| level.get(ivec2(x, at.y)) == Some(LADDER))
    }

    fn has_floor(&self, level: &Level, at: IVec2) -> bool {
        self.columns(at.x)
            .any(|x| Self::is_floor(level, ivec2(x, at.y - 1)))
    }

    pub fn stands(&self, level: &Level, at: IVec2) -> bool {
        let fits = |x| {
            (0..self.size[1].ceil() as i32)
                .all(|up| level.get(ivec2(x, at.y + up)).is_some_and(|it| it != ROCK))
        };
        self.columns(at.x).all(fits) && (self.has_floor(level, at) || self.has_ladder(level, at))
    }

    fn step(&self, level: &Level, from: IVec2, to: IVec2) -> Option<(MoveKind, f64)> {
        if !self.stands(level, from) || !self.stands(level, to) || from.manhattan_distance(to) != 1
        {
            return None;
        } else if from.y == to.y {
            return Some((MoveKind::Walk, 1.0));
        }
        let (lower, upper) = (from.min(to), from.max(to));
        (self.has_ladder(level, lower) || !self.has_floor(level, upper))
            .then(|| (MoveKind::Climb, (self.speed / self.climb_speed).into()))
    }

    fn fall_time(&self, depth: f64) -> f64 {
        (2.0 * depth / f64::from(self.gravity)).sqrt()
    }

    fn landing_time(&self, it: &Flight) -> f64 {
        it.leaves_floor + self.fall_time(it.apex) + self.fall_time(it.apex - f64::from(it.by.y))
    }

    fn duration(&self, it: &Flight) -> f64 {
        let running = if it.by.x == 0 {
            0.0
        } else {
            f64::from(it.by.x.abs()) / it.run
        };
        self.landing_time(it).max(it.starts_running + running)
    }

    fn position(&self, it: &Flight, time: f64) -> DVec2 {
        let since_apex = time.clamp(it.leaves_floor, self.landing_time(it))
            - it.leaves_floor
            - self.fall_time(it.apex);
        let along = (it.run * (time - it.starts_running)).clamp(0.0, it.by.x.abs().into());
        DVec2::new(
            along * f64::from(it.by.x.signum()),
            it.apex - f64::from(self.gravity) * since_apex * since_apex / 2.0,
        )
    }

    fn is_clear(&self, level: &Level, from: IVec2, flight: &Flight) -> bool {
        let ([width, height], columns) = (self.size.map(f64::from), self.columns(from.x));
        let (middle, end) = (
            f64::from(columns.start + columns.end) / 2.0,
            self.duration(flight),
        );
        let apex_time = flight.leaves_floor + self.fall_time(flight.apex);
        (columns.start + flight.by.x.min(0)..columns.end + flight.by.x.max(0)).all(|x| {
            // Bisection finds when the body comes over the column, and when it has left that.
            let towards = if flight.by.x < 0 { -1.0 } else { 1.0 };
            let past =
                |time| (middle + self.position(flight, time).x - f64::from(x) - 0.5) * towards;
            let first_time = |beyond: f64| {
                (0..48).fold([0.0, end], |[low, high], _| {
                    let half = (low + high) / 2.0;
                    if past(half) > beyond {
                        [low, half]
                    } else {
                        [half, high]
                    }
                })[1]
            };
            let reach = (width + 1.0) / 2.0 - TOUCH;
            let [first, last] = [-reach, reach].map(first_time);
            let feet = |time: f64| {
                let y = self.position(flight, time).y;
                let floor = if time < apex_time {
                    0.0
                } else {
                    flight.by.y.into()
                };
                if y <= floor {
                    y
                } else {
                    floor.max(y - flight.clearance)
                }
            };
            let highest = self.position(flight, apex_time.clamp(first, last)).y;
            (-30..30).all(|up| {
                let (at, row) = (ivec2(x, from.y + up), f64::from(up));
                let is_inside = feet(first).min(feet(last)) < row + 1.0 - TOUCH
                    && highest + height > row + TOUCH;
                let sinks_in = last > apex_time
                    && highest > row + 1.0 - TOUCH
                    && feet(last) < row + 1.0 - TOUCH;
                let is_own_platform = self.drops_through
                    && flight.kind == MoveKind::Fall
                    && flight.by.x == 0
                    && up == -1;
                let is_solid = level.get(at).is_none_or(|it| it == ROCK);
                !(is_inside && is_solid
                    || sinks_in && Self::is_floor(level, at) && !is_own_platform)
            })
        })
    }

    /// The flights from one standing tile to another, in the order in which they are preferred.
    fn jumps(&self, level: &Level, from: IVec2, by: IVec2) -> Vec<Flight> {
        let (top, highest, speed) = (
            f64::from(by.y.max(0)),
            f64::from(self.jump),
            f64::from(self.speed),
        );
        if self.jump == 0.0
            || top > highest
            || -by.y > self.max_fall.min(16)
            || (by.x == 0 && by.y <= 0)
        {
            return Vec::new();
        }
        let straight_up = |apex| Flight {
            kind: MoveKind::Jump,
            by,
            apex,
            leaves_floor: 0.0,
            run: 0.0,
            starts_running: 0.0,
            clearance: 0.15,
        };
        let mut apexes = Vec::from_iter(
            (0..40)
                .map(|it| top + 0.25 + 0.5 * f64::from(it))
                .filter(|&it| it < highest),
        );
        apexes.push(highest);
        let plain = apexes.into_iter().map(straight_up).map(|it| Flight {
            run: f64::from(by.x.abs()) / self.landing_time(&it),
            ..it
        });
        let mut flights = Vec::from_iter(plain.filter(|it| it.run <= speed));
        let (columns, rows) = (self.columns(from.x), self.size[1].ceil() as i32);
        let wall = if by.x > 0 {
            columns.end
        } else {
            columns.start - 1
        };
        if by.x.abs() == 1
            && by.y > 0
            && (rows.min(by.y) - 1..by.y)
                .all(|up| level.get(ivec2(wall, from.y + up)) == Some(ROCK))
        {
            let up_the_wall = |rise: f64| {
                let jump = straight_up(highest.min(top + rise));
                let time_above = 2.0 * self.fall_time(jump.apex - top);
                Flight {
                    run: speed.min(1.0 / time_above),
                    starts_running: self.landing_time(&jump) - time_above,
                    clearance: 0.0,
                    ..jump
                }
            };
            flights.insert(0, up_the_wall(0.25));
            flights.push(up_the_wall(f64::from(rows as f32 - self.size[1]).min(0.25)));
        }
        flights
    }

    fn fall(&self, level: &Level, from: IVec2, by: IVec2) -> Option<Flight> {
        let has_earlier_stop =
            (by.y + 1..i32::from(by.x != 0)).any(|up| self.stands(level, from + ivec2(by.x, up)));
        let overhang = f64::from(self.size[0].ceil()) - f64::from(self.size[0]);
        (by.x.abs() <= 1 && (1..=self.max_fall).contains(&-by.y) && !has_earlier_stop).then(|| {
            Flight {
                kind: MoveKind::Fall,
                by,
                apex: 0.0,
                leaves_floor: f64::from(by.x.abs()) * (1.0 - overhang / 2.0)
                    / f64::from(self.speed),
                run: self.speed.into(),
                starts_running: 0.0,
                clearance: 0.0,
            }
        })
    }

    fn leap(&self, level: &Level, from: IVec2, to: IVec2) -> Option<(MoveKind, f64)> {
        let (by, is_clear) = (to - from, |it: &Flight| self.is_clear(level, from, it));
        let flights = [
            self.fall(level, from, by).filter(is_clear),
            self.jumps(level, from, by).into_iter().find(is_clear),
        ];
        let priced = flights.into_iter().flatten().map(|it| {
            (
                it.kind,
                (self.duration(&it) * f64::from(self.speed) * 64.0 - 1e-6).ceil() / 64.0
                    + f64::from(self.jump_penalty) * f64::from(it.kind == MoveKind::Jump),
            )
        });
        // On level ground, no leap is quicker than a run.
        let is_walked = by.x * by.y == 0
            && (0..by.abs().max_element()).all(|nth| {
                self.step(
                    level,
                    from + by.signum() * nth,
                    from + by.signum() * (nth + 1),
                )
                .is_some()
            });
        priced
            .min_by(|a, b| a.1.total_cmp(&b.1))
            .filter(|_| !is_walked)
    }

    pub fn moves(&self, level: &Level) -> Moves {
        let cells = Vec::from_iter(level.places().filter(|&it| self.stands(level, it)));
        let pairs = cells
            .iter()
            .flat_map(|&from| cells.iter().map(move |&to| (from, to)))
            .filter(|it| it.0 != it.1);
        pairs
            .filter_map(|(from, to)| {
                Some((
                    [from.into(), to.into()],
                    self.step(level, from, to)
                        .or_else(|| self.leap(level, from, to))?,
                ))
            })
            .collect()
    }
}
