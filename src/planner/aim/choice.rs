//! The cheapest of some entities, which is then chased.

use std::sync::Arc;

use glam::Vec2;

use super::chase::{Chase, keep_off};
use super::{Aim, Pursuit, Tracking};
use crate::planner::firing::Shortlist;
use crate::planner::{Asker, Claims, Options, Query, Route, User};
use crate::search::NoPath;
use crate::world::{GraphView, Id, NavError};

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Choice {
    candidates: Vec<Id>,
    chosen: Option<usize>,
    shortlist: Shortlist,
}

impl Choice {
    pub fn new(candidates: Vec<Id>, chosen: Option<usize>) -> Self {
        Self {
            candidates,
            chosen,
            shortlist: Shortlist::default(),
        }
    }

    fn set_choice(&mut self, chosen: Option<usize>) {
        self.chosen = chosen;
        self.shortlist = Shortlist::default();
    }
}

impl Pursuit for Choice {
    fn targets(&self, options: &Options, asker: Asker) -> Result<Query, NavError> {
        if let Some(chosen) = self.entity() {
            return Chase(chosen).targets(options, asker);
        }
        let graph = asker.graph_of(options.map)?;
        let mut query = options.query(graph.map, &[]);
        let mut reason = NavError::TargetGone;
        for (nth, &target) in self.candidates.iter().enumerate() {
            if options.claims && asker.claims.claimant(target).is_some() {
                if asker.host.exists(target) {
                    reason = NavError::AllClaimed;
                }
            } else if let Ok((on, tiles)) = asker.tiles_of(target, options) {
                if on.map == graph.map {
                    keep_off(&mut query, graph, &tiles);
                    query.owners.extend(tiles.iter().map(|_| nth));
                    query.goal.targets.extend(tiles);
                } else if reason == NavError::TargetGone {
                    reason = NoPath::GoalOffMap.into();
                }
            }
        }
        query.has_choice = true;
        (!query.owners.is_empty()).then_some(query).ok_or(reason)
    }

    fn user(&self) -> User {
        User::Entity
    }

    fn tracking(&self) -> Tracking {
        self.entity().map_or(Tracking::Survey, |_| Tracking::Entity)
    }

    fn entity(&self) -> Option<Id> {
        self.candidates.get(self.chosen?).copied()
    }

    fn stage(&self) -> Option<usize> {
        self.chosen
    }

    fn target_index(&self, query: &Query, found: usize) -> usize {
        self.chosen.unwrap_or_else(|| query.owner(found))
    }

    /// The same order again keeps the choice that has been made for it.
    fn succeed(&mut self, old: &Aim) {
        if let Aim::Choice(old) = old
            && old.candidates == self.candidates
        {
            self.chosen = self.chosen.or(old.chosen);
        }
    }

    fn shortlist(&mut self, query: &mut Query, options: &Options, point: Vec2, graph: GraphView) {
        if let (Some([_, most]), None) = (options.in_sight, self.entity()) {
            let shape = graph.shape();
            let here = (query.map == graph.map).then(|| shape.node_under(point));
            let here = here.flatten().map(|node| shape.pos(node));
            *query = self.shortlist.pick(query, shape, here, most);
        }
    }

    fn has_expired(&mut self, _: Option<&Route>, asker: Asker) -> bool {
        let has_vanished = |target| asker.host.locate(target, asker.world).is_none();
        self.entity().is_some_and(has_vanished) && self.recover(NavError::TargetGone).is_ok()
    }

    /// Leaves out the entities that have been claimed since the agent asked.
    fn revise(
        &self,
        query: &mut Arc<Query>,
        claims: Option<&Claims>,
        _: GraphView,
    ) -> Result<(), NavError> {
        let (Some(claims), None) = (claims, self.entity()) else {
            return Ok(());
        };
        *query = Arc::new(query.keeping(|nth| claims.claimant(self.candidates[nth]).is_none()));
        (!query.goal.targets.is_empty())
            .then_some(())
            .ok_or(NavError::AllClaimed)
    }

    fn choose(&mut self, route: &mut Route) -> bool {
        if self.entity().is_some() {
            return false;
        }
        self.set_choice(Some(route.query.owner(route.target)));
        route.query = route.query_for_target();
        route.target = 0;
        true
    }

    fn recover(&mut self, reason: NavError) -> Result<(), NavError> {
        if self.entity().is_some() && reason != NavError::MapNotReady {
            self.set_choice(None);
            return Ok(());
        }
        let has_more = matches!(reason, NavError::NoPath(_)) && self.shortlist.move_on();
        has_more.then_some(()).ok_or(reason)
    }
}
