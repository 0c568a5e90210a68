//! Turning what an agent wants into a request for a worker, and handing it the answer.

use bevy::ecs::entity_disabling::Disabled;
use bevy::ecs::system::SystemParam;
use bevy::prelude::*;

use super::body::Seat;
use super::destination::Aim;
use super::footing::{is_under_way, start_tile};
use super::guide::Guide;
use super::leg::link_ahead;
use super::passage::Passage;
use super::state::{Journey, JourneyItem};
use super::worker::{Answer, Request};
use super::{Destination, NavAgent, NavAlgorithm, NavPath, NavStatus, NavWalker, PathFound};
use crate::grid::Pos;
use crate::plugin::itinerary::{Itinerary, toll};
use crate::plugin::map::{Epoch, Graphs, Live, Placements, Zones, pos_of, tile_of};
use crate::plugin::{NavError, NavProfile};
use crate::search::{Goal, NoPath};

type Question = (
    &'static NavAgent,
    Option<&'static NavProfile>,
    &'static NavAlgorithm,
    &'static Destination,
    Option<&'static NavWalker>,
    Option<&'static Seat>,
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
    epoch: Res<'w, Epoch>,
    commands: Commands<'w, 's>,
}

impl Desk<'_, '_> {
    /// What a queued agent asks now. If it asks nothing, or needs no search, it leaves the queue.
    pub fn request(&mut self, agent: Entity, graphs: &Graphs) -> Option<Request> {
        let (mut journey, transform, asked) = self.agents.get_mut(agent).ok()?;
        journey.state.queued = false;
        let (&NavAgent(map), profile, &NavAlgorithm(algorithm), destination, own_walker, seat) =
            asked.filter(|_| journey.state.wants_path)?;
        let live = graphs.placed((map, profile)).ok()?;
        let held = seat.and_then(|seat| seat.tile);
        let start = held.or_else(|| start_tile(live, journey.point(transform, live.geometry)));

        let state = &mut *journey.state;
        let before = state.searched.replace((map, algorithm, start));
        let same_question = before.is_some_and(|was| (was.0, was.1) == (map, algorithm));
        let kept = state
            .guide
            .take()
            .filter(|guide| same_question && guide.suits(live.grid()));
        (state.checked, state.target_moved) = (Some(live.grid().revision()), false);
        (state.read_at, state.roamed_in) = (None, destination.map.map(|_| self.epoch.number));
        journey.pace.restless = matches!(destination.aim, Aim::Entity(_) | Aim::Field { .. });
        let ask = || -> Result<Need, NavError> {
            let start = start.ok_or(NoPath::StartOffMap)?;
            // A crowd needs whole paths, so for its members they are read off the field.
            if let Some(guide) = kept.or(Guide::field(destination).filter(|_| held.is_none())) {
                return Ok(Need::Guide(guide, start));
            }
            state.aimed_at = None;
            let (goal_map, name) = (
                destination.map.unwrap_or(map),
                profile.map_or("", NavProfile::name),
            );
            let far = graphs.placed((goal_map, profile))?;
            let (goal, field) = match destination.aim {
                Aim::Field { field, flee } => (destination.goal.clone(), Some((field, flee))),
                _ => (
                    destination.goal_now(far, |target| self.placements.locate(target))?,
                    None,
                ),
            };
            state.aimed_at = goal.targets.first().copied();
            let may_roam = field.is_none()
                && (goal_map != map || (algorithm.is_exact() && own_walker.is_none()));
            let roams = (may_roam && Itinerary::is_needed(graphs, map, name, goal_map))
                .then_some((goal_map, self.epoch.number));
            state.roamed_in = roams.map(|roams| roams.1);
            if field.is_none()
                && roams.is_none()
                && let Some(guide) =
                    Guide::walker(algorithm, own_walker, live.grid(), start, &goal)?
            {
                return Ok(Need::Guide(guide, start));
            }
            let (profile, smooth) = (
                profile.cloned().unwrap_or_default(),
                destination.smooth && held.is_none(),
            );
            Ok(Need::Search(Request {
                agent,
                map,
                profile,
                algorithm,
                start,
                goal,
                roams,
                field,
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
                    None,
                    Zones::default(),
                );
                journey.state.guide = Some(guide);
                journey.state.order_due = held.is_some();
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
            goal,
            field,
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
        if field.is_some() {
            (journey.state.aimed_at, journey.state.read_at) =
                (path.goal().map(pos_of), answer.read_at);
        }
        // An agent that has stopped, and is still where it should be, has nothing new to say.
        match (*journey.status, path.shortfall()) {
            _ if path.next().is_some() || answer.onward.is_some() => {}
            (NavStatus::Arrived, None) => return journey.state.wants_path = false,
            (NavStatus::Failed(_), Some(reason)) => {
                return journey.fail(reason.into(), &mut self.commands);
            }
            _ => {}
        }
        let later = answer.onward.iter().flat_map(|onward| &onward.1);
        let gates = answer
            .onward
            .iter()
            .map(|onward| &onward.0)
            .chain(later.clone().flat_map(|stage| &stage.exit));
        let last = later.clone().next_back().map_or(&path, |stage| &stage.path);
        self.commands.trigger(PathFound {
            entity: agent,
            goal: last.goal().unwrap_or(tile_of(start)),
            cost: path.cost()
                + later.map(|stage| stage.path.cost()).sum::<f32>()
                + gates.map(toll).sum::<f64>() as f32,
            target: asked
                .and_then(|asked| asked.3.waypoint())
                .unwrap_or(last.target()),
            partial: path.is_partial(),
        });
        let is_seated = asked.and_then(|asked| asked.5?.tile).is_some();
        journey.state.order_due = is_seated;
        if is_seated && answer.onward.is_none() && !path.is_partial() {
            journey.state.spares = spare_ends(live, &goal, &path);
        }
        let passage = answer.onward.map(|(gate, later)| Passage::new(gate, later));
        set_out(&mut journey, transform, live, path, passage, answer.zones);
    }
}

/// The open tiles nearest to a path's end on which it could end too, and their targets.
fn spare_ends(map: Live, goal: &Goal, path: &NavPath) -> Vec<(Pos, usize)> {
    const MOST: usize = 64;
    let (grid, end, mut ends) = (
        map.grid(),
        path.goal().map(pos_of).unwrap_or_default(),
        Vec::new(),
    );
    goal.resolve(grid, &mut ends);
    ends.retain(|&(node, _)| grid.cell(node).is_open());
    let mut ends = Vec::from_iter(
        ends.into_iter()
            .map(|(node, target)| (grid.shape().pos(node), target)),
    );
    ends.sort_by_cached_key(|&(tile, _)| {
        grid.layout()
            .length_squared(grid.shape().shortest_line(end, tile))
    });
    ends.into_iter().take(MOST).collect()
}

fn set_out(
    journey: &mut JourneyItem,
    transform: &Transform,
    map: Live,
    mut path: NavPath,
    mut passage: Option<Passage>,
    zones: Zones,
) {
    let (point, start) = (journey.point(transform, map.geometry), path.tiles()[0]);
    let state = &mut *journey.state;
    // A smoothed run is known to be clear only from the centre of its first tile.
    let next = path
        .next()
        .filter(|&next| path.corners().next() == Some(next));
    if !is_under_way(map, point, pos_of(start), next.map(pos_of)) {
        path.lead_in();
    }
    state.wants_path = false;
    state.entered.get_or_insert(start);
    // A crossing that is under way goes on if the new path starts with it.
    let gate = passage.as_ref().filter(|_| path.next().is_none());
    let first_link = link_ahead(map, &path).or(gate.map(Passage::link));
    let crossing = state.crossing.filter(|&link| first_link == Some(link));
    state.adopt(zones);
    if crossing.is_some() {
        (state.crossing, state.reported) = (crossing, 1);
        if let (Some(new), Some(old)) = (&mut passage, &state.passage) {
            new.take_over(old);
        }
    }
    state.passage = passage.map(Box::new);
    *journey.path = path;
    journey.status.set_if_neq(NavStatus::Moving);
}
