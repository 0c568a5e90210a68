//! What a field leads to: its goals with their values, and the cells that those stand for.

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

use crate::grid::{Cost, Id, Vertex};
use crate::search::atlas::Atlas;
use crate::search::{Goal, Near};

/// The distance of a cell from which no way is known.
pub(super) const UNREACHED: Cost = Cost::MAX;

/// For each cell on which a way may end: its least value, and the index of the target that it stands for.
type Ends = IndexMap<Vertex, (Cost, usize), FxBuildHasher>;

#[derive(Clone, Debug)]
pub(crate) struct ValuedGoal {
    pub map: Id,
    pub goal: Goal,
    /// The goal's value minus the lowest value of any goal.
    pub value: Cost,
}

#[derive(Clone, Debug)]
pub(crate) struct ValuedGoals {
    /// There is always at least one goal.
    pub all: Vec<ValuedGoal>,
    pub least_value: f64,
    ends: Ends,
}

impl ValuedGoals {
    /// The goals have no cells until they are [updated](Self::update).
    pub(super) fn new(all: Vec<ValuedGoal>, least_value: f64) -> Self {
        Self {
            all,
            least_value,
            ends: Ends::default(),
        }
    }

    /// Whether all goals have the same value, and no two are on the same map. A search can then choose between them.
    pub fn are_one_choice(&self) -> bool {
        (self.all.iter().enumerate()).all(|(nth, it)| {
            it.value == 0 && self.all[..nth].iter().all(|other| other.map != it.map)
        })
    }

    pub fn cells(&self) -> impl ExactSizeIterator<Item = Vertex> + Clone {
        self.ends.keys().copied()
    }

    #[inline]
    pub(super) fn contains(&self, at: Vertex) -> bool {
        self.ends.contains_key(&at)
    }

    /// The value of a cell that is a goal, and otherwise [`UNREACHED`].
    #[inline]
    pub(super) fn value(&self, at: Vertex) -> Cost {
        self.ends.get(&at).map_or(UNREACHED, |it| it.0)
    }

    /// The index of the target that a cell stands for.
    pub(super) fn target(&self, at: Vertex) -> Option<usize> {
        Some(self.ends.get(&at)?.1)
    }

    /// How many low bits are zero in every distance to these goals.
    pub(super) fn grain(&self, atlas: &impl Atlas) -> u32 {
        atlas.grain(self.all.iter().fold(0, |bits, it| bits | it.value))
    }

    /// The goals whose cells depend on the walls round their targets.
    pub(super) fn beside(&self) -> impl Iterator<Item = &ValuedGoal> {
        self.all.iter().filter(|it| it.goal.near == Near::Beside)
    }

    /// Each cell on which a way may end on the maps as they are now.
    pub(super) fn resolve(&self, atlas: &impl Atlas) -> Ends {
        let (mut all, mut ends) = (Ends::default(), Vec::new());
        for ValuedGoal { map, goal, value } in &self.all {
            let Some(grid) = atlas.grid(*map) else {
                continue;
            };
            goal.resolve(grid, &mut ends);
            all.reserve(ends.len());
            for &(node, target) in &ends {
                let least = all
                    .entry(Vertex::new(*map, node))
                    .or_insert((*value, target));
                *least = (*value, target).min(*least);
            }
        }
        all
    }

    pub(super) fn forget_cells(&mut self) {
        self.ends.clear();
    }

    /// Resolves the goals to cells again. Returns the cells that were added, removed or given another value.
    pub(super) fn update(&mut self, atlas: &impl Atlas) -> Vec<Vertex> {
        let new = self.resolve(atlas);
        let changed = new
            .iter()
            .filter(|&(&at, end)| self.value(at) != end.0)
            .map(|it| *it.0);
        let changed = changed
            .chain(self.cells().filter(|at| !new.contains_key(at)))
            .collect();
        self.ends = new;
        changed
    }
}
