//! Moving agents along their paths, and reporting their progress.

use bevy::prelude::*;

use super::footing::start_tile;
use super::guide::Onward;
use super::state::{Journey, JourneyItem};
use super::{AgentState, Arrived, NavAgent, NavBudget, NavStatus, TileEntered};
use crate::grid::{Pos, TileCost, cost_to_f64};
use crate::plugin::map::{Graphs, Live, pos_of};

/// Moves an agent's `Transform` along its [`NavPath`](crate::NavPath). Only x and y are written.
///
/// A path takes its cost divided by the speed, so dear terrain is slow. An agent that loses its
/// path in mid-step comes to rest on the centre of the tile that it is on.
#[derive(Component, Clone, Copy, Debug, PartialEq, Reflect)]
#[reflect(Component)]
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

/// A straight stretch to the centre of a tile, in the map's plane.
///
/// The `Transform` is derived from it and not added to, so no error builds up far from the origin.
#[derive(Clone, Copy, Debug)]
pub(super) struct Leg {
    from: Vec2,
    to: Vec2,
    tile: Pos,
    cost: f32,
    spent: f32,
    /// The translation last written. Any other means that the game has moved the agent.
    written: Vec2,
}

impl Leg {
    fn new(map: Live, from: Vec2, tile: Pos, written: Vec2) -> Self {
        let (to, rate) = (map.geometry.centre(tile), map.grid().cost(tile));
        let rate = if rate.is_blocked() {
            TileCost::ONE
        } else {
            rate
        };
        Self {
            from,
            to,
            tile,
            cost: from.distance(to) * cost_to_f64(rate.units()) as f32,
            spent: 0.0,
            written,
        }
    }

    pub fn holds(&self, transform: &Transform) -> bool {
        self.written == transform.translation.xy()
    }

    pub fn point(&self) -> Vec2 {
        if self.spent < self.cost {
            self.from.lerp(self.to, self.spent / self.cost)
        } else {
            self.to
        }
    }

    /// Spends from `allowance`, and returns whether the end has been reached.
    fn travel(&mut self, allowance: &mut f32) -> bool {
        let left = self.cost - self.spent;
        let reached = *allowance >= left;
        self.spent = if reached {
            self.cost
        } else {
            self.spent + *allowance
        };
        *allowance = (*allowance - left).max(0.0);
        reached
    }
}

/// However little of the budget is left, each walker may do this much.
const LEAST_WORK: u64 = 32;

pub(super) fn follow_paths(
    mut agents: Query<(Journey, &NavAgent, &mut Transform, Option<&FollowPath>)>,
    graphs: Graphs,
    time: Res<Time>,
    budget: Res<NavBudget>,
    mut commands: Commands,
) {
    let mut work = budget.work / 4;
    for (mut journey, agent, mut transform, follow) in &mut agents {
        if *journey.status != NavStatus::Moving && journey.state.leg.is_none() {
            continue;
        }
        let Ok(map) = graphs.placed(agent.0) else {
            continue;
        };
        // `max` also turns NaN into zero.
        let allowance = follow.map(|follow| (follow.speed * time.delta_secs()).max(0.0));
        match (*journey.status, allowance) {
            // A path that has not been checked against the latest edits may lead into a wall.
            (NavStatus::Moving, _) if journey.state.checked != Some(map.grid().revision()) => {}
            (NavStatus::Moving, mut allowance) => {
                work = work.max(LEAST_WORK);
                loop {
                    if let Some(allowance) = &mut allowance {
                        walk(&mut journey, &mut transform, map, allowance);
                    }
                    if !report(&mut journey, map, &mut work, &mut commands) {
                        break;
                    }
                }
            }
            (NavStatus::Planning, _) | (_, None) => {}
            (_, Some(allowance)) => settle(&mut journey.state, &mut transform, map, allowance),
        }
    }
}

fn walk(journey: &mut JourneyItem, transform: &mut Mut<Transform>, map: Live, allowance: &mut f32) {
    let (Some(current), Some(next)) = (journey.path.current(), journey.path.next()) else {
        return;
    };
    let (current, next, here) = (pos_of(current), pos_of(next), transform.translation.xy());
    let mut leg = match journey.state.leg.filter(|leg| leg.holds(transform)) {
        Some(leg) if leg.tile == next && !journey.path.is_changed() => leg,
        Some(leg) => Leg::new(map, leg.point(), next, here),
        None => {
            let point = journey.state.point(transform, map.geometry);
            // The game has moved the agent, or it is just setting out. A nudge keeps the path.
            let on_track = start_tile(map, point).is_some_and(|at| at == current || at == next);
            if !on_track {
                journey.state.leg = None;
                return journey.replan();
            }
            Leg::new(map, point, next, here)
        }
    };
    while leg.travel(allowance) {
        journey.path.advance();
        let Some(next) = journey.path.next() else {
            break;
        };
        leg = Leg::new(map, leg.to, pos_of(next), here);
    }
    place(&mut journey.state, transform, map, leg);
    // A guided agent between steps is still on its way, and must keep its place if the map moves.
    if journey.state.guide.is_some() {
        leg.written = transform.translation.xy();
        journey.state.leg = Some(leg);
    }
}

/// Takes an agent that has lost its path to the centre of its tile.
fn settle(state: &mut AgentState, transform: &mut Mut<Transform>, map: Live, mut allowance: f32) {
    if let Some(old) = state.leg.take().filter(|leg| leg.holds(transform))
        && let Some(tile) = start_tile(map, old.point())
    {
        let mut leg = Leg::new(map, old.point(), tile, old.written);
        leg.travel(&mut allowance);
        place(state, transform, map, leg);
    }
}

/// Writes the agent's place on `leg`, and keeps the leg unless it has ended.
fn place(state: &mut AgentState, transform: &mut Mut<Transform>, map: Live, mut leg: Leg) {
    let translation = state.translation(leg.point(), map.geometry);
    // A parent scaled to nothing has no translation that would do.
    if translation.is_finite() && translation != transform.translation.xy() {
        transform.translation = translation.extend(transform.translation.z);
        leg.written = translation;
    }
    state.leg = (leg.spent < leg.cost).then_some(leg);
}

/// Sends the events for the tiles reached since the last run, by `FollowPath` or by the game.
/// Returns whether the path had ended and now goes on.
fn report(journey: &mut JourneyItem, map: Live, work: &mut u64, commands: &mut Commands) -> bool {
    let (entity, behind) = (journey.entity, journey.path.behind());
    if behind.len() != journey.state.reported {
        let state = &mut *journey.state;
        for &tile in behind.iter().skip(state.reported) {
            if state.entered.replace(tile) != Some(tile) {
                commands.trigger(TileEntered { entity, tile });
            }
        }
        state.reported = behind.len();
    }
    let (None, Some(tile)) = (journey.path.next(), journey.path.goal()) else {
        return false;
    };
    match journey.onward(map, work) {
        Onward::Step => return true,
        Onward::Wait => {}
        Onward::Arrived => {
            let state = &mut *journey.state;
            (state.entered, state.guide, state.leg) = (None, None, None);
            *journey.status = NavStatus::Arrived;
            commands.trigger(Arrived { entity, tile });
        }
        Onward::Failed(reason) => {
            if let Some(searched) = &mut journey.state.searched {
                searched.2 = Some(pos_of(tile));
            }
            journey.fail(reason, commands);
        }
    }
    false
}
