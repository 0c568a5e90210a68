//! Keeping the `Transform` of an agent on the ground, on a map that is turned, stacked or has heights.
//!
//! The core moves an agent in two dimensions. The third dimension is the height of the ground plus the agent's *lift*, which is
//! its height above the ground. The lift keeps the value that the game last gave it.

use bevy::math::Affine3A;
use bevy::prelude::*;

use crate::plugin::placements::invert;
use crate::world::{GraphView, Projection};

/// A difference smaller than this fraction of the position is treated as a rounding error.
const ROUNDING: f32 = 2e-6;

/// When an agent turns back, its glide offset decays at this rate per second. Below `NEARLY_BACK` world units, it snaps to
/// zero.
const RETURN_RATE: f32 = 12.0;
const NEARLY_BACK: f32 = 0.01;

#[derive(Clone, Debug)]
pub(super) struct Elevation {
    projection: Projection,
    /// From its parent's space to the map's flat coordinates and heights, and back.
    to_flat: Affine3A,
    to_local: Affine3A,
    /// The translation that was last read or written, and the matching position in the core.
    translation: Vec3,
    point: Vec2,
    ground: f32,
    lift: f32,
    /// Whether the agent's tile has stayed unloaded since its translation was last read. `ground` and `lift` are then only a
    /// guess.
    is_guess: bool,
    /// The agent's lift before it entered a link. The game may animate the crossing, and move the agent to another floor's
    /// height.
    resting_lift: f32,
    /// As [`up_of`] gives it for its map.
    up: f32,
    /// The offset at which the agent is drawn while it glides to another floor.
    glide: Vec3,
}

/// The sign of a lift that is above the map: 1 or -1. In 2D, up is always +z, even on a mirrored map.
fn up_of(graph: GraphView) -> f32 {
    if graph.geometry.projection.is_xy() {
        1.0
    } else {
        graph.geometry.up
    }
}

impl Elevation {
    /// For an agent that has this translation, under a parent with this transform to the world. `glide` is what
    /// [`glide`](Self::glide) gave when the translation was written, as in a game that has since been saved and loaded.
    pub fn new(graph: GraphView, parent: Affine3A, translation: Vec3, glide: Vec3) -> Self {
        let mut elevation = Self {
            projection: Projection::XY,
            to_flat: Affine3A::IDENTITY,
            to_local: Affine3A::IDENTITY,
            translation,
            point: Vec2::NAN,
            ground: 0.0,
            lift: 0.0,
            is_guess: false,
            resting_lift: 0.0,
            up: 1.0,
            glide,
        };
        elevation.reframe(graph, parent);
        let flat = elevation.to_flat.transform_point3(translation) - glide;
        elevation.point = flat.xy();
        elevation.stand_at(graph, flat.z);
        elevation.rest();
        elevation
    }

    /// As [`new`](Self::new), for an agent that has stood on the map while that was still level.
    pub fn from_level(graph: GraphView, parent: Affine3A, translation: Vec3) -> Self {
        let mut elevation = Self::new(graph, parent, translation, Vec3::ZERO);
        elevation.lift += elevation.ground - graph.geometry.top;
        elevation.resting_lift = elevation.lift;
        elevation.ground = graph.geometry.top;
        elevation
    }

    fn is_unloaded(&self, graph: GraphView) -> bool {
        graph.is_unloaded(graph.geometry.to_plane.transform_point2(self.point))
    }

    /// Works out its lift from its height.
    fn stand_at(&mut self, graph: GraphView, height: f32) {
        self.ground = graph.ground_at(self.point);
        self.lift = height - self.ground;
        self.is_guess = self.is_unloaded(graph);
    }

    /// Returns whether the agent's translation now stands for another place.
    fn reframe(&mut self, graph: GraphView, parent: Affine3A) -> bool {
        self.projection = graph.geometry.projection;
        self.up = up_of(graph);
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

    pub fn glide(&self) -> Vec3 {
        self.glide
    }

    pub fn point(&self) -> Vec2 {
        self.point
    }

    /// Reads the game's changes to the agent, its parent and its map. Returns whether the game has moved the agent along the
    /// ground, and whether the parent or the map has moved.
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
        if is_moved {
            self.point = new.xy();
            self.glide = Vec2::ZERO.extend(self.glide.z);
        } else if is_reframed {
            self.point = (new - self.glide).xy();
        }
        if is_reframed || !(old.z - new.z).abs().le(&margin) {
            self.stand_at(graph, new.z - self.glide.z);
        }
        [is_moved, is_reframed]
    }

    /// For an agent that has come over a link to a point of another map.
    pub fn land(&mut self, graph: GraphView, parent: Affine3A, point: Vec2) {
        self.resting_lift *= self.up * up_of(graph);
        self.reframe(graph, parent);
        self.ground = graph.ground_at(point);
        self.lift = self.resting_lift;
        self.glide = Vec3::ZERO;
    }

    /// Puts the agent on the ground under its point. `glide` is the world position that the agent is crossing to, and the
    /// fraction of the crossing that is done. Returns whether the agent must be drawn at a new position.
    pub fn follow_ground(
        &mut self,
        graph: GraphView,
        glide: Option<(Vec3, f32)>,
        seconds: f32,
    ) -> bool {
        if self.is_unloaded(graph) {
            return false;
        } else if self.is_guess {
            self.stand_at(graph, self.ground + self.lift);
        }
        let own = self.point.extend(graph.ground_at(self.point));
        let by = glide.map_or(self.glide_after_turning_back(seconds), |(far, share)| {
            (self.projection.flatten(far) - own) * share
        });
        (
            std::mem::replace(&mut self.ground, own.z),
            std::mem::replace(&mut self.glide, by),
        ) != (own.z, by)
    }

    /// An agent that gives up a crossing glides back.
    fn glide_after_turning_back(&self, seconds: f32) -> Vec3 {
        let left = self.glide * (1.0 - seconds * RETURN_RATE).max(0.0);
        if left.length() > NEARLY_BACK {
            left
        } else {
            Vec3::ZERO
        }
    }

    /// For an agent that is crossing no link.
    pub fn rest(&mut self) {
        self.resting_lift = self.lift;
    }

    /// The translation that shows the agent at `point`. The result is not finite if the parent's scale is zero.
    #[inline]
    pub fn translation_for(&self, point: Vec2) -> Vec3 {
        self.to_local
            .transform_point3(point.extend(self.ground + self.lift) + self.glide)
    }

    #[inline]
    pub fn note_write(&mut self, point: Vec2, translation: Vec3) {
        self.point = point;
        self.translation = translation;
    }
}
