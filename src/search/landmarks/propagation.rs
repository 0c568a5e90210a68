//! Propagating distances through one lane, which both builds it and repairs it.
//!
//! Where the values at the ends of a step differ by too much, either end can give way. Lowering the high
//! end keeps the distances exact, and is mostly over at once. Where it is not, raising the low end does better in two cases:
//!
//! - A slight shortcut on a main route lowers half of the map. Raising spreads only along the narrow band of
//!   routes from the landmark to the shortcut, and weakens no bound by more than the shortcut saves.
//!   Once such raises add up, one lowering from the landmark makes up for them all.
//! - A sealed room has a landmark of its own in every lane. When it opens, lowering would measure much of the
//!   map from that room alone. Raising changes only the room and the tiles near its door.

use super::potential;
use super::table::{Table, UNREACHED};
use crate::grid::{Cell, Cost, Grid, Node};
use crate::search::frontier::{Frontier, RadixHeap};

/// After this much work, plus [`WORK_PER_SEED`] for each seed, a propagation counts as long and
/// considers raising.
const LONG_PROPAGATION: u64 = 2000;
const WORK_PER_SEED: u64 = 4;

/// With more seeds than this it only lowers, since refilling the heap cannot pause. So many edits
/// soon have the lanes rebuilt in any case.
const MAX_SEEDS_TO_RAISE: u64 = 10_000;

/// A raise that is not slight is given up at this multiple of the work that counts as long.
const RAISE_PATIENCE: u64 = 4;

/// A resumable Dijkstra's search from any number of seeds.
#[derive(Clone, Debug, Default)]
pub(super) struct Propagation {
    heap: RadixHeap,
    phase: Phase,
    work: u64,
    /// The work at which it is long, once its seeds have been counted.
    long_at: Option<u64>,
    /// The landmarks that slight raises have lifted off zero.
    pub raised_landmarks: Vec<Node>,
}

/// How far a propagation may raise. By default it only lowers.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct RaiseLimits {
    /// Up to this much is slight, in the table's units.
    pub slight: Cost,
    /// Whether it may try a raise of any height.
    pub has_joined_regions: bool,
}

/// Why a propagation has returned.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Stop {
    OutOfBudget,
    /// Both of the regions that were joined are large. The lane is left invalid.
    GaveUpRaising,
    Done,
}

/// Seeds that come after the first phase have to wait, since the heap then takes no lower key.
#[derive(Clone, Debug, Default)]
enum Phase {
    #[default]
    Seeding,
    /// The heap holds lowered cells, lowest first.
    Lowering,
    /// The heap is being emptied, to see how much is left to lower.
    Measuring(Violations),
    /// The heap holds cells that may be too high for their neighbours, highest first.
    Raising { is_slight: bool },
}

/// Steps whose ends differ by more than their price.
#[derive(Clone, Debug, Default)]
struct Violations {
    low_ends: Vec<Node>,
    high_ends: Vec<Node>,
    /// `Cost::MAX` if one ends on an unreached cell.
    greatest_excess: Cost,
}

impl Propagation {
    pub fn restart(&mut self) {
        self.heap.reset(0);
        self.phase = Phase::Seeding;
        self.work = 0;
        self.long_at = None;
    }

    /// Propagates within the budget. Returns the work done, and why it has stopped.
    pub fn run(
        &mut self,
        grid: &Grid,
        table: &mut Table,
        lane: usize,
        seeds: &mut Vec<Node>,
        limits: RaiseLimits,
        budget: u64,
    ) -> (u64, Stop) {
        for work in 1..=budget {
            self.work += 1;
            match &mut self.phase {
                Phase::Seeding => match seeds.pop() {
                    Some(seed) => self.seed(grid, table, lane, seed),
                    None => {
                        self.phase = Phase::Lowering;
                        self.long_at = (limits.slight > 0 && self.work <= MAX_SEEDS_TO_RAISE)
                            .then_some(LONG_PROPAGATION + WORK_PER_SEED * self.work);
                    }
                },
                Phase::Lowering if self.long_at == Some(self.work) => {
                    self.phase = Phase::Measuring(Violations::default());
                }
                Phase::Lowering => match self.heap.pop() {
                    Some(node) => self.lower_neighbours(grid, table, lane, node),
                    None => return (work, Stop::Done),
                },
                Phase::Measuring(violations) => match self.heap.pop() {
                    Some(node) => violations.add_from(grid, table, lane, node),
                    None => {
                        let violations = std::mem::take(violations);
                        self.choose_side(table, lane, violations, limits);
                    }
                },
                Phase::Raising { is_slight: false }
                    if self
                        .long_at
                        .is_some_and(|long| self.work > RAISE_PATIENCE * long) =>
                {
                    return (work, Stop::GaveUpRaising);
                }
                Phase::Raising { .. } => match self.heap.pop() {
                    Some(node) => self.raise_neighbours(grid, table, lane, node),
                    None => return (work, Stop::Done),
                },
            }
        }
        (budget, Stop::OutOfBudget)
    }

    #[inline(always)]
    fn lower_neighbours(&mut self, grid: &Grid, table: &mut Table, lane: usize, node: Node) {
        let distance = self.heap.last_key();
        if Cost::from(table.get(node, lane)) != distance || !grid.cell(node).is_open() {
            return;
        }
        for_each_adjacent(grid, node, |next, step, ahead| {
            let distance = distance + (step >> table.shift());
            if table.lower(next, lane, distance) {
                table.prefetch(ahead);
                grid.prefetch(ahead);
                self.heap.push(distance, next);
            }
        });
    }

    fn raise_neighbours(&mut self, grid: &Grid, table: &mut Table, lane: usize, node: Node) {
        let value = table.get(node, lane);
        if Cost::from(UNREACHED - value) != self.heap.last_key() || !grid.cell(node).is_open() {
            return;
        }
        for_each_adjacent(grid, node, |next, step, ahead| {
            let least = Cost::from(value).saturating_sub(step >> table.shift()) as u32;
            let old = table.get(next, lane);
            if old < least {
                if old == 0 && matches!(self.phase, Phase::Raising { is_slight: true }) {
                    self.raised_landmarks.push(next);
                }
                table.set(next, lane, least);
                table.prefetch(ahead);
                grid.prefetch(ahead);
                self.heap.push(Cost::from(UNREACHED - least), next);
            }
        });
    }

    /// Fills the heap again, to raise if it may and otherwise to go on lowering.
    fn choose_side(
        &mut self,
        table: &Table,
        lane: usize,
        violations: Violations,
        limits: RaiseLimits,
    ) {
        let is_slight = violations.greatest_excess <= limits.slight;
        let raises =
            is_slight || (limits.has_joined_regions && violations.greatest_excess != Cost::MAX);
        let (phase, nodes) = match raises {
            true => (Phase::Raising { is_slight }, violations.high_ends),
            false => (Phase::Lowering, violations.low_ends),
        };
        self.phase = phase;
        self.heap.reset(0);
        for node in nodes {
            let value = table.get(node, lane);
            // An edit has cleared such a cell since, and has made it a seed.
            if value != UNREACHED {
                let key = if raises { UNREACHED - value } else { value };
                self.heap.push(key.into(), node);
            }
        }
    }

    /// Lowers a seed to what its neighbours offer, and queues it to lower them in turn.
    fn seed(&mut self, grid: &Grid, table: &mut Table, lane: usize, seed: Node) {
        let cell = grid.cell(seed);
        if !cell.is_open() {
            return;
        }
        for_each_adjacent(grid, seed, |next, step, _| {
            let offer = table.get(next, lane);
            if offer != UNREACHED {
                table.lower(seed, lane, Cost::from(offer) + (step >> table.shift()));
            }
        });
        let distance = table.get(seed, lane);
        if distance != UNREACHED {
            self.heap.push(Cost::from(distance), seed);
        }
    }
}

impl Violations {
    /// Adds those of which `node` is the low end.
    fn add_from(&mut self, grid: &Grid, table: &Table, lane: usize, node: Node) {
        let value = table.get(node, lane);
        if value == UNREACHED || !grid.cell(node).is_open() {
            return;
        }
        self.low_ends.push(node);
        for_each_adjacent(grid, node, |next, step, _| {
            let most = Cost::from(value) + (step >> table.shift());
            let excess = match table.get(next, lane) {
                UNREACHED => Cost::MAX,
                other => Cost::from(other).saturating_sub(most),
            };
            self.high_ends.extend((excess > 0).then_some(next));
            self.greatest_excess = self.greatest_excess.max(excess);
        });
    }
}

/// Gives `visit` each open cell adjacent to `node`, the symmetric cost of the edge between them,
/// and the next cell in the same direction, for prefetching.
#[inline(always)]
fn for_each_adjacent(grid: &Grid, node: Node, mut visit: impl FnMut(Node, Cost, Node)) {
    let (cell, shape) = (grid.cell(node), grid.shape());
    for dir in cell.exits | cell.entries {
        let next = grid.next(node, dir);
        if grid.cell(next).is_open() {
            visit(
                next,
                symmetric_cost(cell, grid.cell(next), shape.length(dir)),
                shape.step(next, dir),
            );
        }
    }
    if cell.is_linked() {
        for (next, cost) in grid
            .links_at(node)
            .filter(|&(end, _)| grid.cell(end).is_open())
        {
            visit(next, cost.units(), next);
        }
    }
}

/// The cost of the step between two open cells, adjusted by their potentials, in its cheaper
/// direction. It never falls when either cell gets dearer.
#[inline]
fn symmetric_cost(a: Cell, b: Cell, length: u32) -> Cost {
    let onto = |from: Cell, to: Cell| to.cost.over(length) - potential(to) + potential(from);
    onto(a, b).min(onto(b, a))
}
