//! An agent, and every change of its phase.

use super::ground::Ground;
use super::journey::{Crossing, Journey, Phase};
use super::motion::{Locomotion, Motion};
use super::outbox::Event;
use super::position::Position;
use super::replan::{Action, Reason, Situation, decide};
use super::settings::{Gait, Settings};
use super::shared::{Context, Shared};
use super::signals::Signals;
use super::task::Task;
use crate::grid::{Node, Pos, Revision};
use crate::planner::{Aim, Onward, Order, Priority, Pursuit, Route, Terrain, Way, start_node};
use crate::world::{GraphView, NavError, Path, Place, SightStamp, World};

/// The fields that every step reads come first, to share cache lines.
#[derive(Debug)]
#[repr(C)]
pub(super) struct Agent {
    /// Whether it is to go to the centre of its tile once it has been placed.
    pub must_settle: bool,
    pub position: Position,
    /// In tiles a second. Never negative or NaN, and zero if the game moves the agent.
    pub speed: f32,
    /// The seconds of this frame that it has yet to spend.
    pub time: f32,
    /// The frame in which the agent was last updated.
    frame: u32,
    pub signals: Signals,
    /// The generation of the map that the agent's node numbers belong to.
    pub generation: Option<Revision>,
    pub settings: Settings,
    pub journey: Journey,
    pub motion: Motion,
    pub task: Task,
    /// The tile from which the agent last revealed fog, and a stamp of what blocked sight at that time.
    pub last_view: Option<(Pos, SightStamp)>,
}

impl Agent {
    pub fn new(signals: Signals, settings: Settings, world: &World) -> Self {
        Self {
            position: Position::default(),
            speed: 0.0,
            time: 0.0,
            frame: 0,
            must_settle: false,
            signals,
            generation: None,
            motion: settings.gait.into(),
            settings,
            journey: Journey {
                read: world.log.head(),
                ..Journey::default()
            },
            task: Task::default(),
            last_view: None,
        }
    }

    /// Prefetches the agent's memory, because the agent is about to end a step.
    #[inline]
    pub fn prefetch(&self) {
        const LINE: usize = 64;
        // The index of a hint may lie past the slice, which here is the agent's first byte.
        let first = std::slice::from_ref(&self.must_settle);
        for line in 0..=std::mem::offset_of!(Self, task) / LINE + 1 {
            prefetch_index::prefetch_index(first, line * LINE);
        }
    }

    /// Brings its position up to date. Every pass does this before it reads or moves the agent.
    #[inline]
    pub fn catch_up(&mut self, shared: &Shared) {
        self.motion.catch_up(&mut self.position, self.speed, shared);
        if std::mem::replace(&mut self.frame, shared.clock.frame) != self.frame && !self.is_manual()
        {
            self.position.start_frame();
        }
    }

    #[inline]
    pub fn is_walking(&self) -> bool {
        self.journey.phase.is_walking()
    }

    #[inline]
    pub fn route(&self) -> Option<&Route> {
        self.journey.route.as_ref()
    }

    /// Lets `change` advance the agent's aim, and records the aim's new stage.
    #[inline]
    pub fn pursue<T>(
        &mut self,
        shared: &mut Shared,
        change: impl FnOnce(&mut Aim) -> T,
    ) -> Option<T> {
        let answer = change(&mut self.task.order.as_mut()?.aim);
        self.task.note_stage(&self.signals, shared);
        Some(answer)
    }

    #[inline]
    pub fn is_manual(&self) -> bool {
        matches!(self.settings.gait, Gait::Manual { .. })
    }

    /// Whether the game is moving the agent over a link. The game shows this by setting the speed to zero. For an agent that
    /// the game always moves, it shows this by moving the agent off the near end.
    #[inline]
    pub fn is_in_the_air(&self) -> bool {
        let is_with_game = |it: &Crossing| {
            if self.is_manual() {
                it.has_left || self.journey.is_aloft()
            } else {
                self.speed == 0.0 && self.journey.airborne.is_none()
            }
        };
        self.journey.crossing.as_deref().is_some_and(is_with_game) && self.is_walking()
    }

    /// The graph of the agent's map. `None` if that graph is not ready, or the agent's nodes belong to another graph.
    #[inline]
    pub fn graph<'a>(&self, world: &'a World) -> Option<GraphView<'a>> {
        let graph = world
            .placed(self.settings.map, &self.settings.profile)
            .ok()?;
        (self.generation == Some(graph.generation)).then_some(graph)
    }

    /// The path that it is walking, if it has a route.
    #[inline]
    pub fn path<'a>(&'a self, shared: &'a Shared) -> Option<&'a Path> {
        self.route().map(|_| self.motion.path(shared))
    }

    /// Calls a method of its kind of motion, with all that the motion may touch.
    #[inline]
    pub fn drive<T>(
        &mut self,
        graph: GraphView,
        cx: &mut Context,
        call: impl FnOnce(&mut Motion, &mut Ground) -> T,
    ) -> T {
        let mut ground = Ground {
            world: cx.world,
            graph,
            settings: &self.settings,
            journey: &self.journey,
            task: &self.task,
            speed: self.speed,
            time: &mut self.time,
            position: &mut self.position,
            signals: &mut self.signals,
            shared: cx.shared,
        };
        call(&mut self.motion, &mut ground)
    }

    /// The tile that the agent is committed to enter. A search must start from there.
    pub fn committed_to(&mut self, graph: GraphView, cx: &mut Context) -> Option<Node> {
        match self.journey.leap() {
            Some(link) => graph.shape().node(link.to.tile),
            None => self.drive(graph, cx, |motion, ground| motion.committed_to(ground)),
        }
    }

    pub fn terrain<'a>(&'a self, graph: GraphView<'a>, world: &'a World) -> Terrain<'a> {
        Terrain {
            world,
            graph,
            profile: &self.settings.profile,
        }
    }

    /// Gives the agent the next move, if any, of a route that is found one move at a time.
    pub fn take_move(
        &mut self,
        graph: GraphView,
        (here, next): (Pos, Option<Place>),
        cx: &mut Context,
    ) {
        let terrain = Terrain {
            world: cx.world,
            graph,
            profile: &self.settings.profile,
        };
        if let Some(route) = &mut self.journey.route {
            let path = route.take_move(terrain, here, next);
            self.drive(graph, cx, |motion, ground| {
                motion.follow(ground, path, None)
            });
            self.signals.note_new_path(cx.shared);
        }
    }

    /// Queues a request for the agent's query.
    pub fn ask(&self, priority: Priority, shared: &mut Shared) {
        let goes_first = self.settings.is_first && priority != Priority::Background;
        shared.queue.push(
            self.signals.id,
            if goes_first {
                Priority::First
            } else {
                priority
            },
        );
    }

    /// Drops the agent's query, so that its order is resolved again.
    pub fn forget_query(&mut self, shared: &mut Shared) {
        self.task.set_query(None);
        self.task.sighted = None;
        self.journey.legs.clear();
        self.signals.wake(shared);
    }

    /// Does what [`decide`] says. No other code leads to `Planning` or `Replanning`.
    pub fn react(&mut self, reason: Reason, shared: &mut Shared) {
        let situation = Situation {
            phase: self.journey.phase,
            is_following: self.task.order.as_ref().is_some_and(Order::is_moving),
            has_request: shared.queue.has(self.signals.id),
            is_in_the_air: self.is_in_the_air(),
        };
        if reason.changes_question() {
            self.forget_query(shared);
        }
        match decide(reason, situation) {
            Action::Nothing => {}
            Action::Postpone => self
                .journey
                .crossing
                .iter_mut()
                .for_each(|it| it.has_missed_question = true),
            Action::WalkOn { over_links } => {
                if let Some(route) = &mut self.journey.route {
                    route.is_spoilt |= reason == Reason::RouteSpoilt;
                    if !over_links {
                        self.signals.has_new_path |= route.on_same_map().next().is_some();
                        route.stop_before_unsafe_links();
                    }
                }
                self.enter(Phase::Replanning, shared);
            }
            Action::Stand => {
                self.drop_route(shared);
                self.enter(Phase::Planning, shared);
            }
            Action::Ask(priority) => self.ask(priority, shared),
        }
    }

    /// `Replanning` to `Moving`, because the agent's current route is good enough.
    pub fn keep_route(&mut self, shared: &mut Shared) {
        self.signals.is_unannounced = true;
        shared.queue.cancel(self.signals.id);
        self.enter(Phase::Moving, shared);
    }

    /// Any phase to `Moving`.
    pub fn set_out(
        &mut self,
        graph: GraphView,
        Way {
            stride,
            path,
            mut route,
        }: Way,
        cx: &mut Context,
    ) {
        if let Some(link) = self.journey.leap().cloned() {
            // The way was planned from where the agent will land.
            let at = graph.shape().node_inside(link.from.tile);
            route.beyond.push(Onward {
                cost: link.cost.units(),
                link,
                generation: graph.generation,
                path,
                is_safe: true,
            });
            self.journey.route = Some(route);
            self.motion
                .edit_path(cx.shared, |path| *path = Path::staying(at));
            self.signals.has_new_path = true;
            return self.keep_route(cx.shared);
        }
        // A crossing that is under way goes on where it was, if the new route begins with it.
        let first_link = if stride.is_none() && path.steps() == 0 {
            route.next_link()
        } else {
            None
        };
        self.journey
            .crossing
            .take_if(|it| Some(&it.link) != first_link);
        self.journey.route = Some(route);
        self.drive(graph, cx, |motion, ground| {
            motion.follow(ground, path, stride)
        });
        self.signals.has_new_path = true;
        self.keep_route(cx.shared);
        self.note_start(graph, cx.shared);
    }

    /// Reports the tile on which a new route starts, if the agent has come there unreported.
    fn note_start(&mut self, graph: GraphView, shared: &mut Shared) {
        let at = self.motion.path(shared).at;
        let stride = self.motion.stride(shared).copied();
        self.signals.barrier.take_if(|_| stride.is_some());
        let own = match (stride, self.settings.gait) {
            (Some(stride), _) => stride.from,
            // The cursor of a round agent's path may be a tile ahead of it.
            (None, Gait::Disc(_)) => start_node(graph.grid(), self.position.point).unwrap_or(at),
            (None, _) => at,
        };
        let is_on_its_way =
            stride.is_some_and(|it| it.from == it.to || self.signals.entered == Some(at));
        if *self.signals.entered.get_or_insert(own) != own && !is_on_its_way {
            self.signals.enter_tile(graph, own, shared);
        }
    }

    /// `Moving` to `Arrived`.
    pub fn arrive(&mut self, tile: Pos, target: usize, crowded_out: bool, shared: &mut Shared) {
        self.signals.entered = None;
        self.signals.is_blocked = false;
        self.task.solver.walk = None;
        shared.queue.cancel(self.signals.id);
        self.enter(Phase::Arrived, shared);
        let chosen = self.task.entity();
        self.signals.emit(
            Event::Arrived {
                tile,
                target,
                chosen,
                crowded_out,
            },
            shared,
        );
    }

    /// Any phase to `Failed`, or to `Waiting` if the map is just not ready yet. If the agent's kind of goal has an alternative,
    /// the agent tries that instead.
    pub fn fail(&mut self, reason: NavError, cx: &mut Context) {
        let is_no_path = matches!(reason, NavError::NoPath(_));
        // If it is the walker that cannot reach the target, a search would only choose the same target again.
        let is_final = is_no_path && self.task.solver.is_walker() && self.task.entity().is_some();
        let outcome = if is_final {
            Err(reason)
        } else {
            (self.pursue(cx.shared, |aim| aim.recover(reason))).unwrap_or(Err(reason))
        };
        match outcome {
            Ok(()) => {
                cx.shared.queue.cancel(self.signals.id);
                self.react(Reason::OtherTarget, cx.shared);
            }
            Err(NavError::MapNotReady) if self.journey.phase == Phase::Waiting => {}
            Err(NavError::MapNotReady) => self.halt(Phase::Waiting, cx),
            Err(reason) if self.journey.phase == Phase::Failed(reason) => {}
            Err(reason) => {
                self.halt(Phase::Failed(reason), cx);
                self.signals.emit(Event::Failed(reason), cx.shared);
            }
        }
    }

    /// Like [`fail`](Self::fail). With `may_improve`, there is an edit that the search did not see, so the agent tries again.
    pub fn fail_for_now(&mut self, reason: NavError, may_improve: bool, cx: &mut Context) {
        self.fail(reason, cx);
        if may_improve {
            self.react(Reason::MapOpened, cx.shared);
        }
    }

    /// Cancels everything that the agent was doing, and sends it to the centre of its tile.
    pub fn halt(&mut self, phase: Phase, cx: &mut Context) {
        let is_under_way = (self.motion.stride(cx.shared).is_some() || self.is_walking())
            && !self.journey.is_aloft();
        self.drop_route(cx.shared);
        self.task.solver.walk = None;
        self.journey.crossing = None;
        self.journey.setbacks.lost_routes = None;
        cx.shared.queue.cancel(self.signals.id);
        self.enter(phase, cx.shared);
        if let (true, Some(graph)) = (is_under_way, self.graph(cx.world)) {
            self.drive(graph, cx, Motion::settle);
        }
        if self.motion.stride(cx.shared).is_none() {
            self.signals.entered = None;
        }
    }

    /// A step under way is kept, and waits for the next route.
    fn drop_route(&mut self, shared: &mut Shared) {
        self.journey.route = None;
        self.journey.legs.clear();
        self.signals.is_blocked = false;
        self.signals.barrier = None;
        self.signals.is_unannounced = false;
        self.signals.has_new_path = true;
        self.motion.halt(&mut self.position, shared);
    }

    pub fn enter(&mut self, phase: Phase, shared: &mut Shared) {
        self.journey.phase = phase;
        self.signals.alert(shared);
        self.signals.touch(shared);
        self.signals.wake(shared);
    }
}
