//! How far an agent has got with its order.

use std::collections::VecDeque;

use glam::Vec2;

use crate::grid::Pos;
use crate::planner::{Route, Way};
use crate::side::TrajectoryId;
use crate::world::{Cursor, Flap, Link, NavError};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Phase {
    /// The agent has no order.
    #[default]
    Idle,
    /// A map that its order needs is not there yet.
    Waiting,
    /// The agent stands still until its request is answered.
    Planning,
    /// The agent walks the rest of an old route until its request is answered. Reaching the end of that route is not an
    /// arrival.
    Replanning,
    /// The agent walks a route for its current order.
    Moving,
    Arrived,
    Failed(NavError),
}

impl Phase {
    #[inline]
    pub fn is_walking(self) -> bool {
        matches!(self, Self::Moving | Self::Replanning)
    }
}

/// A link that an agent has entered, and not yet left.
#[derive(Debug)]
pub(super) struct Crossing {
    pub link: Link,
    /// The cost that the agent has yet to wait out. `None` until the game has heard of the crossing.
    pub cost_left: Option<f32>,
    /// Whether the game has moved the agent off the near end, and whether it has put the agent on the far end.
    pub has_left: bool,
    pub is_carried: bool,
    /// Whether a new query, and whether map edits, came up while the game was animating the crossing.
    pub has_missed_question: bool,
    pub has_missed_edits: bool,
}

/// How a side-view agent that has left the ground is moving. The motion continues even if the agent's order changes.
#[derive(Clone, Copy, Debug)]
pub(super) enum Airborne {
    Leaping(Flight),
    /// It falls straight down at this speed, in tiles a second.
    Falling(f32),
    Thrown(Throw),
}

/// A jump or a fall on the agent's route.
#[derive(Clone, Copy, Debug)]
pub(super) struct Flight {
    pub from: Pos,
    pub to: Pos,
    pub trajectory: TrajectoryId,
    /// How long it has flown, at its profile's own speed.
    pub seconds: f64,
}

/// A jump or a fall that the game controls. The agent has stayed near `point` from the time `since`.
#[derive(Clone, Copy, Debug)]
pub(super) struct Throw {
    pub point: Vec2,
    pub since: f64,
    pub stage: ThrowStage,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum ThrowStage {
    /// The agent has not moved since it reached the start of its jump or fall.
    Waiting,
    /// The game has moved the agent along the ground since then, as it must before a fall.
    Running,
    Flying,
}

/// How map edits have disrupted an agent on its way to one goal.
#[derive(Debug, Default)]
pub(super) struct Setbacks {
    /// For each flapping tile that has invalidated one of the agent's routes, the first flap that did so. A tile flaps if it
    /// keeps switching between open and blocked.
    letdowns: Vec<Flap>,
    /// Whether one of those tiles has invalidated a route again, with a later flap.
    is_pacing: bool,
    /// The agent looks for no shortcut before this time.
    pub no_shortcut_until: f64,
    /// Tracks the routes that the agent has lost because chunks unloaded. Holds the smallest squared distance from the end of
    /// such a route to the goal, and how many routes have been lost since that closest route.
    pub lost_routes: Option<(i64, u32)>,
}

impl Setbacks {
    pub fn note_letdown(&mut self, flap: Flap) {
        match self.letdowns.iter().find(|it| it.place == flap.place) {
            Some(first) => self.is_pacing |= first.at != flap.at,
            None => self.letdowns.push(flap),
        }
    }

    /// Whether the agent avoids tiles that flap. A single lost route may have been bad luck, so it only makes the agent avoid
    /// such tiles in shortcuts.
    pub fn is_wary(&self, is_shortcut: bool) -> bool {
        self.is_pacing || (is_shortcut && !self.letdowns.is_empty())
    }
}

#[derive(Debug, Default)]
pub(super) struct Journey {
    pub phase: Phase,
    pub route: Option<Route>,
    pub crossing: Option<Box<Crossing>>,
    pub airborne: Option<Box<Airborne>>,
    /// Routes to the waypoints after the current one. `None` is a leg that has no route.
    pub legs: VecDeque<Option<Way>>,
    /// The changes that the route and the legs have been checked against.
    pub read: Cursor,
    pub setbacks: Box<Setbacks>,
}

impl Journey {
    /// The link at the end of the present path.
    #[inline]
    pub fn next_link(&self) -> Option<&Link> {
        self.route.as_ref()?.next_link()
    }

    /// Whether a side-view agent is off the ground.
    #[inline]
    pub fn is_aloft(&self) -> bool {
        match self.airborne.as_deref() {
            Some(Airborne::Thrown(throw)) => throw.stage == ThrowStage::Flying,
            other => other.is_some(),
        }
    }

    pub fn set_airborne(&mut self, how: Airborne) {
        **self.airborne.get_or_insert_with(|| Box::new(how)) = how;
    }

    /// The link that the plugin is flying the agent over, unless the agent has abandoned the link.
    #[inline]
    pub fn leap(&self) -> Option<&Link> {
        let is_leaping = matches!(self.airborne.as_deref()?, Airborne::Leaping(_));
        is_leaping.then_some(&self.crossing.as_ref()?.link)
    }

    /// The route, if it answers the order and is being walked.
    #[inline]
    pub fn current_route(&self) -> Option<&Route> {
        if self.phase == Phase::Moving {
            self.route.as_ref()
        } else {
            None
        }
    }
}
