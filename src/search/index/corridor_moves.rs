//! The moves of a search through a maze's corridors, under a query's terms.

use glam::IVec2;

use super::corridors::{BACK, Corridors, FRONT, SlotRange};
use super::expander::{Expander, Successor};
use crate::grid::{Cost, Edge, Grid, Node};
use crate::search::Filter;

/// The chain tiles that have a term, each with its slot, sorted by slot.
#[derive(Debug, Default)]
pub(super) struct ChainTerms(Vec<(u32, Node)>);

impl ChainTerms {
    pub fn reset(&mut self, corridors: &Corridors, filter: &Filter) {
        self.0.clear();
        for node in filter.marked() {
            let [chain, slot] = corridors.locations[node as usize];
            if chain != 0 {
                self.0.push((slot, node));
            }
        }
        self.0.sort_unstable();
        self.0.dedup();
    }

    #[inline]
    fn within(&self, [a, b]: SlotRange) -> impl Iterator<Item = Node> {
        let first = self.0.partition_point(|&(slot, _)| slot < a.min(b));
        let terms = self.0[first..].iter();
        terms.map_while(move |&(slot, node)| (slot < a.max(b)).then_some(node))
    }

    /// What the terms add to the parts of a path to `goal` that lie outside the search of the core: the path's `tails`, and the
    /// cells at which it enters and leaves the `core`. `None` if the terms block the path.
    pub fn on_tails(
        &self,
        filter: &Filter,
        tails: &[Vec<SlotRange>; 2],
        [entrance, exit]: [Node; 2],
        goal: Node,
    ) -> Option<Cost> {
        if !filter.has_terms() {
            return Some(0);
        }
        let may_leave = |node| node == goal || node == filter.start || !filter.ends_move(node);
        let climbed = tails.iter().flatten().flat_map(|&range| self.within(range));
        let entered = climbed
            .chain([entrance])
            .filter(|&node| node != filter.start);
        let mut total = 0;
        for node in entered {
            total += filter.surcharge(node)?;
            may_leave(node).then_some(())?;
        }
        may_leave(exit).then_some(total)
    }
}

/// Generates the moves of one search of the core. A successor's `via` is the range of slots that
/// leads to it.
pub(super) struct CorridorExpander<'a> {
    index: &'a Corridors,
    grid: &'a Grid,
    goal: Node,
    goal_location: [u32; 2],
    filter: &'a Filter,
    terms: &'a ChainTerms,
}

impl<'a> CorridorExpander<'a> {
    pub fn new(
        index: &'a Corridors,
        grid: &'a Grid,
        goal: Node,
        filter: &'a Filter,
        terms: &'a ChainTerms,
    ) -> Self {
        let goal_location = index.locations[goal as usize];
        Self {
            index,
            grid,
            goal,
            goal_location,
            filter,
            terms,
        }
    }

    /// What a move costs under the terms, or `None` if the terms block it. `edge` holds the move's ends, its cost and the
    /// direction of its first step. `via` holds the slots that the move passes.
    fn price(&self, edge: Edge, via: SlotRange) -> Option<Cost> {
        let mut cost = self.filter.price(self.grid, edge)?;
        for node in self.terms.within(via) {
            if self.filter.ends_move(node) {
                return None;
            }
            cost += self.filter.surcharge(node)?;
        }
        Some(cost)
    }

    /// Follows a corridor from the slot boundary `from` to its end, or to the goal. Returns the
    /// cell reached, the cost and the slots passed.
    #[inline(always)]
    fn follow(&self, id: u32, from: u32, forwards: bool) -> (Node, Cost, SlotRange) {
        let (chain, [goal_chain, goal_slot]) =
            (&self.index.chains[id as usize], self.goal_location);
        let (node, to) = if goal_chain == id && (goal_slot >= from) == forwards {
            (self.goal, goal_slot + u32::from(!forwards))
        } else {
            (
                chain.ends[usize::from(forwards)],
                chain.slots[usize::from(forwards)],
            )
        };
        let is_whole = from.abs_diff(to) == chain.slots[BACK] - chain.slots[FRONT];
        let cost = if is_whole {
            chain.cost
        } else {
            self.index.cost(self.grid, [from, to])
        };
        (node, cost + self.grid.cell(node).cost.units(), [from, to])
    }
}

impl Expander for CorridorExpander<'_> {
    #[inline(always)]
    fn is_irregular(&self, at: &Successor) -> bool {
        !self.grid.cell(at.node).is_plain()
    }

    #[inline(always)]
    fn expand(&self, from: &Successor, mut emit: impl FnMut(Node, IVec2, Cost, [u32; 2])) {
        let (index, shape) = (self.index, self.grid.shape());
        let [own_chain, own_slot] = index.locations[from.node as usize];
        for dir in self.grid.cell(from.node).exits {
            let next = shape.step(from.node, dir);
            let [id, slot] = index.locations[next as usize];
            let (node, mut cost, via) = if id == 0 {
                (next, self.grid.entry_cost(next, dir), [0; 2])
            } else if index.is_tail(id) {
                continue;
            } else {
                // The start can be inside a corridor, as can a step out of an irregular cell.
                let chain = &index.chains[id as usize];
                let forwards = if own_chain == id {
                    slot > own_slot
                } else {
                    (slot, from.node) == (chain.slots[FRONT], chain.ends[FRONT])
                };
                self.follow(id, slot + u32::from(!forwards), forwards)
            };
            if self.filter.has_terms() {
                // Only a step between two junctions can be diagonal.
                let (from, dir) = (from.node, Some(dir));
                let Some(price) = self.price(
                    Edge {
                        from,
                        to: node,
                        cost,
                        dir,
                    },
                    via,
                ) else {
                    continue;
                };
                cost = price;
            }
            prefetch_index::prefetch_index(&index.locations, node as usize);
            emit(node, shape.lattice(node), cost, via);
        }
    }
}
