//! Counting a map's tiles, to tell which index suits it.

use smallvec::SmallVec;

use crate::grid::{Cell, CellChanges, Diagonals, Grid, Node};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    JumpPoints,
    Corridors,
    Blocks,
}

/// The least share of narrow tiles in a maze, and the greatest share of rough ones on even ground,
/// in percent.
const NARROW_IN_MAZE: usize = 45;
const ROUGH_ON_EVEN_GROUND: usize = 10;

/// A map that is smaller than this has too few blocks to cross.
const LEAST_TILES_FOR_BLOCKS: usize = 48 * 48;

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Census {
    open: usize,
    /// Open tiles with two exits at most.
    narrow: usize,
    /// Open tiles at which a jump would stop: those at a corner, beside another cost, or not plain.
    rough: usize,
}

impl Census {
    pub fn new(grid: &Grid) -> Self {
        let mut census = Self::default();
        for node in grid.shape().nodes() {
            census.count(grid, node, |node| grid.cell(node), usize::wrapping_add);
        }
        census
    }

    /// Adds or subtracts what one cell counts for.
    #[inline]
    fn count(
        &mut self,
        grid: &Grid,
        node: Node,
        cell_at: impl Fn(Node) -> Cell,
        apply: fn(usize, usize) -> usize,
    ) {
        let cell = cell_at(node);
        if !cell.is_open() {
            return;
        }
        let sides = grid.layout().sides();
        let mut beside = (cell.exits & sides)
            .into_iter()
            .map(|dir| cell_at(grid.shape().step(node, dir)));
        let is_corner = grid.layout().has_diagonals()
            && (sides - cell.exits).is_empty()
            && cell.exits.len() < 8;
        let is_rough = is_corner || !cell.is_plain() || beside.any(|other| other.cost != cell.cost);
        self.open = apply(self.open, 1);
        self.narrow = apply(self.narrow, usize::from(cell.exits.len() <= 2));
        self.rough = apply(self.rough, usize::from(is_rough));
    }

    pub fn absorb(&mut self, grid: &Grid, changes: &CellChanges) {
        // A cell is listed twice if it is both a neighbour and the far end of a link.
        let mut cells: SmallVec<[_; 9]> = changes.iter().map(|it| (it.node, it.before)).collect();
        cells.sort_unstable_by_key(|&(node, _)| node);
        cells.dedup_by_key(|&mut (node, _)| node);
        let before = |node| {
            let found = cells.binary_search_by_key(&node, |&(node, _)| node);
            found.map_or(grid.cell(node), |nth| cells[nth].1)
        };
        for &(node, _) in &cells {
            self.count(grid, node, |node| grid.cell(node), usize::wrapping_add);
            self.count(grid, node, before, usize::wrapping_sub);
        }
    }

    /// The kinds of index that can serve the map, best first. The `present` one is favoured, so that
    /// a map near a threshold does not switch to and fro.
    pub fn suitable(
        &self,
        grid: &Grid,
        present: Option<Kind>,
    ) -> impl Iterator<Item = Kind> + use<> {
        let layout = grid.layout();
        // In thirds: the present kind's threshold is eased by a factor of 4/3.
        let leeway = |kind| if present == Some(kind) { 4 } else { 3 };
        let share = |count: usize| (count as u64 * 100 / self.open.max(1) as u64) as usize;
        // Only blocks can come and go with the pages of a chunked world.
        let is_dense = !grid.shape().is_paged();
        let is_maze =
            is_dense && share(self.narrow) * leeway(Kind::Corridors) >= NARROW_IN_MAZE * 3;
        let is_even = share(self.rough) * 3 <= ROUGH_ON_EVEN_GROUND * leeway(Kind::JumpPoints);
        let can_jump = is_dense
            && !layout.is_hex()
            && matches!(
                layout.diagonals(),
                Diagonals::Never | Diagonals::AvoidCorners
            );
        let is_large = self.open * leeway(Kind::Blocks) >= LEAST_TILES_FOR_BLOCKS * 3;
        [
            (Kind::Corridors, is_maze),
            (Kind::JumpPoints, can_jump && is_even),
            (Kind::Blocks, is_large),
            (Kind::JumpPoints, can_jump && grid.uniform_cost().is_some()),
        ]
        .into_iter()
        .filter_map(|(kind, suits)| suits.then_some(kind))
    }
}
