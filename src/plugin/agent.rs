//! Agents: asking for paths, keeping them true, and walking them.

mod body;
mod destination;
mod follow;
mod footing;
mod guide;
mod jostle;
mod leg;
mod passage;
mod path;
mod plan;
mod request;
mod review;
mod state;
mod status;
mod worker;

use bevy::diagnostic::{Diagnostic, RegisterDiagnostic};
use bevy::ecs::schedule::InternedScheduleLabel;
use bevy::prelude::*;

pub(crate) use body::Crowds;
pub use body::{NavBody, NavCrowd};
pub(crate) use destination::Aim;
pub use destination::Destination;
pub use follow::FollowPath;
pub(crate) use footing::uproot;
pub use guide::NavWalker;
pub use path::NavPath;
pub(crate) use plan::Planner;
pub use plan::{NavBudget, NavDiagnostics};
pub(crate) use state::AgentState;
pub use status::{
    Arrived, LinkEntered, NavStatus, PathBlocked, PathFailed, PathFound, TileEntered,
    WaypointReached,
};

use super::NavSystems;
use crate::search::Algorithm;

/// Makes an entity an agent on the map that it names: the entity with the
/// [`NavMap`](crate::NavMap). It stands on whichever tile is under its `Transform`. Insert another
/// to move it to another map.
#[derive(Component, Clone, Copy, Debug, PartialEq, Eq, Reflect)]
#[component(immutable)]
#[reflect(Component)]
#[type_path = "bevy_tilenav"]
#[require(Transform, NavStatus, NavPath, NavAlgorithm, AgentState)]
pub struct NavAgent(#[entities] pub Entity);

/// How an agent looks for its paths. When it changes, an agent under way plans again.
#[derive(Component, Clone, Copy, Debug, Default, PartialEq, Eq, Reflect)]
#[reflect(Component, Default)]
#[type_path = "bevy_tilenav"]
pub struct NavAlgorithm(pub Algorithm);

pub(super) fn register(app: &mut App, schedule: InternedScheduleLabel) {
    app.register_type::<NavAgent>()
        .register_type::<NavAlgorithm>()
        .register_type::<NavBudget>()
        .register_type::<NavPath>()
        .register_type::<NavStatus>()
        .register_type::<Destination>()
        .register_type::<FollowPath>()
        .register_type::<NavBody>()
        .register_type::<NavCrowd>()
        .init_resource::<NavCrowd>()
        .init_resource::<Crowds>()
        .init_resource::<NavBudget>()
        .init_resource::<Planner>()
        .register_diagnostic(Diagnostic::new(NavDiagnostics::SEARCHES))
        .register_diagnostic(Diagnostic::new(NavDiagnostics::QUEUE_LENGTH))
        .register_diagnostic(Diagnostic::new(NavDiagnostics::WORK))
        .add_observer(body::note_removal)
        .add_observer(body::note_insertion)
        .add_observer(body::note_follower)
        .add_observer(destination::ask)
        .add_observer(destination::stop)
        .add_observer(footing::forget_parent)
        .add_observer(destination::drop_option)
        .add_observer(review::note_return)
        .add_observer(super::field::note_return)
        .add_systems(
            schedule,
            (
                (
                    footing::note_parents,
                    body::seat_bodies.run_if(any_with_component::<NavBody>),
                    super::field::keep_fields_up,
                    review::review_agents,
                    plan::plan,
                )
                    .chain()
                    .in_set(NavSystems::Plan),
                (
                    jostle::move_crowds.run_if(jostle::has_work),
                    follow::follow_paths,
                )
                    .chain_ignore_deferred()
                    .in_set(NavSystems::Follow),
            ),
        );
}
