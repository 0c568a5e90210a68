//! How far a member has got with its order, how long it has been held up, and what it has tried.

use crate::grid::{Cost, TileCost};

/// In steps: traffic may set a member back by this much, and by as much again as its path was long.
const LEAST_SLACK: Cost = 48;

/// A member that has been set back counts as getting on again after this many steps in a row.
const STREAK: u8 = 8;

/// Times are in steps' time, and ages are the crowd's.
#[derive(Debug, Default)]
pub(super) struct Struggle {
    /// The least cost that it has had left, and the time since then.
    pub best: Cost,
    pub stalled: f32,
    /// The cost that was left after its last step, and how many steps in a row have lowered that.
    left: Cost,
    streak: u8,
    /// By how much `best` may still be raised. It runs out, so nobody is led to and fro for ever.
    pub slack: Cost,
    /// How long it must have stalled to look at the traffic again, and to ask for another detour.
    pub review_at: f32,
    pub retry_at: f32,
    pub detours: u32,
    /// Counts the pushes that have got it no nearer, and the searches of a knot that those led to.
    pub futile: u32,
    pub knots: u32,
    /// How long it has waited at the mouths of passages, and had stalled on entering the last.
    pub courtesy: f32,
    pub stalled_outside: f32,
    /// The depth of its goal in a formation, and the age from which its wait on that is counted.
    pub depth: Option<u32>,
    pub waiting_since: Option<u64>,
    /// The age at which it claimed its goal, or joined a gathering.
    pub placed_at: u64,
}

impl Struggle {
    /// For a new path that costs so much. A detour that has been asked for stays so.
    pub fn restart(&mut self, cost: Cost) {
        self.allow_detour();
        *self = Self {
            best: cost,
            slack: cost + LEAST_SLACK * TileCost::ONE.units(),
            retry_at: self.retry_at,
            ..Self::default()
        };
    }

    /// Lets it ask for a detour at once, unless it is waiting for one.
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

    /// For a step after which so much is left. Returns whether that is less than ever.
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
