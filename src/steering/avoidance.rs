//! Choosing one mover's velocity among its neighbours.
//!
//! Those who are still some way off are avoided by optimal reciprocal collision avoidance (ORCA), after van
//! den Berg, Guy, Lin and Manocha (2011). That alone freezes in a throng, where every way is barred. So
//! among those who touch, rank decides: a mover gets out of the way that a higher one intends to go,
//! and takes on its rank, so that those behind give way in turn.

use std::borrow::Cow;

use glam::Vec2;

use super::half_plane::{HalfPlane, nearest_within};
use super::mover::{IDLE, Mover};
use super::walls::REACH;

pub(super) fn knob(name: &str, default: f32) -> f32 { std::env::var(name).map_or(default, |it| it.parse().unwrap()) }
pub(super) static K: std::sync::LazyLock<[f32; 10]> = std::sync::LazyLock::new(|| [knob("HORIZON", 0.5), knob("TOUCH", 0.15), knob("GIVE", 0.08), knob("WALL", 0.12), knob("PASS", 0.3), knob("RIGHT", 0.3), knob("SHARE", 0.3), knob("SIDE", 0.5), knob("A", 0.0), knob("B", 0.0)]);

/// In steps between their rims: how far off others are avoided.
pub(super) const RANGE: f32 = 1.3;

/// ORCA looks at this many of the nearest.
const MAX_AVOIDED: usize = 6;

/// How far two may overlap, as a share of the smaller's radius.
const SQUEEZE: f32 = 0.14;

/// In steps a second: how fast movers part who are deep in each other or in a wall.
pub(super) const ESCAPE_SPEED: f32 = 12.0;

/// What one mover knows of another.
#[derive(Clone, Copy, Debug)]
pub(super) struct Disk {
    pub point: Vec2,
    pub velocity: Vec2,
    pub intent: Vec2,
    pub radius: f32,
    pub rank: f32,
    /// Whether it never gives way.
    pub is_fixed: bool,
}

/// Another disc, as seen from a mover.
#[derive(Clone, Copy, Debug)]
pub(super) struct Neighbour {
    pub index: u32,
    pub disk: Disk,
    /// A unit vector towards it, and the distance between their rims.
    pub normal: Vec2,
    pub gap: f32,
}

/// The memory in which velocities are chosen.
#[derive(Debug, Default)]
pub(super) struct Avoider {
    pub neighbours: Vec<Neighbour>,
    /// What a move must keep to, and what it should.
    hard: Vec<HalfPlane>,
    soft: Vec<HalfPlane>,
    avoided: Vec<Cow<'static, dodgy_2d::Agent>>,
}

fn to_dodgy(Vec2 { x, y }: Vec2) -> dodgy_2d::Vec2 {
    dodgy_2d::Vec2::new(x, y)
}

impl Avoider {
    /// Sets a mover's velocity, intent and rank for a step. `speed` is the most that its ground allows.
    #[inline]
    pub fn steer(&mut self, mover: &mut Mover, own_rank: f32, speed: f32, seconds: f32) {
        self.hard.clear();
        self.soft.clear();
        let wanted = self.along_walls(mover, mover.wanted_velocity(speed, seconds), seconds);
        let change = |to: Vec2| (to - mover.velocity).clamp_length_max(mover.disc.acceleration * seconds);
        if self.neighbours.is_empty() && self.soft.is_empty() {
            mover.velocity = nearest_within(&self.hard, mover.velocity + change(wanted));
            mover.intent = wanted;
            mover.rank = own_rank;
            return;
        }
        let avoiding = self.avoid(mover, wanted, speed, seconds);
        let mut velocity = mover.velocity + change(avoiding);
        let (rank, is_deep) = self.touch(mover, own_rank, seconds);
        let top_speed = match is_deep {
            true => ESCAPE_SPEED.max(speed),
            false => velocity.length().max(speed),
        };
        // Projecting onto each limit in turn comes near to one that suits all, if there is any.
        let mut intent = avoiding;
        let walls = &self.hard[..self.hard.len() - self.neighbours.iter().filter(|it| is_solid(mover, it, seconds)).count()];
        for _ in 0..3 * usize::from(!self.soft.is_empty()) {
            for plane in self.soft.iter().chain(walls) {
                intent = plane.clamp(intent);
                velocity = plane.clamp(velocity);
            }
        }
        mover.velocity = nearest_within(&self.hard, velocity.clamp_length_max(top_speed.min(REACH / seconds)));
        mover.intent = intent.clamp_length_max(top_speed);
        mover.rank = rank;
    }

    /// Lists the limits that walls set, and turns a velocity to run along them.
    #[inline]
    fn along_walls(&mut self, mover: &Mover, wanted: Vec2, seconds: f32) -> Vec2 {
        let radius = mover.disc.radius;
        for (normal, distance) in mover.walls.near(mover.point, radius + REACH) {
            let gap = distance - radius;
            self.hard.push(HalfPlane { normal, limit: gap.max(0.0) });
            if gap < -0.01 * radius {
                let limit = (gap / seconds).max(-ESCAPE_SPEED);
                self.soft.push(HalfPlane { normal, limit });
            }
        }
        if self.hard.is_empty() {
            return wanted;
        }
        // It begins to turn some time before it would touch, unless it is to stop by then.
        let is_passing = mover.distance_left() > REACH;
        let horizon = if is_passing { K[3].max(seconds) } else { seconds };
        self.hard.iter_mut().for_each(|plane| plane.limit /= horizon);
        let turned = nearest_within(&self.hard, wanted);
        (self.hard.iter_mut()).for_each(|plane| plane.limit *= horizon / seconds);
        match is_passing {
            true => (3.0 * turned).clamp_length_max(wanted.length()),
            false => turned,
        }
    }

    /// The velocity nearest to `wanted` that avoids those who are not yet touching.
    #[inline]
    fn avoid(&mut self, mover: &Mover, mut wanted: Vec2, speed: f32, seconds: f32) -> Vec2 {
        if wanted == Vec2::ZERO {
            return wanted;
        }
        self.avoided.clear();
        let (left, mut is_opposed) = (mover.distance_left(), false);
        let is_in_the_way = |it: &&Neighbour| {
            let closing = (wanted - it.disk.velocity).dot(it.normal);
            let is_pushed = !it.disk.is_fixed && it.disk.rank > mover.rank;
            // One that rests on its goal must make room.
            it.gap > 0.0 && closing * K[0] > it.gap && !(is_pushed && (it.gap < K[1] || left < it.gap + 2.0 * it.disk.radius + 1.0))
                && (it.disk.is_fixed || it.gap >= K[1])
        };
        for it in self.neighbours.iter().filter(is_in_the_way).take(MAX_AVOIDED) {
            is_opposed |= it.disk.intent.dot(wanted) < 0.0 && it.normal.dot(wanted) > 0.0;
            // The shares are in proportion to these, and the mover's own is 1.
            let responsibility = match () {
                () if it.disk.is_fixed || it.disk.rank >= IDLE => 0.0,
                () if it.disk.rank < mover.rank => K[6],
                () => 1.0 / K[6],
            };
            self.avoided.push(Cow::Owned(dodgy_2d::Agent {
                position: to_dodgy(it.disk.point - mover.point),
                velocity: to_dodgy(it.disk.velocity),
                radius: it.disk.radius,
                avoidance_responsibility: responsibility,
            }));
        }
        if self.avoided.is_empty() {
            return wanted;
        }
        // All keep to the same side, which breaks ties and sorts opposed streams into lanes.
        wanted = (wanted - wanted.perp() * if is_opposed { K[5] } else { 0.02 }).clamp_length_max(speed);
        let own = dodgy_2d::Agent {
            position: dodgy_2d::Vec2::ZERO,
            velocity: to_dodgy(mover.velocity),
            radius: mover.disc.radius,
            avoidance_responsibility: 1.0,
        };
        let options = dodgy_2d::AvoidanceOptions {
            obstacle_margin: 0.0,
            time_horizon: K[0],
            obstacle_time_horizon: K[0],
        };
        // It draws a random number only for two that overlap, and none of these does.
        let avoiding = own.compute_avoiding_velocity(&self.avoided, &[], to_dodgy(wanted), speed, seconds, &options);
        Some(Vec2::new(avoiding.x, avoiding.y)).filter(|it| it.is_finite()).unwrap_or(wanted)
    }

    /// Lists the limits that those who are touching set. Returns the rank that the mover then has, and
    /// whether it is deep in another or in a wall.
    #[inline]
    fn touch(&mut self, mover: &Mover, own_rank: f32, seconds: f32) -> (f32, bool) {
        let (mut rank, mut is_deep) = (own_rank, !self.soft.is_empty());
        if is_deep {
            rank = -IDLE;
        }
        for it in &self.neighbours {
            let (normal, squeeze) = (it.normal, SQUEEZE * it.disk.radius.min(mover.disc.radius));
            if is_solid(mover, it, seconds) {
                // One that the swarm does not move has not moved yet, and may use half of the room too.
                let share = if mover.disc.is_driven { 1.0 } else { 0.5 };
                let limit = share * (it.gap + squeeze).max(0.0) / seconds;
                self.hard.push(HalfPlane { normal, limit });
            }
            if it.gap < -1.2 * squeeze {
                is_deep = true;
                let limit = (it.gap / seconds / 2.0).max(-ESCAPE_SPEED);
                self.soft.push(HalfPlane { normal, limit });
            } else if it.gap < K[1] && (it.disk.is_fixed || it.disk.rank < mover.rank) {
                let coming = it.disk.intent.dot(normal);
                let limit = coming + it.gap / K[2].max(seconds);
                // One that is run into also steps aside, so that it is not shoved along in front.
                let aside = normal.reject_from(it.disk.intent).try_normalize();
                let aside = aside.unwrap_or(it.disk.intent.perp().normalize_or_zero());
                let turned = if limit < 0.0 && coming < 0.0 { (normal + aside * K[7]).normalize() } else { normal };
                self.soft.push(HalfPlane { normal: turned, limit });
                if limit < -0.05 && coming < 0.0 {
                    rank = rank.min(if it.disk.is_fixed { -IDLE / 1e4 } else { it.disk.rank + K[4] });
                }
            }
        }
        (rank, is_deep)
    }
}

/// Whether a neighbour could be run into in this step, and is not already deep in the mover.
#[inline]
fn is_solid(mover: &Mover, it: &Neighbour, _seconds: f32) -> bool {
    it.gap < REACH && it.gap > -2.0 * SQUEEZE * it.disk.radius.min(mover.disc.radius)
}
