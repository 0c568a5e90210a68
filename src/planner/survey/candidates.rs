//! The members of a pool as one query sees them: where a path to each may end, and the query for a few of them.

use glam::{IVec2, ivec2};
use smallvec::SmallVec;

use super::scope::Scope;
use crate::grid::{Layout, Pos, Shape};
use crate::planner::firing::firing_positions;
use crate::planner::pool::{Members, Rank};
use crate::planner::targets::{Spot, TargetIndex};
use crate::planner::{Firing, Query, Rival};
use crate::search::{End, Goal, Near, Wave};
use crate::world::{Id, NavError};

/// Working out this many ends, or looking at this many tiles for them, is one unit of work.
pub(super) const ENDS_PER_UNIT: u64 = 2;

/// The pool, as one query sees it.
#[derive(Clone, Copy)]
pub(super) struct PoolView<'a> {
    pub scope: Scope<'a>,
    pub members: Members<'a>,
    pub index: &'a TargetIndex,
    pub claims: bool,
    pub firing: Option<Firing>,
}

/// An entity that may be chosen.
#[derive(Clone, Debug)]
pub(super) struct Candidate {
    pub rank: Rank,
    id: Id,
    /// The tiles that stand for it in the query.
    pub tiles: SmallVec<[Pos; 1]>,
}

impl PoolView<'_> {
    pub fn is_claimed(&self, id: Id) -> bool {
        self.claims && self.scope.targets.claimant(id).is_some()
    }

    pub fn candidate(&self, rank: Rank, id: Id, spot: &Spot) -> Candidate {
        let Scope { graph, query, .. } = self.scope;
        let mut tiles = spot.tiles.clone();
        // An agent that is to stand on an entity goes to be centred on it.
        if query.goal.near == Near::On && self.firing.is_none() {
            tiles = graph.geometry.tile_at(spot.position).into_iter().collect();
        }
        Candidate { rank, id, tiles }
    }

    /// Fills `ends` with the cells on which a path to a candidate may end. Returns the work done.
    pub fn resolve(&self, candidate: &Candidate, wave: &Wave, ends: &mut Vec<End>) -> u64 {
        let Scope {
            terrain,
            graph,
            query,
            ..
        } = self.scope;
        let (shape, tiles) = (graph.shape(), candidate.tiles.as_slice());
        let mut looked_at = 0;
        if let Some(firing) = self.firing {
            let positions = firing_positions((graph, graph.sight()), tiles, firing);
            ends.clear();
            ends.extend(
                positions
                    .into_iter()
                    .filter_map(|it| Some((shape.node(it)?, 0))),
            );
            looked_at = firing.tiles_looked_at() * tiles.len() as u64;
        } else {
            let goal = Goal {
                near: query.goal.near,
                ..Goal::any_of(tiles.iter().copied())
            };
            let start = (terrain.graph.map == graph.map).then_some(wave.filter.start);
            let landings = terrain.world.arrivals(graph.map).iter();
            let landings = landings.filter_map(|it| shape.node(it.to.tile));
            goal.resolve_from(graph.grid(), &wave.filter, start, landings, ends);
        }
        let work = 1 + (looked_at + ends.len() as u64) / ENDS_PER_UNIT;
        let keeps_off = query.must_keep_off(graph, tiles);
        ends.retain(|&(node, _)| {
            graph.grid().cell(node).is_open()
                && wave.filter.may_stop(node)
                && !(keeps_off && tiles.contains(&shape.pos(node)))
        });
        work
    }

    /// The query for only these candidates, which are in the order of their ranks.
    pub fn narrowed(&self, candidates: &[Candidate], work: &mut u64) -> Result<Query, NavError> {
        let Scope { graph, query, .. } = self.scope;
        let mut query = query.with_targets(&[]);
        for Candidate { rank, id, tiles } in candidates {
            let (id, index) = (*id, self.members.index(*rank));
            query.add_rival(Rival { id, index }, graph, tiles);
        }
        let Some(firing) = self.firing else {
            return Ok(query);
        };
        *work += query.goal.targets.len() as u64 * firing.tiles_looked_at() / ENDS_PER_UNIT;
        query.seen_from((graph, graph.sight()), firing)
    }

    /// The corners of the tiles on which a target can be, if a path to it may end on a rectangle of the lattice.
    pub fn surroundings(&self, first: IVec2, last: IVec2) -> [IVec2; 2] {
        let Scope { graph, query, .. } = self.scope;
        around(graph.grid().layout(), [first, last], query.end_range(graph))
    }
}

/// The least and the greatest column and row of the tiles within some steps of a rectangle of the lattice.
pub(in crate::planner) fn around(
    layout: Layout,
    [first, last]: [IVec2; 2],
    steps: u32,
) -> [IVec2; 2] {
    // The extra step covers the zigzag of a shifted line, and the one step that may go over a limit.
    let margin = steps.cast_signed() + 1;
    let (first, last) = (first - margin, last + margin);
    let corners = [first, ivec2(first.x, last.y), ivec2(last.x, first.y), last];
    let corners = corners.map(|it| layout.to_offset(it));
    [
        corners.into_iter().fold(IVec2::MAX, IVec2::min),
        corners.into_iter().fold(IVec2::MIN, IVec2::max),
    ]
}

/// Puts the nearest in a straight line first. Those on the same tiles end up side by side, in the order of their ranks.
pub(super) fn sort_by_distance(candidates: &mut [Candidate], shape: &Shape, from: Pos) {
    let distance = |tile| {
        shape
            .layout()
            .length_squared(shape.shortest_line(from, tile))
    };
    candidates.sort_by_cached_key(|it| {
        let tile = it.tiles.first().copied();
        (tile.map(distance), tile, it.rank)
    });
}
