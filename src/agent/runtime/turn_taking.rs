//! When turns begin and end, which takes a look at all the agents of their maps.

use super::Runtime;
use crate::planner::Aim;
use crate::world::Id;

impl Runtime {
    /// Says which maps have turns of their own: each with the seconds of one, and whether one is due.
    pub fn set_turn_based_maps(&mut self, maps: impl Iterator<Item = (Id, f32, bool)>) {
        let mut old = std::mem::take(&mut self.shared.turns.0);
        let mut changed = Vec::new();
        for (map, seconds, is_due) in maps {
            changed.extend((!old.contains_key(&map)).then_some(map));
            let turns =
                (self.shared.turns.0.entry(map)).or_insert(old.remove(&map).unwrap_or_default());
            turns.seconds = seconds;
            turns.is_due = is_due;
        }
        changed.extend(old.into_keys());
        if !changed.is_empty() {
            self.all().for_each(|mut agent| {
                // Nothing is smoothed in turns.
                let is_smoothed = agent.agent.order.as_ref().is_some_and(|order| order.smooth);
                if is_smoothed && changed.contains(&agent.agent.settings.map) {
                    agent.ask_anew();
                }
            });
        }
    }

    /// Call it before the agents think, so that a field which it finds ready is one that they have read.
    pub(super) fn note_waits_for_fields(&mut self) {
        self.do_bodies_wait = false;
        (self.shared.turns.0.values_mut()).for_each(|turns| turns.is_waiting = false);
        let (is_step_due, mut do_bodies_wait) = (self.crowd_turns.steps_due > 0, false);
        if self.fields.is_empty() || !(self.shared.turns.are_busy() || self.crowd_turns.turn_based)
        {
            return;
        }
        self.all().for_each(|agent| {
            let aim = agent.agent.order.as_ref().map(|order| order.aim);
            let (is_waiting, is_body) = (agent.awaits_field(), agent.agent.settings.is_reserved());
            match agent.shared.turns.0.get_mut(&agent.agent.settings.map) {
                Some(turns) => turns.is_waiting |= is_waiting,
                // A step that is asked for after this plan may follow a move that the field has not seen.
                None if is_body && matches!(aim, Some(Aim::Field { .. })) => {
                    do_bodies_wait |= is_waiting || !is_step_due
                }
                None => {}
            }
        });
        self.do_bodies_wait = do_bodies_wait;
    }

    pub(super) fn note_waits_for_answers(&mut self) {
        if !self.shared.turns.are_busy() {
            return;
        }
        self.all().for_each(|agent| {
            let map = agent.agent.settings.map;
            let waited = agent.shared.turns.0.get(&map).map(|turns| turns.waited);
            if waited.is_some_and(|waited| agent.awaits_answer(waited)) {
                (agent.shared.turns.0.entry(map)).and_modify(|turns| turns.is_waiting = true);
            }
        });
    }

    pub(super) fn begin_turns(&mut self) {
        if !self.shared.turns.are_busy() {
            return;
        }
        let begun = self.shared.turns.begin(self.shared.seconds);
        for map in &begun {
            (self.shared.crowds.0.entry(*map)).and_modify(|on_map| on_map.crowd.begin_turn());
        }
        self.all().for_each(|mut agent| {
            let map = agent.agent.settings.map;
            if begun.contains(&map) {
                agent.begin_turn(agent.shared.turns.0[&map].seconds);
            }
            agent.hold_turn();
        });
    }

    pub(super) fn end_turns(&mut self) {
        let shared = &mut self.shared;
        for (map, turns) in &mut shared.turns.0 {
            let is_used = shared.swarms.0.contains_key(map);
            turns.swarm_time = if is_used {
                turns.swarm_time - shared.seconds
            } else {
                0.0
            };
        }
        shared.turns.end(&mut shared.outbox.ended_turns);
    }
}
