//! Moving agents along their paths, and reporting their progress.

use bevy::ecs::system::SystemParam;
use bevy::prelude::*;
use bevy_ecs_tilemap::prelude::*;
use prefetch_index::prefetch_index;

use super::footing::start_tile;
use super::guide::{Guide, Onward};
use super::leg::{Leg, link_ahead};
use super::state::{Journey, JourneyItem};
use super::{
    AgentState, Arrived, Destination, LinkEntered, NavAgent, NavBody, NavBudget, NavStatus,
    TileEntered, WaypointReached,
};
use crate::plugin::NavProfile;
use crate::plugin::field::Fields;
use crate::plugin::map::{Epoch, Graphs, Live, pos_of};

/// Moves an agent's `Transform` along its [`NavPath`](crate::NavPath). Only x and y are written.
///
/// A path takes its cost divided by the speed, so dear terrain is slow. An agent that loses its
/// path in mid-step comes to rest on the centre of the tile that it is on.
#[derive(Component, Clone, Copy, Debug, PartialEq, Reflect)]
#[reflect(Component)]
#[type_path = "bevy_tilenav"]
#[non_exhaustive]
pub struct FollowPath {
    /// Tiles a second, on tiles that cost 1. At zero or below, the agent stands still.
    pub speed: f32,
}

impl FollowPath {
    /// Moves at this speed on tiles that cost 1.
    pub fn tiles_per_second(speed: f32) -> Self {
        Self { speed }
    }
}

/// However little of the budget is left, each walker may do this much.
const LEAST_WORK: u64 = 32;

/// What it takes to tell the game of an agent's progress, and to find out what comes next.
#[derive(SystemParam)]
pub(super) struct Reporter<'w, 's> {
    pub destinations: Query<'w, 's, &'static Destination>,
    pub profiles: Query<'w, 's, &'static NavProfile>,
    pub graphs: Graphs<'w, 's>,
    fields: Fields<'w, 's>,
    pub commands: Commands<'w, 's>,
}

pub(super) fn follow_paths(
    mut agents: Query<
        (
            Journey,
            &NavAgent,
            Option<&NavProfile>,
            &mut Transform,
            Option<&FollowPath>,
        ),
        Or<(Without<NavBody>, Without<FollowPath>)>,
    >,
    graphs: Graphs,
    epoch: Res<Epoch>,
    time: Res<Time>,
    budget: Res<NavBudget>,
    mut reporter: Reporter,
) {
    // `max` also turns NaN into zero.
    let allowance = |follow: &FollowPath| (follow.speed * time.delta_secs()).max(0.0);
    // Most agents are between tiles, and a loop that does nothing else is several times as fast.
    let mut others = Vec::new();
    agents
        .iter_mut()
        .for_each(|(mut journey, _, _, mut transform, follow)| {
            let is_news = journey.state.is_changed() || journey.path.is_changed();
            journey.ask_for_review();
            let is_done = match (&mut journey.pace.bypass_change_detection().leg, follow) {
                (None, _) => *journey.status != NavStatus::Moving,
                (Some(leg), Some(follow)) => {
                    !is_news && leg.cruise(epoch.number, allowance(follow), &mut transform)
                }
                (Some(_), None) => false,
            };
            if !is_done {
                journey.path.prefetch();
                prefetch_index(std::slice::from_ref(&journey.state.checked), 0);
                others.push(journey.entity);
            }
        });

    let (mut work, mut others) = (budget.work / 4, agents.iter_many_mut(others));
    while let Some((mut journey, agent, profile, mut transform, follow)) = others.fetch_next() {
        let allowance = follow.map(allowance);
        let Ok(map) = graphs.placed((agent.0, profile)) else {
            continue;
        };
        if let Some(leg) = &mut journey.pace.bypass_change_detection().leg {
            leg.leave_track();
        }
        match (*journey.status, allowance) {
            // A path that has not been checked against the latest edits may lead into a wall.
            (NavStatus::Moving, _) if journey.state.checked != Some(map.grid().revision()) => {
                journey.state.set_changed()
            }
            // The game is animating the crossing.
            (NavStatus::Moving, Some(0.0)) if journey.state.crossing.is_some() => {}
            (NavStatus::Moving, mut allowance) => {
                work = work.max(LEAST_WORK);
                let reviewed_as = journey.state.last_changed();
                if let Some(allowance) = allowance.as_mut().filter(|allowance| **allowance > 0.0) {
                    *allowance += std::mem::take(&mut journey.state.credit);
                }
                loop {
                    if let Some(allowance) = &mut allowance {
                        walk(&mut journey, &mut transform, map, allowance);
                    }
                    if !reporter.report(&mut journey, map, allowance, &mut work) {
                        break;
                    }
                }
                if let (NavStatus::Moving, Some(leg)) = (*journey.status, &mut journey.pace.leg) {
                    // Taking a step calls for no review.
                    journey.state.set_last_changed(reviewed_as);
                    leg.lay_track(epoch.number, |point| {
                        journey.state.translation(point, map.geometry)
                    });
                }
            }
            (NavStatus::Planning, _) | (_, None) => {}
            (_, Some(allowance)) => settle(&mut journey, &mut transform, map, allowance),
        }
    }
}

fn walk(journey: &mut JourneyItem, transform: &mut Mut<Transform>, map: Live, allowance: &mut f32) {
    let (Some(current), Some(next)) = (journey.path.current(), journey.path.next()) else {
        return;
    };
    let (current, next, here) = (pos_of(current), pos_of(next), transform.translation.xy());
    let is_same_step = !journey.path.is_changed() || journey.state.crossing.is_some();
    let mut onward = match journey.pace.leg.filter(|leg| leg.holds(transform)) {
        Some(leg) if leg.tile == next && is_same_step => Some((leg, false)),
        Some(leg) => Leg::along(map, &journey.path, leg.point(), here),
        None => {
            let point = journey.point(transform, map.geometry);
            // The game has moved the agent, or it is just setting out. A nudge keeps the path.
            let on_track = start_tile(map, point).is_some_and(|at| at == current || at == next);
            if !on_track {
                journey.pace.leg = None;
                return journey.replan();
            }
            Leg::along(map, &journey.path, point, here)
        }
    };
    let mut last = None;
    while let Some((mut leg, is_link)) = onward {
        // The game hears of a link before the agent starts over it.
        if is_link && journey.state.crossing.is_none() {
            journey.state.credit = std::mem::take(allowance);
            break;
        }
        let ended = leg.travel(allowance);
        last = Some(leg);
        if !ended {
            break;
        }
        journey.path.advance();
        journey.state.crossing = None;
        onward = Leg::along(map, &journey.path, leg.point(), here);
    }
    if let Some(leg) = last {
        // Between steps it is still on its way, and must keep its place if the map moves.
        journey.pace.leg = Some(place(&journey.state, transform, map, leg));
    }
}

/// Takes an agent that has lost its path to the centre of its tile.
fn settle(
    journey: &mut JourneyItem,
    transform: &mut Mut<Transform>,
    map: Live,
    mut allowance: f32,
) {
    if let Some(old) = journey.pace.leg.take().filter(|leg| leg.holds(transform))
        && let Some(tile) = start_tile(map, old.point())
    {
        let mut leg = Leg::new(
            map,
            old.point(),
            map.geometry.centre(tile),
            tile,
            old.written,
        );
        leg.travel(&mut allowance);
        journey.pace.leg =
            Some(place(&journey.state, transform, map, leg)).filter(|leg| !leg.has_ended());
    }
}

/// Writes the agent's place on `leg`.
#[inline]
fn place(state: &AgentState, transform: &mut Mut<Transform>, map: Live, mut leg: Leg) -> Leg {
    let translation = state.translation(leg.point(), map.geometry);
    // A parent scaled to nothing has no translation that would do.
    if translation.is_finite() && translation != transform.translation.xy() {
        transform.translation = translation.extend(transform.translation.z);
    }
    leg.written = transform.translation.xy();
    leg
}

impl Reporter<'_, '_> {
    /// Sends the events for the tiles reached since the last run, by `FollowPath` or by the game.
    pub fn report_tiles(&mut self, journey: &mut JourneyItem, map: Live) {
        let (entity, behind) = (journey.entity, journey.path.behind());
        if behind.len() != journey.state.reported {
            let state = &mut *journey.state;
            for &tile in behind.iter().skip(state.reported) {
                if state.entered.replace(tile) != Some(tile) {
                    self.commands.trigger(TileEntered { entity, tile });
                }
            }
            (state.reported, state.crossing) = (behind.len(), None);
            self.announce_link(journey, map);
        }
    }

    /// Reports the tiles reached, and the end of the path if that is one. Returns whether the path
    /// had ended and now goes on. `spare` is movement left unused.
    pub fn report(
        &mut self,
        journey: &mut JourneyItem,
        map: Live,
        spare: Option<f32>,
        work: &mut u64,
    ) -> bool {
        self.report_tiles(journey, map);
        let (None, Some(tile)) = (journey.path.next(), journey.path.goal()) else {
            return false;
        };
        if self.pass_gate(journey, spare) {
            return false;
        }
        let spare = spare.unwrap_or(0.0);
        match journey.onward(map, &self.fields, work) {
            Onward::Step(_) => return true,
            Onward::Wait => {}
            _ if journey.state.target_moved || self.field_leads_on(journey, map) => {
                journey.state.credit = spare;
                journey.start_over();
            }
            Onward::Arrived => self.arrive(journey, tile, spare),
            Onward::Failed(_) if journey.path.is_partial() && self.advance(journey, spare) => {}
            Onward::Failed(reason) => {
                if let Some(searched) = &mut journey.state.searched {
                    searched.2 = Some(pos_of(tile));
                }
                journey.fail(reason, &mut self.commands);
            }
        }
        false
    }

    /// For one that has walked a whole path off a field: whether the field now ends elsewhere.
    fn field_leads_on(&self, journey: &JourneyItem, map: Live) -> bool {
        let state = &journey.state;
        let Some(end) = state.read_at.and(state.aimed_at) else {
            return false;
        };
        let guide = self
            .destinations
            .get(journey.entity)
            .ok()
            .and_then(Guide::field);
        guide.is_some_and(|mut guide| guide.next(map, end, &self.fields, &mut 0) != Onward::Arrived)
    }

    fn announce_link(&mut self, journey: &mut JourneyItem, map: Live) {
        let (entity, path) = (journey.entity, &*journey.path);
        if let Some(link) = link_ahead(map, path)
            && let (Some(from), Some(to)) = (path.current(), path.next())
            && let Some((map, ..)) = journey.state.searched
        {
            journey.state.crossing = Some(link);
            self.commands.trigger(LinkEntered {
                entity,
                link,
                from,
                to,
                map,
            });
        }
    }

    fn arrive(&mut self, journey: &mut JourneyItem, tile: TilePos, spare: f32) {
        let entity = journey.entity;
        let waypoint = self
            .destinations
            .get(entity)
            .ok()
            .and_then(Destination::waypoint);
        let target = waypoint.unwrap_or(journey.path.target());
        let goes_on = self.advance(journey, spare);
        if waypoint.is_some() {
            self.commands.trigger(WaypointReached {
                entity,
                tile,
                target,
            });
        }
        if !goes_on {
            let state = &mut *journey.state;
            (state.entered, state.guide, journey.pace.leg) = (None, None, None);
            *journey.status = NavStatus::Arrived;
            self.commands.trigger(Arrived {
                entity,
                tile,
                target,
                crowded_out: journey.state.crowded_out,
            });
        }
    }

    /// Sends the agent on to its next waypoint, and returns whether it has one. A patrol that has
    /// been shut in for a whole lap has none.
    fn advance(&mut self, journey: &mut JourneyItem, spare: f32) -> bool {
        let old = self.destinations.get(journey.entity).ok();
        let Some((old, new)) = old.and_then(|old| Some((old, old.advanced()?))) else {
            return false;
        };
        let (state, has_walked) = (&mut *journey.state, journey.path.tiles().len() > 1);
        let was_futile = !has_walked && journey.path.is_partial();
        state.futile_legs = usize::from(was_futile) * (state.futile_legs + 1);
        if state.futile_legs >= old.goal.targets.len() {
            return false;
        }
        // One that stands still must not save movement up.
        state.credit = if has_walked { spare } else { 0.0 };
        journey.start_over();
        let old = old.clone();
        self.commands
            .entity(journey.entity)
            .queue_silenced(move |mut agent: EntityWorldMut| {
                // An observer may have sent it elsewhere meanwhile.
                if agent.get::<Destination>() == Some(&old) {
                    agent.insert(new);
                }
            });
        true
    }
}
