//! Keeping the `Transform` of an agent on the ground, on a map that is turned, stacked or has heights.
//!
//! The core moves an agent in two dimensions. The third is the height of the ground, plus the agent's own *lift* above that.
//! The lift is whatever the game last made it.

use bevy::math::Affine3A;
use bevy::prelude::*;

use crate::plugin::placements::invert;
use crate::world::{GraphView, Projection};

/// A coordinate that differs by less than this share of the position has only been rounded.
const ROUNDING: f32 = 2e-6;

#[derive(Clone, Debug)]
pub(super) struct Elevation {
    projection: Projection,
    /// From its parent's space to the map's flat coordinates and heights, and back.
    to_flat: Affine3A,
    to_local: Affine3A,
    /// The translation that was last read or written, and where the core has the agent for that.
    translation: Vec3,
    point: Vec2,
    ground: f32,
    lift: f32,
    /// Its lift before it entered a link. The game may animate the crossing, and carry it to another floor's height.
    resting_lift: f32,
    /// How far it is shown from its point while it glides to another floor.
    glide: Vec2,
}

impl Elevation {
    /// For an agent that has this translation, under a parent with this transform to the world.
    pub fn new(graph: GraphView, parent: Affine3A, translation: Vec3) -> Self {
        let mut elevation = Self {
            projection: Projection::XY,
            to_flat: Affine3A::IDENTITY,
            to_local: Affine3A::IDENTITY,
            translation,
            point: Vec2::NAN,
            ground: 0.0,
            lift: 0.0,
            resting_lift: 0.0,
            glide: Vec2::ZERO,
        };
        elevation.reframe(graph, parent);
        elevation.stand_at(graph, elevation.to_flat.transform_point3(translation));
        elevation
    }

    /// As [`new`](Self::new), for an agent that has stood on the map while that was still level.
    pub fn from_level(graph: GraphView, parent: Affine3A, translation: Vec3) -> Self {
        let mut elevation = Self::new(graph, parent, translation);
        elevation.lift += elevation.ground - graph.geometry.top;
        elevation.resting_lift = elevation.lift;
        elevation.ground = graph.geometry.top;
        elevation
    }

    fn stand_at(&mut self, graph: GraphView, flat: Vec3) {
        self.point = flat.xy();
        self.ground = graph.ground_at(self.point);
        self.lift = flat.z - self.ground;
        self.resting_lift = self.lift;
    }

    /// Returns whether the agent's translation now stands for another place.
    fn reframe(&mut self, graph: GraphView, parent: Affine3A) -> bool {
        self.projection = graph.geometry.projection;
        let to_flat = self.projection.flatten_space(parent);
        let is_new = std::mem::replace(&mut self.to_flat, to_flat) != to_flat;
        if is_new {
            self.to_local = invert(to_flat);
        }
        is_new
    }

    #[inline]
    pub fn is_at(&self, translation: Vec3) -> bool {
        self.translation == translation
    }

    pub fn translation(&self) -> Vec3 {
        self.translation
    }

    pub fn point(&self) -> Vec2 {
        self.point
    }

    /// Takes in what the game has done to the agent, its parent or its map. Returns whether the game has moved the agent
    /// along the ground, and whether its parent or its map has been moved under it.
    pub fn read(&mut self, graph: GraphView, parent: Affine3A, translation: Vec3) -> [bool; 2] {
        let is_reframed = self.reframe(graph, parent);
        if self.is_at(translation) && !is_reframed {
            return [false; 2];
        }
        let [old, new] =
            [self.translation, translation].map(|it| self.to_flat.transform_point3(it));
        let margin = ROUNDING * new.abs().max_element();
        let is_moved = !old.xy().abs_diff_eq(new.xy(), margin);
        self.translation = translation;
        if is_moved || is_reframed {
            self.point = new.xy();
            self.glide = Vec2::ZERO;
        }
        if is_reframed || !(old.z - new.z).abs().le(&margin) {
            self.ground = graph.ground_at(self.point);
            self.lift = new.z - self.ground;
        }
        [is_moved, is_reframed]
    }

    /// For an agent that has come over a link to a point of another map.
    pub fn land(&mut self, graph: GraphView, parent: Affine3A, point: Vec2) {
        self.reframe(graph, parent);
        self.ground = graph.ground_at(point);
        self.lift = self.resting_lift;
        self.glide = Vec2::ZERO;
    }

    /// Puts it on the ground under its point. `glide` is a place in the world that it is crossing to, and the share of the
    /// way that it has come. Returns whether it is to be shown elsewhere.
    pub fn follow_ground(&mut self, graph: GraphView, glide: Option<(Vec3, f32)>) -> bool {
        let own = self.point.extend(graph.ground_at(self.point));
        let by = glide.map_or(Vec3::ZERO, |(far, share)| {
            (self.projection.flatten(far) - own) * share
        });
        let shown = (own.z + by.z, by.xy());
        (
            std::mem::replace(&mut self.ground, shown.0),
            std::mem::replace(&mut self.glide, shown.1),
        ) != shown
    }

    /// For an agent that is crossing no link.
    pub fn rest(&mut self) {
        self.resting_lift = self.lift;
    }

    /// The translation that shows it at a point. It is not finite under a parent that is scaled to nothing.
    #[inline]
    pub fn translation_for(&self, point: Vec2) -> Vec3 {
        self.to_local
            .transform_point3((point + self.glide).extend(self.ground + self.lift))
    }

    #[inline]
    pub fn note_write(&mut self, point: Vec2, translation: Vec3) {
        self.point = point;
        self.translation = translation;
    }
}
