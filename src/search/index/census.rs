//! Counting a map's tiles, to tell which index suits it.

use std::ops::Range;

use smallvec::SmallVec;

use crate::grid::{Cell, CellChanges, Diagonals, Dir, Grid, Node};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    JumpPoints,
    Corridors,
    Blocks,
}

/// The least share of narrow tiles in a maze, in percent.
const NARROW_IN_MAZE: usize = 45;

/// With a greater share of rough tiles than this, in percent, jump points have lost to blocks on
/// every map that was measured. Their table is then not even built.
const ROUGH_WORTH_AN_AUDITION: usize = 15;

/// A map that is smaller than this has too few blocks to cross.
const LEAST_TILES_FOR_BLOCKS: usize = 48 * 48;

/// How jump points did against blocks, and how rough the map was then.
#[derive(Clone, Copy, Debug)]
struct Verdict {
    have_jump_points_won: bool,
    rough: usize,
}

#[derive(Clone, Copy, Debug, Default)]
pub(in crate::search) struct Census {
    open: usize,
    /// Open tiles with two exits at most, and no link.
    narrow: usize,
    /// Open tiles at which a jump would stop: those at a corner, beside another cost, or not plain.
    rough: usize,
    verdict: Option<Verdict>,
}

impl Census {
    /// Counts some cells that it has not counted yet.
    pub fn add(&mut self, grid: &Grid, nodes: Range<Node>) {
        for node in nodes {
            self.count(grid, node, |node| grid.cell(node), usize::wrapping_add);
        }
    }

    pub fn forget_audition(&mut self) {
        self.verdict = None;
    }

    /// Adds or subtracts what one cell counts for.
    #[inline(always)]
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
        let is_corner = grid.layout().has_diagonals()
            & (sides - cell.exits).is_empty()
            & (cell.exits.len() < 8);
        // Only squares have jump points. No branch depends on the map, so that counting is quick.
        let differs = |dir: u8| {
            let dir = Dir::new(dir);
            cell.exits.contains(dir) & (cell_at(grid.shape().step(node, dir)).cost != cell.cost)
        };
        let is_rough =
            is_corner | !cell.is_plain() | differs(0) | differs(2) | differs(4) | differs(6);
        self.open = apply(self.open, 1);
        self.narrow = apply(
            self.narrow,
            usize::from((cell.exits.len() <= 2) & !cell.is_linked()),
        );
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
        // A verdict lasts until the number of rough tiles has changed by a third in favour of the index that lost.
        let (now, slack) = (self.rough, self.open / 100);
        self.verdict.take_if(|verdict| {
            if verdict.have_jump_points_won {
                3 * now > 4 * verdict.rough + slack
            } else {
                3 * now < 2 * verdict.rough
            }
        });
    }

    /// Whether the map is large enough for blocks. A map that already uses blocks keeps them until it is a quarter below the
    /// threshold.
    pub fn is_large(&self, has_blocks: bool) -> bool {
        self.open * (3 + usize::from(has_blocks)) >= LEAST_TILES_FOR_BLOCKS * 3
    }

    pub fn awaits_audition(&self) -> bool {
        self.verdict.is_none() && self.is_large(false)
    }

    pub fn note_audition(&mut self, have_jump_points_won: bool) {
        let rough = self.rough;
        self.verdict = Some(Verdict {
            have_jump_points_won,
            rough,
        });
    }

    /// The kinds of index that can serve the map, best first. The `present` one is favoured, so that
    /// a map near a threshold does not switch to and fro.
    pub(super) fn suitable(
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
        let is_even = match self.verdict {
            Some(verdict) => verdict.have_jump_points_won,
            None => share(self.rough) * 3 <= ROUGH_WORTH_AN_AUDITION * leeway(Kind::JumpPoints),
        };
        let can_jump = is_dense
            && !layout.is_hex()
            && matches!(
                layout.diagonals(),
                Diagonals::Never | Diagonals::AvoidCorners
            );
        let is_large = self.is_large(present == Some(Kind::Blocks));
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
