//! Surveying for the nearest of some entities.
//!
//! Two methods take turns, with equal work, until one of them has the answer. The waves spread from the agent and check the
//! entities round each block that they reach, which is quick if an entity is near. The pass goes through the whole pool, which
//! is quick if few entities are left or none can be reached.

use glam::ivec2;
use rustc_hash::{FxHashMap, FxHashSet};

use super::candidates::{Candidate, ENDS_PER_UNIT, PoolView, sort_by_distance};
use super::scope::{Outset, Scope};
use crate::grid::{BLOCK_SIDE, Cost, Node, Pos, Vertex};
use crate::planner::Query;
use crate::planner::pool::Rank;
use crate::planner::targets::{LOOKUPS_PER_UNIT, Whereabouts};
use crate::search::{Atlas, End, LinkedSweep, NoPath};
use crate::world::{GraphView, Id, NavError};

/// The pass over the pool may be this much work ahead of the waves, so a pool of a dozen entities needs no wave at all.
const HEAD_START: u64 = 48;
/// The pass gives up when the entities that may be reached have this many ends. Setting up a search for more would take
/// over a tenth of a frame's budget.
const MAX_ENDS: usize = 1024;
/// Skipping this many members that are not candidates is one unit of work. Each takes up to two look-ups.
const SKIPPED_PER_UNIT: u64 = LOOKUPS_PER_UNIT / 2;
/// If no entity can be reached, a search for the first few gives the reason.
const FEW: usize = 8;
/// If no entity can be reached, the search gets only the nearest few. Together they have about this many tiles in range.
const MAX_LOOKED_AT: u64 = 1 << 14;

/// The pass over the whole pool.
#[derive(Debug, Default)]
struct Pass {
    next: Rank,
    is_over: bool,
    work: u64,
    /// The candidates that the regions do not rule out, and their total number of ends.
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
    blocks: FxHashSet<(Id, u32)>,
    met: FxHashSet<Id>,
    /// The candidates whose ends have not been computed yet, nearest last. None of their ends is nearer than `floor`.
    unresolved: Vec<Candidate>,
    floor: Cost,
    resolved: Vec<Candidate>,
    /// By block: each end, and the index of its candidate.
    ends_by_block: FxHashMap<(Id, u32), Vec<End>>,
    /// The nearest end that has been reached: its distance, its cell, and the rank and the index of its candidate.
    best: Option<(Cost, Node, Rank, usize)>,
    ends: Vec<End>,
}

impl EntitySurvey {
    /// The cost of the nearest end that the waves have reached.
    pub fn least_cost(&self) -> Option<Cost> {
        Some(self.best?.0)
    }

    /// Does a little work, and adds the amount to `work`. Returns the narrowed query once it is known.
    pub fn step(
        &mut self,
        pool: PoolView,
        waves: &mut LinkedSweep,
        outset: &Outset,
        work: &mut u64,
    ) -> Result<Option<Query>, NavError> {
        let goal = &pool.scope.query.goal;
        let front = if self.unresolved.is_empty() {
            waves.next_key()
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
            return self.conclude(pool, outset, has_ended, work).map(Some);
        }
        let may_win = self.best.is_none() && pass.ends <= MAX_ENDS;
        // A whole pass takes at least this much work, so it starts only when the waves have taken about as much.
        let least = pool.members.len() as u64 / SKIPPED_PER_UNIT;
        if has_ended || (may_win && pass.work.max(least) <= self.wave_work + HEAD_START) {
            let done = self.pass_on(pool, waves, outset);
            self.pass.work += done;
            *work += done;
            return Ok(None);
        }
        let mut done = 0;
        if let Some(candidate) = self.unresolved.pop() {
            done += self.add_ends(pool, waves, candidate);
        } else if let Some((map, block, visit)) = waves.advance(&pool.scope.terrain) {
            done += visit;
            self.floor = front.unwrap_or(0);
            if pool.scope.covers(map) {
                done += self.inspect(
                    pool,
                    (waves, outset),
                    pool.scope.terrain.graph_of(map)?,
                    block,
                );
            }
        }
        self.wave_work += done;
        *work += done;
        Ok(None)
    }

    /// Advances the pass to the next candidate, or past a few members that are not candidates. Returns the work done.
    fn pass_on(&mut self, pool: PoolView, waves: &LinkedSweep, outset: &Outset) -> u64 {
        let pass = &mut self.pass;
        for (nth, (rank, id)) in pool.members.from(pass.next).enumerate() {
            if nth as u64 == SKIPPED_PER_UNIT {
                return 1;
            }
            pass.next = rank + 1;
            match pool.index.get(id) {
                None | Some(Whereabouts::Nowhere) => {}
                Some(_) if pool.scope.asker == Some(id) => {}
                Some(_) if pool.is_claimed(id) => pass.is_any_claimed = true,
                Some(_) => {
                    let Some(candidate) = pool.candidate(rank, id) else {
                        pass.is_any_elsewhere = true;
                        continue;
                    };
                    let may_reach = outset.may_reach(pool.scope.terrain);
                    let work = pool.resolve(&candidate, &waves.filters, &mut self.ends);
                    let mut ends = self.ends.iter();
                    if ends.any(|&(end, _)| may_reach(Vertex::new(candidate.map, end))) {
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

    /// The query for the candidates that the pass has found. With `or_closest`, the search also needs the targets that it
    /// cannot reach. If the waves have ended, no target can be reached.
    fn conclude(
        &mut self,
        pool: PoolView,
        outset: &Outset,
        have_waves_ended: bool,
        work: &mut u64,
    ) -> Result<Query, NavError> {
        let (pass, Scope { graph, query, .. }) = (&mut self.pass, pool.scope);
        let (mut candidates, mut others) = (std::mem::take(&mut pass.possible), Vec::new());
        if candidates.is_empty() || query.goal.or_closest {
            others.append(&mut pass.ruled_out);
        }
        if have_waves_ended {
            others.append(&mut candidates);
        }
        let around = (2 * u64::from(query.end_range(graph)) + 1).pow(2);
        let most = (MAX_LOOKED_AT.div_ceil(around) as usize).min(MAX_ENDS);
        if others.len() > most {
            *work += others.len() as u64 / ENDS_PER_UNIT;
            sort_by_distance(
                &mut others,
                graph.shape(),
                start_on(outset, graph).unwrap_or_default(),
            );
            others.truncate(most);
        }
        candidates.append(&mut others);
        candidates.sort_by_key(|it| it.rank);
        if !candidates.is_empty() {
            pool.narrowed(&candidates, work)
        } else if pass.is_any_claimed {
            Err(NavError::AllClaimed)
        } else if pass.is_any_elsewhere {
            Err(NoPath::GoalOffMap.into())
        } else {
            Err(NavError::TargetGone)
        }
    }

    /// Looks at the ends in a block that a wave has just visited. The first time, it also finds the candidates that may have
    /// an end there. Returns the work done.
    fn inspect(
        &mut self,
        pool: PoolView,
        (waves, outset): (&LinkedSweep, &Outset),
        graph: GraphView,
        block: u32,
    ) -> u64 {
        let (map, grid, shape) = (graph.map, graph.grid(), graph.shape());
        let mut lookups = 0;
        for &(node, nth) in self.ends_by_block.get(&(map, block)).into_iter().flatten() {
            let reached = waves
                .get(grid, Vertex::new(map, node))
                .map(|it| (it, node, self.resolved[nth].rank, nth));
            self.best = self.best.into_iter().chain(reached).min();
            lookups += 1;
        }
        if !self.blocks.insert((map, block)) {
            return lookups / LOOKUPS_PER_UNIT;
        }
        let corner = grid.block_corner(block);
        let [low, high] = pool.surroundings(graph, [corner, corner + (BLOCK_SIDE as i32 - 1)]);
        lookups += ((high - low) / BLOCK_SIDE as i32 + 2)
            .as_i64vec2()
            .element_product() as u64;
        let is_near = |tile: &Pos| {
            let mut images = shape
                .images(*tile)
                .map(|it| ivec2(it.x.cast_signed(), it.y.cast_signed()));
            images.any(|it| it.cmpge(low).all() && it.cmple(high).all())
        };
        for (tile, id) in pool.index.between(graph, [low, high]) {
            let is_near = is_near(&tile);
            lookups += if is_near { 5 } else { 1 };
            if is_near
                && let Some(rank) = pool.members.rank(id)
                && !pool.is_claimed(id)
                && pool.scope.asker != Some(id)
                && !self.met.contains(&id)
                && let Some(candidate) = pool.candidate(rank, id).filter(|it| it.map == map)
            {
                self.met.insert(id);
                self.unresolved.push(candidate);
            }
        }
        let middle = shape.layout().to_offset(corner + BLOCK_SIDE as i32 / 2);
        let from = start_on(outset, graph).unwrap_or(middle.into());
        sort_by_distance(&mut self.unresolved, shape, from);
        // Of a stack of items on one tile, only the first can be chosen.
        self.unresolved.dedup_by(|a, b| a.tiles == b.tiles);
        self.unresolved.reverse();
        1 + lookups / LOOKUPS_PER_UNIT
    }

    /// Works out the ends of a candidate, and files them by block. Returns the work done.
    fn add_ends(&mut self, pool: PoolView, waves: &LinkedSweep, candidate: Candidate) -> u64 {
        let (map, nth) = (candidate.map, self.resolved.len());
        let Some(grid) = pool.scope.terrain.grid(map) else {
            return 1;
        };
        let work = pool.resolve(&candidate, &waves.filters, &mut self.ends);
        for &(node, _) in &self.ends {
            let reached = waves
                .get(grid, Vertex::new(map, node))
                .map(|it| (it, node, candidate.rank, nth));
            self.best = self.best.into_iter().chain(reached).min();
            let block = grid.block_cell(node).block;
            self.ends_by_block
                .entry((candidate.map, block))
                .or_default()
                .push((node, nth));
        }
        self.resolved.push(candidate);
        work + self.ends.len() as u64 / ENDS_PER_UNIT
    }
}

/// The agent's tile, if it is on this map.
fn start_on(outset: &Outset, graph: GraphView) -> Option<Pos> {
    let own = outset.starts.last().filter(|it| it.map == graph.map)?;
    Some(graph.shape().pos(own.node))
}
