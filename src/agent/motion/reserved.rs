//! Agents that take up their tiles, and go as far as their crowd lets them.

use glam::Vec2;

use super::Flow;
use crate::agent::outbox::Event;
use crate::agent::state::{AgentMut, Body, Phase};
use crate::crowd::Build;
use crate::grid::{Edge, Pos};
use crate::planner::start_node;
use crate::search::NoPath;
use crate::world::{GraphView, Id};

impl AgentMut<'_> {
    /// Gives it a place in its map's crowd. Returns false if there is no room.
    pub(in crate::agent) fn join_crowd(&mut self) -> bool {
        let settings = &self.agent.settings;
        let Some(graph) = self
            .graph()
            .filter(|_| settings.body.is_some() && self.agent.member.is_none())
        else {
            return true;
        };
        // One that is off the map tries again when it is moved, or its chunk is loaded.
        let Some(node) = start_node(graph.grid(), self.agent.position.point) else {
            return !graph.is_unloaded(self.agent.position.point);
        };
        let (walks, tile) = (settings.walks, graph.shape().pos(node));
        let build = Build {
            profile: graph.profile,
            immovable: !walks || settings.body == Some(Body::Immovable),
        };
        let on_map = self.shared.crowds.on(graph, self.shared.clock);
        // The game decides where one that it moves is, so that one is never put elsewhere.
        let may_join = walks || on_map.crowd.has_room(graph.grid(), tile);
        let Some(member) = may_join
            .then(|| {
                on_map
                    .crowd
                    .join(&self.world.navigators(graph.map), tile, build)
            })
            .flatten()
        else {
            return false;
        };
        on_map.enrol(member, self.id);
        on_map.crowd.set_speed(member, self.agent.speed);
        let at = on_map.crowd.member(member).path.at;
        let goes_on = self.agent.stride.is_none()
            && self
                .agent
                .route
                .as_ref()
                .is_some_and(|route| route.path.at == at);
        self.agent.member = Some(member);
        if walks {
            self.agent.stride = None;
            self.agent.position.jump_to(graph.shape().centre(at));
            self.agent.position.is_displaced = true;
            match self.agent.phase().is_walking() {
                true if goes_on => self.lend_path(graph),
                true => self.stand(),
                false => self.agent.route = None,
            }
            self.pose();
        }
        true
    }

    /// Whether it is a body that would have to be put on another tile to join its crowd.
    pub(in crate::agent) fn is_on_taken_tile(&self) -> bool {
        let is_taken = || {
            let graph = self.graph()?;
            let tile = (graph.shape()).pos(start_node(graph.grid(), self.agent.position.point)?);
            let on_map = self.shared.crowds.0.get(&graph.map)?;
            Some(!on_map.crowd.has_room(graph.grid(), tile))
        };
        self.agent.settings.is_reserved() && self.agent.member.is_none() && is_taken() == Some(true)
    }

    /// Frees its tiles. One that its crowd was moving must ask for another route.
    pub(in crate::agent) fn leave_crowd(&mut self) {
        if self.member().is_some() && self.agent.phase().is_walking() {
            self.stand();
        }
        if let Some((crowd, member)) = self.crowd() {
            crowd.leave(member);
        }
        self.agent.member = None;
    }

    /// For an agent that the game has put on `point`: leaves the crowd if that is not its place
    /// there. Returns whether the crowd goes on moving it as before.
    pub(in crate::agent) fn keeps_place_in_crowd(&mut self, graph: GraphView, point: Vec2) -> bool {
        let under = graph.shape().node_under(point);
        let is_in_place =
            self.crowd()
                .is_some_and(|(crowd, member)| match &crowd.member(member).transit {
                    Some(transit) => {
                        under == Some(transit.stride.from)
                            || (under == Some(transit.stride.to) && !transit.stride.is_link)
                    }
                    None => under == Some(crowd.member(member).path.at),
                });
        if !is_in_place && self.agent.settings.body.is_some() {
            self.leave_crowd();
            self.shared.unseated.push(self.id);
        }
        is_in_place && self.agent.settings.walks
    }

    /// For an agent that has just come from another map: gives it a place, and the time it has left.
    pub(super) fn land(&mut self) {
        if !self.join_crowd() {
            self.shared.unseated.push(self.id);
        }
        let ready_at = match self.agent.time {
            // In a turn, the crossing was its whole move.
            f32::INFINITY => self.shared.clock.next_up(),
            left => self.shared.clock - f64::from(left),
        };
        if let Some((crowd, member)) = self.crowd() {
            crowd.member_mut(member).ready_at = ready_at;
        }
    }

    /// Takes in what its crowd has done with it.
    pub(super) fn follow_crowd(&mut self, graph: GraphView) -> Flow {
        let Some((crowd, member)) = self.crowd() else {
            self.set_blocked(true, None);
            return Flow::Stop;
        };
        let member = crowd.member_mut(member);
        let (has_stepped, transit) = (std::mem::take(&mut member.stepped), member.transit);
        let at = member.path.at;
        self.take_crowds_point(graph);
        match transit.map(|transit| transit.stride) {
            None if has_stepped => self.reach_tile(graph, at),
            None => self.between_steps(graph),
            // A side step may have led it onto a link that was not next on its path.
            Some(stride)
                if stride.is_link
                    && self.agent.crossing.is_none()
                    && self.agent.phase().is_walking() =>
            {
                let edge = Edge {
                    from: stride.from,
                    to: stride.to,
                    cost: 0,
                    dir: None,
                };
                self.link_of(graph, edge)
                    .map_or(Flow::Stop, |link| self.enter_link(link))
            }
            Some(_) => Flow::Stop,
        }
    }

    fn take_crowds_point(&mut self, graph: GraphView) {
        let Some(member) = self.member() else { return };
        let (point, jump) = match &member.transit {
            Some(transit) => (transit.point(self.shared.clock).0, transit.stride.jump),
            None => (graph.shape().centre(member.path.at), Vec2::ZERO),
        };
        let position = &mut self.agent.position;
        // Its step has ended, and was over a link.
        let is_jump = jump == Vec2::ZERO && position.point.distance_squared(point) > 2.25;
        position.move_to(
            point,
            if is_jump {
                point - position.point
            } else {
                jump
            },
        );
    }

    /// Brings it into line with its crowd after a round. `waits_for` is whoever is in its way.
    /// Returns whether it has more to do.
    pub(in crate::agent) fn end_round(&mut self, graph: GraphView, waits_for: Option<Id>) -> bool {
        let Some((crowd, member)) = self.crowd() else {
            return false;
        };
        let is_deadlocked = crowd.is_blocked(member) && crowd.is_deadlocked(member);
        let member = crowd.member_mut(member);
        let is_rerouted = std::mem::take(&mut member.rerouted);
        let barrier = member.barrier(graph.grid());
        let (is_blocked, is_resting, is_stepping) = (
            member.is_blocked(),
            member.is_resting(),
            member.transit.is_some(),
        );
        if is_stepping && self.agent.stride.take().is_some() {
            // It has been pushed off a link to another map while it waited for an answer.
            self.agent.crossing = None;
        }
        self.take_crowds_point(graph);
        if is_deadlocked {
            // Failing ends the deadlock, since the other bodies can push a failed agent aside.
            self.fail(NoPath::IllegalStep.into());
            return false;
        }
        if is_blocked && self.agent.phase() == Phase::Arrived {
            // It has made way and cannot get back, which the game must hear of.
            self.forget_query();
            self.stand();
        }
        let is_walking = self.agent.phase().is_walking();
        if is_rerouted && is_walking {
            self.agent.has_new_path = true;
            self.touch();
        }
        self.set_blocked(is_blocked, waits_for);
        // One that has come to a link to another map sees to its far end by itself.
        if barrier.is_some() || !is_resting {
            self.set_barrier(barrier);
        }
        if is_stepping || is_rerouted {
            self.hold_turn();
        }
        let position = &self.agent.position;
        if is_walking || is_stepping || !position.is_at_rest || position.is_displaced {
            self.pose();
        }
        is_walking
            && (is_resting || is_rerouted || self.agent.is_unannounced || self.agent.is_alert)
    }

    pub(super) fn set_blocked(&mut self, is_blocked: bool, by: Option<Id>) {
        if self.agent.phase().is_walking()
            && std::mem::replace(&mut self.agent.is_blocked, is_blocked) != is_blocked
        {
            self.touch();
            if is_blocked {
                self.emit(Event::Blocked { by });
            }
        }
    }

    /// For an agent at the end of its path: claims the tile. Returns true if it cannot rest there,
    /// or not yet.
    pub(super) fn finds_place_taken(&mut self, graph: GraphView) -> bool {
        let (navigators, walks) = (self.world.navigators(graph.map), self.agent.settings.walks);
        self.crowd()
            .filter(|_| walks)
            .is_some_and(|(crowd, member)| {
                crowd.find_resting_place(&navigators, member);
                !crowd.member(member).is_settled()
            })
    }

    /// Notes which target the tile on which it has come to rest is for. Returns whether it is for
    /// none, because the others had taken those.
    pub(super) fn note_resting_place(&mut self, graph: GraphView, tile: Pos) -> bool {
        let Some(is_crowded_out) = self
            .member()
            .map(|member| member.is_crowded_out(graph.shape()))
        else {
            return false;
        };
        if let Some(route) = self
            .agent
            .route
            .as_mut()
            .filter(|route| route.end.tile != tile && !is_crowded_out)
        {
            let (mut ends, node) = (Vec::new(), graph.shape().node_inside(tile));
            route.query.goal.resolve(graph.grid(), &mut ends);
            route.target = ends
                .iter()
                .find(|&&(end, _)| end == node)
                .map_or(route.target, |&(_, target)| target);
        }
        is_crowded_out
    }
}
