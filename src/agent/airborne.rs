//! Side-view agents off the ground: flying a jump or a fall, falling with no plan, and landing.

use glam::Vec2;

use super::journey::{Airborne, Flight, Phase, Throw, ThrowStage};
use super::motion::{Locomotion, Motion};
use super::position::{TELEPORT, WOBBLE};
use super::replan::Reason;
use super::shared::{Context, Shared};
use super::state::Agent;
use crate::grid::cost_to_f64;
use crate::planner::start_node;
use crate::side::{MoveKind, Trajectory};
use crate::world::{Area, GraphView, Link, Move, SideGraph};

/// When an edit or a door may have blocked a jump, the jump is checked for collisions in steps of this many tiles.
const CHECKED_STEP: f32 = 0.05;
/// An agent that the game's controller moves has taken off once it has moved this many tiles.
const TAKE_OFF: f32 = 0.05;
/// An agent that the game's controller moves has landed once its height has stayed within `RESTING_DISTANCE` tiles for
/// `RESTING_TIME` seconds. The top of a jump is shorter than that under any gravity over 5, and so is one fixed time step.
const RESTING_DISTANCE: f32 = 0.002;
const RESTING_TIME: f64 = 0.06;

/// What has become of an agent that was off the ground.
pub(super) enum Landing {
    /// The agent can get no further in this frame.
    NotYet,
    /// The agent has reached the far end of its link.
    Across,
    /// The agent is on the ground, but not at the far end of its link.
    Elsewhere,
}

fn take_off(agent: &mut Agent, how: Airborne, shared: &mut Shared) {
    agent.position.stop_coasting(shared.clock.now);
    agent.motion.take_off(shared);
    agent.journey.set_airborne(how);
    agent.signals.alert(shared);
}

/// The flight over a link, if the link is a jump or a fall that still exists on the map.
fn flight_over(graph: GraphView, link: &Link) -> Option<Flight> {
    let flight = Flight {
        from: link.from.tile,
        to: link.to.tile,
        trajectory: link.trajectory?,
        seconds: 0.0,
    };
    is_promised(graph.side()?, &flight).then_some(flight)
}

fn is_promised(side: SideGraph, flight: &Flight) -> bool {
    side.leaps
        .between(flight.from, flight.to)
        .is_some_and(|it| it.trajectory == flight.trajectory)
}

/// Whether a link's jump or fall still exists on the map. While the agent is replanning, a leap back must exist too.
pub(super) fn may_take(agent: &Agent, graph: GraphView, link: &Link) -> bool {
    let has_way_back = |side: SideGraph| side.leaps.between(link.to.tile, link.from.tile).is_some();
    flight_over(graph, link).is_some()
        && (agent.journey.phase != Phase::Replanning || graph.side().is_some_and(has_way_back))
}

/// Sends an agent off on the jump or the fall that it has entered.
pub(super) fn launch(agent: &mut Agent, graph: GraphView, shared: &mut Shared) {
    let onward = agent
        .journey
        .route
        .as_mut()
        .and_then(|it| it.beyond.last_mut());
    let Some((flight, onward)) = onward.and_then(|it| Some((flight_over(graph, &it.link)?, it)))
    else {
        return end_flight(agent, shared);
    };
    onward.is_safe = true;
    take_off(agent, Airborne::Leaping(flight), shared);
}

/// Starts waiting for the game to move an agent over a jump or a fall.
pub(super) fn await_take_off(agent: &mut Agent, shared: &mut Shared) {
    if agent.journey.airborne.is_none() {
        note_throw(agent, agent.position.point, ThrowStage::Waiting, shared);
    }
    agent.signals.alert(shared);
}

fn note_throw(agent: &mut Agent, point: Vec2, stage: ThrowStage, shared: &Shared) {
    let since = shared.clock.now;
    agent.journey.set_airborne(Airborne::Thrown(Throw {
        point,
        since,
        stage,
    }));
}

/// Ends a flight that has not led to the far end of a link. The agent plans from where it is.
pub(super) fn end_flight(agent: &mut Agent, shared: &mut Shared) {
    agent.journey.airborne = None;
    agent.journey.crossing = None;
    agent.signals.entered = None;
    shared.unseated.push(agent.signals.id);
    agent.react(Reason::Displaced, shared);
    agent.signals.wake(shared);
    agent.signals.alert(shared);
}

fn fall(agent: &mut Agent, speed: f32, shared: &mut Shared) {
    end_flight(agent, shared);
    shared.queue.cancel(agent.signals.id);
    take_off(agent, Airborne::Falling(speed), shared);
}

/// Lets an agent fall if an edit has taken its floor. `edited` holds the tiles that have just changed.
pub(super) fn check_floor(agent: &mut Agent, edited: &Area, cx: &mut Context) {
    let Some(graph) = agent
        .graph(cx.world)
        .filter(|_| agent.position.point.is_finite())
    else {
        return;
    };
    agent.catch_up(cx.shared);
    // The body may rest on the floor of the cell on either side.
    let tile = |by| {
        graph
            .grid()
            .layout()
            .tile_under(agent.position.point + by, graph.shape().origin())
    };
    if [Vec2::NEG_X, Vec2::ZERO, Vec2::X]
        .into_iter()
        .any(|by| edited.may_contain(tile(by)))
    {
        fall_unless_held(agent, graph, cx.shared);
    }
}

/// Starts a fall if nothing holds the agent up. If the game moves the agent, the game handles its falls too.
pub(super) fn fall_unless_held(agent: &mut Agent, graph: GraphView, shared: &mut Shared) {
    let is_free = agent.journey.airborne.is_none() && !agent.is_manual() && !agent.is_in_the_air();
    let point = agent.position.point;
    if is_free
        && point.is_finite()
        && graph
            .side()
            .is_some_and(|it| !it.surroundings().is_held(point))
    {
        fall(agent, 0.0, shared);
    }
}

/// For an agent that the game has put somewhere off its route.
pub(super) fn put_down(agent: &mut Agent, graph: GraphView, shared: &mut Shared) {
    let (grid, point) = (graph.grid(), agent.position.point);
    let Some(side) = graph.side().filter(|_| point.is_finite()) else {
        return;
    };
    if agent.is_manual() {
        // Any request that the agent made in the air has been dropped.
        agent.signals.wake(shared);
        if start_node(grid, point).is_some_and(|it| !grid.cell(it).is_open()) {
            note_throw(agent, point, ThrowStage::Flying, shared);
        }
        return;
    }
    let mut tiles = side.surroundings();
    if tiles.is_buried(point) {
        // A tall body that is spawned on the centre of a tile has its feet in the floor, or its head in the ceiling.
        let reach = (side.view.height / 2.0) as i32 + 1;
        let rises = (0..=reach).flat_map(|it| [it, -it]);
        let mut places = rises.map(|rise| point.round() + Vec2::Y * rise as f32);
        let Some(clear) = places.find(|&it| !tiles.is_buried(it)) else {
            return;
        };
        agent.position.jump_to(clear);
        agent.position.is_displaced = true;
    }
    fall_unless_held(agent, graph, shared);
}

/// Handles the game moving an agent that the plugin is flying, as wind would. Returns whether the flight continues.
pub(super) fn take_shove(agent: &mut Agent, graph: GraphView, point: Vec2) -> bool {
    let distance = point.distance(agent.position.point);
    match agent.journey.airborne.as_deref().zip(graph.side()) {
        Some((Airborne::Leaping(_), _)) if distance <= WOBBLE => agent.position.is_displaced = true,
        Some((Airborne::Falling(_), side)) if distance <= TELEPORT => {
            if side.surroundings().is_buried(point) {
                agent.position.is_displaced = true;
            } else {
                agent.position.jump_to(point);
            }
        }
        _ => return false,
    }
    true
}

/// Spends the time of an agent that is off the ground.
pub(super) fn advance(agent: &mut Agent, graph: GraphView, cx: &mut Context) -> Landing {
    let passage = match graph.side().zip(agent.journey.airborne.as_deref().copied()) {
        Some((side, Airborne::Leaping(flight))) => fly(agent, side, flight, cx),
        Some((side, Airborne::Falling(speed))) => sink(agent, side, speed, cx),
        Some((_, Airborne::Thrown(throw))) => watch(agent, graph, throw, cx.shared),
        None => {
            end_flight(agent, cx.shared);
            Landing::Elsewhere
        }
    };
    match (&passage, &mut agent.journey.crossing) {
        (Landing::NotYet, _) => {
            agent.signals.alert(cx.shared);
            if !agent.is_manual() {
                cx.shared.turns.stir(&agent.settings);
            }
        }
        (Landing::Across, Some(crossing)) => {
            crossing.is_carried = true;
            agent.journey.airborne = None;
        }
        _ => {}
    }
    passage
}

/// Moves an agent to a point that may lie beyond an edge that wraps.
fn move_to(agent: &mut Agent, graph: GraphView, point: Vec2) {
    let (shape, old) = (graph.shape(), agent.position.point);
    let new = shape.wrap_point(point);
    let walked = shape.wrap_difference(new - old);
    agent.position.move_to(new, new - old - walked);
}

fn fly(agent: &mut Agent, side: SideGraph, flight: Flight, cx: &mut Context) -> Landing {
    let (trajectory, own_speed) = (
        side.leaps.trajectory(flight.trajectory),
        f64::from(side.view.speed),
    );
    // A stun does not stop a body in mid-air.
    let rate = if agent.speed > 0.0 {
        f64::from(agent.speed.min(f32::MAX)) / own_speed
    } else {
        1.0
    };
    let (end, start) = (
        cost_to_f64(trajectory.cost.units()) / own_speed,
        side.graph.shape().centre_of(flight.from),
    );
    let wanted = end.min(flight.seconds + f64::from(agent.time) * rate);
    let is_clear =
        is_promised(side, &flight) && side.barrier_along(flight.from, flight.trajectory).is_none();
    let seconds = if is_clear {
        wanted
    } else {
        last_clear_time(side, start, trajectory, [flight.seconds, wanted])
    };
    agent.time = (agent.time - ((seconds - flight.seconds) / rate) as f32).max(0.0);
    move_to(agent, side.graph, start + trajectory.at(seconds));
    if seconds == wanted && seconds < end {
        agent.time = 0.0;
        agent
            .journey
            .set_airborne(Airborne::Leaping(Flight { seconds, ..flight }));
        return Landing::NotYet;
    }
    let has_way_on = agent
        .journey
        .crossing
        .as_ref()
        .is_some_and(|it| agent.journey.next_link() == Some(&it.link));
    if seconds == end && has_way_on && side.graph.grid().is_open(flight.to) {
        return Landing::Across;
    }
    let speed = trajectory.fall_speed_at(seconds);
    fall(agent, speed, cx.shared);
    sink(agent, side, speed, cx)
}

/// The last time in `from..to` up to which a body can follow a trajectory that may no longer be clear.
fn last_clear_time(
    side: SideGraph,
    start: Vec2,
    trajectory: &Trajectory,
    [from, to]: [f64; 2],
) -> f64 {
    let fastest = trajectory.launch().length() + trajectory.fall_speed_at(to);
    let (mut tiles, step, mut time) = (
        side.surroundings_with_doors(),
        f64::from(CHECKED_STEP / fastest.max(1.0)),
        from,
    );
    while time < to {
        let next = to.min(time + step);
        if !tiles.can_move(start + trajectory.at(time), start + trajectory.at(next)) {
            break;
        }
        time = next;
    }
    time
}

fn sink(agent: &mut Agent, side: SideGraph, speed: f32, cx: &mut Context) -> Landing {
    let (graph, point, seconds) = (
        side.graph,
        agent.position.point,
        std::mem::take(&mut agent.time),
    );
    let gained = side.view.gravity * seconds;
    let descent = side
        .surroundings()
        .descend(point, (speed + gained / 2.0) * seconds);
    move_to(agent, graph, point.with_y(descent.height));
    if !descent.has_landed {
        agent
            .journey
            .set_airborne(Airborne::Falling(speed + gained));
        return Landing::NotYet;
    }
    end_flight(agent, cx.shared);
    let has_cell = start_node(graph.grid(), agent.position.point)
        .is_some_and(|it| graph.grid().cell(it).is_open());
    if has_cell && agent.journey.phase != Phase::Planning {
        agent.drive(graph, cx, Motion::settle);
    }
    Landing::Elsewhere
}

/// Infers from an agent's position whether the game has taken it off the ground, or has brought it to rest.
fn watch(agent: &mut Agent, graph: GraphView, throw: Throw, shared: &mut Shared) -> Landing {
    agent.signals.alert(shared);
    let point = agent.position.point;
    let (moved, is_flying) = (
        (point - throw.point).abs(),
        throw.stage == ThrowStage::Flying,
    );
    if moved.y
        > if is_flying {
            RESTING_DISTANCE
        } else {
            TAKE_OFF
        }
    {
        note_throw(agent, point, ThrowStage::Flying, shared);
        return Landing::NotYet;
    }
    if !is_flying && agent.journey.crossing.is_none() {
        agent.journey.airborne = None;
        return Landing::Elsewhere;
    }
    let is_running = match throw.stage {
        ThrowStage::Waiting => moved.x > TAKE_OFF,
        ThrowStage::Running => moved.x > RESTING_DISTANCE,
        ThrowStage::Flying => false,
    };
    if is_running {
        note_throw(
            agent,
            point.with_y(throw.point.y),
            ThrowStage::Running,
            shared,
        );
        return Landing::Elsewhere;
    }
    if throw.stage == ThrowStage::Waiting || shared.clock.now - throw.since < RESTING_TIME {
        return if is_flying {
            Landing::NotYet
        } else {
            Landing::Elsewhere
        };
    }
    let own = start_node(graph.grid(), point).map(|it| graph.place(it));
    if agent
        .journey
        .crossing
        .as_ref()
        .is_some_and(|it| Some(it.link.to) == own)
    {
        return Landing::Across;
    }
    end_flight(agent, shared);
    Landing::Elsewhere
}

/// What a side-view agent is doing, unless it walks, stands on the ground or waits out a link.
pub(super) fn kind_of_move(agent: &Agent, side: SideGraph, shared: &Shared) -> Option<MoveKind> {
    let leap = agent
        .journey
        .crossing
        .as_ref()
        .and_then(|it| it.link.trajectory)
        .map(|it| side.leaps.trajectory(it).kind);
    let rise = agent.position.velocity().y;
    let unplanned = if rise > 0.0 {
        MoveKind::Jump
    } else {
        MoveKind::Fall
    };
    match agent.journey.airborne.as_deref() {
        Some(Airborne::Leaping(it)) => return Some(side.leaps.trajectory(it.trajectory).kind),
        Some(Airborne::Falling(_)) => return Some(MoveKind::Fall),
        Some(Airborne::Thrown(_)) => return leap.or(Some(unplanned)),
        None if agent.journey.crossing.is_some() => return leap,
        None => {}
    }
    // The game holds the agent in the air, but still within a tile on which the agent could stand.
    if agent.is_manual() && rise.abs() > 0.0 && !side.surroundings().is_held(agent.position.point) {
        return Some(unplanned);
    }
    let next = || {
        agent
            .path(shared)
            .filter(|_| agent.is_manual() && agent.is_walking())?
            .next_edge(side.graph.grid())?
            .dir
    };
    if let Some(dir) = agent
        .motion
        .stride(shared)
        .and_then(|it| it.dir)
        .or_else(next)
    {
        return Some(Move::kind_of_step(side.graph, dir));
    }
    let node = side
        .graph
        .shape()
        .node_under(agent.position.point)
        .filter(|&it| side.graph.grid().cell(it).is_open())?;
    (!side
        .surroundings()
        .is_on_floor(side.graph.shape().centre(node)))
    .then_some(MoveKind::Climb)
}
