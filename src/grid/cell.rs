//! What the grid stores for a tile, and how its legal steps follow from that.

use super::{Diagonals, Dir, Dirs, Grid, Node, TileCost};

/// One tile. Blocked tiles, thin walls and corner rules all end up in `exits`, which is all that
/// a search reads.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Cell {
    pub cost: TileCost,
    pub walls: Dirs,
    /// The directions in which one can step off.
    pub exits: Dirs,
    /// The directions in which lie the tiles that can step here.
    pub entries: Dirs,
    /// False for the padding round the map.
    pub inside: bool,
}

impl Cell {
    pub const OUTSIDE: Self = Self {
        cost: TileCost::BLOCKED,
        walls: Dirs::NONE,
        exits: Dirs::NONE,
        entries: Dirs::NONE,
        inside: false,
    };

    #[inline]
    pub fn is_open(self) -> bool {
        !self.cost.is_blocked()
    }
}

impl Grid {
    /// Sets the exits of `node`, and the matching entries of the tiles round it.
    pub(super) fn derive_moves(&mut self, node: Node) {
        let layout = self.layout();
        for dir in layout.steps() {
            let legal = self.can_step(node, dir);
            let next = self.shape.step(node, dir);
            self.cells[node as usize].exits.set(dir, legal);
            let back = layout.opposite(dir);
            self.cells[next as usize].entries.set(back, legal);
        }
    }

    #[inline]
    fn can_step(&self, node: Node, dir: Dir) -> bool {
        let layout = self.layout();
        let (from, to) = (self.cell(node), self.cell(self.shape.step(node, dir)));
        if !to.is_open() {
            return false;
        }
        if layout.sides().contains(dir) {
            return !from.walls.contains(dir);
        }
        let mut open_flanks = 0;
        for side in [layout.turn(dir, 1), layout.turn(dir, -1)] {
            // These are the four walls that can end at the corner that the step passes.
            if from.walls.contains(side) || to.walls.contains(layout.opposite(side)) {
                return false;
            }
            open_flanks += u8::from(self.cell(self.shape.step(node, side)).is_open());
        }
        match layout.diagonals() {
            Diagonals::Never => false,
            Diagonals::AvoidCorners => open_flanks == 2,
            Diagonals::CutOneCorner => open_flanks >= 1,
            Diagonals::Always => true,
        }
    }
}
