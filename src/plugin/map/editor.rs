//! The components by which the readers of Tiled and LDtk describe layers and objects.

#![cfg_attr(
    not(all(feature = "tiled", feature = "ldtk")),
    allow(dead_code, reason = "each editor's reader builds only some of this")
)]

#[cfg(feature = "ldtk")]
mod ldtk;
#[cfg(feature = "tiled")]
mod tiled;

use std::sync::Arc;

use bevy::math::Affine2;
use bevy::prelude::*;
use bevy_ecs_tilemap::prelude::*;

use crate::plugin::placements::{Placements, SAME_PLACE};
use crate::reading::editor::{LayerInfo, Mark, bias};
use crate::world::Geometry;
use crate::world::Projection;

/// Put on each layer and each tilemap that an editor's loader has spawned.
#[derive(Component, Clone, Debug, Deref, PartialEq)]
pub(super) struct EditorLayer(pub Arc<LayerInfo>);

/// Put on a layer in place of the tilemap that a loader has left out: each tile's place, texture and flip.
#[derive(Component, Debug)]
#[require(Transform)]
pub(super) struct UndrawnTiles(pub Vec<(TilePos, u32, TileFlip)>);

/// Put on a tile whose IntGrid value the game has changed.
#[derive(Component, Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct EditedValue(pub u32);

/// Put on a project: the depth of the level that the game has selected.
#[derive(Component, Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct SelectedDepth(pub i32);

/// Put on each object or entity that an editor's loader has spawned.
#[derive(Component, Debug)]
pub(crate) struct EditorObject {
    pub layer: Entity,
    /// Its outlines are measured from `origin`.
    pub(super) mark: Mark,
    /// In the editor's space.
    pub origin: Vec2,
    /// Offsets from `origin`. `foot` is the point that decides which tile the object stands on. `middle` is the middle of the
    /// ground that the object covers.
    pub foot: Vec2,
    pub middle: Vec2,
    /// The `Transform` that the loader gives it.
    pub rest: Transform,
    /// Adjusts the object's sprite if the object becomes an agent.
    pub centre_sprite: Option<fn(EntityWorldMut)>,
}

/// An object's entity, with its `Transform` and its parent.
pub(super) type Spawn<'a> = (Entity, &'a Transform, Entity);

impl EditorObject {
    /// Where the game now has the object, in the space of its layer.
    ///
    /// LDtk's loader makes a `Worldly` entity a child of the project, and keeps its place in the world.
    /// `None` if the game has given it any other parent, or its place has been lost.
    fn on_layer(
        &self,
        (entity, transform, parent): Spawn,
        placements: &Placements,
    ) -> Option<Affine2> {
        if parent == self.layer {
            return Some(Projection::XY.flatten_plane(transform.compute_affine()).0);
        }
        // In an app with no `TransformPlugin`, that loader resets the `Transform` instead.
        let is_adopted = *transform != Transform::IDENTITY
            && placements.lineage(self.layer).any(|it| it == parent);
        is_adopted.then(|| {
            let plane = Projection::of(&placements.to_world(self.layer));
            placements.of(self.layer, plane).0.inverse() * placements.of(entity, plane).0
        })
    }

    /// Whether the object is still where its loader put it.
    pub(super) fn is_at_rest(&self, spawn: Spawn, placements: &Placements) -> bool {
        let rest = self.rest.translation.xy();
        (self.on_layer(spawn, placements))
            .is_some_and(|now| now.translation.abs_diff_eq(rest, SAME_PLACE))
    }

    /// The transform from the object's outlines to the editor's space, including any move or rotation by the game.
    pub(super) fn placement(&self, spawn: Spawn, placements: &Placements) -> Affine2 {
        let Some(now) = self.on_layer(spawn, placements) else {
            return Affine2::from_translation(self.origin);
        };
        // A game mirrors a sprite with a negative x scale, which must not count as a rotation.
        let up = now.matrix2.y_axis * spawn.1.scale.y.signum();
        let was_up = (self.rest.rotation * Vec3::Y).xy();
        let turn = Vec2::new(was_up.dot(up), was_up.perp_dot(up)).normalize_or(Vec2::X);
        let moved = now.translation - self.rest.translation.xy();
        Affine2::from_cols(turn, turn.perp(), self.origin + moved)
    }

    /// The tile on which it stands in the editor. That may be off the map.
    pub fn tile(&self, canvas: &Geometry) -> Option<crate::grid::Pos> {
        canvas.tile_at(self.origin + self.foot + bias(canvas))
    }
}

#[cfg(any(feature = "tiled", feature = "ldtk"))]
pub(super) fn register(
    app: &mut App,
    schedule: bevy::ecs::schedule::InternedScheduleLabel,
    before: impl SystemSet,
) {
    let readers = (
        #[cfg(feature = "tiled")]
        tiled::register(app),
        #[cfg(feature = "ldtk")]
        ldtk::register(app),
    );
    let readers = readers.in_set(crate::plugin::NavSystems::Sync);
    app.add_systems(schedule, readers.before(before));
}
