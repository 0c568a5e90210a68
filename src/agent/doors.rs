//! Waiting at a closed door, or for a look at a tile in the fog.

use super::outbox::Event;
use super::state::AgentMut;
use crate::grid::{Barrier, Edge};
use crate::world::{GraphView, Id};

impl AgentMut<'_> {
    /// Notes what holds up its next step, and tells the game of a door.
    #[inline]
    pub(super) fn set_barrier(&mut self, barrier: Option<Barrier>) {
        if std::mem::replace(&mut self.agent.barrier, barrier) == barrier {
            return;
        }
        self.touch();
        self.stir();
        if let Some(Barrier::Door(door)) = barrier {
            self.emit(Event::DoorReached(Id(door)));
        }
    }

    /// `None` if nothing holds up its next step, or its crowd sees to that.
    #[inline]
    pub(super) fn wait_at_barrier(&mut self, graph: GraphView, edge: Edge) -> Option<Barrier> {
        graph
            .grid()
            .barriers_revision()
            .filter(|_| !self.agent.is_moved_by_crowd())?;
        let barrier = graph.grid().barrier(edge.from, edge.to, edge.dir);
        self.set_barrier(barrier);
        // It looks again on every frame.
        barrier.inspect(|_| self.alert())
    }
}
