//! What the agents have to tell the engine.

use glam::Vec2;

use crate::grid::Pos;
use crate::planner::{AgentId, Unused};
use crate::side::MoveKind;
use crate::world::{Id, Link, Move, NavError};

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Event {
    Found {
        goal: Pos,
        cost: f32,
        target: usize,
        chosen: Option<Id>,
        partial: bool,
    },
    Failed(NavError),
    Entered(Pos),
    LinkEntered(Link, Move),
    DoorReached(Id),
    WaypointReached {
        tile: Pos,
        target: usize,
    },
    Arrived {
        tile: Pos,
        target: usize,
        chosen: Option<Id>,
        crowded_out: bool,
    },
    Blocked {
        by: Option<Id>,
    },
}

/// Tiles from which a fog is lifted.
#[derive(Debug)]
pub(crate) struct Discovery {
    pub map: Id,
    pub fog: String,
    pub tiles: Vec<Pos>,
}

/// How an agent is to be drawn.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Pose {
    pub agent: Id,
    /// The world position, if the runtime has moved the agent.
    pub position: Option<Vec2>,
    /// In world units a second.
    pub velocity: Vec2,
    /// A world direction of any length. Zero if the agent has never moved.
    pub facing: Vec2,
    /// In steps.
    pub distance_left: f32,
    pub kind: MoveKind,
    /// How the agent keeps moving in the following frames, until it gets a new pose.
    pub course: Option<Course>,
}

impl Pose {
    pub(super) fn standing(agent: Id, position: Option<Vec2>) -> Self {
        Self {
            agent,
            position,
            velocity: Vec2::ZERO,
            facing: Vec2::ZERO,
            distance_left: 0.0,
            kind: MoveKind::Walk,
            course: None,
        }
    }
}

/// Steady motion in a straight line. Times are seconds on the runtime's clock.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Course {
    pub(super) since: f64,
    pub(super) duration: f32,
    /// Between these two times, in seconds after the start, the agent is drawn where it was at the first time.
    pub(super) skipped: [f32; 2],
    /// In the world.
    pub(super) origin: Vec2,
    pub velocity: Vec2,
    /// The velocity as a unit vector.
    pub facing: Vec2,
    /// In steps, and steps a second.
    pub(super) distance_left: f32,
    pub(super) pace: f32,
}

impl Course {
    #[inline]
    pub(super) fn until(&self) -> f64 {
        self.since + f64::from(self.duration)
    }

    /// The position and the distance left at a time, unless the course has ended by then.
    #[inline]
    pub fn at(&self, clock: f64) -> Option<(Vec2, f32)> {
        let elapsed = (clock - self.since) as f32;
        let [from, to] = self.skipped;
        let shown = if elapsed < to {
            elapsed.min(from)
        } else {
            elapsed
        };
        (clock < self.until()).then(|| {
            (
                self.origin + self.velocity * shown,
                self.distance_left - self.pace * elapsed,
            )
        })
    }
}

#[derive(Debug, Default)]
pub(crate) struct Outbox {
    pub poses: Vec<Pose>,
    /// Agents that have a new [`Report`](super::Report).
    pub changed: Vec<AgentId>,
    /// Agents that have moved on to another waypoint, target or map. The engine must bring its copy of
    /// their orders and settings up to date before the game hears of any event.
    pub moved_on: Vec<AgentId>,
    pub events: Vec<(Id, Event)>,
    pub warnings: Vec<Unused>,
    /// The tiles that agents have explored, and the maps whose turns have ended.
    pub discoveries: Vec<Discovery>,
    pub ended_turns: Vec<Id>,
    /// True if nothing observes tile events, so that they need not be created.
    pub omits_tiles: bool,
}
