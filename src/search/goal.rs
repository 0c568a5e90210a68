//! Where a path is to end.

use glam::IVec2;
use smallvec::SmallVec;

use super::goal_set::End;
use super::rings::Rings;
use super::{NoPath, Terms};
use crate::grid::{Grid, Layout, Node, Pos, Shape, Wrap};

/// How near to a target a path must end.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "plugin", derive(bevy::reflect::Reflect))]
#[non_exhaustive]
pub enum Near {
    /// On the target.
    #[default]
    On,
    /// One step from the target, with no thin wall in between. The target may be blocked.
    Beside,
    /// At most this many steps from the target, counted as if the whole map were open.
    Within(u32),
}

/// Everything about a query except its start: the targets, and the rules for reaching them.
#[derive(Clone, Debug, Default, PartialEq)]
#[cfg_attr(feature = "plugin", derive(bevy::reflect::Reflect))]
pub struct Goal {
    /// The target tiles. The path leads to the target that is cheapest to reach.
    pub targets: SmallVec<[Pos; 1]>,
    /// How near to the target the path must end.
    pub near: Near,
    /// If no target can be reached, whether to return a partial path to the closest reachable tile. Closeness is counted in
    /// steps through tile sides (no diagonals), as if the whole map were open.
    pub or_closest: bool,
    /// The most that the path may cost.
    pub limit: Option<f32>,
    /// Rules for this query only.
    pub terms: Terms,
}

impl Goal {
    /// A goal to reach the nearest of these tiles.
    pub fn any_of(targets: impl IntoIterator<Item = Pos>) -> Self {
        Self {
            targets: targets.into_iter().collect(),
            ..Self::default()
        }
    }

    /// Fails unless some target is on the map.
    pub(crate) fn check(&self, grid: &Grid) -> Result<(), NoPath> {
        // Land that is inside the map's edges but not loaded counts as blocked.
        let is_inside = |&Pos { x, y }: &Pos| x < grid.width() && y < grid.height();
        match self.targets.iter().any(|&target| grid.contains(target)) {
            true => Ok(()),
            false if self.targets.iter().any(is_inside) => Err(NoPath::GoalBlocked),
            false if self.targets.is_empty() => Err(NoPath::NoGoal),
            false => Err(NoPath::GoalOffMap),
        }
    }

    /// The tiles on which a walker may end. A walker may have no target, and then it only wanders.
    pub(crate) fn tiles(&self, grid: &Grid) -> Result<Vec<Pos>, NoPath> {
        if self.check(grid) == Err(NoPath::GoalOffMap) {
            return Err(NoPath::GoalOffMap);
        }
        let mut ends = Vec::new();
        self.resolve(grid, &mut ends);
        Ok(ends
            .iter()
            .map(|&(node, _)| grid.shape().pos(node))
            .collect())
    }

    /// Whether listing the tiles within `steps` of the targets is quicker than clearing a set of all the map's cells.
    fn is_small_patch(&self, grid: &Grid, steps: u32) -> bool {
        /// Clearing the bits for this many cells takes as long as listing one tile.
        const CELLS_PER_TILE: u64 = 1024;
        let side = 2 * u64::from(steps.min(1 << 16)) + 1;
        let covered = (self.targets.len() * grid.footprint().span().pow(2)) as u64;
        has_plain_distances(grid)
            && covered.saturating_mul(side * side) < grid.shape().len() as u64 / CELLS_PER_TILE
    }

    /// Fills `ends` with the cells on which a path may end, sorted and with none twice. Some may be
    /// blocked.
    pub(crate) fn resolve(&self, grid: &Grid, ends: &mut Vec<End>) {
        let (shape, layout) = (grid.shape(), grid.layout());
        let targets =
            (self.targets.iter().copied().zip(0..)).filter(|&(pos, _)| grid.contains(pos));
        let covering =
            |pos| (grid.footprint().placements(shape, pos)).map(|pos| shape.node_inside(pos));
        ends.clear();
        match self.near {
            Near::On => ends.extend(targets.map(|(pos, index)| (shape.node_inside(pos), index))),
            Near::Beside => {
                for (pos, index) in targets {
                    let covering = SmallVec::<[Node; 4]>::from_iter(covering(pos));
                    for &node in &covering {
                        let clear = layout
                            .steps()
                            .into_iter()
                            .filter(|&dir| grid.is_clear(node, dir));
                        let beside = clear.map(|dir| grid.next(node, dir));
                        let beside = beside.filter(|next| !covering.contains(next));
                        ends.extend(beside.map(|next| (next, index)));
                    }
                }
            }
            Near::Within(steps) if shape.is_paged() || self.is_small_patch(grid, steps) => {
                let centres = targets.flat_map(|(pos, index)| {
                    covering(pos).map(move |node| (shape.pos(node), index))
                });
                *ends = ends_within(shape, &Vec::from_iter(centres), steps);
            }
            Near::Within(steps) => {
                let centres =
                    targets.flat_map(|(pos, index)| covering(pos).map(move |node| (node, index)));
                let mut rings = Rings::new(grid, layout.steps(), centres);
                for _ in 0..steps {
                    ends.extend(rings.ring());
                    if !rings.grow(grid) {
                        break;
                    }
                }
                ends.extend(rings.ring());
            }
        }
        ends.sort_unstable();
        ends.dedup_by_key(|&mut (node, _)| node);
    }
}

/// Whether the steps between two tiles on open ground can be computed from their coordinates alone. They cannot on a map that
/// wraps or is very narrow.
pub(super) fn has_plain_distances(grid: &Grid) -> bool {
    grid.wrap() == Wrap::None && (grid.shape().is_paged() || grid.width().min(grid.height()) >= 4)
}

/// The steps that a lattice difference takes on open ground.
pub(crate) fn steps_over(layout: Layout, by: IVec2) -> u32 {
    let (u, v) = (by.x.unsigned_abs(), by.y.unsigned_abs());
    match layout {
        _ if layout.is_hex() => u.max(v).max((by.x + by.y).unsigned_abs()),
        _ if layout.has_diagonals() => u.max(v),
        _ => u + v,
    }
}

/// The tiles within `reach` of some centres, measured over unloaded land too. Each tile comes with the index of its nearest
/// centre.
fn ends_within(shape: &Shape, centres: &[(Pos, usize)], reach: u32) -> Vec<End> {
    let (layout, mut ends) = (shape.layout(), Vec::new());
    for &(centre, index) in centres {
        let end = |node| {
            let steps = steps_over(layout, layout.difference(centre, shape.pos(node)));
            (steps <= reach).then_some((node, steps, index))
        };
        if reach as usize > shape.len().isqrt() / 2 {
            ends.extend(shape.nodes().filter_map(end));
        } else {
            let span = -reach.cast_signed()..=reach.cast_signed();
            let square = span
                .clone()
                .flat_map(|v| span.clone().map(move |u| IVec2::new(u, v)));
            ends.extend(square.filter_map(|by| end(shape.node_inside(shape.shift(centre, by)?))));
        }
    }
    ends.sort_unstable();
    ends.dedup_by_key(|&mut (node, ..)| node);
    Vec::from_iter(ends.into_iter().map(|(node, _, index)| (node, index)))
}
