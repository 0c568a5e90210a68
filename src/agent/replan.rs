//! The one place that decides when an agent plans again.
//!
//! Whatever notices a change names a [`Reason`]. [`decide`] says what follows from it, and
//! `Agent::react` does that.

use super::journey::Phase;
use crate::planner::Priority;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Reason {
    /// The game has given an order. With `hold`, the agent is on a tile whose event the game is handling.
    NewOrder { hold: bool },
    /// The order is the same, but may resolve to a different query: the agent has a new solver, has seen the tile that it was
    /// exploring, or has come near its group's goal.
    NewQuestion,
    /// A search has failed, and the agent has other targets to try.
    OtherTarget,
    /// The target or the field has moved, or the last answer came too late to be of use.
    TargetMoved,
    /// The route has been cut short or made more expensive. The rest of it can still be walked.
    RouteSpoilt,
    /// The agent cannot go on along its route from where it is.
    OffRoute,
    /// The agent is on a different tile, and did not walk there.
    Displaced,
    /// The agent is at the end of its route, and cannot stay there.
    LostPlace,
    /// An edit may have opened a way.
    MapOpened,
}

/// All that the decision depends on.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Situation {
    pub phase: Phase,
    /// Whether the agent follows a target, so that moving the agent cancels its arrival.
    pub is_following: bool,
    pub has_request: bool,
    /// Whether the game is animating the agent over a link. The agent is then on no tile that a route could start from.
    pub is_in_the_air: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Action {
    Nothing,
    /// Handle the reason after landing.
    Postpone,
    /// Ask for a new route, and walk the old route meanwhile: all of it with `over_links`, and otherwise up to its first link.
    WalkOn {
        over_links: bool,
    },
    /// Drop the route, and stand until the answer comes.
    Stand,
    /// Ask again and keep the phase, so that the same end is not reported twice.
    Ask(Priority),
}

impl Reason {
    /// Whether the order must be resolved into a query again.
    pub fn changes_question(self) -> bool {
        matches!(
            self,
            Self::NewOrder { .. } | Self::NewQuestion | Self::OtherTarget | Self::LostPlace
        )
    }
}

pub(super) fn decide(reason: Reason, situation: Situation) -> Action {
    use Phase::{Arrived, Failed, Moving, Replanning, Waiting};
    use Reason::*;
    match (reason, situation.phase) {
        (NewOrder { hold: true }, _) => Action::Stand,
        (_, Moving | Replanning) if situation.is_in_the_air => Action::Postpone,
        (NewOrder { .. } | NewQuestion | OtherTarget, Moving | Replanning)
        | (TargetMoved, Moving) => Action::WalkOn { over_links: false },
        (RouteSpoilt, Moving | Replanning) => Action::WalkOn { over_links: true },
        (OffRoute | Displaced, Moving | Replanning) | (TargetMoved, Waiting) => Action::Stand,
        (OtherTarget, Failed(_)) => Action::Nothing,
        (NewOrder { .. } | OtherTarget | LostPlace, _) => Action::Stand,
        (TargetMoved, Arrived) => Action::Ask(Priority::Standing),
        (Displaced, Arrived) if situation.is_following => Action::Ask(Priority::Standing),
        (TargetMoved | Displaced, Failed(_)) => Action::Ask(Priority::Walking),
        (MapOpened, Failed(_)) if !situation.has_request => Action::Ask(Priority::Background),
        _ => Action::Nothing,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::world::NavError;

    const FAILED: Phase = Phase::Failed(NavError::TargetGone);
    const ORDER: Reason = Reason::NewOrder { hold: false };
    const NEWS: [Reason; 7] = [
        Reason::NewQuestion,
        Reason::OtherTarget,
        Reason::TargetMoved,
        Reason::RouteSpoilt,
        Reason::OffRoute,
        Reason::Displaced,
        Reason::MapOpened,
    ];

    fn when(phase: Phase) -> Situation {
        Situation {
            phase,
            ..Situation::default()
        }
    }

    #[test]
    fn an_agent_whose_way_is_open_walks_on_while_it_plans() {
        for reason in [
            ORDER,
            Reason::NewQuestion,
            Reason::OtherTarget,
            Reason::TargetMoved,
        ] {
            assert_eq!(
                decide(reason, when(Phase::Moving)),
                Action::WalkOn { over_links: false }
            );
        }
        assert_eq!(
            decide(Reason::RouteSpoilt, when(Phase::Moving)),
            Action::WalkOn { over_links: true }
        );
    }

    #[test]
    fn an_agent_stands_if_it_has_no_route_to_walk() {
        for phase in [
            Phase::Idle,
            Phase::Waiting,
            Phase::Planning,
            Phase::Arrived,
            FAILED,
        ] {
            assert_eq!(decide(ORDER, when(phase)), Action::Stand);
        }
        for reason in [
            Reason::NewOrder { hold: true },
            Reason::OffRoute,
            Reason::Displaced,
        ] {
            assert_eq!(decide(reason, when(Phase::Replanning)), Action::Stand);
        }
    }

    #[test]
    fn a_failed_agent_stays_failed_until_it_has_a_route() {
        for reason in NEWS {
            assert!(
                matches!(
                    decide(reason, when(FAILED)),
                    Action::Nothing | Action::Ask(_)
                ),
                "{reason:?}"
            );
        }
    }

    #[test]
    fn an_edit_does_not_demote_a_request_that_is_waiting() {
        let asking = Situation {
            has_request: true,
            ..when(FAILED)
        };
        assert_eq!(
            decide(Reason::MapOpened, when(FAILED)),
            Action::Ask(Priority::Background)
        );
        assert_eq!(decide(Reason::MapOpened, asking), Action::Nothing);
    }

    #[test]
    fn only_a_follower_comes_back_when_it_is_moved_after_arriving() {
        let follower = Situation {
            is_following: true,
            ..when(Phase::Arrived)
        };
        assert_eq!(
            decide(Reason::Displaced, when(Phase::Arrived)),
            Action::Nothing
        );
        assert_eq!(
            decide(Reason::Displaced, follower),
            Action::Ask(Priority::Standing)
        );
    }

    #[test]
    fn nothing_interrupts_a_jump_that_the_game_is_animating() {
        let jumping = Situation {
            is_in_the_air: true,
            ..when(Phase::Moving)
        };
        for reason in NEWS.into_iter().chain([ORDER]) {
            assert_eq!(decide(reason, jumping), Action::Postpone);
        }
    }
}
