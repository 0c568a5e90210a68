//! Keeping an agent in step with the field that it follows or flees from.

use super::journey::Phase;
use super::motion::Locomotion;
use super::replan::Reason;
use super::shared::Context;
use super::state::Agent;
use crate::planner::{Aim, Fields, Fugitive, Method, Need, OnField, Query, Route, start_node};
use crate::search::Atlas;
use crate::world::{GraphView, Id, NavError, Place, Terrain};

/// The tile after `from` on the query's field, or `None` at the field's end. The outer `None` means that the query uses no
/// field.
pub(super) fn step(
    query: &Query,
    own: Terrain,
    from: Place,
    cx: &Context,
) -> Option<Result<Option<Place>, NavError>> {
    let Method::Field { field, flee, .. } = query.method else {
        return None;
    };
    Some((cx.fields.get(field, cx.world)).and_then(|it| it.step(own, from, flee, query.goal.limit)))
}

/// As [`step`], from `from` or else from the tile on which the agent would set out.
fn own_step(
    agent: &mut Agent,
    from: Option<Place>,
    cx: &mut Context,
) -> Option<Result<Option<Place>, NavError>> {
    if !matches!(agent.task.query.as_ref()?.method, Method::Field { .. }) {
        return None;
    }
    let graph = agent.graph(cx.world)?;
    let bound_for = agent.committed_to(graph, cx);
    let own = bound_for.or_else(|| start_node(graph.grid(), agent.position.point));
    step(
        agent.task.query.as_ref()?,
        agent.terrain(graph, cx.world),
        from.or(own.map(|it| graph.place(it)))?,
        cx,
    )
}

/// Whether the agent's field has not been built as far as the agent's tile yet.
pub(super) fn must_wait(agent: &mut Agent, cx: &mut Context) -> bool {
    own_step(agent, None, cx) == Some(Err(NavError::FieldNotReady))
}

/// Whether an agent's field has yet to catch up with its target or with the edits.
pub(super) fn is_behind(agent: &Agent, fields: &Fields) -> bool {
    matches!(agent.task.aim(), Some(Aim::OnField(it)) if fields.is_catching_up(it.field, it.flee))
}

/// For an agent whose whole path was read from a field: whether the field no longer ends where the path ends.
pub(super) fn leads_on(route: &Route, own: Terrain, cx: &Context) -> bool {
    route.query.is_whole()
        && step(&route.query, own, route.end, cx).is_some_and(|it| it != Ok(None))
}

/// The field that an agent follows or flees from, and what the agent needs of it.
#[inline]
pub(super) fn need(agent: &mut Agent, cx: &Context) -> Option<(Id, Need)> {
    let order = agent.task.order.as_ref()?;
    let (&Aim::OnField(OnField { field, flee }), limit) = (&order.aim, order.options.goal.limit)
    else {
        return None;
    };
    if !flee {
        return Some((field, Need::Follower(limit)));
    }
    agent.catch_up(cx.shared);
    let graph = agent.graph(cx.world)?;
    let at = match agent.route() {
        Some(_) if agent.is_walking() => graph.vertex(agent.motion.path(cx.shared).at),
        // This is the tile that `watch` asks about.
        Some(route) if route.query.is_whole() => {
            agent.terrain(graph, cx.world).vertex(route.end)?
        }
        _ => graph.vertex(start_node(graph.grid(), agent.position.point)?),
    };
    Some((
        field,
        Need::Fugitive(Fugitive {
            profile: agent.settings.profile.clone(),
            at,
            limit,
        }),
    ))
}

/// Makes an agent ask again if its field no longer agrees with what the agent is doing.
pub(super) fn watch(agent: &mut Agent, cx: &mut Context) {
    let phase = agent.journey.phase;
    let whole = agent.route().filter(|it| it.query.is_whole());
    let is_news = match phase {
        Phase::Moving => whole.is_some_and(|route| has_left_field(agent, route, cx)),
        // A body that has come to rest near the field's end counts as being on that end.
        Phase::Arrived | Phase::Failed(_) => match own_step(agent, whole.map(|it| it.end), cx) {
            Some(Ok(next)) => next.is_some() || phase != Phase::Arrived,
            Some(Err(reason)) => {
                reason != NavError::FieldNotReady && phase != Phase::Failed(reason)
            }
            None => false,
        },
        _ => false,
    };
    if is_news {
        agent.react(Reason::TargetMoved, cx.shared);
    }
}

/// Whether a path that was read off a field takes a step, or nears an end, that the field no longer has.
fn has_left_field(agent: &Agent, route: &Route, cx: &Context) -> bool {
    let Method::Field { field, flee, .. } = route.query.method else {
        return false;
    };
    let (view, graph) = match (cx.fields.get(field, cx.world), agent.graph(cx.world)) {
        (Ok(view), Some(graph)) => (view, graph),
        (view, _) => return matches!(view, Err(NavError::TargetGone | NavError::MapGone)),
    };
    let (path, pos) = (agent.motion.path(cx.shared), |node| graph.place(node));
    let own = agent.terrain(graph, cx.world);
    let is_detour = |next| {
        if path.detour == 0 || flee {
            return view.is_detour(own, [pos(path.at), pos(next)], flee);
        }
        // A path round congestion leaves the field on purpose, so it is judged as a whole.
        let cost = path.left().saturating_sub(path.detour);
        view.is_beaten([pos(path.at), pos(path.end())], cost)
    };
    let nears_end = path.steps() <= 1 && route.beyond.is_empty();
    (route.field_revision != Some(view.revision) && path.next().is_some_and(is_detour))
        || (nears_end && matches!(step(&route.query, own, route.end, cx), Some(Ok(Some(_)))))
}

/// Reads an agent's next step from its field again. In turn-based play, the step may have been read several turns ago.
pub(super) fn reread(agent: &mut Agent, graph: GraphView, cx: &mut Context) {
    let Some(route) = agent.route().filter(|it| !it.query.is_whole()) else {
        return;
    };
    let (path, pos) = (agent.motion.path(cx.shared), |node| graph.place(node));
    let here = pos(path.at);
    let next = path.next().map(pos).or(route.next_link().map(|it| it.to));
    if step(&route.query, agent.terrain(graph, cx.world), here, cx).is_some_and(|it| it != Ok(next))
    {
        agent.take_move(graph, (here.tile, None), cx);
    }
}
