//! The overlay's paths, goals and reasons for failure.

use std::f32::consts::FRAC_1_SQRT_2;

use bevy::math::FloatOrd;
use bevy::platform::collections::HashMap;
use bevy::prelude::*;

use super::labels::{FAILED, LabelGizmos, Labels, Surface};
use super::routes::arc;
use super::view::{Sight, View};
use super::{NavDebug, NavGizmos, colour_for};
use crate::plugin::agent::AgentHandle;
use crate::plugin::destination::Aim;
use crate::plugin::navigation::{Navigation, id_of, pos_of};
use crate::plugin::{Destination, NavAgent, NavPath, NavProfile, NavStatus};
use crate::side::MoveKind;
use crate::world::{NavError, Projection, SideGraph};

/// More than these would hide the map and slow the game.
const MAX_PATHS: usize = 500;
const MAX_FAILED_GOALS: usize = 20;

/// In tiles: the radius of a mark that fits in one.
const MARK: f32 = 0.3;

pub(super) fn draw_agents(
    debug: Res<NavDebug>,
    agents: Query<(
        Entity,
        (&NavAgent, Option<&NavProfile>),
        &AgentHandle,
        &Transform,
        &NavStatus,
        &NavPath,
        &Destination,
    )>,
    navigation: Res<Navigation>,
    view: View,
    mut gizmos: Gizmos<NavGizmos>,
    mut label_gizmos: Gizmos<LabelGizmos>,
) {
    if !debug.enabled {
        return;
    }
    let (mut paths, mut failures, mut sights) = (0, 0, HashMap::new());
    let mut labels = Labels::default();
    for (entity, (agent, profile), handle, transform, status, path, destination) in &agents {
        let (here, name) = (
            handle.anchor.position(transform),
            profile.map_or("", NavProfile::name),
        );
        let graph = navigation
            .runtime
            .world
            .placed(id_of(agent.0), &name.into())
            .ok();
        let sight = *sights
            .entry((agent.0, name))
            .or_insert_with(|| graph.and_then(|it| view.of(it)));
        let reason = match *status {
            NavStatus::Failed(reason) => reason,
            NavStatus::Waiting => NavError::MapNotReady,
            _ => {
                let on_field = matches!(destination.aim, Aim::Field { .. });
                if let (Some(sight), true) = (sight, debug.paths && paths < MAX_PATHS && !on_field)
                {
                    paths += usize::from(draw_path(
                        &mut gizmos,
                        sight,
                        here,
                        path,
                        colour_for(entity.index_u32()),
                    ));
                }
                continue;
            }
        };
        // An agent whose map is not ready has no plane, and is taken to be in XY.
        let bounds = if graph.is_some() {
            sight.map(|it| (it.seen, it.pixel))
        } else {
            view.bounds(Projection::XY, 0.0).map(|it| (it.0, it.1))
        };
        let Some((seen, pixel)) = bounds else {
            continue;
        };
        if !debug.failures || !seen.contains(here) {
            continue;
        }
        labels.add(
            reason,
            here,
            Surface {
                map: agent.0,
                sight,
                seen,
                pixel,
            },
        );
        failures += 1;
        let Some(sight) = sight else { continue };
        // The rings show which agents a label speaks of.
        if failures <= MAX_PATHS {
            let ring = label_gizmos.circle(sight.mark(here), 0.5 * sight.tile_size(), FAILED);
            ring.resolution(12);
        }
        if failures > MAX_FAILED_GOALS || destination.map.is_some_and(|it| it != agent.0) {
            continue;
        }
        for goal in destination.tiles().map(pos_of).take(MAX_FAILED_GOALS) {
            let (goal, size) = (
                sight.graph.geometry.world(goal),
                MARK * sight.tile_size() * FRAC_1_SQRT_2,
            );
            gizmos.line(sight.lift(here), sight.lift(goal), FAILED.with_alpha(0.25));
            for arm in [vec2(size, size), vec2(size, -size)] {
                gizmos.line(sight.lift(goal - arm), sight.lift(goal + arm), FAILED);
            }
        }
    }
    labels.draw(&mut label_gizmos);
}

/// Returns whether any of it was in view.
fn draw_path(
    gizmos: &mut Gizmos<NavGizmos>,
    sight: Sight,
    here: Vec2,
    path: &NavPath,
    colour: Color,
) -> bool {
    let points = path
        .corners()
        .map(|tile| sight.graph.geometry.world(pos_of(tile)));
    let Some(goal) = points.clone().next_back() else {
        return false;
    };
    let in_view = points.clone().any(|point| sight.seen.contains(point));
    if in_view {
        match sight.graph.side() {
            Some(side) => gizmos.linestrip(
                side_view_line(side, here, path).map(|it| sight.lift(it)),
                colour,
            ),
            None => gizmos.linestrip(
                std::iter::once(here).chain(points).map(|it| sight.lift(it)),
                colour,
            ),
        }
        gizmos.circle(sight.mark(goal), MARK * sight.tile_size(), colour);
    }
    in_view
}

/// The line of a path with its arcs, from an agent that may be part of the way along the first of those.
fn side_view_line(side: SideGraph, here: Vec2, path: &NavPath) -> impl Iterator<Item = Vec2> {
    let (geometry, mut line) = (side.graph.geometry, vec![here]);
    for step in path.moves() {
        let (from, to) = (pos_of(step.from), pos_of(step.to));
        let leap = side
            .leaps
            .between(from, to)
            .filter(|_| matches!(step.kind, MoveKind::Jump | MoveKind::Fall));
        let arc = leap.into_iter().flat_map(|it| arc(side, from, it));
        let mut arc = Vec::from_iter(arc.map(|it| geometry.to_world.transform_point2(it)));
        if line.len() == 1 {
            let nearest = (0..arc.len()).min_by_key(|&it| FloatOrd(arc[it].distance(here)));
            arc.drain(..nearest.map_or(0, |it| it + 1));
        }
        line.extend(arc.into_iter().chain([geometry.world(to)]));
    }
    line.into_iter()
}
