//! Deciding which agents need a search.

use bevy::ecs::entity_disabling::Disabled;
use bevy::prelude::*;

use super::destination::Aim;
use super::footing::start_tile;
use super::guide::{Guide, Onward};
use super::passage::Passage;
use super::state::{Journey, JourneyItem};
use super::{AgentState, Destination, NavAgent, NavAlgorithm, NavStatus, Planner};
use crate::plugin::NavProfile;
use crate::plugin::field::Fields;
use crate::plugin::map::{Epoch, Graphs, Live, Placements, pos_of};

/// A chaser plans again once its target has strayed by one part in this many of the steps left.
const CHASE_SLACK: i64 = 4;

/// An agent that has been disabled has missed its reviews.
pub(super) fn note_return(
    on: On<Remove, Disabled>,
    mut agents: Query<&mut AgentState, Allow<Disabled>>,
) {
    if let Ok(mut state) = agents.get_mut(on.entity) {
        state.set_changed();
    }
}

/// While the maps stay as they are, it passes over agents whose state no other system has changed.
pub(super) fn review_agents(
    mut agents: Query<(
        Journey,
        (Ref<NavAgent>, Option<&NavProfile>, Ref<NavAlgorithm>),
        &Transform,
        Option<&Destination>,
    )>,
    graphs: Graphs,
    (epoch, mut reviewed): (Res<Epoch>, Local<u64>),
    fields: Fields,
    placements: Placements,
    mut planner: ResMut<Planner>,
    mut commands: Commands,
) {
    let is_calm = std::mem::replace(&mut *reviewed, epoch.number) == epoch.number;
    let mut due = Vec::new();
    agents
        .iter_mut()
        .for_each(|(journey, (agent, _, algorithm), ..)| {
            let is_news =
                journey.state.is_changed() || algorithm.is_changed() || agent.is_changed();
            if is_news
                || !is_calm
                || matches!(*journey.status, NavStatus::Waiting | NavStatus::Failed(_))
            {
                due.push(journey.entity);
            }
        });
    let mut due = agents.iter_many_mut(due);
    while let Some((mut journey, (agent, profile, algorithm), transform, asked)) = due.fetch_next()
    {
        let map = agent.0;
        if journey.state.searched.is_some_and(|was| was.0 != map) {
            // The step that it was on belongs to another map.
            (journey.pace.leg, journey.state.entered) = (None, None);
            journey.state.searched = None;
        }
        let at_rest = *journey.status == NavStatus::Arrived && !journey.pace.restless;
        let Some(destination) = asked.filter(|_| !at_rest) else {
            continue;
        };
        let live = match graphs.placed((map, profile)) {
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
                NavStatus::Moving | NavStatus::Blocked
                    if same_question && path_holds(&journey, live) => {}
                NavStatus::Arrived => {}
                NavStatus::Failed(_)
                    if matches!(destination.aim, Aim::Field { .. })
                        && journey.state.checked.is_some() => {}
                // The status stays, so that failing again for the same reason says nothing.
                NavStatus::Failed(_) => {
                    let start = start_tile(live, journey.point(transform, live.geometry));
                    let moved = searched.is_none_or(|was| was.2 != start);
                    journey.state.wants_path =
                        !same_question || moved || !failure_holds(&journey, live);
                }
                _ if same_question => journey.replan(),
                _ => journey.start_over(),
            }
            journey.state.bypass_change_detection().checked = Some(live.grid().revision());
        }
        let name = profile.map_or("", NavProfile::name);
        if !is_calm && !journey.state.wants_path {
            watch_other_maps(&mut journey, &graphs, map, name, epoch.number);
        }
        if journey.pace.restless && !journey.state.wants_path {
            match destination.aim {
                Aim::Entity(target) => {
                    let far = graphs
                        .placed((destination.map.unwrap_or(map), name))
                        .unwrap_or(live);
                    watch_target(&mut journey, destination, placements.locate(target), far)
                }
                _ => watch_field(&mut journey, transform, destination, &fields, live),
            }
        }
        if journey.state.wants_path && !journey.state.queued {
            journey.state.queued = true;
            planner.enqueue(journey.entity);
        }
    }
}

/// Some map has changed, and it may be one that the agent's route crosses or could cross.
fn watch_other_maps(
    journey: &mut JourneyItem,
    graphs: &Graphs,
    map: Entity,
    profile: &str,
    epoch: u64,
) {
    let may_roam = journey.state.roamed_in.map_or_else(
        || graphs.gates(map, profile).next().is_some(),
        |asked_in| asked_in != epoch,
    );
    if may_roam && matches!(*journey.status, NavStatus::Failed(_)) {
        journey.state.wants_path = true;
    } else if (journey.state.passage.as_ref())
        .is_some_and(|passage| !passage.holds(graphs, profile))
    {
        journey.replan();
    }
}

/// `target` is where the entity that the agent chases is now.
fn watch_target(
    journey: &mut JourneyItem,
    destination: &Destination,
    target: Option<Vec2>,
    map: Live,
) {
    let now = target.and_then(|world| destination.tile_at(map, world).ok());
    journey.state.bypass_change_detection().target_moved = now != journey.state.aimed_at;
    if !journey.state.target_moved || journey.state.crossing.is_some() {
        return;
    }
    if !journey.status.has_path() {
        return journey.state.wants_path = true;
    }
    let beyond = journey.state.passage.as_deref().map_or(0, Passage::steps);
    let (grid, left) = (map.grid(), (journey.path.remaining().len() + beyond) as i64);
    let strayed = now
        .zip(journey.state.aimed_at)
        .map(|(now, then)| grid.shape().shortest_line(then, now));
    if strayed.is_none_or(|by| grid.layout().length_squared(by) >= (left / CHASE_SLACK).pow(2)) {
        journey.start_over();
    }
}

/// Sets an agent that has stopped going again, if its field now says something else.
fn watch_field(
    journey: &mut JourneyItem,
    transform: &Transform,
    destination: &Destination,
    fields: &Fields,
    map: Live,
) {
    let read_at = journey
        .state
        .read_at
        .filter(|_| journey.state.guide.is_none());
    if let (Some(read_at), Aim::Field { field, flee: false }) = (read_at, destination.aim)
        && let (Some(from), Some(to)) = (journey.path.current(), journey.path.next())
        && fields.has_left(field, read_at, pos_of(from), pos_of(to))
    {
        return journey.replan();
    }
    // A member of a crowd that has come to rest near the field's end counts as being on it.
    let rests_for = journey
        .state
        .aimed_at
        .filter(|_| read_at.is_some() && *journey.status == NavStatus::Arrived);
    if !journey.status.has_path()
        && let Some(here) =
            rests_for.or_else(|| start_tile(map, journey.point(transform, map.geometry)))
        && let Some(mut guide) = Guide::field(destination)
    {
        journey.state.wants_path = match guide.next(map, here, fields, &mut 0) {
            Onward::Step(_) => true,
            Onward::Wait => false,
            Onward::Arrived => *journey.status != NavStatus::Arrived,
            Onward::Failed(reason) => *journey.status != NavStatus::Failed(reason),
        };
    }
}

/// True if the map is as the agent last saw it, or if `survives` the one batch of edits since.
fn holds(journey: &JourneyItem, map: Live, survives: impl FnOnce() -> bool) -> bool {
    journey.state.checked.is_some_and(|checked| {
        checked == map.grid().revision() || (Some(checked) == map.sheet.latest.since && survives())
    })
}

fn failure_holds(journey: &JourneyItem, map: Live) -> bool {
    holds(journey, map, || !map.sheet.latest.eased)
}

fn path_holds(journey: &JourneyItem, map: Live) -> bool {
    holds(journey, map, || {
        // A guide is asked only between steps, so its step stands as long as it is legal.
        if let (Some(_), Some(from), Some(to)) = (
            &journey.state.guide,
            journey.path.current(),
            journey.path.next(),
        ) {
            let (grid, from, to) = (map.grid(), pos_of(from), pos_of(to));
            return grid.step_cost(from, to).is_some() || (from == to && grid.is_open(to));
        }
        let ahead = journey.path.remaining().iter().copied();
        let from = journey.path.current().into_iter().chain(ahead.clone());
        let spoilt = |(from, to)| map.sheet.latest.spoil(map.grid(), pos_of(from), pos_of(to));
        !(journey.state.zones.overlap(&map.sheet.latest.worse_zones) && from.zip(ahead).any(spoilt))
    })
}
