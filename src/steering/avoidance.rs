//! Choosing one mover's velocity among its neighbours.
//!
//! Movers that are still some way off are avoided by optimal reciprocal collision avoidance (ORCA), after van
//! den Berg, Guy, Lin and Manocha (2011). That alone freezes in a throng, where every way is barred. So
//! among the movers that touch, rank decides: a mover gets out of the way that a higher one intends to go,
//! and takes on its rank, so that those behind give way in turn.

use glam::Vec2;

use super::half_plane::{HalfPlane, nearest_within};
use super::mover::{IDLE, Mover};
use super::neighbours::{Neighbour, Presence, TOUCHING};
use super::orca::Orca;
use super::walls::REACH;

/// How far two may overlap, as a share of the smaller's radius.
const SQUEEZE: f32 = 0.14;

/// In steps a second: how fast movers part who are deep in each other or in a wall.
pub(super) const ESCAPE_SPEED: f32 = 12.0;

/// In seconds: how long before it would touch a mover turns along a wall, and gives way to a higher one.
const WALL_HORIZON: f32 = 0.12;
const GIVE_WAY_HORIZON: f32 = 0.08;

/// A mover that gives way also steps aside by this share, so that it is not shoved along in front.
const SIDESTEP: f32 = 0.2;

/// What a rank loses as it is passed on to a mover that is pushed, and gains as it is passed up a queue.
const RANK_PER_PUSH: f32 = 0.3;
const RANK_PER_PLACE: f32 = 0.7;

/// The rank of a mover that has to get out of something that will not give way. Only a wall gives a better.
const FORCED: f32 = -IDLE / 1e4;

/// Another queues behind a mover if their rims are this near, and it lies within this cosine of astern.
const QUEUE_GAP: f32 = 0.3;
const QUEUE_COSINE: f32 = 0.3;

/// A mover that has this share of the velocity that it wants is not held up.
const UNHINDERED: f32 = 0.8;

/// The memory in which velocities are chosen.
#[derive(Debug, Default)]
pub(super) struct Avoider {
    /// Nearest first.
    pub neighbours: Vec<Neighbour>,
    /// What a move must keep to, and what it should.
    hard: Vec<HalfPlane>,
    soft: Vec<HalfPlane>,
    orca: Orca,
}

impl Avoider {
    /// Sets a mover's velocity, intent and rank for a step. `speed` is the most that its ground allows.
    #[inline]
    pub fn steer(&mut self, mover: &mut Mover, own_rank: f32, speed: f32, seconds: f32) {
        let wanted = mover.wanted_velocity(speed, seconds);
        if std::mem::take(&mut mover.is_escaping) {
            mover.velocity = mover.velocity.clamp_length_max(wanted.length());
        }
        mover.velocity = mover.velocity.clamp_length_max(REACH / seconds);
        self.choose(mover, own_rank, wanted, (speed, seconds));
        mover.effort.is_held = mover.velocity.dot(wanted) < UNHINDERED * wanted.length_squared();
    }

    #[inline]
    fn choose(
        &mut self,
        mover: &mut Mover,
        own_rank: f32,
        wanted: Vec2,
        (speed, seconds): (f32, f32),
    ) {
        self.hard.clear();
        self.soft.clear();
        let wanted = self.along_walls(mover, wanted, seconds);
        let (old, most_change) = (mover.velocity, mover.disc.acceleration * seconds);
        let towards = |velocity: Vec2| old.move_towards(velocity, most_change);
        mover.queue_rank = self.queue_rank(mover, own_rank, wanted);
        if self.neighbours.is_empty() && self.soft.is_empty() {
            mover.velocity = nearest_within(&self.hard, towards(wanted));
            mover.intent = wanted;
            mover.rank = own_rank;
            return;
        }
        let (wall_count, is_in_wall) = (self.hard.len(), !self.soft.is_empty());
        let mut intent = self
            .orca
            .avoid(mover, &self.neighbours, wanted, (speed, seconds));
        let mut velocity = towards(intent);
        let (rank, parting) = self.touch(mover, seconds);
        if let Some(parting) = parting {
            intent = wanted + parting;
            velocity = intent;
        }
        mover.is_escaping = is_in_wall || parting.is_some();
        let top_speed = if mover.is_escaping {
            ESCAPE_SPEED.max(speed)
        } else {
            velocity.length().max(speed)
        };
        // Projecting onto each limit in turn comes near to one that suits all, if there is any.
        for _ in 0..if self.soft.is_empty() { 0 } else { 3 } {
            for plane in self.soft.iter().chain(&self.hard[..wall_count]) {
                intent = plane.clamp(intent);
                velocity = plane.clamp(velocity);
            }
        }
        velocity = velocity.clamp_length_max(top_speed.min(REACH / seconds));
        mover.velocity = nearest_within(&self.hard, velocity);
        mover.intent = intent.clamp_length_max(top_speed);
        mover.rank = if is_in_wall { -IDLE } else { rank };
    }

    /// A mover outranks the movers that queue behind it, so that the head of a queue has the right of way.
    #[inline]
    fn queue_rank(&self, mover: &Mover, own_rank: f32, wanted: Vec2) -> f32 {
        let heading = wanted.normalize_or_zero() * f32::from(mover.is_led());
        let near = self.neighbours.iter().take_while(|it| it.gap < QUEUE_GAP);
        let behind = near.filter(|it| {
            it.normal.dot(heading) < -QUEUE_COSINE
                && it.presence.intent.dot(heading) > 0.0
                && it.presence.radius <= mover.disc.radius
        });
        behind
            .map(|it| it.presence.queue_rank - RANK_PER_PLACE)
            .fold(own_rank, f32::min)
    }

    /// Lists the limits that walls set, and turns a velocity to run along them.
    #[inline]
    fn along_walls(&mut self, mover: &Mover, wanted: Vec2, seconds: f32) -> Vec2 {
        let radius = mover.disc.radius;
        for (normal, distance, is_solid) in mover.footing.walls.near(mover.point, radius + REACH) {
            let gap = distance - radius;
            self.hard.push(HalfPlane {
                normal,
                limit: gap.max(0.0),
            });
            if is_solid && gap < -0.01 * radius {
                let limit = (gap / seconds).max(-ESCAPE_SPEED);
                self.soft.push(HalfPlane { normal, limit });
            }
        }
        if self.hard.is_empty() {
            return wanted;
        }
        // It begins to turn some time before it would touch, unless it is to stop by then.
        let is_passing = mover.distance_left() > REACH;
        let horizon = if is_passing {
            WALL_HORIZON.max(seconds)
        } else {
            seconds
        };
        self.hard
            .iter_mut()
            .for_each(|plane| plane.limit /= horizon);
        let turned = nearest_within(&self.hard, wanted);
        (self.hard.iter_mut()).for_each(|plane| plane.limit *= horizon / seconds);
        if is_passing {
            (3.0 * turned).clamp_length_max(wanted.length())
        } else {
            turned
        }
    }

    /// Lists the limits that the movers that are touching set. Returns the rank that the mover then has and, if it
    /// is deep in some of them, the velocity that parts it from those.
    #[inline]
    fn touch(&mut self, mover: &Mover, seconds: f32) -> (f32, Option<Vec2>) {
        let (mut rank, mut parting) = (mover.queue_rank, None);
        for it in self.neighbours.iter().take_while(|it| it.gap < REACH) {
            let (normal, squeeze) = (
                it.normal,
                SQUEEZE * it.presence.radius.min(mover.disc.radius),
            );
            if it.gap > -2.0 * squeeze {
                // A mover that the swarm does not move has not moved yet, and may use half of the room too.
                let share = if mover.disc.is_driven { 1.0 } else { 0.5 };
                let limit = share * (it.gap + squeeze).max(0.0) / seconds;
                self.hard.push(HalfPlane { normal, limit });
            }
            if it.gap < -1.2 * squeeze {
                *parting.get_or_insert_default() += normal * it.gap / seconds;
                rank = rank.min(FORCED);
            } else if it.gap < TOUCHING && gives_way(mover, &it.presence) {
                let coming = it.presence.intent.dot(normal);
                let limit = coming + it.gap / GIVE_WAY_HORIZON.max(seconds);
                let is_pushed = limit < 0.0 && coming < 0.0;
                let aside = part_across(normal, it.presence.intent).try_normalize();
                let aside = aside.unwrap_or(it.presence.intent.perp().normalize_or_zero());
                let normal = if is_pushed {
                    (normal + aside * SIDESTEP).normalize()
                } else {
                    normal
                };
                self.soft.push(HalfPlane { normal, limit });
                // A touch that is only rounding passes no rank on.
                if is_pushed && limit < -0.05 {
                    rank = rank.min(if it.presence.is_fixed {
                        FORCED
                    } else {
                        it.presence.rank + RANK_PER_PUSH
                    });
                }
            }
        }
        (rank, parting)
    }
}

/// The part of a vector that lies across another. glam has this as `reject_from`, but its versions round
/// it differently, and agents must move alike on each version of Bevy.
#[inline]
fn part_across(vector: Vec2, other: Vec2) -> Vec2 {
    vector - other * vector.dot(other) * other.length_squared().recip()
}

/// A chaser that has stopped keeps its place against others of its size, or a horde would never rest.
#[inline]
fn gives_way(mover: &Mover, to: &Presence) -> bool {
    let is_rival = mover.keeps_vigil() && to.is_chasing && to.radius <= mover.disc.radius;
    to.is_fixed || (to.rank < mover.rank && !is_rival)
}
