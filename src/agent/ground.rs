//! What a kind of motion may read and change. A motion can read the agent's route and phase, but cannot change them.

use super::journey::Journey;
use super::outbox::Event;
use super::position::Position;
use super::settings::Settings;
use super::shared::Shared;
use super::signals::Signals;
use super::task::Task;
use super::turns::Turn;
use crate::grid::Barrier;
use crate::world::{GraphView, Id, World, barrier_of};

pub(super) struct Ground<'a> {
    pub world: &'a World,
    pub graph: GraphView<'a>,
    pub settings: &'a Settings,
    pub journey: &'a Journey,
    pub task: &'a Task,
    /// In tiles a second.
    pub speed: f32,
    /// The seconds of this frame that the agent has yet to spend.
    pub time: &'a mut f32,
    pub position: &'a mut Position,
    pub signals: &'a mut Signals,
    pub shared: &'a mut Shared,
}

impl Ground<'_> {
    #[inline]
    pub fn turn(&self) -> Option<&Turn> {
        self.shared.turns.of(self.settings)
    }

    /// Keeps the agent's turn from ending in this frame. Returns false if it has no turns.
    #[inline]
    pub fn stir(&mut self) -> bool {
        self.shared.turns.stir(self.settings)
    }

    /// Notes what holds up the next step, and tells the game of a door.
    #[inline]
    pub fn set_barrier(&mut self, barrier: Option<Barrier>) {
        if std::mem::replace(&mut self.signals.barrier, barrier) == barrier {
            return;
        }
        self.signals.touch(self.shared);
        self.stir();
        if let Some(Barrier::Door(door)) = barrier {
            self.signals.emit(Event::DoorReached(Id(door)), self.shared);
        }
    }

    /// Like [`set_barrier`](Self::set_barrier), but checks again on every frame. Returns whether the agent must wait.
    #[inline]
    pub fn wait_at(&mut self, barrier: Option<Barrier>) -> bool {
        self.set_barrier(barrier);
        if barrier.is_some() {
            self.signals.alert(self.shared);
        }
        barrier.is_some()
    }

    /// What holds up the next link.
    pub fn barrier_beyond(&self) -> Option<Barrier> {
        let link = self.journey.next_link()?;
        barrier_of(
            self.world.graph(link.to.map, &self.settings.profile).ok()?,
            link,
        )
    }

    #[inline]
    pub fn set_blocked(&mut self, is_blocked: bool, by: Option<Id>) {
        if self.journey.phase.is_walking()
            && std::mem::replace(&mut self.signals.is_blocked, is_blocked) != is_blocked
        {
            self.signals.touch(self.shared);
            if is_blocked {
                self.signals.emit(Event::Blocked { by }, self.shared);
            }
        }
    }
}
