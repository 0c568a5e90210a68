//! How far a member has got with its order, how long it has been held up, and what it has tried.

use crate::grid::{Cost, TileCost};

/// In steps: traffic may set a member back by this much plus the original length of its path.
const LEAST_SLACK: Cost = 48;

/// A member that was set back counts as making progress again after this many steps in a row towards its goal.
const STREAK: u8 = 8;

/// Times are measured in steps' time. Ages are values of the crowd's age.
#[derive(Debug, Default)]
pub(super) struct Struggle {
    /// The lowest remaining cost that the member has reached, and the time since it reached that cost.
    pub best: Cost,
    pub stalled: f32,
    /// The remaining cost after the last step, and how many steps in a row have lowered the remaining cost.
    left: Cost,
    streak: u8,
    /// How much `best` may still be raised. The slack runs out, so no member is led to and fro for ever.
    pub slack: Cost,
    /// How long it must have stalled to look at the traffic again, and to ask for another detour.
    pub review_at: f32,
    pub retry_at: f32,
    pub detours: u32,
    /// Counts the pushes that got the member no nearer, and the knot searches that those pushes triggered.
    pub futile: u32,
    pub knots: u32,
    /// How long the member has waited at the mouths of passages, and how long it had stalled when it entered the last passage.
    pub courtesy: f32,
    pub stalled_outside: f32,
    /// The depth of the member's goal in a formation, and the age from which its wait on that goal is counted.
    pub depth: Option<u32>,
    pub waiting_since: Option<u64>,
    /// The age at which it claimed its goal, or joined a gathering.
    pub placed_at: u64,
}

impl Struggle {
    /// Starts afresh for a new path of this cost. A pending request for a detour stays pending.
    pub fn restart(&mut self, cost: Cost) {
        self.allow_detour();
        *self = Self {
            best: cost,
            slack: cost + LEAST_SLACK * TileCost::ONE.units(),
            retry_at: self.retry_at,
            ..Self::default()
        };
    }

    /// Lets the member ask for a detour at once, unless it is already waiting for a detour.
    fn allow_detour(&mut self) {
        if self.retry_at.is_finite() {
            self.retry_at = 0.0;
        }
    }

    /// Accepts a setback that is within the slack.
    pub fn concede(&mut self, cost: Cost) {
        self.slack -= cost;
        self.best += cost;
    }

    /// Records a step after which the remaining cost is `left`. Returns whether that cost is a new best.
    #[inline]
    pub fn note_step(&mut self, left: Cost) -> bool {
        let is_nearer = left < std::mem::replace(&mut self.left, left);
        self.streak = if is_nearer {
            self.streak.saturating_add(1)
        } else {
            0
        };
        let behind = (left + 1).saturating_sub(self.best);
        if self.streak >= STREAK && behind <= self.slack {
            self.concede(behind);
        }
        if left >= self.best {
            self.stalled += 1.0;
            return false;
        }
        self.best = left;
        self.stalled = 0.0;
        self.review_at = 0.0;
        self.futile = 0;
        self.knots = 0;
        self.allow_detour();
        true
    }
}
