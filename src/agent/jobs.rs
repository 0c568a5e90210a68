//! Choosing one of several entities, claiming it, and giving it up.

use std::sync::Arc;

use super::state::{AgentMut, Phase, TakenPositions};
use crate::planner::{Aim, Host, Order, Route, Shortlist};
use crate::world::NavError;

impl AgentMut<'_> {
    /// Takes up a new order, with the choice that it has made or was saved with, if that is still to be had.
    pub(super) fn replace_order(&mut self, order: Option<Order>) {
        let (name, claims) = (self.agent.name, &mut self.shared.claims);
        if let Some(target) = self.agent.order.as_ref().and_then(Order::chosen) {
            claims.free(target, name);
        }
        self.agent.order = order;
        self.agent.taken = TakenPositions::default();
        self.agent.shortlist = Shortlist::default();
        if let Some(order) = self.agent.order.as_mut().filter(|order| order.claims)
            && order
                .chosen()
                .is_some_and(|target| !claims.take(target, name))
        {
            self.set_choice(None);
        }
    }

    /// The same order again keeps the choice that has been made for it.
    pub(super) fn carry_choice_over(&mut self, order: &mut Order) {
        if let Some(old) = self
            .agent
            .order
            .as_ref()
            .filter(|old| old.chosen().is_some())
            && order.aim == (Aim::NearestEntity { chosen: None })
            && *old
                == (Order {
                    aim: old.aim,
                    ..order.clone()
                })
        {
            order.aim = old.aim;
            self.shared.outbox.moved_on.push(self.agent.name);
        }
    }

    fn set_choice(&mut self, chosen: Option<usize>) {
        if let Some(order) = &mut self.agent.order {
            order.aim = Aim::NearestEntity { chosen };
            self.agent.shortlist = Shortlist::default();
            self.shared.outbox.moved_on.push(self.agent.name);
        }
    }

    /// Frees the entity that it has chosen, and has it choose again. Returns false if it has chosen none.
    pub(super) fn give_up_choice(&mut self) -> bool {
        let Some(target) = self.agent.order.as_ref().and_then(Order::chosen) else {
            return false;
        };
        self.shared.claims.free(target, self.agent.name);
        self.shared.queue.cancel(self.id);
        self.set_choice(None);
        self.forget_query();
        self.replan();
        true
    }

    pub(super) fn give_up_vanished_choice(&mut self, host: &impl Host) {
        let chosen = self.agent.order.as_ref().and_then(Order::chosen);
        if chosen.is_some_and(|target| host.locate(target, self.world).is_none()) {
            self.give_up_choice();
        }
    }

    /// Whether it has yet to choose an entity, and is to claim that.
    pub(super) fn is_claiming(&self) -> bool {
        (self.agent.order.as_ref()).is_some_and(|order| order.claims && order.is_choosing())
    }

    /// For a search that is about to begin: leaves out the entities that have been claimed since it asked.
    pub(super) fn skip_claimed(&mut self) {
        let (Some(order), Some(query)) = (&self.agent.order, &self.agent.query) else {
            return;
        };
        let is_free = |nth: usize| self.shared.claims.claimant(order.candidates[nth]).is_none();
        let narrowed = query.keeping(is_free);
        if narrowed.goal.targets.is_empty() {
            self.agent.query = None;
            self.fail(NavError::AllClaimed);
        } else {
            self.agent.query = Some(Arc::new(narrowed));
        }
    }

    /// Chooses the entity that a route has been found to, if it has yet to. Returns false if another has
    /// claimed that meanwhile.
    pub(super) fn choose(&mut self, route: &mut Route) -> bool {
        let is_answer =
            route.shortfall.is_none() && self.agent.query.as_ref() == Some(&route.query);
        let Some(order) = (self.agent.order.as_ref()).filter(|it| it.is_choosing() && is_answer)
        else {
            return true;
        };
        let chosen = route.query.owner(route.target);
        if order.claims && !(self.shared.claims).take(order.candidates[chosen], self.agent.name) {
            return false;
        }
        route.query = Arc::new(
            route
                .query
                .with_targets(route.query.targets_given(route.target)),
        );
        route.target = 0;
        self.agent.query = Some(route.query.clone());
        self.set_choice(Some(chosen));
        if self.agent.phase() == Phase::Arrived {
            self.stand();
        }
        if self.agent.has_walker() {
            // Only the choice is made by a search.
            self.forget_query();
        }
        true
    }
}
