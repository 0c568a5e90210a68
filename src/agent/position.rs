//! Where an agent is, and how it has moved in this frame.
//!
//! On most frames most agents only go straight on. Such an agent *coasts*: it hands the engine a
//! [`Course`], and its own position is brought up to date when it is next looked at (dead reckoning).

use glam::{Affine2, Vec2};

use super::outbox::{Course, Pose};
use crate::grid::Node;
use crate::side::MoveKind;
use crate::world::{GraphView, Id};

/// In steps: a move by the game that is longer than this is a teleport. No walk or shove goes so far in a frame.
pub(super) const TELEPORT: f32 = 2.0;

/// In steps: a game may move an agent by this much, as for a wobble, and leave a body's step or a jump as it is.
pub(super) const WOBBLE: f32 = 0.5;

/// In steps: a move this short is rounding, and does not turn the agent.
const STILL: f32 = 1e-4;

#[derive(Clone, Copy, Debug)]
pub(super) struct Position {
    /// In the map's plane. NaN until the agent has been placed.
    pub point: Vec2,
    /// Where it was when the frame began, moved along with any jump since.
    anchor: Vec2,
    /// The direction of the agent's last move, and its velocity in this frame. Both are in the map's plane.
    facing: Vec2,
    velocity: Vec2,
    /// While the agent is coasting: the time that the point stands for, and the velocity since then.
    coasted_until: Option<f64>,
    drift: Vec2,
    /// Whether the engine has yet to be given the point.
    pub is_displaced: bool,
}

impl Default for Position {
    fn default() -> Self {
        Self {
            point: Vec2::NAN,
            anchor: Vec2::NAN,
            facing: Vec2::ZERO,
            velocity: Vec2::ZERO,
            coasted_until: None,
            drift: Vec2::ZERO,
            is_displaced: false,
        }
    }
}

impl Position {
    /// A unit vector of the plane, or zero if the agent has never moved.
    pub fn facing(&self) -> Vec2 {
        self.facing.normalize_or_zero()
    }

    /// Moves the agent to `point` on foot. If the move is closer to `jump` than to zero, `jump` is counted as a teleport.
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
    }

    /// Teleports the agent. This neither turns it nor gives it a velocity.
    pub fn jump_to(&mut self, point: Vec2) {
        let walked = self.point - self.anchor;
        self.anchor = if walked.is_finite() {
            point - walked
        } else {
            point
        };
        self.point = point;
    }

    /// Puts the agent where its mover is.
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

    pub fn velocity(&self) -> Vec2 {
        self.velocity
    }

    /// Whether it has not moved in this frame.
    #[inline]
    pub fn is_at_rest(&self) -> bool {
        self.velocity == Vec2::ZERO
    }

    /// Puts the agent on the centre of a tile, and notes that the engine must be told.
    pub fn land_on(&mut self, graph: GraphView, node: Node) {
        self.jump_to(graph.shape().centre(node));
        self.is_displaced = true;
    }

    /// The seconds for which the agent has coasted up to `time`. The caller must now move the agent by that much.
    #[inline]
    pub fn coast_until(&mut self, time: f64) -> Option<f32> {
        let since = self.coasted_until.as_mut().filter(|since| **since < time)?;
        Some((time - std::mem::replace(since, time)) as f32)
    }

    /// Moves it along its course up to a time.
    #[inline]
    pub fn drift_until(&mut self, time: f64) {
        if let Some(seconds) = self.coast_until(time) {
            self.move_to(self.point + self.drift * seconds, Vec2::ZERO);
        }
    }

    /// Ends the agent's course at `time`. The engine may have moved the agent further along the course.
    #[inline]
    pub fn stop_coasting(&mut self, time: f64) {
        self.drift_until(time);
        self.is_displaced |= self.coasted_until.take().is_some();
    }

    /// The pose in which the agent is drawn, offset by `inset` in the plane.
    #[inline]
    pub fn pose(&mut self, agent: Id, to_world: &Affine2, inset: Vec2, distance_left: f32) -> Pose {
        // The engine may have moved the agent further along its course.
        self.is_displaced |= self.coasted_until.take().is_some();
        let is_displaced = std::mem::replace(&mut self.is_displaced, inset != Vec2::ZERO);
        Pose {
            agent,
            position: is_displaced.then(|| to_world.transform_point2(self.point + inset)),
            velocity: to_world.transform_vector2(self.velocity),
            facing: to_world.transform_vector2(self.facing),
            distance_left,
            kind: MoveKind::Walk,
            course: None,
        }
    }

    /// Begins to coast at `now`. The velocity is in the plane, and holds for so many seconds.
    #[inline]
    pub fn coast(
        &mut self,
        (velocity, duration, skipped): (Vec2, f32, [f32; 2]),
        to_world: &Affine2,
        now: f64,
        distance_left: f32,
    ) -> Option<Course> {
        let in_world = to_world.transform_vector2(velocity);
        let facing = in_world.try_normalize()?;
        self.coasted_until = Some(now);
        self.drift = velocity;
        Some(Course {
            since: now,
            duration,
            skipped,
            origin: to_world.transform_point2(self.point),
            velocity: in_world,
            facing,
            distance_left,
            pace: velocity.length(),
        })
    }
}
