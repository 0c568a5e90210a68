//! What the game has been told about an agent, and the lists of later work that the agent is on.

use super::outbox::Event;
use super::shared::Shared;
use crate::grid::{Barrier, Node};
use crate::planner::AgentId;
use crate::world::{GraphView, Id};

#[derive(Debug, Default)]
pub(super) struct Signals {
    pub id: AgentId,
    /// The engine's name for the agent.
    pub name: Id,
    /// The last tile reported. `None` between journeys, since a journey's start is not entered.
    pub entered: Option<Node>,
    /// What its next step waits for.
    pub barrier: Option<Barrier>,
    pub is_blocked: bool,
    /// Whether the agent's route still has to be announced, and whether the game still needs the tiles of its path.
    pub is_unannounced: bool,
    pub has_new_path: bool,
    /// Whether it is listed for the next report, for the next plan and for the next frame.
    pub is_changed: bool,
    pub is_due: bool,
    pub is_alert: bool,
}

impl Signals {
    pub fn emit(&self, event: Event, shared: &mut Shared) {
        shared.outbox.events.push((self.name, event));
    }

    /// Lists the agent for the next report.
    #[inline]
    pub fn touch(&mut self, shared: &mut Shared) {
        if !std::mem::replace(&mut self.is_changed, true) {
            shared.outbox.changed.push(self.id);
        }
    }

    pub fn note_new_path(&mut self, shared: &mut Shared) {
        self.has_new_path = true;
        self.touch(shared);
    }

    /// Lists the agent for the next plan.
    pub fn wake(&mut self, shared: &mut Shared) {
        if !std::mem::replace(&mut self.is_due, true) {
            shared.due.push(self.id);
        }
    }

    /// Makes the next frame update the agent fully, instead of letting it coast.
    #[inline]
    pub fn alert(&mut self, shared: &mut Shared) {
        self.is_alert = true;
        shared.alarms[self.id] = 0.0;
    }

    /// Reports a tile, unless it was the last to be reported. Returns whether it is new.
    #[inline]
    pub fn enter_tile(&mut self, graph: GraphView, node: Node, shared: &mut Shared) -> bool {
        let is_new = self.entered.replace(node) != Some(node);
        if is_new && !shared.outbox.omits_tiles {
            self.emit(Event::Entered(graph.shape().pos(node)), shared);
        }
        is_new
    }
}
