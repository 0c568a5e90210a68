//! Distance fields, built and repaired a little at a time.
//!
//! Every finite distance is *supported*: the cell is a goal, or has a move whose cost plus the
//! distance at its end is no more. After an edit, cells that have lost their support are wiped, and
//! so in turn are those that leant on them. Then Dijkstra's search, run backwards, fills them in
//! and spreads whatever has become cheaper.

mod buckets;

use buckets::Buckets;

use super::goals::Goals;
use super::{Goal, Near};
use crate::grid::{Cost, Dir, Edge, Edit, Grid, Node, Pos, cost_to_f64};

const FAR: Cost = Cost::MAX;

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
pub struct Field {
    goal: Goal,
    goals: Goals,
    /// With their bits inverted, so that fresh zeroed memory reads as [`FAR`]. Blocked cells are far.
    distances: Vec<Cost>,
    /// Cells that may have lost their support, and cells that may be too high or lower others.
    suspects: Vec<Node>,
    seeds: Vec<Node>,
    queue: Buckets,
    /// Distances below this are right.
    horizon: Cost,
}

impl Field {
    /// A field that is still to be built. Only the goal's targets and `near` count.
    pub fn new(grid: &Grid, goal: Goal) -> Self {
        let mut field = Self {
            goal,
            goals: Goals::default(),
            distances: vec![0; grid.shape().len()],
            suspects: Vec::new(),
            seeds: Vec::new(),
            queue: Buckets::default(),
            horizon: 0,
        };
        field.goals.reset(grid.shape(), []);
        field.reopen(grid);
        field.find_goals(grid);
        field
    }

    /// What it leads to.
    pub fn goal(&self) -> &Goal {
        &self.goal
    }

    /// Whether every tile is up to date.
    pub fn is_settled(&self) -> bool {
        self.horizon == FAR
    }

    /// Rises as the field catches up, and falls when an edit sets it back.
    pub(crate) fn progress(&self) -> Cost {
        self.horizon
    }

    /// Takes note of an edit that has been made to the grid.
    pub fn note(&mut self, grid: &Grid, edit: Edit) {
        self.reopen(grid);
        for node in grid.reach_of(edit).unwrap_or_default() {
            self.disturb(node);
        }
        if self.goal.near == Near::Beside {
            self.find_goals(grid);
        }
    }

    /// Turns the frontier back into seeds, since the queue takes no key below its last.
    fn reopen(&mut self, grid: &Grid) {
        let cheapest = grid.cost_range().map_or(1, |range| range.0.units());
        self.queue.restart(cheapest, &mut self.seeds);
    }

    fn disturb(&mut self, node: Node) {
        // Unreached cells leave it below `FAR`, which would mean that there is no work.
        let distance = if self.goals.contains(node) {
            0
        } else {
            self.get(node)
        };
        self.horizon = self.horizon.min(distance).min(FAR - 1);
        self.suspects.push(node);
        self.seeds.push(node);
    }

    fn find_goals(&mut self, grid: &Grid) {
        let (old, mut ends) = (self.goals.nodes().to_vec(), Vec::new());
        self.goal.resolve(grid, &mut ends);
        let mut changed: Vec<Node> = ends.iter().map(|end| end.0).collect();
        changed.retain(|&node| !self.goals.contains(node));
        self.goals.reset(grid.shape(), ends.iter().map(|end| end.0));
        changed.extend(old.into_iter().filter(|&node| !self.goals.contains(node)));
        changed.into_iter().for_each(|node| self.disturb(node));
    }

    /// Builds and repairs for up to `budget` units of work, and returns how many it did.
    pub fn update(&mut self, grid: &Grid, budget: u64) -> u64 {
        let mut work = 0;
        while work < budget && !(self.suspects.is_empty() && self.seeds.is_empty()) {
            if let Some(node) = self.suspects.pop() {
                self.question(grid, node);
            } else if let Some(node) = self.seeds.pop() {
                self.sow(grid, node);
            }
            work += 1;
        }
        let layout = grid.layout();
        work + match (layout.is_hex(), layout.has_diagonals()) {
            (true, _) => self.spread(grid, budget - work, [0, 1, 2, 3, 4, 5], []),
            (_, true) => self.spread(grid, budget - work, [0, 2, 4, 6], [1, 3, 5, 7]),
            _ => self.spread(grid, budget - work, [0, 2, 4, 6], []),
        }
    }

    #[inline]
    fn get(&self, node: Node) -> Cost {
        !self.distances[node as usize]
    }

    /// The move with the least left after it, and the distance by that move.
    fn best_edge(&self, grid: &Grid, node: Node) -> Option<(Edge, Cost)> {
        let edges = grid
            .edges_from(node)
            .filter(|edge| self.get(edge.to) != FAR);
        (edges.map(|edge| (edge, edge.cost + self.get(edge.to)))).min_by_key(|way| way.1)
    }

    /// The distance that a cell's moves call for.
    fn due(&self, grid: &Grid, node: Node) -> Cost {
        match grid.cell(node).is_open() {
            false => FAR,
            true if self.goals.contains(node) => 0,
            true => self.best_edge(grid, node).map_or(FAR, |way| way.1),
        }
    }

    fn question(&mut self, grid: &Grid, node: Node) {
        let known = self.get(node);
        if known == FAR || self.due(grid, node) <= known {
            return;
        }
        self.distances[node as usize] = !FAR;
        self.seeds.push(node);
        for edge in grid.edges_to(node) {
            if (known + edge.cost..FAR).contains(&self.get(edge.from)) {
                self.suspects.push(edge.from);
            }
        }
    }

    fn sow(&mut self, grid: &Grid, node: Node) {
        let distance = self.due(grid, node).min(self.get(node));
        if distance != FAR {
            self.distances[node as usize] = !distance;
            self.queue.push(distance, [node], 1);
        }
    }

    /// Runs Dijkstra's search on a layout with these sides and diagonals. Returns the work done.
    fn spread<const S: usize, const D: usize>(
        &mut self,
        grid: &Grid,
        budget: u64,
        sides: [u8; S],
        diagonals: [u8; D],
    ) -> u64 {
        let (shape, sides, diagonals) =
            (grid.shape(), sides.map(Dir::new), diagonals.map(Dir::new));
        for work in 0..budget {
            let Some((node, soon)) = self.queue.pop() else {
                self.horizon = FAR;
                return work;
            };
            grid.prefetch(soon);
            for dir in [sides[1], sides[S - 1], sides[0]] {
                prefetch_index::prefetch_index(&self.distances, shape.step(soon, dir) as usize);
            }
            let (cell, distance) = (grid.cell(node), self.get(node));
            if distance < self.queue.floor() {
                // It has been lowered since it was queued, and has spread already.
                continue;
            }
            if !cell.is_plain() {
                for edge in grid
                    .edges_to(node)
                    .filter(|edge| grid.cell(edge.from).is_open())
                {
                    self.lower(distance + edge.cost, [(edge.from, true)]);
                }
                continue;
            }
            // A plain cell's steps are two-way, so its exits are its entries less the blocked ones.
            let offer = |dir| (shape.step(node, dir), cell.exits.contains(dir));
            self.lower(distance + cell.cost.units(), sides.map(offer));
            if let Some(&dir) = diagonals.first() {
                self.lower(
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

    /// Offers `distance` to each of the cells that is marked true, with no branch on the outcome.
    #[inline(always)]
    fn lower<const N: usize>(&mut self, distance: Cost, offers: [(Node, bool); N]) {
        let (mut lowered, mut count) = ([0; N], 0);
        for (node, offered) in offers {
            let (known, offer) = (
                self.distances[node as usize],
                !distance & Cost::from(offered).wrapping_neg(),
            );
            self.distances[node as usize] = known.max(offer);
            lowered[count % N] = node;
            count += usize::from(offer > known);
        }
        self.queue.push(distance, lowered, count);
    }

    fn settled(&self, distance: Cost) -> Result<Cost, Unsettled> {
        let known = distance < self.horizon || self.is_settled();
        known.then_some(distance).ok_or(Unsettled)
    }

    /// A blocked tile can be stepped out of, so it has a distance too.
    fn reckon(&self, grid: &Grid, node: Node) -> Result<Cost, Unsettled> {
        self.settled(match grid.cell(node).is_open() {
            true => self.get(node),
            false => self.best_edge(grid, node).map_or(FAR, |way| way.1),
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
            .map_or(Ok(FAR), |node| self.reckon(grid, node))?;
        Ok((distance != FAR).then(|| cost_to_f64(distance)))
    }

    /// The next tile of a cheapest path. `None` on a goal, and where no way leads to one.
    ///
    /// # Errors
    /// If the field is not up to date there.
    pub fn towards(&self, grid: &Grid, pos: Pos) -> Result<Option<Pos>, Unsettled> {
        let Some(node) = grid.shape().node(pos) else {
            return Ok(None);
        };
        let under_way = self.reckon(grid, node)? != 0;
        let way = self.best_edge(grid, node).filter(|_| under_way);
        Ok(way.map(|(edge, _)| grid.shape().pos(edge.to)))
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
            .then_some(self.reckon(grid, node)?);
        let mut best = (here, None);
        for edge in grid.edges_from(node) {
            let distance = Some(self.settled(self.get(edge.to))?);
            if distance > best.0 {
                best = (distance, Some(grid.shape().pos(edge.to)));
            }
        }
        Ok(best.1)
    }
}
