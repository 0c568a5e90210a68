//! Finds the nearest of very many targets. The work is proportional to the area that is nearer than that target.
//!
//! A *survey* is the first stage of a job whose query is [`Among`] entities or a fog. It spreads out from the agent until it
//! reaches a target, and narrows the query to that target. An ordinary search then finds the route.

mod candidates;
mod entities;
mod scope;

use candidates::PoolView;
pub(super) use candidates::around;
use entities::EntitySurvey;
use scope::Outset;
pub(super) use scope::Scope;

use super::origin::Start;
use super::{Among, IndexKey, Query, Terrain};
use crate::grid::{Cost, Node, Vertex};
use crate::search::{Atlas, Filter, LinkedSweep, NoPath, Quest};
use crate::world::NavError;

/// Looking through a block for a tile in the fog takes this much work.
const WORK_TO_SCAN: u64 = 8;
/// Checking one tile on the edge of a fog takes `WORK_PER_EDGE_TILE`. Checking a whole edge cannot pause, so it is done only
/// for an edge of at most `MAX_LISTED_EDGE` tiles.
const WORK_PER_EDGE_TILE: u64 = 2;
const MAX_LISTED_EDGE: usize = 1024;

/// A search for the nearest of many targets. It can pause, and if a map changes meanwhile, the target that it finds may not be the nearest.
#[derive(Debug, Default)]
pub(crate) struct Survey {
    /// Dijkstra's search from the agent, with no goal.
    waves: LinkedSweep,
    outset: Outset,
    /// The work done so far.
    work: u64,
    entities: EntitySurvey,
    /// The nearest cell in the fog that has been reached, with its distance.
    nearest_unexplored: Option<(Cost, Vertex)>,
    /// How many tiles a listing of the fog's edge would look at.
    fog_edge: usize,
}

impl Survey {
    /// Starts over from the tiles that an agent on the cell `own` can head for.
    pub(super) fn begin(
        &mut self,
        scope: Scope,
        own: Node,
        starts: &[Start],
    ) -> Result<(), NavError> {
        let Scope { terrain, query, .. } = scope;
        let escapes = starts.iter().filter(|it| !it.escape.is_empty());
        let starts = escapes.map(|it| it.node).chain([own]);
        self.work = 0;
        self.entities = EntitySurvey::default();
        self.nearest_unexplored = None;
        self.outset.limit = Filter::limit_for(query.goal.limit)?;
        self.outset.starts = starts.map(|it| terrain.graph.vertex(it)).collect();
        self.waves
            .filters
            .reset(&terrain, query.terms(), Some(terrain.graph.vertex(own)))?;
        self.waves
            .spread_from(&terrain, self.outset.starts.iter().copied());
        self.work += self.waves.filters.len() as u64;
        if query.among == Some(Among::Fog) {
            self.fog_edge = scope
                .terrains()
                .map(|it| it.graph.fog_edge_len() + it.link_end_count())
                .sum();
        }
        Ok(())
    }

    /// Whether the survey's waves have reached a target within the limit.
    pub(super) fn has_reached_target(&self) -> bool {
        let cost = self
            .entities
            .least_cost()
            .or(self.nearest_unexplored.map(|it| it.0));
        cost.is_some_and(|it| it <= self.outset.limit)
    }

    /// Lets the survey continue after the maps have been edited.
    pub fn catch_up(&mut self, terrain: &Terrain) {
        self.waves.filters.follow_edits(terrain);
    }

    /// Continues the survey, and subtracts the work from `budget`. Returns the narrowed query, or `None` if the budget runs out
    /// first.
    pub(super) fn resume(
        &mut self,
        scope: Scope,
        budget: &mut u64,
    ) -> Result<Option<Query>, NavError> {
        let pool = match &scope.query.among {
            Some(Among::Entities {
                pool,
                claims,
                firing,
            }) => Some(PoolView {
                scope,
                members: scope.targets.tags.members(pool),
                // The agent asks again once the pool has been filed.
                index: (scope
                    .indexes
                    .get(pool, IndexKey::of(scope.terrain.world, scope.graph.map)))
                .ok_or(NavError::FieldNotReady)?,
                claims: *claims,
                firing: *firing,
            }),
            _ => None,
        };
        while *budget > 0 {
            let mut work = 0;
            let narrowed = match pool {
                Some(pool) => (self.entities).step(pool, &mut self.waves, &self.outset, &mut work),
                None => self.step_towards_fog(scope, &mut work),
            };
            self.work += work;
            *budget = budget.saturating_sub(work);
            if let Some(query) = narrowed? {
                *budget = budget.saturating_sub(query.setup_work(scope.graph));
                return Ok(Some(query));
            }
        }
        Ok(None)
    }

    /// On any path, the first tile in the fog lies on the fog's edge, so the waves do not need a list of the edge. The edge is
    /// listed only once the waves have taken as much work as listing it would.
    fn step_towards_fog(
        &mut self,
        scope: Scope,
        work: &mut u64,
    ) -> Result<Option<Query>, NavError> {
        let Scope { terrain, query, .. } = scope;
        let front = self.waves.next_key();
        let has_ended = front.is_none_or(|it| it > self.outset.limit);
        if let Some((cost, at)) = self.nearest_unexplored
            && (has_ended || front.is_some_and(|it| cost <= it))
        {
            return Ok(Some(
                query
                    .with_targets(&[terrain.place(at).tile])
                    .moved_to(at.map),
            ));
        }
        let listing = WORK_PER_EDGE_TILE * self.fog_edge as u64;
        let is_listing_due = self.nearest_unexplored.is_none() && self.work > listing;
        if self.fog_edge <= MAX_LISTED_EDGE && (has_ended || is_listing_due) {
            *work += listing;
            let may_reach = self.outset.may_reach(terrain);
            let parts = scope.terrains().map(|it @ Terrain { graph, .. }| {
                let mut frontier = it.frontier();
                frontier.retain(|&tile| may_reach(graph.vertex(graph.shape().node_inside(tile))));
                Ok(Query {
                    has_choice: true,
                    ..query.with_targets(&frontier).moved_to(graph.map)
                })
            });
            return Query::join(parts).map(Some);
        }
        if has_ended {
            return Err(front
                .map_or(NoPath::Unreachable, |_| NoPath::OverLimit)
                .into());
        }
        let Some((map, block, visit)) = self.waves.advance(&terrain) else {
            return Ok(None);
        };
        *work += visit;
        if let (true, Some(grid)) = (scope.covers(map), terrain.grid(map)) {
            let is_wanted = |node| {
                grid.is_unexplored(node)
                    && self.outset.starts.last() != Some(&Vertex::new(map, node))
            };
            let nearest = self
                .waves
                .nearest_in((map, grid), block, is_wanted)
                .map(|(cost, node)| (cost, Vertex::new(map, node)));
            let both = self.nearest_unexplored.into_iter().chain(nearest);
            self.nearest_unexplored = both.min_by_key(|&(cost, at)| (cost, at.node));
            *work += WORK_TO_SCAN;
        }
        Ok(None)
    }
}
