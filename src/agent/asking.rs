//! Working out what an agent asks of the planner.

use std::sync::Arc;

use glam::Vec2;
use smallvec::SmallVec;

use super::journey::Phase;
use super::motion::Locomotion;
use super::replan::Reason;
use super::report::announce;
use super::settings::Settings;
use super::shared::{Context, Shared};
use super::state::Agent;
use super::{choosing, following_fields};
use crate::grid::{Cost, Pos, cost_from_f32};
use crate::planner::{
    Aim, Asker, Host, Method, Origin, Priority, Progress, Pursuit, Query, Request, Tracking, User,
    Way, drop_unused,
};
use crate::search::NoPath;
use crate::world::{GraphView, NavError, Place, World};

/// A chaser replans once its target has moved by the remaining steps divided by this number. The chaser's heading is then off
/// by about 15 degrees, which makes its route 3% longer.
const CHASE_SLACK: i64 = 4;

/// Routes to the next waypoints are planned `LEGS_AHEAD` seconds ahead, up to `MAX_LEGS` legs, so that a fast agent on short
/// legs never waits.
const LEGS_AHEAD: f32 = 0.5;
const MAX_LEGS: usize = 64;

/// Looking up a target, or looking at a tile for a firing position, is about four times as quick as visiting a tile.
const LOOKS_PER_UNIT: u64 = 4;
/// A new route replaces the current route only if it saves this much. A smaller gain is rounding error.
const LEAST_GAIN: f32 = 0.01;

/// Updates an agent's query, and queues a request if the agent needs one. Returns the part of the work that grows with the size
/// of the query. Indexing many targets pauses once that work reaches `budget`.
pub(super) fn think(agent: &mut Agent, host: &dyn Host, budget: u64, cx: &mut Context) -> u64 {
    let Some(order) = &mut agent.task.order else {
        return 0;
    };
    let is_moving = order.is_moving();
    if agent.journey.phase == Phase::Arrived && !is_moving {
        return 0;
    }
    if let Some(target) = order.aim.entity()
        && let Ok(graph) = cx.world.placed(agent.settings.map, &agent.settings.profile)
    {
        cx.shared
            .targets
            .landings
            .watch(target, graph, (cx.world, host), cx.shared.clock.now);
    }
    let route = agent.journey.current_route();
    let has_expired = |asker| order.aim.has_expired(route, asker);
    if is_moving && asker(&agent.settings, host, cx).is_ok_and(has_expired) {
        agent.task.note_stage(&agent.signals, cx.shared);
        cx.shared.queue.cancel(agent.signals.id);
        agent.react(Reason::OtherTarget, cx.shared);
    }
    let is_new = must_resolve(agent, host, cx);
    if is_new {
        match resolve(agent, host, cx) {
            Ok(query) => take_up(agent, query, host, cx),
            Err(reason) => {
                agent.task.query = None;
                agent.fail(reason, cx);
                agent.signals.wake(cx.shared);
                return std::mem::take(&mut cx.shared.looked_at) as u64 / LOOKS_PER_UNIT;
            }
        }
    } else if let (true, Some(query)) = (is_moving, agent.task.query.clone()) {
        watch_target(agent, &query, host, cx);
    }
    let (filing, is_ready) = choosing::watch(agent, is_new, (host, budget), cx);
    if is_moving {
        following_fields::watch(agent, cx);
        agent.signals.wake(cx.shared);
    }
    let phase = agent.journey.phase;
    match phase {
        Phase::Planning | Phase::Replanning
            if !is_ready || following_fields::must_wait(agent, cx) => {}
        Phase::Planning => agent.ask(Priority::Standing, cx.shared),
        Phase::Replanning => agent.ask(Priority::Walking, cx.shared),
        Phase::Moving => look_ahead(agent, cx.shared),
        _ => {}
    }
    filing + std::mem::take(&mut cx.shared.looked_at) as u64 / LOOKS_PER_UNIT
}

fn asker<'a>(
    settings: &'a Settings,
    host: &'a dyn Host,
    cx: &'a Context,
) -> Result<Asker<'a>, NavError> {
    let Settings { map, profile, .. } = settings;
    Asker::new((cx.world, &cx.shared.targets, host), *map, profile)
}

/// Whether the order may now resolve to a different query than before.
fn must_resolve(agent: &mut Agent, host: &dyn Host, cx: &Context) -> bool {
    let Some(order) = &agent.task.order else {
        return false;
    };
    let is_new = agent.task.query.is_none();
    let has_failed = matches!(agent.journey.phase, Phase::Failed(_));
    match order.aim.tracking() {
        Tracking::Survey => is_new,
        _ if order.options.in_sight.is_some() => {
            let sighted = asker(&agent.settings, host, cx)
                .ok()
                .and_then(|it| order.sight_stamp(it));
            let is_news = std::mem::replace(&mut agent.task.sighted, sighted) != sighted;
            is_news || sighted.is_none() || (is_new && !has_failed)
        }
        // The floor under a tile of a side view may have been dug away or built.
        Tracking::Fixed => {
            is_new
                || ((has_failed
                    || matches!(agent.journey.phase, Phase::Planning | Phase::Replanning))
                    && agent.graph(cx.world).is_some_and(|it| it.side().is_some()))
        }
        Tracking::Entity => true,
        // A large disc cannot use the field, so it searches for the field's goal. That goal may move.
        Tracking::Field => is_new || agent.graph(cx.world).is_some_and(|it| it.is_derived()),
    }
}

/// Resolves the order into a query. The first time, logs a warning for options that have no effect.
fn resolve(agent: &mut Agent, host: &dyn Host, cx: &mut Context) -> Result<Query, NavError> {
    let mut users = SmallVec::new();
    let query = form_query(agent, &mut users, host, cx);
    if let Some(order) = &agent.task.order
        && order.aim.tracking() != Tracking::Survey
        && let Some(firing) = order.options.firing(0.5)
    {
        cx.shared.looked_at += firing.tiles_looked_at() as usize;
    }
    if let (Some(order), None) = (&agent.task.order, &agent.task.query) {
        let given = order.given | agent.task.solver.given();
        let warnings = users.into_iter().flat_map(|user| user.warnings(given));
        cx.shared.outbox.warnings.extend(warnings);
    }
    query
}

/// Builds the query. Adds to `users` the rows of the options table that were applied.
fn form_query(
    agent: &mut Agent,
    users: &mut SmallVec<[User; 4]>,
    host: &dyn Host,
    cx: &Context,
) -> Result<Query, NavError> {
    let Agent {
        task,
        motion,
        settings,
        ..
    } = agent;
    let asker = asker(settings, host, cx)?;
    let (graph, point) = (asker.graph, agent.position.point);
    if graph.is_unloaded(point) {
        return Err(NavError::MapNotReady);
    }
    let order = task.order.as_ref().ok_or(NoPath::NoGoal)?;
    users.push(order.aim.user());
    users.extend(graph.fog().is_none().then_some(User::NoFog));
    // A walker cannot weigh targets that it has not been to.
    let may_walk = order.aim.tracking() != Tracking::Survey;
    let mut query = order.question(asker)?;
    let has_turns = cx.shared.turns.of(settings).is_some();
    let moving = motion.fit(&mut query, task, asker, cx.fields, has_turns);
    let solving = task.solver.fit(&mut query, may_walk);
    // A walker takes no links.
    query.is_for_one_map |= task.solver.is_walker();
    if query.method == Method::Walker && query.map != graph.map {
        return Err(NoPath::GoalOffMap.into());
    }
    for user in moving
        .into_iter()
        .chain(solving)
        .chain(graph.side().map(|_| User::SideView))
    {
        drop_unused(user, &mut query.goal, &mut query.smooth);
        users.push(user);
    }
    Ok(query)
}

fn watch_target(agent: &mut Agent, query: &Query, host: &dyn Host, cx: &mut Context) {
    if let Some(graph) = agent.graph(cx.world) {
        agent.drive(graph, cx, |motion, ground| {
            motion.watch_target(ground, query, host)
        });
    }
}

/// Adopts a query that has just been resolved.
fn take_up(agent: &mut Agent, query: Query, host: &dyn Host, cx: &mut Context) {
    cx.shared.looked_at += query.goal.targets.len();
    watch_target(agent, &query, host, cx);
    let phase = agent.journey.phase;
    if let Some(old) = agent.task.query.as_deref() {
        agent.task.has_target_moved = *old != query;
        // Let a running search finish, since the target may never stop moving.
        let can_wait = || match phase {
            Phase::Moving => {
                agent.journey.crossing.is_some()
                    || has_strayed(agent, old, &query, cx) == Some(false)
            }
            _ => {
                cx.shared.queue.is_running(agent.signals.id)
                    || can_keep_waiting(agent, old, &query, cx) == Some(true)
            }
        };
        if !agent.task.has_target_moved || can_wait() {
            return;
        }
    }
    let is_answered = (agent.route()).is_some_and(|it| it.is_reusable() && *it.query == query);
    agent.task.set_query(Some(Arc::new(query)));
    if phase == Phase::Replanning && is_answered {
        agent.keep_route(cx.shared);
    } else {
        agent.react(Reason::TargetMoved, cx.shared);
    }
}

/// The squared distance by which a target has moved. `None` if something else has changed.
fn drift(then: &Query, now: &Query, cx: &Context) -> Option<i64> {
    let [from, to] = [then, now].map(|it| it.anchor.or(it.goal.targets.first().copied()));
    // Firing positions have changed round a target that has not moved.
    if now.map != then.map || (from == to && now.anchor.is_some()) {
        return None;
    }
    let shape = &cx.world.map(now.map).ok()?.spec.shape;
    Some(
        shape
            .layout()
            .length_squared(shape.shortest_line(from?, to?)),
    )
}

/// Whether a target has moved so far that the route to it is no longer good enough. `None` if this cannot be determined.
fn has_strayed(agent: &Agent, then: &Query, now: &Query, cx: &Context) -> Option<bool> {
    let is_stepping = agent.motion.stride(cx.shared).is_some();
    let left =
        agent.path(cx.shared)?.steps() + usize::from(is_stepping) + agent.route()?.steps_beyond();
    Some(drift(then, now, cx)? >= (left as i64 / CHASE_SLACK).pow(2))
}

/// Whether a chaser whose request is still queued can keep its old query, because the answer would still be good enough.
/// Chasers that were sent together then keep sharing one search while their target moves.
fn can_keep_waiting(agent: &Agent, then: &Query, now: &Query, cx: &Context) -> Option<bool> {
    let (graph, &target) = (agent.graph(cx.world)?, then.goal.targets.first()?);
    let is_chasing = agent.task.order.as_ref()?.aim.tracking() == Tracking::Entity;
    let shape = graph.shape();
    let own = shape.pos(shape.node_under(agent.position.point)?);
    let gap = shape
        .layout()
        .length_squared(shape.shortest_line(own, target));
    Some(
        is_chasing
            && cx.shared.queue.is_waiting(agent.signals.id)
            && then.map == graph.map
            && graph.grid().is_open(target)
            && drift(then, now, cx)? * CHASE_SLACK.pow(2) < gap,
    )
}

/// For an agent that is moving: reports its route, and asks for the next leg or for a shortcut.
pub(super) fn look_ahead(agent: &mut Agent, shared: &mut Shared) {
    announce(agent, shared);
    if next_leg(agent, shared).is_some() {
        agent.ask(Priority::Walking, shared);
    } else if wants_shortcut(agent, shared) {
        if shared.clock.now >= agent.journey.setbacks.no_shortcut_until
            && agent.journey.crossing.is_none()
        {
            agent.ask(Priority::Background, shared);
        } else {
            agent.signals.wake(shared);
        }
    }
}

fn wants_shortcut(agent: &Agent, shared: &Shared) -> bool {
    agent.route().is_some_and(|it| it.may_improve) && !agent.motion.has_place(shared)
}

/// The next waypoint for which the agent should plan a leg in advance, and where that leg starts.
pub(super) fn next_leg(agent: &Agent, shared: &Shared) -> Option<(Pos, Place)> {
    let (order, legs) = (agent.task.order.as_ref()?, &agent.journey.legs);
    let waypoint = order.aim.waypoint(legs.len() + 1)?;
    let route = agent.route()?;
    if order.options.in_sight.is_some() || !matches!(route.query.method, Method::Search(_)) {
        return None;
    }
    let Some(last) = legs.back() else {
        return Some((waypoint, route.end));
    };
    let last = last
        .as_ref()
        .filter(|last| last.cost() > 0 && legs.len() < MAX_LEGS)?;
    let ready: Cost = legs.iter().flatten().map(Way::cost).sum();
    let wanted = cost_from_f32(agent.speed * LEGS_AHEAD.max(2.0 * shared.clock.seconds));
    (ready < wanted).then_some((waypoint, last.route.end))
}

/// The cost that a new route must beat to be worth taking.
pub(super) fn cost_to_beat(agent: &mut Agent, graph: GraphView, cx: &mut Context) -> Option<Cost> {
    let path = agent.motion.path(cx.shared);
    let from_cursor = (agent.route()?.cost_from(path, None)).saturating_sub(path.detour);
    let lead = agent.drive(graph, cx, |motion, ground| motion.cost_to_cursor(ground)) - LEAST_GAIN;
    Some(
        (from_cursor + cost_from_f32(lead.max(0.0)))
            .saturating_sub(cost_from_f32((-lead).max(0.0))),
    )
}

/// Where a search for an agent starts.
pub(super) fn origin(agent: &mut Agent, graph: GraphView, cx: &mut Context) -> Origin {
    let bound_for = agent.committed_to(graph, cx);
    Origin {
        map: graph.map,
        point: bound_for.map_or(agent.position.point, |node| graph.shape().centre(node)),
        facing: agent.position.facing(),
    }
}

/// What an agent asks of the planner now.
pub(super) fn request(agent: &mut Agent, cx: &mut Context) -> Option<Request> {
    let (graph, query) = (agent.graph(cx.world)?, agent.task.query.clone()?);
    // No route starts in the air. An agent that cannot tell where it will land asks again once it has.
    let has_landing = agent
        .journey
        .leap()
        .is_some_and(|it| graph.grid().is_open(it.to.tile));
    if agent.journey.is_aloft() && !has_landing && agent.journey.phase != Phase::Moving {
        return None;
    }
    let origin = origin(agent, graph, cx);
    let order = agent.task.order.as_ref()?;
    let reached = if let Aim::Along(along) = &order.aim {
        along.reached
    } else {
        0
    };
    let is_wary = (agent.journey.setbacks).is_wary(agent.journey.phase == Phase::Moving);
    let mut request = Request {
        asker: agent.signals.name,
        origin,
        profile: agent.settings.profile.clone(),
        query,
        to_beat: None,
        wary_at: is_wary.then_some(agent.speed),
        obstructions: agent.motion.obstructions().to_vec(),
        is_in_group: matches!(&order.aim, Aim::Point(it) if it.rally.is_some()),
        claims: order.options.claims && order.aim.tracking() == Tracking::Survey,
        progress: Progress {
            reached,
            may_be_beside: reached > 0 || agent.settings.profile.disc.is_some(),
        },
        ticket: cx.shared.queue.ticket(agent.signals.id),
    };
    let Some(route) = agent.journey.current_route() else {
        return Some(request);
    };
    if let Some((waypoint, from)) = next_leg(agent, cx.shared) {
        request.origin = origin_on(from, agent, cx.world)?;
        let far = cx
            .world
            .graph(request.query.map, &agent.settings.profile)
            .ok()?;
        request.query = Arc::new(
            request
                .query
                .with_targets(&[order.options.target_for(far, waypoint)]),
        );
    } else if !wants_shortcut(agent, cx.shared) {
        return None;
    } else if route.shortfall.is_some() {
        // Any route that reaches the goal beats a route that ends short of it.
        request.to_beat = Some(Cost::MAX);
    } else {
        if route.query.has_choice || request.query.among.is_some() {
            // A shortcut leads to the target that was chosen.
            request.query = route.query_for_target();
        }
        request.to_beat = cost_to_beat(agent, graph, cx);
    }
    Some(request)
}

fn origin_on(Place { map, tile }: Place, agent: &Agent, world: &World) -> Option<Origin> {
    let point = world
        .graph(map, &agent.settings.profile)
        .ok()?
        .geometry
        .centre(tile);
    Some(Origin {
        map,
        point,
        facing: Vec2::ZERO,
    })
}
