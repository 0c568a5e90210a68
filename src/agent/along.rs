//! Keeping count of how far an agent has got along a path that the game has given it.

use super::state::AgentMut;
use crate::grid::Node;
use crate::planner::{Aim, Method, Order, Progress};
use crate::world::GraphView;

/// A round agent that cuts a corner can miss one tile, so the next two count.
const TILES_AHEAD: usize = 2;

impl AgentMut<'_> {
    /// Whether the agent's route is a given path, which it must not leave.
    #[inline]
    pub(super) fn keeps_to_path(&self) -> bool {
        (self.agent.route.as_ref()).is_some_and(|it| matches!(it.query.method, Method::Given(_)))
    }

    pub(super) fn progress(&self) -> Progress {
        let reached = self.agent.order.as_ref().map_or(0, Order::reached);
        Progress {
            reached,
            may_be_beside: reached > 0 || self.agent.settings.disc.is_some(),
        }
    }

    /// Advances the order's `reached` when the agent enters one of the next tiles of its given path.
    #[inline]
    pub(super) fn note_progress(&mut self, graph: GraphView, node: Node) {
        if !self.keeps_to_path() {
            return;
        }
        let Some(Order {
            aim: Aim::Along { reached, .. },
            goal,
            ..
        }) = &mut self.agent.order
        else {
            return;
        };
        let tile = graph.shape().pos(node);
        let mut ahead = goal.targets.iter().skip(*reached).take(1 + TILES_AHEAD);
        let Some(steps @ 1..) = ahead.position(|&it| it == tile) else {
            return;
        };
        *reached += steps;
        // A loaded game finds the agent's place by the nearest tile, which is this one or the next.
        // That is not enough where the path has been on that tile before.
        let (behind, ahead) = goal.targets.split_at(*reached);
        if ahead.iter().take(2).any(|tile| behind.contains(tile)) {
            self.shared.outbox.moved_on.push(self.agent.name);
        }
    }
}
