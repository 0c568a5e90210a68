//! What an agent does about edits.

use super::journey::Phase;
use super::motion::{Locomotion, Motion};
use super::replan::Reason;
use super::shared::Context;
use super::state::Agent;
use crate::planner::{Method, Route, Terrain, is_worth_retrying, start_node};
use crate::search::NoPath;
use crate::world::{Area, Change, GraphView, NavError};

/// An agent that may end short of its goal gives up when this many routes in a row have been unloaded, and none of them ended
/// closer than the first. The agent's own movement is then loading and unloading the chunks, so it would walk back and forth
/// for ever.
const MAX_LOST_ROUTES: u32 = 3;

/// Makes sure that the step under way, and the next, are still legal. Unlike the rest of a route, these
/// cannot wait for a review. `edited` holds the tiles that have just changed.
#[inline]
pub(super) fn check_next_step(agent: &mut Agent, edited: &Area, cx: &mut Context) {
    if agent.journey.is_aloft() {
        return;
    }
    let is_walking = agent.is_walking();
    let is_affected = if is_walking {
        agent.motion.path(cx.shared).area().overlaps(edited)
    } else {
        agent.motion.stride(cx.shared).is_some()
    };
    let Some(graph) = is_affected.then(|| agent.graph(cx.world)).flatten() else {
        return;
    };
    agent.catch_up(cx.shared);
    if !agent.drive(graph, cx, Motion::check_stride) {
        agent
            .motion
            .edit_path(cx.shared, |path| path.truncate(graph.grid(), 0));
        lose_route(agent, graph, Reason::OffRoute, cx);
    }
    let path = agent.motion.path(cx.shared);
    if agent.is_walking() && path.next().is_some() && path.next_edge(graph.grid()).is_none() {
        cut_route(agent, graph, cx);
    }
}

/// Ends an agent's route on the tile that it is heading for, because the step after is not legal.
pub(super) fn cut_route(agent: &mut Agent, graph: GraphView, cx: &mut Context) {
    agent
        .motion
        .edit_path(cx.shared, |path| path.truncate(graph.grid(), 0));
    agent
        .journey
        .route
        .iter_mut()
        .for_each(Route::stop_before_links);
    agent.signals.has_new_path = true;
    lose_route(agent, graph, Reason::RouteSpoilt, cx);
}

/// Handles an edit that has invalidated an agent's route. If the edited tile flaps, the agent starts to avoid such tiles.
pub(super) fn lose_route(agent: &mut Agent, graph: GraphView, reason: Reason, cx: &mut Context) {
    let terrain = Terrain {
        world: cx.world,
        graph,
        profile: &agent.settings.profile,
    };
    if let Some(route) = agent.journey.current_route()
        && let Some(flap) = route.flapping_tile(agent.motion.path(cx.shared), terrain)
    {
        agent.journey.setbacks.note_letdown(flap);
    }
    agent.react(reason, cx.shared);
}

/// Reads the changes that an agent has not seen. Returns the parts of work that it took.
pub(super) fn review(agent: &mut Agent, cx: &mut Context) -> u64 {
    let log = &cx.world.log;
    let changes = log.since(std::mem::replace(&mut agent.journey.read, log.head()));
    let phase = agent.journey.phase;
    let is_affected =
        !changes.is_empty() && (phase.is_walking() || matches!(phase, Phase::Failed(_)));
    let Some(graph) = is_affected.then(|| agent.graph(cx.world)).flatten() else {
        return 1;
    };
    if agent.is_in_the_air() {
        agent
            .journey
            .crossing
            .iter_mut()
            .for_each(|it| it.has_missed_edits = true);
        1
    } else if phase.is_walking() {
        review_route(agent, graph, changes, cx)
    } else {
        review_failure(agent, graph, changes, cx)
    }
}

fn review_failure(
    agent: &mut Agent,
    graph: GraphView,
    changes: &[Change],
    cx: &mut Context,
) -> u64 {
    let Some(query) = agent
        .task
        .query
        .as_ref()
        .filter(|it| !matches!(it.method, Method::Field { .. }))
    else {
        return 1;
    };
    // No edit to the map brings back a target, or frees one.
    if matches!(
        agent.journey.phase,
        Phase::Failed(NavError::TargetGone | NavError::AllClaimed)
    ) {
        return 1;
    }
    if graph.side().is_some() {
        // The agent's target may now resolve to different tiles.
        agent.signals.wake(cx.shared);
    }
    let terrain = Terrain {
        world: cx.world,
        graph,
        profile: &agent.settings.profile,
    };
    let (start, mut parts) = (start_node(graph.grid(), agent.position.point), 0);
    if is_worth_retrying(
        query,
        (terrain, &cx.shared.targets),
        start,
        changes,
        &mut parts,
    ) {
        agent.react(Reason::MapOpened, cx.shared);
    }
    parts
}

pub(super) fn review_route(
    agent: &mut Agent,
    graph: GraphView,
    changes: &[Change],
    cx: &mut Context,
) -> u64 {
    let terrain = Terrain {
        world: cx.world,
        graph,
        profile: &agent.settings.profile,
    };
    let (Some(route), legs) = (&mut agent.journey.route, &mut agent.journey.legs) else {
        return 1;
    };
    let was_spoilt = route.is_spoilt;
    let (mut parts, is_cut) = agent.motion.edit_path(cx.shared, |path| {
        let before = (path.steps(), route.beyond.len());
        (
            route.review(path, terrain, changes),
            before != (path.steps(), route.beyond.len()),
        )
    });
    agent.signals.has_new_path |= is_cut;
    let mut from = route.end.map;
    let sound = legs.iter_mut().map_while(|leg| {
        let leg = leg.as_mut()?;
        parts += leg
            .route
            .review(&mut leg.path, terrain.on(from).ok()?, changes);
        from = leg.route.end.map;
        (!leg.route.is_spoilt).then_some(())
    });
    let sound = sound.count();
    if sound < legs.len() || route.may_improve {
        legs.truncate(sound);
        agent.signals.wake(cx.shared);
    }
    if !route.is_spoilt {
        return parts;
    }
    let is_unloaded = |it: &Change| {
        it.concerns(graph.map, graph.profile) && !graph.grid().contains(it.place.tile)
    };
    let setbacks = &mut agent.journey.setbacks;
    if !was_spoilt && route.query.goal.or_closest && changes.iter().any(is_unloaded) {
        let gap = route.gap(graph.shape());
        let reason = route.shortfall.unwrap_or(NoPath::Unreachable);
        let (least, count) = setbacks
            .lost_routes
            .filter(|&(least, _)| least <= gap)
            .unwrap_or((gap, 0));
        setbacks.lost_routes = Some((least, count + 1));
        if count + 1 >= MAX_LOST_ROUTES {
            agent.fail(reason.into(), cx);
            return parts;
        }
    }
    lose_route(agent, graph, Reason::RouteSpoilt, cx);
    parts
}
