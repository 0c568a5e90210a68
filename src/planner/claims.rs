//! Which agent has claimed each target.

use rustc_hash::FxHashMap;

use crate::world::Id;

#[derive(Debug, Default)]
pub(crate) struct Claims(FxHashMap<Id, Id>);

impl Claims {
    pub fn claimant(&self, target: Id) -> Option<Id> {
        self.0.get(&target).copied()
    }

    /// Returns false if another has the target.
    pub fn take(&mut self, target: Id, agent: Id) -> bool {
        *self.0.entry(target).or_insert(agent) == agent
    }

    /// Does nothing if another has the target.
    pub fn free(&mut self, target: Id, agent: Id) {
        if self.claimant(target) == Some(agent) {
            self.0.remove(&target);
        }
    }
}
