//! Agents that go as far as their speed takes them, through each other.

use super::Flow;
use crate::agent::outbox::Pose;
use crate::agent::state::{Agent, Phase, Update};
use crate::grid::Edge;
use crate::world::{GraphView, Stride};

impl Agent {
    /// Moves it on with no look at the map, if it stays within its step. Most agents do on most frames.
    #[inline]
    pub(in crate::agent) fn cruise(&mut self, seconds: f32) -> Option<Pose> {
        let allowance = self.speed * seconds;
        let may_cruise = self.settings.walks && !self.is_alert && self.phase() != Phase::Planning;
        let stride = self
            .stride
            .as_mut()
            .filter(|stride| may_cruise && !stride.is_link && stride.outlasts(allowance))?;
        stride.advance(allowance);
        self.position.move_to(stride.point(), stride.jump);
        self.position.measure(seconds);
        Some(
            self.position
                .pose(self.name, self.length_ahead + stride.length_left()),
        )
    }
}

impl Update<'_> {
    /// Spends the agent's time on its own stride. That is every move of an agent with no body, and
    /// the link to another map for any agent.
    pub(super) fn travel(&mut self, graph: GraphView) -> Flow {
        self.agent.is_alert = false;
        let (phase, agent) = (self.agent.phase(), &mut *self.agent);
        let Some(stride) = agent.stride.as_mut().filter(|_| phase != Phase::Planning) else {
            return Flow::Stop;
        };
        if stride.is_link && phase == Phase::Replanning {
            self.stand();
            return Flow::Stop;
        }
        if !agent.settings.walks {
            // The game ends any other stride, and a link to another map takes no time.
            if !stride.leaves_map() {
                return Flow::Stop;
            }
        } else {
            if stride.is_link && agent.speed == 0.0 {
                return Flow::Stop;
            }
            // `max` turns the NaN of an infinite speed for no time into zero.
            let needed = stride.advance((agent.speed * agent.time).max(0.0));
            agent.position.move_to(stride.point(), stride.jump);
            agent.time = needed.map_or(0.0, |needed| {
                (agent.time - (needed / agent.speed).max(0.0)).max(0.0)
            });
            if needed.is_none() {
                return Flow::Stop;
            }
        }
        match agent.stride.take() {
            Some(stride) if stride.leaves_map() => self.change_map(),
            _ => self.reach_tile(graph),
        }
    }

    /// Starts the next step of its path, unless that is for its crowd or the game to do.
    pub(super) fn begin_step(&mut self, graph: GraphView, edge: Edge) -> Flow {
        let agent = &mut *self.agent;
        let Some(route) = agent
            .route
            .as_mut()
            .filter(|_| agent.settings.walks && agent.settings.body.is_none())
        else {
            return Flow::Stop;
        };
        let end = route.path.advance(graph.grid(), edge);
        agent.stride = Some(Stride::over(graph.grid(), edge, agent.position.point, end));
        Flow::GoOn
    }
}
