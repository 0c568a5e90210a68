//! The way to flee from every tile of a field: a safety map (Walker, "The Incredible Power of Dijkstra Maps", 2010).
//!
//! Each tile that no neighbour is further from the goals is a refuge, with a value that falls with its distance.
//! Dijkstra's search, run backwards from them all, finds the best for each tile. Unlike the usual safety map,
//! it takes no way that would lose over half of a tile's lead, so nobody runs past the threat.
//! What a way may lose depends on where it has been, so this search goes tile by tile and is no sweep.

use slab::Slab;

use super::Field;
use crate::grid::{Barrier, Cost, Grid, Node, Pos};
use crate::search::frontier::{Frontier, RadixHeap};

/// A refuge that is one step further from the threat is worth a walk of this many.
const WORTH: Cost = 2;

/// Above twice any distance, so that no value is negative.
const TOP: Cost = 1 << 62;

/// The distance of a tile that the threat cannot reach.
const OUT_OF_REACH: Cost = TOP / 4;

/// A step over the field's goals counts this many times over, so that one who is among them leaves by the nearest way.
const AT_THREAT: Cost = 1000;

/// Looking for refuges among this many cells counts as one unit of work.
const CELLS_PER_UNIT: u64 = 4;

/// A way from a cell to a refuge. The least value is the best.
#[derive(Clone, Copy, Debug)]
struct Way {
    value: Cost,
    node: Node,
    next: Node,
    /// How much sooner than the threat one gets there from the cell.
    lead: Cost,
}

/// It takes 4 bytes a tile, and 12 while it is being built.
#[derive(Clone, Debug)]
pub(crate) struct Escape {
    /// By node: the next cell, or the cell itself on a refuge. Zero, which is padding, where there is no way.
    next: Vec<Node>,
    /// How many cells have been searched for refuges.
    scanned: usize,
    /// By node: the least value that has been queued, with its bits inverted.
    values: Vec<Cost>,
    /// The ways that have been queued. `queue` holds their slab keys, least value first.
    waiting: Slab<Way>,
    queue: RadixHeap,
}

impl Escape {
    /// One that is still to be built.
    pub fn new(grid: &Grid) -> Self {
        Self {
            next: vec![0; grid.shape().len()],
            scanned: 0,
            values: vec![0; grid.shape().len()],
            waiting: Slab::new(),
            queue: RadixHeap::default(),
        }
    }

    pub fn is_built(&self) -> bool {
        self.scanned == self.next.len() && self.waiting.is_empty()
    }

    /// Builds for about `budget` units of work, and returns how many it did.
    pub fn update(&mut self, grid: &Grid, field: &Field, budget: u64) -> u64 {
        let left = (self.next.len() - self.scanned) as u64;
        let count = left.min(budget.saturating_mul(CELLS_PER_UNIT));
        for node in (self.scanned as Node..).take(count as usize) {
            if !grid.cell(node).is_open() {
                continue;
            }
            let distance = field.get_rough(grid, node).unwrap_or(OUT_OF_REACH);
            let is_no_further = |to| field.get_rough(grid, to).unwrap_or(OUT_OF_REACH) <= distance;
            // A tile in the fog that the threat cannot reach is most likely a wall.
            if distance > 0
                && (distance < OUT_OF_REACH || grid.barrier_on(node) != Some(Barrier::Fog))
                && grid.edges_from(node).all(|edge| is_no_further(edge.to))
            {
                self.offer(Way {
                    value: TOP - WORTH * distance,
                    node,
                    next: node,
                    lead: distance,
                });
            }
        }
        self.scanned += count as usize;
        let mut work = count.div_ceil(CELLS_PER_UNIT);
        while work < budget
            && let Some(key) = self.queue.pop()
        {
            let way = self.waiting.remove(key as usize);
            if self.next[way.node as usize] == 0 {
                self.next[way.node as usize] = way.next;
                self.extend(grid, field, way);
            }
            work += 2;
        }
        if self.is_built() && !self.values.is_empty() {
            self.values = Vec::new();
            self.waiting = Slab::new();
            self.queue = RadixHeap::default();
        }
        work
    }

    fn extend(&mut self, grid: &Grid, field: &Field, way: Way) {
        for edge in grid.edges_to(way.node) {
            let has_way = (self.next.get(edge.from as usize)).is_none_or(|&next| next != 0);
            if has_way || !grid.cell(edge.from).is_open() {
                continue;
            }
            let Some(distance) = field.get_rough(grid, edge.from) else {
                continue;
            };
            // The field prices each step towards the threat, so the lead must be counted in the same way.
            let cost = edge.dir.map_or(edge.cost, |dir| {
                edge.cost - grid.entry_cost(edge.to, dir) + grid.entry_cost(edge.from, dir)
            });
            let lead = way.lead.saturating_sub(cost).min(distance);
            let weight = if distance == 0 { AT_THREAT } else { 1 };
            if 2 * lead >= distance {
                self.offer(Way {
                    value: way.value + weight * cost + Cost::from(grid.is_free_diagonal(edge)),
                    node: edge.from,
                    next: way.node,
                    lead,
                });
            }
        }
    }

    fn offer(&mut self, way: Way) {
        // A chunked world may have grown meanwhile.
        if let Some(known) = self.values.get_mut(way.node as usize)
            && !way.value > *known
        {
            *known = !way.value;
            self.queue.push(way.value, self.waiting.insert(way) as u32);
        }
    }

    /// The next tile, which on a refuge is the tile itself. `None` if it knows of no legal way.
    pub fn step(&self, grid: &Grid, pos: Pos) -> Option<Pos> {
        let node = grid.shape().node(pos)?;
        let next = *self.next.get(node as usize).filter(|&&next| next != 0)?;
        let is_legal = match next == node {
            true => grid.cell(node).is_open(),
            false => grid.edge(node, next).is_some(),
        };
        is_legal.then(|| grid.shape().pos(next))
    }

    /// Whether it has a way from a tile, legal or not.
    pub fn covers(&self, grid: &Grid, pos: Pos) -> bool {
        let node = grid.shape().node(pos).filter(|&it| grid.cell(it).is_open());
        node.is_some_and(|node| self.next.get(node as usize).is_some_and(|&next| next != 0))
    }
}
