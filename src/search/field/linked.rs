//! A field over the maps of an atlas, built and repaired a little at a time.
//!
//! Every finite distance is *supported*: either the cell is a goal whose value is no greater than the distance, or the cell has
//! an edge whose cost plus the distance at its far end is no greater. After an edit, cells that have lost their support are
//! invalidated, and then the cells that depended on them. A backward sweep then fills them in, and propagates every distance
//! that has become lower. If too many cells lose their support, the whole field is swept again instead.
//!
//! Edits that arrive during a repair wait until it is done, so each repair ends however many more edits arrive. An invalidated
//! cell remembers its old distance, which is good enough for agents to walk by.
//!
//! A field may be given a *reach*. The sweep then stops once the distances up to that are final, and keeps its queue.

use rustc_hash::{FxHashMap, FxHashSet};

use super::Unsettled;
use super::goals::{UNREACHED, ValuedGoal, ValuedGoals};
use crate::grid::{Cost, Edit, Id, Vertex, cost_from_f64, cost_to_f64};
use crate::search::atlas::{Atlas, Direction, Move};
use crate::search::instalments::Instalments;
use crate::search::linked_sweep::LinkedSweep;
use crate::search::sweep::Pricing;
use crate::search::{Goal, NoPath};

/// Invalidating and seeding about this many cells takes as long as sweeping a block.
const INVALIDATED_PER_BLOCK: usize = 2;

/// A repair may invalidate this many cells however small the map is, so that nearer tiles stay up to date.
const LEAST_INVALIDATED: usize = 256;

#[derive(Clone, Debug)]
pub(crate) struct LinkedField {
    pub goals: ValuedGoals,
    pub(super) sweep: LinkedSweep,
    /// Cells that may have lost their support.
    suspects: Vec<Vertex>,
    /// Cells whose distance may be too high, or may lower their neighbours' distances.
    seeds: Vec<Vertex>,
    /// Distances below this are right.
    horizon: Cost,
    /// The field is kept up to date as far as this distance.
    reach: Cost,
    /// The horizon when the field was last up to date.
    covered: Cost,
    /// Whether the first build or a repair is in progress.
    is_repairing: bool,
    /// Cells near the edits that wait for the next repair, and the least distance that any of them had.
    deferred: Vec<Vertex>,
    deferred_horizon: Cost,
    /// The distances that the repair under way has invalidated: those of single cells, and those of
    /// a whole sweep.
    old_distances: FxHashMap<Vertex, Cost>,
    old_sweep: Option<LinkedSweep>,
    work: Instalments,
    /// How many repairs have ended. The first build counts as a repair.
    repairs: u64,
    /// Whether the next repair must find the goals again, because tiles have been loaded or unloaded.
    has_stale_goals: bool,
}

impl LinkedField {
    /// With more goals than this, it takes too long to look up the region of each goal.
    pub const MAX_CHECKED_GOALS: usize = 256;

    /// The greatest value that a goal may have. The lowest allowed value is the negative of this.
    pub const MAX_VALUE: f32 = 1e6;

    /// Creates a field that is not built yet. Only the goal's targets and `near` are used.
    pub fn new(atlas: &impl Atlas, map: Id, goal: Goal) -> Self {
        Self::unbuilt(
            atlas,
            vec![ValuedGoal {
                map,
                goal,
                value: 0,
            }],
            0.0,
        )
    }

    /// Each goal comes with its map and its value. Fails if there is no goal, or a value is out of range.
    pub fn with_values(atlas: &impl Atlas, goals: Vec<(Id, Goal, f32)>) -> Result<Self, NoPath> {
        if !goals.iter().all(|it| it.2.abs() <= Self::MAX_VALUE) {
            return Err(NoPath::BadCost);
        }
        let least = goals
            .iter()
            .map(|it| f64::from(it.2))
            .reduce(f64::min)
            .ok_or(NoPath::NoGoal)?;
        let above_least = |(map, goal, value)| ValuedGoal {
            map,
            goal,
            value: cost_from_f64(f64::from(value) - least),
        };
        Ok(Self::unbuilt(
            atlas,
            goals.into_iter().map(above_least).collect(),
            least,
        ))
    }

    fn unbuilt(atlas: &impl Atlas, goals: Vec<ValuedGoal>, least_value: f64) -> Self {
        let mut field = Self {
            goals: ValuedGoals::new(goals, least_value),
            sweep: LinkedSweep::default(),
            suspects: Vec::new(),
            seeds: Vec::new(),
            horizon: 0,
            reach: UNREACHED,
            covered: 0,
            is_repairing: false,
            deferred: Vec::new(),
            deferred_horizon: UNREACHED,
            old_distances: FxHashMap::default(),
            old_sweep: None,
            work: Instalments::default(),
            repairs: 0,
            has_stale_goals: false,
        };
        field.start_over(atlas);
        field
    }

    /// Begins a sweep of the whole map as it is now.
    fn start_over(&mut self, atlas: &impl Atlas) {
        let old = std::mem::take(&mut self.sweep);
        if self.repairs > 0 {
            self.old_sweep.get_or_insert(old);
        }
        self.sweep.reset(Pricing::Backward, self.goals.grain(atlas));
        self.is_repairing = true;
        self.horizon = 0;
        self.deferred_horizon = UNREACHED;
        self.deferred.clear();
        self.suspects.clear();
        self.seeds.clear();
        self.goals.forget_cells();
        self.find_goals(atlas);
    }

    /// Whether the field has distances or goals on a map.
    pub fn has_come_to(&self, map: Id) -> bool {
        self.sweep.on(map).is_some() || self.goals.all.iter().any(|it| it.map == map)
    }

    /// Starts over, because some maps have been rebuilt or removed. The old distances on the other maps are kept for agents to
    /// walk by.
    pub fn forget_maps(&mut self, atlas: &impl Atlas, maps: &[Id]) {
        self.start_over(atlas);
        self.old_distances.retain(|at, _| !maps.contains(&at.map));
        if let Some(old) = &mut self.old_sweep {
            maps.iter().for_each(|&map| old.forget_map(map));
        }
    }

    /// Whether every tile is up to date.
    pub fn is_settled(&self) -> bool {
        self.horizon == UNREACHED && self.deferred.is_empty()
    }

    /// Whether the field is up to date as far as its reach.
    pub fn is_caught_up(&self) -> bool {
        let is_far_enough = self.horizon > self.reach || self.horizon == UNREACHED;
        is_far_enough && !self.is_repairing && self.deferred.is_empty()
    }

    /// Keeps the field up to date only as far as this distance, counted from its lowest goal value. `Cost::MAX` means the whole
    /// map.
    pub fn set_reach(&mut self, reach: Cost) {
        self.reach = reach;
    }

    pub fn reach(&self) -> Cost {
        self.reach
    }

    /// The distances below this value were right when the field was last up to date.
    pub fn covered(&self) -> Cost {
        self.covered
    }

    /// The reach that covers every tile whose distance is `limit` at most, values included.
    pub fn reach_for(&self, limit: Option<f32>) -> Cost {
        limit.map_or(UNREACHED, |it| {
            cost_from_f64(f64::from(it) - self.goals.least_value)
        })
    }

    /// If the field is up to date, the least distance of any tile beyond its reach.
    pub fn least_beyond_reach(&self) -> Option<f64> {
        (self.is_caught_up()).then(|| cost_to_f64(self.horizon) + self.goals.least_value)
    }

    /// How many repairs the field has finished, including its first build.
    pub fn repairs(&self) -> u64 {
        self.repairs
    }

    /// Takes note of an edit that has been made to a map.
    pub fn note(&mut self, atlas: &impl Atlas, map: Id, edit: Edit) {
        let Some(grid) = atlas.grid(map) else { return };
        let nodes = grid.reach_of(edit).unwrap_or_default();
        let cells = nodes.iter().map(|&node| Vertex::new(map, node));
        // Ignore an edit where the sweep has not been. If the sweep ever gets there, it reads the map as it is then.
        let has_come = |at| self.get_rough(atlas, at).is_some() || self.goals.contains(at);
        if self.reach != UNREACHED
            && !cells.clone().any(has_come)
            && self.goals.beside().next().is_none()
        {
            return;
        }
        cells.for_each(|at| self.note_cell(atlas, at));
        // The edit may have turned a tile beside a target into a goal, however far that tile was from the other goals.
        let shape = grid.shape();
        let targets = self
            .goals
            .beside()
            .filter(|it| it.map == map)
            .flat_map(|it| &it.goal.targets);
        let is_beside_target = (targets.filter(|&&it| grid.contains(it)))
            .flat_map(|&it| grid.footprint().placements(shape, it))
            .any(|pos| nodes.contains(&shape.node_inside(pos)));
        if is_beside_target {
            self.deferred_horizon = 0;
        }
    }

    /// Takes note that a cell or its steps have changed.
    pub fn note_cell(&mut self, atlas: &impl Atlas, at: Vertex) {
        self.deferred_horizon = self.deferred_horizon.min(self.horizon_at(atlas, at));
        self.deferred.push(at);
    }

    /// Adopts the pages that the maps have now. Call this before reporting the changes to their tiles.
    pub fn reshape(&mut self, atlas: &impl Atlas) {
        let ends = self.goals.resolve(atlas);
        if !ends.keys().copied().eq(self.goals.cells()) {
            self.has_stale_goals = true;
            self.deferred_horizon = 0;
            self.deferred
                .extend(ends.keys().copied().chain(self.goals.cells()));
        }
    }

    /// Begins to repair what the deferred edits have spoilt.
    fn begin_repair(&mut self, atlas: &impl Atlas) {
        self.is_repairing = true;
        self.deferred_horizon = UNREACHED;
        let mut seen = FxHashSet::default();
        for at in std::mem::take(&mut self.deferred) {
            if seen.insert(at) {
                self.mark_dirty(atlas, at);
            }
        }
        if std::mem::take(&mut self.has_stale_goals) || self.goals.beside().next().is_some() {
            self.find_goals(atlas);
        }
    }

    /// The distance below which a change to this cell has no effect. The result is always less than `UNREACHED`, because a
    /// horizon of `UNREACHED` means that no work is left.
    fn horizon_at(&self, atlas: &impl Atlas, at: Vertex) -> Cost {
        if self.goals.contains(at) {
            0
        } else {
            self.get(atlas, at).min(UNREACHED - 1)
        }
    }

    /// Queues a cell to be checked and seeded, and pulls the horizon back to it.
    fn mark_dirty(&mut self, atlas: &impl Atlas, at: Vertex) {
        self.horizon = self.horizon.min(self.horizon_at(atlas, at));
        self.suspects.push(at);
        self.seeds.push(at);
    }

    /// Resolves the goal to cells again, and marks the cells that were added or removed.
    fn find_goals(&mut self, atlas: &impl Atlas) {
        for at in self.goals.update(atlas) {
            self.mark_dirty(atlas, at);
        }
    }

    /// Whether the map has gained a cost that is finer than the sweep's unit.
    pub(super) fn has_coarse_grain(&self, atlas: &impl Atlas) -> bool {
        self.sweep.grain() > self.goals.grain(atlas)
    }

    /// Builds and repairs the field for up to `budget` units of work, and returns the work done.
    pub fn update(&mut self, atlas: &impl Atlas, budget: u64) -> u64 {
        if self.has_coarse_grain(atlas) && !self.is_caught_up() {
            self.start_over(atlas);
        }
        while self.work.left_of(budget) > 0 && !self.is_caught_up() {
            if !self.is_repairing && !self.deferred.is_empty() {
                self.begin_repair(atlas);
            }
            self.repair(atlas, budget);
        }
        self.work.pay(budget)
    }

    fn repair(&mut self, atlas: &impl Atlas, budget: u64) {
        let grids = self.sweep.parts().filter_map(|(map, _)| atlas.grid(map));
        let blocks: usize = grids.map(|it| it.block_count()).sum();
        let most_invalidated = LEAST_INVALIDATED.max(INVALIDATED_PER_BLOCK * blocks);
        // A link's far end is seldom in the cache, so each takes as long as all the steps of a cell.
        let links_at = |at: Vertex| {
            atlas
                .grid(at.map)
                .map_or(0, |it| it.links_at(at.node).count() as u64)
        };
        while self.work.left_of(budget) > 0 {
            if self.old_distances.len() > most_invalidated && self.old_sweep.is_none() {
                self.start_over(atlas);
            } else if let Some(at) = self.suspects.pop() {
                self.invalidate(atlas, at);
                self.work.add(links_at(at));
            } else if let Some(at) = self.seeds.pop() {
                self.seed(atlas, at);
                self.work.add(links_at(at));
            } else {
                return self.propagate(atlas, budget);
            }
            self.work.add(1);
        }
    }

    /// Sweeps within the budget, and ends the repair if nothing is left within its reach.
    fn propagate(&mut self, atlas: &impl Atlas, budget: u64) {
        if self.reach == UNREACHED {
            self.sweep.expect_whole_maps();
        }
        while let Some(key) = self.sweep.next_key().filter(|&key| key <= self.reach) {
            if self.work.left_of(budget) == 0 {
                self.horizon = self.horizon.max(key);
                return;
            }
            let visit = self.sweep.advance(atlas);
            self.work.add(visit.map_or(0, |(.., work)| work));
        }
        self.horizon = self.sweep.next_key().unwrap_or(UNREACHED);
        self.covered = self.horizon;
        if self.reach != UNREACHED {
            self.sweep.shrink_to_fit();
        }
        if std::mem::take(&mut self.is_repairing) {
            self.repairs += 1;
            self.old_distances = FxHashMap::default();
            self.old_sweep = None;
        }
    }

    #[inline]
    pub(super) fn get(&self, atlas: &impl Atlas, at: Vertex) -> Cost {
        self.sweep.get(atlas, at).unwrap_or(UNREACHED)
    }

    /// A cell's distance or, until a repair has reached the cell, its old distance.
    #[inline]
    pub(super) fn get_rough(&self, atlas: &impl Atlas, at: Vertex) -> Option<Cost> {
        (self.sweep.get(atlas, at))
            .or_else(|| self.old_distances.get(&at).copied())
            .or_else(|| self.old_sweep.as_ref()?.get(atlas, at))
    }

    /// The first move of the cheapest known path from a cell, and the cost of that path.
    #[inline]
    pub(super) fn best_move(&self, atlas: &impl Atlas, at: Vertex) -> Option<(Vertex, Cost)> {
        let (grid, mut best) = (atlas.grid(at.map)?, None);
        atlas.moves(at, Direction::Outward, |Move { far, edge }| {
            if let Some(onward) = self.sweep.get(atlas, far) {
                let rank = (edge.cost + onward, grid.is_free_diagonal(edge));
                if best.is_none_or(|(least, _)| rank < least) {
                    best = Some((rank, far));
                }
            }
        });
        best.map(|((distance, _), far)| (far, distance))
    }

    /// The distance that a cell should have, going by its neighbours' distances.
    fn lookahead(&self, atlas: &impl Atlas, at: Vertex) -> Cost {
        if !atlas.is_open(at) {
            return UNREACHED;
        }
        self.best_move(atlas, at)
            .map_or(UNREACHED, |it| it.1)
            .min(self.goals.value(at))
    }

    /// Clears the distance of a cell that has lost its support, and makes suspects of the cells
    /// that may have depended on it.
    fn invalidate(&mut self, atlas: &impl Atlas, at: Vertex) {
        let known = self.get(atlas, at);
        if known == UNREACHED || self.lookahead(atlas, at) <= known {
            return;
        }
        self.sweep.forget(atlas, at);
        self.old_distances.insert(at, known);
        self.seeds.push(at);
        atlas.moves(at, Direction::Inward, |Move { far, edge }| {
            if (known + edge.cost..UNREACHED).contains(&self.get(atlas, far)) {
                self.suspects.push(far);
            }
        });
    }

    /// Lowers a cell to what its neighbours support, and queues it to lower them in turn.
    fn seed(&mut self, atlas: &impl Atlas, at: Vertex) {
        let distance = self.lookahead(atlas, at).min(self.get(atlas, at));
        if distance != UNREACHED {
            self.sweep.seed(atlas, at, distance, &());
            self.sweep.revisit_cell(atlas, at);
        }
    }

    /// Returns `distance` if the field is up to date that far out.
    pub(super) fn if_settled(&self, distance: Cost) -> Result<Cost, Unsettled> {
        let known = distance < self.horizon.min(self.deferred_horizon) || self.is_settled();
        known.then_some(distance).ok_or(Unsettled)
    }
}
