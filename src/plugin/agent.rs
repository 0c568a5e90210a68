//! Agents' components and events, and the systems that keep them in step with the core's agents.

mod anchor;
mod budget;
mod elevation;
mod follow;
mod grounding;
mod group;
mod handle;
mod inputs;
mod notices;
mod outputs;
mod plan;
mod settings;
mod sightings;
mod status;
mod steering;
mod turns;

use bevy::diagnostic::{Diagnostic, RegisterDiagnostic};
use bevy::ecs::schedule::InternedScheduleLabel;
use bevy::prelude::*;

pub use budget::{NavBudget, NavDiagnostics};
pub use group::SendGroup;
pub(super) use handle::AgentHandle;
#[cfg(any(feature = "tiled", feature = "ldtk"))]
pub(super) use notices::Notices;
pub use settings::{FollowPath, NavAgent, NavAlgorithm, NavBody, NavPriority, NavWalker};
pub(super) use sightings::Sightings;
pub use status::{
    Arrived, DoorReached, LinkEntered, NavMotion, NavStatus, PathBlocked, PathFailed, PathFound,
    TileEntered, WaypointReached,
};
pub use steering::{NavDrive, NavVelocity, Steering};
pub use turns::{NavCrowd, NavTurns, TurnEnded};

use super::NavSystems;
use super::bevy_version::OnInsert;
use super::field::copy_fields;
use super::fog::show_discoveries;
use super::map::note_opened;
use super::navigation::{Navigation, id_of};
use super::tag::note_moves;

pub(super) fn register(app: &mut App, schedule: InternedScheduleLabel) {
    notices::register(app);
    app.register_type::<NavAgent>()
        .register_type::<NavAlgorithm>()
        .register_type::<NavBudget>()
        .register_type::<NavMotion>()
        .register_type::<NavStatus>()
        .register_type::<FollowPath>()
        .register_type::<NavBody>()
        .register_type::<Steering>()
        .register_type::<NavVelocity>()
        .register_type::<NavDrive>()
        .register_type::<NavPriority>()
        .register_type::<NavCrowd>()
        .register_type::<NavTurns>()
        // An agent that is the target of other agents may have moved to another map.
        .add_observer(
            |on: OnInsert<NavAgent>, mut navigation: ResMut<Navigation>| {
                navigation
                    .runtime
                    .shared
                    .targets
                    .note_moved(id_of(on.entity))
            },
        )
        .init_resource::<NavCrowd>()
        .init_resource::<NavBudget>()
        .init_resource::<outputs::OwnWrites>()
        .register_diagnostic(Diagnostic::new(NavDiagnostics::SEARCHES))
        .register_diagnostic(Diagnostic::new(NavDiagnostics::QUEUE_LENGTH))
        .register_diagnostic(Diagnostic::new(NavDiagnostics::WORK))
        .add_systems(
            PostUpdate,
            plan::update_pathfinder_indexes.after(TransformSystems::Propagate),
        )
        .add_systems(
            schedule,
            (
                (
                    copy_fields,
                    note_moves,
                    note_opened,
                    inputs::copy_agents,
                    turns::copy_turns,
                    plan::plan,
                    show_discoveries,
                    outputs::publish_plans,
                )
                    .chain()
                    .in_set(NavSystems::Plan),
                (
                    steering::copy_velocities,
                    follow::follow,
                    grounding::follow_ground,
                    steering::show_velocities,
                    note_opened,
                    turns::end_turns,
                )
                    .chain_ignore_deferred()
                    .in_set(NavSystems::Follow),
            ),
        );
}
