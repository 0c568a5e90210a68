//! Deciding when a mover has come as near to its goal as it will.

use glam::Vec2;
use rustc_hash::FxHashMap;

use super::mover::{Mover, Stop};
use super::neighbours::Neighbour;
use super::presence::{IDLE, Presence, Standing, THROWN};

/// In steps: a mover that is this near is on its goal. A mover that the game moves cannot be as exact.
const ON_GOAL: f32 = 0.002;
const ON_GOAL_LOOSELY: f32 = 0.05;

/// The fraction of the ground around a goal that resting movers cover.
const PACKING: f32 = 0.6;

/// In seconds: how long a mover keeps trying to get closer to its goal. `JOSTLE_TIME` applies if it touches resting fellows,
/// and `LAST_STEP_TIME` if anything else is in its way.
const JOSTLE_TIME: f32 = 1.0;
const LAST_STEP_TIME: f32 = 0.6;

/// The radius of a crowd of discs, from the sum of the squares of their radii.
pub(crate) fn crowd_radius(squares: f32) -> f32 {
    (squares / PACKING).sqrt()
}

/// The movers that rest at each site: the sum of the squares of their radii.
#[derive(Debug, Default)]
pub(super) struct Gatherings(FxHashMap<u32, f32>);

impl Gatherings {
    pub fn clear(&mut self) {
        self.0.clear();
    }

    #[inline]
    pub fn count(&mut self, presence: &Presence) {
        if presence.is_resting {
            *self.0.entry(presence.site).or_default() += presence.radius * presence.radius;
        }
    }

    /// Brings a mover to rest if it is on its goal, or among the fellows that rest around the goal.
    #[inline]
    pub fn settle(
        &self,
        mover: &mut Mover,
        own: &Presence,
        neighbours: &[Neighbour],
        seconds: f32,
    ) {
        let Some(Stop::At(goal)) = mover.lead.map(|lead| lead.stop) else {
            return;
        };
        let (left, radius) = (mover.distance_left(), mover.disc.radius);
        let is_on_goal = if mover.disc.is_driven {
            left <= ON_GOAL && mover.velocity.length() <= mover.disc.acceleration * seconds
        } else {
            left <= ON_GOAL_LOOSELY
        };
        let is_among_others = || {
            let taken = crowd_radius(self.0.get(&own.site).copied().unwrap_or(0.0));
            mover.point.distance(goal) < taken + radius || mover.effort.stalled > JOSTLE_TIME
        };
        let mut touched = neighbours.iter().take_while(|it| it.gap < 0.2);
        // A mover that has its own place continues to that place.
        let is_shared = !mover.is_placed() && touched.any(|it| it.presence.rests_with(own));
        if is_on_goal
            || (left < 3.0 * radius + 0.5
                && mover.effort.stalled > LAST_STEP_TIME.max(2.0 / mover.disc.speed))
            || (is_shared && is_among_others())
        {
            if is_on_goal && mover.disc.is_driven {
                mover.velocity = Vec2::ZERO;
            }
            mover.set_lead(None);
            mover.rest.rests_at = Some(goal);
            mover.rest.is_home = !is_shared;
            mover.is_due = true;
        }
    }
}

/// In steps between their rims: a mover queues behind a mover that is this near, and within 60 degrees of ahead.
const QUEUE_GAP: f32 = 0.45;

/// In steps: how far a chaser may be pushed back from where it stopped, before it moves in again.
pub(crate) const CHASE_SLACK: f32 = 0.25;

/// A mover that has been pushed off its goal heads back for this many seconds, from this many steps away at most.
const HOMING_TIME: f32 = 3.0;
const HOMING_RANGE: f32 = 8.0;

/// In steps a second: a mover that is held to less than this on its way back is stuck.
const STUCK: f32 = 0.25;

impl Mover {
    /// Counts down the time that the mover has to return to its goal. It pushes no other mover on the way back, and the time
    /// limit ensures that all movers come to rest.
    #[inline]
    pub(super) fn time_homing(&mut self, seconds: f32) {
        let Some(home) = self.rest.rests_at.filter(|_| self.rest.is_home) else {
            return;
        };
        let is_astray = (ON_GOAL_LOOSELY..HOMING_RANGE).contains(&home.distance(self.point));
        let is_pushed = THROWN < self.rank && self.rank < IDLE && !self.impulse.is_escaping;
        // The mover needs a lead if it cannot go straight back.
        let is_stuck = self.effort.is_held && self.velocity.length() < STUCK;
        if self.rest.homing_for > 0.0
            && !is_pushed
            && is_stuck
            && home.distance(self.point) > CHASE_SLACK
        {
            self.rest.is_astray = true;
            self.is_due = true;
        }
        self.rest.homing_for = match (is_pushed, is_astray) {
            (true, true) => HOMING_TIME,
            // The mover is wedged among others. If it kept trying, it would creep on after it had seemed to stop.
            (false, true) if self.velocity == Vec2::ZERO => 0.0,
            (false, false) if self.velocity.length() <= self.disc.acceleration * seconds => 0.0,
            _ => (self.rest.homing_for - seconds).max(0.0),
        };
    }

    /// Records which discs are close in front of the mover, and ends its vigil if it has room to get closer.
    #[inline]
    pub(super) fn look_ahead(&mut self, own: &Presence, neighbours: &[Neighbour]) {
        if self.lookout.is_due {
            self.rest.has_company = !neighbours.is_empty();
        }
        // Only a mover that may have to queue needs to know.
        if self.errand.standing == Standing::Loose && self.rest.vigil.is_none() {
            self.rest.is_queueing = false;
            return;
        }
        let towards = (self.lead.map(|it| it.point)).or(self.rest.vigil.map(|it| it.point));
        let Some(by) = towards.map(|it| it - self.point) else {
            return;
        };
        let mut near = neighbours.iter().take_while(|it| it.gap < QUEUE_GAP);
        let mut ahead = near
            .clone()
            .filter(|it| it.normal.dot(by) > 0.5 * by.length());
        self.rest.has_fellow = near.clone().any(|it| it.presence.site == own.site);
        let is_barred = ahead.clone().next().is_some();
        let is_fellow = |it: &Neighbour| it.presence.rests_with(own);
        // A mover that is wedged between a fellow and a wall has no fellow in front.
        let is_wedged = self.effort.stalled > 2.0 * JOSTLE_TIME && near.any(is_fellow);
        self.rest.is_queueing = is_wedged || ahead.any(is_fellow);
        let Some(vigil) = &mut self.rest.vigil else {
            return;
        };
        if std::mem::take(&mut vigil.is_new) && !is_barred {
            vigil.reach = vigil.reach.max(by.length() + CHASE_SLACK);
        }
        if by.length() > vigil.reach && !is_barred {
            self.rest.vigil = None;
            self.rest.has_room = true;
            self.is_due = true;
        }
    }
}
