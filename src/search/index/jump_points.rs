//! Jump point search (JPS) with precomputed jump distances (JPS+), after Harabor and Grastien (2011
//! and 2014), for square maps that are mostly even ground.
//!
//! Of all the equally cheap paths, only the canonical path is searched, which takes its *trunk* steps as early as it can.
//! Trunks are the diagonals or, with four directions, the vertical steps. The other directions are *branches*. A path may turn
//! from a trunk onto a branch anywhere, but leaves a branch only where a corner forces it to. For each cell and direction, a
//! table holds the distance to the next jump point or wall.
//!
//! Pruning is valid at a cell if all the tiles round it cost the same as the cell. Any other cell is *irregular*, and so is a
//! cell with a toll, a link or a wrapped edge. Jumps stop at an irregular cell, and every step out of it is searched. That is
//! the idea of JPSW (Carlson, Moghadam, Harabor, Stuckey and Ebrahimi, 2023).

use glam::IVec2;

use super::expander::{Expander, Successor};
use super::marks::Marks;
use crate::grid::{CellChanges, Cost, Dir, Dirs, Grid, Node, Pos, TileCost};

/// Twice the number of steps, plus one if they end on a jump point and not at a wall.
type Entry = u8;

/// The entry for the longest jump. A longer line takes several jumps, which also bounds how far a
/// repair spreads.
const MAX_JUMP: Entry = Entry::MAX;

/// Every entry of an irregular cell: it is a jump point, no steps away.
const IRREGULAR: Entry = 1;

const ENTRIES_PER_UNIT: u64 = 8;

#[derive(Clone, Debug, Default)]
pub(super) struct JumpTable {
    table: Vec<[Entry; 8]>,
    /// How many cells the first build has classified as regular or irregular.
    classified: usize,
    /// How many cells the first build has processed since then, summed over its sweeps.
    built: usize,
    /// Entries that may be wrong: of branches, and of trunks, which depend on branches.
    stale: [Vec<(Node, Dir)>; 2],
}

/// Indices into [`JumpTable::stale`].
const BRANCHES: usize = 0;
const TRUNKS: usize = 1;

/// One scan of the first build, which fills in the entries for some of the directions.
#[derive(Clone, Copy)]
struct Sweep {
    /// Whether its directions are trunks.
    trunks: bool,
    /// Whether the sweep's directions lead to higher nodes. Each entry is computed from the entry one step ahead, so a sweep
    /// runs against its directions.
    rising: bool,
}

/// Branches come first, since trunks depend on them.
#[rustfmt::skip]
const SWEEPS: [Sweep; 4] = [
    Sweep { trunks: false, rising: true },
    Sweep { trunks: false, rising: false },
    Sweep { trunks: true, rising: true },
    Sweep { trunks: true, rising: false },
];

/// The pruning rules of JPS, with or without diagonals.
#[derive(Clone, Copy)]
pub(super) struct Pruning<const DIAGONALS: bool>;

impl<const DIAGONALS: bool> Pruning<DIAGONALS> {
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

    /// The two branches that leave a trunk, or the two trunks that a branch leaves.
    #[inline(always)]
    fn forks(dir: Dir) -> [Dir; 2] {
        [
            Self::turn(dir, Self::FORK),
            Self::turn(dir, Self::FORK.wrapping_neg()),
        ]
    }

    /// The directions of the forced neighbours of `node`, reached along a branch: the turns that
    /// could not have been taken a step sooner.
    #[inline(always)]
    fn forced_turns(
        grid: &Grid,
        node: Node,
        heading: Dir,
        can_step: impl Fn(Node, Dir) -> bool,
    ) -> Dirs {
        let mut forced_turns = Dirs::NONE;
        for eighth in [1, u8::MAX] {
            let turn = |eighths: u8| Self::turn(heading, eighth.wrapping_mul(eighths));
            let possible_sooner = if DIAGONALS {
                // Both diagonals past one corner are legal, or neither is.
                can_step(node, turn(3))
            } else {
                let before = grid.shape().step(node, turn(4));
                can_step(before, turn(2)) && can_step(grid.shape().step(before, turn(2)), heading)
            };
            let is_forced = can_step(node, turn(2)) & !possible_sooner;
            forced_turns.set(turn(2), is_forced);
            forced_turns.set(turn(1), DIAGONALS && is_forced);
        }
        forced_turns
    }

    /// Works out the entry for `node` and `dir` from the entries of the next cell.
    #[inline(always)]
    fn entry(table: &[[Entry; 8]], grid: &Grid, node: Node, dir: Dir) -> Entry {
        let can_step = |node, dir| grid.cell(node).exits.contains(dir);
        if table[node as usize][dir.index()] == IRREGULAR {
            return IRREGULAR;
        }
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
            !Self::forced_turns(grid, next, dir, can_step).is_empty()
        };
        if is_jump_point {
            3
        } else {
            ahead[dir.index()].checked_add(2).unwrap_or(MAX_JUMP)
        }
    }
}

/// Whether the pruning rules fail at a cell.
#[inline]
fn is_irregular(grid: &Grid, node: Node) -> bool {
    let cell = grid.cell(node);
    let differs = |dir| {
        let other = grid.cell(grid.shape().step(node, dir));
        other.is_open() & (other.cost != cell.cost)
    };
    cell.is_open() && (!cell.is_plain() || grid.layout().dirs().into_iter().any(differs))
}

impl JumpTable {
    pub fn memory_needed(grid: &Grid) -> usize {
        size_of::<[Entry; 8]>() * grid.shape().len()
    }

    pub fn memory(&self) -> usize {
        size_of_val(self.table.as_slice())
    }

    pub fn is_ready(&self) -> bool {
        self.built > 0
            && self.built == SWEEPS.len() * self.table.len()
            && self.stale.iter().all(Vec::is_empty)
    }

    /// Marks the entries that an edit may have changed, or starts the build over if too many are
    /// stale.
    pub fn absorb(&mut self, grid: &Grid, changes: &CellChanges) {
        if self.classified == 0 || self.stale[BRANCHES].len() > self.table.len() {
            return *self = Self::default();
        }
        let layout = grid.layout();
        let fork = if grid.layout().has_diagonals() { 1 } else { 2 };
        for change in changes {
            let entries = &mut self.table[change.node as usize];
            let is_irregular = is_irregular(grid, change.node);
            if is_irregular != (entries[0] == IRREGULAR) {
                *entries = [if is_irregular { IRREGULAR } else { 0 }; 8];
            } else if change.before == change.after {
                continue;
            }
            for dir in layout.steps() {
                // An entry depends on its own cell and the next cell and, with four directions, on the cells beside them.
                let is_trunk = dir.index() & fork != 0;
                let beside = [2, -2].map(|turn| layout.turn(dir, turn));
                let readers = beside
                    .into_iter()
                    .filter(|_| fork == 2 && !is_trunk)
                    .chain([layout.opposite(dir)]);
                let readers = readers
                    .map(|way| grid.shape().step(change.node, way))
                    .chain([change.node]);
                self.stale[usize::from(is_trunk)].extend(readers.map(|node| (node, dir)));
            }
        }
    }

    pub fn maintain(&mut self, grid: &Grid, budget: u64) -> u64 {
        if grid.layout().has_diagonals() {
            self.build_and_repair::<true>(grid, budget)
        } else {
            self.build_and_repair::<false>(grid, budget)
        }
    }

    fn build_and_repair<const DIAGONALS: bool>(&mut self, grid: &Grid, budget: u64) -> u64 {
        let (cells, allowed) = (grid.shape().len(), budget.saturating_mul(ENTRIES_PER_UNIT));
        if self.table.is_empty() && budget > 0 {
            self.table = vec![[0; 8]; cells];
        }
        let count = allowed.div_ceil(2).min((cells - self.classified) as u64) as usize;
        for node in self.classified..self.classified + count {
            if is_irregular(grid, node as Node) {
                self.table[node] = [IRREGULAR; 8];
            }
        }
        self.classified += count;
        let mut entries = 2 * count as u64;
        while entries < allowed
            && let Some(&Sweep { trunks, rising }) = SWEEPS.get(self.built / cells)
        {
            let belongs = |&dir: &Dir| {
                let middle = cells as Node / 2;
                let is_rising = grid
                    .shape()
                    .step(middle, dir)
                    .wrapping_sub(middle)
                    .cast_signed()
                    > 0;
                (Pruning::<DIAGONALS>::is_trunk(dir), is_rising) == (trunks, rising)
            };
            let dirs: Dirs = grid.layout().steps().into_iter().filter(belongs).collect();
            let done = self.built % cells;
            let count = (allowed - entries).div_ceil(2).min((cells - done) as u64) as usize;
            for nth in done..done + count {
                let node = if rising { cells - 1 - nth } else { nth };
                for dir in dirs {
                    self.table[node][dir.index()] =
                        Pruning::<DIAGONALS>::entry(&self.table, grid, node as Node, dir);
                }
            }
            self.built += count;
            entries += 2 * count as u64;
        }
        while entries < allowed
            && let Some((node, dir)) = self.stale.iter_mut().find_map(Vec::pop)
        {
            entries += self.repair::<DIAGONALS>(grid, node, dir);
        }
        entries.div_ceil(ENTRIES_PER_UNIT)
    }

    /// Recomputes an entry, and then the entries behind it for as long as they change. Returns how many it recomputed.
    fn repair<const DIAGONALS: bool>(&mut self, grid: &Grid, mut node: Node, dir: Dir) -> u64 {
        let behind = |node, dir| grid.shape().step(node, Pruning::<DIAGONALS>::turn(dir, 4));
        for count in 1.. {
            let new = Pruning::<DIAGONALS>::entry(&self.table, grid, node, dir);
            let old = std::mem::replace(&mut self.table[node as usize][dir.index()], new);
            if old == new {
                return count;
            }
            if !Pruning::<DIAGONALS>::is_trunk(dir) && (old ^ new) & 1 == 1 {
                let trunks = Pruning::<DIAGONALS>::forks(dir);
                self.stale[TRUNKS].extend(trunks.map(|trunk| (behind(node, trunk), trunk)));
            }
            node = behind(node, dir);
        }
        0
    }
}

/// Generates the jumps of one search. A successor's `via` is its direction and its number of steps.
pub(super) struct JumpExpander<'a, const DIAGONALS: bool> {
    table: &'a [[Entry; 8]],
    grid: &'a Grid,
    /// In lattice coordinates.
    goals: &'a [IVec2],
    marks: &'a Marks,
    /// What every tile costs, if all cost the same. That spares reading the cell.
    uniform_cost: Option<TileCost>,
    /// By direction.
    steps: [UnitStep; 8],
}

/// One step in some direction.
#[derive(Clone, Copy)]
struct UnitStep {
    /// What it adds to lattice coordinates.
    delta: IVec2,
    /// What it adds to a node, wrapping.
    stride: Node,
    length: u32,
}

impl<'a, const DIAGONALS: bool> JumpExpander<'a, DIAGONALS> {
    pub fn new(
        jump_table: &'a JumpTable,
        grid: &'a Grid,
        goals: &'a [IVec2],
        marks: &'a Marks,
    ) -> Self {
        let shape = grid.shape();
        let step = |dir| UnitStep {
            delta: shape.layout().delta(dir),
            stride: shape.step(0, dir),
            length: shape.length(dir),
        };
        Self {
            table: &jump_table.table,
            grid,
            goals,
            marks,
            uniform_cost: grid.uniform_cost(),
            steps: std::array::from_fn(|dir| step(Dir::new(dir as u8))),
        }
    }

    /// The directions that survive pruning at `node`, given the jump that reached it.
    #[inline(always)]
    fn successor_dirs(&self, node: Node, [heading, steps]: [u32; 2]) -> Dirs {
        let heading = Dir::new(heading as u8);
        if steps == 0 {
            self.grid.layout().steps()
        } else if Pruning::<DIAGONALS>::is_trunk(heading) {
            Dirs::from(heading) | Pruning::<DIAGONALS>::forks(heading).into_iter().collect()
        } else {
            // An irregular cell counts as closed, which only forces more turns.
            let can_step =
                |node: Node, dir: Dir| self.table[node as usize][dir.index()] > IRREGULAR;
            Dirs::from(heading)
                | Pruning::<DIAGONALS>::forced_turns(self.grid, node, heading, can_step)
        }
    }
}

impl<const DIAGONALS: bool> Expander for JumpExpander<'_, DIAGONALS> {
    #[inline(always)]
    fn is_irregular(&self, at: &Successor) -> bool {
        self.table[at.node as usize][0] == IRREGULAR || self.marks.touch(at.coords)
    }

    #[inline(always)]
    fn via_step(&self, dir: Dir) -> [u32; 2] {
        [dir.index() as u32, 1]
    }

    #[inline(always)]
    fn prefetch_ahead(&self, node: Node, via: [u32; 2], mut hint: impl FnMut(Node)) {
        let entries = self.table[node as usize];
        let [heading, _] = via;
        // The hints are always for the same three directions, since testing an entry would stall until
        // it is loaded. A direction with no jump hints at `node` itself.
        let heading = Dir::new(heading as u8);
        let [left, right] = Pruning::<DIAGONALS>::forks(heading);
        for dir in [heading, left, right] {
            let entry = u32::from(entries[dir.index()]);
            let stride = self.steps[dir.index()].stride;
            let ahead = node.wrapping_add(stride.wrapping_mul((entry >> 1) * (entry & 1)));
            prefetch_index::prefetch_index(self.table, ahead as usize);
            hint(ahead);
        }
    }

    #[inline(always)]
    fn expand(&self, from: &Successor, mut emit: impl FnMut(Node, IVec2, Cost, [u32; 2])) {
        let entries = self.table[from.node as usize];
        let rate = (self.uniform_cost).unwrap_or_else(|| self.grid.cell(from.node).cost);
        for dir in self.successor_dirs(from.node, from.via) {
            let entry = entries[dir.index()];
            let UnitStep {
                delta,
                stride,
                length,
            } = self.steps[dir.index()];
            let reach = u32::from(entry >> 1);
            // A line that ends at a wall has no successor, which `reach + 1` stands for.
            let mut steps = reach + u32::from(!entry & 1);
            for &goal in self.goals {
                let to_goal = goal - from.coords;
                // A trunk stops level with a goal, so that a branch can lead to it.
                let along = match Pruning::<DIAGONALS>::is_trunk(dir) {
                    true if DIAGONALS => (to_goal * delta).min_element(),
                    true => to_goal.y * delta.y,
                    false => to_goal.dot(delta) * i32::from(to_goal.perp_dot(delta) == 0),
                };
                steps = steps.min((along.cast_unsigned().wrapping_sub(1)).saturating_add(1));
            }
            if !self.marks.is_empty() && reach > 0 {
                let is_trunk = Pruning::<DIAGONALS>::is_trunk(dir);
                steps = steps.min(self.marks.steps_allowed(from.coords, delta, is_trunk));
            }
            if steps <= reach {
                let node = from.node.wrapping_add(stride.wrapping_mul(steps));
                let coords = from.coords + delta * steps.cast_signed();
                prefetch_index::prefetch_index(self.table, node as usize);
                emit(
                    node,
                    coords,
                    rate.over(length) * Cost::from(steps),
                    [dir.index() as u32, steps],
                );
            }
        }
    }
}

/// Adds the tiles of the jump that leads from the path's last tile to `successor`.
#[inline]
pub(super) fn write(grid: &Grid, successor: &Successor, path: &mut Vec<Pos>) {
    let [heading, length @ 1..=u32::MAX] = successor.via else {
        return path.push(grid.shape().pos(successor.node));
    };
    let (layout, Pos { x, y }) = (grid.layout(), path[path.len() - 1]);
    let IVec2 { x: dx, y: dy } = layout.to_offset(layout.delta(Dir::new(heading as u8)));
    let steps = 1..length.cast_signed() + 1;
    path.extend(steps.map(|nth| {
        Pos::new(
            x.wrapping_add_signed(dx * nth),
            y.wrapping_add_signed(dy * nth),
        )
    }));
}
