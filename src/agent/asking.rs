//! Deciding what an agent asks of the planner, and what it makes of the answer.

use std::sync::Arc;

use glam::Vec2;

use super::outbox::{Event, unused_option};
use super::state::{AgentMut, Phase, WalkerFactory};
use crate::grid::{Cost, cost_from_f32, cost_to_f64};
use crate::planner::{
    Aim, Answer, Asker, Host, Method, Order, Origin, Outcome, Priority, Query, Request, Route,
    explain,
};
use crate::search::{Algorithm, Goal, NoPath, Terms};
use crate::world::{GraphView, NavError, Place, Stride};

/// A chaser plans again once its target has strayed by one part in this many of the steps left.
const CHASE_SLACK: i64 = 4;

/// Routes to the next waypoints are planned for this many seconds ahead, and at most this many.
const LOOK_AHEAD: f32 = 0.5;
const MAX_LEGS: usize = 64;

/// One that has found none of its many targets to be had looks again after this many frames.
const SURVEY_INTERVAL: u32 = 16;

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

    /// Works out what the agent needs, and queues a request for it. Returns how many targets it has looked up.
    pub(super) fn think(&mut self, host: &impl Host) -> usize {
        self.give_up_vanished_choice(host);
        if self.is_exploring() {
            self.watch_frontier();
        }
        let Some(order) = &self.agent.order else {
            return 0;
        };
        let (is_moving, mut targets) = (order.is_moving(), 0);
        if self.agent.phase() == Phase::Arrived && !is_moving {
            return 0;
        }
        if self.must_resolve(host) {
            self.agent.surveyed_in = self.shared.frame;
            match self.resolve(host) {
                Ok(query) => {
                    targets = query.goal.targets.len();
                    self.note_target(&query, host);
                    self.aim(query);
                }
                Err(reason) => {
                    self.agent.query = None;
                    self.fail(reason);
                    self.wake();
                    return 0;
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
            Phase::Arrived if self.agent.mover.is_some() && self.is_survey_due() => {
                self.agent.surveyed_in = self.shared.frame;
                if self.has_lost_position() {
                    targets += self.seek_free_position();
                }
            }
            _ => {}
        }
        targets
    }

    fn is_survey_due(&self) -> bool {
        self.shared.frame.wrapping_sub(self.agent.surveyed_in) >= SURVEY_INTERVAL
    }

    /// Whether its order may stand for another question than it did.
    fn must_resolve(&mut self, host: &impl Host) -> bool {
        let Some(order) = &self.agent.order else {
            return false;
        };
        let (is_new, phase) = (self.agent.query.is_none(), self.agent.phase());
        if order.is_choosing() || order.aim == Aim::Explore {
            let is_partial = self
                .agent
                .route
                .as_ref()
                .is_some_and(|it| it.shortfall.is_some());
            return match matches!(phase, Phase::Failed(_)) || (is_partial && !is_new) {
                true => self.is_survey_due() && !self.shared.queue.is_running(self.id),
                false => is_new,
            };
        }
        if order.in_sight.is_some() {
            let sighted = self.asker(host).ok().and_then(|it| order.sight_stamp(it));
            let is_news = std::mem::replace(&mut self.agent.sighted, sighted) != sighted;
            return is_news || sighted.is_none() || (is_new && !matches!(phase, Phase::Failed(_)));
        }
        // One whose size has a graph of its own goes by its field's goal, which may move.
        let is_derived = |it: GraphView| it.owner.spec.profiles[it.profile].base != it.profile;
        is_new
            || order.entity().is_some()
            || (order.is_moving()
                && self.agent.mover.is_some()
                && self.graph().is_some_and(is_derived))
    }

    /// Fails if it is not on a map that is ready.
    pub(super) fn asker<'b, H: Host>(&'b self, host: &'b H) -> Result<Asker<'b, H>, NavError> {
        let (world, settings) = (self.world, &self.agent.settings);
        let graph = world.placed(settings.map, &settings.profile);
        Ok(Asker {
            world,
            claims: &self.shared.claims,
            host,
            graph: graph.map_err(|reason| explain(reason, settings.map, host))?,
            profile: &settings.profile,
        })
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
        let (agent, asker) = (&*self.agent, self.asker(host)?);
        let graph = asker.graph;
        if graph.is_unloaded(agent.position.point) {
            return Err(NavError::MapNotReady);
        }
        let order = agent.order.as_ref().ok_or(NoPath::NoGoal)?;
        let misplaced = order
            .misplaced_options()
            .map(|(option, user)| unused_option(option, user));
        let mut warnings = Vec::from_iter(misplaced);
        if order.aim == Aim::Explore && graph.fog().is_none() {
            warnings.push(unused_option(
                "explore",
                "an agent whose profile has no fog",
            ));
        }
        let (map, mut shortlist) = (graph.map, agent.shortlist);
        let query = order.resolve_targets(asker).and_then(|mut query| {
            if let (Some([_, most]), true) = (order.in_sight, order.is_choosing()) {
                let here = graph.shape().node_under(agent.position.point);
                let here = here.map(|node| graph.shape().pos(node));
                query = shortlist.pick(
                    &query,
                    graph.shape(),
                    here.filter(|_| query.map == map),
                    most,
                );
            }
            order.finish(asker, query)
        });
        let query = query.map(|mut query| {
            self.fit_query(asker, &mut query);
            self.avoid_taken_positions(&mut query);
            query
        });
        if agent.query.is_none() {
            self.shared.outbox.warnings.append(&mut warnings);
        }
        self.agent.shortlist = shortlist;
        let (agent, settings) = (&*self.agent, &self.agent.settings);
        let (order, mut query) = (agent.order.as_ref().ok_or(NoPath::NoGoal)?, query?);
        // A walker cannot weigh targets that it has not been to.
        let must_search = order.is_choosing() || order.aim == Aim::Explore;
        let has_walker = agent.has_walker() && !must_search;
        let takes_steps = settings.is_reserved() || (settings.walks && self.is_turn_based());
        let (user, unused): (_, &[_]) = match &mut query.method {
            Method::Field { flee, whole, .. } => {
                *whole = settings.is_reserved() || settings.disc.is_some();
                let user = if *flee {
                    "an agent that flees"
                } else {
                    "an agent on a field"
                };
                (user, Order::UNUSED_ON_FIELD)
            }
            Method::Given(_) => {
                query.smooth &= !takes_steps;
                ("`along`", &["NavAlgorithm", "NavWalker"])
            }
            _ if has_walker && query.map != map => return Err(NoPath::GoalOffMap.into()),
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
                *method = Method::Search(if agent.has_walker() {
                    Algorithm::Auto
                } else {
                    agent.algorithm
                });
                query.smooth = (query.smooth && !takes_steps) || settings.disc.is_some();
                match () {
                    () if settings.is_reserved() => ("an agent with a NavBody", &["smoothed"]),
                    () if takes_steps => ("a map with NavTurns", &["smoothed"]),
                    () => ("", &[]),
                }
            }
        };
        if agent.query.is_none() && !unused.is_empty() {
            let others = [
                order.map.is_some_and(|other| other != map).then_some("on"),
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
            let [from, to] = [then, now].map(|it| it.anchor.or(it.goal.targets.first().copied()));
            // Firing positions have changed round a target that has not moved.
            let by = Some(shape.shortest_line(from?, to?))
                .filter(|_| from != to || now.anchor.is_none())?;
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
                target: order.target_index(&route.query, route.target),
                chosen: order.entity(),
                partial: route.shortfall.is_some(),
            });
        }
    }

    /// The waypoint to which it should have a route ready next, and where that route starts.
    fn next_leg(&self) -> Option<(usize, Place)> {
        let (agent, route) = (&*self.agent, self.agent.route.as_ref()?);
        let order = agent
            .order
            .as_ref()
            .filter(|order| order.in_sight.is_none())?;
        let waypoint = order.waypoint(agent.legs.len() + 1);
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
        let targets = order.goal.targets.get(waypoint..=waypoint);
        Some(Arc::new(
            present.with_targets(targets.filter(|_| order.in_sight.is_none())?),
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
            claims: self.is_claiming(),
            progress: self.progress(),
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

    /// For a search that is about to begin.
    pub(super) fn revise_targets(&mut self) {
        if self.is_claiming() {
            self.skip_claimed();
        } else if self.is_exploring() && self.agent.phase() != Phase::Moving {
            self.update_frontier();
        }
    }

    pub(super) fn deliver(
        &mut self,
        Answer {
            mut outcome,
            visited,
        }: Answer,
    ) {
        let Some(graph) = self.graph() else { return };
        if graph.is_unloaded(self.agent.position.point) {
            return self.lose_ground();
        }
        let is_outdated = match &mut outcome {
            Outcome::Found(route, _) => !route.is_spoilt && !self.choose(route),
            // The tiles that it was looking for may have turned out to be walls.
            Outcome::Unsure(Some(_)) => self.is_exploring() && self.agent.phase().is_walking(),
            _ => false,
        };
        if is_outdated {
            return self.ask_anew();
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
