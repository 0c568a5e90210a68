//! Which agent has claimed each target.

use rustc_hash::FxHashMap;

use crate::world::Id;

/// An agent has one claim at most.
#[derive(Debug, Default)]
pub(crate) struct Claims {
    by_target: FxHashMap<Id, Id>,
    by_agent: FxHashMap<Id, Id>,
}

impl Claims {
    pub fn claimant(&self, target: Id) -> Option<Id> {
        self.by_target.get(&target).copied()
    }

    pub fn of(&self, agent: Id) -> Option<Id> {
        self.by_agent.get(&agent).copied()
    }

    /// Releases an agent's claim, and claims `target` for it. Returns false if another agent has claimed `target`.
    pub fn set(&mut self, agent: Id, target: Option<Id>) -> bool {
        if let Some(old) = self.by_agent.remove(&agent) {
            self.by_target.remove(&old);
        }
        let Some(target) = target else { return true };
        let is_own = *self.by_target.entry(target).or_insert(agent) == agent;
        self.by_agent.extend(is_own.then_some((agent, target)));
        is_own
    }
}
