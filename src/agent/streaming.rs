//! What an agent does when the chunks of its world come and go.

use glam::Vec2;

use super::outbox::Event;
use super::state::AgentMut;
use crate::search::Algorithm;
use crate::world::{GraphView, Reshaping, Stride};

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

    /// Reports the tile of a step that it is more than half through, since its next route starts there.
    fn report_tile_ahead(&mut self) {
        self.agent.drift_until(self.shared.clock);
        let is_smooth = self.agent.route.as_ref().is_some_and(|it| it.query.smooth);
        let is_unreported =
            |it: &&Stride| !it.is_link && !is_smooth && self.agent.entered != Some(it.to);
        let point = self.agent.position.point;
        if let Some((stride, graph)) = self.stride().filter(is_unreported).zip(self.graph())
            && stride.is_past_middle(point)
        {
            let shape = graph.shape();
            self.emit(Event::Entered(
                shape.layout().tile_under(point, shape.origin()),
            ));
        }
    }

    /// Forgets its route and stays where it is. It asks again once it has a tile to start from.
    pub(super) fn lose_ground(&mut self) {
        if self.agent.phase().is_walking() {
            self.report_tile_ahead();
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
