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
    /// Never: they stay where they are.
    Fixed,
    /// On every plan, since the entity may have moved.
    Entity,
    /// The field follows its own goal, and the agent watches the field.
    Field,
    /// Never: a survey finds the nearest of them. An agent that can get to none asks again when there is news of them.
    Survey,
}

/// What an agent does at the end of its route.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Next {
    /// It arrives, or fails if the route is partial.
    Stop,
    /// It goes on to the next waypoint.
    Leg,
    /// The order now stands for another question.
    Question,
}

/// A kind of goal. Only [`targets`](Self::targets) is needed for a question with no agent.
#[enum_dispatch]
pub(crate) trait Pursuit {
    /// The question for the tiles that it stands for now.
    fn targets(&self, options: &Options, asker: Asker) -> Result<Query, NavError>;

    /// What a survey is to look for, if the targets can be too many for an agent to list.
    fn among(&self, _: &Options) -> Option<Among> {
        None
    }

    /// Its row in the table of options.
    fn user(&self) -> User {
        User::FixedTarget
    }

    fn tracking(&self) -> Tracking {
        Tracking::Fixed
    }

    /// The one entity that it is after.
    fn entity(&self) -> Option<Id> {
        None
    }

    /// The very world position on which a round agent is to end.
    fn point(&self, _plane: Projection) -> Option<Vec2> {
        None
    }

    /// The waypoint that comes so many legs after the present one.
    fn waypoint(&self, _legs: usize) -> Option<Pos> {
        None
    }

    /// How far the agent has got, as a saved game must know it: a waypoint, a choice or a tile of a path.
    fn stage(&self) -> Option<usize> {
        None
    }

    /// The index by which the game knows the target that a search for `query` has found.
    fn target_index(&self, _query: &Query, _found: usize) -> usize {
        0
    }

    /// Takes over what it should of the aim that it replaces.
    fn succeed(&mut self, _old: &Aim) {}

    /// Lets it share what it can with the aims of other agents.
    fn share(&mut self, _: &mut Targets) {}

    /// Whether the agent must ask anew before it gets to the end of `route`, or has one.
    fn has_expired(&mut self, _route: Option<&Route>, _asker: Asker) -> bool {
        false
    }

    /// Commits to the target to which a whole route has been found. Returns whether that was a choice.
    fn choose(&mut self, _route: &mut Route) -> bool {
        false
    }

    /// The agent has entered a tile. `steps_left` is known if it is on the last path of a whole route.
    /// Returns whether the order now stands for another question.
    fn enter(&mut self, _place: Place, _steps_left: Option<usize>) -> bool {
        false
    }

    /// The agent has come to the end of its route.
    fn finish(&mut self, _is_partial: bool) -> Next {
        Next::Stop
    }

    /// Finds something else to try after a failure, or gives the reason for which the agent fails.
    fn recover(&mut self, reason: NavError) -> Result<(), NavError> {
        Err(reason)
    }
}
