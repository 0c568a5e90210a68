//! What an agent does when the game moves it, or its map moves, changes shape or streams in and out.

use glam::Vec2;

use super::journey::Phase;
use super::motion::{Locomotion, Motion, Seating};
use super::outbox::Event;
use super::position::TELEPORT;
use super::replan::Reason;
use super::shared::{Context, Shared};
use super::state::Agent;
use super::walking::pose;
use super::{airborne, crossing};
use crate::planner::start_node;
use crate::search::Algorithm;
use crate::world::{GraphView, Reshaping};

/// Drops all of an agent's state that refers to its map's node numbers. With `is_new_motion`, its motion is reset too.
fn forget_tiles(agent: &mut Agent, is_new_motion: bool, shared: &mut Shared) {
    agent.journey.crossing = None;
    agent.journey.airborne = None;
    agent.react(Reason::OffRoute, shared);
    agent.forget_query(shared);
    shared.queue.cancel(agent.signals.id);
    agent.journey.route = None;
    agent.signals.entered = None;
    agent.signals.alert(shared);
    if is_new_motion {
        agent.motion.leave(shared);
        agent.motion = agent.settings.gait.into();
    }
}

/// Takes an agent off its map, until the engine places it again.
pub(super) fn detach(agent: &mut Agent, shared: &mut Shared) {
    agent.must_settle |= agent.motion.stride(shared).is_some();
    forget_tiles(agent, true, shared);
    agent.generation = None;
    agent.last_view = None;
    agent.position.stop_coasting(shared.clock.now);
    agent.position.jump_to(Vec2::NAN);
    agent.position.is_displaced = false;
}

/// The agent's map, if the map is ready. The agent is reset if the map's shape has changed.
pub(super) fn attach<'a>(agent: &mut Agent, cx: &mut Context<'a>) -> Option<GraphView<'a>> {
    let graph = cx
        .world
        .placed(agent.settings.map, &agent.settings.profile)
        .ok();
    let generation = graph.map(|it| it.generation);
    if generation != agent.generation {
        if agent.generation.is_some() {
            detach(agent, cx.shared);
        }
        agent.generation = generation;
        agent.signals.wake(cx.shared);
    }
    if agent
        .task
        .query
        .as_ref()
        .is_some_and(|it| cx.world.graph(it.map, &agent.settings.profile).is_err())
    {
        agent.react(Reason::NewQuestion, cx.shared);
    }
    graph
}

/// Tells an agent its world position. `is_moved` is true if the game has moved the agent, and false if its map or its parent
/// has moved. Returns false if the agent cannot accept the position yet.
pub(super) fn place(agent: &mut Agent, position: Vec2, is_moved: bool, cx: &mut Context) -> bool {
    agent.position.stop_coasting(cx.shared.clock.now);
    let Some(graph) = attach(agent, cx) else {
        return false;
    };
    // A round agent is updated only when its mover asks for an update.
    if agent.settings.profile.disc.is_none() || agent.journey.crossing.is_some() {
        agent.signals.alert(cx.shared);
    }
    let point = graph.geometry.to_plane.transform_point2(position);
    if agent.journey.airborne.is_some() && !agent.is_manual() {
        if !is_moved {
            // The agent rides along with its map.
            agent.position.is_displaced = true;
            return true;
        }
        if airborne::take_shove(agent, graph, point) {
            return true;
        }
        airborne::end_flight(agent, cx.shared);
    }
    if is_moved && agent.is_walking() {
        let is_carried = crossing::carry(agent, graph, position, cx);
        if (is_carried || agent.is_in_the_air()) && !agent.is_manual() {
            // The position is read again once the game has given the agent its speed back.
            return !agent.is_in_the_air();
        }
    }
    let old = agent.position.point;
    if !agent.drive(graph, cx, |motion, ground| {
        motion.place(ground, point, is_moved)
    }) {
        agent.journey.crossing = None;
        agent.journey.airborne = None;
        agent.signals.alert(cx.shared);
        let is_walk = old.distance(point) <= TELEPORT;
        if !is_walk {
            cx.shared.queue.cancel(agent.signals.id);
            agent.signals.wake(cx.shared);
        }
        let is_on_same_tile = || {
            start_node(graph.grid(), old)
                .is_some_and(|it| Some(it) == start_node(graph.grid(), point))
        };
        match agent.journey.phase {
            Phase::Arrived | Phase::Failed(_) if is_walk && is_on_same_tile() => {}
            _ => agent.react(Reason::Displaced, cx.shared),
        }
        airborne::put_down(agent, graph, cx.shared);
    }
    if std::mem::take(&mut agent.must_settle) && !agent.is_walking() && !agent.journey.is_aloft() {
        agent.drive(graph, cx, Motion::settle);
    }
    true
}

/// Finds an agent a place in its map's crowd, if it takes up its tile.
pub(super) fn seat(agent: &mut Agent, may_search: bool, cx: &mut Context) -> Seating {
    let Some(graph) = agent.graph(cx.world) else {
        return Seating::Done;
    };
    if agent.journey.is_aloft() && !agent.is_manual() {
        return Seating::Done;
    } else if graph.is_unloaded(agent.position.point) {
        return Seating::NoRoom;
    }
    let seating = agent.drive(graph, cx, |motion, ground| motion.seat(ground, may_search));
    if let Seating::Moved { .. } = seating {
        agent.react(Reason::OffRoute, cx.shared);
        pose(agent, graph, true, cx);
    }
    seating
}

/// Updates an agent after chunks have been loaded or unloaded.
pub(super) fn follow_reshaping(
    agent: &mut Agent,
    Reshaping { map, translation }: Reshaping,
    cx: &mut Context,
) {
    if let (Some(route), true) = (&mut agent.journey.route, translation != Vec2::ZERO) {
        route.translate(map, translation);
        // The ways for later legs are found again.
        agent.journey.legs.clear();
        agent.signals.wake(cx.shared);
    }
    if agent.settings.map != map {
        return;
    }
    agent.position.translate(translation);
    agent.motion.translate(translation);
    // This walker is told which tiles there are.
    if matches!(agent.task.solver.algorithm, Algorithm::Micromouse { .. }) {
        agent.task.solver.walk = None;
    }
    let Some(graph) = agent.graph(cx.world) else {
        return;
    };
    if graph.is_unloaded(agent.position.point)
        || agent.motion.holds_unloaded(graph.grid(), cx.shared)
    {
        lose_ground(agent, graph, cx.shared);
    } else {
        airborne::fall_unless_held(agent, graph, cx.shared);
    }
}

/// For an agent whose tile has been unloaded. It stays where it is, and asks again once it has a tile to start from.
pub(super) fn lose_ground(agent: &mut Agent, graph: GraphView, shared: &mut Shared) {
    agent.position.stop_coasting(shared.clock.now);
    let point = agent.position.point;
    let is_plain = agent.route().is_some_and(|it| !it.query.smooth);
    // The next route starts on the tile of a step that is more than half over, so that tile is reported.
    if let (Some(stride), true) = (agent.motion.stride(shared), is_plain && agent.is_walking())
        && agent.signals.entered != Some(stride.to)
        && stride.is_past_middle(point)
    {
        let tile = graph
            .shape()
            .layout()
            .tile_under(point, graph.shape().origin());
        agent.signals.emit(Event::Entered(tile), shared);
    }
    // A round agent's mover can stay where it is without a tile.
    forget_tiles(agent, agent.settings.profile.disc.is_none(), shared);
    shared.unseated.push(agent.signals.id);
}
