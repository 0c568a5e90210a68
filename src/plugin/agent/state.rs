//! What the plugin remembers about an agent, and the changes of status that all its systems share.

use bevy::ecs::query::QueryData;
use bevy::math::Affine2;
use bevy::prelude::*;
use bevy_ecs_tilemap::prelude::*;

use super::guide::Guide;
use super::leg::Leg;
use super::passage::Passage;
use super::{NavPath, NavStatus, PathFailed};
use crate::grid::{Pos, Revision};
use crate::plugin::NavError;
use crate::plugin::map::Zones;
use crate::search::Algorithm;

/// All that is read of an agent on a run in which it only moves on, kept apart so that it is small.
#[derive(Component, Debug, Default)]
pub(crate) struct Pace {
    /// The stretch that `FollowPath` is moving it along, or was until the path was dropped.
    pub(super) leg: Option<Leg>,
    /// Whether its goal can move.
    pub(super) restless: bool,
}

#[derive(Component, Debug, Default)]
#[require(Pace)]
pub(crate) struct AgentState {
    /// Whether it needs a search, and whether the planner knows that.
    pub(super) wants_path: bool,
    pub(super) queued: bool,
    /// The map, the algorithm and the start of its last search.
    pub(super) searched: Option<(Entity, Algorithm, Option<Pos>)>,
    /// The state of the map for which its path or its failure is known to hold.
    pub(super) checked: Option<Revision>,
    pub(super) zones: Zones,
    /// How many tiles of its path have been reported.
    pub(super) reported: usize,
    /// The last tile reported. `None` between journeys, since a journey's start is not entered.
    pub(super) entered: Option<TilePos>,
    /// Movement that it had no use for in the last run, at a link or a waypoint.
    pub(super) credit: f32,
    /// The link that it is on, once it has sent the event. It outlasts a new search.
    pub(super) crossing: Option<Entity>,
    /// How many waypoints in a row it has got no nearer to.
    pub(super) futile_legs: usize,
    pub(super) guide: Option<Guide>,
    /// Where its target was at the last search, and whether it has moved since.
    pub(super) aimed_at: Option<Pos>,
    pub(super) target_moved: bool,
    /// For one that follows a whole path off a field: the state of the field that it was read from.
    pub(super) read_at: Option<Revision>,
    /// Whether its crowd has yet to be given its path.
    pub(super) order_due: bool,
    /// In a crowd: other tiles that would do as its path's end, and the target that each is for.
    pub(super) spares: Vec<(Pos, usize)>,
    pub(super) crowded_out: bool,
    /// For a question that spans maps: the epoch in which it was asked.
    pub(super) roamed_in: Option<u64>,
    pub(super) passage: Option<Box<Passage>>,
    /// From its parent's space to the world, and back.
    pub(super) parent: Option<Box<(Affine2, Affine2)>>,
    /// The tiles that its last search visited, if the overlay asked.
    pub visited: Vec<Pos>,
}

impl AgentState {
    /// For a new path. Edits outside its `zones` need not be checked against it.
    pub(super) fn adopt(&mut self, zones: Zones) {
        (self.zones, self.reported, self.crossing) = (zones, 0, None);
    }
}

#[derive(QueryData)]
#[query_data(mutable)]
pub(super) struct Journey {
    pub entity: Entity,
    pub state: &'static mut AgentState,
    pub pace: &'static mut Pace,
    pub status: &'static mut NavStatus,
    pub path: &'static mut NavPath,
}

impl JourneyItem<'_, '_> {
    /// Drops the path and any wish for one.
    pub fn halt(&mut self, status: NavStatus) {
        self.status.set_if_neq(status);
        self.path.set_if_neq(NavPath::default());
        let state = &mut *self.state;
        (state.wants_path, state.guide, state.order_due) = (false, None, false);
        state.spares.clear();
        state.crowded_out = false;
        if status != NavStatus::Planning {
            (state.crossing, state.passage) = (None, None);
            (state.credit, state.futile_legs) = (0.0, 0);
        }
    }

    /// An agent whose goal can move is reviewed on every run.
    #[inline]
    pub fn ask_for_review(&mut self) {
        if self.pace.restless {
            self.state.set_changed();
        }
    }

    /// For a new question.
    pub fn start_over(&mut self) {
        self.halt(NavStatus::Planning);
        self.state.wants_path = true;
    }

    /// For the same question from where the agent is now. A walker keeps what it knows.
    pub fn replan(&mut self) {
        let guide = self.state.guide.take();
        self.start_over();
        self.state.guide = guide;
    }

    pub fn fail(&mut self, reason: NavError, commands: &mut Commands) {
        let status = match reason {
            NavError::MapNotReady | NavError::FieldNotReady => NavStatus::Waiting,
            _ => NavStatus::Failed(reason),
        };
        if status != *self.status && status != NavStatus::Waiting {
            let entity = self.entity;
            commands.trigger(PathFailed { entity, reason });
        }
        self.halt(status);
    }
}
