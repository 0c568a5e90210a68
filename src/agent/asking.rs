//! Deciding what an agent asks of the planner, and what it makes of the answer.

use std::sync::Arc;

use glam::Vec2;

use super::outbox::Event;
use super::state::{Phase, Update, WalkerFactory};
use crate::grid::{Cost, cost_from_f32, cost_to_f64};
use crate::planner::{
    Aim, Answer, Host, Method, Origin, Outcome, Priority, Query, Request, Route, explain,
    start_node,
};
use crate::search::{Algorithm, Goal, NoPath, Terms};
use crate::world::{GraphView, NavError, Path, Place, Stride};

/// A chaser plans again once its target has strayed by one part in this many of the steps left.
const CHASE_SLACK: i64 = 4;

/// Routes to the next waypoints are planned for this many seconds ahead, and at most this many.
const LOOK_AHEAD: f32 = 0.5;
const MAX_LEGS: usize = 64;

/// In seconds: how long an agent that has found no shortcut waits before it looks again.
const SHORTCUT_INTERVAL: f64 = 0.25;

/// What a route must save to be taken in place of the present one.
const LEAST_GAIN: f32 = 0.01;

impl Update<'_> {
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
        if self.agent.query.is_none() || chases {
            match self.resolve(host) {
                Ok(query) => self.aim(query),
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
        self.shared.queue.push(self.id, priority);
    }

    /// The question that its order stands for now.
    fn resolve(&mut self, host: &impl Host) -> Result<Query, NavError> {
        let (agent, settings) = (&*self.agent, &self.agent.settings);
        let graph = self.world.placed(settings.map, &settings.profile);
        let graph = graph.map_err(|reason| explain(reason, settings.map, host))?;
        let order = agent.order.as_ref().ok_or(NoPath::NoGoal)?;
        let mut query = order.resolve(self.world, host, graph, &settings.profile)?;
        let has_walker = agent.walker.is_some() || agent.algorithm.is_walker();
        let (user, unused): (_, &[_]) = match &mut query.method {
            Method::Field { flee, whole, .. } => {
                *whole = settings.is_reserved();
                let unused = &[
                    "limit",
                    "beside",
                    "within",
                    "or_closest",
                    "under",
                    "smoothed",
                    "on",
                    "NavAlgorithm",
                    "NavWalker",
                ];
                if *flee {
                    ("an agent that flees", unused)
                } else {
                    ("an agent on a field", &unused[1..])
                }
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
                query.smooth &= !settings.is_reserved();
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
            let shape = self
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

    /// What its field says for a tile, which is the agent's own unless one is given.
    fn field_step(&self, from: Option<Place>) -> Option<Result<bool, NavError>> {
        let (graph, query) = (self.graph()?, self.agent.query.as_deref()?);
        let Method::Field { field, flee, .. } = query.method else {
            return None;
        };
        let own = || Some(graph.place(start_node(graph.grid(), self.origin(graph).point)?));
        let here = from.or_else(own)?.tile;
        let step = self
            .fields
            .get(field, self.world)
            .and_then(|field| field.step(graph, here, flee, query.goal.limit));
        Some(step.map(|next| next.is_some()))
    }

    fn can_be_answered(&self) -> bool {
        self.field_step(None) != Some(Err(NavError::FieldNotReady))
    }

    /// For an agent with a whole path off a field: whether the field no longer ends where that does.
    pub(super) fn field_leads_on(&self) -> bool {
        let end = self
            .agent
            .route
            .as_ref()
            .filter(|route| route.field_revision.is_some() && route.query.is_whole());
        end.is_some_and(|route| {
            self.field_step(Some(route.end))
                .is_some_and(|step| step != Ok(false))
        })
    }

    /// Asks again if its field now says something other than what it is doing.
    fn watch_field(&mut self) {
        let whole = self
            .agent
            .route
            .as_ref()
            .filter(|route| route.query.is_whole());
        match (self.agent.phase(), whole) {
            (Phase::Moving, Some(route)) if self.has_left_field(route) => self.replan(),
            (phase @ (Phase::Arrived | Phase::Failed(_)), _) => {
                // A member of a crowd that has come to rest near the field's end counts as being on it.
                let is_news = self
                    .field_step(whole.map(|route| route.end))
                    .is_some_and(|step| match step {
                        Ok(goes_on) => goes_on || phase != Phase::Arrived,
                        Err(reason) => {
                            reason != NavError::FieldNotReady && phase != Phase::Failed(reason)
                        }
                    });
                if is_news {
                    self.ask(Priority::Standing);
                }
            }
            _ => {}
        }
    }

    /// Whether a path that was read off a field takes a step, or nears an end, that the field no longer has.
    fn has_left_field(&self, route: &Route) -> bool {
        let (Method::Field { field, flee, .. }, Some(path), Some(graph)) =
            (route.query.method, self.path(), self.graph())
        else {
            return false;
        };
        match self.fields.get(field, self.world) {
            Err(reason) => reason == NavError::TargetGone,
            Ok(field) => {
                let is_shunned =
                    |next| field.shuns(graph.shape().pos(path.at), graph.shape().pos(next));
                (!flee
                    && route.field_revision != Some(field.revision)
                    && path.next().is_some_and(is_shunned))
                    || (path.steps() <= 1 && self.field_step(Some(route.end)) == Some(Ok(true)))
            }
        }
    }

    /// For an agent that is moving: reports its route, and asks for the next leg or for a shortcut.
    fn look_ahead(&mut self) {
        self.announce();
        if self.next_leg().is_some() {
            self.ask(Priority::Walking);
        } else if self.wants_shortcut() && self.world.log.now() >= self.agent.no_shortcut_until {
            self.ask(Priority::Shortcut);
        } else if self.wants_shortcut() {
            self.wake();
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

    fn wants_shortcut(&self) -> bool {
        // One that has claimed its place in a crowd is nearly there.
        self.agent
            .route
            .as_ref()
            .is_some_and(|route| route.may_improve)
            && !self.member().is_some_and(|member| member.has_claim)
    }

    /// What a route costs from the agent's origin.
    fn cost_of(route: &Route, path: &Path, stride: Option<&Stride>) -> Cost {
        // A link that is still being crossed leads to another map, or is behind the cursor.
        let stride = stride.map_or(0.0, |stride| {
            if stride.is_link {
                stride.cost
            } else {
                stride.cost_left()
            }
        });
        cost_from_f32(stride) + path.cost_left() + route.cost_beyond()
    }

    /// What a new route must cost less than, to be worth taking.
    fn cost_to_beat(&self) -> Option<Cost> {
        let (route, path) = (self.agent.route.as_ref()?, self.path()?);
        let stride = self
            .agent
            .stride
            .as_ref()
            .filter(|stride| !stride.leaves_map());
        Some(Self::cost_of(route, path, stride).saturating_sub(cost_from_f32(LEAST_GAIN)))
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
        let route = self
            .agent
            .route
            .as_ref()
            .filter(|_| self.wants_shortcut())?;
        if route.query.has_choice && route.shortfall.is_none() {
            // A shortcut leads to the target that was chosen.
            request.query = Arc::new(
                route
                    .query
                    .with_targets(route.query.targets_given(route.target)),
            );
        }
        // Any way to the goal beats one that ends short of it.
        request.to_beat = route
            .shortfall
            .map_or(self.cost_to_beat(), |_| Some(Cost::MAX));
        Some(request)
    }

    pub(super) fn deliver(&mut self, Answer { outcome, visited }: Answer) {
        let Some(graph) = self.graph() else { return };
        match (self.agent.phase(), outcome) {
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
            (Phase::Arrived, None) if stays => self
                .agent
                .route
                .iter_mut()
                .for_each(|old| old.end = route.end),
            (Phase::Failed(_), Some(reason)) if stays => self.fail(reason.into()),
            (Phase::Replanning, _) if is_as_good => self.keep_route(),
            _ => {
                if !has_same_end {
                    self.agent.legs.clear();
                }
                self.set_out(graph, route, stride);
            }
        }
    }

    /// Takes a route that a search for a shortcut has found, if it is better and can be trusted.
    fn weigh_shortcut(&mut self, graph: GraphView, found: Option<(Route, Option<Stride>)>) {
        self.agent.no_shortcut_until = self.world.log.now() + SHORTCUT_INTERVAL;
        let (to_beat, is_unsure) = (
            self.cost_to_beat(),
            found.as_ref().is_some_and(|(route, _)| route.may_improve),
        );
        let Some(old) = &mut self.agent.route else {
            return;
        };
        old.may_improve = is_unsure;
        let Some((mut route, stride)) = found else {
            return;
        };
        let is_closer =
            old.shortfall.is_some() && (route.shortfall.is_none() || route.end != old.end);
        let is_cheaper = route.shortfall == old.shortfall
            && Some(Self::cost_of(&route, &route.path, stride.as_ref())) < to_beat;
        if !is_closer && !is_cheaper {
            return;
        }
        if old.shortfall.is_none() {
            route.target = old.target;
            route.query = old.query.clone();
        }
        let has_same_end = route.end == old.end;
        // An agent is lured by a door once, and after that waits for it to stay open.
        if self.agent.has_taken_shortcut && self.relies_on_flapping(graph, &route) {
            return self
                .agent
                .route
                .iter_mut()
                .for_each(|old| old.may_improve = true);
        }
        if !has_same_end {
            self.agent.legs.clear();
        }
        self.agent.has_taken_shortcut = true;
        self.set_out(graph, route, stride);
    }

    /// Whether a route leads over a tile that keeps opening and shutting, and that the present one avoids.
    fn relies_on_flapping(&self, graph: GraphView, route: &Route) -> bool {
        let log = &self.world.log;
        let is_new = |node| {
            !self
                .path()
                .is_some_and(|path| path.at == node || path.enters(node))
        };
        let flaps_beyond = route.beyond.iter().any(|onward| {
            let far = self
                .world
                .graph(onward.link.to.map, &self.agent.settings.profile);
            log.is_flapping(onward.link.to)
                || far.is_ok_and(|far| {
                    onward
                        .path
                        .ahead()
                        .any(|node| log.is_flapping(far.place(node)))
                })
        });
        flaps_beyond
            || route
                .path
                .ahead()
                .any(|node| log.is_flapping(graph.place(node)) && is_new(node))
    }
}
