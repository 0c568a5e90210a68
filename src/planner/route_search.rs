//! The search for a route from one tile, over any maps that links join.
//!
//! A route that cannot leave its map is one search over that map's indexes. Any other goes through
//! the [`stages`], of which the main one is a single A* over the tiles of all the maps.

mod chart;
mod found;
mod heuristic;
mod linked;
mod stages;
mod states;

pub(crate) use found::Found;
use stages::Stages;

use super::{Method, Query};
use crate::search::{Algorithm, Searcher, Watch};
use crate::world::{GraphView, Id, NavError, Place, ProfileId, World};

/// It can pause. If a map changes meanwhile, its route must be checked.
#[derive(Debug)]
pub(crate) struct RouteSearch {
    start: Place,
    /// `None` if the route cannot leave its map.
    stages: Option<Box<Stages>>,
    /// For a route on one map: whether the searcher has been given the question.
    has_begun: bool,
}

/// What a search reads.
#[derive(Clone, Copy)]
struct Context<'a> {
    world: &'a World,
    profile: &'a ProfileId<'a>,
    query: &'a Query,
    algorithm: Algorithm,
    start: Place,
}

impl<'a> Context<'a> {
    fn graph(&self, map: Id) -> Result<GraphView<'a>, NavError> {
        self.world.graph(map, self.profile)
    }
}

impl RouteSearch {
    pub fn new(world: &World, start: Place, profile: &ProfileId, query: &Query) -> Self {
        // Only a solver that finds cheapest paths gains from a detour over another map.
        let may_detour = query.is_exact() && world.exits(start.map, profile).next().is_some();
        Self {
            start,
            stages: (query.map != start.map || may_detour).then(Box::default),
            has_begun: false,
        }
    }

    pub fn may_leave_map(&self) -> bool {
        self.stages.is_some()
    }

    /// The map on which the searcher is paused, if it is.
    pub fn paused_on(&self) -> Option<Id> {
        match &self.stages {
            Some(stages) => stages.paused_on(self.start),
            None => self.has_begun.then_some(self.start.map),
        }
    }

    /// For a search that is not [paused on](Self::paused_on) one map: takes in the tiles onto which a
    /// step or a link is new or cheaper. Returns the work done.
    pub fn absorb(
        &mut self,
        world: &World,
        profile: &ProfileId,
        eased: impl Iterator<Item = Place>,
    ) -> u64 {
        let search = self.stages.as_mut().and_then(|it| it.linked_search());
        search.map_or(0, |search| search.absorb(world, profile, eased))
    }

    /// Runs it to its end.
    pub fn finish(
        mut self,
        world: &World,
        profile: &ProfileId,
        query: &Query,
        searcher: &mut Searcher,
    ) -> Result<Found, NavError> {
        loop {
            if let Some(found) =
                self.resume(world, profile, query, searcher, &mut { u64::MAX }, &mut ())?
            {
                return Ok(found);
            }
        }
    }

    /// Goes on, taking the work from `budget`. `None` if that runs out first. `watch` hears only of
    /// the start's map.
    pub fn resume(
        &mut self,
        world: &World,
        profile: &ProfileId,
        query: &Query,
        searcher: &mut Searcher,
        budget: &mut u64,
        watch: &mut impl Watch,
    ) -> Result<Option<Found>, NavError> {
        let Method::Search(algorithm) = query.method else {
            return Err(NavError::WrongField);
        };
        if let Some(stages) = &mut self.stages {
            let context = Context {
                world,
                profile,
                query,
                algorithm,
                start: self.start,
            };
            return stages.resume(context, searcher, budget, watch);
        }
        if !std::mem::replace(&mut self.has_begun, true) {
            searcher.begin_seeking(algorithm, self.start.tile, &query.goal);
        }
        let solution = searcher.resume(world.graph(query.map, profile)?.navigator, budget, watch);
        Ok(solution
            .map(|solution| Found::new(query.map, solution))
            .transpose()?)
    }
}
