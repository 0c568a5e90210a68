//! The members of a pool as one query sees them: where a path to each may end, and the query for a few of them.

use glam::{IVec2, ivec2};
use smallvec::SmallVec;

use super::scope::Scope;
use crate::grid::{Layout, Pos, Shape};
use crate::planner::firing::firing_positions;
use crate::planner::pool::{Members, Rank};
use crate::planner::targets::{Spot, TargetIndex};
use crate::planner::{Firing, Query, Rival};
use crate::search::{Charted, End, Filters, Goal, Near, NoPath};
use crate::side::MAX_FALL;
use crate::world::{GraphView, Id, NavError};

/// Computing this many ends, or checking this many tiles for ends, is one unit of work.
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
    pub map: Id,
    /// The tiles that stand for it in the query.
    pub tiles: SmallVec<[Pos; 1]>,
}

impl PoolView<'_> {
    pub fn is_claimed(&self, id: Id) -> bool {
        self.claims && self.scope.targets.claimant(id).is_some()
    }

    /// `None` if the entity is on no map whose targets may be chosen.
    pub fn candidate(&self, rank: Rank, id: Id) -> Option<Candidate> {
        let Scope { terrain, graph, .. } = self.scope;
        let spot: &Spot = self
            .index
            .get(id)?
            .spot(graph.map)
            .filter(|it| self.scope.covers(it.map))?;
        let (mut tiles, graph) = (spot.tiles.clone(), terrain.graph_of(spot.map).ok()?);
        // An agent that is to stand on an entity goes to be centred on it.
        if self.ends_on_target() {
            let position = graph.geometry.projection.flatten(spot.position).truncate();
            tiles = graph.cell_at(position).into_iter().collect();
        }
        Some(Candidate {
            rank,
            id,
            map: spot.map,
            tiles,
        })
    }

    /// Fills `ends` with the cells of its map on which a path to a candidate may end. Returns the work done.
    pub fn resolve(&self, candidate: &Candidate, filters: &Filters, ends: &mut Vec<End>) -> u64 {
        let (Scope { terrain, query, .. }, filter) = (self.scope, filters.on(candidate.map));
        let Ok(graph) = terrain.graph_of(candidate.map) else {
            ends.clear();
            return 1;
        };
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
            let start = (terrain.graph.map == graph.map).then_some(filter.start);
            goal.resolve_from(
                graph.grid(),
                filter,
                start,
                terrain.landings(graph.map),
                ends,
            );
        }
        let work = 1 + (looked_at + ends.len() as u64) / ENDS_PER_UNIT;
        let keeps_off = query.must_keep_off(graph, tiles);
        ends.retain(|&(node, _)| {
            graph.grid().cell(node).is_open()
                && filter.may_stop(node)
                && !(keeps_off && tiles.contains(&shape.pos(node)))
        });
        work
    }

    /// The query for only these candidates, which are in the order of their ranks.
    pub fn narrowed(&self, candidates: &[Candidate], work: &mut u64) -> Result<Query, NavError> {
        let Scope { terrain, query, .. } = self.scope;
        let mut query = query.with_targets(&[]);
        for Candidate {
            rank,
            id,
            map,
            tiles,
        } in candidates
        {
            let (id, index) = (*id, self.members.index(*rank));
            query.add_rival(Rival { id, index }, terrain.graph_of(*map)?, tiles);
        }
        query.map_parts(|part| match self.firing {
            Some(firing) if !part.rivals.is_empty() => {
                let graph = terrain.graph_of(part.map)?;
                *work += part.goal.targets.len() as u64 * firing.tiles_looked_at() / ENDS_PER_UNIT;
                part.seen_from((graph, graph.sight()), firing)
            }
            Some(_) => Err(NoPath::Unreachable.into()),
            None => Ok(part),
        })
    }

    /// The corners of the area in which a target must lie, if a path to it can end within the given rectangle of a map's
    /// lattice.
    pub fn surroundings(&self, graph: GraphView, corners: [IVec2; 2]) -> [IVec2; 2] {
        let [low, mut high] = around(
            graph.grid().layout(),
            corners,
            self.scope.query.end_range(graph),
        );
        if graph.side().is_some() && self.ends_on_target() {
            // A target in the air counts as being on the floor below it.
            high.y += MAX_FALL;
        }
        [low, high]
    }

    fn ends_on_target(&self) -> bool {
        self.scope.query.goal.near == Near::On && self.firing.is_none()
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

/// Sorts candidates by straight-line distance, nearest first. Candidates on the same tiles end up next to each other, in order
/// of rank.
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
