//! Agents that go as far as their speed takes them, through each other.

use super::Flow;
use crate::agent::state::{AgentMut, Phase};
use crate::grid::Edge;
use crate::world::{GraphView, Stride};

impl AgentMut<'_> {
    /// Spends the agent's time on its own stride. That is every move of an agent with no body, and
    /// the link to another map for any agent.
    pub(super) fn travel(&mut self, graph: GraphView) -> Flow {
        let must_stay = self.must_stay_on_map();
        let (phase, agent) = (self.agent.phase(), &mut *self.agent);
        let Some(stride) = agent.stride.as_mut().filter(|_| phase != Phase::Planning) else {
            return Flow::Stop;
        };
        if stride.is_link && must_stay {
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
            stride => stride.map_or(Flow::Stop, |stride| self.reach_tile(graph, stride.to)),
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
        let stride = Stride::over(graph.grid(), edge, agent.position.point, end);
        agent.stride = Some(stride);
        self.spend(stride.cost);
        Flow::GoOn
    }
}
