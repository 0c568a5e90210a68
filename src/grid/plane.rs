//! Points between the centres of tiles.
//!
//! Points lie in the *plane*, in which squares and hexes are regular and a step through a side is one unit long. Tile (0, 0) is
//! centred on the plane's origin. A chunked world moves the origin along with the game, so that coordinates stay small and
//! precise.

use glam::{IVec2, Vec2, Vec3};

use super::{Dir, Layout, Node, Pos, Shape};

/// The distance between two rows of hexes.
const HEX_PITCH: f32 = 0.866_025_4;

impl Layout {
    /// A difference of lattice coordinates, in the plane.
    #[inline]
    pub(crate) fn embed(self, lattice: IVec2) -> Vec2 {
        let Vec2 { x: u, y: v } = lattice.as_vec2();
        if self.is_hex() {
            Vec2::new(u + v / 2.0, v * HEX_PITCH)
        } else {
            Vec2::new(u, v)
        }
    }

    /// The inverse of [`embed`](Self::embed), not rounded.
    #[inline]
    pub(crate) fn unembed(self, point: Vec2) -> Vec2 {
        if self.is_hex() {
            let v = point.y / HEX_PITCH;
            Vec2::new(point.x - v / 2.0, v)
        } else {
            point
        }
    }

    /// One step in a direction, in the plane.
    #[inline]
    pub(crate) fn step_vector(self, dir: Dir) -> Vec2 {
        self.embed(self.delta(dir))
    }

    /// A tile's centre in the plane whose origin has these lattice coordinates.
    #[inline]
    pub(crate) fn centre(self, pos: Pos, origin: IVec2) -> Vec2 {
        self.embed(self.to_lattice(pos).wrapping_sub(origin))
    }

    /// The tile under a point of that plane, on a map without edges.
    pub(crate) fn tile_under(self, point: Vec2, origin: IVec2) -> Pos {
        let exact = self.unembed(point.clamp(Vec2::splat(-1e7), Vec2::splat(1e7)));
        let lattice = if self.is_hex() {
            let cube = Vec3::new(exact.x, exact.y, -exact.x - exact.y);
            let mut rounded = cube.round();
            // The three cube coordinates must sum to zero, so the coordinate with the largest rounding error is adjusted.
            let furthest = (rounded - cube).abs().max_position();
            rounded[furthest] -= rounded.element_sum();
            rounded.truncate()
        } else {
            (exact + 0.5).floor()
        };
        self.to_offset(lattice.as_ivec2() + origin).into()
    }

    /// The point of the tile on `centre` that is nearest to `point`.
    pub(crate) fn clamp_to_tile(self, centre: Vec2, point: Vec2) -> Vec2 {
        let by = point - centre;
        let normals = self.sides().into_iter().map(|side| self.step_vector(side));
        let facing = |best: Vec2, it: Vec2| if it.dot(by) > best.dot(by) { it } else { best };
        let normal = normals.fold(Vec2::ZERO, facing);
        let along = by
            .dot(normal.perp())
            .clamp(-self.half_side(), self.half_side());
        centre + normal * by.dot(normal).min(0.5) + normal.perp() * along
    }

    /// Half the length of a tile's side.
    #[inline]
    pub(crate) fn half_side(self) -> f32 {
        if self.is_hex() { 0.288_675_14 } else { 0.5 }
    }

    /// Among the points of a segment that lie on a tile, the point nearest to the tile's centre.
    pub(crate) fn nearest_on_tile(self, centre: Vec2, from: Vec2, to: Vec2) -> Vec2 {
        let (start, along) = (from - centre, to - from);
        let (mut enters, mut leaves) = (0.0_f32, 1.0_f32);
        for normal in self.sides().into_iter().map(|side| self.step_vector(side)) {
            let rate = along.dot(normal);
            let crosses = (0.5 - start.dot(normal)) / rate;
            if rate > 1e-6 {
                leaves = leaves.min(crosses);
            } else if rate < -1e-6 {
                enters = enters.max(crosses);
            }
        }
        let nearest = -start.dot(along) / along.length_squared();
        from + along * nearest.min(leaves).max(enters)
    }
}

impl Shape {
    /// A cell's centre in the plane.
    #[inline]
    pub fn centre(&self, node: Node) -> Vec2 {
        self.centre_of(self.pos(node))
    }

    /// A tile's centre in the plane.
    #[inline]
    pub fn centre_of(&self, pos: Pos) -> Vec2 {
        self.layout().centre(pos, self.origin)
    }

    /// The lattice coordinates of the plane's origin.
    pub fn origin(&self) -> IVec2 {
        self.origin
    }

    /// Puts the plane's origin at these lattice coordinates. Returns what that adds to every point.
    pub fn move_origin(&mut self, origin: IVec2) -> Vec2 {
        let old = std::mem::replace(&mut self.origin, origin);
        self.layout().embed(old - origin)
    }

    /// The cell under a point of the plane, unless that is off the map.
    pub fn node_under(&self, point: Vec2) -> Option<Node> {
        (self.node(self.layout().tile_under(point, self.origin))).filter(|_| point.is_finite())
    }

    /// On squares: the point of the map that a point beyond an edge that wraps stands for.
    pub fn wrap_point(&self, point: Vec2) -> Vec2 {
        let size = Vec2::new(self.width() as f32, self.height() as f32);
        let middle = (size - 1.0) / 2.0 - self.origin.as_vec2();
        point + (self.wrap_difference(point - middle) - (point - middle))
    }

    /// On squares: the shortest difference that leads to the same point, round any edge that wraps.
    pub fn wrap_difference(&self, by: Vec2) -> Vec2 {
        let size = Vec2::new(self.width() as f32, self.height() as f32);
        Vec2::select(
            self.wrap().axes().into(),
            by - (by / size).round() * size,
            by,
        )
    }
}
