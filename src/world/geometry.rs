//! Where a map lies in the world.
//!
//! Every layout, anchor and transform comes down to one affine map from the grid's plane to the world.

use glam::{Affine2, IVec2, UVec2, Vec2, Vec3};

use super::Projection;
use crate::grid::{Layout, Pos};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Geometry {
    pub layout: Layout,
    pub size: UVec2,
    /// The lattice coordinates of the plane's origin.
    pub origin: IVec2,
    /// From the plane to the space of the tilemap that gives the map its shape.
    pub to_local: Affine2,
    pub to_world: Affine2,
    pub to_plane: Affine2,
    /// The height of the topmost layer, which in 2D is its z.
    pub top: f32,
    /// 1 if the map's own z points the way that heights rise, and otherwise -1.
    pub up: f32,
    /// In this struct, "the world" means the flat coordinates that this projection gives.
    pub projection: Projection,
    has_area: bool,
}

impl Geometry {
    /// `placement` is from the tilemap's space to the world.
    pub fn new(
        layout: Layout,
        size: UVec2,
        to_local: Affine2,
        placement: Affine2,
        top: f32,
    ) -> Self {
        let to_world = placement * to_local;
        let to_plane = to_world.inverse();
        let has_area = to_world.is_finite() && to_plane.is_finite();
        Self {
            layout,
            size,
            origin: IVec2::ZERO,
            to_local,
            to_world,
            to_plane,
            top,
            up: 1.0,
            projection: Projection::XY,
            has_area,
        }
    }

    /// The same geometry in other flat coordinates. `z_axis` is the map's own z axis, in three dimensions.
    pub fn in_plane(self, projection: Projection, z_axis: Vec3) -> Self {
        let up = if projection.flatten(z_axis).z < 0.0 {
            -1.0
        } else {
            1.0
        };
        Self {
            projection,
            up,
            ..self
        }
    }

    /// The same plane in the world, with other tiles on it.
    pub fn with_origin(self, origin: IVec2) -> Self {
        Self { origin, ..self }
    }

    /// The same geometry with each tile's centre moved by `middle` in the plane.
    pub fn shifted(&self, middle: Vec2) -> Self {
        Self {
            to_world: self.to_world * Affine2::from_translation(middle),
            to_plane: Affine2::from_translation(-middle) * self.to_plane,
            ..*self
        }
    }

    /// Whether world positions can be turned into tiles.
    #[inline]
    pub fn has_area(&self) -> bool {
        self.has_area
    }

    /// A tile's centre in the plane.
    #[inline]
    pub fn centre(&self, pos: Pos) -> Vec2 {
        self.layout.centre(pos, self.origin)
    }

    /// A tile's centre in the world.
    pub fn world(&self, pos: Pos) -> Vec2 {
        self.to_world.transform_point2(self.centre(pos))
    }

    /// As [`tile_at`](Self::tile_at), for a position at any height above the map.
    pub fn tile_at_3d(&self, world: Vec3) -> Option<Pos> {
        self.tile_at(self.projection.flatten(world).truncate())
    }

    /// The tile at a world position, on a map without edges. Columns and rows below zero wrap round.
    pub fn tile_at(&self, world: Vec2) -> Option<Pos> {
        let point = self.to_plane.transform_point2(world);
        (point.is_finite()).then(|| self.layout.tile_under(point, self.origin))
    }
}
