//! Surveying for the nearest of some entities.
//!
//! Two methods take turns, with equal work, until either has the answer. The waves look at the entities round each block that
//! they reach, which is quick if one is near. A pass over the whole pool is quick if few are left, or none can be reached.

use glam::{IVec2, ivec2};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::scope::{Outset, Scope};
use super::waves::Waves;
use crate::grid::{BLOCK_SIDE, Cost, Layout, Node, Pos};
use crate::planner::firing::firing_positions;
use crate::planner::pool::{Members, Rank};
use crate::planner::targets::{LOOKUPS_PER_UNIT, Spot, TargetIndex, Whereabouts};
use crate::planner::{Firing, Query, Rival};
use crate::search::{End, Goal, Near, NoPath, Wave};
use crate::world::{Id, NavError};

/// The pass over the pool may be this far ahead of the waves, so a pool of a dozen needs no wave at all.
const HEAD_START: u64 = 48;
/// The pass gives up when the entities that may be reached have this many ends. Setting up a search for more would take
/// over a tenth of a frame's budget.
const MAX_ENDS: usize = 1024;
/// Working out this many ends, or looking at this many tiles for them, is one unit of work.
const ENDS_PER_UNIT: u64 = 2;
/// Passing over this many members that are no candidates is one unit of work. Each takes up to two look-ups.
const SKIPPED_PER_UNIT: u64 = LOOKUPS_PER_UNIT / 2;
/// If no entity can be reached, a search for the first few gives the reason.
const FEW: usize = 8;
/// For a path to the closest tile, firing positions are worked out for about this many tiles.
const MAX_LOOKED_AT: u64 = 1 << 15;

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
struct Candidate {
    rank: Rank,
    id: Id,
    /// The tiles that stand for it in the query.
    tiles: SmallVec<[Pos; 1]>,
}

impl PoolView<'_> {
    fn is_claimed(&self, id: Id) -> bool {
        self.claims && self.scope.targets.claimant(id).is_some()
    }

    fn candidate(&self, rank: Rank, id: Id, spot: &Spot) -> Candidate {
        let Scope { graph, query, .. } = self.scope;
        let mut tiles = spot.tiles.clone();
        // An agent that is to stand on an entity goes to be centred on it.
        if query.goal.near == Near::On && self.firing.is_none() {
            tiles = graph.geometry.tile_at(spot.position).into_iter().collect();
        }
        Candidate { rank, id, tiles }
    }

    /// Fills `ends` with the cells on which a path to a candidate may end. Returns the work done.
    fn resolve(&self, candidate: &Candidate, wave: &Wave, ends: &mut Vec<End>) -> u64 {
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
    fn narrowed(&self, candidates: &[Candidate], work: &mut u64) -> Result<Query, NavError> {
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
    fn surroundings(&self, first: IVec2, last: IVec2) -> [IVec2; 2] {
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

/// The pass over the whole pool.
#[derive(Debug, Default)]
struct Pass {
    next: Rank,
    is_over: bool,
    work: u64,
    /// The candidates that the regions do not rule out, and how many ends those have.
    possible: Vec<Candidate>,
    ends: usize,
    ruled_out: Vec<Candidate>,
    /// Why there is no candidate, if there is none.
    is_any_claimed: bool,
    is_any_elsewhere: bool,
}

#[derive(Debug, Default)]
pub(super) struct EntitySurvey {
    pass: Pass,
    wave_work: u64,
    /// The blocks whose surroundings have been looked at, and the entities that were found there.
    blocks: FxHashSet<u32>,
    met: FxHashSet<Id>,
    /// The candidates whose ends have yet to be worked out, nearest last. No end of theirs is nearer than `floor`.
    unresolved: Vec<Candidate>,
    floor: Cost,
    resolved: Vec<Candidate>,
    /// By block: each end, and the index of its candidate.
    ends_by_block: FxHashMap<u32, Vec<End>>,
    /// The nearest end that has been reached: its distance, its cell, and the rank and the index of its candidate.
    best: Option<(Cost, Node, Rank, usize)>,
    ends: Vec<End>,
}

impl EntitySurvey {
    /// Does a little work, and adds that to `work`. Returns the narrowed query once there is one.
    pub fn step(
        &mut self,
        pool: PoolView,
        waves: &mut Waves,
        outset: &Outset,
        work: &mut u64,
    ) -> Result<Option<Query>, NavError> {
        let goal = &pool.scope.query.goal;
        let front = if self.unresolved.is_empty() {
            waves.front()
        } else {
            Some(self.floor)
        };
        let has_ended = front.is_none_or(|it| it > outset.limit);
        if let Some((cost, .., nth)) = self.best {
            let is_final = front.is_none_or(|it| cost <= it) && cost <= outset.limit;
            if is_final || (has_ended && !goal.or_closest) {
                return pool.narrowed(&self.resolved[nth..=nth], work).map(Some);
            }
        }
        let pass = &self.pass;
        // Once the waves have found nothing, the pass only has to find the reason.
        let has_reason =
            !pass.possible.is_empty() || (front.is_none() && !pass.ruled_out.is_empty());
        if pass.is_over || (has_ended && has_reason && !goal.or_closest) {
            return self.conclude(pool, work).map(Some);
        }
        let may_win = self.best.is_none() && pass.ends <= MAX_ENDS;
        let wave = waves
            .on(pool.scope.graph.map)
            .ok_or(NavError::MapNotReady)?;
        // The pass cannot end for less, so it waits until the waves have taken as much.
        let least = pool.members.len() as u64 / SKIPPED_PER_UNIT;
        if has_ended || (may_win && pass.work.max(least) <= self.wave_work + HEAD_START) {
            let done = self.pass_on(pool, wave, outset);
            self.pass.work += done;
            *work += done;
            return Ok(None);
        }
        let mut done = 0;
        if let Some(candidate) = self.unresolved.pop() {
            done += self.add_ends(pool, wave, candidate);
        } else if let Some((graph, block)) =
            waves.advance(pool.scope.terrain, pool.scope.query, &mut done)?
            && graph.map == pool.scope.graph.map
            && let Some(wave) = waves.on(graph.map)
        {
            self.floor = front.unwrap_or(0);
            done += self.inspect(pool, wave, block);
        }
        self.wave_work += done;
        *work += done;
        Ok(None)
    }

    /// Takes the pass on to the next candidate, or past a few members that are none. Returns the work done.
    fn pass_on(&mut self, pool: PoolView, wave: &Wave, outset: &Outset) -> u64 {
        let pass = &mut self.pass;
        for (nth, (rank, id)) in pool.members.from(pass.next).enumerate() {
            if nth as u64 == SKIPPED_PER_UNIT {
                return 1;
            }
            pass.next = rank + 1;
            match pool.index.get(id) {
                None | Some(Whereabouts::Nowhere) => {}
                Some(_) if pool.is_claimed(id) => pass.is_any_claimed = true,
                Some(Whereabouts::OnAnotherMap) => pass.is_any_elsewhere = true,
                Some(Whereabouts::Here(spot)) => {
                    let candidate = pool.candidate(rank, id, spot);
                    let work = pool.resolve(&candidate, wave, &mut self.ends);
                    let mut ends = self.ends.iter();
                    if ends.any(|&(end, _)| outset.may_reach(pool.scope.graph, end)) {
                        pass.ends += self.ends.len();
                        pass.possible.push(candidate);
                    } else if pass.ruled_out.len() < FEW || pool.scope.query.goal.or_closest {
                        pass.ruled_out.push(candidate);
                    }
                    return work;
                }
            }
        }
        pass.is_over = true;
        1
    }

    /// The query for what the pass has found. With `or_closest`, a search must also know the targets that it cannot reach.
    fn conclude(&mut self, pool: PoolView, work: &mut u64) -> Result<Query, NavError> {
        let pass = &mut self.pass;
        let mut candidates = std::mem::take(&mut pass.possible);
        let (possible, goal) = (candidates.len(), &pool.scope.query.goal);
        if candidates.is_empty() || goal.or_closest {
            candidates.append(&mut pass.ruled_out);
        }
        if let Some(firing) = pool.firing {
            let most = MAX_LOOKED_AT.div_ceil(firing.tiles_looked_at()) as usize;
            candidates.truncate(most.max(possible.min(MAX_ENDS)));
        }
        candidates.sort_by_key(|it| it.rank);
        match candidates.is_empty() {
            false => pool.narrowed(&candidates, work),
            true if pass.is_any_claimed => Err(NavError::AllClaimed),
            true if pass.is_any_elsewhere => Err(NoPath::GoalOffMap.into()),
            true => Err(NavError::TargetGone),
        }
    }

    /// Looks at the ends in a block that a wave has just visited. The first time, it also finds the candidates that may have
    /// an end there. Returns the work done.
    fn inspect(&mut self, pool: PoolView, wave: &Wave, block: u32) -> u64 {
        let (grid, shape) = (pool.scope.graph.grid(), pool.scope.graph.shape());
        let mut lookups = 0;
        for &(node, nth) in self.ends_by_block.get(&block).into_iter().flatten() {
            let reached = wave
                .distance(grid, node)
                .map(|it| (it, node, self.resolved[nth].rank, nth));
            self.best = self.best.into_iter().chain(reached).min();
            lookups += 1;
        }
        if !self.blocks.insert(block) {
            return lookups / LOOKUPS_PER_UNIT;
        }
        let corner = grid.block_corner(block);
        let [low, high] = pool.surroundings(corner, corner + (BLOCK_SIDE as i32 - 1));
        lookups += ((high - low) / BLOCK_SIDE as i32 + 2)
            .as_i64vec2()
            .element_product() as u64;
        let is_near = |tile: &Pos| {
            let mut images = shape
                .images(*tile)
                .map(|it| ivec2(it.x.cast_signed(), it.y.cast_signed()));
            images.any(|it| it.cmpge(low).all() && it.cmple(high).all())
        };
        for (tile, id) in pool.index.between(shape, [low, high]) {
            let is_near = is_near(&tile);
            lookups += if is_near { 5 } else { 1 };
            if is_near
                && let Some(spot) = pool.index.spot(id)
                && let Some(rank) = pool.members.rank(id)
                && !pool.is_claimed(id)
                && self.met.insert(id)
            {
                self.unresolved.push(pool.candidate(rank, id, spot));
            }
        }
        let from = shape
            .layout()
            .to_offset(corner + BLOCK_SIDE as i32 / 2)
            .into();
        let from = if wave.filter.start == 0 {
            from
        } else {
            shape.pos(wave.filter.start)
        };
        self.unresolved.sort_by_cached_key(|it| {
            let line = it
                .tiles
                .first()
                .map(|&tile| shape.shortest_line(from, tile));
            (
                line.map(|it| shape.layout().length_squared(it)),
                it.tiles.first().copied(),
                it.rank,
            )
        });
        // Of a stack of items on one tile, only the first can be chosen.
        self.unresolved.dedup_by(|a, b| a.tiles == b.tiles);
        self.unresolved.reverse();
        1 + lookups / LOOKUPS_PER_UNIT
    }

    /// Works out the ends of a candidate, and files them by block. Returns the work done.
    fn add_ends(&mut self, pool: PoolView, wave: &Wave, candidate: Candidate) -> u64 {
        let (grid, nth) = (pool.scope.graph.grid(), self.resolved.len());
        let work = pool.resolve(&candidate, wave, &mut self.ends);
        for &(node, _) in &self.ends {
            let reached = wave
                .distance(grid, node)
                .map(|it| (it, node, candidate.rank, nth));
            self.best = self.best.into_iter().chain(reached).min();
            let block = grid.block_cell(node).block;
            self.ends_by_block
                .entry(block)
                .or_default()
                .push((node, nth));
        }
        self.resolved.push(candidate);
        work + self.ends.len() as u64 / ENDS_PER_UNIT
    }
}
