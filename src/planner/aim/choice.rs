//! The cheapest of some entities, which is then chased.

use std::sync::Arc;

use super::chase::Chase;
use super::{Aim, Pursuit, Tracking};
use crate::planner::{Among, Asker, Options, Pool, Query, Rival, Roster, Route, Targets, User};
use crate::search::NoPath;
use crate::world::{Id, NavError};

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Choice {
    pool: Pool,
    chosen: Option<Rival>,
}

impl Choice {
    /// `chosen` is an index into the list.
    pub fn from_list(ids: Vec<Id>, chosen: Option<usize>) -> Self {
        Self {
            chosen: chosen.and_then(|index| {
                Some(Rival {
                    id: *ids.get(index)?,
                    index,
                })
            }),
            pool: Pool::Listed(Arc::new(Roster::new(ids))),
        }
    }

    pub fn from_tag(tag: &str, chosen: Option<Id>) -> Self {
        Self {
            pool: Pool::Tagged(tag.into()),
            chosen: chosen.map(|id| Rival { id, index: 0 }),
        }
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
        let members = asker.targets.tags.members(&self.pool);
        for (rank, id) in members.from(0) {
            if options.claims && asker.targets.claimant(id).is_some() {
                if asker.host.exists(id) {
                    reason = NavError::AllClaimed;
                }
            } else if let Ok((on, tiles)) = asker.tiles_of(id, options) {
                if asker.terrain().on(graph.map)?.may_lead_to(on.map) {
                    let index = members.index(rank);
                    query.add_rival(Rival { id, index }, on, &tiles);
                } else if reason == NavError::TargetGone {
                    reason = NoPath::GoalOffMap.into();
                }
            }
        }
        let query = query.map_parts(Ok)?;
        (!query.rivals.is_empty()).then_some(query).ok_or(reason)
    }

    fn among(&self, options: &Options) -> Option<Among> {
        self.chosen.is_none().then(|| Among::Entities {
            pool: self.pool.clone(),
            claims: options.claims,
            firing: options.firing(0.5),
        })
    }

    fn user(&self) -> User {
        User::Entity
    }

    fn tracking(&self) -> Tracking {
        self.entity().map_or(Tracking::Survey, |_| Tracking::Entity)
    }

    fn entity(&self) -> Option<Id> {
        Some(self.chosen?.id)
    }

    fn stage(&self) -> Option<usize> {
        Some(self.chosen?.index)
    }

    fn target_index(&self, query: &Query, found: usize) -> usize {
        let rival = self.chosen.or_else(|| query.rival(found));
        rival.map_or(0, |it| it.index)
    }

    /// Giving the same order again keeps the target that was already chosen.
    fn succeed(&mut self, old: &Aim) {
        if let Aim::Choice(old) = old
            && old.pool == self.pool
        {
            self.pool = old.pool.clone();
            self.chosen = self.chosen.or(old.chosen);
        }
    }

    fn share(&mut self, targets: &mut Targets) {
        if let Pool::Listed(roster) = &mut self.pool {
            targets.share(roster);
        }
    }

    fn has_expired(&mut self, _: Option<&Route>, asker: Asker) -> bool {
        let Some(target) = self.entity() else {
            return false;
        };
        let members = || asker.targets.tags.members(&self.pool);
        let has_lost_tag = matches!(self.pool, Pool::Tagged(_)) && members().rank(target).is_none();
        let is_gone = has_lost_tag || asker.host.locate(target, asker.world).is_none();
        is_gone && self.recover(NavError::TargetGone).is_ok()
    }

    fn choose(&mut self, route: &mut Route) -> bool {
        if self.chosen.is_some() {
            return false;
        }
        self.chosen = route.query.rival(route.target);
        route.query = route.query_for_target();
        route.target = 0;
        true
    }

    fn recover(&mut self, reason: NavError) -> Result<(), NavError> {
        if self.chosen.is_none() || reason == NavError::MapNotReady {
            return Err(reason);
        }
        self.chosen = None;
        Ok(())
    }
}
