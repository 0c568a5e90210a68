//! Turns: maps on which agents move only when the game says, and crowds that do so a step at a time.
//!
//! A turn gives each agent of its map an allowance of cost. A step may begin while any of that is left, and what
//! it overspends is owed. The turn lasts until a whole frame has gone by with nothing to plan and nobody
//! moving, so a chaser answers its target's move in the same turn.

use std::collections::BTreeMap;

use crate::crowd::Pace;
use crate::world::Id;

/// Whether crowds move freely or a step at a time, and how the present turn stands.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Turns {
    pub turn_based: bool,
    pub steps_due: u32,
    pub in_motion: bool,
}

impl Turns {
    /// What a round allows, given whether a turn may start in it.
    pub fn pace(&self, may_start: bool) -> Pace {
        match self.turn_based {
            false => Pace::Free,
            true if may_start && self.steps_due > 0 && !self.in_motion => Pace::Turn,
            true => Pace::BetweenTurns,
        }
    }
}

/// The turns of a map that has its own.
#[derive(Debug, Default)]
pub(crate) struct MapTurns {
    /// The time for which a turn lets each agent move.
    pub seconds: f32,
    /// Whether the game has asked for one that has not ended.
    pub is_due: bool,
    pub(super) is_running: bool,
    /// What is left of that time for round agents.
    pub(super) swarm_time: f32,
    /// Whether the last plan has left any of its agents waiting, and how many plans in a row have.
    pub(super) is_waiting: bool,
    pub(super) waited: u32,
    /// Whether anything has happened in this frame.
    pub(super) has_stirred: bool,
}

#[derive(Debug, Default)]
pub(crate) struct TurnBasedMaps(pub BTreeMap<Id, MapTurns>);

impl TurnBasedMaps {
    /// Whether any map is in a turn, or waits to begin one.
    pub(super) fn are_busy(&self) -> bool {
        self.0.values().any(|it| it.is_due || it.is_running)
    }

    /// What a round of a map's crowd allows. `otherwise` holds if the map has no turns of its own.
    pub(super) fn pace(&self, map: Id, otherwise: Pace) -> Pace {
        match self.0.get(&map) {
            None => otherwise,
            Some(turns) if turns.is_running => Pace::Free,
            Some(_) => Pace::BetweenTurns,
        }
    }

    /// Begins those that are due, and returns their maps. Nothing ends in a frame that takes no time.
    pub(super) fn begin(&mut self, seconds: f32) -> Vec<Id> {
        let mut begun = Vec::new();
        for (&map, turns) in &mut self.0 {
            turns.waited = if turns.is_waiting {
                turns.waited + 1
            } else {
                0
            };
            turns.has_stirred = turns.swarm_time > 0.0 || seconds == 0.0;
            if turns.is_due && !turns.is_running && !turns.is_waiting {
                turns.is_running = true;
                turns.has_stirred = true;
                turns.swarm_time = turns.seconds;
                begun.push(map);
            }
        }
        begun
    }

    /// Ends those in which nothing has happened for a frame.
    pub(super) fn end(&mut self, ended: &mut Vec<Id>) {
        for (&map, turns) in &mut self.0 {
            if turns.is_running && !turns.has_stirred && !turns.is_waiting {
                turns.is_running = false;
                turns.is_due = false;
                ended.push(map);
            }
        }
    }
}
