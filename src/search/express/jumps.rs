//! Jump points, for evenly priced squares.
//!
//! Of all the equally cheap paths, only the one that takes its *trunk* steps as early as it can is
//! searched. Trunks are the diagonals, or with four directions the vertical steps. A path *branches*
//! off a trunk at will, but leaves a branch only at a corner that forces it to. For each cell and
//! direction, a table has the distance to the next place where something can happen.

use glam::IVec2;

use super::ride::{Moves, Stop};
use crate::grid::{CellChanges, Cost, Dir, Dirs, Grid, Node, Pos};

/// Twice the number of steps, plus one if they end on a jump point and not at a wall.
type Entry = u8;

/// A longer way is taken in several jumps, which also bounds how far a repair spreads.
const LONGEST: Entry = Entry::MAX;

const ENTRIES_PER_UNIT: u64 = 8;

#[derive(Clone, Debug, Default)]
pub(super) struct Jumps {
    table: Vec<[Entry; 8]>,
    /// How far the first build has come, over all its sweeps.
    swept: usize,
    /// Entries that may be wrong: of branches, and of trunks, which depend on branches.
    stale: [Vec<(Node, Dir)>; 2],
}

/// For each sweep of the build: whether it is of trunks, and whether its directions lead to higher
/// nodes. Each entry is
/// worked out from the one a step ahead, so a sweep runs against its directions.
const SWEEPS: [(bool, bool); 4] = [(false, true), (false, false), (true, true), (true, false)];

/// The geometry of trunks and branches, with or without diagonals.
#[derive(Clone, Copy)]
pub(super) struct Compass<const DIAGONALS: bool>;

impl<const DIAGONALS: bool> Compass<DIAGONALS> {
    /// Eighths of a turn from a trunk to its branches.
    const FORK: u8 = if DIAGONALS { 1 } else { 2 };

    #[inline(always)]
    fn is_trunk(dir: Dir) -> bool {
        dir.index() as u8 & Self::FORK != 0
    }

    #[inline(always)]
    fn turn(dir: Dir, eighths: u8) -> Dir {
        Dir::new((dir.index() as u8).wrapping_add(eighths))
    }

    #[inline(always)]
    fn forks(dir: Dir) -> [Dir; 2] {
        [
            Self::turn(dir, Self::FORK),
            Self::turn(dir, Self::FORK.wrapping_neg()),
        ]
    }

    /// The turns at `node`, reached along a branch, that could not have been taken a step sooner.
    #[inline(always)]
    fn forced(grid: &Grid, node: Node, heading: Dir, can_step: impl Fn(Node, Dir) -> bool) -> Dirs {
        let mut forced = Dirs::NONE;
        for eighth in [1, u8::MAX] {
            let turn = |eighths: u8| Self::turn(heading, eighth.wrapping_mul(eighths));
            let sooner = if DIAGONALS {
                // Both diagonals past one corner are legal, or neither is.
                can_step(node, turn(3))
            } else {
                let before = grid.shape().step(node, turn(4));
                can_step(before, turn(2)) && can_step(grid.shape().step(before, turn(2)), heading)
            };
            let is_forced = can_step(node, turn(2)) & !sooner;
            forced.set(turn(2), is_forced);
            forced.set(turn(1), DIAGONALS && is_forced);
        }
        forced
    }

    #[inline(always)]
    fn entry(table: &[[Entry; 8]], grid: &Grid, node: Node, dir: Dir) -> Entry {
        let can_step = |node, dir| grid.cell(node).exits.contains(dir);
        if !(can_step(node, dir) && grid.cell(node).is_open()) {
            return 0;
        }
        let next = grid.shape().step(node, dir);
        let ahead = &table[next as usize];
        let is_jump_point = if Self::is_trunk(dir) {
            Self::forks(dir)
                .iter()
                .any(|branch| ahead[branch.index()] & 1 == 1)
        } else {
            !Self::forced(grid, next, dir, can_step).is_empty()
        };
        if is_jump_point {
            3
        } else {
            ahead[dir.index()].checked_add(2).unwrap_or(LONGEST)
        }
    }
}

impl Jumps {
    pub fn claim(grid: &Grid) -> usize {
        size_of::<[Entry; 8]>() * grid.shape().len()
    }

    pub fn memory(&self) -> usize {
        size_of_val(self.table.as_slice())
    }

    pub fn is_ready(&self) -> bool {
        self.swept > 0
            && self.swept == SWEEPS.len() * self.table.len()
            && self.stale.iter().all(Vec::is_empty)
    }

    pub fn absorb(&mut self, grid: &Grid, change: &CellChanges) {
        if self.swept == 0 || self.stale[0].len() > self.table.len() {
            return *self = Self::default();
        }
        let (layout, fork) = (
            grid.layout(),
            if grid.layout().has_diagonals() { 1 } else { 2 },
        );
        for touched in change
            .iter()
            .filter(|touched| touched.before != touched.after)
        {
            for dir in layout.steps() {
                // An entry reads its own cell and the next, and with four directions those beside.
                let is_trunk = dir.index() & fork != 0;
                let beside = [2, -2].map(|turn| layout.turn(dir, turn));
                let readers = beside
                    .into_iter()
                    .filter(|_| fork == 2 && !is_trunk)
                    .chain([layout.opposite(dir)]);
                let readers = readers
                    .map(|way| grid.shape().step(touched.node, way))
                    .chain([touched.node]);
                self.stale[usize::from(is_trunk)].extend(readers.map(|node| (node, dir)));
            }
        }
    }

    pub fn maintain(&mut self, grid: &Grid, budget: u64) -> u64 {
        if grid.layout().has_diagonals() {
            self.work::<true>(grid, budget)
        } else {
            self.work::<false>(grid, budget)
        }
    }

    fn work<const DIAGONALS: bool>(&mut self, grid: &Grid, budget: u64) -> u64 {
        let (cells, allowed) = (grid.shape().len(), budget.saturating_mul(ENTRIES_PER_UNIT));
        if self.table.is_empty() && budget > 0 {
            self.table = vec![[0; 8]; cells];
        }
        let mut entries = 0;
        while entries < allowed
            && let Some(&(trunks, rising)) = SWEEPS.get(self.swept / cells)
        {
            let belongs = |&dir: &Dir| {
                let middle = cells as Node / 2;
                let is_rising = grid
                    .shape()
                    .step(middle, dir)
                    .wrapping_sub(middle)
                    .cast_signed()
                    > 0;
                (Compass::<DIAGONALS>::is_trunk(dir), is_rising) == (trunks, rising)
            };
            let dirs: Dirs = grid.layout().steps().into_iter().filter(belongs).collect();
            let done = self.swept % cells;
            let count = (allowed - entries).div_ceil(2).min((cells - done) as u64) as usize;
            for nth in done..done + count {
                let node = if rising { cells - 1 - nth } else { nth };
                for dir in dirs {
                    self.table[node][dir.index()] =
                        Compass::<DIAGONALS>::entry(&self.table, grid, node as Node, dir);
                }
            }
            (self.swept, entries) = (self.swept + count, entries + 2 * count as u64);
        }
        while entries < allowed
            && let Some((node, dir)) = self.stale.iter_mut().find_map(Vec::pop)
        {
            entries += self.mend::<DIAGONALS>(grid, node, dir);
        }
        entries.div_ceil(ENTRIES_PER_UNIT)
    }

    /// Works an entry out again, and those behind it for as long as they change. Returns how many.
    fn mend<const DIAGONALS: bool>(&mut self, grid: &Grid, mut node: Node, dir: Dir) -> u64 {
        let behind = |node, dir| grid.shape().step(node, Compass::<DIAGONALS>::turn(dir, 4));
        for count in 1.. {
            let new = Compass::<DIAGONALS>::entry(&self.table, grid, node, dir);
            let old = std::mem::replace(&mut self.table[node as usize][dir.index()], new);
            if old == new {
                return count;
            }
            if !Compass::<DIAGONALS>::is_trunk(dir) && (old ^ new) & 1 == 1 {
                let trunks = Compass::<DIAGONALS>::forks(dir);
                self.stale[1].extend(trunks.map(|trunk| (behind(node, trunk), trunk)));
            }
            node = behind(node, dir);
        }
        0
    }
}

/// The moves of one search. A stop's `via` is its direction and its number of steps.
pub(super) struct Jumper<'a, const DIAGONALS: bool> {
    table: &'a [[Entry; 8]],
    grid: &'a Grid,
    /// In lattice coordinates.
    goals: &'a [IVec2],
    /// By direction: a step on the lattice and in nodes, and what it costs.
    steps: [(IVec2, Node, Cost); 8],
}

impl<'a, const DIAGONALS: bool> Jumper<'a, DIAGONALS> {
    pub fn new(jumps: &'a Jumps, grid: &'a Grid, goals: &'a [IVec2]) -> Self {
        let (shape, price) = (grid.shape(), grid.cost_range().map(|range| range.0));
        let step = |dir| {
            (
                shape.layout().delta(dir),
                shape.step(0, dir),
                price.map_or(0, |price| price.over(shape.length(dir))),
            )
        };
        Self {
            table: &jumps.table,
            grid,
            goals,
            steps: std::array::from_fn(|dir| step(Dir::new(dir as u8))),
        }
    }

    /// The directions in which to go on from a stop.
    #[inline(always)]
    fn onward(&self, node: Node, via: [u32; 2]) -> Dirs {
        let heading = Dir::new(via[0] as u8);
        if via[1] == 0 {
            self.grid.layout().steps()
        } else if Compass::<DIAGONALS>::is_trunk(heading) {
            Dirs::from(heading) | Compass::<DIAGONALS>::forks(heading).into_iter().collect()
        } else {
            let can_step = |node: Node, dir: Dir| self.table[node as usize][dir.index()] != 0;
            Dirs::from(heading) | Compass::<DIAGONALS>::forced(self.grid, node, heading, can_step)
        }
    }
}

impl<const DIAGONALS: bool> Moves for Jumper<'_, DIAGONALS> {
    #[inline(always)]
    fn foresee(&self, node: Node, via: [u32; 2], mut hint: impl FnMut(Node)) {
        let (entries, onward) = (self.table[node as usize], self.onward(node, via));
        // Always as many hints, since a branch would wait for the table. Idle ones name the cell.
        for turn in [0, 1, 2, 6, 7]
            .into_iter()
            .filter(|turn| DIAGONALS || turn % 2 == 0)
        {
            let dir = Compass::<DIAGONALS>::turn(Dir::new(via[0] as u8), turn);
            let (entry, (_, stride, _)) =
                (u32::from(entries[dir.index()]), self.steps[dir.index()]);
            let steps = (entry >> 1) * (entry & u32::from(onward.contains(dir)));
            let ahead = node.wrapping_add(stride.wrapping_mul(steps));
            prefetch_index::prefetch_index(self.table, ahead as usize);
            hint(ahead);
        }
    }

    #[inline(always)]
    fn offer(&self, from: &Stop, mut offer: impl FnMut(Node, IVec2, Cost, [u32; 2])) {
        let entries = self.table[from.node as usize];
        for dir in self.onward(from.node, from.via) {
            let (entry, (delta, stride, cost)) = (entries[dir.index()], self.steps[dir.index()]);
            let reach = u32::from(entry >> 1);
            // One past the reach stands for no stop at all.
            let mut steps = reach + u32::from(!entry & 1);
            for &goal in self.goals {
                let to_goal = goal - from.place;
                // A trunk stops level with a goal, so that a branch can lead to it.
                let along = match Compass::<DIAGONALS>::is_trunk(dir) {
                    true if DIAGONALS => (to_goal * delta).min_element(),
                    true => to_goal.y * delta.y,
                    false => to_goal.dot(delta) * i32::from(to_goal.perp_dot(delta) == 0),
                };
                steps = steps.min((along.cast_unsigned().wrapping_sub(1)).saturating_add(1));
            }
            if steps <= reach {
                let (node, far) = (
                    from.node.wrapping_add(stride.wrapping_mul(steps)),
                    steps.cast_signed(),
                );
                let place = from.place + delta * far;
                prefetch_index::prefetch_index(self.table, node as usize);
                offer(
                    node,
                    place,
                    cost * Cost::from(steps),
                    [dir.index() as u32, steps],
                );
            }
        }
    }
}

/// Adds the tiles of the jump that leads from the path's last tile to `stop`.
#[inline]
pub(super) fn write(grid: &Grid, stop: &Stop, path: &mut Vec<Pos>) {
    let (layout, Pos { x, y }) = (grid.layout(), path[path.len() - 1]);
    let IVec2 { x: dx, y: dy } = layout.to_offset(layout.delta(Dir::new(stop.via[0] as u8)));
    let steps = 1..stop.via[1].cast_signed() + 1;
    path.extend(steps.map(|nth| {
        Pos::new(
            x.wrapping_add_signed(dx * nth),
            y.wrapping_add_signed(dy * nth),
        )
    }));
}
