//! Spreading low distances through one lane, which both builds it and repairs it.

use super::potential;
use super::table::{FAR, Table};
use crate::grid::{Cell, Cost, Grid, Node};
use crate::search::frontier::{Frontier, RadixHeap};

/// Dijkstra's search from any number of seeds, able to pause.
#[derive(Clone, Debug, Default)]
pub(super) struct Spread {
    heap: RadixHeap,
    /// Once a cell is popped the heap takes no lower key, so later seeds wait for another spread.
    under_way: bool,
}

impl Spread {
    pub fn restart(&mut self) {
        self.heap.reset(0);
        self.under_way = false;
    }

    /// Returns the work done, and whether the spread has ended.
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
                self.sow(grid, table, lane, seed);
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
            each_tie(grid, node, |next, step, ahead| {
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
    fn sow(&mut self, grid: &Grid, table: &mut Table, lane: usize, seed: Node) {
        let cell = grid.cell(seed);
        if !cell.is_open() {
            return;
        }
        each_tie(grid, seed, |next, step, _| {
            let offer = table.get(next, lane);
            if offer != FAR {
                table.lower(seed, lane, Cost::from(offer) + (step >> table.shift()));
            }
        });
        let distance = table.get(seed, lane);
        if distance != FAR {
            self.heap.push(Cost::from(distance), seed);
        }
    }
}

/// Gives `visit` each open cell tied to `node`, the price of the tie, and the cell straight on.
#[inline(always)]
fn each_tie(grid: &Grid, node: Node, mut visit: impl FnMut(Node, Cost, Node)) {
    let (cell, shape) = (grid.cell(node), grid.shape());
    for dir in cell.exits | cell.entries {
        let next = grid.next(node, dir);
        if grid.cell(next).is_open() {
            visit(
                next,
                price(cell, grid.cell(next), shape.length(dir)),
                shape.step(next, dir),
            );
        }
    }
    if cell.is_linked() {
        for (next, cost) in grid
            .links_at(node)
            .filter(|link| grid.cell(link.0).is_open())
        {
            visit(next, cost.units(), next);
        }
    }
}

/// The cheaper direction of the step between two open cells, with their potentials moved.
/// It never falls when either cell gets dearer.
#[inline]
fn price(a: Cell, b: Cell, length: u32) -> Cost {
    let onto = |from: Cell, to: Cell| to.cost.over(length) - potential(to) + potential(from);
    onto(a, b).min(onto(b, a))
}
