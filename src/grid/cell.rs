//! What the grid stores for a tile, and how its legal steps follow from that.

use super::{Diagonals, Dir, Dirs, Grid, Node, Pages, TileCost, Toll};

/// One tile. Blocked tiles, thin walls, corner rules and one-way steps are all reflected in `exits`. On a plain cell, a search
/// reads nothing else to find the legal steps.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Cell {
    pub cost: TileCost,
    pub walls: Dirs,
    /// The directions in which an agent can step off.
    pub exits: Dirs,
    /// The directions of the neighbours from which an agent can step onto this tile.
    pub entries: Dirs,
    pub(super) kind: CellKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum CellKind {
    /// The padding round the map, or a tile that is not loaded.
    Outside,
    /// Each step onto or off the cell is a constant offset, and costs what the entered tile costs.
    Plain,
    /// The cell is on the edge of a page, on a map edge that wraps, or on or beside a tile with a toll.
    Special,
    /// A link within the map starts or ends on the cell, or a cheap link from another map lands on it.
    Linked,
}

impl Cell {
    pub const OUTSIDE: Self = Self {
        cost: TileCost::BLOCKED,
        walls: Dirs::NONE,
        exits: Dirs::NONE,
        entries: Dirs::NONE,
        kind: CellKind::Outside,
    };

    #[inline]
    pub fn is_open(self) -> bool {
        !self.cost.is_blocked()
    }

    /// Whether it is a tile of the map, and not padding.
    pub fn is_inside(self) -> bool {
        self.kind != CellKind::Outside
    }

    /// Whether the fast path applies: no link, toll, seam or wrapped edge affects its steps.
    #[inline]
    pub fn is_plain(self) -> bool {
        self.kind == CellKind::Plain
    }

    #[inline]
    pub fn is_linked(self) -> bool {
        self.kind == CellKind::Linked
    }
}

impl Grid {
    /// Sets the kind and the exits of `node`, and the matching entries of the tiles round it.
    pub(super) fn update_steps(&mut self, node: Node) {
        let (layout, kind) = (self.layout(), self.kind_of(node));
        self.cells[node as usize].kind = kind;
        for dir in layout.steps() {
            let barred = kind != CellKind::Plain && self.step_toll(node, dir) == Toll::BARRED;
            let legal = !barred && self.is_clear(node, dir);
            let next = self.next(node, dir);
            self.cells[node as usize].exits.set(dir, legal);
            let back = layout.opposite(dir);
            self.cells[next as usize].entries.set(back, legal);
        }
    }

    fn kind_of(&self, node: Node) -> CellKind {
        let is_on_seam = self.shape.is_paged() && Pages::is_on_seam(node);
        if self.has_even_steps() && !is_on_seam {
            return CellKind::Plain;
        }
        let around = self.layout().dirs().into_iter();
        let mut around = around.map(|dir| (self.shape.next(node, dir), self.shape.step(node, dir)));
        if self.links_at(node).next().is_some() || self.is_cheap_landing(node) {
            CellKind::Linked
        } else if is_on_seam
            || self.has_toll(node)
            || around.any(|(next, step)| next != step || self.has_toll(next))
        {
            CellKind::Special
        } else {
            CellKind::Plain
        }
    }

    /// The cell that touches `node` in a direction, which may be padding.
    #[inline(always)]
    pub(crate) fn next(&self, node: Node, dir: Dir) -> Node {
        if self.cell(node).is_plain() {
            self.shape.step(node, dir)
        } else {
            self.shape.next(node, dir)
        }
    }

    /// Whether the tiles and the thin walls allow a step.
    #[inline]
    pub(crate) fn is_clear(&self, node: Node, dir: Dir) -> bool {
        let layout = self.layout();
        let (from, to) = (self.cell(node), self.cell(self.next(node, dir)));
        if !to.is_open() {
            return false;
        }
        if layout.sides().contains(dir) {
            return !from.walls.contains(dir);
        }
        // These are the four walls that can end at the corner that the step passes.
        let walled = |side| from.walls.contains(side) || to.walls.contains(layout.opposite(side));
        !(walled(layout.turn(dir, 1)) || walled(layout.turn(dir, -1)))
            && self.passes_corner(node, dir, |flank| self.cell(flank).is_open())
    }

    /// Whether the corner rule allows a diagonal step. `is_open` is asked about its flanks, the two
    /// tiles that share a side with both of its ends.
    #[inline]
    pub(crate) fn passes_corner(
        &self,
        node: Node,
        dir: Dir,
        is_open: impl Fn(Node) -> bool,
    ) -> bool {
        let flank = |turn| is_open(self.next(node, self.layout().turn(dir, turn)));
        match self.layout().diagonals() {
            Diagonals::Never => false,
            Diagonals::AvoidCorners => flank(1) && flank(-1),
            Diagonals::CutOneCorner => flank(1) || flank(-1),
            Diagonals::Always => true,
        }
    }
}
