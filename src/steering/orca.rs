//! Steering clear of the movers that are still some way off, with `dodgy_2d`.

use std::borrow::Cow;

use glam::Vec2;

use super::mover::Mover;
use super::neighbours::{Neighbour, TOUCHING};
use super::presence::Presence;

/// In steps between their rims: how far off others are avoided.
pub(super) const RANGE: f32 = 1.3;

/// In seconds: how far ahead collisions are avoided.
const HORIZON: f32 = 0.5;

/// A mover avoids at most this many of its nearest neighbours.
const MAX_AVOIDED: usize = 6;

/// How much of the avoiding the higher-ranked of two movers does, relative to the lower-ranked mover.
const HIGHER_SHARE: f32 = 0.15;

/// Another mover is oncoming if it lies within this cosine of straight ahead, and is heading back just as directly.
const AHEAD: f32 = 0.6;

/// All movers lean to the right by this fraction of their speed. This breaks ties, and sorts opposing streams into lanes.
const LEAN: f32 = 0.02;
const LEAN_IF_OPPOSED: f32 = 0.6;

/// ORCA slows a stream that narrows. Movers in the stream multiply ORCA's speed by up to this factor, and close up instead.
const HASTE: f32 = 2.0;

#[derive(Debug, Default)]
pub(super) struct Orca {
    avoided: Vec<Cow<'static, dodgy_2d::Agent>>,
}

fn to_dodgy(Vec2 { x, y }: Vec2) -> dodgy_2d::Vec2 {
    dodgy_2d::Vec2::new(x, y)
}

impl Orca {
    /// A velocity near to `wanted` that avoids the neighbours who are not yet touching.
    #[inline]
    pub fn avoid(
        &mut self,
        mover: &Mover,
        (own, neighbours): (&Presence, &[Neighbour]),
        wanted: Vec2,
        (speed, seconds): (f32, f32),
    ) -> Vec2 {
        if neighbours.is_empty() {
            return wanted;
        }
        let Some(heading) = wanted.try_normalize() else {
            return wanted;
        };
        self.avoided.clear();
        let left = mover.distance_left();
        let is_in_the_way = |it: &&Neighbour| {
            let closing = (wanted - it.presence.velocity).dot(it.normal);
            // A mover of lower rank that is on its goal must make room.
            let is_on_goal =
                it.presence.rank > mover.rank && left < it.gap + 2.0 * it.presence.radius + 1.0;
            let is_quarry = mover
                .quarry()
                .is_some_and(|at| at.distance(it.presence.point) < it.presence.radius);
            it.gap > 0.0
                && !is_quarry
                && closing * HORIZON > it.gap
                && (it.presence.is_firm() || (it.gap >= TOUCHING && !is_on_goal))
                // The mover's agent leads it around standers, and the mover slides along any stander that it touches.
                && !it.presence.bars(own)
        };
        for it in neighbours.iter().filter(is_in_the_way).take(MAX_AVOIDED) {
            // Each mover's share of the avoiding is proportional to its responsibility. This mover's own is 1.
            let responsibility = match () {
                () if it.presence.heading == Vec2::ZERO => 0.0,
                () if it.presence.rank < mover.rank => HIGHER_SHARE,
                () => 1.0 / HIGHER_SHARE,
            };
            self.avoided.push(Cow::Owned(dodgy_2d::Agent {
                position: to_dodgy(it.presence.point - mover.point),
                velocity: to_dodgy(it.presence.velocity),
                radius: it.presence.radius,
                avoidance_responsibility: responsibility,
            }));
        }
        let is_opposed = neighbours
            .iter()
            .any(|it| it.normal.dot(heading) > AHEAD && it.presence.heading.dot(heading) < -AHEAD);
        if self.avoided.is_empty() && !is_opposed {
            return wanted;
        }
        let (lean, haste) = if is_opposed {
            (LEAN_IF_OPPOSED, 1.0)
        } else {
            (LEAN, HASTE)
        };
        let leaning = (wanted - wanted.perp() * lean).clamp_length_max(speed);
        let own = dodgy_2d::Agent {
            position: dodgy_2d::Vec2::ZERO,
            velocity: to_dodgy(mover.velocity),
            radius: mover.disc.radius,
            avoidance_responsibility: 1.0,
        };
        let options = dodgy_2d::AvoidanceOptions {
            obstacle_margin: 0.0,
            time_horizon: HORIZON,
            obstacle_time_horizon: HORIZON,
        };
        // `dodgy_2d` draws a random number only for two discs that overlap, and none of these discs overlap.
        let avoiding = own.compute_avoiding_velocity(
            &self.avoided,
            &[],
            to_dodgy(leaning),
            speed,
            seconds,
            &options,
        );
        let avoiding = Some(Vec2::new(avoiding.x, avoiding.y)).filter(|it| it.is_finite());
        avoiding.map_or(wanted, |it| {
            (haste * it).clamp_length_max(it.length().max(wanted.length()))
        })
    }
}
