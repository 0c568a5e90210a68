//! Converting between an agent's `Transform` and its position in the core.

use bevy::math::{Affine2, Affine3A};
use bevy::prelude::*;

use super::elevation::Elevation;
use crate::world::{GraphView, Projection};

/// The transform from a parent's space to the world, in 3D. Also its 2D projection along z, and the inverse of the projection.
#[derive(Debug)]
struct Parent {
    to_world: Affine3A,
    to_flat: Affine2,
    to_local: Affine2,
}

/// Holds the translation that the plugin last wrote or read. Any other translation must have been set by the game.
#[derive(Debug)]
pub(in crate::plugin) struct Anchor {
    /// NaN if the core has yet to be told where the agent is.
    translation: Vec2,
    parent: Option<Box<Parent>>,
    /// `None` on a map without depth, where z is left alone.
    pub(super) elevation: Option<Box<Elevation>>,
}

impl Default for Anchor {
    fn default() -> Self {
        Self {
            translation: Vec2::NAN,
            parent: None,
            elevation: None,
        }
    }
}

impl Anchor {
    #[inline]
    pub(super) fn is_at(&self, transform: &Transform) -> bool {
        self.translation == transform.translation.xy()
            && self
                .elevation
                .as_ref()
                .is_none_or(|it| it.is_at(transform.translation))
    }

    /// Makes the next [`read`](Self::read) report a move.
    pub(super) fn forget(&mut self) {
        self.translation = Vec2::NAN;
    }

    /// Records that the core now has the position that this transform stands for.
    pub(super) fn confirm(&mut self, transform: &Transform) {
        self.translation = transform.translation.xy();
    }

    fn parent(&self) -> Affine3A {
        self.parent
            .as_ref()
            .map_or(Affine3A::IDENTITY, |it| it.to_world)
    }

    /// Reads an agent's transform and its parent's. `graph` is the graph of the agent's map, if the map is ready and has depth.
    /// `glide` comes from the agent's [`NavMotion`](crate::NavMotion). Returns whether the game has moved the agent, and
    /// whether the game has moved its parent or its map.
    pub(super) fn read(
        &mut self,
        transform: &Transform,
        parent: Option<Affine3A>,
        graph: Option<GraphView>,
        glide: Vec3,
    ) -> [bool; 2] {
        let has_parent_moved = parent != self.parent.as_ref().map(|it| it.to_world);
        if has_parent_moved {
            self.parent = parent.map(|to_world| {
                let (to_flat, _) = Projection::XY.flatten_plane(to_world);
                Box::new(Parent {
                    to_world,
                    to_flat,
                    to_local: to_flat.inverse(),
                })
            });
        }
        let (parent, translation, is_placed) = (
            self.parent(),
            transform.translation,
            self.translation.is_finite(),
        );
        let is_moved = self.translation != translation.xy();
        match (graph, &mut self.elevation) {
            (Some(graph), Some(elevation)) => {
                let was_told = elevation.translation().xy() == self.translation;
                let [is_moved, is_reframed] = elevation.read(graph, parent, translation);
                self.translation = if was_told && !is_moved {
                    translation.xy()
                } else {
                    Vec2::NAN
                };
                return [is_moved || !was_told, is_reframed];
            }
            // A chunked map's heights load together with its tiles, so the agent never stood on it while it was level.
            (Some(graph), none)
                if is_placed && graph.geometry.projection.is_xy() && !graph.shape().is_paged() =>
            {
                *none = Some(Box::new(Elevation::from_level(graph, parent, translation)))
            }
            (Some(graph), none) => {
                *none = Some(Box::new(Elevation::new(graph, parent, translation, glide)))
            }
            (None, _) => {}
        }
        [is_moved, has_parent_moved]
    }

    /// In the flat coordinates of its map.
    pub(in crate::plugin) fn position(&self, transform: &Transform) -> Vec2 {
        match (&self.elevation, &self.parent) {
            (Some(elevation), _) => elevation.point(),
            (None, Some(parent)) => parent.to_flat.transform_point2(transform.translation.xy()),
            (None, None) => transform.translation.xy(),
        }
    }

    /// Updates an agent that has crossed a link from the `near` map to a point on the `far` map.
    pub(super) fn land(&mut self, transform: &Transform, [near, far]: [GraphView; 2], point: Vec2) {
        if near.owner.has_depth() || far.owner.has_depth() {
            let parent = self.parent();
            let elevation = self.elevation.get_or_insert_with(|| {
                Box::new(Elevation::new(
                    near,
                    parent,
                    transform.translation,
                    Vec3::ZERO,
                ))
            });
            elevation.land(far, parent, point);
        }
    }

    /// The translation that puts the agent at `position`. The result is not finite if the parent's scale is zero.
    #[inline]
    pub(super) fn translation_for(&self, position: Vec2, transform: &Transform) -> Vec3 {
        match (&self.elevation, &self.parent) {
            (Some(elevation), _) => elevation.translation_for(position),
            (None, Some(parent)) => parent
                .to_local
                .transform_point2(position)
                .extend(transform.translation.z),
            (None, None) => position.extend(transform.translation.z),
        }
    }

    /// Puts the agent at `position`. The transform is marked as changed only if its value changes.
    #[inline]
    pub(super) fn write(&mut self, position: Vec2, transform: &mut Mut<Transform>) {
        let translation = self.translation_for(position, transform);
        if !translation.xy().is_finite() {
            return;
        }
        if translation != transform.translation {
            transform.translation = translation;
        }
        self.translation = translation.xy();
        if let Some(elevation) = &mut self.elevation {
            elevation.note_write(position, translation);
        }
    }
}
