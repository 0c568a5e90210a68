//! One round agent, and the velocity that it would have if it were alone.

use glam::Vec2;
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg32;

use super::presence::{Errand, IDLE, Layers, Presence, Standing};
use super::walls::Walls;
use crate::grid::Node;
use crate::world::Id;

/// A mover brakes with this share of its acceleration, which leaves some for steering.
const BRAKING: f32 = 0.7;

/// For each step that a chaser is too far off, it closes in by this many steps a second.
const CHASE_GAIN: f32 = 3.0;

/// In steps: how much closer a mover must get for it to count as progress.
const LEAST_PROGRESS: f32 = 0.2;

/// A velocity that the game writes is a knock-back if it is this many times the mover's top speed. Less may be rounding.
const LEAST_BLOW: f32 = 1.05;

/// Rank is measured in steps of remaining distance. A radius of one step is worth `RANK_PER_RADIUS`. A second of being held up
/// is worth up to `RANK_PER_SECOND`, or `MOMENTUM` times that once the mover makes progress again.
const RANK_PER_RADIUS: f32 = 2000.0;
const RANK_PER_SECOND: f32 = 2.0;

/// Once a mover makes progress, the time that it has waited is multiplied by this, so that it keeps its turn at a door for a
/// while.
const MOMENTUM: f32 = 2.0;

/// A mover that has been held up for this many seconds tries a different heading and rank, and repeats that at the same
/// interval. Nothing else reliably frees two movers that are wedged in a door.
const FIDGET_TIME: f32 = 0.4;

/// The tangent of the largest angle by which a held-up mover turns.
const FIDGET_ANGLE: f32 = 0.7;

/// In seconds: how often a mover looks at the discs that it does not yet touch. It avoids them half a second ahead.
const LOOKS_EVERY: f32 = 0.04;

/// Distances are in steps, and times in seconds.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Disc {
    pub radius: f32,
    /// The top speed on plain ground. At zero, other movers go around the disc.
    pub speed: f32,
    pub acceleration: f32,
    /// Whether the swarm moves the disc. If not, the swarm only computes its velocity.
    pub is_driven: bool,
    /// `None` for the layers that suit its profile.
    pub layers: Option<Layers>,
    /// Zero for none.
    pub team: u8,
}

/// Where a mover is to head for now.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Lead {
    pub point: Vec2,
    /// The remaining length of the mover's route after `point`.
    pub beyond: f32,
    pub stop: Stop,
}

/// What a mover does at the end of its way.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Stop {
    /// The mover does not stop. It will get a new lead before it gets there.
    Never,
    /// The mover brakes, and waits for a new lead.
    Wait,
    /// The mover comes to rest on this point, or as near as other movers allow.
    At(Vec2),
    /// The mover keeps this distance from its lead, which moves at this velocity.
    Behind(f32, Vec2),
}

/// What a mover that has stopped in a queue is waiting for: room to come within `reach` of `point`.
#[derive(Clone, Copy, Debug)]
pub(super) struct Vigil {
    pub point: Vec2,
    pub reach: f32,
    /// True until the mover's first step, which shows whether other movers were what stopped it.
    pub is_new: bool,
}

/// A record of a mover's progress.
#[derive(Clone, Debug, Default)]
pub(super) struct Effort {
    /// The smallest remaining distance so far, and the seconds since it last decreased.
    least_left: f32,
    pub stalled: f32,
    /// Whether its last step was much slower than it wanted.
    pub is_held: bool,
    /// How long the mover has been held up recently. It fades as the mover makes progress.
    impatience: f32,
    /// A random value from -1 to 1, which is redrawn while the mover is held up.
    whim: f32,
    /// The seconds since the mover last got a lead.
    pub led_for: f32,
}

/// How a mover avoids the discs that are still some way off.
#[derive(Clone, Debug, Default)]
pub(super) struct Lookout {
    /// Whether the mover looks at distant discs in this step, and the seconds until it next does.
    pub is_due: bool,
    wait: f32,
    /// The correction that the last look added to the wanted velocity.
    pub swerve: Vec2,
}

/// Where a mover has stopped, and what would set it going again.
#[derive(Clone, Debug, Default)]
pub(super) struct Rest {
    /// The goal that the mover has come to rest at or near. It is kept until the mover gets a new lead.
    pub rests_at: Option<Vec2>,
    /// Whether that goal is the mover's own, and for how many more seconds the mover may head back there.
    pub is_home: bool,
    pub homing_for: f32,
    /// Whether the mover has got stuck on its way back, and its agent has not been told yet.
    pub is_astray: bool,
    pub vigil: Option<Vigil>,
    /// Whether the mover's vigil has ended, and its agent has not been told yet.
    pub has_room: bool,
    /// Whether a fellow rests close in front of it, and whether any disc is near.
    pub is_queueing: bool,
    pub has_company: bool,
    /// Whether a fellow is close to it, on any side.
    pub has_fellow: bool,
}

/// What moves a mover, other than its lead.
#[derive(Clone, Debug, Default)]
pub(super) struct Impulse {
    /// The velocity that the game wants it to have, in place of the velocity towards its lead.
    pub drive: Vec2,
    /// The momentum of a knock-back. It is kept apart from the velocity, so that it outlasts the first touch.
    pub blow: Vec2,
    /// Whether the game has written its velocity for this frame.
    pub is_written: bool,
    /// Whether the velocity only serves to escape from an overlap, and must not carry over as momentum.
    pub is_escaping: bool,
}

/// The tile under a mover, and the walls around that tile.
#[derive(Clone, Debug)]
pub(super) struct Footing {
    pub node: Option<Node>,
    pub centre: Vec2,
    pub walls: Walls,
    /// The index of the graph that has those walls.
    pub profile: usize,
    pub is_flying: bool,
    /// Whether the tile is blocked by the mover's own obstacle, and whether by anything else.
    pub is_anchored: bool,
    pub is_buried: bool,
}

#[derive(Clone, Debug)]
pub(crate) struct Mover {
    pub point: Vec2,
    pub velocity: Vec2,
    pub disc: Disc,
    pub(super) lead: Option<Lead>,
    /// The velocity that the mover would have if no other disc held it back.
    pub(super) intent: Vec2,
    /// The mover with the lower rank has the right of way. A mover that is being pushed inherits its pusher's rank.
    pub(super) rank: f32,
    /// The mover's own rank, or the rank that it gets from the movers that queue behind it.
    pub(super) queue_rank: f32,
    pub(super) effort: Effort,
    pub(super) rest: Rest,
    pub(super) footing: Footing,
    pub(super) impulse: Impulse,
    pub(super) lookout: Lookout,
    pub errand: Errand,
    /// The site of the movers that chase it.
    pub own_site: u32,
    /// Whether its agent has written to it since its last step.
    pub(super) is_written: bool,
    /// Whether the game has put it somewhere since its last step.
    pub(super) is_put: bool,
    /// Whether a nearby disc is moving, so that this mover may have to move too.
    pub(super) is_awake: bool,
    /// Whether the mover's agent needs to check it, and whether the mover has changed since it was last reported.
    pub is_due: bool,
    pub has_changed: bool,
    pub name: Id,
}

impl Mover {
    pub fn new(name: Id, disc: Disc, (profile, is_flying): (usize, bool), point: Vec2) -> Self {
        Self {
            point,
            velocity: Vec2::ZERO,
            disc,
            lead: None,
            intent: Vec2::ZERO,
            rank: IDLE,
            queue_rank: IDLE,
            effort: Effort {
                least_left: f32::INFINITY,
                ..Effort::default()
            },
            rest: Rest::default(),
            footing: Footing {
                node: None,
                centre: Vec2::NAN,
                walls: Walls::default(),
                profile,
                is_flying,
                is_anchored: false,
                is_buried: false,
            },
            impulse: Impulse::default(),
            lookout: Lookout::default(),
            errand: Errand::default(),
            own_site: 0,
            is_written: false,
            is_put: true,
            is_awake: true,
            is_due: false,
            has_changed: true,
            name,
        }
    }

    #[inline]
    pub fn layers(&self) -> Layers {
        self.disc
            .layers
            .unwrap_or(Layers::usual(self.footing.is_flying))
    }

    /// The index of the graph that has its walls.
    pub fn profile(&self) -> usize {
        self.footing.profile
    }

    #[inline]
    pub(super) fn presence(&self, key: u32) -> Presence {
        let is_firm = self.disc.speed == 0.0 || self.footing.is_anchored;
        let heading = match self.lead {
            _ if is_firm => Vec2::ZERO,
            _ if self.is_steered() => self.impulse.drive,
            lead => lead.map_or(Vec2::ZERO, |it| it.point - self.point),
        };
        Presence {
            point: self.point,
            velocity: self.velocity,
            intent: if is_firm && !self.disc.is_driven {
                self.velocity
            } else {
                self.intent
            },
            heading: heading.normalize_or_zero(),
            radius: self.disc.radius,
            rank: self.rank,
            queue_rank: self.queue_rank,
            key,
            layers: self.layers(),
            site: self.errand.site,
            standing: if is_firm {
                Standing::Firm
            } else {
                self.errand.standing
            },
            team: self.disc.team,
            is_resting: self.is_at_rest() || self.keeps_vigil(),
            bars_bodies: is_firm || self.is_steered(),
        }
    }

    /// Makes the mover find its tile and its walls again, because its map or its size has changed.
    pub fn forget_tile(&mut self) {
        self.footing.centre = Vec2::NAN;
        self.footing.walls.forget();
        self.is_awake = true;
    }

    /// Moves it along with the whole plane.
    pub(super) fn translate(&mut self, by: Vec2) {
        self.point += by;
        self.rest.rests_at.iter_mut().for_each(|goal| *goal += by);
        self.rest.vigil.iter_mut().for_each(|it| it.point += by);
        if let Some(lead) = &mut self.lead {
            lead.point += by;
            if let Stop::At(goal) = &mut lead.stop {
                *goal += by;
            }
        }
        self.forget_tile();
    }

    pub(super) fn halt(&mut self) {
        self.has_changed |= std::mem::take(&mut self.velocity) != Vec2::ZERO;
        self.impulse.blow = Vec2::ZERO;
    }

    /// Sets the velocity from which the mover continues.
    pub fn push(&mut self, velocity: Vec2) {
        let is_blow = velocity.length() > LEAST_BLOW * self.disc.speed;
        self.velocity = velocity;
        self.impulse.blow = if is_blow { velocity } else { Vec2::ZERO };
        self.impulse.is_written = true;
        self.has_changed = true;
    }

    /// Sets the velocity that the game wants. With zero it follows its lead again.
    pub fn drive(&mut self, velocity: Vec2) {
        self.impulse.drive = velocity;
        if self.is_steered() {
            self.stop_resting();
        }
    }

    /// Whether the game is setting the mover's wanted velocity.
    #[inline]
    pub fn is_steered(&self) -> bool {
        self.impulse.drive != Vec2::ZERO
    }

    /// Whether it has anywhere to go.
    #[inline]
    pub(super) fn is_bound(&self) -> bool {
        self.is_led() || self.is_steered()
    }

    #[inline]
    pub(super) fn is_placed(&self) -> bool {
        self.errand.standing == Standing::Placed
    }

    /// The seconds for which it has got no nearer.
    #[inline]
    pub fn stalled(&self) -> f32 {
        self.effort.stalled
    }

    pub fn is_queueing(&self) -> bool {
        self.rest.is_queueing
    }

    pub fn has_company(&self) -> bool {
        self.rest.has_company
    }

    /// The goal that the mover is being led to. Otherwise, the goal that it has got stuck returning to since the last call.
    pub fn take_home(&mut self) -> Option<Vec2> {
        match self.lead.map(|it| it.stop) {
            Some(Stop::At(goal)) => Some(goal),
            _ if std::mem::take(&mut self.rest.is_astray) => self.rest.rests_at,
            _ => None,
        }
    }

    /// Whether its vigil has ended since this was last asked.
    #[inline]
    pub fn take_room(&mut self) -> bool {
        std::mem::take(&mut self.rest.has_room)
    }

    /// With `None` it comes to rest where it is.
    pub fn set_lead(&mut self, lead: Option<Lead>) {
        self.has_changed |= self.lead.is_some() != lead.is_some();
        self.lead = lead;
        self.effort.led_for = 0.0;
        match lead {
            Some(_) => self.stop_resting(),
            None => self.start_afresh(),
        }
    }

    /// Resets the measure of progress. Call it when the mover has a new route, whose length cannot be compared with the old
    /// one's.
    pub fn start_afresh(&mut self) {
        self.effort.least_left = f32::INFINITY;
        self.effort.stalled = 0.0;
    }

    /// Call it when the mover has been led onto a longer route to the same end. Any time that it has lost still counts.
    pub fn measure_anew(&mut self) {
        self.effort.least_left = self.distance_left();
    }

    /// Keeps the mover from coming to rest at the end of its lead, which is no longer its goal.
    pub fn forget_goal(&mut self) {
        if let Some(lead) = &mut self.lead
            && matches!(lead.stop, Stop::At(_))
        {
            lead.stop = Stop::Wait;
        }
    }

    /// Puts it somewhere else.
    pub fn place(&mut self, point: Vec2) {
        self.point = point;
        self.is_put = true;
        self.is_awake = true;
    }

    pub fn is_led(&self) -> bool {
        self.lead.is_some()
    }

    pub fn stop_resting(&mut self) {
        self.rest.rests_at = None;
        self.rest.homing_for = 0.0;
        self.rest.is_astray = false;
        self.rest.vigil = None;
    }

    /// Makes the mover report when it is further than `reach` from `point` and no disc is in the way.
    pub fn keep_vigil(&mut self, point: Vec2, reach: f32) {
        self.rest.vigil = Some(Vigil {
            point,
            reach,
            is_new: true,
        });
        self.is_awake = true;
    }

    /// The position of the target that the mover is chasing directly.
    #[inline]
    pub(super) fn quarry(&self) -> Option<Vec2> {
        let lead = self.lead.filter(|it| matches!(it.stop, Stop::Behind(..)));
        lead.map(|it| it.point)
    }

    pub fn keeps_vigil(&self) -> bool {
        self.rest.vigil.is_some()
    }

    /// Whether it has come to rest short of its goal.
    pub fn is_crowded_out(&self) -> bool {
        (self.rest.rests_at)
            .is_some_and(|goal| goal.distance(self.point) > self.disc.radius.max(0.5))
            || self
                .rest
                .vigil
                .is_some_and(|it| it.point.distance(self.point) > it.reach)
    }

    pub fn rests_at(&self, goal: Vec2) -> bool {
        self.rest.rests_at == Some(goal)
    }

    pub fn is_at_rest(&self) -> bool {
        self.rest.rests_at.is_some()
    }

    /// Whether it stands, is not being pushed, and is not about to head back to its goal.
    #[inline]
    pub fn is_still(&self) -> bool {
        !self.is_bound()
            && [self.velocity, self.intent, self.impulse.blow] == [Vec2::ZERO; 3]
            && self.rest.homing_for == 0.0
    }

    /// The remaining length of the mover's route.
    #[inline]
    pub fn distance_left(&self) -> f32 {
        (self.lead).map_or(0.0, |lead| self.point.distance(lead.point) + lead.beyond)
    }

    /// The velocity that takes the mover to its lead, for a step of `seconds` on ground where its top speed is `speed`.
    #[inline]
    pub(super) fn wanted_velocity(&self, speed: f32, seconds: f32) -> Vec2 {
        if self.is_steered() {
            // Expensive ground slows it by the same share at any speed.
            let share = (self.impulse.drive.length() / self.disc.speed).min(1.0);
            return self.impulse.drive.normalize_or_zero() * share * speed;
        }
        let home = self.rest.rests_at.filter(|_| self.rest.homing_for > 0.0);
        let home = home.map(|point| Lead {
            point,
            beyond: 0.0,
            stop: Stop::Wait,
        });
        let Some(Lead {
            point,
            beyond,
            stop,
        }) = self.lead.or(home)
        else {
            return Vec2::ZERO;
        };
        let (heading, distance) = (point - self.point).normalize_and_length();
        // The mover loses the same amount of speed in each step, and has none left after the last step.
        let stoppable = |left: f32| {
            let braking = BRAKING * self.disc.acceleration;
            let half_step = braking * seconds / 2.0;
            ((half_step * half_step + 2.0 * braking * left).sqrt() - half_step).min(left / seconds)
        };
        let pace = match stop {
            Stop::Never => speed,
            // Most movers are far from where they must brake.
            Stop::Wait | Stop::At(_)
                if (beyond - speed * seconds) * self.disc.acceleration > speed * speed =>
            {
                speed
            }
            Stop::Wait | Stop::At(_) => stoppable(distance + beyond),
            Stop::Behind(gap, velocity) => {
                let excess = distance - gap;
                let closing = (CHASE_GAIN * excess).min(stoppable(excess.max(0.0)));
                let pace = velocity.dot(heading).max(0.0) + closing;
                if pace <= 0.05 {
                    return Vec2::ZERO;
                }
                if self.rest.has_fellow && velocity.dot(heading) > 0.0 {
                    // Chasers that all headed straight for the target would wedge each other behind it.
                    let across = heading.perp() * velocity.dot(heading.perp());
                    return (heading * pace + across).clamp_length_max(speed);
                }
                pace
            }
        };
        // A mover that is only waiting at the end of its way stays there.
        let aside = if distance + beyond > 1.0 {
            self.effort.whim * FIDGET_ANGLE
        } else {
            0.0
        };
        if distance == 0.0 {
            Vec2::ZERO
        } else if aside == 0.0 {
            heading * pace.min(speed)
        } else {
            (heading + heading.perp() * aside).normalize() * pace.min(speed)
        }
    }

    /// Returns whether it looks far ahead in this step. Movers take turns by their `key`.
    #[inline]
    pub(super) fn time_lookout(&mut self, key: u32, seconds: f32) -> bool {
        let lookout = &mut self.lookout;
        if self.lead.is_none() {
            // A mover that is only going back to its place looks no further than it can reach.
            lookout.wait = LOOKS_EVERY * (key % 8) as f32 / 8.0;
            (lookout.is_due, lookout.swerve) = (true, Vec2::ZERO);
            return false;
        }
        lookout.wait -= seconds;
        lookout.is_due = lookout.wait <= 0.0;
        if lookout.is_due {
            lookout.wait = (lookout.wait + LOOKS_EVERY).max(0.0);
        }
        lookout.is_due
    }

    /// Records the mover's progress in the last `seconds`, and returns its own rank.
    #[inline]
    pub(super) fn rank_after(&mut self, seed: u32, seconds: f32) -> f32 {
        if self.is_steered() {
            self.effort.led_for += seconds;
            return -RANK_PER_RADIUS * self.disc.radius;
        }
        if self.lead.is_none() {
            self.effort.impatience = 0.0;
            return IDLE;
        }
        let left = self.distance_left();
        self.effort.led_for += seconds;
        // A chaser may be going as fast as it wants to, and get no nearer.
        self.effort.stalled += if self.effort.is_held {
            seconds
        } else {
            -seconds
        };
        if left < self.effort.least_left - LEAST_PROGRESS || self.effort.stalled < 0.0 {
            self.effort.least_left = left;
            self.effort.stalled = 0.0;
        }
        self.effort.impatience = self.effort.stalled.max(self.effort.impatience - seconds);
        self.effort.whim = match (self.effort.stalled / FIDGET_TIME) as u64 {
            0 => 0.0,
            nth => Pcg32::seed_from_u64(nth << 32 | u64::from(seed)).random_range(-1.0..1.0),
        };
        let share = if self.effort.stalled < FIDGET_TIME {
            MOMENTUM
        } else {
            (1.0 + self.effort.whim) / 2.0
        };
        let urgency = self.effort.impatience * share;
        left - RANK_PER_RADIUS * self.disc.radius - RANK_PER_SECOND * urgency
    }
}
