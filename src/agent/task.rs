//! An agent's order, and the query that the order currently resolves to.

use std::sync::Arc;

use super::shared::Shared;
use super::signals::Signals;
use super::solver::Solver;
use crate::grid::Pos;
use crate::planner::{Aim, Order, Pursuit, Query};
use crate::world::{Id, NavError};

/// What an agent knew of its many targets when it asked for the nearest.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Look {
    pub frame: u32,
    /// How many changes to targets had been reported.
    pub news: u64,
    /// A hash of what can be seen on the maps, or of their fogs, if the query depends on sight or fog.
    pub view: u64,
}

/// Every step reads the stage and the aim, so those come first.
#[derive(Debug, Default)]
#[repr(C)]
pub(super) struct Task {
    /// The stage of the order that the engine knows of.
    stage: Option<usize>,
    pub order: Option<Order>,
    /// `None` until the order has been resolved.
    pub query: Option<Arc<Query>>,
    /// Whether the target has moved since then.
    pub has_target_moved: bool,
    /// For an order to end in sight of a target: a stamp of the state of sight around the target.
    pub sighted: Option<u64>,
    /// For an agent that is choosing a target: the state of its targets when it last asked.
    pub last_look: Look,
    pub solver: Solver,
    /// The tiles that the last search visited, if those are being recorded.
    pub visited: Vec<Pos>,
}

impl Task {
    #[inline]
    pub fn aim(&self) -> Option<&Aim> {
        Some(&self.order.as_ref()?.aim)
    }

    /// Sets the agent's order, and returns whether the agent already had that order. If the order was saved
    /// with a chosen target, the agent keeps that target while it is available.
    pub fn replace_order(
        &mut self,
        mut order: Option<Order>,
        signals: &Signals,
        shared: &mut Shared,
    ) -> bool {
        self.stage = order.as_ref().and_then(|it| it.aim.stage());
        if let (Some(new), Some(old)) = (&mut order, &self.order)
            && new.options == old.options
        {
            new.aim.succeed(&old.aim);
        }
        if let Some(new) = &mut order {
            new.aim.share(&mut shared.targets);
        }
        let is_same = self.order == order;
        self.order = order;
        self.commit(signals, shared);
        is_same
    }

    /// The one entity that the agent is after.
    pub fn entity(&self) -> Option<Id> {
        self.aim()?.entity()
    }

    /// Call it after the aim may have moved on.
    #[inline]
    pub fn note_stage(&mut self, signals: &Signals, shared: &mut Shared) {
        if self.aim().and_then(Aim::stage) != self.stage {
            self.commit(signals, shared);
        }
    }

    /// Claims the chosen entity, or drops the choice if another agent has claimed it. Tells the engine about a new stage.
    fn commit(&mut self, signals: &Signals, shared: &mut Shared) {
        let claim = self
            .order
            .as_ref()
            .filter(|it| it.options.claims)
            .and_then(|it| it.aim.entity());
        if !shared.targets.claim(signals.name, claim)
            && let Some(order) = &mut self.order
        {
            _ = order.aim.recover(NavError::AllClaimed);
        }
        let stage = self.aim().and_then(Aim::stage);
        if std::mem::replace(&mut self.stage, stage) != stage {
            shared.outbox.moved_on.push(signals.id);
        }
    }

    pub fn set_query(&mut self, query: Option<Arc<Query>>) {
        self.query = query;
        self.has_target_moved = false;
        self.solver.walk = None;
    }
}
