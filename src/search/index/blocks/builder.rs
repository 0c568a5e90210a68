//! Building the table of a block.
//!
//! It is the Bellman-Ford algorithm, from all 64 sources at once: each cell has a vector of distances,
//! and sweeps down and up the block relax whole vectors until nothing changes.

use fearless_simd::{Level, dispatch};
use glam::{IVec2, ivec2};

use super::table::{
    BlockTable, CELLS, DIR_BITS, DIRS_PER_WORD, DISTANCE_LIMIT, Rows, Tree, UNREACHED, WIDTH,
    index_of,
};
use crate::grid::{Cost, Dir, Grid, Wrap};
use crate::search::block_grid::{RIM, RIM_OFFSETS, RimValues, SIDE, node_at, slots_in};
use crate::search::landmarks::potential;

/// What a block turns out to be.
pub(super) enum Built {
    /// Any steps that it has are its neighbours' too.
    Empty,
    /// It has a link or a wrapped edge, or its distances are too large.
    Irregular,
    Table(Box<BlockTable>),
}

/// The memory in which tables are built.
#[derive(Clone, Debug, Default)]
pub(super) struct Builder {
    /// By cell and direction: the cost of the step from that neighbour, or zero if there is none.
    steps: Vec<[Cost; 8]>,
    /// By cell and source.
    distances: Vec<RimValues>,
}

impl Builder {
    /// Builds the block whose first cell is at `corner`.
    pub fn build(&mut self, grid: &Grid, corner: IVec2) -> Built {
        let (mut is_empty, mut bits, mut dearest) = (true, 0, 0);
        let mut potentials = RimValues([0; RIM]);
        let (shape, layout) = (grid.shape(), grid.layout());
        self.steps.clear();
        self.steps.resize(CELLS, [0; 8]);
        for offset in (0..=SIDE).flat_map(|y| (0..=SIDE).map(move |x| ivec2(x, y))) {
            let node = node_at(shape, corner + offset);
            let Some(node) = node.filter(|&node| grid.cell(node).is_open()) else {
                continue;
            };
            let cell = grid.cell(node);
            if cell.is_linked() || (!cell.is_plain() && grid.wrap() != Wrap::None) {
                return Built::Irregular;
            }
            dearest = dearest.max(4 * cell.cost.units());
            for edge in grid.edges_from(node) {
                let Some(dir) = edge.dir else { continue };
                let to = offset + layout.delta(dir);
                if to.min_element() >= 0 && to.max_element() <= SIDE {
                    self.steps[index_of(to)][layout.opposite(dir).index()] = edge.cost;
                    is_empty &= offset.min(to).max_element() == SIDE;
                    bits |= edge.cost;
                    dearest = dearest.max(edge.cost);
                }
            }
        }
        if is_empty {
            return Built::Empty;
        }
        let grain = bits.trailing_zeros();
        if dearest >> grain >= DISTANCE_LIMIT {
            return Built::Irregular;
        }
        self.distances.clear();
        self.distances.resize(CELLS, RimValues([UNREACHED; RIM]));
        let mut sources = 0;
        for (slot, &offset) in RIM_OFFSETS.iter().enumerate() {
            let cell = node_at(shape, corner + offset).map(|node| grid.cell(node));
            if let Some(cell) = cell.filter(|cell| cell.is_open()) {
                self.distances[index_of(offset)].0[slot] = 0;
                potentials.0[slot] = potential(cell) as u32;
                sources |= 1 << slot;
            }
        }
        let deltas: [IVec2; 8] = std::array::from_fn(|dir| layout.delta(Dir::new(dir as u8)));
        let mut trees = [[0; _]; RIM];
        let farthest = dispatch!(Level::new(), _simd => self.fill(&mut trees, deltas, grain));
        if Cost::from(farthest) >= DISTANCE_LIMIT {
            return Built::Irregular;
        }
        let row = |source: usize| RIM_OFFSETS.map(|end| self.distances[index_of(end)].0[source]);
        Built::Table(Box::new(BlockTable {
            sources,
            rows: Rows::new(slots_in(sources).map(row), farthest),
            trees: slots_in(sources).map(|source| trees[source]).collect(),
            potentials,
            grain,
            largest: dearest.max(Cost::from(farthest) << grain),
        }))
    }

    /// Finds the distances and the trees, and returns the greatest distance.
    #[inline(always)]
    fn fill(&mut self, trees: &mut [Tree; RIM], deltas: [IVec2; 8], grain: u32) -> u32 {
        let strides = deltas.map(|delta| (delta.y * WIDTH as i32 + delta.x) as isize);
        let dirs_with = |wanted: fn(IVec2) -> bool| {
            (0..8).fold(0_u8, |dirs, dir| {
                dirs | u8::from(wanted(deltas[dir])) << dir
            })
        };
        let from_left = dirs_with(|delta| delta == IVec2::NEG_X);
        let from_right = dirs_with(|delta| delta == IVec2::X);
        let from_above = dirs_with(|delta| delta.y < 0);
        let from_below = dirs_with(|delta| delta.y > 0);
        // A row is swept again only if it, or the row that it is swept from, has changed since.
        let mut is_stale = [[true; WIDTH + 2]; 2];
        while is_stale.iter().any(|rows| rows[1..=WIDTH].contains(&true)) {
            for (way, from_behind) in [from_above, from_below].into_iter().enumerate() {
                for nth in 0..WIDTH {
                    let y = if way == 0 { nth } else { WIDTH - 1 - nth };
                    if !std::mem::take(&mut is_stale[way][y + 1]) {
                        continue;
                    }
                    let mut has_changed = false;
                    for cell in y * WIDTH..(y + 1) * WIDTH {
                        has_changed |= self.relax(cell, from_behind | from_left, &strides, grain);
                    }
                    for cell in (y * WIDTH..(y + 1) * WIDTH).rev() {
                        has_changed |= self.relax(cell, from_right, &strides, grain);
                    }
                    is_stale[0][y + 2] |= has_changed;
                    is_stale[1][y] |= has_changed;
                }
            }
        }

        let mut farthest = [0; RIM];
        for (word, first) in (0..CELLS).step_by(DIRS_PER_WORD).enumerate() {
            let mut words = [0; RIM];
            for cell in first..CELLS.min(first + DIRS_PER_WORD) {
                let (own, mut ways) = (&self.distances[cell].0, [0; RIM]);
                for dir in (0..8).filter(|&dir| self.steps[cell][dir] != 0) {
                    let cost = (self.steps[cell][dir] >> grain) as u32;
                    let before = &self.distances[cell.wrapping_add_signed(strides[dir])].0;
                    for source in 0..RIM {
                        let fits = before[source] + cost == own[source];
                        ways[source] = if fits { dir as u32 } else { ways[source] };
                    }
                }
                for source in 0..RIM {
                    words[source] |= ways[source] << ((cell - first) * DIR_BITS);
                    farthest[source] = farthest[source].max(own[source] & !UNREACHED);
                }
            }
            for (tree, value) in trees.iter_mut().zip(words) {
                tree[word] = value;
            }
        }
        farthest.into_iter().fold(0, u32::max)
    }

    /// Relaxes the steps onto a cell from the neighbours in `dirs`. Returns whether that lowered
    /// any distance.
    #[inline(always)]
    fn relax(&mut self, cell: usize, mut dirs: u8, strides: &[isize; 8], grain: u32) -> bool {
        let mut least = self.distances[cell].0;
        while dirs != 0 {
            let dir = dirs.trailing_zeros() as usize;
            dirs &= dirs - 1;
            let cost = (self.steps[cell][dir] >> grain) as u32;
            if cost != 0 {
                let before = &self.distances[cell.wrapping_add_signed(strides[dir])].0;
                for source in 0..RIM {
                    least[source] = least[source].min(before[source] + cost);
                }
            }
        }
        let old = &mut self.distances[cell].0;
        let changed = (0..RIM).fold(0, |bits, source| bits | (old[source] ^ least[source]));
        *old = least;
        changed != 0
    }
}
