//! What happens between steps, which is the same for every kind of motion.
//!
//! An agent pauses at each event, so that the game can react before the agent continues. It pauses on a tile even if nothing
//! observes tile events. Otherwise a network peer that does observe them would move its agents in a different order.

use super::airborne::Landing;
use super::crossing::{self, Passage};
use super::journey::{Phase, Setbacks};
use super::motion::{Locomotion, Motion, Progress};
use super::outbox::{Event, Pose};
use super::replan::Reason;
use super::report::announce;
use super::settings::Gait;
use super::shared::Context;
use super::state::Agent;
use super::upkeep::cut_route;
use super::{airborne, following_fields};
use crate::grid::{Node, Pos};
use crate::planner::{Method, Next, Pursuit};
use crate::side::MoveKind;
use crate::world::{GraphView, NavError, Place};

/// What an agent does next.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Flow {
    GoOn,
    /// It goes on once the game has heard its events.
    Pause,
    /// It can get no further in this frame, or in this round of its crowd.
    Stop,
}

/// Gives an agent the time of a frame that is about to begin.
#[inline]
pub(super) fn start_frame(agent: &mut Agent, cx: &mut Context) {
    let clock = cx.shared.clock;
    if let (Gait::Stepped, Some(graph)) = (agent.settings.gait, agent.graph(cx.world)) {
        agent.motion.path(cx.shared).prefetch(graph.grid());
    }
    agent.position.stop_coasting(clock.frame_start);
    agent.time = clock.seconds;
    if agent.is_manual() {
        agent.position.measure(clock.seconds);
        agent.position.start_frame();
    }
}

/// Spends an agent's time. Returns whether it has paused, and must be resumed.
pub(super) fn advance(agent: &mut Agent, cx: &mut Context) -> bool {
    let (mut flow, events) = (Flow::GoOn, cx.shared.outbox.events.len());
    let Some(mut graph) = agent.graph(cx.world) else {
        cx.shared
            .outbox
            .poses
            .push(Pose::standing(agent.signals.name, None));
        return false;
    };
    while flow == Flow::GoOn {
        agent.signals.is_alert = false;
        announce(agent, cx.shared);
        if agent.journey.airborne.is_some() {
            flow = match airborne::advance(agent, graph, cx) {
                Landing::NotYet => Flow::Stop,
                Landing::Across => {
                    let passage = crossing::land(agent, graph, cx);
                    after_passage(agent, graph, passage, cx)
                }
                Landing::Elsewhere => Flow::GoOn,
            };
            if flow != Flow::GoOn {
                continue;
            }
        }
        if agent.journey.crossing.is_some() && agent.is_walking() {
            let passage = crossing::advance(agent, graph, cx);
            graph = agent.graph(cx.world).unwrap_or(graph);
            flow = after_passage(agent, graph, passage, cx);
            continue;
        }
        flow = match agent.drive(graph, cx, Motion::advance) {
            Progress::Underway => Flow::Stop,
            Progress::Entered(node) => reach_tile(agent, graph, node, cx),
            Progress::BetweenSteps => take_next_move(agent, graph, cx),
            Progress::AtRest { on, has_caught_up } => {
                agent.task.has_target_moved &= !has_caught_up;
                // A chaser may catch its target before it comes to the links of its route.
                if let Some(route) = &mut agent.journey.route {
                    route.beyond.clear();
                }
                end_leg(agent, graph, graph.shape().pos(on), cx)
            }
            Progress::Replan(reason) => stop_to(agent, reason, cx),
            Progress::Failed(reason) => {
                agent.fail(reason, cx);
                Flow::Stop
            }
        };
    }
    let has_news = cx.shared.outbox.events.len() > events;
    if has_news || flow == Flow::Stop {
        pose(agent, graph, has_news, cx);
    }
    flow == Flow::Pause
}

fn stop_to(agent: &mut Agent, reason: Reason, cx: &mut Context) -> Flow {
    agent.react(reason, cx.shared);
    Flow::Stop
}

fn after_passage(agent: &mut Agent, graph: GraphView, passage: Passage, cx: &mut Context) -> Flow {
    match passage {
        Passage::Waiting => Flow::Stop,
        Passage::Landed(node) => reach_tile(agent, graph, node, cx),
        Passage::Interrupted => Flow::GoOn,
    }
}

/// Records that the game has moved a manual agent this many tiles further along its path.
pub(super) fn pass_tiles(agent: &mut Agent, graph: GraphView, tiles: usize, cx: &mut Context) {
    for _ in 0..tiles {
        let (Motion::Manual(manual), true) = (&mut agent.motion, agent.journey.phase.is_walking())
        else {
            return;
        };
        if let Some(node) = manual.pass_tile(graph.grid()) {
            reach_tile(agent, graph, node, cx);
        } else if agent.journey.next_link().is_some_and(|it| !it.leaves_map()) {
            agent
                .journey
                .crossing
                .iter_mut()
                .for_each(|it| it.is_carried = true);
            let passage = crossing::land(agent, graph, cx);
            after_passage(agent, graph, passage, cx);
        }
    }
}

/// For an agent that has come onto a tile.
#[inline]
fn reach_tile(agent: &mut Agent, graph: GraphView, node: Node, cx: &mut Context) -> Flow {
    if !agent.is_walking() {
        // The step that ends a journey is reported, and the steps by which the agent makes way are not.
        if agent.signals.entered.is_some() {
            agent.signals.enter_tile(graph, node, cx.shared);
        }
        agent.signals.entered = None;
        return Flow::Stop;
    }
    agent.signals.touch(cx.shared);
    let is_last_path = agent
        .journey
        .current_route()
        .is_some_and(|it| it.beyond.is_empty() && it.shortfall.is_none());
    let steps_left = is_last_path.then(|| agent.motion.path(cx.shared).steps());
    if agent.pursue(cx.shared, |aim| aim.enter(graph.place(node), steps_left)) == Some(true) {
        agent.react(Reason::NewQuestion, cx.shared);
    }
    if agent.signals.enter_tile(graph, node, cx.shared) {
        Flow::Pause
    } else {
        Flow::GoOn
    }
}

/// For an agent between steps: begins its next step or link, or ends its route.
#[inline]
fn take_next_move(agent: &mut Agent, graph: GraphView, cx: &mut Context) -> Flow {
    if !agent.is_walking() || must_wait_for_turn(agent, graph, cx) {
        return Flow::Stop;
    }
    let path = agent.motion.path(cx.shared);
    if path.next().is_some() {
        let may_enter = |to| graph.grid().cell(to).is_open() || graph.is_under_obstacle(to);
        let Some(step) = path
            .next_edge(graph.grid())
            .filter(|it| it.dir.is_some() && may_enter(it.to))
        else {
            cut_route(agent, graph, cx);
            return Flow::GoOn;
        };
        let has_begun = agent.drive(graph, cx, |motion, ground| motion.begin_step(ground, step));
        return if has_begun { Flow::GoOn } else { Flow::Stop };
    }
    let here = graph.shape().pos(path.at);
    if agent.drive(graph, cx, |_, ground| {
        ground.wait_at(ground.barrier_beyond())
    }) {
        Flow::Stop
    } else if let Some(link) = agent.journey.next_link() {
        if agent.speed == 0.0 && !agent.is_manual() {
            // A stunned agent would be mistaken for an agent that the game is animating over the link.
            return Flow::Stop;
        }
        // Reviews may lag behind the edits, and a jump cannot be taken back.
        if link.trajectory.is_some() && !airborne::may_take(agent, graph, link) {
            cut_route(agent, graph, cx);
            return Flow::GoOn;
        }
        crossing::enter(agent, graph, link.clone(), cx);
        Flow::Pause
    } else if agent.journey.phase == Phase::Replanning {
        stop_to(agent, Reason::OffRoute, cx)
    } else {
        extend_route(agent, graph, here, cx)
    }
}

/// Whether an agent has a move to make, and its turn does not allow that yet.
#[inline]
fn must_wait_for_turn(agent: &mut Agent, graph: GraphView, cx: &mut Context) -> bool {
    if cx.shared.turns.of(&agent.settings).is_none()
        || (agent.motion.path(cx.shared).next().is_none() && agent.journey.next_link().is_none())
    {
        return false;
    }
    let allowance = agent.motion.allowance(cx.shared).copied();
    let is_spent = (cx.shared.turns.of(&agent.settings).zip(allowance))
        .is_some_and(|(turn, it)| !turn.allows(it));
    if is_spent || following_fields::is_behind(agent, cx.fields) {
        return true;
    }
    following_fields::reread(agent, graph, cx);
    false
}

/// For an agent that has no step left: asks its field or its walker for another.
fn extend_route(agent: &mut Agent, graph: GraphView, here: Pos, cx: &mut Context) -> Flow {
    let next = match agent.journey.route.as_ref().map(|it| &*it.query) {
        Some(query) if query.method == Method::Walker => agent
            .task
            .solver
            .step(graph.grid(), here, &query.goal, cx.shared)
            .map(|next| {
                next.map(|tile| Place {
                    map: graph.map,
                    tile,
                })
            }),
        Some(query) if !query.is_whole() => following_fields::step(
            query,
            agent.terrain(graph, cx.world),
            Place {
                map: graph.map,
                tile: here,
            },
            cx,
        )
        .unwrap_or(Ok(None)),
        _ => Ok(None),
    };
    match next {
        Ok(None) => return end_leg(agent, graph, here, cx),
        Ok(Some(to)) => {
            agent.take_move(graph, (here, Some(to)), cx);
            return Flow::GoOn;
        }
        Err(NavError::FieldNotReady) => agent.signals.alert(cx.shared),
        Err(reason) => agent.fail(reason, cx),
    }
    Flow::Stop
}

/// For an agent at the end of its route: arrives, fails or goes on to its next waypoint.
fn end_leg(agent: &mut Agent, graph: GraphView, tile: Pos, cx: &mut Context) -> Flow {
    let Some(route) = &agent.journey.route else {
        return Flow::Stop;
    };
    let (shortfall, may_improve) = (route.shortfall, route.may_improve);
    if agent.task.has_target_moved
        || following_fields::leads_on(route, agent.terrain(graph, cx.world), cx)
    {
        return stop_to(agent, Reason::LostPlace, cx);
    }
    let is_crowded_out = shortfall.is_none()
        && agent.drive(graph, cx, |motion, ground| motion.is_crowded_out(ground));
    let (Some(route), Some(aim)) = (&mut agent.journey.route, agent.task.aim()) else {
        return stop_to(agent, Reason::LostPlace, cx);
    };
    if !is_crowded_out && route.end.tile != tile && route.query.has_choice {
        // The agent has stopped on another valid end tile, which may belong to a different target.
        let (mut ends, node) = (Vec::new(), graph.shape().node_inside(tile));
        route.query.goal.resolve(graph.grid(), &mut ends);
        route.target = ends
            .iter()
            .find(|it| it.0 == node)
            .map_or(route.target, |it| it.1);
    }
    let target = aim.target_index(&route.query, route.target);
    if aim.waypoint(0).is_some() && shortfall.is_none() {
        agent
            .signals
            .emit(Event::WaypointReached { tile, target }, cx.shared);
    }
    match (
        agent.pursue(cx.shared, |aim| aim.finish(shortfall.is_some())),
        shortfall,
    ) {
        (Some(Next::Leg), _) => {
            begin_leg(agent, graph, cx);
            return Flow::Pause;
        }
        (Some(Next::Question), _) => agent.react(Reason::LostPlace, cx.shared),
        (_, Some(reason)) => agent.fail_for_now(reason.into(), may_improve, cx),
        (_, None) => agent.arrive(tile, target, is_crowded_out, cx.shared),
    }
    Flow::Stop
}

/// Sends an agent to its next waypoint. Uses the leg that was planned in advance, if that leg starts on the agent's tile.
fn begin_leg(agent: &mut Agent, graph: GraphView, cx: &mut Context) {
    *agent.journey.setbacks = Setbacks::default();
    let at = agent.motion.path(cx.shared).at;
    let waypoint = agent.task.aim().and_then(|it| it.waypoint(0));
    let leg = agent
        .journey
        .legs
        .pop_front()
        .flatten()
        .filter(|it| it.path.at == at);
    match (leg, &mut agent.journey.route) {
        (Some(leg), _) => {
            agent.task.set_query(Some(leg.route.query.clone()));
            agent.set_out(graph, leg, cx);
        }
        // A walker needs no search.
        (None, Some(route))
            if route.query.method == Method::Walker && route.query.anchor.is_none() =>
        {
            let target = waypoint
                .zip(agent.task.order.as_ref())
                .map(|(tile, order)| order.options.target_for(graph, tile));
            route.query = route.query.with_targets(target.as_slice()).into();
            agent.task.set_query(Some(route.query.clone()));
        }
        _ => agent.react(Reason::LostPlace, cx.shared),
    }
}

/// Tells the engine where an agent is and how it is moving, and sets the alarm for when it must next be looked at.
#[inline]
pub(super) fn pose(agent: &mut Agent, graph: GraphView, has_news: bool, cx: &mut Context) {
    let Some(stance) = agent.drive(graph, cx, |motion, ground| motion.stance(ground, has_news))
    else {
        return;
    };
    let (clock, to_world) = (cx.shared.clock, &graph.geometry.to_world);
    let mut distance_left = stance.length_left;
    if let (Some(route), true) = (&agent.journey.route, agent.is_walking()) {
        distance_left =
            (distance_left + agent.motion.path(cx.shared).length_left() + route.length_beyond())
                .max(0.0);
    }
    if !agent.is_manual() {
        agent.position.measure(clock.seconds);
    }
    let mut pose = agent
        .position
        .pose(agent.signals.name, to_world, stance.inset, distance_left);
    if agent.journey.crossing.is_some() {
        pose.kind = MoveKind::Link;
    }
    if let Some(side) = graph.side() {
        pose.kind = airborne::kind_of_move(agent, side, cx.shared).unwrap_or(pose.kind);
        // A body that is seen from the side faces left or right.
        pose.facing = to_world.transform_vector2(agent.position.facing().with_y(0.0));
    }
    if let (Some(coast), false, MoveKind::Walk) = (stance.coast, agent.signals.is_alert, pose.kind)
    {
        pose.course = agent
            .position
            .coast(coast, to_world, clock.now, distance_left);
    }
    cx.shared.alarms[agent.signals.id] = match pose.course {
        Some(course) if !stance.is_timed => course.until(),
        None if agent.signals.is_alert || stance.is_moving || !agent.position.is_at_rest() => 0.0,
        _ => f64::INFINITY,
    };
    cx.shared.outbox.poses.push(pose);
}
