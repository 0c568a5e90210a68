//! Distance fields (flow fields, or Dijkstra maps), built and repaired a little at a time.
//!
//! Every finite distance is *supported*: the cell is a goal of no greater value, or has an edge whose cost plus the
//! distance at its end is no greater. After an edit, cells that have lost their support are
//! invalidated, and so in turn are those that depended on them. Then a sweep, run backwards,
//! fills them in and propagates whatever has become cheaper. If too many cells lose their support, the
//! whole field is swept again instead.
//!
//! Edits that come meanwhile wait until that is done, so each repair ends however many more come.
//! A cell that has been invalidated remembers its old distance, which is good enough to walk by.
//!
//! A field may be given a *reach*. The sweep then stops once the distances up to that are final, and keeps its queue.

mod escape;
mod goals;
mod trace;

pub(crate) use escape::{Danger, Threat};
use goals::{UNREACHED, ValuedGoals};
use rustc_hash::FxHashMap;

use super::instalments::Instalments;
use super::sweep::{GridSpace, Pricing, Sweep};
use super::{Goal, NoPath};
use crate::grid::{CellSet, Cost, Edge, Edit, Grid, Node, Pos, cost_from_f64, cost_to_f64};

/// Invalidating and seeding about this many cells takes as long as sweeping a block.
const INVALIDATED_PER_BLOCK: usize = 2;

/// A repair may invalidate this many cells however small the map is, so that nearer tiles stay up to date.
const LEAST_INVALIDATED: usize = 256;

/// The field has not been built or repaired as far as this tile.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the field is not up to date at this tile")]
pub struct Unsettled;

/// The exact cost from every tile to the nearest of some goals. It takes a little over 4 bytes a tile.
///
/// Each method takes the grid that it was made for. Tell it of every edit with
/// [`note`](Self::note), and let it catch up with [`update`](Self::update). Tiles near the goals
/// are ready first.
///
/// ```
/// use bevy_tilenav::grid::{Grid, Layout, Pos};
/// use bevy_tilenav::search::{Field, Goal};
///
/// let grid = Grid::new(Layout::SQUARE4, 9, 9)?;
/// let mut field = Field::new(&grid, Goal::any_of([Pos::new(8, 8)]));
/// field.update(&grid, u64::MAX);
/// assert_eq!(field.distance(&grid, Pos::new(0, 0)), Ok(Some(16.0)));
/// # Ok::<(), bevy_tilenav::grid::GridError>(())
/// ```
#[derive(Clone, Debug)]
#[doc(alias("flow_field", "dijkstra_map"))]
pub struct Field {
    goals: ValuedGoals,
    sweep: Sweep,
    /// Cells that may have lost their support.
    suspects: Vec<Node>,
    /// Cells whose distance may be too high, or may lower their neighbours'.
    seeds: Vec<Node>,
    /// Distances below this are right.
    horizon: Cost,
    /// It is kept up as far as this distance.
    reach: Cost,
    /// The horizon when it last caught up.
    covered: Cost,
    /// Whether the building or a repair is under way.
    is_repairing: bool,
    /// Cells near the edits that wait for the next repair, and the least distance that any of them had.
    deferred: Vec<Node>,
    deferred_horizon: Cost,
    /// The distances that the repair under way has invalidated: those of single cells, and those of
    /// a whole sweep.
    old_distances: FxHashMap<Node, Cost>,
    old_sweep: Option<Sweep>,
    work: Instalments,
    /// How many repairs have ended. The first is the building.
    repairs: u64,
    /// Whether the next repair must find the goals again, because tiles have been loaded or unloaded.
    has_stale_goals: bool,
}

impl Field {
    /// With more goals than this, it takes too long to look up the region of each goal.
    pub(crate) const MAX_CHECKED_GOALS: usize = 256;

    /// The greatest value that a goal may have, and the negative of the least.
    pub const MAX_VALUE: f32 = 1e6;

    /// A field that is still to be built. Only the goal's targets and `near` count.
    pub fn new(grid: &Grid, goal: Goal) -> Self {
        Self::unbuilt(grid, vec![(goal, 0)], 0.0)
    }

    /// As [`new`](Self::new), for goals that each start at a value of their own. A tile's distance is
    /// the least sum of a goal's value and the cost of getting there, so a lower value draws from further away.
    ///
    /// # Errors
    /// If there is no goal, or a value is out of range.
    pub fn with_values(grid: &Grid, goals: Vec<(Goal, f32)>) -> Result<Self, NoPath> {
        if !goals
            .iter()
            .all(|(_, value)| value.abs() <= Self::MAX_VALUE)
        {
            return Err(NoPath::BadCost);
        }
        let values = goals.iter().map(|&(_, value)| f64::from(value));
        let least = values.reduce(f64::min).ok_or(NoPath::NoGoal)?;
        let above_least = |(goal, value)| (goal, cost_from_f64(f64::from(value) - least));
        Ok(Self::unbuilt(
            grid,
            goals.into_iter().map(above_least).collect(),
            least,
        ))
    }

    fn unbuilt(grid: &Grid, goals: Vec<(Goal, Cost)>, least_value: f64) -> Self {
        let mut field = Self {
            goals: ValuedGoals::new(goals, least_value),
            sweep: Sweep::default(),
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
        field.start_over(grid);
        field
    }

    /// Begins a sweep of the whole map as it is now.
    fn start_over(&mut self, grid: &Grid) {
        let old = std::mem::take(&mut self.sweep);
        if self.repairs > 0 {
            self.old_sweep.get_or_insert(old);
        }
        self.sweep.reset(
            &GridSpace::new(grid, Pricing::Backward),
            self.goals.grain(grid),
        );
        self.is_repairing = true;
        self.horizon = 0;
        self.deferred_horizon = UNREACHED;
        self.deferred.clear();
        self.suspects.clear();
        self.seeds.clear();
        self.goals.forget_cells();
        self.find_goals(grid);
    }

    /// What it leads to, or the first of its goals with values.
    pub fn goal(&self) -> &Goal {
        &self.goals.goals[0].0
    }

    pub(crate) fn has_several_goals(&self) -> bool {
        self.goals.goals.len() > 1
    }

    pub(crate) fn goal_cells(&self) -> &[Node] {
        self.goals.cells()
    }

    /// Whether every tile is up to date.
    pub fn is_settled(&self) -> bool {
        self.horizon == UNREACHED && self.deferred.is_empty()
    }

    /// Whether it is up to date as far as its reach.
    pub(crate) fn is_caught_up(&self) -> bool {
        let is_far_enough = self.horizon > self.reach || self.horizon == UNREACHED;
        is_far_enough && !self.is_repairing && self.deferred.is_empty()
    }

    /// Has it kept up only as far as this distance, counted from its least value. `Cost::MAX` stands for the whole map.
    pub(crate) fn set_reach(&mut self, reach: Cost) {
        self.reach = reach;
    }

    pub(crate) fn reach(&self) -> Cost {
        self.reach
    }

    /// The distances below this were right when it last caught up.
    pub(crate) fn covered(&self) -> Cost {
        self.covered
    }

    /// The reach that covers every tile whose distance is `limit` at most, values included.
    pub(crate) fn reach_for(&self, limit: Option<f32>) -> Cost {
        limit.map_or(UNREACHED, |it| {
            cost_from_f64(f64::from(it) - self.goals.least_value)
        })
    }

    /// If it has caught up, the least distance of any tile that lies beyond its reach.
    pub(crate) fn least_beyond_reach(&self) -> Option<f64> {
        (self.is_caught_up()).then(|| cost_to_f64(self.horizon) + self.goals.least_value)
    }

    /// How often it has caught up with the edits of some time, its building included.
    pub(crate) fn repairs(&self) -> u64 {
        self.repairs
    }

    /// Takes note of an edit that has been made to the grid.
    pub fn note(&mut self, grid: &Grid, edit: Edit) {
        let reach = grid.reach_of(edit).unwrap_or_default();
        // The sweep will read the map as it is then, if it ever comes that far.
        let has_come =
            |&node: &Node| self.get_rough(grid, node).is_some() || self.goals.contains(node);
        if self.reach != UNREACHED
            && !reach.iter().any(has_come)
            && self.goals.beside().next().is_none()
        {
            return;
        }
        reach.iter().for_each(|&node| self.note_cell(grid, node));
        // The edit may have made a goal of a tile beside a target, however far that was from the others.
        let shape = grid.shape();
        let targets = self.goals.beside().flat_map(|goal| &goal.targets);
        let is_beside_target = (targets.filter(|&&it| grid.contains(it)))
            .flat_map(|&it| grid.footprint().placements(shape, it))
            .any(|pos| reach.contains(&shape.node_inside(pos)));
        if is_beside_target {
            self.deferred_horizon = 0;
        }
    }

    /// Takes note that a cell or its steps have changed.
    pub(crate) fn note_cell(&mut self, grid: &Grid, node: Node) {
        self.deferred_horizon = self.deferred_horizon.min(self.horizon_at(grid, node));
        self.deferred.push(node);
    }

    /// Takes on the pages that the map has now, before it is told of their tiles.
    pub(crate) fn reshape(&mut self, grid: &Grid) {
        self.sweep.grow(&GridSpace::new(grid, Pricing::Backward));
        let ends = self.goals.resolve(grid);
        let ends = ends.iter().map(|(node, _)| node);
        if !ends.clone().eq(self.goals.cells()) {
            self.has_stale_goals = true;
            self.deferred_horizon = 0;
            self.deferred.extend(ends.chain(self.goals.cells()));
        }
    }

    /// Begins to repair what the deferred edits have spoilt.
    fn begin_repair(&mut self, grid: &Grid) {
        self.is_repairing = true;
        self.deferred_horizon = UNREACHED;
        let mut nodes = std::mem::take(&mut self.deferred);
        nodes.sort_unstable();
        nodes.dedup();
        nodes
            .into_iter()
            .for_each(|node| self.mark_dirty(grid, node));
        if std::mem::take(&mut self.has_stale_goals) || self.goals.beside().next().is_some() {
            self.find_goals(grid);
        }
    }

    /// The distance below which a change to a cell spoils nothing. It is less than `UNREACHED`, which
    /// means that no work is left.
    fn horizon_at(&self, grid: &Grid, node: Node) -> Cost {
        match self.goals.contains(node) {
            true => 0,
            false => self.get(grid, node).min(UNREACHED - 1),
        }
    }

    /// Queues a cell to be checked and seeded, and pulls the horizon back to it.
    fn mark_dirty(&mut self, grid: &Grid, node: Node) {
        self.horizon = self.horizon.min(self.horizon_at(grid, node));
        self.suspects.push(node);
        self.seeds.push(node);
    }

    /// Resolves the goal to cells again, and marks those that were added or removed.
    fn find_goals(&mut self, grid: &Grid) {
        for node in self.goals.update(grid) {
            self.mark_dirty(grid, node);
        }
    }

    /// Whether the map has gained a cost that is finer than the sweep's unit.
    fn has_coarse_grain(&self, grid: &Grid) -> bool {
        self.sweep.grain() > self.goals.grain(grid)
    }

    /// Builds and repairs for up to `budget` units of work, and returns how many it did.
    pub fn update(&mut self, grid: &Grid, budget: u64) -> u64 {
        if self.has_coarse_grain(grid) && !self.is_caught_up() {
            self.start_over(grid);
        }
        while self.work.left_of(budget) > 0 && !self.is_caught_up() {
            if !self.is_repairing && !self.deferred.is_empty() {
                self.begin_repair(grid);
            }
            self.repair(grid, budget);
        }
        self.work.pay(budget)
    }

    fn repair(&mut self, grid: &Grid, budget: u64) {
        let most_invalidated = LEAST_INVALIDATED.max(INVALIDATED_PER_BLOCK * grid.block_count());
        while self.work.left_of(budget) > 0 {
            if self.old_distances.len() > most_invalidated && self.old_sweep.is_none() {
                self.start_over(grid);
            } else if let Some(node) = self.suspects.pop() {
                self.invalidate(grid, node);
            } else if let Some(node) = self.seeds.pop() {
                self.seed(grid, node);
            } else {
                return self.propagate(grid, budget);
            }
            self.work.add(1);
        }
    }

    /// Sweeps within the budget, and ends the repair if nothing is left within its reach.
    fn propagate(&mut self, grid: &Grid, budget: u64) {
        let space = GridSpace::new(grid, Pricing::Backward);
        if self.reach == UNREACHED {
            self.sweep.reserve_all();
        }
        while let Some(key) = self.sweep.next_key().filter(|&key| key <= self.reach) {
            if self.work.left_of(budget) == 0 {
                self.horizon = self.horizon.max(key);
                return;
            }
            let visit = self.sweep.advance(&space, &());
            self.work.add(visit.map_or(0, |(_, work)| work));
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

    /// `node` is not padding.
    #[inline]
    fn get(&self, grid: &Grid, node: Node) -> Cost {
        self.sweep.get(grid.block_cell(node)).unwrap_or(UNREACHED)
    }

    /// A cell's distance or, until a repair has come to it, its old one.
    #[inline]
    fn get_rough(&self, grid: &Grid, node: Node) -> Option<Cost> {
        let at = grid.block_cell(node);
        (self.sweep.get(at))
            .or_else(|| self.old_distances.get(&node).copied())
            .or_else(|| self.old_sweep.as_ref()?.get(at))
    }

    /// The first edge of the cheapest known path from `node`, and the cost of that path.
    fn best_edge(&self, grid: &Grid, node: Node) -> Option<(Edge, Cost)> {
        let onward =
            |edge: Edge| Some((edge, edge.cost + self.sweep.get(grid.block_cell(edge.to))?));
        (grid.edges_from(node).filter_map(onward))
            .min_by_key(|&(edge, distance)| (distance, grid.is_free_diagonal(edge)))
    }

    /// The distance that a cell should have, going by its neighbours' distances.
    fn lookahead(&self, grid: &Grid, node: Node) -> Cost {
        match grid.cell(node).is_open() {
            false => UNREACHED,
            true => (self.best_edge(grid, node))
                .map_or(UNREACHED, |(_, distance)| distance)
                .min(self.goals.value(node)),
        }
    }

    /// Clears the distance of a cell that has lost its support, and makes suspects of the cells
    /// that may have depended on it.
    fn invalidate(&mut self, grid: &Grid, node: Node) {
        let known = self.get(grid, node);
        if known == UNREACHED || self.lookahead(grid, node) <= known {
            return;
        }
        self.sweep.forget(grid.block_cell(node));
        self.old_distances.insert(node, known);
        self.seeds.push(node);
        for edge in grid.edges_to(node) {
            if (known + edge.cost..UNREACHED).contains(&self.get(grid, edge.from)) {
                self.suspects.push(edge.from);
            }
        }
    }

    /// Lowers a cell to what its neighbours support, and queues it to lower them in turn.
    fn seed(&mut self, grid: &Grid, node: Node) {
        let distance = self.lookahead(grid, node).min(self.get(grid, node));
        if distance != UNREACHED {
            let (at, mut cells) = (grid.block_cell(node), CellSet::default());
            cells.insert(at.index);
            self.sweep.seed(at, distance, &());
            self.sweep.revisit(at.block, cells, distance, &());
        }
    }

    /// Returns `distance` if the field is up to date that far out.
    fn if_settled(&self, distance: Cost) -> Result<Cost, Unsettled> {
        let known = distance < self.horizon.min(self.deferred_horizon) || self.is_settled();
        known.then_some(distance).ok_or(Unsettled)
    }

    /// The distance of a cell. A blocked cell has one too, since it can be stepped out of.
    fn node_distance(&self, grid: &Grid, node: Node) -> Result<Cost, Unsettled> {
        self.if_settled(match grid.cell(node).is_open() {
            true => self.get(grid, node),
            false => self
                .best_edge(grid, node)
                .map_or(UNREACHED, |(_, distance)| distance),
        })
    }

    /// The cost that is left from a tile, or `None` if no way leads from it.
    ///
    /// # Errors
    /// If the field is not up to date there.
    pub fn distance(&self, grid: &Grid, pos: Pos) -> Result<Option<f64>, Unsettled> {
        let distance = grid
            .shape()
            .node(pos)
            .map_or(Ok(UNREACHED), |node| self.node_distance(grid, node))?;
        Ok((distance != UNREACHED).then(|| cost_to_f64(distance) + self.goals.least_value))
    }

    /// The next tile of a cheapest path. `None` at its end, and where no way leads to one.
    ///
    /// # Errors
    /// If the field is not up to date there.
    pub fn towards(&self, grid: &Grid, pos: Pos) -> Result<Option<Pos>, Unsettled> {
        let Some(node) = grid.shape().node(pos) else {
            return Ok(None);
        };
        let under_way =
            self.node_distance(grid, node)? < self.goals.value(node) || !grid.cell(node).is_open();
        let way = self.best_edge(grid, node).filter(|_| under_way);
        Ok(way.map(|(edge, _)| grid.shape().pos(edge.to)))
    }

    /// For a tile at which the field is not up to date: the next tile by the distances that it has,
    /// and the cost that is left.
    pub(crate) fn rough_step(&self, grid: &Grid, pos: Pos) -> Option<(Pos, f64)> {
        let node = grid.shape().node(pos)?;
        let here = self
            .get_rough(grid, node)
            .filter(|&it| it < self.goals.value(node))?;
        let ways = grid
            .edges_from(node)
            .filter_map(|edge| Some((self.get_rough(grid, edge.to)?, edge)));
        let (_, edge) = (ways.filter(|&(there, _)| there < here))
            .min_by_key(|&(there, edge)| there + edge.cost)?;
        Some((
            grid.shape().pos(edge.to),
            cost_to_f64(here) + self.goals.least_value,
        ))
    }

    /// As [`away`](Self::away), by the distances that it has.
    pub(crate) fn rough_away(&self, grid: &Grid, pos: Pos) -> Option<Pos> {
        let node = grid.shape().node(pos)?;
        let ways = grid
            .edges_from(node)
            .map(|edge| (self.get_rough(grid, edge.to), edge.to));
        let (there, next) = ways.max()?;
        (there > Some(self.get_rough(grid, node)?)).then(|| grid.shape().pos(next))
    }

    /// The neighbour from which the goals are furthest, or `None` if none is further than this tile.
    ///
    /// # Errors
    /// If the field is not up to date there.
    pub fn away(&self, grid: &Grid, pos: Pos) -> Result<Option<Pos>, Unsettled> {
        let Some(node) = grid.shape().node(pos) else {
            return Ok(None);
        };
        // Any open tile is better than being built over.
        let here = grid
            .cell(node)
            .is_open()
            .then_some(self.node_distance(grid, node)?);
        let mut furthest = here;
        let mut best = None;
        for edge in grid.edges_from(node) {
            let distance = Some(self.if_settled(self.get(grid, edge.to))?);
            if distance > furthest {
                furthest = distance;
                best = Some(grid.shape().pos(edge.to));
            }
        }
        Ok(best)
    }
}
