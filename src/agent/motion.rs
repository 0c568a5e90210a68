//! Getting on along a route.
//!
//! What happens between steps is the same for every agent, and is here. A kind of motion decides
//! only how far an agent may advance: as far as its speed takes it (`stepped`), as far as its crowd
//! lets it (`reserved`), as far as its swarm takes it (`steered`), or as far as the game says (`manual`).
//!
//! An agent pauses at each event, so that the game can answer before it goes on.

mod manual;
mod reserved;
mod steered;
mod stepped;

use super::outbox::Event;
use super::state::{AgentMut, Phase};
use crate::grid::{Node, Pos};
use crate::planner::{Aim, Method, Route};
use crate::search::walk::{self, Walk};
use crate::steering::Mover;
use crate::world::{GraphView, Link, NavError, Path, Stride};

/// However little of the budget is left, each walker may do this much in a frame.
const LEAST_WALKER_WORK: u64 = 32;

/// One of a group leaves the route that they share when this many steps of it are left.
const RALLY_STEPS: usize = 6;

/// What an agent does next.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Flow {
    GoOn,
    /// It goes on once the game has heard its events.
    Pause,
    /// It can get no further in this frame, or in this round of its crowd.
    Stop,
}

impl AgentMut<'_> {
    /// Gives it the frame's time, unless its crowd is to move it.
    pub(super) fn start_frame(&mut self) {
        let (agent, seconds) = (&mut *self.agent, self.shared.seconds);
        // The engine may have moved it on along its course.
        agent.position.is_displaced |= agent.coasted_until.take().is_some();
        if !agent.settings.walks {
            agent.position.measure(seconds);
            agent.position.start_frame();
            agent.has_thought = false;
        }
        let is_in_crowd = agent.is_moved_by_crowd();
        agent.time = if is_in_crowd { 0.0 } else { seconds };
        if !is_in_crowd && let (Some(route), Some(graph)) = (&self.agent.route, self.graph()) {
            route.path.prefetch(graph.grid());
        }
    }

    /// Spends the agent's time. Returns whether it has paused, and must be resumed.
    pub(super) fn advance(&mut self) -> bool {
        let (mut flow, events) = (Flow::GoOn, self.shared.outbox.events.len());
        let has_stepped = self.member().is_some_and(|member| member.stepped);
        while flow == Flow::GoOn {
            self.agent.is_alert = false;
            let Some(graph) = self.graph() else { break };
            flow = if self.agent.settings.disc.is_some() {
                self.steer(graph)
            } else if self.agent.stride.is_some() {
                self.travel(graph)
            } else if self.agent.settings.is_reserved() {
                self.follow_crowd(graph)
            } else {
                self.between_steps(graph)
            };
        }
        // One that has ended a step in a crowd is posed at the end of the round, unless it has news.
        // A round one is posed with its swarm.
        let is_round = self.agent.settings.disc.is_some();
        if !is_round && (!has_stepped || self.shared.outbox.events.len() > events) {
            self.pose();
        }
        flow == Flow::Pause
    }

    /// For an agent that has ended a step onto `at`.
    fn reach_tile(&mut self, graph: GraphView, at: Node) -> Flow {
        if !self.agent.phase().is_walking() {
            // The step that ends a journey is reported, and those by which it makes way are not.
            if self.agent.entered.is_some() {
                self.enter_tile(graph, at);
            }
            self.agent.entered = None;
            return Flow::Stop;
        }
        self.agent.crossing = None;
        self.touch();
        self.pass_rally();
        self.note_progress(graph, at);
        if self.shared.outbox.omits_tiles {
            self.agent.entered = Some(at);
        }
        if self.enter_tile(graph, at) {
            Flow::Pause
        } else {
            Flow::GoOn
        }
    }

    /// For one of a group: heads for its own place once it has nearly come to the group's.
    fn pass_rally(&mut self) {
        let is_near = |route: &Route| route.beyond.is_empty() && route.shortfall.is_none();
        if self
            .agent
            .order
            .as_ref()
            .is_some_and(|order| order.rally.is_some())
            && self.agent.phase() == Phase::Moving
            && self.agent.route.as_ref().is_some_and(is_near)
            && self.path().is_some_and(|path| path.steps() <= RALLY_STEPS)
        {
            self.agent
                .order
                .iter_mut()
                .for_each(|order| order.rally = None);
            self.ask_anew();
        }
    }

    fn between_steps(&mut self, graph: GraphView) -> Flow {
        self.announce();
        if self.is_turn_based() && !self.may_step_in_turn(graph) {
            return Flow::Stop;
        }
        let (Some(path), true) = (self.path(), self.agent.phase().is_walking()) else {
            return Flow::Stop;
        };
        if path.next().is_some() {
            let may_enter = |to| graph.grid().cell(to).is_open() || graph.is_under_obstacle(to);
            let Some(edge) = path
                .next_edge(graph.grid())
                .filter(|edge| may_enter(edge.to))
            else {
                self.cut_route(graph);
                return Flow::GoOn;
            };
            if self.wait_at_barrier(graph, edge).is_some() {
                return Flow::Stop;
            }
            return match self.link_of(graph, edge) {
                Some(_) if self.agent.phase() == Phase::Replanning => {
                    self.cut_route(graph);
                    Flow::GoOn
                }
                Some(link) if self.agent.crossing.is_none() => self.enter_link(link),
                _ => self.begin_step(graph, edge),
            };
        }
        let at = path.at;
        if self.wait_at(self.barrier_beyond()).is_some() {
            return Flow::Stop;
        }
        if self.must_stay_on_map() {
            self.stand();
            return Flow::Stop;
        }
        match self
            .agent
            .route
            .as_ref()
            .and_then(|route| route.beyond.last())
        {
            Some(onward) if self.agent.crossing.is_none() => self.enter_link(onward.link.clone()),
            Some(onward) => {
                let cost = onward.link.cost.units();
                self.agent.stride = Some(Stride::off_map(cost, at, self.agent.position.point));
                self.spend_on_link(cost);
                Flow::GoOn
            }
            None => self.at_end_of_path(graph, graph.shape().pos(at)),
        }
    }

    /// For an agent on a turn-based map: false if it has a step to take, and must not take it yet.
    fn may_step_in_turn(&mut self, graph: GraphView) -> bool {
        let has_step = self.path().is_some_and(|path| path.next().is_some());
        let has_link = (self.agent.route.as_ref()).is_some_and(|route| !route.beyond.is_empty());
        let is_crossing = self.agent.crossing.is_some();
        is_crossing || !(has_step || has_link) || (!self.awaits_turn() && self.reread_field(graph))
    }

    fn enter_link(&mut self, link: Link) -> Flow {
        self.agent.crossing = Some(link.id);
        self.emit(Event::LinkEntered(link));
        Flow::Pause
    }

    /// For an agent that has waited out a link to another map: puts it there.
    fn change_map(&mut self) -> Flow {
        let (world, profile) = (self.world, self.agent.settings.profile.clone());
        let onward = self
            .agent
            .route
            .as_mut()
            .and_then(|route| route.beyond.pop());
        let landing = onward.and_then(|onward| {
            let (link, far) = (
                &onward.link,
                world.placed(onward.link.to.map, &profile).ok()?,
            );
            let is_there = world.link_between(link.from, link.to, &profile).is_some();
            (is_there && far.generation == onward.generation && far.grid().is_open(link.to.tile))
                .then_some((far, onward.path))
        });
        self.agent.crossing = None;
        let Some((far, path)) = landing else {
            self.stand();
            return Flow::Stop;
        };
        if let Some((crowd, member)) = self.crowd() {
            crowd.leave(member);
        }
        self.leave_swarm();
        let (agent, at) = (&mut *self.agent, path.at);
        agent.member = None;
        agent.allowance = 0.0;
        agent.settings.map = far.map;
        agent.generation = Some(far.generation);
        agent.position.to_world = far.geometry.to_world;
        agent.position.jump_to(far.shape().centre(at));
        agent.position.is_displaced = true;
        if let (Some(route), Some(order)) = (&mut agent.route, &mut agent.order) {
            route.path = path;
            // Its goal stays where it is.
            order.map = Some(route.query.map);
        }
        agent.entered = None;
        agent.last_view = None;
        agent.has_new_path = true;
        agent.is_unannounced = true;
        self.shared.queue.cancel(self.id);
        self.touch();
        self.wake();
        self.shared.outbox.moved_on.push(self.agent.name);
        self.enter_tile(far, at);
        self.land();
        self.put_mover(far);
        Flow::Pause
    }

    /// For an agent that is moving and has no step left: asks its field or its walker for another.
    fn at_end_of_path(&mut self, graph: GraphView, here: Pos) -> Flow {
        let Some(query) = self.agent.route.as_ref().map(|route| route.query.clone()) else {
            return Flow::Stop;
        };
        let next = match query.method {
            Method::Field {
                field,
                flee,
                whole: false,
            } => self
                .fields
                .get(field, self.world)
                .and_then(|field| field.step(graph, here, flee, query.goal.limit)),
            Method::Walker => self.ask_walker(graph, here),
            _ if self.finds_place_taken(graph) => return Flow::Stop,
            _ => Ok(None),
        };
        match next {
            Ok(None) => return self.end_leg(graph, here),
            Ok(Some(to)) => {
                if let Some(route) = &mut self.agent.route {
                    route.path = Path::along(graph.grid(), &[here, to]);
                }
                self.lend_path(graph);
                self.agent.has_new_path = true;
                self.touch();
                return Flow::GoOn;
            }
            // A walker that is still thinking is waited for as a field is.
            Err(NavError::FieldNotReady) => self.alert(),
            Err(reason) => self.fail(reason),
        }
        Flow::Stop
    }

    fn ask_walker(&mut self, graph: GraphView, here: Pos) -> Result<Option<Pos>, NavError> {
        let (agent, grid, work) = (&mut *self.agent, graph.grid(), &mut self.shared.walker_work);
        if !std::mem::replace(&mut agent.has_thought, true) {
            *work = LEAST_WALKER_WORK.max(*work);
        }
        if let (None, Some(route)) = (&agent.walk, &agent.route) {
            let goals = route.query.goal.tiles(grid)?;
            let own = agent
                .walker
                .as_ref()
                .map(|factory| Walk::new(factory.0(), grid, here, &goals));
            agent.walk = own
                .or_else(|| Walk::by(agent.algorithm, grid, here, &goals))
                .transpose()?
                .map(Box::new);
        }
        let walk = agent
            .walk
            .as_mut()
            .filter(|_| *work > 0)
            .ok_or(NavError::FieldNotReady)?;
        walk.relocate(here);
        match walk.step(grid, work, &mut ()) {
            walk::Stride::Moved(to) => Ok(Some(to)),
            walk::Stride::Solved => Ok(None),
            walk::Stride::Thinking => Err(NavError::FieldNotReady),
            walk::Stride::Failed(reason) => Err(reason.into()),
        }
    }

    /// For an agent at the end of its route: arrives, fails or goes on to its next waypoint.
    fn end_leg(&mut self, graph: GraphView, tile: Pos) -> Flow {
        let rally = (self.agent.order.as_mut()).and_then(|order| order.rally.take());
        if self.agent.has_target_moved
            || self.field_leads_on()
            || rally.is_some()
            || self.is_exploring()
        {
            self.forget_query();
            self.stand();
            return Flow::Stop;
        }
        let reaches_goal = (self.agent.route.as_ref()).is_some_and(|it| it.shortfall.is_none());
        let crowded_out = match self.is_in_position().filter(|_| reaches_goal) {
            Some(true) => false,
            Some(false) => {
                self.seek_free_position();
                if self.agent.phase() == Phase::Planning {
                    return Flow::Stop;
                }
                true
            }
            None => {
                self.note_resting_place(graph, tile)
                    || self.mover().is_some_and(Mover::is_crowded_out)
            }
        };
        let (Some(route), Some(order)) = (&self.agent.route, &self.agent.order) else {
            return Flow::Stop;
        };
        let (target, shortfall) = (
            order.target_index(&route.query, route.target),
            route.shortfall,
        );
        let is_waypoint = order.waypoint(0).is_some() && shortfall.is_none();
        // A patrol that has been shut in for a whole lap gives up.
        let next = order
            .waypoint(1)
            .filter(|_| self.agent.futile_legs < order.goal.targets.len());
        if next.is_some() {
            self.shared.outbox.moved_on.push(self.agent.name);
        }
        if is_waypoint {
            self.emit(Event::WaypointReached { tile, target });
        }
        match (next, shortfall) {
            (Some(waypoint), _) => {
                self.begin_leg(graph, waypoint);
                return Flow::Pause;
            }
            (None, Some(reason)) => {
                let route = self.agent.route.as_ref();
                self.fall_short(reason, route.is_some_and(|route| route.may_improve));
            }
            (None, None) => self.arrive(tile, target, crowded_out),
        }
        Flow::Stop
    }

    /// Sends it on to a waypoint, by the route that it has ready if that starts where it is.
    fn begin_leg(&mut self, graph: GraphView, waypoint: usize) {
        let (query, at) = (self.leg_query(waypoint), self.path().map(|path| path.at));
        if let Some(Aim::Waypoints { next, .. }) =
            self.agent.order.as_mut().map(|order| &mut order.aim)
        {
            *next = waypoint;
        }
        self.agent.query.clone_from(&query);
        self.agent.walk = None;
        self.agent.has_taken_shortcut = false;
        self.agent.shut_doors.clear();
        let ready = self
            .agent
            .legs
            .pop_front()
            .flatten()
            .filter(|leg| Some(leg.path.at) == at);
        match (ready, &mut self.agent.route, query) {
            (Some(leg), ..) => self.set_out(graph, leg, None),
            // A walker needs no search.
            (None, Some(route), Some(query)) if query.method == Method::Walker => {
                route.query = query
            }
            _ => self.stand(),
        }
    }

    /// Tells the engine where it is and how it is moving.
    pub(super) fn pose(&mut self) {
        let member = self.member();
        let route = self
            .agent
            .route
            .as_ref()
            .filter(|_| self.agent.phase().is_walking());
        let ahead = route.map_or(0.0, |route| {
            member
                .map_or(&route.path, |member| &member.path)
                .length_left()
                + route.length_beyond()
        });
        let under_way = match member.and_then(|member| member.transit.as_ref()) {
            Some(transit) => transit.length_left(self.shared.clock),
            None if self.agent.settings.walks => {
                self.agent.stride.map_or(0.0, |stride| stride.length_left())
            }
            None => self.lead_of_game(),
        };
        let transit = member.and_then(|member| member.transit.as_ref());
        let inset = transit.map_or_else(|| self.inset(), |it| it.point(self.shared.clock).1);
        let (agent, distance_left) = (&mut *self.agent, (ahead + under_way).max(0.0));
        if agent.settings.walks {
            agent.position.measure(self.shared.seconds);
        }
        let mut pose = agent.position.pose(agent.name, inset, distance_left);
        pose.course = self.set_alarm(distance_left);
        self.shared.outbox.poses.push(pose);
    }
}
