//! Where an agent is, and how it has moved in this frame.

use glam::{Affine2, Vec2};

use super::outbox::Pose;
use crate::world::Id;

/// In steps: a move this short is rounding, and does not turn the agent.
const STILL: f32 = 1e-4;

#[derive(Clone, Copy, Debug)]
pub(super) struct Position {
    /// In the map's plane. NaN until the agent has been placed.
    pub point: Vec2,
    /// Where it was when the frame began, moved along with any jump since.
    anchor: Vec2,
    /// In the plane: its last move, and its pace in this frame.
    facing: Vec2,
    velocity: Vec2,
    pub to_world: Affine2,
    /// Whether the engine has yet to be given the point.
    pub is_displaced: bool,
    /// Whether the last pose showed it at rest, and still holds.
    pub is_at_rest: bool,
    /// Whether the last pose showed some distance left.
    has_way_to_go: bool,
}

impl Default for Position {
    fn default() -> Self {
        Self {
            point: Vec2::NAN,
            anchor: Vec2::NAN,
            facing: Vec2::ZERO,
            velocity: Vec2::ZERO,
            to_world: Affine2::IDENTITY,
            is_displaced: false,
            is_at_rest: true,
            has_way_to_go: false,
        }
    }
}

impl Position {
    /// A unit vector of the plane, or zero if the agent has never moved.
    pub fn facing(&self) -> Vec2 {
        self.facing.normalize_or_zero()
    }

    /// Whether the last pose showed it doing nothing, and still holds.
    pub fn is_idle(&self) -> bool {
        self.is_at_rest && !self.has_way_to_go && !self.is_displaced
    }

    /// Moves it on foot, but for `jump`, which counts if the move is nearer to that than to none.
    #[inline]
    pub fn move_to(&mut self, point: Vec2, jump: Vec2) {
        let mut by = point - self.point;
        if by == Vec2::ZERO {
            return;
        }
        if (by - jump).length_squared() < by.length_squared() {
            self.anchor += jump;
            by -= jump;
        }
        if by.length_squared() > STILL * STILL {
            self.facing = by;
        }
        self.point = point;
        self.is_displaced = true;
        self.is_at_rest = false;
    }

    /// Puts it somewhere else, which neither turns it nor gives it a velocity.
    pub fn jump_to(&mut self, point: Vec2) {
        let walked = self.point - self.anchor;
        self.anchor = if walked.is_finite() {
            point - walked
        } else {
            point
        };
        self.point = point;
    }

    /// Puts it where its mover is.
    #[inline]
    pub fn follow(&mut self, point: Vec2, velocity: Vec2) {
        self.point = point;
        self.facing = velocity;
    }

    /// Moves it along with the whole plane.
    pub fn translate(&mut self, by: Vec2) {
        self.point += by;
        self.anchor += by;
    }

    /// Starts measuring a new frame.
    #[inline]
    pub fn start_frame(&mut self) {
        self.anchor = self.point;
    }

    /// Works out its velocity from how far it has come in a frame of this length.
    #[inline]
    pub fn measure(&mut self, seconds: f32) {
        let walked = Some(self.point - self.anchor).filter(|walked| walked.is_finite());
        if seconds > 0.0 {
            self.velocity = walked.unwrap_or_default() / seconds;
        }
    }

    /// It is shown further on by `inset`, in the plane.
    #[inline]
    pub fn pose(&mut self, agent: Id, inset: Vec2, distance_left: f32) -> Pose {
        self.is_at_rest = self.velocity == Vec2::ZERO;
        self.has_way_to_go = distance_left > 0.0;
        let position = self.to_world.transform_point2(self.point + inset);
        Pose {
            agent,
            position: std::mem::replace(&mut self.is_displaced, inset != Vec2::ZERO)
                .then_some(position),
            velocity: self.to_world.transform_vector2(self.velocity),
            facing: self.to_world.transform_vector2(self.facing),
            distance_left,
            course: None,
        }
    }
}
