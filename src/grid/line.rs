//! Straight lines over tiles, traced exactly in whole numbers.

use glam::{IVec2, Vec2};

use super::{Dir, Grid, Layout, Node, Pos};

/// Line ends are rounded to this many parts of a step. It is a multiple of 6, since the corners of
/// squares lie on halves and those of hexes on thirds.
const SUBDIVISIONS: i64 = 6 * 256;

impl Layout {
    /// The sides that a line crosses, in order, on its way from a point on a tile to the centre of
    /// the tile at the lattice difference `to`. `offset` leads from the first tile's centre to the
    /// point. Where the line meets a corner, it passes to the left or, if `rightwards`, to the right.
    fn crossings(self, offset: Vec2, to: IVec2, rightwards: bool) -> impl Iterator<Item = Dir> {
        // A point on the tile's very edge is drawn in, so that rounding leaves it on the tile.
        let origin = self.unembed(offset) * (SUBDIVISIONS - 4) as f32;
        let origin = origin.to_array().map(|along| along.round() as i64);
        let heading = [0, 1].map(|axis| i64::from(to[axis]) * SUBDIVISIONS - origin[axis]);
        let mut at = IVec2::ZERO;
        std::iter::from_fn(move || {
            let corner_is_left = |side: Dir, turn| {
                let (out, along) = (self.delta(side), self.delta(self.turn(side, turn)));
                let [u, v] = [0, 1].map(|axis| {
                    let corner = match self.is_hex() {
                        true => {
                            i64::from(3 * at[axis] + out[axis] + along[axis]) * (SUBDIVISIONS / 3)
                        }
                        false => i64::from(2 * at[axis] + along[axis]) * (SUBDIVISIONS / 2),
                    };
                    corner - origin[axis]
                });
                heading[0] * v - heading[1] * u + i64::from(rightwards) > 0
            };
            let mut sides = self.sides().into_iter().filter(|_| at != to);
            let side = sides.find(|&side| corner_is_left(side, 1) && !corner_is_left(side, -1))?;
            at += self.delta(side);
            Some(side)
        })
    }
}

impl Grid {
    /// Whether the line between two tiles' centres is free of blocked tiles and thin walls.
    ///
    /// It is the same both ways. Either end may be blocked, so a wall can be seen. A line may graze
    /// walls as long as they all lie on one side of it. Tolls and links do not count.
    #[doc(alias = "line_of_sight")]
    pub fn sees(&self, a: Pos, b: Pos) -> bool {
        let (Some(from), Some(to)) = (self.shape.node(a.min(b)), self.shape.node(a.max(b))) else {
            return false;
        };
        let line = self.shape.shortest_line(a.min(b), a.max(b));
        [false, true].into_iter().any(|rightwards| {
            self.line(from, Vec2::ZERO, line, rightwards)
                .all(|(node, side, next)| {
                    !self.cell(node).walls.contains(side)
                        && (next == to || self.cell(next).is_open())
                })
        })
    }

    /// Each side that a line crosses, with the cells before and after it. It starts at `offset`
    /// from the centre of `from`. The caller must stop at the first cell that is not on the map.
    pub(crate) fn line(
        &self,
        from: Node,
        offset: Vec2,
        line: IVec2,
        rightwards: bool,
    ) -> impl Iterator<Item = (Node, Dir, Node)> {
        (self.layout().crossings(offset, line, rightwards)).scan(from, |at, side| {
            let next = self.next(*at, side);
            Some((std::mem::replace(at, next), side, next))
        })
    }
}
