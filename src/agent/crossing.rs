//! Crossing a link, within a map or between two maps. Every kind of motion uses this code.
//!
//! The agent stands on the near end, and waits for the time that the link's cost takes at its speed. It is then put on the far
//! end. A game that animates the crossing sets the speed to zero, and puts the agent on the far end itself. For a jump or a
//! fall, `airborne` moves the agent in the same way as such a game would.

use glam::Vec2;

use super::airborne;
use super::journey::{Crossing, Phase};
use super::motion::Locomotion;
use super::outbox::Event;
use super::replan::Reason;
use super::shared::Context;
use super::state::Agent;
use super::upkeep::review_route;
use crate::grid::{Node, cost_to_f64};
use crate::planner::start_node;
use crate::world::{GraphView, Link, Move};

/// How far an agent has got over a link.
pub(super) enum Passage {
    Waiting,
    /// The agent has landed on this tile of the map that it is now on.
    Landed(Node),
    /// The agent has taken off, is no longer crossing, or must check its route again.
    Interrupted,
}

pub(super) fn enter(agent: &mut Agent, graph: GraphView, link: Link, cx: &mut Context) {
    agent.signals.emit(
        Event::LinkEntered(link.clone(), Move::over(graph, &link)),
        cx.shared,
    );
    let crossing = Crossing {
        link,
        cost_left: None,
        has_left: false,
        is_carried: false,
        has_missed_question: false,
        has_missed_edits: false,
    };
    agent.journey.crossing = Some(Box::new(crossing));
}

/// Spends an agent's time on the link that it has entered.
pub(super) fn advance(agent: &mut Agent, graph: GraphView, cx: &mut Context) -> Passage {
    let seconds = agent.drive(graph, cx, |motion, ground| motion.time_for_link(ground));
    let (is_manual, is_in_the_air) = (agent.is_manual(), agent.is_in_the_air());
    let journey = &mut agent.journey;
    let (Some(crossing), false) = (&mut journey.crossing, is_in_the_air) else {
        return Passage::Waiting;
    };
    if !crossing.is_carried {
        if crossing.has_missed_question || crossing.has_missed_edits {
            let missed = [
                &mut crossing.has_missed_question,
                &mut crossing.has_missed_edits,
            ]
            .map(std::mem::take);
            catch_up(agent, graph, missed, cx);
            return Passage::Interrupted;
        } else if journey.route.as_ref().and_then(|it| it.next_link()) != Some(&crossing.link) {
            agent.react(Reason::OffRoute, cx.shared);
            return Passage::Interrupted;
        }
    }
    if is_manual && crossing.link.trajectory.is_some() && !crossing.is_carried {
        airborne::await_take_off(agent, cx.shared);
        return Passage::Waiting;
    } else if is_manual {
        // The game cannot take an agent to another map, so the agent goes there with no wait.
        return if crossing.link.leaves_map() {
            land(agent, graph, cx)
        } else {
            Passage::Waiting
        };
    }
    let cost = cost_to_f64(crossing.link.pace.units()) as f32;
    if seconds > 0.0
        && cx.shared.turns.stir(&agent.settings)
        && let (None, Some(allowance)) = (crossing.cost_left, agent.motion.allowance(cx.shared))
    {
        *allowance -= cost;
    }
    if crossing.link.trajectory.is_some() && !crossing.is_carried {
        if seconds == 0.0 {
            agent.signals.alert(cx.shared);
            return Passage::Waiting;
        }
        crossing.cost_left = Some(0.0);
        airborne::launch(agent, graph, cx.shared);
        return Passage::Interrupted;
    } else if !crossing.is_carried {
        // `max` turns the NaN of an infinite speed for no time into zero.
        let left = crossing.cost_left.unwrap_or(cost);
        let paid = (agent.speed * seconds).max(0.0);
        if seconds > 0.0 {
            crossing.cost_left = Some((left - paid).max(0.0));
        }
        agent.time = (agent.time - left / agent.speed).max(0.0);
        // The margin keeps rounding from costing a frame.
        if paid < left - 1e-5 * cost {
            agent.signals.alert(cx.shared);
            return Passage::Waiting;
        }
    }
    land(agent, graph, cx)
}

/// Puts an agent on the far end of its next link. If the game has already put the agent there, the link need not exist any
/// more.
pub(super) fn land(agent: &mut Agent, graph: GraphView, cx: &mut Context) -> Passage {
    let terrain = agent.terrain(graph, cx.world);
    let is_carried = agent
        .journey
        .crossing
        .as_ref()
        .is_none_or(|it| it.is_carried);
    let onward = agent.route().and_then(|it| it.beyond.last());
    let landing = onward
        .filter(|it| is_carried || it.is_linked(terrain))
        .and_then(|it| Some((it.landing(terrain)?.map, it.path.at)));
    let Some((far, node)) = landing
        .and_then(|(map, node)| Some((cx.world.placed(map, &agent.settings.profile).ok()?, node)))
    else {
        agent.journey.crossing = None;
        agent.react(Reason::OffRoute, cx.shared);
        return Passage::Interrupted;
    };
    let is_on_path = agent.drive(far, cx, |motion, ground| {
        let is_on_path = motion.land(ground, node);
        ground.set_blocked(is_on_path.is_none(), None);
        is_on_path
    });
    let Some(is_on_path) = is_on_path else {
        agent.signals.alert(cx.shared);
        return Passage::Waiting;
    };
    agent.journey.airborne = None;
    if agent.journey.phase == Phase::Replanning {
        // The agent could not make a request while the game had it in the air.
        agent.signals.wake(cx.shared);
    }
    let missed = (agent.journey.crossing.take()).map_or([false; 2], |it| {
        [it.has_missed_question, it.has_missed_edits]
    });
    let onward = agent.journey.route.as_mut().and_then(|it| it.beyond.pop());
    if far.map != graph.map {
        change_map(agent, far, cx);
    }
    let (Some(onward), true) = (onward, is_on_path) else {
        // Another body stands on the far end, and this body has come out beside it.
        agent.signals.entered = None;
        (start_node(far.grid(), agent.position.point).iter())
            .for_each(|&it| _ = agent.signals.enter_tile(far, it, cx.shared));
        agent.react(Reason::OffRoute, cx.shared);
        return Passage::Interrupted;
    };
    agent.drive(far, cx, |motion, ground| {
        motion.follow(ground, onward.path, None)
    });
    catch_up(agent, far, missed, cx);
    Passage::Landed(node)
}

/// Handles the new query and the edits that an agent missed while it was in the air.
fn catch_up(agent: &mut Agent, graph: GraphView, [question, edits]: [bool; 2], cx: &mut Context) {
    if question {
        agent.react(Reason::NewQuestion, cx.shared);
    }
    if let (Some(route), true) = (&agent.journey.route, edits) {
        review_route(agent, graph, &route.any_change(graph.map), cx);
    }
}

fn change_map(agent: &mut Agent, far: GraphView, cx: &mut Context) {
    if let Some(order) = &mut agent.task.order {
        order.pin_to(agent.settings.map);
    }
    agent.settings.map = far.map;
    agent.generation = Some(far.generation);
    agent.last_view = None;
    agent.signals.entered = None;
    agent.signals.is_unannounced = true;
    agent.signals.note_new_path(cx.shared);
    agent.signals.wake(cx.shared);
    cx.shared.queue.cancel(agent.signals.id);
    cx.shared.outbox.moved_on.push(agent.signals.id);
}

/// Records where the game has put an agent that is crossing a link. Returns whether the agent is on the far end.
pub(super) fn carry(agent: &mut Agent, graph: GraphView, position: Vec2, cx: &Context) -> bool {
    let is_manual = agent.is_manual();
    let Some(crossing) = &mut agent.journey.crossing else {
        return false;
    };
    let Link { from, to, .. } = crossing.link;
    let far = cx.world.placed(to.map, &agent.settings.profile);
    // Floors may lie one over another, so a position on the near end is never on the far end.
    let has_left = graph.geometry.tile_at(position) != Some(from.tile);
    crossing.has_left = has_left && !(is_manual && crossing.link.leaves_map());
    crossing.is_carried =
        crossing.has_left && far.is_ok_and(|it| it.geometry.tile_at(position) == Some(to.tile));
    crossing.is_carried
}
