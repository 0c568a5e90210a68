//! Dead reckoning, so that an agent costs nothing between the start and the end of a step.
//!
//! On most frames most agents only go straight on. Such an agent hands the engine a [`Course`] and
//! sets an alarm for the step's end. Its own position is brought up to date when it is next looked at.

use glam::Vec2;

use super::outbox::Course;
use super::state::{Agent, AgentMut, Phase};

impl Agent {
    /// Moves it as far as it has coasted.
    #[inline]
    pub(super) fn catch_up(&mut self, clock: f64) {
        if let Some(since) = self.coasted_until.as_mut().filter(|since| **since < clock)
            && let Some(stride) = &mut self.stride
        {
            stride.advance(self.speed * (clock - std::mem::replace(since, clock)) as f32);
            self.position.move_to(stride.point(), Vec2::ZERO);
        }
    }
}

impl AgentMut<'_> {
    /// Says in which frame the agent must next be looked at, and gives its course until then.
    pub(super) fn set_alarm(&mut self, distance_left: f32) -> Option<Course> {
        let course = self.course(distance_left);
        let agent = &mut *self.agent;
        let is_under_way = agent.stride.is_some() || agent.phase().is_walking();
        // A crowd looks at each of its members in every round.
        let is_in_crowd = agent.is_moved_by_crowd();
        let is_busy = agent.is_alert
            || (!is_in_crowd
                && (!agent.position.is_at_rest || (agent.speed > 0.0 && is_under_way)));
        agent.coasted_until = course.map(|course| course.since);
        self.shared.alarms[self.id] = match course {
            Some(course) => course.until(),
            None if is_busy => 0.0,
            None => f64::INFINITY,
        };
        course
    }

    /// Has the next frame look at it, because what it is doing has changed, unless it has
    /// nothing to do and nothing to show.
    pub(super) fn alert(&mut self) {
        let agent = &mut *self.agent;
        agent.is_alert =
            agent.stride.is_some() || agent.phase().is_walking() || !agent.position.is_idle();
        if agent.is_alert {
            self.shared.alarms[self.id] = 0.0;
        }
    }

    fn course(&self, distance_left: f32) -> Option<Course> {
        let agent = &*self.agent;
        let may_coast = agent.settings.walks && !agent.is_alert && agent.phase() != Phase::Planning;
        let stride = agent.stride.as_ref().filter(|_| may_coast)?;
        let (velocity, duration) = stride.coast(agent.speed)?;
        let in_world = agent.position.to_world.transform_vector2(velocity);
        Some(Course {
            since: self.shared.clock,
            duration,
            origin: agent
                .position
                .to_world
                .transform_point2(agent.position.point),
            velocity: in_world,
            facing: in_world.try_normalize()?,
            distance_left,
            pace: velocity.length(),
        })
    }
}
