//! What a field leads to: its goals with their values, and the cells that those stand for.

use crate::grid::{Cost, Grid, Node};
use crate::search::{Goal, Near};

/// The distance of a cell from which no way is known.
pub(super) const UNREACHED: Cost = Cost::MAX;

/// The least value of a cell on which a way may end, and the index of the target that it stands for.
type End = (Cost, usize);

#[derive(Clone, Debug)]
pub(super) struct ValuedGoals {
    /// Each with its value less the least value. There is always one.
    pub goals: Vec<(Goal, Cost)>,
    pub least_value: f64,
    /// Sorted.
    cells: Vec<Node>,
    /// In the order of the cells.
    ends: Vec<End>,
}

impl ValuedGoals {
    /// They have no cells until they are [updated](Self::update).
    pub fn new(goals: Vec<(Goal, Cost)>, least_value: f64) -> Self {
        Self {
            goals,
            least_value,
            cells: Vec::new(),
            ends: Vec::new(),
        }
    }

    /// Sorted.
    pub fn cells(&self) -> &[Node] {
        &self.cells
    }

    #[inline]
    pub fn contains(&self, node: Node) -> bool {
        self.end(node).is_some()
    }

    #[inline]
    fn end(&self, node: Node) -> Option<End> {
        Some(self.ends[self.cells().binary_search(&node).ok()?])
    }

    /// The value of a cell that is a goal, and otherwise [`UNREACHED`].
    #[inline]
    pub fn value(&self, node: Node) -> Cost {
        self.end(node).map_or(UNREACHED, |(value, _)| value)
    }

    /// The index of the target that a cell stands for.
    pub fn target(&self, node: Node) -> Option<usize> {
        self.end(node).map(|(_, target)| target)
    }

    /// How many low bits are zero in every distance to them.
    pub fn grain(&self, grid: &Grid) -> u32 {
        grid.grain(self.goals.iter().fold(0, |bits, (_, value)| bits | value))
    }

    /// The goals whose cells depend on the walls round their targets.
    pub fn beside(&self) -> impl Iterator<Item = &Goal> {
        let goals = self.goals.iter().map(|(goal, _)| goal);
        goals.filter(|goal| goal.near == Near::Beside)
    }

    /// Each cell on which a way may end on the map as it is now, in order.
    pub fn resolve(&self, grid: &Grid) -> Vec<(Node, End)> {
        let (mut all, mut ends) = (Vec::new(), Vec::new());
        for (goal, value) in &self.goals {
            goal.resolve(grid, &mut ends);
            all.extend(ends.iter().map(|&(node, target)| (node, (*value, target))));
        }
        all.sort_unstable();
        all.dedup_by_key(|&mut (node, _)| node);
        all
    }

    pub fn forget_cells(&mut self) {
        self.cells.clear();
    }

    /// Resolves the goals to cells again. Returns the cells that were added, removed or given another value.
    pub fn update(&mut self, grid: &Grid) -> Vec<Node> {
        let (old, ends) = (self.cells().to_vec(), self.resolve(grid));
        let changed = ends
            .iter()
            .filter(|&&(node, (value, _))| self.value(node) != value);
        let mut changed = Vec::from_iter(changed.map(|&(node, _)| node));
        self.cells = ends.iter().map(|&(node, _)| node).collect();
        self.ends = ends.iter().map(|&(_, end)| end).collect();
        changed.extend(old.into_iter().filter(|&node| !self.contains(node)));
        changed
    }
}
