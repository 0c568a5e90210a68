//! The way that a body takes through the air, in one jump or fall.
//!
//! The numbers are computed with only the four basic operations and square roots, so every machine gets the same results.

use glam::{IVec2, Vec2, dvec2, ivec2};

use super::view::SideView;
use crate::grid::TileCost;

/// Costs are rounded up to one part in this many. Their low bits are then zero, which keeps the searches' distances small.
const COST_STEPS: f64 = 64.0;

/// How an agent gets from one tile to the next.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "plugin", derive(bevy::reflect::Reflect))]
#[non_exhaustive]
pub enum MoveKind {
    /// An ordinary step. An agent that stands on the ground also reports this kind.
    #[default]
    Walk,
    /// A step up or down a ladder. An agent that holds on to a ladder also reports this kind.
    Climb,
    /// A jump, from its launch to its landing.
    Jump,
    /// A step off a ledge, a drop through a platform, or a fall that was not planned.
    Fall,
    /// The crossing of a [`NavLink`](crate::NavLink), or a change of floor.
    Link,
}

/// The body moves sideways at a steady speed until it is above its landing. Its height follows a parabola until its feet are
/// level with the landing. Either motion may start later than the other.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Trajectory {
    pub kind: MoveKind,
    /// From the tile that it leaves to the tile that it lands on.
    pub by: IVec2,
    /// How far the body could have run in the same time.
    pub cost: TileCost,
    /// In tiles a second, and never negative.
    run: f64,
    lift: f64,
    gravity: f64,
    /// The times at which the sideways motion starts, and the vertical motion starts and ends.
    runs_from: f64,
    flies_from: f64,
    lands_at: f64,
}

impl Trajectory {
    /// A plain jump that rises to `apex`. `None` if the body would have to move faster than it runs.
    pub(super) fn jump(view: &SideView, by: IVec2, apex: f64) -> Option<Self> {
        let jump = Self::vertical(view, by, apex);
        let run = f64::from(by.x.abs()) / jump.lands_at;
        (run <= view.speed.into()).then(|| Self { run, ..jump }.priced(view))
    }

    /// A jump onto a ledge whose wall the body stands against. The body slides up that wall, and passes over its top.
    pub(super) fn up_a_wall(view: &SideView, by: IVec2, apex: f64) -> Self {
        let jump = Self::vertical(view, by, apex);
        let time_above = 2.0 * view.time_to_fall(apex - f64::from(by.y));
        Self {
            run: time_above.recip().min(view.speed.into()),
            runs_from: jump.lands_at - time_above,
            ..jump
        }
        .priced(view)
    }

    /// The body walks one tile to a `side`, or stays in its column, and falls straight down as soon as it has left its floor.
    pub(super) fn fall(view: &SideView, side: i32, depth: i32) -> Self {
        let (width, run) = (f64::from(view.width), f64::from(view.speed));
        let flies_from = f64::from(side.abs()) * (1.0 - (width.ceil() - width) / 2.0) / run;
        let fall = Self::vertical(view, ivec2(side, -depth), 0.0);
        Self {
            kind: MoveKind::Fall,
            run,
            flies_from,
            lands_at: flies_from + fall.lands_at,
            ..fall
        }
        .priced(view)
    }

    fn vertical(view: &SideView, by: IVec2, apex: f64) -> Self {
        let (gravity, rising) = (f64::from(view.gravity), view.time_to_fall(apex));
        Self {
            kind: MoveKind::Jump,
            by,
            cost: TileCost::ONE,
            run: 0.0,
            lift: gravity * rising,
            gravity,
            runs_from: 0.0,
            flies_from: 0.0,
            lands_at: rising + view.time_to_fall(apex - f64::from(by.y)),
        }
    }

    fn priced(mut self, view: &SideView) -> Self {
        // The margin keeps a cost that is a whole number of steps from being rounded up.
        let cost = (self.seconds() * f64::from(view.speed) * COST_STEPS - 1e-6).ceil() / COST_STEPS;
        self.cost = TileCost::new((cost as f32).clamp(TileCost::MIN, TileCost::MAX))
            .unwrap_or(TileCost::ONE);
        self
    }

    pub fn seconds(&self) -> f64 {
        if self.by.x == 0 {
            return self.lands_at;
        }
        self.lands_at
            .max(self.runs_from + f64::from(self.by.x.abs()) / self.run)
    }

    /// In tiles a second.
    pub fn launch(&self) -> Vec2 {
        dvec2(self.run * f64::from(self.by.x.signum()), self.lift).as_vec2()
    }

    /// Where the body is, measured from where it started.
    pub fn at(&self, seconds: f64) -> Vec2 {
        let along = (self.run * (seconds - self.runs_from)).clamp(0.0, self.by.x.abs().into());
        dvec2(
            along * f64::from(self.by.x.signum()),
            self.height_at(seconds),
        )
        .as_vec2()
    }

    pub(super) fn height_at(&self, seconds: f64) -> f64 {
        if seconds >= self.lands_at {
            return self.by.y.into();
        }
        let flown = (seconds - self.flies_from).max(0.0);
        flown * (self.lift - self.gravity * flown / 2.0)
    }

    /// How fast the body is falling. It is zero while the body rises.
    pub fn fall_speed_at(&self, seconds: f64) -> f32 {
        (self.gravity * (seconds.min(self.lands_at) - self.time_of_apex()).max(0.0)) as f32
    }

    pub(super) fn time_of_apex(&self) -> f64 {
        self.flies_from + self.lift / self.gravity
    }

    /// The times between which the body has moved more than `near` and less than `far` sideways. Both distances are signed.
    pub(super) fn times_between(&self, near: f64, far: f64) -> [f64; 2] {
        let [near, far] = if self.by.x < 0 {
            [-far, -near]
        } else {
            [near, far]
        };
        let time = |along: f64| {
            if along < 0.0 {
                0.0
            } else if along >= self.by.x.abs().into() {
                self.seconds()
            } else {
                self.runs_from + along / self.run
            }
        };
        [time(near), time(far)]
    }
}
