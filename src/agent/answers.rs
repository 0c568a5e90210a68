//! How an agent handles the planner's answers.

use super::asking::{cost_to_beat, look_ahead, next_leg};
use super::journey::Phase;
use super::replan::Reason;
use super::shared::Context;
use super::state::Agent;
use super::upkeep::lose_route;
use crate::planner::{Answer, Method, Outcome, Pursuit, Route, Tracking, Way};
use crate::world::{GraphView, NavError};

/// In seconds: how long an agent that has found no shortcut waits before it looks again. It walks about a tile meanwhile.
const SHORTCUT_INTERVAL: f64 = 0.25;

pub(super) fn deliver(
    agent: &mut Agent,
    graph: GraphView,
    Answer {
        mut outcome,
        visited,
    }: Answer,
    cx: &mut Context,
) {
    let is_surveying = agent
        .task
        .aim()
        .is_some_and(|it| it.tracking() == Tracking::Survey);
    let is_outdated = match &mut outcome {
        Outcome::Found(way) => {
            is_surveying && !way.route.is_spoilt && !choose(agent, &mut way.route, cx)
        }
        // The tiles that the search was for may have turned out to be walls.
        Outcome::Unsure(Some(_)) => is_surveying && agent.is_walking(),
        _ => false,
    };
    if is_outdated {
        return agent.react(Reason::NewQuestion, cx.shared);
    }
    match (agent.journey.phase, outcome) {
        (Phase::Moving, outcome) => take_extra(agent, graph, outcome, cx),
        (Phase::Planning | Phase::Replanning, Outcome::Found(way)) if way.route.is_spoilt => {
            agent.set_out(graph, *way, cx);
            lose_route(agent, graph, Reason::RouteSpoilt, cx);
        }
        (_, Outcome::Found(way)) if !way.route.is_spoilt => {
            agent.task.visited = visited;
            take_route(agent, graph, *way, cx);
        }
        (_, Outcome::Unsure(Some(reason))) => agent.fail_for_now(reason, true, cx),
        (_, Outcome::Failed(reason)) if reason != NavError::FieldNotReady => {
            agent.task.visited = visited;
            agent.fail(reason, cx);
        }
        (Phase::Arrived | Phase::Failed(_), Outcome::Found(_) | Outcome::Unsure(None)) => {
            agent.react(Reason::TargetMoved, cx.shared)
        }
        _ => agent.signals.wake(cx.shared),
    }
    if agent.journey.phase == Phase::Moving {
        look_ahead(agent, cx.shared);
    }
}

/// Commits an agent to the target that a route leads to. Returns false if another agent has claimed the target meanwhile.
fn choose(agent: &mut Agent, route: &mut Route, cx: &mut Context) -> bool {
    if route.shortfall.is_some() || agent.pursue(cx.shared, |aim| aim.choose(route)) != Some(true) {
        return true;
    }
    if agent.journey.phase == Phase::Arrived {
        agent.react(Reason::LostPlace, cx.shared);
    }
    agent.task.query = Some(route.query.clone());
    if agent.task.solver.is_walker() {
        // Only the choice is made by a search.
        agent.forget_query(cx.shared);
    }
    agent.task.entity().is_some()
}

fn take_route(agent: &mut Agent, graph: GraphView, way: Way, cx: &mut Context) {
    let route = &way.route;
    let stays = way.stays() && way.route.query.method != Method::Walker;
    let is_alike = agent.route().is_some_and(|old| {
        !old.is_spoilt
            && old.query.is_exact()
            && (old.end, old.shortfall, &old.query) == (route.end, route.shortfall, &route.query)
    });
    match (agent.journey.phase, route.shortfall) {
        // The agent has stopped and is still in the right place, so there is nothing new to report.
        (Phase::Arrived, None) if stays => agent
            .journey
            .route
            .iter_mut()
            .for_each(|old| old.end = route.end),
        (Phase::Failed(_), Some(reason)) if stays => {
            agent.fail_for_now(reason.into(), route.may_improve, cx)
        }
        (Phase::Replanning, _)
            if is_alike && Some(way.cost()) >= cost_to_beat(agent, graph, cx) =>
        {
            agent.keep_route(cx.shared)
        }
        _ => switch_to(agent, graph, way, cx),
    }
}

fn switch_to(agent: &mut Agent, graph: GraphView, way: Way, cx: &mut Context) {
    if agent.route().is_none_or(|old| old.end != way.route.end) {
        agent.journey.legs.clear();
    }
    agent.set_out(graph, way, cx);
}

/// Handles an answer for an agent whose route is still valid. The answer is for its next leg, or is a shortcut.
fn take_extra(agent: &mut Agent, graph: GraphView, outcome: Outcome, cx: &mut Context) {
    let way = match outcome {
        Outcome::Found(way) if !way.route.is_spoilt => Some(Some(*way)),
        Outcome::Failed(_) | Outcome::NoBetter => Some(None),
        // The agent asks again.
        Outcome::Found(_) | Outcome::Unsure(_) => None,
    };
    if next_leg(agent, cx.shared).is_some() {
        agent.journey.legs.extend(way);
    } else if agent.journey.crossing.is_none() {
        agent.journey.setbacks.no_shortcut_until = cx.shared.clock.now + SHORTCUT_INTERVAL;
        way.into_iter()
            .for_each(|way| weigh_shortcut(agent, graph, way, cx));
    }
}

/// Switches to the result of a shortcut search, if the new route ends closer to the goal or costs less.
fn weigh_shortcut(agent: &mut Agent, graph: GraphView, way: Option<Way>, cx: &mut Context) {
    let to_beat = cost_to_beat(agent, graph, cx);
    let Some(old) = &mut agent.journey.route else {
        return;
    };
    old.may_improve = way.as_ref().is_some_and(|it| it.route.may_improve);
    let Some(mut way) = way else { return };
    let is_closer =
        old.shortfall.is_some() && (way.route.shortfall.is_none() || way.route.end != old.end);
    let is_cheaper = way.route.shortfall == old.shortfall && Some(way.cost()) < to_beat;
    if is_closer || is_cheaper {
        if old.shortfall.is_none() {
            way.route.target = old.target;
            way.route.query = old.query.clone();
        }
        switch_to(agent, graph, way, cx);
    }
}
