//! A* over blocks and tiles, in one queue.
//!
//! The blocks that hold the start, a goal or a term are searched tile by tile, as are those with no
//! table. Any other is *entered* on a cell of its rim, which lowers the whole rim by one row of its
//! table. The cells that are lowered wait until the search has come up to them, and then enter the
//! blocks on their other sides.

use fearless_simd::{Level, Simd, dispatch};
use glam::{IVec2, ivec2};

use super::crossing::{Crossing, Entry, MARGIN};
use super::heuristic::RimHeuristic;
use super::table::DISTANCE_LIMIT;
use super::{Block, Blocks};
use crate::grid::{Cost, Dirs, Grid, Node};
use crate::search::best_first::Progress;
use crate::search::block_grid::{RIM, RIM_OFFSETS, SIDE, is_on_rim, node_at, slot_at, slots_in};
use crate::search::frontier::Frontier;
use crate::search::heuristic::{Alt, GoalBounds, Heuristic, StraightLine};
use crate::search::index::{IndexedMap, IndexedQuery, Scratch};
use crate::search::{Step, Watch};

/// The cells of a block that are within so many of the cheapest steps of its key go on together.
const SLACK_STEPS: Cost = 2;

/// Set in a heap entry that is an index into the crossings, and not a tile.
const CROSSING_BIT: u32 = 1 << 31;

/// The work of reading a block's landmarks.
const WORK_PER_BLOCK: u64 = 6;

/// A neighbouring block: where it lies, the slots that it shares, and its own slot for each.
struct Neighbour {
    by: IVec2,
    shared: u64,
    slots: [u8; RIM],
}

static NEIGHBOURS: [Neighbour; 8] = {
    const fn neighbour(x: i32, y: i32) -> Neighbour {
        let (mut shared, mut slots, mut slot) = (0, [0; RIM], 0);
        while slot < RIM {
            let offset = RIM_OFFSETS[slot];
            if let Some(theirs) = slot_at(ivec2(offset.x - x * SIDE, offset.y - y * SIDE)) {
                shared |= 1 << slot;
                slots[slot] = theirs as u8;
            }
            slot += 1;
        }
        let by = ivec2(x, y);
        Neighbour { by, shared, slots }
    }
    [
        neighbour(0, -1),
        neighbour(1, 0),
        neighbour(0, 1),
        neighbour(-1, 0),
        neighbour(-1, -1),
        neighbour(1, -1),
        neighbour(1, 1),
        neighbour(-1, 1),
    ]
};

/// How one search treats a block.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Mode {
    #[default]
    Unseen,
    Empty,
    Tiles,
    /// An index into the crossings.
    Crossed(u32),
}

/// A resumable search over blocks.
#[derive(Debug, Default)]
pub(crate) struct BlockSearch {
    /// By block.
    pub(super) modes: Vec<Mode>,
    seen: Vec<usize>,
    pub(super) crossings: Vec<Crossing>,
    goal_bounds: Vec<GoalBounds>,
    lane_mask: u32,
    pub(super) grain: u32,
}

impl BlockSearch {
    /// Returns false if the map is so large and so dear that the heuristic would be too coarse.
    pub(in crate::search::index) fn init(
        &mut self,
        map: IndexedMap,
        blocks: &Blocks,
        query: IndexedQuery,
        scratch: Scratch,
    ) -> bool {
        let (grid, shape) = (map.grid, map.grid.shape());
        self.grain = scratch.filter.grain(grid);
        if RimHeuristic::rounding(grid, map.landmarks) >> self.grain > MARGIN as Cost / 2 {
            return false;
        }
        for block in self.seen.drain(..) {
            self.modes[block] = Mode::Unseen;
        }
        self.modes.resize(blocks.blocks.len(), Mode::Unseen);
        self.crossings.clear();
        let ends = query.goals.iter().copied().chain([query.start]);
        for node in ends.chain(scratch.filter.marked()) {
            for (block, _) in blocks.grid.blocks_at(shape.lattice(node)) {
                if std::mem::replace(&mut self.modes[block], Mode::Tiles) == Mode::Unseen {
                    self.seen.push(block);
                }
            }
        }
        self.lane_mask = query.lane_mask;
        GoalBounds::group(
            &mut self.goal_bounds,
            grid,
            query.goals,
            map.landmarks,
            self.lane_mask,
        );
        scratch.distances.reset(shape.len());
        scratch.distances.set(query.start, 0);
        scratch.heap.reset(self.grain);
        scratch.heap.push(0, query.start);
        true
    }

    /// Searches for about `budget` units of work. Returns how the slice ended, how many cells it
    /// visited, and the work done.
    pub(in crate::search::index) fn run(
        &mut self,
        map: IndexedMap,
        blocks: &Blocks,
        scratch: Scratch,
        budget: u64,
        watch: &mut impl Watch,
    ) -> (Progress, u64, u64) {
        let grid = map.grid;
        let landmarks = map.landmarks;
        let groups = std::mem::take(&mut self.goal_bounds);
        let straight_line = StraightLine::without_links(grid, &groups);
        let rim_heuristic = RimHeuristic::new(
            grid,
            &straight_line,
            &groups,
            (landmarks, self.lane_mask),
            self.grain,
        );
        let cheapest = grid
            .cost_range()
            .map_or(0, |(cheapest, _)| cheapest.units());
        let slack = ((SLACK_STEPS * cheapest) >> self.grain).min(MARGIN as Cost) as u32;
        let uses_landmarks = self.lane_mask != 0;
        let outcome = dispatch!(Level::new(), simd => {
            let slice = Slice { simd, grid, blocks, rim_heuristic, slack, search: self, scratch, visited: 0, work: 0 };
            match uses_landmarks {
                true => slice.run(&Alt { simd, straight_line, landmarks }, budget, watch),
                false => slice.run(&straight_line, budget, watch),
            }
        });
        self.goal_bounds = groups;
        outcome
    }
}

/// One slice of a search. Its methods are always inlined, so that they are compiled with the vector
/// instructions of `S`.
struct Slice<'a, 'b, S> {
    simd: S,
    grid: &'a Grid,
    blocks: &'a Blocks,
    rim_heuristic: RimHeuristic<'a>,
    /// How far above its block's key a cell may be, and go on with the rest.
    slack: u32,
    search: &'a mut BlockSearch,
    scratch: Scratch<'b>,
    visited: u64,
    work: u64,
}

impl<S: Simd> Slice<'_, '_, S> {
    #[inline(always)]
    fn run(
        mut self,
        heuristic: &impl Heuristic<Coords = IVec2>,
        budget: u64,
        watch: &mut impl Watch,
    ) -> (Progress, u64, u64) {
        let progress = loop {
            if self.work >= budget {
                break Progress::Paused;
            }
            let Some(entry) = self.scratch.heap.pop() else {
                break Progress::Exhausted;
            };
            if self.scratch.heap.last_key() > self.scratch.filter.limit {
                *self.scratch.hit_limit = true;
                break Progress::Exhausted;
            }
            if entry & CROSSING_BIT != 0 {
                self.leave((entry & !CROSSING_BIT) as usize, heuristic, watch);
            } else if let Some(distance) = self.scratch.distances.visit(entry) {
                self.visited += 1;
                self.work += 1;
                watch.see(|| Step::Visited(self.grid.shape().pos(entry)));
                if self.scratch.goals.contains(entry) {
                    break Progress::Found(entry);
                }
                self.expand_tile(entry, distance, heuristic);
            }
        };
        (progress, self.visited, self.work)
    }

    #[inline(always)]
    fn expand_tile(
        &mut self,
        node: Node,
        distance: Cost,
        heuristic: &impl Heuristic<Coords = IVec2>,
    ) {
        let (grid, shape, filter) = (self.grid, self.grid.shape(), self.scratch.filter);
        let at = shape.lattice(node);
        let covered = match is_on_rim(at) {
            true => self.enter_from_tile(at, distance),
            false => Dirs::NONE,
        };
        let cell = grid.cell(node);
        if cell.is_plain() && !filter.has_terms() {
            for dir in cell.exits - covered {
                let next = shape.step(node, dir);
                let distance = distance + grid.entry_cost(next, dir);
                let ahead = shape.step(next, dir);
                heuristic.prefetch(ahead);
                self.scratch.distances.prefetch(ahead);
                self.reach_tile(next, heuristic.step(at, dir), distance, heuristic);
            }
            return;
        }
        for (next, cost, dir) in filter.moves(grid, node, false) {
            if dir.is_none_or(|dir| !covered.contains(dir)) {
                self.reach_tile(next, shape.lattice(next), distance + cost, heuristic);
            }
        }
    }

    #[inline(always)]
    fn reach_tile(
        &mut self,
        node: Node,
        at: IVec2,
        distance: Cost,
        heuristic: &impl Heuristic<Coords = IVec2>,
    ) {
        if self.scratch.distances.would_improve(node, distance) {
            self.scratch.distances.set(node, distance);
            (self.scratch.heap).push(distance + heuristic.estimate(at, node), node);
        }
    }

    /// Enters the blocks that share a tile on a rim. Returns the steps that their tables cover.
    #[inline(always)]
    fn enter_from_tile(&mut self, at: IVec2, distance: Cost) -> Dirs {
        let (layout, mut covered, mut searched) = (self.grid.layout(), Dirs::NONE, Dirs::NONE);
        for (block, offset) in self.blocks.grid.blocks_at(at) {
            let is_inside = |to: IVec2| to.min_element() >= 0 && to.max_element() <= SIDE;
            let steps = layout.steps().into_iter();
            let inside = steps
                .filter(|&dir| is_inside(offset + layout.delta(dir)))
                .collect();
            match self.mode(block) {
                Mode::Crossed(index) => {
                    let (index, slot) = (index as usize, slot_at(offset).unwrap_or_default());
                    let f = (distance >> self.search.grain) + self.search.crossings[index].h(slot);
                    self.enter(index, &[(slot, f)]);
                    covered = covered | inside;
                }
                Mode::Tiles => searched = searched | inside,
                _ => {}
            }
        }
        covered - searched
    }

    /// Decides how to treat a block, when the search first comes to it.
    #[inline(always)]
    fn mode(&mut self, block: usize) -> Mode {
        let search = &mut *self.search;
        if search.modes[block] != Mode::Unseen {
            return search.modes[block];
        }
        search.seen.push(block);
        search.modes[block] = match self.blocks.blocks[block] {
            Block::Empty => Mode::Empty,
            Block::Table(key)
                if self.blocks.table(key).largest >> search.grain < DISTANCE_LIMIT =>
            {
                self.work += WORK_PER_BLOCK;
                let (corner, table) = (self.blocks.grid.corner(block), self.blocks.table(key));
                let h = (self.rim_heuristic).estimate(self.simd, block, corner, &table.potentials);
                let h_shift = self.rim_heuristic.shift - search.grain;
                search.crossings.push(Crossing::new(block, key, h, h_shift));
                Mode::Crossed(search.crossings.len() as u32 - 1)
            }
            _ => Mode::Tiles,
        };
        search.modes[block]
    }

    /// Lets the waiting cells of a block that the search has come up to go on into its neighbours.
    #[inline(always)]
    fn leave(
        &mut self,
        index: usize,
        heuristic: &impl Heuristic<Coords = IVec2>,
        watch: &mut impl Watch,
    ) {
        let (grain, shape) = (self.search.grain, self.grid.shape());
        let crossing = &mut self.search.crossings[index];
        let (block, queue_key) = (crossing.block, self.scratch.heap.last_key() >> grain);
        let Some(leaving) = crossing.take_due(self.simd, queue_key, self.slack) else {
            return;
        };
        self.work += 1;
        self.queue(index);
        self.visited += u64::from(leaving.count_ones());
        let corner = self.blocks.grid.corner(block);
        for slot in slots_in(leaving) {
            watch.see(|| {
                Step::Visited(
                    shape.pos(node_at(shape, corner + RIM_OFFSETS[slot]).unwrap_or_default()),
                )
            });
        }

        for neighbour in NEIGHBOURS.iter().filter(|it| it.shared & leaving != 0) {
            let mode = self.mode(self.blocks.grid.beside(block, neighbour.by));
            let crossing = &self.search.crossings[index];
            let slots = slots_in(neighbour.shared & leaving);
            match mode {
                Mode::Crossed(other) => {
                    let (mut entries, mut count) = ([(0, 0); SIDE as usize + 1], 0);
                    for slot in slots {
                        entries[count] = (neighbour.slots[slot].into(), crossing.f(slot));
                        count += 1;
                    }
                    self.enter(other as usize, &entries[..count]);
                }
                Mode::Tiles => {
                    for slot in slots {
                        let (crossing, at) =
                            (&self.search.crossings[index], corner + RIM_OFFSETS[slot]);
                        let distance = (crossing.f(slot) - crossing.h(slot)) << grain;
                        self.reach_tile(
                            node_at(shape, at).unwrap_or_default(),
                            at,
                            distance,
                            heuristic,
                        );
                    }
                }
                Mode::Unseen | Mode::Empty => {}
            }
        }
    }

    #[inline(always)]
    fn enter(&mut self, index: usize, entries: &[Entry]) {
        let crossing = &mut self.search.crossings[index];
        let table = self.blocks.table(crossing.table);
        let rows = crossing.enter(self.simd, table, self.search.grain, entries);
        if rows > 0 {
            self.work += rows;
            self.queue(index);
        }
    }

    #[inline(always)]
    fn queue(&mut self, index: usize) {
        if let Some(key) = self.search.crossings[index].lower_key(self.simd) {
            (self.scratch.heap).push(key << self.search.grain, index as u32 | CROSSING_BIT);
        }
    }
}
