//! Deciding which agents need a search.

use bevy::prelude::*;

use super::footing::start_tile;
use super::state::{Journey, JourneyItem};
use super::{Destination, NavAgent, NavAlgorithm, NavStatus, Planner};
use crate::plugin::map::{Graphs, Live, pos_of};

pub(super) fn review_agents(
    mut agents: Query<(
        Journey,
        &NavAgent,
        &NavAlgorithm,
        &Transform,
        Has<ChildOf>,
        Has<Destination>,
    )>,
    graphs: Graphs,
    mut planner: ResMut<Planner>,
    mut commands: Commands,
) {
    for (mut journey, &NavAgent(map), algorithm, transform, has_parent, asked) in &mut agents {
        if !has_parent && journey.state.parent.is_some() {
            journey.state.parent = None;
        }
        if journey.state.searched.is_some_and(|was| was.0 != map) {
            // The step that it was on belongs to another map.
            (journey.state.leg, journey.state.entered) = (None, None);
            journey.state.searched = None;
        }
        if !asked || *journey.status == NavStatus::Arrived {
            continue;
        }
        let live = match graphs.placed(map) {
            Ok(live) => live,
            Err(reason) => {
                journey.state.checked = None;
                journey.fail(reason, &mut commands);
                continue;
            }
        };
        if !journey.state.wants_path {
            let searched = journey.state.searched;
            let same_question = searched.is_some_and(|was| (was.0, was.1) == (map, algorithm.0));
            match *journey.status {
                NavStatus::Moving if same_question && path_holds(&journey, live) => {}
                // The status stays, so that failing again for the same reason says nothing.
                NavStatus::Failed(_) => {
                    let start = start_tile(live, journey.state.point(transform, live.geometry));
                    let moved = searched.is_none_or(|was| was.2 != start);
                    journey.state.wants_path =
                        !same_question || moved || !failure_holds(&journey, live);
                }
                _ if same_question => journey.replan(),
                _ => journey.start_over(),
            }
            journey.state.checked = Some(live.grid().revision());
        }
        if journey.state.wants_path && !journey.state.queued {
            journey.state.queued = true;
            planner.enqueue(journey.entity);
        }
    }
}

/// True if the map is as the agent last saw it, or if `survives` the one batch of edits since.
fn holds(journey: &JourneyItem, map: Live, survives: impl FnOnce() -> bool) -> bool {
    journey.state.checked.is_some_and(|checked| {
        checked == map.grid().revision() || (Some(checked) == map.latest.since && survives())
    })
}

fn failure_holds(journey: &JourneyItem, map: Live) -> bool {
    holds(journey, map, || !map.latest.eased)
}

fn path_holds(journey: &JourneyItem, map: Live) -> bool {
    holds(journey, map, || {
        let ahead = journey.path.remaining().iter().copied();
        let from = journey.path.current().into_iter().chain(ahead.clone());
        let spoilt = |(from, to)| map.latest.spoil(map.grid(), pos_of(from), pos_of(to));
        !(journey.state.zones.overlap(&map.latest.worse_zones) && from.zip(ahead).any(spoilt))
    })
}
