//! What an agent does when the chunks of its world come and go.

use glam::Vec2;

use super::state::AgentMut;
use crate::search::Algorithm;
use crate::world::{GraphView, Reshaping};

impl AgentMut<'_> {
    pub(super) fn follow_reshaping(&mut self, Reshaping { map, translation }: Reshaping) {
        let (own, agent) = (self.agent.settings.map, &mut *self.agent);
        if translation != Vec2::ZERO {
            let mut first = own;
            for route in agent
                .route
                .iter_mut()
                .chain(agent.legs.iter_mut().flatten())
            {
                route.translate(first, map, translation);
                first = route.end.map;
            }
        }
        if own != map {
            return;
        }
        agent.position.translate(translation);
        agent.target.point += translation;
        (agent.stride.iter_mut()).for_each(|stride| stride.translate(translation));
        // This walker is told which tiles there are.
        if matches!(agent.algorithm, Algorithm::Micromouse { .. }) {
            agent.walk = None;
        }
        if self
            .graph()
            .is_some_and(|graph| self.has_lost_ground(graph))
        {
            self.lose_ground();
        }
    }

    /// Whether the tile under it, or one that it takes up in its crowd, is unloaded.
    fn has_lost_ground(&self, graph: GraphView) -> bool {
        let mut held = (self.member().into_iter()).flat_map(|member| member.cells());
        graph.is_unloaded(self.agent.position.point)
            || held.any(|node| !graph.grid().cell(node).is_inside())
    }

    /// Forgets its route and stays where it is. It asks again once it has a tile to start from.
    pub(super) fn lose_ground(&mut self) {
        if self.agent.phase().is_walking() {
            self.stand();
        }
        if self.agent.member.is_some() {
            self.leave_crowd();
            self.shared.unseated.push(self.id);
        }
        self.forget_query();
        self.shared.queue.cancel(self.id);
        self.agent.route = None;
        self.agent.stride = None;
        self.agent.entered = None;
        self.agent.crossing = None;
        self.alert();
    }
}
