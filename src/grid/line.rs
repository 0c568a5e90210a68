//! Straight lines over tiles, traced exactly in whole numbers.

use glam::{IVec2, Vec2};

use super::{Dir, Grid, Layout, Node};

/// Line ends are rounded to this many parts of a step. It is a multiple of 6, since the corners of
/// squares lie on halves and those of hexes on thirds.
const SUBDIVISIONS: i64 = 6 * 256;

impl Layout {
    /// The sides that a line crosses, in order, from a point on one tile to a point on the tile at the lattice difference `to`.
    /// `offsets` lead from those tiles' centres to the points. Where the line meets a corner exactly, it passes to the left or,
    /// with `rightwards`, to the right.
    pub(super) fn crossings(
        self,
        offsets: [Vec2; 2],
        to: IVec2,
        rightwards: bool,
    ) -> impl Iterator<Item = Dir> {
        // A point exactly on a tile's edge is pulled inwards, so that rounding leaves it on the tile.
        let [origin, end] = offsets.map(|offset| {
            let offset = self.unembed(offset) * (SUBDIVISIONS - 4) as f32;
            offset.to_array().map(|along| along.round() as i64)
        });
        let heading =
            [0, 1].map(|axis| i64::from(to[axis]) * SUBDIVISIONS + end[axis] - origin[axis]);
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
    /// Each side that a line crosses, with the cells before and after it. It starts at `offset`
    /// from the centre of `from`. The caller must stop at the first cell that is not on the map.
    pub(crate) fn line(
        &self,
        from: Node,
        offset: Vec2,
        line: IVec2,
        rightwards: bool,
    ) -> impl Iterator<Item = (Node, Dir, Node)> {
        (self
            .layout()
            .crossings([offset, Vec2::ZERO], line, rightwards))
        .scan(from, |at, side| {
            let next = self.next(*at, side);
            Some((std::mem::replace(at, next), side, next))
        })
    }
}
