//! The kinds of goal. Each is a type in a file of its own, owns its state, and implements [`Pursuit`].

mod along;
mod chase;
mod choice;
mod explore;
mod field;
mod point;
mod tiles;
mod waypoints;

use enum_dispatch::enum_dispatch;
use glam::Vec2;

pub(crate) use along::Along;
pub(crate) use chase::Chase;
pub(crate) use choice::Choice;
pub(crate) use explore::Explore;
pub(crate) use field::OnField;
pub(crate) use point::{Point, WorldPoint};
pub(crate) use tiles::Tiles;
pub(crate) use waypoints::Waypoints;

use super::{Among, Asker, Options, Query, Route, Targets, User};
use crate::grid::Pos;
use crate::world::{Id, NavError, Place, Projection};

/// What an order is aimed at.
#[enum_dispatch(Pursuit)]
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Aim {
    Tiles,
    Point,
    Waypoints,
    Along,
    Chase,
    Choice,
    OnField,
    Explore,
}

/// When an agent looks its targets up again.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Tracking {
    /// Never, because the targets do not move.
    Fixed,
    /// On every plan, since the entity may have moved.
    Entity,
    /// The field follows its own goal, and the agent watches the field.
    Field,
    /// Never, because a survey finds the nearest target. An agent that can reach no target asks again when the targets change.
    Survey,
}

/// What an agent does at the end of its route.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Next {
    /// The agent arrives, or fails if the route is partial.
    Stop,
    /// The agent goes on to the next waypoint.
    Leg,
    /// The order now resolves to a different query, so the agent asks again.
    Question,
}

/// A kind of goal. Only [`targets`](Self::targets) is needed for a question with no agent.
#[enum_dispatch]
pub(crate) trait Pursuit {
    /// The query for the tiles that this goal currently stands for.
    fn targets(&self, options: &Options, asker: Asker) -> Result<Query, NavError>;

    /// What a survey is to look for, if the targets can be too many for an agent to list.
    fn among(&self, _: &Options) -> Option<Among> {
        None
    }

    /// This goal's row in the table of options.
    fn user(&self) -> User {
        User::FixedTarget
    }

    fn tracking(&self) -> Tracking {
        Tracking::Fixed
    }

    /// The entity that the agent is chasing, if there is exactly one.
    fn entity(&self) -> Option<Id> {
        None
    }

    /// The exact world position at which a round agent must end.
    fn point(&self, _plane: Projection) -> Option<Vec2> {
        None
    }

    /// The waypoint that comes this many legs after the current waypoint.
    fn waypoint(&self, _legs: usize) -> Option<Pos> {
        None
    }

    /// The agent's progress, for a saved game: the index of a waypoint, of a chosen target or of a tile of a path.
    fn stage(&self) -> Option<usize> {
        None
    }

    /// The index by which the game knows the target that a search for `query` has found.
    fn target_index(&self, _query: &Query, _found: usize) -> usize {
        0
    }

    /// Copies any state worth keeping from the aim that this aim replaces.
    fn succeed(&mut self, _old: &Aim) {}

    /// Lets this aim share data, such as a list of targets, with the aims of other agents.
    fn share(&mut self, _: &mut Targets) {}

    /// Whether the agent must ask again now, although it has not reached the end of `route` or has no route yet.
    fn has_expired(&mut self, _route: Option<&Route>, _asker: Asker) -> bool {
        false
    }

    /// Commits to the target of a complete route. Returns whether the target was chosen from several.
    fn choose(&mut self, _route: &mut Route) -> bool {
        false
    }

    /// Called when the agent enters a tile. `steps_left` is known if the agent is on the last path of a complete route. Returns
    /// whether the order now resolves to a different query.
    fn enter(&mut self, _place: Place, _steps_left: Option<usize>) -> bool {
        false
    }

    /// Called when the agent reaches the end of its route.
    fn finish(&mut self, _is_partial: bool) -> Next {
        Next::Stop
    }

    /// Finds something else to try after a failure, or gives the reason for which the agent fails.
    fn recover(&mut self, reason: NavError) -> Result<(), NavError> {
        Err(reason)
    }
}
