//! Propagating distances through one lane, which both builds it and repairs it.

use super::potential;
use super::table::{Table, UNREACHED};
use crate::grid::{Cell, Cost, Grid, Node};
use crate::search::frontier::{Frontier, RadixHeap};

/// A resumable Dijkstra's search from any number of seeds.
#[derive(Clone, Debug, Default)]
pub(super) struct Propagation {
    heap: RadixHeap,
    /// Whether a cell has been popped. The heap then takes no lower key, so later seeds wait for a
    /// restart.
    under_way: bool,
}

impl Propagation {
    pub fn restart(&mut self) {
        self.heap.reset(0);
        self.under_way = false;
    }

    /// Propagates within the budget. Returns the work done, and whether it has ended.
    pub fn run(
        &mut self,
        grid: &Grid,
        table: &mut Table,
        lane: usize,
        seeds: &mut Vec<Node>,
        budget: u64,
    ) -> (u64, bool) {
        for work in 1..=budget {
            if !self.under_way
                && let Some(seed) = seeds.pop()
            {
                self.seed(grid, table, lane, seed);
                continue;
            }
            self.under_way = true;
            let Some(node) = self.heap.pop() else {
                return (work, true);
            };
            let (cell, distance) = (grid.cell(node), self.heap.last_key());
            if Cost::from(table.get(node, lane)) != distance || !cell.is_open() {
                continue;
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
        (budget, false)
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
