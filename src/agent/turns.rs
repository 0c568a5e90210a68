//! Turns: agents that move only when the game says. `NavTurns` and `NavCrowd` are two rules of this one system.
//!
//! A turn gives each of its agents an allowance of cost. An agent may begin a step or a link while it has any allowance left.
//! The turn begins once the agents have their routes. It lasts until a whole frame has passed with nothing to plan and no agent
//! moving, so a chaser reacts to its target's move in the same turn.

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

use super::settings::{Gait, Settings};
use crate::crowd::Pace;
use crate::world::{Id, LEAST_ALLOWANCE};

/// Which agents a sequence of turns applies to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum TurnScope {
    Map(Id),
    /// The bodies of all the maps that have no turns of their own.
    Bodies,
}

/// How far an agent gets in a turn.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) enum TurnRule {
    /// As far as the agent's speed takes it in this many seconds. Any overspending is taken from later turns.
    Seconds(f32),
    /// One step, whatever that costs.
    #[default]
    OneStep,
}

impl TurnRule {
    /// An agent's allowance for a new turn. What was `left` of the last turn is lost, unless it is a debt.
    pub(super) fn allowance(self, left: f32, speed: f32) -> f32 {
        match self {
            Self::Seconds(seconds) => left.min(0.0) + speed * seconds,
            Self::OneStep => LEAST_ALLOWANCE,
        }
    }
}

#[derive(Debug, Default)]
pub(crate) struct Turn {
    pub(super) rule: TurnRule,
    /// Whether the game has asked for a turn that has not ended.
    is_due: bool,
    pub is_running: bool,
    /// Whether it has begun in this frame.
    pub has_begun: bool,
    /// The seconds for which round agents may still move.
    pub(super) time_left: f32,
    /// Whether the last plan has left any of its agents waiting, and how many plans in a row have.
    pub(super) is_waiting: bool,
    pub(super) waited: u32,
    /// Whether anything has happened in this frame.
    has_stirred: bool,
}

impl Turn {
    /// Whether an agent with this allowance may begin a step.
    #[inline]
    pub(super) fn allows(&self, allowance: f32) -> bool {
        self.is_running && allowance >= LEAST_ALLOWANCE
    }

    /// What a round of a crowd allows.
    pub(super) fn pace(&self, is_first_round: bool) -> Pace {
        match self.rule {
            TurnRule::Seconds(_) if self.is_running => Pace::Free,
            TurnRule::OneStep if self.has_begun && is_first_round => Pace::Turn,
            _ => Pace::BetweenTurns,
        }
    }
}

#[derive(Debug, Default)]
pub(crate) struct Turns(IndexMap<TurnScope, Turn, FxBuildHasher>);

impl Turns {
    /// Says who has turns, by which rule, and whether a turn is due. Returns the scopes that are new or gone.
    pub(super) fn set(
        &mut self,
        wanted: impl Iterator<Item = (TurnScope, TurnRule, bool)>,
    ) -> Vec<TurnScope> {
        let (mut old, mut changed) = (std::mem::take(&mut self.0), Vec::new());
        for (scope, rule, is_due) in wanted {
            let known = old.swap_remove(&scope);
            changed.extend(known.is_none().then_some(scope));
            let turn = self.0.entry(scope).or_insert(known.unwrap_or_default());
            turn.rule = rule;
            turn.is_due = is_due;
            turn.is_waiting = false;
        }
        changed.extend(old.into_keys());
        changed
    }

    #[inline]
    pub fn get(&self, scope: TurnScope) -> Option<&Turn> {
        self.0.get(&scope)
    }

    /// The turn that applies to a map's crowd.
    pub(super) fn of_crowd(&self, map: Id) -> Option<&Turn> {
        self.get(TurnScope::Map(map))
            .or(self.get(TurnScope::Bodies))
    }

    #[inline]
    fn index_of(&self, agent: &Settings) -> Option<usize> {
        match self.0.get_index_of(&TurnScope::Map(agent.map)) {
            None if matches!(agent.gait, Gait::Body { .. }) => {
                self.0.get_index_of(&TurnScope::Bodies)
            }
            own => own,
        }
    }

    /// The turn that applies to an agent.
    #[inline]
    pub(super) fn of(&self, agent: &Settings) -> Option<&Turn> {
        Some(&self.0[self.index_of(agent)?])
    }

    #[inline]
    pub(super) fn of_mut(&mut self, agent: &Settings) -> Option<&mut Turn> {
        self.index_of(agent).map(|index| &mut self.0[index])
    }

    /// Keeps an agent's turn from ending in this frame. Returns false if the agent has no turns.
    #[inline]
    pub(super) fn stir(&mut self, agent: &Settings) -> bool {
        self.of_mut(agent)
            .map(|turn| turn.has_stirred = true)
            .is_some()
    }

    /// Whether any turn is running, or waits to begin.
    pub(super) fn are_busy(&self) -> bool {
        self.0.values().any(|it| it.is_due || it.is_running)
    }

    /// Begins the turns that are due. No turn begins or ends in a frame that takes no time.
    pub(super) fn begin(&mut self, seconds: f32) {
        for turn in self.0.values_mut() {
            turn.waited = if turn.is_waiting { turn.waited + 1 } else { 0 };
            turn.has_begun = turn.is_due && !turn.is_running && !turn.is_waiting && seconds > 0.0;
            turn.has_stirred = turn.has_begun || turn.time_left > 0.0 || seconds == 0.0;
            turn.is_running |= turn.has_begun;
            if let (true, TurnRule::Seconds(length)) = (turn.has_begun, turn.rule) {
                turn.time_left = length;
            }
        }
    }

    /// Ends the turns in which nothing has happened for a frame, and lists their maps in `ended`.
    pub(super) fn end(
        &mut self,
        seconds: f32,
        has_discs: impl Fn(Id) -> bool,
        ended: &mut Vec<Id>,
    ) {
        for (&scope, turn) in &mut self.0 {
            let map = if let TurnScope::Map(map) = scope {
                Some(map)
            } else {
                None
            };
            turn.time_left = if map.is_some_and(&has_discs) {
                turn.time_left - seconds
            } else {
                0.0
            };
            if turn.is_running && !turn.has_stirred && !turn.is_waiting {
                turn.is_running = false;
                turn.is_due = false;
                ended.extend(map);
            }
        }
    }
}
