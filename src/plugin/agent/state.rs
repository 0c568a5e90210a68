//! What the plugin remembers about an agent, and the changes of status that all its systems share.

use bevy::ecs::query::QueryData;
use bevy::math::Affine2;
use bevy::prelude::*;
use bevy_ecs_tilemap::prelude::*;

use super::guide::Guide;
use super::leg::Leg;
use super::{NavPath, NavStatus, PathFailed};
use crate::grid::{Pos, Revision};
use crate::plugin::NavError;
use crate::plugin::map::{Zones, pos_of};
use crate::search::Algorithm;

#[derive(Component, Debug, Default)]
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
    /// The stretch that `FollowPath` is moving it along, or was until the path was dropped.
    pub(super) leg: Option<Leg>,
    /// Movement that it had no use for in the last run, at a link or a waypoint.
    pub(super) credit: f32,
    /// Whether it has sent the event for the link that it is on.
    pub(super) crossing: bool,
    pub(super) guide: Option<Guide>,
    /// Whether its goal can move.
    pub(super) restless: bool,
    /// For a chase: where the target was at the last search, and whether it has moved since.
    pub(super) aimed_at: Option<Pos>,
    pub(super) target_moved: bool,
    /// From its parent's space to the world, and back.
    pub(super) parent: Option<Box<(Affine2, Affine2)>>,
    /// The tiles that its last search visited, if the overlay asked.
    pub visited: Vec<Pos>,
}

impl AgentState {
    /// Notes where a new path goes, so that edits elsewhere need not be checked against it.
    pub(super) fn adopt(&mut self, path: &NavPath) {
        (self.zones, self.reported, self.crossing) = (Zones::default(), 0, false);
        for &tile in path.tiles() {
            self.zones.add(pos_of(tile));
        }
    }
}

#[derive(QueryData)]
#[query_data(mutable)]
pub(super) struct Journey {
    pub entity: Entity,
    pub state: &'static mut AgentState,
    pub status: &'static mut NavStatus,
    pub path: &'static mut NavPath,
}

impl JourneyItem<'_, '_> {
    /// Drops the path and any wish for one.
    pub fn halt(&mut self, status: NavStatus) {
        self.status.set_if_neq(status);
        self.path.set_if_neq(NavPath::default());
        (self.state.wants_path, self.state.guide) = (false, None);
        if status != NavStatus::Planning {
            self.state.credit = 0.0;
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
