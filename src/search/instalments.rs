//! Keeps to a budget when the work comes in pieces that cannot be split.

/// Work that has been done and not yet reported. A visit to a block cannot pause, so a small budget
/// pays for it over several calls.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Instalments {
    owed: u64,
}

impl Instalments {
    /// How much more work may be begun under `budget`.
    pub fn left_of(self, budget: u64) -> u64 {
        budget.saturating_sub(self.owed)
    }

    pub fn add(&mut self, work: u64) {
        self.owed += work;
    }

    /// Returns the work to report, which is `budget` at most.
    pub fn pay(&mut self, budget: u64) -> u64 {
        let work = self.owed.min(budget);
        self.owed -= work;
        work
    }
}
