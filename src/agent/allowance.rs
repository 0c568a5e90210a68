//! What an agent may do in a turn of its map, and what that turn waits for.

use super::state::{AgentMut, Phase};
use crate::grid::{Cost, cost_to_f64};
use crate::planner::{Aim, Method};
use crate::world::{GraphView, LEAST_ALLOWANCE, Path};

/// A turn waits this many plans at most for those who have a route to walk meanwhile, since their targets may never stop.
const PATIENCE: u32 = 120;

impl AgentMut<'_> {
    #[inline]
    pub(super) fn is_turn_based(&self) -> bool {
        self.shared.turns.0.contains_key(&self.agent.settings.map)
    }

    /// The cost that it may still spend in this turn, wherever that is kept.
    fn allowance(&mut self) -> &mut f32 {
        let on_map = self.shared.crowds.0.get_mut(&self.agent.settings.map);
        match self.agent.member.zip(on_map) {
            Some((member, on_map)) => &mut on_map.crowd.member_mut(member).allowance,
            None => &mut self.agent.allowance,
        }
    }

    /// Whether it must wait for another turn before it begins a step.
    #[inline]
    pub(super) fn awaits_turn(&mut self) -> bool {
        let turns = self.shared.turns.0.get(&self.agent.settings.map);
        let is_running = turns
            .filter(|_| self.agent.settings.walks)
            .map(|it| it.is_running);
        is_running.is_some_and(|is_running| !is_running || *self.allowance() < LEAST_ALLOWANCE)
    }

    /// Charges it for a step that it has begun.
    #[inline]
    pub(super) fn spend(&mut self, cost: f32) {
        if self.stir() {
            *self.allowance() -= cost;
        }
    }

    pub(super) fn spend_on_link(&mut self, cost: Cost) {
        self.spend(cost_to_f64(cost) as f32);
    }

    /// Keeps the turn of its map from ending in this frame. Returns false if that has none.
    #[inline]
    pub(super) fn stir(&mut self) -> bool {
        let turns = self.shared.turns.0.get_mut(&self.agent.settings.map);
        turns.map(|it| it.has_stirred = true).is_some()
    }

    /// Gives it its allowance for a turn of this length. What was left of the last is lost.
    pub(super) fn begin_turn(&mut self, seconds: f32) {
        let gain = self.agent.speed * seconds;
        let allowance = self.allowance();
        *allowance = allowance.min(0.0) + gain;
        self.alert();
    }

    /// Keeps its turn going if it is in the middle of a step.
    pub(super) fn hold_turn(&mut self) {
        let is_stepping = match self.member().and_then(|member| member.transit.as_ref()) {
            Some(transit) => !transit.is_stuck(),
            None => {
                self.agent.stride.is_some() && self.agent.settings.walks && self.agent.speed > 0.0
            }
        };
        if is_stepping {
            self.stir();
        }
    }

    /// Whether its order is a field that has yet to catch up with its target or with the edits.
    pub(super) fn awaits_field(&self) -> bool {
        let aim = self.agent.order.as_ref().map(|order| order.aim);
        matches!(aim, Some(Aim::Field { field, flee }) if self.fields.is_catching_up(field, flee))
    }

    /// Whether it has asked something that it needs to know for its next step.
    pub(super) fn awaits_answer(&self, waited: u32) -> bool {
        let is_new = self.agent.query.is_none() && self.agent.is_due;
        let has_asked = self.shared.queue.is_waiting(self.id);
        match self.agent.phase() {
            Phase::Planning => has_asked || is_new,
            Phase::Replanning => (has_asked || is_new) && waited < PATIENCE,
            _ => has_asked && waited < PATIENCE,
        }
    }

    /// For one that has read its next step off a field, maybe turns ago: reads it again. Returns false if it must wait.
    pub(super) fn reread_field(&mut self, graph: GraphView) -> bool {
        if self.awaits_field() {
            return false;
        }
        let Some(route) = &mut self.agent.route else {
            return true;
        };
        if let Method::Field {
            field,
            flee,
            whole: false,
        } = route.query.method
        {
            let (shape, limit) = (graph.shape(), route.query.goal.limit);
            let field = self.fields.get(field, self.world);
            let step = field.and_then(|it| it.step(graph, shape.pos(route.path.at), flee, limit));
            if step != Ok(route.path.next().map(|node| shape.pos(node))) {
                route.path = Path::staying(route.path.at);
                self.agent.has_new_path = true;
            }
        }
        true
    }
}
