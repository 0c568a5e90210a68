//! All the agents, and the world that they are in.

use std::collections::VecDeque;

use glam::{Vec2, Vec3};
use slotmap::SlotMap;

use super::input::AgentMut;
use super::motion::Locomotion;
use super::replan::Reason;
use super::settings::Settings;
use super::shared::{Context, Shared};
use super::signals::Signals;
use super::state::Agent;
use super::turns::{TurnRule, TurnScope};
use super::{answers, asking, choosing, placing};
use crate::grid::{Barrier, Pos, cost_to_f64};
use crate::planner::{
    AgentId, Answer, Clients, Fields, Host, Planner, Request, RequestQueue, Targets,
};
use crate::world::{Cursor, GraphView, Id, World};

#[derive(Debug, Default)]
pub(crate) struct Runtime {
    pub world: World,
    pub fields: Fields,
    pub planner: Planner,
    pub shared: Shared,
    /// The work done since the last plan. It is charged to the next plan.
    pub(super) work_in_advance: u64,
    pub(super) agents: SlotMap<AgentId, Agent>,
    pub(super) backlog: Backlog,
    /// The world's placements, and the changes, that every agent's next step has been checked against.
    pub(super) placements: u64,
    pub(super) checked: Cursor,
    /// The changes up to the start of the present sweep of reviews.
    pub(super) swept: Cursor,
}

/// The agents that are still waiting for a pass to process them.
#[derive(Debug, Default)]
pub(super) struct Backlog {
    /// Agents that have not reviewed their routes in this sweep yet.
    pub sweep: VecDeque<AgentId>,
    /// Agents for which there was no room in their crowds.
    pub crowded: Vec<AgentId>,
    /// Agents that have time left in this frame.
    pub active: Vec<AgentId>,
}

/// The agents, apart from the planner that serves them.
pub(super) struct Agents<'a> {
    pub all: &'a mut SlotMap<AgentId, Agent>,
    pub cx: Context<'a>,
}

impl<'a> Agents<'a> {
    #[inline]
    pub fn with<T>(
        &mut self,
        id: AgentId,
        pass: impl FnOnce(&mut Agent, &mut Context<'a>) -> T,
    ) -> Option<T> {
        let agent = self.all.get_mut(id)?;
        agent.catch_up(self.cx.shared);
        Some(pass(agent, &mut self.cx))
    }

    pub fn for_each(&mut self, mut pass: impl FnMut(&mut Agent, &mut Context<'a>)) {
        for agent in self.all.values_mut() {
            agent.catch_up(self.cx.shared);
            pass(agent, &mut self.cx);
        }
    }
}

/// The agents, as the planner sees them.
pub(super) struct Askers<'a> {
    pub agents: Agents<'a>,
    pub host: &'a dyn Host,
}

impl Clients for Askers<'_> {
    fn queue(&mut self) -> &mut RequestQueue {
        &mut self.agents.cx.shared.queue
    }

    fn targets(&self) -> &Targets {
        &self.agents.cx.shared.targets
    }

    fn request(&mut self, agent: AgentId) -> Option<Request> {
        self.agents.with(agent, asking::request)?
    }

    fn deliver(&mut self, agent: AgentId, mut answer: Answer) {
        self.agents
            .with(agent, |agent, cx| match agent.graph(cx.world) {
                Some(graph) if graph.is_unloaded(agent.position.point) => {
                    placing::lose_ground(agent, graph, cx.shared)
                }
                Some(graph) => {
                    choosing::confirm(agent, &mut answer.outcome, self.host, cx);
                    answers::deliver(agent, graph, answer, cx)
                }
                None => {}
            });
    }
}

impl Runtime {
    /// Adds an agent with no order. It does nothing until it has been placed.
    pub fn add(&mut self, name: Id, settings: Settings) -> AgentId {
        if self.agents.is_empty() {
            self.begin_match();
        }
        self.shared.usage.add_agent(&settings.profile);
        let signals = |id| Signals {
            id,
            name,
            ..Signals::default()
        };
        let agent = |id| Agent::new(signals(id), settings, &self.world);
        let id = self.agents.insert_with_key(agent);
        self.shared.alarms.insert(id, f64::INFINITY);
        id
    }

    /// Clears all state that earlier agents have left behind, so that it cannot affect future agents.
    fn begin_match(&mut self) {
        let Shared {
            turns,
            outbox,
            targets,
            usage,
            ..
        } = std::mem::take(&mut self.shared);
        self.shared = Shared {
            turns,
            outbox,
            targets: targets.for_new_match(),
            usage,
            ..Shared::default()
        };
        self.agents = SlotMap::default();
        self.backlog = Backlog::default();
        self.planner.forget_searches();
    }

    pub fn remove(&mut self, id: AgentId) {
        if let Some(mut agent) = self.agents.remove(id) {
            self.shared.targets.claim(agent.signals.name, None);
            self.shared.usage.remove_agent(&agent.settings.profile);
            agent.motion.leave(&mut self.shared);
            self.shared.queue.cancel(id);
            self.shared.alarms.remove(id);
        }
        if self.agents.is_empty() {
            self.shared.usage.end_match();
        }
    }

    #[inline]
    pub fn agent(&mut self, id: AgentId) -> Option<AgentMut<'_>> {
        let Agents { all, cx } = self.split().0;
        let agent = all.get_mut(id)?;
        agent.catch_up(cx.shared);
        Some(AgentMut { agent, cx })
    }

    #[inline]
    pub(super) fn split(&mut self) -> (Agents<'_>, &mut Backlog, &mut Planner) {
        let cx = Context {
            world: &self.world,
            fields: &self.fields,
            shared: &mut self.shared,
        };
        (
            Agents {
                all: &mut self.agents,
                cx,
            },
            &mut self.backlog,
            &mut self.planner,
        )
    }

    #[inline]
    pub(super) fn all(&mut self) -> Agents<'_> {
        self.split().0
    }

    /// An agent's name, its graph and its position in the world.
    pub fn whereabouts(&self, id: AgentId) -> Option<(Id, GraphView<'_>, Vec2)> {
        let agent = self.agents.get(id)?;
        let graph = agent.graph(&self.world)?;
        Some((
            agent.signals.name,
            graph,
            graph
                .geometry
                .to_world
                .transform_point2(agent.position.point),
        ))
    }

    /// The link that an agent is crossing, the ground position of its far end, and the fraction of the wait that is over. The
    /// fraction is `None` while the game is moving the agent across.
    pub fn crossing(&self, id: AgentId) -> Option<(Id, Vec3, Option<f32>)> {
        let agent = self.agents.get(id)?;
        let (crossing, profile) = (agent.journey.crossing.as_ref()?, &agent.settings.profile);
        let (link, far) = (
            &crossing.link,
            self.world.placed(crossing.link.to.map, profile).ok()?,
        );
        let share = crossing.cost_left.map_or(0.0, |left| {
            1.0 - left / cost_to_f64(link.pace.units()) as f32
        });
        let is_carried = agent.is_in_the_air() && crossing.cost_left.is_none();
        Some((
            link.id,
            far.on_ground(far.geometry.world(link.to.tile)),
            (!is_carried).then_some(share),
        ))
    }

    /// The agents that have paused for their events. The game may have moved them, or changed their speed.
    pub fn paused(&self) -> impl Iterator<Item = Id> {
        (self.backlog.active.iter()).filter_map(|&id| Some(self.agents.get(id)?.signals.name))
    }

    /// The tiles that the last search of each agent on a map visited, if those are being recorded.
    pub fn visited(&self, map: Id) -> impl Iterator<Item = Pos> {
        let on_map = self
            .agents
            .values()
            .filter(move |it| it.settings.map == map);
        on_map.flat_map(|it| it.task.visited.iter().copied())
    }

    /// Says who has turns, by which rule, and whether a turn is due.
    pub fn set_turns(&mut self, turns: impl Iterator<Item = (TurnScope, TurnRule, bool)>) {
        let changed = self.shared.turns.set(turns);
        if changed.is_empty() {
            return;
        }
        self.all().for_each(|agent, cx| {
            // An agent that has waited for a turn may now go on, and nothing is smoothed in turns.
            agent.signals.alert(cx.shared);
            let is_smoothed = agent
                .task
                .order
                .as_ref()
                .is_some_and(|it| it.options.smooth);
            if is_smoothed && changed.contains(&TurnScope::Map(agent.settings.map)) {
                agent.react(Reason::NewQuestion, cx.shared);
            }
        });
    }

    /// Handles doors that the game has opened. If such a door has closed again, an agent that waits there reports it again.
    pub fn note_opened(&mut self, is_opened: impl Fn(Id) -> bool) {
        for agent in self.agents.values_mut() {
            if (agent.signals.barrier)
                .take_if(|it| matches!(*it, Barrier::Door(door) if is_opened(Id(door))))
                .is_some()
            {
                self.shared.turns.stir(&agent.settings);
                agent.signals.touch(&mut self.shared);
                agent.signals.alert(&mut self.shared);
            }
        }
    }

    /// Updates agents and crowds after chunks have been loaded or unloaded. Call it right after committing the chunked worlds,
    /// since their cells and their planes may have changed.
    pub fn follow_reshapings(&mut self) {
        if !self.world.reshapings.is_empty() {
            self.attach_all();
        }
        for reshaping in std::mem::take(&mut self.world.reshapings) {
            self.all()
                .for_each(|agent, cx| placing::follow_reshaping(agent, reshaping, cx));
            if let Some(on_map) = self.shared.swarms.maps.get_mut(&reshaping.map) {
                on_map.reshape(reshaping.translation);
            }
            let navigators = self.world.navigators(reshaping.map);
            if let (Some(on_map), false) = (
                self.shared.crowds.0.get_mut(&reshaping.map),
                navigators.is_empty(),
            ) {
                on_map.reshape(&navigators, reshaping.translation);
            }
        }
    }

    /// Lets agents and crowds start afresh on maps that have come, gone or changed their shape.
    pub(super) fn attach_all(&mut self) {
        if std::mem::replace(&mut self.placements, self.world.placements()) != self.placements {
            self.all()
                .for_each(|agent, cx| _ = placing::attach(agent, cx));
            self.shared.crowds.drop_outdated(&self.world);
        }
    }
}
