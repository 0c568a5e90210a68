//! Tracing a path back through the tiles and the blocks that a search has reached.
//!
//! No parents are stored. Any step or way across a block whose cost fits exactly is on a cheapest
//! path.

use glam::IVec2;

use super::Blocks;
use super::search::{BlockSearch, Mode};
use super::table::way_back;
use crate::grid::{Cost, Dir, Grid, Node, Pos};
use crate::search::best_first::{Cheapest, Tracer};
use crate::search::block_grid::{RIM_OFFSETS, is_on_rim, node_at, slot_at, slots_in};

/// A part of a path, going backwards.
#[derive(Clone, Copy, Debug)]
enum Leg {
    Step(Node),
    Crossing {
        index: u32,
        entry: usize,
        exit: usize,
    },
}

/// The memory in which a path is put together, last first.
#[derive(Debug, Default)]
pub(crate) struct BlockTracer {
    legs: Vec<Leg>,
    tiles: Vec<Pos>,
}

impl BlockTracer {
    /// The path to a tile that has been visited.
    pub(in crate::search::index) fn path(
        &mut self,
        search: &BlockSearch,
        blocks: &Blocks,
        tracer: &Tracer<Cheapest>,
        goal: Node,
    ) -> (Vec<Pos>, Cost) {
        let (shape, layout) = (tracer.grid.shape(), tracer.grid.layout());
        let cost = tracer.distances.get(goal).unwrap_or_default();
        if self.find_legs(search, blocks, tracer, goal, cost).is_none() {
            debug_assert!(false, "every distance comes from a step or a crossing");
            return (Vec::new(), cost);
        }
        let deltas: [IVec2; 8] = std::array::from_fn(|dir| layout.delta(Dir::new(dir as u8)));
        let path = &mut self.tiles;
        path.clear();
        path.push(shape.pos(goal));
        for &leg in &self.legs {
            match leg {
                Leg::Step(node) => path.push(shape.pos(node)),
                Leg::Crossing { index, entry, exit } => {
                    let crossing = &search.crossings[index as usize];
                    let tree = blocks.table(crossing.table).tree(entry);
                    let (corner, mut at) = (blocks.grid.corner(crossing.block), RIM_OFFSETS[exit]);
                    while at != RIM_OFFSETS[entry] {
                        at += deltas[way_back(tree, at).index()];
                        let tile = layout.to_offset(corner + at).as_uvec2();
                        path.push(Pos::new(tile.x, tile.y));
                    }
                }
            }
        }
        (path.iter().rev().copied().collect(), cost)
    }

    /// Finds all the legs before any is unpacked, so that their trees are in the cache by then.
    fn find_legs(
        &mut self,
        search: &BlockSearch,
        blocks: &Blocks,
        tracer: &Tracer<Cheapest>,
        goal: Node,
        cost: Cost,
    ) -> Option<()> {
        let grid = tracer.grid;
        let (mut node, mut distance, mut back) = (goal, cost, Dir::new(0));
        self.legs.clear();
        while distance > 0 {
            let is_tile = tracer.distances.get(node) == Some(distance);
            let step = is_tile
                .then(|| tracer.predecessor(node, &mut back))
                .flatten();
            let leg = match step {
                Some((before, cost)) => Some((Leg::Step(before), before, distance - cost)),
                None => search.crossing_to(grid, blocks, node, distance),
            };
            let (leg, before, left) = leg?;
            self.legs.push(leg);
            (node, distance) = (before, left);
        }
        Some(())
    }
}

impl BlockSearch {
    /// A way across a block that reaches a cell at this distance, its first cell and that one's
    /// distance.
    fn crossing_to(
        &self,
        grid: &Grid,
        blocks: &Blocks,
        node: Node,
        distance: Cost,
    ) -> Option<(Leg, Node, Cost)> {
        let at = Some(grid.shape().lattice(node)).filter(|&at| is_on_rim(at))?;
        blocks
            .grid
            .blocks_at(at)
            .into_iter()
            .find_map(|(block, offset)| {
                let Mode::Crossed(index) = self.modes[block] else {
                    return None;
                };
                let (crossing, exit) = (&self.crossings[index as usize], slot_at(offset)?);
                let table = blocks.table(crossing.table);
                let before = |entry: usize| crossing.entry_costs[entry] << self.grain;
                let entry = slots_in(crossing.entered & !(1 << exit)).find(|&entry| {
                    table
                        .distance(entry, exit)
                        .is_some_and(|across| before(entry) + across == distance)
                })?;
                for word in [0, 14, 28] {
                    prefetch_index::prefetch_index(table.tree(entry), word);
                }
                let first = node_at(grid.shape(), at - offset + RIM_OFFSETS[entry])?;
                Some((Leg::Crossing { index, entry, exit }, first, before(entry)))
            })
    }
}
