//! Choosing one mover's velocity among its neighbours.
//!
//! Movers that are still some distance away are avoided by optimal reciprocal collision avoidance (ORCA), after van den Berg,
//! Guy, Lin and Manocha (2011). ORCA alone freezes in a dense crowd, where every direction is blocked. So rank decides among
//! movers that touch. A mover gets out of the intended path of a higher-ranked mover, and inherits that mover's rank, so that
//! the movers behind it give way in turn.

use glam::Vec2;

use super::half_plane::{HalfPlane, nearest_within};
use super::mover::Mover;
use super::neighbours::{Neighbour, TOUCHING};
use super::orca::Orca;
use super::presence::{FORCED, Presence, THROWN};
use super::walls::REACH;

/// How far two discs may overlap, as a fraction of the smaller radius.
const SQUEEZE: f32 = 0.14;

/// In steps: the radius that a disc keeps clear of the walls even while it is wedged. It fits between any two tiles.
const CORE: f32 = 0.25;

/// In steps per second: how fast movers separate when they are deep inside each other or inside a wall.
pub(super) const ESCAPE_SPEED: f32 = 12.0;

/// In seconds before contact: when a mover starts to turn along a wall, and when it starts to give way to a higher-ranked
/// mover.
const WALL_HORIZON: f32 = 0.12;
const GIVE_WAY_HORIZON: f32 = 0.08;

/// A mover that gives way also steps aside by this share, so that it is not shoved along in front.
const SIDESTEP: f32 = 0.2;

/// How much worse a rank gets when it is passed to a pushed mover, and how much better when it is passed up a queue. With a
/// smaller loss, movers that are jammed in a door keep passing one rank around long after its owner has gone.
const RANK_PER_PUSH: f32 = 1.5;
const RANK_PER_PLACE: f32 = 1.5;

/// In steps per second: a velocity that the game has written changes by only this much in that frame. The tiny change lets the
/// plugin detect when the game writes the same velocity again.
const TRIFLE: f32 = 1e-3;

/// One mover queues behind another if their rims are within `QUEUE_GAP`, and it lies within this cosine of directly behind.
const QUEUE_GAP: f32 = 0.3;
const QUEUE_COSINE: f32 = 0.3;

/// A mover that has this share of the velocity that it wants is not held up.
const UNHINDERED: f32 = 0.8;

/// How far a mover may overlap a stander. It is less than the most, so that a mover can always slide along one.
#[inline]
pub(super) fn stander_squeeze(radius: f32, other: f32) -> f32 {
    0.7 * SQUEEZE * radius.min(other)
}

/// A mover as the others see it, and the discs near it, nearest first.
type Company<'a> = (&'a Presence, &'a [Neighbour<'a>]);

/// The memory in which velocities are chosen.
#[derive(Debug, Default)]
pub(super) struct Avoider {
    /// The limits that a move must obey (`hard`), and the limits that it should obey if possible (`soft`).
    hard: Vec<HalfPlane>,
    soft: Vec<HalfPlane>,
    orca: Orca,
}

impl Avoider {
    /// Sets a mover's velocity, intent and rank for a step. `speed` is the most that its ground allows.
    #[inline]
    pub fn steer(
        &mut self,
        mover: &mut Mover,
        company: Company,
        own_rank: f32,
        (speed, seconds): (f32, f32),
    ) {
        let wanted = mover.wanted_velocity(speed, seconds);
        if std::mem::take(&mut mover.impulse.is_escaping) && !mover.impulse.is_written {
            mover.velocity = mover.velocity.clamp_length_max(wanted.length());
        }
        mover.velocity = mover.velocity.clamp_length_max(REACH / seconds);
        self.list_walls(mover, seconds);
        if mover.impulse.blow == Vec2::ZERO {
            self.choose(mover, company, own_rank, wanted, (speed, seconds));
        } else {
            self.fly(mover, company, wanted, seconds);
        }
        mover.effort.is_held = mover.velocity.dot(wanted) < UNHINDERED * wanted.length_squared();
    }

    #[inline]
    fn choose(
        &mut self,
        mover: &mut Mover,
        company @ (own, neighbours): Company,
        own_rank: f32,
        wanted: Vec2,
        (speed, seconds): (f32, f32),
    ) {
        let wanted = self.slide(mover, company, wanted, seconds);
        let (old, most_change) = (mover.velocity, most_change(mover, seconds));
        let towards = |velocity: Vec2| old.move_towards(velocity, most_change);
        mover.queue_rank = queue_rank(mover, neighbours, own_rank, wanted);
        let mut intent = wanted;
        if !mover.is_steered() && wanted != Vec2::ZERO {
            if mover.lookout.is_due {
                intent = self.orca.avoid(mover, company, wanted, (speed, seconds));
                mover.lookout.swerve = intent - wanted;
            } else if mover.lookout.swerve != Vec2::ZERO {
                intent = (wanted + mover.lookout.swerve).clamp_length_max(speed);
            }
        }
        if neighbours.first().is_none_or(|it| it.gap >= REACH) && self.soft.is_empty() {
            mover.velocity = nearest_within(&self.hard, towards(intent));
            mover.intent = intent;
            mover.rank = own_rank;
            return;
        }
        let (wall_count, is_in_wall) = (self.hard.len(), !self.soft.is_empty());
        let mut velocity = towards(intent);
        self.list_contacts(company, seconds);
        let (rank, parting) = self.give_way(mover, company, seconds);
        if let Some(parting) = parting {
            intent = wanted + parting;
            velocity = intent;
        }
        mover.impulse.is_escaping =
            is_in_wall || parting.is_some() || (own.is_firm() && rank < FORCED);
        let top_speed = if mover.impulse.is_escaping || rank < FORCED {
            ESCAPE_SPEED.max(speed)
        } else {
            velocity.length().max(speed)
        };
        // Projecting onto each limit in turn approximates a velocity that satisfies all of them, if such a velocity exists.
        for _ in 0..if self.soft.is_empty() { 0 } else { 3 } {
            for plane in self.soft.iter().chain(&self.hard[..wall_count]) {
                intent = plane.clamp(intent);
                velocity = plane.clamp(velocity);
            }
        }
        velocity = velocity.clamp_length_max(top_speed.min(REACH / seconds));
        mover.velocity = nearest_within(&self.hard, velocity);
        mover.intent = intent.clamp_length_max(top_speed);
        mover.rank = if is_in_wall { THROWN } else { rank };
    }

    /// Moves a mover that has been thrown. Only walls and firm discs absorb its momentum. Other discs give way.
    #[cold]
    fn fly(
        &mut self,
        mover: &mut Mover,
        company @ (_, neighbours): Company,
        wanted: Vec2,
        seconds: f32,
    ) {
        // No step may be longer than `REACH`, so time is slowed for a very hard knock-back. The total distance stays the same.
        let pace = (REACH / (seconds * mover.impulse.blow.length())).min(1.0);
        let blow = (mover.impulse.blow).move_towards(wanted, most_change(mover, pace * seconds));
        let firm = neighbours.iter().filter(|it| it.presence.is_firm());
        self.hard.extend(firm.map(|it| HalfPlane {
            normal: it.normal,
            limit: it.gap.max(0.0) / seconds,
        }));
        mover.intent = nearest_within(&self.hard, blow * pace);
        self.list_contacts(company, seconds);
        mover.velocity = nearest_within(&self.hard, mover.intent);
        mover.rank = THROWN;
        let is_spent = mover.intent.length() <= mover.disc.speed * pace;
        mover.impulse.blow = if is_spent {
            Vec2::ZERO
        } else {
            mover.intent / pace
        };
    }

    /// Clears the lists of limits, and adds the limits that the walls set.
    #[inline]
    fn list_walls(&mut self, mover: &Mover, seconds: f32) {
        self.hard.clear();
        self.soft.clear();
        let radius = mover.disc.radius;
        for (normal, distance, is_solid) in mover.footing.walls.near(mover.point, radius + REACH) {
            let gap = distance - radius;
            self.hard.push(HalfPlane {
                normal,
                limit: gap.max(0.0) / seconds,
            });
            if is_solid && gap < -0.01 * radius {
                let limit = (gap / seconds).max(-ESCAPE_SPEED);
                self.soft.push(HalfPlane { normal, limit });
            }
        }
        let is_opposed = |a: &HalfPlane| self.soft.iter().any(|b| a.normal.dot(b.normal) < -0.4);
        if mover.is_led() && self.soft.iter().any(is_opposed) {
            // The walls cannot push out a disc that is in them on both sides, so its lead must take it out.
            self.soft.clear();
            let near = mover.footing.walls.near(mover.point, radius + REACH);
            for (plane, (_, distance, _)) in self.hard.iter_mut().zip(near) {
                plane.limit = (distance - radius.min(CORE)).max(0.0) / seconds;
            }
        }
    }

    /// Adds the standers to the walls, and turns a velocity to run along both.
    #[inline]
    fn slide(
        &mut self,
        mover: &Mover,
        (own, neighbours): Company,
        wanted: Vec2,
        seconds: f32,
    ) -> Vec2 {
        let near = neighbours.iter().take_while(|it| it.gap < REACH);
        self.hard
            .extend(near.filter(|it| it.presence.bars(own)).map(|it| HalfPlane {
                normal: it.normal,
                limit: (it.gap + stander_squeeze(own.radius, it.presence.radius)).max(0.0)
                    / seconds,
            }));
        if self.hard.is_empty() {
            return wanted;
        }
        // It begins to turn some time before it would touch, unless it is to stop by then.
        let is_passing = mover.is_steered() || mover.distance_left() > REACH;
        if is_passing {
            let steps = (WALL_HORIZON / seconds).max(1.0);
            let turned = nearest_within(&self.hard, wanted * steps) / steps;
            (3.0 * turned).clamp_length_max(wanted.length())
        } else {
            nearest_within(&self.hard, wanted)
        }
    }

    /// Lists the limits that keep a mover out of the others.
    #[inline]
    fn list_contacts(&mut self, (own, neighbours): Company, seconds: f32) {
        for it in neighbours.iter().take_while(|it| it.gap < REACH) {
            let squeeze = SQUEEZE * it.presence.radius.min(own.radius);
            if it.gap > -2.0 * squeeze {
                // Both movers move at once, so they share the gap. Each computes the same shares, and the mover that is closing
                // faster gets more.
                let half = (it.gap + squeeze).max(0.0) / (2.0 * seconds);
                let drift = (own.velocity + it.presence.velocity).dot(it.normal) / 2.0;
                self.hard.push(HalfPlane {
                    normal: it.normal,
                    limit: half + drift.max(-half).min(half),
                });
            }
        }
    }

    /// Lists the limits set by the discs that have the right of way. Returns the mover's resulting rank and, if the mover
    /// overlaps other discs deeply, the velocity that separates it from them.
    #[inline]
    fn give_way(
        &mut self,
        mover: &Mover,
        (own, neighbours): Company,
        seconds: f32,
    ) -> (f32, Option<Vec2>) {
        let (mut rank, mut parting) = (mover.queue_rank, None);
        // A target that its chasers pushed would drift away in front of them.
        let is_chaser = |other: &Presence| {
            other.site == mover.own_site && !mover.is_bound() && !other.is_thrown()
        };
        for it in neighbours.iter().take_while(|it| it.gap < REACH) {
            let (other, normal) = (it.presence, it.normal);
            if it.gap < -1.2 * SQUEEZE * other.radius.min(own.radius) {
                // A firm disc moves away only from another firm disc, since other discs can get out of it by themselves.
                if other.is_firm() || !own.is_firm() {
                    *parting.get_or_insert_default() += normal * it.gap / seconds;
                    rank = rank.min(FORCED);
                }
            } else if (it.gap < TOUCHING || other.is_thrown())
                && gives_way(own, other)
                && !is_chaser(other)
            {
                let coming = other.intent.dot(normal);
                let limit = coming + it.gap / GIVE_WAY_HORIZON.max(seconds);
                let is_pushed = limit < 0.0 && coming < 0.0;
                let aside = part_across(normal, other.intent).try_normalize();
                let aside = aside.unwrap_or(other.intent.perp().normalize_or_zero());
                let normal = if is_pushed {
                    (normal + aside * SIDESTEP).normalize()
                } else {
                    normal
                };
                self.soft.push(HalfPlane { normal, limit });
                // A contact that is only rounding error does not pass a rank on.
                if is_pushed && limit < -0.05 {
                    let pusher = if other.is_firm() && !other.is_thrown() {
                        FORCED
                    } else {
                        other.rank + RANK_PER_PUSH
                    };
                    rank = rank.min(pusher);
                }
            }
        }
        (rank, parting)
    }
}

/// By how much a mover's velocity may change in a step.
#[inline]
fn most_change(mover: &Mover, seconds: f32) -> f32 {
    // A physics engine writes on every frame too, and there the plugin has to do the braking.
    if mover.impulse.is_written && mover.disc.is_driven && !mover.is_bound() {
        TRIFLE
    } else {
        mover.disc.acceleration * seconds
    }
}

/// A mover outranks the movers that queue behind it, so that the head of a queue has the right of way. The queueing movers
/// count even while they are being pushed back. Otherwise the push would cancel its own cause.
#[inline]
fn queue_rank(mover: &Mover, neighbours: &[Neighbour], own_rank: f32, wanted: Vec2) -> f32 {
    if !mover.is_led() || neighbours.first().is_none_or(|it| it.gap >= QUEUE_GAP) {
        return own_rank;
    }
    let heading = wanted.normalize_or_zero();
    let near = neighbours.iter().take_while(|it| it.gap < QUEUE_GAP);
    let behind = near.filter(|it| {
        it.normal.dot(heading) < -QUEUE_COSINE
            && it.presence.heading.dot(heading) > 0.0
            && it.presence.radius <= mover.disc.radius
    });
    behind
        .map(|it| it.presence.queue_rank - RANK_PER_PLACE)
        .fold(own_rank, f32::min)
}

/// The part of a vector that lies across another. glam has this as `reject_from`, but its versions round
/// it differently, and agents must move alike on each version of Bevy.
#[inline]
fn part_across(vector: Vec2, other: Vec2) -> Vec2 {
    vector - other * vector.dot(other) * other.length_squared().recip()
}

/// Whether one disc gets out of another's way.
#[inline]
fn gives_way(own: &Presence, to: &Presence) -> bool {
    if own.is_firm() {
        // Nothing else would let a firm disc out of a wall.
        return to.is_firm() && to.is_thrown() && to.rank < own.rank;
    }
    if to.is_firm() {
        return to.velocity != Vec2::ZERO;
    }
    to.rank < own.rank && (to.is_thrown() || !own.holds_against(to))
}
