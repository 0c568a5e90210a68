//! The order in which agents, crowds and swarms are moved through a frame.

use super::{Budget, Runtime};
use crate::agent::state::Shared;
use crate::agent::turns::Turns;
use crate::crowd::{Crowd, Pace};
use crate::world::Id;

/// A member of a crowd takes one step in a round, and a frame has no more rounds than this.
const MAX_ROUNDS: u32 = 16;

/// How many members ahead a crowd's agents are fetched into the cache.
const PREFETCH_AHEAD: usize = 8;

/// How far the crowds have come in this frame.
#[derive(Debug, Default)]
pub(super) struct Rounds {
    left: u32,
    /// Whether the members have moved in this round, and have yet to choose their next steps.
    has_advanced: bool,
    pace: Pace,
}

impl Runtime {
    /// Starts a frame of this length. Call [`resume`](Self::resume) until it returns false.
    pub fn start_frame(&mut self, seconds: f32, budget: Budget) {
        self.check_next_steps();
        self.shared.frame = self.shared.frame.wrapping_add(1);
        self.shared.seconds = seconds;
        self.shared.walker_work = budget.work / 4;
        self.shared.frame_start = self.shared.clock;
        self.begin_turns();
        let (end, crowds) = (self.clock_after(seconds), &mut self.shared.crowds.0);
        let work = (budget.work / 2).div_ceil(crowds.len().max(1) as u64);
        for (&map, on_map) in &mut *crowds {
            (on_map.crowd).start_frame(&self.world.navigators(map), end, seconds, work.max(64));
        }
        let has_rounds = seconds > 0.0;
        self.rounds = Rounds {
            left: if has_rounds { MAX_ROUNDS } else { 0 },
            ..Rounds::default()
        };

        // Each pass asks for the memory that the next reads, since the agents are mostly out of cache.
        self.active.clear();
        for (id, alarm) in self
            .shared
            .alarms
            .iter_mut()
            .filter(|(_, alarm)| **alarm <= end)
        {
            *alarm = f64::INFINITY;
            self.active.push(id);
        }
        if seconds > 0.0 && !self.shared.swarms.0.is_empty() {
            let Shared {
                swarms,
                crowds,
                turns,
                ..
            } = &mut self.shared;
            swarms.run(&self.world, (crowds, turns), seconds, &mut self.active);
            self.active.sort_unstable();
            self.active.dedup();
        }
        self.shared
            .swarms
            .pose(&self.world, &mut self.shared.outbox);
        self.active
            .iter()
            .for_each(|&id| self.agents[id].prefetch());
        let mut active = std::mem::take(&mut self.active);
        active.retain(|&id| {
            self.agent(id)
                .map(|mut agent| agent.start_frame())
                .is_some()
        });
        self.active = active;
        self.shared.clock = end;
    }

    /// The time at the end of a frame of this length that has yet to start.
    pub fn clock_after(&self, seconds: f32) -> f64 {
        self.shared.clock + f64::from(seconds)
    }

    /// The agents that the next [`resume`](Self::resume) goes on with. The game may have moved them,
    /// or changed their speed, on hearing their events.
    pub fn paused(&self) -> impl Iterator<Item = Id> {
        self.active
            .iter()
            .filter_map(|&id| Some(self.agents.get(id)?.name))
    }

    /// Moves agents on until there is something to tell the game. Returns false once the frame is over.
    pub fn resume(&mut self, turns: &mut Turns) -> bool {
        if self.active.is_empty() {
            match (self.rounds.left, self.rounds.has_advanced) {
                (0, _) => {
                    self.end_turns();
                    return false;
                }
                (_, false) => self.advance_crowds(turns),
                (_, true) => self.decide_crowds(turns),
            }
        }
        let mut active = std::mem::take(&mut self.active);
        active.retain(|&id| self.agent(id).is_some_and(|mut agent| agent.advance()));
        self.active = active;
        true
    }

    /// The first half of a round: members end the steps that are due.
    fn advance_crowds(&mut self, turns: &Turns) {
        self.rounds.has_advanced = true;
        self.rounds.pace = turns.pace(self.rounds.left == MAX_ROUNDS && !self.do_bodies_wait);
        for (&map, on_map) in &mut self.shared.crowds.0 {
            let pace = self.shared.turns.pace(map, self.rounds.pace);
            for (member, seconds) in on_map.crowd.end_steps() {
                let (id, member) = (on_map.agent(member), on_map.crowd.member(member));
                self.agents[id].prefetch();
                self.agents[id].time = match pace {
                    Pace::Free => seconds,
                    // A turn pays for a whole crossing to another map.
                    Pace::Turn if !member.stepped => f32::INFINITY,
                    _ => 0.0,
                };
                self.active.push(id);
            }
        }
    }

    /// The second half of a round: members that are between steps choose their next.
    fn decide_crowds(&mut self, turns: &mut Turns) {
        self.rounds.has_advanced = false;
        self.rounds.left -= 1;
        let mut members = Vec::new();
        for (&map, on_map) in &mut self.shared.crowds.0 {
            let pace = self.shared.turns.pace(map, self.rounds.pace);
            (on_map.crowd).set_rationed(self.shared.turns.0.contains_key(&map));
            (on_map.crowd).decide(&self.world.navigators(map), pace);
            members.extend(on_map.crowd.take_changed().into_iter().map(|id| {
                let is_blocked = on_map.crowd.member(id).is_blocked();
                let waits_for = is_blocked.then(|| on_map.crowd.awaited_by(id)).flatten();
                (
                    on_map.agent(id),
                    waits_for.map(|other| self.agents[on_map.agent(other)].name),
                )
            }));
        }
        let crowds = || self.shared.crowds.0.values().map(|on_map| &on_map.crowd);
        turns.steps_due -= u32::from(self.rounds.pace == Pace::Turn && turns.steps_due > 0);
        turns.in_motion = turns.turn_based
            && (self.shared.crowds.0.iter())
                .any(|(map, it)| !self.shared.turns.0.contains_key(map) && it.crowd.is_in_motion());
        let has_work = crowds().any(Crowd::has_work);

        for (nth, &(id, waits_for)) in members.iter().enumerate() {
            if let Some(&(soon, _)) = members.get(nth + PREFETCH_AHEAD) {
                self.agents[soon].prefetch();
            }
            let Some(mut agent) = self.agent(id).filter(|agent| agent.agent.settings.walks) else {
                continue;
            };
            if agent
                .graph()
                .is_some_and(|graph| agent.end_round(graph, waits_for))
            {
                agent.agent.time = 0.0;
                self.active.push(id);
            }
        }
        if !has_work && self.active.is_empty() {
            self.rounds.left = 0;
        }
    }
}
