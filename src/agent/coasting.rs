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

impl Agent {
    /// As [`catch_up`](Self::catch_up), for one that a crowd is moving. Its course is sure to have
    /// held only until the start of this frame.
    #[inline]
    pub(super) fn drift_until(&mut self, time: f64) {
        if let Some(since) = self
            .coasted_until
            .as_mut()
            .filter(|_| self.stride.is_none())
        {
            let seconds = (time - std::mem::replace(since, time)) as f32;
            (self.position).move_to(self.position.point + self.drift * seconds, Vec2::ZERO);
            self.position.is_displaced = true;
        }
    }
}

impl AgentMut<'_> {
    /// Says in which frame the agent must next be looked at, and gives its course until then.
    pub(super) fn set_alarm(&mut self, distance_left: f32) -> Option<Course> {
        let course = self.course(distance_left);
        // A crowd says when a step is over, and when another begins.
        let in_crowd = self.member().filter(|_| self.agent.stride.is_none());
        let is_stepping =
            in_crowd.map(|member| member.transit.is_some_and(|it| it.ends.is_finite()));
        let agent = &mut *self.agent;
        let is_under_way = agent.stride.is_some() || agent.phase().is_walking();
        let is_moving =
            is_stepping.unwrap_or(agent.speed > 0.0 && is_under_way && !agent.is_moved_by_crowd());
        let is_busy = agent.is_alert || !agent.position.is_at_rest || is_moving;
        agent.coasted_until = course.map(|course| course.since);
        self.shared.alarms[self.id] = match course {
            Some(_) if is_stepping.is_some() => f64::INFINITY,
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
        agent.is_alert = agent.stride.is_some()
            || agent.mover.is_some()
            || agent.phase().is_walking()
            || !agent.position.is_idle();
        if agent.is_alert {
            self.shared.alarms[self.id] = 0.0;
        }
    }

    fn course(&mut self, distance_left: f32) -> Option<Course> {
        let agent = &*self.agent;
        if !agent.settings.walks || agent.is_alert {
            return None;
        }
        let (velocity, duration, edge) = match &agent.stride {
            Some(_) if agent.phase() == Phase::Planning => return None,
            Some(stride) => {
                let (velocity, duration) = stride.coast(agent.speed)?;
                (velocity, duration, None)
            }
            None => {
                let transit = self.member()?.transit.as_ref()?;
                let (velocity, duration, edge) = transit.coast(self.shared.clock)?;
                (velocity, duration, Some(edge))
            }
        };
        let in_world = agent.position.to_world.transform_vector2(velocity);
        let course = Course {
            since: self.shared.clock,
            duration,
            skipped: edge.unwrap_or_default(),
            origin: agent
                .position
                .to_world
                .transform_point2(agent.position.point),
            velocity: in_world,
            facing: in_world.try_normalize()?,
            distance_left,
            pace: velocity.length(),
        };
        self.agent.drift = velocity;
        Some(course)
    }
}
