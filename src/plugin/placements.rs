//! Where entities are, worked out from their `Transform`s.

use bevy::ecs::entity_disabling::Disabled;
use bevy::ecs::system::SystemParam;
use bevy::math::{Affine2, Affine3A};
use bevy::prelude::*;

use crate::world::Projection;

/// Two positions count as the same if they differ by no more than this many pixels.
pub(super) const SAME_PLACE: f32 = 0.01;

/// Where an editor's object stands.
#[derive(Component, Clone, Copy, Debug)]
#[cfg_attr(
    not(any(feature = "tiled", feature = "ldtk")),
    allow(dead_code, reason = "only an editor's objects have one")
)]
pub(super) struct Foot {
    /// In the object's local space: a point on its tile, and the middle of the ground that it covers.
    pub offset: Vec2,
    pub middle: Vec2,
    /// The translation and the parent for which `offset` and `middle` are valid.
    pub at: Vec2,
    pub parent: Entity,
    /// The map that its tile is on.
    pub map: Entity,
}

/// `GlobalTransform` would be a frame late, and is never set on a server without `TransformPlugin`.
/// An ancestor counts even while it is disabled, as it does for what is drawn.
#[derive(SystemParam)]
pub(super) struct Placements<'w, 's> {
    transforms: Query<'w, 's, (&'static Transform, Has<Disabled>)>,
    feet: Query<'w, 's, &'static Foot>,
    parents: Query<'w, 's, &'static ChildOf, Allow<Disabled>>,
}

impl Placements<'_, '_> {
    /// An entity and then its ancestors.
    pub fn lineage(&self, entity: Entity) -> impl Iterator<Item = Entity> {
        std::iter::once(entity).chain(self.parents.iter_ancestors(entity))
    }

    /// Where an entity stands in the world, unless it is gone or disabled, or has no `Transform`.
    pub fn locate(&self, entity: Entity) -> Option<Vec3> {
        let (_, is_disabled) = self.transforms.get(entity).ok()?;
        let foot = self.feet.get(entity).map_or(Vec2::ZERO, |foot| foot.offset);
        (!is_disabled).then(|| self.to_world(entity).transform_point3(foot.extend(0.0)))
    }

    /// From an entity's x and y to the flat coordinates of a map's plane, and the height of its origin.
    pub fn of(&self, entity: Entity, projection: Projection) -> (Affine2, f32) {
        projection.flatten_plane(self.to_world(entity))
    }

    /// From an entity's space to the world.
    pub fn to_world(&self, entity: Entity) -> Affine3A {
        let transforms = self
            .lineage(entity)
            .filter_map(|entity| self.transforms.get(entity).ok());
        transforms.fold(Affine3A::IDENTITY, |inner, (outer, _)| {
            outer.compute_affine() * inner
        })
    }
}

/// The inverse of a transform. A 2D game may have scaled z to zero. That axis is then treated as unscaled.
pub(super) fn invert(mut transform: Affine3A) -> Affine3A {
    if transform.z_axis == Vec3A::ZERO {
        transform.z_axis = transform.x_axis.cross(transform.y_axis).normalize_or_zero();
    }
    transform.inverse()
}
