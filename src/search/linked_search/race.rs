//! One run of a sweep from a start to the nearest of some ends.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use fearless_simd::{Level, dispatch};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::Charted;
use crate::grid::{Cost, Grid, Id, Node, Vertex};
use crate::search::atlas::Direction;
use crate::search::found::{Found, Legs};
use crate::search::heuristic::GoalBounds;
use crate::search::index::{Estimate, MAX_GOAL_BLOCKS, WORK_TO_BOUND};
use crate::search::landmarks::{Landmarks, Span};
use crate::search::linked_sweep::{Guides, LinkedSweep};
use crate::search::sweep::{Guide, Pricing, Sweep, potential};
use crate::search::{NoPath, Step, Watch};

/// A search starts without landmarks if an end on its own map is within `NEAR` tiles, and starts using them after
/// `WORK_WITHOUT_LANDMARKS` work. Most such searches have ended by then.
const NEAR: i64 = 24;
const WORK_WITHOUT_LANDMARKS: u64 = 60;

/// Ends on more maps than this lie all over the world, so the landmark bounds would be weak.
const MAX_GROUPS: usize = 8;

/// The bounds to some groups of ends.
struct Leading<'a> {
    landmarks: Option<&'a Landmarks>,
    groups: &'a [GoalBounds],
    pricing: Pricing,
    level: Level,
}

impl Guides for Leading<'_> {
    #[inline]
    fn on<'a>(&'a self, map: Id, grid: &'a Grid) -> impl Guide + 'a {
        let bounds = self.landmarks.and_then(|it| it.bounds_on(map, grid));
        bounds.map(|it| Estimate::without_lines(grid, self.groups, it, self.pricing, self.level))
    }
}

#[derive(Debug, Default)]
pub(super) struct Race {
    pub sweep: LinkedSweep,
    start: Vertex,
    limit: Cost,
    is_led: bool,
    /// The ends, grouped by map. Each has the index of its target.
    ends: Vec<(Vertex, usize)>,
    /// Whether the sweep runs from the only end to the start.
    is_backwards: bool,
    /// The indices of the ends in each block. When it runs backwards, the start stands in for its end.
    by_block: FxHashMap<(Id, u32), SmallVec<[usize; 4]>>,
    /// The ends that have been reached, each with a distance that it has had.
    reached: BinaryHeap<Reverse<(Cost, usize)>>,
    work: u64,
    /// The ends' bounds, and the memory in which those are worked out.
    groups: Vec<GoalBounds>,
    spare_groups: Vec<GoalBounds>,
    goal_sweep: Sweep,
}

impl Race {
    pub fn set_start(&mut self, start: Vertex, limit: Cost, is_led: bool) {
        self.start = start;
        self.limit = limit;
        self.is_led = is_led;
    }

    /// Begins a search for those ends that the regions allow. Returns false if there are none.
    pub fn aim_at(&mut self, atlas: &impl Charted, mut ends: Vec<(Vertex, usize)>) -> bool {
        let regions = atlas.regions_from(self.start);
        ends.retain(|it| {
            atlas
                .region(it.0)
                .is_some_and(|region| regions.contains(&region))
        });
        self.ends = ends;
        if !self.ends.is_empty() {
            self.start_over(atlas);
        }
        !self.ends.is_empty()
    }

    pub fn start_over(&mut self, atlas: &impl Charted) {
        self.work = 0;
        self.is_backwards = self.favours_backward_search(atlas).unwrap_or(false);
        self.sweep
            .reset(self.pricing(), self.sweep.filters.grain(atlas));
        self.sweep.seed_start(atlas, self.seed());
        self.reached.clear();
        self.by_block.clear();
        for nth in 0..self.ends.len() {
            let at = self.finish(nth);
            if let Some(grid) = atlas.grid(at.map) {
                self.by_block
                    .entry((at.map, grid.block_cell(at.node).block))
                    .or_default()
                    .push(nth);
            }
        }
    }

    /// See [`Bounds::favours_backward_search`](crate::search::landmarks::Bounds::favours_backward_search).
    fn favours_backward_search(&self, atlas: &impl Charted) -> Option<bool> {
        let (&[(end, _)], start) = (self.ends.as_slice(), self.start) else {
            return None;
        };
        let is_free =
            atlas.is_open(start) && !self.sweep.filters.on(start.map).is_blocked(start.node);
        if !self.is_led || !is_free || self.has_near_end(atlas) {
            return None;
        }
        let span = |at: Vertex| {
            Some(
                atlas
                    .landmarks()?
                    .bounds_on(at.map, atlas.grid(at.map)?)?
                    .span(at.node),
            )
        };
        let (start, end) = (span(start)?, span(end)?);
        Some(end.rise(&start) > start.rise(&end))
    }

    fn has_near_end(&self, atlas: &impl Charted) -> bool {
        let Some((&(end, _), grid)) = self.ends.first().zip(atlas.grid(self.start.map)) else {
            return false;
        };
        let line = || grid.shape().lattice(end.node) - grid.shape().lattice(self.start.node);
        end.map == self.start.map && grid.layout().length_squared(line()) < NEAR * NEAR
    }

    fn pricing(&self) -> Pricing {
        if self.is_backwards {
            Pricing::Backward
        } else {
            Pricing::Forward
        }
    }

    /// The cell that the sweep sets out from.
    fn seed(&self) -> Vertex {
        if self.is_backwards {
            self.ends[0].0
        } else {
            self.start
        }
    }

    /// The cell that the sweep must come to for the end of this index.
    fn finish(&self, nth: usize) -> Vertex {
        if self.is_backwards {
            self.start
        } else {
            self.ends[nth].0
        }
    }

    /// Computes the bounds of the cells that the sweep must reach or, with `of_ends`, the bounds of the ends. Returns the work
    /// done.
    fn take_up_landmarks(&mut self, atlas: &impl Charted, of_ends: bool) -> u64 {
        self.groups.clear();
        let (Some(landmarks), true) = (
            atlas.landmarks(),
            self.is_led && self.by_block.len() <= MAX_GOAL_BLOCKS,
        ) else {
            return 0;
        };
        let cell = |nth: usize| {
            if of_ends {
                self.ends[nth].0
            } else {
                self.finish(nth)
            }
        };
        let mut cells = SmallVec::<[Vertex; 8]>::from_iter((0..self.ends.len()).map(cell));
        // The landmarks know nothing of a cell that an edit has blocked.
        cells.retain(|it| atlas.is_open(*it));
        let mut work = 0;
        for on_map in cells.chunk_by(|a, b| a.map == b.map) {
            let (map, nodes) = (
                on_map[0].map,
                SmallVec::<[Node; 8]>::from_iter(on_map.iter().map(|it| it.node)),
            );
            let bounds = atlas
                .grid(map)
                .and_then(|grid| Some((grid, landmarks.bounds_on(map, grid)?)));
            let (Some((grid, bounds)), true) = (bounds, self.groups.len() < MAX_GROUPS) else {
                self.groups.clear();
                break;
            };
            // The ends round one target share a group, which keeps the bounds quick.
            let most = if cells.len() <= 2 * MAX_GROUPS
                && self.ends.iter().all(|it| it.1 == self.ends[0].1)
            {
                1
            } else {
                MAX_GROUPS
            };
            dispatch!(self.goal_sweep.level, simd => {
                GoalBounds::group_into(&mut self.spare_groups, (grid, &nodes), most, #[inline(always)] |members| {
                    let (span, more) = bounds.span_of_goals(simd, members, &mut self.goal_sweep);
                    work += more;
                    span
                });
            });
            self.groups.append(&mut self.spare_groups);
        }
        work
    }

    /// The least that a route from an open cell to the ends can cost.
    pub fn bound_from(&mut self, atlas: &impl Charted) -> impl Fn(Vertex) -> Cost {
        self.take_up_landmarks(atlas, true);
        move |at| {
            let bound = || {
                let grid = atlas.grid(at.map)?;
                let bounds = atlas.landmarks()?.bounds_on(at.map, grid)?;
                let own = bounds.stored(grid.block_cell(at.node))?;
                let own = Span {
                    low: *own,
                    high: *own,
                };
                let to = |it: &GoalBounds| bounds.to_cost(own.gap(&it.span)) + it.potential;
                Some(
                    self.groups
                        .iter()
                        .map(to)
                        .min()?
                        .saturating_sub(potential(grid.cell(at.node))),
                )
            };
            bound().unwrap_or(0)
        }
    }

    /// Takes in some edits, and returns the work done.
    pub fn absorb(&mut self, atlas: &impl Charted, eased: impl Iterator<Item = Vertex>) -> u64 {
        let mut work = self.sweep.filters.len() as u64 / 2;
        self.sweep.filters.follow_edits(atlas);
        let has_lost_seed =
            self.is_backwards && !(atlas.is_open(self.seed()) && atlas.is_open(self.start));
        if has_lost_seed || self.sweep.filters.grain(atlas) < self.sweep.grain() {
            self.start_over(atlas);
            return work;
        }
        self.sweep.seed_start(atlas, self.seed());
        for at in eased {
            work += 1;
            self.sweep.revisit_cell(atlas, at);
            atlas.moves(at, Direction::Inward, |it| {
                self.sweep.revisit_cell(atlas, it.far)
            });
        }
        work
    }

    /// Continues the sweep, and subtracts the work from `budget`. Returns the nearest end with its target, or `None` if the
    /// budget runs out first.
    pub fn run(
        &mut self,
        atlas: &impl Charted,
        budget: &mut u64,
        watch: &mut impl Watch,
    ) -> Option<Result<(Vertex, usize), NoPath>> {
        let blind = if self.has_near_end(atlas) {
            WORK_WITHOUT_LANDMARKS
        } else {
            0
        };
        if self.work < blind {
            self.groups.clear();
            let (allowed, mut left) = (
                (blind - self.work).min(*budget),
                (blind - self.work).min(*budget),
            );
            let outcome = self.search(atlas, &mut left, watch);
            *budget -= allowed - left;
            if outcome.is_some() || *budget == 0 {
                return outcome.map(|it| it.map(|nth| self.ends[nth]));
            }
        }
        // The landmarks may have changed since the last slice. Each slice visits one block at least.
        *budget = budget
            .saturating_sub(self.take_up_landmarks(atlas, false))
            .max(1);
        Some(self.search(atlas, budget, watch)?.map(|nth| self.ends[nth]))
    }

    /// Gives the index of the nearest end.
    fn search<W: Watch>(
        &mut self,
        atlas: &impl Charted,
        budget: &mut u64,
        watch: &mut W,
    ) -> Option<Result<usize, NoPath>> {
        let groups = std::mem::take(&mut self.groups);
        let leading = Leading {
            landmarks: atlas.landmarks().filter(|_| !groups.is_empty()),
            groups: &groups,
            pricing: self.pricing(),
            level: self.goal_sweep.level,
        };
        let outcome = loop {
            while self
                .reached
                .peek()
                .is_some_and(|it| !self.is_wanted(atlas, it.0.1))
            {
                self.reached.pop();
            }
            let best = self.reached.peek().map(|it| it.0);
            let least = self
                .sweep
                .next_key()
                .into_iter()
                .chain(best.map(|it| it.0))
                .min();
            match (least, best) {
                (None, _) => break Some(Err(NoPath::Unreachable)),
                (Some(least), _) if least > self.limit => break Some(Err(NoPath::OverLimit)),
                (Some(least), Some((cost, nth))) if cost == least => break Some(Ok(nth)),
                _ if *budget == 0 => break None,
                _ => {}
            }
            let Some((map, block, work)) = self.sweep.advance_by(atlas, &leading) else {
                continue;
            };
            let work = work + WORK_TO_BOUND * groups.len() as u64;
            self.work += work;
            *budget = budget.saturating_sub(work);
            for &nth in self.by_block.get(&(map, block)).into_iter().flatten() {
                self.reached.extend(
                    self.sweep
                        .get(atlas, self.finish(nth))
                        .map(|cost| Reverse((cost, nth))),
                );
            }
            if W::LISTENS
                && map == self.start.map
                && let (Some(sheet), Some(grid)) = (self.sweep.sheet(map, block), atlas.grid(map))
            {
                let node_at = grid.nodes_of_block(block);
                sheet.reached().for_each(|index| {
                    watch.see(|| Step::Visited(grid.shape().pos(node_at(index))))
                });
            }
        };
        self.groups = groups;
        outcome
    }

    fn is_wanted(&self, atlas: &impl Charted, nth: usize) -> bool {
        self.ends[nth].1 != TAKEN && atlas.is_open(self.ends[nth].0)
    }

    /// Continues to the nearest end that has not been returned yet.
    pub fn next_end(&mut self, atlas: &impl Charted) -> Option<(Vertex, Cost)> {
        if self.ends.iter().all(|it| it.1 == TAKEN) {
            return None;
        }
        if self.work == 0 {
            self.take_up_landmarks(atlas, false);
        }
        let nth = self.search(atlas, &mut { u64::MAX }, &mut ())?.ok()?;
        self.ends[nth].1 = TAKEN;
        Some((self.ends[nth].0, self.sweep.get(atlas, self.finish(nth))?))
    }

    /// The cost of a cell that a forward sweep has reached within its limit, if a route may end there.
    pub fn cost_of(&self, atlas: &impl Charted, at: Vertex) -> Option<Cost> {
        let cost = self.sweep.get(atlas, at)?;
        (cost <= self.limit && atlas.is_open(at) && self.sweep.filters.may_stop(at)).then_some(cost)
    }

    pub fn trace(&self, atlas: &impl Charted, end: Vertex) -> Option<Legs> {
        Some(
            self.sweep
                .trace(atlas, if self.is_backwards { self.start } else { end })?
                .legs,
        )
    }

    /// The cheapest step or link from the start onto an end, whatever it costs.
    pub fn single_step(&self, atlas: &impl Charted) -> Option<Found> {
        let moves = atlas
            .listed_moves(self.start, Direction::Outward)
            .into_iter();
        let priced = moves.filter_map(|step| {
            let &(end, target) = self.ends.iter().find(|it| it.0 == step.far)?;
            Some((
                self.sweep
                    .filters
                    .price(atlas, self.start, step, Direction::Outward)?,
                end,
                target,
            ))
        });
        let (cost, end, target) = priced.min_by_key(|it| it.0)?;
        let route = Found::over([self.start, end].map(|it| atlas.place(it)), |_, _| {
            Some(cost)
        })?;
        Some(Found { target, ..route })
    }
}

/// Stands for the target of an end that [`Race::next_end`] has given.
const TAKEN: usize = usize::MAX;
