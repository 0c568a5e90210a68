//! Distance fields (flow fields, or Dijkstra maps), built and repaired a little at a time.
//!
//! Every finite distance is *supported*: the cell is a goal of no greater value, or has an edge whose cost plus the
//! distance at its end is no greater. After an edit, cells that have lost their support are
//! invalidated, and so in turn are those that depended on them. Then Dijkstra's search, run
//! backwards, fills them in and propagates whatever has become cheaper.
//!
//! Edits that come meanwhile wait until that is done, so each repair ends however many more come.
//! A cell that has been invalidated remembers its old distance, which is good enough to walk by.

mod bucket_queue;
mod escape;
mod trace;

use bucket_queue::BucketQueue;
pub(crate) use escape::Escape;

use super::goal_set::GoalSet;
use super::{Goal, Near, NoPath};
use crate::grid::{Cost, Dir, Edge, Edit, Grid, Node, Pos, cost_from_f64, cost_to_f64};

const UNREACHED: Cost = Cost::MAX;

/// Looking over this many cells counts as one unit of work.
const CELLS_PER_UNIT: u64 = 16;

/// Set in the inverted bits of every distance.
const KNOWN: Cost = 1 << 63;

/// The field has not been built or repaired as far as this tile.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the field is not up to date at this tile")]
pub struct Unsettled;

/// The exact cost from every tile to the nearest of some goals. It takes 8 bytes a tile.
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
    /// Each with its value less the least value. There is always one.
    valued_goals: Vec<(Goal, Cost)>,
    least_value: f64,
    goals: GoalSet,
    /// For each of those, its value and the index of the target that it stands for.
    ends: Vec<(Cost, usize)>,
    /// By node, with the bits inverted so that zeroed memory reads as [`UNREACHED`], as blocked
    /// cells do. An old distance is not inverted, and so is lower than any that could replace it.
    distances: Vec<Cost>,
    /// Cells that may have lost their support.
    suspects: Vec<Node>,
    /// Cells whose distance may be too high, or may lower their neighbours'.
    seeds: Vec<Node>,
    queue: BucketQueue,
    /// Distances below this are right.
    horizon: Cost,
    /// Cells near the edits that wait for the next repair, and the least distance that any of them had.
    deferred: Vec<Node>,
    deferred_horizon: Cost,
    /// The cells that have been given an old distance, which must not outlast its repair.
    invalidated: Vec<Node>,
    /// How many repairs have ended. The first is the building.
    repairs: u64,
    /// Whether the next repair must find the goals again, because tiles have been loaded or unloaded.
    has_stale_goals: bool,
}

impl Field {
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

    fn unbuilt(grid: &Grid, valued_goals: Vec<(Goal, Cost)>, least_value: f64) -> Self {
        let mut field = Self {
            valued_goals,
            least_value,
            goals: GoalSet::default(),
            ends: Vec::new(),
            distances: vec![0; grid.shape().len()],
            suspects: Vec::new(),
            seeds: Vec::new(),
            queue: BucketQueue::default(),
            horizon: 0,
            deferred: Vec::new(),
            deferred_horizon: UNREACHED,
            invalidated: Vec::new(),
            repairs: 0,
            has_stale_goals: false,
        };
        field.goals.reset(grid.shape(), []);
        field.reset_queue(grid);
        field.find_goals(grid);
        field
    }

    /// What it leads to, or the first of its goals with values.
    pub fn goal(&self) -> &Goal {
        &self.valued_goals[0].0
    }

    pub(crate) fn has_several_goals(&self) -> bool {
        self.valued_goals.len() > 1
    }

    /// The goals whose cells depend on the walls round their targets.
    fn goals_beside(&self) -> impl Iterator<Item = &Goal> {
        let goals = self.valued_goals.iter().map(|(goal, _)| goal);
        goals.filter(|goal| goal.near == Near::Beside)
    }

    /// Each cell on which a way may end, in order, with its least value and its target.
    fn resolve(&self, grid: &Grid) -> Vec<(Node, (Cost, usize))> {
        let (mut all, mut ends) = (Vec::new(), Vec::new());
        for (goal, value) in &self.valued_goals {
            goal.resolve(grid, &mut ends);
            all.extend(ends.iter().map(|&(node, target)| (node, (*value, target))));
        }
        all.sort_unstable();
        all.dedup_by_key(|&mut (node, _)| node);
        all
    }

    /// The value of a cell that is a goal, and otherwise [`UNREACHED`].
    #[inline]
    fn value(&self, node: Node) -> Cost {
        let nth = (self.goals.contains(node)).then(|| self.goals.nodes().binary_search(&node));
        nth.and_then(Result::ok)
            .map_or(UNREACHED, |nth| self.ends[nth].0)
    }

    pub(crate) fn goal_cells(&self) -> &[Node] {
        self.goals.nodes()
    }

    /// Whether every tile is up to date.
    pub fn is_settled(&self) -> bool {
        self.horizon == UNREACHED && self.deferred.is_empty()
    }

    /// How often it has caught up with the edits of some time, its building included.
    pub(crate) fn repairs(&self) -> u64 {
        self.repairs
    }

    /// Takes note of an edit that has been made to the grid.
    pub fn note(&mut self, grid: &Grid, edit: Edit) {
        let reach = grid.reach_of(edit).unwrap_or_default();
        reach.iter().for_each(|&node| self.note_cell(node));
        // The edit may have made a goal of a tile beside a target, however far that was from the others.
        let shape = grid.shape();
        let targets = self.goals_beside().flat_map(|goal| &goal.targets);
        let is_beside_target = (targets.filter(|&&it| grid.contains(it)))
            .flat_map(|&it| grid.footprint().placements(shape, it))
            .any(|pos| reach.contains(&shape.node_inside(pos)));
        if is_beside_target {
            self.deferred_horizon = 0;
        }
    }

    /// Takes note that a cell or its steps have changed.
    pub(crate) fn note_cell(&mut self, node: Node) {
        self.deferred_horizon = self.deferred_horizon.min(self.horizon_at(node));
        self.deferred.push(node);
    }

    /// Takes on the pages that the map has now, before it is told of their tiles.
    pub(crate) fn reshape(&mut self, grid: &Grid) {
        self.distances.resize(grid.shape().len(), 0);
        let ends = self.resolve(grid);
        let ends = ends.iter().map(|(node, _)| node);
        if !ends.clone().eq(self.goals.nodes()) {
            self.has_stale_goals = true;
            self.deferred_horizon = 0;
            self.deferred.extend(ends.chain(self.goals.nodes()));
        }
    }

    /// Begins to repair what the deferred edits have spoilt. The queue is empty.
    fn begin_repair(&mut self, grid: &Grid) {
        self.reset_queue(grid);
        self.deferred_horizon = UNREACHED;
        let mut nodes = std::mem::take(&mut self.deferred);
        nodes.sort_unstable();
        nodes.dedup();
        nodes.into_iter().for_each(|node| self.mark_dirty(node));
        if std::mem::take(&mut self.has_stale_goals) || self.goals_beside().next().is_some() {
            self.find_goals(grid);
        }
    }

    fn reset_queue(&mut self, grid: &Grid) {
        let cheapest = grid.cheapest_step().unwrap_or(1);
        self.queue.restart(cheapest);
    }

    /// The distance below which a change to a cell spoils nothing. It is less than `UNREACHED`, which
    /// means that no work is left.
    fn horizon_at(&self, node: Node) -> Cost {
        match self.goals.contains(node) {
            true => 0,
            false => self.get(node).min(UNREACHED - 1),
        }
    }

    /// Queues a cell to be checked and seeded, and pulls the horizon back to it.
    fn mark_dirty(&mut self, node: Node) {
        self.horizon = self.horizon.min(self.horizon_at(node));
        self.suspects.push(node);
        self.seeds.push(node);
    }

    /// Resolves the goal to cells again, and marks those that were added or removed.
    fn find_goals(&mut self, grid: &Grid) {
        let (old, ends) = (self.goals.nodes().to_vec(), self.resolve(grid));
        let changed = ends
            .iter()
            .filter(|&&(node, (value, _))| self.value(node) != value);
        let mut changed = Vec::from_iter(changed.map(|&(node, _)| node));
        self.goals
            .reset(grid.shape(), ends.iter().map(|&(node, _)| node));
        self.ends = ends.iter().map(|&(_, end)| end).collect();
        changed.extend(old.into_iter().filter(|&node| !self.goals.contains(node)));
        changed.into_iter().for_each(|node| self.mark_dirty(node));
    }

    /// Builds and repairs for up to `budget` units of work, and returns how many it did.
    pub fn update(&mut self, grid: &Grid, budget: u64) -> u64 {
        let mut work = 0;
        while work < budget {
            if self.horizon == UNREACHED {
                work += self.forget_old_distances(budget - work);
                if self.deferred.is_empty() || !self.invalidated.is_empty() {
                    break;
                }
                self.begin_repair(grid);
            }
            work += self.repair(grid, budget - work);
            self.repairs += u64::from(self.horizon == UNREACHED);
        }
        work
    }

    /// For the cells that the last repair has found no way from. Returns the work done.
    fn forget_old_distances(&mut self, budget: u64) -> u64 {
        let count = (self.invalidated.len() as u64).min(budget.saturating_mul(CELLS_PER_UNIT));
        for node in self
            .invalidated
            .drain(self.invalidated.len() - count as usize..)
        {
            let bits = &mut self.distances[node as usize];
            *bits = if *bits & KNOWN != 0 { *bits } else { 0 };
        }
        count.div_ceil(CELLS_PER_UNIT)
    }

    fn repair(&mut self, grid: &Grid, budget: u64) -> u64 {
        let mut work = 0;
        while work < budget && !(self.suspects.is_empty() && self.seeds.is_empty()) {
            if let Some(node) = self.suspects.pop() {
                self.invalidate(grid, node);
            } else if let Some(node) = self.seeds.pop() {
                self.seed(grid, node);
            }
            work += 1;
        }
        let layout = grid.layout();
        work + match (layout.is_hex(), layout.has_diagonals()) {
            (true, _) => self.propagate(grid, budget - work, [0, 1, 2, 3, 4, 5], []),
            (_, true) => self.propagate(grid, budget - work, [0, 2, 4, 6], [1, 3, 5, 7]),
            _ => self.propagate(grid, budget - work, [0, 2, 4, 6], []),
        }
    }

    #[inline]
    fn get(&self, node: Node) -> Cost {
        let bits = self.distances[node as usize];
        if bits & KNOWN != 0 { !bits } else { UNREACHED }
    }

    /// A cell's distance or, until a repair has come to it, its old one.
    fn get_rough(&self, node: Node) -> Option<Cost> {
        match self.distances[node as usize] {
            0 => None,
            bits if bits & KNOWN != 0 => Some(!bits),
            old => Some(old - 1),
        }
    }

    /// The first edge of the cheapest known path from `node`, and the cost of that path.
    fn best_edge(&self, grid: &Grid, node: Node) -> Option<(Edge, Cost)> {
        let edges = grid
            .edges_from(node)
            .filter(|edge| self.get(edge.to) != UNREACHED);
        (edges.map(|edge| (edge, edge.cost + self.get(edge.to))))
            .min_by_key(|&(edge, distance)| (distance, grid.is_free_diagonal(edge)))
    }

    /// The distance that a cell should have, going by its neighbours' distances.
    fn lookahead(&self, grid: &Grid, node: Node) -> Cost {
        match grid.cell(node).is_open() {
            false => UNREACHED,
            true => (self.best_edge(grid, node))
                .map_or(UNREACHED, |(_, distance)| distance)
                .min(self.value(node)),
        }
    }

    /// Clears the distance of a cell that has lost its support, and makes suspects of the cells
    /// that may have depended on it.
    fn invalidate(&mut self, grid: &Grid, node: Node) {
        let known = self.get(node);
        if known == UNREACHED || self.lookahead(grid, node) <= known {
            return;
        }
        self.distances[node as usize] = known + 1;
        self.invalidated.push(node);
        self.seeds.push(node);
        for edge in grid.edges_to(node) {
            if (known + edge.cost..UNREACHED).contains(&self.get(edge.from)) {
                self.suspects.push(edge.from);
            }
        }
    }

    /// Lowers a cell to what its neighbours support, and queues it to lower them in turn.
    fn seed(&mut self, grid: &Grid, node: Node) {
        let distance = self.lookahead(grid, node).min(self.get(node));
        if distance != UNREACHED {
            self.distances[node as usize] = !distance;
            self.queue.push(distance, [node], 1);
        }
    }

    /// Runs Dijkstra's search on a layout with these sides and diagonals. Returns the work done.
    fn propagate<const S: usize, const D: usize>(
        &mut self,
        grid: &Grid,
        budget: u64,
        sides: [u8; S],
        diagonals: [u8; D],
    ) -> u64 {
        let (shape, sides, diagonals) =
            (grid.shape(), sides.map(Dir::new), diagonals.map(Dir::new));
        for work in 0..budget {
            let Some((node, upcoming)) = self.queue.pop() else {
                self.horizon = UNREACHED;
                return work;
            };
            grid.prefetch(upcoming);
            for dir in [sides[1], sides[S - 1], sides[0]] {
                prefetch_index::prefetch_index(&self.distances, shape.step(upcoming, dir) as usize);
            }
            let (cell, distance) = (grid.cell(node), self.get(node));
            if distance < self.queue.floor() || !cell.is_open() {
                // It has been lowered and expanded since it was queued, or has been blocked.
                continue;
            }
            if !cell.is_plain() {
                for edge in grid
                    .edges_to(node)
                    .filter(|edge| grid.cell(edge.from).is_open())
                {
                    self.relax(distance + edge.cost, [(edge.from, true)]);
                }
                continue;
            }
            // A plain cell's steps are two-way, so its exits are its entries less the blocked ones.
            let offer = |dir| (shape.step(node, dir), cell.exits.contains(dir));
            self.relax(distance + cell.cost.units(), sides.map(offer));
            if let Some(&dir) = diagonals.first() {
                self.relax(
                    distance + cell.cost.over(shape.length(dir)),
                    diagonals.map(offer),
                );
            }
        }
        if budget > 0 {
            self.horizon = self.horizon.max(self.queue.floor());
        }
        budget
    }

    /// Lowers to `distance` each cell that is paired with true, and queues those that changed. It
    /// does not branch on the outcome.
    #[inline(always)]
    fn relax<const N: usize>(&mut self, distance: Cost, offers: [(Node, bool); N]) {
        let (mut lowered, mut count) = ([0; N], 0);
        for (node, offered) in offers {
            let known = self.distances[node as usize];
            let offer = !distance & Cost::from(offered).wrapping_neg();
            self.distances[node as usize] = known.max(offer);
            lowered[count % N] = node;
            count += usize::from(offer > known);
        }
        self.queue.push(distance, lowered, count);
    }

    /// Returns `distance` if the field is up to date that far out.
    fn if_settled(&self, distance: Cost) -> Result<Cost, Unsettled> {
        let known = distance < self.horizon.min(self.deferred_horizon) || self.is_settled();
        known.then_some(distance).ok_or(Unsettled)
    }

    /// The distance of a cell. A blocked cell has one too, since it can be stepped out of.
    fn node_distance(&self, grid: &Grid, node: Node) -> Result<Cost, Unsettled> {
        self.if_settled(match grid.cell(node).is_open() {
            true => self.get(node),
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
        Ok((distance != UNREACHED).then(|| cost_to_f64(distance) + self.least_value))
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
            self.node_distance(grid, node)? < self.value(node) || !grid.cell(node).is_open();
        let way = self.best_edge(grid, node).filter(|_| under_way);
        Ok(way.map(|(edge, _)| grid.shape().pos(edge.to)))
    }

    /// For a tile at which the field is not up to date: the next tile by the distances that it has,
    /// and the cost that is left.
    pub(crate) fn rough_step(&self, grid: &Grid, pos: Pos) -> Option<(Pos, f64)> {
        let node = grid.shape().node(pos)?;
        let here = self.get_rough(node).filter(|&it| it < self.value(node))?;
        let ways = grid
            .edges_from(node)
            .filter_map(|edge| Some((self.get_rough(edge.to)?, edge)));
        let (_, edge) = (ways.filter(|&(there, _)| there < here))
            .min_by_key(|&(there, edge)| there + edge.cost)?;
        Some((
            grid.shape().pos(edge.to),
            cost_to_f64(here) + self.least_value,
        ))
    }

    /// As [`away`](Self::away), by the distances that it has.
    pub(crate) fn rough_away(&self, grid: &Grid, pos: Pos) -> Option<Pos> {
        let node = grid.shape().node(pos)?;
        let ways = grid
            .edges_from(node)
            .map(|edge| (self.get_rough(edge.to), edge.to));
        let (there, next) = ways.max()?;
        (there > Some(self.get_rough(node)?)).then(|| grid.shape().pos(next))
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
            let distance = Some(self.if_settled(self.get(edge.to))?);
            if distance > furthest {
                furthest = distance;
                best = Some(grid.shape().pos(edge.to));
            }
        }
        Ok(best)
    }
}
