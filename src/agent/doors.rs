//! Waiting at a closed door, or for a look at a tile in the fog.

use super::outbox::Event;
use super::state::AgentMut;
use crate::grid::{Barrier, Edge};
use crate::world::{GraphView, Id};

/// A game that moves an agent itself is told of a barrier this many steps ahead, which is as far as it can safely go in a frame.
const SHOWN_AHEAD: usize = 16;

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
        if self.is_moved_by_game() {
            // The game is kept told of the barriers further on too.
            self.touch();
        }
        self.wait_at(graph.grid().barrier_of(edge))
    }

    pub(super) fn wait_at(&mut self, barrier: Option<Barrier>) -> Option<Barrier> {
        self.set_barrier(barrier);
        // It looks again on every frame.
        barrier.inspect(|_| self.alert())
    }

    /// What is on the far end of the link by which its route leaves its map, unless it has entered that.
    pub(super) fn barrier_beyond(&self) -> Option<Barrier> {
        let onward = self.agent.route.as_ref()?.beyond.last();
        let end = onward.filter(|_| self.agent.crossing.is_none())?.link.to;
        let far = (self.world.graph(end.map, &self.agent.settings.profile)).ok()?;
        far.grid().barrier_on(far.shape().node(end.tile)?)
    }

    /// How many steps of its path come before one that must wait.
    pub(super) fn steps_to_barrier(&self) -> Option<usize> {
        if !self.is_moved_by_game() {
            return self.agent.barrier.map(|_| 0);
        }
        let grid = self.graph()?.grid();
        grid.barriers_revision()?;
        let mut ahead = self.path()?.edges(grid).take(SHOWN_AHEAD);
        let steps = ahead.position(|it| it.is_some_and(|it| grid.barrier_of(it).is_some()))?;
        Some(steps + usize::from(self.agent.stride.is_some()))
    }

    fn is_moved_by_game(&self) -> bool {
        !self.agent.settings.walks && self.agent.settings.disc.is_none()
    }
}
