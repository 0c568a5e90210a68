//! Straight lines between the centres of tiles.

use super::{Dir, Grid, Layout, Node, Pos};

impl Layout {
    /// The sides that a line crosses, in order, on its way from a tile's centre to the centre of
    /// the one at the lattice difference `to`. Where it meets a corner, it passes to the left or,
    /// if `rightwards`, to the right.
    fn crossings(self, to: [i32; 2], rightwards: bool) -> impl Iterator<Item = Dir> {
        let mut at = [0, 0];
        std::iter::from_fn(move || {
            let corner_is_left = |side: Dir, turn| {
                let (out, along) = (self.delta(side), self.delta(self.turn(side, turn)));
                // In halves or thirds of a step, so that it is exact.
                let [u, v] = [0, 1].map(|axis| match self.is_hex() {
                    true => 3 * at[axis] + out[axis] + along[axis],
                    false => 2 * at[axis] + along[axis],
                });
                let cross = i64::from(to[0]) * i64::from(v) - i64::from(to[1]) * i64::from(u);
                cross + i64::from(rightwards) > 0
            };
            let mut sides = self.sides().into_iter().filter(|_| at != to);
            let side = sides.find(|&side| corner_is_left(side, 1) && !corner_is_left(side, -1))?;
            at = [0, 1].map(|axis| at[axis] + self.delta(side)[axis]);
            Some(side)
        })
    }
}

impl Grid {
    /// Whether the line between two tiles' centres is free of blocked tiles and thin walls.
    ///
    /// It is the same both ways. Either end may be blocked, so a wall can be seen. A line may graze
    /// walls as long as they all lie on one side of it. Tolls and links do not count.
    pub fn sees(&self, a: Pos, b: Pos) -> bool {
        let (Some(from), Some(to)) = (self.shape.node(a.min(b)), self.shape.node(a.max(b))) else {
            return false;
        };
        let line = self.shape.shortest_line(a.min(b), a.max(b));
        [false, true].into_iter().any(|rightwards| {
            self.line(from, line, rightwards).all(|(node, side, next)| {
                !self.cell(node).walls.contains(side) && (next == to || self.cell(next).is_open())
            })
        })
    }

    /// Each side that a line crosses, with the cells before and after it. The caller must stop at
    /// the first cell that is not on the map.
    pub(crate) fn line(
        &self,
        from: Node,
        line: [i32; 2],
        rightwards: bool,
    ) -> impl Iterator<Item = (Node, Dir, Node)> {
        (self.layout().crossings(line, rightwards)).scan(from, |at, side| {
            let next = self.next(*at, side);
            Some((std::mem::replace(at, next), side, next))
        })
    }
}
