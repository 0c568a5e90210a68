//! All that the engine can tell one agent, and ask of it.

use glam::Vec2;

use super::journey::{Phase, Setbacks};
use super::motion::{Locomotion, Motion};
use super::replan::Reason;
use super::report::{Report, report};
use super::settings::{Gait, Settings};
use super::shared::Context;
use super::solver::WalkerFactory;
use super::state::Agent;
use super::{placing, walking};
use crate::planner::{Order, Pursuit, Route};
use crate::search::Algorithm;
use crate::world::Id;

pub(crate) struct AgentMut<'a> {
    pub(super) agent: &'a mut Agent,
    pub(super) cx: Context<'a>,
}

/// How far an agent has got, as a saved game must know it.
pub(crate) struct Assignment {
    pub agent: Id,
    pub map: Id,
    /// The map of the agent's goal, once the agent has changed maps, and the stage of its aim.
    pub goal_map: Option<Id>,
    pub stage: Option<usize>,
    /// The agent's target entity.
    pub entity: Option<Id>,
}

impl AgentMut<'_> {
    /// Changes the agent's map, profile or kind of motion. Returns whether the agent must be placed again, which is always so
    /// if its map `is_renumbered`.
    pub fn configure(&mut self, settings: Settings, is_renumbered: bool) -> bool {
        let (agent, shared) = (&mut *self.agent, &mut *self.cx.shared);
        let old = std::mem::replace(&mut agent.settings, settings);
        let new = &agent.settings;
        if new.profile != old.profile {
            shared.usage.remove_agent(&old.profile);
            shared.usage.add_agent(&new.profile);
        }
        if new.is_first {
            shared.queue.put_first(agent.signals.id);
        }
        let is_same_kind =
            old.gait == new.gait || matches!([old.gait, new.gait], [Gait::Disc(_), Gait::Disc(_)]);
        let is_elsewhere =
            is_renumbered || !is_same_kind || (old.map, &old.profile) != (new.map, &new.profile);
        if is_elsewhere {
            placing::detach(agent, shared);
        }
        is_elsewhere
    }

    /// Sets the pace of `FollowPath`, in tiles a second on plain ground.
    pub fn set_speed(&mut self, speed: f32) {
        let agent = &mut *self.agent;
        let speed = match agent.settings.gait {
            Gait::Disc(disc) => disc.speed,
            // `max` also turns NaN into zero.
            _ => speed.max(0.0),
        };
        agent
            .motion
            .tune(agent.settings.gait, speed, self.cx.shared);
        if std::mem::replace(&mut agent.speed, speed) != speed
            || agent.settings.profile.disc.is_none()
        {
            agent.signals.alert(self.cx.shared);
        }
    }

    /// Gives a round agent a velocity in world space, as a knock-back would.
    pub fn set_velocity(&mut self, velocity: Vec2) {
        let to_plane = self
            .agent
            .graph(self.cx.world)
            .map(|it| it.geometry.to_plane);
        if let Motion::Round(round) = &mut self.agent.motion {
            round.push(velocity, to_plane, self.cx.shared);
        }
    }

    /// Sets the velocity in the world that the game wants a round agent to have.
    pub fn set_drive(&mut self, velocity: Vec2) {
        let to_plane = self
            .agent
            .graph(self.cx.world)
            .map(|it| it.geometry.to_plane);
        if let Motion::Round(round) = &mut self.agent.motion {
            round.drive(velocity, to_plane, self.cx.shared);
        }
    }

    /// Sets how the agent finds routes. If the method changes, an agent that has not arrived asks again.
    pub fn set_method(&mut self, algorithm: Algorithm, walker: Option<WalkerFactory>) {
        let solver = &mut self.agent.task.solver;
        if (solver.algorithm, &solver.factory) != (algorithm, &walker) {
            solver.algorithm = algorithm;
            solver.factory = walker;
            self.agent.react(Reason::NewQuestion, self.cx.shared);
        }
    }

    /// With `hold`, an agent that is between steps stays on its tile until its request is answered. Repeating the agent's
    /// current order changes nothing, except that the route is announced again.
    pub fn give_order(&mut self, order: Order, hold: bool) {
        let (agent, cx) = (&mut *self.agent, &mut self.cx);
        let is_same = agent
            .task
            .replace_order(Some(order), &agent.signals, cx.shared);
        agent.signals.touch(cx.shared);
        let answers = |it: &Route| it.is_reusable() && agent.task.query.as_ref() == Some(&it.query);
        if is_same && agent.journey.current_route().is_some_and(answers) {
            agent.signals.is_unannounced = true;
            return agent.signals.wake(cx.shared);
        }
        *agent.journey.setbacks = Setbacks::default();
        agent.motion.note_order(cx.shared);
        let is_on_tile =
            agent.settings.profile.disc.is_none() && agent.motion.stride(cx.shared).is_none();
        agent.react(
            Reason::NewOrder {
                hold: hold && is_on_tile,
            },
            cx.shared,
        );
    }

    pub fn withdraw_order(&mut self) {
        let (agent, cx) = (&mut *self.agent, &mut self.cx);
        if agent.task.order.is_some() {
            agent.task.replace_order(None, &agent.signals, cx.shared);
            agent.forget_query(cx.shared);
            agent.halt(Phase::Idle, cx);
        }
    }

    /// Changes the phase from `Planning` to the final phase that was saved, without sending an event.
    pub fn restore(&mut self, end: Phase) {
        if self.agent.journey.phase == Phase::Planning {
            self.agent.enter(end, self.cx.shared);
            self.agent.signals.has_new_path = false;
        }
    }

    /// Makes the agent walk to the centre of its tile if it has nothing else to do, as it was doing when the game was saved.
    pub fn settle_once_placed(&mut self) {
        self.agent.must_settle = true;
    }

    /// Tells the agent its world position. `is_moved` is true if the game has moved the agent, and false if its map or its
    /// parent has moved. Returns false if the agent cannot accept the position yet.
    pub fn place(&mut self, position: Vec2, is_moved: bool) -> bool {
        placing::place(self.agent, position, is_moved, &mut self.cx)
    }

    /// Records that the game says the agent has reached this many more tiles.
    pub fn advance_by_game(&mut self, tiles: usize) {
        if let (Some(graph), true) = (self.agent.graph(self.cx.world), self.agent.is_manual()) {
            walking::pass_tiles(self.agent, graph, tiles, &mut self.cx);
            self.agent.signals.alert(self.cx.shared);
        }
        self.agent.signals.touch(self.cx.shared);
    }

    pub fn assignment(&self) -> Assignment {
        let order = self.agent.task.order.as_ref();
        Assignment {
            agent: self.agent.signals.name,
            map: self.agent.settings.map,
            goal_map: order.and_then(|it| it.options.map),
            entity: self.agent.task.entity(),
            stage: order.and_then(|it| it.aim.stage()),
        }
    }

    /// Makes the next report complete, since the engine's copy may have been overwritten.
    pub fn report_again(&mut self) {
        self.agent.signals.has_new_path |= self.agent.journey.phase != Phase::Arrived;
        self.agent.signals.touch(self.cx.shared);
    }

    /// What has changed since the last report.
    #[inline]
    pub fn report(&mut self) -> Report {
        report(self.agent, self.cx.world, self.cx.shared)
    }
}
