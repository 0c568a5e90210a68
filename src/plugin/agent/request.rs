//! Turning what an agent wants into a request for a worker, and handing it the answer.

use bevy::ecs::entity_disabling::Disabled;
use bevy::ecs::system::SystemParam;
use bevy::prelude::*;

use super::destination::Aim;
use super::footing::{is_under_way, start_tile};
use super::guide::Guide;
use super::state::{Journey, JourneyItem};
use super::worker::{Answer, Request};
use super::{Destination, NavAgent, NavAlgorithm, NavPath, NavStatus, NavWalker, PathFound};
use crate::grid::Pos;
use crate::plugin::map::{Graphs, Live, Placements, Zones, pos_of, tile_of};
use crate::plugin::{NavError, NavProfile};
use crate::search::NoPath;

type Question = (
    &'static NavAgent,
    Option<&'static NavProfile>,
    &'static NavAlgorithm,
    &'static Destination,
    Option<&'static NavWalker>,
);

enum Need {
    Search(Request),
    /// With the tile to set out from.
    Guide(Guide, Pos),
}

#[derive(SystemParam)]
pub(super) struct Desk<'w, 's> {
    agents: Query<'w, 's, (Journey, &'static Transform, Option<Question>), Allow<Disabled>>,
    placements: Placements<'w, 's>,
    commands: Commands<'w, 's>,
}

impl Desk<'_, '_> {
    /// What a queued agent asks now. If it asks nothing, or needs no search, it leaves the queue.
    pub fn request(&mut self, agent: Entity, graphs: &Graphs) -> Option<Request> {
        let (mut journey, transform, asked) = self.agents.get_mut(agent).ok()?;
        journey.state.queued = false;
        let (&NavAgent(map), profile, &NavAlgorithm(algorithm), destination, own_walker) =
            asked.filter(|_| journey.state.wants_path)?;
        let live = graphs.placed((map, profile)).ok()?;
        let start = start_tile(live, journey.point(transform, live.geometry));

        let state = &mut *journey.state;
        let before = state.searched.replace((map, algorithm, start));
        let same_question = before.is_some_and(|was| (was.0, was.1) == (map, algorithm));
        let kept = state
            .guide
            .take()
            .filter(|guide| same_question && guide.suits(live.grid()));
        (state.checked, state.target_moved) = (Some(live.grid().revision()), false);
        journey.pace.restless = matches!(destination.aim, Aim::Entity(_) | Aim::Field { .. });
        let ask = || -> Result<Need, NavError> {
            let start = start.ok_or(NoPath::StartOffMap)?;
            if let Some(guide) = kept.or(Guide::field(destination)) {
                return Ok(Need::Guide(guide, start));
            }
            state.aimed_at = None;
            let goal = destination.goal_now(live, |target| self.placements.locate(target))?;
            state.aimed_at = goal.targets.first().copied();
            if let Some(guide) = Guide::walker(algorithm, own_walker, live.grid(), start, &goal)? {
                return Ok(Need::Guide(guide, start));
            }
            let (profile, smooth) = (profile.cloned().unwrap_or_default(), destination.smooth);
            Ok(Need::Search(Request {
                agent,
                map,
                profile,
                algorithm,
                start,
                goal,
                smooth,
            }))
        };
        match ask() {
            Ok(Need::Search(request)) => {
                journey.state.queued = true;
                return Some(request);
            }
            Ok(Need::Guide(guide, start)) => {
                set_out(
                    &mut journey,
                    transform,
                    live,
                    NavPath::of(vec![start], 0.0),
                    Zones::default(),
                );
                journey.state.guide = Some(guide);
            }
            Err(reason) => journey.fail(reason, &mut self.commands),
        }
        None
    }

    pub fn deliver(&mut self, answer: Answer, graphs: &Graphs) {
        let Request {
            agent,
            map,
            profile,
            start,
            ..
        } = answer.request;
        let (Ok((mut journey, transform, asked)), Ok(live)) =
            (self.agents.get_mut(agent), graphs.live((map, &profile)))
        else {
            return;
        };
        journey.state.queued = false;
        journey.state.visited = answer.visited;
        let path = match answer.path {
            Ok(path) => path,
            Err(reason) => return journey.fail(reason, &mut self.commands),
        };
        // An agent that has stopped, and is still where it should be, has nothing new to say.
        match (*journey.status, path.shortfall()) {
            _ if path.next().is_some() => {}
            (NavStatus::Arrived, None) => return journey.state.wants_path = false,
            (NavStatus::Failed(_), Some(reason)) => {
                return journey.fail(reason.into(), &mut self.commands);
            }
            _ => {}
        }
        self.commands.trigger(PathFound {
            entity: agent,
            goal: path.goal().unwrap_or(tile_of(start)),
            cost: path.cost(),
            target: asked
                .and_then(|asked| asked.3.waypoint())
                .unwrap_or(path.target()),
            partial: path.is_partial(),
        });
        set_out(&mut journey, transform, live, path, answer.zones);
    }
}

fn set_out(
    journey: &mut JourneyItem,
    transform: &Transform,
    map: Live,
    mut path: NavPath,
    zones: Zones,
) {
    let (point, start) = (journey.point(transform, map.geometry), path.tiles()[0]);
    let state = &mut *journey.state;
    // A smoothed run is known to be clear only from the centre of its first tile.
    let next = path
        .next()
        .filter(|&next| path.corners().next() == Some(next));
    if !is_under_way(map.geometry, point, pos_of(start), next.map(pos_of)) {
        path.lead_in();
    }
    state.wants_path = false;
    state.entered.get_or_insert(start);
    state.adopt(zones);
    *journey.path = path;
    journey.status.set_if_neq(NavStatus::Moving);
}
