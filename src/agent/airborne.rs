//! Side-view agents off the ground: flying a jump or a fall, falling with no plan, and landing.

use glam::{IVec2, Vec2};

use super::journey::{Airborne, Phase};
use super::motion::{Locomotion, Motion};
use super::replan::Reason;
use super::shared::{Context, Shared};
use super::state::Agent;
use crate::grid::cost_to_f64;
use crate::planner::start_node;
use crate::side::{MoveKind, Trajectory};
use crate::world::{Area, GraphView, Link, Move, SideGraph};

/// In tiles: a jump that an edit has spoilt is checked against the tiles in steps of this length.
const CHECKED_STEP: f32 = 0.05;
/// In tiles: a game's controller has taken off once the agent's height has changed by this much.
const TAKE_OFF: f32 = 0.05;
/// A game's controller has landed once the agent's height has kept within so many tiles for so many seconds. The top of a jump
/// takes less time than that under any gravity over 5, and so does one fixed time step.
const RESTING: (f32, f64) = (0.002, 0.06);

/// What has become of an agent that was off the ground.
pub(super) enum Flight {
    /// It can get no further in this frame.
    Goes,
    /// It has come to the far end of its link.
    Carried,
    /// It is on the ground, and is where its route, if it has one, expects it.
    Over,
}

fn take_off(agent: &mut Agent, how: Airborne, shared: &mut Shared) {
    agent.position.stop_coasting(shared.clock.now);
    agent.motion.take_off(shared);
    agent.journey.airborne = Some(Box::new(how));
    agent.signals.alert(shared);
}

/// Sends an agent off on the jump or the fall that it has entered.
pub(super) fn launch(agent: &mut Agent, graph: GraphView, link: Link, cx: &mut Context) {
    match graph
        .side()
        .filter(|it| is_there(*it, &link))
        .zip(link.trajectory)
    {
        Some((side, id)) => take_off(
            agent,
            Airborne::Leaping {
                link,
                trajectory: *side.leaps.trajectory(id),
                seconds: 0.0,
            },
            cx.shared,
        ),
        None => end_flight(agent, cx.shared),
    }
}

/// Whether the map still has a leap, as it was when the route was found.
pub(super) fn is_there(side: SideGraph, link: &Link) -> bool {
    side.leaps
        .between(link.from.tile, link.to.tile)
        .map(|it| it.trajectory)
        == link.trajectory
}

/// For an agent that the game is to take over a jump or a fall.
pub(super) fn await_take_off(agent: &mut Agent, shared: &mut Shared) {
    if agent.journey.airborne.is_none() {
        let (height, since) = (agent.position.point.y, shared.clock.now);
        agent.journey.airborne = Some(Box::new(Airborne::Thrown {
            height,
            since,
            has_left: false,
        }));
    }
    agent.signals.alert(shared);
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

/// The game sees to the falls of an agent that it moves itself.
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
pub(super) fn put_down(agent: &mut Agent, graph: GraphView, cx: &mut Context) {
    let (Some(side), point) = (graph.side(), agent.position.point) else {
        return;
    };
    let (grid, shape) = (graph.grid(), graph.shape());
    if !point.is_finite() {
        return;
    } else if agent.is_manual() {
        // A request that it made in the air has been dropped.
        agent.signals.wake(cx.shared);
        if start_node(grid, point).is_some_and(|it| !grid.cell(it).is_open()) {
            let since = cx.shared.clock.now;
            agent.journey.airborne = Some(Box::new(Airborne::Thrown {
                height: point.y,
                since,
                has_left: true,
            }));
        }
        return;
    }
    if side.surroundings().is_buried(point) {
        // A tall body that is spawned on the centre of a tile has its feet in the floor.
        let own = grid.layout().tile_under(point, shape.origin());
        let mut above = (0..=grid.footprint().span() as i32)
            .filter_map(|up| shape.node(shape.shift_in_bounds(own, IVec2::Y * up)?));
        if let Some(node) = above.find(|&it| grid.cell(it).is_open()) {
            agent.position.land_on(graph, node);
        }
    } else {
        fall_unless_held(agent, graph, cx.shared);
    }
}

/// Spends the time of an agent that is off the ground.
pub(super) fn advance(agent: &mut Agent, graph: GraphView, cx: &mut Context) -> Flight {
    let (Some(side), Some(how)) = (graph.side(), agent.journey.airborne.as_deref().cloned()) else {
        end_flight(agent, cx.shared);
        return Flight::Over;
    };
    let flight = match how {
        Airborne::Leaping {
            link,
            trajectory,
            seconds,
        } => fly(agent, side, (link, trajectory), seconds, cx),
        Airborne::Falling(speed) => sink(agent, side, speed, cx),
        Airborne::Thrown {
            height,
            since,
            has_left,
        } => watch(agent, graph, (height, since, has_left), cx.shared),
    };
    if let Flight::Goes = flight {
        agent.signals.alert(cx.shared);
        if !agent.is_manual() {
            cx.shared.turns.stir(&agent.settings);
        }
    }
    flight
}

/// Moves an agent to a point that may lie beyond an edge that wraps.
fn move_to(agent: &mut Agent, graph: GraphView, point: Vec2) {
    let (shape, old) = (graph.shape(), agent.position.point);
    let new = shape.wrap_point(point);
    let walked = shape.wrap_difference(new - old);
    agent.position.move_to(new, new - old - walked);
}

fn fly(
    agent: &mut Agent,
    side: SideGraph,
    (link, trajectory): (Link, Trajectory),
    flown: f64,
    cx: &mut Context,
) -> Flight {
    let own_speed = f64::from(side.view.speed);
    // A stun does not stop a body in mid-air.
    let rate = if agent.speed > 0.0 {
        (f64::from(agent.speed) / own_speed).min(f32::MAX.into())
    } else {
        1.0
    };
    let (end, start) = (
        cost_to_f64(link.pace.units()) / own_speed,
        side.graph.shape().centre_of(link.from.tile),
    );
    let seconds = end.min(flown + f64::from(agent.time) * rate);
    let clear_until = if is_there(side, &link) {
        seconds
    } else {
        last_clear_time(side, start, &trajectory, [flown, seconds])
    };
    agent.time = (agent.time - ((clear_until - flown) / rate) as f32).max(0.0);
    move_to(agent, side.graph, start + trajectory.at(clear_until));
    if clear_until == seconds && seconds < end {
        agent.time = 0.0;
        agent.journey.airborne = Some(Box::new(Airborne::Leaping {
            link,
            trajectory,
            seconds,
        }));
        return Flight::Goes;
    }
    let has_way_on = agent.is_walking()
        && agent.journey.next_link() == Some(&link)
        && side.graph.grid().is_open(link.to.tile);
    if let Some(crossing) = agent
        .journey
        .crossing
        .as_mut()
        .filter(|_| clear_until == end && has_way_on)
    {
        crossing.is_carried = true;
        agent.journey.airborne = None;
        return Flight::Carried;
    }
    let speed = trajectory.fall_speed_at(clear_until);
    fall(agent, speed, cx.shared);
    sink(agent, side, speed, cx)
}

/// How far between two times a body can follow a trajectory that the map no longer promises to be clear.
fn last_clear_time(
    side: SideGraph,
    start: Vec2,
    trajectory: &Trajectory,
    [from, to]: [f64; 2],
) -> f64 {
    let fastest = trajectory.launch().length() + trajectory.fall_speed_at(to);
    let (mut tiles, step, mut time) = (
        side.surroundings(),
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

fn sink(agent: &mut Agent, side: SideGraph, speed: f32, cx: &mut Context) -> Flight {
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
        agent.journey.airborne = Some(Box::new(Airborne::Falling(speed + gained)));
        return Flight::Goes;
    }
    end_flight(agent, cx.shared);
    let has_cell = start_node(graph.grid(), agent.position.point)
        .is_some_and(|it| graph.grid().cell(it).is_open());
    if has_cell && agent.journey.phase != Phase::Planning {
        agent.drive(graph, cx, Motion::settle);
    }
    Flight::Over
}

/// Tells from its height whether the game has taken an agent off the ground, or has brought it to rest.
fn watch(
    agent: &mut Agent,
    graph: GraphView,
    (height, since, has_left): (f32, f64, bool),
    shared: &mut Shared,
) -> Flight {
    let (point, now) = (agent.position.point, shared.clock.now);
    if (point.y - height).abs() > if has_left { RESTING.0 } else { TAKE_OFF } {
        agent.journey.airborne = Some(Box::new(Airborne::Thrown {
            height: point.y,
            since: now,
            has_left: true,
        }));
        return Flight::Goes;
    } else if !has_left {
        agent
            .journey
            .airborne
            .take_if(|_| agent.journey.crossing.is_none());
        return Flight::Over;
    } else if now - since < RESTING.1 {
        return Flight::Goes;
    }
    let own = start_node(graph.grid(), point).map(|it| graph.place(it));
    if let Some(crossing) = agent
        .journey
        .crossing
        .as_mut()
        .filter(|it| Some(it.link.to) == own)
    {
        crossing.is_carried = true;
        agent.journey.airborne = None;
        return Flight::Carried;
    }
    end_flight(agent, shared);
    Flight::Over
}

/// What a side-view agent is doing, unless it walks, stands on the ground or waits out a link.
pub(super) fn kind_of_move(agent: &Agent, side: SideGraph, shared: &Shared) -> Option<MoveKind> {
    let leap = agent
        .journey
        .crossing
        .as_ref()
        .and_then(|it| it.link.trajectory)
        .map(|it| side.leaps.trajectory(it).kind);
    match agent.journey.airborne.as_deref() {
        Some(Airborne::Leaping { trajectory, .. }) => return Some(trajectory.kind),
        Some(_) => return leap.or(Some(MoveKind::Fall)),
        None if agent.journey.crossing.is_some() => return leap,
        None => {}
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
