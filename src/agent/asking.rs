//! Deciding what an agent asks of the planner, and what it makes of the answer.

use std::sync::Arc;

use glam::Vec2;

use super::outbox::Event;
use super::state::{AgentMut, Phase, WalkerFactory};
use crate::grid::{Cost, cost_from_f32, cost_to_f64};
use crate::planner::{
    Aim, Answer, Host, Method, Order, Origin, Outcome, Priority, Query, Request, Route, explain,
};
use crate::search::{Algorithm, Goal, NoPath, Terms};
use crate::world::{GraphView, NavError, Place, Stride};

/// A chaser plans again once its target has strayed by one part in this many of the steps left.
const CHASE_SLACK: i64 = 4;

/// Routes to the next waypoints are planned for this many seconds ahead, and at most this many.
const LOOK_AHEAD: f32 = 0.5;
const MAX_LEGS: usize = 64;

impl AgentMut<'_> {
    /// Sets how it looks for routes. If that is new, an agent that has not arrived asks again.
    pub fn set_method(&mut self, algorithm: Algorithm, walker: Option<WalkerFactory>) {
        if (self.agent.algorithm, &self.agent.walker) != (algorithm, &walker) {
            self.agent.algorithm = algorithm;
            self.agent.walker = walker;
            self.ask_anew();
        }
    }

    /// Has its order worked out and asked again, since something that shapes the question has changed.
    pub(super) fn ask_anew(&mut self) {
        self.forget_query();
        if self.agent.phase() == Phase::Moving {
            self.replan();
        }
    }

    /// Works out what the agent needs, and queues a request for it.
    pub(super) fn think(&mut self, host: &impl Host) {
        let Some(order) = &self.agent.order else {
            return;
        };
        let (is_moving, chases) = (order.is_moving(), matches!(order.aim, Aim::Entity(_)));
        if self.agent.phase() == Phase::Arrived && !is_moving {
            return;
        }
        // One whose size has a graph of its own goes by its field's goal, which may move.
        let is_derived = |it: GraphView| it.owner.spec.profiles[it.profile].base != it.profile;
        let is_off_field =
            is_moving && self.agent.mover.is_some() && self.graph().is_some_and(is_derived);
        if self.agent.query.is_none() || chases || is_off_field {
            match self.resolve(host) {
                Ok(query) => {
                    self.note_target(&query, host);
                    self.aim(query);
                }
                Err(reason) => {
                    self.agent.query = None;
                    self.fail(reason);
                    return self.wake();
                }
            }
        }
        if is_moving {
            self.watch_field();
            self.wake();
        }
        match self.agent.phase() {
            Phase::Planning if self.can_be_answered() => self.ask(Priority::Standing),
            Phase::Replanning if self.can_be_answered() => self.ask(Priority::Walking),
            Phase::Moving => self.look_ahead(),
            _ => {}
        }
    }

    pub(super) fn ask(&mut self, priority: Priority) {
        let goes_first = self.agent.settings.is_first && priority != Priority::Background;
        (self.shared.queue).push(
            self.id,
            if goes_first {
                Priority::First
            } else {
                priority
            },
        );
    }

    /// For an agent that has failed: asks again when there is time, unless it is asking already.
    pub(super) fn retry(&mut self) {
        if !self.shared.queue.has(self.id) {
            self.ask(Priority::Background);
        }
    }

    /// Fails at the end of a partial route. An edit that may lead further has yet to be looked into.
    pub(super) fn fall_short(&mut self, reason: NoPath, may_improve: bool) {
        self.fail(reason.into());
        if may_improve {
            self.retry();
        }
    }

    /// The question that its order stands for now.
    fn resolve(&mut self, host: &impl Host) -> Result<Query, NavError> {
        let (agent, settings) = (&*self.agent, &self.agent.settings);
        let graph = self.world.placed(settings.map, &settings.profile);
        let graph = graph.map_err(|reason| explain(reason, settings.map, host))?;
        if graph.is_unloaded(agent.position.point) {
            return Err(NavError::MapNotReady);
        }
        let order = agent.order.as_ref().ok_or(NoPath::NoGoal)?;
        let mut query = order.resolve(self.world, host, graph, &settings.profile)?;
        self.fit_query(graph, &mut query, host);
        let has_walker = agent.walker.is_some() || agent.algorithm.is_walker();
        let (user, unused): (_, &[_]) = match &mut query.method {
            Method::Field { flee, whole, .. } => {
                *whole = settings.is_reserved() || settings.disc.is_some();
                let user = if *flee {
                    "an agent that flees"
                } else {
                    "an agent on a field"
                };
                (user, Order::unused_on_field(*flee))
            }
            _ if has_walker && query.map != graph.map => return Err(NoPath::GoalOffMap.into()),
            method if has_walker => {
                *method = Method::Walker;
                query.goal = Goal {
                    or_closest: false,
                    limit: None,
                    terms: Terms::NONE,
                    ..query.goal
                };
                query.smooth = false;
                (
                    "an agent with a walker",
                    &["or_closest", "limit", "under", "smoothed"],
                )
            }
            method => {
                *method = Method::Search(agent.algorithm);
                query.smooth = (query.smooth && !settings.is_reserved()) || settings.disc.is_some();
                (
                    "an agent with a NavBody",
                    if settings.is_reserved() {
                        &["smoothed"]
                    } else {
                        &[]
                    },
                )
            }
        };
        if agent.query.is_none() && !unused.is_empty() {
            let others = [
                order
                    .map
                    .is_some_and(|map| map != graph.map)
                    .then_some("on"),
                (agent.algorithm != Algorithm::Auto).then_some("NavAlgorithm"),
                agent.walker.is_some().then_some("NavWalker"),
            ];
            let ignored = order
                .options()
                .chain(others.into_iter().flatten())
                .filter(|option| unused.contains(option));
            self.shared.outbox.warn_unused(ignored, user);
        }
        Ok(query)
    }

    /// Takes up a question that has just been worked out.
    fn aim(&mut self, query: Query) {
        let (phase, is_new) = (self.agent.phase(), self.agent.query.is_none());
        self.agent.has_target_moved = !is_new && self.agent.query.as_deref() != Some(&query);
        // A search that has begun is let finish, since the target may never stop.
        let can_wait = match phase {
            Phase::Moving => self.agent.crossing.is_some() || !self.has_strayed(&query),
            _ => self.shared.queue.is_running(self.id),
        };
        if !is_new && (!self.agent.has_target_moved || can_wait) {
            return;
        }
        let is_answered = self
            .agent
            .route
            .as_ref()
            .is_some_and(|route| route.is_reusable() && *route.query == query);
        self.agent.query = Some(Arc::new(query));
        self.agent.has_target_moved = false;
        self.agent.walk = None;
        match phase {
            Phase::Replanning if is_answered => self.keep_route(),
            Phase::Moving | Phase::Waiting => self.replan(),
            // These keep their phase, so that the same end is not reported twice.
            Phase::Arrived => self.ask(Priority::Standing),
            Phase::Failed(_) => self.ask(Priority::Walking),
            _ => {}
        }
    }

    /// Whether what it chases has moved so far that its route is no longer good enough.
    fn has_strayed(&self, now: &Query) -> bool {
        let strayed = || {
            let (then, route) = (self.agent.query.as_deref()?, self.agent.route.as_ref()?);
            let shape = &self
                .world
                .map(now.map)
                .ok()
                .filter(|_| now.map == then.map)?
                .spec
                .shape;
            let by = shape.shortest_line(*then.goal.targets.first()?, *now.goal.targets.first()?);
            let left =
                self.path()?.steps() + usize::from(self.stride().is_some()) + route.steps_beyond();
            Some(shape.layout().length_squared(by) >= (left as i64 / CHASE_SLACK).pow(2))
        };
        self.agent.has_target_moved && strayed().unwrap_or(true)
    }

    /// For an agent that is moving: reports its route, and asks for the next leg or for a shortcut.
    fn look_ahead(&mut self) {
        self.announce();
        if self.next_leg().is_some() {
            self.ask(Priority::Walking);
        } else {
            self.look_for_shortcut();
        }
    }

    /// Tells the game of its route, if that has yet to be done.
    pub(super) fn announce(&mut self) {
        if !std::mem::take(&mut self.agent.is_unannounced) || self.agent.phase() != Phase::Moving {
            return;
        }
        if let (Some(route), Some(order), Some((_, cost))) =
            (&self.agent.route, &self.agent.order, self.shown_start())
            && route.query.is_whole()
        {
            self.emit(Event::Found {
                goal: route.end.tile,
                cost: cost_to_f64(cost + route.cost_beyond()) as f32,
                target: order.target_index(route.target),
                partial: route.shortfall.is_some(),
            });
        }
    }

    /// The waypoint to which it should have a route ready next, and where that route starts.
    fn next_leg(&self) -> Option<(usize, Place)> {
        let (agent, route) = (&*self.agent, self.agent.route.as_ref()?);
        let waypoint = agent.order.as_ref()?.waypoint(agent.legs.len() + 1);
        let waypoint = waypoint.filter(|_| matches!(route.query.method, Method::Search(_)))?;
        let Some(last) = agent.legs.back() else {
            return Some((waypoint, route.end));
        };
        let cost = |leg: &Route| leg.path.cost_left() + leg.cost_beyond();
        let last = last
            .as_ref()
            .filter(|last| cost(last) > 0 && agent.legs.len() < MAX_LEGS)?;
        let ready: Cost = agent.legs.iter().flatten().map(cost).sum();
        (ready < cost_from_f32(agent.speed * LOOK_AHEAD.max(2.0 * self.shared.seconds)))
            .then_some((waypoint, last.end))
    }

    /// The question for a waypoint, asked in the same way as the present one.
    pub(super) fn leg_query(&self, waypoint: usize) -> Option<Arc<Query>> {
        let (order, present) = (self.agent.order.as_ref()?, self.agent.query.as_deref()?);
        Some(Arc::new(
            present.with_targets(order.goal.targets.get(waypoint..=waypoint)?),
        ))
    }

    /// What it asks of the planner now.
    pub(super) fn request(&self) -> Option<Request> {
        let (graph, query) = (self.graph()?, self.agent.query.clone()?);
        let profile = self.agent.settings.profile.clone();
        let mut request = Request {
            origin: self.origin(graph),
            profile,
            query,
            to_beat: None,
            distrusted_doors: self.distrusted_doors(),
            ticket: self.shared.queue.ticket(self.id),
        };
        if self.agent.phase() != Phase::Moving {
            return Some(request);
        }
        if let Some((waypoint, from)) = self.next_leg() {
            let point = self
                .world
                .graph(from.map, &request.profile)
                .ok()?
                .geometry
                .centre(from.tile);
            request.origin = Origin {
                map: from.map,
                point,
                facing: Vec2::ZERO,
            };
            request.query = self.leg_query(waypoint)?;
            return Some(request);
        }
        self.shortcut_request(request)
    }

    pub(super) fn deliver(&mut self, Answer { outcome, visited }: Answer) {
        let Some(graph) = self.graph() else { return };
        if graph.is_unloaded(self.agent.position.point) {
            return self.lose_ground();
        }
        let must_ask_again = match &outcome {
            Outcome::Found(route, _) => route.is_spoilt,
            other => matches!(other, Outcome::Unsure(_)),
        };
        match (self.agent.phase(), outcome) {
            // A leg or a shortcut is asked for again below.
            (Phase::Moving, _) if must_ask_again => self.defer_shortcut(),
            (Phase::Planning | Phase::Replanning, Outcome::Found(route, stride))
                if must_ask_again =>
            {
                self.set_out(graph, *route, stride);
                self.replace_route();
            }
            (_, Outcome::Unsure(Some(reason))) => {
                self.fail(reason);
                self.retry();
            }
            (Phase::Arrived, _) if must_ask_again => self.ask(Priority::Standing),
            (Phase::Failed(_), _) if must_ask_again => self.ask(Priority::Walking),
            (Phase::Moving, outcome) if self.next_leg().is_some() => {
                self.agent
                    .legs
                    .push_back(outcome.into_route().map(|(route, _)| route));
            }
            (Phase::Moving, outcome) => self.weigh_shortcut(graph, outcome.into_route()),
            (_, Outcome::Found(route, stride)) => {
                self.agent.visited = visited;
                self.take_route(graph, *route, stride);
            }
            (_, Outcome::Failed(reason)) if reason != NavError::FieldNotReady => {
                self.agent.visited = visited;
                self.fail(reason);
            }
            _ => self.wake(),
        }
        if self.agent.phase() == Phase::Moving {
            self.look_ahead();
        }
    }

    fn take_route(&mut self, graph: GraphView, route: Route, stride: Option<Stride>) {
        let stays =
            route.path.steps() + route.steps_beyond() == 0 && route.query.method != Method::Walker;
        let old = self.agent.route.as_ref();
        let has_same_end = old.is_some_and(|old| old.end == route.end);
        let is_as_good = has_same_end
            && old.is_some_and(|old| {
                !old.is_spoilt
                    && old.query == route.query
                    && old.query.is_exact()
                    && old.shortfall == route.shortfall
            })
            && Some(Self::cost_of(&route, &route.path, stride.as_ref())) >= self.cost_to_beat();
        match (self.agent.phase(), route.shortfall) {
            // An agent that has stopped, and is still where it should be, has nothing new to say.
            (Phase::Arrived, None) if stays => {
                if let Some(old) = &mut self.agent.route {
                    old.end = route.end;
                }
            }
            (Phase::Failed(_), Some(reason)) if stays => self.fall_short(reason, route.may_improve),
            (Phase::Replanning, _) if is_as_good => self.keep_route(),
            _ => {
                if !has_same_end {
                    self.agent.legs.clear();
                }
                self.set_out(graph, route, stride);
            }
        }
    }
}
