//! The one conversion between the game's three dimensions and the two of a map.
//!
//! The core represents a position as *flat* coordinates in its map's plane, and a height along the plane's normal. The flat
//! axes are the world's x and y axes, turned by the smallest rotation that lays them in that plane. So for a map that faces
//! along z, flat coordinates are plain x and y, however the map is turned about z. For a map that lies in XZ they are x and -z.

use glam::{Affine2, Affine3A, Mat2, Mat3A, Quat, Vec2, Vec3, Vec3A};

/// A normal this near to an axis is snapped onto that axis. A quarter turn in `f32` is off by about 1e-7.
const SNAP: f32 = 1e-5;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Projection {
    /// Its columns are the flat axes and the normal, in the world.
    axes: Mat3A,
}

impl Default for Projection {
    fn default() -> Self {
        Self::XY
    }
}

impl Projection {
    pub const XY: Self = Self {
        axes: Mat3A::IDENTITY,
    };

    /// For a map whose own x and y are placed in the world by this transform.
    pub fn of(placement: &Affine3A) -> Self {
        let normal = placement
            .x_axis
            .cross(placement.y_axis)
            .normalize_or(Vec3A::Z);
        let mut normal =
            Vec3A::select(normal.abs().cmplt(Vec3A::splat(SNAP)), Vec3A::ZERO, normal).normalize();
        // Both sides of a plane share its flat axes, so that a mirrored 2D map keeps the world's x and y.
        if normal[normal.abs().max_position()] < 0.0 {
            normal = -normal;
        }
        Self::facing(normal.into())
    }

    /// For a plane with this [`normal`](Self::normal).
    pub fn facing(normal: Vec3) -> Self {
        let normal = Vec3A::from(normal);
        let mut axes = Mat3A::from_quat(Quat::from_rotation_arc(Vec3::Z, normal.into()));
        if normal.abs().max_element() == 1.0 {
            axes = Mat3A::from_cols(axes.x_axis.round(), axes.y_axis.round(), normal);
        }
        Self { axes }
    }

    #[inline]
    pub fn normal(self) -> Vec3 {
        self.axes.z_axis.into()
    }

    /// From flat coordinates and heights to the world.
    pub fn to_world(self) -> Affine3A {
        Affine3A::from_mat3(self.axes.into())
    }

    #[inline]
    pub fn is_xy(self) -> bool {
        self.axes.z_axis == Vec3A::Z
    }

    /// The flat coordinates and the height of a position or a velocity in the world.
    #[inline]
    pub fn flatten(self, world: Vec3) -> Vec3 {
        // In 2D a z that is not finite must not spoil x and y.
        if self.is_xy() {
            world
        } else {
            self.axes.transpose() * world
        }
    }

    /// The inverse of [`flatten`](Self::flatten).
    #[inline]
    pub fn raise(self, flat: Vec2, height: f32) -> Vec3 {
        if self.is_xy() {
            flat.extend(height)
        } else {
            self.axes * flat.extend(height)
        }
    }

    /// From some space to flat coordinates and heights, given the transform from that space to the world.
    pub fn flatten_space(self, to_world: Affine3A) -> Affine3A {
        if self.is_xy() {
            to_world
        } else {
            Affine3A::from_mat3(self.axes.transpose().into()) * to_world
        }
    }

    /// From the x and y of some space to flat coordinates, and the height of that space's origin.
    pub fn flatten_plane(self, to_world: Affine3A) -> (Affine2, f32) {
        let Affine3A {
            matrix3,
            translation,
        } = self.flatten_space(to_world);
        (
            Affine2::from_mat2_translation(Mat2::from_mat3a(matrix3), translation.truncate()),
            translation.z,
        )
    }
}
