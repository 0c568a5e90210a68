//! All the agents, and the order in which a frame's planning is done.

mod moving;
mod turn_taking;

use std::collections::VecDeque;

use slotmap::SlotMap;

use super::state::{Agent, AgentMut, Settings, Shared};
use super::turns::Turns;
use crate::grid::{Barrier, Pos};
use crate::planner::{
    AgentId, Answer, Clients, Executor, Fields, Host, PARTS_PER_UNIT, Planner, Request,
    RequestQueue, Sources, WORK_PER_REQUEST,
};
use crate::world::{Area, Cursor, Id, World};
use moving::Rounds;

/// An agent for which there was no room in its crowd tries again on one plan in this many.
const RETRY_EVERY: usize = 8;

/// However small the budget, this many new orders are taken up in a plan.
const LEAST_NEW_ORDERS: u64 = 256;

/// The work of finding a place for a body whose tile is taken, and how many get one in a plan however
/// small the budget.
const WORK_PER_DISPLACED: u64 = 8;
const LEAST_DISPLACED: u64 = 64;

/// Looking up this many targets counts as one unit of work.
const TARGETS_PER_UNIT: u64 = 4;

/// So many of the newest orders are taken up however many older ones wait.
const NEWEST_ORDERS: usize = 32;

/// How much may be done in one frame.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Budget {
    pub work: u64,
    pub searches: usize,
}

#[derive(Debug, Default)]
pub(crate) struct Runtime {
    pub world: World,
    pub fields: Fields,
    pub planner: Planner,
    pub shared: Shared,
    agents: SlotMap<AgentId, Agent>,
    /// The world's placements, and the changes, that every agent's next step has been checked against.
    placements: u64,
    checked: Cursor,
    /// The agents that have yet to review their routes in this sweep, and the changes up to its start.
    sweep: VecDeque<AgentId>,
    swept: Cursor,
    /// Agents for which there was no room.
    crowded: Vec<AgentId>,
    plans: usize,
    /// Agents that have time left in this frame.
    active: Vec<AgentId>,
    rounds: Rounds,
    /// How the crowds' turns stood at the last plan, and whether that has left a body waiting for its field.
    pub crowd_turns: Turns,
    do_bodies_wait: bool,
}

/// The agents, apart from the planner that serves them.
struct Agents<'a> {
    agents: &'a mut SlotMap<AgentId, Agent>,
    world: &'a World,
    fields: &'a Fields,
    shared: &'a mut Shared,
}

impl Agents<'_> {
    #[inline]
    fn get(&mut self, id: AgentId) -> Option<AgentMut<'_>> {
        let agent = self.agents.get_mut(id)?;
        Some(AgentMut::new(
            id,
            agent,
            self.world,
            self.fields,
            self.shared,
        ))
    }

    /// Lets those who are due work out what to ask. New orders are taken up only for so much work,
    /// since the planner could answer no more. The others keep their places in line, but for the newest.
    fn think(&mut self, mut work: u64, host: &impl Host) {
        let mut due = std::mem::take(&mut self.shared.due);
        let is_new = |id: &&AgentId| self.agents.get(**id).is_some_and(|it| it.query.is_none());
        let mut waiting = due.iter().filter(is_new).count();
        due.retain(|&id| {
            let Some(mut agent) = self.get(id) else {
                return false;
            };
            let is_costly = agent
                .agent
                .order
                .as_ref()
                .is_some_and(|it| it.in_sight.is_some());
            if is_costly && work == 0 && agent.agent.query.is_some() {
                return true;
            }
            if agent.agent.query.is_none() {
                waiting = waiting.saturating_sub(1);
                if work == 0 && waiting >= NEWEST_ORDERS && !agent.agent.settings.is_first {
                    return true;
                }
                let terms = agent
                    .agent
                    .order
                    .as_ref()
                    .map_or(0, |order| order.goal.terms.len());
                work = work.saturating_sub(WORK_PER_REQUEST + terms as u64 / 16);
            }
            agent.agent.is_due = false;
            work = work.saturating_sub(agent.think(host) as u64 / TARGETS_PER_UNIT);
            false
        });
        self.shared.due.splice(..0, due);
    }

    fn for_each(&mut self, mut update: impl FnMut(AgentMut)) {
        for (id, agent) in &mut *self.agents {
            update(AgentMut::new(
                id,
                agent,
                self.world,
                self.fields,
                self.shared,
            ));
        }
    }
}

impl Clients for Agents<'_> {
    fn queue(&mut self) -> &mut RequestQueue {
        &mut self.shared.queue
    }

    fn revise(&mut self, agent: AgentId) {
        if let Some(mut agent) = self.get(agent) {
            agent.revise_targets();
        }
    }

    fn request(&mut self, agent: AgentId) -> Option<Request> {
        self.get(agent)?.request()
    }

    fn deliver(&mut self, agent: AgentId, answer: Answer) {
        if let Some(mut agent) = self.get(agent) {
            agent.deliver(answer);
        }
    }
}

impl Runtime {
    /// Adds an agent with no order. It does nothing until it has been placed.
    pub fn add(&mut self, name: Id, settings: Settings) -> AgentId {
        let id = self
            .agents
            .insert(Agent::new(name, settings, self.world.log.head()));
        self.shared.alarms.insert(id, f64::INFINITY);
        id
    }

    pub fn remove(&mut self, id: AgentId) {
        if let Some(mut agent) = self.agent(id) {
            agent.replace_order(None);
            agent.leave_crowd();
            agent.leave_swarm();
        }
        self.shared.queue.cancel(id);
        self.shared.alarms.remove(id);
        self.agents.remove(id);
    }

    #[inline]
    pub fn agent(&mut self, id: AgentId) -> Option<AgentMut<'_>> {
        let agent = self.agents.get_mut(id)?;
        Some(AgentMut::new(
            id,
            agent,
            &self.world,
            &self.fields,
            &mut self.shared,
        ))
    }

    fn all(&mut self) -> Agents<'_> {
        Agents {
            agents: &mut self.agents,
            world: &self.world,
            fields: &self.fields,
            shared: &mut self.shared,
        }
    }

    /// The tiles that the last search of each agent on a map visited, if those are being recorded.
    pub fn visited(&self, map: Id) -> impl Iterator<Item = Pos> {
        let on_map = self
            .agents
            .values()
            .filter(move |agent| agent.settings.map == map);
        on_map.flat_map(|agent| agent.visited.iter().copied())
    }

    /// Keeps indexes, fields and routes up to date, and answers requests. Returns the work done.
    pub fn plan(&mut self, budget: Budget, host: &impl Host, executor: Executor) -> u64 {
        let total = budget.work.max(1);
        self.plans += 1;
        let mut work = self.lift_fogs(total / 8);
        self.check_next_steps();
        work += self.seat_bodies((total / 4).max(LEAST_DISPLACED * WORK_PER_DISPLACED));

        // Indexes go first, so that all the rest find them repaired. Half is kept for searches, and
        // fields and indexes come back for whatever those leave.
        work += (self.world).maintain((total / 4).saturating_sub(work), self.plans);
        let fled = std::mem::take(&mut self.shared.fled);
        (self.fields).follow(&self.world, &self.shared.claims, host, &fled);
        work += self.review(total / 12);
        work += self
            .fields
            .update(&self.world, (total / 2).saturating_sub(work).max(1));
        self.note_waits_for_fields();

        let mut agents = Agents {
            agents: &mut self.agents,
            world: &self.world,
            fields: &self.fields,
            shared: &mut self.shared,
        };
        agents.think(total.max(LEAST_NEW_ORDERS * WORK_PER_REQUEST), host);
        let sources = Sources {
            world: &self.world,
            fields: &self.fields,
            executor,
        };
        let planner = &mut self.planner;
        work += planner.prepare(budget.searches.max(1), &self.world, &mut agents);
        work += planner.serve(
            total.saturating_sub(work).max(total / 4).max(1),
            sources,
            &mut agents,
        );
        let spare = total.saturating_sub(work).min(total.div_ceil(2));
        work += planner.serve_background(spare, sources, &mut agents);

        self.note_waits_for_answers();

        work += self.fields.update(&self.world, total.saturating_sub(work));
        work + self.world.maintain(total.saturating_sub(work), self.plans)
    }

    /// For doors that the game has opened: whoever waits at one knocks again if it is found shut.
    pub fn note_opened(&mut self, is_opened: impl Fn(Id) -> bool) {
        let waiting = self.agents.iter().filter(
            |(_, agent)| matches!(agent.barrier, Some(Barrier::Door(door)) if is_opened(Id(door))),
        );
        for id in Vec::from_iter(waiting.map(|(id, _)| id)) {
            if let Some(mut agent) = self.agent(id) {
                agent.set_barrier(None);
                agent.alert();
            }
        }
    }

    /// Lets agents with a fog see what is round them. Returns the work done.
    fn lift_fogs(&mut self, budget: u64) -> u64 {
        if !self.world.has_fog() {
            return 0;
        }
        let (mut left, mut found) = (budget.max(1), Vec::new());
        self.all()
            .for_each(|mut agent| found.extend(agent.look_round(&mut left)));
        for it in &found {
            if let Some(map) = self.world.map_mut(it.map) {
                map.reveal(&it.fog, it.tiles.iter().copied());
                self.world.commit(it.map, true);
            }
        }
        self.shared.outbox.discoveries.extend(found);
        budget.saturating_sub(left)
    }

    /// Brings agents and crowds into line with the chunked worlds. Call it straight after committing
    /// those, since their cells and their planes may have changed.
    pub fn follow_reshapings(&mut self) {
        if !self.world.reshapings.is_empty() {
            self.attach_all();
        }
        for reshaping in std::mem::take(&mut self.world.reshapings) {
            self.all().for_each(|mut it| it.follow_reshaping(reshaping));
            if let Some(on_map) = self.shared.swarms.0.get_mut(&reshaping.map) {
                on_map.swarm.reshape(reshaping.translation);
            }
            let navigators = self.world.navigators(reshaping.map);
            if let Some(on_map) = self.shared.crowds.0.get_mut(&reshaping.map)
                && !navigators.is_empty()
            {
                on_map.crowd.reshape(&navigators, reshaping.translation);
            }
        }
    }

    /// Lets agents and crowds start afresh on maps that have come, gone or changed their shape.
    fn attach_all(&mut self) {
        if std::mem::replace(&mut self.placements, self.world.placements()) != self.placements {
            self.all().for_each(|mut agent| _ = agent.attach());
            self.shared.crowds.drop_outdated(&self.world);
        }
    }

    /// Does what cannot wait after the maps have changed: no agent may take a step that is gone.
    fn check_next_steps(&mut self) {
        self.attach_all();
        let changes = self
            .world
            .log
            .since(std::mem::replace(&mut self.checked, self.world.log.head()));
        if changes.is_empty() {
            return;
        }
        for (&map, on_map) in &mut self.shared.crowds.0 {
            if changes.iter().any(|change| change.place.map == map) {
                on_map
                    .crowd
                    .turn_back_from_walls(&self.world.navigators(map));
            }
        }
        let edited = Area::of(changes);
        self.all()
            .for_each(|mut agent| agent.check_next_step(&edited));
        self.shared.unseated.append(&mut self.crowded);
    }

    /// Finds places in the crowds for bodies that are new, or that the game has moved. One whose own
    /// tile is free takes that at once. Looking for another is work, and may wait for a later plan.
    /// Returns the work done.
    fn seat_bodies(&mut self, budget: u64) -> u64 {
        let mut unseated = std::mem::take(&mut self.shared.unseated);
        if self.plans.is_multiple_of(RETRY_EVERY) {
            unseated.append(&mut self.crowded);
        }
        // Those who will not move choose first.
        let yields = |agent: &Agent| {
            agent.settings.walks && agent.settings.body == Some(super::Body::Yielding)
        };
        unseated.sort_by_key(|&id| (self.agents.get(id).map(yields), id));
        unseated.dedup();
        let mut work = 0;
        for id in unseated {
            let is_displaced = self.agent(id).is_some_and(|agent| agent.is_on_taken_tile());
            if is_displaced && work >= budget {
                self.shared.unseated.push(id);
                continue;
            }
            work += WORK_PER_DISPLACED * u64::from(is_displaced);
            if self.agent(id).is_some_and(|mut agent| !agent.join_crowd()) {
                // One that the game moves takes its tile as soon as that is free.
                let list = if self.agents[id].settings.walks {
                    &mut self.crowded
                } else {
                    &mut self.shared.unseated
                };
                list.push(id);
            }
        }
        work
    }

    /// Lets agents read the change log in turn, for about `budget` units of work.
    fn review(&mut self, budget: u64) -> u64 {
        if self.sweep.is_empty() {
            // Fields and paused searches read the log on every plan, so they are no further behind.
            self.world.log.trim(self.swept);
            if std::mem::replace(&mut self.swept, self.world.log.head()) != self.swept {
                self.sweep.extend(self.agents.keys());
            }
        }
        let mut parts = 0;
        while parts <= budget.saturating_mul(PARTS_PER_UNIT)
            && let Some(id) = self.sweep.pop_front()
        {
            parts += self.agent(id).map_or(0, |mut agent| agent.review());
        }
        parts / PARTS_PER_UNIT
    }
}
