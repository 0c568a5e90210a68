//! Moving the agents that take up their tiles.

use bevy::prelude::*;

use super::body::{Crowds, Seat, Throng};
use super::follow::Reporter;
use super::state::{Journey, JourneyItem};
use super::{FollowPath, NavAgent, NavBody, NavBudget, NavCrowd, NavStatus, PathBlocked};
use crate::crowd::{Crowd, Maps, MemberId, Motion, Order};
use crate::grid::{Shape, cost_to_f64};
use crate::plugin::NavProfile;
use crate::plugin::map::{Epoch, Geometry, Graphs, Zones, pos_of, tile_of};

/// A run is cut into rounds so that nobody is due more than a step in one, but into no more than this.
const MAX_ROUNDS: f32 = 16.0;

type Bodies<'w, 's> = Query<
    'w,
    's,
    (
        Journey,
        &'static mut Seat,
        &'static mut Transform,
        &'static FollowPath,
        (&'static NavAgent, Option<&'static NavProfile>),
    ),
    With<NavBody>,
>;

/// A turn must end even if nobody is left to take it.
pub(super) fn has_work(bodies: Query<(), With<NavBody>>, clock: Res<NavCrowd>) -> bool {
    !bodies.is_empty() || !clock.is_still()
}

pub(super) fn move_crowds(
    mut bodies: Bodies,
    mut crowds: ResMut<Crowds>,
    mut clock: ResMut<NavCrowd>,
    graphs: Graphs,
    (time, budget): (Res<Time>, Res<NavBudget>),
    (epoch, mut seen): (Res<Epoch>, Local<u64>),
    mut reporter: Reporter,
) {
    if std::mem::replace(&mut *seen, epoch.number) != epoch.number {
        for (&map, throng) in &mut crowds.0 {
            throng.with_maps(&graphs, map, |crowd, maps| crowd.heed_edits(maps));
        }
    }
    let cheapest = (crowds.0.keys().flat_map(|&map| graphs.navigators(map)))
        .filter_map(|navigator| navigator.grid().cost_range()?.0.get())
        .fold(f32::INFINITY, f32::min);
    let fastest = bodies
        .iter()
        .fold(0.0_f32, |fastest, body| fastest.max(body.3.speed));
    let rounds = (fastest * time.delta_secs() / cheapest)
        .ceil()
        .clamp(0.0, MAX_ROUNDS) as u64;
    let rounds = rounds.max(u64::from(time.delta_secs() > 0.0));
    let share = (budget.work / 2)
        .div_ceil((rounds * crowds.0.len() as u64).max(1))
        .max(64);

    for _ in 0..rounds {
        for (mut journey, seat, _, follow, (agent, _)) in &mut bodies {
            if let Some((id, throng)) = seat
                .taken
                .and_then(|(map, id)| Some((id, crowds.0.get_mut(&map)?)))
            {
                // `max` also turns NaN into zero.
                throng.crowd.member_mut(id).allowance =
                    (follow.speed * time.delta_secs() / rounds as f32).max(0.0);
                throng.take_orders(id, &mut journey, &graphs, agent.0, &reporter);
            }
        }
        let takes_turn = clock.steps_due > 0 && !clock.in_motion;
        for (&map, throng) in &mut crowds.0 {
            throng.with_maps(&graphs, map, |crowd, maps| {
                crowd.advance(maps);
                match clock.turn_based {
                    false => crowd.decide(maps, share),
                    true if takes_turn => crowd.decide_turn(maps, share),
                    true => crowd.settle_all(maps),
                }
            });
        }
        let in_motion = crowds.0.values().any(|throng| throng.crowd.is_in_motion());
        let steps_due = clock.steps_due - u32::from(takes_turn);
        clock.set_if_neq(NavCrowd {
            in_motion,
            steps_due,
            ..*clock
        });
        // A turn pays for a whole crossing.
        let gate_time = |allowance: f32| match clock.turn_based {
            false => Some(allowance),
            true => (!takes_turn || allowance == 0.0).then_some(0.0),
        };
        show(
            &mut bodies,
            &mut crowds,
            &graphs,
            &mut reporter,
            share,
            gate_time,
        );
    }
}

/// Brings each agent's `Transform`, path and status into line with its crowd. `gate_time` says how
/// much of a crossing to another map an allowance pays for.
fn show(
    bodies: &mut Bodies,
    crowds: &mut Crowds,
    graphs: &Graphs,
    reporter: &mut Reporter,
    mut work: u64,
    gate_time: impl Fn(f32) -> Option<f32>,
) {
    for (mut journey, mut seat, mut transform, _, (agent, profile)) in bodies {
        journey.ask_for_review();
        let Some((id, throng)) = seat
            .taken
            .and_then(|(map, id)| Some((id, crowds.0.get_mut(&map)?)))
        else {
            set_blocked(&mut journey, true, None, reporter);
            continue;
        };
        let member = throng.crowd.member_mut(id);
        let (stepped, rerouted) = (
            std::mem::take(&mut member.stepped),
            std::mem::take(&mut member.rerouted),
        );
        if member.is_blocked() && *journey.status == NavStatus::Arrived {
            // It has made way and cannot get back, which the game must hear of.
            journey.replan();
        }
        let (has_path, member) = (journey.status.has_path(), throng.crowd.member(id));
        let is_astir = stepped || rerouted || member.motion.is_some();
        let Some(Ok(map)) = (has_path || is_astir).then(|| graphs.placed((agent.0, profile)))
        else {
            continue;
        };
        let (shape, tile) = (map.grid().shape(), throng.crowd.tile(id));
        let point = member.motion.map_or(map.geometry.centre(tile), |motion| {
            point_on(motion, shape, map.geometry)
        });
        let translation = journey.state.translation(point, map.geometry);
        let is_held = journey.is_animated(member.allowance);
        if translation.is_finite() && translation != transform.translation.xy() && !is_held {
            transform.translation = translation.extend(transform.translation.z);
        }
        seat.tile = Some(tile);
        if !is_held {
            seat.written = transform.translation.xy();
        }
        if !has_path || journey.state.order_due {
            continue;
        }

        if stepped {
            journey.path.advance();
            reporter.report_tiles(&mut journey, map);
        }
        if rerouted {
            let (way, cost) = member.way();
            journey
                .path
                .replace(way.map(|node| tile_of(shape.pos(node))), cost_to_f64(cost));
            let zones = Zones::of(journey.path.tiles());
            journey.state.adopt(zones);
        }
        let to_go = member.steps_left() + usize::from(member.motion.is_some());
        if journey.path.remaining().len() != to_go {
            journey.path.set_remaining(to_go);
        }
        let by = member
            .waits_for
            .filter(|_| member.is_blocked())
            .and_then(|other| throng.entities.get(&other).copied());
        set_blocked(&mut journey, member.is_blocked(), by, reporter);
        if to_go == 0 {
            journey.state.crowded_out = member.is_crowded_out(shape);
            if let Some(&(_, target)) = journey.state.spares.iter().find(|spare| spare.0 == tile) {
                journey.path.set_target(target);
            }
        }
        work = work.max(32);
        let time = gate_time(member.allowance).filter(|_| journey.state.passage.is_some());
        // The round in which it reaches a gate has been spent on the last step.
        let time = if stepped { Some(0.0) } else { time };
        if (to_go == 0 || journey.path.is_changed())
            && reporter.report(&mut journey, map, time, &mut work)
        {
            journey.state.order_due = true;
            throng.take_orders(id, &mut journey, graphs, agent.0, reporter);
        }
    }
}

fn set_blocked(
    journey: &mut JourneyItem,
    is_blocked: bool,
    by: Option<Entity>,
    reporter: &mut Reporter,
) {
    match (*journey.status, is_blocked) {
        (NavStatus::Moving, true) => {
            *journey.status = NavStatus::Blocked;
            reporter.commands.trigger(PathBlocked {
                entity: journey.entity,
                by,
            });
        }
        (NavStatus::Blocked, false) => *journey.status = NavStatus::Moving,
        _ => {}
    }
}

fn point_on(motion: Motion, shape: &Shape, geometry: &Geometry) -> Vec2 {
    let step = motion
        .dir
        .map_or(Vec2::ZERO, |dir| geometry.embed(shape.layout().delta(dir)));
    // Counting from the nearer tile also takes it round an edge that wraps.
    if motion.is_across() {
        geometry.centre(shape.pos(motion.to)) - step * (1.0 - motion.progress)
    } else {
        // On the very edge between two tiles, rounding could put two agents on one.
        geometry.centre(shape.pos(motion.from)) + step * motion.progress.min(0.49)
    }
}

impl Throng {
    fn with_maps(&mut self, graphs: &Graphs, map: Entity, work: impl FnOnce(&mut Crowd, &Maps)) {
        let maps = graphs.navigators(map);
        if self.suits(&maps) {
            work(&mut self.crowd, &maps);
        }
    }

    /// Hands the crowd an agent's new path, or tells it that the agent has none.
    fn take_orders(
        &mut self,
        id: MemberId,
        journey: &mut JourneyItem,
        graphs: &Graphs,
        map: Entity,
        reporter: &Reporter,
    ) {
        if !journey.status.has_path() {
            let (member, has_arrived) =
                (self.crowd.member(id), *journey.status == NavStatus::Arrived);
            if member.is_ordered() || (member.has_goal && !has_arrived) {
                self.crowd.halt(id);
            }
        } else if journey.state.order_due {
            journey.state.order_due = false;
            let spares = journey.state.spares.iter().map(|spare| spare.0).collect();
            let path: Vec<_> = journey.path.tiles().iter().copied().map(pos_of).collect();
            if path.first() != Some(&self.crowd.tile(id)) {
                return journey.replan();
            }
            let terms = reporter
                .destinations
                .get(journey.entity)
                .map(|to| to.goal.terms.clone());
            let order = Order {
                path,
                spares,
                exits: journey.state.passage.is_some(),
                terms: terms.unwrap_or_default(),
            };
            self.with_maps(graphs, map, |crowd, maps| crowd.send(maps, id, order));
            let to_go =
                journey.path.tiles().len() - usize::from(self.crowd.member(id).motion.is_none());
            journey.path.set_remaining(to_go);
            self.crowd.member_mut(id).rerouted = false;
        }
    }
}
